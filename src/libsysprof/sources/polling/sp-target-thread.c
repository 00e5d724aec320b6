/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <errno.h>

#include "base/sp-broker-private.h"
#include "base/sp-regular-file-private.h"
#include "sources/polling/sp-targets-private.h"
#include "sources/waits/sp-wait-writer-private.h"

/* CPU time that could not be sampled soon after it was used stays unsampled. */
#define MAX_CREDIT_NS (50 * 1000 * 1000)

/* The CPU time that it takes to get back into a wait after a stop. */
#define MAX_RETURN_NS (100 * 1000)

/* Preemption and samples give a thread fewer turns than this, besides two for each period. */
#define MIN_TURNS_OF_WAITER 4
/* One that is often stopped has many in any case. It must also have been seen waiting lately. */
#define WAITER_MEMORY_NS (500 * 1000 * 1000)

/* Catching a short wait takes up to so many tries, with random pauses between them. */
#define MAX_TRIES 8
#define MIN_PAUSE_USEC 20
#define MAX_PAUSE_USEC 200

/* A thread that has been blocked for this long is looked at only that often. */
#define DORMANT_NS (200 * 1000 * 1000)
#define DORMANT_INTERVAL_NS (8 * 1000 * 1000)

static gint64
get_tick (void)
{
  return 1000000000 / sysconf (_SC_CLK_TCK);
}

/* Without the scheduler's statistics, CPU time comes in the coarse ticks of /proc/PID/stat. */
static gboolean
read_coarse_clock (const SpTargetThread *self, SpThreadClock *clock)
{
  SpProcStat stat;

  if (!sp_procfs_read_stat (NULL, self->process->pid, self->tid, &stat, NULL))
    return FALSE;

  clock->cpu_time = (stat.user_time + stat.system_time) * get_tick ();
  clock->n_slices = self->clock.n_slices + 1;
  clock->queue_time = 0;
  return TRUE;
}

static gboolean
read_clock (const SpTargetThread *self, SpThreadClock *clock)
{
  sp_autofd int own =
      self->clock_fd < 0 ? sp_open_proc (self->process->pid, self->tid, "schedstat") : -1;
  char text[80], *at;
  gssize length = pread (MAX (own, self->clock_fd), text, sizeof text - 1, 0);

  if (length <= 0)
    return self->clock_fd < 0 && read_coarse_clock (self, clock);

  /* CPU_TIME TIME_IN_THE_RUN_QUEUE SLICES */
  text[length] = 0;
  clock->cpu_time = g_ascii_strtoull (text, &at, 10);
  clock->queue_time = g_ascii_strtoull (at, &at, 10);
  clock->n_slices = g_ascii_strtoull (at, &at, 10);
  return clock->n_slices > 0 || read_coarse_clock (self, clock);
}

void
sp_target_thread_add (SpTargetProcess *process, gint32 tid, gint64 birth)
{
  SpTargetTree *tree = process->tree;
  SpTargetThread *self;
  SpProcStat stat;

  if (g_hash_table_contains (tree->threads, GINT_TO_POINTER (tid)) ||
      !sp_procfs_read_stat (NULL, process->pid, tid, &stat, NULL) || stat.state == 'Z')
    return;

  self = g_new0 (SpTargetThread, 1);
  self->process = process;
  self->tid = tid;
  self->system_time = -1;
  self->since = self->seen_at = birth;
  self->kind = SP_SPAN_RUNNING;
  self->clock_fd = tree->n_spare_fds > 0 ? sp_open_proc (process->pid, tid, "schedstat") : -1;
  self->has_run = process->has_run = TRUE;
  tree->n_spare_fds -= self->clock_fd >= 0;

  g_ptr_array_add (process->threads, self);
  g_hash_table_insert (tree->threads, GINT_TO_POINTER (tid), self);
}

