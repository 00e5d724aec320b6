/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "core/sp-page-private.h"
#include "details/sp-listing-private.h"

G_BEGIN_DECLS

/* A page with a table that follows the query and the search, above the details of its selected row.
 * The page owns the table's cells.
 */
#define SP_TYPE_LIST_PAGE (sp_list_page_get_type ())
G_DECLARE_DERIVABLE_TYPE (SpListPage, sp_list_page, SP, LIST_PAGE, SpPage)

struct _SpListPageClass
{
  SpPageClass parent_class;

  const SpColumn *columns;
  guint n_columns;
  const char *placeholder; /* marked with N_() */

  /* Set if the table is only an index to the details. It is then small, and always has a row
   * selected.
   */
  gboolean is_index;

  SpListFunc list;

  /* Optional: may change a listing before it is filled. */
  void (*prepare) (SpListPage *self, SpListing *listing);

  /* Optional: called for each new listing. Returns those of its rows that the table shows. */
  GArray *(*show_listing) (SpListPage *self, SpListing *listing);

  /* Called for a new selection and a new listing, while a row is selected. */
  void (*show_details) (SpListPage *self, guint row);
};

/* The listing that the table shows. */
SpListing *sp_list_page_get_listing (gpointer self);
SpTable *sp_list_page_get_table (SpListPage *self);
GtkPaned *sp_list_page_get_paned (SpListPage *self);
void sp_list_page_set_details (SpListPage *self, GtkWidget *details);
void sp_list_page_append_bar (SpListPage *self, GtkWidget *bar);

/* Whether the listing was made from the current document. Only then may its ids be used in the
 * query.
 */
gboolean sp_list_page_is_current (SpListPage *self);

/* Makes a second listing, with @row as its subject, and fills it with @list. Then calls @done,
 * unless a later call has replaced the request. The page owns the listing.
 */
void sp_list_page_list_details (SpListPage *self,
                                guint row,
                                SpListFunc list,
                                void (*done) (SpListPage *self, SpListing *details));
SpListing *sp_list_page_get_details (gpointer self);

G_END_DECLS
