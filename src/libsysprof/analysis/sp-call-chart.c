/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "analysis/sp-call-chart.h"

#include "analysis/paged/sp-paged-chart-private.h"
#include "analysis/sp-edges-private.h"
#include "analysis/sp-selection-private.h"
#include "base/sp-job-private.h"
#include "document/sp-document-private.h"

#define FAN_OUT 32
#define N_TIERS 7 /* FAN_OUT to this power exceeds any number of rows */

/* A sample lasts until the next of its thread, unless that comes more than this many periods later.
 */
#define MAX_GAP 3
#define ASSUMED_PERIOD 1000000

struct _SpCallChart
{
  GObject parent_instance;

  SpDocument *document;
  char *metric_name;
  const SpDocumentMetric *metric;
  SpPagedChart *paged; /* if the metric is read from pages. Its sums give only the depths */

  guint32 *rows;          /* by thread, then time */
  guint32 *thread_starts; /* in @rows, with one more at the end */
  gint64 *ends;           /* for each of @rows, if they are samples */
  guint16 *thread_depths;
  guint16 *stack_depths;

  /* For each of @rows, tier 0 holds how many calls continue from the previous row. A call at depth
   * d therefore runs from one value of d or less up to the next such value. Each entry of a higher
   * tier is the minimum of FAN_OUT entries of the tier below, which lets a search skip them. All
   * tiers are padded with zeroes.
   */
  guint16 *tiers[N_TIERS];
};

G_DEFINE_FINAL_TYPE (SpCallChart, sp_call_chart, G_TYPE_OBJECT)

static void
sp_call_chart_finalize (GObject *object)
{
  SpCallChart *self = SP_CALL_CHART (object);

  for (guint i = 0; i < N_TIERS; i++)
    g_free (self->tiers[i]);

  g_clear_pointer (&self->paged, sp_paged_chart_free);
  g_free (self->rows);
  g_free (self->ends);
  g_free (self->thread_starts);
  g_free (self->thread_depths);
  g_free (self->stack_depths);
  g_free (self->metric_name);
  g_clear_object (&self->document);

  G_OBJECT_CLASS (sp_call_chart_parent_class)->finalize (object);
}

static void
sp_call_chart_class_init (SpCallChartClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = sp_call_chart_finalize;
}

static void
sp_call_chart_init (SpCallChart *self)
{
}

static inline gint64
start_at (SpCallChart *self, gsize position)
{
  return self->metric->times[self->rows[position]];
}

static inline gint64
end_at (SpCallChart *self, gsize position)
{
  if (self->ends != NULL)
    return self->ends[position];
  return start_at (self, position) + sp_metric_weight_at (self->metric, self->rows[position]);
}

static inline guint32
stack_at (SpCallChart *self, gsize position)
{
  return self->metric->stacks[self->rows[position]];
}

/* Time without a stack is spread over a thread's life, and would cut all its calls. */
static gboolean
is_charted (SpCallChart *self, gsize row)
{
  const SpStack *stack = &self->document->stacks.stacks[self->metric->stacks[row]];

  return self->metric->has_spans || stack->caller != SP_NO_ID ||
         !sp_function_is_label (sp_document_function_at (
             self->document, sp_document_function_of (self->document, stack->item)));
}

static void
group_rows (SpCallChart *self)
{
  const SpDocumentMetric *metric = self->metric;
  guint n_threads = self->document->threads->len;
  guint32 *starts = self->thread_starts = g_new0 (guint32, n_threads + 2);

  /* A counting sort. After the prefix sums, the start of thread t is in starts[t + 1]. Placing the
   * thread's rows advances that to its end, which is the start of thread t + 1.
   */
  for (gsize row = 0; row < metric->n_rows; row++)
    starts[sp_document_whole_thread_of (self->document, metric->threads[row]) + 2] +=
        is_charted (self, row);

  for (guint i = 2; i < n_threads + 2; i++)
    starts[i] += starts[i - 1];

  self->rows = g_new (guint32, metric->n_rows);
  for (gsize row = 0; row < metric->n_rows; row++)
    if (is_charted (self, row))
      self->rows[starts[sp_document_whole_thread_of (self->document, metric->threads[row]) + 1]++] =
          row;
}

