/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/polling/sp-poller-private.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "process/sp-cpu-clock-private.h"
#include "record/sp-time-slice-private.h"
#include "record/sp-timer-private.h"
#include "record/spawn/sp-process-tree-private.h"
#include "sources/polling/sp-target-finder-private.h"

#define SECOND G_GINT64_CONSTANT (1000000000)
#define SUBMIT_PERIODS 5
/* While stacks are previewed, the samples are also collected this often between the looks. */
#define PREVIEW_INTERVAL_NS (SECOND / 500)
#define PREVIEW_PATIENCE_NS (SECOND / 20)
/* The pause after trying to catch a short wait, which keeps that under 1% of a CPU. */
#define CATCH_INTERVAL_NS (SECOND / 40)
#define FLUSH_NS (SECOND / 2)
#define MAX_FLUSH_LAG_NS (10 * SECOND)

typedef struct
{
  SpTargetTree tree;
  SpTargetFinder finder;
  const SpPollerMethod *method;
  gpointer method_data;
  GThread *thread;

  GMutex lock;
  GCond cond;
  GArray *new_pids;
  gboolean sampling;
  gboolean stopping;
  GSource *done;

  /* The thread's own. */
  gint64 submitted_at;
  gint64 hurries_until;
  gint64 next_catch;
} SpPoller;

/* Returns whether the process has ended. */
static gboolean
visit (SpTargetProcess *process, gint64 now, gboolean sampling)
{
  gboolean is_stale = !process->is_traced && (process->has_run || !sampling);

  if ((is_stale || process->held->len > 0) && now >= process->next_rescan)
    sp_target_process_rescan (process, now);

  /* The tracer samples it, so the looks are only for its waits. */
  sampling &= !process->is_traced || process->tree->descriptors != NULL;
  for (guint i = process->threads->len; sampling && i-- > 0;)
    if (!sp_target_thread_look (process->threads->pdata[i], now))
      g_ptr_array_remove_index_fast (process->threads, i);

  /* The tracer reports its end. */
  if (process->is_traced)
    return FALSE;

  /* A thread that execs takes the place of the main one. */
  if (process->threads->len == 0)
    sp_target_process_list_threads (process);
  if (process->threads->len > 0)
    return FALSE;

  sp_target_process_finish (process, now, TRUE);
  return TRUE;
}

static void
follow_hints (SpTargetTree *tree)
{
  SpWriterHint hint;
  gint32 pid;

  while ((hint = sp_event_writer_take_hint (tree->event_writer, &pid)) != SP_WRITER_HINT_NONE)
    {
      SpTargetProcess *process = g_hash_table_lookup (tree->processes, GINT_TO_POINTER (pid));

      if (process == NULL)
        continue;

      if (hint == SP_WRITER_HINT_RESCAN)
        process->next_rescan = MIN (process->next_rescan, process->earliest_rescan);
      else if (!process->is_previewed && process->is_traced && tree->tracer != NULL)
        sp_tracer_link_hurry (tree->tracer, pid);
      process->is_previewed |= hint == SP_WRITER_HINT_PREVIEW;
    }
}

/* The suspend sampler has no time for this between its ticks, and ten times as many looks. */
static void
catch_short_wait (SpPoller *self, gint64 now)
{
  SpTargetThread *neediest = NULL;
  gint64 most = self->tree.period;
  GHashTableIter iter;
  gpointer thread;

  if (self->tree.descriptors == NULL || self->tree.pool != NULL || now < self->next_catch)
    return;

  for (g_hash_table_iter_init (&iter, self->tree.threads);
       g_hash_table_iter_next (&iter, NULL, &thread);)
    if (sp_target_thread_get_uncaught (thread) > most)
      most = sp_target_thread_get_uncaught (neediest = thread);

  if (neediest == NULL)
    return;

  sp_target_thread_catch_wait (neediest);
  self->next_catch = now + CATCH_INTERVAL_NS;
}

static void
tick (SpPoller *self, gint64 now, gboolean sampling)
{
  GHashTableIter iter;
  gpointer process;

  follow_hints (&self->tree);
  self->method->collect (self->method_data, &self->tree);
  sp_target_finder_update (&self->finder, now);

  g_hash_table_iter_init (&iter, self->tree.processes);
  while (g_hash_table_iter_next (&iter, NULL, &process))
    if (visit (process, now, sampling))
      g_hash_table_iter_remove (&iter);

  catch_short_wait (self, now);
}

static void
finish (SpPoller *self)
{
  GHashTableIter iter;
  gpointer value;
  gint64 now;

  self->method->finish (self->method_data, &self->tree);
  now = sp_capture_current_time ();

  for (g_hash_table_iter_init (&iter, self->tree.processes);
       g_hash_table_iter_next (&iter, NULL, &value); g_hash_table_iter_remove (&iter))
    {
      SpTargetProcess *process = value;

      for (guint i = 0; i < process->threads->len; i++)
        sp_target_thread_cut_span (process->threads->pdata[i]);
      sp_target_process_rescan (process, now);
      sp_target_process_finish (process, now,
                                !sp_pid_is_alive (process->pid, &process->start_time));
    }

  g_clear_pointer (&self->tree.event_writer, sp_event_writer_free);
}

