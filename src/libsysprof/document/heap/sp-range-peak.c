/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Finds the peak of the heap within a part of the time. */

#include "document/heap/sp-heap-player-private.h"

#include "tally/sp-heap-peak-private.h"

static void
on_release (gpointer peak, const SpHeapBlock *block, SpHeapFate fate)
{
  sp_heap_peak_release (peak, block);
}

/* The time from one checkpoint to the next. */
static SpTimeWindow
get_interval (const SpHeap *self, guint checkpoint)
{
  return (SpTimeWindow){ sp_heap_checkpoint_at (self, checkpoint)->time,
                         checkpoint + 1 < self->checkpoints->len
                             ? sp_heap_checkpoint_at (self, checkpoint + 1)->time
                             : G_MAXINT64 };
}

static gboolean
search_interval (const SpHeap *heap,
                 SpHeapPeak *peak,
                 guint checkpoint,
                 const SpTimeWindow *window,
                 const SpTimeWindow *end,
                 GCancellable *cancellable,
                 GError **error)
{
  SpTimeWindow interval = get_interval (heap, checkpoint);
  g_auto (SpHeapPlayer) player;
  const SpHeapEvent *event;

  sp_heap_player_init (&player, heap, checkpoint, on_release, peak, cancellable);
  for (; window < end && window->from < interval.to; window++)
    {
      gint64 from = MAX (window->from, interval.from), to = MIN (window->to, interval.to);

      while ((event = sp_heap_player_peek (&player)) != NULL && event->time < from)
        sp_heap_player_play (&player);

      if (event == NULL || event->time > from)
        sp_heap_peak_offer (peak, &player.live, from, window->from);

      while ((event = sp_heap_player_peek (&player)) != NULL && event->time < to)
        {
          gint64 time = event->time;

          sp_heap_player_play (&player);
          sp_heap_peak_offer (peak, &player.live, time, window->from);
        }
    }

  sp_heap_peak_complete (peak, &player.live);
  return sp_heap_player_check (&player, error);
}

/* Sets @firsts to the first of @windows that reaches into each interval, or to NULL if the interval
 * need not be played. Of those that lie wholly in one window and one run, only the run's highest
 * can have the peak.
 */
static void
choose_intervals (const SpHeap *self,
                  const SpTimeWindow *window,
                  const SpTimeWindow *end,
                  const SpTimeWindow **firsts)
{
  guint best = SP_NO_ID, best_run = SP_NO_ID;

  for (guint i = 0; i < self->checkpoints->len; i++)
    {
      SpTimeWindow interval = get_interval (self, i);
      guint run = sp_heap_find_run (self, interval.from);

      while (window < end && window->to <= interval.from)
        window++;
      if (window == end || window->from >= interval.to)
        continue;

      firsts[i] = window;
      if (window->from > interval.from || window->to < interval.to ||
          run != sp_heap_find_run (self, interval.to - 1))
        continue;

      if (run != best_run)
        best = i;
      else if (sp_heap_checkpoint_at (self, i)->highest <=
               sp_heap_checkpoint_at (self, best)->highest)
        firsts[i] = NULL;
      else
        {
          firsts[best] = NULL;
          best = i;
        }
      best_run = run;
    }
}

GArray *
sp_heap_find_peak (const SpHeap *self,
                   const GArray *windows,
                   GCancellable *cancellable,
                   GError **error)
{
  g_autofree const SpTimeWindow **firsts = g_new0 (const SpTimeWindow *, self->checkpoints->len);
  const SpTimeWindow *first = (const SpTimeWindow *) windows->data;
  g_auto (SpHeapPeak) peak;

  sp_heap_peak_init (&peak, self->run_starts);
  if (windows->len > 0)
    choose_intervals (self, first, first + windows->len, firsts);

  for (guint i = 0; i < self->checkpoints->len; i++)
    if (firsts[i] != NULL &&
        !search_interval (self, &peak, i, firsts[i], first + windows->len, cancellable, error))
      return NULL;

  return g_steal_pointer (&peak.blocks);
}
