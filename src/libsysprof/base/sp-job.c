/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "base/sp-job-private.h"

typedef struct
{
  GSource source;
  GMutex mutex;
  double fraction;
  char *message;
  GCancellable *cancellable;
  SpProgressFunc func;
  gpointer data;
} ProgressSource;

typedef struct
{
  GTask *task;
  SpJobFunc func;
  ProgressSource *progress;
  GDestroyNotify progress_destroy;
} Job;

static gboolean
progress_dispatch (GSource *source, GSourceFunc callback, gpointer user_data)
{
  ProgressSource *self = (ProgressSource *) source;
  g_autofree char *message = NULL;
  double fraction;

  g_source_set_ready_time (source, -1);

  g_mutex_lock (&self->mutex);
  fraction = self->fraction;
  message = g_steal_pointer (&self->message);
  g_mutex_unlock (&self->mutex);

  if (message != NULL && self->func != NULL && !g_cancellable_is_cancelled (self->cancellable))
    self->func (fraction, message, self->data);

  return G_SOURCE_CONTINUE;
}

static void
progress_finalize (GSource *source)
{
  ProgressSource *self = (ProgressSource *) source;

  g_mutex_clear (&self->mutex);
  g_free (self->message);
}

static void
report (double fraction, const char *message, gpointer user_data)
{
  ProgressSource *self = user_data;

  g_mutex_lock (&self->mutex);
  self->fraction = fraction;
  g_free (self->message);
  self->message = g_strdup (message);
  g_mutex_unlock (&self->mutex);

  g_source_set_ready_time (&self->source, 0);
}

static void
work (GTask *worker, gpointer source_object, gpointer task_data, GCancellable *cancellable)
{
  Job *job = task_data;
  GError *error = NULL;
  gpointer result = job->func (g_task_get_task_data (job->task), g_task_get_cancellable (job->task),
                               report, job->progress, &error);

  if (result != NULL)
    g_task_return_pointer (worker, result, g_object_unref);
  else
    g_task_return_error (worker, error);
}

static void
work_done (GObject *source_object, GAsyncResult *worker, gpointer user_data)
{
  g_autofree Job *job = user_data;
  g_autoptr (GTask) task = job->task;
  GError *error = NULL;
  gpointer result = g_task_propagate_pointer (G_TASK (worker), &error);

  if (job->progress_destroy != NULL)
    job->progress_destroy (job->progress->data);
  g_source_destroy (&job->progress->source);
  g_source_unref (&job->progress->source);

  if (result != NULL)
    g_task_return_pointer (task, result, g_object_unref);
  else
    g_task_return_error (task, error);
}

static void
run_task (GTask *task,
          SpJobFunc func,
          SpProgressFunc progress,
          gpointer progress_data,
          GDestroyNotify progress_destroy)
{
  static GSourceFuncs funcs = { .dispatch = progress_dispatch, .finalize = progress_finalize };
  ProgressSource *source = (ProgressSource *) g_source_new (&funcs, sizeof (ProgressSource));
  Job *job = g_new (Job, 1);
  /* The work runs in a second task, so that progress reports can be stopped after it ends and
   * before the callback runs.
   */
  g_autoptr (GTask) worker = g_task_new (NULL, NULL, work_done, job);

  g_mutex_init (&source->mutex);
  source->cancellable = g_task_get_cancellable (task);
  source->func = progress;
  source->data = progress_data;
  g_source_attach (&source->source, g_task_get_context (task));

  *job = (Job){ g_object_ref (task), func, source, progress_destroy };
  g_task_set_task_data (worker, job, NULL);
  g_task_run_in_thread (worker, work);
}

void
sp_job_start (SpJobFunc func,
              gpointer data,
              GDestroyNotify data_destroy,
              GCancellable *cancellable,
              SpProgressFunc progress,
              gpointer progress_data,
              GDestroyNotify progress_destroy,
              GAsyncReadyCallback callback,
              gpointer user_data)
{
  g_autoptr (GTask) task = g_task_new (NULL, cancellable, callback, user_data);

  g_task_set_task_data (task, data, data_destroy);
  run_task (task, func, progress, progress_data, progress_destroy);
}

gpointer
sp_job_finish (GAsyncResult *result, GError **error)
{
  g_return_val_if_fail (g_task_is_valid (result, NULL), NULL);

  return g_task_propagate_pointer (G_TASK (result), error);
}
