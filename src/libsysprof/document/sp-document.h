/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gio/gio.h>

#include "document/sp-document-items.h"
#include "document/sp-quality.h"

G_BEGIN_DECLS

#define SP_TYPE_DOCUMENT (sp_document_get_type ())

/**
 * SpDocument:
 *
 * A loaded profile. It never changes, so any thread may read it.
 */
SP_EXPORT
G_DECLARE_FINAL_TYPE (SpDocument, sp_document, SP, DOCUMENT, GObject)

/* What it was read from: `syscap`, `store`, or another name of docs/formats.md. */
SP_EXPORT const char *sp_document_get_format (SpDocument *self);
/* FALSE for formats without times, whose rows all have time 0. */
SP_EXPORT gboolean sp_document_has_times (SpDocument *self);
/* Every row has 0 <= time < duration, if the document has times. */
SP_EXPORT gint64 sp_document_get_duration (SpDocument *self);
/* What the recording's clock read at time 0. */
SP_EXPORT gint64 sp_document_get_clock_start (SpDocument *self);
/* Nullable. */
SP_EXPORT GDateTime *sp_document_get_date (SpDocument *self);
/* Where and why the file broke, or NULL if it is whole. */
SP_EXPORT const char *sp_document_get_damage (SpDocument *self);
/* The messages of the recorder and the loader, apart from that about damage. Ends in NULL. */
SP_EXPORT const char *const *sp_document_get_notices (SpDocument *self);
SP_EXPORT const SpQuality *sp_document_get_quality (SpDocument *self);

SP_EXPORT guint sp_document_get_n_runs (SpDocument *self);
SP_EXPORT const SpDocumentRun *sp_document_get_run (SpDocument *self, guint id);
SP_EXPORT guint sp_document_find_run (SpDocument *self, gint64 time);

/* Findings come worst first. */
SP_EXPORT guint sp_document_get_n_findings (SpDocument *self);
SP_EXPORT const SpFinding *sp_document_get_finding (SpDocument *self, guint id);

/* There is always a metric, though it may have no rows. Metric 0 is the default. */
SP_EXPORT guint sp_document_get_n_metrics (SpDocument *self);
SP_EXPORT const SpDocumentMetric *sp_document_get_metric (SpDocument *self, guint id);
/* Returns the default metric for a NULL @name. On failure, the error lists the document's metrics.
 */
SP_EXPORT const SpDocumentMetric *
sp_document_lookup_metric (SpDocument *self, const char *name, GError **error);

/* A stack is its innermost frame and the stack of its caller, which has a lower id or is SP_NO_ID.
 */
SP_EXPORT guint sp_document_get_n_stacks (SpDocument *self);
SP_EXPORT guint32 sp_document_get_stack_frame (SpDocument *self, guint32 stack);
SP_EXPORT guint32 sp_document_get_stack_caller (SpDocument *self, guint32 stack);

SP_EXPORT guint sp_document_get_n_frames (SpDocument *self);
SP_EXPORT const SpDocumentFrame *sp_document_get_frame (SpDocument *self, guint id);
SP_EXPORT guint sp_document_get_n_functions (SpDocument *self);
SP_EXPORT const SpDocumentFunction *sp_document_get_function (SpDocument *self, guint id);
SP_EXPORT guint sp_document_get_n_modules (SpDocument *self);
SP_EXPORT const SpDocumentModule *sp_document_get_module (SpDocument *self, guint id);
SP_EXPORT guint sp_document_get_n_processes (SpDocument *self);
SP_EXPORT const SpDocumentProcess *sp_document_get_process (SpDocument *self, guint id);
SP_EXPORT guint sp_document_get_n_threads (SpDocument *self);
SP_EXPORT const SpDocumentThread *sp_document_get_thread (SpDocument *self, guint id);

/* Marks, logs, bus messages and gaps are in order of time. */
SP_EXPORT guint sp_document_get_n_marks (SpDocument *self);
SP_EXPORT const SpDocumentMark *sp_document_get_mark (SpDocument *self, guint id);
SP_EXPORT guint sp_document_get_n_mark_series (SpDocument *self);
SP_EXPORT const SpDocumentMarkSeries *sp_document_get_mark_series (SpDocument *self, guint id);
SP_EXPORT guint sp_document_get_n_counters (SpDocument *self);
SP_EXPORT const SpDocumentCounter *sp_document_get_counter (SpDocument *self, guint id);
SP_EXPORT guint sp_document_get_n_logs (SpDocument *self);
SP_EXPORT const SpDocumentLog *sp_document_get_log (SpDocument *self, guint id);
SP_EXPORT guint sp_document_get_n_bus_messages (SpDocument *self);
SP_EXPORT const SpDocumentBusMessage *sp_document_get_bus_message (SpDocument *self, guint id);
SP_EXPORT guint sp_document_get_n_gaps (SpDocument *self);
SP_EXPORT const SpDocumentGap *sp_document_get_gap (SpDocument *self, guint id);

/* The position in the series of the first mark that ends at @time or later, or its length. To draw
 * a series at a cost that depends on pixels, ask again with the time of the next free pixel.
 */
SP_EXPORT guint sp_document_find_mark (SpDocument *self, guint series, gint64 time);
/* The extremes that a counter held in @from <= time < @to, the value in force at @from included.
 * Takes logarithmic time. FALSE if the counter had no value yet.
 */
SP_EXPORT gboolean sp_document_get_counter_range (SpDocument *self,
                                                  guint counter,
                                                  gint64 from,
                                                  gint64 to,
                                                  double *minimum,
                                                  double *maximum);

SP_EXPORT guint sp_document_get_n_metadata (SpDocument *self);
SP_EXPORT const SpDocumentMetadata *sp_document_get_metadata (SpDocument *self, guint id);
/* The first value of @key, or NULL. */
SP_EXPORT const char *sp_document_lookup_metadata (SpDocument *self, const char *key);

SP_EXPORT guint sp_document_get_n_files (SpDocument *self);
SP_EXPORT const SpDocumentFile *sp_document_get_file (SpDocument *self, guint id);
/* Reads and inflates an embedded file. Blocks. */
SP_EXPORT GBytes *sp_document_read_file (SpDocument *self, guint id, GError **error);

G_END_DECLS
