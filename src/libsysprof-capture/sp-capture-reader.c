/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sp-capture-private.h"
#include "sp-capture-reader.h"

/* Large enough for any frame, and small enough to stay in the L2 cache between the kernel filling
 * it and our reading it.
 */
#define BUFFER_SIZE (128 * 1024)

#define INDEX_FRAME_SIZE 32
#define INDEX_FRAME_TAG 0x53504958

struct SpCaptureReader
{
  atomic_uint ref_count;
  int fd;
  uint64_t size;
  SpCaptureHeader header;
  bool swapped;
  bool lacks_thread_ids;
  bool ended;

  const char *damage;
  uint64_t damage_offset;

  /* The buffer holds @filled bytes of the file, starting at @buffer_offset. The first @used bytes
   * have been consumed. Frames are converted in place, so consumed bytes must not be parsed again.
   */
  uint64_t buffer_offset;
  size_t filled;
  size_t used;
  _Alignas(8) uint8_t buffer[BUFFER_SIZE];
};

static size_t
available (const SpCaptureReader *self)
{
  return self->filled - self->used;
}

/* Reads on until the buffer is full or the file ends. */
static bool
refill (SpCaptureReader *self)
{
  memmove (self->buffer, self->buffer + self->used, available (self));
  self->buffer_offset += self->used;
  self->filled -= self->used;
  self->used = 0;

  while (self->filled < BUFFER_SIZE && self->buffer_offset + self->filled < self->size)
    {
      uint64_t offset = self->buffer_offset + self->filled;
      size_t wanted = BUFFER_SIZE - self->filled;
      ssize_t n;

      if (wanted > self->size - offset)
        wanted = self->size - offset;

      n = pread (self->fd, self->buffer + self->filled, wanted, offset);
      if (n < 0 && errno == EINTR)
        continue;
      if (n <= 0)
        return n == 0;
      self->filled += n;
    }

  return true;
}

static void
end_early (SpCaptureReader *self, const char *cause)
{
  self->ended = true;
  self->damage = cause;
  self->damage_offset = sp_capture_reader_tell (self);
}

/* Makes @size bytes available in the buffer. If the file does not have them, reading ends. */
static bool
require (SpCaptureReader *self, size_t size)
{
  bool readable = refill (self);

  if (available (self) >= size)
    return true;

  if (!readable)
    end_early (self, "the rest cannot be read from the disk");
  else if (self->buffer_offset + self->filled < self->size)
    end_early (self, "the file was shortened while it was open");
  else if (available (self) > 0)
    end_early (self, "the file ends inside a frame");
  self->ended = true;
  return false;
}

/* The next frame whose bytes are all there, converted but not checked. */
static SpCaptureFrame *
take_frame (SpCaptureReader *self)
{
  SpCaptureFrame *frame;
  uint16_t size;

  if (self->ended || (available (self) < sizeof *frame && !require (self, sizeof *frame)))
    return NULL;

  size = ((const SpCaptureFrame *) (self->buffer + self->used))->size;
  if (self->swapped)
    size = __builtin_bswap16 (size);

  if (size < sizeof *frame || size % 8 != 0)
    {
      end_early (self, size == 0 ? "zeros stand where a frame should begin"
                                 : "a frame has an impossible length");
      return NULL;
    }

  if (available (self) < size && !require (self, size))
    return NULL;

  frame = (SpCaptureFrame *) (self->buffer + self->used);
  self->used += size;
  if (self->swapped)
    sp_capture_frame_swap (frame, size);
  return frame;
}

static bool
is_index (const SpCaptureFrame *frame)
{
  return frame->type == SP_CAPTURE_FRAME_TIMESTAMP && frame->size == INDEX_FRAME_SIZE &&
         (frame->tag == INDEX_FRAME_TAG || frame->tag == __builtin_bswap32 (INDEX_FRAME_TAG));
}

const SpCaptureFrame *
sp_capture_reader_next (SpCaptureReader *self)
{
  SpCaptureFrame *frame;

  while ((frame = take_frame (self)) != NULL)
    {
      if (!sp_capture_frame_is_valid (frame))
        {
          if (self->damage == NULL)
            {
              self->damage = "a frame's contents do not fit its length";
              self->damage_offset = sp_capture_reader_tell (self) - frame->size;
            }
        }
      else if (frame->type == SP_CAPTURE_FRAME_SAMPLE)
        {
          if (self->lacks_thread_ids)
            ((SpCaptureSample *) frame)->tid = frame->pid;
          return frame;
        }
      else if (!is_index (frame))
        {
          sp_capture_frame_terminate (frame);
          return frame;
        }
    }

  return NULL;
}

