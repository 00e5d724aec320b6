/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "tally/sp-heap-lanes-private.h"

#include <sysprof-capture.h>

#include "base/sp-merge-queue-private.h"

#define MS G_GINT64_CONSTANT (1000000)

/* The samplers tell of a process's end a little late, and so does a thread of an event in which it
 * was preempted. Both matter only if there is another lane.
 */
#define DELAY_NS (100 * MS)
#define END_CHECK_NS (5 * MS)
/* A process without rings is given up after this long. */
#define MAX_END_DELAY_NS (1000 * MS)

/* With more than this waiting, the delay is shorter. */
#define MAX_CHUNKS ((16 << 20) / sizeof (SpHeapChunk))
#define SHORT_DELAY_NS (20 * MS)

typedef struct
{
  guint32 id;
  guint64 birth;
  guint n_lanes;
  gint64 closed_at;
} OpenProcess;

typedef struct
{
  SpBlockStack stack;
  guint32 thread; /* the last that has used it */
  guint32 sum;    /* that thread's */
  guint64 addresses[];
} Stack;

struct _SpHeapLanes
{
  SpHeapTally *tally;
  GPtrArray *lanes;
  GArray *processes; /* those whose end is not known */
  gint64 checked_at;
  GArray *queue;
};

static guint
hash_stack (gconstpointer data)
{
  const SpBlockStack *stack = data;
  guint64 hash = 0;

  for (guint i = 0; i < stack->n_addresses; i++)
    hash = hash * 31 + sp_id_map_hash (stack->addresses[i]);
  return hash;
}

static gboolean
equal_stacks (gconstpointer data_a, gconstpointer data_b)
{
  const SpBlockStack *a = data_a, *b = data_b;

  return a->n_addresses == b->n_addresses && a->truncated == b->truncated &&
         memcmp (a->addresses, b->addresses, a->n_addresses * sizeof (guint64)) == 0;
}

static void
lane_free (gpointer data)
{
  SpHeapLane *lane = data;

  g_hash_table_unref (lane->stacks);
  g_queue_clear_full (&lane->chunks, g_free);
  g_free (lane);
}

SpHeapLanes *
sp_heap_lanes_new (SpHeapTally *tally)
{
  SpHeapLanes *self = g_new0 (SpHeapLanes, 1);

  self->tally = tally;
  self->lanes = g_ptr_array_new_with_free_func (lane_free);
  self->processes = g_array_new (FALSE, FALSE, sizeof (OpenProcess));
  self->queue = g_array_new (FALSE, FALSE, sizeof (SpMergeEntry));
  return self;
}

void
sp_heap_lanes_free (SpHeapLanes *self)
{
  g_ptr_array_unref (self->lanes);
  g_array_unref (self->processes);
  g_array_unref (self->queue);
  g_free (self);
}

static SpHeapLane *
add_lane (SpHeapLanes *self, guint32 process)
{
  SpHeapLane *lane = g_new (SpHeapLane, 1);

  *lane = (SpHeapLane){ .tally = self->tally,
                        .process = process,
                        .thread = SP_ID_NONE,
                        .stacks = g_hash_table_new (hash_stack, equal_stacks) };
  g_ptr_array_add (self->lanes, lane);
  return lane;
}

static OpenProcess *
ensure_process (SpHeapLanes *self, gint32 pid, guint64 birth)
{
  OpenProcess added = { self->tally->processes->len, birth };

  for (guint i = 0; i < self->processes->len; i++)
    {
      OpenProcess *process = &g_array_index (self->processes, OpenProcess, i);

      if (process->birth == birth &&
          sp_heap_tally_process_at (self->tally, process->id)->pid == pid)
        return process;
    }

  g_array_append_vals (self->tally->processes,
                       &(SpTallyProcess){ pid, .end_time = G_MAXINT64, .held_until = G_MAXINT64 },
                       1);
  g_array_append_val (self->processes, added);
  return &g_array_index (self->processes, OpenProcess, self->processes->len - 1);
}

SpHeapLane *
sp_heap_lanes_open (SpHeapLanes *self, gint32 pid, guint64 birth)
{
  OpenProcess *process = ensure_process (self, pid, birth);

  process->n_lanes++;
  return add_lane (self, process->id);
}

void
sp_heap_lanes_close (SpHeapLanes *self, SpHeapLane *lane)
{
  lane->is_closed = TRUE;
  for (guint i = 0; i < self->processes->len; i++)
    {
      OpenProcess *process = &g_array_index (self->processes, OpenProcess, i);

      if (process->id == lane->process && --process->n_lanes == 0)
        process->closed_at = sp_capture_current_time ();
    }
}

