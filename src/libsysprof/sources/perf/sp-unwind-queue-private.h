/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "perf-event/sp-perf-stack-private.h"
#include "runtimes/sp-runtime-guide-private.h"
#include "sources/bpf/sp-bpf-reader-private.h"

/* Unwinds many samples on several threads, and gives the results back in order. The processes must
 * not change while it runs.
 */
typedef struct _SpUnwindQueue SpUnwindQueue;

typedef struct
{
  SpPerfRecord record;
  SpProcess *process;
  int cpu;

  /* The result. @addresses has room for one more. */
  guint64 *addresses;
  guint n_addresses;
  gboolean truncated;
  gboolean lacked_memory;
  guint weight; /* how many samples it stands for, which may be none */

  SpBpfWeights bpf;
} SpUnwindJob;

typedef void (*SpUnwindJobFunc) (const SpUnwindJob *job, gpointer user_data);

/* Fills in the result of @job, whose @addresses has room for SP_MAX_STACK_DEPTH. */
void sp_unwind_job_run (SpUnwindJob *job, SpUnwinder *unwinder, const SpPerfLayout *layout);

/* @unwinder is the caller's own, and @runtimes its guide. They and @layout must outlive the queue.
 */
SpUnwindQueue *
sp_unwind_queue_new (SpUnwinder *unwinder, SpRuntimeGuide *runtimes, const SpPerfLayout *layout);
void sp_unwind_queue_free (SpUnwindQueue *self);

/* The record's bytes must last until the next run, except for its readings. Returns whether the
 * queue is now full. */
gboolean sp_unwind_queue_add (SpUnwindQueue *self, const SpUnwindJob *job);

/* Unwinds all that was added, and calls @func for each on this thread. */
void sp_unwind_queue_run (SpUnwindQueue *self, SpUnwindJobFunc func, gpointer user_data);
