/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "analysis/sp-query.h"

G_BEGIN_DECLS

/**
 * SpHeapStack:
 * @stack: a stack of the document
 * @highest: the most bytes that it held at one of the times
 * @last: the bytes that it held at the last time
 *
 * A stack whose blocks were live at one of the times. Later versions may add fields at the end.
 */
typedef struct
{
  guint32 stack;
  gint64 highest;
  gint64 last;
} SpHeapStack;

/**
 * SpHeapSizes:
 * @count: how many such blocks were allocated
 * @bytes: their sizes, added up
 *
 * The blocks of one class of sizes. Class 0 has the sizes 0 and 1, and class n has those above
 * 2^(n-1) and up to 2^n.
 */
typedef struct
{
  gint64 count;
  gint64 bytes;
} SpHeapSizes;

#define SP_TYPE_HEAP_HISTORY (sp_heap_history_get_type ())

/**
 * SpHeapHistory:
 *
 * The bytes that each stack held at evenly spaced times, and the sizes of the blocks that were
 * allocated meanwhile. It never changes, so any thread may read it.
 */
SP_EXPORT
G_DECLARE_FINAL_TYPE (SpHeapHistory, sp_heap_history, SP, HEAP_HISTORY, GObject)

/* Whether @document has the allocations and frees that a history needs. A filtered export has only
 * their metrics.
 */
SP_EXPORT gboolean sp_document_has_heap_history (SpDocument *document);

/* The times run from the start of the query's time range, or of the document, to its last
 * nanosecond. The query's filters on processes, threads and stacks choose the blocks; its metric
 * and marks are ignored. @n_times is at least 2.
 */
SP_EXPORT SpHeapHistory *sp_heap_history_new (SpDocument *document,
                                              const SpQuery *query,
                                              guint n_times,
                                              GCancellable *cancellable,
                                              GError **error);
SP_EXPORT void sp_heap_history_new_async (SpDocument *document,
                                          const SpQuery *query,
                                          guint n_times,
                                          GCancellable *cancellable,
                                          GAsyncReadyCallback callback,
                                          gpointer user_data);
SP_EXPORT SpHeapHistory *sp_heap_history_new_finish (GAsyncResult *result, GError **error);

/* The times, and the bytes of all stacks together at each. A process that has ended holds none. */
SP_EXPORT const gint64 *sp_heap_history_get_times (SpHeapHistory *self, guint *n_times);
SP_EXPORT const gint64 *sp_heap_history_get_totals (SpHeapHistory *self, guint *n_times);

/* Stacks are in order of @highest, the largest first. */
SP_EXPORT guint sp_heap_history_get_n_stacks (SpHeapHistory *self);
SP_EXPORT const SpHeapStack *sp_heap_history_get_stack (SpHeapHistory *self, guint position);
/* Adds what the stack at @position held at each time to @bytes, so that stacks can be grouped. */
SP_EXPORT void
sp_heap_history_add_bytes (SpHeapHistory *self, guint position, gint64 *bytes, guint n_times);

/* By class, up to the last one that has a block. */
SP_EXPORT const SpHeapSizes *sp_heap_history_get_sizes (SpHeapHistory *self, guint *n_classes);

G_END_DECLS
