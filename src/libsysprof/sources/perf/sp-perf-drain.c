/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>

#include "base/sp-allowance-private.h"
#include "base/sp-regular-file-private.h"
#include "record/sp-time-slice-private.h"
#include "sources/perf/sp-perf-descendants-private.h"
#include "sources/perf/sp-perf-drain-private.h"

/* How often the rings are emptied. It decides how soon a new mapping is seen. That matters for a
 * short-lived process whose files can be opened only through its entry in /proc.
 */
#define POLL_MS 20
/* The same when there is a wait reader. The stack of a wait that is shorter than this may be
 * missed.
 */
#define READER_POLL_MS 2
/* A stack costs the target several microseconds. So beyond the first so many, switches and wake-ups
 * get one in this time on average. They are taken in runs, since turning events on costs more
 * still.
 */
#define WAIT_STACK_PRICE_NS (1000 * 1000)
#define WAIT_STACK_BURST 3000
#define WAIT_STACK_RUN 40
#define BATCH_NS (100 * 1000 * 1000)
/* For a while after a new process, new code or sp_perf_drain_hurry(), the converter gets its
 * samples sooner. It may have to give that process a closer look, or to read names in it before it
 * ends.
 */
#define EAGER_BATCH_NS (4 * 1000 * 1000)
#define EAGER_NS (200 * 1000 * 1000)
/* The size of a mapping record with the longest possible path. */
#define MAX_SIDE_BAND_RECORD (PATH_MAX + 256)
#define HIGHEST_PRIORITY (-20)

struct _SpPerfDrain
{
  SpPerfEvents *events;
  SpWaitReader *reader;
  SpPerfExecs *execs;
  gint32 last_exec; /* the process whose exec was the latest side-band record, or 0 */
  GThread *thread;
  int stop_wanted;
  int abandoned; /* nobody takes batches any more */
  gint is_hurried;
  int stop_fd;
  SpPerfBacklog *backlog;
  gint64 clock_offset;
  gint32 own_pid;
  SpAllowance wait_stacks;
  guint n_wait_stacks; /* since they were last paid for */
  gboolean is_thinning;
  int poll_ms;
  GHashTable *blocked; /* tid → pid, of the threads that the reader is yet to be asked for */
  guint64 scratch[65536 / 8];
};

/* Copies a record to the backlog, without the unused part of its stack copy. The kernel reserves
 * the full stack size in each sample, but mostly fills only part of it. The stack field consists of
 * its size, the bytes, and the number of bytes that are valid.
 */
static gboolean
copy_record (SpPerfDrain *self,
             gint64 time,
             guint ring,
             const SpPerfLayout *layout,
             const struct perf_event_header *header)
{
  gsize size = header->size, stack_offset = 0, rest = 0;
  struct perf_event_header *copy;
  SpPerfRecord record;
  guint64 kept = 0, valid = 0;

  if (header->type == PERF_RECORD_SAMPLE &&
      sp_perf_record_decode (&record, layout, header, header->size) &&
      record.sample.stack != NULL && record.sample.stack_size > 0)
    {
      valid = record.sample.stack_size;
      kept = (valid + 7) & ~(guint64) 7;
      stack_offset = record.sample.stack - (const guint8 *) header;
      rest = layout->sample_type & PERF_SAMPLE_CGROUP ? sizeof record.sample.cgroup : 0;
      size = stack_offset + kept + sizeof valid + rest;
    }

  if ((copy = sp_perf_backlog_add (self->backlog, time, ring, size)) == NULL)
    return FALSE;

  memcpy (copy, header, size);
  if (valid > 0)
    {
      copy->size = size;
      memcpy ((guint8 *) copy + stack_offset - sizeof kept, &kept, sizeof kept);
      memcpy ((guint8 *) copy + stack_offset + kept, &valid, sizeof valid);
      memcpy ((guint8 *) copy + size - rest, (const guint8 *) header + header->size - rest, rest);
    }

  return TRUE;
}

/* Asks the wait reader for a thread that has blocked. It may be running again by now, but reading
 * it is the quickest way to find out. The reader also has to know the processes, sooner than the
 * converter does.
 */
static void
notify_reader (SpPerfDrain *self,
               const SpPerfLayout *layout,
               const struct perf_event_header *header)
{
  const guint16 mask = PERF_RECORD_MISC_SWITCH_OUT | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
  gboolean blocks =
      (header->type == PERF_RECORD_SWITCH || header->type == PERF_RECORD_SWITCH_CPU_WIDE) &&
      (header->misc & mask) == PERF_RECORD_MISC_SWITCH_OUT;
  SpPerfRecord record;

  if (!(blocks || header->type == PERF_RECORD_FORK || header->type == PERF_RECORD_EXIT) ||
      !sp_perf_record_decode (&record, layout, header, header->size) || record.tid <= 0 ||
      record.pid == self->own_pid)
    return;

  if (blocks)
    g_hash_table_insert (self->blocked, GINT_TO_POINTER (record.tid), GINT_TO_POINTER (record.pid));
  else if (record.pid == record.tid)
    (header->type == PERF_RECORD_FORK ? sp_descriptors_add_process
                                      : sp_descriptors_remove_process) (
        sp_wait_reader_get_descriptors (self->reader), record.pid);
}

