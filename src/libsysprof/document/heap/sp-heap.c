/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "document/heap/sp-heap-private.h"

#include "document/sp-rows-private.h"

/* The capture format reserves these names. A `rows` block that was exported from one of these
 * metrics says so only by its name.
 */
gboolean
sp_metric_is_of_heap (const SpDocumentMetric *metric)
{
  static const char *const names[] = { "allocated", "allocations", "leaked", "peak",
                                       "temporary", "unreachable", NULL };

  return metric->unit != SP_UNIT_SAMPLES && g_strv_contains (names, metric->name);
}

static void
checkpoint_clear (gpointer data)
{
  g_array_unref (((SpHeapCheckpoint *) data)->blocks);
}

SpHeap *
sp_heap_new (SpDocument *document)
{
  SpHeap *self = g_new0 (SpHeap, 1);

  self->pages = sp_pages_new (document, SP_BLOCK_HEAP);
  self->run_starts = g_array_new (FALSE, FALSE, sizeof (gint64));
  self->checkpoints = g_array_new (FALSE, FALSE, sizeof (SpHeapCheckpoint));
  g_array_set_clear_func (self->checkpoints, checkpoint_clear);
  sp_heap_add_checkpoint (self, G_MININT64, 0, g_array_new (FALSE, FALSE, sizeof (SpHeapBlock)));
  return self;
}

void
sp_heap_free (SpHeap *self)
{
  sp_pages_free (self->pages);
  g_array_unref (self->run_starts);
  g_array_unref (self->checkpoints);
  g_free (self);
}

void
sp_heap_add_checkpoint (SpHeap *self, gint64 time, guint32 serial, GArray *blocks)
{
  g_array_append_vals (self->checkpoints, &(SpHeapCheckpoint){ time, 0, serial, blocks }, 1);
}

guint
sp_heap_find_checkpoint (const SpHeap *self, gint64 time)
{
  guint position = self->checkpoints->len - 1;

  while (sp_heap_checkpoint_at (self, position)->time > time)
    position--;
  return position;
}

guint
sp_heap_find_run (const SpHeap *self, gint64 time)
{
  return sp_times_count_before ((gint64 *) self->run_starts->data, self->run_starts->len, time + 1);
}

/* Returns the blocks of the checkpoint at @position. */
static SpHeapBlock *
get_blocks (SpHeap *self, guint position, guint *n_blocks)
{
  *n_blocks = sp_heap_checkpoint_at (self, position)->blocks->len;
  return (SpHeapBlock *) sp_heap_checkpoint_at (self, position)->blocks->data;
}

void
sp_heap_assign_threads (SpHeap *self, SpThreadFinder *finder)
{
  gint64 until;

  sp_pages_assign_threads (self->pages, finder);
  for (guint i = 0, n; i < self->checkpoints->len; i++)
    for (SpHeapBlock *block = get_blocks (self, i, &n); n > 0; n--, block++)
      block->thread = finder->find (finder, block->thread, block->time, &until);
}

void
sp_heap_assign_stacks (SpHeap *self, const guint32 *ids, guint32 n_ids)
{
  sp_pages_assign_stacks (self->pages, ids, n_ids);
  for (guint i = 0, n; i < self->checkpoints->len; i++)
    for (SpHeapBlock *block = get_blocks (self, i, &n); n > 0; n--, block++)
      block->stack = ids[block->stack];
}

void
sp_heap_shift (SpHeap *self, gint64 clock_start)
{
  sp_pages_shift (self->pages, clock_start);
  for (guint i = 0, n; i < self->checkpoints->len; i++)
    for (SpHeapBlock *block = get_blocks (self, i, &n); n > 0; n--, block++)
      block->time -= clock_start;

  for (guint i = 1; i < self->checkpoints->len; i++)
    sp_heap_checkpoint_at (self, i)->time -= clock_start;
  for (guint i = 0; i < self->run_starts->len; i++)
    g_array_index (self->run_starts, gint64, i) -= clock_start;
}
