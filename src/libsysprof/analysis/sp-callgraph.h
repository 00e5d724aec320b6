/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "analysis/sp-query.h"
#include "base/sp-progress.h"

G_BEGIN_DECLS

/**
 * SpCost:
 * @id: of a function, module, process or thread
 * @self: the weight of the stacks that end in it
 * @total: the weight of the stacks that hold it, however often
 * @calls: how often it was called, or its functions were, if the metric counts calls
 */
typedef struct
{
  guint32 id;
  gint64 self;
  gint64 total;
  gint64 calls;
} SpCost;

/**
 * SpCostKind:
 * @SP_COST_KIND_FUNCTION: per function
 * @SP_COST_KIND_MODULE: per module
 * @SP_COST_KIND_PROCESS: per process; self equals total
 * @SP_COST_KIND_THREAD: per thread; self equals total
 */
typedef enum
{
  SP_COST_KIND_FUNCTION,
  SP_COST_KIND_MODULE,
  SP_COST_KIND_PROCESS,
  SP_COST_KIND_THREAD,
} SpCostKind;

/**
 * SpWeightedStack:
 * @time: of the row, or of the first of those that were summed
 * @weight: above 0
 * @thread: of the row, or of the first of those that were summed
 * @stack: a stack of the document. sp_callgraph_read_stack() gives what the query leaves of it
 * @calls: how many of the rows begin a call of the innermost function that the query leaves
 *
 * Rows of a metric with spans are cut to the query's time, so one may come in several parts.
 */
typedef struct
{
  gint64 time;
  gint64 weight;
  guint32 thread;
  guint32 stack;
  gint64 calls;
} SpWeightedStack;

/**
 * SpGrouping:
 * @SP_GROUPING_STACK: one per distinct stack
 * @SP_GROUPING_PROCESS_NAME: one per distinct stack and process name
 * @SP_GROUPING_THREAD: one per distinct stack and thread
 * @SP_GROUPING_ROW: one per row, in order of time
 * @SP_GROUPING_PROCESS_TITLE: one per distinct stack and process title
 */
typedef enum
{
  SP_GROUPING_STACK,
  SP_GROUPING_PROCESS_NAME,
  SP_GROUPING_THREAD,
  SP_GROUPING_ROW,
  SP_GROUPING_PROCESS_TITLE,
} SpGrouping;

/**
 * SpWeightedStackFunc:
 * @item: valid during the call
 * @user_data: the data given with the function
 *
 * Returns: %FALSE to stop
 */
typedef gboolean (*SpWeightedStackFunc) (const SpWeightedStack *item, gpointer user_data);

#define SP_TYPE_CALLGRAPH (sp_callgraph_get_type ())

/**
 * SpCallgraph:
 *
 * The answer to a query. It never changes, so any thread may read it.
 */
SP_EXPORT
G_DECLARE_FINAL_TYPE (SpCallgraph, sp_callgraph, SP, CALLGRAPH, GObject)

/* Fails for a metric that @document lacks, and for a time or mark filter if it has no times. */
SP_EXPORT SpCallgraph *sp_callgraph_new (SpDocument *document,
                                         const SpQuery *query,
                                         GCancellable *cancellable,
                                         GError **error);
SP_EXPORT void sp_callgraph_new_async (SpDocument *document,
                                       const SpQuery *query,
                                       GCancellable *cancellable,
                                       SpProgressFunc progress,
                                       gpointer progress_data,
                                       GDestroyNotify progress_destroy,
                                       GAsyncReadyCallback callback,
                                       gpointer user_data);
SP_EXPORT SpCallgraph *sp_callgraph_new_finish (GAsyncResult *result, GError **error);

SP_EXPORT SpDocument *sp_callgraph_get_document (SpCallgraph *self);
SP_EXPORT const SpQuery *sp_callgraph_get_query (SpCallgraph *self);
SP_EXPORT const SpDocumentMetric *sp_callgraph_get_metric (SpCallgraph *self);
/* The weight and the number of the rows that passed. */
SP_EXPORT gint64 sp_callgraph_get_total (SpCallgraph *self);
SP_EXPORT gsize sp_callgraph_get_n_rows (SpCallgraph *self);

/* Everything of a kind that has weight, by self and then total, the heaviest first. Idle time does
 * not count for that order. Instant.
 */
SP_EXPORT const SpCost *sp_callgraph_get_costs (SpCallgraph *self, SpCostKind kind, guint *n_costs);
/* NULL if it has no weight. Instant. */
SP_EXPORT const SpCost *sp_callgraph_lookup_cost (SpCallgraph *self, SpCostKind kind, guint32 id);
/* The part of its self cost in which threads only waited for work. Instant. */
SP_EXPORT gint64 sp_callgraph_get_idle_time (SpCallgraph *self, SpCostKind kind, guint32 id);

/* The ids (guint32) of the functions with weight that a user means by @name, the heaviest first:
 * those with that very name, or else that name without parameters and templates, or else without
 * scopes too. May be empty.
 */
SP_EXPORT GArray *sp_callgraph_find_functions (SpCallgraph *self, const char *name);

/* The same, with those of their closures that ran without them on the stack. */
SP_EXPORT GArray *sp_callgraph_find_functions_and_closures (SpCallgraph *self, const char *name);

/* The rest take time in proportion to the distinct stacks, or to the rows. */

/* An SpCost for each function that directly calls @function, or that it calls, by total. The total
 * is that of the stacks that hold the call, and self that of those that end with it.
 */
SP_EXPORT GArray *sp_callgraph_list_callers (SpCallgraph *self, guint32 function);
SP_EXPORT GArray *sp_callgraph_list_callees (SpCallgraph *self, guint32 function);

/* The weight of the stacks that hold any of @functions: the matched share of a search. */
SP_EXPORT gint64 sp_callgraph_sum_functions (SpCallgraph *self,
                                             const guint32 *functions,
                                             guint n_functions);

/* Stacks are told apart by their recorded frames, so two of them may show the same functions.
 * Returns FALSE if @func stopped it.
 */
SP_EXPORT gboolean sp_callgraph_foreach_stack (SpCallgraph *self,
                                               SpGrouping grouping,
                                               SpWeightedStackFunc func,
                                               gpointer user_data);
/* Stack ids lie below this. */
SP_EXPORT guint sp_callgraph_get_n_stacks (SpCallgraph *self);
/* Sets @frames (guint32) to the frames of a stack that remain after the query is applied, the
 * outermost first. There is at least one.
 */
SP_EXPORT void sp_callgraph_read_stack (SpCallgraph *self, guint32 stack, GArray *frames);

G_END_DECLS
