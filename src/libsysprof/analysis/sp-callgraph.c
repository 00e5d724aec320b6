/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "analysis/sp-callgraph-private.h"

#include "analysis/paged/sp-paged-rows-private.h"
#include "base/sp-huge-pages-private.h"
#include "base/sp-job-private.h"

G_DEFINE_FINAL_TYPE (SpCallgraph, sp_callgraph, G_TYPE_OBJECT)

typedef struct
{
  SpDocument *document;
  SpCostKind kind;
  const SpTally *tallies;
} SortContext;

static void
sp_callgraph_finalize (GObject *object)
{
  SpCallgraph *self = SP_CALLGRAPH (object);

  for (gsize i = 0; i < G_N_ELEMENTS (self->tables); i++)
    {
      g_clear_pointer (&self->tables[i].costs, g_array_unref);
      g_free (self->tables[i].positions);
      g_free (self->tables[i].idle);
    }

  g_clear_pointer (&self->page_sums, g_array_unref);
  g_free (self->sums);
  g_free (self->idle);
  g_free (self->calls);
  g_clear_pointer (&self->paths, sp_paths_unref);
  sp_selection_clear (&self->selection);
  sp_query_free (self->query);
  g_clear_object (&self->document);

  G_OBJECT_CLASS (sp_callgraph_parent_class)->finalize (object);
}

static void
sp_callgraph_class_init (SpCallgraphClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = sp_callgraph_finalize;
}

static void
sp_callgraph_init (SpCallgraph *self)
{
}

static int
compare_costs (gconstpointer a, gconstpointer b, gpointer user_data)
{
  const SortContext *context = user_data;
  SpDocument *document = context->document;
  const SpCost *first = a;
  const SpCost *second = b;
  gint64 first_busy = first->self - context->tallies[first->id].idle;
  gint64 second_busy = second->self - context->tallies[second->id].idle;

  if (first_busy != second_busy)
    return first_busy > second_busy ? -1 : 1;

  if (first->self != second->self)
    return first->self > second->self ? -1 : 1;

  if (first->total != second->total)
    return first->total > second->total ? -1 : 1;

  /* Break ties by name and not by id. Ids depend on the file format, so the same profile would sort
   * differently in each format.
   */
  if (context->kind == SP_COST_KIND_FUNCTION)
    return strcmp (sp_document_function_at (document, first->id)->name,
                   sp_document_function_at (document, second->id)->name);

  if (context->kind == SP_COST_KIND_MODULE)
    return strcmp (sp_document_get_module (document, first->id)->name,
                   sp_document_get_module (document, second->id)->name);

  return 0;
}

GArray *
sp_callgraph_sort_costs (SpCallgraph *self, SpCostKind kind, const SpTally *costs, guint n_ids)
{
  GArray *sorted = g_array_new (FALSE, FALSE, sizeof (SpCost));

  for (guint i = 0; i < n_ids; i++)
    if (costs[i].total > 0)
      g_array_append_vals (sorted, &(SpCost){ i, costs[i].self, costs[i].total, costs[i].calls },
                           1);

  g_array_sort_with_data (sorted, compare_costs, &(SortContext){ self->document, kind, costs });
  return sorted;
}

static void
set_table (SpCallgraph *self, SpCostKind kind, const SpTally *costs, guint n_ids)
{
  SpCostTable *table = &self->tables[kind];

  table->costs = sp_callgraph_sort_costs (self, kind, costs, n_ids);
  table->positions = g_new (guint32, n_ids);
  table->idle = self->idle != NULL ? g_new (gint64, n_ids + 1) : NULL;
  table->n_ids = n_ids;

  for (guint i = 0; table->idle != NULL && i < n_ids; i++)
    table->idle[i] = costs[i].idle;

  for (guint i = 0; i < n_ids; i++)
    table->positions[i] = SP_NO_ID;

  for (guint i = 0; i < table->costs->len; i++)
    table->positions[g_array_index (table->costs, SpCost, i).id] = i;
}

