/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "collect/sp-scheduler-private.h"

#include "record/sp-timer-private.h"
#include "record/spawn/sp-process-tree-private.h"
#include "sources/sp-record-options-private.h"

/**
 * SpScheduler:
 *
 * Records short windows into a [class@Store], from the thread-default main context.
 *
 * Collections, processing and resets take turns, in the order in which they were asked for. Each
 * holds a reference to the scheduler until it is done.
 *
 * | Property | Default | Meaning |
 * |---|---|---|
 * | `interval` | 60 | Mean seconds from one periodic collection to the next |
 * | `window` | 5 | Seconds that a collection records |
 * | `max-size` | 512 MiB | Bytes that the store never exceeds; 0 for no limit |
 * | `max-age` | 14 days | Seconds after which a profile is dropped; 0 for no limit |
 * | `skip-when-full` | off | At the quota, skip collections instead of dropping old profiles |
 * | `binary-filter` | none | Keep only the programs, and stacks through libraries, that match |
 * | `labels` | none | `KEY=VALUE` strings to store with each profile |
 * | `is-busy` | | Whether any work is under way |
 */

#define MAX_ESCAPED_TAG_LENGTH 160

enum
{
  PROP_INTERVAL = 1,
  PROP_WINDOW,
  PROP_MAX_SIZE,
  PROP_MAX_AGE,
  PROP_SKIP_WHEN_FULL,
  PROP_BINARY_FILTER,
  PROP_LABELS,
  PROP_IS_BUSY,
  N_PROPS
};

G_DEFINE_FINAL_TYPE (SpScheduler, sp_scheduler, G_TYPE_OBJECT)

static void
sp_scheduler_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  SpScheduler *self = SP_SCHEDULER (object);

  switch (id)
    {
    case PROP_INTERVAL:
      g_value_set_double (value, self->interval);
      break;
    case PROP_WINDOW:
      g_value_set_double (value, self->window);
      break;
    case PROP_MAX_SIZE:
      g_value_set_uint64 (value, self->limits.max_size);
      break;
    case PROP_MAX_AGE:
      g_value_set_double (value, self->limits.max_age);
      break;
    case PROP_SKIP_WHEN_FULL:
      g_value_set_boolean (value, self->limits.keeps_old);
      break;
    case PROP_BINARY_FILTER:
      g_value_set_boxed (value, self->filter);
      break;
    case PROP_LABELS:
      g_value_set_boxed (value, self->labels);
      break;
    case PROP_IS_BUSY:
      g_value_set_boolean (value, sp_scheduler_get_is_busy (self));
      break;
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, pspec);
    }
}

static void
sp_scheduler_set_property (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  SpScheduler *self = SP_SCHEDULER (object);

  switch (id)
    {
    case PROP_INTERVAL:
      self->interval = g_value_get_double (value);
      break;
    case PROP_WINDOW:
      self->window = g_value_get_double (value);
      break;
    case PROP_MAX_SIZE:
      self->limits.max_size = g_value_get_uint64 (value);
      break;
    case PROP_MAX_AGE:
      self->limits.max_age = g_value_get_double (value);
      break;
    case PROP_SKIP_WHEN_FULL:
      self->limits.keeps_old = g_value_get_boolean (value);
      break;
    case PROP_BINARY_FILTER:
      g_clear_pointer (&self->filter, g_regex_unref);
      self->filter = g_value_dup_boxed (value);
      break;
    case PROP_LABELS:
      g_strfreev (self->labels);
      self->labels = g_value_dup_boxed (value);
      break;
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, pspec);
    }
}

static void
sp_scheduler_finalize (GObject *object)
{
  SpScheduler *self = SP_SCHEDULER (object);

  sp_timer_clear (&self->timer);
  g_clear_pointer (&self->writer, sp_store_writer_free);
  g_clear_object (&self->options);
  g_clear_pointer (&self->filter, g_regex_unref);
  g_ptr_array_unref (self->trees);
  g_strfreev (self->labels);

  G_OBJECT_CLASS (sp_scheduler_parent_class)->finalize (object);
}

