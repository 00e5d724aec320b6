/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "blocks/sp-block-encoder-private.h"
#include "blocks/sp-block-iter-private.h"

/* A `heap` block holds what one thread allocated and freed, in order of time. */

typedef struct
{
  SpBlockEncoder block;
  guint64 pointer; /* of the last event */
} SpHeapEncoder;

static inline void
sp_heap_encoder_begin (SpHeapEncoder *self, gint64 start, guint64 tid)
{
  sp_block_encoder_begin (&self->block, SP_BLOCK_HEAP, start, tid);
  self->pointer = 0;
}

static inline void
sp_heap_encoder_put_pointer (SpHeapEncoder *self, guint64 pointer)
{
  guint64 delta = pointer - self->pointer;

  self->pointer = pointer;
  sp_block_buffer_put_zigzag (&self->block.bytes, delta);
}

static inline void
sp_heap_encoder_put_allocation (SpHeapEncoder *self,
                                gint64 time,
                                guint64 pointer,
                                guint64 size,
                                const SpBlockStack *stack)
{
  sp_block_encoder_put_time (&self->block, time, TRUE);
  sp_heap_encoder_put_pointer (self, pointer);
  sp_block_buffer_put (&self->block.bytes, size);
  sp_block_encoder_put_stack (&self->block, stack);
}

static inline void
sp_heap_encoder_put_free (SpHeapEncoder *self, gint64 time, guint64 pointer)
{
  sp_block_encoder_put_time (&self->block, time, FALSE);
  sp_heap_encoder_put_pointer (self, pointer);
}

/* The iterator's current event. Its time is in @block. */
typedef struct
{
  SpBlockIter block;
  guint64 pointer;
  gboolean allocates; /* otherwise it frees, and has no size or stack */
  gint64 size;
  SpBlockStack stack;
} SpHeapIter;

static inline void
sp_heap_iter_init (SpHeapIter *self, gint64 start, SpCursor bytes)
{
  *self = (SpHeapIter){ 0 };
  sp_block_iter_init (&self->block, start, bytes);
}

static inline void
sp_heap_iter_clear (SpHeapIter *self)
{
  sp_block_iter_clear (&self->block);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpHeapIter, sp_heap_iter_clear)

static inline gboolean
sp_heap_iter_next (SpHeapIter *self)
{
  if (!sp_block_iter_has_more (&self->block))
    return FALSE;

  self->allocates = sp_block_iter_read_time (&self->block);
  self->pointer += sp_cursor_zigzag (&self->block.in);
  if (self->allocates)
    {
      self->size = sp_block_iter_read_amount (&self->block);
      sp_block_iter_read_stack (&self->block, &self->stack);
    }

  return !sp_block_iter_failed (&self->block);
}

static inline void
sp_heap_block_visit (gint64 start, SpCursor bytes, SpBlockVisitor *visitor)
{
  g_auto (SpHeapIter) iter;

  sp_heap_iter_init (&iter, start, bytes);
  while (sp_heap_iter_next (&iter))
    if (iter.allocates && iter.stack.is_new)
      visitor->visit_stack (visitor, iter.block.time, &iter.stack);
}
