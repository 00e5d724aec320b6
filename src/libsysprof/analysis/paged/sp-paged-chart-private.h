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
