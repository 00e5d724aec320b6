/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Finds the thread that ended each wait. In order of strength, the evidence is: the kernel's report
 * of the wake-up; the id of a lock's owner or a joined thread; the end of a child; and that only
 * one of the threads which could have done it ran at the time.
 */

#include "base/sp-array-private.h"
#include "document/waits/sp-wait-graph-private.h"

/* The kernel may wake a thread that is only about to block. */
#define EARLY_WAKEUP_NS 20000
/* How long before the end of a wait its waker may last have run. A woken thread may have to wait
 * for a CPU.
 */
#define WAKEUP_WINDOW_NS (5 * SP_MS)
/* A process is reported to end before it frees its memory, and wakes its parent after that. */
#define EXIT_WINDOW_NS (20 * SP_MS)
#define MAX_CHILDREN_AHEAD 256
#define N_RECENT 8

typedef struct
{
  guint32 parent; /* a family */
  guint32 track;
  gint64 end;
} Child;

typedef struct
{
  gint64 ended;
  guint32 n_tracks;
  guint32 n_recent;
  guint32 recent[N_RECENT]; /* the tracks that have begun to run last, the latest first */
  gint64 forgotten_until;   /* one that is no longer among them ran until then */
} Family;

typedef struct
{
  SpWaitGraph *graph;
  const GArray *facts;
  GArray *children; /* by parent, then by end */
  Family *families;
  gint64 *active_until; /* by track */
  guint32 *hints;
  GArray *exits; /* the tracks that ended before their process did, the last first */
} Finder;

static int
compare_children (gconstpointer a, gconstpointer b)
{
  const Child *first = a, *second = b;

  return SP_ORDER (first->parent, second->parent) ?: SP_ORDER (first->end, second->end);
}

/* The blocked step that a wake-up of @track at @time ends, or NULL. */
static const SpStep *
find_woken_step (const SpWaitGraph *graph, guint32 track, gint64 time)
{
  for (gint64 at = time; at <= time + EARLY_WAKEUP_NS; at += EARLY_WAKEUP_NS / 4)
    {
      const SpStep *step = sp_wait_graph_get_step (graph, track, at, NULL);

      if (step != NULL && step->wait != SP_NO_ID)
        return graph->waits[step->wait].cause != SP_WAIT_CAUSE_CPU ? step : NULL;
    }

  return NULL;
}

static void
use_wakeup (SpWaitGraph *graph, const SpWaitFact *fact)
{
  guint32 waker = sp_wait_graph_find_track (graph, fact->tid, fact->time);
  guint32 woken = sp_wait_graph_find_track (graph, fact->observation.counterparts[0], fact->time);
  const SpStep *step = woken != SP_NO_ID ? find_woken_step (graph, woken, fact->time) : NULL;
  SpWaitData *wait = step != NULL ? &graph->waits[step->wait] : NULL;

  /* A signal may end a sleep, but the sleep was not waiting for it. */
  if (wait == NULL || waker == SP_NO_ID || waker == woken || wait->cause == SP_WAIT_CAUSE_SLEEP ||
      (fact->kind == SP_FACT_SOFTIRQ_WAKEUP &&
       !sp_stack_sends_packet (graph->document, fact->stack)))
    return;

  wait->waker = waker;
  wait->waker_stack = fact->stack;
  wait->latency = MIN (sp_rows_get_end (&graph->wall, step->row) -
                           MAX (fact->time, graph->wall.times[step->row]),
                       G_MAXUINT32);

  if (wait->cause == SP_WAIT_CAUSE_LOCK && wait->object != SP_NO_ID)
    g_array_append_vals (
        graph->holdings,
        (SpHolding[]){ { wait->object, waker, fact->time, SP_HOLDING_RELEASED },
                       { wait->object, woken, fact->time + wait->latency, SP_HOLDING_HANDED } },
        2);
}

