/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

#define SP_ID_NONE G_MAXUINT32

/* Maps any 64-bit key to a 32-bit id, for paths too hot for GHashTable: one multiplication and
 * mostly one cache line per lookup. All zeroes is an empty map.
 */
typedef struct __attribute__ ((packed, aligned (4)))
{
  guint64 key;
  guint32 id;
} SpIdMapSlot;

typedef struct
{
  SpIdMapSlot *slots;
  gsize mask;
  gsize n_items;
} SpIdMap;

void sp_id_map_clear (SpIdMap *self);

/* Sets the id of @key. @id must not be SP_ID_NONE. */
void sp_id_map_insert (SpIdMap *self, guint64 key, guint32 id);

/* Makes the map twice as large, or returns FALSE if there is no memory for that. */
gboolean sp_id_map_try_grow (SpIdMap *self);

/* Linear probing slows down sharply above three quarters full. */
static inline gboolean
sp_id_map_is_full (const SpIdMap *self)
{
  return self->slots == NULL || self->n_items >= self->mask / 4 * 3;
}

/* Makes room for one more key, so that adding it cannot abort for lack of memory. */
static inline gboolean
sp_id_map_try_reserve (SpIdMap *self)
{
  return !sp_id_map_is_full (self) || sp_id_map_try_grow (self);
}

static inline gsize
sp_id_map_hash (guint64 key)
{
  return ((key ^ (key >> 32)) * G_GUINT64_CONSTANT (0x9e3779b97f4a7c15)) >> 32;
}

/* Prefetches the memory that a lookup of @key will need. It must always be inlined: GCC considers a
 * function that only prefetches to have no effect, and drops calls to it.
 */
static inline __attribute__ ((always_inline)) void
sp_id_map_prefetch (const SpIdMap *self, guint64 key)
{
  gsize index = sp_id_map_hash (key);

  if (self->slots == NULL)
    return;

  /* Probing often runs into the next cache line. */
  __builtin_prefetch (&self->slots[index & self->mask]);
  __builtin_prefetch (&self->slots[(index + 5) & self->mask]);
}

/* The slot that holds @key, or the free one where it belongs. */
static inline SpIdMapSlot *
sp_id_map_probe (const SpIdMap *self, guint64 key)
{
  for (gsize index = sp_id_map_hash (key);; index++)
    {
      SpIdMapSlot *slot = &self->slots[index & self->mask];

      if (slot->key == key || slot->id == SP_ID_NONE)
        return slot;
    }
}

/* Returns SP_ID_NONE if @key is absent. */
static inline guint32
sp_id_map_lookup (const SpIdMap *self, guint64 key)
{
  return self->slots != NULL ? sp_id_map_probe (self, key)->id : SP_ID_NONE;
}

/* Returns the id that @key had, or SP_ID_NONE. */
static inline guint32
sp_id_map_remove (SpIdMap *self, guint64 key)
{
  gsize hole;
  guint32 id;

  if (self->slots == NULL)
    return SP_ID_NONE;

  hole = sp_id_map_probe (self, key) - self->slots;
  if ((id = self->slots[hole].id) == SP_ID_NONE)
    return id;

  /* A probe stops at a free slot, so each later key that had to pass this one moves up. */
  for (gsize at = (hole + 1) & self->mask; self->slots[at].id != SP_ID_NONE;
       at = (at + 1) & self->mask)
    if (((at - sp_id_map_hash (self->slots[at].key)) & self->mask) >= ((at - hole) & self->mask))
      {
        self->slots[hole] = self->slots[at];
        hole = at;
      }

  self->slots[hole].id = SP_ID_NONE;
  self->n_items--;
  return id;
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpIdMap, sp_id_map_clear)
