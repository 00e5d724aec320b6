/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "analysis/sp-query-private.h"
#include "document/sp-document-private.h"

typedef struct
{
  gsize start;
  gsize end;
  /* If the rows are spans, only the part between these times counts. */
  gint64 from;
  gint64 to;
} SpRowRange;

/* The rows of a metric that pass a query. */
typedef struct
{
  const SpDocumentMetric *metric;
  /* SpRowRange, in order of time. Each is short, so that loops can look for cancellation and report
   * progress between them. Only a row that is a span can be in more than one range.
   */
  GArray *ranges;
  guint8 *threads; /* by thread: whether it passes; NULL if all do */
  guint8 *stacks;  /* the same, by stack */
  GArray *windows; /* SpTimeWindow that pass, in order and without overlap */

  /* If the metric's rows are sums, the ranges are only roughly right. The exact rows are then in
   * these pages: see analysis/paged/.
   */
  const SpPages *pages;
  SpPageView view;

  SpMetricData *made_metric; /* what @metric points to, if it was made for this query */
} SpSelection;

/* @self must be all zeroes, and needs clearing even if this fails. */
gboolean sp_selection_init (SpSelection *self,
                            SpDocument *document,
                            const SpQuery *query,
                            GCancellable *cancellable,
                            GError **error);
void sp_selection_clear (SpSelection *self);

static inline SpRowRange
sp_selection_range_at (const SpSelection *self, guint position)
{
  return g_array_index (self->ranges, SpRowRange, position);
}

/* @row must lie in one of the ranges. */
static inline gboolean
sp_selection_passes (const SpSelection *self, gsize row)
{
  return (self->threads == NULL || self->threads[self->metric->threads[row]]) &&
         (self->stacks == NULL || self->stacks[self->metric->stacks[row]]);
}

/* The weight of the part of @row that lies in the range. */
static inline gint64
sp_row_range_weigh (const SpRowRange *self, const SpDocumentMetric *metric, gsize row)
{
  gint64 weight = sp_metric_weight_at (metric, row);

  if (!metric->has_spans)
    return weight;

  return MIN (metric->times[row] + weight, self->to) - MAX (metric->times[row], self->from);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpSelection, sp_selection_clear)
