/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <string.h>

#include "base/sp-huge-pages-private.h"
#include "base/sp-id-map-private.h"

#define MIN_SLOTS 16

void
sp_id_map_clear (SpIdMap *self)
{
  g_free (self->slots);
  *self = (SpIdMap){ 0 };
}

static gsize
count_grown_slots (const SpIdMap *self)
{
  return self->slots != NULL ? (self->mask + 1) * 2 : MIN_SLOTS;
}

static void
move_to (SpIdMap *self, SpIdMapSlot *slots)
{
  g_autofree SpIdMapSlot *old = self->slots;
  gsize n_old = old != NULL ? self->mask + 1 : 0;
  gsize n_new = count_grown_slots (self);

  self->slots = sp_prefer_huge_pages (slots, n_new * sizeof (SpIdMapSlot));
  self->mask = n_new - 1;
  memset (self->slots, 0xff, n_new * sizeof (SpIdMapSlot));

  for (gsize i = 0; i < n_old; i++)
    if (old[i].id != SP_ID_NONE)
      *sp_id_map_probe (self, old[i].key) = old[i];
}

gboolean
sp_id_map_try_grow (SpIdMap *self)
{
  SpIdMapSlot *slots = g_try_new (SpIdMapSlot, count_grown_slots (self));

  if (slots != NULL)
    move_to (self, slots);
  return slots != NULL;
}

void
sp_id_map_insert (SpIdMap *self, guint64 key, guint32 id)
{
  SpIdMapSlot *slot;

  if (sp_id_map_is_full (self))
    move_to (self, g_new (SpIdMapSlot, count_grown_slots (self)));

  slot = sp_id_map_probe (self, key);
  self->n_items += slot->id == SP_ID_NONE;
  *slot = (SpIdMapSlot){ key, id };
}
