/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n-lib.h>

#include "bars/sp-chips-private.h"
#include "core/sp-format-private.h"

#define MAX_CHARS 300

static void
chip_clear (gpointer data)
{
  SpChip *chip = data;

  g_free (chip->kind);
  g_free (chip->text);
  sp_query_free (chip->without);
}

/* Adds a chip, and returns its copy of @query. The caller removes the chip's filter from that copy.
 */
static SpQuery *
add_chip (GArray *chips, const SpQuery *query, const char *kind, const char *text)
{
  SpChip chip = { g_strdup (kind), sp_ui_format_line (text, MAX_CHARS), sp_query_copy (query) };

  g_array_append_val (chips, chip);

  return chip.without;
}

static char *
format_range (SpDocument *document, gint64 from, gint64 to)
{
  gint64 start = CLAMP (from, 0, sp_document_get_duration (document));
  gint64 end = CLAMP (to, start, sp_document_get_duration (document));
  gint64 step = CLAMP ((end - start) / 20, 1, 100000000);
  g_autofree char *start_text = sp_ui_format_time (start, step);
  g_autofree char *end_text = sp_ui_format_time (end, step);

  return g_strconcat (start_text, " – ", end_text, NULL);
}

/* A pattern that only matches one exact name, like ^main$, is shown as that name. */
static char *
format_pattern (const char *pattern)
{
  g_autoptr (GString) name = g_string_new (NULL);
  gboolean whole = g_str_has_suffix (pattern, "$");
  g_autofree char *escaped = NULL, *rebuilt = NULL;

  if (pattern[0] != '^')
    return g_strdup (pattern);

  for (const char *c = pattern + 1; *c != '\0' && (c[1] != '\0' || !whole); c++)
    g_string_append_c (name, *c == '\\' && c[1] != '\0' ? *++c : *c);

  escaped = g_regex_escape_string (name->str, -1);
  rebuilt = g_strconcat ("^", escaped, whole ? "$" : "", NULL);
  if (!g_str_equal (rebuilt, pattern))
    return g_strdup (pattern);

  return g_strconcat (name->str, whole ? "" : "…", NULL);
}

static char *
format_filter (SpDocument *document, const SpQuery *query, guint position)
{
  SpFilterKind kind = sp_query_get_filter_kind (query, position);
  const char *text = sp_query_get_filter_text (query, position);
  guint64 id;

  if (kind == SP_FILTER_KIND_MARK || kind == SP_FILTER_KIND_THREAD_NAME)
    return format_pattern (text);
  if (text != NULL)
    return sp_shorten_name (text, SP_SHORTENING_PARAMETERS);

  id = sp_query_get_filter_number (query, position);
  if (kind == SP_FILTER_KIND_PROCESS && id < sp_document_get_n_processes (document))
    return g_strdup_printf ("%s %d", sp_document_get_process (document, id)->title,
                            sp_document_get_process (document, id)->pid);
  if (kind == SP_FILTER_KIND_THREAD && id < sp_document_get_n_threads (document))
    return g_strdup_printf ("%s %d", sp_document_get_thread (document, id)->name,
                            sp_document_get_thread (document, id)->tid);

  return g_strdup_printf ("%" G_GINT64_FORMAT, (gint64) id);
}

static const char *
get_kind_title (SpFilterKind kind)
{
  switch (kind)
    {
    case SP_FILTER_KIND_PID:
    case SP_FILTER_KIND_PROCESS:
      return C_("filter", "Process");
    case SP_FILTER_KIND_MARK:
      return C_("filter", "During");
    case SP_FILTER_KIND_FOCUS:
      return C_("filter", "Focus");
    case SP_FILTER_KIND_IGNORE:
      return C_("filter", "Ignore");
    case SP_FILTER_KIND_HIDE:
      return C_("filter", "Hide");
    default:
      return C_("filter", "Thread");
    }
}

GArray *
sp_chips_list (SpDocument *document, const SpQuery *query)
{
  GArray *chips = g_array_new (FALSE, FALSE, sizeof (SpChip));
  gint64 from, to;

  g_array_set_clear_func (chips, chip_clear);

  if (sp_query_get_time_range (query, &from, &to))
    {
      g_autofree char *text = format_range (document, from, to);

      sp_query_set_time_range (add_chip (chips, query, "", text), G_MININT64, G_MAXINT64);
    }

  for (guint i = 0; i < sp_query_get_n_filters (query); i++)
    {
      g_autofree char *text = format_filter (document, query, i);

      sp_query_remove_filter (
          add_chip (chips, query, get_kind_title (sp_query_get_filter_kind (query, i)), text), i);
    }

  if (sp_query_get_collapse_recursion (query))
    sp_query_set_collapse_recursion (add_chip (chips, query, "", _("Recursion collapsed")), FALSE);
  if (!sp_query_get_inlines (query))
    sp_query_set_inlines (add_chip (chips, query, "", _("No inlined functions")), TRUE);

  return chips;
}
