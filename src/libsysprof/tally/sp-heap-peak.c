/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "tally/sp-heap-peak-private.h"

static void
begin_run (SpHeapPeak *self, guint run)
{
  const GArray *starts = self->run_starts;

  self->n_earlier = self->blocks->len;
  self->run = run;
  self->run_start = run > 0 ? g_array_index (starts, gint64, run - 1) : G_MININT64;
  self->run_end =
      starts != NULL && run < starts->len ? g_array_index (starts, gint64, run) : G_MAXINT64;
  self->size = -1;
}

void
sp_heap_peak_init (SpHeapPeak *self, const GArray *run_starts)
{
  *self = (SpHeapPeak){ run_starts, g_array_new (FALSE, FALSE, sizeof (SpHeapBlock)) };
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
sp_heap_peak_complete (SpHeapPeak *self, const SpLiveBlocks *live)
{
  for (guint32 slot = 0; self->serial > 0 && slot < live->n_slots; slot++)
    if (sp_live_blocks_at (live, slot) != NULL)
      sp_heap_peak_release (self, sp_live_blocks_at (live, slot));

  self->serial = 0;
}

void
sp_heap_peak_change_run (SpHeapPeak *self, const SpLiveBlocks *live, gint64 time)
{
  sp_heap_peak_complete (self, live);
  while (time >= self->run_end)
    begin_run (self, self->run + 1);
}
