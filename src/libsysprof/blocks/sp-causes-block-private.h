/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "base/sp-waits-private.h"
#include "blocks/sp-block-encoder-private.h"
#include "blocks/sp-block-iter-private.h"

/* A `causes` block holds what is known of why the threads of one process waited, and whom they
 * woke. The waits themselves are in `waits` blocks, and are found by thread and time.
 */

typedef enum
{
  SP_FACT_OBSERVATION,
  SP_FACT_WAKEUP,
  SP_FACT_SOFTIRQ_WAKEUP, /* the thread may only have been interrupted by the code that did it */
  SP_FACT_QUEUE_TIME,     /* how long the thread has waited for a CPU in all its life */
} SpFactKind;

static inline gboolean
sp_fact_is_wakeup (SpFactKind kind)
{
  return kind == SP_FACT_WAKEUP || kind == SP_FACT_SOFTIRQ_WAKEUP;
}

#define SP_MAX_COUNTERPARTS 8

/* What a blocked thread was seen to wait for. */
typedef struct
{
  SpWaitCause cause;
  gboolean is_internal; /* only another thread of its process can end the wait */
  guint64 address;      /* of a futex, or 0 */
  const char *name;     /* of a variable, a file or a socket's peer. May be empty */
  /* The thread that holds the lock or is joined, or the processes at the other end. */
  guint n_counterparts;
  gint32 counterparts[SP_MAX_COUNTERPARTS];
} SpObservation;

static inline void
sp_causes_encoder_put_observation (SpBlockEncoder *self,
                                   guint64 tid,
                                   gint64 time,
                                   const SpObservation *observation)
{
  sp_block_buffer_put (&self->bytes, tid);
  sp_block_encoder_put_unordered_time (self, time);
  sp_block_buffer_put (&self->bytes, SP_FACT_OBSERVATION);
  sp_block_buffer_put (&self->bytes, observation->cause << 1 | !!observation->is_internal);
  sp_block_buffer_put (&self->bytes, observation->address);
  sp_block_buffer_put_text (&self->bytes, observation->name, strlen (observation->name));
  sp_block_buffer_put (&self->bytes, observation->n_counterparts);
  for (guint i = 0; i < observation->n_counterparts; i++)
    sp_block_buffer_put (&self->bytes, observation->counterparts[i]);
}

static inline void
sp_causes_encoder_put_wakeup (SpBlockEncoder *self,
                              guint64 tid,
                              gint64 time,
                              SpFactKind kind,
                              gint32 woken,
                              const SpBlockStack *stack)
{
  sp_block_buffer_put (&self->bytes, tid);
  sp_block_encoder_put_unordered_time (self, time);
  sp_block_buffer_put (&self->bytes, kind);
  sp_block_buffer_put (&self->bytes, woken);
  sp_block_encoder_put_stack (self, stack);
}

static inline void
sp_causes_encoder_put_queue_time (SpBlockEncoder *self, guint64 tid, gint64 time, gint64 queue_time)
{
  sp_block_buffer_put (&self->bytes, tid);
  sp_block_encoder_put_unordered_time (self, time);
  sp_block_buffer_put (&self->bytes, SP_FACT_QUEUE_TIME);
  sp_block_buffer_put (&self->bytes, queue_time);
}

/* The iterator's current fact. Its thread and its time are in @block. */
typedef struct
{
  SpBlockIter block;
  SpFactKind kind;
  SpObservation observation; /* of a wake-up, only the one counterpart: the thread that it woke */
  SpBlockStack stack;        /* of a wake-up */
  gint64 queue_time;
  const guint8 *counterparts_at[SP_MAX_COUNTERPARTS];
} SpCausesIter;

static inline void
sp_causes_iter_init (SpCausesIter *self, gint64 start, SpCursor bytes)
{
  *self = (SpCausesIter){ 0 };
  sp_block_iter_init (&self->block, start, bytes);
}

static inline void
sp_causes_iter_clear (SpCausesIter *self)
{
  sp_block_iter_clear (&self->block);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpCausesIter, sp_causes_iter_clear)

/* Reads a number, and gives 0 for one above @maximum. */
static inline guint
sp_causes_iter_read_up_to (SpCausesIter *self, guint maximum)
{
  guint64 number = sp_block_iter_read (&self->block);

  sp_block_iter_require (&self->block, number <= maximum);
  return number <= maximum ? number : 0;
}

static inline gboolean
sp_causes_iter_next (SpCausesIter *self)
{
  SpObservation *observation = &self->observation;
  SpBlockIter *block = &self->block;

  if (!sp_block_iter_has_more (block))
    return FALSE;

  sp_block_iter_read_tid (block);
  sp_block_iter_set_time (block, (gint64) (block->time + sp_cursor_zigzag (&block->in)));
  self->kind = sp_causes_iter_read_up_to (self, SP_FACT_QUEUE_TIME);
  *observation = (SpObservation){ .name = "", .n_counterparts = sp_fact_is_wakeup (self->kind) };
  self->queue_time = self->kind == SP_FACT_QUEUE_TIME ? (gint64) sp_block_iter_read (block) : 0;
  sp_block_iter_require (block, self->queue_time >= 0 && self->queue_time <= SP_BLOCK_MAX_TIME);

  if (self->kind == SP_FACT_OBSERVATION)
    {
      guint word = sp_causes_iter_read_up_to (self, 2 * SP_N_WAIT_CAUSES - 1);

      observation->cause = word >> 1;
      observation->is_internal = (word & 1) != 0;
      observation->address = sp_block_iter_read (block);
      observation->name = sp_cursor_string (&block->in);
      observation->n_counterparts = sp_causes_iter_read_up_to (self, SP_MAX_COUNTERPARTS);
    }

  for (guint i = 0; i < observation->n_counterparts; i++)
    {
      self->counterparts_at[i] = block->in.at;
      observation->counterparts[i] = (gint32) sp_causes_iter_read_up_to (self, SP_BLOCK_MAX_TID);
    }

  if (sp_fact_is_wakeup (self->kind))
    sp_block_iter_read_stack (block, &self->stack);

  return !sp_block_iter_failed (block);
}

static inline void
sp_causes_block_visit (gint64 start, SpCursor bytes, SpBlockVisitor *visitor)
{
  g_auto (SpCausesIter) iter;

  sp_causes_iter_init (&iter, start, bytes);
  for (const guint8 *fact = iter.block.in.at; sp_causes_iter_next (&iter); fact = iter.block.in.at)
    {
      visitor->visit_tid (visitor, fact);
      for (guint i = 0; i < iter.observation.n_counterparts; i++)
        visitor->visit_tid (visitor, iter.counterparts_at[i]);
      if (sp_fact_is_wakeup (iter.kind) && iter.stack.is_new)
        visitor->visit_stack (visitor, iter.block.time, &iter.stack);
    }
}
