/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "analysis/sp-call-chart.h"
#include "document/sp-document-private.h"

/* What SpCallChart does, for a metric that is read from pages. */
typedef struct _SpPagedChart SpPagedChart;

/* @stack_depths must outlive the result. */
SpPagedChart *sp_paged_chart_new (const SpPages *pages, const guint16 *stack_depths);
void sp_paged_chart_free (SpPagedChart *self);

/* @thread is a whole one. Appends to @calls. */
void sp_paged_chart_list_calls (const SpPagedChart *self,
                                guint32 thread,
                                SpTimeWindow span,
                                guint n_pixels,
                                guint max_depth,
                                GArray *calls);

/* How many frames two stacks have in common. */
static inline guint
sp_stacks_count_shared (const SpStack *stacks, const guint16 *depths, guint32 first, guint32 second)
{
  /* A caller has a lower id than its callee. Adding 1 wraps SP_NO_ID to 0, the lowest of all. */
  while (first != second)
    if (first + 1 > second + 1)
      first = stacks[first].caller;
    else
      second = stacks[second].caller;

  return first != SP_NO_ID ? depths[first] : 0;
}