static void
sp_scheduler_class_init (SpSchedulerClass *klass)
{
  const GParamFlags flags = G_PARAM_READWRITE | G_PARAM_CONSTRUCT | G_PARAM_STATIC_STRINGS;
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GParamSpec *properties[N_PROPS] = {
    [PROP_INTERVAL] = g_param_spec_double ("interval", NULL, NULL, 0.001, G_MAXINT, 60, flags),
    [PROP_WINDOW] = g_param_spec_double ("window", NULL, NULL, 0.001, G_MAXINT, 5, flags),
    [PROP_MAX_SIZE] =
        g_param_spec_uint64 ("max-size", NULL, NULL, 0, G_MAXUINT64, 512 << 20, flags),
    [PROP_MAX_AGE] = g_param_spec_double ("max-age", NULL, NULL, 0, G_MAXDOUBLE, 14 * 86400, flags),
    [PROP_SKIP_WHEN_FULL] = g_param_spec_boolean ("skip-when-full", NULL, NULL, FALSE, flags),
    [PROP_BINARY_FILTER] = g_param_spec_boxed ("binary-filter", NULL, NULL, G_TYPE_REGEX, flags),
    [PROP_LABELS] = g_param_spec_boxed ("labels", NULL, NULL, G_TYPE_STRV, flags),
    [PROP_IS_BUSY] = g_param_spec_boolean ("is-busy", NULL, NULL, FALSE,
                                           G_PARAM_READABLE | G_PARAM_STATIC_STRINGS),
  };

  object_class->finalize = sp_scheduler_finalize;
  object_class->get_property = sp_scheduler_get_property;
  object_class->set_property = sp_scheduler_set_property;
  for (guint id = 1; id < N_PROPS; id++)
    g_object_class_install_property (object_class, id, properties[id]);

  /**
   * SpScheduler::collected:
   *
   * A raw capture has been stored, and waits for [method@Scheduler.process].
   */
  g_signal_new ("collected", SP_TYPE_SCHEDULER, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
                0);

  /**
   * SpScheduler::notice:
   * @self: the scheduler
   * @text: one line of plain text
   *
   * Something that was asked for could not be recorded in a window.
   */
  g_signal_new ("notice", SP_TYPE_SCHEDULER, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
                G_TYPE_STRING);

  /**
   * SpScheduler::failed:
   * @self: the scheduler
   * @error: %G_IO_ERROR_NO_SPACE if storage is exhausted, and %G_IO_ERROR_NOT_FOUND if the targets
   *   are gone
   *
   * A periodic collection was skipped or lost. The next one is still scheduled.
   */
  g_signal_new ("failed", SP_TYPE_SCHEDULER, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
                G_TYPE_ERROR);
}

static void
sp_scheduler_init (SpScheduler *self)
{
  self->trees = g_ptr_array_new_with_free_func ((GDestroyNotify) sp_process_tree_free);
}

/**
 * sp_scheduler_new:
 * @path: (type filename): the directory of the store, which is made if need be
 * @options: what to record. Their processes are followed with all descendants. They must have no
 *   command; their delay and duration are ignored
 * @error: %G_IO_ERROR_BUSY if another scheduler has the store
 *
 * Returns: (transfer full): a scheduler with nothing scheduled, or %NULL
 */
SpScheduler *
sp_scheduler_new (const char *path, SpRecordOptions *options, GError **error)
{
  g_autoptr (SpScheduler) self = NULL;
  g_auto (GStrv) command = NULL;

  g_return_val_if_fail (path != NULL, NULL);
  g_return_val_if_fail (SP_IS_RECORD_OPTIONS (options), NULL);

  g_object_get (options, "command", &command, NULL);
  g_return_val_if_fail (command == NULL || command[0] == NULL, NULL);

  self = g_object_new (SP_TYPE_SCHEDULER, NULL);
  self->options = g_object_ref (options);
  if ((self->writer = sp_store_writer_new (path, error)) == NULL)
    return NULL;

  sp_scheduler_follow_new_pids (self);
  return g_steal_pointer (&self);
}

