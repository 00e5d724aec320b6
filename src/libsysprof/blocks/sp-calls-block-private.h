/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "base/sp-id-map-private.h"
#include "blocks/sp-block-encoder-private.h"
#include "blocks/sp-block-iter-private.h"

/* A `calls` block holds the functions that one thread entered and left. It begins with the
 * functions that were already open, so that it can be read without the blocks before it.
 */

typedef struct
{
  SpBlockEncoder block;
  SpIdMap functions; /* address → index in the open block */
} SpCallsEncoder;

/* Follow this with sp_calls_encoder_put_function() for each of the @depth functions that are open
 * at @start, outermost first.
 */
static inline void
sp_calls_encoder_begin (SpCallsEncoder *self, gint64 start, guint64 tid, gsize depth)
{
  sp_id_map_clear (&self->functions);
  sp_block_encoder_begin (&self->block, SP_BLOCK_CALLS, start, tid);
  sp_block_buffer_put (&self->block.bytes, depth);
}

static inline void
sp_calls_encoder_clear (SpCallsEncoder *self)
{
  sp_id_map_clear (&self->functions);
  sp_block_encoder_clear (&self->block);
}

/* Returns TRUE if this is the block's first use of the function. */
static inline gboolean
sp_calls_encoder_put_function (SpCallsEncoder *self, guint64 address)
{
  guint32 index = sp_id_map_lookup (&self->functions, address);

  if (G_LIKELY (index != SP_ID_NONE))
    {
      sp_block_buffer_put (&self->block.bytes, index);
      return FALSE;
    }

  sp_block_buffer_put (&self->block.bytes, self->functions.n_items);
  sp_block_buffer_put (&self->block.bytes, address);
  sp_id_map_insert (&self->functions, address, self->functions.n_items);
  return TRUE;
}

/* No two events may share a time, so one that is not later than the last is moved to just after
 * it. If the event @enters a function, follow it with sp_calls_encoder_put_function().
 */
static inline void
sp_calls_encoder_put_event (SpCallsEncoder *self, gint64 time, gboolean enters)
{
  sp_block_encoder_put_time (&self->block, MAX (time, self->block.time + 1), enters);
}

/* Goes back into a function that was left for another stack, as a coroutine does. That is an entry
 * at the time of the last event, and counts as no call. Follow it with the function too. The
 * block must have a function already.
 */
static inline void
sp_calls_encoder_put_resumption (SpCallsEncoder *self)
{
  sp_block_encoder_put_time (&self->block, self->block.time, TRUE);
}

typedef struct
{
  SpBlockIter block;
  guint64 initial_depth; /* how many functions are open at the start */
  guint64 depth;         /* how many are open after the last event */
} SpCallsIter;

typedef struct
{
  guint32 index;
  gboolean is_new;
  guint64 address; /* only if @is_new */
} SpCallsFunction;

typedef struct
{
  gboolean enters;          /* otherwise it leaves the innermost function */
  gboolean resumes;         /* it enters a call that has begun before */
  SpCallsFunction function; /* only if it @enters */
} SpCallsEvent;

/* Call sp_calls_iter_next_open() until it returns FALSE, and then sp_calls_iter_next(). This
 * iterator allocates nothing, and need not be cleared.
 */
static inline void
sp_calls_iter_init (SpCallsIter *self, gint64 start, SpCursor bytes)
{
  sp_block_iter_init (&self->block, start, bytes);
  self->initial_depth = sp_cursor_varint (&self->block.in);
  self->depth = 0;
}

static inline void
sp_calls_iter_read_function (SpCallsIter *self, SpCallsFunction *function)
{
  function->is_new = sp_block_iter_read_index (&self->block, &function->index);
  function->address = function->is_new ? sp_cursor_varint (&self->block.in) : 0;
  self->depth++;
}

/* Reads the next of the functions that were open at the start, outermost first. */
static inline gboolean
sp_calls_iter_next_open (SpCallsIter *self, SpCallsFunction *function)
{
  if (self->depth == self->initial_depth)
    return FALSE;

  sp_calls_iter_read_function (self, function);
  return !sp_block_iter_failed (&self->block);
}

static inline gboolean
sp_calls_iter_next (SpCallsIter *self, SpCallsEvent *event)
{
  gint64 before = self->block.time;

  if (!sp_block_iter_has_more (&self->block))
    return FALSE;

  event->enters = sp_block_iter_read_time (&self->block);
  event->resumes = event->enters && self->block.time == before && self->block.n_stacks > 0;
  if (event->enters)
    sp_calls_iter_read_function (self, &event->function);
  else
    sp_block_iter_require (&self->block, self->depth-- > 0);

  return !sp_block_iter_failed (&self->block);
}

/* A visitor sees a function as a stack of one address. */
static inline void
sp_calls_function_visit (SpCallsFunction function, gint64 time, SpBlockVisitor *visitor)
{
  SpBlockStack stack = { function.index, TRUE, FALSE, 1, &function.address };

  visitor->visit_stack (visitor, time, &stack);
}

static inline void
sp_calls_block_visit (gint64 start, SpCursor bytes, SpBlockVisitor *visitor)
{
  SpCallsEvent event = { 0 };
  SpCallsIter iter;

  sp_calls_iter_init (&iter, start, bytes);
  while (sp_calls_iter_next_open (&iter, &event.function))
    if (event.function.is_new)
      sp_calls_function_visit (event.function, start, visitor);

  while (sp_calls_iter_next (&iter, &event))
    if (event.enters && event.function.is_new)
      sp_calls_function_visit (event.function, iter.block.time, visitor);
}
