/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Converts the samples of the clock and of page faults. */

#include <unistd.h>

#include "sources/perf/sp-perf-converter-state-private.h"

/* The queue holds a copy of the readings, and those of a deep stack are large. */
#define MAX_QUEUED_READINGS ((gsize) 32 * 1024)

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

static gconstpointer
get_runtime (SpPerfConverter *self, const SpProcess *process, gint64 time, const SpRuntime *runtime)
{
  return process != NULL ? sp_runtime_guide_get_state (self->runtimes, process, time, runtime)
                         : NULL;
}

void
sp_perf_converter_look_for_runtimes (SpPerfConverter *self, gint64 time, gint32 pid)
{
  const SpProcess *process = sp_tracker_lookup (self->tracker, time, pid);
  const SpPythonHeap *python = get_runtime (self, process, time, &sp_python_runtime);
  gboolean runs_go = get_runtime (self, process, time, &sp_go_runtime) != NULL;

  if ((python != NULL || runs_go) && self->bpf != NULL && sp_bpf_reader_load (self->bpf))
    sp_bpf_reader_want (self->bpf, process, time, python, runs_go, FALSE);
  else if (python != NULL && self->tracer != NULL)
    sp_perf_tracer_take_over (self->tracer, process);
}

/* Tries to get more of the process's later samples than perf_event gave of this one. */
static void
look_closer (SpPerfConverter *self, const SpUnwindJob *job)
{
  const SpPerfRecord *record = &job->record;
  const SpPythonHeap *python = get_runtime (self, job->process, record->time, &sp_python_runtime);
  gboolean runs_go = get_runtime (self, job->process, record->time, &sp_go_runtime) != NULL;
  gboolean is_cut = job->truncated && job->lacked_memory;
  /* Until its goroutines are read, Go is cut at each change of stack, however shallow. */
  gboolean is_deep = is_cut && (!runs_go || job->bpf.usual > 0);

  if (self->bpf != NULL && (python != NULL || runs_go || is_cut) &&
      sp_bpf_reader_want (self->bpf, job->process, record->time, python, runs_go, is_deep))
    return;

  if (python == NULL || job->bpf.usual > 0)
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
  if (job->weight > 0)
    look_closer (user_data, job);
  for (guint i = 0; i < job->weight; i++)
    write_one_sample (user_data, job);
}

void
sp_perf_converter_write_queued (SpPerfConverter *self)
{
  sp_unwind_queue_run (self->queue, write_sample, self);
}

void
sp_perf_converter_add_sample (SpPerfConverter *self,
                              SpTracker *tracker,
                              guint ring,
                              const SpPerfRecord *record)
{
  SpConverterCpu *cpu = &self->cpus[ring];
  SpProcess *process;
  SpUnwindJob job;
  gboolean lost;

  /* There is no pid for the idle task, for a task outside our pid namespace, or for one that is so
   * far through its exit that it has released its pid.
   */
  if (record->pid <= 0 || record->tid <= 0)
    return;

  if (sp_perf_converter_is_duplicate (self, ring, record->tid, record->id))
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

  self->is_in_a_hurry = self->is_in_a_hurry ||
                        sp_runtime_guide_names_from_memory (self->runtimes, process, record->time);

  job = (SpUnwindJob){ *record, process, self->events->rings[ring].cpu, self->addresses };

  if (self->bpf != NULL)
    job.bpf = sp_bpf_reader_take (self->bpf, job.cpu, &job.record, self->kernel_time);
  sp_tracker_take_thread_name (tracker, process, record->time, record->tid,
                               &job.record.sample.readings);

  if (!self->uses_queue || job.record.sample.readings.size > MAX_QUEUED_READINGS)
    {
      sp_unwind_job_run (&job, self->unwinder, &self->events->setup.sampler_layout);
      write_sample (&job, self);
    }
  else if (sp_unwind_queue_add (self->queue, &job))
    sp_perf_converter_write_queued (self);
}

/* Where only the tracer has an interpreter's frames, its samples get the pages instead. */
void
sp_perf_converter_add_fault (SpPerfConverter *self,
                             SpTracker *tracker,
                             guint ring,
                             const SpPerfRecord *record)
{
  const SpPerfSetup *setup = &self->events->setup;
  SpUnwindJob job = { *record, NULL, self->events->rings[ring].cpu, self->addresses };
  gboolean lost;

  if (record->pid <= 0 || record->tid <= 0 ||
      sp_perf_converter_is_duplicate (self, ring, record->tid, record->id) ||
      (job.process = sp_tracker_begin_sample (tracker, record->time, record->pid, &lost)) == NULL)
    return;

  if (self->bpf != NULL)
    job.bpf = sp_bpf_reader_take (self->bpf, job.cpu, &job.record, self->kernel_time);
  if (self->tracer != NULL && sp_perf_tracer_covers (self->tracer, record->time, record->tid) &&
      sp_runtime_guide_needs_stops (self->runtimes, job.process, record->time))
    return;

  sp_unwind_job_run (&job, self->unwinder, &setup->faulter_layout);
  sp_tracker_add_touch (
      tracker, job.process,
      &(SpTouch){ SP_TOUCH_ADDRESS, record->tid, record->time,
                  (gint64) (job.weight * setup->faulter.sample_period) * getpagesize (),
                  record->sample.address, job.truncated },
      job.addresses, job.n_addresses);
}
