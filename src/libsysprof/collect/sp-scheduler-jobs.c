/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* The work of an SpScheduler, one job at a time. What touches the disk runs on a thread. */

#include <errno.h>
#include <sys/random.h>

#include "base/sp-capture-boxed.h"
#include "base/sp-regular-file-private.h"
#include "collect/sp-processing-private.h"
#include "collect/sp-scheduler-private.h"
#include "record/sp-timer-private.h"
#include "record/spawn/sp-process-tree-private.h"
#include "sources/sp-record-options-private.h"

#define WATCH_MS 50
#define MIN_ROOM (8 * 1024)

/* A raw capture is recorded in memory. It compresses to a tenth of its size or less, but its
 * profile needs room in the store too. So it may grow to BYTES_PER_BYTE_OF_ROOM times the store's
 * free room.
 */
#define MAX_CAPTURE_SIZE (256 * 1024 * 1024)
#define BYTES_PER_BYTE_OF_ROOM 4
#define NAMES_ALLOWANCE (256 * 1024)

typedef struct
{
  SpJobKind kind;
  SpStoreFile file;
  SpStoreLimits limits;
  GRegex *filter;

  gboolean is_over;
  guint64 max_capture_size;
  SpProfiler *profiler;
  SpCaptureWriter *capture;
  GSource *watch;
  GError *error;
} Job;

static void begin_next (SpScheduler *self);

static void
job_free (gpointer data)
{
  Job *job = data;

  g_free ((char *) job->file.item.id);
  g_free ((char *) job->file.item.tag);
  g_clear_pointer (&job->filter, g_regex_unref);
  g_clear_pointer (&job->capture, sp_capture_writer_unref);
  g_clear_error (&job->error);
  g_free (job);
}

static Job *
get_job (SpScheduler *self)
{
  return g_task_get_task_data (g_queue_peek_head (&self->jobs));
}

/* Takes @error. */
static void
finish_job (SpScheduler *self, gssize result, GError *error)
{
  g_autoptr (GTask) task = g_queue_pop_head (&self->jobs);
  Job *job = g_task_get_task_data (task);

  if (!g_queue_is_empty (&self->jobs))
    begin_next (self);

  if (error != NULL)
    g_task_return_error (task, error);
  else
    g_task_return_int (task, result);

  if (job->kind <= SP_JOB_ONE_SHOT && result > 0)
    g_signal_emit_by_name (self, "collected");
  g_object_notify (G_OBJECT (self), "is-busy");
}

static int
reset (SpStoreWriter *writer, GError **error)
{
  const GPtrArray *files = sp_store_writer_get_files (writer);
  int n_files = (int) files->len;

  while (files->len > 0)
    if (!sp_store_writer_remove (writer, files->pdata[0], error))
      return -1;

  return n_files;
}

static int
store_capture (SpStoreWriter *writer, Job *job, GError **error)
{
  g_autoptr (SpCaptureReader) reader = sp_capture_writer_create_reader (job->capture);

  if (reader == NULL)
    return sp_set_errno_error (error, errno, "cannot read the raw capture") - 1;

  return sp_store_writer_add (writer, &job->limits, &job->file, sp_capture_reader_get_fd (reader),
                              error)
             ? 1
             : -1;
}

/* For a collection this runs twice: before recording, to find how much room there is, and
 * afterwards, to store the raw capture.
 */
static void
work_in_thread (GTask *task, gpointer source_object, gpointer data, GCancellable *cancellable)
{
  SpStoreWriter *writer = SP_SCHEDULER (source_object)->writer;
  Job *job = data;
  GError *error = NULL;
  gssize result;

  if (job->kind == SP_JOB_RESET)
    result = reset (writer, &error);
  else if (job->kind == SP_JOB_PROCESS)
    result = sp_process_raw_captures (writer, &job->limits, job->filter, cancellable, &error);
  else if (job->capture != NULL)
    result = store_capture (writer, job, &error);
  else
    result = (gssize) MIN (sp_store_writer_tidy (writer, &job->limits), MAX_CAPTURE_SIZE);

  if (error != NULL)
    g_task_return_error (task, error);
  else
    g_task_return_int (task, result);
}

