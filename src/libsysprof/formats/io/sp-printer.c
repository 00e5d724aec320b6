/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "formats/io/sp-printer-private.h"

#include <float.h>

#include "sp-json.h"

#define BUFFER_SIZE (128 * 1024)
#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

SpPrinter
sp_printer_make (GOutputStream *stream, GCancellable *cancellable)
{
  return (SpPrinter){ stream, cancellable, g_string_new (NULL) };
}

void
sp_printer_clear (SpPrinter *self)
{
  if (self->buffer != NULL)
    g_string_free (g_steal_pointer (&self->buffer), TRUE);
  g_clear_error (&self->error);
}

static void
flush_above (SpPrinter *self, gsize threshold)
{
  if (self->buffer->len <= threshold)
    return;

  if (!sp_printer_failed (self))
    g_output_stream_write_all (self->stream, self->buffer->str, self->buffer->len, NULL,
                               self->cancellable, &self->error);

  g_string_truncate (self->buffer, 0);
}

gboolean
sp_printer_finish (SpPrinter *self, GError **error)
{
  if (self->error == NULL)
    g_cancellable_set_error_if_cancelled (self->cancellable, &self->error);

  flush_above (self, 0);

  if (self->error != NULL)
    g_propagate_error (error, g_error_copy (self->error));

  return self->error == NULL;
}

void
sp_printer_write (SpPrinter *self, const void *data, gsize size)
{
  g_string_append_len (self->buffer, data, size);
  flush_above (self, BUFFER_SIZE);
}

static void
append_fixed_point (GString *out, gint64 value, guint n_decimals)
{
  guint64 rest = value < 0 ? -(guint64) value : (guint64) value;
  char digits[32];
  char *at = digits + sizeof digits;

  for (guint i = 0; rest > 0 || i <= n_decimals; i++, rest /= 10)
    {
      if (i > 0 && i == n_decimals)
        *--at = '.';
      *--at = '0' + rest % 10;
    }

  if (value < 0)
    *--at = '-';

  g_string_append_len (out, at, digits + sizeof digits - at);
}

/* g_markup_escape_text() is not used because it writes control characters as character references,
 * which XML 1.0 forbids just as it does the characters.
 */
static void
append_xml (GString *out, const char *text)
{
  for (const char *at = text; *at != '\0'; at = g_utf8_next_char (at))
    {
      gunichar c = g_utf8_get_char (at);

      if (c == '&')
        g_string_append (out, "&amp;");
      else if (c == '<')
        g_string_append (out, "&lt;");
      else if (c == '>')
        g_string_append (out, "&gt;");
      else if (c == '"')
        g_string_append (out, "&quot;");
      else if (c < 0x20 || (c >= 0x7f && c < 0xa0) || c == 0xfffe || c == 0xffff)
        g_string_append (out, REPLACEMENT_CHARACTER);
      else if (c < 0x80)
        g_string_append_c (out, c);
      else
        g_string_append_unichar (out, c);
    }
}

static void
append_argument (GString *out, char type, va_list *args)
{
  char number[G_ASCII_DTOSTR_BUF_SIZE];

  switch (type)
    {
    case 's':
      g_string_append (out, va_arg (*args, const char *));
      break;
    case 'j':
      sp_json_append_string (out, va_arg (*args, const char *));
      break;
    case 'x':
      append_xml (out, va_arg (*args, const char *));
      break;
    case 'u':
      append_fixed_point (out, va_arg (*args, guint), 0);
      break;
    case 'i':
      append_fixed_point (out, va_arg (*args, int), 0);
      break;
    case 'l':
      append_fixed_point (out, va_arg (*args, gint64), 0);
      break;
    case 't':
      append_fixed_point (out, va_arg (*args, gint64), 3);
      break;
    case 'f':
      g_string_append (out,
                       g_ascii_formatd (number, sizeof number, "%.2f", va_arg (*args, double)));
      break;
    case 'g':
      sp_json_append_double (out, va_arg (*args, double), DBL_DECIMAL_DIG);
      break;
    default:
      g_return_if_reached ();
    }
}

void
sp_print (SpPrinter *self, const char *format, ...)
{
  va_list args;

  va_start (args, format);

  for (const char *at = format; *at != '\0'; at++)
    {
      if (at[0] == '{' && g_ascii_islower (at[1]) && at[2] == '}')
        {
          append_argument (self->buffer, at[1], &args);
          at += 2;
        }
      else
        g_string_append_c (self->buffer, *at);
    }

  va_end (args);
  flush_above (self, BUFFER_SIZE);
}
