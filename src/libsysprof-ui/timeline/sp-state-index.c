/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "timeline/sp-state-index-private.h"
#include "timeline/sp-time-axis-private.h"

#define STATE_BITS 4
#define NO_STATE SP_N_THREAD_STATES
#define CHANGES_PER_BLOCK 32
#define ROWS_PER_CHECK 65536

G_STATIC_ASSERT (NO_STATE < 1 << STATE_BITS);
G_STATIC_ASSERT (SP_MAX_AXIS_TIME <= G_MAXINT64 >> STATE_BITS);

typedef struct
{
  /* gint64: a time, shifted, and the state from then on. The last one has NO_STATE. It is NULL for
   * a thread without rows, and for all but one entry of a renamed thread.
   */
  GArray *changes;
  GArray *blocks; /* SpStateTimes: all time before each block of changes but the first */
  SpStateTimes totals;
  guint32 next; /* another thread of its process, or SP_NO_ID */
} Thread;

struct _SpStateIndex
{
  Thread *threads;
  guint n_threads;
  guint32 *first_threads; /* by process */
};

static gint64
time_at (const Thread *thread, guint position)
{
  return g_array_index (thread->changes, gint64, position) >> STATE_BITS;
}

static int
state_at (const Thread *thread, guint position)
{
  return (int) (g_array_index (thread->changes, gint64, position) & ((1 << STATE_BITS) - 1));
}

static void
add_stretch (Thread *thread, gint64 from, gint64 to, int state)
{
  guint length;

  if (thread->changes == NULL)
    thread->changes = g_array_new (FALSE, FALSE, sizeof (gint64));

  /* A stretch that follows the last without a gap takes the place of its end. */
  length = thread->changes->len;
  if (length > 0 && from <= time_at (thread, length - 1))
    from = time_at (thread, --length);

  to = CLAMP (to, from, SP_MAX_AXIS_TIME);
  if (length == 0 || state_at (thread, length - 1) != state)
    {
      g_array_set_size (thread->changes, length + 2);
      g_array_index (thread->changes, gint64, length++) = from << STATE_BITS | state;
    }
  g_array_index (thread->changes, gint64, length) = to << STATE_BITS | NO_STATE;
}

static void
add_up (Thread *thread)
{
  thread->blocks = g_array_new (FALSE, FALSE, sizeof (SpStateTimes));

  for (guint i = 0; i + 1 < thread->changes->len; i++)
    {
      if (state_at (thread, i) != NO_STATE)
        thread->totals.of[state_at (thread, i)] += time_at (thread, i + 1) - time_at (thread, i);
      if ((i + 1) % CHANGES_PER_BLOCK == 0)
        g_array_append_val (thread->blocks, thread->totals);
    }
}

/* Each wait is also a row of `wall`, with the same thread and time. */
static void
add_rows (SpStateIndex *self,
          SpDocument *document,
          const SpDocumentMetric *wall,
          const SpDocumentMetric *off_cpu,
          GCancellable *cancellable)
{
  g_autofree gint64 *last_waits = g_new0 (gint64, self->n_threads); /* their times, plus 1 */
  g_autofree guint32 *wholes = g_new (guint32, self->n_threads);
  g_autofree guint8 *states = g_malloc0 (sp_document_get_n_stacks (document)); /* plus 1 */
  gsize n_waits = off_cpu != NULL ? off_cpu->n_rows : 0, wait = 0;

  for (guint i = 0; i < self->n_threads; i++)
    wholes[i] = sp_document_get_thread (document, i)->whole;

  for (gsize row = 0; row < wall->n_rows && wall->times[row] < SP_MAX_AXIS_TIME; row++)
    {
      guint32 thread = wall->threads[row], stack = wall->stacks[row];
      gint64 time = wall->times[row], length = wall->weights != NULL ? wall->weights[row] : 1;

      if (row % ROWS_PER_CHECK == 0 && g_cancellable_is_cancelled (cancellable))
        return;

      for (; wait < n_waits && off_cpu->times[wait] <= time; wait++)
        last_waits[off_cpu->threads[wait]] = off_cpu->times[wait] + 1;
      if (last_waits[thread] == time + 1 && states[stack] == 0)
        states[stack] =
            1 + sp_thread_state_of_wait (document, sp_stack_get_function (document, stack));

      add_stretch (&self->threads[wholes[thread]], time, time + MIN (length, SP_MAX_AXIS_TIME),
                   last_waits[thread] == time + 1 ? states[stack] - 1 : SP_THREAD_STATE_RUNNING);
    }
}

SpStateIndex *
sp_state_index_new (SpDocument *document, GCancellable *cancellable)
{
  const SpDocumentMetric *wall = sp_document_lookup_metric (document, "wall", NULL);
  guint n_processes = sp_document_get_n_processes (document);
  SpStateIndex *self;

  if (wall == NULL || !wall->has_spans || wall->n_rows == 0)
    return NULL;

  self = g_atomic_rc_box_new0 (SpStateIndex);
  self->n_threads = sp_document_get_n_threads (document);
  self->threads = g_new0 (Thread, self->n_threads);
  self->first_threads = g_new (guint32, n_processes);
  for (guint i = 0; i < n_processes; i++)
    self->first_threads[i] = SP_NO_ID;

  add_rows (self, document, wall, sp_document_lookup_metric (document, "off-cpu", NULL),
            cancellable);

  for (guint i = 0; i < self->n_threads; i++)
    if (self->threads[i].changes != NULL)
      {
        guint32 *first = &self->first_threads[sp_document_get_thread (document, i)->process];

        add_up (&self->threads[i]);
        self->threads[i].next = *first;
        *first = i;
      }

  return self;
}

