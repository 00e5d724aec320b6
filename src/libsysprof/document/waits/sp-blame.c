/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "document/waits/sp-wait-graph-private.h"

/* The other thread is looked up once for each part of a wait, and parts are at least this long. */
#define MIN_PART_NS (2 * SP_MS)
/* The time from the end of a wait to that of a thread which was woken only to exit. */
#define EXIT_NS SP_MS

SpBlamer *
sp_blamer_new (const SpWaitGraph *graph)
{
  SpBlamer *self = g_new (SpBlamer, 1);

  self->graph = graph;
  self->hints = g_new0 (guint32, graph->tracks->len + 1);
  self->last_stacks = g_new0 (guint32, graph->objects->len + 1);
  return self;
}

void
sp_blamer_free (SpBlamer *self)
{
  g_free (self->hints);
  g_free (self->last_stacks);
  g_free (self);
}

/* Running time has the stack of the next sample. If that came after the lock was released, it is
 * from outside the code that held it.
 */
static guint32
choose_holder_stack (SpBlamer *self, guint32 id, const SpStep *step)
{
  const SpWaitGraph *graph = self->graph;
  const SpWaitData *wait = &graph->waits[id];
  guint32 *last = &self->last_stacks[MIN (wait->object, graph->objects->len)];

  if (sp_rows_get_end (&graph->wall, step->row) <=
      sp_rows_get_end (&graph->off_cpu, id) - wait->latency)
    *last = graph->wall.stacks[step->row] + 1;
  else if (sp_wait_graph_has_waker_stack (graph, wait) &&
           wait->waker == graph->track_of[graph->wall.threads[step->row]])
    *last = wait->waker_stack + 1;
  else if (wait->object == SP_NO_ID)
    *last = 0;

  return *last != 0 ? *last - 1 : graph->not_sampled_stack;
}

static SpBlame
look_up (SpBlamer *self, guint32 id, gint64 time)
{
  const SpWaitGraph *graph = self->graph;
  SpAwaited awaited = sp_wait_graph_find_awaited (graph, id, time, self->hints);
  SpBlame blame = { .track = awaited.track, .stack = graph->unknown_waker_stack, .wait = SP_NO_ID };
  const SpStep *step;

  if (awaited.track == SP_NO_ID)
    return blame;

  if ((step = sp_wait_graph_get_step (graph, awaited.track, awaited.seen_at, self->hints)) == NULL)
    blame.stack = graph->not_sampled_stack;
  else if (step->wait == SP_NO_ID && graph->waits[id].cause == SP_WAIT_CAUSE_LOCK)
    blame.stack = choose_holder_stack (self, id, step);
  else
    blame.stack = sp_wait_graph_get_stack (graph, step, awaited.seen_at);

  blame.wait = step != NULL ? step->wait : SP_NO_ID;
  return blame;
}

static gboolean
is_ended_by_thread (const SpWaitGraph *graph, guint32 id)
{
  const SpWaitData *wait = &graph->waits[id];
  guint32 track = sp_wait_graph_track_of_wait (graph, id);

  /* The last wait of an idle thread is mostly ended by the exit of its process. */
  if (track == SP_NO_ID ||
      (wait->is_idle && sp_wait_graph_track_at (graph, track)->ended <
                            sp_rows_get_end (&graph->off_cpu, id) + graph->slack + EXIT_NS))
    return FALSE;

  return wait->waker != SP_NO_ID || wait->is_internal || wait->cause == SP_WAIT_CAUSE_LOCK ||
         wait->cause == SP_WAIT_CAUSE_JOIN || wait->cause == SP_WAIT_CAUSE_CHILD;
}

guint
sp_blamer_divide (SpBlamer *self, guint32 wait)
{
  const SpWaitGraph *graph = self->graph;
  gint64 start = graph->off_cpu.times[wait], end = sp_rows_get_end (&graph->off_cpu, wait);
  /* The time after the wake-up counts as the moment before it does. */
  gint64 last = MAX (start, end - graph->waits[wait].latency - 1);
  gint64 n_parts =
      graph->waits[wait].is_idle ? 1 : CLAMP ((end - start) / MIN_PART_NS, 1, SP_MAX_BLAMES);
  gint64 length = (end - start) / n_parts;
  guint n_blames = 0;

  for (gint64 i = 0; i < n_parts && (i > 0 || is_ended_by_thread (graph, wait)); i++)
    {
      gint64 from = start + i * length, to = i + 1 < n_parts ? from + length : end;
      SpBlame blame = look_up (self, wait, MIN (from + length / 2, last));
      SpBlame *previous = n_blames > 0 ? &self->blames[n_blames - 1] : NULL;

      blame.time = from;
      blame.duration = to - from;
      if (previous != NULL && previous->stack == blame.stack && previous->track == blame.track &&
          previous->wait == blame.wait)
        previous->duration += blame.duration;
      else
        self->blames[n_blames++] = blame;
    }

  return n_blames;
}
