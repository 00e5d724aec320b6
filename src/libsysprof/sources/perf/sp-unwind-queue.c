/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/perf/sp-unwind-queue-private.h"

#include <sched.h>

#include "base/sp-limits.h"

/* Threads take jobs by the bundle, so that they seldom write to the same cache line. */
#define BUNDLE_SIZE 16
#define N_BUNDLES 128

/* Waking a thread costs about as much as this many bundles. */
#define BUNDLES_PER_THREAD 4

/* The caller's thread writes all results, and cannot keep up with more. */
#define MAX_THREADS 7

#define FORGET_AFTER_NS (10 * G_GINT64_CONSTANT (1000000000))

typedef struct
{
  SpUnwindJob jobs[BUNDLE_SIZE];
  GArray *addresses; /* of all jobs, each with a spare */
  int is_done;
} Bundle;

struct _SpUnwindQueue
{
  const SpPerfLayout *layout;
  SpUnwinder *unwinder;
  SpRuntimeGuide *runtimes;
  guint max_threads;
  GPtrArray *threads;

  GMutex lock;
  GCond wanted;
  GCond changed;
  guint n_wanted; /* threads that are still to join this run */
  guint n_busy;
  gboolean is_stopping;

  guint n_jobs;
  int next_bundle;
  Bundle bundles[N_BUNDLES];
};

static void
unwind (SpUnwindJob *job,
        SpUnwinder *unwinder,
        const SpPerfLayout *layout,
        const SpPerfRecord *record)
{
  job->n_addresses = sp_perf_stack_build (unwinder, layout, record, job->process, job->addresses,
                                          SP_MAX_STACK_DEPTH - 1, &job->truncated);
  job->lacked_memory = job->record.sample.stack_size > 0 && sp_unwinder_lacked_memory (unwinder);
}

void
sp_unwind_job_run (SpUnwindJob *job, SpUnwinder *unwinder, const SpPerfLayout *layout)
{
  job->weight = MAX (job->bpf.usual, 1);

  if (job->bpf.usual > 0 && job->bpf.deep != 1)
    {
      SpPerfRecord usual = job->record;

      usual.sample.readings.size = job->bpf.usual_size;
      unwind (job, unwinder, layout, &usual);
      if (!job->truncated || (job->weight *= job->bpf.deep) == 0)
        return;
    }

  unwind (job, unwinder, layout, &job->record);
}

static guint
count_jobs (const SpUnwindQueue *self, guint index)
{
  return MIN (self->n_jobs - MIN (self->n_jobs, index * BUNDLE_SIZE), BUNDLE_SIZE);
}

/* Returns FALSE if all bundles are taken. */
static gboolean
run_bundle (SpUnwindQueue *self, SpUnwinder *unwinder)
{
  guint index = g_atomic_int_add (&self->next_bundle, 1), n_used = 0;
  Bundle *bundle;

  if (count_jobs (self, index) == 0)
    return FALSE;

  bundle = &self->bundles[index];
  for (guint i = 0; i < count_jobs (self, index); i++)
    {
      g_array_set_size (bundle->addresses,
                        MAX (bundle->addresses->len, n_used + SP_MAX_STACK_DEPTH));
      bundle->jobs[i].addresses = &g_array_index (bundle->addresses, guint64, n_used);
      sp_unwind_job_run (&bundle->jobs[i], unwinder, self->layout);
      n_used += bundle->jobs[i].n_addresses + 1;
    }

  g_atomic_int_set (&bundle->is_done, TRUE);
  return TRUE;
}

static gpointer
run_thread (gpointer data)
{
  SpUnwindQueue *self = data;
  g_autoptr (SpRuntimeGuide) guide = sp_runtime_guide_new_beside (self->runtimes, NULL);
  g_autoptr (SpUnwinder) unwinder = sp_unwinder_new (NULL, NULL);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  sp_unwinder_set_guide (unwinder, sp_runtime_guide_get_guide (guide));
  while (!self->is_stopping)
    {
      if (self->n_wanted == 0)
        {
          g_cond_wait (&self->wanted, &self->lock);
          continue;
        }

      self->n_wanted--;
      self->n_busy++;
      g_mutex_unlock (&self->lock);
      sp_runtime_guide_forget (guide, self->bundles[0].jobs[0].record.time - FORGET_AFTER_NS);
      while (run_bundle (self, unwinder))
        continue;
      g_mutex_lock (&self->lock);
      self->n_busy--;
      g_cond_signal (&self->changed);
    }

  return NULL;
}

