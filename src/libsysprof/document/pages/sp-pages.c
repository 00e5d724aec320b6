/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "document/sp-document-private.h"

#include "base/sp-limits.h"

/* With up to this many rows, a metric holds them all, which takes about 6 MiB. */
#define MAX_HELD_ROWS 250000

/* A group has at least this many rows for each sum. More would save memory, but a query would have
 * to read more at its edges.
 */
#define ROWS_PER_SUM 128

static void
track_free (gpointer data)
{
  SpPageTrack *track = data;

  g_array_unref (track->pages);
  g_array_unref (track->groups);
  g_array_unref (track->sums);
  sp_id_map_clear (&track->open_sums);
  g_free (track);
}

static void
block_clear (gpointer data)
{
  SpPageBlock *block = data;

  g_free (block->chunks);
  g_free (block->ids);
}

SpPages *
sp_pages_new (SpDocument *document, SpBlockKind kind)
{
  SpPages *self = g_new (SpPages, 1);

  *self = (SpPages){
    .document = document,
    .kind = kind,
    .tracks = g_ptr_array_new_with_free_func (track_free),
    .blocks = g_array_new (FALSE, FALSE, sizeof (SpPageBlock)),
    .start = G_MAXINT64,
    .end = G_MININT64,
    .resident = g_array_new (FALSE, FALSE, sizeof (SpHeapEvent)),
  };
  g_array_set_clear_func (self->blocks, block_clear);
  return self;
}

void
sp_pages_free (SpPages *self)
{
  g_ptr_array_unref (self->tracks);
  g_array_unref (self->blocks);
  g_array_unref (self->resident);
  sp_stack_table_clear (&self->own_calls);
  g_free (self->stack_ids);
  g_free (self->flags);
  g_free (self);
}

void
sp_pages_add_block (SpPages *self, const GArray *extents, const GArray *ids)
{
  SpPageBlock block = { g_new (SpPageChunk, extents->len),
                        g_memdup2 (ids->data, ids->len * sizeof (SpPageId)), extents->len,
                        ids->len };

  for (guint32 i = 0, start = 0; i < extents->len; start = block.chunks[i++].end)
    {
      const SpExtent *extent = &g_array_index (extents, SpExtent, i);

      block.chunks[i] = (SpPageChunk){ extent->offset, start, start + extent->size };
    }

  g_array_append_val (self->blocks, block);
}

SpPageTrack *
sp_pages_add_track (SpPages *self, guint32 process, guint32 thread)
{
  SpPageTrack *track = g_new (SpPageTrack, 1);

  *track = (SpPageTrack){ process, thread, g_array_new (FALSE, FALSE, sizeof (SpPage)),
                          g_array_new (FALSE, FALSE, sizeof (SpPageGroup)),
                          g_array_new (FALSE, FALSE, sizeof (SpPageSum)) };
  g_ptr_array_add (self->tracks, track);
  return track;
}

void
sp_pages_add_page (SpPages *self,
                   SpDocumentBuilder *builder,
                   SpPageTrack *track,
                   const SpPage *page)
{
  if (page->totals.weight > G_MAXINT64 - self->weight)
    sp_document_builder_fail_weights (builder);
  else if (self->n_rows + page->totals.n_rows > SP_MAX_PAGED_ROWS)
    sp_document_builder_fail (builder, G_IO_ERROR_MESSAGE_TOO_LARGE,
                              "it has more than %d %s, which is the limit", SP_MAX_PAGED_ROWS,
                              self->kind == SP_BLOCK_CALLS ? "calls and returns" : "allocations");
  else
    {
      self->weight += page->totals.weight;
      self->n_rows += page->totals.n_rows;
    }

  self->start = MIN (self->start, page->start);
  self->end = MAX (self->end, page->end);
  track->n_open_rows += page->totals.n_rows;
  g_array_append_vals (track->pages, page, 1);
}

void
sp_pages_add_sum (SpPages *self,
                  SpDocumentBuilder *builder,
                  SpPageTrack *track,
                  SpPageSum sum,
                  gint64 end)
{
  SpPage page = { sum.time, end, sum.totals, track->thread, SP_NO_ID };
  SpPage *whole;

  self->has_only_sums = TRUE;
  sp_pages_add_page (self, builder, track, &page);
  g_array_append_val (track->sums, sum);

  if (track->pages->len == 1 || builder->error != NULL)
    return;

  whole = sp_page_track_page_at (track, 0);
  whole->totals = (SpTotals){ whole->totals.weight + sum.totals.weight,
                              whole->totals.n_rows + sum.totals.n_rows,
                              whole->totals.n_flagged + sum.totals.n_flagged };
  whole->start = MIN (whole->start, page.start);
  whole->end = MAX (whole->end, page.end);
  g_array_set_size (track->pages, 1);
}

guint32
sp_page_track_find_sum (SpPageTrack *self, guint32 stack, gint64 time)
{
  guint32 index = sp_id_map_lookup (&self->open_sums, stack);

  if (index == SP_ID_NONE)
    {
      sp_id_map_insert (&self->open_sums, stack, index = self->sums->len);
      g_array_append_vals (self->sums, &(SpPageSum){ .time = time, .stack = stack }, 1);
    }

  return index;
}

void
sp_page_track_end_group (SpPageTrack *self, gboolean always)
{
  if (sp_page_track_group_start (self, self->groups->len).end_page == self->pages->len ||
      (!always && self->n_open_rows < ROWS_PER_SUM * self->open_sums.n_items))
    return;

  g_array_append_vals (self->groups, &(SpPageGroup){ self->pages->len, self->sums->len }, 1);
  sp_id_map_clear (&self->open_sums);
  self->n_open_rows = 0;
}

