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
  SpPageTrack *track;
  gint64 time;
  guint32 stack; /* or SP_NO_ID */
  gboolean begins_call;
  guint64 kept_depth; /* how many calls stayed open through the events at @time */
} OpenSpan;

/* Where the sum of a stack is, as long as one block is read. */
typedef struct
{
  guint32 n_blocks; /* with that block */
  guint32 sum;
} SumSlot;

struct _SpCallDecoder
{
  SpDocumentBuilder *builder;
  SpAddressStacks *stacks;
  SpStackTable *table;
  SpPages *pages;
  guint32 metric;
  GArray *spans; /* by thread */
  GArray *slots; /* SumSlot by stack */

  /* The state of the block that is being read. */
  GArray *functions;                           /* SpPageId, by the index in the block */
  guint32 open_stacks[SP_MAX_STACK_DEPTH + 1]; /* by depth */

  gboolean went_too_deep;
};

SpCallDecoder *
sp_call_decoder_new (SpDocumentBuilder *builder, SpAddressStacks *stacks)
{
  SpCallDecoder *self = g_new0 (SpCallDecoder, 1);

  self->builder = builder;
  self->stacks = stacks;
  self->pages = sp_pages_new (builder->document, SP_BLOCK_CALLS);
  self->pages->calls = self->table = sp_address_stacks_get_table (stacks);
  self->metric = sp_document_builder_add_metric (builder, "trace", SP_UNIT_NANOSECONDS, 1);
  self->spans = g_array_new (FALSE, TRUE, sizeof (OpenSpan));
  self->slots = g_array_new (FALSE, TRUE, sizeof (SumSlot));
  self->functions = g_array_new (FALSE, FALSE, sizeof (SpPageId));
  self->open_stacks[0] = SP_NO_ID;
  return self;
}

void
sp_call_decoder_free (SpCallDecoder *self)
{
  g_clear_pointer (&self->pages, sp_pages_free);
  g_array_unref (self->spans);
  g_array_unref (self->slots);
  g_array_unref (self->functions);
  g_free (self);
}

static SpPage
begin_page (const OpenSpan *span)
{
  return (SpPage){ .start = span->time,
                   .origin = span->time,
                   .thread = span->track->thread,
                   .block = SP_NO_ID,
                   .stack = span->stack,
                   .begins_call = span->begins_call };
}

/* Ends a span that no event ends, as a page of its own. */
static void
close_span (SpCallDecoder *self, OpenSpan *span, gint64 time)
{
  SpPage page = begin_page (span);

  page.end = sp_clamp_time (time);
  if (span->stack != SP_NO_ID && page.end > page.start)
    {
      guint32 sum = sp_page_track_find_sum (span->track, span->stack, span->time);

      sp_totals_add (&page.totals, page.end - page.start, span->begins_call);
      sp_totals_add (&sp_page_track_sum_at (span->track, sum)->totals, page.totals.weight,
                     span->begins_call);
      sp_pages_add_page (self->pages, self->builder, span->track, &page);
    }

  *span = (OpenSpan){ span->process, span->track, time, SP_NO_ID };
}

/* Drops a span whose end is not known, because a block is missing or damaged. If the span begins a
 * call, it still gets one nanosecond, so that the call is counted.
 */
static void
abandon_span (SpCallDecoder *self, OpenSpan *span)
{
  close_span (self, span, span->time + span->begins_call);
}

static inline void
count_span (SpCallDecoder *self, const OpenSpan *span, SpPage *page, gint64 duration)
{
  SumSlot *slot;

  if (G_UNLIKELY (span->stack >= self->slots->len))
    g_array_set_size (self->slots, span->stack + 1);

  slot = &g_array_index (self->slots, SumSlot, span->stack);
  if (G_UNLIKELY (slot->n_blocks != self->pages->blocks->len + 1))
    *slot = (SumSlot){ self->pages->blocks->len + 1,
                       sp_page_track_find_sum (span->track, span->stack, span->time) };

  sp_totals_add (&page->totals, duration, span->begins_call);
  sp_totals_add (&sp_page_track_sum_at (span->track, slot->sum)->totals, duration,
                 span->begins_call);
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
      SpPageId id = { sp_address_stacks_add_function (self->stacks, process, time,
                                                      function.address) };

      g_array_append_val (self->functions, id);
    }

  if (depth > SP_MAX_STACK_DEPTH)
    self->went_too_deep = TRUE;
  else
    self->open_stacks[depth] =
        sp_stack_table_push (self->table, self->open_stacks[depth - 1],
                             g_array_index (self->functions, SpPageId, function.index).id);
}

/* Reads the next page of the block that begins at @first_byte. If it @continues, its first span has
 * the open calls of the span before.
 */
