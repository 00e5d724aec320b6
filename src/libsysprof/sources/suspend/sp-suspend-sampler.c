/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "record/sp-process-tree-private.h"
#include "record/sp-time-slice-private.h"
#include "record/sp-timer-private.h"
#include "sources/sp-sampler-private.h"
#include "sources/suspend/sp-target-finder-private.h"

/* A stop takes some ten microseconds, so higher rates would mostly measure the sampler. */
#define MAX_FREQUENCY 5000

#define SECOND G_GINT64_CONSTANT (1000000000)
#define SUBMIT_NS (5 * SECOND / 1000)
#define FLUSH_NS (SECOND / 2)

/* The durations of stops are counted in steps. The last one has all that are longer. */
#define STEP_NS 100
#define N_STEPS 20000

typedef struct
{
  SpTargetTree tree;
  SpTargetFinder finder;
  GThread *thread;

  GMutex lock;
  GCond cond;
  GArray *new_pids;
  gboolean sampling;
  gboolean stopping;
  GSource *done;

  guint64 n_stops;
  gint64 longest_stop;
  guint32 stops[N_STEPS];
} SpSuspendSampler;

static void sampler_free (gpointer state);

static void
collect_stops (SpSuspendSampler *self)
{
  SpTargetThread *thread;
  SpStopJob *job;
  gint32 tid;

  while ((job = sp_stop_pool_pop (self->tree.pool)) != NULL)
    {
      if (job->stop.copy != NULL)
        {
          self->n_stops++;
          self->stops[CLAMP (job->stop.duration / STEP_NS, 0, N_STEPS - 1)]++;
          self->longest_stop = MAX (self->longest_stop, job->stop.duration);
        }

      if ((thread = g_hash_table_lookup (self->tree.threads, GINT_TO_POINTER (job->tid))) != NULL)
        sp_target_thread_finish_stop (thread, &job->stop);
      sp_stop_job_free (job);
    }

  while ((tid = sp_suspend_scribe_take_truncated (self->tree.scribe)) != 0)
    if ((thread = g_hash_table_lookup (self->tree.threads, GINT_TO_POINTER (tid))) != NULL)
      sp_target_thread_stop_in_wait (thread);
}

/* Returns whether the process has ended. */
static gboolean
visit (SpTargetProcess *process, gint64 now, gboolean sampling)
{
  if ((process->has_run || process->held->len > 0 || !sampling) && now >= process->next_survey)
    sp_target_process_survey (process, now);

  for (guint i = process->threads->len; sampling && i-- > 0;)
    if (!sp_target_thread_look (process->threads->pdata[i], now))
      g_ptr_array_remove_index_fast (process->threads, i);

  /* A thread that execs takes the place of the main one. */
  if (process->threads->len == 0)
    sp_target_process_list_threads (process);
  if (process->threads->len > 0)
    return FALSE;

  sp_target_process_finish (process, now, TRUE);
  return TRUE;
}

static void
tick (SpSuspendSampler *self, gint64 now, gboolean sampling)
{
  GHashTableIter iter;
  gpointer process;

  collect_stops (self);
  sp_target_finder_update (&self->finder, now);

  g_hash_table_iter_init (&iter, self->tree.processes);
  while (g_hash_table_iter_next (&iter, NULL, &process))
    if (visit (process, now, sampling))
      g_hash_table_iter_remove (&iter);
}

static void
write_totals (SpSuspendSampler *self)
{
  /* The accounts in /proc/PID/stat are each rounded to a tick. */
  gint64 by_ticks = ((gint64) self->tree.root_ticks - 2) * (SECOND / sysconf (_SC_CLK_TCK));
  guint64 n_shorter = 0;
  guint median = 0;

  sp_recording_set_cpu_time (self->tree.recording, MAX (self->tree.cpu_time, by_ticks));
  if (self->n_stops == 0)
    return;

  while (median < N_STEPS - 1 && (n_shorter += self->stops[median]) * 2 < self->n_stops)
    median++;

  sp_recording_add_totals (self->tree.recording,
                           "stops=%" G_GUINT64_FORMAT "\nstop-median-ns=%" G_GINT64_FORMAT
                           "\nstop-max-ns=%" G_GINT64_FORMAT "\n",
                           self->n_stops, MIN ((gint64) (median + 1) * STEP_NS, self->longest_stop),
                           self->longest_stop);
}

static void
finish (SpSuspendSampler *self)
{
  gint64 now = sp_capture_current_time ();
  GHashTableIter iter;
  gpointer value;

  collect_stops (self);
  g_clear_pointer (&self->tree.pool, sp_stop_pool_free);

  for (g_hash_table_iter_init (&iter, self->tree.processes);
       g_hash_table_iter_next (&iter, NULL, &value); g_hash_table_iter_remove (&iter))
    {
      SpTargetProcess *process = value;

      for (guint i = 0; i < process->threads->len; i++)
        sp_target_thread_cut_span (process->threads->pdata[i]);
      sp_target_process_survey (process, now);
      sp_target_process_finish (process, now,
                                !sp_pid_is_alive (process->pid, &process->start_time));
    }

  g_clear_pointer (&self->tree.scribe, sp_suspend_scribe_free);
  write_totals (self);
}

static void
add_roots (SpSuspendSampler *self, gint64 now, const GArray *pids)
{
  for (guint i = 0; i < pids->len; i++)
    if (!g_hash_table_contains (self->tree.processes,
                                GINT_TO_POINTER (g_array_index (pids, GPid, i))))
      sp_target_process_new (&self->tree, now, g_array_index (pids, GPid, i), 0);

  /* The tracker takes no sample from before it has read the process. */
  if (pids->len > 0)
    sp_suspend_scribe_submit (self->tree.scribe);
}

