/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/suspend/sp-stop-pool-private.h"

#include <sched.h>
#include <signal.h>

#include "base/sp-broker-private.h"
#include "base/sp-regular-file-private.h"
#include "record/sp-time-slice-private.h"
#include "sources/suspend/sp-job-control-private.h"

#define MAX_WORKERS 256
#define SHUTDOWN_USEC (200 * 1000)

/* Shared with the threads, which may outlive their owner. */
struct _SpStopPool
{
  SpThreadReader *reader;
  gsize stack_size;
  GMutex lock;
  GCond worker_ended;
  GQueue idle; /* Worker */
  GQueue done;
  guint n_workers;
  gboolean closing;
};

/* A worker avoids the CPU of its target. There it would have to preempt the target, which the
 * scheduler tends to put off until the target makes a system call. Samples would then be biased
 * towards system calls.
 */
typedef struct
{
  SpStopPool *pool;
  GCond has_work;
  SpStopJob *job;
  int cpu; /* the target's */
} Worker;

void
sp_stop_job_free (SpStopJob *self)
{
  g_free (self->stop.copy);
  g_free (self);
}

static void
clear_pool (gpointer data)
{
  SpStopPool *self = data;

  g_queue_clear_full (&self->done, (GDestroyNotify) sp_stop_job_free);
  sp_thread_reader_unref (self->reader);
  g_mutex_clear (&self->lock);
  g_cond_clear (&self->worker_ended);
}

static void
worker_free (Worker *worker)
{
  g_atomic_rc_box_release_full (worker->pool, clear_pool);
  g_cond_clear (&worker->has_work);
  g_free (worker);
}

static void
avoid_cpu (cpu_set_t allowed, int cpu)
{
  if (cpu >= 0 && cpu < CPU_SETSIZE && CPU_COUNT (&allowed) > 1)
    CPU_CLR (cpu, &allowed);
  sched_setaffinity (0, sizeof allowed, &allowed);
}

static gpointer
worker_thread (gpointer data)
{
  Worker *worker = data;
  SpStopPool *self = worker->pool;
  sp_autofd int schedstat_fd = sp_open_proc (0, 0, "thread-self/schedstat");
  gboolean must_exit = FALSE;
  int cpu = -1;
  cpu_set_t allowed = { 0 };
  sigset_t all;

  /* A signal handler must not run here while a target stands still. */
  sigfillset (&all);
  pthread_sigmask (SIG_BLOCK, &all, NULL);
  sp_ask_for_short_slice ();
  sched_getaffinity (0, sizeof allowed, &allowed);

  g_mutex_lock (&self->lock);
  while (!self->closing && !must_exit)
    {
      SpStopJob *job = worker->job;

      if (job == NULL)
        {
          g_cond_wait (&worker->has_work, &self->lock);
          continue;
        }

      g_mutex_unlock (&self->lock);
      if (cpu != worker->cpu)
        avoid_cpu (allowed, cpu = worker->cpu);
      sp_job_control_begin_hold ();
      sp_thread_stop (self->reader, job->pid, job->tid, self->stack_size, schedstat_fd,
                      sched_getcpu () != cpu, &job->stop);
      sp_job_control_end_hold ();
      must_exit = job->stop.must_exit;
      g_mutex_lock (&self->lock);

      g_queue_push_tail (&self->done, g_steal_pointer (&worker->job));
      g_queue_push_head (&self->idle, worker);
    }

  g_clear_pointer (&worker->job, sp_stop_job_free);
  g_queue_remove (&self->idle, worker);
  self->n_workers--;
  g_cond_signal (&self->worker_ended);
  g_mutex_unlock (&self->lock);
  worker_free (worker);
  return NULL;
}

SpStopPool *
sp_stop_pool_new (SpThreadReader *reader, gsize stack_size)
{
  SpStopPool *self = g_atomic_rc_box_new0 (SpStopPool);

  self->reader = sp_thread_reader_ref (reader);
  self->stack_size = stack_size;
  g_mutex_init (&self->lock);
  g_cond_init (&self->worker_ended);
  return self;
}

void
sp_stop_pool_free (SpStopPool *self)
{
  gint64 deadline = g_get_monotonic_time () + SHUTDOWN_USEC;

  g_mutex_lock (&self->lock);
  self->closing = TRUE;
  for (GList *link = self->idle.head; link != NULL; link = link->next)
    g_cond_signal (&((Worker *) link->data)->has_work);
  while (self->n_workers > 0 && g_cond_wait_until (&self->worker_ended, &self->lock, deadline))
    continue;
  g_mutex_unlock (&self->lock);

  g_atomic_rc_box_release_full (self, clear_pool);
}

/* Call with the lock held. */
static Worker *
add_worker (SpStopPool *self)
{
  Worker *worker = g_new0 (Worker, 1);
  GThread *thread;

  worker->pool = g_atomic_rc_box_acquire (self);
  g_cond_init (&worker->has_work);
  if ((thread = g_thread_try_new ("sp-suspend-stop", worker_thread, worker, NULL)) == NULL)
    {
      worker_free (worker);
      return NULL;
    }

  g_thread_unref (thread);
  self->n_workers++;
  return worker;
}

/* Call with the lock held. */
static Worker *
take_worker (SpStopPool *self, int cpu)
{
  for (GList *link = self->idle.head; link != NULL; link = link->next)
    if (((Worker *) link->data)->cpu == cpu)
      {
        Worker *worker = link->data;

        g_queue_delete_link (&self->idle, link);
        return worker;
      }

  return (self->n_workers < MAX_WORKERS ? add_worker (self) : NULL)
             ?: g_queue_pop_tail (&self->idle);
}

gboolean
sp_stop_pool_push (SpStopPool *self, gint32 pid, gint32 tid, int cpu)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  Worker *worker = take_worker (self, cpu);

  if (worker == NULL)
    return FALSE;

  worker->cpu = cpu;
  worker->job = g_new (SpStopJob, 1);
  *worker->job = (SpStopJob){ pid, tid };
  g_cond_signal (&worker->has_work);
  return TRUE;
}

SpStopJob *
sp_stop_pool_pop (SpStopPool *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return g_queue_pop_head (&self->done);
}
