/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "collect/sp-cli-window-filters.h"

#include "collect/sp-cli-collect.h"
#include "sp-cli-units.h"

#define BEFORE SP_DIFF_SIDE_BEFORE
#define AFTER SP_DIFF_SIDE_AFTER

static gboolean
parse_filter (const char *option, const char *value, gpointer data, GError **error)
{
  SpCliWindowFilters *self = data;
  char **place = g_str_has_suffix (option, "since")   ? &self->typed[self->side].since
                 : g_str_has_suffix (option, "until") ? &self->typed[self->side].until
                                                      : &self->typed[self->side].tag;

  g_free (*place);
  *place = g_strdup (value);
  return TRUE;
}

static gboolean
parse_label (const char *option, const char *value, gpointer data, GError **error)
{
  SpCliWindowFilters *self = data;

  g_ptr_array_add (self->typed[self->side].labels, g_strdup (value));
  return sp_cli_check_label (value, error);
}

static gboolean
parse_separator (const char *option, const char *value, gpointer data, GError **error)
{
  SpCliWindowFilters *self = data;

  if (self->side++ == BEFORE)
    return TRUE;

  g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED, "--vs can be given only once");
  return FALSE;
}

GOptionGroup *
sp_cli_window_filters_create_group (SpCliWindowFilters *self)
{
  static const GOptionEntry entries[] = {
    { "since", 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, parse_filter,
      "From then on: a date and time, yesterday, 12h", "TIME" },
    { "until", 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, parse_filter, "Up to then",
      "TIME" },
    { "tag", 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, parse_filter,
      "Only what `collect once TAG` recorded", "TAG" },
    { "label", 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, parse_label,
      "Only profiles with this label, or host=NAME", "KEY=VALUE" },
    { "vs", 0, G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, parse_separator,
      "Compare with the windows that the options after it choose" },
    { NULL },
  };
  GOptionGroup *group =
      g_option_group_new ("windows", "Window Options:", "Show the window options", self, NULL);

  for (SpDiffSide side = BEFORE; side <= AFTER; side++)
    self->typed[side].labels = g_ptr_array_new_null_terminated (1, g_free, TRUE);
  g_option_group_add_entries (group, entries);
  return group;
}

static char *
name_side (const SpCliWindowFilters *self, SpDiffSide side)
{
  const char *const words[][2] = { { "since", self->typed[side].since },
                                   { "until", self->typed[side].until },
                                   { "tagged", self->typed[side].tag } };
  GString *name = g_string_new ("windows");

  for (guint i = 0; i < self->typed[side].labels->len; i++)
    g_string_append_printf (name, " %s %s", i > 0 ? "and" : "with",
                            (char *) self->typed[side].labels->pdata[i]);
  for (gsize i = 0; i < G_N_ELEMENTS (words); i++)
    if (words[i][1] != NULL)
      g_string_append_printf (name, " %s %s", words[i][0], words[i][1]);

  if (g_str_equal (name->str, "windows"))
    g_string_assign (name, "all other windows");
  return g_string_free (name, FALSE);
}

static gboolean
has_same_key (gconstpointer label, gconstpointer other)
{
  return strncmp (label, other, strcspn (label, "=") + 1) == 0;
}

static gboolean
inherit (SpCliWindowFilters *self, GError **error)
{
  GPtrArray *labels = self->typed[AFTER].labels;
  g_autoptr (GPtrArray) own = g_ptr_array_copy (labels, NULL, NULL);
  gboolean has_period = self->typed[AFTER].since != NULL || self->typed[AFTER].until != NULL;

  g_ptr_array_set_free_func (own, NULL);
  if (!has_period && self->typed[AFTER].tag == NULL && labels->len == 0)
    {
      g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED,
                   "--vs needs --since, --until, --tag or --label after it");
      return FALSE;
    }

  if (!has_period)
    {
      self->typed[AFTER].since = g_strdup (self->typed[BEFORE].since);
      self->typed[AFTER].until = g_strdup (self->typed[BEFORE].until);
    }
  if (self->typed[AFTER].tag == NULL)
    self->typed[AFTER].tag = g_strdup (self->typed[BEFORE].tag);

  for (guint i = 0; i < self->typed[BEFORE].labels->len; i++)
    if (!g_ptr_array_find_with_equal_func (own, self->typed[BEFORE].labels->pdata[i], has_same_key,
                                           NULL))
      g_ptr_array_add (labels, g_strdup (self->typed[BEFORE].labels->pdata[i]));
  return TRUE;
}

gboolean
sp_cli_window_filters_settle (SpCliWindowFilters *self, GError **error)
{
  if (self->side == AFTER && !inherit (self, error))
    return FALSE;

  for (SpDiffSide side = BEFORE; side <= AFTER; side++)
    {
      const char *since = self->typed[side].since, *until = self->typed[side].until;
      SpStoreFilter *filter = &self->filters[side];

      *filter = (SpStoreFilter){ 0, G_MAXINT64, self->typed[side].tag,
                                 (const char *const *) self->typed[side].labels->pdata };
      self->names[side][0] = name_side (self, side);
      if ((since != NULL && !sp_cli_parse_date ("--since", since, &filter->since, error)) ||
          (until != NULL && !sp_cli_parse_date ("--until", until, &filter->until, error)))
        return FALSE;
    }

  return TRUE;
}

void
sp_cli_window_filters_clear (SpCliWindowFilters *self)
{
  for (SpDiffSide side = BEFORE; side <= AFTER; side++)
    {
      g_free (self->typed[side].since);
      g_free (self->typed[side].until);
      g_free (self->typed[side].tag);
      g_clear_pointer (&self->typed[side].labels, g_ptr_array_unref);
      g_free (self->names[side][0]);
    }
}
