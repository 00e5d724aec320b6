/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/leaks/sp-allocation-list-private.h"

#include "base/sp-id-map-private.h"

#define GROUP_BITS 14

/* Both a block and a group begin with the number that they are ordered by. */
static int
compare_keys (gconstpointer a, gconstpointer b)
{
  return (*(const guint64 *) a > *(const guint64 *) b) -
         (*(const guint64 *) a < *(const guint64 *) b);
}

static inline gboolean
is_listed (const SpAllocationSlot *slot, gboolean is_live)
{
  return slot->address != 0 && (is_live ? slot->is_live : !slot->is_live && slot->size > 0);
}

/* Returns the groups in order, each with the number of its blocks as @first. */
static GArray *
count_groups (const SpAllocationTable *table, gboolean is_live)
{
  GArray *groups = g_array_new (TRUE, FALSE, sizeof (SpAllocationGroup));
  g_auto (SpIdMap) ids = { 0 };

  for (gsize i = 0; table->slots != NULL && i <= table->mask; i++)
    {
      guint64 number = (guint64) table->slots[i].address >> GROUP_BITS;
      guint32 id;

      if (!is_listed (&table->slots[i], is_live))
        continue;

      if ((id = sp_id_map_lookup (&ids, number)) == SP_ID_NONE)
        {
          sp_id_map_insert (&ids, number, id = groups->len);
          g_array_append_vals (groups, &(SpAllocationGroup){ number }, 1);
        }

      g_array_index (groups, SpAllocationGroup, id).first++;
    }

  g_array_sort (groups, compare_keys);
  return groups;
}

/* Sorting by group first needs no second copy of the blocks, and leaves only short runs to sort. */
gboolean
sp_allocation_list_init (SpAllocationList *self, const SpAllocationTable *table, gboolean is_live)
{
  GArray *groups = count_groups (table, is_live);
  g_auto (SpIdMap) ids = { 0 };

  *self = (SpAllocationList){ .n_groups = groups->len };
  self->groups = (SpAllocationGroup *) (gpointer) g_array_free (groups, FALSE);

  for (gsize i = 0; i <= self->n_groups; i++)
    {
      self->groups[i].first = self->n_blocks += self->groups[i].first;
      if (i < self->n_groups)
        sp_id_map_insert (&ids, self->groups[i].number, i);
    }

  if ((self->blocks = g_try_new (SpAllocation, self->n_blocks + 1)) == NULL)
    return FALSE;

  for (gsize i = 0; self->n_blocks > 0 && i <= table->mask; i++)
    if (is_listed (&table->slots[i], is_live))
      {
        guint64 start = table->slots[i].address, size = table->slots[i].size;

        self->blocks[--self->groups[sp_id_map_lookup (&ids, start >> GROUP_BITS)].first] =
            (SpAllocation){ start, start + size };
      }

  for (const SpAllocationGroup *group = self->groups; group < self->groups + self->n_groups;
       group++)
    qsort (self->blocks + group->first, group[1].first - group->first, sizeof *self->blocks,
           compare_keys);

  return TRUE;
}

void
sp_allocation_list_clear (SpAllocationList *self)
{
  g_free (self->blocks);
  g_free (self->groups);
  *self = (SpAllocationList){ 0 };
}

gsize
sp_allocation_list_count_up_to (const SpAllocationList *self, guint64 address)
{
  const SpAllocationGroup *group = self->groups;
  const SpAllocation *block;

  if (self->n_blocks == 0 || address < self->blocks->start)
    return 0;

  for (gsize n = self->n_groups; n > 1; n -= n / 2)
    group += group[n / 2].number <= address >> GROUP_BITS ? n / 2 : 0;

  block = self->blocks + group->first;
  for (gsize n = group[1].first - group->first; n > 1; n -= n / 2)
    block += block[n / 2].start <= address ? n / 2 : 0;

  return block - self->blocks + (block->start <= address);
}
