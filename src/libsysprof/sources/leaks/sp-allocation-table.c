/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/leaks/sp-allocation-table-private.h"

#define MIN_SLOTS 256

/* Freed blocks tell a search which memory holds only stale pointers. They are kept until there are
 * this many, and more of them than of live ones.
 */
#define MAX_KEPT_FREED (256 * 1024)

void
sp_allocation_table_clear (SpAllocationTable *self)
{
  g_free (self->slots);
  *self = (SpAllocationTable){ 0 };
}

static inline gboolean
is_kept (const SpAllocationSlot *slot, gint64 forget_before)
{
  return slot->address != 0 && (slot->is_live || (gint64) slot->time >= forget_before);
}

gboolean
sp_allocation_table_make_room (SpAllocationTable *self)
{
  gsize n_old = self->slots != NULL ? self->mask + 1 : 0, n_freed = n_old / 4 * 3 - self->n_live;
  gint64 forget_before = n_freed > MAX (MAX_KEPT_FREED, self->n_live) ? self->settled_until : 0;
  g_autofree SpAllocationSlot *old = g_steal_pointer (&self->slots);
  gsize n_kept = 0, n_slots = MIN_SLOTS;

  for (gsize i = 0; i < n_old; i++)
    n_kept += is_kept (&old[i], forget_before);
  while (n_slots < 2 * n_kept)
    n_slots *= 2;

  if (self->has_failed || (self->slots = g_try_new0 (SpAllocationSlot, n_slots)) == NULL)
    {
      *self = (SpAllocationTable){ .has_failed = TRUE };
      return FALSE;
    }

  self->mask = n_slots - 1;
  self->n_free_slots = n_slots / 4 * 3 - n_kept;
  for (gsize i = 0; i < n_old; i++)
    if (is_kept (&old[i], forget_before))
      *sp_allocation_table_probe (self, old[i].address) = old[i];

  return TRUE;
}
