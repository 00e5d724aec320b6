/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "details/sp-listing-private.h"

G_BEGIN_DECLS

/* The most rows that a table of the summary has. */
#define SP_SUMMARY_ROWS 8
#define SP_N_CODE_KINDS (SP_CODE_KIND_WAITING + 1)

/* A function, a module, a process or a thread. */
typedef struct
{
  guint32 id;
  gint64 self;
  gint64 total;
  guint count; /* on the hot path, the depth; for a process, how many share its name */
  gint64 idle; /* the part of @self that does not count for the order */
} SpSummaryRow;

typedef enum
{
  SP_SUMMARY_FUNCTIONS,
  SP_SUMMARY_HOT_PATH,
  SP_SUMMARY_TASKS,
  SP_SUMMARY_MODULES,
  SP_N_SUMMARY_TABLES
} SpSummaryTable;

/* What the Summary page says about a callgraph. */
typedef struct
{
  SpListing *listing;

  SpSummaryRow rows[SP_N_SUMMARY_TABLES][SP_SUMMARY_ROWS];
  guint n_rows[SP_N_SUMMARY_TABLES];
  guint n_in_all[SP_N_SUMMARY_TABLES];
  gboolean tasks_are_threads;
  gint64 by_kind[SP_N_CODE_KINDS];
} SpSummary;

/* Fills a summary of which only the listing is set. Slow. */
void sp_summary_compute (SpSummary *self, GCancellable *cancellable);

/* The verdict of the state's document, with links to the evidence for each line. */
GtkWidget *sp_summary_create_verdict (SpViewState *state);

/* The figures at the top of the page, and the split of the cost by kind of code. */
GtkWidget *sp_summary_create_figures (const SpSummary *self);

/* An offer to record again with authorization. It is visible only while the window has an enabled
 * action named record-authorized.
 */
GtkWidget *sp_summary_create_offer (void);

/* Damage and the findings that can mislead, each with its remedy. It is invisible if it is empty,
 * as is the next.
 */
GtkWidget *sp_summary_create_warnings (SpDocument *document);

/* The other findings, and the notices. */
GtkWidget *sp_summary_create_quality (SpDocument *document);

G_END_DECLS
