/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Indexes the allocations and frees of a capture in pages. */

#include "document/load/sp-heap-events-private.h"

#include "base/sp-array-private.h"
#include "base/sp-order-private.h"
#include "blocks/sp-heap-block-private.h"
#include "document/sp-document-private.h"

void
sp_heap_events_init (SpHeapEvents *self, SpDocumentBuilder *builder, SpAddressStacks *stacks)
{
  *self = (SpHeapEvents){ builder,
                          stacks,
                          sp_heap_new (builder->document),
                          g_ptr_array_new (),
                          g_array_new (FALSE, FALSE, sizeof (SpPageId)),
                          g_array_new (FALSE, FALSE, sizeof (SpMemoryFact)) };
}

void
sp_heap_events_clear (SpHeapEvents *self)
{
  g_clear_pointer (&self->heap, sp_heap_free);
  g_clear_pointer (&self->tracks, g_ptr_array_unref);
  g_clear_pointer (&self->ids, g_array_unref);
  g_clear_pointer (&self->facts, g_array_unref);
}

void
sp_heap_events_add (SpHeapEvents *self, SpHeapEvent event)
{
  GArray *resident = self->heap->pages->resident;

  event.time = sp_clamp_time (event.time);
  if (self->builder->error != NULL)
    return;

  if (resident->len == SP_MAX_ROWS)
    sp_document_builder_fail (self->builder, G_IO_ERROR_MESSAGE_TOO_LARGE,
                              "it has more than %d allocation frames and mappings, which is the "
                              "limit",
                              SP_MAX_ROWS);
  else if (!sp_array_try_append (resident, &event, sizeof event))
    sp_document_builder_fail (self->builder, G_IO_ERROR_MESSAGE_TOO_LARGE,
                              "its allocations do not fit in memory");
}

void
sp_heap_events_add_frame (SpHeapEvents *self, SpProcess *process, const SpCaptureAllocation *frame)
{
  SpHeapEvent event = { frame->frame.time,    frame->pointer,
                        MAX (frame->size, 0), frame->size > 0 ? SP_HEAP_ALLOCATE : SP_HEAP_FREE,
                        .thread = SP_NO_ID,   .process = sp_process_get_id (process) };

  /* An allocation that failed, or free (NULL). */
  if (frame->pointer == 0)
    return;

  if (event.kind == SP_HEAP_ALLOCATE)
    {
      event.stack.id = sp_address_stacks_add_stack (self->stacks, process, event.time,
                                                    frame->addresses, frame->n_addresses, FALSE);
      event.thread = sp_address_stacks_add_thread (self->stacks, process, frame->tid, event.time);
    }

  sp_heap_events_add (self, event);
}

/* Returns FALSE if the sizes would add up to too much. */
static inline gboolean
count_allocation (SpHeapEvents *self, SpPageTrack *track, SpPage *page, guint32 sum, gint64 size)
{
  if (G_UNLIKELY (size > G_MAXINT64 - self->heap->pages->weight - page->totals.weight))
    {
      sp_document_builder_fail_weights (self->builder);
      return FALSE;
    }

  sp_totals_add (&page->totals, size, FALSE);
  sp_totals_add (&sp_page_track_sum_at (track, sum)->totals, size, FALSE);
  return TRUE;
}

/* The track for events from @time on. Blocks that are out of order begin another. */
static SpPageTrack *
find_track (SpHeapEvents *self, SpProcess *process, guint32 thread, gint64 time)
{
  SpPageTrack *track;

  if (thread >= self->tracks->len)
    g_ptr_array_set_size (self->tracks, thread + 1);

  track = self->tracks->pdata[thread];
  if (track == NULL || time < sp_page_track_page_at (track, track->pages->len - 1)->end - 1)
    track = sp_pages_add_track (self->heap->pages, sp_process_get_id (process), thread);

  return self->tracks->pdata[thread] = track;
}

