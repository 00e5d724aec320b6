/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "analysis/sp-callgraph.h"

G_BEGIN_DECLS

/**
 * SpLaneKind:
 * @SP_LANE_KIND_ALL: every row; its id is 0
 * @SP_LANE_KIND_PROCESS: the rows of a process
 * @SP_LANE_KIND_THREAD: the rows of a thread
 */
typedef enum
{
  SP_LANE_KIND_ALL,
  SP_LANE_KIND_PROCESS,
  SP_LANE_KIND_THREAD,
} SpLaneKind;

#define SP_TYPE_LANES (sp_lanes_get_type ())

/**
 * SpLanes:
 *
 * The rows that pass a query, indexed by process, thread and time, so that the cost of drawing a
 * timeline depends on its pixels and not on the number of rows. To highlight a function, make a
 * second SpLanes whose query focuses on it. It never changes, so any thread may read it.
 */
SP_EXPORT
G_DECLARE_FINAL_TYPE (SpLanes, sp_lanes, SP, LANES, GObject)

SP_EXPORT SpLanes *sp_lanes_new (SpDocument *document,
                                 const SpQuery *query,
                                 GCancellable *cancellable,
                                 GError **error);
SP_EXPORT void sp_lanes_new_async (SpDocument *document,
                                   const SpQuery *query,
                                   GCancellable *cancellable,
                                   GAsyncReadyCallback callback,
                                   gpointer user_data);
SP_EXPORT SpLanes *sp_lanes_new_finish (GAsyncResult *result, GError **error);

SP_EXPORT const SpDocumentMetric *sp_lanes_get_metric (SpLanes *self);
SP_EXPORT gint64 sp_lanes_get_total (SpLanes *self, SpLaneKind kind, guint32 id);

/* Cuts @from <= time < @to into @n_buckets equal parts, and sets @weights to the weight of each
 * part.
 */
SP_EXPORT void sp_lanes_fill (SpLanes *self,
                              SpLaneKind kind,
                              guint32 id,
                              gint64 from,
                              gint64 to,
                              gint64 *weights,
                              guint n_buckets);

/* The row of the metric that is in the lane and nearest to @time, or -1 if the lane is empty. */
SP_EXPORT gssize sp_lanes_find_row (SpLanes *self, SpLaneKind kind, guint32 id, gint64 time);
/* The same as one event, also where the metric's rows are sums. FALSE if the lane is empty. */
SP_EXPORT gboolean sp_lanes_find_event (SpLanes *self,
                                        SpLaneKind kind,
                                        guint32 id,
                                        gint64 time,
                                        SpWeightedStack *event);

G_END_DECLS
