/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "analysis/sp-lanes.h"

#include "analysis/paged/sp-paged-lanes-private.h"
#include "analysis/sp-edges-private.h"
#include "analysis/sp-selection-private.h"
#include "base/sp-job-private.h"
#include "document/sp-document-private.h"

#define ROWS_PER_CELL 4
#define BATCH 32

typedef struct
{
  guint32 *rows; /* NULL if it has every row of the metric */
  gint64 *sums;  /* the weight before each row and after the last; NULL if every weight is 1 */
  guint32 n_rows;

  /* An index by time. Time is divided into cells of 2^shift nanoseconds from the first row on, and
   * each cell holds the number of rows before it. A search then takes only a few steps, however
   * many rows there are.
   */
  guint32 *cells;
  gint64 first_time;
  gint64 last_time;
  guint shift;
} Lane;

struct _SpLanes
{
  GObject parent_instance;

  SpDocument *document;
  SpQuery *query;
  SpSelection selection;
  const SpDocumentMetric *metric;
  SpPagedLanes *paged; /* if the metric is read from pages. @lanes then hold its sums */

  /* One lane per thread, then one per process, then one for everything. A process with only one
   * busy thread reuses that thread's lane, as recorded in @stand_ins, and so does the lane for
   * everything.
   */
  Lane *lanes;
  guint32 *stand_ins;
  guint n_threads;
  guint n_lanes;
};

G_DEFINE_FINAL_TYPE (SpLanes, sp_lanes, G_TYPE_OBJECT)

static void
sp_lanes_finalize (GObject *object)
{
  SpLanes *self = SP_LANES (object);

  for (guint i = 0; i < self->n_lanes; i++)
    {
      g_free (self->lanes[i].rows);
      g_free (self->lanes[i].sums);
      g_free (self->lanes[i].cells);
    }

  g_free (self->lanes);
  g_free (self->stand_ins);
  g_clear_pointer (&self->paged, sp_paged_lanes_free);
  sp_selection_clear (&self->selection);
  sp_query_free (self->query);
  g_clear_object (&self->document);

  G_OBJECT_CLASS (sp_lanes_parent_class)->finalize (object);
}

static void
sp_lanes_class_init (SpLanesClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = sp_lanes_finalize;
}

static void
sp_lanes_init (SpLanes *self)
{
}

static inline guint32
row_at (const Lane *lane, guint32 position)
{
  return lane->rows != NULL ? lane->rows[position] : position;
}

static inline gint64
weight_before (const Lane *lane, guint32 position)
{
  return lane->sums != NULL ? lane->sums[position] : position;
}

/* A renamed thread has one lane. */
static inline guint32
thread_of (SpLanes *self, gsize row)
{
  return sp_document_whole_thread_of (self->document, self->metric->threads[row]);
}

static inline guint
process_lane_of (SpLanes *self, guint32 thread)
{
  return self->n_threads +
         g_array_index (self->document->threads, SpDocumentThread, thread).process;
}

/* Returns the range at @position without the rows that earlier ranges had. A span can be in several
 * ranges, but lanes hold whole rows and must get each only once.
 */
static SpRowRange
take_new_rows (const SpSelection *selection, guint position, gsize *n_taken)
{
  SpRowRange range = sp_selection_range_at (selection, position);

  range.start = MAX (range.start, *n_taken);
  *n_taken = MAX (*n_taken, range.end);
  return range;
}

/* Counts the rows of each lane, and decides which lanes can reuse another's rows. */
static void
count_rows (SpLanes *self, const SpSelection *selection)
{
  guint all = self->n_lanes - 1;
  gsize n_taken = 0;

  for (guint i = 0; i < selection->ranges->len; i++)
    {
      SpRowRange range = take_new_rows (selection, i, &n_taken);

      for (gsize row = range.start; row < range.end; row++)
        self->lanes[thread_of (self, row)].n_rows += sp_selection_passes (selection, row);
    }

  for (guint i = 0; i < self->n_lanes; i++)
    self->stand_ins[i] = i;

  for (guint i = 0; i < all; i++)
    {
      guint whole = i < self->n_threads ? process_lane_of (self, i) : all;

      if (self->lanes[i].n_rows > 0)
        self->stand_ins[whole] = self->lanes[whole].n_rows == 0 ? self->stand_ins[i] : whole;
      self->lanes[whole].n_rows += self->lanes[i].n_rows;
    }
}

