/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "analysis/paged/sp-paged-lanes-private.h"

#include "analysis/sp-edges-private.h"

/* Drawing must not take longer the more events there are. So once a span shows more pages than
 * this, one that covers only a few buckets is spread evenly over its time, and is not read.
 */
#define MAX_EXACT_PAGES 256
#define MAX_SPREAD_BUCKETS 4

struct _SpPagedLanes
{
  const SpSelection *selection;
  SpDocument *document;
  gint64 **weights;       /* by track and page: of the rows that pass */
  gint64 *thread_weights; /* by thread */
};

static SpCoverage
cover_stacks (const SpSelection *selection, const SpPageTrack *track, guint first, guint end)
{
  guint n_passing = 0;

  for (guint i = first; selection->stacks != NULL && i < end; i++)
    n_passing += selection->stacks[sp_page_track_sum_at (track, i)->stack];

  return selection->stacks == NULL || n_passing == end - first ? SP_COVERAGE_WHOLE
         : n_passing > 0                                       ? SP_COVERAGE_PART
                                                               : SP_COVERAGE_NONE;
}

static void
weigh_group (SpPagedLanes *self, guint id, guint group, GArray *rows)
{
  const SpSelection *selection = self->selection;
  const SpPageTrack *track = selection->pages->tracks->pdata[id];
  SpPageGroup start = sp_page_track_group_start (track, group);
  SpPageGroup end = sp_page_track_group_start (track, group + 1);
  SpCoverage of_stacks = cover_stacks (selection, track, start.end_sum, end.end_sum);

  for (guint i = start.end_page; i < end.end_page; i++)
    {
      const SpPage *page = sp_page_track_page_at (track, i);
      SpCoverage coverage = sp_selection_cover (selection, page, page);

      if (coverage == SP_COVERAGE_NONE || of_stacks == SP_COVERAGE_NONE)
        continue;

      if (coverage == SP_COVERAGE_WHOLE && of_stacks == SP_COVERAGE_WHOLE)
        self->weights[id][i] = sp_page_view_weigh (selection->view, page->totals);
      else
        {
          sp_selection_read_page (selection, page, rows);
          for (guint j = 0; j < rows->len; j++)
            self->weights[id][i] += g_array_index (rows, SpWeightedStack, j).weight;
        }

      self->thread_weights[page->thread] += self->weights[id][i];
    }
}

SpPagedLanes *
sp_paged_lanes_new (const SpSelection *selection, GCancellable *cancellable)
{
  const GPtrArray *tracks = selection->pages->tracks;
  SpDocument *document = selection->pages->document;
  g_autoptr (GArray) rows = g_array_new (FALSE, FALSE, sizeof (SpWeightedStack));
  SpPagedLanes *self = g_new (SpPagedLanes, 1);

  *self = (SpPagedLanes){ selection, document, g_new (gint64 *, tracks->len),
                          g_new0 (gint64, document->threads->len) };
  for (guint i = 0; i < tracks->len; i++)
    {
      const SpPageTrack *track = tracks->pdata[i];

      self->weights[i] = g_new0 (gint64, track->pages->len);
      for (guint group = 0; group < track->groups->len && !g_cancellable_is_cancelled (cancellable);
           group++)
        weigh_group (self, i, group, rows);
    }

  return self;
}

void
sp_paged_lanes_free (SpPagedLanes *self)
{
  for (guint i = 0; i < self->selection->pages->tracks->len; i++)
    g_free (self->weights[i]);

  g_free (self->weights);
  g_free (self->thread_weights);
  g_free (self);
}

static inline gboolean
has_thread (const SpPagedLanes *self, SpLaneKind kind, guint32 id, guint32 thread)
{
  if (kind == SP_LANE_KIND_THREAD)
    return sp_document_whole_thread_of (self->document, thread) ==
           sp_document_whole_thread_of (self->document, id);

  return kind == SP_LANE_KIND_ALL ||
         g_array_index (self->document->threads, SpDocumentThread, thread).process == id;
}

/* A track has one tid of one process, but a reused tid is another thread. */
static gboolean
may_have_track (const SpPagedLanes *self, SpLaneKind kind, guint32 id, const SpPageTrack *track)
{
  const SpDocumentThread *threads = (const SpDocumentThread *) self->document->threads->data;

  if (track->sums->len == 0)
    return FALSE;

  return kind != SP_LANE_KIND_THREAD ? has_thread (self, kind, id, track->thread)
                                     : threads[track->thread].tid == threads[id].tid &&
                                           threads[track->thread].process == threads[id].process;
}

gint64
sp_paged_lanes_get_total (const SpPagedLanes *self, SpLaneKind kind, guint32 id)
{
  gint64 total = 0;

  for (guint i = 0; i < self->document->threads->len; i++)
    total += has_thread (self, kind, id, i) ? self->thread_weights[i] : 0;
  return total;
}

typedef struct
{
  gint64 *edges; /* one more than the buckets */
  gint64 *weights;
  guint n_buckets;
} Buckets;

/* The first bucket from @bucket on that ends after @time, or the number of buckets. */
static inline guint
find_bucket (const Buckets *self, guint bucket, gint64 time)
{
  if (bucket < self->n_buckets && self->edges[bucket + 1] > time)
    return bucket;

  return bucket +
         sp_times_count_before (self->edges + bucket + 1, self->n_buckets - bucket, time + 1);
}

