/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

/* The last thing that happened at each address of one process's heap. The events of different
 * threads arrive in any order, so the one with the latest time wins. All zeroes is an empty table.
 */
typedef struct __attribute__ ((packed, aligned (4)))
{
  guint64 address : 48; /* 0 if the slot is unused */
  guint64 size : 48;    /* of the last block that was seen allocated there */
  guint64 time : 63;
  guint64 is_live : 1;
} SpAllocationSlot;

G_STATIC_ASSERT (sizeof (SpAllocationSlot) == 20);

typedef struct
{
  SpAllocationSlot *slots;
  gsize mask;
  gsize n_free_slots; /* that may be used before the table is rebuilt */
  gsize n_live;
  gboolean has_failed; /* there was no memory for it */

  /* No event that is still to come is about an allocation that was freed before this time. */
  gint64 settled_until;
} SpAllocationTable;

#define SP_ADDRESS_MASK ((G_GUINT64_CONSTANT (1) << 48) - 1)

void sp_allocation_table_clear (SpAllocationTable *self);

/* Returns FALSE if the table has failed. */
gboolean sp_allocation_table_make_room (SpAllocationTable *self);

/* Neighbours in the heap are mostly used together, so a few of them share a cache line or two. */
static inline SpAllocationSlot *
sp_allocation_table_probe (const SpAllocationTable *self, guint64 address)
{
  gsize index =
      ((address >> 8) * G_GUINT64_CONSTANT (0x9e3779b97f4a7c15) >> 32) + (address >> 5) % 8;

  for (;; index++)
    {
      SpAllocationSlot *slot = &self->slots[index & self->mask];

      if (slot->address == address || slot->address == 0)
        return slot;
    }
}

/* @size counts only if the block @is_live from @time on. */
static inline void
sp_allocation_table_note (SpAllocationTable *self,
                          gint64 time,
                          guint64 address,
                          guint64 size,
                          gboolean is_live)
{
  SpAllocationSlot *slot;

  address &= SP_ADDRESS_MASK;
  if (G_UNLIKELY (address == 0 ||
                  (self->n_free_slots == 0 && !sp_allocation_table_make_room (self))))
    return;

  slot = sp_allocation_table_probe (self, address);
  self->n_free_slots -= slot->address == 0;

  /* A free that has overtaken its allocation still gets the size. */
  if (is_live && (time >= (gint64) slot->time || slot->size == 0))
    slot->size = size;
  if (time < (gint64) slot->time)
    return;

  self->n_live += is_live - (int) slot->is_live;
  slot->address = address;
  slot->time = time;
  slot->is_live = is_live;
}

/* Whether the last thing that was seen at @address is a free. Old ones may have been forgotten. */
static inline gboolean
sp_allocation_table_is_freed (const SpAllocationTable *self, guint64 address)
{
  const SpAllocationSlot *slot =
      self->slots != NULL ? sp_allocation_table_probe (self, address) : NULL;

  return slot != NULL && slot->address != 0 && !slot->is_live;
}
