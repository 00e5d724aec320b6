/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "analysis/paged/sp-paged-chart-private.h"

#include "analysis/sp-edges-private.h"

/* One for the pixel, and one for each direction in which the ends of its calls are sought. */
#define N_CACHED_PAGES 4

typedef struct
{
  GPtrArray *pages;     /* those with rows, in order of time. NULL if there are none */
  GArray *least_depths; /* guint16: of those, packed so that a search can skip many quickly */
} Thread;

struct _SpPagedChart
{
  const SpPages *pages;
  const guint16 *stack_depths;
  Thread *threads; /* by whole thread */
  guint n_threads;
};

typedef struct
{
  guint position; /* in the thread's pages */
  guint64 last_use;
  guint n_rows;
  SpPageRow rows[SP_PAGE_EVENTS];
} CachedPage;

typedef struct
{
  const SpPagedChart *chart;
  const Thread *thread;
  CachedPage cache[N_CACHED_PAGES];
  CachedPage *latest;
  guint64 n_uses;
} Lister;

/* A row of the thread. */
typedef struct
{
  guint page;
  guint index;
  SpPageRow row;
} Place;

SpPagedChart *
sp_paged_chart_new (const SpPages *pages, const guint16 *stack_depths)
{
  SpPagedChart *self = g_new (SpPagedChart, 1);
  guint n_threads = pages->document->threads->len;

  *self = (SpPagedChart){ pages, stack_depths, g_new0 (Thread, n_threads), n_threads };
  for (guint i = 0; i < pages->tracks->len; i++)
    {
      const SpPageTrack *track = pages->tracks->pdata[i];

      for (guint j = 0; j < track->pages->len; j++)
        {
          SpPage *page = sp_page_track_page_at (track, j);
          Thread *thread =
              &self->threads[sp_document_whole_thread_of (pages->document, page->thread)];

          if (page->totals.n_rows == 0)
            continue;

          if (thread->pages == NULL)
            *thread = (Thread){ g_ptr_array_new (), g_array_new (FALSE, FALSE, sizeof (guint16)) };
          g_ptr_array_add (thread->pages, page);
          g_array_append_val (thread->least_depths, page->least_depth);
        }
    }

  return self;
}

void
sp_paged_chart_free (SpPagedChart *self)
{
  for (guint i = 0; i < self->n_threads; i++)
    {
      g_clear_pointer (&self->threads[i].pages, g_ptr_array_unref);
      g_clear_pointer (&self->threads[i].least_depths, g_array_unref);
    }

  g_free (self->threads);
  g_free (self);
}

/* How many frames two stacks have in common. */
static inline guint
count_shared (const SpStack *stacks, const guint16 *depths, guint32 first, guint32 second)
{
  /* A caller has a lower id than its callee. Adding 1 wraps SP_NO_ID to 0, the lowest of all. */
  while (first != second)
    if (first + 1 > second + 1)
      first = stacks[first].caller;
    else
      second = stacks[second].caller;

  return first != SP_NO_ID ? depths[first] : 0;
}

static inline const SpPage *
page_at (const Lister *self, guint position)
{
  return self->thread->pages->pdata[position];
}

/* It has no rows if it can no longer be read. */
static const CachedPage *
read_page (Lister *self, guint position)
{
  CachedPage *found = self->cache;

  if (self->latest != NULL && self->latest->position == position)
    return self->latest;

  for (CachedPage *item = self->cache; item < self->cache + N_CACHED_PAGES; item++)
    if (item->last_use > 0 && item->position == position)
      {
        item->last_use = ++self->n_uses;
        return self->latest = item;
      }
    else if (item->last_use < found->last_use)
      found = item;

  found->position = position;
  found->last_use = ++self->n_uses;
  found->n_rows = sp_pages_read_rows (self->chart->pages, page_at (self, position), found->rows);
  return self->latest = found;
}

/* Moves to the first row of a page, or to its last if not @at_start. */
static gboolean
enter_page (Lister *self, guint position, gboolean at_start, Place *place)
{
  const CachedPage *page = position < self->thread->pages->len ? read_page (self, position) : NULL;

  if (page == NULL || page->n_rows == 0)
    return FALSE;

  *place = (Place){ position, at_start ? 0 : page->n_rows - 1 };
  place->row = page->rows[place->index];
  return TRUE;
}

