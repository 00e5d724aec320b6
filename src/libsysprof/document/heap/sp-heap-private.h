/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "document/pages/sp-pages-private.h"

/* A time from which the events can be played without those before it. Where the pages have only
 * sums, its blocks are instead the changes since the one before, with sizes that may be negative.
 */
typedef struct
{
  gint64 time;
  gint64 highest; /* the size of the heap, from here to the next checkpoint */
  guint32 serial;
  GArray *blocks; /* those that are live just before @time */
} SpHeapCheckpoint;

/* Blocks of some processes that a metric leaves out. */
typedef struct
{
  guint n_processes;
  gint64 size;
} SpHeapGap;

/* The allocations and frees of a document. */
typedef struct _SpHeap
{
  SpPages *pages;
  guint n_processes;
  GArray *checkpoints;   /* the first is before all events */
  GArray *run_starts;    /* gint64: of each run but the first */
  gint64 peak_total;     /* what these events give the metric `peak` */
  guint64 n_older_frees; /* of blocks from before the recording, or from a parent process */

  SpHeapGap missed;     /* never seen freed, in processes whose events are incomplete */
  SpHeapGap unsearched; /* leaked, in processes that were not searched although others were */
} SpHeap;

typedef struct
{
  gint64 from;
  gint64 to;
} SpTimeWindow;

/* The metrics that are made from a heap. */
gboolean sp_metric_is_of_heap (const SpDocumentMetric *metric);

SpHeap *sp_heap_new (SpDocument *document);
void sp_heap_free (SpHeap *self);

/* As for pages. */
void sp_heap_assign_threads (SpHeap *self, SpThreadFinder *finder);
void sp_heap_assign_stacks (SpHeap *self, const guint32 *ids, guint32 n_ids);
void sp_heap_shift (SpHeap *self, gint64 clock_start);

/* Takes @blocks (SpHeapBlock). */
void sp_heap_add_checkpoint (SpHeap *self, gint64 time, guint32 serial, GArray *blocks);

static inline SpHeapCheckpoint *
sp_heap_checkpoint_at (const SpHeap *self, guint position)
{
  return &g_array_index (self->checkpoints, SpHeapCheckpoint, position);
}

/* The position of the last checkpoint that is not after @time. */
guint sp_heap_find_checkpoint (const SpHeap *self, gint64 time);
guint sp_heap_find_run (const SpHeap *self, gint64 time);

/* Returns the blocks (SpHeapBlock) of each run's peak within @windows (SpTimeWindow), which are in
 * order and do not overlap. The time of each block lies in the window that has its peak.
 */
GArray *sp_heap_find_peak (const SpHeap *self,
                           const GArray *windows,
                           GCancellable *cancellable,
                           GError **error);

/* For each of the document's stacks, the same without the frames of `operator new` and its like.
 * NULL if none has such frames.
 */
guint32 *sp_document_trim_allocators (SpDocument *self);

/* sp-heap-quality.c: the resident bytes that the recorded heap does not explain, if they are a
 * large part of the program's memory, and else 0.
 */
gint64 sp_document_measure_resident_gap (SpDocument *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpHeap, sp_heap_free)
