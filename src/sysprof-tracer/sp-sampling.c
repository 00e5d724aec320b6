/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <sys/mman.h>
#include <sys/syscall.h>

#include "sp-tracer.h"

/* A short process can be gone before the recorder looks at it, so its first samples bring the
 * mappings along. So does a later one in new code, but no more often than this.
 */
#define N_SAMPLES_WITH_MAPS 2
#define MIN_MAPS_INTERVAL_NS (20 * SP_MS)

/* Timers fire only at the kernel's ticks, so a loop that keeps time with those would always be
 * found in the same place. A thread that makes few system calls is therefore sampled off the tick:
 * each of its calls is watched, and it is stopped at random times while it is known to be in none.
 * Watching a call costs two stops. A thread that runs through its budget of them goes back to the
 * ticks, for longer each time.
 */
#define MAX_BUDGET 8.0
#define BUDGET_PER_MS 0.1
#define SLEEP_COST 0.05 /* a loop that sleeps until its next turn is not slowed by a late start */
#define EARLY_STOP_COST 0.5
#define MIN_TICKS_BETWEEN_TRIES 16
#define N_TICKS_TO_SETTLE 16
#define MAX_DOUBLINGS 6

/* Copying takes the thread about this many bytes' time for each period, at most. A deeper stack is
 * copied less often, and then stands for more.
 */
#define MAX_MEAN_COPY_SIZE (512 * 1024)

/* The sample that was taken at the last stop. */
static struct
{
  SpTracerEvent event;
  SpThreadCopy *copy; /* NULL if there is none */
} sample;

void
sp_sampling_send_maps (SpTraceeProcess *process, gboolean is_for_sample)
{
  gint64 time = sp_capture_current_time ();
  g_autoptr (GArray) maps = sp_procfs_read_maps (NULL, process->pid, NULL);
  g_autoptr (GByteArray) data = g_byte_array_new ();

  process->maps_sent_at = time;
  g_array_set_size (process->code, 0);
  if (maps != NULL && is_for_sample)
    sp_thread_reader_set_maps (process->tracer->reader, process->pid, maps);

  for (guint i = 0; maps != NULL && i < maps->len; i++)
    {
      const SpProcMap *map = &g_array_index (maps, SpProcMap, i);

      if (!map->executable)
        continue;
      g_array_append_val (process->code, map->start);
      g_array_append_val (process->code, map->end);
      g_byte_array_append (data, (const guint8 *) map, sizeof *map);
      g_byte_array_append (data, (const guint8 *) map->path, strlen (map->path) + 1);
    }

  sp_outbox_add (process->tracer,
                 (SpTracerEvent){ SP_TRACER_MAPS, .pid = process->pid, .time = time }, data->data,
                 data->len);
}

static gboolean
needs_maps (SpTraceeProcess *process, guint64 pc)
{
  const guint64 *bounds = (const guint64 *) (gpointer) process->code->data;

  if (process->n_samples++ < N_SAMPLES_WITH_MAPS)
    return TRUE;

  for (guint i = 0; i < process->code->len; i += 2)
    if (pc >= bounds[i] && pc < bounds[i + 1])
      return FALSE;

  return sp_capture_current_time () - process->maps_sent_at >= MIN_MAPS_INTERVAL_NS;
}

/* The system time of a process says nothing of one thread among several, or of a stop off the tick.
 */
static gboolean
can_tell_faults (const SpThread *thread)
{
  return SP_CPU_SHOWS_ORIGIN || (thread->process->threads->len == 1 && !thread->off_tick.is_active);
}

/* Returns FALSE if @thread has had no fault since the last look. It looks only where that matters.
 */
static gboolean
may_have_faulted (SpThread *thread, const SpCpu *cpu)
{
  const SpTraceeProcess *process = thread->process;
  guint64 before = thread->n_faults;
  SpProcStat stat;

  if (!process->tracer->config.wants_touches &&
      !(process->threads->len > 1 && can_tell_faults (thread) && sp_cpu_may_be_after_fault (cpu)))
    return TRUE;

  if (sp_procfs_read_stat (NULL, process->pid, thread->tid, &stat, NULL))
    thread->n_faults = stat.n_faults;
  return thread->n_faults > before;
}

