/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "timeline/sp-state-index-private.h"

G_BEGIN_DECLS

#define SP_NO_LANE G_MAXUINT

typedef enum
{
  SP_LANE_TOTAL,
  SP_LANE_PROCESS,
  SP_LANE_THREAD,
  SP_LANE_NAMESAKES,  /* the sum of the processes or threads inside it, which share a name */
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
  guint depth;
  guint32 thread; /* its only thread, or SP_NO_ID */
  guint parent;   /* the index of the lane that it lies inside, or SP_NO_LANE */
  guint position; /* among those that are shown, or SP_NO_LANE */
  guint n_inside; /* how many of the next lanes are shown only while it is open */
  guint n_children;
  gboolean open;
  gboolean is_revealed; /* it is shown even while it is one of the "more" */
  gboolean is_pinned;
} SpLane;

/* How the user has arranged the lanes. The sets hold what sp_lane_get_key() gives. */
typedef struct
{
  char *search; /* case-folded, or NULL */
  GHashTable *pinned;
  GHashTable *hidden;
} SpLaneArrangement;

/* The lanes of a timeline, busiest first, and which of them are shown. */
typedef struct _SpLaneList SpLaneList;

/* Lists the threads that have rows in @lanes, or @states (nullable). Takes time in proportion to
 * the threads.
 */
SpLaneList *sp_lane_list_new (SpDocument *document,
                              SpLanes *lanes,
                              const SpStateIndex *states,
                              gboolean groups_by_name);
void sp_lane_list_free (SpLaneList *self);

/* Pinned lanes come first. A search also finds hidden ones. If none is left, the first is shown. */
void
sp_lane_list_arrange (SpLaneList *self, SpDocument *document, const SpLaneArrangement *arrangement);

guint sp_lane_list_get_length (SpLaneList *self);

/* A lane keeps its address as others open and close. */
const SpLane *sp_lane_list_get (SpLaneList *self, guint position);
void sp_lane_list_toggle (SpLaneList *self, guint position);

/* The position of the lane of @thread or, while that is hidden, of the lane that it lies inside.
 * SP_NO_LANE if it has none.
 */
guint sp_lane_list_find_thread (SpLaneList *self, guint32 thread);

/* Shows the lane of @thread, and as few others as can be. */
void sp_lane_list_reveal_thread (SpLaneList *self, guint32 thread);

/* Whether @lane plots rows of the metric. If so, sets @kind to its kind in SpLanes. */
gboolean sp_lane_has_rows (const SpLane *lane, SpLaneKind *kind);

/* Like sp_lanes_fill() for a lane that has rows, or for namesakes. */
void sp_lane_fill (const SpLane *lane,
                   SpLanes *lanes,
                   gint64 from,
                   gint64 to,
                   gint64 *weights,
                   guint n_buckets);

/* The same for the lane in any list of its document. */
gpointer sp_lane_get_key (const SpLane *lane);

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

/* The threads of a pool, such as worker-1 and worker-2, have one name. */
char *sp_lane_dup_shared_name (SpDocument *document, SpLaneType type, guint32 id);

G_END_DECLS
