/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <unistd.h>

#include "base/sp-limits.h"
#include "blocks/sp-metadata-ids-private.h"
#include "perf-event/sp-perf-stack-private.h"
#include "sources/perf/sp-perf-converter-private.h"
#include "sources/perf/sp-perf-descendants-private.h"
#include "sources/perf/sp-unwind-queue-private.h"
#include "sources/waits/sp-wait-writer-private.h"

/* One thread keeps up easily with smaller batches. */
#define MIN_RECORDS_FOR_QUEUE 1024

/* The queue holds a copy of the readings, and those of a deep stack are large. */
#define MAX_QUEUED_READINGS ((gsize) 32 * 1024)

#define FLUSH_NS (500 * 1000 * 1000)
/* The kernel lifts a throttle at the next timer tick. A longer gap means the task did not run. */
#define MAX_THROTTLE_NS (10 * 1000 * 1000)

typedef struct
{
  gint64 last_record;
  guint64 lost;
  gint32 last_counted_tid;
  gint64 throttled_at; /* 0 if it is not throttled */

  /* The thread that was last switched in on this CPU. @tid is 0 if there is none. */
  struct
  {
    gint64 since;
    gint32 pid, tid;
  } slice;

  /* These come by the thousand, so they are summed up between flushes. */
  struct
  {
    gint64 from, to;
    guint64 count;
  } dropped, throttled;
} Cpu;

struct _SpPerfConverter
{
  const SpPerfEvents *events;
  SpRecording *recording;
  SpTracker *tracker; /* the recording's, for while that is locked */
  SpRuntimeGuide *runtimes;
  SpUnwinder *unwinder;
  SpUnwindQueue *queue;
  gboolean uses_queue;  /* for this batch */
  SpPerfTracer *tracer; /* nullable */
  SpBpfReader *bpf;     /* nullable */
  SpPerfExecs *execs;   /* nullable */
  Cpu *cpus;
  /* tid → for each ring, the id of the one event whose records are used for that thread. See
   * is_duplicate().
   */
  GHashTable *listened;
  GHashTable *loading; /* the tids that are in an exec, and have mapped nothing yet */
  gboolean told_of_stops;
  guint64 n_duplicates;
  gint64 flushed_at;
  gint64 kernel_time; /* of the current record, before it is moved to our clock */

  SpWaitTracker *waits; /* NULL before @waits_start */
  SpWaitTracker *coming_waits;
  gint64 waits_start;
  gint64 waits_end;
  gint32 own_pid;
  GHashTable *outer_tids; /* for sp_waking_format_decode() */

  guint64 addresses[SP_MAX_STACK_DEPTH];
};

SpPerfConverter *
sp_perf_converter_new (const SpPerfEvents *events, SpRecording *recording)
{
  SpPerfConverter *self = g_new0 (SpPerfConverter, 1);

  self->events = events;
  self->recording = recording;
  self->unwinder = sp_unwinder_new (NULL, NULL);
  self->tracker = sp_recording_lock_tracker (recording);
  self->runtimes = sp_tracker_get_runtimes (self->tracker);
  sp_recording_unlock_tracker (recording);
  sp_unwinder_set_guide (self->unwinder, sp_runtime_guide_get_guide (self->runtimes));
  self->queue = sp_unwind_queue_new (self->unwinder, self->runtimes, &events->setup.sampler_layout);
  self->cpus = g_new0 (Cpu, events->n_cpus);
  self->listened = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  self->loading = g_hash_table_new (NULL, NULL);
  self->outer_tids = g_hash_table_new (NULL, NULL);
  self->waits_end = G_MAXINT64;
  self->own_pid = getpid ();
  self->flushed_at = sp_capture_current_time ();
  for (guint i = 0; i < events->n_cpus; i++)
    self->cpus[i].last_record = self->flushed_at;

  return self;
}

