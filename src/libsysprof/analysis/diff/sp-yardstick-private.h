/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

/* A busy machine slows all functions of a run alike, which hides a change in cost but not one in
 * share. A share also changes when the rest of the program does. This tells the two apart, by how
 * the total changed within pairs of runs: the first of each side, the second, and so on. Where the
 * sides ran in turn, most pairs met the same machine, and medians ignore those that did not.
 */
typedef struct
{
  /* Logarithms of a later total over an earlier one. Each bound is wrong about once in 20 times. */
  double median;
  double low;
  double high;
} SpYardstick;

/* @before and @after (double) have the total of each run. Returns FALSE if they are too few. */
gboolean sp_yardstick_init (SpYardstick *self, const GArray *before, const GArray *after);

/* Whether a function whose share went from @before to @after is itself what changed, while the rest
 * of the program stayed the same.
 */
gboolean sp_yardstick_blames_function (const SpYardstick *self, double before, double after);