/**
 * sp_scheduler_get_store:
 * @self: a scheduler
 *
 * Returns: (transfer none): its store
 */
SpStore *
sp_scheduler_get_store (SpScheduler *self)
{
  g_return_val_if_fail (SP_IS_SCHEDULER (self), NULL);

  return sp_store_writer_get_store (self->writer);
}

/**
 * sp_scheduler_get_sampler:
 * @self: a scheduler
 *
 * Returns: the best sampler that the options and this process allow: `perf` or `suspend`
 */
const char *
sp_scheduler_get_sampler (SpScheduler *self)
{
  g_return_val_if_fail (SP_IS_SCHEDULER (self), NULL);

  return sp_record_options_choose_sampler (self->options);
}

/**
 * sp_scheduler_get_is_scheduled:
 * @self: a scheduler
 *
 * Returns: whether periodic collections are scheduled
 */
gboolean
sp_scheduler_get_is_scheduled (SpScheduler *self)
{
  g_return_val_if_fail (SP_IS_SCHEDULER (self), FALSE);

  return self->timer != NULL;
}

/**
 * sp_scheduler_get_is_busy:
 * @self: a scheduler
 *
 * Returns: whether a collection, processing or a reset is under way
 */
gboolean
sp_scheduler_get_is_busy (SpScheduler *self)
{
  g_return_val_if_fail (SP_IS_SCHEDULER (self), FALSE);

  return self->jobs.length > 0;
}

static void
on_periodic_done (GObject *object, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GError) error = NULL;

  if (g_task_propagate_int (G_TASK (result), &error) < 0)
    g_signal_emit_by_name (object, "failed", error);
}

/* The pauses between windows are random, or a job that keeps time with them would be seen always or
 * never. A collection that is due while the last one still runs follows it at once.
 */
static gboolean
on_due (gpointer user_data)
{
  SpScheduler *self = user_data;
  gint64 now = g_get_monotonic_time (), step = (gint64) (self->interval * G_USEC_PER_SEC);
  double mean_pause;

  if (sp_scheduler_has_periodic_job (self))
    {
      g_source_set_ready_time (self->timer, now + MIN (step, G_USEC_PER_SEC) / 20);
      return G_SOURCE_CONTINUE;
    }

  mean_pause = MAX (self->interval - self->window, 0) * G_USEC_PER_SEC;
  g_source_set_ready_time (self->timer,
                           now + step + (gint64) (mean_pause * g_random_double_range (-1, 1)));
  sp_scheduler_enqueue (self, SP_JOB_PERIODIC, NULL, NULL, on_periodic_done, NULL);
  return G_SOURCE_CONTINUE;
}

/**
 * sp_scheduler_schedule_periodic:
 * @self: a scheduler
 * @error: %G_IO_ERROR_PENDING if that is scheduled already, or what is wrong with the options
 *
 * Records a window now, and then one every interval on average, with random pauses between them.
 *
 * Returns: whether it is scheduled
 */
gboolean
sp_scheduler_schedule_periodic (SpScheduler *self, GError **error)
{
  g_return_val_if_fail (SP_IS_SCHEDULER (self), FALSE);

  if (self->timer != NULL)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_PENDING,
                           "periodic collection is already scheduled");
      return FALSE;
    }

  if (!sp_record_options_validate (self->options, error))
    return FALSE;

  self->timer = sp_wakeup_add (on_due, self);
  sp_wakeup_trigger (self->timer);
  return TRUE;
}

/**
 * sp_scheduler_terminate_periodic:
 * @self: a scheduler
 * @error: %G_IO_ERROR_NOT_INITIALIZED if nothing is scheduled
 *
 * Returns at once. A periodic window that is under way is ended, and is stored afterwards.
 *
 * Returns: whether anything was scheduled
 */
gboolean
sp_scheduler_terminate_periodic (SpScheduler *self, GError **error)
{
  g_return_val_if_fail (SP_IS_SCHEDULER (self), FALSE);

  if (self->timer == NULL)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_NOT_INITIALIZED,
                           "no periodic collection is scheduled");
      return FALSE;
    }

  sp_timer_clear (&self->timer);
  sp_scheduler_end_periodic_jobs (self);
  return TRUE;
}