void
sp_perf_converter_free (SpPerfConverter *self)
{
  sp_unwind_queue_free (self->queue);
  sp_unwinder_free (self->unwinder);
  g_hash_table_unref (self->listened);
  g_hash_table_unref (self->loading);
  g_hash_table_unref (self->outer_tids);
  g_free (self->cpus);
  g_free (self);
}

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
sp_perf_converter_follow_execs (SpPerfConverter *self, SpPerfExecs *execs)
{
  self->execs = execs;
}

void
sp_perf_converter_follow_bpf (SpPerfConverter *self, SpBpfReader *bpf)
{
  self->bpf = bpf;
}

void
sp_perf_converter_follow_tracer (SpPerfConverter *self, SpPerfTracer *tracer)
{
  self->tracer = tracer;
}

void
sp_perf_converter_set_end (SpPerfConverter *self, gint64 end)
{
  self->waits_end = end;
}

static void
advance_waits (SpPerfConverter *self, SpTracker *tracker, gint64 time)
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

/* Whether a record repeats one that another event gives. A thread has two sets of events if it
 * inherited one while we attached the other, or if it is covered by two targets. Only the first
 * event id that is seen for a thread is used. An inherited event has the id of the original.
 */
static gboolean
is_duplicate (SpPerfConverter *self, guint ring, gint32 tid, guint64 id)
{
  guint64 *ids = g_hash_table_lookup (self->listened, GINT_TO_POINTER (tid));

  if (ids == NULL)
    {
      ids = g_new0 (guint64, self->events->n_rings);
      g_hash_table_insert (self->listened, GINT_TO_POINTER (tid), ids);
    }

  if (ids[ring] == 0)
    ids[ring] = id;

  return ids[ring] != id;
}

static void
tell_of_stops (SpPerfConverter *self, gint32 pid)
{
  self->told_of_stops = TRUE;
  sp_recording_add_notice (
      self->recording,
      "The samples of process %d lack its Python functions. For those, record "
      "it as a command or with -p by the default sampler and event, or run with sudo",
      pid);
}

/* Tries to get more of the process's later samples than perf_event gave of this one. */
static void
look_closer (SpPerfConverter *self, const SpUnwindJob *job)
{
  const SpPerfRecord *record = &job->record;
  const SpPythonHeap *python =
      sp_runtime_guide_get_state (self->runtimes, job->process, record->time, &sp_python_runtime);
  gboolean is_cut = job->truncated && job->lacked_memory;
  gboolean runs_go = sp_runtime_guide_get_state (self->runtimes, job->process, record->time,
                                                 &sp_go_runtime) != NULL;

  /* Only the tracer finds the goroutine that has called C. */
  gboolean prefers_tracer = runs_go && self->tracer != NULL;

  if (self->bpf != NULL && (python != NULL || runs_go || is_cut) &&
      sp_bpf_reader_want (self->bpf, job->process, record->time, python, runs_go,
                          is_cut && !prefers_tracer) &&
      !prefers_tracer)
    return;

  if (python == NULL || job->bpf_weight > 0)
    {
      if (self->tracer != NULL)
        sp_perf_tracer_count_sample (self->tracer, job->process, is_cut);
    }
  else if (self->tracer != NULL)
    sp_perf_tracer_take_over (self->tracer, job->process);
  else if (!self->told_of_stops)
    tell_of_stops (self, record->pid);
}

static void
write_one_sample (SpPerfConverter *self, const SpUnwindJob *job)
{
  const SpPerfRecord *record = &job->record;

  sp_tracker_add_sample (self->tracker, job->process, record->time, job->cpu, record->tid,
                         job->addresses, job->n_addresses, job->truncated);

  if (self->events->setup.has_faulter && self->events->setup.is_clock && job->n_addresses > 0 &&
      job->addresses[0] == SP_CAPTURE_CONTEXT_KERNEL)
    sp_tracker_add_touch (self->tracker, job->process,
                          &(SpTouch){ SP_TOUCH_KERNEL, record->tid, record->time,
                                      (gint64) self->events->setup.sampler.sample_period,
                                      .truncated = job->truncated },
                          job->addresses, job->n_addresses);
}

