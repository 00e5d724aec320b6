/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <sys/resource.h>
#include <unistd.h>

#include "core/sp-worker-private.h"

#define NICENESS 10

typedef struct
{
  SpViewState *state;
  SpWorkFunc work;
  SpWorkDoneFunc done;
  gpointer owner;
  gpointer data;
  GDestroyNotify free_data;
} Job;

typedef struct
{
  gpointer data;
  GDestroyNotify destroy;
} Garbage;

static void
destroy_garbage (gpointer item, gpointer unused)
{
  g_autofree Garbage *garbage = item;

  garbage->destroy (garbage->data);
}

void
sp_worker_discard (gpointer data, GDestroyNotify destroy)
{
  static GThreadPool *pool;
  Garbage garbage = { data, destroy };

  if (data == NULL || destroy == NULL)
    return;

  if (pool == NULL)
    pool = g_thread_pool_new (destroy_garbage, NULL, 1, FALSE, NULL);
  g_thread_pool_push (pool, g_memdup2 (&garbage, sizeof garbage), NULL);
}

static gpointer
work_at_low_priority (gpointer task)
{
  Job *job = g_task_get_task_data (task);

  setpriority (PRIO_PROCESS, gettid (), getpriority (PRIO_PROCESS, gettid ()) + NICENESS);
  job->work (job->data, g_task_get_cancellable (task));
  return NULL;
}

/* Jobs run at a lower priority, or a few of them would take the CPUs from the main thread and the
 * display server. This GTask thread must keep its own priority, because the host application shares
 * it and it takes the main context's lock.
 */
static void
run (GTask *task, gpointer source, gpointer task_data, GCancellable *cancellable)
{
  Job *job = task_data;

  if (!g_cancellable_is_cancelled (cancellable))
    {
      GThread *thread = g_thread_try_new ("sp-view-worker", work_at_low_priority, task, NULL);

      if (thread != NULL)
        g_thread_join (thread);
      else
        job->work (job->data, cancellable);
    }

  g_task_return_boolean (task, TRUE);
}

static void
finished (GObject *source, GAsyncResult *result, gpointer data)
{
  g_autofree Job *job = data;

  if (g_task_propagate_boolean (G_TASK (result), NULL))
    job->done (job->owner, job->data);

  sp_worker_discard (job->data, job->free_data);
  sp_view_state_release (job->state);
  g_object_unref (job->state);
}

void
sp_worker_start (SpWorker *self,
                 SpViewState *state,
                 SpWorkFunc work,
                 SpWorkDoneFunc done,
                 gpointer owner,
                 gpointer data,
                 GDestroyNotify free_data)
{
  Job *job = g_new (Job, 1);
  g_autoptr (GTask) task = NULL;

  *job = (Job){ g_object_ref (state), work, done, owner, data, free_data };

  sp_worker_cancel (self);
  self->cancellable = g_cancellable_new ();
  sp_view_state_hold (state);

  task = g_task_new (NULL, self->cancellable, finished, job);
  g_task_set_task_data (task, job, NULL);
  g_task_run_in_thread (task, run);
}

void
sp_worker_cancel (SpWorker *self)
{
  g_cancellable_cancel (self->cancellable);
  g_clear_object (&self->cancellable);
}
