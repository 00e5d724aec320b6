/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "base/sp-limits.h"
#include "base/sp-regular-file-private.h"
#include "symbols/jit/sp-perf-map-private.h"

/* Holds the longest name and more. Longer lines are malformed. */
#define BUFFER_SIZE (4 * SP_MAX_NAME_LENGTH)

/* If a process dies without flushing its stdio buffer, the file ends at a multiple of this size. A
 * last line without a newline is then probably cut short.
 */
#define STDIO_BLOCK 512

static gboolean
parse_number (const char **text, const char *end, guint64 *value)
{
  const char *at = *text, *digits;

  if (end - at > 2 && at[0] == '0' && (at[1] | 0x20) == 'x')
    at += 2;

  *value = 0;
  for (digits = at; at < end && g_ascii_isxdigit (*at) && *value >> 60 == 0; at++)
    *value = *value << 4 | g_ascii_xdigit_value (*at);

  if (at == digits || (at < end && *at != ' ' && *at != '\t'))
    return FALSE;

  while (at < end && (*at == ' ' || *at == '\t'))
    at++;

  *text = at;
  return TRUE;
}

static gboolean
parse_line (const char *line, const char *end, SpJitCode *code)
{
  SpJitFunction function = { .since = SP_NAME_ALWAYS };

  while (end > line && g_ascii_isspace (end[-1]))
    end--;

  if (line == end)
    return TRUE;

  if (!parse_number (&line, end, &function.start) || !parse_number (&line, end, &function.size))
    return FALSE;

  function.name = sp_name_store (sp_jit_code_get_strings (code), line, end - line);
  sp_jit_code_add (code, &function);
  return TRUE;
}

static gboolean
was_rewritten (const SpPerfMap *self, int fd)
{
  char tail[sizeof self->tail];

  return pread (fd, tail, self->tail_length, self->position - self->tail_length) !=
             (gssize) self->tail_length ||
         memcmp (tail, self->tail, self->tail_length) != 0;
}

gboolean
sp_perf_map_read (SpPerfMap *self,
                  int fd,
                  const char *path,
                  gboolean complete,
                  SpJitCode *code,
                  GError **error)
{
  g_autofree char *buffer = g_malloc (BUFFER_SIZE);
  guint64 bad_line = 0;
  gssize size;

  if (was_rewritten (self, fd))
    *self = (SpPerfMap){ 0 };

  while (self->position < SP_MAX_EMBEDDED_FILE_SIZE &&
         (size = pread (fd, buffer, BUFFER_SIZE, self->position)) > 0)
    {
      const char *at = buffer, *end = buffer + size;

      while (at < end)
        {
          const char *newline = memchr (at, '\n', end - at);
          gboolean overlong = at == buffer && size == BUFFER_SIZE && newline == NULL;
          gboolean last =
              complete && size < BUFFER_SIZE && (self->position + size) % STDIO_BLOCK != 0;

          if (newline == NULL && !overlong && !last)
            break;

          self->n_lines++;
          if ((overlong || !parse_line (at, newline != NULL ? newline : end, code)) &&
              bad_line == 0)
            bad_line = self->n_lines;
          at = newline != NULL ? newline + 1 : end;
        }

      if (at == buffer)
        break;

      self->position += at - buffer;
      self->tail_length = MIN ((gsize) (at - buffer), sizeof self->tail);
      memcpy (self->tail, at - self->tail_length, self->tail_length);
    }

  if (bad_line != 0)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                 "line %" G_GUINT64_FORMAT " of the perf map %s is not “START SIZE NAME”", bad_line,
                 path);
  else if (self->position >= SP_MAX_EMBEDDED_FILE_SIZE)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                 "only the first %d MiB of the perf map %s were read",
                 SP_MAX_EMBEDDED_FILE_SIZE >> 20, path);
  else
    return TRUE;

  return FALSE;
}
