/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "timeline/sp-lane-list-private.h"

G_BEGIN_DECLS

/* The data that a timeline draws, in three layers: all rows of the metric, those that pass the
 * filters, and those that also contain the selected function.
 */
typedef struct
{
  /* The request: what the layers are to be made for. */
  SpDocument *document;
  SpQuery *query; /* without its time range, hide filters and recursion setting */
  guint function;
  gboolean groups_by_name;

  SpLanes *all;
  SpLanes *passing; /* NULL if the query has no filters */
  SpLanes *lit;     /* also contain the function; NULL if none is selected */
  SpLaneList *list; /* NULL if `all` was reused, since its old list is still valid */

  SpStateIndex *states; /* NULL if the document has no waits */
  SpLanes *path;        /* the critical path that the filters on threads choose, or NULL */
} SpLaneData;

/* Makes a request, and reuses those layers of @old (nullable) that are still valid for it. */
SpLaneData *sp_lane_data_new (SpDocument *document,
                              const SpQuery *query,
                              guint function,
                              gboolean groups_by_name,
                              const SpLaneData *old);
void sp_lane_data_free (gpointer data);

/* Whether both have the same document, query and function. */
gboolean sp_lane_data_equal (const SpLaneData *self, const SpLaneData *other);

/* Whether the lanes are filled with the states of their threads. Otherwise they plot the metric. */
gboolean sp_lane_data_shows_states (const SpLaneData *self);

/* The rows of which the lanes tell their shares. */
SpLanes *sp_lane_data_get_whole (const SpLaneData *self);

/* Makes the missing layers. `all` stays NULL if the query does not suit the document. Slow. */
void sp_lane_data_complete (gpointer data, GCancellable *cancellable);

G_END_DECLS
