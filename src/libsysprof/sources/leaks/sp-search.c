/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/leaks/sp-search-private.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "base/sp-regular-file-private.h"
#include "process/sp-procfs-private.h"

/* A pointer to any byte of a block counts, and so does one just past its end. Programs keep tags in
 * the bits that no address has.
 */
static inline void
follow (SpSearch *self, guint64 word)
{
  const SpAllocationList *live = &self->live;
  guint64 address = word & SP_ADDRESS_MASK, low = live->blocks->start;
  SpAllocation *block;

  if (address - low > live->blocks[live->n_blocks - 1].end - low)
    return;

  block = &live->blocks[sp_allocation_list_count_up_to (live, address) - 1];
  if (address < block->end ||
      (address == block->end && (!self->ignores_ends || block->end - block->start <= 8)))
    sp_search_reach (self, block);
}

/* Follows the aligned words from @start up to @end, which lie in one page. */
static void
follow_in_page (SpSearch *self, guint64 start, guint64 end)
{
  const guint64 *page = sp_address_space_read_page (self->space, start);

  for (guint64 at = (start + 7) / 8 * 8; page != NULL && at + 8 <= end; at += 8)
    follow (self, page[at % SP_PAGE_SIZE / 8]);
}

static inline guint64
get_page_end (guint64 address)
{
  return (address / SP_PAGE_SIZE + 1) * SP_PAGE_SIZE;
}

/* A large block may be nearly all untouched, and its size is only what the program claims. */
static void
read_block (SpSearch *self, guint64 start, guint64 end)
{
  const SpRangeIndex *data = sp_address_space_get_data (self->space);

  if (end <= get_page_end (start))
    {
      follow_in_page (self, start, end);
      return;
    }

  for (gsize i = MAX (sp_range_index_count_up_to (data, start), 1) - 1;
       i < data->n_ranges && data->ranges[i].start < end; i++)
    for (guint64 at = MAX (start, data->ranges[i].start); at < MIN (end, data->ranges[i].end);
         at = get_page_end (at))
      follow_in_page (self, at, MIN (end, get_page_end (at)));
}

/* Reading in rounds keeps to the order in which a program has filled its arrays, which is mostly
 * that of the addresses.
 */
static void
read_pending_blocks (SpSearch *self)
{
  g_autoptr (GArray) round = g_array_new (FALSE, FALSE, sizeof (guint32));

  while (self->pending->len > 0 && self->n_unreached > 0)
    {
      GArray *next = g_array_set_size (round, 0);

      round = self->pending;
      self->pending = next;
      for (guint i = 0; i < round->len && self->n_unreached > 0; i++)
        {
          const SpAllocation *block = &self->live.blocks[g_array_index (round, guint32, i)];

          /* A program may use the rest of the last word, and no root has that word. */
          read_block (self, block->start, ((guint64) block->end + 7) / 8 * 8);
        }
    }
}

/* Returns the end of the block or the stale memory at @address, or else @address. In that case
 * @limit is lowered to where the next of them begins.
 */
static guint64
skip_to_root (const SpSearch *self, guint64 address, guint64 *limit)
{
  gsize n_stale = sp_range_index_count_up_to (&self->stale, address), n_blocks;

  if (n_stale > 0 && self->stale.ranges[n_stale - 1].reach > address)
    return self->stale.ranges[n_stale - 1].reach;

  n_blocks = sp_allocation_list_count_up_to (&self->live, address);
  if (n_blocks > 0 && self->live.blocks[n_blocks - 1].end > address)
    return self->live.blocks[n_blocks - 1].end;

  if (n_stale < self->stale.n_ranges)
    *limit = MIN (*limit, self->stale.ranges[n_stale].start);
  if (n_blocks < self->live.n_blocks)
    *limit = MIN (*limit, self->live.blocks[n_blocks].start);
  return address;
}

