/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Only some waits are observed, and only some have a stack. Those that do are a sample of the rest,
 * which take what they lack from the nearest wait that is like them.
 */

#include "document/waits/sp-wait-graph-private.h"

/* Waits whose durations have the same number of bits are equally likely to be caught. */
#define N_DURATION_CLASSES 64

/* The futex of such a wait is the thread's own, and not what it waits for. */
#define IS_PARKED 0x100

typedef struct
{
  SpWaitGraph *graph;
  const GArray *facts;
  guint32 *objects; /* by fact */
  guint8 *labels;   /* Label, by function */
} Finder;

typedef enum
{
  LABEL_NONE,
  LABEL_RUNNABLE,
  LABEL_SHORT_WAITS,
  LABEL_NO_STACK,
} Label;

static Label
get_label (const Finder *self, guint32 wait)
{
  SpDocument *document = self->graph->document;
  guint32 frame = document->stacks.stacks[self->graph->off_cpu.stacks[wait]].item;

  return self->labels[sp_document_function_of (document, frame)];
}

static guint32
get_process (const SpWaitGraph *graph, guint32 wait)
{
  return g_array_index (graph->document->threads, SpDocumentThread, graph->off_cpu.threads[wait])
      .process;
}

/* The two futexes of a read-write lock or of a condition variable share eight bytes. */
static guint32
intern_object (SpWaitGraph *graph, GHashTable *ids, guint32 process, const SpObservation *seen)
{
  SpWaitObject object = { seen->name, seen->address & ~(guint64) 7, process };
  g_autofree char *key = NULL;
  gpointer id;

  if (object.address == 0 && object.name[0] == 0)
    return SP_NO_ID;

  key = object.address != 0
            ? g_strdup_printf ("%x %" G_GINT64_MODIFIER "x", process, object.address)
            : g_strconcat (" ", object.name, NULL);
  if (g_hash_table_lookup_extended (ids, key, NULL, &id))
    return GPOINTER_TO_UINT (id);

  g_hash_table_insert (ids, g_steal_pointer (&key), GUINT_TO_POINTER (graph->objects->len));
  g_array_append_val (graph->objects, object);
  return graph->objects->len - 1;
}

static void
attach_observations (Finder *self)
{
  g_autoptr (GHashTable) ids = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  SpWaitGraph *graph = self->graph;

  for (guint i = 0; i < self->facts->len; i++)
    {
      const SpWaitFact *fact = &g_array_index (self->facts, SpWaitFact, i);
      const SpObservation *seen = &fact->observation;
      guint32 track = fact->kind == SP_FACT_OBSERVATION && seen->cause != SP_WAIT_CAUSE_UNKNOWN
                          ? sp_wait_graph_find_track (graph, fact->tid, fact->time)
                          : SP_NO_ID;
      const SpStep *step =
          track != SP_NO_ID ? sp_wait_graph_get_step (graph, track, fact->time, NULL) : NULL;
      SpHolding holding = { .time = fact->time };

      if (step == NULL || step->wait == SP_NO_ID || get_label (self, step->wait) == LABEL_RUNNABLE)
        continue;

      self->objects[i] = intern_object (graph, ids, get_process (graph, step->wait), seen);
      if (graph->waits[step->wait].fact == SP_NO_ID)
        graph->waits[step->wait].fact = i;

      if (seen->cause == SP_WAIT_CAUSE_LOCK && seen->n_counterparts > 0 &&
          (holding.object = self->objects[i]) != SP_NO_ID &&
          (holding.track = sp_wait_graph_find_track (graph, seen->counterparts[0], fact->time)) !=
              SP_NO_ID)
        g_array_append_val (graph->holdings, holding);
    }
}

/* Goes through the waits in one direction, and gives each the last observation of its stack. */
static void
share_observations (Finder *self, gboolean backwards)
{
  SpWaitGraph *graph = self->graph;
  gsize n_waits = graph->off_cpu.n_rows;
  g_auto (SpIdMap) latest = { 0 };

  for (gsize i = 0; i < n_waits; i++)
    {
      guint32 id = backwards ? n_waits - 1 - i : i;
      guint64 key = (guint64) get_process (graph, id) << 32 | graph->off_cpu.stacks[id];
      SpWaitData *wait = &graph->waits[id];

      if (get_label (self, id) != LABEL_NONE)
        continue;

      if (wait->fact == SP_NO_ID)
        wait->is_borrowed = (wait->fact = sp_id_map_lookup (&latest, key)) != SP_NO_ID;
      /* A stop for a sample can have the stack of a wait that has just ended. */
      else if (!wait->is_borrowed &&
               g_array_index (self->facts, SpWaitFact, wait->fact).observation.cause !=
                   SP_WAIT_CAUSE_CPU)
        sp_id_map_insert (&latest, key, wait->fact);
    }
}

static guint
classify_duration (const SpWaitGraph *graph, guint32 wait)
{
  return MIN (g_bit_storage (sp_rows_get_duration (&graph->off_cpu, wait)), N_DURATION_CLASSES - 2);
}

/* How unlike @wait the wait @lender is. Their lengths matter more than the time between them. */
static guint64
measure_distance (const SpWaitGraph *graph, guint32 wait, guint32 lender)
{
  if (lender == SP_NO_ID || get_process (graph, lender) != get_process (graph, wait))
    return G_MAXUINT64;

  return (guint64) (classify_duration (graph, wait) != classify_duration (graph, lender)) << 63 |
         ABS (graph->off_cpu.times[wait] - graph->off_cpu.times[lender]);
}

