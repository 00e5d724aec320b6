/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <math.h>
#include <stdio.h>

#include "sp-cli-options.h"
#include "sp-cli-query.h"

static gboolean
parse_directory (const char *option, const char *value, gpointer data, GError **error)
{
  SpCliOptions *self = data;

  if (!g_file_test (value, G_FILE_TEST_IS_DIR))
    {
      g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "%s: “%s” is not a directory",
                   option, value);
      return FALSE;
    }

  if (g_str_equal (option, "--sysroot"))
    sp_symbol_options_set_sysroot (self->symbols, value);
  else
    sp_symbol_options_add_debug_dir (self->symbols, value);
  return TRUE;
}

static gboolean
parse_no_debuginfod (const char *option, const char *value, gpointer data, GError **error)
{
  sp_symbol_options_set_debuginfod (((SpCliOptions *) data)->symbols, FALSE);
  return TRUE;
}

static const GOptionEntry symbol_entries[] = {
  { "debug-dir", 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, parse_directory,
    "Look for debug info in DIR too", "DIR" },
  { "sysroot", 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, parse_directory,
    "Look for the recorded machine's files under DIR", "DIR" },
  { "no-debuginfod", 0, G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, parse_no_debuginfod,
    "Do not fetch debug info from DEBUGINFOD_URLS" },
  { NULL },
};

SpCliOptions *
sp_cli_options_new (const char *command,
                    const char *operands,
                    const char *summary,
                    const GOptionEntry *entries)
{
  SpCliOptions *self = g_new0 (SpCliOptions, 1);
  GOptionGroup *group = g_option_group_new ("command", "Options:", "Show the options", NULL, NULL);
  const GOptionEntry help_entries[] = {
    { "help", 'h', 0, G_OPTION_ARG_NONE, &self->help, "Show this help" },
    { NULL },
  };
  const char *servers = g_getenv ("DEBUGINFOD_URLS");

  self->command = command;
  self->operand_names = operands;
  self->query = sp_query_new ();
  self->symbols = sp_symbol_options_new ();
  sp_symbol_options_set_debuginfod (self->symbols, servers != NULL && *servers != 0);

  self->context = g_option_context_new (operands);
  g_option_context_set_summary (self->context, summary);
  g_option_context_set_help_enabled (self->context, FALSE);
  g_option_context_add_group (self->context, group);
  if (entries != NULL)
    g_option_group_add_entries (group, entries);
  g_option_group_add_entries (group, help_entries);
  return self;
}

void
sp_cli_options_free (SpCliOptions *self)
{
  g_option_context_free (self->context);
  g_strfreev (self->operands);
  g_object_unref (self->symbols);
  sp_query_free (self->query);
  g_free (self);
}

void
sp_cli_options_add_query (SpCliOptions *self)
{
  g_option_context_add_group (self->context, sp_cli_query_create_option_group (self->query));
}

gboolean
sp_cli_options_parse (SpCliOptions *self,
                      int argc,
                      char **argv,
                      guint min_operands,
                      guint max_operands)
{
  GOptionGroup *symbols =
      g_option_group_new ("names", "Name Options:", "Show the name options", self, NULL);
  const GOptionEntry entries[] = {
    { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self->operands },
    { NULL },
  };
  g_autoptr (GError) error = NULL;

  g_option_group_add_entries (symbols, symbol_entries);
  g_option_context_add_group (self->context, symbols);
  g_option_context_add_main_entries (self->context, entries, NULL);
  if (!g_option_context_parse (self->context, &argc, &argv, &error))
    {
      self->status = sp_cli_misuse (self->command, "%s", error->message);
      return FALSE;
    }

  if (self->help)
    {
      g_autofree char *text = g_option_context_get_help (self->context, FALSE, NULL);

      printf ("%s\n", g_strchomp (text));
      return FALSE;
    }

  self->n_operands = self->operands != NULL ? g_strv_length (self->operands) : 0;
  if (self->n_operands < min_operands)
    self->status = sp_cli_misuse (self->command, "%s needs %s", self->command, self->operand_names);
  else if (self->n_operands > max_operands)
    self->status =
        sp_cli_misuse (self->command, "%s takes only %s, so “%s” is one argument too many",
                       self->command, self->operand_names, self->operands[max_operands]);
  return self->status == SP_CLI_EXIT_OK;
}

gboolean
sp_cli_options_choose (SpCliOptions *self,
                       const char *option,
                       const char *text,
                       const char *const *choices,
                       guint *value)
{
  g_autofree char *list = NULL;

  if (text == NULL)
    return TRUE;

  for (*value = 0; choices[*value] != NULL; ++*value)
    if (g_str_equal (text, choices[*value]))
      return TRUE;

  list = g_strjoinv (", ", (char **) choices);
  self->status = sp_cli_misuse (self->command, "%s: “%s” is not one of %s", option, text, list);
  return FALSE;
}

gboolean
sp_cli_options_number (SpCliOptions *self, const char *option, const char *text, double *value)
{
  char *end;

  if (text == NULL)
    return TRUE;

  *value = g_ascii_strtod (text, &end);
  if (end != text && (*end == 0 || g_str_equal (end, "%")) && isfinite (*value) && *value >= 0)
    return TRUE;

  self->status = sp_cli_misuse (self->command, "%s: “%s” is not a number of 0 or more, such as 2.5",
                                option, text);
  return FALSE;
}

gboolean
sp_cli_options_limit (SpCliOptions *self, const char *option, const char *text, guint *limit)
{
  guint64 value;

  if (text == NULL)
    return TRUE;

  if (!g_ascii_string_to_unsigned (text, 10, 0, G_MAXUINT, &value, NULL))
    {
      self->status = sp_cli_misuse (self->command, "%s: “%s” is not a whole number of 0 or more",
                                    option, text);
      return FALSE;
    }

  *limit = value > 0 ? value : G_MAXUINT;
  return TRUE;
}

gboolean
sp_cli_options_source_maps (SpCliOptions *self, char **maps)
{
  for (; maps != NULL && *maps != NULL; maps++)
    {
      g_auto (GStrv) parts = g_strsplit (*maps, "=", 2);

      if (g_strv_length (parts) != 2 || *parts[0] == 0 || *parts[1] == 0)
        {
          self->status =
              sp_cli_misuse (self->command, "--source-map: “%s” is not of the form OLD=NEW", *maps);
          return FALSE;
        }
      sp_symbol_options_add_source_map (self->symbols, parts[0], parts[1]);
    }

  return TRUE;
}
