/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "collect/sp-cli-settings-file.h"

#define MAX_SIZE (1024 * 1024)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static char *
read_text (const char *path, GError **error)
{
  g_autoptr (GFile) file = g_file_new_for_path (path);
  g_autoptr (GFileInputStream) stream = g_file_read (file, NULL, error);
  g_autofree char *text = g_malloc0 (MAX_SIZE + 2);
  gsize size;

  if (stream == NULL ||
      !g_input_stream_read_all (G_INPUT_STREAM (stream), text, MAX_SIZE + 1, &size, NULL, error))
    return NULL;

  if (size <= MAX_SIZE && strlen (text) == size)
    return g_strdup (text +
                     (g_str_has_prefix (text, BYTE_ORDER_MARK) ? strlen (BYTE_ORDER_MARK) : 0));

  g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, "%s is not a short text in UTF-8", path);
  return NULL;
}

/* Drops the quotes around a value, and a comment after it. A comment begins after a space. */
static char *
parse_value (const char *text)
{
  g_autoptr (GRegex) regex =
      g_regex_new ("^\\s*?(?|\\s*\"(.*?)\"|\\s*'(.*?)'|(.*?))(\\s+[#;].*|\\s*)$",
                   G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;
  char *value;

  if (!g_regex_match (regex, text, 0, &match))
    return g_strstrip (g_strdup (text));

  value = g_match_info_fetch (match, 1);
  return strchr ("\"'", text[strspn (text, " \t")]) != NULL ? value : g_strchug (value);
}

gboolean
sp_cli_read_settings (const char *path, SpCliSettingFunc func, gpointer user_data, GError **error)
{
  g_autofree char *text = read_text (path, error);
  g_auto (GStrv) lines =
      text != NULL ? g_regex_split_simple ("\r\n|\r|\n", text, G_REGEX_RAW, 0) : NULL;

  for (guint i = 0; lines != NULL && lines[i] != NULL; i++)
    {
      char *rest = g_strstrip (lines[i]);
      char *equals = rest + strcspn (rest, "=#;");
      g_autofree char *value = *equals == '=' ? parse_value (equals + 1) : NULL;

      *equals = 0;
      g_strchomp (rest);
      if ((*rest == 0 && value == NULL) || (*rest == '[' && g_str_has_suffix (rest, "]")))
        continue;

      if (!func (rest, value, user_data, error))
        {
          g_prefix_error (error, "%s, line %u: ", path, i + 1);
          return FALSE;
        }
    }

  return lines != NULL;
}
