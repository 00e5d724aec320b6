/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Reads `memory` blocks, and turns their mappings into events of the heap. A mapping stays one
 * block when parts of it are unmapped, and only loses their bytes.
 */

#include "document/load/sp-heap-events-private.h"

#include "base/sp-array-private.h"
#include "base/sp-order-private.h"
#include "document/load/sp-stack-decoder-private.h"
#include "document/sp-document-private.h"

/* What is left of a mapping between two holes. */
typedef struct
{
  guint32 process;
  guint64 start;
  guint64 end;
  guint32 fact; /* the one that made the mapping */
  gboolean is_unreachable;
} Piece;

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

/* Pieces never overlap, so the order of their ends is also that of their starts. */
static int
compare_pieces (gconstpointer data_a, gconstpointer data_b, gpointer user_data)
{
  const Piece *a = data_a, *b = data_b;

  return SP_ORDER (a->process, b->process) ?: SP_ORDER (a->end, b->end);
}

static void
add_piece (GTree *pieces, Piece piece)
{
  if (piece.start < piece.end)
    g_tree_insert (pieces, g_memdup2 (&piece, sizeof piece), NULL);
}

/* The first piece of the process of @fact that ends after its address, or NULL. */
static Piece *
find_piece (GTree *pieces, const SpMemoryFact *fact)
{
  GTreeNode *node = g_tree_upper_bound (pieces, &(Piece){ fact->process, .end = fact->address });
  Piece *piece = node != NULL ? g_tree_node_key (node) : NULL;

  return piece != NULL && piece->process == fact->process ? piece : NULL;
}

static void
add_event (SpHeapEvents *self,
           const SpMemoryFact *fact,
           SpHeapEventKind kind,
           guint64 pointer,
           gint64 size)
{
  sp_heap_events_add (self,
                      (SpHeapEvent){ fact->time, pointer, size, kind, .stack = { fact->stack },
                                     .thread = kind == SP_HEAP_MAP ? fact->thread : SP_NO_ID,
                                     .process = fact->process });
}

static void
unmap (SpHeapEvents *self, GTree *pieces, const SpMemoryFact *fact)
{
  guint64 end = fact->address + fact->size;
  Piece *found;

  while (fact->size > 0 && (found = find_piece (pieces, fact)) != NULL && found->start < end)
    {
      Piece before = *found, after = *found;

      g_tree_remove (pieces, found);
      before.end = MAX (before.start, fact->address);
      after.start = MIN (after.end, end);
      add_event (self, fact, SP_HEAP_SHRINK, before.fact, (gint64) (after.start - before.end));
      add_piece (pieces, before);
      add_piece (pieces, after);
    }
}

static void
apply_fact (SpHeapEvents *self, GTree *pieces, guint32 id)
{
  const SpMemoryFact *fact = &g_array_index (self->facts, SpMemoryFact, id);
  Piece *piece;

  if (fact->kind == SP_MEMORY_MAP || fact->kind == SP_MEMORY_UNMAP)
    unmap (self, pieces, fact);

  if (fact->kind == SP_MEMORY_MAP)
    {
      add_event (self, fact, SP_HEAP_MAP, id, fact->size);
      add_piece (pieces, (Piece){ fact->process, fact->address, fact->address + fact->size, id });
    }
  else if (fact->kind == SP_MEMORY_UNREACHABLE)
    {
      add_event (self, fact, SP_HEAP_UNREACHABLE, fact->address, 0);
      if ((piece = find_piece (pieces, fact)) != NULL && piece->start == fact->address)
        piece->is_unreachable = TRUE;
    }
}

GArray *
sp_heap_events_apply_facts (SpHeapEvents *self)
{
  g_autoptr (GTree) pieces = g_tree_new_full (compare_pieces, NULL, g_free, NULL);
  GArray *unreachable = g_array_new (FALSE, FALSE, sizeof (SpHeapBlock));

  g_array_sort (self->facts, compare_times);
  for (guint i = 0; i < self->facts->len && self->builder->error == NULL; i++)
    apply_fact (self, pieces, i);

  for (GTreeNode *node = g_tree_node_first (pieces); node != NULL; node = g_tree_node_next (node))
    {
      const Piece *piece = g_tree_node_key (node);
      const SpMemoryFact *map = &g_array_index (self->facts, SpMemoryFact, piece->fact);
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
