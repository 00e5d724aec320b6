/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/sp-broker-private.h"
#include "sources/perf/sp-perf-ring-private.h"

int
sp_perf_event_open (const struct perf_event_attr *attr, int pid, int cpu, gulong flags)
{
  /* The kernel may write to the attributes, so pass a copy. */
  struct perf_event_attr copy = *attr;

  copy.size = sizeof copy;
  copy.use_clockid = 1;
  copy.clockid = CLOCK_MONOTONIC;
  if (sp_broker != NULL)
    return sp_broker->open_event (&copy, pid, cpu, flags);

  return syscall (SYS_perf_event_open, &copy, pid, cpu, -1, flags | PERF_FLAG_FD_CLOEXEC);
}

gboolean
sp_perf_ring_open (SpPerfRing *self, int cpu, gsize size)
{
  const struct perf_event_attr attr = {
    .type = PERF_TYPE_SOFTWARE,
    .config = PERF_COUNT_SW_DUMMY,
    .disabled = 1,
    .exclude_kernel = 1,
    .exclude_hv = 1,
    .watermark = 1,
    .wakeup_watermark = size / 4,
  };
  int fd = sp_perf_event_open (&attr, 0, cpu, 0);
  void *memory =
      fd < 0 ? MAP_FAILED
             : mmap (NULL, getpagesize () + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

  if (memory == MAP_FAILED)
    {
      int code = errno;

      if (fd >= 0)
        close (fd);
      errno = code;
      return FALSE;
    }

  *self = (SpPerfRing){ fd, cpu, memory, (const guint8 *) memory + getpagesize (), size };

  /* The first write faults, and waits for any thread of ours that is changing a mapping. */
  self->page->data_tail = 0;
  return TRUE;
}

void
sp_perf_ring_close (SpPerfRing *self)
{
  if (self->page == NULL)
    return;

  munmap (self->page, getpagesize () + self->size);
  close (self->fd);
  *self = (SpPerfRing){ 0 };
}

int
sp_perf_ring_add_event (const SpPerfRing *self,
                        const struct perf_event_attr *attr,
                        int target,
                        gulong flags)
{
  struct perf_event_attr copy = *attr;
  int fd, code;

  copy.inherit = target > 0 && flags == 0;
  fd = sp_perf_event_open (&copy, target, self->cpu, flags);
  if (fd < 0 || ioctl (fd, PERF_EVENT_IOC_SET_OUTPUT, self->fd) == 0)
    return fd;

  code = errno;
  close (fd);
  errno = code;
  return -1;
}

void
sp_perf_ring_begin (SpPerfRing *self)
{
  self->head = __atomic_load_n (&self->page->data_head, __ATOMIC_ACQUIRE);
}

const struct perf_event_header *
sp_perf_ring_peek (SpPerfRing *self, guint64 *scratch)
{
  gsize offset = self->tail & (self->size - 1);
  const struct perf_event_header *header = (const void *) (self->data + offset);
  guint64 available = self->head - self->tail;
  gsize before_end = self->size - offset;

  /* The head steps back for a moment if two CPUs write at once; see SP_PERF_RING_THREAD_TIMES. */
  if ((gint64) available <= 0)
    return NULL;

  /* Records are multiples of 8 bytes, so a header never wraps. After a bad header the next record
   * cannot be found, so the rest is dropped.
   */
  if (header->size < sizeof *header || header->size % 8 != 0 ||
      header->size > MIN (available, self->size))
    {
      sp_perf_ring_consume (self, available);
      return NULL;
    }

  if (header->size <= before_end)
    return header;

  memcpy (scratch, header, before_end);
  memcpy ((guint8 *) scratch + before_end, self->data, header->size - before_end);
  return (const void *) scratch;
}

void
sp_perf_ring_consume (SpPerfRing *self, gsize size)
{
  self->tail += size;
  __atomic_store_n (&self->page->data_tail, self->tail, __ATOMIC_RELEASE);
}