guint
sp_page_track_find (const SpPageTrack *self, gint64 time)
{
  guint low = 0, high = self->pages->len;

  while (low < high)
    {
      guint middle = low + (high - low) / 2;

      if (sp_page_track_page_at (self, middle)->end <= time)
        low = middle + 1;
      else
        high = middle;
    }

  return low;
}

static void
add_rows (SpPages *self,
          SpDocumentBuilder *builder,
          guint32 metric,
          SpPageView view,
          const SpPage *page)
{
  SpPageRow rows[SP_PAGE_EVENTS];
  guint n_rows =
      sp_page_view_weigh (view, page->totals) > 0 ? sp_pages_read_rows (self, page, rows) : 0;

  for (const SpPageRow *row = rows; row < rows + n_rows; row++)
    if (self->kind == SP_BLOCK_CALLS)
      sp_document_builder_add_span (builder, metric, row->time, row->weight, page->thread,
                                    row->stack, row->is_flagged);
    else
      sp_document_builder_add_row (builder, metric, row->time, page->thread, row->stack,
                                   sp_page_view_weigh (view, sp_page_row_get_totals (row)));
}

gboolean
sp_pages_fill_metric (SpPages *self,
                      SpDocumentBuilder *builder,
                      guint32 metric,
                      SpPageView view,
                      gboolean always)
{
  SpMetricData *data = &g_array_index (self->document->metrics, SpMetricData, metric);

  if (self->has_only_sums || (self->n_rows > MAX_HELD_ROWS && !always))
    {
      data->pages = self;
      data->view = view;
      return TRUE;
    }

  for (guint i = 0; i < self->tracks->len; i++)
    {
      const SpPageTrack *track = self->tracks->pdata[i];

      for (guint j = 0; j < track->pages->len && builder->error == NULL; j++)
        add_rows (self, builder, metric, view, sp_page_track_page_at (track, j));
    }

  return FALSE;
}

void
sp_pages_assign_stacks (SpPages *self, const guint32 *ids, guint32 n_ids)
{
  for (guint i = 0; i < self->tracks->len; i++)
    {
      const SpPageTrack *track = self->tracks->pdata[i];

      for (guint j = 0; j < track->sums->len; j++)
        sp_page_track_sum_at (track, j)->stack = ids[sp_page_track_sum_at (track, j)->stack];
    }

  if (self->kind == SP_BLOCK_CALLS)
    {
      self->stack_ids = g_memdup2 (ids, n_ids * sizeof *ids);
      return;
    }

  for (guint i = 0; i < self->blocks->len; i++)
    {
      SpPageBlock *block = &g_array_index (self->blocks, SpPageBlock, i);

      for (guint32 j = 0; j < block->n_ids; j++)
        block->ids[j].id = ids[block->ids[j].id];
    }

  for (guint i = 0; i < self->resident->len; i++)
    {
      SpHeapEvent *event = &g_array_index (self->resident, SpHeapEvent, i);

      if (sp_heap_event_allocates (event))
        event->stack.id = ids[event->stack.id];
    }
}

/* Spans are laid end to end from the group's start. They then stay within the group, and do not
 * overlap.
 */
static void
add_group (SpDocumentBuilder *builder, guint32 metric, const SpPageTrack *track, guint group)
{
  SpMetricData *data = &g_array_index (builder->document->metrics, SpMetricData, metric);
  SpPageGroup start = sp_page_track_group_start (track, group);
  const SpPage *page = sp_page_track_page_at (track, start.end_page);
  gint64 time = page->start;

  for (guint i = start.end_sum; i < sp_page_track_group_start (track, group + 1).end_sum; i++)
    {
      const SpPageSum *sum = sp_page_track_sum_at (track, i);
      gint64 weight = sp_page_view_weigh (data->view, sum->totals);

      if (data->pages->kind == SP_BLOCK_CALLS)
        {
          sp_document_builder_add_span (builder, metric, time, weight, page->thread, sum->stack,
                                        sum->totals.n_flagged > 0);
          data->item.n_calls += sum->totals.n_flagged;
          time += weight;
        }
      else
        sp_document_builder_add_row (builder, metric, sum->time, page->thread, sum->stack, weight);

      data->item.n_events += sp_page_view_count (data->view, sum->totals);
    }
}

void
sp_document_builder_add_page_sums (SpDocumentBuilder *self)
{
  for (guint metric = 0; metric < self->document->metrics->len; metric++)
    {
      const SpPages *pages = g_array_index (self->document->metrics, SpMetricData, metric).pages;

      for (guint i = 0; pages != NULL && i < pages->tracks->len; i++)
        {
          const SpPageTrack *track = pages->tracks->pdata[i];

          for (guint group = 0; group < track->groups->len; group++)
            add_group (self, metric, track, group);
        }
    }
}

void
sp_pages_shift (SpPages *self, gint64 clock_start)
{
  for (guint i = 0; i < self->tracks->len; i++)
    {
      const SpPageTrack *track = self->tracks->pdata[i];

      for (guint j = 0; j < track->pages->len; j++)
        {
          SpPage *page = sp_page_track_page_at (track, j);

          page->start -= clock_start;
          page->end -= clock_start;
          page->origin -= clock_start;
        }

      for (guint j = 0; j < track->sums->len; j++)
        sp_page_track_sum_at (track, j)->time -= clock_start;
    }

  for (guint i = 0; i < self->resident->len; i++)
    g_array_index (self->resident, SpHeapEvent, i).time -= clock_start;

  self->start -= clock_start;
  self->end -= clock_start;
}
