/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "core/sp-waiting-private.h"

G_BEGIN_DECLS

/* What each thread did when, indexed so that the cost of drawing a lane depends on its pixels and
 * not on the number of waits. It never changes, so any thread may read it.
 */
typedef struct _SpStateIndex SpStateIndex;

/* A time for each SpThreadState. */
typedef struct
{
  gint64 of[SP_N_THREAD_STATES];
} SpStateTimes;

/* NULL if the document has no waits. Takes time in proportion to them. */
SpStateIndex *sp_state_index_new (SpDocument *document, GCancellable *cancellable);
SpStateIndex *sp_state_index_ref (SpStateIndex *self);
void sp_state_index_unref (SpStateIndex *self);

/* Cuts @from <= time < @to into @n_parts equal parts, and returns the times of each. */
SpStateTimes *sp_state_index_read (const SpStateIndex *self,
                                   SpLaneKind kind,
                                   guint32 id,
                                   gint64 from,
                                   gint64 to,
                                   guint n_parts);

/* The times of a lane in the whole document. */
SpStateTimes sp_state_index_get_totals (const SpStateIndex *self, SpLaneKind kind, guint32 id);

gint64 sp_state_times_sum (const SpStateTimes *self);

G_END_DECLS
