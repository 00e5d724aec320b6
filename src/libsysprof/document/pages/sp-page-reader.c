/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Decodes a page again. The file may have changed since it was indexed, so its bytes are still
 * untrusted, and what they give is compared with the index.
 */

#include "document/sp-document-private.h"

#include <unistd.h>

#include "blocks/sp-calls-block-private.h"
#include "blocks/sp-heap-block-private.h"

/* Iterators count from here, which leaves room for the longest page. */
#define BASE_TIME (-SP_BLOCK_MAX_TIME)

static guint
fail (const SpPages *self)
{
  g_atomic_int_set (&self->document->has_lost_pages, TRUE);
  return 0;
}

gboolean
sp_document_check_pages (SpDocument *self, GError **error)
{
  if (!g_atomic_int_get (&self->has_lost_pages))
    return TRUE;

  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_PARTIAL_INPUT,
                       "the capture's file has changed since it was opened, or can no longer be "
                       "read, so its calls or allocations are gone. Open it again");
  return FALSE;
}

static const SpPageBlock *
get_block (const SpPages *self, const SpPage *page)
{
  return &g_array_index (self->blocks, SpPageBlock, page->block);
}

static int
compare_to_chunk (gconstpointer key, gconstpointer item)
{
  guint32 offset = *(const guint32 *) key;
  const SpPageChunk *chunk = item;

  return (offset >= chunk->end) - (offset < chunk->start);
}

static guint8 *
read_bytes (const SpPages *self, const SpPage *page)
{
  const SpPageBlock *block = get_block (self, page);
  const SpPageChunk *chunk = bsearch (&page->offset, block->chunks, block->n_chunks,
                                      sizeof (SpPageChunk), compare_to_chunk);
  g_autofree guint8 *bytes = g_malloc (page->size);

  for (guint32 at = page->offset, end = at + page->size; at < end; at = chunk++->end)
    {
      gssize size = MIN (end, chunk->end) - at;

      if (TEMP_FAILURE_RETRY (pread (self->document->capture_fd, bytes + (at - page->offset), size,
                                     chunk->offset + (at - chunk->start))) != size)
        return NULL;
    }

  return g_steal_pointer (&bytes);
}

/* Sets @row to the part of a span that lies in @page, and returns whether there is one. */
static inline gboolean
make_span (const SpPages *self, const SpPage *page, SpPageRow span, SpPageRow *row)
{
  gint64 start = MAX (span.time, page->start);
  gint64 end = MIN (span.time + span.weight, page->end);

  if (span.stack == SP_NO_ID || start >= end)
    return FALSE;

  *row = (SpPageRow){ start, end - start,
                      self->stack_ids != NULL ? self->stack_ids[span.stack] : span.stack,
                      span.is_flagged && start == span.time };
  return TRUE;
}

static guint
decode_spans (const SpPages *self, const SpPage *page, SpPageRow *rows)
{
  SpPageRow span = { page->origin, page->end - page->origin, page->stack, page->begins_call };
  g_autofree guint8 *bytes = NULL;
  const SpPageBlock *block;
  SpCallsEvent event = { 0 };
  SpCallsIter iter;
  guint n_rows = 0;

  if (self->has_only_sums)
    return fail (self);
  if (page->block == SP_NO_ID)
    return make_span (self, page, span, rows);

  if ((bytes = read_bytes (self, page)) == NULL)
    return fail (self);

  block = get_block (self, page);
  iter = (SpCallsIter){
    .block = { sp_cursor_make (bytes, page->size), BASE_TIME, .n_stacks = page->n_ids },
    .depth = page->depth,
  };

  for (guint i = 0; i < SP_PAGE_EVENTS && sp_calls_iter_next (&iter, &event); i++)
    {
      gint64 elapsed = iter.block.time - BASE_TIME;

      span.weight = MIN (elapsed, page->end - page->origin) - (span.time - page->origin);
      n_rows += make_span (self, page, span, &rows[n_rows]);
      span.time += span.weight;
      span.is_flagged = event.enters && !event.resumes && iter.depth <= SP_MAX_STACK_DEPTH;

      if (event.enters && iter.depth <= SP_MAX_STACK_DEPTH)
        {
          if (event.function.index >= block->n_ids ||
              (span.stack = sp_stack_table_lookup (
                   self->calls, span.stack, block->ids[event.function.index].id)) == SP_ID_NONE)
            return fail (self);
        }
      else if (iter.depth < SP_MAX_STACK_DEPTH)
        span.stack = self->calls->stacks[span.stack].caller;
    }

  return sp_block_iter_failed (&iter.block) ? fail (self) : n_rows;
}

