/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "sources/perf/sp-perf-setup-private.h"

/* Without privilege, perf_event drops every sample that falls in the kernel. This uses the timer
 * sampler's tracer process to take those samples instead. They get the user stack from which the
 * kernel was entered.
 */
typedef struct _SpPerfKernelTime SpPerfKernelTime;

/* @recording must outlive it. Returns NULL where the tracer cannot run. */
SpPerfKernelTime *
sp_perf_kernel_time_new (const SpSamplerConfig *config, gint64 period, SpRecording *recording);
void sp_perf_kernel_time_free (SpPerfKernelTime *self);

/* Returns FALSE if @pid may not be traced. Its time in the kernel then gets no stacks. */
gboolean sp_perf_kernel_time_add_process (SpPerfKernelTime *self, GPid pid);

void sp_perf_kernel_time_start (SpPerfKernelTime *self);

/* Waits for the last sample. */
void sp_perf_kernel_time_finish (SpPerfKernelTime *self);

/* Writes the samples up to @time. Call it before the tracker gets an event of that time. */
void sp_perf_kernel_time_advance (SpPerfKernelTime *self, SpTracker *tracker, gint64 time);
