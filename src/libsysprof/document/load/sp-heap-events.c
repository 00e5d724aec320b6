/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "document/load/sp-heap-events-private.h"

#include "base/sp-array-private.h"
#include "base/sp-limits.h"
#include "blocks/sp-heap-block-private.h"
#include "document/load/sp-stack-decoder-private.h"
#include "document/sp-document-private.h"

/* One allocation for each row that a metric may have, and one free for each of those. */
#define MAX_EVENTS (2 * (gsize) SP_MAX_ROWS)

void
sp_heap_events_init (SpHeapEvents *self, SpDocumentBuilder *builder, SpAddressStacks *stacks)
{
  *self = (SpHeapEvents){ builder, stacks,
                          .details = g_array_new (FALSE, FALSE, sizeof (SpHeapDetail)) };
}

void
sp_heap_events_clear (SpHeapEvents *self)
{
  sp_rows_clear (&self->rows);
  g_clear_pointer (&self->details, g_array_unref);
}

void
sp_heap_events_add (SpHeapEvents *self,
                    gint64 time,
                    guint32 thread,
                    gint64 size,
                    SpHeapDetail detail)
{
  SpRows *rows = &self->rows;
  gsize row = rows->n_rows;

  if (row == MAX_EVENTS)
    sp_document_builder_fail (self->builder, G_IO_ERROR_MESSAGE_TOO_LARGE,
                              "it has more than %zu allocations and frees, which is the limit",
                              MAX_EVENTS);
  else if ((row == rows->capacity && !sp_rows_grow (rows)) ||
           (rows->weights == NULL && !sp_rows_add_weights (rows)) ||
           !sp_array_try_append (self->details, &detail, sizeof detail))
    sp_document_builder_fail (self->builder, G_IO_ERROR_MESSAGE_TOO_LARGE,
                              "its allocations do not fit in memory");

  if (self->builder->error != NULL)
    return;

  rows->times[row] = sp_clamp_time (time);
  rows->threads[row] = thread;
  rows->stacks[row] = row;
  rows->weights[row] = size;
  rows->n_rows++;
}

void
sp_heap_events_add_frame (SpHeapEvents *self, SpProcess *process, const SpCaptureAllocation *frame)
{
  SpHeapDetail detail = { frame->pointer, SP_NO_ID, sp_process_get_id (process) };
  gint64 time = frame->frame.time;

  /* An allocation that failed, or free (NULL). */
  if (frame->pointer == 0)
    return;

  if (frame->size <= 0)
    {
      sp_heap_events_add (self, time, SP_NO_ID, SP_HEAP_FREE, detail);
      return;
    }

  detail.stack = sp_address_stacks_add_stack (self->stacks, process, time, frame->addresses,
                                              frame->n_addresses, FALSE);
  sp_heap_events_add (self, time,
                      sp_address_stacks_add_thread (self->stacks, process, frame->tid, time),
                      frame->size, detail);
}

gboolean
sp_heap_events_add_block (SpHeapEvents *self, SpProcess *process, gint64 time, SpCursor block)
{
  g_auto (SpStackDecoder) stacks = sp_stack_decoder_make (self->stacks, process);
  SpHeapDetail detail = { .process = sp_process_get_id (process) };
  g_auto (SpHeapIter) iter;
  guint32 thread;

  sp_heap_iter_init (&iter, time, block);
  if (sp_block_iter_failed (&iter.block))
    return FALSE;

  thread = sp_address_stacks_add_thread (
      self->stacks, process, sp_block_iter_get_tid (&iter.block, sp_process_get_pid (process)),
      time);

  while (sp_heap_iter_next (&iter))
    {
      detail.pointer = iter.pointer;
      if (iter.allocates)
        detail.stack = sp_stack_decoder_get_id (&stacks, &iter.stack, iter.block.time);

      sp_heap_events_add (self, iter.block.time, thread, iter.allocates ? iter.size : SP_HEAP_FREE,
                          detail);
    }

  return !sp_block_iter_failed (&iter.block);
}
