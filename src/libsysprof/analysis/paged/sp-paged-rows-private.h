/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "analysis/sp-callgraph.h"
#include "analysis/sp-selection-private.h"

/* The rows that pass a selection whose metric is read from pages. They are cut to its windows, and
 * @calls is 1 where a row begins a call. A page that cannot be read has no rows, so ask
 * sp_document_check_pages() afterwards.
 */

typedef enum
{
  SP_COVERAGE_NONE,
  SP_COVERAGE_PART,
  SP_COVERAGE_WHOLE,
} SpCoverage;

/* How much of the pages from @first to @last lies in the selection's windows and threads. */
SpCoverage sp_selection_cover (const SpSelection *self, const SpPage *first, const SpPage *last);

/* Replaces @rows (SpWeightedStack) with those of @page. */
void sp_selection_read_page (const SpSelection *self, const SpPage *page, GArray *rows);

/* Returns an SpWeightedStack for each thread and stack, in order of their first rows, and adds the
 * number of rows to @n_rows. Stops early if cancelled.
 */
GArray *sp_selection_sum_pages (const SpSelection *self, gsize *n_rows, GCancellable *cancellable);

/* Goes through the rows in order of time. Returns FALSE if @func stopped it. */
gboolean
sp_selection_foreach_page_row (const SpSelection *self, SpWeightedStackFunc func, gpointer data);
