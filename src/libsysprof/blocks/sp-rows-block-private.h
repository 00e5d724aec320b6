/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "blocks/sp-block-encoder-private.h"
#include "blocks/sp-block-iter-private.h"

/* A `rows` block holds one thread's weighted stacks in one metric, in order of time. Exports and
 * the collector's store write these, because they no longer have the events behind a metric.
 */

typedef enum
{
  SP_ROWS_UNIT_SAMPLES,
  SP_ROWS_UNIT_NANOSECONDS,
  SP_ROWS_UNIT_BYTES,
  SP_ROWS_UNIT_COUNT,
} SpRowsUnit;

typedef struct
{
  const char *name;
  SpRowsUnit unit;
  gboolean has_spans; /* whether a row's weight is also its duration */
  gint64 period;      /* the nanoseconds that a weight of 1 stands for, or 0 */
} SpRowsMetric;

static inline void
sp_rows_encoder_begin (SpBlockEncoder *self, gint64 start, guint64 tid, const SpRowsMetric *metric)
{
  sp_block_encoder_begin (self, SP_BLOCK_ROWS, start, tid);
  sp_block_buffer_put_text (&self->bytes, metric->name, strlen (metric->name));
  sp_block_buffer_put (&self->bytes, metric->unit);
  sp_block_buffer_put (&self->bytes, !!metric->has_spans);
  sp_block_buffer_put (&self->bytes, metric->period);
}

static inline void
sp_rows_encoder_put (SpBlockEncoder *self,
                     gint64 time,
                     gboolean begins_call,
                     gint64 weight,
                     const SpBlockStack *stack)
{
  sp_block_encoder_put_time (self, time, begins_call);
  sp_block_buffer_put (&self->bytes, weight);
  sp_block_encoder_put_stack (self, stack);
}

/* The block's metric, and the iterator's current row. Its time is in @block. */
typedef struct
{
  SpBlockIter block;
  SpRowsMetric metric;
  gboolean begins_call;
  gint64 weight;
  SpBlockStack stack;
} SpRowsIter;

/* Reads the metric, which is valid unless the iterator has failed. */
static inline void
sp_rows_iter_init (SpRowsIter *self, gint64 start, SpCursor bytes)
{
  guint64 unit, has_spans;

  *self = (SpRowsIter){ 0 };
  sp_block_iter_init (&self->block, start, bytes);
  self->metric.name = sp_cursor_string (&self->block.in);
  self->metric.unit = unit = sp_cursor_varint (&self->block.in);
  self->metric.has_spans = has_spans = sp_cursor_varint (&self->block.in);
  self->metric.period = sp_block_iter_read_amount (&self->block);

  sp_block_iter_require (&self->block, *self->metric.name != 0 && unit <= SP_ROWS_UNIT_COUNT);
  sp_block_iter_require (&self->block,
                         has_spans == 0 || (has_spans == 1 && unit == SP_ROWS_UNIT_NANOSECONDS));
}

static inline void
sp_rows_iter_clear (SpRowsIter *self)
{
  sp_block_iter_clear (&self->block);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpRowsIter, sp_rows_iter_clear)

static inline gboolean
sp_rows_iter_next (SpRowsIter *self)
{
  if (!sp_block_iter_has_more (&self->block))
    return FALSE;

  self->begins_call = sp_block_iter_read_time (&self->block);
  self->weight = sp_block_iter_read_amount (&self->block);
  if (self->metric.has_spans)
    sp_block_iter_check_duration (&self->block, self->weight);
  sp_block_iter_read_stack (&self->block, &self->stack);

  return !sp_block_iter_failed (&self->block);
}

static inline void
sp_rows_block_visit (gint64 start, SpCursor bytes, SpBlockVisitor *visitor)
{
  g_auto (SpRowsIter) iter;

  sp_rows_iter_init (&iter, start, bytes);
  while (sp_rows_iter_next (&iter))
    if (iter.stack.is_new)
      visitor->visit_stack (visitor, iter.block.time, &iter.stack);
}
