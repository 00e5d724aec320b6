/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "tally/sp-heap-tally-private.h"

/* Puts the events of all rings in order of time, for an SpHeapTally. Each ring's events wait in a
 * lane until no earlier one can follow.
 */
typedef struct _SpHeapLanes SpHeapLanes;

#define SP_HEAP_CHUNK_EVENTS 256

typedef struct
{
  guint n_events;
  guint n_played;
  SpTallyEvent events[SP_HEAP_CHUNK_EVENTS];
} SpHeapChunk;

typedef struct
{
  GQueue chunks; /* each has an event to play */

  SpHeapTally *tally;
  guint32 process;
  guint32 thread;
  GHashTable *stacks;
  gboolean is_closed;
} SpHeapLane;

/* When the program that @pid ran at @time has ended, or G_MAXINT64 if that is not known. */
typedef gint64 (*SpEndFunc) (gint32 pid, gint64 time, gpointer user_data);

SpHeapLanes *sp_heap_lanes_new (SpHeapTally *tally);
void sp_heap_lanes_free (SpHeapLanes *self);

/* @birth tells the programs of one pid apart. The lane lasts until it is closed. */
SpHeapLane *sp_heap_lanes_open (SpHeapLanes *self, gint32 pid, guint64 birth);
void sp_heap_lanes_close (SpHeapLanes *self, SpHeapLane *lane);

/* Plays what can be played, now that the lanes have all events from before @time. G_MAXINT64 is for
 * the end of the recording.
 */
void sp_heap_lanes_advance (SpHeapLanes *self, gint64 time, SpEndFunc find_end, gpointer user_data);

/* The later events are of the thread @tid. */
void sp_heap_lane_set_thread (SpHeapLane *self, gint32 tid);

/* For when addresses may stand for other code. */
void sp_heap_lane_forget_stacks (SpHeapLane *self);

/* The sum for the thread's allocations from @stack. */
guint32 sp_heap_lane_find_sum (SpHeapLane *self, gint64 time, const SpBlockStack *stack);

static inline void
sp_heap_lane_add (SpHeapLane *self, SpTallyEvent event)
{
  SpHeapChunk *chunk = self->chunks.tail != NULL ? self->chunks.tail->data : NULL;

  if (G_UNLIKELY (chunk == NULL || chunk->n_events == SP_HEAP_CHUNK_EVENTS))
    {
      g_queue_push_tail (&self->chunks, chunk = g_new (SpHeapChunk, 1));
      chunk->n_events = chunk->n_played = 0;
    }

  chunk->events[chunk->n_events++] = event;
}