static void
assign_rows (SpLanes *self, const SpSelection *selection, GCancellable *cancellable)
{
  g_autofree guint32 **next = g_new0 (guint32 *, self->n_lanes);
  gsize n_taken = 0;

  for (guint i = 0; i < self->n_lanes; i++)
    if (self->stand_ins[i] == i && self->lanes[i].n_rows < self->metric->n_rows)
      next[i] = self->lanes[i].rows = g_new (guint32, self->lanes[i].n_rows);

  for (guint i = 0; i < selection->ranges->len && !g_cancellable_is_cancelled (cancellable); i++)
    {
      SpRowRange range = take_new_rows (selection, i, &n_taken);

      for (gsize row = range.start; row < range.end; row++)
        if (sp_selection_passes (selection, row))
          {
            guint32 thread = thread_of (self, row);
            guint lanes[] = { thread, process_lane_of (self, thread), self->n_lanes - 1 };

            for (gsize j = 0; j < G_N_ELEMENTS (lanes); j++)
              if (next[lanes[j]] != NULL)
                *next[lanes[j]]++ = row;
          }
    }
}

static void
index_lane (Lane *lane, const SpDocumentMetric *metric)
{
  gsize n_cells;

  lane->first_time = metric->times[row_at (lane, 0)];
  lane->last_time = metric->times[row_at (lane, lane->n_rows - 1)];
  while ((lane->last_time - lane->first_time) >> lane->shift > lane->n_rows / ROWS_PER_CELL)
    lane->shift++;

  n_cells = ((lane->last_time - lane->first_time) >> lane->shift) + 1;
  lane->cells = g_new0 (guint32, n_cells + 1);
  for (guint32 i = 0; i < lane->n_rows; i++)
    lane->cells[((metric->times[row_at (lane, i)] - lane->first_time) >> lane->shift) + 1] = i + 1;

  for (gsize i = 1; i <= n_cells; i++)
    lane->cells[i] = MAX (lane->cells[i], lane->cells[i - 1]);

  if (metric->weights == NULL)
    return;

  lane->sums = g_new0 (gint64, lane->n_rows + 1);
  for (guint32 i = 0; i < lane->n_rows; i++)
    lane->sums[i + 1] = lane->sums[i] + metric->weights[row_at (lane, i)];
}

static gpointer
compute (gpointer data,
         GCancellable *cancellable,
         SpProgressFunc progress,
         gpointer progress_data,
         GError **error)
{
  SpLanes *self = data;
  SpSelection *selection = &self->selection;

  if (!sp_selection_init (selection, self->document, self->query, cancellable, error))
    return NULL;

  self->metric = selection->metric;
  count_rows (self, selection);
  assign_rows (self, selection, cancellable);

  if (selection->pages != NULL)
    {
      self->paged = sp_paged_lanes_new (selection, cancellable);
      if (!sp_document_check_pages (self->document, error))
        return NULL;
    }

  for (guint i = 0; i < self->n_lanes; i++)
    {
      if (g_cancellable_set_error_if_cancelled (cancellable, error))
        return NULL;

      if (self->stand_ins[i] == i && self->lanes[i].n_rows > 0)
        index_lane (&self->lanes[i], self->metric);
    }

  return g_object_ref (self);
}

static SpLanes *
create (SpDocument *document, const SpQuery *query)
{
  SpLanes *self = g_object_new (SP_TYPE_LANES, NULL);

  self->document = g_object_ref (document);
  self->query = sp_query_copy (query);
  self->n_threads = document->threads->len;
  self->n_lanes = self->n_threads + document->processes->len + 1;
  self->lanes = g_new0 (Lane, self->n_lanes);
  self->stand_ins = g_new (guint32, self->n_lanes);
  return self;
}

static const Lane *
get_lane (SpLanes *self, SpLaneKind kind, guint32 id)
{
  g_return_val_if_fail (SP_IS_LANES (self), NULL);

  if (kind == SP_LANE_KIND_ALL)
    return &self->lanes[self->stand_ins[self->n_lanes - 1]];

  g_return_val_if_fail (
      id < (kind == SP_LANE_KIND_THREAD ? self->n_threads : self->document->processes->len), NULL);

  return &self->lanes[self->stand_ins[kind == SP_LANE_KIND_THREAD
                                          ? sp_document_whole_thread_of (self->document, id)
                                          : self->n_threads + id]];
}

/* Sets counts[i] to the number of the lane's rows before times[i]. The searches advance together,
 * so that their cache misses overlap.
 */
