/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <errno.h>

#include "base/sp-id-map-private.h"
#include "blocks/sp-rows-block-private.h"
#include "document/sp-document-builder-private.h"
#include "formats/syscap/sp-row-writer-private.h"

/* The block that a thread is filling. */
typedef struct
{
  SpBlockEncoder encoder;
  SpIdMap stacks; /* the callgraph's stack → its index in the block */
} Block;

typedef struct
{
  SpRowOutput *output;
  SpCallgraph *callgraph;
  const char *name;
  SpExportedStack **stacks;
  GArray *frames;
  Block *blocks; /* by leader */
  int error;
} RowWriter;

static gint64
get_time (RowWriter *self, const SpWeightedStack *row)
{
  return (guint64) self->output->clock + row->time;
}

static const guint64 *
use_stack (RowWriter *self, const SpWeightedStack *row, guint *n_addresses)
{
  if (self->stacks[row->stack] == NULL)
    {
      sp_callgraph_read_stack (self->callgraph, row->stack, self->frames);
      if (g_array_index (self->frames, guint32, 0) == SP_FRAME_NO_STACK)
        g_array_remove_index (self->frames, 0);
      self->stacks[row->stack] = sp_code_layout_add_stack (self->output->layout, self->frames);
    }

  return sp_code_layout_use_stack (self->output->layout, self->stacks[row->stack],
                                   &self->output->threads[row->thread], get_time (self, row),
                                   n_addresses);
}

static gboolean
can_continue (RowWriter *self)
{
  if (g_cancellable_is_cancelled (self->output->cancellable))
    self->error = ECANCELED;

  return self->error == 0;
}

static void
write_each_row (RowWriter *self, SpWeightedStackFunc func)
{
  self->stacks = g_new0 (SpExportedStack *, sp_callgraph_get_n_stacks (self->callgraph));
  self->frames = g_array_new (FALSE, FALSE, sizeof (guint32));
  sp_callgraph_foreach_stack (self->callgraph, SP_GROUPING_ROW, func, self);
  g_array_unref (self->frames);
  g_free (self->stacks);
}

static gboolean
write_samples (const SpWeightedStack *row, gpointer data)
{
  RowWriter *self = data;
  const SpExportedThread *thread = &self->output->threads[row->thread];
  guint n_addresses;
  const guint64 *addresses = use_stack (self, row, &n_addresses);

  for (gint64 i = 0; i < row->weight && can_continue (self); i++)
    if (!sp_capture_writer_add_sample (self->output->writer, get_time (self, row), -1, thread->pid,
                                       thread->tid, addresses, n_addresses))
      self->error = errno;

  return self->error == 0;
}

int
sp_write_rows_as_samples (SpRowOutput *output, SpCallgraph *callgraph)
{
  RowWriter self = { output, callgraph };

  write_each_row (&self, write_samples);
  return self.error;
}

static void
begin_block (RowWriter *self, Block *block, const SpExportedThread *thread, gint64 time)
{
  const SpDocumentMetric *metric = sp_callgraph_get_metric (self->callgraph);

  sp_rows_encoder_begin (&block->encoder, time, sp_block_encode_tid (thread->pid, thread->tid),
                         &(SpRowsMetric){ self->name ?: metric->name, (SpRowsUnit) metric->unit,
                                          metric->has_spans, metric->period });
}

static void
end_block (RowWriter *self, Block *block, const SpExportedThread *thread)
{
  if (self->error == 0 && !sp_block_encoder_write (&block->encoder, self->output->writer,
                                                   thread->pid, &self->output->n_blocks))
    self->error = errno;

  sp_block_encoder_clear (&block->encoder);
  sp_id_map_clear (&block->stacks);
}

static gboolean
write_to_block (const SpWeightedStack *row, gpointer data)
{
  RowWriter *self = data;
  const SpExportedThread *thread = &self->output->threads[row->thread];
  Block *block = &self->blocks[self->output->leaders[row->thread]];
  gint64 time = get_time (self, row);
  SpBlockStack stack = { 0 };

  if (sp_block_encoder_is_full (&block->encoder))
    end_block (self, block, thread);
  if (!sp_block_encoder_is_open (&block->encoder))
    begin_block (self, block, thread, time);

  stack.index = sp_id_map_lookup (&block->stacks, row->stack);
  if (stack.index == SP_ID_NONE)
    {
      stack.index = block->encoder.n_stacks;
      stack.is_new = TRUE;
      stack.addresses = use_stack (self, row, &stack.n_addresses);
      sp_id_map_insert (&block->stacks, row->stack, stack.index);
      if (stack.n_addresses > SP_BLOCK_MAX_ADDRESSES)
        self->error = EMSGSIZE;
    }

  sp_rows_encoder_put (&block->encoder, time, row->calls > 0, row->weight, &stack);
  return can_continue (self);
}

int
sp_write_rows_as_blocks (SpRowOutput *output,
                         SpCallgraph *callgraph,
                         const char *name,
                         const SpExportedThread *spare)
{
  guint n_threads = sp_document_get_n_threads (sp_callgraph_get_document (callgraph));
  g_autofree Block *blocks = g_new0 (Block, n_threads);
  RowWriter self = { output, callgraph, name, .blocks = blocks };

  if (sp_callgraph_get_n_rows (callgraph) == 0 && spare != NULL)
    {
      Block empty = { 0 };

      begin_block (&self, &empty, spare, spare->start_time);
      end_block (&self, &empty, spare);
    }

  write_each_row (&self, write_to_block);
  for (guint i = 0; i < n_threads; i++)
    end_block (&self, &blocks[i], &output->threads[i]);

  return self.error;
}
