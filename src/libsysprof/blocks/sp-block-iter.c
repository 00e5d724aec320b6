/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "blocks/sp-block-iter-private.h"

void
sp_block_iter_clear (SpBlockIter *self)
{
  g_clear_pointer (&self->addresses, g_array_unref);
}

void
sp_block_iter_read_addresses (SpBlockIter *self, SpBlockStack *stack)
{
  guint64 word = sp_cursor_varint (&self->in);
  guint64 *addresses;

  /* Each address takes at least one byte. */
  sp_block_iter_require (self,
                         word / 2 <= MIN (sp_cursor_left (&self->in), SP_BLOCK_MAX_ADDRESSES));
  stack->truncated = word & 1;
  stack->n_addresses = self->in.failed ? 0 : word / 2;

  /* The array has room from the start, so that even an empty stack has a pointer. */
  if (self->addresses == NULL)
    self->addresses = g_array_sized_new (FALSE, FALSE, sizeof (guint64), 64);
  g_array_set_size (self->addresses, stack->n_addresses);

  stack->addresses = addresses = (guint64 *) self->addresses->data;
  for (guint i = 0; i < self->addresses->len; i++)
    addresses[i] = sp_cursor_varint (&self->in);
}
