/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <sysprof.h>

G_BEGIN_DECLS

typedef enum
{
  SP_LANE_TOTAL,
  SP_LANE_PROCESS,
  SP_LANE_THREAD,
  SP_LANE_MARK_GROUP, /* its id is its first series; its other series have the next ids */
  SP_LANE_MARK_SERIES,
  SP_LANE_COUNTER_GROUP, /* its id is the counter that stands for the group */
  SP_LANE_COUNTER,
  SP_LANE_MORE, /* a placeholder for the lanes after it, until it is opened */
} SpLaneType;

typedef struct
{
  SpLaneType type;
  guint32 id;
  gint64 total;
  guint depth;
  guint n_inside; /* how many of the next lanes are shown only while it is open */
  guint n_children;
  gboolean open;
} SpLane;

/* The lanes of a timeline, busiest first, and which of them are shown. */
typedef struct _SpLaneList SpLaneList;

/* Takes time in proportion to the threads. */
SpLaneList *sp_lane_list_new (SpDocument *document, SpLanes *lanes);
void sp_lane_list_free (SpLaneList *self);

guint sp_lane_list_get_length (SpLaneList *self);

/* A lane keeps its address as others open and close. */
const SpLane *sp_lane_list_get (SpLaneList *self, guint position);
void sp_lane_list_toggle (SpLaneList *self, guint position);

/* Whether @lane plots rows of the metric. If so, sets @kind to its kind in SpLanes. */
gboolean sp_lane_has_rows (const SpLane *lane, SpLaneKind *kind);
gboolean sp_lane_has_marks (const SpLane *lane);
gboolean sp_lane_has_values (const SpLane *lane);

/* Returns the name of a lane, and sets @detail to secondary text for it, or to NULL. */
char *sp_lane_format (const SpLane *lane, SpDocument *document, char **detail);

/* Whether @query has a filter for this very lane. */
gboolean sp_lane_is_chosen (const SpLane *lane, SpDocument *document, const SpQuery *query);

/* Adds the filter for @lane to @query, or removes it if it is there. Unless @extend is set, it
 * replaces the filters of other lanes.
 */
void
sp_lane_toggle_filter (const SpLane *lane, SpDocument *document, SpQuery *query, gboolean extend);

G_END_DECLS
