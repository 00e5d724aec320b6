/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n.h>

#include "runs/sp-command-line.h"

static gboolean
is_assignment (const char *word)
{
  return g_regex_match_simple ("^\\s*[A-Za-z_][A-Za-z0-9_]*=", word, 0, 0);
}

static gboolean
needs_shell (const char *line)
{
  char quote = '\0';

  for (const char *c = line; *c != '\0'; c++)
    {
      if (*c == '\\' && quote != '\'' && c[1] != '\0')
        c++;
      else if (quote == '\0' && (*c == '\'' || *c == '"'))
        quote = *c;
      else if (*c == quote)
        quote = '\0';
      else if (quote != '\'' && strchr (quote == '"' ? "$`" : "$`|&;<>()*?[~\n", *c) != NULL)
        return TRUE;
    }
  return is_assignment (line);
}

static char **
split (const char *line, GError **error)
{
  g_autoptr (GError) cause = NULL;
  char **words = NULL;

  if (g_shell_parse_argv (line, NULL, &words, &cause))
    return words;
  if (g_error_matches (cause, G_SHELL_ERROR, G_SHELL_ERROR_EMPTY_STRING))
    return g_new0 (char *, 1);

  g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
               _("A quotation mark is not closed, or a backslash comes last, in: %s"), line);
  return NULL;
}

char **
sp_command_line_parse (const char *line, GError **error)
{
  g_auto (GStrv) words = split (line, error);

  if (words == NULL)
    return NULL;

  if (words[0] == NULL)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                           _("Enter the command that starts the program."));
      return NULL;
    }

  if (needs_shell (line))
    return g_strdupv ((char *[]){ "/bin/sh", "-c", (char *) line, NULL });
  return g_steal_pointer (&words);
}

char *
sp_command_line_join (const char *const *argv)
{
  g_autoptr (GString) line = g_string_new (NULL);

  for (guint i = 0; argv[i] != NULL; i++)
    {
      g_autofree char *word = g_utf8_make_valid (argv[i], -1);
      g_autofree char *quoted = g_shell_quote (word);
      gboolean plain = g_regex_match_simple ("^[\\w@%+=:,./-]+\\z", word, 0, 0) &&
                       (i > 0 || !is_assignment (word));

      g_string_append_printf (line, "%s%s", i > 0 ? " " : "", plain ? word : quoted);
    }
  return g_string_free (g_steal_pointer (&line), FALSE);
}

char *
sp_command_line_get_program (const char *line)
{
  g_auto (GStrv) words = split (line, NULL);

  for (guint i = 0; words != NULL && words[i] != NULL; i++)
    if (!is_assignment (words[i]))
      return g_path_get_basename (words[i]);
  return g_strdup ("sh");
}

char **
sp_command_line_parse_environment (const char *line, GError **error)
{
  g_auto (GStrv) words = split (line, error);

  for (guint i = 0; words != NULL && words[i] != NULL; i++)
    if (!is_assignment (words[i]))
      {
        g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                     _("“%s” is not of the form NAME=value. Put quotation marks around a value with spaces."),
                        words[i]);
        return NULL;
      }
  return g_steal_pointer (&words);
}

char **
sp_command_line_for_editor (const char *editor, const char *path, guint line, GError **error)
{
  g_autoptr (GStrvBuilder) argv = g_strv_builder_new ();
  g_auto (GStrv) words = split (editor, error);
  /* Pass an absolute path, which the editor cannot mistake for an option. */
  g_autofree char *absolute = g_canonicalize_filename (path, NULL);

  if (words == NULL)
    return NULL;

  if (words[0] == NULL || strstr (words[0], "%f") != NULL)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                           _("The editor command in the preferences must start with a program."));
      return NULL;
    }

  for (guint i = 0; words[i] != NULL; i++)
    {
      g_autoptr (GString) word = g_string_new (words[i]);
      g_autofree char *number = g_strdup_printf ("%u", MAX (line, 1));

      g_string_replace (word, "%l", number, 0);
      g_string_replace (word, "%f", absolute, 0);
      g_strv_builder_add (argv, word->str);
    }
  if (strstr (editor, "%f") == NULL)
    g_strv_builder_add (argv, absolute);
  return g_strv_builder_end (argv);
}