static void
weigh_range (SpCallgraph *self, SpRowRange range, SpTally *threads)
{
  const SpSelection selection = self->selection;
  const SpDocumentMetric metric = *selection.metric;
  const guint32 *of_stack = self->paths->of_stack;
  gint64 *path_weights = self->sums + 1;
  gsize n_rows = 0;

  for (gsize row = range.start; row < range.end; row++)
    if (sp_selection_passes (&selection, row))
      {
        gint64 weight = sp_row_range_weigh (&range, &metric, row);

        path_weights[of_stack[metric.stacks[row]]] += weight;
        threads[metric.threads[row]].total += weight;
        n_rows++;

        if (self->idle != NULL &&
            sp_document_function_of (self->document,
                                     self->document->stacks.stacks[metric.stacks[row]].item) ==
                self->document->idle_function)
          {
            self->idle[of_stack[metric.stacks[row]]] += weight;
            threads[metric.threads[row]].idle += weight;
          }

        if (metric.calls != NULL && sp_callgraph_is_call (self, &range, row))
          {
            self->calls[of_stack[metric.stacks[row]]]++;
            threads[metric.threads[row]].calls++;
          }
      }

  self->n_rows += n_rows;
}

static gboolean
weigh_ranges (SpCallgraph *self,
              SpTally *threads,
              GCancellable *cancellable,
              SpProgressFunc progress,
              gpointer progress_data,
              GError **error)
{
  for (guint i = 0, n_ranges = self->selection.ranges->len; i < n_ranges; i++)
    {
      if (g_cancellable_set_error_if_cancelled (cancellable, error))
        return FALSE;

      if (progress != NULL && i % (n_ranges / 100 + 1) == 0)
        progress ((double) i / n_ranges, "Adding up samples", progress_data);

      weigh_range (self, sp_selection_range_at (&self->selection, i), threads);
    }

  return TRUE;
}

static gboolean
weigh_pages (SpCallgraph *self, SpTally *threads, GCancellable *cancellable, GError **error)
{
  self->page_sums = sp_selection_sum_pages (&self->selection, &self->n_rows, cancellable);

  for (guint i = 0; i < self->page_sums->len; i++)
    {
      SpWeightedStack *sum = &g_array_index (self->page_sums, SpWeightedStack, i);
      guint32 path = self->paths->of_stack[sum->stack];

      self->sums[path + 1] += sum->weight;
      threads[sum->thread].total += sum->weight;

      if (self->calls == NULL || !sp_callgraph_counts_calls (self, sum->stack))
        sum->calls = 0;
      else
        {
          self->calls[path] += sum->calls;
          threads[sum->thread].calls += sum->calls;
        }
    }

  return !g_cancellable_set_error_if_cancelled (cancellable, error) &&
         sp_document_check_pages (self->document, error);
}

static void
tabulate_threads (SpCallgraph *self, SpTally *threads)
{
  SpDocument *document = self->document;
  g_autofree SpTally *processes = g_new0 (SpTally, document->processes->len);

  for (guint i = 0; i < document->threads->len; i++)
    {
      SpTally *process = &processes[g_array_index (document->threads, SpDocumentThread, i).process];

      threads[i].self = threads[i].total;
      process->self = process->total += threads[i].total;
      process->calls += threads[i].calls;
      process->idle += threads[i].idle;
    }

  set_table (self, SP_COST_KIND_THREAD, threads, document->threads->len);
  set_table (self, SP_COST_KIND_PROCESS, processes, document->processes->len);
}

static void
tabulate_functions (SpCallgraph *self)
{
  SpDocument *document = self->document;
  const SpPath *paths = self->paths->paths;
  g_autofree SpTally *functions = g_new0 (SpTally, document->functions->len);
  g_autofree SpTally *modules = g_new0 (SpTally, document->modules->len);

  for (guint32 path = 0; path < self->paths->n_paths;)
    {
      guint32 function = paths[path].function;
      guint32 end = paths[path].end;

      if (sp_callgraph_total_of (self, path) == 0)
        {
          path = end;
          continue;
        }

      sp_tally_add_paths (&functions[function], self, path, end);

      /* `[truncated]` is not a real caller, so the frames under it do not count towards the total
       * of its module.
       */
      sp_tally_add_paths (&modules[sp_document_function_at (document, function)->module], self,
                          path, function == SP_FRAME_TRUNCATED ? path + 1 : end);
      path++;
    }

  set_table (self, SP_COST_KIND_FUNCTION, functions, document->functions->len);
  set_table (self, SP_COST_KIND_MODULE, modules, document->modules->len);
}

