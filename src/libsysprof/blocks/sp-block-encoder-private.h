/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <sysprof-capture.h>

#include "blocks/sp-block-buffer-private.h"
#include "blocks/sp-block-kinds-private.h"

/* What the encoders of all kinds share. It fills one block at a time, and can begin another once
 * that is written. All zeroes is an encoder with no block open.
 */
typedef struct
{
  SpBlockBuffer bytes;
  SpBlockKind kind;
  guint32 n_stacks; /* in the open block, and so the index that a new stack gets */
  gint64 start;
  gint64 time; /* of the last event. It is kept when the block is written */
} SpBlockEncoder;

/* Opens a block. @tid is as the format has it: see sp_block_encode_tid(). */
void sp_block_encoder_begin (SpBlockEncoder *self, SpBlockKind kind, gint64 start, guint64 tid);

/* If a block is open, adds it to the capture with the number *@serial, which is then incremented.
 * Returns FALSE, with errno set, if @writer fails.
 */
gboolean
sp_block_encoder_write (SpBlockEncoder *self, SpCaptureWriter *writer, gint32 pid, guint *serial);

/* Frees the memory, and drops a block that is still open. */
void sp_block_encoder_clear (SpBlockEncoder *self);

/* The part of sp_block_encoder_put_stack() that is too rare to be inline. */
void sp_block_encoder_put_addresses (SpBlockEncoder *self,
                                     const guint64 *addresses,
                                     guint n_addresses,
                                     gboolean truncated);

/* The main thread is written as 0, so that a block stays valid when a merge changes its pid. */
static inline guint64
sp_block_encode_tid (gint32 pid, gint32 tid)
{
  return tid != pid ? tid : 0;
}

static inline gboolean
sp_block_encoder_is_open (const SpBlockEncoder *self)
{
  return self->bytes.size > 0;
}

static inline gboolean
sp_block_encoder_is_full (const SpBlockEncoder *self)
{
  return self->bytes.size >= sp_block_kinds[self->kind].full_size;
}

/* Writes the time since the last event, which must not be negative, together with one @flag. */
static inline void
sp_block_encoder_put_time (SpBlockEncoder *self, gint64 time, gboolean flag)
{
  guint64 delta = (guint64) time - self->time;

  self->time = time;
  sp_block_buffer_put (&self->bytes, delta << 1 | !!flag);
}

/* Writes the time since the last event, for kinds whose events need not be in order. */
static inline void
sp_block_encoder_put_unordered_time (SpBlockEncoder *self, gint64 time)
{
  guint64 delta = (guint64) time - self->time;

  self->time = time;
  sp_block_buffer_put_zigzag (&self->bytes, delta);
}

/* The caller remembers which stacks the open block has, as it has the cheapest key for them. */
static inline void
sp_block_encoder_put_stack (SpBlockEncoder *self, const SpBlockStack *stack)
{
  sp_block_buffer_put (&self->bytes, stack->index);
  if (stack->is_new)
    sp_block_encoder_put_addresses (self, stack->addresses, stack->n_addresses, stack->truncated);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpBlockEncoder, sp_block_encoder_clear)
