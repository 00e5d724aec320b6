/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "sources/leaks/sp-allocation-table-private.h"

typedef struct
{
  guint64 start;
  guint64 end : 63;
  guint64 is_reached : 1;
} SpAllocation;

/* The blocks that start within one stretch of addresses. */
typedef struct
{
  guint64 number;
  gsize first;
} SpAllocationGroup;

/* Blocks in order of address. The groups are few enough to stay in the processor's cache. */
typedef struct
{
  SpAllocation *blocks;
  gsize n_blocks;
  SpAllocationGroup *groups; /* followed by one whose @first is @n_blocks */
  gsize n_groups;
} SpAllocationList;

/* Lists the live blocks of @table, or the freed ones whose size is known. Returns FALSE if there is
 * no memory for that.
 */
gboolean
sp_allocation_list_init (SpAllocationList *self, const SpAllocationTable *table, gboolean is_live);
void sp_allocation_list_clear (SpAllocationList *self);

/* How many blocks start at or before @address. */
gsize sp_allocation_list_count_up_to (const SpAllocationList *self, guint64 address);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpAllocationList, sp_allocation_list_clear)
