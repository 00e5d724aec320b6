/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/leaks/sp-search-private.h"

/* Tells the free memory and the bookkeeping of glibc's allocator from the chunks that are in use.
 * A chunk in use that is no known block, such as one from before the recording, stays a root.
 *
 * A heap is a row of chunks. Each begins with two words: the size of the chunk before it if that is
 * free, or else the end of that chunk's data, and its own size with three flags.
 */

#define HEADER_SIZE 16
#define MIN_CHUNK_SIZE 32
#define PREVIOUS_IS_IN_USE 1
#define IS_MAPPED 2
#define FLAGS 7

/* The heaps of other arenas than the main one are aligned to their greatest size. Each begins with
 * the addresses of its arena and of the heap before it, and then its size.
 */
#define HEAP_ALIGNMENT ((guint64) 64 << 20)
#define HEAP_HEADER_SIZE 48
#define OLD_HEAP_HEADER_SIZE 32 /* before glibc 2.35 */
#define ARENA_SIZE 2208

/* An arena has 127 lists of free chunks, of two words each, and 12 more pointers before them. */
#define N_BINS 127
#define SIZE_BEFORE_BINS ((guint64) 12 * 8)

typedef struct
{
  SpSearch *search;
  SpRangeIndex stale;
  SpAllocation *block; /* the first that the walk has not passed */
} Walk;

static guint64
read_word (Walk *self, guint64 address)
{
  return sp_address_space_read_word (self->search->space, address);
}

static void
exclude (Walk *self, guint64 start, guint64 end)
{
  SpRange *last = self->stale.n_ranges > 0 ? &self->stale.ranges[self->stale.n_ranges - 1] : NULL;

  if (last != NULL && last->end == start)
    last->end = end;
  else
    sp_range_index_add (&self->stale, start, end, 0);
}

/* A small free chunk waits in a cache, and still counts as in use. Its first word is then a link to
 * the next one or to none, which is scrambled with its own address.
 */
static gboolean
is_cached (Walk *self, guint64 data)
{
  guint64 next;

  if (!sp_allocation_table_is_freed (self->search->table, data))
    return FALSE;

  next = read_word (self, data) ^ data >> 12;
  return next == 0 ||
         (next % 16 == 0 &&
          sp_range_index_find (sp_address_space_get_data (self->search->space), next) != NULL);
}

/* A program may use all of a chunk, and not only what it has asked for. */
static void
visit_chunk (Walk *self, guint64 chunk, guint64 size, gboolean is_in_use)
{
  const SpAllocationList *live = &self->search->live;
  guint64 data = chunk + HEADER_SIZE, end = chunk + size + 8;
  gboolean is_known = FALSE;

  for (; self->block < live->blocks + live->n_blocks && self->block->start < end; self->block++)
    if (is_in_use && self->block->start == data && self->block->end <= end)
      {
        self->block->end = end;
        is_known = TRUE;
      }
    else
      sp_search_reach (self->search, self->block);

  if (is_known || !is_in_use || is_cached (self, data))
    exclude (self, chunk + 8, end);
}

/* Nothing is excluded unless the chunks fit together from @start to @end. A thread may have been
 * stopped while it changed them, and the memory may be another allocator's.
 */
static void
walk_heap (SpSearch *search, guint64 header, guint64 start, guint64 end)
{
  Walk self = { search, .block = search->live.blocks +
                                 sp_allocation_list_count_up_to (&search->live, start) };
  guint64 chunk = start, word = read_word (&self, start + 8);

  exclude (&self, header, start + 8);

  while ((word & ~FLAGS) >= MIN_CHUNK_SIZE && (word & (IS_MAPPED | 8)) == 0 &&
         (word & ~FLAGS) < end - chunk)
    {
      guint64 size = word & ~FLAGS;

      word = read_word (&self, chunk + size + 8);
      if (!(word & PREVIOUS_IS_IN_USE) && read_word (&self, chunk + size) != size)
        break;

      visit_chunk (&self, chunk, size, word & PREVIOUS_IS_IN_USE);
      chunk += size;
    }

  /* The last chunk is the free rest, or one of the small ones that close a full heap. */
  if (chunk > start &&
      ((word & ~FLAGS) == end - chunk || end - chunk <= MIN_CHUNK_SIZE + HEADER_SIZE))
    {
      exclude (&self, chunk + 8, end);
      for (gsize i = 0; i < self.stale.n_ranges; i++)
        sp_range_index_add (&search->stale, self.stale.ranges[i].start, self.stale.ranges[i].end,
                            0);
    }

  sp_range_index_clear (&self.stale);
}

static void
walk_other_heap (SpSearch *self, guint64 heap, guint64 limit)
{
  guint64 arena = sp_address_space_read_word (self->space, heap),
          header_size = arena % HEAP_ALIGNMENT;
  guint64 size = sp_address_space_read_word (self->space, heap + 16);

  if ((header_size == HEAP_HEADER_SIZE || header_size == OLD_HEAP_HEADER_SIZE) && size > 0 &&
      size % SP_PAGE_SIZE == 0 && size <= limit - heap)
    walk_heap (self, heap, heap + header_size + (arena - header_size == heap ? ARENA_SIZE : 0),
               heap + size);
}

/* The main arena has no symbol. But both words of an empty list point 16 bytes before the first,
 * most lists are empty, and the last always is. Its pointers to free chunks would each point into
 * the end of the block before.
 */
static void
exclude_main_arena (SpSearch *self, const SpRegion *region)
{
  guint64 last = 0;

  for (guint64 at = region->start; at + 16 <= region->end; at += 8)
    if (sp_address_space_read_word (self->space, at) == at - 16 &&
        sp_address_space_read_word (self->space, at + 8) == at - 16)
      last = at;

  if (last >= region->start + (guint64) (N_BINS - 1) * 16 + SIZE_BEFORE_BINS)
    sp_range_index_add (&self->stale, last - (guint64) (N_BINS - 1) * 16 - SIZE_BEFORE_BINS,
                        last + 16, 0);
}

void
sp_search_exclude_glibc_heap (SpSearch *self)
{
  const GArray *regions = sp_address_space_get_regions (self->space);
  guint64 start = 0, end = 0;

  for (guint i = 0; i < regions->len; i++)
    {
      const SpRegion *region = &g_array_index (regions, SpRegion, i);

      if (!region->is_writable)
        continue;

      if (g_str_equal (region->path, "[heap]"))
        {
          start = start ?: region->start;
          end = region->end;
        }
      else if (strstr (region->path, "/libc.so.6") != NULL)
        exclude_main_arena (self, region);
      else if (region->inode == 0)
        for (guint64 heap = (region->start + HEAP_ALIGNMENT - 1) / HEAP_ALIGNMENT * HEAP_ALIGNMENT;
             heap < region->end; heap += HEAP_ALIGNMENT)
          walk_other_heap (self, heap, region->end);
    }

  if (start != 0)
    walk_heap (self, start, start, end);
}