void
sp_target_thread_free (SpTargetThread *self)
{
  SpTargetTree *tree = self->process->tree;

  tree->n_spare_fds += self->clock_fd >= 0;
  g_hash_table_remove (tree->threads, GINT_TO_POINTER (self->tid));
  sp_clear_fd (&self->clock_fd);
  g_free (self);
}

void
sp_target_thread_cut_span (SpTargetThread *self)
{
  if (self->seen_at <= self->since || self->process->tree->descriptors == NULL)
    return;

  sp_target_process_hold (self->process, (SpPollerEvent){ SP_POLLER_EVENT_SPAN, .tid = self->tid,
                                                          .time = self->since, .end = self->seen_at,
                                                          .kind = self->kind });
  self->since = self->seen_at;
  self->kind |= SP_SPAN_CONTINUES;
}

static gboolean
is_in (const SpTargetThread *self, SpSpanKind state)
{
  return (self->kind & SP_SPAN_STATE_MASK) == state;
}

/* The thread was in @state for the next @duration. */
static void
pass_time (SpTargetThread *self, SpSpanKind state, gint64 duration)
{
  if (duration <= 0)
    return;

  if (!is_in (self, state))
    {
      sp_target_thread_cut_span (self);
      self->kind = state;
    }

  self->seen_at += duration;
  self->uncaught += state == SP_SPAN_SHORT_WAIT ? duration : 0;
  if (self->seen_at - self->since >= SP_WAIT_PIECE_NS)
    sp_target_thread_cut_span (self);
}

/* Returns whether it has been on a CPU. */
static gboolean
advance_clock (SpTargetThread *self, const SpThreadClock *clock)
{
  SpTargetTree *tree = self->process->tree;
  gint64 used = clock->cpu_time > self->clock.cpu_time ? clock->cpu_time - self->clock.cpu_time : 0;
  gint64 limit = MAX (MAX_CREDIT_NS, 4 * tree->period);
  gboolean has_run = used > 0 || clock->n_slices != self->clock.n_slices;

  self->queue_credit = MIN (
      self->queue_credit + MAX ((gint64) (clock->queue_time - self->clock.queue_time), 0), limit);
  self->clock = *clock;
  self->credit = MIN (self->credit + used, limit);
  self->unspent = MIN (self->unspent + used, limit);
  self->has_run |= has_run;
  self->process->has_run |= has_run;
  return has_run;
}

/* The kernel updates the clock of a running thread only every few milliseconds. So one that has not
 * moved since the last stop belongs to a thread that has run ever since, if it got a CPU at all.
 */
static gboolean
is_due (const SpTargetThread *self)
{
  if (self->process->tree->pool == NULL)
    return FALSE;

  return self->credit >= self->process->tree->period / 2 ||
         (self->clock.cpu_time == self->resumed.cpu_time &&
          self->clock.n_slices >= self->resumed.n_slices);
}

static gboolean
begin_stop (SpTargetThread *self)
{
  SpTargetTree *tree = self->process->tree;
  gint64 system_time;
  SpProcStat stat;

  if (!sp_procfs_read_stat (NULL, self->process->pid, self->tid, &stat, NULL))
    return FALSE;

  /* The account is up to a tick behind. */
  system_time = (gint64) stat.system_time * get_tick ();
  self->system_credit += self->system_time >= 0 ? system_time - self->system_time : get_tick ();
  self->system_credit = MIN (self->system_credit, MAX (MAX_CREDIT_NS, 4 * tree->period));
  self->system_time = system_time;

  self->is_stopping = sp_stop_pool_push (tree->pool, self->process->pid, self->tid, stat.cpu);
  return self->is_stopping;
}

/* A thread whose waits are shorter than a look is mostly found running. If it has had many turns,
 * @n_slices, its time off the CPUs counts as queued only as far as the kernel says so.
 */
