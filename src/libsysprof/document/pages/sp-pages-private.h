/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "blocks/sp-block-kinds-private.h"
#include "document/sp-document-builder-private.h"
#include "document/sp-stack-table-private.h"
#include "tally/sp-live-blocks-private.h"
#include "tally/sp-totals-private.h"

/* An index of the `calls` or the `heap` blocks of a capture, whose events stay in the file.
 *
 * A page is a few hundred consecutive events of one thread, with the state that a decoder needs to
 * begin there. A track is a thread's pages in order of time. A group is some consecutive pages of a
 * track, with their rows added up by stack, so that a query reads only the groups at its edges.
 *
 * While the capture is loaded, times are those of its clock, and the ids of threads and stacks are
 * those of SpAddressStacks. In a finished document, all are the document's.
 */

#define SP_PAGE_EVENTS 512

/* A span or an allocation. */
typedef struct
{
  gint64 time;
  gint64 weight; /* nanoseconds or bytes */
  guint32 stack;
  gboolean is_flagged; /* the span begins a call, or the block is temporary */
} SpPageRow;

typedef struct
{
  SpTotals totals;
  gint64 time; /* of the first row */
  guint32 stack;
} SpPageSum;

typedef struct
{
  /* What lies outside these times is not part of the page. Where a thread was renamed, two pages
   * share the same bytes.
   */
  gint64 start;
  gint64 end;
  SpTotals totals;
  guint32 thread;

  /* Without a block, a page of calls is one span, and a page of the heap has @size of the resident
   * events from @offset on.
   */
  guint32 block; /* or SP_NO_ID */
  guint32 offset;
  guint32 size;
  gint64 origin; /* where its first span begins, or the time of its first heap event */
  guint32 n_ids; /* the stacks or functions that the block has before it */
  union
  {
    guint32 stack;      /* of the first span, or SP_NO_ID */
    guint32 first_flag; /* the bit of the first allocation */
  };
  union
  {
    guint64 pointer; /* of the event before */
    struct
    {
      guint32 depth;
      /* No more than the number of calls that last from before the page to its end. */
      guint16 least_depth;
      guint8 begins_call;
    };
  };
} SpPage;

G_STATIC_ASSERT (sizeof (SpPage) <= 72);

/* A group begins where the one before it ends. */
typedef struct
{
  guint32 end_page;
  guint32 end_sum;
} SpPageGroup;

typedef struct
{
  guint32 process; /* its id in the process model */
  guint32 thread;  /* as the loader has it, or SP_NO_ID if the track has no rows */
  GArray *pages;
  GArray *groups;
  GArray *sums;

  /* The group that is being filled. */
  SpIdMap open_sums; /* stack → index in @sums */
  guint64 n_open_rows;
} SpPageTrack;

/* What an index in a block stands for. */
typedef struct
{
  guint32 id;  /* a function of `calls`, or a stack of `heap` */
  guint32 sum; /* that stack's in the track, until the threads are assigned */
} SpPageId;

typedef struct
{
  guint64 offset; /* in the capture */
  guint32 start;  /* in the block */
  guint32 end;
} SpPageChunk;

typedef struct
{
  SpPageChunk *chunks;
  SpPageId *ids;
  guint32 n_chunks;
  guint32 n_ids;
} SpPageBlock;

typedef struct
{
  gint64 time;
  guint64 pointer;
  gint64 size;
  SpHeapEventKind kind;
  guint32 order; /* among events of the same time. It is that of their blocks */
  SpPageId stack;
  guint32 thread;
  union
  {
    guint32 flag;    /* as read from a page: the bit of an allocation */
    guint32 process; /* among the resident events */
  };
} SpHeapEvent;

static inline gboolean
sp_heap_event_allocates (const SpHeapEvent *self)
{
  return self->kind == SP_HEAP_ALLOCATE || self->kind == SP_HEAP_MAP;
}

typedef struct
{
  SpDocument *document;
  SpBlockKind kind;
  GPtrArray *tracks;
  GArray *blocks; /* SpPageBlock */
  gint64 start;   /* of all pages */
  gint64 end;
  gint64 weight;
  guint64 n_rows;
  gboolean has_only_sums; /* they are the recorder's, and no page can be read */

  /* For calls. */
  const SpStackTable *calls; /* of functions: the loader's, and later @own_calls */
  SpStackTable own_calls;
  guint32 *stack_ids; /* the document's for those, once they are known */

  /* For the heap. */
  GArray *resident; /* SpHeapEvent that come from no `heap` block */
  guint8 *flags;    /* a bit for each allocation */
} SpPages;

