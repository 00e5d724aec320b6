/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <errno.h>
#include <fcntl.h>
#include <poll.h>

#include "base/sp-decompressor-private.h"
#include "base/sp-limits.h"
#include "base/sp-regular-file-private.h"
#include "base/sp-room-private.h"
#include "base/sp-temporary-file-private.h"
#include "formats/io/sp-descriptor-path-private.h"
#include "formats/io/sp-input-private.h"

/* The file, and two rounds of compression: pprof is gzip already, and may be given to zstd. */
#define MAX_LAYERS 3

/* The limit on how much a large input may expand. Real captures, which may be larger than
 * SP_MAX_EMBEDDED_FILE_SIZE, compress some 10 to 100 times. Data that expands far more than that
 * would only fill the disk.
 */
#define MAX_GROWTH 500

typedef struct
{
  SpDecompressor *decompressor; /* reads the layer below; NULL for the file itself */
  guint8 *buffer;
  gsize start;
  gsize end;
  guint64 n_produced;
  gboolean ended;
} Layer;

struct _SpInput
{
  char *name;
  int fd;
  gboolean is_regular;
  guint64 file_size;

  Layer layers[MAX_LAYERS];
  guint top;
  char *damage;

  SpProgressFunc progress;
  gpointer progress_data;
  GCancellable *cancellable;
};

static gboolean
wait_for_data (SpInput *self, GError **error)
{
  struct pollfd fds[] = {
    { .fd = self->fd, .events = POLLIN },
    { .fd = g_cancellable_get_fd (self->cancellable), .events = POLLIN },
  };

  TEMP_FAILURE_RETRY (poll (fds, G_N_ELEMENTS (fds), -1));
  if (fds[1].fd >= 0)
    g_cancellable_release_fd (self->cancellable);

  return !g_cancellable_set_error_if_cancelled (self->cancellable, error);
}

static gssize
read_file (SpInput *self, guint8 *buffer, gsize size, GError **error)
{
  for (;;)
    {
      gssize n_read;

      if (self->is_regular)
        n_read = pread (self->fd, buffer, size, self->layers[0].n_produced);
      else if (wait_for_data (self, error))
        n_read = read (self->fd, buffer, size);
      else
        return -1;

      if (n_read >= 0)
        return n_read;

      if (errno != EINTR && errno != EAGAIN)
        {
          sp_set_errno_error (error, errno, "cannot read %s", self->name);
          return -1;
        }
    }
}

static gboolean fill (SpInput *self, guint index, GError **error);

static gssize
inflate_layer (SpInput *self, guint index, guint8 *buffer, gsize size, GError **error)
{
  SpDecompressor *decompressor = self->layers[index].decompressor;
  const char *kind = sp_decompressor_get_name (decompressor);
  Layer *below = &self->layers[index - 1];
  g_autoptr (GError) cause = NULL;
  gsize n_in;

  do
    {
      gsize n_out = size;

      if (below->start == below->end && !fill (self, index - 1, error))
        return -1;

      n_in = below->end - below->start;
      if (!sp_decompressor_run (decompressor, below->buffer + below->start, &n_in, buffer, &n_out,
                                &cause))
        break;

      below->start += n_in;
      if (n_out > 0)
        return n_out;
    }
  while (n_in > 0);

  if (g_error_matches (cause, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE))
    {
      g_set_error (error, cause->domain, cause->code, "cannot read %s: %s", self->name,
                   cause->message);
      return -1;
    }

  if (self->damage == NULL && cause != NULL)
    self->damage =
        g_strdup_printf ("its %s data is corrupt after byte %" G_GUINT64_FORMAT
                         " (%s), and what comes before may be wrong too",
                         kind, below->n_produced - (below->end - below->start), cause->message);
  else if (self->damage == NULL && !sp_decompressor_is_complete (decompressor))
    self->damage = g_strdup_printf ("its %s data is cut short at byte %" G_GUINT64_FORMAT, kind,
                                    below->n_produced);

  return 0;
}

/* Tops up the buffer of a layer. */
static gboolean
fill (SpInput *self, guint index, GError **error)
{
  Layer *layer = &self->layers[index];

  if (layer->buffer == NULL)
    layer->buffer = g_malloc (SP_INPUT_WINDOW);

  memmove (layer->buffer, layer->buffer + layer->start, layer->end - layer->start);
  layer->end -= layer->start;
  layer->start = 0;

  while (layer->end < SP_INPUT_WINDOW && !layer->ended)
    {
      guint8 *room = layer->buffer + layer->end;
      gsize size = SP_INPUT_WINDOW - layer->end;
      gssize n_read = index == 0 ? read_file (self, room, size, error)
                                 : inflate_layer (self, index, room, size, error);

      if (n_read < 0)
        return FALSE;

      layer->end += n_read;
      layer->n_produced += n_read;
      layer->ended = n_read == 0;
    }

  if (layer->n_produced > SP_MAX_EMBEDDED_FILE_SIZE &&
      layer->n_produced / MAX_GROWTH > self->layers[0].n_produced)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE,
                   "cannot read %s: it inflates to over 1 GiB, more than %d times its size. "
                   "If you trust it, decompress it first",
                   self->name, MAX_GROWTH);
      return FALSE;
    }

  return !g_cancellable_set_error_if_cancelled (self->cancellable, error);
}

