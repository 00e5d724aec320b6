/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "perf-event/sp-perf-record-private.h"
#include "sources/perf/sp-perf-cores-private.h"
#include "sources/perf/sp-perf-wakeups-private.h"
#include "sources/sp-sampler-private.h"

/* The perf events for an SpSamplerConfig, reduced to what this kernel and our privileges allow. */
typedef struct
{
  struct perf_event_attr sampler;
  /* Reports forks, exits, names and mappings. It has rings of its own, so that a flood of samples
   * cannot make the kernel drop them.
   */
  struct perf_event_attr side_band;
  /* Reports context switches into the sampler's rings, if its `context_switch` is set. The kernel
   * counts lost records by event, so apart from the sampler they are not taken for lost samples.
   */
  struct perf_event_attr switches;
  /* Takes a stack at each context switch, in the layout of @sampler. Only with @has_switcher. */
  struct perf_event_attr switcher;
  /* Takes the stack of a thread that wakes another. Only with @has_waker, and then both exist. */
  struct perf_event_attr waker;
  /* Samples page faults with their addresses. Only with @has_faulter. */
  struct perf_event_attr faulter;
  /* Reports each thread's CPU time when it ends, in the layout of @side_band. That covers threads
   * which end before their first sample. Only with @has_thread_clock.
   */
  struct perf_event_attr thread_clock;
  SpWakingFormat waking;
  SpPerfLayout sampler_layout;
  SpPerfLayout waker_layout;
  SpPerfLayout faulter_layout;
  SpPerfLayout side_band_layout;
  SpPerfCoreKind core_kinds[SP_PERF_MAX_CORE_KINDS];
  guint n_core_kinds; /* 0 unless the event differs by the kind of core */
  guint frequency;
  gboolean is_clock;
  gboolean counts_cpu_time; /* the samples are meant to add up to all of it */
  gboolean misses_kernel;   /* for lack of privilege */
  gboolean has_switcher;
  gboolean has_waker;
  gboolean has_faulter;
  gboolean has_thread_clock;
  gboolean scheduler;
  /* Samples say which cgroup they are from, so a command can be given one of its own. */
  gboolean knows_cgroups;
} SpPerfSetup;

/* Finds out what works by opening test events on the calling thread. Adds a notice for each thing
 * that the recording has to do without.
 */
gboolean sp_perf_setup_init (SpPerfSetup *self,
                             const SpSamplerConfig *config,
                             SpRecording *recording,
                             GError **error);

/* The sampler as it has to be opened on @cpu. */
struct perf_event_attr sp_perf_setup_get_sampler (const SpPerfSetup *self, int cpu);

/* Why perf_event_open() is of no use to this process, as a phrase. NULL if it is. */
char *sp_perf_explain_denial (void);

/* Whether this process may sample the kernel, and so also the processes of others. */
gboolean sp_perf_is_privileged (void);

/* Writes `sp.recording.1`. */
void sp_perf_setup_describe (const SpPerfSetup *self,
                             const SpSamplerConfig *config,
                             SpRecording *recording);
