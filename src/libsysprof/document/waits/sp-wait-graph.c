/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "document/waits/sp-wait-graph-private.h"

/* The timer sampler looks at threads every 10 ms, and sometimes a little later. */
#define LOOK_SLACK_NS (12 * SP_MS)
/* A longer time before the first row or after the last was not recorded, as with --delay. */
#define MAX_MARGIN_NS (50 * SP_MS)
#define MAX_OBJECT_NAME 1024

typedef struct
{
  SpDocumentBuilder *builder;
  SpWaitGraph *graph;
  SpIdMap frames; /* cause, object → the frame of its label */
  guint32 idle_frame;
} Explainer;

static SpMetricData *
find_metric (SpDocument *document, const char *name)
{
  SpMetricData *metric = (SpMetricData *) sp_document_lookup_metric (document, name, NULL);

  return metric != NULL && metric->item.has_spans ? metric : NULL;
}

/* A merged capture may have rows of it already, from an export. */
static guint32
ensure_metric (SpDocumentBuilder *builder, const char *name)
{
  GArray *metrics = builder->document->metrics;
  SpMetricData *metric = find_metric (builder->document, name);
  guint32 id = metric != NULL
                   ? metric - (SpMetricData *) metrics->data
                   : sp_document_builder_add_metric (builder, name, SP_UNIT_NANOSECONDS, 1);

  g_array_index (metrics, SpMetricData, id).item.has_spans |= builder->error == NULL;
  return id;
}

static guint32
add_label (Explainer *self, const char *name)
{
  guint32 function = sp_document_builder_add_function (self->builder, SP_MODULE_NONE, name, NULL);

  return sp_document_builder_add_frame (self->builder, function, NULL, 0, 0, FALSE);
}

static guint32
push_frame (SpWaitGraph *graph, guint32 caller, guint32 frame)
{
  guint64 key = (guint64) caller << 32 | frame;
  guint32 stack = sp_id_map_lookup (&graph->labelled, key);

  if (stack == SP_ID_NONE)
    sp_id_map_insert (
        &graph->labelled, key,
        stack = sp_stack_table_append_unindexed (&graph->document->stacks, caller, frame));
  return stack;
}

static guint32
get_cause_frame (Explainer *self, const SpWaitData *wait)
{
  guint64 key = (guint64) wait->cause << 32 | wait->object;
  guint32 frame = sp_id_map_lookup (&self->frames, key);

  if (frame == SP_ID_NONE)
    {
      g_autofree char *object =
          g_strndup (wait->object != SP_NO_ID
                         ? g_array_index (self->graph->objects, SpWaitObject, wait->object).name
                         : "",
                     MAX_OBJECT_NAME);
      g_autofree char *label = sp_wait_label_new (wait->cause, object);

      sp_id_map_insert (&self->frames, key, frame = add_label (self, label));
    }

  return frame;
}

static void
set_stack (SpWaitGraph *graph, const SpStep *step, guint32 stack)
{
  graph->wall.stacks[step->row] = graph->off_cpu.stacks[step->wait] = stack;
}

static gboolean
ends_in_label (SpDocument *document, guint32 stack)
{
  guint32 function = sp_document_function_of (document, document->stacks.stacks[stack].item);

  return sp_document_function_at (document, function)->kind == SP_CODE_KIND_WAITING;
}

static void
label_causes (Explainer *self, const SpTrack *track)
{
  SpWaitGraph *graph = self->graph;

  for (const SpStep *step = track->steps; step < track->steps + track->n_steps; step++)
    {
      guint32 stack = graph->wall.stacks[step->row];

      if (step->wait == SP_NO_ID)
        continue;

      if (!ends_in_label (graph->document, stack))
        {
          stack = push_frame (graph, stack, get_cause_frame (self, &graph->waits[step->wait]));
          set_stack (graph, step, stack);
        }

      /* For sp_wait_graph_get_stack(), which may not add stacks. */
      if (graph->waits[step->wait].latency > 0)
        push_frame (graph, graph->document->stacks.stacks[stack].caller, graph->runnable_frame);
    }
}

/* Gives @stack the frame `[idle]`, in place of that of a cause. */
static guint32
label_idle (Explainer *self, guint32 stack)
{
  SpDocument *document = self->graph->document;

  if (self->idle_frame == SP_NO_ID)
    self->idle_frame = add_label (self, SP_LABEL_IDLE);

  return push_frame (
      self->graph, ends_in_label (document, stack) ? document->stacks.stacks[stack].caller : stack,
      self->idle_frame);
}

/* Work comes by a condition or by events. A thread that does nothing else may wait for anything.
 * With @only_events, conditions are left for later.
 */
