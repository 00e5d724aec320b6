/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "analysis/sp-selection-private.h"

#include "document/heap/sp-heap-private.h"
#include "document/waits/sp-wait-graph-private.h"

#define MAX_RANGE_ROWS 262144

void
sp_selection_clear (SpSelection *self)
{
  g_clear_pointer (&self->ranges, g_array_unref);
  g_clear_pointer (&self->windows, g_array_unref);
  if (self->made_metric != NULL)
    sp_rows_clear (&self->made_metric->rows);
  g_clear_pointer (&self->made_metric, g_free);
  g_clear_pointer (&self->threads, g_free);
  g_clear_pointer (&self->stacks, g_free);
}

/* Goes through the rows once, as windows of time are added in ascending order. */
typedef struct
{
  SpSelection *selection;
  GArray *open_rows; /* spans that were seen and may reach into the next window */
  gsize n_seen;
} Sweep;

static inline gboolean
lasts_beyond (const SpDocumentMetric *metric, gsize row, gint64 time)
{
  return metric->times[row] + sp_metric_weight_at (metric, row) > time;
}

/* Takes the spans that begin before the window @range and reach into it. */
static void
add_open_rows (Sweep *self, SpRowRange range)
{
  const SpDocumentMetric *metric = self->selection->metric;
  guint n_open = 0;

  for (; self->n_seen < range.start; self->n_seen++)
    if (lasts_beyond (metric, self->n_seen, range.from))
      g_array_append_val (self->open_rows, self->n_seen);

  for (guint i = 0; i < self->open_rows->len; i++)
    {
      gsize row = g_array_index (self->open_rows, gsize, i);

      if (lasts_beyond (metric, row, range.from))
        {
          g_array_index (self->open_rows, gsize, n_open++) = row;
          g_array_append_vals (self->selection->ranges,
                               &(SpRowRange){ row, row + 1, range.from, range.to }, 1);
        }
    }

  g_array_set_size (self->open_rows, n_open);
}

static void
add_ranges (Sweep *self, SpTimeWindow window)
{
  const SpDocumentMetric *metric = self->selection->metric;
  SpRowRange range = { .from = window.from, .to = window.to };
  gsize end;

  range.start = sp_times_count_before (metric->times, metric->n_rows, range.from);
  end = sp_times_count_before (metric->times, metric->n_rows, range.to);

  if (metric->has_spans)
    add_open_rows (self, range);

  for (; range.start < end; range.start = range.end)
    {
      range.end = MIN (end, range.start + MAX_RANGE_ROWS);
      g_array_append_val (self->selection->ranges, range);
    }
}

static void
add_window (SpSelection *self, const SpQuery *query, gint64 from, gint64 to)
{
  SpTimeWindow window = { MAX (from, query->from), MIN (to, query->to) };

  if (window.from < window.to)
    g_array_append_val (self->windows, window);
}

static gboolean
match_series (SpDocument *document, const SpFilter *filter, guint8 *matches, GError **error)
{
  for (guint i = 0; i < document->series->len; i++)
    {
      const SpDocumentMarkSeries *series = sp_document_get_mark_series (document, i);
      g_autofree char *full_name = g_strconcat (series->group, "/", series->name, NULL);

      if (!sp_filter_match_text (filter, series->name, &matches[i], error) ||
          !sp_filter_match_text (filter, full_name, &matches[i], error))
        return FALSE;
    }

  return TRUE;
}

static gboolean
select_marks (SpSelection *self, SpDocument *document, const SpQuery *query, GError **error)
{
  g_autofree guint8 *matches = g_malloc0 (document->series->len + 1);
  gint64 from = G_MININT64;
  gint64 to = G_MININT64;

  for (guint i = 0; i < query->filters->len; i++)
    {
      const SpFilter *filter = sp_query_filter_at (query, i);

      if (filter->kind == SP_FILTER_KIND_MARK && !match_series (document, filter, matches, error))
        return FALSE;
    }

  /* Marks that overlap become one window, so that no row counts twice. */
  for (guint i = 0; i < document->marks->len; i++)
    {
      const SpDocumentMark *mark = &g_array_index (document->marks, SpDocumentMark, i);

      if (!matches[mark->series])
        continue;

      if (mark->time > to)
        {
          add_window (self, query, from, to);
          from = mark->time;
        }
      to = MAX (to, mark->time + mark->duration);
    }

  add_window (self, query, from, to);
  return TRUE;
}

