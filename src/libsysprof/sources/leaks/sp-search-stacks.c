/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/leaks/sp-search-private.h"

/* The bytes below the stack pointer that a function may use without moving it. */
#ifdef __x86_64__
#define RED_ZONE 128
#else
#define RED_ZONE 0
#endif

#define MAX_GUARD_SIZE ((guint64) 128 * 1024)

/* glibc puts the descriptor of a thread at the top of its stack, with this alignment. */
#define DESCRIPTOR_ALIGNMENT 64

static gboolean
holds (const SpRegion *region, guint64 address)
{
  return address >= region->start && address < region->end;
}

static gboolean
follows_guard (const SpRegion *region)
{
  const SpRegion *guard = region - 1;

  return region->path[0] == 0 && region->is_writable && !guard->is_accessible &&
         guard->end == region->start && guard->end - guard->start <= MAX_GUARD_SIZE;
}

/* glibc keeps the stack of an ended thread for the next one. Only the descriptor at its top is
 * still in use. On x86-64 that has its own address in its first and third words.
 */
static void
exclude_unused_stack (SpSearch *self, const SpRegion *region)
{
  for (guint64 at = region->end - SP_PAGE_SIZE; at < region->end; at += DESCRIPTOR_ALIGNMENT)
    if (sp_address_space_read_word (self->space, at) == at &&
        sp_address_space_read_word (self->space, at + 16) == at)
      sp_range_index_add (&self->stale, region->start, at, 0);
}

/* While a thread is on the module's stack, its registers are kept nowhere else. */
static void
exclude_own_memory (SpSearch *self, const SpRange *range)
{
  for (guint i = 0; i < self->n_threads; i++)
    if (self->threads[i].sp >= range->start && self->threads[i].sp < range->end)
      {
        self->is_in_module = TRUE;
        return;
      }

  sp_range_index_add (&self->stale, range->start, range->end, 0);
}

/* Other stacks than those that threads were started with may lie side by side, so nothing is known
 * of the memory below their stack pointers.
 */
void
sp_search_exclude_dead_stacks (SpSearch *self)
{
  const GArray *regions = sp_address_space_get_regions (self->space);

  for (gsize i = 0; i < self->own_memory->n_ranges; i++)
    exclude_own_memory (self, &self->own_memory->ranges[i]);

  for (guint i = 1; i < regions->len; i++)
    {
      const SpRegion *region = &g_array_index (regions, SpRegion, i);
      gboolean is_main = g_str_equal (region->path, "[stack]"), is_owned = is_main;
      guint64 sp = 0;
      guint n_users = 0;

      if (!is_main && !follows_guard (region))
        continue;

      for (const SpSearchThread *thread = self->threads; thread < self->threads + self->n_threads;
           thread++)
        {
          is_owned |= holds (region, thread->thread_pointer);
          n_users += holds (region, thread->sp) || holds (region, thread->thread_pointer);
          sp = holds (region, thread->sp) ? thread->sp : sp;
        }

      if (is_owned && n_users == 1 && sp != 0)
        sp_range_index_add (&self->stale, region->start, sp - RED_ZONE, 0);
      else if (!is_main && n_users == 0)
        exclude_unused_stack (self, region);
    }
}
