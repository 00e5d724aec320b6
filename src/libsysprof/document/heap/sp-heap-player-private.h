/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "base/sp-merge-queue-private.h"
#include "document/heap/sp-heap-private.h"

/* Plays the events of all threads in order of time, and keeps the blocks that are live. */
typedef struct _SpHeapPlayer SpHeapPlayer;

typedef struct
{
  SpHeapEvent *events; /* of the current page, while the track is being played */
  guint n_events;
  guint position;
  guint next_page;
} SpHeapCursor;

struct _SpHeapPlayer
{
  const SpHeap *heap;
  SpLiveBlocks live;
  GCancellable *cancellable;

  /* The event that sp_heap_player_peek() returned is the cursor's current one. */
  SpHeapCursor *cursor;
  SpPageTrack *track;

  gint64 from;
  SpHeapCursor *cursors; /* by track */
  GArray *queue;
};

void sp_heap_player_init (SpHeapPlayer *self,
                          const SpHeap *heap,
                          guint checkpoint,
                          SpHeapReleaseFunc release,
                          gpointer data,
                          GCancellable *cancellable);
void sp_heap_player_clear (SpHeapPlayer *self);

/* Whether it got as far as it was asked to. */
gboolean sp_heap_player_check (SpHeapPlayer *self, GError **error);

/* Reads pages until the first track has an event. Returns FALSE if none is left, or on failure. */
gboolean sp_heap_player_fill (SpHeapPlayer *self);

/* The next event, or NULL at the end or on failure. It is valid until the next call. */
static inline const SpHeapEvent *
sp_heap_player_peek (SpHeapPlayer *self)
{
  if (G_UNLIKELY (self->cursor == NULL) && !sp_heap_player_fill (self))
    return NULL;

  return &self->cursor->events[self->cursor->position];
}

/* Applies the event that sp_heap_player_peek() returned. */
void sp_heap_player_play (SpHeapPlayer *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpHeapPlayer, sp_heap_player_clear)
