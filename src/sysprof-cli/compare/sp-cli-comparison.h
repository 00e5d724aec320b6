/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "sp-cli-options.h"

/* What `diff` and `compare` share: the options of the report, and the way from an SpDiff to an exit
 * status. Start with all zeroes.
 */
typedef struct
{
  /* As typed. */
  char *normalize_text;
  char *fail_above_text;
  char *limit_text;
  char *svg_path;
  char *html_path;
  gboolean json;
  gboolean markdown;
  gboolean all;
  gboolean full_names;

  SpNormalization normalization;
  double fail_above; /* a share of the baseline's total; negative if not asked for */
  guint limit;
  SpOutputFile *svg;
  SpOutputFile *html;

  /* Set by the command. */
  SpDiff *diff;
  char **names[2];    /* of the files or the command of each side; not owned */
  const char *ending; /* a sentence on why there are no more runs, or NULL */

  /* The critical paths, if only they explain a change in the elapsed time, or NULL. */
  SpDiff *path_diff;
} SpCliComparison;

void sp_cli_comparison_add_options (SpCliComparison *self, SpCliOptions *options);

/* Checks the parsed options, and opens the outputs, none of which may be one of @inputs (nullable).
 * On failure it sets the status of @options.
 */
gboolean sp_cli_comparison_prepare (SpCliComparison *self, SpCliOptions *options, char **inputs);

/* Writes the report, and returns the exit status. */
int sp_cli_comparison_finish (SpCliComparison *self);

void sp_cli_comparison_clear (SpCliComparison *self);

/* The forms of the report. */
void sp_cli_comparison_print_text (const SpCliComparison *self);
void sp_cli_comparison_print_markdown (const SpCliComparison *self);
void sp_cli_comparison_print_json (const SpCliComparison *self);
gboolean sp_cli_comparison_write_html (const SpCliComparison *self, GError **error);

/* The values of --normalize, by SpNormalization. */
extern const char *const sp_cli_normalization_names[];

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpCliComparison, sp_cli_comparison_clear)
