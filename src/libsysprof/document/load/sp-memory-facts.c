/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Reads `memory` blocks, and turns their mappings into events of the heap. */

#include "document/load/sp-heap-events-private.h"

#include "base/sp-array-private.h"
#include "base/sp-order-private.h"
#include "document/load/sp-stack-decoder-private.h"
#include "document/sp-document-private.h"
#include "tally/sp-mapped-pieces-private.h"

gboolean
sp_heap_events_add_memory_block (SpHeapEvents *self,
                                 SpProcess *process,
                                 gint64 time,
                                 SpCursor block)
{
  g_auto (SpStackDecoder) stacks = sp_stack_decoder_make (self->stacks, process);
  g_auto (SpBlockIter) iter;
  SpMemoryEvent event;

  sp_block_iter_init (&iter, time, block);
  while (self->builder->error == NULL && sp_memory_iter_next (&iter, &event))
    {
      SpMemoryFact fact = { iter.time, event.address, event.size, event.kind,
                            sp_process_get_id (process) };

      if (event.kind == SP_MEMORY_MAP)
        {
          fact.stack = sp_stack_decoder_get_id (&stacks, &event.stack, iter.time);
          fact.thread = sp_address_stacks_add_thread (
              self->stacks, process, sp_block_iter_get_tid (&iter, sp_process_get_pid (process)),
              iter.time);
        }

      if (self->facts->len == SP_MAX_ROWS || !sp_array_try_append (self->facts, &fact, sizeof fact))
        sp_document_builder_fail (self->builder, G_IO_ERROR_MESSAGE_TOO_LARGE,
                                  "its mappings do not fit in memory");
    }

  return !sp_block_iter_failed (&iter);
}

static int
compare_times (gconstpointer a, gconstpointer b)
{
  return SP_ORDER (((const SpMemoryFact *) a)->time, ((const SpMemoryFact *) b)->time);
}

static void
add_event (SpHeapEvents *self,
           const SpMemoryFact *fact,
           SpHeapEventKind kind,
           guint64 pointer,
           gint64 size)
{
  if (self->tally == NULL)
    sp_heap_events_add (self,
                        (SpHeapEvent){ fact->time, pointer, size, kind, .stack = { fact->stack },
                                       .thread = kind == SP_HEAP_MAP ? fact->thread : SP_NO_ID,
                                       .process = fact->process });
}

static void
apply_fact (SpHeapEvents *self, GTree *pieces, guint32 id)
{
  const SpMemoryFact *fact = &g_array_index (self->facts, SpMemoryFact, id);
  SpMappedPiece range = { fact->process, fact->address, fact->address + fact->size, id }, cut;
  SpMappedPiece *piece;

  while ((fact->kind == SP_MEMORY_MAP || fact->kind == SP_MEMORY_UNMAP) &&
         sp_mapped_pieces_cut (pieces, range, &cut))
    add_event (self, fact, SP_HEAP_SHRINK, cut.mapping, (gint64) (cut.end - cut.start));

  if (fact->kind == SP_MEMORY_MAP)
    {
      add_event (self, fact, SP_HEAP_MAP, id, fact->size);
      sp_mapped_pieces_add (pieces, range);
    }
  else if (fact->kind == SP_MEMORY_UNREACHABLE)
    {
      add_event (self, fact, SP_HEAP_UNREACHABLE, fact->address, 0);
      if ((piece = sp_mapped_pieces_find (pieces, fact->process, fact->address)) != NULL &&
          piece->start == fact->address)
        piece->is_unreachable = TRUE;
    }
}

GArray *
sp_heap_events_apply_facts (SpHeapEvents *self)
{
  g_autoptr (GTree) pieces = sp_mapped_pieces_new ();
  GArray *unreachable = g_array_new (FALSE, FALSE, sizeof (SpHeapBlock));

  g_array_sort (self->facts, compare_times);
  for (guint i = 0; i < self->facts->len && self->builder->error == NULL; i++)
    apply_fact (self, pieces, i);

  for (GTreeNode *node = g_tree_node_first (pieces); node != NULL; node = g_tree_node_next (node))
    {
      const SpMappedPiece *piece = g_tree_node_key (node);
      const SpMemoryFact *map = &g_array_index (self->facts, SpMemoryFact, piece->mapping);
      SpHeapBlock block = { .size = (gint64) (piece->end - piece->start),
                            .time = map->time,
                            .thread = map->thread,
                            .stack = map->stack,
                            .process = map->process };

      if (piece->is_unreachable)
        g_array_append_val (unreachable, block);
    }

  return unreachable;
}
