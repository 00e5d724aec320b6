/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "tally/sp-live-blocks-private.h"

/* Collects the blocks that are live when the heap is largest, for each run. It needs no second
 * pass: those blocks are the ones from before that moment that are still live, or were released
 * since.
 */
typedef struct
{
  const GArray *run_starts; /* gint64: of each run but the first. NULL if there is only one */
  GArray *blocks;           /* SpHeapBlock */
  guint n_earlier;          /* how many of them belong to earlier runs */
  guint run;
  gint64 run_start;
  gint64 run_end;

  gint64 size;     /* the largest of this run so far, or -1 */
  guint32 serial;  /* of the first block after that moment, or 0 once @blocks is complete */
  gint64 earliest; /* blocks from before this time are given this time */
} SpHeapPeak;

void sp_heap_peak_init (SpHeapPeak *self, const GArray *run_starts);
void sp_heap_peak_clear (SpHeapPeak *self);

/* Adds the blocks that are still @live. Call it before those go away. */
void sp_heap_peak_complete (SpHeapPeak *self, const SpLiveBlocks *live);

/* The parts of the next two that are too rare to be inline. */
void sp_heap_peak_add (SpHeapPeak *self, const SpHeapBlock *block);
void sp_heap_peak_change_run (SpHeapPeak *self, const SpLiveBlocks *live, gint64 time);

/* Tell it of every block that is released. */
static inline void
sp_heap_peak_release (SpHeapPeak *self, const SpHeapBlock *block)
{
  if (block->serial < self->serial)
    sp_heap_peak_add (self, block);
}

/* Considers the blocks that are @live at @time, in a window that begins at @from. */
static inline void
sp_heap_peak_offer (SpHeapPeak *self, const SpLiveBlocks *live, gint64 time, gint64 from)
{
  if (G_UNLIKELY (time >= self->run_end))
    sp_heap_peak_change_run (self, live, time);

  if (live->size > self->size)
    {
      self->size = live->size;
      self->serial = live->serial;
      self->earliest = from;
      if (self->blocks->len > self->n_earlier)
        g_array_set_size (self->blocks, self->n_earlier);
    }
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpHeapPeak, sp_heap_peak_clear)