/* A thread that comes from a page fault shows little sign of it. But the kernel has counted each
 * tick as user or system time, and the system time that no call explains is that of faults.
 */
static gboolean
is_after_fault (SpThread *thread, const SpCpu *cpu)
{
  SpTraceeProcess *process = thread->process;
  gint64 period = process->tracer->config.period, system_time;

  if (!sp_cpu_may_be_after_fault (cpu) || !can_tell_faults (thread))
    return FALSE;

  system_time = sp_read_process_system_time (process->pid);
  process->system_credit += system_time - process->system_time;
  process->system_credit = CLAMP (process->system_credit, -2 * period, 2 * period);
  process->system_time = system_time;
  return process->system_credit > period / 2;
}

static gboolean
takes_all_samples (const SpTraceeProcess *process)
{
  return process->gets_close_look || process->tracer->config.duty == SP_TRACER_DUTY_ALL;
}

/* Returns NULL if this sample is left to a later one. Otherwise multiplies @count to make up for
 * those. */
static SpThreadCopy *
copy_thread (SpThread *thread, const SpCpu *cpu, guint *count)
{
  SpTracer *tracer = thread->process->tracer;
  g_autofree SpThreadCopy *copy = sp_thread_copy_new (tracer->config.stack_size);
  gint32 pid = thread->process->pid, stride;
  SpStillThread still;

  sp_thread_copy_set_registers (copy, cpu);
  copy->thread_pointer = sp_cpu_get_thread_pointer (thread->tid, cpu);
  sp_thread_copy_read_stack (copy, pid, thread->tid, tracer->config.stack_size);

  still = sp_thread_copy_describe (copy, pid, thread->tid);
  stride = 1 + (gint32) (sp_thread_reader_measure (tracer->reader, &still) / MAX_MEAN_COPY_SIZE);
  if (stride > 1 && ++thread->n_deep_samples % stride != 0)
    return NULL;

  *count *= stride;
  return sp_thread_copy_finish (g_steal_pointer (&copy), tracer->reader, pid, thread->tid);
}

/* A tick counts in full even if the thread was stopped for a part of it. The recorder makes up for
 * that only where it is sent each process's CPU time, which for SP_TRACER_DUTY_ON_REQUEST it is
 * not.
 */
static guint
limit_count (SpThread *thread, guint count)
{
  gint64 period = thread->process->tracer->config.period;

  sp_thread_read_cpu_time (thread);
  if (thread->cpu_time > 0)
    count = CLAMP ((thread->cpu_time - thread->covered_until + period - 1) / period, 0, count);
  thread->covered_until += count * period;
  return count;
}

/* Only a call that writes much into the program's memory, or asks for pages, can make it grow. */
static SpTouchKind
classify_call (const SpThread *thread, const SpCpu *cpu)
{
  static const long filling[] = {
    SYS_read,     SYS_readv,          SYS_pread64,          SYS_preadv,    SYS_preadv2,
    SYS_recvfrom, SYS_recvmsg,        SYS_recvmmsg,         SYS_getrandom, SYS_getdents64,
    SYS_ioctl,    SYS_mlock,          SYS_mlock2,           SYS_mlockall,  SYS_io_submit,
    SYS_vmsplice, SYS_io_uring_enter, SYS_process_vm_readv,
  };
  SpSystemCall call = { -1 };
  gboolean fills = !sp_cpu_get_adjacent_call (thread->tid, cpu, &call);

  for (guint i = 0; i < G_N_ELEMENTS (filling); i++)
    fills |= call.number == filling[i];
  fills |= call.number == SYS_mmap && (call.arguments[3] & (MAP_POPULATE | MAP_LOCKED));
  fills |= call.number == SYS_madvise &&
           (call.arguments[2] == MADV_POPULATE_READ || call.arguments[2] == MADV_POPULATE_WRITE);

  return fills ? SP_TOUCH_KERNEL : SP_TOUCH_NONE;
}

/* A huge page takes longer to fill than to fault in, so a loop may fill many of them without any
 * sample in a fault.
 */
