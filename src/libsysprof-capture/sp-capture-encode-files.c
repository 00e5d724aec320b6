/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

/* Encodes embedded files as file chunk frames. */

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "sp-capture-encode-private.h"

bool
sp_capture_writer_append_chunk (SpCaptureWriter *self,
                                int64_t time,
                                int cpu,
                                int32_t pid,
                                const char *path,
                                bool is_last,
                                const void *data,
                                size_t size)
{
  bool continues =
      self->inside_file && strncmp (path, self->chunk_path, sizeof self->chunk_path) == 0;
  SpCaptureFileChunk *chunk;

  /* When GNOME Sysprof 3.46 searches for an embedded file, it skips the frame that follows each
   * chunk of any other file. Put a timestamp frame between two files for it to skip.
   */
  if (self->after_chunk && !continues && APPEND (TIMESTAMP, sizeof (SpCaptureFrame)) == NULL)
    return false;

  chunk = APPEND (FILE_CHUNK, offsetof (SpCaptureFileChunk, data) + size);
  if (chunk == NULL)
    return false;

  chunk->is_last = is_last;
  chunk->n_bytes = size;
  SET_TEXT (chunk->path, path);
  copy_bytes (chunk->data, data, size);

  self->after_chunk = true;
  self->inside_file = !is_last;
  memcpy (self->chunk_path, chunk->path, sizeof self->chunk_path);
  return true;
}

static bool
append_file (SpCaptureWriter *self,
             int64_t time,
             int cpu,
             int32_t pid,
             const char *path,
             const uint8_t *data,
             size_t size)
{
  const size_t chunk_size = PORTABLE_FRAME_SIZE - offsetof (SpCaptureFileChunk, data);

  if (strlen (path) >= sizeof self->chunk_path)
    {
      errno = ENAMETOOLONG;
      return false;
    }

  for (; size > chunk_size; data += chunk_size, size -= chunk_size)
    if (!sp_capture_writer_append_chunk (self, time, cpu, pid, path, false, data, chunk_size))
      return false;

  return sp_capture_writer_append_chunk (self, time, cpu, pid, path, true, data, size);
}

SpCaptureBool
sp_capture_writer_add_file (SpCaptureWriter *self,
                            int64_t time,
                            int cpu,
                            int32_t pid,
                            const char *path,
                            const void *data,
                            size_t size)
{
  sp_capture_writer_lock (self);
  return sp_capture_writer_unlock (self, append_file (self, time, cpu, pid, path, data, size));
}

SpCaptureBool
sp_capture_writer_add_block (SpCaptureWriter *self,
                             int64_t time,
                             const char *kind,
                             unsigned version,
                             const void *data,
                             size_t size)
{
  /* One byte longer than the longest valid path, so that a path that snprintf() truncates is still
   * too long and is refused.
   */
  char path[sizeof self->chunk_path + 1];

  sp_capture_writer_lock (self);
  snprintf (path, sizeof path, SP_CAPTURE_BLOCK_PREFIX "%s/%u/%" PRIu64, kind, version,
            ++self->n_blocks);
  return sp_capture_writer_unlock (self, append_file (self, time, -1, -1, path, data, size));
}