static void
write_sample (const SpUnwindJob *job, gpointer user_data)
{
  look_closer (user_data, job);
  for (guint i = 0; i < MAX (job->bpf_weight, 1); i++)
    write_one_sample (user_data, job);
}

static void
add_sample (SpPerfConverter *self, SpTracker *tracker, guint ring, const SpPerfRecord *record)
{
  Cpu *cpu = &self->cpus[ring];
  SpProcess *process;
  SpUnwindJob job;
  gboolean lost;

  /* There is no pid for the idle task, for a task outside our pid namespace, or for one that is so
   * far through its exit that it has released its pid.
   */
  if (record->pid <= 0 || record->tid <= 0)
    return;

  if (is_duplicate (self, ring, record->tid, record->id))
    {
      self->n_duplicates++;
      return;
    }

  if (self->tracer != NULL && sp_perf_tracer_covers (self->tracer, record->time, record->tid))
    return;

  process = sp_tracker_begin_sample (tracker, record->time, record->pid, &lost);
  if (process == NULL)
    {
      if (lost && cpu->dropped.count++ == 0)
        cpu->dropped.from = record->time;
      cpu->dropped.to = record->time;
      return;
    }

  job = (SpUnwindJob){ *record, process, self->events->rings[ring].cpu, self->addresses };

  if (self->bpf != NULL)
    job.bpf_weight = sp_bpf_reader_take (self->bpf, job.cpu, &job.record, self->kernel_time);
  sp_tracker_take_thread_name (tracker, process, record->time, record->tid,
                               &job.record.sample.readings);

  if (!self->uses_queue || job.record.sample.readings.size > MAX_QUEUED_READINGS)
    {
      sp_unwind_job_run (&job, self->unwinder, &self->events->setup.sampler_layout);
      write_sample (&job, self);
    }
  else if (sp_unwind_queue_add (self->queue, &job))
    sp_unwind_queue_run (self->queue, write_sample, self);
}

/* Where only the tracer has an interpreter's frames, its samples get the pages instead. */
static void
add_fault (SpPerfConverter *self, SpTracker *tracker, guint ring, const SpPerfRecord *record)
{
  const SpPerfSetup *setup = &self->events->setup;
  SpUnwindJob job = { *record, NULL, self->events->rings[ring].cpu, self->addresses };
  gboolean lost;

  if (record->pid <= 0 || record->tid <= 0 || is_duplicate (self, ring, record->tid, record->id) ||
      (job.process = sp_tracker_begin_sample (tracker, record->time, record->pid, &lost)) == NULL)
    return;

  if (self->bpf != NULL)
    job.bpf_weight = sp_bpf_reader_take (self->bpf, job.cpu, &job.record, self->kernel_time);
  if (self->tracer != NULL && sp_perf_tracer_covers (self->tracer, record->time, record->tid) &&
      sp_runtime_guide_needs_stops (self->runtimes, job.process, record->time))
    return;

  sp_unwind_job_run (&job, self->unwinder, &setup->faulter_layout);
  sp_tracker_add_touch (
      tracker, job.process,
      &(SpTouch){ SP_TOUCH_ADDRESS, record->tid, record->time,
                  (gint64) (MAX (job.bpf_weight, 1) * setup->faulter.sample_period) *
                      getpagesize (),
                  record->sample.address, job.truncated },
      job.addresses, job.n_addresses);
}

static void
end_throttle (SpPerfConverter *self, Cpu *cpu, gint64 time)
{
  gint64 duration = MIN (time - cpu->throttled_at, MAX_THROTTLE_NS);

  if (cpu->throttled_at == 0)
    return;

  if (cpu->throttled.count == 0)
    cpu->throttled.from = cpu->throttled_at;
  cpu->throttled.to = cpu->throttled_at + duration;
  cpu->throttled.count += MAX (duration * self->events->setup.frequency / 1000000000, 1);
  cpu->throttled_at = 0;
}

static void
end_slice (SpPerfConverter *self, SpTracker *tracker, guint index, gint64 time)
{
  Cpu *cpu = &self->cpus[index];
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
      is_duplicate (self, ring, record->tid, record->id))
    return NULL;

  return sp_tracker_begin_sample (tracker, record->time, record->pid, &lost);
}