static void
add_time_off (SpTargetThread *self, gint64 elapsed, gint64 running, guint64 n_slices)
{
  gint64 queued = elapsed - running;

  if (n_slices >= (guint64) (MIN_TURNS_OF_WAITER + 2 * running / self->process->tree->period) &&
      (!self->is_often_stopped || self->seen_at - self->blocked_at < WAITER_MEMORY_NS))
    queued = CLAMP (self->queue_credit, 0, queued);

  self->queue_credit = MAX (self->queue_credit - queued, -MAX_CREDIT_NS);
  pass_time (self, SP_SPAN_RUNNABLE, queued);
  pass_time (self, SP_SPAN_SHORT_WAIT, elapsed - running - queued);
}

static void
add_running (SpTargetThread *self, gint64 now, guint64 n_slices)
{
  SpTargetTree *tree = self->process->tree;
  gint64 elapsed = now - self->seen_at;
  gint64 running = CLAMP (self->unspent, 0, elapsed);

  /* What the clock has yet to show, and the stop itself, would make it flicker. */
  if (elapsed - running < tree->period / 2 || (is_due (self) && self->unspent > -4 * tree->period))
    running = elapsed;

  self->unspent = MAX (self->unspent - running, -8 * tree->period);
  self->n_turns += (elapsed + tree->period / 2) / tree->period;
  pass_time (self, SP_SPAN_RUNNING, running);
  add_time_off (self, elapsed, running, n_slices);

  if (!self->is_stopping && self->n_turns > 0 && is_due (self) && !self->process->is_held &&
      !sp_event_writer_is_overloaded (tree->event_writer) && begin_stop (self))
    {
      self->n_reserved = self->n_turns;
      self->n_turns = 0;
    }
}

/* The wait has lasted up to @now, so the moment before that lies in its span. */
static void
observe (SpTargetThread *self, gint64 now)
{
  SpObservation *observation =
      sp_observe_wait (self->process->tree->descriptors,
                       sp_recording_get_thread_reader (self->process->tree->recording),
                       self->process->pid, self->tid, &self->call);

  self->observe_at =
      sp_observation_has_holder (observation) ? now + SP_LOCK_OBSERVATION_INTERVAL_NS : 0;
  sp_target_process_hold (self->process,
                          (SpPollerEvent){ SP_POLLER_EVENT_OBSERVATION, .tid = self->tid,
                                           .time = now - 1, .observation = observation });
}

/* One of the tracer's stops looks like a wait in the thread's last call. Only its state tells them
 * apart, and once it has been woken, nothing does.
 */
static SpThreadStatus
read_call (SpTargetThread *self, gboolean may_be_stopped)
{
  SpThreadStatus status = sp_system_call_read (&self->call, self->process->pid, self->tid);
  char state = status == SP_THREAD_STATUS_BLOCKED && may_be_stopped && self->process->is_traced
                   ? sp_thread_read_state (self->process->pid, self->tid)
                   : 0;

  return state == 't' || state == 'R' ? SP_THREAD_STATUS_RUNNING : status;
}

/* Returns NULL if the thread has run since it had the clock @before. */
static SpThreadCopy *
copy_wait (SpTargetThread *self, const SpThreadClock *before)
{
  SpTargetTree *tree = self->process->tree;
  g_autofree SpThreadCopy *copy = NULL;
  SpThreadClock clock;

  if (sp_event_writer_is_overloaded (tree->event_writer))
    return NULL;

  copy = sp_thread_copy_new_blocked (sp_recording_get_thread_reader (tree->recording),
                                     self->process->pid, self->tid, tree->stack_size, &self->call);
  return read_clock (self, &clock) && clock.cpu_time == before->cpu_time ? g_steal_pointer (&copy)
                                                                         : NULL;
}

static guint64
get_place (const SpTargetThread *self)
{
  return self->call.sp * 31 + self->call.pc;
}