static void
end_samples (SpCallChart *self, guint thread)
{
  const SpDocumentMetric *metric = self->metric;
  double period =
      metric->unit == SP_UNIT_NANOSECONDS ? 1 : (double) (metric->period ?: ASSUMED_PERIOD);

  for (gsize i = self->thread_starts[thread]; i < self->thread_starts[thread + 1]; i++)
    {
      double length = MIN (period * (double) sp_metric_weight_at (metric, self->rows[i]),
                           (double) self->document->duration);
      gboolean runs_on = i + 1 < self->thread_starts[thread + 1] &&
                         (double) (start_at (self, i + 1) - start_at (self, i)) <= MAX_GAP * length;

      self->ends[i] = runs_on ? start_at (self, i + 1) : start_at (self, i) + (gint64) length;
    }
}

/* How many calls go on from one stack to the next. The first frames that differ are still one call
 * if they are places in one function, and so is what is inlined there. What they call is not.
 */
static guint
count_continuing (SpCallChart *self, guint32 first, guint32 second)
{
  const SpStack *stacks = self->document->stacks.stacks;
  gboolean callee_is_inlined = FALSE;
  guint n_alike = 0;

  while (self->stack_depths[first] > self->stack_depths[second])
    first = stacks[first].caller;
  while (self->stack_depths[second] > self->stack_depths[first])
    second = stacks[second].caller;

  for (; first != second; first = stacks[first].caller, second = stacks[second].caller)
    {
      const SpDocumentFrame *frame = sp_document_get_frame (self->document, stacks[first].item);

      n_alike = frame->function != sp_document_function_of (self->document, stacks[second].item) ? 0
                : callee_is_inlined ? n_alike + 1
                                    : 1;
      callee_is_inlined = frame->inlined;
    }

  return (first != SP_NO_ID ? self->stack_depths[first] : 0) + n_alike;
}

static void
link_rows (SpCallChart *self, guint thread)
{
  if (self->ends != NULL)
    end_samples (self, thread);

  for (gsize i = self->thread_starts[thread]; i < self->thread_starts[thread + 1]; i++)
    {
      guint depth = self->stack_depths[stack_at (self, i)];
      guint is_call = self->metric->calls != NULL && self->metric->calls[self->rows[i]];

      self->thread_depths[thread] = MAX (self->thread_depths[thread], depth);
      if (i > self->thread_starts[thread] && end_at (self, i - 1) == start_at (self, i))
        {
          guint shared = count_continuing (self, stack_at (self, i - 1), stack_at (self, i));

          self->tiers[0][i] = MIN (shared, depth - is_call);
        }
    }
}

static gpointer
compute (gpointer data,
         GCancellable *cancellable,
         SpProgressFunc progress,
         gpointer progress_data,
         GError **error)
{
  SpCallChart *self = data;
  const SpStackTable *table = &self->document->stacks;
  gsize n_groups;

  if (self->metric == NULL &&
      !(self->metric = sp_document_lookup_metric (self->document, self->metric_name, error)))
    return NULL;

  if (!sp_call_chart_suits (self->document, self->metric) && self->metric->n_rows > 0)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                   "the metric \"%s\" does not tell when calls begin and end", self->metric->name);
      return NULL;
    }

  self->stack_depths = g_new (guint16, table->n_stacks);
  for (guint32 i = 0; i < table->n_stacks; i++)
    self->stack_depths[i] =
        table->stacks[i].caller != SP_NO_ID ? self->stack_depths[table->stacks[i].caller] + 1 : 1;

  if (self->metric->is_summed)
    self->paged =
        sp_paged_chart_new (((const SpMetricData *) self->metric)->pages, self->stack_depths);

  group_rows (self);
  if (!self->metric->has_spans)
    self->ends = g_new (gint64, self->metric->n_rows);
  n_groups = self->metric->n_rows / FAN_OUT + 1;
  self->tiers[0] = g_new0 (guint16, n_groups * FAN_OUT);
  self->thread_depths = g_new0 (guint16, self->document->threads->len);

  for (guint i = 0; i < self->document->threads->len && !g_cancellable_is_cancelled (cancellable);
       i++)
    link_rows (self, i);

  for (guint tier = 1; tier < N_TIERS; tier++, n_groups = n_groups / FAN_OUT + 1)
    {
      const guint16 *below = self->tiers[tier - 1];
      guint16 *least = self->tiers[tier] = g_new0 (guint16, (n_groups / FAN_OUT + 1) * FAN_OUT);

      for (gsize i = 0; i < n_groups; i++)
        {
          guint16 value = G_MAXUINT16;

          for (gsize j = 0; j < FAN_OUT; j++)
            value = MIN (value, below[i * FAN_OUT + j]);
          least[i] = value;
        }
    }

  return g_cancellable_set_error_if_cancelled (cancellable, error) ? NULL : g_object_ref (self);
}