static void
work (SpScheduler *self, GAsyncReadyCallback callback)
{
  g_autoptr (GTask) task =
      g_task_new (self, g_task_get_cancellable (g_queue_peek_head (&self->jobs)), callback, NULL);

  g_task_set_check_cancellable (task, FALSE);
  g_task_set_task_data (task, get_job (self), NULL);
  g_task_run_in_thread (task, work_in_thread);
}

static void
on_worked (GObject *object, GAsyncResult *result, gpointer user_data)
{
  GError *error = NULL;
  gssize count = g_task_propagate_int (G_TASK (result), &error);

  finish_job (SP_SCHEDULER (object), count, error);
}

static void
on_notice (SpScheduler *self, const char *text)
{
  g_signal_emit_by_name (self, "notice", text);
}

static void
on_failed (SpScheduler *self, const GError *error)
{
  get_job (self)->error = g_error_copy (error);
}

static void
on_stopped (SpScheduler *self)
{
  Job *job = get_job (self);

  sp_timer_clear (&job->watch);
  g_clear_object (&job->profiler);

  if (job->error != NULL)
    finish_job (self, -1, g_steal_pointer (&job->error));
  else if (job->file.item.start == 0)
    finish_job (self, 0, NULL);
  else
    work (self, on_worked);
}

/* Lists the targets and their descendants as they are now. Between two windows a child may have
 * started, or a pid may have been reused by another process.
 */
static GArray *
list_pids (SpScheduler *self)
{
  GArray *pids = g_array_new (FALSE, FALSE, sizeof (GPid));

  sp_scheduler_follow_new_pids (self);
  for (guint i = 0; i < self->trees->len; i++)
    sp_process_tree_list (self->trees->pdata[i], pids);

  return pids;
}

static void
on_running (SpScheduler *self)
{
  Job *job = get_job (self);
  g_autoptr (GArray) pids = NULL;

  if (!sp_profiler_get_is_running (job->profiler))
    return;

  job->file.item.start = MAX (g_get_real_time (), 1);

  /* A child that began while its parent was being attached has inherited nothing. */
  pids = list_pids (self);
  for (guint i = 0; i < pids->len; i++)
    sp_profiler_add_pid (job->profiler, g_array_index (pids, GPid, i));
}

static gboolean
watch_capture (gpointer user_data)
{
  SpScheduler *self = user_data;
  Job *job = get_job (self);

  if (sp_capture_writer_get_size (job->capture) > job->max_capture_size)
    on_notice (self, "storage exhausted: a window was cut short");
  else if (!g_cancellable_is_cancelled (g_task_get_cancellable (g_queue_peek_head (&self->jobs))))
    return G_SOURCE_CONTINUE;

  sp_profiler_stop (job->profiler);
  return G_SOURCE_REMOVE;
}

static void
describe_window (SpScheduler *self, Job *job)
{
  gint64 now = sp_capture_current_time ();
  guint64 id = 0;

  if (getrandom (&id, sizeof id, 0) != sizeof id)
    id = (guint64) g_random_int () << 32 | g_random_int ();
  job->file.item.id = g_strdup_printf ("%016" G_GINT64_MODIFIER "x", id);
  job->file.item.is_raw = TRUE;
  job->file.steady_time = sp_store_writer_get_steady_time (self->writer);

  sp_capture_writer_add_metadata (job->capture, now, -1, -1, SP_STORE_KEY_HOST, g_get_host_name ());
  for (guint i = 0; self->labels != NULL && self->labels[i] != NULL; i++)
    sp_capture_writer_add_metadata (job->capture, now, -1, -1, SP_STORE_KEY_LABEL, self->labels[i]);
  if (job->filter != NULL)
    sp_capture_writer_add_metadata (job->capture, now, -1, -1, SP_STORE_KEY_FILTER,
                                    g_regex_get_pattern (job->filter));
}

void
sp_scheduler_follow_new_pids (SpScheduler *self)
{
  const GArray *pids = sp_record_options_get_pids (self->options);

  while (self->trees->len < pids->len)
    g_ptr_array_add (self->trees,
                     sp_process_tree_new (g_array_index (pids, GPid, self->trees->len)));
}

