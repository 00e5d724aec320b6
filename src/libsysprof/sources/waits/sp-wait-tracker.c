/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/waits/sp-wait-tracker-private.h"

#include "base/sp-broker-private.h"
#include "base/sp-limits.h"
#include "base/sp-regular-file-private.h"
#include "sources/waits/sp-wait-writer-private.h"

/* How long an ended thread is remembered. One that is slow to leave the kernel still has context
 * switches after its exit event.
 */
#define LINGER_NS G_GINT64_CONSTANT (10000000000)
/* If a blocked thread still has no stack after this long, the reader is asked for it again. */
#define RETRY_NS (5 * 1000 * 1000)
#define LONG_WAIT_NS (40 * 1000 * 1000)

typedef enum
{
  STATE_RUNNING = SP_SPAN_RUNNING,
  STATE_RUNNABLE = SP_SPAN_RUNNABLE,
  STATE_BLOCKED = SP_SPAN_BLOCKED,
  STATE_UNKNOWN, /* until its first switch, or until it is read */
  STATE_ENDED,
} State;

typedef struct
{
  gint32 pid;
  gint32 tid;
  State state;
  gint64 began;
  gint64 written_until;
  GBytes *stack; /* while it runs: the stack of its coming switch */
  gboolean is_unreadable;
  gint64 queue_time;
  gint64 seen_blocked_at; /* by the last snapshot that is known to be of one wait */
} Thread;

struct _SpWaitTracker
{
  SpRecording *recording;
  SpTracker *tracker;
  SpWaitReader *reader;
  SpWaitWriter *writer;
  SpCopyUnwinder unwinder;
  GHashTable *threads; /* by tid */
  GHashTable *unread;  /* the tids of the waits that lack a stack */
  GQueue snapshots;
  gboolean was_denied;
  guint64 addresses[SP_MAX_STACK_DEPTH];
};

static void
thread_free (gpointer data)
{
  Thread *thread = data;

  g_clear_pointer (&thread->stack, g_bytes_unref);
  g_free (thread);
}

SpWaitTracker *
sp_wait_tracker_new (SpRecording *recording, SpWaitReader *reader)
{
  SpWaitTracker *self = g_new0 (SpWaitTracker, 1);

  self->recording = recording;
  self->reader = reader;
  self->threads = g_hash_table_new_full (NULL, NULL, NULL, thread_free);
  self->unread = g_hash_table_new (NULL, NULL);
  sp_copy_unwinder_init (&self->unwinder, recording, FALSE);
  self->tracker = self->unwinder.tracker;
  self->writer = sp_wait_writer_new (sp_recording_get_writer (recording), self->tracker);
  return self;
}

void
sp_wait_tracker_free (SpWaitTracker *self)
{
  g_queue_clear_full (&self->snapshots, (GDestroyNotify) sp_wait_snapshot_free);
  sp_copy_unwinder_clear (&self->unwinder);
  g_hash_table_unref (self->unread);
  g_hash_table_unref (self->threads);
  sp_wait_writer_free (self->writer);
  g_free (self);
}

static Thread *
find_thread (SpWaitTracker *self, gint32 tid)
{
  return g_hash_table_lookup (self->threads, GINT_TO_POINTER (tid));
}

static void
write_until (SpWaitTracker *self, Thread *thread, gint64 time)
{
  SpSpanKind kind = (SpSpanKind) thread->state;

  if (thread->state > STATE_BLOCKED || time <= thread->written_until)
    return;

  if (thread->state == STATE_BLOCKED && thread->stack == NULL && !thread->is_unreadable)
    kind = SP_SPAN_SHORT_WAIT;
  if (thread->written_until > thread->began)
    kind |= SP_SPAN_CONTINUES;

  sp_wait_writer_add (self->writer, thread->pid, thread->tid, kind, thread->written_until, time,
                      thread->state != STATE_RUNNING ? thread->stack : NULL);
  thread->written_until = time;
}

