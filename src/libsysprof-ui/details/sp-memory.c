/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "details/sp-memory-private.h"

/* Finds the function that a stack is charged to, and its row. */
typedef struct
{
  SpListing *listing;
  GArray *rows; /* SpMemoryRow */
  GArray *frames;
  guint32 *by_stack;    /* positions in @rows, or 0 */
  guint32 *by_function; /* likewise */
  SpMemoryMetric metric;
} Charger;

const char *
sp_memory_metric_get_name (SpMemoryMetric metric)
{
  static const char *const names[SP_N_MEMORY_METRICS] = { "peak",        "resident",  "leaked",
                                                          "unreachable", "allocated", "allocations",
                                                          "temporary" };

  return names[metric];
}

static void
charger_init (Charger *self, SpListing *listing)
{
  *self = (Charger){
    listing,
    g_array_new (FALSE, TRUE, sizeof (SpMemoryRow)),
    g_array_new (FALSE, FALSE, sizeof (guint32)),
    g_new0 (guint32, sp_callgraph_get_n_stacks (listing->callgraph)),
    g_new0 (guint32, sp_document_get_n_functions (listing->document)),
  };
  g_array_set_size (self->rows, 1);
}

static void
charger_clear (Charger *self)
{
  g_array_unref (self->rows);
  g_array_unref (self->frames);
  g_free (self->by_stack);
  g_free (self->by_function);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Charger, charger_clear)

static gboolean
has_function (Charger *self, guint32 function)
{
  for (guint i = self->frames->len; i-- > 0;)
    if (sp_document_get_frame (self->listing->document, g_array_index (self->frames, guint32, i))
            ->function == function)
      return TRUE;

  return FALSE;
}

/* A function that the query hides passes its memory on to its callers. */
static guint32
find_function (Charger *self, guint32 stack)
{
  SpDocument *document = self->listing->document;
  guint32 function = SP_NO_ID;

  sp_callgraph_read_stack (self->listing->callgraph, stack, self->frames);
  for (; stack != SP_NO_ID; stack = sp_document_get_stack_caller (document, stack))
    {
      function =
          sp_document_get_frame (document, sp_document_find_allocating_frame (document, stack))
              ->function;
      if (has_function (self, function))
        break;
    }

  return function;
}

static guint32
find_row (Charger *self, guint32 stack)
{
  guint32 function;

  if (self->by_stack[stack] != 0)
    return self->by_stack[stack];

  function = find_function (self, stack);
  if (self->by_function[function] == 0)
    self->by_function[function] =
        g_array_append_vals (self->rows, &(SpMemoryRow){ function }, 1)->len - 1;
  return self->by_stack[stack] = self->by_function[function];
}

static gboolean
add_stack (const SpWeightedStack *item, gpointer data)
{
  Charger *self = data;
  guint32 row = find_row (self, item->stack);

  g_array_index (self->rows, SpMemoryRow, row).weights[self->metric] += item->weight;
  g_array_index (self->rows, SpMemoryRow, 0).weights[self->metric] += item->weight;
  return TRUE;
}

/* By the peak of the heap, or where that is equal, by the next metric. */
static int
compare_rows (gconstpointer listing, guint a, guint b)
{
  const gint64 *first = sp_listing_item (listing, SpMemoryRow, a)->weights;
  const gint64 *second = sp_listing_item (listing, SpMemoryRow, b)->weights;

  for (guint i = 0; i < SP_N_MEMORY_METRICS; i++)
    if (first[i] != second[i])
      return SP_COMPARE (first[i], second[i]);

  return 0;
}

void
sp_memory_list (SpListing *listing, GCancellable *cancellable)
{
  g_autoptr (SpQuery) query = sp_query_copy (sp_callgraph_get_query (listing->callgraph));
  g_auto (Charger) self;

  charger_init (&self, listing);
  for (; self.metric < SP_N_MEMORY_METRICS; self.metric++)
    {
      g_autoptr (SpCallgraph) callgraph = NULL;

      sp_query_set_metric (query, sp_memory_metric_get_name (self.metric));
      if ((callgraph = sp_callgraph_new (listing->document, query, cancellable, NULL)) != NULL)
        sp_callgraph_foreach_stack (callgraph, SP_GROUPING_STACK, add_stack, &self);
    }

  listing->items = g_array_ref (self.rows);
  for (guint row = 1; row < self.rows->len; row++)
    if (listing->matches == NULL ||
        sp_matches_has_function (listing->matches,
                                 sp_listing_item (listing, SpMemoryRow, row)->function))
      g_array_append_val (listing->rows, row);
  sp_listing_sort (listing, compare_rows);
}

