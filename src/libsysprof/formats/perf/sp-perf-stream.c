/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "formats/perf/sp-perf-stream-private.h"

#include <errno.h>
#include <unistd.h>
#include <zstd.h>

#include "base/sp-cursor-private.h"

#define HEADER_SIZE 8

/* Room for the largest record, and small enough to stay in the CPU's cache. */
#define BUFFER_SIZE (96 * 1024)

/* For samples larger than this, one system call to read the head of each is cheaper than reading
 * them whole.
 */
#define LARGE_SAMPLE 3072
#define SMALL_READ 256
#define MAX_STRIDE 64

typedef struct
{
  guint8 *bytes;
  gsize at;
  gsize end;
} Buffer;

struct _SpPerfStream
{
  int fd;
  gboolean swap;
  SpPerfReadMode mode;
  guint64 end;

  Buffer file;
  guint64 position; /* of the byte at file.at */
  guint64 record_position;
  gsize read_size;
  guint stride;

  /* One zstd stream runs through all compressed records, and a record may span two of them. */
  ZSTD_DStream *zstd;
  ZSTD_inBuffer compressed;
  gboolean zstd_has_more;
  Buffer inflated;

  const char *damage;
};

gsize
sp_perf_read_at (int fd, guint64 offset, gpointer buffer, gsize size)
{
  gsize done = 0;

  errno = 0;
  while (done < size)
    {
      gssize n_read =
          TEMP_FAILURE_RETRY (pread (fd, (guint8 *) buffer + done, size - done, offset + done));

      if (n_read <= 0)
        break;
      done += n_read;
    }

  return done;
}

SpPerfStream *
sp_perf_stream_new (int fd, guint64 start, guint64 end, gboolean swap, SpPerfReadMode mode)
{
  SpPerfStream *self = g_new0 (SpPerfStream, 1);

  self->fd = fd;
  self->swap = swap;
  self->mode = mode;
  self->position = self->record_position = start;
  self->end = MAX (start, end);
  self->file.bytes = g_malloc (BUFFER_SIZE);
  self->read_size = BUFFER_SIZE;

  return self;
}

void
sp_perf_stream_free (SpPerfStream *self)
{
  ZSTD_freeDStream (self->zstd);
  g_free (self->inflated.bytes);
  g_free (self->file.bytes);
  g_free (self);
}

guint64
sp_perf_stream_tell (const SpPerfStream *self)
{
  return self->record_position;
}

gboolean
sp_perf_stream_has_inflated (const SpPerfStream *self)
{
  return self->zstd != NULL;
}

const char *
sp_perf_stream_get_damage (const SpPerfStream *self)
{
  return self->damage;
}

static gboolean
fail (SpPerfStream *self, const char *damage)
{
  if (self->damage == NULL)
    self->damage = damage;
  return FALSE;
}

static void
compact (Buffer *buffer)
{
  memmove (buffer->bytes, buffer->bytes + buffer->at, buffer->end - buffer->at);
  buffer->end -= buffer->at;
  buffer->at = 0;
}

static gboolean
refill (SpPerfStream *self, gsize size)
{
  Buffer *file = &self->file;
  gsize wanted;

  compact (file);
  wanted = MIN (MAX (size, self->read_size), self->end - self->position);
  file->end += sp_perf_read_at (self->fd, self->position + file->end, file->bytes + file->end,
                                wanted - MIN (wanted, file->end));
  self->read_size = MIN (self->read_size * 2, BUFFER_SIZE);

  return file->end >= size ||
         fail (self, errno != 0 ? g_strerror (errno) : "the last record is cut short");
}

static inline gboolean
need (SpPerfStream *self, gsize size)
{
  return self->file.end - self->file.at >= size || refill (self, size);
}

static gboolean
skip (SpPerfStream *self, guint64 size)
{
  if (size > self->end - self->position)
    return fail (self, "the last record is cut short");

  self->position += size;
  self->file.at += MIN (size, self->file.end - self->file.at);
  return TRUE;
}

/* @bytes has a whole header. */
static inline gboolean
read_header (SpPerfStream *self, const guint8 *bytes, SpPerfRawRecord *record)
{
  SpCursor cursor = sp_cursor_make (bytes, HEADER_SIZE);

  cursor.swap = self->swap;
  record->type = sp_cursor_u32 (&cursor);
  sp_cursor_u16 (&cursor);
  record->size = sp_cursor_u16 (&cursor);
  record->data = bytes;

  return (record->size >= HEADER_SIZE && record->type != 0) ||
         fail (self, "a record has an impossible header");
}

