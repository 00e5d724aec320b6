/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "analysis/paged/sp-paged-rows-private.h"

#include "base/sp-merge-queue-private.h"

/* The position of the first window that ends after @time. */
static guint
find_window (const SpSelection *self, gint64 time)
{
  guint low = 0, high = self->windows->len;

  while (low < high)
    {
      guint middle = low + (high - low) / 2;

      if (g_array_index (self->windows, SpTimeWindow, middle).to <= time)
        low = middle + 1;
      else
        high = middle;
    }

  return low;
}

SpCoverage
sp_selection_cover (const SpSelection *self, const SpPage *first, const SpPage *last)
{
  guint position = find_window (self, first->start);
  const SpTimeWindow *window;

  /* A track without a thread has no rows. */
  if (position == self->windows->len || first->thread == SP_NO_ID ||
      (self->threads != NULL && !self->threads[first->thread]))
    return SP_COVERAGE_NONE;

  window = &g_array_index (self->windows, SpTimeWindow, position);
  if (window->from >= last->end)
    return SP_COVERAGE_NONE;

  return window->from <= first->start && window->to >= last->end ? SP_COVERAGE_WHOLE
                                                                 : SP_COVERAGE_PART;
}

void
sp_selection_read_page (const SpSelection *self, const SpPage *page, GArray *rows)
{
  const SpTimeWindow *windows = (const SpTimeWindow *) self->windows->data;
  gboolean has_spans = self->metric->has_spans;
  guint first = find_window (self, page->start);
  SpPageRow read[SP_PAGE_EVENTS];
  guint n_read = 0, n_rows = 0;

  if (sp_page_view_weigh (self->view, page->totals) > 0 &&
      sp_selection_cover (self, page, page) != SP_COVERAGE_NONE)
    n_read = sp_pages_read_rows (self->pages, page, read);

  g_array_set_size (rows, n_read);
  for (const SpPageRow *row = read; row < read + n_read; row++)
    {
      gint64 weight = sp_page_view_weigh (self->view, sp_page_row_get_totals (row));
      gint64 end = row->time + (has_spans ? weight : 1);

      if (weight == 0 || (self->stacks != NULL && !self->stacks[row->stack]))
        continue;

      while (first < self->windows->len && windows[first].to <= row->time)
        first++;

      for (guint i = first; i < self->windows->len && windows[i].from < end; i++)
        {
          gint64 time = MAX (row->time, windows[i].from);

          if (G_UNLIKELY (n_rows == rows->len))
            g_array_set_size (rows, n_rows + 1);
          g_array_index (rows, SpWeightedStack, n_rows++) =
              (SpWeightedStack){ time, has_spans ? MIN (end, windows[i].to) - time : weight,
                                 page->thread, row->stack,
                                 has_spans && row->is_flagged && time == row->time };
        }
    }

  g_array_set_size (rows, n_rows);
}

typedef struct
{
  const SpSelection *selection;
  GArray *sums;
  SpIdMap positions; /* thread, stack */
  GArray *rows;      /* of one page */
  gsize n_rows;
} Adder;

static inline void
add (Adder *self, const SpWeightedStack *row, gsize n_rows)
{
  guint64 key = (guint64) row->thread << 32 | row->stack;
  guint32 position = sp_id_map_lookup (&self->positions, key);
  SpWeightedStack *sum;

  self->n_rows += n_rows;
  if (position == SP_ID_NONE)
    {
      sp_id_map_insert (&self->positions, key, self->sums->len);
      g_array_append_vals (self->sums, row, 1);
      return;
    }

  sum = &g_array_index (self->sums, SpWeightedStack, position);
  sum->time = MIN (sum->time, row->time);
  sum->weight += row->weight;
  sum->calls += row->calls;
}

