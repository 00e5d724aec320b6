/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "base/sp-id-map-private.h"

/* A block of the target's memory that is allocated and not yet freed. */
typedef struct
{
  guint64 pointer;
  gint64 size;
  gint64 time;
  guint32 serial; /* how many were allocated before it */
  guint32 thread;
  guint32 stack;
  guint32 process : 30;
  guint32 is_mapping : 1;
  guint32 is_unreachable : 1;
} SpHeapBlock;

typedef enum
{
  SP_HEAP_ALLOCATE,
  SP_HEAP_FREE,
  SP_HEAP_MAP,    /* an allocation whose pointer is a number of its own */
  SP_HEAP_SHRINK, /* that one loses @size bytes */
  SP_HEAP_UNREACHABLE,
  SP_HEAP_END, /* the process ended, and so all of its memory was released */
} SpHeapEventKind;

typedef enum
{
  SP_HEAP_FATE_FREED,
  SP_HEAP_FATE_SHRUNK,  /* only a part of the block is gone, and the size is that part's */
  SP_HEAP_FATE_REUSED,  /* its pointer was allocated again, so it was freed unseen */
  SP_HEAP_FATE_OUTLIVED /* its process ended */
} SpHeapFate;

typedef void (*SpHeapReleaseFunc) (gpointer data, const SpHeapBlock *block, SpHeapFate fate);

/* The blocks that are live after some events, which come in order of time. Set the first two
 * fields, and the rest to 0. The caller numbers the processes from 0.
 */
typedef struct
{
  SpHeapReleaseFunc release;
  gpointer data;

  gint64 size;    /* of all of them */
  guint32 serial; /* of the next one */
  guint64 n_unmatched_frees;
  gboolean is_out_of_memory;

  SpHeapBlock *slots; /* one that is free has a size of -1, and the next @free_slot as its stack */
  guint32 n_slots;
  guint32 capacity;
  guint32 free_slot; /* counting from 1, or 0 */
  SpIdMap *maps; /* pointer → slot. Each process has one for its blocks, then one for mappings */
  guint32 n_processes;
} SpLiveBlocks;

void sp_live_blocks_clear (SpLiveBlocks *self);

/* Returns the new block, or NULL if there is no room. The caller sets its time, thread and stack.
 */
SpHeapBlock *sp_live_blocks_add (SpLiveBlocks *self,
                                 guint32 process,
                                 gboolean is_mapping,
                                 guint64 pointer,
                                 gint64 size);

/* For an event that does not allocate. */
void sp_live_blocks_apply (SpLiveBlocks *self,
                           guint32 process,
                           SpHeapEventKind kind,
                           guint64 pointer,
                           gint64 size);

/* Appends them to @blocks (SpHeapBlock). */
void sp_live_blocks_list (const SpLiveBlocks *self, GArray *blocks);

/* NULL if @slot, which is below @n_slots, is free. */
static inline const SpHeapBlock *
sp_live_blocks_at (const SpLiveBlocks *self, guint32 slot)
{
  return self->slots[slot].size >= 0 ? &self->slots[slot] : NULL;
}
