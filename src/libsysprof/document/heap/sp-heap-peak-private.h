/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "document/heap/sp-heap-player-private.h"

/* Collects the blocks that are live when the heap is largest, for each run. It needs no second
 * pass: those blocks are the ones from before that moment that are still live, or were released
 * since.
 */
typedef struct
{
  const SpHeap *heap;
  GArray *blocks;  /* SpHeapBlock */
  guint n_earlier; /* how many of them belong to earlier runs */
  guint run;
  gint64 run_start;
  gint64 run_end;

  gint64 size;     /* the largest of this run so far, or -1 */
  guint32 serial;  /* of the first block after that moment, or 0 once @blocks is complete */
  gint64 earliest; /* blocks from before this time are given this time */
} SpHeapPeak;

void sp_heap_peak_init (SpHeapPeak *self, const SpHeap *heap);
void sp_heap_peak_clear (SpHeapPeak *self);

/* Adds the blocks that @player still has. Call it before the player goes away. */
void sp_heap_peak_complete (SpHeapPeak *self, const SpHeapPlayer *player);

/* The parts of the next two that are too rare to be inline. */
void sp_heap_peak_add (SpHeapPeak *self, const SpHeapBlock *block);
void sp_heap_peak_change_run (SpHeapPeak *self, const SpHeapPlayer *player, gint64 time);

/* Tell it of every block that is released. */
static inline void
sp_heap_peak_release (SpHeapPeak *self, const SpHeapBlock *block)
{
  if (block->serial < self->serial)
    sp_heap_peak_add (self, block);
}

/* Considers the state of @player at @time, in a window that begins at @from. */
static inline void
sp_heap_peak_offer (SpHeapPeak *self, const SpHeapPlayer *player, gint64 time, gint64 from)
{
  if (G_UNLIKELY (time >= self->run_end))
    sp_heap_peak_change_run (self, player, time);

  if (player->size > self->size)
    {
      self->size = player->size;
      self->serial = player->serial;
      self->earliest = from;
      if (self->blocks->len > self->n_earlier)
        g_array_set_size (self->blocks, self->n_earlier);
    }
}

/* Returns the blocks (SpHeapBlock) of each run's peak within @windows (SpTimeWindow), which are in
 * order and do not overlap. The time of each block lies in the window that has its peak.
 */
GArray *sp_heap_find_peak (const SpHeap *self,
                           const GArray *windows,
                           GCancellable *cancellable,
                           GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpHeapPeak, sp_heap_peak_clear)
