/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "document/sp-document-builder-private.h"
#include "formats/perf/sp-perf-header-private.h"

/* Turns samples of perf's events into rows of a document's metrics, and its records of lost and
 * throttled samples into gaps.
 */
typedef struct _SpPerfMetrics SpPerfMetrics;

/* The keys of @sampled are the indexes of the events that have samples. */
SpPerfMetrics *sp_perf_metrics_new (SpDocumentBuilder *builder,
                                    const SpPerfHeader *header,
                                    const SpIdMap *sampled);
void sp_perf_metrics_free (SpPerfMetrics *self);

/* The event behind the default metric, or NULL if nothing was sampled. */
const SpPerfEvent *sp_perf_metrics_get_main_event (const SpPerfMetrics *self);

/* Call these two with the records in file order. The second ignores records that are not about lost
 * or throttled samples.
 */
void sp_perf_metrics_add_sample (SpPerfMetrics *self,
                                 guint32 event,
                                 const SpPerfRecord *record,
                                 guint32 thread,
                                 guint32 stack);
void sp_perf_metrics_add_gap (SpPerfMetrics *self, guint32 event, const SpPerfRecord *record);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpPerfMetrics, sp_perf_metrics_free)
