/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "base/sp-regular-file-private.h"
#include "sources/instrument/sp-ring-private.h"

/* GNOME Sysprof's client cannot wake us, and drops what does not fit, so its ring is large. Memory
 * is used only as it writes.
 */
#define FOREIGN_RING_SIZE (4u << 20)
/* With less room left than this, the client may have dropped a frame. */
#define FOREIGN_MARGIN 1024

struct _SpRing
{
  SpStream *stream;
  SpRingHeader *header;
  guint8 *body;
  guint32 size;
  guint32 head;
  gboolean foreign;
  gboolean was_full;
  gboolean broken;
};

static SpRing *
map_ring (int fd, guint32 size, SpStream *stream)
{
  guint8 *memory =
      fd >= 0 ? mmap (NULL, getpagesize () + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
              : MAP_FAILED;
  SpRing *self;

  if (memory == MAP_FAILED)
    {
      stream->free (stream);
      return NULL;
    }

  self = g_new (SpRing, 1);
  *self = (SpRing){ stream, (SpRingHeader *) memory, memory + getpagesize (), size };
  stream->header = self->header;
  return self;
}

SpRing *
sp_ring_open (int fd, SpStream *stream)
{
  int seals = fcntl (fd, F_GET_SEALS);
  struct stat info;

  /* If the program could shrink the file, reading our mapping of it would raise SIGBUS. */
  gboolean safe = seals >= 0 && (seals & F_SEAL_SHRINK) && fstat (fd, &info) == 0 &&
                  info.st_size == getpagesize () + SP_RING_SIZE;
  SpRing *self = map_ring (safe ? fd : -1, SP_RING_SIZE, stream);

  if (self != NULL)
    __atomic_store_n (&self->header->heartbeat, 1, __ATOMIC_SEQ_CST);

  return self;
}

SpRing *
sp_ring_create_foreign (SpStream *stream, int *fd)
{
  SpRing *self;

  *fd = memfd_create ("sysprof-ring", MFD_CLOEXEC | MFD_ALLOW_SEALING);
  if (*fd >= 0 && (ftruncate (*fd, getpagesize () + FOREIGN_RING_SIZE) != 0 ||
                   fcntl (*fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) != 0))
    sp_clear_fd (fd);

  self = map_ring (*fd, FOREIGN_RING_SIZE, stream);
  if (self == NULL)
    {
      sp_clear_fd (fd);
      return NULL;
    }

  self->foreign = TRUE;
  *self->header = (SpRingHeader){ .offset = getpagesize (), .size = FOREIGN_RING_SIZE };
  return self;
}

void
sp_ring_free (SpRing *self)
{
  SpRecording *recording = self->stream->context->recording;
  guint64 missing = self->foreign ? 0 : __atomic_load_n (&self->header->missing, __ATOMIC_RELAXED);
  gint32 pid = self->stream->pid;

  if (self->broken)
    sp_recording_add_notice (
        recording, "Process %d wrote over its own events; the rest of one thread's are lost", pid);
  else if (missing > 0)
    sp_recording_add_notice (
        recording, "Process %d could not hand over at least %" G_GUINT64_FORMAT " of its events",
        pid, missing);
  else if (self->was_full)
    sp_recording_add_notice (recording,
                             "Process %d filled its ring, and its library drops events then", pid);

  if (!self->foreign && __atomic_load_n (&self->header->lost_children, __ATOMIC_RELAXED))
    sp_recording_add_notice (recording, "A child of process %d could hand over none of its events",
                             pid);

  /* A process that runs on gets its memory back, and stops writing. */
  if (!self->foreign)
    {
      __atomic_store_n (&self->header->is_closed, 1, __ATOMIC_SEQ_CST);
      madvise (self->body, self->size, MADV_REMOVE);
    }

  self->stream->has_missed = self->broken || missing > 0;
  self->stream->free (self->stream);
  munmap (self->header, getpagesize () + self->size);
  g_free (self);
}

SpStream *
sp_ring_get_stream (SpRing *self)
{
  return self->stream;
}

static void
publish_head (SpRing *self)
{
  __atomic_store_n (&self->header->head, self->head, __ATOMIC_SEQ_CST);

  if (!self->foreign && __atomic_exchange_n (&self->header->waiting, 0, __ATOMIC_SEQ_CST))
    syscall (SYS_futex, &self->header->head, FUTEX_WAKE, 1);
}

void
sp_ring_resume (SpRing *self)
{
  self->stream->exit_sp = 0;
  publish_head (self);
}

void
sp_ring_update_heap (SpRing *self)
{
  guint64 client = __atomic_load_n (&self->header->client, __ATOMIC_RELAXED);
  SpLiveHeap *heap = self->stream->heap;

  heap->has_missed |=
      self->broken || __atomic_load_n (&self->header->missing, __ATOMIC_RELAXED) > 0;
  sp_range_index_add (&heap->own_memory, client,
                      client + __atomic_load_n (&self->header->client_size, __ATOMIC_RELAXED), 0);
}

guint64
sp_ring_get_birth (SpRing *self)
{
  return __atomic_load_n (&self->header->birth, __ATOMIC_RELAXED);
}

/* @end is where the data goes on at the start of the ring. */
static void
advance (SpRing *self, guint32 size, guint32 end)
{
  guint32 before_end = MIN (size, end - self->head);

  /* Zero what was read, because GNOME Sysprof's client does not clear the unused counter slots of a
   * frame.
   */
  if (self->foreign)
    {
      memset (self->body + self->head, 0, before_end);
      memset (self->body, 0, size - before_end);
    }

  self->head = self->head + size < end ? self->head + size : size - before_end;
  if (self->stream->exit_sp == 0)
    publish_head (self);
}

gssize
sp_ring_drain (SpRing *self, guint8 *chunk)
{
  guint32 tail = __atomic_load_n (&self->header->tail, __ATOMIC_ACQUIRE);
  guint32 end = self->foreign || tail >= self->head
                    ? self->size
                    : __atomic_load_n (&self->header->wrap_at, __ATOMIC_RELAXED) ?: self->size;
  guint32 total, left;

  if (tail >= self->size || end > self->size || end < self->head || (tail | end) % 8 != 0)
    {
      self->broken = TRUE;
      tail = (tail & ~7u) % self->size;
      end = self->size;
    }

  left = total = tail >= self->head ? tail - self->head : end - self->head + tail;
  self->stream->is_behind |= !self->foreign && total > self->size / 2;
  self->was_full |= self->foreign && total > self->size - FOREIGN_MARGIN;
  if (!self->foreign && total > 0)
    __atomic_add_fetch (&self->header->heartbeat, 1, __ATOMIC_RELAXED);

  while (left > 0 && !self->broken)
    {
      guint32 size = MIN (left, SP_RING_CHUNK_SIZE);
      guint32 before_end = MIN (size, end - self->head);
      gssize consumed;

      memcpy (chunk, self->body + self->head, before_end);
      memcpy (chunk + before_end, self->body, size - before_end);

      /* Only whole records are published, so a chunk always begins with one. */
      consumed = self->stream->consume (self->stream, chunk, size);
      if (self->stream->ended)
        return -1;

      if (consumed <= 0)
        {
          self->broken = TRUE;
          break;
        }

      advance (self, consumed, end);
      left -= consumed;
    }

  /* A broken ring is still emptied, or its thread would wait for room for ever. */
  if (left > 0)
    advance (self, left, end);

  return total;
}