static void
add_group (Adder *self, const SpPageTrack *track, guint group, GCancellable *cancellable)
{
  const SpSelection *selection = self->selection;
  SpPageGroup start = sp_page_track_group_start (track, group);
  SpPageGroup end = sp_page_track_group_start (track, group + 1);
  const SpPage *first = sp_page_track_page_at (track, start.end_page);
  const SpPage *last = sp_page_track_page_at (track, end.end_page - 1);
  SpCoverage coverage = sp_selection_cover (selection, first, last);

  for (guint i = start.end_sum; coverage == SP_COVERAGE_WHOLE && i < end.end_sum; i++)
    {
      const SpPageSum *sum = sp_page_track_sum_at (track, i);
      SpWeightedStack row = { sum->time, sp_page_view_weigh (selection->view, sum->totals),
                              first->thread, sum->stack,
                              selection->metric->has_spans ? sum->totals.n_flagged : 0 };

      if (row.weight > 0 && (selection->stacks == NULL || selection->stacks[row.stack]))
        add (self, &row, sp_page_view_count (selection->view, sum->totals));
    }

  for (const SpPage *page = first;
       coverage == SP_COVERAGE_PART && page <= last && !g_cancellable_is_cancelled (cancellable);
       page++)
    {
      sp_selection_read_page (selection, page, self->rows);
      for (guint i = 0; i < self->rows->len; i++)
        add (self, &g_array_index (self->rows, SpWeightedStack, i), 1);
    }
}

static int
compare_times (gconstpointer data_a, gconstpointer data_b)
{
  const SpWeightedStack *a = data_a, *b = data_b;

  return (a->time > b->time) - (a->time < b->time);
}

GArray *
sp_selection_sum_pages (const SpSelection *self, gsize *n_rows, GCancellable *cancellable)
{
  g_autoptr (GArray) rows = g_array_new (FALSE, FALSE, sizeof (SpWeightedStack));
  Adder adder = { self, g_array_new (FALSE, FALSE, sizeof (SpWeightedStack)), .rows = rows };

  for (guint i = 0; i < self->pages->tracks->len; i++)
    {
      const SpPageTrack *track = self->pages->tracks->pdata[i];

      for (guint group = 0; group < track->groups->len; group++)
        add_group (&adder, track, group, cancellable);
    }

  sp_id_map_clear (&adder.positions);
  g_array_sort (adder.sums, compare_times);
  *n_rows += adder.n_rows;
  return adder.sums;
}

typedef struct
{
  GArray *rows; /* of the current page, while the track is being read */
  guint position;
  guint next_page;
} Cursor;

/* Puts the first track back in @queue. One that is between pages waits under the start of its next
 * page, so that only the tracks that overlap in time have a page in memory.
 */
static inline void
requeue (GArray *queue, const SpPageTrack *track, Cursor *cursor)
{
  SpMergeEntry entry = *sp_merge_queue_first (queue);

  if (cursor->position < cursor->rows->len)
    entry.time = g_array_index (cursor->rows, SpWeightedStack, cursor->position).time;
  else if (cursor->next_page < track->pages->len)
    entry.time = sp_page_track_page_at (track, cursor->next_page)->start;
  else
    {
      g_clear_pointer (&cursor->rows, g_array_unref);
      sp_merge_queue_remove_first (queue);
      return;
    }

  sp_merge_queue_replace_first (queue, entry);
}

gboolean
sp_selection_foreach_page_row (const SpSelection *self, SpWeightedStackFunc func, gpointer data)
{
  const GPtrArray *tracks = self->pages->tracks;
  g_autofree Cursor *cursors = g_new0 (Cursor, tracks->len);
  g_autoptr (GArray) queue = g_array_new (FALSE, FALSE, sizeof (SpMergeEntry));
  gboolean goes_on = TRUE;

  for (guint i = 0; i < tracks->len; i++)
    {
      const SpPageTrack *track = tracks->pdata[i];

      if (track->pages->len > 0)
        sp_merge_queue_add (queue, (SpMergeEntry){ sp_page_track_page_at (track, 0)->start, i, i });
    }

  while (queue->len > 0 && goes_on)
    {
      const SpPageTrack *track = tracks->pdata[sp_merge_queue_first (queue)->track];
      Cursor *cursor = &cursors[sp_merge_queue_first (queue)->track];

      if (cursor->rows == NULL)
        cursor->rows = g_array_new (FALSE, FALSE, sizeof (SpWeightedStack));

      if (cursor->position < cursor->rows->len)
        goes_on = func (&g_array_index (cursor->rows, SpWeightedStack, cursor->position++), data);
      else
        {
          sp_selection_read_page (self, sp_page_track_page_at (track, cursor->next_page++),
                                  cursor->rows);
          cursor->position = 0;
        }

      requeue (queue, track, cursor);
    }

  for (guint i = 0; i < tracks->len; i++)
    g_clear_pointer (&cursors[i].rows, g_array_unref);
  return goes_on;
}
