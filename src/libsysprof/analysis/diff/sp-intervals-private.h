/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

/* A share, as estimated from a number of independent observations. */
typedef struct
{
  double count; /* observations of the function; need not be whole */
  double limit; /* all observations, or INFINITY if their number is itself random */
  double scale; /* the share that one observation stands for */
} SpObservedShare;

/* Sets @low and @high to an interval for the difference @after - @before of the true shares, which
 * misses it with a chance of at most about @risk.
 */
void sp_share_interval (const SpObservedShare *before,
                        const SpObservedShare *after,
                        double risk,
                        double *low,
                        double *high);

/* The sum of a value over runs, and of its square. A run in which it is 0 need not be added. */
typedef struct
{
  double sum;
  double squares;
} SpRunSums;

static inline void
sp_run_sums_add (SpRunSums *self, double value)
{
  self->sum += value;
  self->squares += value * value;
}

/* Returns half the width of an interval for the difference of two sides' means, which misses it
 * with a chance of about @risk. It is 0 if neither side has two runs. The estimate of the variance
 * is given at least @min_freedom degrees of freedom.
 */
double
sp_run_interval (const SpRunSums runs[2], const guint n_runs[2], double min_freedom, double risk);
