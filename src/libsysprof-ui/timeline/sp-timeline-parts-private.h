/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "core/sp-worker-private.h"
#include "timeline/sp-timeline-private.h"
#include "timeline/sp-track-private.h"

G_BEGIN_DECLS

/* What the files that make up SpTimeline share. */

#define SP_NO_TIME G_MININT64
#define SP_LANE_INDENT 14
#define SP_LANE_EXPANDER_WIDTH 24

typedef enum
{
  SP_DRAG_NONE,
  SP_DRAG_UNDECIDED, /* the pointer has not moved enough to make it a drag */
  SP_DRAG_SELECT,
  SP_DRAG_PAN,
} SpDragKind;

struct _SpTimeline
{
  SpCanvas parent_instance;

  SpViewState *state;
  SpWorker loader;
  SpLaneData *wanted; /* the latest request; its layers are not filled in */
  SpLaneData *data;   /* what is on screen, with its list; NULL if nothing is */

  SpTimeAxis axis;
  int gutter; /* the width of the names, where the axis begins */
  int ruler_height;
  int lane_height;
  gboolean setting_scrollbar;
  gboolean shows_path;
  gboolean groups_by_name;
  SpLaneArrangement arrangement;
  gboolean follows_selection;
  gint64 zoomed_at;    /* when a zoom last changed the selection, while it follows that */
  gboolean seeks_wait; /* the selected wait has yet to be brought into view */

  GHashTable *drawings; /* cached drawings of visible lanes, by SpLane; dropped on any change */
  double peak;
  guint stamp;

  guint hovered_lane;
  guint cursor_lane;
  gint64 caret; /* the time under the pointer, or chosen with the keys */
  graphene_point_t pointer;

  SpDragKind drag;
  gint64 anchor;     /* the fixed end of the selection, or the time that a drag has grabbed */
  gboolean has_step; /* this drag or run of key presses has already added a history step */
};

/* Whether the lanes were made from the state's current document. Only then may their ids be used in
 * filters.
 */
gboolean sp_timeline_is_current (SpTimeline *self);
gint64 sp_timeline_get_duration (SpTimeline *self);
guint sp_timeline_get_n_lanes (SpTimeline *self);

/* The top of a lane in the widget's coordinates. @position may be one past the last lane. */
double sp_timeline_get_lane_top (SpTimeline *self, guint position);
guint sp_timeline_get_lane_at (SpTimeline *self, double y);

/* The query's time range, clamped to the document. Returns FALSE if the query has none. */
gboolean sp_timeline_get_selection (SpTimeline *self, gint64 *from, gint64 *to);

void sp_timeline_show (SpTimeline *self, double from, double span);
void sp_timeline_zoom_at (SpTimeline *self, double factor, gint64 time);
void sp_timeline_toggle_lane (SpTimeline *self, guint position);

/* Call this after lanes have been shown or hidden. */
void sp_timeline_lanes_changed (SpTimeline *self);

/* Shows the lanes of the selected wait and of its waker, and scrolls and zooms to it if need be. */
void sp_timeline_reveal_wait (SpTimeline *self);

/* Draws the critical path and the selected wait over the lanes. */
void sp_timeline_draw_waits (SpTimeline *self, GtkSnapshot *snapshot);

/* Applies a change of the arrangement, or of the grouping. */
void sp_timeline_rearrange (SpTimeline *self);

/* Zooms to the selection, if the timeline follows that. */
void sp_timeline_follow_selection (SpTimeline *self);

/* @position may be SP_NO_LANE. */
void sp_timeline_show_menu (SpTimeline *self, guint position, double x, double y);

void sp_timeline_attach_input (SpTimeline *self);
void sp_timeline_drop_hover (SpTimeline *self);

GHashTable *sp_timeline_drawings_new (void);
void sp_timeline_snapshot (GtkWidget *widget, GtkSnapshot *snapshot);

G_END_DECLS
