/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "analysis/verdict/sp-parts-private.h"

#include "analysis/sp-own-code.h"
#include "analysis/sp-selection-private.h"
#include "analysis/sp-site-private.h"
#include "base/sp-memory-labels-private.h"
#include "base/sp-waits-private.h"
#include "document/heap/sp-heap-private.h"
#include "document/waits/sp-wait-graph-private.h"

/* The rows of one process with one stack. */
typedef struct
{
  guint32 process;
  guint32 stack;
  gint64 weight;
  gsize heaviest_row;
  guint32 part;
} Cell;

typedef struct
{
  SpDocument *document;
  SpParts *result;
  GHashTable *programs; /* name → a number from 1 */
  SpIdMap part_ids;
  SpIdMap vote_ids; /* part, detail, value */
  GArray *votes;    /* gint64 */
  gboolean is_memory;
} Divider;

SpActivity
sp_stack_get_activity (SpDocument *document, guint32 stack, SpWaitCause *cause)
{
  guint32 id = sp_document_function_of (document, document->stacks.stacks[stack].item);
  const SpDocumentFunction *function = sp_document_function_at (document, id);

  if (function->kind != SP_CODE_KIND_WAITING || !sp_wait_label_parse (function->name, cause, NULL))
    *cause = SP_WAIT_CAUSE_UNKNOWN;

  if (function->kind == SP_CODE_KIND_WAITING)
    return id == document->idle_function ? SP_ACTIVITY_IDLE : SP_ACTIVITY_WAITING;

  return id == SP_FRAME_NO_STACK ? SP_ACTIVITY_UNKNOWN : SP_ACTIVITY_RUNNING;
}

/* Adds @weight to the @value of a detail. @id stands for the value if it wins. */
static void
vote (Divider *self, guint32 part_id, SpDetail detail, guint32 value, guint32 id, gint64 weight)
{
  SpPart *part = &g_array_index (self->result->parts, SpPart, part_id);
  guint64 key = ((guint64) part_id * SP_N_DETAILS + detail) << 32 | value;
  guint32 at = sp_id_map_lookup (&self->vote_ids, key);

  if (at == SP_ID_NONE)
    {
      sp_id_map_insert (&self->vote_ids, key, at = self->votes->len);
      g_array_set_size (self->votes, at + 1);
    }

  weight = g_array_index (self->votes, gint64, at) += weight;
  if (weight > part->details[detail].weight)
    {
      part->details[detail].id = id;
      part->details[detail].weight = weight;
    }
}

static guint32
ensure_part (Divider *self, const Cell *cell, guint32 site)
{
  const char *program = sp_document_get_process (self->document, cell->process)->name;
  SpPart part = { .function =
                      site != SP_NO_ID ? sp_document_function_of (self->document, site) : SP_NO_ID,
                  .heaviest_row = cell->heaviest_row };
  guint64 place = part.function, key;
  guint32 id;

  /* Where a thread was when it lost its CPU tells nothing. */
  part.activity = sp_stack_get_activity (self->document, cell->stack, &part.cause);
  if (part.cause == SP_WAIT_CAUSE_CPU)
    place = part.function = SP_NO_ID;
  else if (site == SP_NO_ID)
    {
      if (!g_hash_table_contains (self->programs, program))
        g_hash_table_insert (self->programs, (gpointer) program,
                             GUINT_TO_POINTER (g_hash_table_size (self->programs) + 1));
      place = (guint64) 1 << 32 | GPOINTER_TO_UINT (g_hash_table_lookup (self->programs, program));
    }

  key = (guint64) part.activity << 48 | (guint64) part.cause << 40 | place;
  if ((id = sp_id_map_lookup (&self->part_ids, key)) == SP_ID_NONE)
    {
      sp_id_map_insert (&self->part_ids, key, id = self->result->parts->len);
      g_array_append_val (self->result->parts, part);
    }

  return id;
}

static void
add_cell (Divider *self, Cell *cell)
{
  SpDocument *document = self->document;
  guint32 site = self->is_memory ? sp_document_find_allocating_frame (document, cell->stack)
                                 : sp_stack_find_site (document, cell->stack);
  guint32 callee;
  guint32 leaf = sp_document_function_of (document, document->stacks.stacks[cell->stack].item);
  guint32 id = cell->part = ensure_part (self, cell, site);
  SpPart *part = &g_array_index (self->result->parts, SpPart, id);

  part->weight += cell->weight;
  self->result->totals[part->activity] += cell->weight;
  if (sp_document_function_at (document, leaf)->kind == SP_CODE_KIND_KERNEL)
    part->kernel_weight += cell->weight;
  if (sp_metric_weight_at (self->result->metric, cell->heaviest_row) >
      sp_metric_weight_at (self->result->metric, part->heaviest_row))
    part->heaviest_row = cell->heaviest_row;

  vote (self, id, SP_DETAIL_STACK, cell->stack, cell->stack, cell->weight);
  vote (self, id, SP_DETAIL_LABEL, leaf, leaf, cell->weight);
  vote (self, id, SP_DETAIL_PROCESS, cell->process, cell->process, cell->weight);
  if (site != SP_NO_ID)
    vote (self, id, SP_DETAIL_LINE, sp_document_get_frame (document, site)->line, site,
          cell->weight);

  callee = part->activity == SP_ACTIVITY_RUNNING
               ? sp_stack_find_user_frame (document, cell->stack)
               : sp_stack_find_program_frame (document, cell->stack);
  if (callee != SP_NO_ID)
    {
      guint32 function = sp_document_function_of (document, callee);
      const SpDocumentFunction *item = sp_document_function_at (document, function);

      /* Functions without a name count together, under that of their module. */
      vote (self, id, SP_DETAIL_CALLEE, item->unnamed ? ~item->module : function, callee,
            cell->weight);
    }
}

