/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "core/sp-canvas-private.h"
#include "core/sp-view-state-private.h"
#include "timeline/sp-state-index-private.h"
#include "timeline/sp-time-axis-private.h"

G_BEGIN_DECLS

/* A ruler above lanes for processes, threads, marks and counters.
 *
 * Signal: "changed" (), when its lanes or the time in view have changed.
 */
#define SP_TYPE_TIMELINE (sp_timeline_get_type ())
G_DECLARE_FINAL_TYPE (SpTimeline, sp_timeline, SP, TIMELINE, SpCanvas)

SpTimeline *sp_timeline_new (SpViewState *state);

/* The greatest height up to @limit that shows whole lanes, or 0 if there are none. */
int sp_timeline_get_ideal_height (SpTimeline *self, int limit);

const SpTimeAxis *sp_timeline_get_axis (SpTimeline *self);
gboolean sp_timeline_is_zoomed (SpTimeline *self);

/* Zooms around the selection if its middle is in view, or else around the middle of the view. */
void sp_timeline_zoom (SpTimeline *self, double factor);
void sp_timeline_zoom_to_selection (SpTimeline *self);
void sp_timeline_reset_zoom (SpTimeline *self);

/* Makes the time in view and the selection one, for a page that draws the selection below it. */
void sp_timeline_set_follows_selection (SpTimeline *self, gboolean follows);

/* A button for the search among the lanes, and for grouping them. */
GtkWidget *sp_timeline_create_lane_button (SpTimeline *self);

/* What the lanes show of their threads, or NULL. */
SpStateIndex *sp_timeline_get_states (SpTimeline *self);

/* The critical path lights up by itself when it becomes the metric, and goes out with that. */
gboolean sp_timeline_has_path (SpTimeline *self);
gboolean sp_timeline_get_shows_path (SpTimeline *self);
void sp_timeline_set_shows_path (SpTimeline *self, gboolean shows_path);

/* The part of the selected time's weight that the lane at @position has. */
double sp_timeline_get_share (SpTimeline *self, guint position);

/* The names of the lanes, a line each, indented by their depth. */
char *sp_timeline_to_text (SpTimeline *self);

/* The point in the middle of the lane at @position where @time is. */
graphene_point_t sp_timeline_locate (SpTimeline *self, guint position, gint64 time);

G_END_DECLS
