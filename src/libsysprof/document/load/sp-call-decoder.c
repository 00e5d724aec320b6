/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "document/load/sp-call-decoder-private.h"

#include "base/sp-limits.h"
#include "blocks/sp-calls-block-private.h"
#include "document/sp-document-private.h"

/* The time that a thread has spent in one stack since its last event. The next event ends it. */
typedef struct
{
  SpProcess *process; /* NULL before its first block */
  gint64 time;
  guint32 stack; /* or SP_NO_ID */
  gboolean begins_call;
} OpenSpan;

struct _SpCallDecoder
{
  SpDocumentBuilder *builder;
  SpAddressStacks *stacks;
  guint32 metric;
  GArray *spans; /* by thread */

  /* The state of the block that is being read. */
  GArray *functions;                           /* ids, by the index in the block */
  guint32 open_stacks[SP_MAX_STACK_DEPTH + 1]; /* by depth */

  gboolean went_too_deep;
};

SpCallDecoder *
sp_call_decoder_new (SpDocumentBuilder *builder, SpAddressStacks *stacks)
{
  SpCallDecoder *self = g_new0 (SpCallDecoder, 1);

  self->builder = builder;
  self->stacks = stacks;
  self->metric = sp_document_builder_add_metric (builder, "trace", SP_UNIT_NANOSECONDS, 1);
  self->spans = g_array_new (FALSE, TRUE, sizeof (OpenSpan));
  self->functions = g_array_new (FALSE, FALSE, sizeof (guint32));
  self->open_stacks[0] = SP_NO_ID;
  return self;
}

void
sp_call_decoder_free (SpCallDecoder *self)
{
  g_array_unref (self->spans);
  g_array_unref (self->functions);
  g_free (self);
}

static inline void
end_span (SpCallDecoder *self, OpenSpan *span, guint32 thread, gint64 time)
{
  if (span->stack != SP_NO_ID)
    sp_document_builder_add_span (self->builder, self->metric, span->time, time - span->time,
                                  thread, span->stack, span->begins_call);

  span->time = time;
  span->begins_call = FALSE;
}

/* Drops a span whose end is not known, because a block is missing or damaged. If the span begins a
 * call, it still gets one nanosecond, so that the call is counted.
 */
static void
abandon_span (SpCallDecoder *self, OpenSpan *span, guint32 thread)
{
  end_span (self, span, thread, span->time + span->begins_call);
  span->stack = SP_NO_ID;
}

static inline guint32
get_stack (SpCallDecoder *self, guint64 depth)
{
  return self->open_stacks[MIN (depth, SP_MAX_STACK_DEPTH)];
}

/* @depth includes the function that is entered. */
static inline void
enter (SpCallDecoder *self,
       SpProcess *process,
       gint64 time,
       SpCallsFunction function,
       guint64 depth)
{
  if (G_UNLIKELY (function.is_new))
    {
      guint32 id = sp_address_stacks_add_function (self->stacks, process, time, function.address);

      g_array_append_val (self->functions, id);
    }

  if (depth > SP_MAX_STACK_DEPTH)
    self->went_too_deep = TRUE;
  else
    self->open_stacks[depth] =
        sp_address_stacks_add_call (self->stacks, self->open_stacks[depth - 1],
                                    g_array_index (self->functions, guint32, function.index));
}

static inline gboolean
read_events (SpCallDecoder *self, OpenSpan *span, guint32 thread, SpCallsIter *iter)
{
  SpCallsEvent event = { 0 };

  while (sp_calls_iter_next (iter, &event))
    {
      /* A call that takes no time would have no row, and could not be counted. */
      if (iter->block.time == span->time && span->begins_call)
        return FALSE;

      if (event.enters)
        enter (self, span->process, iter->block.time, event.function, iter->depth);

      end_span (self, span, thread, iter->block.time);
      span->stack = get_stack (self, iter->depth);
      span->begins_call = event.enters && !event.resumes && iter->depth <= SP_MAX_STACK_DEPTH;
    }

  return !sp_block_iter_failed (&iter->block);
}

gboolean
sp_call_decoder_add_block (SpCallDecoder *self, SpProcess *process, gint64 time, SpCursor block)
{
  SpCallsFunction function;
  SpCallsIter iter;
  OpenSpan *span;
  guint32 thread;

  g_array_set_size (self->functions, 0);
  sp_calls_iter_init (&iter, time, block);
  while (sp_calls_iter_next_open (&iter, &function))
    enter (self, process, time, function, iter.depth);

  if (sp_block_iter_failed (&iter.block))
    return FALSE;

  thread = sp_address_stacks_add_thread (
      self->stacks, process, sp_block_iter_get_tid (&iter.block, sp_process_get_pid (process)),
      time);
  if (thread >= self->spans->len)
    g_array_set_size (self->spans, thread + 1);

  span = &g_array_index (self->spans, OpenSpan, thread);
  if (span->process != NULL && time < span->time)
    return FALSE;

  if (span->process == NULL || time > span->time)
    {
      if (span->process != NULL)
        abandon_span (self, span, thread);
      *span = (OpenSpan){ process, time };
    }

  span->stack = get_stack (self, iter.depth);
  if (!read_events (self, span, thread, &iter))
    {
      abandon_span (self, span, thread);
      return FALSE;
    }

  return TRUE;
}

void
sp_call_decoder_finish (SpCallDecoder *self, gint64 end_time)
{
  for (guint i = 0; i < self->spans->len; i++)
    {
      OpenSpan *span = &g_array_index (self->spans, OpenSpan, i);
      gint64 time;

      if (span->process == NULL)
        continue;

      time = sp_clamp_time (MIN (sp_process_get_end_time (span->process), end_time));
      end_span (self, span, i, MAX (time, span->time + span->begins_call));
    }

  if (self->went_too_deep)
    sp_document_builder_add_notice (self->builder,
                                    "Traced calls deeper than %d are not counted, and their time "
                                    "goes to the one at that depth.",
                                    SP_MAX_STACK_DEPTH);
}
