/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* A woken thread may wait long for a CPU, and the kernel records no switch in between. The wait
 * would then seem to be for its file or its lock. But the kernel also sums up each thread's time in
 * the queue. What of that sum nothing else explains is put at the ends of the thread's waits.
 */

#include "document/waits/sp-wait-graph-private.h"

/* The last reading of a thread's time in the queue. */
typedef struct
{
  gint64 queue_time;
  guint32 n_steps; /* that were over by then */
  gboolean exists;
} Reading;

static gboolean
is_open (const SpWaitGraph *graph, const SpStep *step)
{
  return step->wait != SP_NO_ID && graph->waits[step->wait].cause != SP_WAIT_CAUSE_CPU &&
         graph->waits[step->wait].waker_stack == SP_NO_ID;
}

static gint64
get_capacity (const SpWaitGraph *graph, const SpStep *step)
{
  return MIN (sp_rows_get_duration (&graph->wall, step->row), G_MAXUINT32);
}

/* Each wait gets the same latency, unless it is shorter than that. */
static void
spread (SpWaitGraph *graph, const SpStep *steps, const SpStep *end, gint64 queue_time)
{
  const guint max_rounds = 8;
  gint64 level = 0, n_open = 0;

  for (const SpStep *step = steps; step < end; step++)
    if (is_open (graph, step))
      n_open++;
    else if (step->wait != SP_NO_ID)
      queue_time -= graph->waits[step->wait].cause == SP_WAIT_CAUSE_CPU
                        ? sp_rows_get_duration (&graph->wall, step->row)
                        : graph->waits[step->wait].latency;

  for (guint i = 0; i < max_rounds && n_open > 0 && queue_time >= n_open; i++)
    {
      level += queue_time / n_open;
      n_open = 0;

      for (const SpStep *step = steps; step < end; step++)
        if (is_open (graph, step))
          {
            gint64 latency = MIN (level, get_capacity (graph, step));

            queue_time -= latency - graph->waits[step->wait].latency;
            graph->waits[step->wait].latency = latency;
            n_open += latency < get_capacity (graph, step);
          }
    }
}

void
sp_wait_graph_estimate_latencies (SpWaitGraph *self, const GArray *facts)
{
  g_autofree Reading *readings = g_new0 (Reading, self->tracks->len + 1);

  for (guint i = 0; i < facts->len; i++)
    {
      const SpWaitFact *fact = &g_array_index (facts, SpWaitFact, i);
      guint32 id = fact->kind == SP_FACT_QUEUE_TIME
                       ? sp_wait_graph_find_track (self, fact->tid, fact->time)
                       : SP_NO_ID;
      const SpStep *step =
          id != SP_NO_ID ? sp_wait_graph_find_step (self, id, fact->time, NULL) : NULL;
      const SpStep *steps = step != NULL ? sp_wait_graph_track_at (self, id)->steps : NULL;

      if (step == NULL)
        continue;

      if (readings[id].exists)
        spread (self, steps + readings[id].n_steps, step,
                fact->queue_time - readings[id].queue_time);
      readings[id] = (Reading){ fact->queue_time, step - steps, TRUE };
    }
}
