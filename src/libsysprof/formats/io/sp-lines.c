/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "formats/io/sp-lines-private.h"

typedef struct
{
  SpLineFunc func;
  gpointer user_data;
  const char *name;
  GString *line;
  guint64 number;
  gboolean after_cr;
} Splitter;

static gboolean
end_line (Splitter *self, GError **error)
{
  /* Files that were joined with cat have a byte-order mark at the start of each. */
  gsize skip = strncmp (self->line->str, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
  gboolean result = self->func (self->line->str + skip, self->line->len - skip, ++self->number,
                                self->user_data, error);

  g_string_truncate (self->line, 0);
  return result;
}

static const char *
find (const char *at, const char *end, char wanted)
{
  const char *found = memchr (at, wanted, end - at);

  return found != NULL ? found : end;
}

static gboolean
split (Splitter *self, const char *at, gsize size, GError **error)
{
  const char *end = at + size;
  const char *lf = find (at, end, '\n');

  while (at < end)
    {
      const char *stop;

      if (lf < at)
        lf = find (at, end, '\n');
      stop = find (at, lf, '\r');

      g_string_append_len (self->line, at, stop - at);
      if (self->line->len > SP_MAX_LINE_LENGTH)
        {
          g_set_error (error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE,
                       "cannot read %s: line %" G_GUINT64_FORMAT " is longer than 64 MiB",
                       self->name, self->number + 1);
          return FALSE;
        }

      if (stop < end && !(self->after_cr && stop == at && *stop == '\n') && !end_line (self, error))
        return FALSE;

      self->after_cr = stop < end && *stop == '\r';
      at = stop < end ? stop + 1 : end;
    }

  return TRUE;
}

gboolean
sp_lines_read (SpInput *input, SpLineFunc func, gpointer user_data, GError **error)
{
  g_autoptr (GString) line = g_string_new (NULL);
  Splitter self = { func, user_data, sp_input_get_name (input), .line = line };
  gsize size;

  do
    {
      const guint8 *data = sp_input_peek (input, &size, error);

      if (data == NULL || !split (&self, (const char *) data, size, error))
        return FALSE;

      sp_input_skip (input, size);
    }
  while (size > 0);

  return line->len == 0 || sp_input_get_damage (input) != NULL || end_line (&self, error);
}

gboolean
sp_lines_read_head (const guint8 *head, gsize size, SpLineFunc func, gpointer user_data)
{
  g_autoptr (GString) line = g_string_new (NULL);
  Splitter self = { func, user_data, "", .line = line };

  return split (&self, (const char *) head, size, NULL) &&
         (line->len == 0 || end_line (&self, NULL));
}
