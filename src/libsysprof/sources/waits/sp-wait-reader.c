/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/waits/sp-wait-reader-private.h"

#include <sysprof-capture.h>
#include <unistd.h>

#include "base/sp-allowance-private.h"
#include "base/sp-broker-private.h"
#include "base/sp-regular-file-private.h"
#include "process/sp-cpu-clock-private.h"
#include "record/sp-time-slice-private.h"

/* If the unwinder falls this far behind, waits go without their stacks. */
#define MAX_SNAPSHOTS 4096

/* Reading takes at most this part of a CPU, after the first so much. Where the kernel gives stacks,
 * it is needed only for what threads wait for, and gets less.
 */
#define READ_PRICE 60
#define READ_BURST_NS G_GINT64_CONSTANT (50000000)
#define READ_SAVING 2

/* A long wait has an allowance of its own to fall back on, which short ones cannot use up. */
#define RESERVE_PRICE 200
#define RESERVE_BURST_NS G_GINT64_CONSTANT (200000000)

struct _SpWaitReader
{
  SpThreadReader *reader;
  gsize stack_size;
  gboolean has_tracer;
  SpDescriptors *descriptors;
  GThread *thread;

  GMutex lock;
  GCond cond;
  gboolean stopping;
  GHashTable *wanted;     /* tid → pid */
  GHashTable *locked_out; /* the same, for those that were last seen to wait for a lock's holder */
  gint64 locks_due;
  GQueue snapshots;
  SpAllowance allowance;
  SpAllowance reserve;
  gint32 broker_pid;      /* or 0 */
  gboolean has_newcomers; /* in @wanted */
  gboolean has_long_waits;
};

void
sp_wait_snapshot_free (SpWaitSnapshot *self)
{
  g_free (self->copy);
  g_free (self->observation);
  g_free (self);
}

static void
push_snapshot (SpWaitReader *self, SpWaitSnapshot snapshot)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  g_queue_push_tail (&self->snapshots, g_memdup2 (&snapshot, sizeof snapshot));
}

/* The file has the thread's CPU time, its time in the queue, and its number of turns. */
static gint64
read_queue_time (gint32 pid, gint32 tid)
{
  sp_autofd int fd = sp_open_proc (pid, tid, "schedstat");
  char text[80] = "", *at;

  if (fd < 0 || read (fd, text, sizeof text - 1) <= 0 || (at = strchr (text, ' ')) == NULL)
    return 0;

  return MAX (g_ascii_strtoll (at, NULL, 10), 1);
}

/* Returns whether the thread waits for the holder of a lock. */
static gboolean
read_thread (SpWaitReader *self, gint32 pid, gint32 tid)
{
  SpWaitSnapshot snapshot = { pid, tid, sp_capture_current_time () };
  SpObservation *observation = NULL;
  gboolean is_being_sampled, has_holder;
  SpSystemCall call;
  gint64 queue_time;

  snapshot.thread_status = sp_system_call_read (&call, pid, tid);
  if (snapshot.thread_status == SP_THREAD_STATUS_BLOCKED)
    {
      snapshot.copy = sp_thread_copy_new_blocked (self->reader, pid, tid, self->stack_size, &call);
      snapshot.from = call.read_from;
    }
  snapshot.to = snapshot.copy != NULL ? call.read_until : sp_capture_current_time ();

  /* A process that has readings may have been given a tracer for their sake. */
  is_being_sampled = snapshot.copy != NULL &&
                     (self->has_tracer || snapshot.copy->readings_size > 0) &&
                     sp_thread_read_state (pid, tid) == 't';
  push_snapshot (self, snapshot);

  /* A thread that the tracer holds has nothing of its own to wait for. */
  if (is_being_sampled)
    observation =
        g_memdup2 (&(SpObservation){ SP_WAIT_CAUSE_CPU, .name = "" }, sizeof *observation);
  else if (snapshot.thread_status == SP_THREAD_STATUS_BLOCKED)
    observation = sp_observe_wait (self->descriptors, self->reader, pid, tid, &call);

  has_holder = observation != NULL && sp_observation_has_holder (observation);
  queue_time = read_queue_time (pid, tid);
  push_snapshot (self, (SpWaitSnapshot){ pid, tid, snapshot.to, sp_capture_current_time (),
                                         .is_second = TRUE, .observation = observation,
                                         .queue_time = queue_time });
  return has_holder;
}

/* Returns the allowance that pays for the next round, or NULL. Call with the lock held. */
static SpAllowance *
find_allowance (SpWaitReader *self)
{
  gint64 now = sp_capture_current_time ();

  if (self->stopping || self->snapshots.length >= MAX_SNAPSHOTS)
    return NULL;
  if (sp_allowance_get (&self->allowance, now) > 0)
    return &self->allowance;

  return self->has_long_waits && sp_allowance_get (&self->reserve, now) > 0 ? &self->reserve : NULL;
}