SpUnwindQueue *
sp_unwind_queue_new (SpUnwinder *unwinder, SpRuntimeGuide *runtimes, const SpPerfLayout *layout)
{
  SpUnwindQueue *self = g_new0 (SpUnwindQueue, 1);
  cpu_set_t cpus;

  self->layout = layout;
  self->unwinder = unwinder;
  self->runtimes = runtimes;
  self->max_threads = sched_getaffinity (0, sizeof cpus, &cpus) == 0
                          ? MIN (CPU_COUNT (&cpus) - 1, MAX_THREADS)
                          : MAX_THREADS;
  self->threads = g_ptr_array_new ();
  g_mutex_init (&self->lock);
  g_cond_init (&self->wanted);
  g_cond_init (&self->changed);
  for (guint i = 0; i < N_BUNDLES; i++)
    self->bundles[i].addresses = g_array_new (FALSE, FALSE, sizeof (guint64));
  return self;
}

void
sp_unwind_queue_free (SpUnwindQueue *self)
{
  g_mutex_lock (&self->lock);
  self->is_stopping = TRUE;
  g_cond_broadcast (&self->wanted);
  g_mutex_unlock (&self->lock);

  for (guint i = 0; i < self->threads->len; i++)
    g_thread_join (self->threads->pdata[i]);
  for (guint i = 0; i < N_BUNDLES; i++)
    g_array_unref (self->bundles[i].addresses);

  g_ptr_array_unref (self->threads);
  g_mutex_clear (&self->lock);
  g_cond_clear (&self->wanted);
  g_cond_clear (&self->changed);
  g_free (self);
}

gboolean
sp_unwind_queue_add (SpUnwindQueue *self, const SpUnwindJob *job)
{
  SpUnwindJob *copy = &self->bundles[self->n_jobs / BUNDLE_SIZE].jobs[self->n_jobs % BUNDLE_SIZE];
  SpReadings *readings = &copy->record.sample.readings;

  *copy = *job;
  readings->bytes = g_memdup2 (readings->bytes, readings->size);
  return ++self->n_jobs == N_BUNDLES * BUNDLE_SIZE;
}

static void
wake_threads (SpUnwindQueue *self, guint n_wanted)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  GThread *thread;

  while (self->threads->len < n_wanted &&
         (thread = g_thread_try_new ("sp-perf-helper", run_thread, self, NULL)) != NULL)
    g_ptr_array_add (self->threads, thread);

  self->n_wanted = MIN (n_wanted, self->threads->len);
  for (guint i = 0; i < self->n_wanted; i++)
    g_cond_signal (&self->wanted);
}

/* For when all bundles are taken. */
static void
wait_for_threads (SpUnwindQueue *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->n_wanted = 0;
  while (self->n_busy > 0)
    g_cond_wait (&self->changed, &self->lock);
}

void
sp_unwind_queue_run (SpUnwindQueue *self, SpUnwindJobFunc func, gpointer user_data)
{
  if (self->n_jobs == 0)
    return;

  self->next_bundle = 0;
  wake_threads (self, MIN (self->n_jobs / (BUNDLE_SIZE * BUNDLES_PER_THREAD), self->max_threads));

  for (guint index = 0; count_jobs (self, index) > 0; index++)
    {
      Bundle *bundle = &self->bundles[index];
      guint64 *addresses;

      while (!g_atomic_int_get (&bundle->is_done))
        if (!run_bundle (self, self->unwinder))
          wait_for_threads (self);

      /* The array may have moved as it grew. */
      addresses = &g_array_index (bundle->addresses, guint64, 0);
      for (guint i = 0; i < count_jobs (self, index);
           addresses += bundle->jobs[i++].n_addresses + 1)
        {
          bundle->jobs[i].addresses = addresses;
          func (&bundle->jobs[i], user_data);
          g_free ((gpointer) bundle->jobs[i].record.sample.readings.bytes);
        }

      bundle->is_done = FALSE;
    }

  wait_for_threads (self);
  self->n_jobs = 0;
}
