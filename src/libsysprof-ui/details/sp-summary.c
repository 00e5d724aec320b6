/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "core/sp-waiting-private.h"
#include "details/sp-memory-private.h"
#include "details/sp-summary-private.h"

/* The hot path stops before a call that has less than this share of the total. */
#define MIN_PATH_SHARE 0.04

static void
add_row (SpSummary *self, SpSummaryTable table, SpSummaryRow row)
{
  if (self->n_rows[table] < SP_SUMMARY_ROWS)
    self->rows[table][self->n_rows[table]++] = row;
  self->n_in_all[table]++;
}

/* Memory is charged to the functions that asked for it, and not to the allocator's wrappers. */
static gboolean
add_allocating_functions (SpSummary *self)
{
  g_autoptr (GArray) rows =
      self->listing->matches == NULL ? sp_memory_list_functions (self->listing) : NULL;

  for (guint i = 0; rows != NULL && i < rows->len; i++)
    {
      const SpMemoryRow *row = &g_array_index (rows, SpMemoryRow, i);
      const SpCost *cost =
          sp_callgraph_lookup_cost (self->listing->callgraph, SP_COST_KIND_FUNCTION, row->function);

      add_row (self, SP_SUMMARY_FUNCTIONS,
               (SpSummaryRow){ row->function, row->weights[0],
                               cost != NULL ? cost->total : row->weights[0], 1 });
    }

  return rows != NULL;
}

static void
add_functions (SpSummary *self)
{
  gboolean has_rows = add_allocating_functions (self);
  guint n_costs;
  const SpCost *costs =
      sp_callgraph_get_costs (self->listing->callgraph, SP_COST_KIND_FUNCTION, &n_costs);

  for (guint i = 0; i < n_costs; i++)
    {
      SpCodeKind kind = sp_document_get_function (self->listing->document, costs[i].id)->kind;

      self->by_kind[kind < SP_N_CODE_KINDS ? kind : SP_CODE_KIND_OTHER] += costs[i].self;
      if (has_rows)
        continue;

      if (self->listing->matches != NULL
              ? sp_matches_has_function (self->listing->matches, costs[i].id)
              : costs[i].self > 0)
        add_row (self, SP_SUMMARY_FUNCTIONS,
                 (SpSummaryRow){ costs[i].id, costs[i].self, costs[i].total, 1,
                                 sp_callgraph_get_idle_time (self->listing->callgraph,
                                                             SP_COST_KIND_FUNCTION, costs[i].id) });
    }
}

static void
add_costs (SpSummary *self, SpSummaryTable table, SpCostKind kind)
{
  guint n_costs;
  const SpCost *costs = sp_callgraph_get_costs (self->listing->callgraph, kind, &n_costs);

  for (guint i = 0; i < n_costs && costs[i].self > 0; i++)
    add_row (
        self, table,
        (SpSummaryRow){ costs[i].id, costs[i].self, costs[i].total, 1,
                        sp_callgraph_get_idle_time (self->listing->callgraph, kind, costs[i].id) });
}

static int
heavier_first (gconstpointer a, gconstpointer b)
{
  const SpSummaryRow *first = a, *second = b;

  return SP_COMPARE (second->self - second->idle, first->self - first->idle);
}

/* Processes of the same name share a row. A build runs a thousand compilers, and their sum is more
 * useful.
 */
static void
add_processes (SpSummary *self, const SpCost *costs, guint n_costs)
{
  g_autoptr (GHashTable) positions = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GArray) groups = g_array_new (FALSE, FALSE, sizeof (SpSummaryRow));

  for (guint i = 0; i < n_costs; i++)
    {
      const char *name = sp_document_get_process (self->listing->document, costs[i].id)->name;
      SpSummaryRow *group;

      if (!g_hash_table_contains (positions, name))
        {
          g_hash_table_insert (positions, (char *) name, GUINT_TO_POINTER (groups->len));
          g_array_append_val (groups, ((SpSummaryRow){ costs[i].id }));
        }
      group = &g_array_index (groups, SpSummaryRow,
                              GPOINTER_TO_UINT (g_hash_table_lookup (positions, name)));
      group->total = group->self += costs[i].self;
      group->idle +=
          sp_callgraph_get_idle_time (self->listing->callgraph, SP_COST_KIND_PROCESS, costs[i].id);
      group->count++;
    }

  g_array_sort (groups, heavier_first);
  for (guint i = 0; i < groups->len; i++)
    add_row (self, SP_SUMMARY_TASKS, g_array_index (groups, SpSummaryRow, i));
}