static void
enter (SpWaitTracker *self, Thread *thread, State state, gint64 time)
{
  write_until (self, thread, time);
  if (thread->state != STATE_RUNNING || state == STATE_RUNNING || state > STATE_BLOCKED)
    g_clear_pointer (&thread->stack, g_bytes_unref);

  thread->state = state;
  thread->began = thread->written_until = MAX (time, thread->written_until);

  if (state == STATE_UNKNOWN || (state == STATE_BLOCKED && thread->stack == NULL))
    g_hash_table_add (self->unread, GINT_TO_POINTER (thread->tid));
}

static Thread *
add_thread (SpWaitTracker *self, gint64 time, gint32 pid, gint32 tid, State state)
{
  Thread *thread = g_new (Thread, 1);

  *thread = (Thread){ pid, tid, STATE_UNKNOWN, time, time };
  g_hash_table_insert (self->threads, GINT_TO_POINTER (tid), thread);
  enter (self, thread, state, time);
  return thread;
}

void
sp_wait_tracker_add_process (SpWaitTracker *self, gint64 time, gint32 pid)
{
  /* Check that we may inspect the process. Opening its maps needs the same permission as opening a
   * perf event on it.
   */
  sp_autofd int maps = sp_open_proc (pid, 0, "maps");
  g_autoptr (GArray) tids = maps >= 0 ? sp_procfs_list_threads (NULL, pid, NULL) : NULL;

  if (tids != NULL)
    sp_descriptors_add_process (sp_wait_reader_get_descriptors (self->reader), pid);

  for (guint i = 0; tids != NULL && i < tids->len; i++)
    {
      gint32 tid = g_array_index (tids, gint32, i);

      if (find_thread (self, tid) != NULL)
        continue;

      add_thread (self, time, pid, tid, STATE_UNKNOWN);
      sp_wait_reader_want_newcomer (self->reader, pid, tid);
    }

  sp_wait_reader_wake (self->reader);
}

static void
handle_denial (SpWaitTracker *self, Thread *thread)
{
  SpProcStat stat;

  thread->is_unreadable = TRUE;
  if (!sp_procfs_read_stat (NULL, thread->pid, thread->tid, &stat, NULL) || stat.state == 'Z')
    {
      thread->state = STATE_ENDED;
      return;
    }

  if (thread->state == STATE_UNKNOWN)
    thread->state = stat.state == 'R' ? STATE_RUNNING : STATE_BLOCKED;

  if (!self->was_denied)
    sp_recording_add_notice (
        self->recording,
        "The waits of process %d have no stacks, because it may not be traced. "
        "Start it under the recorder, or run with sudo",
        thread->pid);
  self->was_denied = TRUE;
}

static void
unwind_snapshot (SpWaitTracker *self, Thread *thread, const SpWaitSnapshot *snapshot)
{
  gboolean lost, truncated;
  SpProcess *process = sp_tracker_begin_sample (self->tracker, snapshot->to, thread->pid, &lost);
  guint n;

  if (process == NULL)
    return;

  n = sp_copy_unwinder_unwind (&self->unwinder, snapshot->copy, process, snapshot->to, thread->tid,
                               self->addresses, SP_MAX_STACK_DEPTH - 1, &truncated);
  thread->stack = sp_wait_stack_new (process, snapshot->to, self->addresses, n, truncated);
  thread->state = STATE_BLOCKED;
}

static void
use_observation (SpWaitTracker *self, Thread *thread, const SpWaitSnapshot *snapshot)
{
  SpProcess *process;
  gboolean lost;

  /* The thread is still in the program that it was seen in, unless it has begun anew. */
  if (snapshot->from != thread->seen_blocked_at || thread->state == STATE_ENDED ||
      (process = sp_tracker_begin_sample (self->tracker, snapshot->to, thread->pid, &lost)) == NULL)
    return;

  sp_wait_writer_add_observation (self->writer, process, thread->tid, snapshot->from,
                                  snapshot->observation);
}

/* A snapshot is used only if the thread has had no context switch since before the read began. That
 * proves that the copied stack belongs to the current wait.
 */
