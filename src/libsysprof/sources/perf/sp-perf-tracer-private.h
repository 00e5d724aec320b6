/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "sources/perf/sp-perf-setup-private.h"
#include "sources/waits/sp-wait-tracker-private.h"

/* Has the timer sampler's tracer take the samples that perf_event cannot:
 *
 * - Without privilege, perf_event drops every sample that falls in the kernel. The tracer's get the
 *   user stack from which the kernel was entered.
 * - perf_event copies only the top of one stack. That does not do for an interpreter's frames, nor
 *   for a deep stack. The tracer then reads that process more closely, and takes all its samples.
 */
typedef struct _SpPerfTracer SpPerfTracer;

/* @recording must outlive it. Unless it @samples_kernel, nothing is traced until that is needed. */
SpPerfTracer *sp_perf_tracer_new (const SpSamplerConfig *config,
                                  gint64 period,
                                  gboolean samples_kernel,
                                  SpRecording *recording);
void sp_perf_tracer_free (SpPerfTracer *self);

/* Returns FALSE if @pid may not be traced. Its time in the kernel then gets no stacks. */
gboolean sp_perf_tracer_add_process (SpPerfTracer *self, GPid pid);

void sp_perf_tracer_start (SpPerfTracer *self);

/* The rest are for the converter's thread. This one waits for the last sample. */
void sp_perf_tracer_finish (SpPerfTracer *self);

/* Call this before each batch of records. */
void sp_perf_tracer_begin_batch (SpPerfTracer *self);

/* Writes the samples up to @time. Call it before the tracker gets an event of that time. @waits is
 * nullable. */
void
sp_perf_tracer_advance (SpPerfTracer *self, SpTracker *tracker, SpWaitTracker *waits, gint64 time);

/* Has the tracer take the samples of @process from now on. */
void sp_perf_tracer_take_over (SpPerfTracer *self, const SpProcess *process);

/* Does so once a good part of its samples @is_cut, for lack of stack memory. */
void sp_perf_tracer_count_sample (SpPerfTracer *self, const SpProcess *process, gboolean is_cut);

/* Whether the tracer takes the samples of @tid at @time. */
gboolean sp_perf_tracer_covers (const SpPerfTracer *self, gint64 time, gint32 tid);

void
sp_perf_tracer_fork (SpPerfTracer *self, gint64 time, gint32 parent_tid, gint32 pid, gint32 tid);
void sp_perf_tracer_exec (SpPerfTracer *self, gint64 time, gint32 pid);
