/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <math.h>

#include "analysis/diff/sp-yardstick-private.h"

static int
compare_doubles (gconstpointer a, gconstpointer b)
{
  double left = *(const double *) a, right = *(const double *) b;

  return (left > right) - (left < right);
}

gboolean
sp_yardstick_init (SpYardstick *self, const GArray *before, const GArray *after)
{
  g_autoptr (GArray) changes = g_array_new (FALSE, FALSE, sizeof (double));
  const double *sorted;
  guint n, majority;

  for (guint i = 0; i < MIN (before->len, after->len); i++)
    {
      double change = log (g_array_index (after, double, i) / g_array_index (before, double, i));

      if (isfinite (change))
        g_array_append_val (changes, change);
    }

  /* A sign test: as many of n tossed coins fall the same given way about once in 20 times. */
  n = changes->len;
  majority = (guint) ceil ((n + 1) / 2.0 + 0.78 * sqrt (n));
  if (majority > n)
    return FALSE;

  g_array_sort (changes, compare_doubles);
  sorted = (const double *) changes->data;
  *self = (SpYardstick){ (sorted[(n - 1) / 2] + sorted[n / 2]) / 2, sorted[n - majority],
                         sorted[majority - 1] };
  return TRUE;
}

gboolean
sp_yardstick_blames_function (const SpYardstick *self, double before, double after)
{
  /* How the total would have changed with the rest the same, and with the function the same. */
  double if_function = log ((1 - before) / (1 - after));
  double if_rest = log (before / after);

  /* The rest must be large enough to measure by. */
  if (MIN (before, after) > 0.5 || !isfinite (if_function) || before == after)
    return FALSE;

  return (after > before ? self->low > if_rest : self->high < if_rest) &&
         fabs (self->median - if_function) < fabs (if_function - if_rest) / 2;
}