/* A thread's last wait may be part of its exit, which no earlier wait can have been like. */
static guint32
find_last_wait (const Finder *self, const SpTrack *track)
{
  for (guint32 i = track->n_steps; i-- > 0;)
    if (track->steps[i].wait != SP_NO_ID &&
        get_label (self, track->steps[i].wait) != LABEL_RUNNABLE)
      return track->steps[i].wait;

  return SP_NO_ID;
}

/* Until the wakers are found, the @waker of a wait without a stack holds its best lender. */
static void
choose_lenders (Finder *self, const SpTrack *track, gboolean backwards)
{
  SpWaitGraph *graph = self->graph;
  guint32 last_wait = find_last_wait (self, track);
  guint32 latest[N_DURATION_CLASSES];

  memset (latest, 0xff, sizeof latest);
  for (guint32 i = 0; i < track->n_steps; i++)
    {
      guint32 id = track->steps[backwards ? track->n_steps - 1 - i : i].wait;
      Label label = id != SP_NO_ID ? get_label (self, id) : LABEL_RUNNABLE;
      guint own = label != LABEL_RUNNABLE ? classify_duration (graph, id) : 0;

      if (label == LABEL_NONE && id != last_wait)
        latest[own] = id;

      for (guint near = own - 1; label == LABEL_SHORT_WAITS && near <= own + 1; near++)
        if (measure_distance (graph, id, latest[near]) <
            measure_distance (graph, id, graph->waits[id].waker))
          graph->waits[id].waker = latest[near];
    }
}

static void
lend_stacks (Finder *self, const SpTrack *track)
{
  SpWaitGraph *graph = self->graph;

  choose_lenders (self, track, FALSE);
  choose_lenders (self, track, TRUE);

  for (const SpStep *step = track->steps; step < track->steps + track->n_steps; step++)
    {
      SpWaitData *wait = step->wait != SP_NO_ID ? &graph->waits[step->wait] : NULL;

      if (wait == NULL || wait->waker == SP_NO_ID)
        continue;

      graph->wall.stacks[step->row] = graph->off_cpu.stacks[step->wait] =
          graph->off_cpu.stacks[wait->waker];
      wait->fact = graph->waits[wait->waker].fact;
      wait->is_borrowed = TRUE;
    }
}

/* Returns the cause, with IS_PARKED if it applies. */
static guint32
judge_stack (SpDocument *document, guint32 stack, SpWaitCause observed, guint8 *cache)
{
  SpWaitCause cause = sp_stack_refine_cause (document, stack, observed, cache);
  SpWaitCause parking = cause == SP_WAIT_CAUSE_CONDITION
                            ? sp_stack_find_parking_cause (document, stack)
                            : SP_WAIT_CAUSE_UNKNOWN;

  return parking != SP_WAIT_CAUSE_UNKNOWN ? parking | IS_PARKED : cause;
}

static void
set_causes (Finder *self)
{
  SpWaitGraph *graph = self->graph;
  g_autofree guint8 *cache = g_malloc0 (graph->document->functions->len);
  g_auto (SpIdMap) causes = { 0 }; /* stack, observed cause → cause */

  for (gsize i = 0; i < graph->off_cpu.n_rows; i++)
    {
      SpWaitData *wait = &graph->waits[i];
      guint32 stack = graph->off_cpu.stacks[i], cause;
      guint64 key;

      if (wait->fact != SP_NO_ID)
        {
          const SpWaitFact *fact = &g_array_index (self->facts, SpWaitFact, wait->fact);

          wait->cause = fact->observation.cause;
          wait->is_internal = fact->observation.is_internal;
          wait->object = self->objects[wait->fact];
        }

      key = (guint64) stack << 32 | wait->cause;
      if (get_label (self, i) == LABEL_RUNNABLE)
        cause = SP_WAIT_CAUSE_CPU;
      else if ((cause = sp_id_map_lookup (&causes, key)) == SP_ID_NONE)
        sp_id_map_insert (&causes, key,
                          cause = judge_stack (graph->document, stack, wait->cause, cache));

      wait->cause = cause & ~IS_PARKED;
      if (cause & IS_PARKED)
        wait->object = SP_NO_ID;
    }
}

void
sp_wait_graph_find_causes (SpWaitGraph *self, const GArray *facts)
{
  SpDocument *document = self->document;
  g_autofree guint32 *objects = g_new (guint32, facts->len + 1);
  g_autofree guint8 *labels = g_malloc (document->functions->len);
  Finder finder = { self, facts, objects, labels };

  for (guint i = 0; i < document->functions->len; i++)
    {
      const char *name = sp_document_function_at (document, i)->name;

      labels[i] = i == SP_FRAME_NO_STACK                     ? LABEL_NO_STACK
                  : g_str_equal (name, SP_LABEL_RUNNABLE)    ? LABEL_RUNNABLE
                  : g_str_equal (name, SP_LABEL_SHORT_WAITS) ? LABEL_SHORT_WAITS
                                                             : LABEL_NONE;
    }

  attach_observations (&finder);
  share_observations (&finder, FALSE);
  share_observations (&finder, TRUE);
  for (guint i = 0; i < self->tracks->len; i++)
    lend_stacks (&finder, sp_wait_graph_track_at (self, i));
  set_causes (&finder);
}