static gpointer
compute (gpointer data,
         GCancellable *cancellable,
         SpProgressFunc progress,
         gpointer progress_data,
         GError **error)
{
  SpCallgraph *self = data;
  g_autofree SpTally *threads = g_new0 (SpTally, self->document->threads->len);
  gint64 sum = 0;

  if (g_cancellable_set_error_if_cancelled (cancellable, error) ||
      !sp_document_check_room (self->document, error) ||
      !sp_selection_init (&self->selection, self->document, self->query, cancellable, error))
    return NULL;

  if (progress != NULL)
    progress (-1, "Grouping stacks", progress_data);

  if (!(self->paths = sp_paths_get (self->document, self->query, cancellable, error)))
    return NULL;

  self->sums = sp_new0_huge (gint64, self->paths->n_paths + 1);
  if (self->document->idle_function != SP_NO_ID &&
      self->selection.metric->unit == SP_UNIT_NANOSECONDS)
    self->idle = g_new0 (gint64, self->paths->n_paths);
  if (self->selection.metric->calls != NULL)
    self->calls = g_new0 (guint32, self->paths->n_paths);

  if (self->selection.pages != NULL
          ? !weigh_pages (self, threads, cancellable, error)
          : !weigh_ranges (self, threads, cancellable, progress, progress_data, error))
    return NULL;

  for (guint32 i = 1; i <= self->paths->n_paths; i++)
    self->sums[i] = sum += self->sums[i];

  tabulate_functions (self);
  tabulate_threads (self, threads);
  return g_object_ref (self);
}

static SpCallgraph *
create (SpDocument *document, const SpQuery *query)
{
  SpCallgraph *self = g_object_new (SP_TYPE_CALLGRAPH, NULL);

  self->document = g_object_ref (document);
  self->query = sp_query_copy (query);
  return self;
}

/**
 * sp_callgraph_new:
 * @document: a document
 * @query: (nullable): what to look at
 * @cancellable: (nullable): a cancellable
 * @error: set for a metric that @document lacks, and for a time or mark filter if it has no times
 *
 * Answers a query.
 *
 * Returns: (transfer full): the callgraph, or %NULL
 */
SpCallgraph *
sp_callgraph_new (SpDocument *document,
                  const SpQuery *query,
                  GCancellable *cancellable,
                  GError **error)
{
  g_autoptr (SpCallgraph) self = NULL;

  g_return_val_if_fail (SP_IS_DOCUMENT (document), NULL);

  self = create (document, query);
  return compute (self, cancellable, NULL, NULL, error);
}

/**
 * sp_callgraph_new_async:
 * @document: a document
 * @query: (nullable): what to look at
 * @cancellable: (nullable): a cancellable
 * @progress: (nullable) (scope notified) (closure progress_data) (destroy progress_destroy): never
 *   called after @callback, nor once @cancellable is cancelled
 * @progress_data: for @progress
 * @progress_destroy: (nullable): frees @progress_data
 * @callback: calls sp_callgraph_new_finish()
 * @user_data: for @callback
 *
 * Runs sp_callgraph_new() on another thread.
 */
void
sp_callgraph_new_async (SpDocument *document,
                        const SpQuery *query,
                        GCancellable *cancellable,
                        SpProgressFunc progress,
                        gpointer progress_data,
                        GDestroyNotify progress_destroy,
                        GAsyncReadyCallback callback,
                        gpointer user_data)
{
  g_return_if_fail (SP_IS_DOCUMENT (document));

  sp_job_start (compute, create (document, query), g_object_unref, cancellable, progress,
                progress_data, progress_destroy, callback, user_data);
}

/**
 * sp_callgraph_new_finish:
 * @result: what the callback was given
 * @error: set on failure
 *
 * Returns: (transfer full): the callgraph, or %NULL
 */
SpCallgraph *
sp_callgraph_new_finish (GAsyncResult *result, GError **error)
{
  return sp_job_finish (result, error);
}

