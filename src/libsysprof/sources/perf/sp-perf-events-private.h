/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "sources/perf/sp-perf-ring-private.h"
#include "sources/perf/sp-perf-setup-private.h"

typedef enum
{
  SP_PERF_RING_SAMPLES, /* samples and context switch records */
  SP_PERF_RING_SIDE_BAND,
  /* Stacks at context switches. They come in floods, and a ring of their own keeps them from
   * crowding out samples.
   */
  SP_PERF_RING_SWITCH_STACKS,
  SP_PERF_RING_WAKEUPS,
  SP_PERF_RING_FAULTS,
  /* The CPU times of threads that have ended. The kernel writes each to the rings of all CPUs, from
   * the one that the thread ends on. A ring does not bear writers on two CPUs at once, and may stop
   * for good, so nothing else may share these. The records of one event are written in turn.
   */
  SP_PERF_RING_THREAD_TIMES,
  SP_PERF_N_RING_KINDS,
} SpPerfRingKind;

typedef struct _SpPerfDescendants SpPerfDescendants;

/* The open events of a recording, and the per-CPU ring buffers that they all write to.
 *
 * Side-band events, which report forks, exits, names and mappings, are on from the moment they are
 * opened. Samplers are off until they are enabled.
 */
typedef struct
{
  SpPerfSetup setup;
  guint n_cpus;
  /* Indexed by SpPerfRingKind * @n_cpus + the index of the CPU. The rings of the last four
   * kinds are open only if they are needed.
   */
  SpPerfRing *rings;
  guint n_rings;
  /* Set if a command has a cgroup of its own. All records must then pass through its filter. */
  SpPerfDescendants *descendants;
  gboolean any_per_cpu; /* some events are for the system or a cgroup, and not for a task */

  /*< private >*/
  GMutex lock; /* for changes to the next three */
  GArray *sets;
  gboolean sampling;
  gboolean is_thinning;
  char *own_cgroup;
  gboolean unscoped;
} SpPerfEvents;

/* The events of one target on one CPU. */
typedef struct
{
  int fds[SP_PERF_N_RING_KINDS]; /* by the ring that each writes to, or -1 */
  int switches;                  /* writes to the ring of samples too, or is -1 */
  guint cpu_index;
} SpPerfSet;

#define SP_PERF_SET_INIT ((SpPerfSet){ { -1, -1, -1, -1, -1, -1 }, -1 })

/* Opens the events of @setup for @target. On failure, returns FALSE with errno set and leaves
 * nothing open.
 */
gboolean sp_perf_set_open (SpPerfSet *self,
                           const SpPerfEvents *events,
                           const SpPerfSetup *setup,
                           guint cpu_index,
                           int target,
                           gulong flags);
void sp_perf_set_clear (SpPerfSet *self);

/* Turns the samplers of time and of faults on or off, the records of switches, and the events that
 * take the stacks of switches and wake-ups. The side-band event is always on.
 */
void sp_perf_set_enable (const SpPerfSet *self,
                         gboolean samples,
                         gboolean switches,
                         gboolean wait_stacks);

static inline const SpPerfLayout *
sp_perf_events_get_layout (const SpPerfEvents *self, guint ring)
{
  SpPerfRingKind kind = ring / MAX (self->n_cpus, 1);

  return kind == SP_PERF_RING_SIDE_BAND || kind == SP_PERF_RING_THREAD_TIMES
             ? &self->setup.side_band_layout
         : kind == SP_PERF_RING_WAKEUPS ? &self->setup.waker_layout
         : kind == SP_PERF_RING_FAULTS  ? &self->setup.faulter_layout
                                        : &self->setup.sampler_layout;
}

/* See sp_perf_events_read_totals(). */
gint64 sp_perf_set_read_totals (const SpPerfSet *self, guint64 *lost);

/* Creates the rings for @cpus (gint32). If the kernel refuses their size, it is halved until it
 * fits, and the user gets a notice. @ring_size is 0 for the default.
 */
SpPerfEvents *sp_perf_events_new (const SpPerfSetup *setup,
                                  const GArray *cpus,
                                  gsize ring_size,
                                  SpRecording *recording,
                                  GError **error);
void sp_perf_events_free (SpPerfEvents *self);

/* Each of these adds either all of its events or none. Without the privilege that they need, they
 * fail with G_IO_ERROR_PERMISSION_DENIED.
 */
gboolean sp_perf_events_add_system (SpPerfEvents *self, GError **error);
gboolean sp_perf_events_add_cgroup (SpPerfEvents *self, const char *cgroup, GError **error);
gboolean sp_perf_events_add_process (SpPerfEvents *self, GPid pid, GError **error);

/* Like sp_perf_events_add_process(), for a child that has not run yet. With privilege the child
 * gets a cgroup of its own, and that is sampled. Per-task events would start a full period anew in
 * each process, and so miss processes that end sooner.
 */
gboolean sp_perf_events_add_spawned (SpPerfEvents *self, GPid pid, GError **error);

void sp_perf_events_set_sampling (SpPerfEvents *self, gboolean sampling);

/* Has the BPF program @fd run at each sample. The threads that have inherited their events go
 * without it. Any thread may call it.
 */
gboolean sp_perf_events_set_program (SpPerfEvents *self, int fd);

/* While this is set, switches and wake-ups get no stacks. Any thread may call it. */
void sp_perf_events_set_thinning (SpPerfEvents *self, gboolean is_thinning);

/* Returns the CPU time that the targets have used so far, or -1. For each CPU it adds to @lost the
 * samples that the kernel dropped, if the kernel is new enough to count them.
 */
gint64 sp_perf_events_read_totals (SpPerfEvents *self, guint64 *lost);
