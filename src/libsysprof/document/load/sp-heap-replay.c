/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "document/load/sp-heap-events-private.h"

#include "document/sp-document-private.h"

#define N_COUNTER_STEPS 2000
#define CANCEL_CHECK_EVENTS 65536

/* Used in place of a row for an event that has not happened. SP_ID_NONE cannot be used, since an
 * SpIdMap cannot store it.
 */
#define NEVER (SP_ID_NONE - 1)

typedef struct
{
  SpIdMap live; /* pointer → the row that allocated it, or NEVER */
  gint64 size;
  gint64 last_time;
  guint32 end_row;
  gboolean is_used;
  gboolean ends_in_exec;
} Heap;

typedef struct
{
  gint64 time;
  gint64 size;
} Point;

typedef struct
{
  SpHeapEvents *events;
  Heap *heaps;        /* by process */
  guint32 *free_rows; /* by row */
  gint64 size;

  /* Each run has a peak of its own. */
  guint run;
  gint64 peak_size;
  guint32 *peak_rows; /* by run */

  /* The counter of the heap's size gets two points for each step of time: the highest and the last.
   */
  guint32 counter;
  gint64 step;
  gint64 step_end;
  Point highest;
  Point last;
} Replay;

static inline const SpHeapDetail *
detail_at (const SpHeapEvents *events, gsize row)
{
  return &g_array_index (events->details, SpHeapDetail, events->rows.stacks[row]);
}

static void
add_endings (Replay *self, SpProcessModel *model)
{
  const GPtrArray *processes = sp_process_model_get_processes (model);
  const SpRows *rows = &self->events->rows;

  for (gsize row = 0; row < rows->n_rows; row++)
    {
      Heap *heap = &self->heaps[detail_at (self->events, row)->process];

      heap->last_time = heap->is_used ? MAX (heap->last_time, rows->times[row]) : rows->times[row];
      heap->is_used = TRUE;
    }

  for (guint i = 0; i < processes->len; i++)
    {
      SpProcess *process = processes->pdata[i];
      gint64 end = sp_process_get_end_time (process);
      Heap *heap = &self->heaps[i];
      SpProcess *next;

      heap->end_row = NEVER;
      if (!heap->is_used || end == SP_TIME_LATEST)
        continue;

      next = sp_process_model_lookup (model, end, sp_process_get_pid (process));
      heap->ends_in_exec = next != NULL && next != process && sp_process_began_with_exec (next);
      sp_heap_events_add (self->events, MAX (end, heap->last_time), SP_NO_ID, SP_HEAP_END,
                          (SpHeapDetail){ .process = i });
    }
}

static void
flush_points (Replay *self)
{
  SpDocumentBuilder *builder = self->events->builder;

  if (self->highest.size > self->last.size)
    sp_document_builder_add_counter_value (builder, self->counter, self->highest.time,
                                           (double) self->highest.size);
  sp_document_builder_add_counter_value (builder, self->counter, self->last.time,
                                         (double) self->last.size);
}

static inline void
add_point (Replay *self, gsize row, Point point)
{
  if (row == 0 || point.time >= self->step_end)
    {
      if (row > 0)
        flush_points (self);
      self->step_end = point.time + self->step;
      self->highest = point;
    }

  if (point.size > self->highest.size)
    self->highest = point;
  self->last = point;
}

/* Moves on to the run that has @time, and returns whether that is another. */
static inline gboolean
advance_run (Replay *self, gint64 time)
{
  const GArray *runs = self->events->builder->runs;
  guint old = self->run;

  while (self->run + 1 < runs->len && g_array_index (runs, SpRunFrame, self->run + 1).start <= time)
    self->run++;
  return self->run != old;
}

static inline void
play (Replay *self, gsize row)
{
  const SpRows *rows = &self->events->rows;
  const SpHeapDetail *detail = detail_at (self->events, row);
  Heap *heap = &self->heaps[detail->process];
  gint64 size = rows->weights[row];
  gint64 change = MAX (size, 0);

  if (size == SP_HEAP_END)
    {
      change = -heap->size;
      heap->end_row = row;
      sp_id_map_clear (&heap->live);
    }
  else
    {
      /* If a live pointer is allocated again, it must have been freed without our seeing it. */
      guint32 earlier = sp_id_map_lookup (&heap->live, detail->pointer);

      if (earlier < NEVER)
        {
          self->free_rows[earlier] = row;
          change -= rows->weights[earlier];
        }

      if (size >= 0 || earlier < NEVER)
        sp_id_map_insert (&heap->live, detail->pointer, size >= 0 ? row : NEVER);
    }

  self->free_rows[row] = NEVER;
  heap->size += change;
  self->size += change;

  if (advance_run (self, rows->times[row]) || self->size > self->peak_size)
    {
      self->peak_size = self->size;
      self->peak_rows[self->run] = row;
    }

  add_point (self, row, (Point){ rows->times[row], self->size });
}

