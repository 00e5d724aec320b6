/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "output/sp-cli-json.h"
#include "output/sp-cli-number.h"
#include "output/sp-cli-summary.h"

/* What the views of `report` share. */
typedef struct
{
  SpDocument *document;
  SpCallgraph *callgraph;
  SpSymbolOptions *symbols;
  SpVerdict *verdict; /* NULL if the user has asked for something in particular */
  SpCliJson *json;    /* the open object that a view adds its members to, or NULL for text */
  guint limit;        /* rows of a list */
  double min_share;   /* tree nodes with a smaller share are left out */
  guint max_depth;    /* levels of a tree */
  gboolean by_total;
  gboolean full_names;
} SpCliReport;

/* Says how many of @n_rows the limit left out, if any. */
void sp_cli_report_print_remainder (const SpCliReport *self, guint n_rows);

void sp_cli_report_functions (const SpCliReport *self);
void sp_cli_report_callers (const SpCliReport *self, GArray *functions);
void sp_cli_report_lines (const SpCliReport *self);
void sp_cli_report_process_tree (const SpCliReport *self);
void sp_cli_report_modules (const SpCliReport *self);
void sp_cli_report_processes (const SpCliReport *self);
void sp_cli_report_threads (const SpCliReport *self);
void sp_cli_report_marks (const SpCliReport *self);
gboolean sp_cli_report_locks (const SpCliReport *self, GError **error);

/* @root is a function, or SP_NO_ID for the whole tree. */
gboolean
sp_cli_report_tree (const SpCliReport *self, gboolean bottom_up, guint32 root, GError **error);