static gboolean
begin_window (SpScheduler *self, Job *job, GError **error)
{
  g_autoptr (SpProfiler) profiler = sp_record_options_create_profiler (self->options, error);
  g_autoptr (GArray) pids = list_pids (self);
  const GPid *given;
  guint n_given;

  if (profiler == NULL)
    return FALSE;

  while ((given = sp_profiler_get_pids (profiler, &n_given)) != NULL && n_given > 0)
    sp_profiler_remove_pid (profiler, given[0]);

  if (self->trees->len > 0 && pids->len == 0)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                           "there are no such processes, or they have ended");
      return FALSE;
    }

  if ((job->capture = sp_capture_writer_new (NULL)) == NULL)
    return sp_set_errno_error (error, errno, "cannot create a capture in memory");

  describe_window (self, job);
  job->profiler = g_steal_pointer (&profiler);
  job->watch = sp_timer_add (WATCH_MS, watch_capture, self);
  g_object_set (job->profiler, "delay", 0.0, "duration", self->window, NULL);
  g_signal_connect_swapped (job->profiler, "notice", G_CALLBACK (on_notice), self);
  g_signal_connect_swapped (job->profiler, "failed", G_CALLBACK (on_failed), self);
  g_signal_connect_swapped (job->profiler, "stopped", G_CALLBACK (on_stopped), self);
  g_signal_connect_swapped (job->profiler, "notify::is-running", G_CALLBACK (on_running), self);
  sp_profiler_set_writer (job->profiler, job->capture);

  /* All but one pid are added after the start, when a process that has just ended is only a notice
   * rather than an error.
   */
  for (guint i = 0; i < MIN (pids->len, 1); i++)
    sp_profiler_add_pid (job->profiler, g_array_index (pids, GPid, i));
  sp_profiler_start (job->profiler);
  for (guint i = 1; i < pids->len; i++)
    sp_profiler_add_pid (job->profiler, g_array_index (pids, GPid, i));

  return TRUE;
}

static void
on_tidied (GObject *object, GAsyncResult *result, gpointer user_data)
{
  SpScheduler *self = SP_SCHEDULER (object);
  gssize room = g_task_propagate_int (G_TASK (result), NULL);
  Job *job = get_job (self);
  GError *error = NULL;

  job->max_capture_size =
      MIN ((guint64) room * BYTES_PER_BYTE_OF_ROOM + NAMES_ALLOWANCE, MAX_CAPTURE_SIZE);
  if (room < MIN_ROOM)
    g_set_error_literal (&error, G_IO_ERROR, G_IO_ERROR_NO_SPACE,
                         "storage exhausted: a collection was skipped");

  if (error != NULL || job->is_over ||
      g_cancellable_is_cancelled (g_task_get_cancellable (g_queue_peek_head (&self->jobs))) ||
      !begin_window (self, job, &error))
    finish_job (self, 0, error);
}

static void
begin_next (SpScheduler *self)
{
  Job *job = get_job (self);

  job->limits = self->limits;
  job->filter = self->filter != NULL ? g_regex_ref (self->filter) : NULL;
  work (self, job->kind <= SP_JOB_ONE_SHOT ? on_tidied : on_worked);
}

void
sp_scheduler_enqueue (SpScheduler *self,
                      SpJobKind kind,
                      const char *tag,
                      GCancellable *cancellable,
                      GAsyncReadyCallback callback,
                      gpointer user_data)
{
  GTask *task = g_task_new (self, cancellable, callback, user_data);
  Job *job = g_new0 (Job, 1);

  job->kind = kind;
  job->file.item.tag = g_strdup (tag);
  g_task_set_task_data (task, job, job_free);
  g_queue_push_tail (&self->jobs, task);

  if (self->jobs.length == 1)
    {
      begin_next (self);
      g_object_notify (G_OBJECT (self), "is-busy");
    }
}

void
sp_scheduler_end_periodic_jobs (SpScheduler *self)
{
  for (GList *link = self->jobs.head; link != NULL; link = link->next)
    {
      Job *job = g_task_get_task_data (link->data);

      job->is_over = job->kind == SP_JOB_PERIODIC;
      if (job->is_over && job->profiler != NULL)
        sp_profiler_stop (job->profiler);
    }
}

gboolean
sp_scheduler_has_periodic_job (SpScheduler *self)
{
  for (GList *link = self->jobs.head; link != NULL; link = link->next)
    {
      const Job *job = g_task_get_task_data (link->data);

      if (job->kind == SP_JOB_PERIODIC && !job->is_over)
        return TRUE;
    }

  return FALSE;
}
