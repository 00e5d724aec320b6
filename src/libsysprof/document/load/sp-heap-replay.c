/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Plays the events of the heap once, for what no single thread's events can tell. */

#include "document/load/sp-heap-events-private.h"

#include "document/heap/sp-heap-player-private.h"
#include "document/sp-document-private.h"

#define N_COUNTER_STEPS 2000

/* A checkpoint copies the live blocks, so there are this many events for each block that it holds.
 */
#define EVENTS_PER_KEPT_BLOCK 256
#define MIN_CHECKPOINT_EVENTS 65536

/* A few pointers can be allocated twice without a missed free, when the clocks of two threads
 * disagree about a moment.
 */
#define MAX_REUSED 2
#define ALLOCATIONS_PER_REUSED 10000

typedef struct
{
  gint64 last_time;
  gboolean is_used;
  gboolean ends_in_exec;
  gboolean has_missed;
  gboolean was_searched;
  guint32 n_allocations;
  guint32 n_reused;
  gint64 unfreed;
} Process;

/* A thread's last allocation, which is temporary if it is freed before there is another. */
typedef struct
{
  guint32 serial;
  guint32 flag;
  SpPage *page;
  SpPageSum *sum;
} Latest;

typedef struct
{
  gint64 time;
  gint64 size;
} Point;

typedef struct
{
  SpDocumentBuilder *builder;
  SpHeap *heap;
  Process *processes;
  Latest *latest; /* by thread */
  SpHeapPlayer player;
  SpHeapPeak peak;
  gboolean is_from_block; /* the event that is being played */
  guint32 leaked;
  guint32 peak_metric;
  guint32 unreachable; /* or SP_NO_ID */

  /* The counter of the heap's size gets two points for each step of time: the highest and the last.
   */
  guint32 counter;
  gint64 step;
  gint64 step_end;
  Point highest;
  Point last;
} Replay;

static void
note_use (Process *process, gint64 time)
{
  process->last_time = process->is_used ? MAX (process->last_time, time) : time;
  process->is_used = TRUE;
}

static void
add_endings (SpHeapEvents *events, Process *states, SpProcessModel *model)
{
  const GPtrArray *processes = sp_process_model_get_processes (model);
  const SpPages *pages = events->heap->pages;

  for (guint i = 0; i < pages->tracks->len; i++)
    {
      const SpPageTrack *track = pages->tracks->pdata[i];

      note_use (&states[track->process],
                sp_page_track_page_at (track, track->pages->len - 1)->end - 1);
    }

  for (guint i = 0; i < pages->resident->len; i++)
    {
      const SpHeapEvent *event = &g_array_index (pages->resident, SpHeapEvent, i);

      note_use (&states[event->process], event->time);
    }

  for (guint i = 0; i < processes->len; i++)
    {
      gint64 end = sp_process_get_end_time (processes->pdata[i]);

      if (states[i].is_used && end != SP_TIME_LATEST)
        sp_heap_events_add (events,
                            (SpHeapEvent){ MAX (end, states[i].last_time), .kind = SP_HEAP_END,
                                           .thread = SP_NO_ID, .process = i });
    }
}

static void
note_execs (Process *states, SpProcessModel *model)
{
  const GPtrArray *processes = sp_process_model_get_processes (model);

  for (guint i = 0; i < processes->len; i++)
    {
      SpProcess *process = processes->pdata[i];
      SpProcess *next = sp_process_model_lookup (model, sp_process_get_end_time (process),
                                                 sp_process_get_pid (process));

      states[i].ends_in_exec = next != NULL && next != process && sp_process_began_with_exec (next);
    }
}

/* Returns whether any process was searched. */
static gboolean
read_facts (const GArray *facts, Process *processes)
{
  gboolean any_was_searched = FALSE;

  for (guint i = 0; i < facts->len; i++)
    {
      const SpMemoryFact *fact = &g_array_index (facts, SpMemoryFact, i);

      processes[fact->process].has_missed |= fact->kind == SP_MEMORY_MISSED;
      processes[fact->process].was_searched |= fact->kind == SP_MEMORY_SEARCHED;
      any_was_searched |= fact->kind == SP_MEMORY_SEARCHED;
    }

  return any_was_searched;
}

static gboolean
is_incomplete (const Process *process)
{
  return process->has_missed ||
         process->n_reused > MAX (MAX_REUSED, process->n_allocations / ALLOCATIONS_PER_REUSED);
}

static void
add_row (Replay *self, guint32 metric, const SpHeapBlock *block)
{
  sp_document_builder_add_row (self->builder, metric, block->time, block->thread, block->stack,
                               block->size);
}

static void
add_unreachable (Replay *self, const SpHeapBlock *block)
{
  const Process *process = &self->processes[block->process];

  if (process->was_searched && !process->ends_in_exec && !is_incomplete (process))
    add_row (self, self->unreachable, block);
}