static int
compare_parts (gconstpointer a, gconstpointer b, gpointer parts)
{
  const SpPart *first = (const SpPart *) parts + *(const guint32 *) a;
  const SpPart *second = (const SpPart *) parts + *(const guint32 *) b;

  return (first->activity == SP_ACTIVITY_IDLE) - (second->activity == SP_ACTIVITY_IDLE)
             ?: (first->weight < second->weight) - (first->weight > second->weight);
}

/* Until this, the @part_ids are those of cells. */
static void
sort_parts (SpParts *self, const GArray *cells)
{
  g_autoptr (GArray) unsorted = self->parts;
  g_autoptr (GArray) order = g_array_new (FALSE, FALSE, sizeof (guint32));
  g_autofree guint32 *positions = g_new (guint32, unsorted->len + 1);

  for (guint32 i = 0; i < unsorted->len; i++)
    g_array_append_val (order, i);
  g_array_sort_with_data (order, compare_parts, unsorted->data);

  self->parts = g_array_new (FALSE, FALSE, sizeof (SpPart));
  for (guint32 i = 0; i < order->len; i++)
    {
      positions[g_array_index (order, guint32, i)] = i;
      g_array_append_val (self->parts,
                          g_array_index (unsorted, SpPart, g_array_index (order, guint32, i)));
    }

  for (gsize row = 0; row < self->metric->n_rows; row++)
    if (self->part_ids[row] != SP_NO_ID)
      self->part_ids[row] = positions[g_array_index (cells, Cell, self->part_ids[row]).part];
}

/* Returns the cell's position. */
static guint32
add_to_cell (GArray *cells, SpIdMap *ids, const SpDocumentMetric *metric, Cell part)
{
  guint64 key = (guint64) part.process << 32 | part.stack;
  guint32 id = sp_id_map_lookup (ids, key);
  Cell *cell;

  if (id == SP_ID_NONE)
    {
      sp_id_map_insert (ids, key, cells->len);
      return g_array_append_val (cells, part)->len - 1;
    }

  cell = &g_array_index (cells, Cell, id);
  cell->weight += part.weight;
  if (sp_metric_weight_at (metric, part.heaviest_row) >
      sp_metric_weight_at (metric, cell->heaviest_row))
    cell->heaviest_row = part.heaviest_row;
  return id;
}

/* In `wall`, a wait includes the time from its wake-up to a CPU. This takes that out of @cell. */
static Cell
split_off_latency (SpDocument *document, const SpDocumentMetric *metric, Cell *cell)
{
  const SpWaitGraph *graph = document->wait_graph;
  gsize row = cell->heaviest_row;
  Cell rest = { cell->process, .heaviest_row = row };
  const SpStep *step;

  if (graph == NULL || metric->times != graph->wall.times ||
      cell->weight != sp_metric_weight_at (metric, row) ||
      graph->track_of[metric->threads[row]] == SP_NO_ID ||
      (step = sp_wait_graph_get_step (graph, graph->track_of[metric->threads[row]],
                                      metric->times[row], NULL)) == NULL ||
      step->wait == SP_NO_ID)
    return rest;

  rest.stack = sp_wait_graph_get_stack (graph, step, metric->times[row] + cell->weight - 1);
  rest.weight = MIN (graph->waits[step->wait].latency, cell->weight - 1);
  cell->weight -= rest.weight;
  return rest;
}

static void
fill_cells (SpParts *self, SpDocument *document, GArray *cells, SpWeighFunc weigh, gpointer data)
{
  const SpDocumentMetric *metric = self->metric;
  g_auto (SpIdMap) ids = { 0 };

  for (gsize row = 0; row < metric->n_rows; row++)
    {
      Cell cell = {
        g_array_index (document->threads, SpDocumentThread, metric->threads[row]).process,
        metric->stacks[row],
        weigh != NULL ? weigh (metric, row, data) : sp_metric_weight_at (metric, row),
        row,
      };
      Cell latency = split_off_latency (document, metric, &cell);

      self->part_ids[row] = cell.weight > 0 ? add_to_cell (cells, &ids, metric, cell) : SP_NO_ID;
      if (latency.weight > 0)
        add_to_cell (cells, &ids, metric, latency);
    }
}

SpParts *
sp_parts_new (SpDocument *document,
              const SpDocumentMetric *metric,
              SpWeighFunc weigh,
              gpointer data)
{
  g_autoptr (GArray) cells = g_array_new (FALSE, FALSE, sizeof (Cell));
  g_autoptr (GArray) votes = g_array_new (FALSE, TRUE, sizeof (gint64));
  g_autoptr (GHashTable) programs = g_hash_table_new (g_str_hash, g_str_equal);
  SpParts *result = g_new0 (SpParts, 1);
  Divider self = { document, result, programs, .votes = votes,
                   .is_memory = sp_metric_is_of_heap (metric) ||
                                g_str_equal (metric->name, SP_METRIC_RESIDENT) };

  result->metric = metric;
  result->parts = g_array_new (FALSE, FALSE, sizeof (SpPart));
  result->part_ids = g_new (guint32, metric->n_rows + 1);

  fill_cells (result, document, cells, weigh, data);
  for (guint i = 0; i < cells->len; i++)
    add_cell (&self, &g_array_index (cells, Cell, i));
  sort_parts (result, cells);

  sp_id_map_clear (&self.part_ids);
  sp_id_map_clear (&self.vote_ids);
  return result;
}

void
sp_parts_free (SpParts *self)
{
  g_array_unref (self->parts);
  g_free (self->part_ids);
  g_free (self);
}