static void
add_switch_stack (SpPerfConverter *self, SpTracker *tracker, guint ring, const SpPerfRecord *record)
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
static void
add_wakeup (SpPerfConverter *self, SpTracker *tracker, const SpPerfRecord *record)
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

static void
add_switch (SpPerfConverter *self, SpTracker *tracker, guint ring, const SpPerfRecord *record)
{
  Cpu *cpu = &self->cpus[ring];

  if (begin_wait (self, tracker, ring, record) != NULL)
    sp_wait_tracker_switch (self->waits, record->time, record->pid, record->tid, record->misc);

  if (record->misc & PERF_RECORD_MISC_SWITCH_OUT)
    end_slice (self, tracker, ring, record->time);
  else if (record->pid > 0 && self->events->setup.scheduler)
    {
      cpu->slice.since = record->time;
      cpu->slice.pid = record->pid;
      cpu->slice.tid = record->tid;
    }
}

static void
add_sampler_record (SpPerfConverter *self,
                    SpTracker *tracker,
                    guint ring,
                    const SpPerfRecord *record)
{
  Cpu *cpu = &self->cpus[ring];

  if (record->type == PERF_RECORD_SAMPLE)
    add_sample (self, tracker, ring, record);
  else if (record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE)
    add_switch (self, tracker, ring, record);
  else if (record->type == PERF_RECORD_THROTTLE)
    {
      /* The event of a task that has left the CPU may still be throttled. */
      end_throttle (self, cpu, record->time);
      cpu->throttled_at = record->time;
    }
  else if (record->type == PERF_RECORD_READ)
    {
      /* A thread with two sets of events reports twice in a row. */
      if (record->tid != cpu->last_counted_tid)
        sp_cpu_account_note_thread (sp_tracker_get_account (tracker), record->pid,
                                    (gint64) record->read.count);
      cpu->last_counted_tid = record->tid;
    }
  else if (record->type == PERF_RECORD_UNTHROTTLE)
    end_throttle (self, cpu, record->time);
  else if (record->type == PERF_RECORD_LOST)
    {
      end_slice (self, tracker, ring, cpu->last_record);
      if (self->waits != NULL)
        sp_wait_tracker_lose (self->waits, cpu->last_record, record->time);
      cpu->lost += record->lost.count;
      sp_recording_add_lost (self->recording, self->events->rings[ring].cpu, cpu->last_record,
                             record->time, record->lost.count);
    }

  cpu->last_record = record->time;
}

/* The recorded command keeps the arguments that the user gave, which the tracker knows. */
static void
add_exec (SpPerfConverter *self, SpTracker *tracker, const SpPerfRecord *record)
{
  g_autoptr (GString) arguments = NULL;

  if (self->execs != NULL && record->pid != sp_recording_get_targets (self->recording)->spawned)
    arguments = sp_perf_execs_take (self->execs, record->time, record->pid);

  if (arguments != NULL)
    sp_tracker_exec_with_arguments (tracker, record->time, record->pid, record->comm.name,
                                    arguments->str, arguments->len);
  else
    sp_tracker_exec (tracker, record->time, record->pid, record->comm.name);
}

