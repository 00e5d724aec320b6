/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "analysis/paged/sp-paged-rows-private.h"
#include "analysis/sp-lanes.h"

/* What SpLanes does, for a metric that is read from pages. */
typedef struct _SpPagedLanes SpPagedLanes;

/* @selection must outlive the result, which is incomplete if this is cancelled. */
SpPagedLanes *sp_paged_lanes_new (const SpSelection *selection, GCancellable *cancellable);
void sp_paged_lanes_free (SpPagedLanes *self);

gint64 sp_paged_lanes_get_total (const SpPagedLanes *self, SpLaneKind kind, guint32 id);

/* Adds to @weights. */
void sp_paged_lanes_fill (const SpPagedLanes *self,
                          SpLaneKind kind,
                          guint32 id,
                          SpTimeWindow span,
                          gint64 *weights,
                          guint n_buckets);

gboolean sp_paged_lanes_find (const SpPagedLanes *self,
                              SpLaneKind kind,
                              guint32 id,
                              gint64 time,
                              SpWeightedStack *row);
