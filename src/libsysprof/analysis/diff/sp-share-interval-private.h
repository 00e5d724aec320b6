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
