/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "sources/perf/sp-perf-events-private.h"

/* Makes the records of a command's cgroup match the command's descendants.
 *
 * Events that are scoped to a cgroup see even the shortest process, but lose a task that moves to
 * another cgroup. So the command also gets per-task events, which its descendants inherit. The
 * inherited samplers stay off, and so cost nothing, until a task is seen outside the cgroup. From
 * then on, this filter keeps those inherited records that the cgroup's events did not give too.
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
void
sp_perf_descendants_set_sampling (SpPerfDescendants *self, gboolean sampling, gboolean wait_stacks);

/* Called by the drain thread for each sample in a side-band ring. If the sample is from outside the
 * cgroup, this turns the inherited samplers on without waiting for the reading thread, which may be
 * far behind. It neither allocates nor blocks.
 */
void sp_perf_descendants_watch (SpPerfDescendants *self, const SpPerfRecord *sample);

/* The rest is for the one thread that reads the records. */

/* Whether to use @record, which came from the ring at @index. Pass all records, in order of time.
 * The id of an inherited record is changed to that of the cgroup's event, so that both look like
 * one event to the caller.
 */
gboolean sp_perf_descendants_filter (SpPerfDescendants *self, guint index, SpPerfRecord *record);

/* Forks may have been missed, so whatever is in the cgroup counts as a descendant from now on. */
void sp_perf_descendants_accept_all (SpPerfDescendants *self);

/* Returns the CPU time that was sampled outside the cgroup, and adds to @lost as
 * sp_perf_events_read_totals() does.
 */
gint64 sp_perf_descendants_read_totals (SpPerfDescendants *self, guint64 *lost);
