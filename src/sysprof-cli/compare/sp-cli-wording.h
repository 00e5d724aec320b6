/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "compare/sp-cli-comparison.h"
#include "output/sp-cli-number.h"

/* The sentences and lists of a comparison, which the text, Markdown and HTML reports share. */

/* A list of functions in the report. */
typedef struct
{
  const char *title;
  SpDiff *diff;       /* that the entries belong to */
  GPtrArray *entries; /* at most as many as the limit */
  guint n_left_out;
  gboolean of_total; /* it shows their totals, and not their net changes */
} SpCliSection;

/* The cells of a change, in the order of sp_cli_get_change_headings(). */
#define SP_CLI_N_CHANGE_CELLS 4
const char *const *sp_cli_get_change_headings (SpDiff *diff);
GStrv sp_cli_list_change_cells (SpDiff *diff, const SpDiffChange *change);

/* A share of the comparison in real units, like "1.80 s", or in percent if there are none. */
SpCliNumber sp_cli_format_cost (SpDiff *diff, double share);
/* Like "+98%". It always has a sign. */
SpCliNumber sp_cli_format_percent (double share);

/* The report's first line. It holds no untrusted text other than a metric's name. */
char *sp_cli_describe_verdict (SpDiff *diff);
/* The files or the command of a side. */
char *sp_cli_name_side (const SpCliComparison *self, SpDiffSide side);
/* Its runs and their weight. */
char *sp_cli_describe_side (SpDiff *diff, SpDiffSide side);
const char *sp_cli_describe_move (const SpDiffMove *move);

/* The lists (SpCliSection) that are not empty. */
GArray *sp_cli_list_sections (const SpCliComparison *self);
/* Paragraphs on what the result rests on, and how to do better. Commands are in backticks. */
GStrv sp_cli_list_notes (const SpCliComparison *self);
