/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "runtimes/sp-place-cache-private.h"

#define MAX_ENTRIES 262144

/* The value follows it. */
typedef struct
{
  guint64 witness;
  guint64 word;
  guint64 generation; /* in which the witness last had that word */
  gint64 read_at;     /* and when that was */
} Entry;

void
sp_place_cache_init (SpPlaceCache *self, gsize value_size)
{
  *self = (SpPlaceCache){ g_array_new (FALSE, FALSE, sizeof (Entry) + value_size) };
}

void
sp_place_cache_clear (SpPlaceCache *self)
{
  g_array_unref (self->entries);
  sp_id_map_clear (&self->indices);
}

static Entry *
get_entry (const SpPlaceCache *self, gsize index)
{
  return (gpointer) (self->entries->data + index * g_array_get_element_size (self->entries));
}

static void
guard_witness (const SpPlaceCache *self, const SpRuntimeWalk *walk, guint64 witness)
{
  if (self->keys_are_live)
    sp_target_memory_guard (walk->memory, witness);
}

gboolean
sp_place_cache_lookup (SpPlaceCache *self, const SpRuntimeWalk *walk, guint64 key, void *value)
{
  guint32 index = sp_id_map_lookup (&self->indices, key);
  Entry *entry = index != SP_ID_NONE ? get_entry (self, index) : NULL;
  guint64 word;

  if (entry == NULL)
    return FALSE;

  /* A value that held after the sample is the right one for it, whatever has changed since. */
  if (entry->generation != walk->generation && entry->read_at <= walk->time)
    {
      if (sp_target_memory_read (walk->memory, entry->witness, &word, sizeof word) &&
          word != entry->word)
        return FALSE;

      entry->generation = walk->generation;
      entry->read_at = walk->read_at;
    }

  guard_witness (self, walk, entry->witness);
  memcpy (value, entry + 1, g_array_get_element_size (self->entries) - sizeof *entry);
  return TRUE;
}

void
sp_place_cache_insert (SpPlaceCache *self,
                       const SpRuntimeWalk *walk,
                       guint64 key,
                       const void *value,
                       guint64 witness)
{
  Entry *entry;

  if (self->entries->len >= MAX_ENTRIES)
    {
      g_array_set_size (self->entries, 0);
      sp_id_map_clear (&self->indices);
    }

  sp_id_map_insert (&self->indices, key, self->entries->len);
  g_array_set_size (self->entries, self->entries->len + 1);
  entry = get_entry (self, self->entries->len - 1);
  guard_witness (self, walk, witness);
  *entry = (Entry){ witness, sp_peek_u64 (walk->memory, witness), walk->generation, walk->read_at };
  memcpy (entry + 1, value, g_array_get_element_size (self->entries) - sizeof *entry);
}