SpStateIndex *
sp_state_index_ref (SpStateIndex *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear (gpointer data)
{
  SpStateIndex *self = data;

  for (guint i = 0; i < self->n_threads; i++)
    {
      g_clear_pointer (&self->threads[i].changes, g_array_unref);
      g_clear_pointer (&self->threads[i].blocks, g_array_unref);
    }

  g_free (self->threads);
  g_free (self->first_threads);
}

void
sp_state_index_unref (SpStateIndex *self)
{
  g_atomic_rc_box_release_full (self, clear);
}

/* The thread of a lane after @previous, which is SP_NO_ID at first, as is the result at last. */
static guint32
next_thread (const SpStateIndex *self, SpLaneKind kind, guint32 id, guint32 previous)
{
  if (kind == SP_LANE_KIND_PROCESS)
    return previous == SP_NO_ID ? self->first_threads[id] : self->threads[previous].next;
  if (kind == SP_LANE_KIND_THREAD)
    return previous == SP_NO_ID && self->threads[id].changes != NULL ? id : SP_NO_ID;

  for (guint32 i = previous + 1; i < self->n_threads; i++)
    if (self->threads[i].changes != NULL)
      return i;

  return SP_NO_ID;
}

/* The last change from @low on that is not after @time, or else @low. */
static guint
find_change (const Thread *thread, guint low, gint64 time)
{
  guint high = low + 1;

  for (guint stride = 1; high < thread->changes->len && time_at (thread, high) <= time; stride *= 2)
    {
      low = high;
      high += MIN (stride, thread->changes->len - high);
    }

  while (high - low > 1)
    {
      guint middle = low + (high - low) / 2;

      if (time_at (thread, middle) <= time)
        low = middle;
      else
        high = middle;
    }

  return low;
}

/* Adds the parts between @from and @to of the stretches from @first to before @end. */
static void
add_stretches (const Thread *thread,
               guint first,
               guint end,
               gint64 from,
               gint64 to,
               SpStateTimes *times)
{
  for (guint i = first; i < end; i++)
    if (state_at (thread, i) != NO_STATE)
      times->of[state_at (thread, i)] +=
          MAX (MIN (time_at (thread, i + 1), to) - MAX (time_at (thread, i), from), 0);
}

/* @first is the change in force at @from. Returns the one in force at @to. */
static guint
add_range (const Thread *thread, guint first, gint64 from, gint64 to, SpStateTimes *times)
{
  guint last = find_change (thread, first, to);
  guint low = first / CHANGES_PER_BLOCK + 1, high = last / CHANGES_PER_BLOCK;

  if (low >= high)
    {
      add_stretches (thread, first, last + 1, from, to, times);
      return last;
    }

  add_stretches (thread, first, low * CHANGES_PER_BLOCK, from, to, times);
  for (int state = 0; state < SP_N_THREAD_STATES; state++)
    times->of[state] += g_array_index (thread->blocks, SpStateTimes, high - 1).of[state] -
                        g_array_index (thread->blocks, SpStateTimes, low - 1).of[state];
  add_stretches (thread, high * CHANGES_PER_BLOCK, last + 1, from, to, times);
  return last;
}

SpStateTimes *
sp_state_index_read (const SpStateIndex *self,
                     SpLaneKind kind,
                     guint32 id,
                     gint64 from,
                     gint64 to,
                     guint n_parts)
{
  SpStateTimes *parts = g_new0 (SpStateTimes, n_parts);
  g_autofree gint64 *edges = g_new0 (gint64, n_parts + 1);
  double step = (double) MAX (to - from, 1) / n_parts;

  for (guint i = 0; i <= n_parts; i++)
    edges[i] = i < n_parts ? from + (gint64) (i * step) : to;

  for (guint32 i = SP_NO_ID; (i = next_thread (self, kind, id, i)) != SP_NO_ID;)
    {
      const Thread *thread = &self->threads[i];
      guint part = CLAMP ((double) (time_at (thread, 0) - from) / step - 1, 0, n_parts);
      guint change = find_change (thread, 0, from);

      for (; part < n_parts && change + 1 < thread->changes->len; part++)
        change = add_range (thread, change, edges[part], edges[part + 1], &parts[part]);
    }

  return parts;
}

SpStateTimes
sp_state_index_get_totals (const SpStateIndex *self, SpLaneKind kind, guint32 id)
{
  SpStateTimes totals = { 0 };

  for (guint32 i = SP_NO_ID; (i = next_thread (self, kind, id, i)) != SP_NO_ID;)
    for (int state = 0; state < SP_N_THREAD_STATES; state++)
      totals.of[state] += self->threads[i].totals.of[state];

  return totals;
}

gint64
sp_state_times_sum (const SpStateTimes *self)
{
  gint64 sum = 0;

  for (int state = 0; state < SP_N_THREAD_STATES; state++)
    sum += self->of[state];

  return sum;
}