static gpointer
schedule_thread (gpointer data)
{
  SpSuspendSampler *self = data;
  gint64 period = self->tree.period, due = sp_capture_current_time ();
  gint64 submitted_at = due, flushed_at = due, cpu_time = 0, work;

  sp_ask_for_short_slice ();
  prctl (PR_SET_TIMERSLACK, 1);

  g_mutex_lock (&self->lock);
  while (!self->stopping)
    {
      g_autoptr (GArray) pids = self->new_pids;
      gboolean sampling = self->sampling;
      gint64 now = sp_capture_current_time ();

      self->new_pids = g_array_new (FALSE, FALSE, sizeof (GPid));
      g_mutex_unlock (&self->lock);

      add_roots (self, now, pids);
      tick (self, now, sampling);

      if (now - flushed_at >= FLUSH_NS)
        sp_suspend_scribe_add (self->tree.scribe,
                               &(SpNote){ SP_NOTE_FLUSH, .time = flushed_at = now });
      if (now - submitted_at >= SUBMIT_NS)
        {
          submitted_at = now;
          sp_suspend_scribe_submit (self->tree.scribe);
        }

      /* Ticks stay on one grid. Some are left out so as to rest for as long as this one worked.
       * Time in which it waited for a CPU or a disk is a gap in the samples already.
       */
      work = sp_read_own_cpu_time () - cpu_time;
      cpu_time += work;
      due += ((sp_capture_current_time () + work - due) / period + 1) * period;

      g_mutex_lock (&self->lock);
      while (!self->stopping && g_cond_wait_until (&self->cond, &self->lock, due / 1000 + 1))
        continue;
    }
  g_mutex_unlock (&self->lock);

  finish (self);
  if (self->done != NULL)
    sp_wakeup_trigger (self->done);
  return NULL;
}

static gboolean
check_targets (SpRecording *recording, const GArray *pids, GError **error)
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

static void
describe (const SpSamplerConfig *config, SpRecording *recording, guint frequency)
{
  g_autofree char *text = g_strdup_printf (
      "sampler=suspend\nevent=cpu-clock\nfrequency=%u\nperiod-ns=%" G_GINT64_FORMAT
      "\nunwind=%s\nstack-size=%u\n",
      frequency, SECOND / frequency, config->frame_pointers ? "fp" : "auto", config->stack_size);

  sp_recording_describe (recording, config->follows_only ? "sampler=none\n" : text);
  if (frequency < config->frequency)
    sp_recording_add_notice (recording, "Sampling at %u Hz, the most that the suspend sampler does",
                             frequency);
}

static gpointer
sampler_create (const SpSamplerConfig *config,
                SpRecording *recording,
                const GArray *pids,
                GError **error)
{
  guint frequency = MIN (config->frequency, MAX_FREQUENCY);
  struct rlimit descriptors = { 0 };
  SpSuspendSampler *self;

  if (!check_targets (recording, pids, error))
    return NULL;

  getrlimit (RLIMIT_NOFILE, &descriptors);
  self = g_new0 (SpSuspendSampler, 1);
  self->tree = (SpTargetTree){
    .recording = sp_recording_ref (recording),
    .scribe = sp_suspend_scribe_new (recording, config->frame_pointers, error),
    .pool = sp_stop_pool_new (config->stack_size),
    .period = SECOND / frequency,
    .stack_size = config->stack_size,
    .processes = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) sp_target_process_free),
    .threads = g_hash_table_new (NULL, NULL),
    .n_spare_fds = MIN (descriptors.rlim_cur / 4, G_MAXINT),
  };
  self->new_pids = g_array_new (FALSE, FALSE, sizeof (GPid));
  g_mutex_init (&self->lock);
  g_cond_init (&self->cond);
  sp_target_finder_init (&self->finder, &self->tree);

  /* A spawned command has to be seen before its exec. */
  if (self->tree.scribe != NULL)
    {
      add_roots (self, sp_capture_current_time (), pids);
      self->thread = g_thread_try_new ("sp-suspend", schedule_thread, self, error);
    }

  if (self->thread == NULL)
    g_clear_pointer (&self, sampler_free);
  else
    describe (config, recording, frequency);
  return self;
}

static void
sampler_add_pid (gpointer state, GPid pid)
{
  SpSuspendSampler *self = state;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  g_autoptr (GError) error = NULL;

  if (sp_check_traceable (pid, &error))
    g_array_append_val (self->new_pids, pid);
  else
    sp_recording_add_notice (self->tree.recording, "%s", error->message);
}

static void
sampler_start (gpointer state)
{
  SpSuspendSampler *self = state;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->sampling = TRUE;
}

static void
sampler_stop (gpointer state, GSource *done)
{
  SpSuspendSampler *self = state;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (self->stopping)
    return;

  self->stopping = TRUE;
  self->done = done;
  g_cond_signal (&self->cond);
}

static void
sampler_free (gpointer state)
{
  SpSuspendSampler *self = state;

  sampler_stop (self, NULL);
  g_clear_pointer (&self->thread, g_thread_join);

  sp_timer_clear (&self->done);
  sp_target_finder_clear (&self->finder);
  g_hash_table_unref (self->tree.processes);
  g_hash_table_unref (self->tree.threads);
  g_clear_pointer (&self->tree.pool, sp_stop_pool_free);
  g_clear_pointer (&self->tree.scribe, sp_suspend_scribe_free);
  sp_recording_unref (self->tree.recording);
  g_array_unref (self->new_pids);
  g_mutex_clear (&self->lock);
  g_cond_clear (&self->cond);
  g_free (self);
}

const SpSampler sp_suspend_sampler = {
  "suspend", sampler_create, sampler_add_pid, sampler_start, sampler_stop, sampler_free,
};