/* Searches from @at in the direction @step (1 or -1) for the nearest position whose value is @depth
 * or less. There always is one: each thread begins with a zero, and zero padding follows the last
 * thread.
 */
static gsize
find_boundary (SpCallChart *self, gsize at, int step, guint depth)
{
  gsize near = step > 0 ? 0 : FAN_OUT - 1;
  guint tier = 0;

  while (self->tiers[tier][at] > depth)
    if ((at += step) % FAN_OUT == near)
      {
        at /= FAN_OUT;
        tier++;
      }

  while (tier-- > 0)
    for (at = at * FAN_OUT + near; self->tiers[tier][at] > depth;)
      at += step;

  return at;
}

/* The first position from @start to @end whose row lasts beyond @time. */
static gsize
find_row (SpCallChart *self, gsize start, gsize end, gint64 time)
{
  while (start < end)
    {
      gsize middle = start + (end - start) / 2;

      if (end_at (self, middle) <= time)
        start = middle + 1;
      else
        end = middle;
    }

  return start;
}

/* Appends the calls that are open at @position to @calls. For each depth, @listed_until holds the
 * end of the last call that was listed, so that none is listed twice.
 */
static void
list_open_calls (SpCallChart *self,
                 gsize position,
                 guint max_depth,
                 gsize *listed_until,
                 GArray *calls)
{
  const SpStack *stacks = self->document->stacks.stacks;
  gsize first = position;
  gsize after = position + 1;

  for (guint32 stack = stack_at (self, position); stack != SP_NO_ID; stack = stacks[stack].caller)
    {
      SpCall call = { .stack = stack,
                      .function = sp_document_function_of (self->document, stacks[stack].item),
                      .depth = self->stack_depths[stack] - 1 };

      if (call.depth > max_depth)
        continue;

      if (position < listed_until[call.depth])
        break;

      first = find_boundary (self, first, -1, call.depth);
      after = find_boundary (self, after, 1, call.depth);
      listed_until[call.depth] = after;
      call.start = start_at (self, first);
      call.end = end_at (self, after - 1);
      g_array_append_val (calls, call);
    }
}

static SpCallChart *
create (SpDocument *document, const char *metric)
{
  SpCallChart *self = g_object_new (SP_TYPE_CALL_CHART, NULL);

  self->document = g_object_ref (document);
  self->metric_name = g_strdup (metric);
  return self;
}

/**
 * sp_call_chart_suits:
 * @document: a document
 * @metric: one of its metrics
 *
 * Returns: whether the metric's rows are stretches of time: spans, or samples that have times
 */
gboolean
sp_call_chart_suits (SpDocument *document, const SpDocumentMetric *metric)
{
  g_return_val_if_fail (SP_IS_DOCUMENT (document) && metric != NULL, FALSE);

  return metric->has_spans ||
         (document->has_times && !metric->is_summed &&
          (metric->unit == SP_UNIT_SAMPLES ||
           (metric->unit == SP_UNIT_NANOSECONDS && g_str_equal (metric->name, "cpu"))));
}

/**
 * sp_call_chart_new:
 * @document: a document
 * @metric: (nullable): the name of a metric that suits a chart, such as `trace`
 * @cancellable: (nullable): a cancellable
 * @error: set if there is no such metric
 *
 * Returns: (transfer full): the chart, or %NULL
 */
SpCallChart *
sp_call_chart_new (SpDocument *document,
                   const char *metric,
                   GCancellable *cancellable,
                   GError **error)
{
  g_autoptr (SpCallChart) self = NULL;

  g_return_val_if_fail (SP_IS_DOCUMENT (document), NULL);

  self = create (document, metric);
  return compute (self, cancellable, NULL, NULL, error);
}

