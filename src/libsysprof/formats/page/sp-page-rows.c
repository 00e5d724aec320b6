/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "formats/page/sp-page-rows-private.h"

#include "base/sp-id-map-private.h"
#include "base/sp-order-private.h"

/* About one for each pixel of the timeline. */
#define MAX_STEPS 1000

typedef struct
{
  guint32 place; /* and later the node */
  guint32 thread;
  guint16 step;
  guint16 n_further_steps;
  gint64 weight; /* in each step */
} Row;

typedef struct
{
  SpPageRows *result;
  GPtrArray *callgraphs;
  guint32 *threads; /* by the document's id: the position plus 1, or 0 */

  /* For the metric that is being added. */
  guint position;
  const SpDocumentMetric *metric;
  gboolean has_times;
  SpIdMap series; /* a place and a thread → the first row that has them */
  SpIdMap rows;   /* such a row and a step → the row */
} Summer;

gboolean
sp_page_rows_have_times (SpCallgraph *callgraph)
{
  return sp_document_has_times (sp_callgraph_get_document (callgraph)) &&
         !g_str_equal (sp_callgraph_get_metric (callgraph)->name, "peak");
}

static GArray *
get_rows (const SpPageRows *self, guint position)
{
  return g_array_index (self->metrics, GArray *, position);
}

static guint32
intern (SpIdMap *map, guint64 key, guint32 new_id)
{
  guint32 id = sp_id_map_lookup (map, key);

  if (id == SP_ID_NONE)
    sp_id_map_insert (map, key, id = new_id);
  return id;
}

static void
add_sum (Summer *self, Row row)
{
  GArray *rows = get_rows (self->result, self->position);
  guint64 series = intern (&self->series, (guint64) row.place << 32 | row.thread, rows->len);
  guint32 id = intern (&self->rows, series << 32 | (guint32) row.n_further_steps << 16 | row.step,
                       rows->len);

  if (id == rows->len)
    g_array_append_val (rows, row);
  else
    g_array_index (rows, Row, id).weight += row.weight;
}

static guint16
find_step (const SpPageRows *self, gint64 time)
{
  return CLAMP ((time - self->start) / self->step, 0, self->n_steps - 1);
}

/* A span gives up to three rows: its first step, the whole steps, and its last. */
static void
add_row (guint position, const SpWeightedStack *item, guint32 place, gpointer user_data)
{
  Summer *self = user_data;
  SpPageRows *result = self->result;
  SpCallgraph *callgraph = self->callgraphs->pdata[position];
  guint32 whole =
      sp_document_get_thread (sp_callgraph_get_document (callgraph), item->thread)->whole;
  guint16 first, last;
  gint64 head, middle;

  if (self->metric == NULL || position != self->position)
    {
      self->position = position;
      self->metric = sp_callgraph_get_metric (callgraph);
      self->has_times = sp_page_rows_have_times (callgraph);
      sp_id_map_clear (&self->series);
      sp_id_map_clear (&self->rows);
    }

  if (self->threads[whole] == 0)
    self->threads[whole] = g_array_append_val (result->threads, whole)->len;

  first = self->has_times ? find_step (result, item->time) : 0;
  last = self->has_times && self->metric->has_spans
             ? find_step (result, item->time + item->weight - 1)
             : first;
  head = last > first ? result->start + (first + 1) * result->step - item->time : item->weight;
  middle = MAX (last - first - 1, 0);

  add_sum (self, (Row){ place, self->threads[whole] - 1, first, 0, head });
  if (middle > 0)
    add_sum (self, (Row){ place, self->threads[whole] - 1, first + 1, middle - 1, result->step });
  if (last > first)
    add_sum (self, (Row){ place, self->threads[whole] - 1, last, 0,
                          item->weight - head - middle * result->step });
}

static void
clear_rows (gpointer rows)
{
  g_array_unref (*(GArray **) rows);
}

