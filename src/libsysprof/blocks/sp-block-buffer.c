/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "blocks/sp-block-buffer-private.h"

#define MIN_CAPACITY 256

void
sp_block_buffer_clear (SpBlockBuffer *self)
{
  g_free (self->data);
  *self = (SpBlockBuffer){ 0 };
}

void
sp_block_buffer_reserve (SpBlockBuffer *self, gsize size)
{
  if (self->size + size <= self->capacity)
    return;

  self->capacity = MAX (self->size + size, MAX (MIN_CAPACITY, self->capacity * 2));
  self->data = g_realloc (self->data, self->capacity);
}

void
sp_block_buffer_put_bytes (SpBlockBuffer *self, gconstpointer data, gsize size)
{
  if (size == 0)
    return;

  sp_block_buffer_reserve (self, size);
  memcpy (self->data + self->size, data, size);
  self->size += size;
}
