/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "blocks/sp-block-encoder-private.h"
#include "blocks/sp-block-iter-private.h"

/* A `waits` block holds spans of time in which the threads of one process ran or waited. Each span
 * names its thread, and the spans need not be in order of time.
 */

/* One of the four states, and flags. */
typedef enum
{
  SP_SPAN_RUNNING,
  SP_SPAN_RUNNABLE,
  SP_SPAN_BLOCKED,
  SP_SPAN_SHORT_WAIT, /* blocked, and over before its stack could be read */

  SP_SPAN_STATE_MASK = 3,
  SP_SPAN_HAS_STACK = 1 << 2,
  SP_SPAN_CONTINUES = 1 << 3, /* it is the next piece of the thread's last span */
  SP_SPAN_ALL_BITS = SP_SPAN_STATE_MASK | SP_SPAN_HAS_STACK | SP_SPAN_CONTINUES,
} SpSpanKind;

/* @stack may be NULL. SP_SPAN_HAS_STACK is added to @kind if it is not. */
static inline void
sp_waits_encoder_put (SpBlockEncoder *self,
                      guint64 tid,
                      gint64 start,
                      gint64 duration,
                      SpSpanKind kind,
                      const SpBlockStack *stack)
{
  sp_block_buffer_put (&self->bytes, tid);
  sp_block_encoder_put_unordered_time (self, start);
  sp_block_buffer_put (&self->bytes, duration);
  sp_block_buffer_put (&self->bytes, kind | (stack != NULL ? SP_SPAN_HAS_STACK : 0));
  if (stack != NULL)
    sp_block_encoder_put_stack (self, stack);
}

/* The iterator's current span. Its thread and its start are in @block. */
typedef struct
{
  SpBlockIter block;
  gint64 duration;
  SpSpanKind kind;
  SpBlockStack stack; /* only if @kind has SP_SPAN_HAS_STACK */
} SpWaitsIter;

static inline void
sp_waits_iter_init (SpWaitsIter *self, gint64 start, SpCursor bytes)
{
  *self = (SpWaitsIter){ 0 };
  sp_block_iter_init (&self->block, start, bytes);
}

static inline void
sp_waits_iter_clear (SpWaitsIter *self)
{
  sp_block_iter_clear (&self->block);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpWaitsIter, sp_waits_iter_clear)

static inline gboolean
sp_waits_iter_next (SpWaitsIter *self)
{
  SpBlockIter *block = &self->block;
  guint64 kind;

  if (!sp_block_iter_has_more (block))
    return FALSE;

  sp_block_iter_read_tid (block);
  sp_block_iter_set_time (block, (gint64) (block->time + sp_cursor_zigzag (&block->in)));
  self->duration = (gint64) sp_cursor_varint (&block->in);
  sp_block_iter_check_duration (block, self->duration);

  self->kind = kind = sp_cursor_varint (&block->in);
  sp_block_iter_require (block, kind <= SP_SPAN_ALL_BITS);
  if (kind & SP_SPAN_HAS_STACK)
    sp_block_iter_read_stack (block, &self->stack);

  return !sp_block_iter_failed (block);
}

static inline void
sp_waits_block_visit (gint64 start, SpCursor bytes, SpBlockVisitor *visitor)
{
  g_auto (SpWaitsIter) iter;

  sp_waits_iter_init (&iter, start, bytes);
  for (const guint8 *span = iter.block.in.at; sp_waits_iter_next (&iter); span = iter.block.in.at)
    {
      visitor->visit_tid (visitor, span);
      if ((iter.kind & SP_SPAN_HAS_STACK) && iter.stack.is_new)
        visitor->visit_stack (visitor, iter.block.time, &iter.stack);
    }
}
