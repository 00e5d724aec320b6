/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "blocks/sp-block-buffer-private.h"
#include "formats/sp-name-tree-private.h"

/* The rows of a page's metrics, added up by stack, thread and step of time. */
typedef struct
{
  gint64 start;
  gint64 step; /* in nanoseconds */
  guint n_steps;
  GArray *threads; /* the document's id (guint32) of each thread that has rows */
  GArray *metrics;
} SpPageRows;

/* Sets @tree to the stacks of all @callgraphs. */
SpPageRows sp_page_rows_make (GPtrArray *callgraphs, SpNameTree **tree, GCancellable *cancellable);
void sp_page_rows_clear (SpPageRows *self);

/* Whether the rows of a part of the time add up to what that part cost. */
gboolean sp_page_rows_have_times (SpCallgraph *callgraph);

/* For each metric: the number of rows, and then a column each of nodes, threads, first steps,
 * further steps and weights for each step.
 */
void sp_page_rows_encode (SpPageRows *self, const SpNameTree *tree, SpBlockBuffer *out);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpPageRows, sp_page_rows_clear)