static void
read_roots (SpSearch *self, const SpRange *range)
{
  for (guint64 at = range->start; at < range->end && self->n_unreached > 0;)
    {
      guint64 limit = get_page_end (at), next = skip_to_root (self, at, &limit);

      if (next == at && self->has_jemalloc && at % SP_PAGE_SIZE == 0)
        next += sp_search_measure_jemalloc_cache (self, at);
      if (next == at)
        follow_in_page (self, at, next = limit);
      at = next;
    }
}

/* An event loop may leave its only pointer to a connection with the kernel, which gives it back
 * with each event.
 */
static gboolean
follow_epoll_data (SpSearch *self, GError **error)
{
  gint32 tid = sp_procfs_find_living_thread (self->pid);
  g_autofree char *folder = g_strdup_printf ("/proc/%d/fd", tid);
  g_autoptr (GDir) dir = g_dir_open (folder, 0, NULL);
  const char *name;

  while (dir != NULL && (name = g_dir_read_name (dir)) != NULL)
    {
      g_autofree char *link = g_build_filename (folder, name, NULL);
      g_autofree char *target = g_file_read_link (link, NULL);
      g_autofree char *path = NULL;
      g_autofree char *text = NULL;

      if (g_strcmp0 (target, "anon_inode:[eventpoll]") != 0)
        continue;

      path = g_strdup_printf ("/proc/%d/fdinfo/%s", tid, name);
      if (!g_file_get_contents (path, &text, NULL, error))
        return FALSE;

      for (char *at = text; (at = strstr (at, " data:")) != NULL;)
        follow (self, g_ascii_strtoull (at + strlen (" data:"), &at, 16));
    }

  return dir != NULL || sp_set_errno_error (error, EACCES, "its descriptors cannot be listed");
}

/* Blocks overlap if one allocator takes its memory from another. Which one a pointer means is then
 * not known.
 */
static void
reach_overlapping_blocks (SpSearch *self)
{
  SpAllocation *furthest = self->live.blocks;

  for (SpAllocation *block = furthest + 1; block < self->live.blocks + self->live.n_blocks; block++)
    {
      if (block->start < furthest->end)
        {
          sp_search_reach (self, furthest);
          sp_search_reach (self, block);
        }

      if (block->end >= furthest->end)
        furthest = block;
    }
}

gboolean
sp_search_run (SpSearch *self, GError **error)
{
  const SpRangeIndex *data = sp_address_space_get_data (self->space);

  self->pending = g_array_new (FALSE, FALSE, sizeof (guint32));
  if (self->table->has_failed || !sp_allocation_list_init (&self->live, self->table, TRUE))
    return sp_set_errno_error (error, ENOMEM, "its blocks cannot be listed");
  if ((self->n_unreached = self->live.n_blocks) == 0)
    return TRUE;

  sp_search_exclude_dead_stacks (self);
  sp_search_exclude_glibc_heap (self);
  sp_search_exclude_other_heaps (self);
  sp_range_index_sort (&self->stale);
  reach_overlapping_blocks (self);

  for (const SpSearchThread *thread = self->threads; thread < self->threads + self->n_threads;
       thread++)
    for (gsize i = 0; i < thread->n_registers; i++)
      follow (self, thread->registers[i]);

  /* A list of free blocks begins at the end of the last one that was handed out. */
  self->ignores_ends = self->has_free_lists;
  for (gsize i = 0; i < data->n_ranges; i++)
    read_roots (self, &data->ranges[i]);
  self->ignores_ends = FALSE;
  read_pending_blocks (self);

  if (self->n_unreached > 0 && !follow_epoll_data (self, error))
    return FALSE;
  read_pending_blocks (self);

  return sp_address_space_is_intact (self->space) ||
         sp_set_errno_error (error, EIO, "some of its memory cannot be read");
}

void
sp_search_clear (SpSearch *self)
{
  sp_allocation_list_clear (&self->live);
  g_clear_pointer (&self->pending, g_array_unref);
  sp_range_index_clear (&self->stale);
}