static gpointer
reader_thread (gpointer data)
{
  SpWaitReader *self = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  gint64 cpu_time = 0;

  sp_ask_for_short_slice ();
  while (!self->stopping)
    {
      g_autoptr (GList) tids = g_hash_table_get_keys (self->wanted);
      SpAllowance *allowance = find_allowance (self);
      gboolean is_free = self->has_newcomers;
      gint64 before = cpu_time;

      if (tids == NULL || allowance == NULL)
        {
          g_cond_wait (&self->cond, &self->lock);
          continue;
        }

      self->has_newcomers = self->has_long_waits = FALSE;

      /* A round is not cut short, or the last threads of the list would never have their turn. */
      for (const GList *item = tids;
           item != NULL && !self->stopping && self->snapshots.length < MAX_SNAPSHOTS;
           item = item->next)
        {
          gboolean has_holder;
          gpointer pid;

          g_hash_table_steal_extended (self->wanted, item->data, NULL, &pid);
          g_mutex_unlock (&self->lock);
          has_holder = read_thread (self, GPOINTER_TO_INT (pid), GPOINTER_TO_INT (item->data));
          g_mutex_lock (&self->lock);
          if (has_holder)
            g_hash_table_insert (self->locked_out, item->data, pid);
        }

      cpu_time = sp_read_own_cpu_time ();
      if (!is_free)
        sp_allowance_spend (allowance, sp_capture_current_time (), cpu_time - before);
    }

  return NULL;
}

SpWaitReader *
sp_wait_reader_new (SpThreadReader *reader,
                    gsize stack_size,
                    gboolean has_tracer,
                    gboolean has_stacks,
                    GError **error)
{
  gint64 saving = has_stacks ? READ_SAVING : 1;
  SpWaitReader *self = g_new0 (SpWaitReader, 1);

  self->reader = reader;
  self->broker_pid = sp_broker != NULL ? getppid () : 0;
  self->stack_size = stack_size;
  self->has_tracer = has_tracer;
  self->wanted = g_hash_table_new (NULL, NULL);
  self->locked_out = g_hash_table_new (NULL, NULL);
  self->descriptors = sp_descriptors_new ();
  self->allowance = sp_allowance_make (READ_PRICE * saving, READ_BURST_NS / saving);
  self->reserve = sp_allowance_make (RESERVE_PRICE, RESERVE_BURST_NS);
  g_mutex_init (&self->lock);
  g_cond_init (&self->cond);

  if ((self->thread = g_thread_try_new ("sp-waits", reader_thread, self, error)) == NULL)
    g_clear_pointer (&self, sp_wait_reader_free);
  return self;
}

void
sp_wait_reader_free (SpWaitReader *self)
{
  g_mutex_lock (&self->lock);
  self->stopping = TRUE;
  g_cond_signal (&self->cond);
  g_mutex_unlock (&self->lock);

  g_clear_pointer (&self->thread, g_thread_join);
  g_queue_clear_full (&self->snapshots, (GDestroyNotify) sp_wait_snapshot_free);
  g_hash_table_unref (self->wanted);
  g_hash_table_unref (self->locked_out);
  sp_descriptors_free (self->descriptors);
  g_mutex_clear (&self->lock);
  g_cond_clear (&self->cond);
  g_free (self);
}

SpDescriptors *
sp_wait_reader_get_descriptors (SpWaitReader *self)
{
  return self->descriptors;
}

/* Call with the lock held. Returns TRUE, for g_hash_table_foreach_remove(). */
static gboolean
want (gpointer tid, gpointer pid, gpointer data)
{
  SpWaitReader *self = data;

  /* Each read makes the broker wait once more, so reading it would use up the whole allowance. */
  if (GPOINTER_TO_INT (pid) != self->broker_pid)
    g_hash_table_insert (self->wanted, tid, pid);
  return TRUE;
}

void
sp_wait_reader_want (SpWaitReader *self, gint32 pid, gint32 tid, gboolean is_long)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  want (GINT_TO_POINTER (tid), GINT_TO_POINTER (pid), self);
  self->has_long_waits |= is_long && pid != self->broker_pid;
}

void
sp_wait_reader_want_newcomer (SpWaitReader *self, gint32 pid, gint32 tid)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  g_hash_table_insert (self->wanted, GINT_TO_POINTER (tid), GINT_TO_POINTER (pid));
  self->has_newcomers = TRUE;
}

static void
wake_locked (SpWaitReader *self, gint64 now)
{
  if (now >= self->locks_due)
    {
      g_hash_table_foreach_remove (self->locked_out, want, self);
      self->locks_due = now + SP_LOCK_OBSERVATION_INTERVAL_NS;
    }

  if (g_hash_table_size (self->wanted) > 0 && find_allowance (self) != NULL)
    g_cond_signal (&self->cond);
}

void
sp_wait_reader_wake (SpWaitReader *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  wake_locked (self, sp_capture_current_time ());
}

gint64
sp_wait_reader_try_to_wake (SpWaitReader *self, GHashTable *blocked)
{
  gint64 now = sp_capture_current_time (), rest;

  if (!g_mutex_trylock (&self->lock))
    return 0;

  g_hash_table_foreach_remove (blocked, want, self);
  wake_locked (self, now);
  rest = MAX (self->allowance.empty_at - now, 0);
  g_mutex_unlock (&self->lock);
  return rest;
}

void
sp_wait_reader_take (SpWaitReader *self, GQueue *queue)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  while (self->snapshots.length > 0)
    g_queue_push_tail_link (queue, g_queue_pop_head_link (&self->snapshots));
}