static gboolean
match_threads (SpDocument *document, const SpFilter *filter, guint8 *matches, GError **error)
{
  for (guint i = 0; i < document->threads->len; i++)
    {
      const SpDocumentThread *thread = &g_array_index (document->threads, SpDocumentThread, i);

      if (filter->kind == SP_FILTER_KIND_PID)
        matches[i] |= sp_document_get_process (document, thread->process)->pid == filter->number;
      else if (filter->kind == SP_FILTER_KIND_TID)
        matches[i] |= thread->tid == filter->number;
      else if (filter->kind == SP_FILTER_KIND_PROCESS)
        matches[i] |= thread->process == filter->number;
      else if (filter->kind == SP_FILTER_KIND_THREAD)
        matches[i] |= i == filter->number || thread->whole == filter->number;
      else if (!sp_filter_match_text (filter, thread->name, &matches[i], error))
        return FALSE;
    }

  return TRUE;
}

/* Keeps in *@all only the items that are also set in @passes. Takes ownership of @passes. */
static void
intersect (guint8 **all, guint8 *passes, gsize n_items)
{
  for (gsize i = 0; *all != NULL && i < n_items; i++)
    passes[i] &= (*all)[i];

  g_free (*all);
  *all = passes;
}

static gboolean
select_threads (SpSelection *self,
                SpDocument *document,
                const SpQuery *query,
                SpFilterKind kind,
                GError **error)
{
  g_autofree guint8 *matches = NULL;

  if (!sp_query_has_filter (query, kind))
    return TRUE;

  matches = g_malloc0 (document->threads->len + 1);
  for (guint i = 0; i < query->filters->len; i++)
    {
      const SpFilter *filter = sp_query_filter_at (query, i);

      if (filter->kind == kind && !match_threads (document, filter, matches, error))
        return FALSE;
    }

  intersect (&self->threads, g_steal_pointer (&matches), document->threads->len);
  return TRUE;
}

static gboolean
select_stacks (SpSelection *self, SpDocument *document, const SpFilter *filter, GError **error)
{
  const SpStack *stacks = document->stacks.stacks;
  guint32 n_stacks = document->stacks.n_stacks;
  g_autofree guint8 *functions = g_malloc0 (document->functions->len);
  g_autofree guint8 *frames = g_malloc (document->frames->len);
  guint8 *holds;

  if (!sp_filter_match_functions (filter, document, functions, error))
    return FALSE;

  for (guint i = 0; i < document->frames->len; i++)
    frames[i] = functions[sp_document_function_of (document, i)];

  holds = g_malloc (n_stacks + 1);
  for (guint32 i = 0; i < n_stacks; i++)
    holds[i] = frames[stacks[i].item] | (stacks[i].caller != SP_ID_NONE && holds[stacks[i].caller]);

  for (guint32 i = 0; filter->kind == SP_FILTER_KIND_IGNORE && i < n_stacks; i++)
    holds[i] = !holds[i];

  intersect (&self->stacks, holds, n_stacks);
  return TRUE;
}

/* For `critical-path`, the filters on threads choose whose path it is: in each run the first main
 * thread that passes, or else the first thread. Its rows are those of all threads that the path
 * leads through.
 */
static gboolean
choose_path (SpSelection *self, SpDocument *document, GError **error)
{
  SpWaitGraph *graph = document->wait_graph;
  g_autofree guint32 *chosen = NULL; /* by run */
  gboolean any_is_chosen = FALSE;

  if (self->threads == NULL || graph == NULL ||
      !g_str_equal (self->metric->name, SP_METRIC_CRITICAL_PATH))
    return TRUE;

  chosen = g_new (guint32, document->runs->len);
  for (guint run = 0; run < document->runs->len; run++)
    chosen[run] = SP_NO_ID;

  for (guint i = 0; i < document->threads->len; i++)
    {
      const SpTrack *track;
      guint32 *id;

      if (!self->threads[i] || graph->track_of[i] == SP_NO_ID)
        continue;

      track = sp_wait_graph_track_at (graph, graph->track_of[i]);
      id = &chosen[sp_document_find_run (
          document, track->n_steps > 0 ? graph->wall.times[track->steps[track->n_steps - 1].row]
                                       : track->born)];
      if (*id == SP_NO_ID || (track->is_main && !sp_wait_graph_track_at (graph, *id)->is_main))
        *id = graph->track_of[i];
      any_is_chosen = TRUE;
    }

  if (!any_is_chosen)
    return TRUE;

  g_clear_pointer (&self->threads, g_free);
  return (self->metric = sp_wait_graph_get_path (graph, chosen, error)) != NULL;
}