static gboolean
open_file (SpInput *self, const char *path, GError **error)
{
  int inherited = sp_descriptor_from_path (path);
  struct stat info;

  if (inherited >= 0)
    self->fd = fcntl (inherited, F_DUPFD_CLOEXEC, 3);
  else if (stat (path, &info) == 0 && S_ISFIFO (info.st_mode))
    self->fd = open (path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  else if ((self->fd = sp_regular_file_open (AT_FDCWD, path, NULL, error)) < 0)
    return FALSE;

  if (self->fd < 0 || fstat (self->fd, &info) != 0)
    return sp_set_errno_error (error, errno, "cannot open %s", self->name);

  /* A file that was already partly read, as in `(read header; command) < file`, is treated like a
   * pipe.
   */
  self->is_regular = S_ISREG (info.st_mode) && lseek (self->fd, 0, SEEK_CUR) == 0;
  self->file_size = self->is_regular ? info.st_size : 0;
  return TRUE;
}

SpInput *
sp_input_open (const char *path,
               SpProgressFunc progress,
               gpointer progress_data,
               GCancellable *cancellable,
               GError **error)
{
  g_autoptr (SpInput) self = g_new0 (SpInput, 1);

  self->name = sp_descriptor_from_path (path) == STDIN_FILENO ? g_strdup ("standard input")
                                                              : g_filename_display_name (path);
  self->fd = -1;
  self->progress = progress;
  self->progress_data = progress_data;
  self->cancellable = cancellable;

  if (!open_file (self, path, error))
    return NULL;

  for (; self->top + 1 < MAX_LAYERS; self->top++)
    {
      Layer *layer = &self->layers[self->top];

      if (!fill (self, self->top, error))
        return NULL;

      layer[1].decompressor = sp_decompressor_new (layer->buffer, layer->end);
      if (layer[1].decompressor == NULL)
        break;
    }

  return g_steal_pointer (&self);
}

void
sp_input_free (SpInput *self)
{
  for (guint i = 0; i < MAX_LAYERS; i++)
    {
      g_clear_pointer (&self->layers[i].decompressor, sp_decompressor_free);
      g_free (self->layers[i].buffer);
    }

  sp_clear_fd (&self->fd);
  g_free (self->damage);
  g_free (self->name);
  g_free (self);
}

const char *
sp_input_get_name (const SpInput *self)
{
  return self->name;
}

const char *
sp_input_get_damage (const SpInput *self)
{
  return self->damage;
}

const guint8 *
sp_input_peek (SpInput *self, gsize *size, GError **error)
{
  if (!fill (self, self->top, error))
    return NULL;

  *size = self->layers[self->top].end;
  return self->layers[self->top].buffer;
}

void
sp_input_skip (SpInput *self, gsize size)
{
  double n_read = self->layers[0].n_produced;

  self->layers[self->top].start += size;

  if (self->progress != NULL)
    self->progress (self->file_size > 0 ? MIN (1, n_read / self->file_size) : -1,
                    self->top > 0 ? "Decompressing" : "Reading", self->progress_data);
}

static gboolean
copy_content (SpInput *self, int fd, guint64 *total, GError **error)
{
  const guint8 *data;
  gsize size;

  *total = 0;

  while ((data = sp_input_peek (self, &size, error)) != NULL && size > 0)
    {
      /* Skip a run of zeroes, which leaves a hole in the file. */
      gssize n_written = data[0] == 0 && memcmp (data, data + 1, size - 1) == 0
                             ? (gssize) size
                             : TEMP_FAILURE_RETRY (pwrite (fd, data, size, *total));

      if (n_written < 0)
        break;

      sp_input_skip (self, n_written);
      *total += n_written;
    }

  if (data == NULL)
    return FALSE;

  if (size > 0 || ftruncate (fd, *total) != 0)
    return sp_set_errno_error (
        error, errno, "cannot make a temporary copy of %s (TMPDIR sets where)", self->name);

  return TRUE;
}

int
sp_input_open_seekable (SpInput *self, guint64 *size, GError **error)
{
  int fd;

  if (self->is_regular && self->top == 0)
    {
      *size = self->file_size;
      fd = fcntl (self->fd, F_DUPFD_CLOEXEC, 3);
      if (fd < 0)
        sp_set_errno_error (error, errno, "cannot open %s", self->name);
    }
  else if ((fd = sp_temporary_file_open (error)) >= 0 && !copy_content (self, fd, size, error))
    sp_clear_fd (&fd);

  return fd;
}

GByteArray *
sp_input_read_all (SpInput *self, GError **error)
{
  g_autoptr (GByteArray) all = g_byte_array_new ();
  const guint8 *data;
  gsize size;

  while ((data = sp_input_peek (self, &size, error)) != NULL && size > 0)
    {
      gboolean is_too_large = all->len + size >= SP_MAX_EMBEDDED_FILE_SIZE;

      if (is_too_large || !sp_has_room_to_grow (all->len, size + 1))
        {
          g_set_error (error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE, "cannot read %s: %s",
                       self->name,
                       is_too_large ? "a file of this format must be under 1 GiB once inflated"
                                    : "its data do not fit in memory");
          return NULL;
        }

      g_byte_array_append (all, data, size);
      sp_input_skip (self, size);
    }

  g_byte_array_append (all, (const guint8 *) "", 1)->len--;
  return data != NULL ? g_steal_pointer (&all) : NULL;
}

gint64
sp_input_get_modification_time (const SpInput *self)
{
  struct stat info;

  return self->is_regular && fstat (self->fd, &info) == 0 && info.st_mtime > 0 &&
                 info.st_mtime < G_MAXUINT32
             ? info.st_mtime * G_USEC_PER_SEC + info.st_mtim.tv_nsec / 1000
             : g_get_real_time ();
}
