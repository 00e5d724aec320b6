/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "tally/sp-heap-tally-private.h"

#include "base/sp-limits.h"
#include "base/sp-room-private.h"
#include "tally/sp-mapped-pieces-private.h"

/* A step lasts this part of the time so far, so that a long recording has few more than a short
 * one.
 */
#define STEP_DIVISOR 128
#define MIN_STEP_NS (1000 * 1000)

/* For the events up to the next check, and for the rest of the recorder. */
#define SPARE_ROOM ((gsize) 96 << 20)

static inline void
count_change (SpHeapTally *self, guint32 id, gint64 bytes)
{
  SpTallySum *sum = sp_heap_tally_sum_at (self, id);

  if (G_UNLIKELY (!sum->has_changed))
    g_array_append_val (self->changed, id);
  sum->has_changed = TRUE;
  sum->change += bytes;
}

static void
on_release (gpointer data, const SpHeapBlock *block, SpHeapFate fate)
{
  SpHeapTally *self = data;

  sp_heap_peak_release (&self->peak, block);
  count_change (self, block->stack, -block->size);

  if (fate == SP_HEAP_FATE_FREED)
    sp_heap_tally_sum_at (self, block->stack)->totals.n_flagged +=
        block->serial == sp_heap_tally_thread_at (self, block->thread)->last_serial;
  else if (fate == SP_HEAP_FATE_REUSED)
    sp_heap_tally_process_at (self, block->process)->n_reused++;
  else if (fate == SP_HEAP_FATE_OUTLIVED)
    g_array_append_vals (self->unfreed, block, 1);
}

static void
clear_step (gpointer step)
{
  g_clear_pointer (&((SpTallyStep *) step)->changes, g_array_unref);
}

SpHeapTally *
sp_heap_tally_new (void)
{
  SpHeapTally *self = g_new (SpHeapTally, 1);

  *self = (SpHeapTally){
    .processes = g_array_new (FALSE, FALSE, sizeof (SpTallyProcess)),
    .threads = g_array_new (FALSE, FALSE, sizeof (SpTallyThread)),
    .sums = g_array_new (FALSE, FALSE, sizeof (SpTallySum)),
    .stacks = g_ptr_array_new_with_free_func (g_free),
    .steps = g_array_new (FALSE, FALSE, sizeof (SpTallyStep)),
    .unfreed = g_array_new (FALSE, FALSE, sizeof (SpHeapBlock)),
    .live = { on_release, self },
    .pieces = sp_mapped_pieces_new (),
    .changed = g_array_new (FALSE, FALSE, sizeof (guint32)),
  };
  g_array_set_clear_func (self->steps, clear_step);
  sp_heap_peak_init (&self->peak, NULL);
  return self;
}

void
sp_heap_tally_free (SpHeapTally *self)
{
  g_array_unref (self->processes);
  g_array_unref (self->threads);
  g_array_unref (self->sums);
  g_ptr_array_unref (self->stacks);
  g_array_unref (self->steps);
  g_array_unref (self->unfreed);
  sp_heap_peak_clear (&self->peak);
  sp_live_blocks_clear (&self->live);
  g_tree_unref (self->pieces);
  g_array_unref (self->changed);
  g_free (self);
}

/* Ends the step with the last event, and begins one at @time. */
static void
take_step (SpHeapTally *self, gint64 time)
{
  SpTallyStep step = { self->time, g_array_new (FALSE, FALSE, sizeof (SpHeapBlock)) };

  for (guint i = 0; i < self->changed->len; i++)
    {
      guint32 id = g_array_index (self->changed, guint32, i);
      SpTallySum *sum = sp_heap_tally_sum_at (self, id);
      SpHeapBlock change = {
        .size = sum->change, .time = sum->time, .thread = sum->thread, .stack = id
      };

      if (change.size != 0)
        g_array_append_val (step.changes, change);
      sum->change = 0;
      sum->has_changed = FALSE;
    }

  self->n_changes += step.changes->len;
  if (step.changes->len > 0)
    g_array_append_val (self->steps, step);
  else
    clear_step (&step);

  g_array_set_size (self->changed, 0);
  self->start = self->start ?: time;
  self->next_step = time + MAX (MIN_STEP_NS, (time - self->start) / STEP_DIVISOR);
}

