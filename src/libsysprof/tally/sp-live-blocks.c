/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "tally/sp-live-blocks-private.h"

#include "base/sp-huge-pages-private.h"

#define MIN_SLOTS 64

void
sp_live_blocks_clear (SpLiveBlocks *self)
{
  for (guint i = 0; i < 2 * self->n_processes; i++)
    sp_id_map_clear (&self->maps[i]);

  g_free (self->slots);
  g_free (self->maps);
  *self = (SpLiveBlocks){ self->release, self->data };
}

static void
add_processes (SpLiveBlocks *self, guint32 n_processes)
{
  self->maps = g_renew (SpIdMap, self->maps, 2 * (gsize) n_processes);
  memset (self->maps + 2 * (gsize) self->n_processes, 0,
          2 * sizeof (SpIdMap) * (n_processes - self->n_processes));
  self->n_processes = n_processes;
}

static inline SpIdMap *
get_map (SpLiveBlocks *self, guint32 process, gboolean of_mappings)
{
  if (G_UNLIKELY (process >= self->n_processes))
    add_processes (self, process + process / 2 + 1);
  return &self->maps[2 * process + of_mappings];
}

static gboolean
grow (SpLiveBlocks *self)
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
release (SpLiveBlocks *self, guint32 slot, SpHeapFate fate)
{
  SpHeapBlock *block = &self->slots[slot];

  self->size -= block->size;
  self->release (self->data, block, fate);
  block->size = -1;
  block->stack = self->free_slot;
  self->free_slot = slot + 1;
}

SpHeapBlock *
sp_live_blocks_add (SpLiveBlocks *self,
                    guint32 process,
                    gboolean is_mapping,
                    guint64 pointer,
                    gint64 size)
{
  SpIdMap *map = get_map (self, process, is_mapping);
  SpIdMapSlot *entry;

  if (G_UNLIKELY (!sp_id_map_try_reserve (map) ||
                  ((self->slots == NULL || self->n_slots == self->capacity) && !grow (self))))
    {
      self->is_out_of_memory = TRUE;
      return NULL;
    }

  entry = sp_id_map_probe (map, pointer);
  if (entry->id != SP_ID_NONE)
    release (self, entry->id, SP_HEAP_FATE_REUSED);
  else
    map->n_items++;

  *entry = (SpIdMapSlot){ pointer, self->free_slot - 1 };
  if (self->free_slot != 0)
    self->free_slot = self->slots[entry->id].stack;
  else
    entry->id = self->n_slots++;

  self->size += size;
  self->slots[entry->id] = (SpHeapBlock){ pointer, size, .serial = self->serial++,
                                          .process = process, .is_mapping = is_mapping };
  return &self->slots[entry->id];
}

static void
shrink (SpLiveBlocks *self, SpIdMap *map, guint64 pointer, gint64 size)
{
  guint32 slot = sp_id_map_lookup (map, pointer);
  SpHeapBlock part;

  if (slot == SP_ID_NONE)
    return;

  if (size >= self->slots[slot].size)
    {
      release (self, sp_id_map_remove (map, pointer), SP_HEAP_FATE_FREED);
      return;
    }

  part = self->slots[slot];
  part.size = size;
  self->slots[slot].size -= part.size;
  self->size -= part.size;
  self->release (self->data, &part, SP_HEAP_FATE_SHRUNK);
}

static void
end_process (SpLiveBlocks *self, guint32 process)
{
  /* Slots are mostly in order of time, so that the rows made from them need little sorting. Going
   * through all of them pays only if many are this process's.
   */
  gboolean by_slot = get_map (self, process, FALSE)->n_items >= self->n_slots / 8;

  for (guint32 slot = 0; by_slot && slot < self->n_slots; slot++)
    if (self->slots[slot].size >= 0 && self->slots[slot].process == process)
      release (self, slot, SP_HEAP_FATE_OUTLIVED);

  for (gboolean of_mappings = FALSE; of_mappings <= TRUE; of_mappings++)
    {
      SpIdMap *map = get_map (self, process, of_mappings);

      for (gsize i = 0; !by_slot && map->slots != NULL && i <= map->mask; i++)
        if (map->slots[i].id != SP_ID_NONE)
          release (self, map->slots[i].id, SP_HEAP_FATE_OUTLIVED);
      sp_id_map_clear (map);
    }
}

void
sp_live_blocks_apply (SpLiveBlocks *self,
                      guint32 process,
                      SpHeapEventKind kind,
                      guint64 pointer,
                      gint64 size)
{
  SpIdMap *map = get_map (self, process, kind == SP_HEAP_SHRINK);
  guint32 slot;

  if (G_LIKELY (kind == SP_HEAP_FREE))
    {
      if ((slot = sp_id_map_remove (map, pointer)) != SP_ID_NONE)
        release (self, slot, SP_HEAP_FATE_FREED);
      else
        self->n_unmatched_frees++;
    }
  else if (kind == SP_HEAP_SHRINK)
    shrink (self, map, pointer, size);
  else if (kind == SP_HEAP_END)
    end_process (self, process);
  else if ((slot = sp_id_map_lookup (map, pointer)) != SP_ID_NONE)
    self->slots[slot].is_unreachable = TRUE;
}

void
sp_live_blocks_list (const SpLiveBlocks *self, GArray *blocks)
{
  for (guint32 slot = 0; slot < self->n_slots; slot++)
    if (sp_live_blocks_at (self, slot) != NULL)
      g_array_append_vals (blocks, &self->slots[slot], 1);
}