/* Which metric the rows are read as. */
typedef enum
{
  SP_PAGE_VIEW_WEIGHT,
  SP_PAGE_VIEW_COUNT,
  SP_PAGE_VIEW_FLAGGED,
} SpPageView;

static inline gint64
sp_page_view_weigh (SpPageView self, SpTotals totals)
{
  return self == SP_PAGE_VIEW_WEIGHT  ? totals.weight
         : self == SP_PAGE_VIEW_COUNT ? totals.n_rows
                                      : totals.n_flagged;
}

static inline guint32
sp_page_view_count (SpPageView self, SpTotals totals)
{
  return self == SP_PAGE_VIEW_FLAGGED ? totals.n_flagged : totals.n_rows;
}

static inline SpTotals
sp_page_row_get_totals (const SpPageRow *self)
{
  return (SpTotals){ self->weight, 1, self->is_flagged };
}

static inline SpPage *
sp_page_track_page_at (const SpPageTrack *self, guint position)
{
  return &g_array_index (self->pages, SpPage, position);
}

static inline SpPageSum *
sp_page_track_sum_at (const SpPageTrack *self, guint position)
{
  return &g_array_index (self->sums, SpPageSum, position);
}

/* Where the group at @position begins. There is also one for the position after the last. */
static inline SpPageGroup
sp_page_track_group_start (const SpPageTrack *self, guint position)
{
  return position > 0 ? g_array_index (self->groups, SpPageGroup, position - 1)
                      : (SpPageGroup){ 0 };
}

/* The position of the first page that ends after @time, or the number of pages. */
guint sp_page_track_find (const SpPageTrack *self, gint64 time);

/* Reading. Any thread may do it. These fill up to SP_PAGE_EVENTS items, and return how many. If the
 * file no longer has the page, they return 0 and sp_document_check_pages() fails from then on.
 */
guint sp_pages_read_rows (const SpPages *self, const SpPage *page, SpPageRow *rows);
guint sp_pages_read_heap_events (const SpPages *self, const SpPage *page, SpHeapEvent *events);

gboolean sp_document_check_pages (SpDocument *self, GError **error);

/* Building. */
SpPages *sp_pages_new (SpDocument *document, SpBlockKind kind);
void sp_pages_free (SpPages *self);

/* Adds a block that lies in @extents (SpExtent) and has @ids (SpPageId). Its pages may come first,
 * with the id that is the number of blocks so far.
 */
void sp_pages_add_block (SpPages *self, const GArray *extents, const GArray *ids);
SpPageTrack *sp_pages_add_track (SpPages *self, guint32 process, guint32 thread);

/* The caller adds the rows to the track's sums too. Beyond a limit, it fails @builder. */
void sp_pages_add_page (SpPages *self,
                        SpDocumentBuilder *builder,
                        SpPageTrack *track,
                        const SpPage *page);

/* Adds @sum, whose rows lie before @end, to the one page of a track that has only sums. */
void sp_pages_add_sum (SpPages *self,
                       SpDocumentBuilder *builder,
                       SpPageTrack *track,
                       SpPageSum sum,
                       gint64 end);

/* The index of the sum for @stack in the open group. It is added if a row at @time is the first. */
guint32 sp_page_track_find_sum (SpPageTrack *self, guint32 stack, gint64 time);

/* Ends the open group if @always, or if its sums take little memory beside its rows. */
void sp_page_track_end_group (SpPageTrack *self, gboolean always);

/* Finishing, in this order. */

/* Adds the rows to @metric one by one, if they are few or if @always. Otherwise it makes @metric
 * one that is read from the pages, and returns TRUE.
 */
gboolean sp_pages_fill_metric (SpPages *self,
                               SpDocumentBuilder *builder,
                               guint32 metric,
                               SpPageView view,
                               gboolean always);

typedef struct SpThreadFinder
{
  /* Returns the document's thread for the loader's thread @id at @time, and sets @until to when
   * that gets another name or ends. It adds the thread if it is new, so @time must be that of a
   * row.
   */
  guint32 (*find) (struct SpThreadFinder *self, guint32 id, gint64 time, gint64 *until);
} SpThreadFinder;

void sp_pages_assign_threads (SpPages *self, SpThreadFinder *finder);

/* @ids has the document's stack for each of the loader's @n_ids. */
void sp_pages_assign_stacks (SpPages *self, const guint32 *ids, guint32 n_ids);

/* Gives each metric that is read from pages one row for each sum. */
void sp_document_builder_add_page_sums (SpDocumentBuilder *self);

/* Makes all times count from @clock_start. */
void sp_pages_shift (SpPages *self, gint64 clock_start);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpPages, sp_pages_free)
