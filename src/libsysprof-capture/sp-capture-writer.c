/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <search.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "sp-capture-writer-private.h"

#define FLUSH_INTERVAL_NS INT64_C (1000000000)

/* This is called for every frame, so it uses the cheap clock that advances once per scheduler tick.
 */
static int64_t
coarse_time (void)
{
  struct timespec now;

  clock_gettime (CLOCK_MONOTONIC_COARSE, &now);
  return now.tv_sec * INT64_C (1000000000) + now.tv_nsec;
}

/* Writes with SIGPIPE blocked. A pipe without a reader must give EPIPE, and not kill the program
 * that this library is linked into.
 */
static ssize_t
write_stream (int fd, const void *data, size_t size)
{
  sigset_t pipe_signal, old_mask;
  ssize_t n;
  int code;

  sigemptyset (&pipe_signal);
  sigaddset (&pipe_signal, SIGPIPE);
  pthread_sigmask (SIG_BLOCK, &pipe_signal, &old_mask);

  while ((n = write (fd, data, size)) < 0 && errno == EAGAIN)
    poll (&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
  code = errno;

  /* Discard the SIGPIPE that the write may have raised. A reader that closes the pipe in the middle
   * of a write raises it too, and write() then returns a short count.
   */
  if (n != (ssize_t) size && !sigismember (&old_mask, SIGPIPE))
    sigtimedwait (&pipe_signal, NULL, &(struct timespec){ 0 });
  pthread_sigmask (SIG_SETMASK, &old_mask, NULL);

  errno = code;
  return n;
}

/* Returns how many bytes were written. If that is less than @size, the error is stored in @self. */
static size_t
write_at (SpCaptureWriter *self, const void *data, size_t size, uint64_t offset)
{
  size_t done = 0;

  while (done < size)
    {
      const char *rest = (const char *) data + done;
      ssize_t n = self->is_stream ? write_stream (self->fd, rest, size - done)
                                  : pwrite (self->fd, rest, size - done, offset + done);

      if (n < 0 && errno == EINTR)
        continue;
      if (n <= 0)
        {
          self->error = n < 0 ? errno : EIO;
          break;
        }
      done += n;
    }

  return done;
}

/* Cuts the file back to its last whole frame after a failed write. GNOME Sysprof shows nothing of a
 * file that ends inside a frame.
 */
static void
drop_partial_frame (SpCaptureWriter *self, size_t done)
{
  size_t whole = 0;

  while (whole + ((const SpCaptureFrame *) (self->buffer + whole))->size <= done)
    whole += ((const SpCaptureFrame *) (self->buffer + whole))->size;

  if (self->is_stream || ftruncate (self->fd, self->written + whole) < 0)
    whole = done;
  self->written += whole;
}

static bool
flush_locked (SpCaptureWriter *self)
{
  if (self->error == 0 && self->header_changed && (self->written == 0 || !self->is_stream))
    {
      self->header_changed = false;
      if (write_at (self, &self->header, sizeof self->header, 0) > 0 && self->written == 0)
        self->written = sizeof self->header;
    }

  if (self->error == 0)
    {
      size_t done = write_at (self, self->buffer, self->buffered, self->written);

      if (done == self->buffered)
        self->written += done;
      else
        drop_partial_frame (self, done);
    }

  self->buffered = 0;
  self->next_flush = coarse_time () + FLUSH_INTERVAL_NS;
  if (self->error != 0)
    errno = self->error;
  return self->error == 0;
}

void
sp_capture_writer_lock (SpCaptureWriter *self)
{
  pthread_mutex_lock (&self->lock);
}

bool
sp_capture_writer_unlock (SpCaptureWriter *self, bool added)
{
  if (added && coarse_time () >= self->next_flush)
    added = flush_locked (self);

  pthread_mutex_unlock (&self->lock);
  return added;
}

void
sp_capture_writer_extend (SpCaptureWriter *self, int64_t time)
{
  if (time > self->latest_time)
    self->latest_time = time;

  if (time > self->header.end_time && !self->has_fixed_end)
    {
      self->header.end_time = time;
      self->header_changed = true;
    }
}

void *
sp_capture_writer_append (SpCaptureWriter *self,
                          uint8_t type,
                          size_t size,
                          int64_t time,
                          int cpu,
                          int32_t pid)
{
  uint8_t *bytes;

  if (size > SP_CAPTURE_MAX_FRAME_SIZE)
    {
      errno = EMSGSIZE;
      return NULL;
    }

  size = SP_CAPTURE_ALIGN (size);
  if ((self->error != 0 || size > sizeof self->buffer - self->buffered) && !flush_locked (self))
    return NULL;

  bytes = self->buffer + self->buffered;
  memset (bytes, 0, sp_capture_frame_fixed_size (type));
  memset (bytes + size - 8, 0, 8);
  *(SpCaptureFrame *) bytes =
      (SpCaptureFrame){ .size = size, .cpu = cpu, .pid = pid, .time = time, .type = type };

  self->buffered += size;
  self->after_chunk = false;
  if (type <= SP_CAPTURE_FRAME_DBUS_MESSAGE)
    self->counts[type]++;
  sp_capture_writer_extend (self, time);
  return bytes;
}

size_t
sp_capture_writer_add_marks (SpCaptureWriter *self, const void *data, size_t size, int32_t pid)
{
  const uint8_t *at = data, *end = at + size;
  int64_t latest = INT64_MIN;

  sp_capture_writer_lock (self);
  for (const SpCaptureMark *mark; (mark = sp_capture_peek_mark (at, end - at)) != NULL;
       at += mark->frame.size)
    {
      SpCaptureMark *copy;
      int64_t finish;

      if (mark->frame.size > sizeof self->buffer - self->buffered)
        flush_locked (self);

      copy = memcpy (self->buffer + self->buffered, mark, mark->frame.size);
      copy->frame.pid = pid != 0 ? pid : mark->frame.pid;
      copy->group[sizeof copy->group - 1] = copy->name[sizeof copy->name - 1] = 0;
      self->buffered += mark->frame.size;
      self->after_chunk = false;
      self->counts[SP_CAPTURE_FRAME_MARK]++;
      if (!__builtin_add_overflow (mark->frame.time, mark->duration, &finish) && finish > latest)
        latest = finish;
    }

  sp_capture_writer_extend (self, latest);
  sp_capture_writer_unlock (self, true);
  return at - (const uint8_t *) data;
}

static void
init_header (SpCaptureHeader *header)
{
  time_t now = time (NULL);
  struct tm utc;

  memcpy (header->magic, SP_CAPTURE_MAGIC, sizeof header->magic);
  header->version = 1;
  header->little_endian = SP_CAPTURE_HOST_IS_LITTLE_ENDIAN;
  header->start_time = header->end_time = sp_capture_current_time ();
  if (gmtime_r (&now, &utc) != NULL)
    strftime (header->wall_clock, sizeof header->wall_clock, "%FT%TZ", &utc);
}

/* Takes ownership of @fd. It may be -1 from a failed call, whose errno is then kept. */
static SpCaptureWriter *
writer_new (int fd, bool make_private)
{
  SpCaptureWriter *self = NULL;
  struct stat info;
  int code;

  if (fd < 0)
    return NULL;

  if (fstat (fd, &info) < 0 || (self = calloc (1, sizeof *self)) == NULL)
    goto failed;

  /* Some file systems have no modes to change, which is no reason to refuse them. */
  if (S_ISREG (info.st_mode) && make_private)
    (void) fchmod (fd, 0600);
  if (S_ISREG (info.st_mode) && info.st_size > 0 && ftruncate (fd, 0) < 0)
    goto failed;

  atomic_init (&self->ref_count, 1);
  self->fd = fd;
  self->is_stream = !S_ISREG (info.st_mode) || (fcntl (fd, F_GETFL) & O_APPEND) != 0;
  self->header_changed = true;
  self->next_flush = coarse_time () + FLUSH_INTERVAL_NS;
  init_header (&self->header);

  /* Write a file's header now, so that it is a valid capture from the start. A stream's header
   * cannot be rewritten later, so it waits for the first flush.
   */
  if (!self->is_stream && !flush_locked (self))
    goto failed;

  pthread_mutex_init (&self->lock, NULL);
  return self;

failed:
  code = errno;
  free (self);
  close (fd);
  errno = code;
  return NULL;
}

SpCaptureWriter *
sp_capture_writer_new (const char *path)
{
  if (path == NULL)
    return writer_new (memfd_create ("capture", MFD_CLOEXEC), true);
  return writer_new (open (path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOCTTY, 0600), true);
}

SpCaptureWriter *
sp_capture_writer_new_from_fd (int fd)
{
  return writer_new (fcntl (fd, F_DUPFD_CLOEXEC, 3), false);
}

SpCaptureWriter *
sp_capture_writer_ref (SpCaptureWriter *self)
{
  atomic_fetch_add (&self->ref_count, 1);
  return self;
}

void
sp_capture_writer_unref (SpCaptureWriter *self)
{
  if (self == NULL || atomic_fetch_sub (&self->ref_count, 1) != 1)
    return;

  flush_locked (self);
  close (self->fd);
  tdestroy (self->tokens, free);
  pthread_mutex_destroy (&self->lock);
  free (self);
}

SpCaptureBool
sp_capture_writer_flush (SpCaptureWriter *self)
{
  sp_capture_writer_lock (self);
  return sp_capture_writer_unlock (self, flush_locked (self));
}

int
sp_capture_writer_get_error (SpCaptureWriter *self)
{
  int code;

  pthread_mutex_lock (&self->lock);
  code = self->error;
  pthread_mutex_unlock (&self->lock);
  return code;
}

uint64_t
sp_capture_writer_get_size (SpCaptureWriter *self)
{
  uint64_t size;

  pthread_mutex_lock (&self->lock);
  size = (self->written > 0 ? self->written : sizeof self->header) + self->buffered;
  pthread_mutex_unlock (&self->lock);
  return size;
}

uint64_t
sp_capture_writer_get_count (SpCaptureWriter *self, SpCaptureFrameType type)
{
  uint64_t count;

  pthread_mutex_lock (&self->lock);
  count = (unsigned) type <= SP_CAPTURE_FRAME_DBUS_MESSAGE ? self->counts[type] : 0;
  pthread_mutex_unlock (&self->lock);
  return count;
}

void
sp_capture_writer_set_time_range (SpCaptureWriter *self, int64_t start, int64_t end)
{
  pthread_mutex_lock (&self->lock);
  self->header.start_time = start;
  self->header.end_time = end != 0 ? end : self->latest_time > start ? self->latest_time : start;
  self->has_fixed_end = end != 0;
  self->header_changed = true;
  pthread_mutex_unlock (&self->lock);
}

void
sp_capture_writer_set_wall_clock (SpCaptureWriter *self, const char *iso8601)
{
  char *field = self->header.wall_clock;
  size_t length = 0;

  pthread_mutex_lock (&self->lock);
  memset (field, 0, sizeof self->header.wall_clock);

  /* Leave out any fraction of a second. Readers take one as the sign of an old writer that stored
   * no thread ids.
   */
  for (const char *at = iso8601;
       at != NULL && *at != 0 && length + 1 < sizeof self->header.wall_clock; at++)
    if (*at == '.')
      at += strspn (at + 1, "0123456789");
    else
      field[length++] = *at;

  self->header_changed = true;
  pthread_mutex_unlock (&self->lock);
}

SpCaptureReader *
sp_capture_writer_create_reader (SpCaptureWriter *self)
{
  SpCaptureReader *reader;

  /* While the lock is held the file ends on a whole frame, and the reader never reads past the size
   * that the file had when it was made.
   */
  pthread_mutex_lock (&self->lock);
  flush_locked (self);
  reader = sp_capture_reader_new_from_fd (self->fd);
  pthread_mutex_unlock (&self->lock);
  return reader;
}

static bool
copy_file (int to, int from, uint64_t size)
{
  off_t offset = 0;

  while ((uint64_t) offset < size)
    {
      uint64_t left = size - offset;
      ssize_t n = sendfile (to, from, &offset, left < INT32_MAX ? left : INT32_MAX);

      if (n == 0)
        errno = EIO;
      if (n <= 0 && errno != EINTR)
        return false;
    }

  return fdatasync (to) == 0;
}

SpCaptureBool
sp_capture_writer_save_as (SpCaptureWriter *self, const char *path)
{
  const char *slash = strrchr (path, '/');
  SpCaptureReader *reader = NULL;
  char *temporary = NULL;
  bool saved = false;
  struct stat info;
  int fd = -1;
  int code;

  /* Renaming would replace the device or pipe itself. */
  if (stat (path, &info) == 0 && !S_ISREG (info.st_mode))
    {
      errno = S_ISDIR (info.st_mode) ? EISDIR : ESPIPE;
      return false;
    }

  if (asprintf (&temporary, "%.*s.capture-XXXXXX", slash != NULL ? (int) (slash + 1 - path) : 0,
                path) < 0)
    return false;

  if ((reader = sp_capture_writer_create_reader (self)) != NULL &&
      (fd = mkostemp (temporary, O_CLOEXEC)) >= 0)
    saved = copy_file (fd, self->fd, sp_capture_reader_get_size (reader)) &&
            rename (temporary, path) == 0;

  code = errno;
  if (fd >= 0 && !saved)
    unlink (temporary);
  if (fd >= 0)
    close (fd);
  sp_capture_reader_unref (reader);
  free (temporary);
  errno = code;
  return saved;
}
