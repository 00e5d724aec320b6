/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <math.h>

#include "analysis/diff/sp-intervals-private.h"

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

/* The same for Student's t. This inverts Peizer and Pratt's approximation, which is within 4% from
 * four degrees of freedom on, and errs on the wide side down to two.
 */
static double
student_quantile (double risk, double freedom)
{
  double z = normal_quantile (CLAMP (risk, 1e-100, 0.5));
  double divisor = freedom - 2.0 / 3 + 0.1 / freedom;

  return sqrt (freedom * expm1 (MIN (z * z * (freedom - 5.0 / 6) / (divisor * divisor), 100)));
}

static double
run_variance (const SpRunSums *runs, guint n_runs)
{
  double excess = runs->squares - runs->sum * runs->sum / n_runs;

  /* Equal values leave a rounding error. */
  return n_runs > 1 && excess > 1e-13 * runs->squares ? excess / (n_runs - 1) : 0;
}

double
sp_run_interval (const SpRunSums runs[2], const guint n_runs[2], double min_freedom, double risk)
{
  double variance = 0, unreliability = 0, freedom;

  if (n_runs[0] < 2 && n_runs[1] < 2)
    return 0;

  for (guint side = 0; side < 2; side++)
    {
      /* A single run is taken to vary as the other side's runs do. */
      guint model = n_runs[side] > 1 ? side : !side;
      double part = run_variance (&runs[model], n_runs[model]) / n_runs[side];

      variance += part;
      unreliability += part * part / (n_runs[model] - 1);
    }

  if (unreliability <= 0)
    return 0;

  /* Between sides of equal size, Student's test hardly minds unequal variances. Otherwise the
   * degrees of freedom are Welch and Satterthwaite's.
   */
  if (n_runs[0] == n_runs[1] || MIN (n_runs[0], n_runs[1]) == 1)
    freedom = n_runs[0] + n_runs[1] - 2;
  else
    freedom = variance * variance / unreliability;
  return student_quantile (risk, MAX (freedom, min_freedom)) * sqrt (variance);
}
