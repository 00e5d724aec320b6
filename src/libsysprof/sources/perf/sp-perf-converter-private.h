/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "sources/bpf/sp-bpf-reader-private.h"
#include "sources/perf/sp-perf-drain-private.h"
#include "sources/perf/sp-perf-tracer-private.h"
#include "sources/waits/sp-wait-tracker-private.h"

/* Turns the kernel's records into frames: unwinds samples, and feeds the rest to the tracker. */
typedef struct _SpPerfConverter SpPerfConverter;

/* Both must outlive it. */
SpPerfConverter *sp_perf_converter_new (SpPerfEvents *events, SpRecording *recording);
void sp_perf_converter_free (SpPerfConverter *self);

/* Also passes context switches from the time @start on to @waits, which must outlive the converter.
 */
void sp_perf_converter_follow_waits (SpPerfConverter *self, SpWaitTracker *waits, gint64 start);

/* Also merges in the samples of @tracer, which must outlive it. */
void sp_perf_converter_follow_tracer (SpPerfConverter *self, SpPerfTracer *tracer);

/* Asks @bpf, which must outlive it, for what samples lack, before it asks the tracer. */
void sp_perf_converter_follow_bpf (SpPerfConverter *self, SpBpfReader *bpf);

/* Takes the arguments of new programs from @execs, which must outlive it. */
void sp_perf_converter_follow_execs (SpPerfConverter *self, SpPerfExecs *execs);

/* If @pid runs Python or Go at @time, has its later samples read more closely. Those of new
 * programs need no such call. The tracker must be locked.
 */
void sp_perf_converter_look_for_runtimes (SpPerfConverter *self, gint64 time, gint32 pid);

/* The waits end at @end, when sampling was turned off. Call it before the last batch. */
void sp_perf_converter_set_end (SpPerfConverter *self, gint64 end);

void sp_perf_converter_add_batch (SpPerfConverter *self, const SpPerfBatch *batch);

/* Whether the last batch had samples whose names are read from a process that may end any time. */
gboolean sp_perf_converter_is_in_a_hurry (SpPerfConverter *self);

/* Call this after the last batch. @lost holds the kernel's count of lost samples for each CPU. It
 * includes losses at the very end, which no later record could report. @cpu_time is the total of
 * all events, or -1.
 */
void
sp_perf_converter_finish (SpPerfConverter *self, const guint64 *lost, gint64 cpu_time, gint64 time);
