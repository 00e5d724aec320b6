/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "document/heap/sp-heap-private.h"
#include "document/pages/sp-merge-queue-private.h"

/* Plays the events of all threads in order of time, and keeps the blocks that are live. */
typedef struct _SpHeapPlayer SpHeapPlayer;

typedef enum
{
  SP_HEAP_FATE_FREED,
  SP_HEAP_FATE_SHRUNK,  /* only a part of the block is gone, and the size is that part's */
  SP_HEAP_FATE_REUSED,  /* its pointer was allocated again, so it was freed unseen */
  SP_HEAP_FATE_OUTLIVED /* its process ended */
} SpHeapFate;

typedef void (*SpHeapReleaseFunc) (gpointer data, const SpHeapBlock *block, SpHeapFate fate);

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
  SpHeapReleaseFunc release;
  gpointer data;
  GCancellable *cancellable;

  gint64 size;    /* of all live blocks */
  guint32 serial; /* of the next one */
  guint64 n_unmatched_frees;

  /* The event that sp_heap_player_peek() returned is the cursor's current one. */
  SpHeapCursor *cursor;
  SpPageTrack *track;

  gint64 from;
  SpHeapCursor *cursors; /* by track */
  GArray *queue;

  SpHeapBlock *slots; /* one that is free has a size of -1, and the next free one as its stack */
  guint32 n_slots;
  guint32 capacity;
  guint32 free_slot;
  SpIdMap *live; /* pointer → slot. Each process has one for its blocks, then one for mappings */
  gboolean is_out_of_memory;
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

/* Appends the live blocks to @blocks (SpHeapBlock). */
void sp_heap_player_list_blocks (const SpHeapPlayer *self, GArray *blocks);

static inline const SpHeapBlock *
sp_heap_player_block_at (const SpHeapPlayer *self, guint32 slot)
{
  return self->slots[slot].size >= 0 ? &self->slots[slot] : NULL;
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpHeapPlayer, sp_heap_player_clear)
