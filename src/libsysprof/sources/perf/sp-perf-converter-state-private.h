/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "base/sp-limits.h"
#include "sources/perf/sp-perf-converter-private.h"
#include "sources/perf/sp-unwind-queue-private.h"

/* What the files of SpPerfConverter share. */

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
} SpConverterCpu;

struct _SpPerfConverter
{
  SpPerfEvents *events;
  SpRecording *recording;
  SpTracker *tracker; /* the recording's, for while that is locked */
  SpRuntimeGuide *runtimes;
  SpUnwinder *unwinder;
  SpUnwindQueue *queue;
  gboolean uses_queue;  /* for this batch */
  SpPerfTracer *tracer; /* nullable */
  SpBpfReader *bpf;     /* nullable */
  SpPerfExecs *execs;   /* nullable */
  SpConverterCpu *cpus;
  guint64 *lost_totals; /* the sampler's own count for each CPU, or NULL until a batch needs it */
  /* tid → for each ring, and then for the switches of each CPU, the id of the one event whose
   * records are used for that thread. See sp_perf_converter_is_duplicate().
   */
  GHashTable *listened;
  GHashTable *loading; /* the tids that are in an exec, and have mapped nothing yet */
  gboolean told_of_stops;
  gboolean is_in_a_hurry;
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

/* sp-perf-converter.c */
gboolean sp_perf_converter_is_duplicate (SpPerfConverter *self, guint ring, gint32 tid, guint64 id);

/* sp-perf-converter-samples.c */
void sp_perf_converter_add_sample (SpPerfConverter *self,
                                   SpTracker *tracker,
                                   guint ring,
                                   const SpPerfRecord *record);
void sp_perf_converter_add_fault (SpPerfConverter *self,
                                  SpTracker *tracker,
                                  guint ring,
                                  const SpPerfRecord *record);
void sp_perf_converter_write_queued (SpPerfConverter *self);

/* sp-perf-converter-switches.c */
void sp_perf_converter_advance_waits (SpPerfConverter *self, SpTracker *tracker, gint64 time);
void
sp_perf_converter_end_slice (SpPerfConverter *self, SpTracker *tracker, guint index, gint64 time);
void sp_perf_converter_add_switch (SpPerfConverter *self,
                                   SpTracker *tracker,
                                   guint ring,
                                   const SpPerfRecord *record);
void sp_perf_converter_add_switch_stack (SpPerfConverter *self,
                                         SpTracker *tracker,
                                         guint ring,
                                         const SpPerfRecord *record);
void sp_perf_converter_add_wakeup (SpPerfConverter *self,
                                   SpTracker *tracker,
                                   const SpPerfRecord *record);

/* sp-perf-converter-tasks.c */
void sp_perf_converter_add_side_band_record (SpPerfConverter *self,
                                             SpTracker *tracker,
                                             guint ring,
                                             const SpPerfRecord *record);