static void
add_side_band_record (SpPerfConverter *self,
                      SpTracker *tracker,
                      guint ring,
                      const SpPerfRecord *record)
{
  if (record->pid <= 0)
    return;

  switch (record->type)
    {
    case PERF_RECORD_FORK:
      if (is_duplicate (self, ring, record->task.parent_tid, record->id))
        break;
      g_hash_table_remove (self->listened, GINT_TO_POINTER (record->tid));
      sp_tracker_fork (tracker, record->time, record->task.parent_pid, record->task.parent_tid,
                       record->pid, record->tid);
      if (self->tracer != NULL)
        sp_perf_tracer_fork (self->tracer, record->time, record->task.parent_tid, record->pid,
                             record->tid);
      if (self->bpf != NULL && record->pid == record->tid)
        sp_bpf_reader_fork (self->bpf, record->task.parent_pid,
                            sp_tracker_lookup (tracker, record->time, record->pid));
      if (self->waits != NULL && record->pid != self->own_pid)
        sp_wait_tracker_fork (self->waits, record->time, record->pid, record->tid);
      break;

    case PERF_RECORD_EXIT:
      /* When a task runs a set-user-ID program, the kernel removes its per-task events and reports
       * that as an exit. The task lives on, and per-CPU events still see it.
       */
      if (g_hash_table_contains (self->loading, GINT_TO_POINTER (record->tid)))
        break;

      /* A task's events are removed before its last context switch, so no switch record will end
       * its time slice.
       */
      if (self->cpus[ring - self->events->n_cpus].slice.tid == record->tid)
        end_slice (self, tracker, ring - self->events->n_cpus, record->time);
      g_hash_table_remove (self->listened, GINT_TO_POINTER (record->tid));
      if (self->waits != NULL)
        sp_wait_tracker_exit (self->waits, record->time, record->tid);
      if (sp_tracker_end_thread (tracker, record->time, record->pid, record->tid) &&
          self->bpf != NULL)
        sp_bpf_reader_forget (self->bpf, record->pid);
      break;

    case PERF_RECORD_COMM:
      /* A thread may be renamed by another thread, whose events then report it. So renames are not
       * checked for duplicates; applying one twice does no harm.
       */
      if (!record->comm.exec)
        sp_tracker_rename (tracker, record->time, record->pid, record->tid, record->comm.name);
      else if (!is_duplicate (self, ring, record->tid, record->id))
        {
          if (self->events->any_per_cpu)
            g_hash_table_add (self->loading, GINT_TO_POINTER (record->tid));
          if (self->waits != NULL)
            sp_wait_tracker_exec (self->waits, record->time, record->pid);
          if (self->tracer != NULL)
            sp_perf_tracer_exec (self->tracer, record->time, record->pid);
          if (self->bpf != NULL)
            sp_bpf_reader_forget (self->bpf, record->pid);
          add_exec (self, tracker, record);
        }
      break;

    case PERF_RECORD_MMAP:
      g_hash_table_remove (self->loading, GINT_TO_POINTER (record->tid));
      if (record->mmap.executable && !is_duplicate (self, ring, record->tid, record->id))
        {
          const SpProcMap map = {
            .start = record->mmap.start,
            .end = record->mmap.end,
            .offset = record->mmap.offset,
            .inode = record->mmap.inode,
            .path = (char *) record->mmap.path,
          };

          sp_tracker_map (tracker, record->time, record->pid, &map,
                          record->mmap.build_id[0] != 0 ? record->mmap.build_id : NULL);
        }
      break;

    default:
      break;
    }
}

static void
write_gaps (SpPerfConverter *self)
{
  for (guint i = 0; i < self->events->n_cpus; i++)
    {
      int number = self->events->rings[i].cpu;
      Cpu *cpu = &self->cpus[i];

      if (cpu->dropped.count > 0)
        sp_recording_add_lost (self->recording, number, cpu->dropped.from, cpu->dropped.to,
                               cpu->dropped.count);

      if (cpu->throttled.count > 0)
        {
          g_autofree char *value =
              g_strdup_printf ("%" G_GUINT64_FORMAT " %" G_GINT64_FORMAT, cpu->throttled.count,
                               cpu->throttled.to - cpu->throttled.from);

          sp_capture_writer_add_metadata (sp_recording_get_writer (self->recording),
                                          cpu->throttled.from, number, -1, SP_THROTTLED_ID, value);
        }

      cpu->dropped.count = cpu->throttled.count = 0;
    }
}