static guint
copy_resident_events (const SpPages *self, const SpPage *page, SpHeapEvent *events)
{
  guint32 flag = page->first_flag;
  guint n_events = 0;

  for (guint i = 0; i < page->size; i++)
    {
      SpHeapEvent event = g_array_index (self->resident, SpHeapEvent, page->offset + i);

      event.thread = page->thread;
      event.flag = flag;
      flag += sp_heap_event_allocates (&event);
      if (event.time >= page->start && event.time < page->end)
        events[n_events++] = event;
    }

  return n_events;
}

static guint
decode_heap_events (const SpPages *self, const SpPage *page, SpHeapEvent *events)
{
  const SpPageBlock *block = get_block (self, page);
  g_autofree guint8 *bytes = read_bytes (self, page);
  g_auto (SpHeapIter) iter = { .block = { .time = BASE_TIME, .n_stacks = page->n_ids },
                               .pointer = page->pointer };
  guint32 flag = page->first_flag;
  gint64 first_time = 0;
  guint n_events = 0;

  if (bytes == NULL)
    return fail (self);

  iter.block.in = sp_cursor_make (bytes, page->size);
  for (guint i = 0; i < SP_PAGE_EVENTS && sp_heap_iter_next (&iter); i++)
    {
      SpHeapEvent *event = &events[n_events];

      first_time = i == 0 ? iter.block.time : first_time;
      if (iter.block.time - first_time >= page->end - page->origin)
        break;
      if (iter.allocates && (iter.stack.index >= block->n_ids || flag >= self->n_rows))
        return fail (self);

      *event = (SpHeapEvent){
        .time = page->origin + (iter.block.time - first_time),
        .pointer = iter.pointer,
        .size = iter.allocates ? iter.size : 0,
        .kind = iter.allocates ? SP_HEAP_ALLOCATE : SP_HEAP_FREE,
        .order = page->block,
        .stack = iter.allocates ? block->ids[iter.stack.index] : (SpPageId){ 0 },
        .thread = page->thread,
        .flag = flag,
      };
      flag += iter.allocates;
      n_events += event->time >= page->start;
    }

  return sp_block_iter_failed (&iter.block) ? fail (self) : n_events;
}

guint
sp_pages_read_heap_events (const SpPages *self, const SpPage *page, SpHeapEvent *events)
{
  guint n_events;
  gint64 rest = page->totals.weight;
  guint n_rows = 0;

  if (self->has_only_sums)
    return fail (self);
  if (page->block == SP_NO_ID)
    return copy_resident_events (self, page, events);

  n_events = decode_heap_events (self, page, events);
  for (guint i = 0; i < n_events && rest >= 0; i++)
    {
      rest -= events[i].size;
      n_rows += events[i].kind == SP_HEAP_ALLOCATE;
    }

  return rest == 0 && n_rows == page->totals.n_rows ? n_events : fail (self);
}

static guint
read_allocations (const SpPages *self, const SpPage *page, SpPageRow *rows)
{
  SpHeapEvent events[SP_PAGE_EVENTS];
  guint n_events = sp_pages_read_heap_events (self, page, events);
  guint n_rows = 0;

  for (const SpHeapEvent *event = events; event < events + n_events; event++)
    if (sp_heap_event_allocates (event))
      rows[n_rows++] = (SpPageRow){ event->time, event->size, event->stack.id,
                                    self->flags[event->flag / 8] >> event->flag % 8 & 1 };

  return n_rows;
}

guint
sp_pages_read_rows (const SpPages *self, const SpPage *page, SpPageRow *rows)
{
  gint64 weight = 0;
  guint n_rows;

  if (self->kind == SP_BLOCK_HEAP)
    return read_allocations (self, page, rows);

  n_rows = decode_spans (self, page, rows);
  for (guint i = 0; i < n_rows; i++)
    weight += rows[i].weight;

  return n_rows == page->totals.n_rows && weight == page->totals.weight ? n_rows : fail (self);
}