static int
compare_first_weights (gconstpointer a, gconstpointer b)
{
  return SP_COMPARE (((const SpMemoryRow *) b)->weights[0], ((const SpMemoryRow *) a)->weights[0]);
}

GArray *
sp_memory_list_functions (SpListing *listing)
{
  const char *name = sp_callgraph_get_metric (listing->callgraph)->name;
  SpMemoryMetric metric = 0;
  g_auto (Charger) self;

  charger_init (&self, listing);
  while (metric < SP_N_MEMORY_METRICS && !g_str_equal (name, sp_memory_metric_get_name (metric)))
    metric++;
  if (metric == SP_N_MEMORY_METRICS)
    return NULL;

  sp_callgraph_foreach_stack (listing->callgraph, SP_GROUPING_STACK, add_stack, &self);
  g_array_remove_index_fast (self.rows, 0);
  g_array_sort (self.rows, compare_first_weights);
  return g_array_ref (self.rows);
}

SpMemoryLayers *
sp_memory_layers_new (SpListing *listing)
{
  SpMemoryLayers *self = g_new0 (SpMemoryLayers, 1);

  self->listing = listing;
  return self;
}

static guint32
find_largest (GArray *rows)
{
  SpMemoryRow *items = (SpMemoryRow *) rows->data;
  guint32 largest = 0;

  for (guint32 i = 1; i < rows->len; i++)
    if (items[i].weights[SP_MEMORY_PEAK] > items[largest].weights[SP_MEMORY_PEAK])
      largest = i;

  return largest;
}

void
sp_memory_layers_compute (SpMemoryLayers *self, GCancellable *cancellable)
{
  SpListing *listing = self->listing;
  guint32 rows[SP_MEMORY_MAX_LAYERS];
  g_auto (Charger) charger;
  guint n_stacks;
  gint64 total = 0;

  charger_init (&charger, listing);
  self->history =
      sp_heap_history_new (listing->document, sp_callgraph_get_query (listing->callgraph),
                           SP_MEMORY_N_TIMES, cancellable, NULL);
  n_stacks = self->history != NULL ? sp_heap_history_get_n_stacks (self->history) : 0;

  for (guint i = 0; i < n_stacks; i++)
    {
      const SpHeapStack *stack = sp_heap_history_get_stack (self->history, i);
      guint32 row = find_row (&charger, stack->stack);

      g_array_index (charger.rows, SpMemoryRow, row).weights[SP_MEMORY_PEAK] += stack->highest;
      total += stack->highest;
    }

  /* A function too small to see is one of the others. */
  for (gboolean is_last = n_stacks == 0; !is_last; self->n_layers++)
    {
      SpMemoryRow *items = (SpMemoryRow *) charger.rows->data;
      guint32 row = rows[self->n_layers] = find_largest (charger.rows);
      gboolean is_only = self->n_layers + 2 == charger.rows->len;

      is_last = is_only || self->n_layers + 1 == SP_MEMORY_MAX_LAYERS ||
                items[row].weights[SP_MEMORY_PEAK] < total / 200;
      self->functions[self->n_layers] = is_last && !is_only ? SP_NO_ID : items[row].function;
      items[row].weights[SP_MEMORY_PEAK] = 0;
    }

  for (guint i = 0; i < n_stacks; i++)
    {
      guint32 row = find_row (&charger, sp_heap_history_get_stack (self->history, i)->stack);
      guint layer = 0;

      while (layer + 1 < self->n_layers && rows[layer] != row)
        layer++;
      sp_heap_history_add_bytes (self->history, i, self->bytes[layer], SP_MEMORY_N_TIMES);
    }
}

void
sp_memory_layers_free (SpMemoryLayers *self)
{
  g_clear_object (&self->history);
  g_object_unref (self->listing);
  g_free (self);
}