/**
 * sp_callgraph_get_costs:
 * @self: a callgraph
 * @kind: what to list
 * @n_costs: (out): the length of the result
 *
 * Returns: (array length=n_costs) (transfer none): everything of a kind that has weight, by self
 *   and then total, the heaviest first. Idle time does not count for that order
 */
const SpCost *
sp_callgraph_get_costs (SpCallgraph *self, SpCostKind kind, guint *n_costs)
{
  g_return_val_if_fail (SP_IS_CALLGRAPH (self), NULL);
  g_return_val_if_fail (kind < G_N_ELEMENTS (self->tables), NULL);
  g_return_val_if_fail (n_costs != NULL, NULL);

  *n_costs = self->tables[kind].costs->len;
  return (const SpCost *) self->tables[kind].costs->data;
}

/**
 * sp_callgraph_lookup_cost:
 * @self: a callgraph
 * @kind: what @id is
 * @id: a function, module, process or thread
 *
 * Returns: (transfer none) (nullable): its cost, or %NULL if it has no weight
 */
const SpCost *
sp_callgraph_lookup_cost (SpCallgraph *self, SpCostKind kind, guint32 id)
{
  const SpCostTable *table;

  g_return_val_if_fail (SP_IS_CALLGRAPH (self), NULL);
  g_return_val_if_fail (kind < G_N_ELEMENTS (self->tables), NULL);

  table = &self->tables[kind];
  if (id >= table->n_ids || table->positions[id] == SP_NO_ID)
    return NULL;

  return &g_array_index (table->costs, SpCost, table->positions[id]);
}

/**
 * sp_callgraph_get_idle_time:
 * @self: a callgraph
 * @kind: what @id is
 * @id: a function, module, process or thread
 *
 * Returns: the part of its self cost in which threads only waited for work
 */
gint64
sp_callgraph_get_idle_time (SpCallgraph *self, SpCostKind kind, guint32 id)
{
  return sp_callgraph_lookup_cost (self, kind, id) != NULL && self->tables[kind].idle != NULL
             ? self->tables[kind].idle[id]
             : 0;
}

/**
 * sp_callgraph_get_document:
 * @self: a callgraph
 *
 * Returns: (transfer none): the document
 */
SpDocument *
sp_callgraph_get_document (SpCallgraph *self)
{
  g_return_val_if_fail (SP_IS_CALLGRAPH (self), NULL);

  return self->document;
}

/**
 * sp_callgraph_get_query:
 * @self: a callgraph
 *
 * Returns: (transfer none): the query that it answers
 */
const SpQuery *
sp_callgraph_get_query (SpCallgraph *self)
{
  g_return_val_if_fail (SP_IS_CALLGRAPH (self), NULL);

  return self->query;
}

/**
 * sp_callgraph_get_metric:
 * @self: a callgraph
 *
 * Returns: (transfer none): the metric of the weights
 */
const SpDocumentMetric *
sp_callgraph_get_metric (SpCallgraph *self)
{
  g_return_val_if_fail (SP_IS_CALLGRAPH (self), NULL);

  return self->selection.metric;
}

/**
 * sp_callgraph_get_total:
 * @self: a callgraph
 *
 * Returns: the weight of the rows that passed
 */
gint64
sp_callgraph_get_total (SpCallgraph *self)
{
  g_return_val_if_fail (SP_IS_CALLGRAPH (self), 0);

  return self->sums[self->paths->n_paths];
}

/**
 * sp_callgraph_get_n_rows:
 * @self: a callgraph
 *
 * Returns: how many rows passed
 */
gsize
sp_callgraph_get_n_rows (SpCallgraph *self)
{
  g_return_val_if_fail (SP_IS_CALLGRAPH (self), 0);

  return self->n_rows;
}

/**
 * sp_callgraph_get_n_stacks:
 * @self: a callgraph
 *
 * Returns: a number above every stack id
 */
guint
sp_callgraph_get_n_stacks (SpCallgraph *self)
{
  g_return_val_if_fail (SP_IS_CALLGRAPH (self), 0);

  return self->document->stacks.n_stacks;
}