/* The open span becomes a wait with the stack in @copy, which is taken. */
static void
set_wait (SpTargetThread *self, gint64 now, SpThreadCopy *copy)
{
  sp_target_process_hold (self->process, (SpPollerEvent){ SP_POLLER_EVENT_STACK, .tid = self->tid,
                                                          .time = now, .copy = copy });
  self->kind = SP_SPAN_BLOCKED;
  self->place = get_place (self);
  self->uncaught = 0;
  self->was_stopped_in_wait = FALSE;
  observe (self, now);
}

static void
add_blocked (SpTargetThread *self, gint64 now)
{
  SpSpanKind state = SP_SPAN_BLOCKED;

  if (self->process->tree->descriptors != NULL &&
      !(self->is_returning && get_place (self) == self->place &&
        self->clock.cpu_time - self->resumed.cpu_time < MAX_RETURN_NS))
    {
      SpThreadCopy *copy = copy_wait (self, &self->clock);

      /* Each look is a span of its own, also if the wait was too short to be read. */
      sp_target_thread_cut_span (self);
      if (copy != NULL)
        set_wait (self, now, copy);
      else
        self->kind = state = SP_SPAN_SHORT_WAIT;
    }

  self->blocked_at = now;
  self->is_returning = FALSE;
  self->process->has_run = TRUE;
  pass_time (self, state, now - self->seen_at);
}

gint64
sp_target_thread_get_uncaught (const SpTargetThread *self)
{
  return is_in (self, SP_SPAN_SHORT_WAIT) && self->seen_at > self->since ? self->uncaught : 0;
}

/* The poller often wakes on the CPU that such a thread has left idle. The thread is then soon
 * queued behind it, and an ordinary look finds it runnable. So these looks come right after waking.
 */
void
sp_target_thread_catch_wait (SpTargetThread *self)
{
  SpThreadCopy *copy = NULL;
  SpThreadClock clock;

  for (guint i = 0; i < MAX_TRIES && copy == NULL; i++)
    {
      g_usleep (g_random_int_range (MIN_PAUSE_USEC, MAX_PAUSE_USEC));
      if (read_clock (self, &clock) && read_call (self, TRUE) == SP_THREAD_STATUS_BLOCKED)
        copy = copy_wait (self, &clock);
    }

  self->uncaught = 0;
  if (copy == NULL)
    return;

  self->blocked_at = self->seen_at;
  set_wait (self, self->seen_at, copy);
}

static gboolean
add_end (SpTargetThread *self, gint64 now)
{
  sp_target_thread_cut_span (self);
  if (!self->process->is_traced)
    sp_target_process_hold (self->process,
                            (SpPollerEvent){ SP_POLLER_EVENT_END, .tid = self->tid, .time = now });
  return FALSE;
}

gboolean
sp_target_thread_look (SpTargetThread *self, gint64 now)
{
  SpTargetTree *tree = self->process->tree;
  gboolean is_waiting = self->seen_at != 0 && is_in (self, SP_SPAN_BLOCKED);
  SpThreadClock clock;
  gboolean has_run;
  guint64 n_slices;
  gint64 queued;

  if (is_waiting && now - self->blocked_at > DORMANT_NS &&
      now - self->seen_at < DORMANT_INTERVAL_NS)
    return TRUE;

  if (!read_clock (self, &clock))
    return add_end (self, now);

  if (self->seen_at == 0)
    {
      self->clock = self->resumed = clock;
      self->since = self->seen_at = now;
      self->kind = SP_SPAN_RUNNING;
    }

  /* A stop in a wait makes the thread run for a moment. */
  queued = MAX ((gint64) (clock.queue_time - self->clock.queue_time), 0);
  n_slices = clock.n_slices - self->clock.n_slices;
  has_run = advance_clock (self, &clock);
  if (((!has_run && !self->is_returning) || self->is_stopping) && is_waiting)
    {
      pass_time (self, SP_SPAN_BLOCKED, now - self->seen_at);
      if (self->observe_at != 0 && now >= self->observe_at)
        observe (self, now);
      return TRUE;
    }

  /* A dormant thread has woken at some time since the last look. Its clocks lag behind. */
  if (is_waiting && now - self->blocked_at > DORMANT_NS)
    pass_time (self, SP_SPAN_BLOCKED,
               now - self->seen_at - MAX (self->unspent, 0) - queued - tree->period);

  switch (self->is_stopping ? SP_THREAD_STATUS_RUNNING : read_call (self, has_run))
    {
    case SP_THREAD_STATUS_RUNNING:
      add_running (self, now, n_slices);
      return TRUE;
    case SP_THREAD_STATUS_BLOCKED:
      add_blocked (self, now);
      return TRUE;
    case SP_THREAD_STATUS_DENIED:
      /* The kernel also denies a look at a thread that is giving up its memory as it exits. */
      sp_target_thread_cut_span (self);
      sp_target_process_deny (self->process);
      self->since = self->seen_at = now;
      return TRUE;
    default:
      return add_end (self, now);
    }
}