void
sp_perf_converter_add_batch (SpPerfConverter *self, const SpPerfBatch *batch)
{
  SpPerfDescendants *descendants = self->events->descendants;
  SpTracker *tracker = sp_recording_lock_tracker (self->recording);

  self->uses_queue = batch->entries->len >= MIN_RECORDS_FOR_QUEUE;
  if (self->waits != NULL)
    sp_wait_tracker_begin_batch (self->waits);

  for (guint i = 0; i < batch->entries->len; i++)
    {
      const SpPerfEntry *entry = &g_array_index (batch->entries, SpPerfEntry, i);
      SpPerfRingKind kind = entry->ring / self->events->n_cpus;
      gboolean side_band = kind == SP_PERF_RING_SIDE_BAND;
      SpPerfRecord record;

      /* A process's samples are counted before its exit is. */
      if (side_band)
        sp_unwind_queue_run (self->queue, write_sample, self);

      if (entry->record == NULL)
        {
          /* Side-band records were lost. If one was a fork, a tid may now belong to a new thread
           * with other event ids.
           */
          g_hash_table_remove_all (self->listened);
          g_hash_table_remove_all (self->loading);
          sp_tracker_invalidate (tracker, batch->drained_at);
          if (descendants != NULL)
            sp_perf_descendants_accept_all (descendants);
          continue;
        }

      if (!sp_perf_record_decode (&record, sp_perf_events_get_layout (self->events, entry->ring),
                                  entry->record, entry->record->size))
        continue;

      self->kernel_time = record.time;
      record.time = entry->time;
      if (descendants != NULL && !sp_perf_descendants_filter (descendants, entry->ring, &record))
        continue;

      if (self->tracer != NULL)
        sp_perf_tracer_advance (self->tracer, tracker, self->waits, record.time);
      advance_waits (self, tracker, record.time);
      if (side_band)
        add_side_band_record (self, tracker, entry->ring, &record);
      else if (kind == SP_PERF_RING_SAMPLES)
        add_sampler_record (self, tracker, entry->ring, &record);
      else if (record.type == PERF_RECORD_SAMPLE && kind == SP_PERF_RING_WAKEUPS)
        add_wakeup (self, tracker, &record);
      else if (record.type == PERF_RECORD_SAMPLE && kind == SP_PERF_RING_FAULTS)
        add_fault (self, tracker, entry->ring, &record);
      else if (record.type == PERF_RECORD_SAMPLE)
        add_switch_stack (self, tracker, entry->ring, &record);
    }

  sp_unwind_queue_run (self->queue, write_sample, self);
  if (self->tracer != NULL)
    sp_perf_tracer_advance (self->tracer, tracker, self->waits,
                            batch->is_last ? G_MAXINT64 : batch->time);
  advance_waits (self, tracker, batch->time);
  if (self->waits != NULL)
    sp_wait_tracker_end_batch (self->waits, batch->time);

  if (self->execs != NULL)
    sp_perf_execs_forget (self->execs, batch->time);

  for (guint i = 0; batch->is_last && i < self->events->n_cpus; i++)
    {
      end_slice (self, tracker, i, batch->time);
      end_throttle (self, &self->cpus[i], batch->time);
    }

  if (batch->time - self->flushed_at >= FLUSH_NS)
    {
      self->flushed_at = batch->time;
      write_gaps (self);
      if (self->waits != NULL)
        sp_wait_tracker_flush (self->waits, batch->time, FALSE);
      sp_tracker_flush (tracker, batch->time);
      sp_recording_flush (self->recording, NULL);
    }

  sp_recording_unlock_tracker (self->recording);
}

void
sp_perf_converter_finish (SpPerfConverter *self, const guint64 *lost, gint64 cpu_time, gint64 time)
{
  const SpPerfSetup *setup = &self->events->setup;

  /* The CPU time of a thread with two sets of events was counted twice as well. */
  if (cpu_time > 0 && setup->is_clock)
    cpu_time -= MIN (self->n_duplicates * setup->sampler.sample_period, (guint64) cpu_time);
  sp_recording_set_cpu_time (self->recording, cpu_time);

  write_gaps (self);

  for (guint i = 0; i < self->events->n_cpus; i++)
    if (lost[i] > self->cpus[i].lost)
      sp_recording_add_lost (self->recording, self->events->rings[i].cpu, self->cpus[i].last_record,
                             time, lost[i] - self->cpus[i].lost);
}