static void
list_children (Finder *self)
{
  SpWaitGraph *graph = self->graph;

  for (guint i = 0; i < graph->tracks->len; i++)
    {
      const SpTrack *track = sp_wait_graph_track_at (graph, i);
      guint32 parent = sp_document_get_process (graph->document, track->family)->parent;

      self->families[track->family].n_tracks++;
      if (track->is_main)
        self->families[track->family].ended = track->ended;
      if (track->is_main && parent != SP_NO_ID)
        g_array_append_vals (self->children, &(Child){ graph->family_of[parent], i, track->ended },
                             1);
    }

  g_array_sort (self->children, compare_children);
}

/* The child whose end ended the wait @id. If the wait is for a child, and none ended, it is the one
 * that was going to end next.
 */
static guint32
find_child (Finder *self, guint32 family, guint32 id)
{
  SpWaitGraph *graph = self->graph;
  gboolean awaits_child = graph->waits[id].cause == SP_WAIT_CAUSE_CHILD;
  gint64 start = graph->off_cpu.times[id], end = sp_rows_get_end (&graph->off_cpu, id);
  const Child *children = (const Child *) self->children->data;
  guint at = sp_array_count_before (self->children, sizeof (Child), &(Child){ family, 0, end + 1 },
                                    compare_children);
  guint32 next = SP_NO_ID;
  gint64 next_end = 0;

  for (guint i = at; next == SP_NO_ID && i < MIN (self->children->len, at + MAX_CHILDREN_AHEAD) &&
                     children[i].parent == family;
       i++)
    if (sp_wait_graph_track_at (graph, children[i].track)->born < end)
      {
        next = children[i].track;
        next_end = children[i].end;
      }

  if (next != SP_NO_ID && next_end <= end + graph->slack && next_end < graph->document->duration)
    return next;

  if (at > 0 && children[at - 1].parent == family && children[at - 1].end > start &&
      children[at - 1].end < graph->document->duration &&
      (awaits_child || children[at - 1].end > end - graph->waits[id].latency - EXIT_WINDOW_NS))
    return children[at - 1].track;

  return awaits_child ? next : SP_NO_ID;
}

static void
note_activity (Finder *self, guint32 track, gint64 until)
{
  Family *family = &self->families[sp_wait_graph_track_at (self->graph, track)->family];
  guint at = 0;

  while (at < family->n_recent && family->recent[at] != track)
    at++;

  if (at == N_RECENT)
    {
      at--;
      family->forgotten_until =
          MAX (family->forgotten_until, self->active_until[family->recent[at]]);
    }
  else if (at == family->n_recent)
    family->n_recent++;

  memmove (family->recent + 1, family->recent, at * sizeof *family->recent);
  family->recent[0] = track;
  self->active_until[track] = until;
}

static int
compare_exits (gconstpointer a, gconstpointer b, gpointer graph)
{
  return SP_ORDER (sp_wait_graph_track_at (graph, *(const guint32 *) b)->ended,
                   sp_wait_graph_track_at (graph, *(const guint32 *) a)->ended);
}

/* Where threads were only looked at, the end of one may be the only sign that it ran. */
static void
list_exits (Finder *self)
{
  SpWaitGraph *graph = self->graph;

  for (guint32 i = 0; graph->slack > 0 && i < graph->tracks->len; i++)
    {
      const SpTrack *track = sp_wait_graph_track_at (graph, i);

      if (track->n_steps > 0 && track->ended + graph->slack < self->families[track->family].ended)
        g_array_append_val (self->exits, i);
    }

  g_array_sort_with_data (self->exits, compare_exits, graph);
}

static void
note_exits (Finder *self, gint64 until)
{
  for (; self->exits->len > 0; g_array_set_size (self->exits, self->exits->len - 1))
    {
      guint32 track = g_array_index (self->exits, guint32, self->exits->len - 1);
      gint64 ended = sp_wait_graph_track_at (self->graph, track)->ended;

      if (ended > until)
        break;
      note_activity (self, track, ended + self->graph->slack);
    }
}