/* A sample is often followed by more of exactly the same size, so try to jump over several. The
 * number of samples per jump grows for as long as that guess is right.
 */
static void
skip_like_samples (SpPerfStream *self, const guint8 *header, gsize size)
{
  guint64 distance = (guint64) self->stride * size;
  guint8 found[HEADER_SIZE];

  if (self->stride < 2 || distance >= self->end - self->position)
    {
      self->stride = 2;
    }
  else if (sp_perf_read_at (self->fd, self->position + distance, found, sizeof found) ==
               sizeof found &&
           memcmp (found, header, sizeof found) == 0)
    {
      skip (self, distance);
      self->stride = MIN (self->stride * 2, MAX_STRIDE);
    }
  else
    {
      self->stride /= 4;
    }
}

static gboolean
next_in_file (SpPerfStream *self, SpPerfRawRecord *record)
{
  gsize size;

  self->record_position = self->position;
  if (self->position == self->end || !need (self, HEADER_SIZE) ||
      !read_header (self, self->file.bytes + self->file.at, record))
    return FALSE;

  size = record->size;
  if (self->mode != SP_PERF_READ_ALL && record->type == PERF_RECORD_SAMPLE && size >= LARGE_SAMPLE)
    {
      record->size = SP_PERF_SAMPLE_HEAD;
      self->read_size = SMALL_READ;
    }

  if (!need (self, record->size))
    return FALSE;

  record->data = self->file.bytes + self->file.at;
  if (!skip (self, size))
    return FALSE;

  if (record->size < size && self->mode == SP_PERF_READ_SOME_HEADS)
    skip_like_samples (self, record->data, size);
  return TRUE;
}

static gboolean
next_inflated (SpPerfStream *self, SpPerfRawRecord *record)
{
  Buffer *inflated = &self->inflated;

  for (;;)
    {
      gsize left = inflated->end - inflated->at;
      ZSTD_outBuffer out;

      if (left >= HEADER_SIZE && !read_header (self, inflated->bytes + inflated->at, record))
        return FALSE;

      if (left >= HEADER_SIZE && left >= record->size)
        {
          inflated->at += record->size;
          return TRUE;
        }

      if (self->compressed.pos == self->compressed.size && !self->zstd_has_more)
        return FALSE;

      compact (inflated);
      out = (ZSTD_outBuffer){ inflated->bytes, BUFFER_SIZE, inflated->end };
      if (ZSTD_isError (ZSTD_decompressStream (self->zstd, &out, &self->compressed)))
        return fail (self, "the compressed data is corrupt");

      inflated->end = out.pos;
      self->zstd_has_more = out.pos == out.size;
    }
}

static gboolean
begin_inflating (SpPerfStream *self, SpCursor *body, gboolean has_size)
{
  guint64 size = has_size ? sp_cursor_u64 (body) : sp_cursor_left (body);

  if (body->failed || size > sp_cursor_left (body))
    return fail (self, "the compressed data is corrupt");

  if (self->zstd == NULL)
    {
      if (!(self->zstd = ZSTD_createDStream ()))
        return fail (self, g_strerror (ENOMEM));
      self->inflated.bytes = g_malloc (BUFFER_SIZE);
    }

  self->compressed = (ZSTD_inBuffer){ body->at, size, 0 };
  return TRUE;
}

gboolean
sp_perf_stream_next (SpPerfStream *self, SpPerfRawRecord *record)
{
  while (self->damage == NULL)
    {
      SpCursor body;

      if (self->zstd != NULL && next_inflated (self, record))
        return TRUE;
      if (self->damage != NULL || !next_in_file (self, record))
        break;
      if (record->type < SP_PERF_FIRST_TOOL_RECORD)
        return TRUE;

      body = sp_cursor_make (record->data + HEADER_SIZE, record->size - HEADER_SIZE);
      body.swap = self->swap;

      /* Two types are followed by data that their size does not count. */
      if (record->type == SP_PERF_RECORD_TRACING_DATA)
        skip (self, sp_cursor_u32 (&body));
      else if (record->type == SP_PERF_RECORD_AUXTRACE)
        skip (self, sp_cursor_u64 (&body));
      else if (record->type == SP_PERF_RECORD_COMPRESSED ||
               record->type == SP_PERF_RECORD_COMPRESSED2)
        begin_inflating (self, &body, record->type == SP_PERF_RECORD_COMPRESSED2);
      else
        return TRUE;
    }

  return self->inflated.at < self->inflated.end && fail (self, "the last record is cut short");
}