static void
use_snapshot (SpWaitTracker *self, const SpWaitSnapshot *snapshot)
{
  Thread *thread = find_thread (self, snapshot->tid);

  if (thread != NULL && snapshot->observation != NULL)
    use_observation (self, thread, snapshot);

  if (thread != NULL && thread->state != STATE_ENDED && snapshot->queue_time > thread->queue_time)
    sp_wait_writer_add_queue_time (self->writer, thread->pid, thread->tid, snapshot->to,
                                   thread->queue_time = snapshot->queue_time);

  if (thread == NULL || snapshot->is_second || thread->began > snapshot->from ||
      (thread->state != STATE_BLOCKED && thread->state != STATE_UNKNOWN))
    return;

  thread->seen_blocked_at = snapshot->to;
  if (thread->stack != NULL)
    return;

  if (snapshot->thread_status == SP_THREAD_STATUS_BLOCKED)
    unwind_snapshot (self, thread, snapshot);
  else if (snapshot->thread_status == SP_THREAD_STATUS_DENIED)
    handle_denial (self, thread);
  else if (snapshot->thread_status == SP_THREAD_STATUS_GONE)
    thread->state = STATE_ENDED;
  else if (thread->state == STATE_UNKNOWN)
    thread->state = STATE_RUNNING;
}

void
sp_wait_tracker_begin_batch (SpWaitTracker *self)
{
  sp_wait_reader_take (self->reader, &self->snapshots);
}

void
sp_wait_tracker_advance (SpWaitTracker *self, gint64 time)
{
  SpWaitSnapshot *snapshot;

  while ((snapshot = g_queue_peek_head (&self->snapshots)) != NULL && snapshot->to <= time)
    {
      use_snapshot (self, g_queue_pop_head (&self->snapshots));
      sp_wait_snapshot_free (snapshot);
    }
}

void
sp_wait_tracker_end_batch (SpWaitTracker *self, gint64 time)
{
  GHashTableIter iter;
  gpointer tid;

  sp_wait_tracker_advance (self, time);

  for (g_hash_table_iter_init (&iter, self->unread); g_hash_table_iter_next (&iter, &tid, NULL);)
    {
      const Thread *thread = find_thread (self, GPOINTER_TO_INT (tid));

      if (thread == NULL || thread->stack != NULL ||
          (thread->state != STATE_UNKNOWN &&
           (thread->state != STATE_BLOCKED || thread->is_unreadable)))
        g_hash_table_iter_remove (&iter);
      else if (time - thread->began >= RETRY_NS)
        sp_wait_reader_want (self->reader, thread->pid, thread->tid,
                             time - thread->began >= LONG_WAIT_NS);
    }

  sp_wait_reader_wake (self->reader);
}

void
sp_wait_tracker_fork (SpWaitTracker *self, gint64 time, gint32 pid, gint32 tid)
{
  if (pid == tid)
    sp_wait_writer_end_process (self->writer, pid);
  add_thread (self, time, pid, tid, STATE_RUNNABLE);
}

void
sp_wait_tracker_exec (SpWaitTracker *self, gint64 time, gint32 pid)
{
  Thread *leader = find_thread (self, pid);

  /* An exec ends all other threads, and they have had their exit events. But if the leader has
   * ended, another thread called exec and took over the pid, and its old tid gets no exit event.
   */
  if (leader != NULL && leader->state == STATE_ENDED)
    {
      GHashTableIter iter;
      gpointer thread;

      g_hash_table_iter_init (&iter, self->threads);
      while (g_hash_table_iter_next (&iter, NULL, &thread))
        if (((Thread *) thread)->pid == pid)
          enter (self, thread, STATE_ENDED, time);
    }
  else if (leader != NULL)
    write_until (self, leader, time);

  sp_wait_writer_end_process (self->writer, pid);
  add_thread (self, time, pid, pid, STATE_RUNNING);
}

