/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <sysprof-capture.h>

#include "base/sp-cursor-private.h"
#include "blocks/sp-memory-block-private.h"
#include "document/heap/sp-heap-private.h"
#include "document/load/sp-address-stacks-private.h"
#include "tally/sp-heap-tally-private.h"

/* An event of a `memory` block. */
typedef struct
{
  gint64 time;
  guint64 address;
  gint64 size;
  SpMemoryEventKind kind;
  guint32 process;
  guint32 thread;
  guint32 stack;
} SpMemoryFact;

/* Collects the allocations and frees of a capture, in any order. */
typedef struct
{
  SpDocumentBuilder *builder;
  SpAddressStacks *stacks;
  SpHeap *heap;
  GPtrArray *tracks;  /* the latest of each thread */
  GArray *ids;        /* SpPageId of the block that is being read */
  GArray *facts;      /* SpMemoryFact */
  SpHeapTally *tally; /* if set, it stands for the `heap` blocks, and is used up */
} SpHeapEvents;

void sp_heap_events_init (SpHeapEvents *self, SpDocumentBuilder *builder, SpAddressStacks *stacks);
void sp_heap_events_clear (SpHeapEvents *self);

/* Adds an event that is in no `heap` block, and so stays in memory. */
void sp_heap_events_add (SpHeapEvents *self, SpHeapEvent event);
void
sp_heap_events_add_frame (SpHeapEvents *self, SpProcess *process, const SpCaptureAllocation *frame);

/* These add a `heap` block that lies in @extents, and a `memory` block. They return FALSE if it is
 * malformed; the events before the fault are kept.
 */
gboolean sp_heap_events_add_block (SpHeapEvents *self,
                                   SpProcess *process,
                                   gint64 time,
                                   SpCursor block,
                                   const GArray *extents);
gboolean sp_heap_events_add_memory_block (SpHeapEvents *self,
                                          SpProcess *process,
                                          gint64 time,
                                          SpCursor block);

/* Whether @tally is what playing its events would give, with the ends of processes in @model. */
gboolean sp_heap_tally_agrees (const SpHeapTally *tally, SpProcessModel *model);

/* Plays the events in order of time. That gives the document its heap, the heap's metrics and a
 * counter of its size. With @holds_rows, the metrics have a row for each event however many there
 * are.
 */
gboolean sp_heap_events_replay (SpHeapEvents *self,
                                SpProcessModel *model,
                                gboolean holds_rows,
                                GCancellable *cancellable,
                                GError **error);

/* Steps of that. */

/* Adds the events that the facts stand for. Returns what is left of the mappings that were found
 * unreachable, as SpHeapBlock.
 */
GArray *sp_heap_events_apply_facts (SpHeapEvents *self);
/* After the last event. */
void sp_heap_events_finish_pages (SpHeapEvents *self);
/* Does that for a tally, and gives its blocks the ids of the loader. */
void sp_heap_events_add_sums (SpHeapEvents *self, SpProcessModel *model);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpHeapEvents, sp_heap_events_clear)