static void
classify_touch (SpThread *thread,
                const SpCpu *cpu,
                gboolean is_after_call,
                gboolean has_faulted,
                SpTracerEvent *event)
{
  has_faulted &= thread->process->tracer->config.wants_touches;

  if (is_after_call)
    event->touch = classify_call (thread, cpu);
  else if (has_faulted && (event->in_kernel || !can_tell_faults (thread)) &&
           (event->touch_address = sp_cpu_get_store_address (thread->tid, cpu)) != 0)
    event->touch = SP_TOUCH_STORE;
  else if (event->in_kernel)
    event->touch = SP_TOUCH_AFTER_FAULT;
  else if (has_faulted && SP_CPU_SP (cpu) == thread->sampled_sp)
    event->touch = SP_TOUCH_AMID_FAULTS;

  thread->sampled_sp = SP_CPU_SP (cpu);
}

void
sp_sampling_cover (SpThread *thread)
{
  SpTraceeProcess *process = thread->process;

  thread->is_covered = TRUE;
  sp_thread_read_cpu_time (thread);
  thread->covered_until = thread->cpu_time;
  sp_outbox_add (process->tracer,
                 (SpTracerEvent){ SP_TRACER_COVER, .pid = process->pid, .tid = thread->tid }, NULL,
                 0);
}

static void
take_sample (SpThread *thread, const SpCpu *cpu, guint count, gboolean is_after_call)
{
  SpTraceeProcess *process = thread->process;
  SpTracer *tracer = process->tracer;
  gboolean has_faulted = may_have_faulted (thread, cpu);
  gboolean in_kernel = is_after_call || (has_faulted && is_after_fault (thread, cpu));

  process->system_credit -= in_kernel ? count * tracer->config.period : 0;
  if (!tracer->is_sampling ||
      !(takes_all_samples (process) || (in_kernel && tracer->config.duty == SP_TRACER_DUTY_KERNEL)))
    return;

  /* This sample stands for time that perf_event has sampled. */
  if (process->gets_close_look && !thread->is_covered)
    {
      sp_sampling_cover (thread);
      return;
    }

  if (tracer->config.duty == SP_TRACER_DUTY_ON_REQUEST &&
      (count = limit_count (thread, count)) == 0)
    return;

  if (sp_outbox_is_full (tracer))
    {
      tracer->n_lost += count;
      return;
    }

  if (sp_tracer_reports_processes (tracer) && needs_maps (process, SP_CPU_PC (cpu)))
    sp_sampling_send_maps (process, TRUE);
  if (sp_tracer_reports_processes (tracer) && sp_thread_read_name (thread))
    sp_outbox_add (
        tracer, (SpTracerEvent){ SP_TRACER_NAME_CHANGE, .pid = process->pid, .tid = thread->tid },
        thread->name, strlen (thread->name));

  sample.copy = copy_thread (thread, cpu, &count);
  sample.event = (SpTracerEvent){
    SP_TRACER_SAMPLE,
    .pid = process->pid,
    .tid = thread->tid,
    .time = sp_capture_current_time (),
    .count = count,
    .in_kernel = in_kernel,
    .is_close_look = process->gets_close_look,
    .n_stops = thread->n_stops,
  };
  classify_touch (thread, cpu, is_after_call, has_faulted, &sample.event);
  thread->n_stops = 0;
}

void
sp_sampling_send (SpTracer *tracer)
{
  SpTraceeProcess *process;

  if (sample.copy == NULL)
    return;

  /* The kernel adds up all threads for this, so it is not read for each of them. */
  process = g_hash_table_lookup (tracer->processes, GINT_TO_POINTER (sample.event.pid));
  if (process != NULL && sample.event.time - process->clock_read_at >= SP_MS)
    {
      process->clock_read_at = sample.event.time;
      sample.event.cpu_time = sp_read_process_clock (process->pid, SP_CLOCK_EXACT);
    }

  if (tracer->n_lost > 0)
    sp_outbox_add (tracer, (SpTracerEvent){ SP_TRACER_LOST, .count = tracer->n_lost }, NULL, 0);
  sp_outbox_add (tracer, sample.event, sample.copy, sp_thread_copy_get_size (sample.copy));
  tracer->n_lost = 0;
  g_clear_pointer (&sample.copy, g_free);
}