void
sp_wait_tracker_exit (SpWaitTracker *self, gint64 time, gint32 tid)
{
  Thread *thread = find_thread (self, tid);

  if (thread != NULL)
    enter (self, thread, STATE_ENDED, time);
}

/* Returns NULL for a thread that has ended. A thread can be unknown here if it has just moved into
 * the cgroup.
 */
static Thread *
ensure_thread (SpWaitTracker *self, gint64 time, gint32 pid, gint32 tid)
{
  Thread *thread = find_thread (self, tid) ?: add_thread (self, time, pid, tid, STATE_UNKNOWN);

  return thread->state != STATE_ENDED ? thread : NULL;
}

void
sp_wait_tracker_set_stack (SpWaitTracker *self, gint64 time, gint32 pid, gint32 tid, GBytes *stack)
{
  Thread *thread = ensure_thread (self, time, pid, tid);

  if (thread != NULL && thread->state == STATE_UNKNOWN)
    thread->state = STATE_RUNNING;

  if (thread != NULL && thread->state == STATE_RUNNING)
    {
      g_clear_pointer (&thread->stack, g_bytes_unref);
      thread->stack = stack;
    }
  else
    g_bytes_unref (stack);
}

gboolean
sp_wait_tracker_follows (SpWaitTracker *self, gint32 tid)
{
  const Thread *thread = find_thread (self, tid);

  return thread != NULL && thread->state != STATE_ENDED;
}

void
sp_wait_tracker_add_wakeup (SpWaitTracker *self,
                            gint64 time,
                            gint32 pid,
                            gint32 tid,
                            SpFactKind kind,
                            gint32 woken,
                            GBytes *stack)
{
  sp_wait_writer_add_wakeup (self->writer, pid, tid, time, kind, woken, stack);
}

void
sp_wait_tracker_switch (SpWaitTracker *self, gint64 time, gint32 pid, gint32 tid, guint16 misc)
{
  Thread *thread = ensure_thread (self, time, pid, tid);

  if (thread == NULL)
    return;

  if (misc & PERF_RECORD_MISC_SWITCH_OUT)
    {
      if (thread->state == STATE_UNKNOWN)
        thread->state = STATE_RUNNING;
      enter (self, thread,
             misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? STATE_RUNNABLE : STATE_BLOCKED, time);
      return;
    }

  /* A thread that is switched in was not running. If we thought so, that came from /proc, which
   * shows runnable threads as running.
   */
  if (thread->state == STATE_RUNNING)
    thread->state = STATE_RUNNABLE;
  else if (thread->state == STATE_UNKNOWN)
    thread->state = STATE_BLOCKED;
  enter (self, thread, STATE_RUNNING, time);
}

void
sp_wait_tracker_hold (SpWaitTracker *self, gint64 time, gint32 tid)
{
  Thread *thread = find_thread (self, tid);

  if (thread != NULL && thread->state == STATE_BLOCKED && thread->began <= time)
    thread->state = STATE_RUNNABLE;
}

void
sp_wait_tracker_lose (SpWaitTracker *self, gint64 from, gint64 to)
{
  GHashTableIter iter;
  gpointer value;

  for (g_hash_table_iter_init (&iter, self->threads); g_hash_table_iter_next (&iter, NULL, &value);)
    {
      Thread *thread = value;

      if (thread->state == STATE_ENDED)
        continue;

      enter (self, thread, STATE_UNKNOWN, from);
      enter (self, thread, STATE_UNKNOWN, to);
    }
}

void
sp_wait_tracker_flush (SpWaitTracker *self, gint64 time, gboolean is_end)
{
  GHashTableIter iter;
  gpointer value;

  for (g_hash_table_iter_init (&iter, self->threads); g_hash_table_iter_next (&iter, NULL, &value);)
    {
      Thread *thread = value;

      if (thread->state == STATE_ENDED && time - thread->began > LINGER_NS)
        g_hash_table_iter_remove (&iter);
      else if (is_end || time - thread->written_until >= SP_WAIT_PIECE_NS)
        write_until (self, thread, time);
    }

  sp_wait_writer_flush (self->writer);
}
