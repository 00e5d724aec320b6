/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "sources/leaks/sp-address-space-private.h"
#include "sources/leaks/sp-allocation-list-private.h"

/* Finds the blocks of a process to which no chain of pointers leads.
 *
 * It must never call a reachable block unreachable. So it does not list the places where a program
 * may keep pointers: all of its memory is a root, except the blocks themselves and what is known to
 * be stale. Memory that is not understood, such as a block from before the recording, can only hide
 * a leak.
 */

typedef struct
{
  guint64 sp;
  guint64 thread_pointer;
  const guint64 *registers;
  gsize n_registers;
  /* It may be inside the allocator, and have a block that it has not reported yet. */
  gboolean is_anywhere;
} SpSearchThread;

typedef struct
{
  gint32 pid;
  SpAddressSpace *space;
  const SpAllocationTable *table;
  const SpRangeIndex *own_memory; /* the module's, which has a stack for each thread */
  const SpSearchThread *threads;
  guint n_threads;

  /*< private >*/
  SpAllocationList live;
  gsize n_unreached;
  GArray *pending;       /* the indices (guint32) of blocks that are reached and not read yet */
  SpRangeIndex stale;    /* memory that is no root */
  gboolean is_in_module; /* a thread is on one of the module's stacks */
  gboolean has_jemalloc;
  gboolean has_free_lists; /* tcmalloc or mimalloc, whose lists are among the roots */
  gboolean ignores_ends;
} SpSearch;

/* Set the first fields, and zero the rest. Afterwards @live tells which blocks are reached. */
gboolean sp_search_run (SpSearch *self, GError **error);
void sp_search_clear (SpSearch *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpSearch, sp_search_clear)

/* For the search's own parts. */

static inline void
sp_search_reach (SpSearch *self, SpAllocation *block)
{
  guint32 index = block - self->live.blocks;

  if (block->is_reached)
    return;

  block->is_reached = TRUE;
  self->n_unreached--;
  g_array_append_val (self->pending, index);
}

/* Each of these adds to @stale. */
void sp_search_exclude_dead_stacks (SpSearch *self);
void sp_search_exclude_glibc_heap (SpSearch *self);
void sp_search_exclude_other_heaps (SpSearch *self);

/* The size of the thread cache of jemalloc that begins at the page @address, or 0. */
guint64 sp_search_measure_jemalloc_cache (SpSearch *self, guint64 address);
