/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Converts context switches and wake-ups into waits, and into the scheduler's marks. */

#include "perf-event/sp-perf-stack-private.h"
#include "sources/perf/sp-perf-converter-state-private.h"
#include "sources/waits/sp-wait-writer-private.h"

static void
add_running_to_waits (SpPerfConverter *self, SpTracker *tracker)
{
  g_autoptr (GArray) pids = sp_tracker_list_running (tracker);

  for (guint i = 0; i < pids->len; i++)
    if (g_array_index (pids, gint32, i) != self->own_pid)
      sp_wait_tracker_add_process (self->coming_waits, self->waits_start,
                                   g_array_index (pids, gint32, i));
}

void
sp_perf_converter_follow_waits (SpPerfConverter *self, SpWaitTracker *waits, gint64 start)
{
  self->coming_waits = waits;
  self->waits_start = start;
  add_running_to_waits (self, sp_recording_lock_tracker (self->recording));
  sp_recording_unlock_tracker (self->recording);
}

void
sp_perf_converter_set_end (SpPerfConverter *self, gint64 end)
{
  self->waits_end = end;
}

void
sp_perf_converter_advance_waits (SpPerfConverter *self, SpTracker *tracker, gint64 time)
{
  /* By now the tracker also knows the processes that began during a delay. */
  if (self->coming_waits != NULL && time >= self->waits_start)
    {
      add_running_to_waits (self, tracker);
      self->waits = g_steal_pointer (&self->coming_waits);
      sp_wait_tracker_begin_batch (self->waits);
    }

  if (self->waits == NULL)
    return;

  sp_wait_tracker_advance (self->waits, MIN (time, self->waits_end));
  if (time >= self->waits_end)
    sp_wait_tracker_flush (g_steal_pointer (&self->waits), self->waits_end, TRUE);
}

void
sp_perf_converter_end_slice (SpPerfConverter *self, SpTracker *tracker, guint index, gint64 time)
{
  SpConverterCpu *cpu = &self->cpus[index];
  int number = self->events->rings[index].cpu;
  char name[16];

  if (cpu->slice.tid == 0)
    return;

  g_snprintf (name, sizeof name, "CPU %d", number);
  sp_capture_writer_add_mark (
      sp_recording_get_writer (self->recording), cpu->slice.since, number, cpu->slice.pid,
      time - cpu->slice.since, "Scheduler", name,
      sp_tracker_get_thread_name (tracker, time, cpu->slice.pid, cpu->slice.tid));
  cpu->slice.tid = 0;
}

/* The process of the thread in @record, or NULL if its waits are not recorded. Our own are left
 * out, because recording them would cause more of them.
 */
static SpProcess *
begin_wait (SpPerfConverter *self, SpTracker *tracker, guint ring, const SpPerfRecord *record)
{
  gboolean lost;

  if (self->waits == NULL || record->pid <= 0 || record->tid <= 0 || record->pid == self->own_pid ||
      sp_perf_converter_is_duplicate (self, ring, record->tid, record->id))
    return NULL;

  return sp_tracker_begin_sample (tracker, record->time, record->pid, &lost);
}

void
sp_perf_converter_add_switch_stack (SpPerfConverter *self,
                                    SpTracker *tracker,
                                    guint ring,
                                    const SpPerfRecord *record)
{
  SpProcess *process = begin_wait (self, tracker, ring, record);
  guint64 *addresses = self->addresses;
  gboolean truncated;
  guint n;

  if (process == NULL)
    return;

  n = sp_perf_stack_build (self->unwinder, &self->events->setup.sampler_layout, record, process,
                           addresses, SP_MAX_STACK_DEPTH - 1, &truncated);

  /* The wait reader does better. */
  if (sp_runtime_guide_needs_stops (self->runtimes, process, record->time) ||
      (truncated && record->sample.stack_size > 0 && sp_unwinder_lacked_memory (self->unwinder)))
    return;

  /* Drop the innermost frame, which is the scheduler's. Kernels differ in whether the next one is
   * too, or already tells what is waited for. Readers take that frame as an exact address, so move
   * the return address back into the call instruction.
   */
  if (n > 2 && addresses[0] == SP_CAPTURE_CONTEXT_KERNEL && !SP_CAPTURE_IS_CONTEXT (addresses[2]))
    {
      addresses++;
      n--;
      addresses[0] = SP_CAPTURE_CONTEXT_KERNEL;
      addresses[1]--;
    }

  sp_wait_tracker_set_stack (self->waits, record->time, record->pid, record->tid,
                             sp_wait_stack_new (process, record->time, addresses, n, truncated));
}

/* The event of a thread also fires when another wakes it, and that one may be no target. */
void
sp_perf_converter_add_wakeup (SpPerfConverter *self, SpTracker *tracker, const SpPerfRecord *record)
{
  const SpPerfSetup *setup = &self->events->setup;
  g_autoptr (GBytes) stack = NULL;
  SpProcess *process;
  gboolean lost, truncated = FALSE;
  SpFactKind kind;
  gint32 woken;
  guint n = 0;

  if (self->waits == NULL || !sp_wait_tracker_follows (self->waits, record->tid))
    return;

  woken = sp_waking_format_decode (&setup->waking, record, self->outer_tids, &kind);
  if (woken == record->tid || !sp_wait_tracker_follows (self->waits, woken) ||
      (process = sp_tracker_begin_sample (tracker, record->time, record->pid, &lost)) == NULL)
    return;

  /* It would lack an interpreter's frames. Without one, readers use the waker's samples. */
  if (kind == SP_FACT_SOFTIRQ_WAKEUP ||
      !sp_runtime_guide_needs_stops (self->runtimes, process, record->time))
    n = sp_perf_stack_build (self->unwinder, &setup->waker_layout, record, process, self->addresses,
                             SP_MAX_STACK_DEPTH - 1, &truncated);
  stack = sp_wait_stack_new (process, record->time, self->addresses, n, truncated);
  sp_wait_tracker_add_wakeup (self->waits, record->time, record->pid, record->tid, kind, woken,
                              stack);
}

void
sp_perf_converter_add_switch (SpPerfConverter *self,
                              SpTracker *tracker,
                              guint ring,
                              const SpPerfRecord *record)
{
  SpConverterCpu *cpu = &self->cpus[ring];

  if (begin_wait (self, tracker, self->events->n_rings + ring, record) != NULL)
    sp_wait_tracker_switch (self->waits, record->time, record->pid, record->tid, record->misc);

  if (record->misc & PERF_RECORD_MISC_SWITCH_OUT)
    sp_perf_converter_end_slice (self, tracker, ring, record->time);
  else if (record->pid > 0 && self->events->setup.scheduler)
    {
      cpu->slice.since = record->time;
      cpu->slice.pid = record->pid;
      cpu->slice.tid = record->tid;
    }
}
