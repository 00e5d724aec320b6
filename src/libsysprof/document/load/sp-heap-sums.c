/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Takes the recorder's tally of the heap in place of the events of a capture. */

#include "document/load/sp-heap-events-private.h"

#include "base/sp-order-private.h"
#include "document/sp-document-private.h"

static SpProcess *
find_process (SpProcessModel *model, const SpTallyProcess *process)
{
  return sp_process_model_ensure (model, process->first_time, process->pid);
}

gboolean
sp_heap_tally_agrees (const SpHeapTally *tally, SpProcessModel *model)
{
  for (guint i = 0; i < tally->processes->len && !tally->has_failed; i++)
    {
      const SpTallyProcess *process = sp_heap_tally_process_at (tally, i);
      gint64 end;

      if (process->first_time == 0)
        continue;

      end = sp_process_get_end_time (find_process (model, process));
      if (process->end_time < end ||
          MIN (process->held_until, tally->time) > MAX (end, process->last_time))
        return FALSE;
    }

  return !tally->has_failed && tally->sums->len > 0;
}

static int
compare_places (gconstpointer data_a, gconstpointer data_b)
{
  const SpMemoryFact *a = data_a, *b = data_b;

  return SP_ORDER (a->kind, b->kind) ?: SP_ORDER (a->process, b->process) ?: SP_ORDER (a->address, b->address);
}

static int
compare_to_later_fact (gconstpointer key, gconstpointer fact)
{
  return compare_places (key, fact)
             ?: ((const SpMemoryFact *) key)->time > ((const SpMemoryFact *) fact)->time;
}

static void
mark_unreachable (GArray *blocks, GArray *facts)
{
  /* The sort is stable, and the facts were in order of time. */
  g_array_sort (facts, compare_places);
  for (guint i = 0; i < blocks->len && facts->len > 0; i++)
    {
      SpHeapBlock *block = &g_array_index (blocks, SpHeapBlock, i);
      SpMemoryFact key = { block->time, block->pointer, 0, SP_MEMORY_UNREACHABLE, block->process };

      block->is_unreachable =
          !block->is_mapping &&
          bsearch (&key, facts->data, facts->len, sizeof key, compare_to_later_fact) != NULL;
    }
}

/* @places has the process, the thread and the stack of each of the tally's sums. */
static void
translate (GArray *blocks, const SpHeapBlock *places)
{
  for (guint i = 0; i < blocks->len; i++)
    {
      SpHeapBlock *block = &g_array_index (blocks, SpHeapBlock, i);
      const SpHeapBlock *place = &places[block->stack];

      block->process = place->process;
      block->thread = place->thread;
      block->stack = place->stack;
    }
}

static SpHeapBlock
add_sum (SpHeapEvents *self, const SpTallySum *sum, SpProcessModel *model)
{
  const SpTallyThread *thread = sp_heap_tally_thread_at (self->tally, sum->thread);
  const SpTallyProcess *owner = sp_heap_tally_process_at (self->tally, thread->process);
  SpProcess *process = find_process (model, owner);
  SpHeapBlock place = {
    .process = sp_process_get_id (process),
    .thread =
        sp_address_stacks_add_thread (self->stacks, process, thread->tid ?: owner->pid, sum->time),
    .stack = sp_address_stacks_add_stack (self->stacks, process, sum->time, sum->stack->addresses,
                                          sum->stack->n_addresses, sum->stack->truncated),
  };
  SpPageTrack **track;

  g_ptr_array_set_size (self->tracks, MAX (self->tracks->len, place.thread + 1));
  track = (SpPageTrack **) &self->tracks->pdata[place.thread];
  if (*track == NULL)
    *track = sp_pages_add_track (self->heap->pages, place.process, place.thread);

  sp_pages_add_sum (self->heap->pages, self->builder, *track,
                    (SpPageSum){ sum->totals, sum->time, place.stack }, owner->last_time + 1);
  return place;
}

void
sp_heap_events_add_sums (SpHeapEvents *self, SpProcessModel *model)
{
  SpHeapTally *tally = self->tally;
  g_autofree SpHeapBlock *places = g_new0 (SpHeapBlock, tally->sums->len);

  for (guint i = 0; i < tally->sums->len; i++)
    places[i] = add_sum (self, sp_heap_tally_sum_at (tally, i), model);
  for (guint i = 0; i < self->heap->pages->tracks->len; i++)
    sp_page_track_end_group (self->heap->pages->tracks->pdata[i], TRUE);

  translate (tally->peak.blocks, places);
  translate (tally->unfreed, places);
  mark_unreachable (tally->unfreed, self->facts);

  for (guint i = 0; i < tally->steps->len; i++)
    {
      const SpTallyStep *step = &g_array_index (tally->steps, SpTallyStep, i);

      translate (step->changes, places);
      sp_heap_add_checkpoint (self->heap, step->time, 0, g_array_ref (step->changes));
    }
}