static void
mark_idle (Explainer *self, const SpTrack *track, gboolean only_events)
{
  SpWaitGraph *graph = self->graph;

  for (const SpStep *step = track->steps; step < track->steps + track->n_steps; step++)
    {
      SpWaitData *wait = step->wait != SP_NO_ID ? &graph->waits[step->wait] : NULL;

      if (wait == NULL || wait->is_needed || wait->is_idle)
        continue;

      wait->is_idle = wait->cause == SP_WAIT_CAUSE_EVENTS ||
                      (!only_events && wait->cause == SP_WAIT_CAUSE_CONDITION) ||
                      (!only_events && track->n_steps == 1 &&
                       (wait->cause == SP_WAIT_CAUSE_PIPE || wait->cause == SP_WAIT_CAUSE_SOCKET ||
                        wait->cause == SP_WAIT_CAUSE_JOIN || wait->cause == SP_WAIT_CAUSE_CHILD));
      if (wait->is_idle)
        set_stack (graph, step, label_idle (self, graph->wall.stacks[step->row]));
    }
}

static int
compare_births (gconstpointer a, gconstpointer b, gpointer graph)
{
  const SpTrack *first = sp_wait_graph_track_at (graph, *(const guint32 *) a);
  const SpTrack *second = sp_wait_graph_track_at (graph, *(const guint32 *) b);

  return first->born != second->born
             ? (first->born > second->born ? 1 : -1)
             : (first->family > second->family) - (first->family < second->family);
}

/* The path begins in the main thread of the first process of each run. The whole system has none.
 */
static gboolean
add_paths (Explainer *self, SpMetricData *metric)
{
  SpWaitGraph *graph = self->graph;
  const char *target = sp_document_lookup_metadata (graph->document, "target");
  gboolean is_attached = g_strcmp0 (target, "pids") == 0;
  g_autoptr (GArray) roots = g_array_new (FALSE, FALSE, sizeof (guint32));
  gint64 covered = 0;

  for (guint32 i = 0; i < graph->tracks->len; i++)
    {
      const SpTrack *track = sp_wait_graph_track_at (graph, i);

      if ((is_attached || g_strcmp0 (target, "command") == 0) && track->is_main &&
          track->n_steps > 0 &&
          sp_document_get_process (graph->document, track->family)->parent == SP_NO_ID)
        g_array_append_val (roots, i);
    }

  g_array_sort_with_data (roots, compare_births, graph);
  for (guint i = 0; i < roots->len; i++)
    {
      guint32 id = g_array_index (roots, guint32, i);
      const SpTrack *track = sp_wait_graph_track_at (graph, id);
      gint64 first = graph->wall.times[track->steps[0].row];
      gint64 last = sp_rows_get_end (&graph->wall, track->steps[track->n_steps - 1].row);
      gint64 from = first - track->born > MAX_MARGIN_NS || is_attached ? first : track->born;
      gint64 to = is_attached ? last : track->ended;

      if (from < covered)
        continue;

      /* Nobody waits for a running service to end. */
      if (is_attached)
        mark_idle (self, track, TRUE);
      if (!sp_wait_graph_trace_path (graph, id, from, covered = to, TRUE, metric))
        return FALSE;
    }

  return TRUE;
}

/* Locks come first, because a thread that holds one while it waits is not idle. */
static void
add_blocking (Explainer *self, guint32 metric, gboolean locks)
{
  SpWaitGraph *graph = self->graph;
  g_autoptr (SpBlamer) blamer = sp_blamer_new (graph);

  for (gsize id = 0; id < graph->off_cpu.n_rows && self->builder->error == NULL; id++)
    {
      guint n_blames = (graph->waits[id].cause == SP_WAIT_CAUSE_LOCK) == locks
                           ? sp_blamer_divide (blamer, id)
                           : 0;

      for (const SpBlame *blame = blamer->blames; blame < blamer->blames + n_blames; blame++)
        {
          if (locks && blame->wait != SP_NO_ID)
            graph->waits[blame->wait].is_needed = TRUE;

          sp_document_builder_add_span (
              self->builder, metric, blame->time, blame->duration, graph->off_cpu.threads[id],
              graph->waits[id].is_idle ? label_idle (self, blame->stack) : blame->stack, FALSE);
        }
    }
}

static void
free_path (gpointer data)
{
  sp_rows_clear (&((SpMetricData *) data)->rows);
  g_free (data);
}

static int
compare_facts (gconstpointer a, gconstpointer b)
{
  gint64 first = ((const SpWaitFact *) a)->time, second = ((const SpWaitFact *) b)->time;

  return (first > second) - (first < second);
}

