/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "analysis/sp-callgraph.h"
#include "analysis/sp-paths-private.h"
#include "analysis/sp-selection-private.h"
#include "document/sp-document-private.h"

typedef struct
{
  GArray *costs;      /* SpCost, the heaviest first */
  guint32 *positions; /* by id: its index in @costs, or SP_NO_ID if it has no weight */
  gint64 *idle;       /* by id: the part of its self cost that is idle time. NULL if none is */
  guint n_ids;
} SpCostTable;

struct _SpCallgraph
{
  GObject parent_instance;

  SpDocument *document;
  SpQuery *query;
  SpSelection selection;
  gsize n_rows;
  GArray *page_sums; /* SpWeightedStack by thread and stack, if the metric is read from pages */

  SpPaths *paths;
  /* Prefix sums: element i is the weight of all paths with an id below i, and the last element is
   * the total. The difference of two elements gives the weight of one path, or of all paths that
   * begin with it.
   */
  gint64 *sums;
  gint64 *idle;   /* per path, or NULL if no row can be idle */
  guint32 *calls; /* per path, or NULL if the metric does not count them */

  SpCostTable tables[SP_COST_KIND_THREAD + 1];
};

static inline gint64
sp_callgraph_self_of (const SpCallgraph *self, guint32 path)
{
  return self->sums[path + 1] - self->sums[path];
}

static inline gint64
sp_callgraph_total_of (const SpCallgraph *self, guint32 path)
{
  return self->sums[self->paths->paths[path].end] - self->sums[path];
}

static inline guint32
sp_callgraph_calls_of (const SpCallgraph *self, guint32 path)
{
  return self->calls != NULL ? self->calls[path] : 0;
}

/* If the query hides the innermost function of @stack, its calls are not counted for its caller. */
static inline gboolean
sp_callgraph_counts_calls (const SpCallgraph *self, guint32 stack)
{
  return sp_paths_function_of (self->paths, &self->document->stacks.stacks[stack]) != SP_NO_ID;
}

/* Whether @row counts as a call. */
static inline gboolean
sp_callgraph_is_call (const SpCallgraph *self, const SpRowRange *range, gsize row)
{
  const SpDocumentMetric *metric = self->selection.metric;

  return metric->calls != NULL && metric->calls[row] && metric->times[row] >= range->from &&
         sp_callgraph_counts_calls (self, metric->stacks[row]);
}

/* A cost that is being added up, from paths in ascending order. */
typedef struct
{
  gint64 self;
  gint64 total;
  gint64 calls;
  gint64 idle; /* a part of @self */
  guint32 counted_until;
} SpTally;

/* Adds the weight of @path to the self cost, and that of the paths from @path up to @end to the
 * total. A path that begins with one that was already counted adds nothing to the total, so
 * recursion counts once.
 */
static inline void
sp_tally_add_paths (SpTally *self, const SpCallgraph *callgraph, guint32 path, guint32 end)
{
  self->self += sp_callgraph_self_of (callgraph, path);
  self->calls += sp_callgraph_calls_of (callgraph, path);
  self->idle += callgraph->idle != NULL ? callgraph->idle[path] : 0;
  if (path >= self->counted_until)
    {
      self->total += callgraph->sums[end] - callgraph->sums[path];
      self->counted_until = end;
    }
}

/* Turns the tallies of all ids into a sorted list of the SpCost that have weight. */
GArray *
sp_callgraph_sort_costs (SpCallgraph *self, SpCostKind kind, const SpTally *costs, guint n_ids);

/* Returns, for each thread, the first process that has the same name as the thread's process. */
guint32 *sp_callgraph_group_by_process_name (SpCallgraph *self);

/* Sums the rows into one SpWeightedStack for each pair of a thread group and a stack key. Each
 * result holds the key in place of the stack. If @thread_groups is NULL there is one group, and if
 * @stack_keys is NULL each stack is its own key. Stops early if cancelled.
 */
GArray *sp_callgraph_sum_rows (SpCallgraph *self,
                               const guint32 *thread_groups,
                               const guint32 *stack_keys,
                               GCancellable *cancellable);
