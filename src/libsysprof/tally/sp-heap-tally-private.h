/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "blocks/sp-block-iter-private.h"
#include "tally/sp-heap-peak-private.h"
#include "tally/sp-totals-private.h"

/* Plays the allocations of a recording as they come, in order of time. In its blocks, the stack is
 * the number of a sum, and the thread and the process are numbers in its own arrays.
 */
typedef struct _SpHeapTally SpHeapTally;

/* One run of one program. */
typedef struct
{
  gint32 pid;
  gint64 first_time; /* of its events, or 0 */
  gint64 last_time;
  guint32 n_allocations;
  guint32 n_reused;

  /* When it was taken to end, and the last event of any process before that was known. Both are
   * G_MAXINT64 until then.
   */
  gint64 end_time;
  gint64 held_until;
} SpTallyProcess;

typedef struct
{
  guint32 process;
  gint32 tid;
  guint32 last_serial; /* of its last block */
} SpTallyThread;

/* The allocations of one stack in one thread. */
typedef struct
{
  SpTotals totals;
  gint64 change; /* in its live bytes, since the last step */
  gboolean has_changed;
  guint32 thread;
  gint64 time; /* of the first */
  const SpBlockStack *stack;
} SpTallySum;

/* How the live bytes have changed from the step before, up to @time. */
typedef struct
{
  gint64 time;
  GArray *changes; /* SpHeapBlock, with a size that may be negative */
} SpTallyStep;

typedef enum
{
  SP_TALLY_ALLOCATE,
  SP_TALLY_FREE,
  SP_TALLY_MAP,
  SP_TALLY_UNMAP,
  SP_TALLY_END,
} SpTallyEventKind;

typedef struct
{
  gint64 time;
  guint64 pointer;
  gint64 size;
  guint32 sum;
  SpTallyEventKind kind;
} SpTallyEvent;

struct _SpHeapTally
{
  GArray *processes;
  GArray *threads;
  GArray *sums;
  GPtrArray *stacks;
  GArray *steps;
  GArray *unfreed; /* SpHeapBlock */
  SpHeapPeak peak;
  gint64 time; /* of the last event */
  gboolean has_failed;

  SpLiveBlocks live;
  GTree *pieces;
  guint32 n_mappings;
  gint64 weight;
  GArray *changed; /* the sums, since the last step */
  gint64 start;
  gint64 next_step;
  gsize n_changes; /* in all steps */
  gsize checked_size;
};

SpHeapTally *sp_heap_tally_new (void);
void sp_heap_tally_free (SpHeapTally *self);

void
sp_heap_tally_play (SpHeapTally *self, guint32 process, const SpTallyEvent *events, gsize n_events);

/* Fails before a limit on memory is reached, which would end the recording. After any failure, it
 * frees what it can.
 */
void sp_heap_tally_check_room (SpHeapTally *self);

/* After the last event. */
void sp_heap_tally_finish (SpHeapTally *self);

#define sp_heap_tally_process_at(self, id) (&g_array_index ((self)->processes, SpTallyProcess, id))
#define sp_heap_tally_thread_at(self, id) (&g_array_index ((self)->threads, SpTallyThread, id))
#define sp_heap_tally_sum_at(self, id) (&g_array_index ((self)->sums, SpTallySum, id))