/**
 * sp_scheduler_one_shot:
 * @self: a scheduler
 * @tag: a short text to find it by. The quota never drops a tagged profile
 * @cancellable: (nullable): ends the window early. What it has by then is kept
 * @callback: called once the raw capture is stored
 * @user_data: for @callback
 *
 * Records one window now, or after the one that is under way.
 */
void
sp_scheduler_one_shot (SpScheduler *self,
                       const char *tag,
                       GCancellable *cancellable,
                       GAsyncReadyCallback callback,
                       gpointer user_data)
{
  g_autofree char *escaped = NULL;

  g_return_if_fail (SP_IS_SCHEDULER (self));
  g_return_if_fail (tag != NULL);

  escaped = g_uri_escape_string (tag, NULL, FALSE);
  if (*tag != 0 && strlen (escaped) <= MAX_ESCAPED_TAG_LENGTH && g_utf8_validate (tag, -1, NULL))
    sp_scheduler_enqueue (self, SP_JOB_ONE_SHOT, tag, cancellable, callback, user_data);
  else
    g_task_report_new_error (
        self, callback, user_data, NULL, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
        "a tag must be UTF-8, not empty, and at most %d letters or digits long",
        MAX_ESCAPED_TAG_LENGTH);
}

/**
 * sp_scheduler_one_shot_finish:
 * @self: a scheduler
 * @result: what the callback was given
 * @error: as for [signal@Scheduler::failed]
 *
 * Returns: whether the window was recorded and stored
 */
gboolean
sp_scheduler_one_shot_finish (SpScheduler *self, GAsyncResult *result, GError **error)
{
  g_return_val_if_fail (g_task_is_valid (result, self), FALSE);

  return g_task_propagate_int (G_TASK (result), error) >= 0;
}

/**
 * sp_scheduler_process:
 * @self: a scheduler
 * @cancellable: (nullable): a cancellable
 * @callback: (nullable): called when it is done
 * @user_data: for @callback
 *
 * Turns the raw captures into compact, named, compressed profiles. Each is deleted once its
 * profile is safely written.
 */
void
sp_scheduler_process (SpScheduler *self,
                      GCancellable *cancellable,
                      GAsyncReadyCallback callback,
                      gpointer user_data)
{
  g_return_if_fail (SP_IS_SCHEDULER (self));

  sp_scheduler_enqueue (self, SP_JOB_PROCESS, NULL, cancellable, callback, user_data);
}

/**
 * sp_scheduler_process_finish:
 * @self: a scheduler
 * @result: what the callback was given
 * @error: the first failure. The other raw captures have been tried
 *
 * Returns: how many profiles were made, or -1
 */
int
sp_scheduler_process_finish (SpScheduler *self, GAsyncResult *result, GError **error)
{
  g_return_val_if_fail (g_task_is_valid (result, self), -1);

  return (int) g_task_propagate_int (G_TASK (result), error);
}

/**
 * sp_scheduler_reset:
 * @self: a scheduler
 * @cancellable: (nullable): a cancellable
 * @callback: (nullable): called when it is done
 * @user_data: for @callback
 *
 * Deletes every raw capture and profile.
 */
void
sp_scheduler_reset (SpScheduler *self,
                    GCancellable *cancellable,
                    GAsyncReadyCallback callback,
                    gpointer user_data)
{
  g_return_if_fail (SP_IS_SCHEDULER (self));

  sp_scheduler_enqueue (self, SP_JOB_RESET, NULL, cancellable, callback, user_data);
}

/**
 * sp_scheduler_reset_finish:
 * @self: a scheduler
 * @result: what the callback was given
 * @error: why a file is still there
 *
 * Returns: how many were deleted, or -1
 */
int
sp_scheduler_reset_finish (SpScheduler *self, GAsyncResult *result, GError **error)
{
  return sp_scheduler_process_finish (self, result, error);
}