static void
pay_for_wait_stacks (SpPerfDrain *self, gint64 now)
{
  gboolean is_thinning;

  sp_allowance_spend (&self->wait_stacks, now, self->n_wait_stacks);
  self->n_wait_stacks = 0;

  is_thinning =
      sp_allowance_get (&self->wait_stacks, now) < (self->is_thinning ? WAIT_STACK_RUN : 1);
  if (is_thinning != self->is_thinning)
    sp_perf_events_set_thinning (self->events, self->is_thinning = is_thinning);
}

/* Each round takes a CPU from the targets for a moment. So while no wait can be given a stack
 * anyway, the next round is put off.
 */
static void
wake_reader (SpPerfDrain *self)
{
  gint64 rest_ms = sp_wait_reader_try_to_wake (self->reader, self->blocked) / 1000000;

  if (self->events->setup.has_switcher && !self->is_thinning)
    rest_ms = 0;
  self->poll_ms = (int) CLAMP (rest_ms + 1, READER_POLL_MS, POLL_MS);
}

static void
notify_descendants (SpPerfDrain *self, const struct perf_event_header *header)
{
  SpPerfDescendants *descendants = g_atomic_pointer_get (&self->events->descendants);
  SpPerfRecord record;

  if (descendants != NULL &&
      sp_perf_record_decode (&record, &self->events->setup.side_band_layout, header, header->size))
    sp_perf_descendants_watch (descendants, &record);
}

/* Where two events report an exec, the second record follows the first directly. */
static void
notify_execs (SpPerfDrain *self, gint64 time, const struct perf_event_header *header)
{
  gint32 last_exec = self->last_exec;
  SpPerfRecord record;

  self->last_exec = 0;
  if (header->type == PERF_RECORD_COMM &&
      sp_perf_record_decode (&record, &self->events->setup.side_band_layout, header,
                             header->size) &&
      record.comm.exec && (self->last_exec = record.pid) != last_exec)
    sp_perf_execs_add (self->execs, time, record.pid, record.comm.name);
}

/* Returns whether the ring had anything. */
static gboolean
drain_ring (SpPerfDrain *self, guint index, const SpPerfBatch *batch)
{
  SpPerfRingKind kind = index / MAX (self->events->n_cpus, 1);
  gboolean side_band = kind == SP_PERF_RING_SIDE_BAND;
  const SpPerfLayout *layout = sp_perf_events_get_layout (self->events, index);
  SpPerfRing *ring = &self->events->rings[index];
  guint64 first = ring->tail;
  const struct perf_event_header *header;
  gint64 last_time = 0;

  if (!sp_perf_ring_is_open (ring))
    return FALSE;

  sp_perf_ring_begin (ring);
  while ((header = sp_perf_ring_peek (ring, self->scratch)) != NULL)
    {
      gint64 time = sp_perf_record_peek_time (layout, header, header->size) + self->clock_offset;

      if ((time > batch->time && !batch->is_last) ||
          !copy_record (self, time, index, layout, header))
        break;

      last_time = time;
      if (self->reader != NULL)
        notify_reader (self, layout, header);
      self->n_wait_stacks += kind == SP_PERF_RING_SWITCH_STACKS || kind == SP_PERF_RING_WAKEUPS;
      if (side_band && header->type == PERF_RECORD_SAMPLE)
        notify_descendants (self, header);
      if (side_band)
        notify_execs (self, time, header);
      sp_perf_ring_consume (ring, header->size);
    }

  /* The kernel reports a loss only with the ring's next record, which is too late for the samples
   * in between. So treat a side-band ring that was nearly full as a loss. Read the head again,
   * because the ring may have filled while this thread was preempted.
   */
  sp_perf_ring_begin (ring);
  if (side_band && ring->head - first > ring->size - MAX_SIDE_BAND_RECORD)
    sp_perf_backlog_add (self->backlog, last_time, index, 0);

  return ring->tail != first;
}

/* Returns whether any side-band ring had records. */
static gboolean
drain_rings (SpPerfDrain *self, SpPerfBatch *batch)
{
  guint n_cpus = self->events->n_cpus;
  gboolean any_side_band = FALSE;

  /* Take the time first. Every fork or mapping that an earlier sample depends on is then already in
   * some ring.
   */
  batch->time = sp_capture_current_time ();

  for (guint i = 0; i < n_cpus; i++)
    any_side_band |= drain_ring (self, n_cpus + i, batch);
  batch->drained_at = sp_capture_current_time ();
  sp_perf_execs_advance (self->execs, batch->time);

  /* The kernel writes the stack of a context switch before the switch record. Draining the stacks
   * first keeps that order when their times are equal.
   */
  for (guint i = SP_PERF_RING_SWITCH_STACKS * n_cpus; i < self->events->n_rings; i++)
    drain_ring (self, i, batch);
  for (guint i = 0; i < n_cpus; i++)
    drain_ring (self, i, batch);

  pay_for_wait_stacks (self, batch->time);
  if (self->reader != NULL)
    wake_reader (self);

  return any_side_band;
}