/* For a block that was never freed, after the last event of its process. */
static void
add_unfreed (Replay *self, const SpHeapBlock *block)
{
  Process *process = &self->processes[block->process];

  if (process->ends_in_exec)
    return;

  process->unfreed += block->size;
  if (!is_incomplete (process))
    add_row (self, self->leaked, block);
  if (block->is_unreachable)
    add_unreachable (self, block);
}

static void
on_release (gpointer data, const SpHeapBlock *block, SpHeapFate fate)
{
  Replay *self = data;
  Latest *latest = &self->latest[block->thread];

  sp_heap_peak_release (&self->peak, block);

  if (fate == SP_HEAP_FATE_FREED && block->serial == latest->serial)
    {
      self->heap->pages->flags[latest->flag / 8] |= 1 << latest->flag % 8;
      latest->page->totals.n_flagged++;
      latest->sum->totals.n_flagged++;
    }
  /* The format of allocation frames does not say whether a resized block is freed first. */
  else if (fate == SP_HEAP_FATE_REUSED)
    self->processes[block->process].n_reused += self->is_from_block;
  else if (fate == SP_HEAP_FATE_OUTLIVED)
    add_unfreed (self, block);
}

static void
flush_points (Replay *self)
{
  if (self->highest.size > self->last.size)
    sp_document_builder_add_counter_value (self->builder, self->counter, self->highest.time,
                                           (double) self->highest.size);
  sp_document_builder_add_counter_value (self->builder, self->counter, self->last.time,
                                         (double) self->last.size);
}

static inline void
add_point (Replay *self, Point point)
{
  if (point.time >= self->step_end)
    {
      if (self->step_end != G_MININT64)
        flush_points (self);
      self->step_end = point.time + self->step;
      self->highest = point;
    }

  if (point.size > self->highest.size)
    self->highest = point;
  self->last = point;
}

static void
add_checkpoint (Replay *self, gint64 time)
{
  GArray *blocks = g_array_new (FALSE, FALSE, sizeof (SpHeapBlock));

  sp_live_blocks_list (&self->player.live, blocks);
  sp_heap_add_checkpoint (self->heap, time, self->player.live.serial, blocks);
}

static void
play (Replay *self)
{
  SpHeapPlayer *player = &self->player;
  SpHeapCheckpoint *checkpoint = sp_heap_checkpoint_at (self->heap, 0);
  guint n_blocks = self->heap->pages->blocks->len;
  const SpHeapEvent *event;

  for (guint64 n_events = 0; (event = sp_heap_player_peek (player)) != NULL; n_events++)
    {
      gint64 time = event->time;

      if (G_UNLIKELY (n_events >= MIN_CHECKPOINT_EVENTS +
                                      (guint64) player->live.n_slots * EVENTS_PER_KEPT_BLOCK) &&
          time > self->last.time)
        {
          add_checkpoint (self, time);
          checkpoint = sp_heap_checkpoint_at (self->heap, self->heap->checkpoints->len - 1);
          n_events = 0;
        }

      if (sp_heap_event_allocates (event))
        {
          self->is_from_block = event->order < n_blocks;
          self->processes[player->track->process].n_allocations++;
          self->latest[event->thread] =
              (Latest){ player->live.serial, event->flag,
                        sp_page_track_page_at (player->track, player->cursor->next_page - 1),
                        sp_page_track_sum_at (player->track, event->stack.sum) };
        }

      sp_heap_player_play (player);
      checkpoint->highest = MAX (checkpoint->highest, player->live.size);
      sp_heap_peak_offer (&self->peak, &player->live, time, G_MININT64);
      add_point (self, (Point){ time, player->live.size });
    }

  flush_points (self);
  sp_heap_peak_complete (&self->peak, &player->live);
  for (guint32 slot = 0; slot < player->live.n_slots; slot++)
    if (sp_live_blocks_at (&player->live, slot) != NULL)
      add_unfreed (self, sp_live_blocks_at (&player->live, slot));
}

static void
sum_gaps (Replay *self)
{
  for (guint i = 0; i < self->heap->n_processes; i++)
    {
      const Process *process = &self->processes[i];
      SpHeapGap *gap = NULL;

      if (is_incomplete (process))
        gap = &self->heap->missed;
      else if (self->unreachable != SP_NO_ID && !process->was_searched && process->unfreed > 0)
        gap = &self->heap->unsearched;

      if (gap != NULL)
        *gap = (SpHeapGap){ gap->n_processes + 1, gap->size + process->unfreed };
    }
}

static void
list_runs (Replay *self)
{
  GArray *runs = self->builder->runs;

  g_array_sort (runs, sp_run_frame_compare);
  for (guint i = 1; i < runs->len; i++)
    {
      gint64 start = sp_clamp_time (g_array_index (runs, SpRunFrame, i).start);

      g_array_append_val (self->heap->run_starts, start);
    }
}

static guint
count_threads (const SpPages *pages)
{
  guint n_threads = 0;

  /* SP_NO_ID wraps to 0. */
  for (guint i = 0; i < pages->tracks->len; i++)
    n_threads = MAX (n_threads, ((SpPageTrack *) pages->tracks->pdata[i])->thread + 1);
  return n_threads;
}

