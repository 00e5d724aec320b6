/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "base/sp-limits.h"
#include "blocks/sp-block-buffer-private.h"
#include "blocks/sp-block-kinds-private.h"

/* A block is malformed from the point where it exceeds one of these. The limit on times, in both
 * directions, keeps their sums and differences from overflowing.
 */
#define SP_BLOCK_MAX_TIME (G_GINT64_CONSTANT (1) << 61)
#define SP_BLOCK_MAX_TID G_MAXINT32
#define SP_BLOCK_MAX_ADDRESSES SP_MAX_STACK_DEPTH

/* What the iterators of all kinds share. The bytes are untrusted. An iterator returns the events
 * that come before the first fault, and sp_block_iter_failed() then tells a fault from the end.
 */
typedef struct
{
  SpCursor in;
  gint64 time; /* of the last event, or the block's start */
  gint32 tid;  /* 0 for the main thread: see sp_block_iter_get_tid() */
  guint32 n_stacks;
  GArray *addresses; /* of the last new stack. Made on first use */
} SpBlockIter;

void sp_block_iter_clear (SpBlockIter *self);

/* The part of sp_block_iter_read_stack() that is too rare to be inline. */
void sp_block_iter_read_addresses (SpBlockIter *self, SpBlockStack *stack);

static inline gboolean
sp_block_iter_failed (const SpBlockIter *self)
{
  return self->in.failed;
}

/* Marks the block as malformed unless @condition holds. */
static inline void
sp_block_iter_require (SpBlockIter *self, gboolean condition)
{
  if (G_UNLIKELY (!condition))
    self->in.failed = TRUE;
}

static inline gboolean
sp_block_iter_has_more (const SpBlockIter *self)
{
  return !self->in.failed && sp_cursor_left (&self->in) > 0;
}

/* The id of the current thread, in a block of the process @pid. */
static inline gint32
sp_block_iter_get_tid (const SpBlockIter *self, gint32 pid)
{
  return self->tid != 0 ? self->tid : pid;
}

/* Reads a number. Most take one byte, and those skip the general loop. */
static inline guint64
sp_block_iter_read (SpBlockIter *self)
{
  if (self->in.at != self->in.end && *self->in.at < 0x80)
    return *self->in.at++;

  return sp_cursor_varint (&self->in);
}

static inline void
sp_block_iter_read_tid (SpBlockIter *self)
{
  guint64 tid = sp_block_iter_read (self);

  sp_block_iter_require (self, tid <= SP_BLOCK_MAX_TID);
  self->tid = (gint32) tid;
}

/* Unlike an assignment, this keeps the iterator's time within the limits. */
static inline void
sp_block_iter_set_time (SpBlockIter *self, gint64 time)
{
  self->time = CLAMP (time, -SP_BLOCK_MAX_TIME, SP_BLOCK_MAX_TIME);
  sp_block_iter_require (self, self->time == time);
}

/* Reads the thread id that every block begins with. @start is the time of the block's chunks. */
static inline void
sp_block_iter_init (SpBlockIter *self, gint64 start, SpCursor bytes)
{
  *self = (SpBlockIter){ bytes };
  sp_block_iter_set_time (self, start);
  sp_block_iter_read_tid (self);
}

/* Reads what sp_block_encoder_put_time() wrote, and returns its flag. */
static inline gboolean
sp_block_iter_read_time (SpBlockIter *self)
{
  guint64 word = sp_block_iter_read (self);

  if (G_LIKELY (word / 2 < (guint64) (SP_BLOCK_MAX_TIME - self->time)))
    self->time += (gint64) (word / 2);
  else
    self->in.failed = TRUE;

  return word & 1;
}

/* Reads a number that has to fit a gint64, such as a size or a weight. */
static inline gint64
sp_block_iter_read_amount (SpBlockIter *self)
{
  guint64 amount = sp_block_iter_read (self);

  sp_block_iter_require (self, amount <= G_MAXINT64);
  return (gint64) amount;
}

/* Requires that @duration after the current time is within the limits. */
static inline void
sp_block_iter_check_duration (SpBlockIter *self, guint64 duration)
{
  sp_block_iter_require (self, duration <= (guint64) (SP_BLOCK_MAX_TIME - self->time));
}

/* Reads the index of a stack or function, and returns whether it is a new one. */
static inline gboolean
sp_block_iter_read_index (SpBlockIter *self, guint32 *index)
{
  guint64 number = sp_block_iter_read (self);

  *index = (guint32) number;
  if (G_LIKELY (number < self->n_stacks))
    return FALSE;

  sp_block_iter_require (self, number == self->n_stacks);
  self->n_stacks++;
  return TRUE;
}

/* The addresses of a new @stack are valid until the next one is read. */
static inline void
sp_block_iter_read_stack (SpBlockIter *self, SpBlockStack *stack)
{
  stack->is_new = sp_block_iter_read_index (self, &stack->index);
  if (stack->is_new)
    sp_block_iter_read_addresses (self, stack);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpBlockIter, sp_block_iter_clear)
