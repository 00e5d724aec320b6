/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* The critical path of a thread is its own time, with each wait replaced by the path of the thread
 * that it waited for. It is traced backwards from the end.
 */

#include "base/sp-limits.h"
#include "document/sp-pauses-private.h"
#include "document/waits/sp-wait-graph-private.h"

#define MAX_DEPTH 64

/* A wait for the end of a thread or process is replaced by all of that one's life, since the waiter
 * could not have finished sooner whatever it did meanwhile. But after a wait of less than this part
 * of that life, the waiter's own path is nearly as long, and has often ended the other.
 */
#define MIN_PART_OF_LIFE 10

typedef struct
{
  SpWaitGraph *graph;
  SpMetricData *metric;
  gboolean marks_waits;
  guint32 *hints;
  guint8 *is_on_way; /* by track */
  gboolean failed;
} Tracer;

/* Returns @from. */
static gint64
emit (Tracer *self, gint64 from, gint64 to, guint32 thread, guint32 stack)
{
  SpRows *rows = &self->metric->rows;

  self->failed = self->failed || rows->n_rows == SP_MAX_ROWS ||
                 to - from > G_MAXINT64 - self->metric->item.total ||
                 (rows->n_rows == rows->capacity && !sp_rows_grow (rows)) ||
                 (rows->weights == NULL && !sp_rows_add_weights (rows));
  if (self->failed)
    return from;

  rows->times[rows->n_rows] = from;
  rows->weights[rows->n_rows] = to - from;
  rows->threads[rows->n_rows] = thread;
  rows->stacks[rows->n_rows] = stack;
  if (rows->calls != NULL)
    rows->calls[rows->n_rows] = 0;
  rows->n_rows++;
  self->metric->item.total += to - from;
  return from;
}

static gint64
emit_step (Tracer *self, const SpStep *step, gint64 from, gint64 to)
{
  const SpRows *wall = &self->graph->wall;

  return emit (self, from, to, wall->threads[step->row],
               sp_wait_graph_get_stack (self->graph, step, from));
}

/* For a time in which the thread has no rows. Of that, pauses are no part of the path. */
static gint64
emit_unknown (Tracer *self, gint64 from, gint64 to, guint32 thread)
{
  SpDocument *document = self->graph->document;
  gint64 clock = document->clock_start;

  for (gint64 end = to + clock, start;
       !self->failed && sp_document_find_unpaused (document, from + clock, &end, &start);
       end = start)
    emit (self, start - clock, end - clock, thread, self->graph->unknown_stack);
  return from;
}

static void trace (Tracer *self, guint32 track, gint64 from, gint64 to, guint depth);

/* Traces the last part of the wait @step before @to, and returns where that part begins. */
static gint64
trace_wait (Tracer *self, const SpStep *step, gint64 from, gint64 to, guint depth)
{
  SpWaitGraph *graph = self->graph;
  SpWaitData *wait = &graph->waits[step->wait];
  gint64 woken_at = sp_rows_get_end (&graph->wall, step->row) - wait->latency, since;
  const SpTrack *other;
  SpAwaited awaited;

  if (self->marks_waits)
    wait->is_needed = TRUE;
  if (to > woken_at)
    return emit_step (self, step, MAX (from, woken_at), to);

  awaited = sp_wait_graph_find_awaited (graph, step->wait, to - 1, self->hints);
  since = MAX (awaited.since, from);
  other = awaited.track != SP_NO_ID ? sp_wait_graph_track_at (graph, awaited.track) : NULL;
  if (other == NULL || awaited.seen_at != to - 1 || self->is_on_way[awaited.track] ||
      depth == MAX_DEPTH || to <= other->born)
    return emit_step (self, step, since, to);
  if (to > other->ended)
    return emit_step (self, step, MAX (since, other->ended), to);

  if (wait->awaits_end && sp_rows_get_duration (&graph->wall, step->row) >=
                              (other->ended - other->born) / MIN_PART_OF_LIFE)
    since = from;

  since = MAX (since, other->born);
  trace (self, awaited.track, since, to, depth + 1);
  return since;
}

