/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "table/sp-table-private.h"

G_BEGIN_DECLS

/* The rows of a table, and all that they were made from. It is filled on another thread, and never
 * changes after that.
 */
#define SP_TYPE_LISTING (sp_listing_get_type ())
G_DECLARE_FINAL_TYPE (SpListing, sp_listing, SP, LISTING, GObject)

struct _SpListing
{
  GObject parent_instance;

  SpCallgraph *callgraph;
  SpDocument *document;
  SpMatches *matches;
  gint64 from, to;

  /* For a second table, the row that is selected in the first. A page may use it otherwise. */
  guint subject;

  GArray *rows;  /* of guint */
  GArray *items; /* data of the page's own choosing, or NULL */
};

typedef void (*SpListFunc) (SpListing *listing, GCancellable *cancellable);

/* Makes an empty listing with the callgraph, time range and search of @state. */
SpListing *sp_listing_new (SpViewState *state);

/* Whether the time range and the process filters let an event through. @pid may be -1. */
gboolean sp_listing_admits (const SpListing *self, gint64 time, int pid);

/* The time range, clamped to that of the document. */
void sp_listing_get_span (const SpListing *self, gint64 *from, gint64 *to);

/* Puts the rows in descending order. */
void sp_listing_sort (SpListing *self, SpRowCompareFunc compare);

#define sp_listing_item(self, type, row) \
  (&g_array_index (((const SpListing *) (self))->items, type, row))

#define SP_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Defines a compare function for a number in the items of a listing. */
#define SP_DEFINE_ITEM_COMPARE(name, type, field)                  \
  static int name (gconstpointer listing, guint a, guint b)        \
  {                                                                \
    return SP_COMPARE (sp_listing_item (listing, type, a)->field,  \
                       sp_listing_item (listing, type, b)->field); \
  }

/* Compares row numbers, for listings whose rows are numbered in order of time. */
int sp_compare_rows (gconstpointer listing, guint a, guint b);

/* Helpers that fill a table cell. */
void sp_cell_set_line (SpCell *cell, const char *text);
void sp_cell_set_time (SpCell *cell, gint64 time);

G_END_DECLS
