/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "sources/perf/sp-perf-ring-private.h"
#include "sources/perf/sp-perf-setup-private.h"

typedef enum
{
  SP_PERF_RING_SAMPLES, /* and switch records */
  SP_PERF_RING_SIDE_BAND,
  SP_PERF_RING_SWITCH_STACKS, /* these come in floods, which must cost no samples */
  SP_PERF_N_RING_KINDS,
} SpPerfRingKind;

typedef struct _SpPerfDescendants SpPerfDescendants;

/* The open events of a recording, and the rings of each CPU that all of them write to. Side-band
 * events report from the moment they are opened, and samplers once they are enabled.
 */
typedef struct
{
  SpPerfSetup setup;
  guint n_cpus;
  /* One for each CPU of each kind in turn. The last kind is there only if it is needed. */
  SpPerfRing *rings;
  guint n_rings;
  /* If a command has a cgroup of its own, all records have to pass through this. */
  SpPerfDescendants *descendants;
  gboolean any_per_cpu; /* some events are for the system or a cgroup, and not for a task */

  /*< private >*/
  GArray *sets;
  char *own_cgroup;
  gboolean unscoped;
} SpPerfEvents;

/* The events of one target on one CPU. */
typedef struct
{
  int fds[SP_PERF_N_RING_KINDS]; /* by the ring that each writes to, or -1 */
  guint cpu_index;
} SpPerfSet;

#define SP_PERF_SET_INIT ((SpPerfSet){ { -1, -1, -1 } })

/* Returns FALSE with errno set, and with nothing to clear. */
gboolean sp_perf_set_open (SpPerfSet *self,
                           const SpPerfEvents *events,
                           const SpPerfSetup *setup,
                           guint cpu_index,
                           int target,
                           gulong flags);
void sp_perf_set_clear (SpPerfSet *self);

/* The side band is always on. */
void sp_perf_set_enable (const SpPerfSet *self, gboolean enabled);

/* See sp_perf_events_read_totals(). */
gint64 sp_perf_set_read_totals (const SpPerfSet *self, guint64 *lost);

/* @cpus holds gint32. Halves the rings, with a notice, until the kernel grants them. @ring_size
 * is 0 for the default.
 */
SpPerfEvents *sp_perf_events_new (const SpPerfSetup *setup,
                                  const GArray *cpus,
                                  gsize ring_size,
                                  SpRecording *recording,
                                  GError **error);
void sp_perf_events_free (SpPerfEvents *self);

/* Each of these adds all or nothing. Without the privilege, they give
 * G_IO_ERROR_PERMISSION_DENIED.
 */
gboolean sp_perf_events_add_system (SpPerfEvents *self, GError **error);
gboolean sp_perf_events_add_cgroup (SpPerfEvents *self, const char *cgroup, GError **error);
gboolean sp_perf_events_add_process (SpPerfEvents *self, GPid pid, GError **error);

/* Like sp_perf_events_add_process(), for a child that has not run yet. With privilege it gets a
 * cgroup of its own: per-task events start a full period in each new process, and so miss those
 * that are short.
 */
gboolean sp_perf_events_add_spawned (SpPerfEvents *self, GPid pid, GError **error);

void sp_perf_events_set_sampling (SpPerfEvents *self, gboolean sampling);

/* Once sampling is off: returns the CPU time that the targets used, or -1, and adds the samples
 * that the kernel dropped on each CPU, as far as it says, to @lost.
 */
gint64 sp_perf_events_read_totals (SpPerfEvents *self, guint64 *lost);