static void
add_page (SpCallDecoder *self,
          OpenSpan *thread_span,
          SpCallsIter *block_iter,
          const guint8 *first_byte,
          gboolean continues)
{
  OpenSpan span = *thread_span;
  SpCallsIter iter = *block_iter;
  SpPage page = begin_page (&span);
  const guint8 *end = iter.block.in.at;
  guint64 least_depth = continues ? span.kept_depth : 0;
  SpCallsEvent event = { 0 };

  page.block = self->pages->blocks->len;
  page.offset = end - first_byte;
  page.n_ids = iter.block.n_stacks;
  page.depth = iter.depth;

  for (guint i = 0; i < SP_PAGE_EVENTS && sp_calls_iter_next (&iter, &event); i++)
    {
      /* A call that takes no time would have no row, and could not be counted. */
      sp_block_iter_require (&iter.block, iter.block.time > span.time || !span.begins_call);
      if (sp_block_iter_failed (&iter.block))
        break;

      if (event.enters)
        enter (self, span.process, iter.block.time, event.function, iter.depth);
      if (span.stack != SP_NO_ID && iter.block.time > span.time)
        count_span (self, &span, &page, iter.block.time - span.time);

      span.kept_depth = MIN (iter.depth - event.enters,
                             iter.block.time > span.time ? G_MAXUINT64 : span.kept_depth);
      span.time = iter.block.time;
      span.stack = get_stack (self, iter.depth);
      span.begins_call = event.enters && !event.resumes && iter.depth <= SP_MAX_STACK_DEPTH;
      least_depth = MIN (least_depth, iter.depth);
      end = iter.block.in.at;
    }

  page.end = span.time;
  page.size = end - first_byte - page.offset;
  page.least_depth = MIN (least_depth, SP_MAX_STACK_DEPTH - 1);
  if (page.totals.n_rows > 0)
    sp_pages_add_page (self->pages, self->builder, span.track, &page);

  *thread_span = span;
  *block_iter = iter;
}

static OpenSpan *
find_span (SpCallDecoder *self, SpProcess *process, gint32 tid, gint64 time)
{
  guint32 thread = sp_address_stacks_add_thread (self->stacks, process, tid, time);
  OpenSpan *span;

  if (thread >= self->spans->len)
    g_array_set_size (self->spans, thread + 1);

  span = &g_array_index (self->spans, OpenSpan, thread);
  if (span->process == NULL)
    *span =
        (OpenSpan){ process, sp_pages_add_track (self->pages, sp_process_get_id (process), thread),
                    time, SP_NO_ID };
  return span;
}

/* Whether the thread's last page ends where @span begins. */
static gboolean
follows_page (const OpenSpan *span)
{
  const GArray *pages = span->track->pages;

  return pages->len > 0 && sp_page_track_page_at (span->track, pages->len - 1)->end == span->time;
}

gboolean
sp_call_decoder_add_block (SpCallDecoder *self,
                           SpProcess *process,
                           gint64 time,
                           SpCursor block,
                           const GArray *extents)
{
  SpCallsFunction function;
  SpCallsIter iter;
  OpenSpan *span;
  gboolean continues;

  g_array_set_size (self->functions, 0);
  sp_calls_iter_init (&iter, time, block);
  while (sp_calls_iter_next_open (&iter, &function))
    enter (self, process, time, function, iter.depth);

  if (sp_block_iter_failed (&iter.block))
    return FALSE;

  span = find_span (self, process,
                    sp_block_iter_get_tid (&iter.block, sp_process_get_pid (process)), time);
  if (time < span->time)
    return FALSE;

  if (time > span->time)
    abandon_span (self, span);

  span->time = time;
  continues = span->stack == get_stack (self, iter.depth) && follows_page (span);
  span->stack = get_stack (self, iter.depth);

  while (sp_block_iter_has_more (&iter.block))
    {
      guint n_pages = span->track->pages->len;

      add_page (self, span, &iter, block.at, continues);
      continues = span->track->pages->len > n_pages;
    }

  if (sp_block_iter_failed (&iter.block))
    abandon_span (self, span);

  sp_pages_add_block (self->pages, extents, self->functions);
  sp_page_track_end_group (span->track, FALSE);
  return !sp_block_iter_failed (&iter.block);
}

void
sp_call_decoder_add_tally (SpCallDecoder *self, SpProcessModel *model, const SpCallTally *tally)
{
  g_autofree guint32 *stacks = g_new (guint32, tally->nodes->len);
  gint64 start = tally->nodes->len > 0 ? sp_call_tally_node_at (tally, 0)->time : 0;
  SpProcess *process;
  OpenSpan *span;

  if (tally->nodes->len == 0)
    return;

  process = sp_process_model_ensure (model, start, tally->pid);
  span = find_span (self, process, tally->tid ?: tally->pid, start);
  for (guint i = 0; i < tally->nodes->len; i++)
    {
      const SpTallyNode *node = sp_call_tally_node_at (tally, i);

      stacks[i] = sp_stack_table_push (
          self->table, node->caller != SP_ID_NONE ? stacks[node->caller] : SP_NO_ID,
          sp_address_stacks_add_function (self->stacks, process, node->time, node->function));
      if (node->totals.n_rows > 0)
        sp_pages_add_sum (self->pages, self->builder, span->track,
                          (SpPageSum){ node->totals, node->time, stacks[i] }, tally->time);
    }

  span->time = tally->time;
  span->stack = tally->node != SP_ID_NONE ? stacks[tally->node] : SP_NO_ID;
  span->begins_call = tally->begins_call;
}

void
sp_call_decoder_finish (SpCallDecoder *self, gint64 end_time, gboolean holds_rows)
{
  for (guint i = 0; i < self->spans->len; i++)
    {
      OpenSpan *span = &g_array_index (self->spans, OpenSpan, i);

      if (span->process == NULL)
        continue;

      close_span (self, span,
                  MAX (MIN (sp_process_get_end_time (span->process), end_time),
                       span->time + span->begins_call));
      sp_page_track_end_group (span->track, TRUE);
    }

  /* Pages cannot be read with a table that lacks stacks. The builder reports that later. */
  if (!self->table->overflowed && sp_pages_fill_metric (self->pages, self->builder, self->metric,
                                                        SP_PAGE_VIEW_WEIGHT, holds_rows))
    self->builder->document->calls = g_steal_pointer (&self->pages);

  if (self->went_too_deep)
    sp_document_builder_add_notice (self->builder,
                                    "Traced calls deeper than %d are not counted, and their time "
                                    "goes to the one at that depth.",
                                    SP_MAX_STACK_DEPTH);
}
