/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "base/sp-id-map-private.h"

typedef struct
{
  guint32 caller; /* lower than the stack's own id, or SP_ID_NONE */
  guint32 item;
} SpStack;

/* Interns stacks of 32-bit items as a tree of prefixes. All zeroes is an empty table.
 *
 * A new stack usually adds several consecutive nodes, each the callee of the one before. A lookup
 * finds those by checking the node right after the caller, so only the nodes where a stack branches
 * off are in the index.
 */
typedef struct
{
  SpStack *stacks;
  guint32 n_stacks;
  guint32 capacity;
  SpIdMap branches;
  gboolean overflowed; /* out of ids or memory; new stacks get id 0 */
} SpStackTable;

void sp_stack_table_clear (SpStackTable *self);

/* Frees the memory that is needed only for adding stacks. */
void sp_stack_table_seal (SpStackTable *self);

/* Adds a stack that is not in the table. */
guint32 sp_stack_table_append (SpStackTable *self, guint32 caller, guint32 item);

/* The same, for a table in which nothing will be looked up. */
guint32 sp_stack_table_append_unindexed (SpStackTable *self, guint32 caller, guint32 item);

static inline gboolean
sp_stack_table_is_next (const SpStackTable *self, guint32 caller, guint32 item)
{
  guint32 next = caller + 1; /* SP_ID_NONE wraps to 0 */

  return next < self->n_stacks && self->stacks[next].item == item &&
         self->stacks[next].caller == caller;
}

/* The stack that is @caller and then @item, or SP_ID_NONE. */
static inline guint32
sp_stack_table_lookup (const SpStackTable *self, guint32 caller, guint32 item)
{
  if (sp_stack_table_is_next (self, caller, item))
    return caller + 1;

  /* The newest stack has no callees yet. */
  if (caller + 1 == self->n_stacks)
    return SP_ID_NONE;

  return sp_id_map_lookup (&self->branches, (guint64) caller << 32 | item);
}

static inline guint32
sp_stack_table_push (SpStackTable *self, guint32 caller, guint32 item)
{
  guint32 stack = sp_stack_table_lookup (self, caller, item);

  return stack != SP_ID_NONE ? stack : sp_stack_table_append (self, caller, item);
}

/* Begins to fetch the memory that a lookup will need. */
static inline __attribute__ ((always_inline)) void
sp_stack_table_prefetch (const SpStackTable *self, guint32 caller, guint32 item)
{
  __builtin_prefetch (self->stacks + (guint32) (caller + 1));
  sp_id_map_prefetch (&self->branches, (guint64) caller << 32 | item);
}

/* Items that are still to be pushed on a stack, the last one first. */
typedef struct
{
  const guint32 *items;
  guint32 n_items;
  guint32 stack;
} SpStackWalk;

/* Pushes all items of @walks. In a large table nearly every branch is a cache miss, so the walks
 * are interleaved, which overlaps their cache misses.
 */
void sp_stack_table_walk (SpStackTable *self, SpStackWalk *walks, guint n_walks);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpStackTable, sp_stack_table_clear)
