/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "analysis/sp-callgraph.h"

G_BEGIN_DECLS

/**
 * SpCall:
 * @start: when it began
 * @end: when it returned
 * @stack: the document's stack that ends in it
 * @function: the function that was called
 * @depth: 0 for an outermost call
 *
 * One call of a function.
 */
typedef struct
{
  gint64 start;
  gint64 end;
  guint32 stack;
  guint32 function;
  guint32 depth;
} SpCall;

#define SP_TYPE_CALL_CHART (sp_call_chart_get_type ())

/**
 * SpCallChart:
 *
 * The calls of a metric with spans or samples, indexed so that the cost of drawing a flame chart
 * depends on its pixels and not on the number of calls. It never changes, so any thread may read
 * it.
 */
SP_EXPORT
G_DECLARE_FINAL_TYPE (SpCallChart, sp_call_chart, SP, CALL_CHART, GObject)

SP_EXPORT gboolean sp_call_chart_suits (SpDocument *document, const SpDocumentMetric *metric);

SP_EXPORT SpCallChart *sp_call_chart_new (SpDocument *document,
                                          const char *metric,
                                          GCancellable *cancellable,
                                          GError **error);
SP_EXPORT SpCallChart *
sp_call_chart_new_for_callgraph (SpCallgraph *callgraph, GCancellable *cancellable, GError **error);
SP_EXPORT void sp_call_chart_new_async (SpDocument *document,
                                        const char *metric,
                                        GCancellable *cancellable,
                                        GAsyncReadyCallback callback,
                                        gpointer user_data);
SP_EXPORT SpCallChart *sp_call_chart_new_finish (GAsyncResult *result, GError **error);

/* How many levels the thread's chart has; 0 if it has no rows. */
SP_EXPORT guint sp_call_chart_get_depth (SpCallChart *self, guint32 thread);

/* Lists the SpCall that are visible when @from <= time < @to is drawn @n_pixels wide. Each has its
 * whole extent, even outside that range.
 */
SP_EXPORT GArray *sp_call_chart_list_calls (SpCallChart *self,
                                            guint32 thread,
                                            gint64 from,
                                            gint64 to,
                                            guint n_pixels,
                                            guint max_depth);

G_END_DECLS