static void
count_before (SpLanes *self, const Lane *lane, const gint64 *times, guint32 *counts, guint n_times)
{
  guint32 widths[BATCH];
  guint32 widest = 0;

  for (guint i = 0; i < n_times; i++)
    if (lane->n_rows == 0 || times[i] <= lane->first_time || times[i] > lane->last_time)
      {
        counts[i] = times[i] <= lane->first_time ? 0 : lane->n_rows;
        widths[i] = 0;
      }
    else
      {
        const guint32 *cell = &lane->cells[(times[i] - lane->first_time) >> lane->shift];

        counts[i] = cell[0];
        widths[i] = cell[1] - cell[0];
        widest |= widths[i];
      }

  for (; widest > 0; widest /= 2)
    for (guint i = 0; i < n_times; i++)
      if (widths[i] > 0)
        {
          guint32 half = widths[i] / 2;
          guint32 earlier = self->metric->times[row_at (lane, counts[i] + half)] < times[i];

          counts[i] += earlier * (widths[i] - half);
          widths[i] = half;
        }
}

/* For a metric with spans: how far the last of the lane's first @count rows extends past @time. */
static inline gint64
overhang (SpLanes *self, const Lane *lane, guint32 count, gint64 time)
{
  gint64 end;

  if (!self->metric->has_spans || count == 0)
    return 0;

  end = self->metric->times[row_at (lane, count - 1)] +
        sp_metric_weight_at (self->metric, row_at (lane, count - 1));
  return end > time ? end - time : 0;
}

static void
add_to_buckets (SpLanes *self,
                const Lane *lane,
                gint64 from,
                gint64 to,
                gint64 *weights,
                guint n_buckets)
{
  SpEdges edges = sp_edges_make (from, to, n_buckets);
  guint32 counts[BATCH];
  gint64 before;

  count_before (self, lane, &from, counts, 1);
  before = weight_before (lane, counts[0]) - overhang (self, lane, counts[0], from);

  for (gsize done = 0; done < n_buckets && before < weight_before (lane, lane->n_rows);
       done += BATCH)
    {
      guint n_times = MIN (BATCH, n_buckets - done);
      gint64 times[BATCH];

      for (guint i = 0; i < n_times; i++)
        times[i] = sp_edges_next (&edges);

      count_before (self, lane, times, counts, n_times);
      for (guint i = 0; i < n_times; i++)
        {
          gint64 sum = weight_before (lane, counts[i]) - overhang (self, lane, counts[i], times[i]);

          weights[done + i] += sum - before;
          before = sum;
        }
    }
}

/**
 * sp_lanes_new:
 * @document: a document
 * @query: (nullable): which rows to take
 * @cancellable: (nullable): a cancellable
 * @error: set as by sp_callgraph_new()
 *
 * Returns: (transfer full): the lanes, or %NULL
 */
SpLanes *
sp_lanes_new (SpDocument *document, const SpQuery *query, GCancellable *cancellable, GError **error)
{
  g_autoptr (SpLanes) self = NULL;

  g_return_val_if_fail (SP_IS_DOCUMENT (document), NULL);

  self = create (document, query);
  return compute (self, cancellable, NULL, NULL, error);
}

/**
 * sp_lanes_new_async:
 * @document: a document
 * @query: (nullable): which rows to take
 * @cancellable: (nullable): a cancellable
 * @callback: calls sp_lanes_new_finish()
 * @user_data: for @callback
 *
 * Runs sp_lanes_new() on another thread.
 */
void
sp_lanes_new_async (SpDocument *document,
                    const SpQuery *query,
                    GCancellable *cancellable,
                    GAsyncReadyCallback callback,
                    gpointer user_data)
{
  g_return_if_fail (SP_IS_DOCUMENT (document));

  sp_job_start (compute, create (document, query), g_object_unref, cancellable, NULL, NULL, NULL,
                callback, user_data);
}

/**
 * sp_lanes_new_finish:
 * @result: what the callback was given
 * @error: set on failure
 *
 * Returns: (transfer full): the lanes, or %NULL
 */
SpLanes *
sp_lanes_new_finish (GAsyncResult *result, GError **error)
{
  return sp_job_finish (result, error);
}

/**
 * sp_lanes_get_metric:
 * @self: lanes
 *
 * Returns: (transfer none): the metric whose rows they hold
 */
