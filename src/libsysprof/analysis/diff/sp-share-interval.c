/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <math.h>

#include "analysis/diff/sp-share-interval-private.h"

#define MAX_STEPS 100

/* The z that a standard normal variable exceeds, up or down, with the chance @risk. */
static double
normal_quantile (double risk)
{
  /* Newton's method. log(erfc()) is concave and this first guess is too high, so every step moves
   * down towards the root without overshooting.
   */
  double z = sqrt (-2 * log (risk));

  for (int i = 0; i < MAX_STEPS; i++)
    {
      double tails = erfc (z / G_SQRT2);
      double step = log (risk / tails) * tails / (sqrt (2 / G_PI) * exp (-z * z / 2));

      z -= step;
      if (step < 1e-6)
        break;
    }

  return z;
}

/* Half the likelihood-ratio statistic of @count against the expectation @mean: binomial out of
 * @limit, or Poisson if that is infinite.
 */
static double
deviance (double count, double mean, double limit)
{
  double rest = limit - count;

  return count * log (count / mean) +
         (isinf (limit) ? mean - count : rest * log1p ((mean - count) / (limit - mean)));
}

/* The expectation above (@direction 1) or below (-1) @count that lies @z deviations from it.
 *
 * It is found from the likelihood ratio. The normal approximation would fail for the rare functions
 * that make up most of a profile, especially when one profile is much larger than the other.
 */
static double
bound (double count, double limit, double z, int direction)
{
  double target = z * z / 2;
  double inner, outer, mean;

  /* Continuity correction: a whole count stands for the range from half below it to half above it.
   */
  count += direction * 0.5;
  if (count <= 0 || count >= limit)
    return CLAMP (count, 0, limit);

  inner = count;
  outer = direction > 0 ? MIN (limit, count + z * sqrt (count) + z * z) : 0;
  mean = count + direction * z * sqrt (count * (1 - count / limit));

  /* Newton's method, falling back on bisection when a step would leave the bracket. */
  for (int i = 0; i < MAX_STEPS; i++)
    {
      double excess, step;

      if (!((mean - inner) * direction > 0 && (outer - mean) * direction > 0))
        mean = (inner + outer) / 2;

      excess = deviance (count, mean, limit) - target;
      if (fabs (excess) < 1e-4 || fabs (outer - inner) < 1e-9)
        break;

      *(excess < 0 ? &inner : &outer) = mean;
      step = excess * mean * (1 - mean / limit) / (mean - count);
      mean -= step;
    }

  return CLAMP (mean, MIN (inner, outer), MAX (inner, outer));
}

static double
margin (const SpObservedShare *share, double z, int direction)
{
  return fabs (bound (share->count, share->limit, z, direction) - share->count) * share->scale;
}

/* This is the "method of variance estimates recovery" (MOVER). Each end of the interval combines
 * the margins of the two shares in that direction, in the way that independent errors add.
 */
void
sp_share_interval (const SpObservedShare *before,
                   const SpObservedShare *after,
                   double risk,
                   double *low,
                   double *high)
{
  double z = normal_quantile (CLAMP (risk, 1e-100, 0.5));
  double delta = after->count * after->scale - before->count * before->scale;

  *low = delta - hypot (margin (after, z, -1), margin (before, z, 1));
  *high = delta + hypot (margin (after, z, 1), margin (before, z, -1));
}
