/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/waits/sp-wait-reader-private.h"

#include <sysprof-capture.h>

#include "record/sp-time-slice-private.h"

/* If the unwinder falls this far behind, waits go without their stacks. */
#define MAX_SNAPSHOTS 4096

struct _SpWaitReader
{
  gsize stack_size;
  gboolean has_tracer;
  GThread *thread;

  GMutex lock;
  GCond cond;
  gboolean stopping;
  GHashTable *wanted; /* tid → pid */
  GQueue snapshots;
};

void
sp_wait_snapshot_free (SpWaitSnapshot *self)
{
  g_free (self->copy);
  g_free (self);
}

/* Call with the lock held. */
static void
read_thread (SpWaitReader *self, gint32 pid, gint32 tid)
{
  SpWaitSnapshot *snapshot = g_new0 (SpWaitSnapshot, 1);
  SpSystemCall call;

  g_mutex_unlock (&self->lock);
  *snapshot = (SpWaitSnapshot){ pid, tid, sp_capture_current_time () };
  snapshot->thread_status =
      sp_thread_copy_read_blocked (pid, tid, self->stack_size, &call, &snapshot->copy);
  snapshot->is_being_sampled =
      self->has_tracer && snapshot->copy != NULL && sp_thread_is_in_ptrace_stop (pid, tid);
  g_mutex_lock (&self->lock);

  snapshot->to = sp_capture_current_time ();
  g_queue_push_tail (&self->snapshots, snapshot);
}

static gpointer
reader_thread (gpointer data)
{
  SpWaitReader *self = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  sp_ask_for_short_slice ();
  while (!self->stopping)
    {
      g_autoptr (GList) tids = g_hash_table_get_keys (self->wanted);

      if (tids == NULL || self->snapshots.length >= MAX_SNAPSHOTS)
        g_cond_wait (&self->cond, &self->lock);

      for (const GList *item = tids;
           item != NULL && !self->stopping && self->snapshots.length < MAX_SNAPSHOTS;
           item = item->next)
        {
          gpointer pid;

          if (g_hash_table_steal_extended (self->wanted, item->data, NULL, &pid))
            read_thread (self, GPOINTER_TO_INT (pid), GPOINTER_TO_INT (item->data));
        }
    }

  return NULL;
}

SpWaitReader *
sp_wait_reader_new (gsize stack_size, gboolean has_tracer, GError **error)
{
  SpWaitReader *self = g_new0 (SpWaitReader, 1);

  self->stack_size = stack_size;
  self->has_tracer = has_tracer;
  self->wanted = g_hash_table_new (NULL, NULL);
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
  g_mutex_clear (&self->lock);
  g_cond_clear (&self->cond);
  g_free (self);
}

void
sp_wait_reader_want (SpWaitReader *self, gint32 pid, gint32 tid)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  g_hash_table_insert (self->wanted, GINT_TO_POINTER (tid), GINT_TO_POINTER (pid));
}

void
sp_wait_reader_wake (SpWaitReader *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (g_hash_table_size (self->wanted) > 0)
    g_cond_signal (&self->cond);
}

void
sp_wait_reader_take (SpWaitReader *self, GQueue *queue)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  while (self->snapshots.length > 0)
    g_queue_push_tail_link (queue, g_queue_pop_head_link (&self->snapshots));
}
