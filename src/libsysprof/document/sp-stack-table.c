/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "document/sp-stack-table-private.h"

#include "base/sp-huge-pages-private.h"

#define MIN_CAPACITY 64
#define MAX_CAPACITY (1U << 31)

void
sp_stack_table_clear (SpStackTable *self)
{
  sp_id_map_clear (&self->branches);
  g_free (self->stacks);
  *self = (SpStackTable){ 0 };
}

void
sp_stack_table_seal (SpStackTable *self)
{
  sp_id_map_clear (&self->branches);
  self->stacks = g_renew (SpStack, self->stacks, self->n_stacks);
  self->capacity = self->n_stacks;
}

static gboolean
grow (SpStackTable *self)
{
  guint32 capacity = MAX (MIN_CAPACITY, self->capacity * 2);
  SpStack *stacks = NULL;

  if (self->capacity < MAX_CAPACITY && !self->overflowed)
    stacks = g_try_renew (SpStack, self->stacks, capacity);

  if (stacks == NULL)
    {
      self->overflowed = TRUE;
      return FALSE;
    }

  self->stacks = sp_prefer_huge_pages (stacks, capacity * sizeof (SpStack));
  self->capacity = capacity;
  return TRUE;
}

guint32
sp_stack_table_append_unindexed (SpStackTable *self, guint32 caller, guint32 item)
{
  if (G_UNLIKELY (self->n_stacks == self->capacity) && !grow (self))
    return 0;

  self->stacks[self->n_stacks] = (SpStack){ caller, item };
  return self->n_stacks++;
}

guint32
sp_stack_table_append (SpStackTable *self, guint32 caller, guint32 item)
{
  guint32 stack = sp_stack_table_append_unindexed (self, caller, item);

  if (stack != caller + 1 && !self->overflowed)
    sp_id_map_insert (&self->branches, (guint64) caller << 32 | item, stack);

  return stack;
}

/* Advances @walk until its next step would probably miss the cache. */
static inline void
advance (SpStackTable *self, SpStackWalk *walk)
{
  const guint32 *items = walk->items;
  guint32 n_items = walk->n_items;
  guint32 next = sp_stack_table_lookup (self, walk->stack, items[n_items - 1]);
  guint32 stack = walk->stack;

  if (next == SP_ID_NONE)
    {
      while (n_items > 0)
        stack = sp_stack_table_append (self, stack, items[--n_items]);
    }
  else if (next != stack + 1)
    {
      stack = next;
      n_items--;
    }
  else
    {
      while (n_items > 0 && sp_stack_table_is_next (self, stack, items[n_items - 1]))
        {
          stack++;
          n_items--;
        }
    }

  if (n_items > 0)
    sp_stack_table_prefetch (self, stack, items[n_items - 1]);

  walk->stack = stack;
  walk->n_items = n_items;
}

void
sp_stack_table_walk (SpStackTable *self, SpStackWalk *walks, guint n_walks)
{
  for (gboolean busy = TRUE; busy;)
    {
      busy = FALSE;
      for (guint i = 0; i < n_walks; i++)
        if (walks[i].n_items > 0)
          {
            advance (self, &walks[i]);
            busy = TRUE;
          }
    }
}
