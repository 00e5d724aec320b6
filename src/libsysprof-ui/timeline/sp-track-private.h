/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "timeline/sp-lane-data-private.h"
#include "timeline/sp-time-axis-private.h"

G_BEGIN_DECLS

/* Draws the contents of a lane over time. The cost depends on the number of pixels, not of rows. */
typedef struct
{
  GtkWidget *widget;
  const SpLaneData *data;
  SpTimeAxis axis;
  gboolean shows_path;
  double peak; /* the highest level of all lanes together; 0 until it is needed */
} SpTrackPainter;

/* Draws the lane at the origin. Returns how many busy CPUs the full height represents, or 0. */
double sp_track_draw (SpTrackPainter *self, GtkSnapshot *snapshot, const SpLane *lane, int height);

/* Draws what the threads of a lane did, from @y down. The data must have states. */
void sp_track_draw_states (SpTrackPainter *self,
                           GtkSnapshot *snapshot,
                           SpLaneKind kind,
                           guint32 id,
                           int y,
                           int height);

/* Fades the parts of a lane in which @lanes has no row. Its metric must have spans. */
void sp_track_draw_veil (SpTrackPainter *self,
                         GtkSnapshot *snapshot,
                         SpLanes *lanes,
                         SpLaneKind kind,
                         guint32 id,
                         int height);

/* The wait that the one thread of @lane is in at @time, or -1. */
gssize sp_track_find_wait (SpDocument *document, const SpLane *lane, gint64 time);

/* Adds to a hover card how long the lane's threads spent in each state between two times. */
void sp_track_describe_states (GString *card,
                               const SpLaneData *data,
                               SpLaneKind kind,
                               guint32 id,
                               gint64 from,
                               gint64 to);

/* Marks where samples are missing. */
void sp_track_draw_gaps (SpTrackPainter *self, GtkSnapshot *snapshot, int height);

/* The mark of a lane within @slack of @time, or NULL. The shortest wins, as it is drawn on top. */
const SpDocumentMark *
sp_track_find_mark (SpDocument *document, const SpLane *lane, gint64 time, gint64 slack);

/* The markup of the hover card for a lane at a time. */
char *sp_track_describe (const SpLaneData *data, const SpLane *lane, gint64 time, gint64 pixel);

/* The same for the lane as a whole. */
char *sp_track_describe_lane (const SpLaneData *data, const SpLane *lane);

G_END_DECLS