static void
trace (Tracer *self, guint32 track, gint64 from, gint64 to, guint depth)
{
  SpWaitGraph *graph = self->graph;

  self->is_on_way[track] = TRUE;
  while (to > from && !self->failed)
    {
      const SpStep *step = sp_wait_graph_find_step (graph, track, to - 1, self->hints);
      gint64 end = step != NULL ? sp_rows_get_end (&graph->wall, step->row) : from;

      if (end < to)
        to = emit_unknown (self, MAX (from, end), to,
                           step != NULL ? graph->wall.threads[step->row]
                                        : sp_wait_graph_track_at (graph, track)->thread);
      else if (step->wait == SP_NO_ID || graph->waits[step->wait].is_idle)
        to = emit_step (self, step, MAX (from, graph->wall.times[step->row]), to);
      else
        to = trace_wait (self, step, from, to, depth);
    }
  self->is_on_way[track] = FALSE;
}

#define SWAP(type, column)                  \
  G_STMT_START                              \
  {                                         \
    type kept = rows->column[low];          \
                                            \
    rows->column[low] = rows->column[high]; \
    rows->column[high] = kept;              \
  }                                         \
  G_STMT_END

static void
reverse_rows (SpRows *rows, gsize first)
{
  for (gsize low = first, high = rows->n_rows - 1; low < rows->n_rows && low < high; low++, high--)
    {
      SWAP (gint64, times);
      SWAP (gint64, weights);
      SWAP (guint32, threads);
      SWAP (guint32, stacks);
    }
}

gboolean
sp_wait_graph_trace_path (SpWaitGraph *self,
                          guint32 track,
                          gint64 from,
                          gint64 to,
                          gboolean marks_waits,
                          SpMetricData *metric)
{
  g_autofree guint32 *hints = g_new0 (guint32, self->tracks->len);
  g_autofree guint8 *is_on_way = g_malloc0 (self->tracks->len);
  Tracer tracer = { self, metric, marks_waits, hints, is_on_way };
  gsize first = metric->rows.n_rows;

  trace (&tracer, track, from, to, 0);
  reverse_rows (&metric->rows, first);
  return !tracer.failed;
}

/* A thread of a process that was attached to seems to live from before the document's start. */
static gboolean
trace_in_run (SpWaitGraph *self, guint32 id, guint run, SpMetricData *path)
{
  const SpTrack *track = sp_wait_graph_track_at (self, id);
  gint64 from = run > 0 ? sp_document_get_run (self->document, run)->start : 0;
  gint64 to = run + 1 < sp_document_get_n_runs (self->document)
                  ? sp_document_get_run (self->document, run + 1)->start
                  : G_MAXINT64;

  return sp_wait_graph_trace_path (self, id, MAX (from, track->born), MIN (to, track->ended), FALSE,
                                   path);
}

const SpDocumentMetric *
sp_wait_graph_get_path (SpWaitGraph *self, const guint32 *tracks, GError **error)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  guint n_runs = sp_document_get_n_runs (self->document);
  g_autoptr (GBytes) key = g_bytes_new (tracks, n_runs * sizeof *tracks);
  SpMetricData *path = g_hash_table_lookup (self->paths, key);

  if (path != NULL)
    return &path->item;

  path = g_new0 (SpMetricData, 1);
  path->item =
      (SpDocumentMetric){ SP_METRIC_CRITICAL_PATH, SP_UNIT_NANOSECONDS, 1, .has_spans = TRUE };
  g_hash_table_insert (self->paths, g_bytes_ref (key), path);

  for (guint run = 0; run < n_runs; run++)
    if (tracks[run] != SP_NO_ID && !trace_in_run (self, tracks[run], run, path))
      {
        g_hash_table_remove (self->paths, key);
        g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE,
                             "the critical path does not fit in memory");
        return NULL;
      }

  sp_metric_data_publish (path, 0);
  return &path->item;
}