static gpointer
drain_thread (gpointer data)
{
  SpPerfDrain *self = data;
  guint n_rings = self->events->n_rings;
  g_autofree struct pollfd *fds = g_new0 (struct pollfd, n_rings + 1);
  SpPerfBatch batch = { 0 };
  gboolean urgent = FALSE;
  gint64 handed_over = 0, eager_until = sp_capture_current_time () + EAGER_NS;

  /* With privilege, this gets the thread a CPU in time even among hundreds of busy threads. */
  setpriority (PRIO_PROCESS, gettid (), HIGHEST_PRIORITY);
  sp_ask_for_short_slice ();
  for (guint i = 0; i < n_rings; i++)
    fds[i] = (struct pollfd){
      sp_perf_ring_is_open (&self->events->rings[i]) ? self->events->rings[i].fd : -1, POLLIN
    };
  fds[n_rings] = (struct pollfd){ self->stop_fd, POLLIN };

  while (!batch.is_last)
    {
      poll (fds, n_rings + 1, self->poll_ms);
      if (!sp_perf_backlog_has_room (self->backlog) && !g_atomic_int_get (&self->abandoned))
        {
          g_usleep (1000);
          continue;
        }

      /* A ring reports POLLHUP once the thread that opened it has ended. It still receives records,
       * so stop polling it and drain it on the timeout.
       */
      for (guint i = 0; i < n_rings; i++)
        if (fds[i].revents & POLLHUP)
          fds[i].fd = -1;

      batch.is_last = g_atomic_int_get (&self->stop_wanted);
      urgent |= drain_rings (self, &batch);
      if (urgent || g_atomic_int_compare_and_exchange (&self->is_hurried, TRUE, FALSE))
        eager_until = batch.time + EAGER_NS;
      if (sp_perf_backlog_offer (self->backlog, &batch,
                                 urgent ||
                                     batch.time - handed_over >=
                                         (batch.time < eager_until ? EAGER_BATCH_NS : BATCH_NS)))
        {
          handed_over = batch.time;
          urgent = FALSE;
        }
    }

  return NULL;
}

/* How far our monotonic clock is ahead of perf_event's. A time namespace shifts ours only. */
static gint64
read_clock_offset (void)
{
  g_autofree char *text = NULL;
  gint64 seconds;
  char *end;

  if (!g_file_get_contents ("/proc/self/timens_offsets", &text, NULL, NULL) ||
      !g_str_has_prefix (text, "monotonic"))
    return 0;

  seconds = g_ascii_strtoll (text + strlen ("monotonic"), &end, 10);
  return seconds * 1000000000 + g_ascii_strtoll (end, NULL, 10);
}

SpPerfDrain *
sp_perf_drain_new (SpPerfEvents *events, SpWaitReader *reader, GError **error)
{
  SpPerfDrain *self = g_new0 (SpPerfDrain, 1);
  gsize ring_bytes = 0;

  for (guint i = 0; i < events->n_rings; i++)
    ring_bytes += events->rings[i].size;

  self->events = events;
  self->reader = reader;
  self->poll_ms = reader != NULL ? READER_POLL_MS : POLL_MS;
  self->own_pid = getpid ();
  self->blocked = g_hash_table_new (NULL, NULL);
  self->wait_stacks = sp_allowance_make (WAIT_STACK_PRICE_NS, WAIT_STACK_BURST);
  self->clock_offset = read_clock_offset ();
  self->stop_fd = eventfd (0, EFD_CLOEXEC);

  if (self->stop_fd < 0)
    sp_set_errno_error (error, errno, "cannot start the sampler");
  else if ((self->execs = sp_perf_execs_new (error)) != NULL &&
           (self->backlog = sp_perf_backlog_new (ring_bytes, error)) != NULL)
    self->thread = g_thread_try_new ("sp-perf-drain", drain_thread, self, error);

  if (self->thread == NULL)
    g_clear_pointer (&self, sp_perf_drain_free);
  return self;
}

void
sp_perf_drain_stop (SpPerfDrain *self)
{
  g_atomic_int_set (&self->stop_wanted, TRUE);
  eventfd_write (self->stop_fd, 1);
}

void
sp_perf_drain_free (SpPerfDrain *self)
{
  if (self->thread != NULL)
    {
      sp_perf_drain_stop (self);
      g_atomic_int_set (&self->abandoned, TRUE);
      g_thread_join (self->thread);
    }

  sp_clear_fd (&self->stop_fd);
  g_hash_table_unref (self->blocked);
  g_clear_pointer (&self->execs, sp_perf_execs_free);
  g_clear_pointer (&self->backlog, sp_perf_backlog_free);
  g_free (self);
}

void
sp_perf_drain_hurry (SpPerfDrain *self)
{
  g_atomic_int_set (&self->is_hurried, TRUE);
}

const SpPerfBatch *
sp_perf_drain_take (SpPerfDrain *self)
{
  return sp_perf_backlog_take (self->backlog);
}

SpPerfExecs *
sp_perf_drain_get_execs (SpPerfDrain *self)
{
  return self->execs;
}
