/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "base/sp-cursor-private.h"

/* A growing array of bytes, with the encodings of numbers and text that all blocks use. All zeroes
 * is an empty buffer. It is not a GString because a traced program makes tens of millions of
 * numbers a second, and this checks for room once per number rather than once per byte.
 */
typedef struct
{
  guint8 *data;
  gsize size;
  gsize capacity;
} SpBlockBuffer;

#define SP_MAX_VARINT_SIZE 10

void sp_block_buffer_clear (SpBlockBuffer *self);

/* Makes room for @size more bytes. */
void sp_block_buffer_reserve (SpBlockBuffer *self, gsize size);

void sp_block_buffer_put_bytes (SpBlockBuffer *self, gconstpointer data, gsize size);

/* Appends @length bytes of @text and a NUL, as sp_cursor_string() reads them. */
static inline void
sp_block_buffer_put_text (SpBlockBuffer *self, const char *text, gsize length)
{
  if (G_UNLIKELY (self->size + length + 1 > self->capacity))
    sp_block_buffer_reserve (self, length + 1);

  memcpy (self->data + self->size, text, length);
  self->data[self->size + length] = 0;
  self->size += length + 1;
}

/* Appends an unsigned LEB128 number, as sp_cursor_varint() reads it. */
static inline void
sp_block_buffer_put (SpBlockBuffer *self, guint64 number)
{
  guint8 *at;

  if (G_UNLIKELY (self->size + SP_MAX_VARINT_SIZE > self->capacity))
    sp_block_buffer_reserve (self, SP_MAX_VARINT_SIZE);

  for (at = self->data + self->size; number >= 0x80; number >>= 7)
    *at++ = number | 0x80;
  *at++ = number;
  self->size = at - self->data;
}

/* Appends a signed number in zigzag encoding, which writes 0, -1, 1, -2 as 0, 1, 2, 3. The number
 * is in two's complement, so that the difference of any two values can wrap around safely.
 */
static inline void
sp_block_buffer_put_zigzag (SpBlockBuffer *self, guint64 number)
{
  sp_block_buffer_put (self, number << 1 ^ -(number >> 63));
}

/* Reads what sp_block_buffer_put_zigzag() wrote. */
static inline guint64
sp_cursor_zigzag (SpCursor *self)
{
  guint64 number = sp_cursor_varint (self);

  return number >> 1 ^ -(number & 1);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpBlockBuffer, sp_block_buffer_clear)