SpPageRows
sp_page_rows_make (GPtrArray *callgraphs, SpNameTree **tree, GCancellable *cancellable)
{
  SpDocument *document = sp_callgraph_get_document (callgraphs->pdata[0]);
  const SpDocumentMetric *first = sp_document_get_metric (document, 0);
  gint64 duration = sp_document_get_duration (document), end;
  g_autofree guint32 *threads = g_new0 (guint32, sp_document_get_n_threads (document));
  SpPageRows self = { .threads = g_array_new (FALSE, FALSE, sizeof (guint32)),
                      .metrics = g_array_new (FALSE, FALSE, sizeof (GArray *)) };
  Summer summer = { &self, callgraphs, threads };

  sp_query_get_time_range (sp_callgraph_get_query (callgraphs->pdata[0]), &self.start, &end);
  self.start = CLAMP (self.start, 0, duration);
  duration = CLAMP (end, self.start, duration) - self.start;

  /* With only a sample or two in a step, a thread that ran steadily would be drawn as a comb. */
  self.step = MAX (duration / MAX_STEPS + 1, 4 * MIN (first->period, duration / 80));
  self.n_steps = MAX ((duration + self.step - 1) / self.step, 1);

  g_array_set_clear_func (self.metrics, clear_rows);
  for (guint i = 0; i < callgraphs->len; i++)
    g_array_append_vals (self.metrics, &(GArray *){ g_array_new (FALSE, FALSE, sizeof (Row)) }, 1);

  *tree = sp_name_tree_new_for_rows (callgraphs, add_row, &summer, cancellable);
  sp_id_map_clear (&summer.series);
  sp_id_map_clear (&summer.rows);
  return self;
}

void
sp_page_rows_clear (SpPageRows *self)
{
  g_clear_pointer (&self->threads, g_array_unref);
  g_clear_pointer (&self->metrics, g_array_unref);
}

static int
compare_rows (gconstpointer a, gconstpointer b)
{
  const Row *first = a, *second = b;

  if (first->place != second->place)
    return SP_ORDER (first->place, second->place);
  return first->thread != second->thread ? SP_ORDER (first->thread, second->thread)
                                         : first->step - second->step;
}

static gboolean
continues_node (const Row *rows, guint index)
{
  return index > 0 && rows[index].place == rows[index - 1].place;
}

/* Within one node, threads are stored as differences, and so are steps within one thread. */
static void
encode_rows (const Row *rows, guint n_rows, SpBlockBuffer *out)
{
  sp_block_buffer_put (out, n_rows);
  for (guint i = 0; i < n_rows; i++)
    sp_block_buffer_put (out, rows[i].place - (i > 0 ? rows[i - 1].place : 0));
  for (guint i = 0; i < n_rows; i++)
    sp_block_buffer_put (out, rows[i].thread - (continues_node (rows, i) ? rows[i - 1].thread : 0));
  for (guint i = 0; i < n_rows; i++)
    sp_block_buffer_put (out, rows[i].step -
                                  (continues_node (rows, i) && rows[i].thread == rows[i - 1].thread
                                       ? rows[i - 1].step
                                       : 0));
  for (guint i = 0; i < n_rows; i++)
    sp_block_buffer_put (out, rows[i].n_further_steps);
  for (guint i = 0; i < n_rows; i++)
    sp_block_buffer_put (out, rows[i].weight);
}

void
sp_page_rows_encode (SpPageRows *self, const SpNameTree *tree, SpBlockBuffer *out)
{
  for (guint position = 0; position < self->metrics->len; position++)
    {
      GArray *rows = get_rows (self, position);

      for (guint i = 0; i < rows->len; i++)
        g_array_index (rows, Row, i).place = tree->places[g_array_index (rows, Row, i).place];
      g_array_sort (rows, compare_rows);
      encode_rows ((const Row *) rows->data, rows->len, out);
    }
}