static void
add_allocations (SpHeapEvents *events)
{
  guint32 allocated =
      sp_document_builder_add_metric (events->builder, "allocated", SP_UNIT_BYTES, 0);
  guint32 allocations =
      sp_document_builder_add_metric (events->builder, "allocations", SP_UNIT_COUNT, 0);
  const SpRows *rows = &events->rows;

  for (gsize row = 0; row < rows->n_rows; row++)
    if (rows->weights[row] >= 0)
      {
        guint32 stack = detail_at (events, row)->stack;

        sp_document_builder_add_row (events->builder, allocated, rows->times[row],
                                     rows->threads[row], stack, rows->weights[row]);
        sp_document_builder_add_row (events->builder, allocations, rows->times[row],
                                     rows->threads[row], stack, 1);
      }
}

static void
add_survivors (Replay *self)
{
  SpDocumentBuilder *builder = self->events->builder;
  guint32 leaked = sp_document_builder_add_metric (builder, "leaked", SP_UNIT_BYTES, 0);
  guint32 peak = sp_document_builder_add_metric (builder, "peak", SP_UNIT_BYTES, 0);
  const SpRows *rows = &self->events->rows;

  self->run = 0;
  for (gsize row = 0; row < rows->n_rows; row++)
    if (rows->weights[row] > 0)
      {
        const SpHeapDetail *detail = detail_at (self->events, row);
        const Heap *heap = &self->heaps[detail->process];
        guint32 peak_row;

        advance_run (self, rows->times[row]);
        peak_row = self->peak_rows[self->run];

        if (self->free_rows[row] == NEVER && !heap->ends_in_exec)
          sp_document_builder_add_row (builder, leaked, rows->times[row], rows->threads[row],
                                       detail->stack, rows->weights[row]);

        if (row <= peak_row && peak_row < MIN (self->free_rows[row], heap->end_row))
          sp_document_builder_add_row (builder, peak, rows->times[row], rows->threads[row],
                                       detail->stack, rows->weights[row]);
      }
}

static void
run (Replay *self, GCancellable *cancellable)
{
  SpDocumentBuilder *builder = self->events->builder;
  const SpRows *rows = &self->events->rows;

  /* This also makes sure that the sizes add up without overflow. */
  add_allocations (self->events);
  if (builder->error != NULL)
    return;

  g_array_sort (builder->runs, sp_run_frame_compare);
  self->peak_rows = g_new0 (guint32, builder->runs->len + 1);
  self->free_rows = g_new (guint32, rows->n_rows);
  self->counter = sp_document_builder_add_counter (builder, "Memory", "Heap",
                                                   "Bytes allocated and not freed", TRUE);
  self->step = (rows->times[rows->n_rows - 1] - rows->times[0]) / N_COUNTER_STEPS + 1;

  for (gsize row = 0; row < rows->n_rows; row++)
    {
      if (row % CANCEL_CHECK_EVENTS == 0 && g_cancellable_is_cancelled (cancellable))
        return;

      play (self, row);
    }

  flush_points (self);
  add_survivors (self);
}

void
sp_heap_events_replay (SpHeapEvents *self, SpProcessModel *model, GCancellable *cancellable)
{
  guint n_processes = sp_process_model_get_processes (model)->len;
  Replay replay = { self };

  if (self->rows.n_rows == 0)
    return;

  replay.heaps = g_new0 (Heap, n_processes);
  add_endings (&replay, model);
  sp_rows_sort (&self->rows, cancellable);
  run (&replay, cancellable);

  for (guint i = 0; i < n_processes; i++)
    sp_id_map_clear (&replay.heaps[i].live);
  g_free (replay.heaps);
  g_free (replay.free_rows);
  g_free (replay.peak_rows);
}
