/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "core/sp-worker-private.h"
#include "sp-low-priority-private.h"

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

static void
run (gpointer data, GCancellable *cancellable)
{
  Job *job = data;

  job->work (job->data, cancellable);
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
  sp_task_run_at_low_priority (task, run);
}

void
sp_worker_cancel (SpWorker *self)
{
  g_cancellable_cancel (self->cancellable);
  g_clear_object (&self->cancellable);
}