/* The one thread of @family that ran as the wait @id ended, or SP_NO_ID. */
static guint32
find_only_active (Finder *self, guint32 family_id, guint32 id)
{
  SpWaitGraph *graph = self->graph;
  const Family *family = &self->families[family_id];
  gint64 start = graph->off_cpu.times[id], end = sp_rows_get_end (&graph->off_cpu, id);
  gint64 since = MAX (start, end - graph->waits[id].latency - WAKEUP_WINDOW_NS);
  guint32 found = SP_NO_ID;

  if (family->forgotten_until >= since)
    return SP_NO_ID;

  for (guint i = 0; i < family->n_recent; i++)
    {
      guint32 track = family->recent[i];

      /* One that waited for the same was woken along with this one, or after it. */
      if (track == sp_wait_graph_track_of_wait (graph, id) || self->active_until[track] < since ||
          (graph->waits[id].is_internal &&
           sp_wait_graph_waits_for_same (
               graph, sp_wait_graph_get_step (graph, track, end - 1, self->hints), id)))
        continue;

      if (found != SP_NO_ID)
        return SP_NO_ID;
      found = track;
    }

  return found;
}

/* A thread of one of the processes that have the other end of a pipe or a socket. */
static guint32
find_peer (Finder *self, const SpObservation *seen, guint32 id)
{
  SpWaitGraph *graph = self->graph;
  gint64 start = graph->off_cpu.times[id], end = sp_rows_get_end (&graph->off_cpu, id);
  guint32 best = SP_NO_ID;

  for (guint i = 0; i < seen->n_counterparts; i++)
    {
      guint32 track = sp_wait_graph_find_track (graph, seen->counterparts[i], end);
      const SpTrack *main = track != SP_NO_ID ? sp_wait_graph_track_at (graph, track) : NULL;

      if (main == NULL || main->ended <= start || main->born >= end)
        continue;

      if (self->families[main->family].n_tracks > 1 || seen->n_counterparts > 1)
        track = find_only_active (self, main->family, id);

      if (track != SP_NO_ID && track != sp_wait_graph_track_of_wait (graph, id) &&
          (best == SP_NO_ID || self->active_until[track] > self->active_until[best]))
        best = track;
    }

  return best;
}

/* @lender is the wait whose stack this one has, or SP_NO_ID. */
static void
find_waker (Finder *self, guint32 id, guint32 lender)
{
  SpWaitGraph *graph = self->graph;
  SpWaitData *wait = &graph->waits[id];
  guint32 own = sp_wait_graph_track_of_wait (graph, id), child;
  guint32 family = sp_wait_graph_track_at (graph, own)->family;
  const SpObservation *seen = wait->fact != SP_NO_ID
                                  ? &g_array_index (self->facts, SpWaitFact, wait->fact).observation
                                  : &(SpObservation){ 0 };
  gint64 start = graph->off_cpu.times[id], end = sp_rows_get_end (&graph->off_cpu, id);
  gboolean is_known = wait->waker != SP_NO_ID;

  if (wait->cause == SP_WAIT_CAUSE_JOIN && seen->n_counterparts > 0 && !wait->is_borrowed)
    wait->waker = sp_wait_graph_find_track (graph, seen->counterparts[0], start);
  else if (!is_known &&
           (wait->cause == SP_WAIT_CAUSE_CHILD || wait->cause == SP_WAIT_CAUSE_EVENTS ||
            wait->cause == SP_WAIT_CAUSE_PIPE) &&
           (child = find_child (self, family, id)) != SP_NO_ID)
    wait->waker = child;
  else if (!is_known && lender != SP_NO_ID && graph->waits[lender].waker_stack != SP_NO_ID &&
           self->active_until[graph->waits[lender].waker] >= start)
    wait->waker = graph->waits[lender].waker;
  else if (!is_known && (wait->cause == SP_WAIT_CAUSE_PIPE || wait->cause == SP_WAIT_CAUSE_SOCKET))
    wait->waker = find_peer (self, seen, id);
  else if (!is_known && wait->is_internal &&
           end + graph->slack < sp_wait_graph_track_at (graph, own)->ended)
    {
      const SpStep *next = sp_wait_graph_get_step (graph, own, end, self->hints);

      /* A wait that the end of the process or a loss of records cuts off has no waker. */
      if (next != NULL)
        wait->waker = find_only_active (self, family, id);
    }

  if (wait->waker == own)
    wait->waker = SP_NO_ID;

  wait->awaits_end = wait->waker != SP_NO_ID && wait->cause != SP_WAIT_CAUSE_LOCK &&
                     wait->cause != SP_WAIT_CAUSE_CONDITION &&
                     sp_wait_graph_track_at (graph, wait->waker)->ended <= end + graph->slack;
}