/* The part of @weight that comes before @time, if it is spread evenly over @span. */
static inline gint64
weigh_before (SpTimeWindow span, gint64 weight, gint64 time)
{
  if (time <= span.from || time >= span.to)
    return time >= span.to ? weight : 0;

  return (gint64) ((__int128) weight * (time - span.from) / (span.to - span.from));
}

static inline void
spread (const Buckets *self, guint bucket, SpTimeWindow span, gint64 weight)
{
  for (; bucket < self->n_buckets && self->edges[bucket] < span.to; bucket++)
    self->weights[bucket] += weigh_before (span, weight, self->edges[bucket + 1]) -
                             weigh_before (span, weight, self->edges[bucket]);
}

static void
fill_from_rows (const SpPagedLanes *self, const Buckets *buckets, guint bucket, const GArray *rows)
{
  for (guint i = 0; i < rows->len; i++)
    {
      const SpWeightedStack *row = &g_array_index (rows, SpWeightedStack, i);
      gint64 end = row->time + (self->selection->metric->has_spans ? row->weight : 1);

      bucket = find_bucket (buckets, bucket, row->time);
      spread (buckets, bucket, (SpTimeWindow){ row->time, end }, row->weight);
    }
}

void
sp_paged_lanes_fill (const SpPagedLanes *self,
                     SpLaneKind kind,
                     guint32 id,
                     SpTimeWindow span,
                     gint64 *weights,
                     guint n_buckets)
{
  const GPtrArray *tracks = self->selection->pages->tracks;
  g_autoptr (GArray) rows = g_array_new (FALSE, FALSE, sizeof (SpWeightedStack));
  g_autofree gint64 *times = g_new (gint64, n_buckets + 1);
  SpEdges edges = sp_edges_make (span.from, span.to, n_buckets);
  Buckets buckets = { times, weights, n_buckets };
  guint n_pages = 0;

  times[0] = span.from;
  for (guint i = 1; i <= n_buckets; i++)
    times[i] = sp_edges_next (&edges);

  for (guint i = 0; i < tracks->len && span.from < span.to; i++)
    if (may_have_track (self, kind, id, tracks->pdata[i]))
      n_pages += sp_page_track_find (tracks->pdata[i], span.to) -
                 sp_page_track_find (tracks->pdata[i], span.from);

  for (guint i = 0; i < tracks->len && span.from < span.to; i++)
    {
      const SpPageTrack *track = tracks->pdata[i];
      guint bucket = 0;

      for (guint j = may_have_track (self, kind, id, track) ? sp_page_track_find (track, span.from)
                                                            : track->pages->len;
           j < track->pages->len && sp_page_track_page_at (track, j)->start < span.to; j++)
        {
          const SpPage *page = sp_page_track_page_at (track, j);
          guint reach;

          if (self->weights[i][j] == 0 || !has_thread (self, kind, id, page->thread))
            continue;

          bucket = find_bucket (&buckets, bucket, page->start);
          reach = MIN (bucket + (n_pages > MAX_EXACT_PAGES ? MAX_SPREAD_BUCKETS : 1), n_buckets);
          if (page->start >= span.from && page->end <= times[reach])
            spread (&buckets, bucket, (SpTimeWindow){ page->start, page->end },
                    self->weights[i][j]);
          else
            {
              sp_selection_read_page (self->selection, page, rows);
              fill_from_rows (self, &buckets, bucket, rows);
            }
        }
    }
}

typedef struct
{
  const SpPagedLanes *lanes;
  SpLaneKind kind;
  guint32 id;
  gint64 time;
  GArray *rows;
  SpWeightedStack nearest;
  guint64 distance;
} Search;

static guint64
measure_distance (gint64 time, gint64 start, gint64 end)
{
  return time < start ? (guint64) start - time : time >= end ? (guint64) time - end + 1 : 0;
}

/* Goes from the page at @position in the direction @step, for as long as a row could be nearer. */
static void
search_track (Search *self, guint id, guint position, int step)
{
  const SpSelection *selection = self->lanes->selection;
  const SpPageTrack *track = selection->pages->tracks->pdata[id];

  for (; position < track->pages->len; position += step)
    {
      const SpPage *page = sp_page_track_page_at (track, position);

      if (measure_distance (self->time, page->start, page->end) >= self->distance)
        return;
      if (self->lanes->weights[id][position] == 0 ||
          !has_thread (self->lanes, self->kind, self->id, page->thread))
        continue;

      sp_selection_read_page (selection, page, self->rows);
      for (guint i = 0; i < self->rows->len; i++)
        {
          const SpWeightedStack *row = &g_array_index (self->rows, SpWeightedStack, i);
          guint64 distance = measure_distance (
              self->time, row->time, row->time + (selection->metric->has_spans ? row->weight : 1));

          if (distance < self->distance)
            {
              self->distance = distance;
              self->nearest = *row;
            }
        }
    }
}

gboolean
sp_paged_lanes_find (const SpPagedLanes *self,
                     SpLaneKind kind,
                     guint32 id,
                     gint64 time,
                     SpWeightedStack *row)
{
  const GPtrArray *tracks = self->selection->pages->tracks;
  g_autoptr (GArray) rows = g_array_new (FALSE, FALSE, sizeof (SpWeightedStack));
  Search search = { self, kind, id, time, rows, .distance = G_MAXUINT64 };

  for (guint i = 0; i < tracks->len; i++)
    if (may_have_track (self, kind, id, tracks->pdata[i]))
      {
        guint position = sp_page_track_find (tracks->pdata[i], time);

        search_track (&search, i, position - 1, -1);
        search_track (&search, i, position, 1);
      }

  *row = search.nearest;
  return search.distance != G_MAXUINT64;
}
