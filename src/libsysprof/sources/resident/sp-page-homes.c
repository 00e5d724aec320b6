/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* A sample's registers point to where it is at work. That tells whose pages are where the times of
 * samples cannot: huge pages come too fast, and a sample may follow pages that other code touched.
 */

#include "sources/resident/sp-page-owners-state-private.h"

/* Registers point to stacks and to small tables at any time. */
#define MIN_HOME_SIZE (KIB * KIB)
#define MIN_HUGE_GROWTH (4 * KIB * KIB)

const Chunk *
sp_page_owners_find_home (const SpPageOwners *self, guint64 address)
{
  guint64 key = sp_chunk_make_key (address / getpagesize (), SP_PAGES_ANONYMOUS);

  return address != 0 && self->chunks->len > 0
             ? bsearch (&key, self->chunks->data, self->chunks->len, sizeof (Chunk),
                        sp_chunk_compare)
             : NULL;
}

static guint64
get_register (const SpTouch *sample, guint number)
{
  return sample->registers.known >> number & 1 ? sample->registers.values[number] : 0;
}

static gboolean
lacks_owner (const Chunk *chunk)
{
  return chunk->state != SETTLED && sp_chunk_get_kind (chunk->key) == SP_PAGES_ANONYMOUS;
}

static gboolean
passes (const Chunk *chunk, SpMappingFilter filter)
{
  if (filter == SP_MAPPINGS_GROWING)
    return chunk->state == NEW || (chunk->state == WAITING && chunk->is_huge);

  if (filter == SP_MAPPINGS_OF_HUGE_PAGES)
    return chunk->is_huge;

  return filter == SP_MAPPINGS_LARGE || chunk->is_small;
}

GHashTable *
sp_page_owners_list_mappings (const SpPageOwners *self, SpMappingFilter filter)
{
  GHashTable *mappings = g_hash_table_new (NULL, NULL);
  guint64 mapping = 0;
  gint64 bytes = 0;

  for (guint i = 0; i < self->chunks->len; i++)
    {
      const Chunk *chunk = &g_array_index (self->chunks, Chunk, i);

      if (sp_chunk_get_kind (chunk->key) != SP_PAGES_ANONYMOUS || !passes (chunk, filter))
        continue;

      bytes = (chunk->mapping == mapping ? bytes : 0) + count_bytes (chunk->pages);
      mapping = chunk->mapping;
      if (bytes >= (filter == SP_MAPPINGS_OF_SMALL_PAGES ? 2 * MIN_HUGE_GROWTH : MIN_HOME_SIZE))
        g_hash_table_add (mappings, GSIZE_TO_POINTER (mapping));
    }

  return mappings;
}

/* The value of the registers that point into one of @mappings: to its start if @at_start is set,
 * and else further in. 0 if there is none, or if they point into several.
 */
static guint64
find_pointer (const SpPageOwners *self,
              const SpTouch *sample,
              GHashTable *mappings,
              gboolean at_start)
{
  guint64 address = 0, mapping = 0;

  for (guint i = 0; i < SP_N_REGISTERS; i++)
    {
      guint64 value = get_register (sample, i);
      const Chunk *chunk = sp_page_owners_find_home (self, value);

      if (chunk == NULL || !g_hash_table_contains (mappings, GSIZE_TO_POINTER (chunk->mapping)) ||
          (value <= chunk->mapping) != at_start)
        continue;

      if (address != 0 && chunk->mapping != mapping)
        return 0;

      address = value;
      mapping = chunk->mapping;
    }

  return address;
}

/* The start of one mapping is often the end of the one that is being filled. So it counts only if
 * no other code is known to have filled it.
 */
guint64
sp_page_owners_guess_address (const SpPageOwners *self, const SpTouch *sample, GHashTable *mappings)
{
  guint64 address = find_pointer (self, sample, mappings, FALSE);
  gboolean has_owner = FALSE;
  const Chunk *home;

  if (address != 0 || (address = find_pointer (self, sample, mappings, TRUE)) == 0)
    return address;

  home = sp_page_owners_find_home (self, address);
  for (const Chunk *chunk = home;
       chunk < (Chunk *) self->chunks->data + self->chunks->len && chunk->mapping == home->mapping;
       chunk++)
    if (chunk->touch != NULL && get_toucher (chunk->touch) == get_toucher (sample))
      return address;
    else
      has_owner |= chunk->touch != NULL;

  return has_owner ? 0 : address;
}

static gboolean
is_new_and_whole (const Chunk *chunk)
{
  return chunk->state == NEW && chunk->pages == G_MAXUINT64 &&
         sp_chunk_get_kind (chunk->key) == SP_PAGES_ANONYMOUS;
}

