/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

/* Spans of calls, or allocations, added up. */
typedef struct
{
  gint64 weight; /* nanoseconds or bytes */
  guint32 n_rows;
  guint32 n_flagged; /* the spans that begin a call, or the blocks that are temporary */
} SpTotals;

static inline void
sp_totals_add (SpTotals *self, gint64 weight, gboolean is_flagged)
{
  self->weight += weight;
  self->n_rows++;
  self->n_flagged += is_flagged;
}