static int
shallower_first (gconstpointer a, gconstpointer b)
{
  return SP_COMPARE (((const SpSummaryRow *) a)->count, ((const SpSummaryRow *) b)->count);
}

/* Builds the call tree with recursion collapsed, since recursion would spread a hot function thinly
 * over many depths. Idle threads are left out.
 */
static SpCallTree *
create_folded_tree (const SpListing *listing, GCancellable *cancellable)
{
  const SpQuery *shown = sp_callgraph_get_query (listing->callgraph);
  g_autoptr (SpQuery) query =
      sp_query_copy_without_idle (shown, listing->document) ?: sp_query_copy (shown);
  g_autoptr (SpCallgraph) folded = NULL;

  sp_query_set_collapse_recursion (query, TRUE);
  folded = sp_callgraph_new (listing->document, query, cancellable, NULL);
  return folded != NULL
             ? sp_call_tree_new (folded, SP_CALL_TREE_FLAGS_NONE, SP_NO_ID, cancellable, NULL)
             : NULL;
}

/* The hot path follows the heaviest child for as long as that costs more than the caller itself. If
 * the path has more calls than the table has rows, it keeps the calls where the most weight leaves
 * the path, then the user's own, and after those the deepest. For that sort, a row's self field
 * holds the weight that leaves the path there, or else 1 for the user's own code.
 */
static void
add_hot_path (SpSummary *self, GCancellable *cancellable)
{
  g_autoptr (SpCallTree) tree = create_folded_tree (self->listing, cancellable);
  g_autoptr (GArray) path = g_array_new (FALSE, FALSE, sizeof (SpSummaryRow));
  const SpCallNode *node = tree != NULL ? sp_call_tree_get_root (tree) : NULL;
  gint64 whole = node != NULL ? node->total : 0;
  gint64 after = 0;

  while (node != NULL && sp_call_tree_get_n_children (tree, node) > 0)
    {
      const SpCallNode *child = sp_call_tree_get_child (tree, node, 0);

      if (node->depth > 0 && (child->total < node->self || child->total < whole * MIN_PATH_SHARE))
        break;
      node = child;
    }

  for (; node != NULL && node->depth > 0; after = node->total, node = node->parent)
    {
      gint64 loss = node->total - after;

      g_array_append_val (path, ((SpSummaryRow){ node->function,
                                                 path->len == 0 ? G_MAXINT64
                                                 : loss >= whole * MIN_PATH_SHARE
                                                     ? loss
                                                     : sp_document_is_own_function (
                                                           self->listing->document, node->function),
                                                 node->total, node->depth }));
    }

  g_array_sort (path, heavier_first);
  for (guint i = 0; i < path->len; i++)
    add_row (self, SP_SUMMARY_HOT_PATH, g_array_index (path, SpSummaryRow, i));
  qsort (self->rows[SP_SUMMARY_HOT_PATH], self->n_rows[SP_SUMMARY_HOT_PATH], sizeof (SpSummaryRow),
         shallower_first);
}

void
sp_summary_compute (SpSummary *self, GCancellable *cancellable)
{
  guint n_processes, n_threads;
  const SpCost *processes =
      sp_callgraph_get_costs (self->listing->callgraph, SP_COST_KIND_PROCESS, &n_processes);

  sp_callgraph_get_costs (self->listing->callgraph, SP_COST_KIND_THREAD, &n_threads);
  self->tasks_are_threads = n_processes == 1 && n_threads > 1;

  add_functions (self);
  add_hot_path (self, cancellable);
  add_costs (self, SP_SUMMARY_MODULES, SP_COST_KIND_MODULE);
  if (self->tasks_are_threads)
    add_costs (self, SP_SUMMARY_TASKS, SP_COST_KIND_THREAD);
  else
    add_processes (self, processes, n_processes);
}
