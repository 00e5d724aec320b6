/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/leaks/sp-search-private.h"

/* jemalloc, tcmalloc and mimalloc keep no sizes beside their blocks, so their free memory is known
 * only from the frees that were recorded. They hold on to the addresses that they once had. Only
 * jemalloc's bookkeeping points to blocks that are in use.
 */

/* jemalloc keeps that in aligned stretches of its own. Each begins with its size, a link, a word of
 * flags, and the address and the size of its unused rest.
 */
#define JEMALLOC_BASE_ALIGNMENT ((guint64) 2 << 20)

/* A thread's cache of free blocks lies between these, and does not clear what it hands out. */
#define JEMALLOC_CACHE_BEGIN G_GUINT64_CONSTANT (0x7a7a7a7a7a7a7a7a)
#define JEMALLOC_CACHE_END G_GUINT64_CONSTANT (0xa7a7a7a7a7a7a7a7)
#define MAX_JEMALLOC_CACHE_SIZE ((guint64) 256 * 1024)

/* The module's frames, and the allocator's below them, take less than this. */
#define HOOK_STACK_SIZE 4096

static void
exclude_jemalloc_base (SpSearch *self)
{
  const SpRangeIndex *data = sp_address_space_get_data (self->space);

  for (const SpRange *range = data->ranges; range < data->ranges + data->n_ranges; range++)
    for (guint64 at = (range->start + JEMALLOC_BASE_ALIGNMENT - 1) / JEMALLOC_BASE_ALIGNMENT *
                      JEMALLOC_BASE_ALIGNMENT;
         at < range->end; at += JEMALLOC_BASE_ALIGNMENT)
      {
        const guint64 *words = sp_address_space_read_page (self->space, at);

        if (words != NULL && words[0] > 0 && words[0] % JEMALLOC_BASE_ALIGNMENT == 0 &&
            words[1] % JEMALLOC_BASE_ALIGNMENT == 0 && words[4] < words[0] &&
            words[3] + words[4] == at + words[0])
          {
            sp_range_index_add (&self->stale, at, at + words[0], 0);
            self->has_jemalloc = TRUE;
          }
      }
}

guint64
sp_search_measure_jemalloc_cache (SpSearch *self, guint64 address)
{
  if (sp_address_space_read_word (self->space, address) != JEMALLOC_CACHE_BEGIN)
    return 0;

  for (guint64 size = 8; size < MAX_JEMALLOC_CACHE_SIZE; size += 8)
    {
      guint64 word = sp_address_space_read_word (self->space, address + size);

      if (word == JEMALLOC_CACHE_END)
        return size;
      if (word % 8 != 0 || word > SP_ADDRESS_MASK)
        break;
    }

  return 0;
}

static gboolean
has_allocator_library (SpSearch *self)
{
  const GArray *regions = sp_address_space_get_regions (self->space);

  for (guint i = 0; i < regions->len; i++)
    {
      const char *path = g_array_index (regions, SpRegion, i).path;

      if (strstr (path, "/libtcmalloc") != NULL || strstr (path, "/libmimalloc") != NULL)
        return TRUE;
    }

  return FALSE;
}

/* A program may use a block up to its size class, of which there are four between powers of two. */
static guint64
get_usable_end (const SpAllocation *block)
{
  guint64 size = block->end - block->start;
  guint64 step = size <= 8 ? 8 : MAX (16, (guint64) 1 << (g_bit_storage (size - 1) - 3));

  return block->start + (size + step - 1) / step * step;
}

/* Marks the freed block at @address as one that may be in use again. */
static void
revive (SpAllocationList *freed, guint64 address)
{
  gsize n = sp_allocation_list_count_up_to (freed, address);

  if (n > 0 && freed->blocks[n - 1].start == address)
    freed->blocks[n - 1].is_reached = TRUE;
}

/* realloc() may have moved pointers to a block that its thread has not reported yet. */
static void
revive_unreported (SpSearch *self, SpAllocationList *freed)
{
  for (const SpSearchThread *thread = self->threads; thread < self->threads + self->n_threads;
       thread++)
    {
      for (gsize i = 0; i < thread->n_registers; i++)
        revive (freed, thread->registers[i]);
      for (guint64 at = 0; thread->is_anywhere && at < HOOK_STACK_SIZE; at += 8)
        revive (freed, sp_address_space_read_word (self->space, thread->sp + at));
    }
}

static gboolean
is_still_free (SpSearch *self, const SpAllocation *block)
{
  const SpRegion *region = sp_address_space_find_region (self->space, block->start);
  gsize n_before = sp_allocation_list_count_up_to (&self->live, block->end - 1);

  /* glibc unmaps a large block, which begins 16 bytes into a page, and anything may come there. */
  return !block->is_reached && region != NULL && region->inode == 0 && block->end <= region->end &&
         (block->start % SP_PAGE_SIZE != 16 || block->end - block->start < SP_PAGE_SIZE) &&
         (n_before == 0 || get_usable_end (&self->live.blocks[n_before - 1]) <= block->start) &&
         sp_allocation_list_count_up_to (&self->live, region->start - 1) <
             sp_allocation_list_count_up_to (&self->live, region->end - 1);
}

void
sp_search_exclude_other_heaps (SpSearch *self)
{
  g_auto (SpAllocationList) freed = { 0 };
  guint64 start = 0, end = 0, usable_end = 0, revived_end = 0;

  exclude_jemalloc_base (self);
  self->has_free_lists = has_allocator_library (self);

  /* The block that such a thread is about to report could be any. */
  if (self->is_in_module || !(self->has_jemalloc || self->has_free_lists) ||
      !sp_allocation_list_init (&freed, self->table, FALSE))
    return;

  revive_unreported (self, &freed);

  /* Neighbours make one range. Older blocks of other sizes may overlap one that is in use again. */
  for (SpAllocation *block = freed.blocks; block < freed.blocks + freed.n_blocks; block++)
    {
      if (block->is_reached)
        {
          revived_end = MAX (revived_end, get_usable_end (block));
          end = usable_end = MIN (end, block->start);
        }

      if (block->start < revived_end || !is_still_free (self, block))
        continue;

      if (block->start > end && block->start != usable_end)
        {
          sp_range_index_add (&self->stale, start, end, 0);
          start = block->start;
        }

      end = MAX (end, (guint64) block->end);
      usable_end = get_usable_end (block);
    }

  sp_range_index_add (&self->stale, start, end, 0);
}
