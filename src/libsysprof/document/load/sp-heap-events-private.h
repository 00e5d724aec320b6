/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <sysprof-capture.h>

#include "base/sp-cursor-private.h"
#include "document/load/sp-address-stacks-private.h"
#include "document/sp-rows-private.h"

/* Special values of an event's size, for events that are not allocations. */
#define SP_HEAP_FREE (-1)
#define SP_HEAP_END (-2) /* a process ended, and so all of its memory was released */

typedef struct
{
  guint64 pointer;
  guint32 stack;
  guint32 process; /* its id in the model */
} SpHeapDetail;

/* The allocations and frees of a capture, in any order. */
typedef struct
{
  SpDocumentBuilder *builder;
  SpAddressStacks *stacks;

  SpRows rows; /* a row's weight is the size, and its stack an index into @details */
  GArray *details;
} SpHeapEvents;

void sp_heap_events_init (SpHeapEvents *self, SpDocumentBuilder *builder, SpAddressStacks *stacks);
void sp_heap_events_clear (SpHeapEvents *self);

void sp_heap_events_add (SpHeapEvents *self,
                         gint64 time,
                         guint32 thread,
                         gint64 size,
                         SpHeapDetail detail);
void
sp_heap_events_add_frame (SpHeapEvents *self, SpProcess *process, const SpCaptureAllocation *frame);

/* Adds a `heap` block, as docs/capture-format.md defines it. Returns FALSE if it is malformed; the
 * events before the fault are kept.
 */
gboolean
sp_heap_events_add_block (SpHeapEvents *self, SpProcess *process, gint64 time, SpCursor block);

/* Plays the events in order of time. That gives the builder the metrics `allocated`, `allocations`,
 * `leaked` and `peak`, and a counter of the heap's size.
 */
void sp_heap_events_replay (SpHeapEvents *self, SpProcessModel *model, GCancellable *cancellable);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpHeapEvents, sp_heap_events_clear)