/* Goes on after a failure, and gives the first. */
static gboolean
add_roots (SpPoller *self, gint64 now, const GArray *pids, GError **error)
{
  gboolean added_all = TRUE;

  for (guint i = 0; i < pids->len; i++)
    added_all &= sp_target_tree_add_root (&self->tree, now, g_array_index (pids, GPid, i),
                                          added_all ? error : NULL);

  /* The tracker takes no sample from before it has read the process. */
  if (pids->len > 0)
    sp_event_writer_submit (self->tree.event_writer);
  return added_all;
}

/* A flush says that all samples up to its time have been passed on. The CPU time of one that is
 * still held would otherwise be written as not sampled.
 */
static void
flush (SpPoller *self, gint64 now)
{
  gint64 time = now;
  GHashTableIter iter;
  gpointer value;

  for (g_hash_table_iter_init (&iter, self->tree.processes);
       g_hash_table_iter_next (&iter, NULL, &value);)
    {
      const GArray *held = ((SpTargetProcess *) value)->held;

      for (guint i = 0; i < held->len; i++)
        if (g_array_index (held, SpPollerEvent, i).type == SP_POLLER_EVENT_SAMPLE)
          time = MIN (time, g_array_index (held, SpPollerEvent, i).time);
    }

  sp_event_writer_add (
      self->tree.event_writer,
      &(SpPollerEvent){ SP_POLLER_EVENT_FLUSH, .time = MAX (time, now - MAX_FLUSH_LAG_NS) });
}

static void
submit_if_due (SpPoller *self, gint64 now)
{
  if (self->tree.has_previews)
    self->hurries_until = now + PREVIEW_PATIENCE_NS;
  else if (!self->tree.has_new_maps &&
           now - self->submitted_at < SUBMIT_PERIODS * self->tree.period)
    return;

  self->tree.has_previews = self->tree.has_new_maps = FALSE;
  self->submitted_at = now;
  sp_event_writer_submit (self->tree.event_writer);
}

/* Call it with the lock held. */
static void
rest_until (SpPoller *self, gint64 due)
{
  gint64 now;

  while (!self->stopping && (now = sp_capture_current_time ()) < due)
    {
      gint64 end = now < self->hurries_until ? MIN (now + PREVIEW_INTERVAL_NS, due) : due;

      if (g_cond_wait_until (&self->cond, &self->lock, end / 1000 + 1) || end == due)
        continue;

      g_mutex_unlock (&self->lock);
      self->method->collect (self->method_data, &self->tree);
      submit_if_due (self, end);
      g_mutex_lock (&self->lock);
    }
}

static gpointer
schedule_thread (gpointer data)
{
  SpPoller *self = data;
  gint64 period = self->tree.period, due = sp_capture_current_time ();
  gint64 flushed_at = due, cpu_time = 0, work;

  sp_ask_for_short_slice ();
  prctl (PR_SET_TIMERSLACK, 1);

  g_mutex_lock (&self->lock);
  while (!self->stopping)
    {
      g_autoptr (GArray) pids = self->new_pids;
      g_autoptr (GError) error = NULL;
      gboolean sampling = self->sampling;
      gint64 now = sp_capture_current_time ();

      self->new_pids = g_array_new (FALSE, FALSE, sizeof (GPid));
      g_mutex_unlock (&self->lock);

      if (!add_roots (self, now, pids, &error))
        sp_recording_add_notice (self->tree.recording, "%s", error->message);
      tick (self, now, sampling);

      if (now - flushed_at >= FLUSH_NS)
        flush (self, flushed_at = now);
      submit_if_due (self, now);

      /* Ticks stay on one grid. Some are left out so as to rest for as long as this one worked.
       * Time in which it waited for a CPU or a disk is a gap in the samples already.
       */
      work = sp_read_own_cpu_time () - cpu_time;
      cpu_time += work;
      due += ((sp_capture_current_time () + work - due) / period + 1) * period;

      g_mutex_lock (&self->lock);
      rest_until (self, due);
    }
  g_mutex_unlock (&self->lock);

  finish (self);
  if (self->done != NULL)
    sp_wakeup_trigger (self->done);
  return NULL;
}

