/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/polling/sp-poller-private.h"

/* The sampler `suspend`: each time the poller checks the threads, it stops those that are running
 * and copies their stacks.
 */

/* A stop takes some ten microseconds, so higher rates would mostly measure the sampler. */
#define MAX_FREQUENCY 5000

/* The durations of stops are counted in a histogram with buckets of STEP_NS. The last bucket also
 * takes all longer stops.
 */
#define STEP_NS 100
#define N_STEPS 20000

typedef struct
{
  SpStopPool *pool;
  guint64 n_stops;
  gint64 longest_stop;
  guint32 steps[N_STEPS];
} Stops;

static void
collect (gpointer data, SpTargetTree *tree)
{
  Stops *self = data;
  SpTargetThread *thread;
  SpStopJob *job;
  gint32 tid;

  while ((job = sp_stop_pool_pop (self->pool)) != NULL)
    {
      if (job->stop.copy != NULL)
        {
          self->n_stops++;
          self->steps[CLAMP (job->stop.duration / STEP_NS, 0, N_STEPS - 1)]++;
          self->longest_stop = MAX (self->longest_stop, job->stop.duration);
        }

      if ((thread = g_hash_table_lookup (tree->threads, GINT_TO_POINTER (job->tid))) != NULL)
        sp_target_thread_finish_stop (thread, &job->stop);
      sp_stop_job_free (job);
    }

  while ((tid = sp_event_writer_take_truncated (tree->event_writer)) != 0)
    if ((thread = g_hash_table_lookup (tree->threads, GINT_TO_POINTER (tid))) != NULL)
      sp_target_thread_stop_in_wait (thread);
}

static void
finish (gpointer data, SpTargetTree *tree)
{
  Stops *self = data;
  guint64 n_shorter = 0;
  guint median = 0;

  collect (self, tree);
  g_clear_pointer (&self->pool, sp_stop_pool_free);
  if (self->n_stops == 0)
    return;

  while (median < N_STEPS - 1 && (n_shorter += self->steps[median]) * 2 < self->n_stops)
    median++;

  sp_recording_add_totals (tree->recording,
                           "stops=%" G_GUINT64_FORMAT "\nstop-median-ns=%" G_GINT64_FORMAT
                           "\nstop-max-ns=%" G_GINT64_FORMAT "\n",
                           self->n_stops, MIN ((gint64) (median + 1) * STEP_NS, self->longest_stop),
                           self->longest_stop);
}

static void
stops_free (gpointer data)
{
  g_clear_pointer (&((Stops *) data)->pool, sp_stop_pool_free);
  g_free (data);
}

static gpointer
create (const SpSamplerConfig *config, SpRecording *recording, const GArray *pids, GError **error)
{
  static const SpPollerMethod method = { collect, finish, NULL, stops_free };
  gint64 period = 1000000000 / MIN (config->frequency, MAX_FREQUENCY);
  gpointer poller;
  Stops *self;

  if (!sp_poller_check_targets (recording, pids, error))
    return NULL;

  self = g_new0 (Stops, 1);
  self->pool = sp_stop_pool_new (sp_recording_get_thread_reader (recording), config->stack_size);
  poller =
      sp_poller_new (config, recording, pids,
                     (SpTargetTree){ .period = period, .pool = self->pool }, &method, self, error);
  if (poller != NULL)
    sp_poller_describe (config, recording, "suspend", period);
  return poller;
}

const SpSampler sp_suspend_sampler = {
  "suspend", create, sp_poller_add_pid, sp_poller_start, sp_poller_stop, sp_poller_free,
};