/* Thread ids came with GNOME Sysprof 3.34, and older writers left uninitialized bytes in that
 * field. The header does not say which writer made the file. An older one is recognized by two
 * signs: its date has a fraction of a second, and it wrote no frame of the metadata type or higher.
 */
static bool
predates_thread_ids (SpCaptureReader *self)
{
  const SpCaptureFrame *frame;

  if (strchr (self->header.wall_clock, '.') == NULL)
    return false;

  do
    frame = take_frame (self);
  while (frame != NULL && frame->type < SP_CAPTURE_FRAME_METADATA);

  sp_capture_reader_reset (self);
  self->damage = NULL;
  return frame == NULL;
}

/* Returns 0 or an errno. */
static int
read_header (SpCaptureReader *self)
{
  SpCaptureHeader *header = &self->header;
  struct stat info;

  if (fstat (self->fd, &info) < 0)
    return errno;
  if (!S_ISREG (info.st_mode))
    return S_ISDIR (info.st_mode) ? EISDIR : ESPIPE;

  self->size = info.st_size;
  if (!refill (self))
    return errno;
  if (self->filled < sizeof header->magic ||
      memcmp (self->buffer, SP_CAPTURE_MAGIC, sizeof header->magic) != 0)
    return EBADMSG;
  if (self->filled < sizeof *header)
    return ENODATA;

  memcpy (header, self->buffer, sizeof *header);
  header->wall_clock[sizeof header->wall_clock - 1] = 0;
  self->used = sizeof *header;
  self->swapped = (header->little_endian & 1) != SP_CAPTURE_HOST_IS_LITTLE_ENDIAN;
  if (self->swapped)
    {
      header->start_time = __builtin_bswap64 (header->start_time);
      header->end_time = __builtin_bswap64 (header->end_time);
    }

  self->lacks_thread_ids = predates_thread_ids (self);
  return 0;
}

/* Takes ownership of @fd. It may be -1 from a failed call, whose errno is then kept. */
static SpCaptureReader *
reader_new (int fd)
{
  SpCaptureReader *self;
  int code;

  if (fd < 0)
    return NULL;

  self = calloc (1, sizeof *self);
  if (self != NULL)
    {
      atomic_init (&self->ref_count, 1);
      self->fd = fd;
    }

  code = self != NULL ? read_header (self) : ENOMEM;
  if (code == 0)
    return self;

  free (self);
  close (fd);
  errno = code;
  return NULL;
}

SpCaptureReader *
sp_capture_reader_new (const char *path)
{
  /* Without O_NONBLOCK a FIFO would wait for a writer, only to be refused. */
  return reader_new (open (path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK));
}

SpCaptureReader *
sp_capture_reader_new_from_fd (int fd)
{
  return reader_new (fcntl (fd, F_DUPFD_CLOEXEC, 3));
}

SpCaptureReader *
sp_capture_reader_ref (SpCaptureReader *self)
{
  atomic_fetch_add (&self->ref_count, 1);
  return self;
}

void
sp_capture_reader_unref (SpCaptureReader *self)
{
  if (self == NULL || atomic_fetch_sub (&self->ref_count, 1) != 1)
    return;

  close (self->fd);
  free (self);
}

void
sp_capture_reader_reset (SpCaptureReader *self)
{
  sp_capture_reader_seek (self, SP_CAPTURE_HEADER_SIZE);
}

uint64_t
sp_capture_reader_tell (const SpCaptureReader *self)
{
  return self->buffer_offset + self->used;
}

void
sp_capture_reader_seek (SpCaptureReader *self, uint64_t offset)
{
  uint64_t position = sp_capture_reader_tell (self);

  self->ended = false;
  if (offset >= position && offset - position <= available (self) && (offset - position) % 8 == 0)
    {
      self->used += offset - position;
      return;
    }

  self->buffer_offset = offset;
  self->filled = self->used = 0;
}

const char *
sp_capture_reader_get_damage (const SpCaptureReader *self, uint64_t *offset)
{
  if (offset != NULL)
    *offset = self->damage != NULL ? self->damage_offset : 0;
  return self->damage;
}

uint64_t
sp_capture_reader_get_size (const SpCaptureReader *self)
{
  return self->size;
}

int
sp_capture_reader_get_fd (const SpCaptureReader *self)
{
  return self->fd;
}

int64_t
sp_capture_reader_get_start_time (const SpCaptureReader *self)
{
  return self->header.start_time;
}

int64_t
sp_capture_reader_get_end_time (const SpCaptureReader *self)
{
  return self->header.end_time >= self->header.start_time ? self->header.end_time : 0;
}

const char *
sp_capture_reader_get_wall_clock (const SpCaptureReader *self)
{
  return self->header.wall_clock;
}

SpCaptureBool
sp_capture_reader_is_swapped (const SpCaptureReader *self)
{
  return self->swapped;
}