static gboolean
init_graph (SpWaitGraph *self, SpWaitFacts *facts)
{
  SpDocument *document = self->document;

  self->slack =
      g_strcmp0 (sp_document_lookup_metadata (document, "waits"), "timed") == 0 ? 0 : LOOK_SLACK_NS;
  self->tracks = g_array_new (FALSE, FALSE, sizeof (SpTrack));
  self->objects = g_array_new (FALSE, FALSE, sizeof (SpWaitObject));
  self->holdings = g_array_new (FALSE, FALSE, sizeof (SpHolding));
  self->paths = g_hash_table_new_full (g_bytes_hash, g_bytes_equal, (GDestroyNotify) g_bytes_unref,
                                       free_path);
  g_mutex_init (&self->lock);

  for (guint i = 0; i < facts->facts->len; i++)
    {
      SpWaitFact *fact = &g_array_index (facts->facts, SpWaitFact, i);

      fact->time = CLAMP (fact->time - document->clock_start, -1, document->duration + 1);
    }
  g_array_sort (facts->facts, compare_facts);

  if ((self->waits = g_try_new (SpWaitData, self->off_cpu.n_rows + 1)) == NULL)
    return FALSE;

  for (gsize i = 0; i < self->off_cpu.n_rows; i++)
    self->waits[i] = (SpWaitData){ SP_NO_ID, SP_NO_ID, SP_NO_ID, SP_NO_ID };
  return sp_wait_graph_make_tracks (self, facts);
}

static gboolean
explain (Explainer *self)
{
  SpWaitGraph *graph = self->graph;
  GArray *metrics = graph->document->metrics;
  guint32 blocking = ensure_metric (self->builder, SP_METRIC_BLOCKING);
  guint32 path = ensure_metric (self->builder, SP_METRIC_CRITICAL_PATH);

  if (!init_graph (graph, self->builder->wait_facts) || self->builder->error != NULL)
    return FALSE;

  sp_wait_graph_find_causes (graph, self->builder->wait_facts->facts);
  sp_wait_graph_find_wakers (graph, self->builder->wait_facts->facts);

  graph->runnable_frame = add_label (self, SP_LABEL_RUNNABLE);
  graph->unknown_stack = push_frame (graph, SP_NO_ID, SP_FRAME_NO_STACK);
  graph->not_sampled_stack = push_frame (graph, SP_NO_ID, add_label (self, SP_LABEL_NOT_SAMPLED));
  graph->unknown_waker_stack =
      push_frame (graph, SP_NO_ID, add_label (self, SP_LABEL_UNKNOWN_WAKER));
  for (guint i = 0; i < graph->tracks->len; i++)
    label_causes (self, sp_wait_graph_track_at (graph, i));

  if (!add_paths (self, &g_array_index (metrics, SpMetricData, path)))
    return FALSE;

  add_blocking (self, blocking, TRUE);
  for (guint i = 0; i < graph->tracks->len; i++)
    mark_idle (self, sp_wait_graph_track_at (graph, i), FALSE);
  add_blocking (self, blocking, FALSE);

  for (guint i = 0; i < 2; i++)
    {
      SpMetricData *metric = &g_array_index (metrics, SpMetricData, i == 0 ? blocking : path);

      sp_rows_sort (&metric->rows, NULL);
      sp_metric_data_publish (metric, 0);
    }

  return TRUE;
}

void
sp_document_builder_explain_waits (SpDocumentBuilder *builder)
{
  SpDocument *document = builder->document;
  SpMetricData *wall = find_metric (document, "wall"), *off_cpu = find_metric (document, "off-cpu");
  Explainer self = { builder, .idle_frame = SP_NO_ID };

  if (wall == NULL || sp_document_lookup_metadata (document, "waits") == NULL)
    return;

  self.graph = document->wait_graph = g_new0 (SpWaitGraph, 1);
  self.graph->document = document;
  self.graph->wall = wall->rows;
  self.graph->off_cpu = off_cpu != NULL ? off_cpu->rows : (SpRows){ 0 };

  if (!explain (&self))
    sp_document_builder_fail (builder, G_IO_ERROR_MESSAGE_TOO_LARGE,
                              "its waits do not fit in memory");
  sp_id_map_clear (&self.frames);
}

guint32
sp_wait_graph_get_stack (const SpWaitGraph *self, const SpStep *step, gint64 time)
{
  guint32 stack = self->wall.stacks[step->row], runnable;

  if (step->wait == SP_NO_ID || self->waits[step->wait].is_idle ||
      time < sp_rows_get_end (&self->wall, step->row) - self->waits[step->wait].latency)
    return stack;

  runnable = sp_id_map_lookup (&self->labelled,
                               (guint64) self->document->stacks.stacks[stack].caller << 32 |
                                   self->runnable_frame);
  return runnable != SP_NO_ID ? runnable : stack;
}

void
sp_wait_graph_free (SpWaitGraph *self)
{
  g_hash_table_unref (self->paths);
  g_mutex_clear (&self->lock);
  sp_id_map_clear (&self->labelled);
  sp_id_map_clear (&self->tids);
  g_array_unref (self->holdings);
  g_array_unref (self->objects);
  g_array_unref (self->tracks);
  g_free (self->waits);
  g_free (self->steps);
  g_free (self->family_of);
  g_free (self->track_of);
  g_free (self);
}