/* Reads the next page of the block that begins at @first_byte. Returns FALSE if it has no more. */
static gboolean
add_page (SpHeapEvents *self,
          SpProcess *process,
          guint32 thread,
          SpHeapIter *iter,
          const guint8 *first_byte)
{
  SpPages *pages = self->heap->pages;
  SpPage page = { .thread = thread,
                  .block = pages->blocks->len,
                  .offset = iter->block.in.at - first_byte,
                  .n_ids = iter->block.n_stacks,
                  .first_flag = pages->n_rows,
                  .pointer = iter->pointer };
  SpPageTrack *track = NULL;

  for (guint i = 0; i < SP_PAGE_EVENTS && sp_heap_iter_next (iter); i++)
    {
      if (i == 0)
        track = find_track (self, process, thread, page.origin = page.start = iter->block.time);

      if (G_UNLIKELY (iter->allocates && iter->stack.is_new))
        {
          SpPageId id = { sp_address_stacks_add_stack (
              self->stacks, process, iter->block.time, iter->stack.addresses,
              iter->stack.n_addresses, iter->stack.truncated) };

          id.sum = sp_page_track_find_sum (track, id.id, iter->block.time);
          g_array_append_val (self->ids, id);
        }

      if (iter->allocates &&
          !count_allocation (self, track, &page,
                             g_array_index (self->ids, SpPageId, iter->stack.index).sum,
                             iter->size))
        return FALSE;

      page.end = iter->block.time + 1;
      page.size = iter->block.in.at - first_byte - page.offset;
    }

  if (track != NULL)
    sp_pages_add_page (pages, self->builder, track, &page);
  return track != NULL && self->builder->error == NULL;
}

gboolean
sp_heap_events_add_block (SpHeapEvents *self,
                          SpProcess *process,
                          gint64 time,
                          SpCursor block,
                          const GArray *extents)
{
  g_auto (SpHeapIter) iter;
  guint32 thread;
  gboolean has_pages = FALSE;

  sp_heap_iter_init (&iter, time, block);
  if (sp_block_iter_failed (&iter.block))
    return FALSE;

  thread = sp_address_stacks_add_thread (
      self->stacks, process, sp_block_iter_get_tid (&iter.block, sp_process_get_pid (process)),
      time);

  g_array_set_size (self->ids, 0);
  while (add_page (self, process, thread, &iter, block.at))
    has_pages = TRUE;

  if (has_pages)
    {
      sp_pages_add_block (self->heap->pages, extents, self->ids);
      sp_page_track_end_group (self->tracks->pdata[thread], FALSE);
    }

  return !sp_block_iter_failed (&iter.block);
}

static int
compare_owners (const SpHeapEvent *a, const SpHeapEvent *b)
{
  return SP_ORDER (a->process, b->process) ?: SP_ORDER (a->thread, b->thread);
}

static int
compare_resident (gconstpointer data_a, gconstpointer data_b)
{
  const SpHeapEvent *a = data_a, *b = data_b;

  return compare_owners (a, b) ?: SP_ORDER (a->time, b->time);
}

/* Makes a page of the resident events from @first on, and returns how many it takes. */
static guint
add_resident_page (SpHeapEvents *self, SpPageTrack *track, guint first)
{
  SpPages *pages = self->heap->pages;
  SpHeapEvent *events = &g_array_index (pages->resident, SpHeapEvent, first);
  SpPage page = { .start = events->time,
                  .thread = events->thread,
                  .block = SP_NO_ID,
                  .offset = first,
                  .first_flag = pages->n_rows };

  for (; page.size < MIN (SP_PAGE_EVENTS, pages->resident->len - first) &&
         compare_owners (events, &events[page.size]) == 0;
       page.size++)
    {
      SpHeapEvent *event = &events[page.size];

      page.end = event->time + 1;
      if (sp_heap_event_allocates (event))
        {
          event->stack.sum = sp_page_track_find_sum (track, event->stack.id, event->time);
          count_allocation (self, track, &page, event->stack.sum, event->size);
        }
    }

  sp_pages_add_page (pages, self->builder, track, &page);
  return page.size;
}

void
sp_heap_events_finish_pages (SpHeapEvents *self)
{
  SpPages *pages = self->heap->pages;
  SpPageTrack *track = NULL;

  /* At equal times, they come after those of blocks, in the order in which they were added. */
  for (guint i = 0; i < pages->resident->len; i++)
    g_array_index (pages->resident, SpHeapEvent, i).order = pages->blocks->len + i;
  g_array_sort (pages->resident, compare_resident);

  for (guint i = 0; i < pages->resident->len; i += add_resident_page (self, track, i))
    {
      const SpHeapEvent *event = &g_array_index (pages->resident, SpHeapEvent, i);

      if (track == NULL || compare_owners (event - 1, event) != 0)
        track = sp_pages_add_track (pages, event->process, event->thread);
      sp_page_track_end_group (track, FALSE);
    }

  for (guint i = 0; i < pages->tracks->len; i++)
    sp_page_track_end_group (pages->tracks->pdata[i], TRUE);

  pages->flags = g_malloc0 (pages->n_rows / 8 + 1);
}
