/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* A lock may pass through many hands during one wait. Who had it when is pieced together from what
 * was seen while any thread waited for it.
 */

#include "base/sp-array-private.h"
#include "document/waits/sp-wait-graph-private.h"

static int
compare_holdings (gconstpointer a, gconstpointer b)
{
  const SpHolding *first = a, *second = b;

  return SP_ORDER (first->object, second->object) ?: SP_ORDER (first->time, second->time);
}

void
sp_wait_graph_sort_holdings (SpWaitGraph *self)
{
  g_array_sort (self->holdings, compare_holdings);
}

gboolean
sp_wait_graph_waits_for_same (const SpWaitGraph *self, const SpStep *step, guint32 wait)
{
  return step != NULL && step->wait != SP_NO_ID && self->waits[wait].object != SP_NO_ID &&
         self->waits[step->wait].object == self->waits[wait].object &&
         self->waits[step->wait].cause == self->waits[wait].cause;
}

/* The step of @track at the time in question. The answer may differ before that step. */
static const SpStep *
get_step (const SpWaitGraph *self, guint32 track, guint32 *hints, SpAwaited *result)
{
  const SpStep *step = sp_wait_graph_get_step (self, track, result->seen_at, hints);

  if (step != NULL)
    result->since = MAX (result->since, self->wall.times[step->row]);
  return step;
}

/* A thread that does not run neither takes a lock nor releases it. */
static gboolean
waits_while_holding (const SpWaitGraph *self,
                     const SpHolding *holding,
                     guint32 *hints,
                     SpAwaited *result)
{
  const SpStep *step = holding != NULL && holding->kind == SP_HOLDING_OBSERVED
                           ? get_step (self, holding->track, hints, result)
                           : NULL;

  return step != NULL && step->wait != SP_NO_ID && self->wall.times[step->row] <= holding->time &&
         holding->time < sp_rows_get_end (&self->wall, step->row);
}

/* Sets @result to the holder between the facts @before and @after, which may be NULL. */
static void
choose_holder (const SpWaitGraph *self,
               const SpHolding *before,
               const SpHolding *after,
               guint32 *hints,
               SpAwaited *result)
{
  gint64 time = result->seen_at;

  if (waits_while_holding (self, before, hints, result))
    result->track = before->track;
  else if (after != NULL && (after->kind != SP_HOLDING_OBSERVED ||
                             waits_while_holding (self, after, hints, result) ||
                             (before != NULL && before->track == after->track)))
    result->track = after->track;
  else if (before != NULL && before->kind == SP_HOLDING_OBSERVED &&
           (after == NULL || time - before->time < after->time - time))
    *result = (SpAwaited){ before->track, result->since, before->time };
  else if (after != NULL)
    *result = (SpAwaited){ after->track, result->since, after->time };
}

static void
find_holder (const SpWaitGraph *self, guint32 wait, guint32 *hints, SpAwaited *result)
{
  guint32 object = self->waits[wait].object;
  const SpHolding *all = (const SpHolding *) self->holdings->data, *before = NULL, *after = NULL;
  guint at =
      sp_array_count_before (self->holdings, sizeof (SpHolding),
                             &(SpHolding){ object, 0, result->seen_at + 1 }, compare_holdings);
  gint64 time = result->seen_at;

  if (at > 0 && all[at - 1].object == object && all[at - 1].time >= result->since)
    result->since = (before = &all[at - 1])->time;
  if (at < self->holdings->len && all[at].object == object &&
      all[at].time < sp_rows_get_end (&self->off_cpu, wait))
    after = &all[at];

  choose_holder (self, before, after, hints, result);

  /* One that still waited for the lock itself did not hold it yet, unless it was on its way. */
  if (result->track != SP_NO_ID && result->seen_at == time &&
      (after == NULL || after->kind != SP_HOLDING_HANDED) &&
      sp_wait_graph_waits_for_same (self, get_step (self, result->track, hints, result), wait))
    result->track = SP_NO_ID;
}

SpAwaited
sp_wait_graph_find_awaited (const SpWaitGraph *self, guint32 wait, gint64 time, guint32 *hints)
{
  SpAwaited result = { self->waits[wait].waker, self->off_cpu.times[wait], time };

  if (self->waits[wait].cause == SP_WAIT_CAUSE_LOCK && self->waits[wait].object != SP_NO_ID)
    find_holder (self, wait, hints, &result);
  if (result.track == sp_wait_graph_track_of_wait (self, wait))
    result.track = SP_NO_ID;

  return result;
}