void
sp_page_owners_mark_huge_pages (SpPageOwners *self, gint64 faulted)
{
  Chunk *chunks = (Chunk *) self->chunks->data;
  gint64 all_added = 0;

  for (guint i = 0; i < self->chunks->len; i++)
    all_added += is_new_and_whole (&chunks[i]) ? count_bytes (G_MAXUINT64) : 0;
  for (guint i = 0; i < self->chunks->len && all_added <= faulted + MIN_HUGE_GROWTH; i++)
    chunks[i].is_small |= is_new_and_whole (&chunks[i]);

  for (guint first = 0, end; first < self->chunks->len; first = end)
    {
      gint64 added = 0;

      for (end = first; end < self->chunks->len && chunks[end].mapping == chunks[first].mapping;
           end++)
        added += is_new_and_whole (&chunks[end]) ? count_bytes (G_MAXUINT64) : 0;

      for (guint i = first; i < end && added > faulted + MIN_HUGE_GROWTH; i++)
        chunks[i].is_huge |= is_new_and_whole (&chunks[i]);
    }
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

/* Memory is mostly filled upwards, so a chunk goes to the nearest of @touches at or below it. */
static void
deal_mapping (SpPageOwners *self, guint64 mapping, const GPtrArray *touches, gboolean only_huge)
{
  SpTouch *const *touch = (SpTouch *const *) touches->pdata;
  guint at = 0;

  for (guint i = 0; touches->len > 0 && i < self->chunks->len; i++)
    {
      Chunk *chunk = &g_array_index (self->chunks, Chunk, i);

      if (!lacks_owner (chunk) || chunk->mapping != mapping || (only_huge && !chunk->is_huge))
        continue;

      while (at + 1 < touches->len && sp_chunk_make_key (touch[at + 1]->address / getpagesize (),
                                                         SP_PAGES_ANONYMOUS) <= chunk->key)
        at++;
      give (chunk, touch[at], SP_NO_STACK_NOT_SAMPLED);
    }
}

/* The ends of a block of huge pages are small ones, and a few huge ones between two readings look
 * small too. They go with the others while the code that took those is still at work there alone.
 */
static void
deal_ends (SpPageOwners *self, guint64 mapping, GPtrArray *touches)
{
  const SpTouch *owner = sp_page_owners_find_huge_owner (self, mapping);
  gboolean is_at_work = FALSE;

  for (guint i = touches->len; owner != NULL && i-- > 0;)
    {
      const SpTouch *touch = touches->pdata[i];
      gboolean is_alike = get_toucher (touch) == get_toucher (owner);

      if (touch->kind == SP_TOUCH_ADDRESS || (!is_alike && touch->kind != SP_TOUCH_AMID_FAULTS))
        return;

      if (is_alike)
        is_at_work |= touch->time > self->last.time - MIN_PAUSE_NS;
      else
        g_ptr_array_remove_index (touches, i);
    }

  if (is_at_work)
    deal_mapping (self, mapping, touches, FALSE);
}

void
sp_page_owners_deal_huge_pages (SpPageOwners *self, gint64 time, const Group *faults)
{
  g_autoptr (GHashTable) growing = sp_page_owners_list_mappings (self, SP_MAPPINGS_GROWING);
  g_autoptr (GHashTable) large = sp_page_owners_list_mappings (self, SP_MAPPINGS_LARGE);
  g_autoptr (GHashTable) huge = sp_page_owners_list_mappings (self, SP_MAPPINGS_OF_HUGE_PAGES);

  for (guint i = 0; i < self->touches->len; i++)
    {
      SpTouch *touch = self->touches->pdata[i];

      if (touch->kind != SP_TOUCH_ADDRESS && touch->kind != SP_TOUCH_STORE && touch->time <= time)
        touch->address = sp_page_owners_guess_address (self, touch, growing)
                             ?: sp_page_owners_guess_address (self, touch, large);
    }

  for (guint i = 0; i < self->chunks->len; i++)
    {
      const Chunk *chunk = &g_array_index (self->chunks, Chunk, i);
      g_autoptr (GPtrArray) touches = NULL;

      if (!lacks_owner (chunk) || !g_hash_table_remove (huge, GSIZE_TO_POINTER (chunk->mapping)))
        continue;

      touches = list_candidates (self, chunk->mapping, time, faults);
      deal_mapping (self, chunk->mapping, touches, TRUE);
      deal_ends (self, chunk->mapping, touches);
    }
}

GHashTable *
sp_page_owners_list_visitors (const SpPageOwners *self, const Group *group)
{
  GHashTable *visitors = g_hash_table_new (NULL, NULL);
  const SpTouch *previous = NULL;

  for (guint i = 0; i < self->chunks->len; i++)
    {
      const Chunk *chunk = &g_array_index (self->chunks, Chunk, i);

      if (chunk->touch != NULL && chunk->touch != previous &&
          is_in_mapping (self, previous = chunk->touch, chunk->mapping))
        g_hash_table_insert (visitors, GSIZE_TO_POINTER (chunk->mapping), NULL);
    }

  for (guint i = 0; i < group->touches->len; i++)
    {
      SpTouch *touch = group->touches->pdata[i];
      const Chunk *home = sp_page_owners_find_home (self, touch->address);

      if (home != NULL)
        g_hash_table_insert (visitors, GSIZE_TO_POINTER (home->mapping), touch);
    }

  return visitors;
}

static gboolean
points_into (const SpPageOwners *self, const SpTouch *sample, guint64 mapping)
{
  for (guint i = 0; i < SP_N_REGISTERS; i++)
    {
      const Chunk *home = sp_page_owners_find_home (self, get_register (sample, i));

      if (home != NULL && home->mapping == mapping)
        return TRUE;
    }

  return FALSE;
}

/* An instruction can fault only at an address that its registers give. They need not point into
 * the mapping for that, so this counts against @touch only where others' do.
 */
SpTouch *
sp_page_owners_choose_visitor (const SpPageOwners *self,
                               GHashTable *visitors,
                               SpTouch *touch,
                               const Chunk *chunk)
{
  const Chunk *home = sp_page_owners_find_home (self, touch->address);
  gpointer visitor;

  if (chunk->is_huge && home != NULL && home->mapping != chunk->mapping)
    return NULL;

  return (touch->kind == SP_TOUCH_AFTER_FAULT || touch->kind == SP_TOUCH_STORE) &&
                 g_hash_table_lookup_extended (visitors, GSIZE_TO_POINTER (chunk->mapping), NULL,
                                               &visitor) &&
                 !points_into (self, touch, chunk->mapping)
             ? visitor
             : touch;
}
