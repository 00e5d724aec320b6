/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Huge pages come too fast for the times of samples to tell whose they are. But they never share a
 * mapping with pages that must stay small, and a sample's registers point to where it is at work.
 */

#include "sources/resident/sp-page-owners-state-private.h"

/* Registers point to stacks and to small tables at any time. */
#define MIN_HOME_SIZE (KIB * KIB)

const Chunk *
sp_page_owners_find_home (const SpPageOwners *self, guint64 address)
{
  guint64 key = sp_chunk_make_key (address / getpagesize (), SP_PAGES_ANONYMOUS);

  return address != 0 && self->chunks->len > 0
             ? bsearch (&key, self->chunks->data, self->chunks->len, sizeof (Chunk),
                        sp_chunk_compare)
             : NULL;
}

GHashTable *
sp_page_owners_list_mappings (const SpPageOwners *self, gboolean must_grow)
{
  GHashTable *mappings = g_hash_table_new (NULL, NULL);
  guint64 mapping = 0;
  gint64 bytes = 0;

  for (guint i = 0; i < self->chunks->len; i++)
    {
      const Chunk *chunk = &g_array_index (self->chunks, Chunk, i);

      if (sp_chunk_get_kind (chunk->key) != SP_PAGES_ANONYMOUS ||
          (must_grow && chunk->state != NEW && !(chunk->state == WAITING && chunk->is_huge)))
        continue;

      bytes = (chunk->mapping == mapping ? bytes : 0) + count_bytes (chunk->pages);
      mapping = chunk->mapping;
      if (bytes >= MIN_HOME_SIZE)
        g_hash_table_add (mappings, GSIZE_TO_POINTER (mapping));
    }

  return mappings;
}

guint64
sp_page_owners_guess_address (const SpPageOwners *self, const SpTouch *sample, GHashTable *mappings)
{
  guint64 address = 0, mapping = 0;

  for (guint i = 0; i < SP_N_REGISTERS; i++)
    {
      guint64 value = sample->registers.known >> i & 1 ? sample->registers.values[i] : 0;
      const Chunk *chunk = sp_page_owners_find_home (self, value);

      if (chunk == NULL || !g_hash_table_contains (mappings, GSIZE_TO_POINTER (chunk->mapping)))
        continue;

      if (address != 0 && chunk->mapping != mapping)
        return 0;

      address = value;
      mapping = chunk->mapping;
    }

  return address;
}

SpTouch *
sp_page_owners_find_huge_owner (const SpPageOwners *self, guint64 mapping)
{
  SpTouch *latest = NULL;

  for (guint i = 0; i < self->chunks->len; i++)
    {
      const Chunk *chunk = &g_array_index (self->chunks, Chunk, i);

      if (chunk->is_huge && chunk->touch != NULL && (mapping == 0 || chunk->mapping == mapping) &&
          chunk->touch->time > (latest != NULL ? latest->time : self->paused_at))
        latest = chunk->touch;
    }

  return latest;
}

static gboolean
is_in_mapping (const SpPageOwners *self, const SpTouch *touch, guint64 mapping)
{
  const Chunk *home = sp_page_owners_find_home (self, touch->address);

  return home != NULL && home->mapping == mapping;
}

static int
compare_addresses (gconstpointer a, gconstpointer b)
{
  const SpTouch *left = *(SpTouch *const *) a, *right = *(SpTouch *const *) b;

  return (left->address > right->address) - (left->address < right->address);
}

/* References to the touches that may own the new huge pages of @mapping, by address. */
static GPtrArray *
list_candidates (const SpPageOwners *self, guint64 mapping, gint64 time, const Group *faults)
{
  GPtrArray *touches = g_ptr_array_new_with_free_func ((GDestroyNotify) sp_touch_unref);
  SpTouch *earlier = sp_page_owners_find_huge_owner (self, mapping);

  for (guint i = 0; i < self->touches->len; i++)
    if (is_in_mapping (self, self->touches->pdata[i], mapping) &&
        sp_page_owners_needs_sample (self, i, time))
      g_ptr_array_add (touches, sp_touch_ref (self->touches->pdata[i]));

  for (guint i = 0; i < faults->touches->len; i++)
    if (is_in_mapping (self, faults->touches->pdata[i], mapping))
      g_ptr_array_add (touches, sp_touch_ref (faults->touches->pdata[i]));

  if (earlier != NULL && (touches->len == 0 || is_in_mapping (self, earlier, mapping)))
    g_ptr_array_insert (touches, 0, sp_touch_ref (earlier));

  g_ptr_array_sort (touches, compare_addresses);
  return touches;
}

/* Memory is mostly filled upwards, so a chunk goes to the nearest touch at or below it. */
static void
deal_mapping (SpPageOwners *self, guint64 mapping, gint64 time, const Group *faults)
{
  g_autoptr (GPtrArray) touches = list_candidates (self, mapping, time, faults);
  SpTouch *const *touch = (SpTouch *const *) touches->pdata;
  guint at = 0;

  for (guint i = 0; touches->len > 0 && i < self->chunks->len; i++)
    {
      Chunk *chunk = &g_array_index (self->chunks, Chunk, i);

      if (!chunk->is_huge || chunk->state == SETTLED || chunk->mapping != mapping)
        continue;

      while (at + 1 < touches->len && sp_chunk_make_key (touch[at + 1]->address / getpagesize (),
                                                         SP_PAGES_ANONYMOUS) <= chunk->key)
        at++;
      give (chunk, touch[at], SP_NO_STACK_NOT_SAMPLED);
    }
}

void
sp_page_owners_deal_huge_pages (SpPageOwners *self, gint64 time, const Group *faults)
{
  g_autoptr (GHashTable) growing = sp_page_owners_list_mappings (self, TRUE);
  g_autoptr (GHashTable) large = sp_page_owners_list_mappings (self, FALSE);
  guint64 mapping = 0;

  for (guint i = 0; i < self->touches->len; i++)
    {
      SpTouch *touch = self->touches->pdata[i];

      if (touch->kind != SP_TOUCH_ADDRESS && touch->time <= time)
        touch->address = sp_page_owners_guess_address (self, touch, growing)
                             ?: sp_page_owners_guess_address (self, touch, large);
    }

  for (guint i = 0; i < self->chunks->len; i++)
    {
      const Chunk *chunk = &g_array_index (self->chunks, Chunk, i);

      if (chunk->is_huge && chunk->state != SETTLED && chunk->mapping != mapping)
        deal_mapping (self, mapping = chunk->mapping, time, faults);
    }
}
