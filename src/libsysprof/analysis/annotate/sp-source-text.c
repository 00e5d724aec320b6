/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <errno.h>
#include <fcntl.h>

#include "analysis/annotate/sp-source-text-private.h"
#include "base/sp-regular-file-private.h"
#include "binary/elf/sp-contents-private.h"

#define MAX_SOURCE_SIZE (64 << 20)

/* The date of a recording is cut to whole seconds. */
#define DATE_SLACK G_USEC_PER_SEC

gint64
sp_get_end_of_recording (SpDocument *document)
{
  GDateTime *date = sp_document_get_date (document);

  return date != NULL ? g_date_time_to_unix (date) * G_USEC_PER_SEC +
                            sp_document_get_duration (document) / 1000 + DATE_SLACK
                      : 0;
}

/* Compilers count CR LF and a lone CR as one line end each. */
static void
split_lines (SpSourceText *self)
{
  const char *from = self->text + (g_str_has_prefix (self->text, "\xef\xbb\xbf") ? 3 : 0);
  guint32 length = 0;

  self->line_starts = g_array_new (FALSE, FALSE, sizeof (guint32));
  g_array_append_val (self->line_starts, length);

  while (*from != 0)
    {
      char c = *from++;

      if (c == '\r' && *from == '\n')
        continue;

      self->text[length++] = c == '\r' ? '\n' : c;
      if (c == '\r' || c == '\n' || *from == 0)
        g_array_append_val (self->line_starts, length);
    }

  self->text[length] = 0;
}

static SpSourceText *
make_text (const char *bytes, gssize size)
{
  SpSourceText *self = g_new0 (SpSourceText, 1);

  self->text = g_utf8_make_valid (bytes, size);
  split_lines (self);
  return self;
}

static SpSourceText *
read_text (const char *path, GError **error)
{
  struct stat info;
  sp_autofd int fd = sp_regular_file_open (AT_FDCWD, path, &info, error);
  g_autofree char *bytes = NULL;
  SpSourceText *self;

  if (fd < 0)
    return NULL;

  if (info.st_size > MAX_SOURCE_SIZE)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE, "%s is larger than 64 MiB",
                   path);
      return NULL;
    }

  bytes = g_malloc0 (info.st_size + 1);
  errno = EIO;
  if (!sp_read_exactly (fd, 0, bytes, info.st_size))
    {
      sp_set_errno_error (error, errno, "cannot read %s", path);
      return NULL;
    }

  self = make_text (bytes, info.st_size);
  self->path = g_utf8_make_valid (path, -1);
  self->modified = sp_timespec_to_microseconds (info.st_mtim);

  return self;
}

/* A capture's names of files are at most 255 bytes long. */
char *
sp_source_get_embedded_name (const char *path)
{
  g_autofree char *hash = g_compute_checksum_for_string (G_CHECKSUM_SHA256, path, -1);

  return g_strdup_printf ("source/%.32s", hash);
}

static SpSourceText *
read_embedded_text (SpDocument *document, const char *path)
{
  g_autofree char *name = sp_source_get_embedded_name (path);

  for (guint i = 0; i < sp_document_get_n_files (document); i++)
    {
      const SpDocumentFile *file = sp_document_get_file (document, i);
      g_autoptr (GBytes) bytes = NULL;

      if (g_str_equal (file->path, name) && !file->compressed && file->size <= MAX_SOURCE_SIZE &&
          (bytes = sp_document_read_file (document, i, NULL)) != NULL)
        return make_text (g_bytes_get_data (bytes, NULL) ?: "", (gssize) g_bytes_get_size (bytes));
    }

  return NULL;
}

SpSourceText *
sp_source_text_open (SpDocument *document,
                     const char *path,
                     SpSymbolOptions *options,
                     GError **error)
{
  g_auto (GStrv) places = sp_symbol_options_map_source (options, path);
  g_autoptr (GError) first = NULL;
  SpSourceText *embedded = read_embedded_text (document, path);

  if (embedded != NULL)
    return embedded;

  for (guint i = 0; places[i] != NULL; i++)
    {
      SpSourceText *self = read_text (places[i], i == 0 ? &first : NULL);

      if (self != NULL)
        return self;
    }

  g_propagate_error (error, g_steal_pointer (&first));
  return NULL;
}

void
sp_source_text_free (SpSourceText *self)
{
  g_array_unref (self->line_starts);
  g_free (self->text);
  g_free (self->path);
  g_free (self);
}

guint
sp_source_text_get_n_lines (const SpSourceText *self)
{
  return self->line_starts->len - 1;
}

const char *
sp_source_text_get_line (const SpSourceText *self, guint number, GStringChunk *strings)
{
  guint32 start, end;

  if (number == 0 || number > sp_source_text_get_n_lines (self))
    return NULL;

  start = g_array_index (self->line_starts, guint32, number - 1);
  end = g_array_index (self->line_starts, guint32, number);
  return g_string_chunk_insert_len (strings, self->text + start,
                                    end - start - (self->text[end - 1] == '\n'));
}
