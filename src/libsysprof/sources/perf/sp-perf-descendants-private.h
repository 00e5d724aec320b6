/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "sources/perf/sp-perf-events-private.h"

/* Keeps the samples of a command's cgroup in line with the command's descendants.
 *
 * Events that are scoped to a cgroup see even the shortest process, but lose a task that moves to
 * another cgroup. So the command also gets events that its descendants inherit. Their samplers stay
 * off, and cost nothing per sample, until a task is seen outside. From then on, this picks those of
 * their records that the cgroup's events did not give.
 */

/* @pid has not run yet, and is in @cgroup. @scoped has the events of that cgroup,
 * one set for each CPU. Returns NULL if the kernel refuses.
 */
SpPerfDescendants *sp_perf_descendants_new (const SpPerfEvents *events,
                                            GPid pid,
                                            const char *cgroup,
                                            const SpPerfSet *scoped);
void sp_perf_descendants_free (SpPerfDescendants *self);

/* Any thread may call this. */
void sp_perf_descendants_set_sampling (SpPerfDescendants *self, gboolean sampling);

/* For the thread that empties the rings, with each sample of the side band: turns the samplers on
 * without waiting for the reader, which may be far behind. It neither allocates nor blocks.
 */
void sp_perf_descendants_watch (SpPerfDescendants *self, const SpPerfRecord *sample);

/* The rest is for the one thread that reads the records. */

/* Whether @record, from the ring at @index, is to be used. Give it all records in order
 * of time. One that is used may get the id of the cgroup's event that it stands in for.
 */
gboolean sp_perf_descendants_filter (SpPerfDescendants *self, guint index, SpPerfRecord *record);

/* Forks may have been missed, so whatever is in the cgroup counts as a descendant from now on. */
void sp_perf_descendants_accept_all (SpPerfDescendants *self);

/* Returns the CPU time that was sampled outside the cgroup, and adds to @lost as
 * sp_perf_events_read_totals() does.
 */
gint64 sp_perf_descendants_read_totals (SpPerfDescendants *self, guint64 *lost);
