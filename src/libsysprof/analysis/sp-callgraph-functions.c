/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Questions to a callgraph about particular functions. */

#include "analysis/sp-callgraph-private.h"

static int
compare_totals (gconstpointer a, gconstpointer b)
{
  const SpCost *first = a;
  const SpCost *second = b;

  return (first->total < second->total) - (first->total > second->total);
}

static GArray *
list_calls (SpCallgraph *self, guint32 function, gboolean list_callers)
{
  const SpPath *paths = self->paths->paths;
  guint n_functions = self->document->functions->len;
  g_autofree SpTally *tallies = g_new0 (SpTally, n_functions);
  GArray *costs;

  for (guint32 path = 0; path < self->paths->n_paths; path++)
    {
      guint32 callee = paths[path].function;
      guint32 caller;

      if (paths[path].caller == SP_NO_ID)
        continue;

      caller = paths[paths[path].caller].function;
      if ((list_callers ? callee : caller) == function)
        sp_tally_add_paths (&tallies[list_callers ? caller : callee], self, path, paths[path].end);
    }

  costs = sp_callgraph_sort_costs (self, SP_COST_KIND_FUNCTION, tallies, n_functions);
  g_array_sort (costs, compare_totals);
  return costs;
}

/**
 * sp_callgraph_list_callers:
 * @self: a callgraph
 * @function: a function
 *
 * Lists the functions that call @function directly. Each total is the weight of the stacks that
 * hold the call, and each self that of those that end with it.
 *
 * Returns: (transfer full) (element-type SpCost): the callers, by total
 */
GArray *
sp_callgraph_list_callers (SpCallgraph *self, guint32 function)
{
  g_return_val_if_fail (SP_IS_CALLGRAPH (self), NULL);

  return list_calls (self, function, TRUE);
}

/**
 * sp_callgraph_list_callees:
 * @self: a callgraph
 * @function: a function
 *
 * The counterpart of sp_callgraph_list_callers().
 *
 * Returns: (transfer full) (element-type SpCost): the functions that @function calls, by total
 */
GArray *
sp_callgraph_list_callees (SpCallgraph *self, guint32 function)
{
  g_return_val_if_fail (SP_IS_CALLGRAPH (self), NULL);

  return list_calls (self, function, FALSE);
}

/**
 * sp_callgraph_sum_functions:
 * @self: a callgraph
 * @functions: (array length=n_functions): functions
 * @n_functions: how many
 *
 * Returns: the weight of the stacks that hold any of @functions
 */
gint64
sp_callgraph_sum_functions (SpCallgraph *self, const guint32 *functions, guint n_functions)
{
  g_autofree guint8 *chosen = NULL;
  const SpPath *paths;
  gint64 sum = 0;

  g_return_val_if_fail (SP_IS_CALLGRAPH (self), 0);

  paths = self->paths->paths;
  chosen = g_malloc0 (self->document->functions->len);
  for (guint i = 0; i < n_functions; i++)
    {
      g_return_val_if_fail (functions[i] < self->document->functions->len, 0);
      chosen[functions[i]] = TRUE;
    }

  for (guint32 path = 0; path < self->paths->n_paths;)
    if (chosen[paths[path].function])
      {
        sum += sp_callgraph_total_of (self, path);
        path = paths[path].end;
      }
    else
      path++;

  return sum;
}
