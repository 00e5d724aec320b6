/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "document/heap/sp-heap-peak-private.h"

static void
begin_run (SpHeapPeak *self, guint run)
{
  const GArray *starts = self->heap->run_starts;

  self->n_earlier = self->blocks->len;
  self->run = run;
  self->run_start = run > 0 ? g_array_index (starts, gint64, run - 1) : G_MININT64;
  self->run_end = run < starts->len ? g_array_index (starts, gint64, run) : G_MAXINT64;
  self->size = -1;
}

void
sp_heap_peak_init (SpHeapPeak *self, const SpHeap *heap)
{
  *self = (SpHeapPeak){ heap, g_array_new (FALSE, FALSE, sizeof (SpHeapBlock)) };
  begin_run (self, 0);
}

void
sp_heap_peak_clear (SpHeapPeak *self)
{
  g_clear_pointer (&self->blocks, g_array_unref);
}

void
sp_heap_peak_add (SpHeapPeak *self, const SpHeapBlock *block)
{
  SpHeapBlock copy = *block;

  /* A process that an earlier run left unfinished never releases its blocks. */
  if (block->time < self->run_start || block->size == 0)
    return;

  copy.time = MAX (block->time, self->earliest);
  g_array_append_val (self->blocks, copy);
}

void
sp_heap_peak_complete (SpHeapPeak *self, const SpHeapPlayer *player)
{
  for (guint32 slot = 0; self->serial > 0 && slot < player->n_slots; slot++)
    if (sp_heap_player_block_at (player, slot) != NULL)
      sp_heap_peak_release (self, sp_heap_player_block_at (player, slot));

  self->serial = 0;
}

void
sp_heap_peak_change_run (SpHeapPeak *self, const SpHeapPlayer *player, gint64 time)
{
  sp_heap_peak_complete (self, player);
  begin_run (self, sp_heap_find_run (self->heap, time));
}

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
search_interval (SpHeapPeak *peak,
                 guint checkpoint,
                 const SpTimeWindow *window,
                 const SpTimeWindow *end,
                 GCancellable *cancellable,
                 GError **error)
{
  SpTimeWindow interval = get_interval (peak->heap, checkpoint);
  g_auto (SpHeapPlayer) player;
  const SpHeapEvent *event;

  sp_heap_player_init (&player, peak->heap, checkpoint, on_release, peak, cancellable);
  for (; window < end && window->from < interval.to; window++)
    {
      gint64 from = MAX (window->from, interval.from), to = MIN (window->to, interval.to);

      while ((event = sp_heap_player_peek (&player)) != NULL && event->time < from)
        sp_heap_player_play (&player);

      if (event == NULL || event->time > from)
        sp_heap_peak_offer (peak, &player, from, window->from);

      while ((event = sp_heap_player_peek (&player)) != NULL && event->time < to)
        {
          gint64 time = event->time;

          sp_heap_player_play (&player);
          sp_heap_peak_offer (peak, &player, time, window->from);
        }
    }

  sp_heap_peak_complete (peak, &player);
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

  sp_heap_peak_init (&peak, self);
  if (windows->len > 0)
    choose_intervals (self, first, first + windows->len, firsts);

  for (guint i = 0; i < self->checkpoints->len; i++)
    if (firsts[i] != NULL &&
        !search_interval (&peak, i, firsts[i], first + windows->len, cancellable, error))
      return NULL;

  return g_steal_pointer (&peak.blocks);
}