/* Goes through the rows of `wall` in order of time. When one begins, the wait before it has ended,
 * and the activity up to then is known.
 */
static void
sweep (Finder *self, const guint32 *lenders)
{
  SpWaitGraph *graph = self->graph;
  const SpRows *wall = &graph->wall;
  g_autofree guint32 *n_begun = g_new0 (guint32, graph->tracks->len + 1);
  g_autofree guint32 *n_noted = g_new0 (guint32, graph->tracks->len + 1);
  gsize ahead = 0;

  for (gsize row = 0; row < wall->n_rows; row++)
    {
      guint32 track = graph->track_of[wall->threads[row]], wait;

      if (track == SP_NO_ID || n_begun[track]++ == 0 ||
          (wait = sp_wait_graph_track_at (graph, track)->steps[n_begun[track] - 2].wait) ==
              SP_NO_ID)
        continue;

      /* Where threads were only looked at, a new wait shows that one has run. */
      for (; ahead < wall->n_rows &&
             wall->times[ahead] < sp_rows_get_end (&graph->off_cpu, wait) + graph->slack / 2;
           ahead++)
        {
          guint32 other = graph->track_of[wall->threads[ahead]];

          if (other == SP_NO_ID)
            continue;
          if (sp_wait_graph_track_at (graph, other)->steps[n_noted[other]++].wait == SP_NO_ID)
            note_activity (self, other, sp_rows_get_end (wall, ahead));
          else if (graph->slack > 0 && n_noted[other] > 1)
            note_activity (self, other, wall->times[ahead]);
        }

      note_exits (self, sp_rows_get_end (&graph->off_cpu, wait) + graph->slack / 2);
      find_waker (self, wait, lenders[wait]);
    }

  for (guint i = 0; i < graph->tracks->len; i++)
    {
      const SpTrack *track = sp_wait_graph_track_at (graph, i);

      if (track->n_steps > 0 && track->steps[track->n_steps - 1].wait != SP_NO_ID)
        find_waker (self, track->steps[track->n_steps - 1].wait, SP_NO_ID);
    }
}

void
sp_wait_graph_find_wakers (SpWaitGraph *self, const GArray *facts)
{
  g_autoptr (GArray) children = g_array_new (FALSE, FALSE, sizeof (Child));
  g_autoptr (GArray) exits = g_array_new (FALSE, FALSE, sizeof (guint32));
  g_autofree Family *families = g_new0 (Family, self->document->processes->len);
  g_autofree gint64 *active_until = g_new (gint64, self->tracks->len + 1);
  g_autofree guint32 *hints = g_new0 (guint32, self->tracks->len + 1);
  g_autofree guint32 *lenders = g_new (guint32, self->off_cpu.n_rows + 1);
  Finder finder = { self, facts, children, families, active_until, hints, exits };

  for (gsize i = 0; i < self->off_cpu.n_rows; i++)
    {
      lenders[i] = self->waits[i].waker;
      self->waits[i].waker = SP_NO_ID;
    }
  for (guint i = 0; i < self->tracks->len; i++)
    active_until[i] = -1;
  for (guint i = 0; i < self->document->processes->len; i++)
    families[i].forgotten_until = -1;

  for (guint i = 0; i < facts->len; i++)
    if (sp_fact_is_wakeup (g_array_index (facts, SpWaitFact, i).kind))
      use_wakeup (self, &g_array_index (facts, SpWaitFact, i));

  sp_wait_graph_estimate_latencies (self, facts);
  sp_wait_graph_sort_holdings (self);
  list_children (&finder);
  list_exits (&finder);
  sweep (&finder, lenders);
}
