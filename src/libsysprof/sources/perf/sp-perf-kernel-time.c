/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/perf/sp-perf-kernel-time-private.h"

#include "base/sp-limits.h"
#include "process/sp-cpu-clock-private.h"
#include "sources/suspend/sp-thread-stop-private.h"
#include "sources/timer/sp-tracer-link-private.h"

struct _SpPerfKernelTime
{
  SpRecording *recording;
  SpTracerLink *link;
  gint64 period;        /* perf_event's period, which each sample stands for */
  gint64 tracer_period; /* at least @period */
  gint64 remainder;     /* the time that has not made up a whole sample yet */

  SpCopyUnwinder unwinder;
  guint64 addresses[SP_MAX_STACK_DEPTH];
};

SpPerfKernelTime *
sp_perf_kernel_time_new (const SpSamplerConfig *config, gint64 period, SpRecording *recording)
{
  gint64 tracer_period = MAX (period, sp_get_tick_length ());
  SpTracerLink *link = sp_tracer_link_new (tracer_period, config->stack_size, TRUE, NULL);
  SpPerfKernelTime *self;

  if (link == NULL)
    return NULL;

  self = g_new0 (SpPerfKernelTime, 1);
  self->recording = recording;
  self->link = link;
  self->period = period;
  self->tracer_period = tracer_period;
  sp_copy_unwinder_init (&self->unwinder, config->frame_pointers);
  return self;
}

void
sp_perf_kernel_time_free (SpPerfKernelTime *self)
{
  sp_tracer_link_free (self->link);
  sp_copy_unwinder_clear (&self->unwinder);
  g_free (self);
}

gboolean
sp_perf_kernel_time_add_process (SpPerfKernelTime *self, GPid pid)
{
  return sp_check_traceable (pid, NULL) &&
         sp_tracer_link_attach (self->link, pid,
                                pid == sp_recording_get_targets (self->recording)->spawned, NULL);
}

void
sp_perf_kernel_time_start (SpPerfKernelTime *self)
{
  sp_tracer_link_start (self->link);
}

void
sp_perf_kernel_time_finish (SpPerfKernelTime *self)
{
  sp_tracer_link_finish (self->link);
}

static void
add_sample (SpPerfKernelTime *self, SpTracker *tracker, const SpTracerMessage *message)
{
  const SpTracerEvent *event = &message->event;
  gint64 time = self->remainder + event->count * self->tracer_period;
  gboolean lost, truncated;
  SpProcess *process = sp_tracker_begin_sample (tracker, event->time, event->pid, &lost);
  guint n, count;

  if (process == NULL)
    return;

  self->remainder = time % self->period;
  count = sp_cpu_account_limit_ticks (sp_tracker_get_account (tracker), time / self->period);
  n = sp_copy_unwinder_unwind (&self->unwinder, message->data, process, event->time,
                               self->addresses + 1, SP_MAX_STACK_DEPTH - 2, &truncated);

  while (count-- > 0)
    sp_tracker_add_kernel_sample (tracker, process, event->time, event->tid, self->addresses, n,
                                  truncated);
}

void
sp_perf_kernel_time_advance (SpPerfKernelTime *self, SpTracker *tracker, gint64 time)
{
  SpTracerMessage *message;

  while ((message = sp_tracer_link_pop (self->link, time)) != NULL)
    {
      if (message->event.cpu_time > 0)
        sp_cpu_account_note_process (sp_tracker_get_account (tracker), message->event.pid,
                                     message->event.cpu_time);
      if (message->event.type == SP_TRACER_SAMPLE)
        add_sample (self, tracker, message);
      sp_tracer_message_free (message);
    }
}