static gboolean
covers_document (const SpSelection *self, SpDocument *document)
{
  const SpTimeWindow *window = (const SpTimeWindow *) self->windows->data;

  return self->windows->len == 1 && window->from <= 0 && window->to >= document->duration;
}

static void
copy_blocks (const GArray *blocks, SpMetricData *metric)
{
  SpRows *rows = &metric->rows;

  rows->n_rows = rows->capacity = blocks->len;
  rows->times = g_new (gint64, blocks->len + 1);
  rows->threads = g_new (guint32, blocks->len + 1);
  rows->stacks = g_new (guint32, blocks->len + 1);
  rows->weights = g_new (gint64, blocks->len + 1);

  for (guint i = 0; i < blocks->len; i++)
    {
      const SpHeapBlock *block = &g_array_index (blocks, SpHeapBlock, i);

      rows->times[i] = block->time;
      rows->threads[i] = block->thread;
      rows->stacks[i] = block->stack;
      rows->weights[i] = block->size;
      metric->item.total += block->size;
    }
}

/* For `peak`, the windows choose the moment: it is that at which the heap was largest within them.
 * Where `rows` blocks have added to the metric, the heap does not know all of it.
 */
static gboolean
choose_peak (SpSelection *self, SpDocument *document, GCancellable *cancellable, GError **error)
{
  const SpDocumentMetric *whole = self->metric;
  g_autoptr (GArray) blocks = NULL;

  if (document->heap == NULL || !g_str_equal (whole->name, "peak") ||
      whole->total != document->heap->peak_total || covers_document (self, document))
    return TRUE;

  if (!(blocks = sp_heap_find_peak (document->heap, self->windows, cancellable, error)))
    return FALSE;

  self->made_metric = g_new0 (SpMetricData, 1);
  self->made_metric->item = (SpDocumentMetric){ whole->name, whole->unit, .is_exact = TRUE };
  copy_blocks (blocks, self->made_metric);
  sp_rows_sort (&self->made_metric->rows, cancellable);
  sp_metric_data_publish (self->made_metric, 0);
  self->metric = &self->made_metric->item;
  return !g_cancellable_set_error_if_cancelled (cancellable, error);
}

gboolean
sp_selection_init (SpSelection *self,
                   SpDocument *document,
                   const SpQuery *query,
                   GCancellable *cancellable,
                   GError **error)
{
  gboolean has_marks = sp_query_has_filter (query, SP_FILTER_KIND_MARK);
  g_autoptr (GArray) open_rows = g_array_new (FALSE, FALSE, sizeof (gsize));
  Sweep sweep = { self, open_rows };

  if (!(self->metric = sp_document_lookup_metric (document, query->metric, error)))
    return FALSE;

  if (!document->has_times && (has_marks || sp_query_get_time_range (query, NULL, NULL)))
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                   "cannot filter by time or mark: a %s profile has no times", document->format);
      return FALSE;
    }

  for (SpFilterKind kind = SP_FILTER_KIND_PID; kind <= SP_FILTER_KIND_THREAD_NAME; kind++)
    if (!select_threads (self, document, query, kind, error))
      return FALSE;

  if (!choose_path (self, document, error))
    return FALSE;

  self->windows = g_array_new (FALSE, FALSE, sizeof (SpTimeWindow));
  if (!has_marks)
    add_window (self, query, G_MININT64, G_MAXINT64);
  else if (!select_marks (self, document, query, error))
    return FALSE;

  if (!choose_peak (self, document, cancellable, error))
    return FALSE;

  self->pages = ((const SpMetricData *) self->metric)->pages;
  self->view = ((const SpMetricData *) self->metric)->view;
  self->ranges = g_array_new (FALSE, FALSE, sizeof (SpRowRange));
  for (guint i = 0; i < self->windows->len; i++)
    add_ranges (&sweep, g_array_index (self->windows, SpTimeWindow, i));

  for (guint i = 0; i < query->filters->len; i++)
    {
      const SpFilter *filter = sp_query_filter_at (query, i);

      if ((filter->kind == SP_FILTER_KIND_FOCUS || filter->kind == SP_FILTER_KIND_IGNORE) &&
          !select_stacks (self, document, filter, error))
        return FALSE;
    }

  return TRUE;
}
