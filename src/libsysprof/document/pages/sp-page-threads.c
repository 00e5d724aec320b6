/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Gives pages the threads of the document. Where a thread was renamed or its id was reused, pages
 * and groups are cut, so that each has one thread.
 */

#include "document/sp-document-private.h"

typedef struct
{
  SpPages *pages;
  SpThreadFinder *finder;
  SpPageTrack old;
  SpPageTrack *track; /* is filled anew from @old */
  guint32 thread;     /* of the last row so far */
  gint64 until;       /* when that thread ends */
} Assigner;

static void
find_thread (Assigner *self, gint64 time)
{
  self->thread = self->finder->find (self->finder, self->old.thread, time, &self->until);
}

static void
add_page (Assigner *self, SpPage page)
{
  page.thread = self->thread;
  g_array_append_val (self->track->pages, page);
}

/* Ends @page at @time, which begins another thread, and makes it the rest. */
static void
cut_page (Assigner *self, SpPage *page, gint64 time)
{
  SpPage first = *page;

  first.end = time;
  if (first.start < first.end)
    add_page (self, first);
  sp_page_track_end_group (self->track, TRUE);

  page->start = time;
  page->totals = (SpTotals){ 0 };
  find_thread (self, time);
}

static void
add_row (Assigner *self, SpPage *page, const SpPageRow *row, gint64 weight)
{
  guint32 sum = sp_page_track_find_sum (self->track, row->stack, row->time);

  sp_totals_add (&page->totals, weight, row->is_flagged);
  sp_totals_add (&sp_page_track_sum_at (self->track, sum)->totals, weight, row->is_flagged);
}

static void
recount_page (Assigner *self, SpPage page)
{
  SpPageRow rows[SP_PAGE_EVENTS];
  guint n_rows = sp_pages_read_rows (self->pages, &page, rows);

  page.totals = (SpTotals){ 0 };
  for (SpPageRow *row = rows; row < rows + n_rows; row++)
    {
      if (row->time >= self->until)
        cut_page (self, &page, row->time);

      while (self->pages->kind == SP_BLOCK_CALLS && row->time + row->weight > self->until)
        {
          gint64 part = self->until - row->time;

          add_row (self, &page, row, part);
          *row = (SpPageRow){ self->until, row->weight - part, row->stack, FALSE };
          cut_page (self, &page, row->time);
        }

      add_row (self, &page, row, row->weight);
    }

  add_page (self, page);
}

static void
assign_group (Assigner *self, SpPageGroup start, SpPageGroup end)
{
  gboolean has_rows = end.end_sum > start.end_sum;
  gboolean is_cut;

  /* The first sum has the time of the first row. */
  if (has_rows && sp_page_track_sum_at (&self->old, start.end_sum)->time >= self->until)
    find_thread (self, sp_page_track_sum_at (&self->old, start.end_sum)->time);

  is_cut = has_rows && sp_page_track_page_at (&self->old, end.end_page - 1)->end > self->until;
  if (has_rows && !is_cut)
    g_array_append_vals (self->track->sums, sp_page_track_sum_at (&self->old, start.end_sum),
                         end.end_sum - start.end_sum);

  for (guint i = start.end_page; i < end.end_page; i++)
    (is_cut ? recount_page : add_page) (self, *sp_page_track_page_at (&self->old, i));

  sp_page_track_end_group (self->track, TRUE);
}

/* Most tracks have one thread, and so need no second copy. */
static gboolean
assign_whole_track (Assigner *self)
{
  SpPageTrack *track = self->track;

  if (track->sums->len == 0)
    return TRUE;

  find_thread (self, sp_page_track_sum_at (track, 0)->time);
  if (sp_page_track_page_at (track, track->pages->len - 1)->end > self->until &&
      !self->pages->has_only_sums)
    return FALSE;

  for (guint i = 0; i < track->pages->len; i++)
    sp_page_track_page_at (track, i)->thread = self->thread;
  return TRUE;
}

void
sp_pages_assign_threads (SpPages *self, SpThreadFinder *finder)
{
  for (guint i = 0; i < self->tracks->len; i++)
    {
      SpPageTrack *track = self->tracks->pdata[i];
      Assigner assigner = { self, finder, *track, track };

      if (assign_whole_track (&assigner))
        continue;

      track->pages = g_array_new (FALSE, FALSE, sizeof (SpPage));
      track->groups = g_array_new (FALSE, FALSE, sizeof (SpPageGroup));
      track->sums = g_array_new (FALSE, FALSE, sizeof (SpPageSum));
      for (guint group = 0; group < assigner.old.groups->len; group++)
        assign_group (&assigner, sp_page_track_group_start (&assigner.old, group),
                      sp_page_track_group_start (&assigner.old, group + 1));

      g_array_unref (assigner.old.pages);
      g_array_unref (assigner.old.groups);
      g_array_unref (assigner.old.sums);
    }
}