/**
 * sp_call_chart_new_for_callgraph:
 * @callgraph: a callgraph
 * @cancellable: (nullable): a cancellable
 * @error: set if its metric does not suit a chart
 *
 * Charts all rows of the metric of @callgraph. For `critical-path`, that is the path which its
 * query chooses.
 *
 * Returns: (transfer full): the chart, or %NULL
 */
SpCallChart *
sp_call_chart_new_for_callgraph (SpCallgraph *callgraph, GCancellable *cancellable, GError **error)
{
  g_autoptr (SpCallChart) self = NULL;

  g_return_val_if_fail (SP_IS_CALLGRAPH (callgraph), NULL);

  self = create (sp_callgraph_get_document (callgraph), NULL);
  self->metric = sp_callgraph_get_metric (callgraph);
  return compute (self, cancellable, NULL, NULL, error);
}

/**
 * sp_call_chart_new_async:
 * @document: a document
 * @metric: (nullable): the name of a metric that suits a chart
 * @cancellable: (nullable): a cancellable
 * @callback: calls sp_call_chart_new_finish()
 * @user_data: for @callback
 *
 * Runs sp_call_chart_new() on another thread.
 */
void
sp_call_chart_new_async (SpDocument *document,
                         const char *metric,
                         GCancellable *cancellable,
                         GAsyncReadyCallback callback,
                         gpointer user_data)
{
  g_return_if_fail (SP_IS_DOCUMENT (document));

  sp_job_start (compute, create (document, metric), g_object_unref, cancellable, NULL, NULL, NULL,
                callback, user_data);
}

/**
 * sp_call_chart_new_finish:
 * @result: what the callback was given
 * @error: set on failure
 *
 * Returns: (transfer full): the chart, or %NULL
 */
SpCallChart *
sp_call_chart_new_finish (GAsyncResult *result, GError **error)
{
  return sp_job_finish (result, error);
}

/**
 * sp_call_chart_get_depth:
 * @self: a chart
 * @thread: a thread of its document
 *
 * Returns: the depth of the thread's deepest stack, or 0 if it has no rows
 */
guint
sp_call_chart_get_depth (SpCallChart *self, guint32 thread)
{
  g_return_val_if_fail (SP_IS_CALL_CHART (self), 0);
  g_return_val_if_fail (thread < self->document->threads->len, 0);

  return self->thread_depths[sp_document_whole_thread_of (self->document, thread)];
}

/**
 * sp_call_chart_list_calls:
 * @self: a chart
 * @thread: a thread of its document
 * @from: the start of a span
 * @to: its end, which is not part of it
 * @n_pixels: into how many equal parts to cut the span
 * @max_depth: deeper calls are left out
 *
 * Lists the calls that are open at the first busy moment of each part, once each and with their
 * whole extents. That includes every call that is at least as long as a part. With one part of one
 * nanosecond, it gives the calls under a pointer, the innermost first.
 *
 * Returns: (transfer full) (element-type SpCall): the calls; those of one depth in order of time
 */
GArray *
sp_call_chart_list_calls (SpCallChart *self,
                          guint32 thread,
                          gint64 from,
                          gint64 to,
                          guint n_pixels,
                          guint max_depth)
{
  g_autofree gsize *listed_until = NULL;
  GArray *calls;
  SpEdges edges;
  gsize position;
  gsize end;

  g_return_val_if_fail (SP_IS_CALL_CHART (self), NULL);
  g_return_val_if_fail (thread < self->document->threads->len, NULL);
  g_return_val_if_fail (n_pixels > 0, NULL);

  thread = sp_document_whole_thread_of (self->document, thread);
  calls = g_array_new (FALSE, FALSE, sizeof (SpCall));
  if (self->paged != NULL)
    {
      sp_paged_chart_list_calls (self->paged, thread, (SpTimeWindow){ from, to }, n_pixels,
                                 max_depth, calls);
      return calls;
    }

  listed_until = g_new0 (gsize, self->thread_depths[thread] + 1);
  edges = sp_edges_make (from, to, n_pixels);
  position = self->thread_starts[thread];
  end = self->thread_starts[thread + 1];

  for (guint i = 0; i < n_pixels && from < to; i++)
    {
      position = find_row (self, position, end, from);
      from = sp_edges_next (&edges);

      if (position < end && start_at (self, position) < from)
        list_open_calls (self, position, max_depth, listed_until, calls);
    }

  return calls;
}
