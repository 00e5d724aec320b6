/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "document/heap/sp-heap-player-private.h"

#include "base/sp-huge-pages-private.h"

#define MIN_SLOTS 64

static inline SpIdMap *
get_live (SpHeapPlayer *self, guint32 process, gboolean of_mappings)
{
  return &self->live[2 * process + of_mappings];
}

static gboolean
grow (SpHeapPlayer *self)
{
  guint32 capacity = MAX (MIN_SLOTS, self->capacity + self->capacity / 2);
  SpHeapBlock *slots = g_try_renew (SpHeapBlock, self->slots, capacity);

  if (slots == NULL)
    return FALSE;

  self->slots = sp_prefer_huge_pages (slots, capacity * sizeof *slots);
  self->capacity = capacity;
  return TRUE;
}

/* Reports the block in @slot, and frees the slot. The caller takes it out of the map. */
static inline void
release (SpHeapPlayer *self, guint32 slot, SpHeapFate fate)
{
  SpHeapBlock *block = &self->slots[slot];

  self->size -= block->size;
  self->release (self->data, block, fate);
  block->size = -1;
  block->stack = self->free_slot;
  self->free_slot = slot;
}

/* Returns the slot of a new block, for the caller to fill in, or NULL if there is no room. */
static inline __attribute__ ((always_inline)) SpHeapBlock *
add_block (SpHeapPlayer *self, SpIdMap *live, guint64 pointer, gint64 size)
{
  SpIdMapSlot *entry;

  if (G_UNLIKELY (!sp_id_map_try_reserve (live) ||
                  ((self->slots == NULL || self->n_slots == self->capacity) && !grow (self))))
    {
      self->is_out_of_memory = TRUE;
      return NULL;
    }

  entry = sp_id_map_probe (live, pointer);
  if (entry->id != SP_ID_NONE)
    release (self, entry->id, SP_HEAP_FATE_REUSED);
  else
    live->n_items++;

  *entry = (SpIdMapSlot){ pointer, self->free_slot };
  if (self->free_slot != SP_ID_NONE)
    self->free_slot = self->slots[self->free_slot].stack;
  else
    entry->id = self->n_slots++;

  self->size += size;
  return &self->slots[entry->id];
}

static void
shrink (SpHeapPlayer *self, SpIdMap *live, const SpHeapEvent *event)
{
  guint32 slot = sp_id_map_lookup (live, event->pointer);
  SpHeapBlock part;

  if (slot == SP_ID_NONE)
    return;

  if (event->size >= self->slots[slot].size)
    {
      release (self, sp_id_map_remove (live, event->pointer), SP_HEAP_FATE_FREED);
      return;
    }

  part = self->slots[slot];
  part.size = event->size;
  self->slots[slot].size -= part.size;
  self->size -= part.size;
  self->release (self->data, &part, SP_HEAP_FATE_SHRUNK);
}

static void
end_process (SpHeapPlayer *self, guint32 process)
{
  /* Slots are mostly in order of time, so that the rows made from them need little sorting. Going
   * through all of them pays only if many are this process's.
   */
  gboolean by_slot = get_live (self, process, FALSE)->n_items >= self->n_slots / 8;

  for (guint32 slot = 0; by_slot && slot < self->n_slots; slot++)
    if (self->slots[slot].size >= 0 && self->slots[slot].process == process)
      release (self, slot, SP_HEAP_FATE_OUTLIVED);

  for (gboolean of_mappings = FALSE; of_mappings <= TRUE; of_mappings++)
    {
      SpIdMap *live = get_live (self, process, of_mappings);

      for (gsize i = 0; !by_slot && live->slots != NULL && i <= live->mask; i++)
        if (live->slots[i].id != SP_ID_NONE)
          release (self, live->slots[i].id, SP_HEAP_FATE_OUTLIVED);
      sp_id_map_clear (live);
    }
}

static inline void
apply (SpHeapPlayer *self, const SpHeapEvent *event, guint32 process)
{
  SpHeapBlock *block;
  guint32 slot;

  switch (event->kind)
    {
    case SP_HEAP_ALLOCATE:
    case SP_HEAP_MAP:
      block = add_block (self, get_live (self, process, event->kind == SP_HEAP_MAP), event->pointer,
                         event->size);
      if (G_LIKELY (block != NULL))
        *block = (SpHeapBlock){ event->pointer, event->size,
                                event->time,    self->serial++,
                                event->thread,  event->stack.id,
                                process,        event->kind == SP_HEAP_MAP };
      break;
    case SP_HEAP_FREE:
      if ((slot = sp_id_map_remove (get_live (self, process, FALSE), event->pointer)) != SP_ID_NONE)
        release (self, slot, SP_HEAP_FATE_FREED);
      else
        self->n_unmatched_frees++;
      break;
    case SP_HEAP_SHRINK:
      shrink (self, get_live (self, process, TRUE), event);
      break;
    case SP_HEAP_UNREACHABLE:
      if ((slot = sp_id_map_lookup (get_live (self, process, FALSE), event->pointer)) != SP_ID_NONE)
        self->slots[slot].is_unreachable = TRUE;
      break;
    case SP_HEAP_END:
    default:
      end_process (self, process);
      break;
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

  while (self->queue->len > 0 && !self->is_out_of_memory)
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
sp_heap_player_list_blocks (const SpHeapPlayer *self, GArray *blocks)
{
  for (guint32 slot = 0; slot < self->n_slots; slot++)
    if (self->slots[slot].size >= 0)
      g_array_append_vals (blocks, &self->slots[slot], 1);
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
    .release = release_func,
    .data = data,
    .cancellable = cancellable,
    .serial = start->serial,
    .from = start->time,
    .cursors = g_new0 (SpHeapCursor, tracks->len),
    .queue = g_array_new (FALSE, FALSE, sizeof (SpMergeEntry)),
    .free_slot = SP_ID_NONE,
    .live = g_new0 (SpIdMap, 2 * (gsize) heap->n_processes),
  };

  for (guint i = 0; i < start->blocks->len; i++)
    {
      const SpHeapBlock *kept = &g_array_index (start->blocks, SpHeapBlock, i);
      SpHeapBlock *block = add_block (self, get_live (self, kept->process, kept->is_mapping),
                                      kept->pointer, kept->size);

      if (block != NULL)
        *block = *kept;
    }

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
  for (guint i = 0; i < 2 * self->heap->n_processes; i++)
    sp_id_map_clear (&self->live[i]);

  g_free (self->cursors);
  g_array_unref (self->queue);
  g_free (self->slots);
  g_free (self->live);
  *self = (SpHeapPlayer){ 0 };
}

gboolean
sp_heap_player_check (SpHeapPlayer *self, GError **error)
{
  if (self->is_out_of_memory)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE,
                           "its live blocks do not fit in memory");
      return FALSE;
    }

  return !g_cancellable_set_error_if_cancelled (self->cancellable, error) &&
         sp_document_check_pages (self->heap->pages->document, error);
}