gboolean
sp_poller_check_targets (SpRecording *recording, const GArray *pids, GError **error)
{
  const SpTargets *targets = sp_recording_get_targets (recording);
  g_autoptr (GArray) members = sp_targets_list_processes (targets);
  g_autoptr (GError) first_error = NULL;
  gboolean has_any = pids->len > 0;

  for (guint i = 0; i < pids->len; i++)
    if (!sp_check_traceable (g_array_index (pids, GPid, i), error))
      return FALSE;

  for (guint i = 0; i < members->len && !has_any; i++)
    if (g_array_index (members, gint32, i) != getpid ())
      has_any = sp_check_traceable (g_array_index (members, gint32, i),
                                    first_error == NULL ? &first_error : NULL);

  if (!has_any && first_error != NULL)
    {
      g_propagate_error (error, g_steal_pointer (&first_error));
      return FALSE;
    }

  if (members->len > 0 && geteuid () != 0)
    sp_recording_add_notice (recording, "Recording only your own processes; the others need root");
  return TRUE;
}

void
sp_poller_describe (const SpSamplerConfig *config,
                    SpRecording *recording,
                    const char *name,
                    gint64 period)
{
  guint frequency = SECOND / period;
  g_autofree char *text =
      g_strdup_printf ("sampler=%s\nevent=cpu-clock\nfrequency=%u\nperiod-ns=%" G_GINT64_FORMAT
                       "\nunwind=%s\nstack-size=%u\n%s",
                       name, frequency, period, config->frame_pointers ? "fp" : "auto",
                       config->stack_size, config->off_cpu ? "waits=sampled\n" : "");

  sp_recording_describe (recording, config->follows_only ? "sampler=none\n" : text);
  if (config->follows_only)
    return;

  sp_cpu_account_set_period (sp_recording_lock_account (recording), period, FALSE);
  sp_recording_unlock_tracker (recording);

  if (frequency < config->frequency && config->frequency != SP_SAMPLER_DEFAULT_FREQUENCY)
    sp_recording_add_notice (recording, "Sampling at %u Hz, the most that the %s sampler does",
                             frequency, name);
}

gpointer
sp_poller_new (const SpSamplerConfig *config,
               SpRecording *recording,
               const GArray *pids,
               SpTargetTree tree,
               const SpPollerMethod *method,
               gpointer data,
               GError **error)
{
  SpPoller *self = g_new0 (SpPoller, 1);
  struct rlimit descriptors = { 0 };

  getrlimit (RLIMIT_NOFILE, &descriptors);
  tree.recording = sp_recording_ref (recording);
  tree.event_writer = sp_event_writer_new (recording, config->frame_pointers, error);
  tree.stack_size = config->stack_size;
  tree.descriptors = config->off_cpu && !config->follows_only ? sp_descriptors_new () : NULL;
  tree.processes =
      g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) sp_target_process_free);
  tree.threads = g_hash_table_new (NULL, NULL);
  tree.n_spare_fds = MIN (descriptors.rlim_cur / 4, G_MAXINT);

  self->tree = tree;
  self->method = method;
  self->method_data = data;
  self->new_pids = g_array_new (FALSE, FALSE, sizeof (GPid));
  g_mutex_init (&self->lock);
  g_cond_init (&self->cond);
  sp_target_finder_init (&self->finder, &self->tree);

  /* A spawned command has to be seen before its exec. */
  if (tree.event_writer != NULL && add_roots (self, sp_capture_current_time (), pids, error))
    self->thread = g_thread_try_new ("sp-poll", schedule_thread, self, error);

  if (self->thread == NULL)
    g_clear_pointer (&self, sp_poller_free);
  return self;
}

void
sp_poller_add_pid (gpointer state, GPid pid)
{
  SpPoller *self = state;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  g_autoptr (GError) error = NULL;

  if (sp_check_traceable (pid, &error))
    g_array_append_val (self->new_pids, pid);
  else
    sp_recording_add_notice (self->tree.recording, "%s", error->message);
}

void
sp_poller_start (gpointer state)
{
  SpPoller *self = state;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->sampling = TRUE;
  if (self->method->start != NULL)
    self->method->start (self->method_data);
}

void
sp_poller_stop (gpointer state, GSource *done)
{
  SpPoller *self = state;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (self->stopping)
    return;

  self->stopping = TRUE;
  self->done = done;
  g_cond_signal (&self->cond);
}

void
sp_poller_free (gpointer state)
{
  SpPoller *self = state;

  sp_poller_stop (self, NULL);
  g_clear_pointer (&self->thread, g_thread_join);

  sp_timer_clear (&self->done);
  sp_target_finder_clear (&self->finder);
  g_hash_table_unref (self->tree.processes);
  g_hash_table_unref (self->tree.threads);
  g_clear_pointer (&self->tree.descriptors, sp_descriptors_free);
  self->method->free (self->method_data);
  g_clear_pointer (&self->tree.event_writer, sp_event_writer_free);
  sp_recording_unref (self->tree.recording);
  g_array_unref (self->new_pids);
  g_mutex_clear (&self->lock);
  g_cond_clear (&self->cond);
  g_free (self);
}