/* Each period of CPU time gets one sample, at a random point. So their number does not drift. */
static void
draw_next_sample (SpThread *thread)
{
  SpOffTick *self = &thread->off_tick;
  gint64 period = thread->process->tracer->config.period;

  self->due = self->period_end + (gint64) (g_random_double () * (double) period);
  self->period_end += period;
}

static void
try_off_tick (SpThread *thread)
{
  SpOffTick *self = &thread->off_tick;
  SpTracer *tracer = thread->process->tracer;
  SpProcStatus status;

  if (!takes_all_samples (thread->process) || !tracer->is_sampling ||
      self->n_ticks++ < (guint) MIN_TICKS_BETWEEN_TRIES << MIN (self->n_failures, MAX_DOUBLINGS))
    return;

  self->n_ticks = 0;
  if (!sp_procfs_read_status (NULL, thread->tid, &status, NULL) ||
      sp_admission_check_thread (tracer, &status) != NULL || !sp_thread_read_cpu_time (thread))
    return;

  self->is_active = TRUE;
  self->budget = MAX_BUDGET;
  self->low_sp = G_MAXUINT64;
  self->period_end = thread->cpu_time + tracer->config.period / 2;
  draw_next_sample (thread);
  self->deadline = sp_capture_current_time () + self->due - thread->cpu_time;
}

void
sp_sampling_handle_timer (SpThread *thread, const SpCpu *cpu, guint count)
{
  if (thread->off_tick.is_active)
    return;

  take_sample (thread, cpu, count, sp_cpu_is_after_call (thread->tid, cpu));
  try_off_tick (thread);
}

static gboolean
is_sleep (const SpSystemCall *call)
{
  return call->number == SYS_clock_nanosleep || call->number == SYS_nanosleep;
}

void
sp_sampling_handle_stop (SpThread *thread, SpPlace place)
{
  SpOffTick *self = &thread->off_tick;
  gint64 now = sp_capture_current_time (), before = thread->cpu_time, early = 0, passed;
  guint count = 0;
  SpCpu cpu;

  /* The thread has lost a moment at each stop, so it is always a little short of its deadline. */
  if (place == SP_PLACE_USER)
    early = thread->process->tracer->config.period / 8;

  sp_thread_read_cpu_time (thread);
  for (; self->due <= thread->cpu_time + early; count++)
    draw_next_sample (thread);

  if (count > 0 && sp_cpu_read (thread->tid, &cpu))
    {
      take_sample (thread, &cpu, count, place == SP_PLACE_CALL_EXIT);
      self->low_sp = MIN (self->low_sp, SP_CPU_SP (&cpu));
      self->high_sp = MAX (self->high_sp, SP_CPU_SP (&cpu));
    }

  /* The budget grows with the time that the thread runs or is in a call, not while it is preempted.
   */
  passed = place == SP_PLACE_CALL_EXIT ? now - thread->entered_at : thread->cpu_time - before;
  self->budget = MIN (self->budget + BUDGET_PER_MS * (double) passed / SP_MS, MAX_BUDGET);
  self->deadline = place != SP_PLACE_CALL_ENTRY ? now + self->due - thread->cpu_time : 0;

  /* A stop that came too early found a thread that has to wait for a CPU. */
  if (place == SP_PLACE_CALL_ENTRY)
    self->budget -= is_sleep (&thread->call) ? SLEEP_COST : 1;
  else if (place == SP_PLACE_USER && count == 0 && !thread->injection.is_returning)
    self->budget -= EARLY_STOP_COST;

  self->n_ticks += count;
  self->has_settled = self->n_ticks >= N_TICKS_TO_SETTLE;
  if (self->n_ticks >= 4 * N_TICKS_TO_SETTLE)
    self->n_failures = 0;

  if (self->budget < 0 || !thread->process->tracer->is_sampling)
    *self = (SpOffTick){ .n_failures = self->n_failures + 1 };
}
