/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <math.h>

#include "sp-json.h"

static gboolean
needs_escape (gunichar c)
{
  GUnicodeType type;

  if (c < 0x80)
    return c < 0x20 || c == 0x7f || c == '"' || c == '\\';

  /* An escape holds 16 bits, and no character above those affects a terminal. */
  type = g_unichar_type (c);
  return c <= 0xffff && (type == G_UNICODE_CONTROL || type == G_UNICODE_FORMAT ||
                         type == G_UNICODE_LINE_SEPARATOR || type == G_UNICODE_PARAGRAPH_SEPARATOR);
}

void
sp_json_append_string (GString *out, const char *text)
{
  g_autofree char *valid = g_utf8_make_valid (text, -1);
  const char *unwritten = valid;

  g_string_append_c (out, '"');

  for (const char *at = valid; *at != '\0'; at = g_utf8_next_char (at))
    {
      gunichar c = (guchar) *at < 0x80 ? (gunichar) *at : g_utf8_get_char (at);

      if (!needs_escape (c))
        continue;

      g_string_append_len (out, unwritten, at - unwritten);
      g_string_append_printf (out, c == '"' || c == '\\' ? "\\%c" : "\\u%04x", c);
      unwritten = g_utf8_next_char (at);
    }

  g_string_append (out, unwritten);
  g_string_append_c (out, '"');
}

void
sp_json_append_double (GString *out, double value, guint n_digits)
{
  char format[16], text[G_ASCII_DTOSTR_BUF_SIZE];

  g_snprintf (format, sizeof format, "%%.%ug", n_digits);
  g_string_append (out,
                   isfinite (value) ? g_ascii_formatd (text, sizeof text, format, value) : "null");
}