static inline void
allocate (SpHeapTally *self, guint32 process, const SpTallyEvent *event, guint64 pointer)
{
  SpTallySum *sum = sp_heap_tally_sum_at (self, event->sum);
  SpHeapBlock *block;

  if (G_UNLIKELY (event->size < 0 || event->size > G_MAXINT64 - self->weight ||
                  self->live.serial == SP_MAX_PAGED_ROWS ||
                  (block = sp_live_blocks_add (&self->live, process, event->kind == SP_TALLY_MAP,
                                               pointer, event->size)) == NULL))
    {
      self->has_failed = TRUE;
      return;
    }

  block->time = event->time;
  block->thread = sum->thread;
  block->stack = event->sum;

  self->weight += event->size;
  sp_totals_add (&sum->totals, event->size, FALSE);
  count_change (self, event->sum, event->size);
  sp_heap_tally_thread_at (self, sum->thread)->last_serial = block->serial;
  sp_heap_tally_process_at (self, process)->n_allocations++;
  sp_heap_peak_offer (&self->peak, &self->live, event->time, G_MININT64);
}

static void
unmap (SpHeapTally *self, SpMappedPiece range)
{
  SpMappedPiece cut;

  while (sp_mapped_pieces_cut (self->pieces, range, &cut))
    sp_live_blocks_apply (&self->live, range.process, SP_HEAP_SHRINK, cut.mapping,
                          (gint64) (cut.end - cut.start));
}

static void
play_rare_event (SpHeapTally *self, guint32 process, const SpTallyEvent *event)
{
  SpMappedPiece range = { process, event->pointer, event->pointer + event->size, self->n_mappings };

  if (event->kind == SP_TALLY_END)
    {
      sp_heap_tally_process_at (self, process)->held_until = self->time;
      sp_heap_tally_process_at (self, process)->end_time = event->time;
      sp_live_blocks_apply (&self->live, process, SP_HEAP_END, 0, 0);
      range.end = G_MAXUINT64;
    }

  unmap (self, range);
  if (event->kind == SP_TALLY_MAP)
    {
      allocate (self, process, event, self->n_mappings++);
      sp_mapped_pieces_add (self->pieces, range);
    }
}

void
sp_heap_tally_play (SpHeapTally *self, guint32 process, const SpTallyEvent *events, gsize n_events)
{
  SpTallyProcess *item = sp_heap_tally_process_at (self, process);

  self->has_failed |= item->end_time != G_MAXINT64;
  for (const SpTallyEvent *event = events; event < events + n_events && !self->has_failed; event++)
    {
      if (G_UNLIKELY (event->time >= self->next_step))
        take_step (self, event->time);

      if (event->kind == SP_TALLY_ALLOCATE)
        allocate (self, process, event, event->pointer);
      else if (event->kind == SP_TALLY_FREE)
        sp_live_blocks_apply (&self->live, process, SP_HEAP_FREE, event->pointer, 0);
      else
        play_rare_event (self, process, event);

      self->time = MAX (self->time, event->time);
    }

  if (events->kind != SP_TALLY_END)
    {
      item->first_time = item->first_time ?: events->time;
      item->last_time = MAX (item->last_time, events[n_events - 1].time);
    }
}

void
sp_heap_tally_check_room (SpHeapTally *self)
{
  gsize size = sizeof (SpHeapBlock) * ((gsize) self->live.n_slots + self->unfreed->len +
                                       self->peak.blocks->len + self->n_changes + self->sums->len);

  /* Each live block may go to two arrays, and those double. */
  if (size > self->checked_size + self->checked_size / 16)
    self->has_failed |= !sp_has_room (4 * (self->checked_size = size) + SPARE_ROOM);
  if (!self->has_failed)
    return;

  sp_live_blocks_clear (&self->live);
  g_array_set_size (self->steps, 0);
  g_free (g_array_steal (self->unfreed, NULL));
  g_free (g_array_steal (self->peak.blocks, NULL));
}

void
sp_heap_tally_finish (SpHeapTally *self)
{
  guint64 n_unmatched_frees = self->live.n_unmatched_frees;

  sp_heap_tally_check_room (self);
  take_step (self, self->time);
  sp_heap_peak_complete (&self->peak, &self->live);
  sp_live_blocks_list (&self->live, self->unfreed);

  sp_live_blocks_clear (&self->live);
  self->live.n_unmatched_frees = n_unmatched_frees;
}
