/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "document/heap/sp-heap-player-private.h"

static inline void
apply (SpHeapPlayer *self, const SpHeapEvent *event, guint32 process)
{
  SpHeapBlock *block;

  if (!sp_heap_event_allocates (event))
    sp_live_blocks_apply (&self->live, process, event->kind, event->pointer, event->size);
  else if ((block = sp_live_blocks_add (&self->live, process, event->kind == SP_HEAP_MAP,
                                        event->pointer, event->size)) != NULL)
    {
      block->time = event->time;
      block->thread = event->thread;
      block->stack = event->stack.id;
    }
}

/* Puts the first track back in the queue. One that is between pages waits under the start of its
 * next page, so that only the tracks that overlap in time have a page in memory.
 */
static inline void
requeue (SpHeapPlayer *self)
{
  guint32 id = sp_merge_queue_first (self->queue)->track;
  const SpPageTrack *track = self->heap->pages->tracks->pdata[id];
  SpHeapCursor *cursor = &self->cursors[id];

  if (G_LIKELY (cursor->position < cursor->n_events))
    {
      const SpHeapEvent *event = &cursor->events[cursor->position];

      sp_merge_queue_replace_first (self->queue, (SpMergeEntry){ event->time, event->order, id });
    }
  else if (cursor->next_page < track->pages->len)
    sp_merge_queue_replace_first (
        self->queue,
        (SpMergeEntry){ sp_page_track_page_at (track, cursor->next_page)->start, 0, id });
  else
    {
      g_clear_pointer (&cursor->events, g_free);
      sp_merge_queue_remove_first (self->queue);
    }
}

gboolean
sp_heap_player_fill (SpHeapPlayer *self)
{
  const SpPages *pages = self->heap->pages;

  while (self->queue->len > 0 && !self->live.is_out_of_memory)
    {
      guint32 id = sp_merge_queue_first (self->queue)->track;
      SpHeapCursor *cursor = &self->cursors[id];

      self->track = pages->tracks->pdata[id];
      if (cursor->position < cursor->n_events)
        {
          self->cursor = cursor;
          return TRUE;
        }

      if (g_cancellable_is_cancelled (self->cancellable))
        break;

      if (cursor->events == NULL)
        cursor->events = g_new (SpHeapEvent, SP_PAGE_EVENTS);
      cursor->n_events = sp_pages_read_heap_events (
          pages, sp_page_track_page_at (self->track, cursor->next_page++), cursor->events);

      cursor->position = 0;
      while (cursor->position < cursor->n_events &&
             cursor->events[cursor->position].time < self->from)
        cursor->position++;
      requeue (self);
    }

  return FALSE;
}

void
sp_heap_player_play (SpHeapPlayer *self)
{
  SpHeapCursor *cursor = self->cursor;
  guint32 id = sp_merge_queue_first (self->queue)->track;

  apply (self, &cursor->events[cursor->position++], self->track->process);
  if (self->queue->len == 1 && cursor->position < cursor->n_events)
    return;

  requeue (self);
  if (cursor->position == cursor->n_events || sp_merge_queue_first (self->queue)->track != id)
    self->cursor = NULL;
}

void
sp_heap_player_init (SpHeapPlayer *self,
                     const SpHeap *heap,
                     guint checkpoint,
                     SpHeapReleaseFunc release_func,
                     gpointer data,
                     GCancellable *cancellable)
{
  const SpHeapCheckpoint *start = sp_heap_checkpoint_at (heap, checkpoint);
  const GPtrArray *tracks = heap->pages->tracks;

  *self = (SpHeapPlayer){
    .heap = heap,
    .live = { release_func, data },
    .cancellable = cancellable,
    .from = start->time,
    .cursors = g_new0 (SpHeapCursor, tracks->len),
    .queue = g_array_new (FALSE, FALSE, sizeof (SpMergeEntry)),
  };

  for (guint i = 0; i < start->blocks->len; i++)
    {
      const SpHeapBlock *kept = &g_array_index (start->blocks, SpHeapBlock, i);
      SpHeapBlock *block = sp_live_blocks_add (&self->live, kept->process, kept->is_mapping,
                                               kept->pointer, kept->size);

      if (block != NULL)
        *block = *kept;
    }

  self->live.serial = start->serial;
  for (guint i = 0; i < tracks->len; i++)
    {
      const SpPageTrack *track = tracks->pdata[i];
      guint page = self->cursors[i].next_page = sp_page_track_find (track, start->time);

      if (page < track->pages->len)
        sp_merge_queue_add (self->queue,
                            (SpMergeEntry){ sp_page_track_page_at (track, page)->start, 0, i });
    }
}

void
sp_heap_player_clear (SpHeapPlayer *self)
{
  if (self->heap == NULL)
    return;

  for (guint i = 0; i < self->heap->pages->tracks->len; i++)
    g_free (self->cursors[i].events);

  g_free (self->cursors);
  g_array_unref (self->queue);
  sp_live_blocks_clear (&self->live);
  *self = (SpHeapPlayer){ 0 };
}

gboolean
sp_heap_player_check (SpHeapPlayer *self, GError **error)
{
  if (self->live.is_out_of_memory)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE,
                           "its live blocks do not fit in memory");
      return FALSE;
    }

  return !g_cancellable_set_error_if_cancelled (self->cancellable, error) &&
         sp_document_check_pages (self->heap->pages->document, error);
}