/* Moves by @step, which is 1 or -1. */
static inline gboolean
move (Lister *self, Place *place, int step)
{
  const CachedPage *page = read_page (self, place->page);

  if (place->index + step >= page->n_rows)
    return enter_page (self, place->page + step, step > 0, place);

  place->index += step;
  place->row = page->rows[place->index];
  return TRUE;
}

/* Whether the call at @depth goes on from the row @first into @second. */
static inline gboolean
goes_on (const Lister *self, const SpPageRow *first, const SpPageRow *second, guint depth)
{
  const guint16 *depths = self->chart->stack_depths;

  return first->time + first->weight == second->time &&
         depths[second->stack] > depth + second->is_flagged &&
         count_shared (self->chart->pages->document->stacks.stacks, depths, first->stack,
                       second->stack) > depth;
}

/* Moves over the pages that the call at @depth is known to last through. */
static void
skip_pages (Lister *self, Place *place, int step, guint depth)
{
  const guint16 *least = (const guint16 *) self->thread->least_depths->data;
  guint page = place->page;

  if (least[page] <= depth)
    return;

  if (step > 0)
    while (page + 1 < self->thread->pages->len && least[page + 1] > depth)
      page++;
  else
    while (page > 0 && least[page - 1] > depth)
      page--;

  enter_page (self, page, step < 0, place);
}

/* Moves @place to the last row, in the direction @step, of the call at @depth. */
static void
find_boundary (Lister *self, Place *place, int step, guint depth)
{
  skip_pages (self, place, step, depth);

  for (Place next = *place; move (self, &next, step); *place = next)
    {
      if (!goes_on (self, step > 0 ? &place->row : &next.row, step > 0 ? &next.row : &place->row,
                    depth))
        return;
      if (next.page != place->page)
        skip_pages (self, &next, step, depth);
    }
}

/* Finds the first row that lasts beyond @time, if it could begin before @limit. @page is where to
 * begin, and is advanced.
 */
static gboolean
find_row (Lister *self, guint *page, gint64 time, gint64 limit, Place *place)
{
  for (guint end = self->thread->pages->len; *page < end;)
    {
      guint middle = *page + (end - *page) / 2;

      if (page_at (self, middle)->end <= time)
        *page = middle + 1;
      else
        end = middle;
    }

  if (*page == self->thread->pages->len || page_at (self, *page)->start >= limit ||
      !enter_page (self, *page, TRUE, place))
    return FALSE;

  while (place->row.time + place->row.weight <= time)
    if (!move (self, place, 1))
      return FALSE;

  return place->row.time < limit;
}

/* For each depth, @listed_until holds the end of the last call that was listed, so that none is
 * listed twice.
 */
static void
list_open_calls (Lister *self, Place place, guint max_depth, GArray *listed_until, GArray *calls)
{
  SpDocument *document = self->chart->pages->document;
  const SpStack *stacks = document->stacks.stacks;
  Place first = place, last = place;

  for (guint32 stack = place.row.stack; stack != SP_NO_ID; stack = stacks[stack].caller)
    {
      SpCall call = { .stack = stack,
                      .function = sp_document_function_of (document, stacks[stack].item),
                      .depth = self->chart->stack_depths[stack] - 1 };

      if (call.depth > max_depth)
        continue;

      if (call.depth >= listed_until->len)
        g_array_set_size (listed_until, call.depth + 1);
      if (place.row.time < g_array_index (listed_until, gint64, call.depth))
        break;

      find_boundary (self, &first, -1, call.depth);
      find_boundary (self, &last, 1, call.depth);
      call.start = first.row.time;
      call.end = g_array_index (listed_until, gint64, call.depth) = last.row.time + last.row.weight;
      g_array_append_val (calls, call);
    }
}

void
sp_paged_chart_list_calls (const SpPagedChart *self,
                           guint32 thread,
                           SpTimeWindow span,
                           guint n_pixels,
                           guint max_depth,
                           GArray *calls)
{
  g_autoptr (GArray) listed_until = g_array_new (FALSE, TRUE, sizeof (gint64));
  g_autofree Lister *lister = g_new0 (Lister, 1);
  SpEdges edges = sp_edges_make (span.from, span.to, n_pixels);
  guint page = 0;

  lister->chart = self;
  lister->thread = &self->threads[thread];

  for (guint i = 0; lister->thread->pages != NULL && i < n_pixels && span.from < span.to; i++)
    {
      gint64 from = span.from;
      Place place;

      span.from = sp_edges_next (&edges);
      if (find_row (lister, &page, from, span.from, &place))
        list_open_calls (lister, place, max_depth, listed_until, calls);
    }
}