static void
add_peak (Replay *self, const GArray *blocks)
{
  for (guint i = 0; i < blocks->len; i++)
    add_row (self, self->peak_metric, &g_array_index (blocks, SpHeapBlock, i));
}

static gboolean
play_all (Replay *self, GCancellable *cancellable, GError **error)
{
  SpPages *pages = self->heap->pages;
  g_autofree Latest *latest = g_new0 (Latest, count_threads (pages));
  gboolean is_whole;

  self->latest = latest;
  self->counter = sp_document_builder_add_counter (self->builder, "Memory", "Heap",
                                                   "Bytes allocated and not freed", TRUE);
  self->step = (pages->end - 1 - pages->start) / N_COUNTER_STEPS + 1;
  self->step_end = G_MININT64;

  list_runs (self);
  sp_heap_peak_init (&self->peak, self->heap->run_starts);
  sp_heap_player_init (&self->player, self->heap, 0, on_release, self, cancellable);
  play (self);
  is_whole = sp_heap_player_check (&self->player, error);
  self->heap->n_older_frees = self->player.live.n_unmatched_frees;
  sp_heap_player_clear (&self->player);
  self->latest = NULL;

  if (is_whole)
    add_peak (self, self->peak.blocks);
  sp_heap_peak_clear (&self->peak);
  return is_whole;
}

/* The recorder has played the events. */
static void
take_tally (Replay *self, SpHeapTally *tally, SpProcessModel *model)
{
  for (guint i = 0; i < tally->processes->len; i++)
    {
      const SpTallyProcess *item = sp_heap_tally_process_at (tally, i);
      Process *process;

      if (item->first_time == 0)
        continue;

      process = &self->processes[sp_process_get_id (
          sp_process_model_lookup (model, item->first_time, item->pid))];
      process->n_allocations += item->n_allocations;
      process->n_reused += item->n_reused;
    }

  self->heap->n_older_frees = tally->live.n_unmatched_frees;
  for (guint i = 0; i < tally->unfreed->len; i++)
    add_unfreed (self, &g_array_index (tally->unfreed, SpHeapBlock, i));
  add_peak (self, tally->peak.blocks);
}

gboolean
sp_heap_events_replay (SpHeapEvents *self,
                       SpProcessModel *model,
                       gboolean holds_rows,
                       GCancellable *cancellable,
                       GError **error)
{
  guint n_processes = sp_process_model_get_processes (model)->len;
  g_autofree Process *processes = g_new0 (Process, n_processes);
  g_autoptr (GArray) lost_mappings = sp_heap_events_apply_facts (self);
  SpDocumentBuilder *builder = self->builder;
  SpPages *pages = self->heap->pages;
  Replay replay = { builder, self->heap, processes, .unreachable = SP_NO_ID };
  gboolean any_was_searched = read_facts (self->facts, processes);
  guint32 allocated, allocations, temporary;

  if (!sp_document_builder_check (builder, error))
    return FALSE;

  note_execs (processes, model);
  if (self->tally != NULL)
    sp_heap_events_add_sums (self, model);
  else
    {
      add_endings (self, processes, model);
      sp_heap_events_finish_pages (self);
    }

  if (!sp_document_builder_check (builder, error))
    return FALSE;
  if (pages->tracks->len == 0)
    return TRUE;

  builder->document->heap = g_steal_pointer (&self->heap);
  replay.heap->n_processes = n_processes;
  allocated = sp_document_builder_add_metric (builder, "allocated", SP_UNIT_BYTES, 0);
  allocations = sp_document_builder_add_metric (builder, "allocations", SP_UNIT_COUNT, 0);
  replay.leaked = sp_document_builder_add_metric (builder, "leaked", SP_UNIT_BYTES, 0);
  replay.peak_metric = sp_document_builder_add_metric (builder, "peak", SP_UNIT_BYTES, 0);
  temporary = sp_document_builder_add_metric (builder, "temporary", SP_UNIT_COUNT, 0);
  if (any_was_searched)
    replay.unreachable = sp_document_builder_add_metric (builder, "unreachable", SP_UNIT_BYTES, 0);

  if (self->tally != NULL)
    take_tally (&replay, self->tally, model);
  else if (!play_all (&replay, cancellable, error))
    return FALSE;

  replay.heap->peak_total = sp_document_get_metric (builder->document, replay.peak_metric)->total;
  sp_pages_fill_metric (pages, builder, allocated, SP_PAGE_VIEW_WEIGHT, holds_rows);
  sp_pages_fill_metric (pages, builder, allocations, SP_PAGE_VIEW_COUNT, holds_rows);
  sp_pages_fill_metric (pages, builder, temporary, SP_PAGE_VIEW_FLAGGED, holds_rows);

  for (guint i = 0; i < lost_mappings->len; i++)
    add_unreachable (&replay, &g_array_index (lost_mappings, SpHeapBlock, i));
  sum_gaps (&replay);
  return TRUE;
}