void
sp_target_thread_exit (SpTargetThread *self, gint64 time, gint64 cpu_time)
{
  gint64 rest = time - self->seen_at;
  gint64 running = MIN (cpu_time - (gint64) self->clock.cpu_time, rest);

  if (self->seen_at == 0 || running < 0)
    return;

  if (is_in (self, SP_SPAN_BLOCKED))
    pass_time (self, SP_SPAN_BLOCKED, rest - running);
  pass_time (self, SP_SPAN_RUNNING, running);
}

void
sp_target_thread_stop_in_wait (SpTargetThread *self)
{
  if (self->is_stopping || self->was_stopped_in_wait || !is_in (self, SP_SPAN_BLOCKED) ||
      !sp_system_call_survives_stop (&self->call))
    return;

  self->n_reserved = 0;
  self->was_stopped_in_wait = begin_stop (self);
}

void
sp_target_thread_finish_stop (SpTargetThread *self, SpStop *stop)
{
  gint64 period = self->process->tree->period;
  SpPollerEvent event = { .tid = self->tid, .time = MAX (stop->time, self->process->rescanned_at) };
  SpThreadClock clock;

  self->is_stopping = FALSE;
  if (stop->outcome == SP_STOP_DENIED)
    sp_target_process_deny (self->process);
  if (stop->copy == NULL || self->seen_at == 0)
    return;

  if (read_clock (self, &clock))
    advance_clock (self, &clock);

  /* The stop has cost the thread system time too, which is not that of its calls. */
  self->system_credit =
      MAX (self->system_credit - MIN (stop->duration, period / 8), -MAX_CREDIT_NS);

  if (self->n_reserved == 0 && stop->outcome == SP_STOP_WAITING && is_in (self, SP_SPAN_BLOCKED))
    event.type = SP_POLLER_EVENT_STACK;
  /* A stop takes some microseconds to arrive, and a system call in that time takes it at once. So
   * calls get no more samples than the kernel says that they cost, and the next stop has the turn.
   */
  else if (stop->outcome == SP_STOP_CALLING && self->system_credit <= 0)
    self->n_turns += self->n_reserved;
  else if (stop->outcome != SP_STOP_WAITING && self->credit >= period / 2)
    {
      event.type = SP_POLLER_EVENT_SAMPLE;
      event.in_kernel = stop->outcome == SP_STOP_CALLING;
      event.count = MIN ((self->credit + period / 2) / period, self->n_reserved + self->n_turns);
      self->credit -= event.count * period;
      self->system_credit -= stop->outcome == SP_STOP_CALLING ? event.count * period : 0;
      self->n_turns -= event.count > self->n_reserved ? event.count - self->n_reserved : 0;
    }

  self->resumed = self->clock;
  self->is_returning = event.type == SP_POLLER_EVENT_STACK;
  if (event.type == SP_POLLER_EVENT_STACK || event.count > 0)
    {
      event.copy = g_steal_pointer (&stop->copy);
      sp_target_process_hold (self->process, event);
    }
}