const SpDocumentMetric *
sp_lanes_get_metric (SpLanes *self)
{
  g_return_val_if_fail (SP_IS_LANES (self), NULL);

  return self->metric;
}

/**
 * sp_lanes_get_total:
 * @self: lanes
 * @kind: the kind of a lane
 * @id: its process or thread
 *
 * Returns: the weight of its rows
 */
gint64
sp_lanes_get_total (SpLanes *self, SpLaneKind kind, guint32 id)
{
  const Lane *lane = get_lane (self, kind, id);

  if (lane != NULL && self->paged != NULL)
    return sp_paged_lanes_get_total (self->paged, kind, id);

  return lane != NULL ? weight_before (lane, lane->n_rows) : 0;
}

/**
 * sp_lanes_fill:
 * @self: lanes
 * @kind: the kind of a lane
 * @id: its process or thread
 * @from: the start of a span
 * @to: its end, which is not part of it
 * @weights: (out caller-allocates) (array length=n_buckets): the weight of each part
 * @n_buckets: into how many equal parts to cut the span
 *
 * Adds up a lane for drawing. A row falls into part `(time - from) * n_buckets / (to - from)`,
 * unless it is a span, which is shared among the parts that it covers. If the metric is summed and
 * the span has over a hundred thousand events, their weight may be up to three parts off.
 */
void
sp_lanes_fill (SpLanes *self,
               SpLaneKind kind,
               guint32 id,
               gint64 from,
               gint64 to,
               gint64 *weights,
               guint n_buckets)
{
  const Lane *lane = get_lane (self, kind, id);

  if (lane == NULL || n_buckets == 0)
    return;

  memset (weights, 0, n_buckets * sizeof *weights);

  if (self->paged != NULL)
    {
      sp_paged_lanes_fill (self->paged, kind, id, (SpTimeWindow){ from, to }, weights, n_buckets);
      return;
    }

  if (!self->metric->has_spans || lane < self->lanes + self->n_threads)
    {
      add_to_buckets (self, lane, from, to, weights, n_buckets);
      return;
    }

  /* Add each thread's lane separately. The spans of different threads overlap, and a single list of
   * them cannot handle that.
   */
  for (guint i = 0; i < self->n_threads; i++)
    if (self->lanes[i].n_rows > 0 &&
        (kind == SP_LANE_KIND_ALL || process_lane_of (self, i) == self->n_threads + id))
      add_to_buckets (self, &self->lanes[i], from, to, weights, n_buckets);
}

/**
 * sp_lanes_find_row:
 * @self: lanes
 * @kind: the kind of a lane
 * @id: its process or thread
 * @time: a time
 *
 * Returns: the row of the metric that is in the lane and nearest to @time, or -1 if it is empty
 */
gssize
sp_lanes_find_row (SpLanes *self, SpLaneKind kind, guint32 id, gint64 time)
{
  const Lane *lane = get_lane (self, kind, id);
  const gint64 *times;
  guint32 next;

  if (lane == NULL || lane->n_rows == 0)
    return -1;

  times = self->metric->times;
  count_before (self, lane, &time, &next, 1);

  if (next == lane->n_rows || overhang (self, lane, next, time) > 0 ||
      (next > 0 && time - times[row_at (lane, next - 1)] <= times[row_at (lane, next)] - time))
    next--;

  return row_at (lane, next);
}

/**
 * sp_lanes_find_event:
 * @self: lanes
 * @kind: the kind of a lane
 * @id: its process or thread
 * @time: a time
 * @event: (out caller-allocates): the result, whose stack is one of the document
 *
 * Like sp_lanes_find_row(), but it gives one event also where the metric's rows are sums.
 *
 * Returns: %FALSE if the lane is empty
 */
gboolean
sp_lanes_find_event (SpLanes *self,
                     SpLaneKind kind,
                     guint32 id,
                     gint64 time,
                     SpWeightedStack *event)
{
  const SpDocumentMetric *metric;
  gssize row;

  if (get_lane (self, kind, id) == NULL)
    return FALSE;

  if (self->paged != NULL)
    return sp_paged_lanes_find (self->paged, kind, id, time, event);

  if ((row = sp_lanes_find_row (self, kind, id, time)) < 0)
    return FALSE;

  metric = self->metric;
  *event = (SpWeightedStack){ metric->times[row], sp_metric_weight_at (metric, row),
                              metric->threads[row], metric->stacks[row],
                              metric->calls != NULL && metric->calls[row] };
  return TRUE;
}