/* Puts the end of each process that was over at @time in a lane of its own. */
static void
add_ends (SpHeapLanes *self, gint64 time, SpEndFunc find_end, gpointer user_data)
{
  for (guint i = self->processes->len; i-- > 0;)
    {
      const OpenProcess *process = &g_array_index (self->processes, OpenProcess, i);
      gint64 end = find_end (sp_heap_tally_process_at (self->tally, process->id)->pid,
                             (gint64) process->birth, user_data);
      SpHeapLane *lane;

      if (end == G_MAXINT64 && time != G_MAXINT64 && process->n_lanes == 0 &&
          time > process->closed_at + MAX_END_DELAY_NS)
        end = process->closed_at;
      if (end >= time)
        continue;

      lane = add_lane (self, process->id);
      lane->is_closed = TRUE;
      sp_heap_lane_add (lane, (SpTallyEvent){ end, .kind = SP_TALLY_END });
      g_array_remove_index_fast (self->processes, i);
    }
}

static SpMergeEntry
get_entry (SpHeapLanes *self, guint position)
{
  const SpHeapChunk *chunk = ((SpHeapLane *) self->lanes->pdata[position])->chunks.head->data;

  return (SpMergeEntry){ chunk->events[chunk->n_played].time, position, position };
}

/* Plays one event, and the others of its chunk that are before @time. */
static void
play_lane (SpHeapLane *lane, gint64 time)
{
  SpHeapChunk *chunk = lane->chunks.head->data;
  guint first = chunk->n_played;

  while (++chunk->n_played < chunk->n_events && chunk->events[chunk->n_played].time < time)
    ;

  sp_heap_tally_play (lane->tally, lane->process, chunk->events + first, chunk->n_played - first);
  if (chunk->n_played == chunk->n_events)
    g_free (g_queue_pop_head (&lane->chunks));
}

static void
play_until (SpHeapLanes *self, gint64 time)
{
  while (self->queue->len > 0 && sp_merge_queue_first (self->queue)->time < time)
    {
      const SpMergeEntry *entries = sp_merge_queue_first (self->queue);
      SpHeapLane *lane = self->lanes->pdata[entries->track];
      gint64 until = time;

      /* The lane goes on until another is due, and the next is one of these two. */
      for (guint i = 1; i < MIN (self->queue->len, 3); i++)
        until = MIN (until, entries[i].time);

      play_lane (lane, until);
      if (lane->chunks.length == 0)
        sp_merge_queue_remove_first (self->queue);
      else
        sp_merge_queue_replace_first (self->queue, get_entry (self, entries->track));
    }
}

void
sp_heap_lanes_advance (SpHeapLanes *self, gint64 time, SpEndFunc find_end, gpointer user_data)
{
  gsize n_chunks = 0;

  if (time - END_CHECK_NS >= self->checked_at)
    add_ends (self, self->checked_at = time, find_end, user_data);

  g_array_set_size (self->queue, 0);
  for (guint i = 0; i < self->lanes->len; i++)
    {
      const SpHeapLane *lane = self->lanes->pdata[i];

      n_chunks += lane->chunks.length;
      if (lane->chunks.length > 0)
        sp_merge_queue_add (self->queue, get_entry (self, i));
    }

  if (time != G_MAXINT64 && MAX (self->processes->len, self->lanes->len) > 1)
    time -= n_chunks > MAX_CHUNKS + self->lanes->len ? SHORT_DELAY_NS : DELAY_NS;
  play_until (self, time);
  sp_heap_tally_check_room (self->tally);

  for (guint i = self->lanes->len; i-- > 0;)
    {
      const SpHeapLane *lane = self->lanes->pdata[i];

      if (lane->is_closed && lane->chunks.length == 0)
        g_ptr_array_remove_index (self->lanes, i);
    }
}

void
sp_heap_lane_set_thread (SpHeapLane *self, gint32 tid)
{
  self->thread = self->tally->threads->len;
  g_array_append_vals (self->tally->threads, &(SpTallyThread){ self->process, tid }, 1);
}

void
sp_heap_lane_forget_stacks (SpHeapLane *self)
{
  g_hash_table_remove_all (self->stacks);
}

guint32
sp_heap_lane_find_sum (SpHeapLane *self, gint64 time, const SpBlockStack *stack)
{
  gsize size = stack->n_addresses * sizeof (guint64);
  Stack *known = g_hash_table_lookup (self->stacks, stack);

  if (self->thread == SP_ID_NONE)
    sp_heap_lane_set_thread (self, 0);

  if (known == NULL)
    {
      known = g_malloc (sizeof *known + size);
      *known = (Stack){ *stack, SP_ID_NONE };
      known->stack.addresses = memcpy (known->addresses, stack->addresses, size);
      g_ptr_array_add (self->tally->stacks, known);
      g_hash_table_add (self->stacks, known);
    }

  if (known->thread != self->thread)
    {
      known->thread = self->thread;
      known->sum = self->tally->sums->len;
      g_array_append_vals (
          self->tally->sums,
          &(SpTallySum){ .thread = self->thread, .time = time, .stack = &known->stack }, 1);
    }

  return known->sum;
}
