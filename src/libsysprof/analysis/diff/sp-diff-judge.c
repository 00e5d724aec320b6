/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Gives each change an interval. docs/comparing.md explains the method. */

#include <math.h>

#include "analysis/diff/sp-diff-private.h"

/* How the risk of a false alarm is divided. The parts add up to 1. */
#define RISK_OF_TOTAL 0.25
#define RISK_OF_ELAPSED 0.05
static const double risk_of_measure[SP_N_MEASURES] = {
  [SP_MEASURE_SELF] = 0.3,
  [SP_MEASURE_CHARGED] = 0.3,
  [SP_MEASURE_TOTAL] = 0.1,
};

/* With fewer runs in all, their variation is too poorly known to be of use. */
#define MIN_RUNS_FOR_VARIATION 6

/* What such few runs do show still widens an interval, as if it had this many degrees of freedom.
 */
#define ASSUMED_FREEDOM 6

/* Equal shares of different totals can differ by a rounding error. */
#define ROUNDING_ERROR 1e-14

/* The weight of a typical observation. */
static double
grain (const SpDiffSum *sum)
{
  return sum->weight > 0 ? sum->squares / (double) sum->weight : 0;
}

/* Sets @below and @above to how far sampling alone can move the change, or with @of_parts the
 * change in its part of each side's own total.
 */
static void
find_sampling_noise (SpDiff *self,
                     const SpDiffSum sums[2],
                     gboolean of_parts,
                     double risk,
                     double *below,
                     double *above)
{
  SpObservedShare shares[2];
  double low, high, delta;

  /* Use the largest estimate of an observation's weight. If a function has few, large observations,
   * its share is just as uncertain on the side that happened to get none of them.
   */
  for (SpDiffSide side = BEFORE; side <= AFTER; side++)
    {
      SpDiffSide model = self->all[side].weight > 0 ? side : !side;
      double relative =
          sums[!side].weight > 0 ? grain (&sums[!side]) / grain (&self->all[!side]) : 0;
      double unit = MAX (grain (&sums[side]), grain (&self->all[model]) * MAX (relative, 1));

      shares[side].count = (double) sums[side].weight / unit;
      shares[side].limit = of_parts || self->normalization == SP_NORMALIZATION_TOTAL
                               ? (double) self->all[model].weight / unit
                               : self->n_ticks[side] / unit;
      shares[side].scale =
          of_parts ? 1 / shares[side].limit : sp_diff_get_scale (self, model) * unit;
    }

  sp_share_interval (&shares[BEFORE], &shares[AFTER], risk, &low, &high);
  delta = shares[AFTER].count * shares[AFTER].scale - shares[BEFORE].count * shares[BEFORE].scale;
  *below = delta - low;
  *above = high - delta;
}

/* What is allowed for the variation between runs, where that could not be measured. */
static double
assume_variation (SpDiff *self, const SpDiffChange *change, double margin)
{
  double cost = MIN (change->before, change->after);

  /* When a cost varies, its share of a total that includes it varies less. */
  if (self->normalization == SP_NORMALIZATION_TOTAL)
    return margin * cost * (1 - cost);
  return margin * cost;
}

/* @below and @above are the sampling noise. The runs' own variation includes that noise, so it is
 * only a floor for it.
 */
static void
judge_runs (SpDiff *self,
            const SpRunSums runs[2],
            double risk,
            double margin,
            double below,
            double above,
            SpDiffChange *change)
{
  const guint n_runs[] = { self->summary.n_before_runs, self->summary.n_after_runs };
  gboolean is_known = self->summary.variation_is_known;
  double variation = sp_run_interval (runs, n_runs, is_known ? 2 : ASSUMED_FREEDOM, risk);
  double assumed;

  change->before = runs[BEFORE].sum / n_runs[BEFORE];
  change->after = runs[AFTER].sum / n_runs[AFTER];
  change->delta = change->after - change->before;
  if (fabs (change->delta) <= ROUNDING_ERROR * change->before)
    change->delta = 0;

  assumed = is_known ? 0 : assume_variation (self, change, margin);
  change->low = change->delta - MAX (below + assumed, variation);
  change->high = change->delta + MAX (above + assumed, variation);
  change->significant = change->low > 0 || change->high < 0;
}

static void
judge_change (SpDiff *self, const SpDiffSum sums[2], double risk, SpDiffChange *change)
{
  const SpRunSums runs[] = { sums[BEFORE].runs, sums[AFTER].runs };
  double below = 0, above = 0;

  if (!self->summary.is_exact)
    find_sampling_noise (self, sums, FALSE, risk, &below, &above);

  change->before_weight = sums[BEFORE].weight;
  change->after_weight = sums[AFTER].weight;
  judge_runs (self, runs, risk, self->summary.margin, below, above, change);
}

/* The cost of a function that has @part of the total, where the rest costs @rest. */
static double
cost_beside (double rest, double part)
{
  part = CLAMP (part, 0, 0.999);
  return rest * part / (1 - part);
}

/* Replaces @change, which noise could explain, if the function did change against the rest. */
static void
judge_against_rest (SpDiff *self, const SpDiffSum sums[2], double risk, SpDiffChange *change)
{
  const SpRunSums runs[] = { sums[BEFORE].parts, sums[AFTER].parts };
  const SpDiffChange *total = &self->summary.total;
  double below, above, rest, start, delta;
  SpDiffChange part;

  find_sampling_noise (self, sums, TRUE, risk, &below, &above);
  judge_runs (self, runs, risk, 0, below, above, &part);
  if (!part.significant ||
      !sp_yardstick_blames_function (&self->yardstick, part.before, part.after))
    return;

  /* If the rest is the same, the total changed by as much as the function. */
  rest = total->before - change->before;
  start = cost_beside (rest, part.before);
  delta = cost_beside (rest, part.after) - start;
  if (delta < total->low || delta > total->high)
    return;

  change->delta = MAX (delta, -change->before);
  change->after = change->before + change->delta;
  change->low = MIN (cost_beside (rest, part.before + part.low) - start, change->delta);
  change->high = MAX (cost_beside (rest, part.before + part.high) - start, change->delta);
  change->significant = change->low > 0 || change->high < 0;
  self->summary.allows_for_speed = TRUE;
}

static void
judge_cost (SpDiff *self, const SpDiffSum sums[2], double risk, SpDiffChange *change)
{
  judge_change (self, sums, self->has_yardstick ? risk / 2 : risk, change);
  if (self->has_yardstick && !change->significant)
    judge_against_rest (self, sums, risk / 2, change);
}

/* Counts and waits do not grow together when the machine is busy, as CPU times do. */
static gboolean
make_yardstick (SpDiff *self)
{
  g_autoptr (GArray) before = g_array_new (FALSE, FALSE, sizeof (double));
  g_autoptr (GArray) after = g_array_new (FALSE, FALSE, sizeof (double));

  if (self->summary.is_exact || self->normalization == SP_NORMALIZATION_TOTAL ||
      sp_callgraph_get_metric (sp_diff_get_callgraph (self, BEFORE))->has_spans)
    return FALSE;

  for (guint i = 0; i < self->profiles->len; i++)
    {
      const SpDiffProfile *profile = sp_diff_profile_at (self, i);

      for (guint j = 0; j < profile->runs->len; j++)
        {
          const SpDiffRun *run = &g_array_index (profile->runs, SpDiffRun, j);
          double cost = (double) run->weight * run->scale;

          g_array_append_val (profile->side == BEFORE ? before : after, cost);
        }
    }

  return sp_yardstick_init (&self->yardstick, before, after);
}

static void
judge_elapsed (SpDiff *self)
{
  double base = self->summary.elapsed_base;
  SpRunSums runs[2];

  for (SpDiffSide side = BEFORE; side <= AFTER; side++)
    runs[side] =
        (SpRunSums){ self->elapsed[side].sum / base, self->elapsed[side].squares / base / base };

  judge_runs (self, runs, self->risk * RISK_OF_ELAPSED, SP_DIFF_RUN_MARGIN, 0, 0,
              &self->summary.elapsed);
  self->summary.elapsed.before_weight = (gint64) MIN (self->elapsed[BEFORE].sum, 9e18);
  self->summary.elapsed.after_weight = (gint64) MIN (self->elapsed[AFTER].sum, 9e18);
}

/* How many observations of a function the two sides have together. */
static double
pooled_count (SpDiff *self, const SpDiffSum sums[2])
{
  double count = 0;

  for (SpDiffSide side = BEFORE; side <= AFTER; side++)
    if (sums[side].weight > 0)
      count += (double) sums[side].weight / grain (&self->all[side]);
  return count;
}

/* @counts has the observations of all functions, by measure. */
static void
judge_function (SpDiff *self, SpDiffFunction *function, const double *counts)
{
  const SpDiffSum *own = function->sums[SP_MEASURE_SELF],
                  *charged = function->sums[SP_MEASURE_CHARGED];
  double risks[SP_N_MEASURES];

  /* A cost with no observations cannot give a false alarm, so it can have the risk of one
   * observation without adding to the sum.
   */
  for (SpMeasure measure = 0; measure < SP_N_MEASURES; measure++)
    risks[measure] = self->risk * risk_of_measure[measure] *
                     MAX (pooled_count (self, function->sums[measure]), 1) /
                     MAX (counts[measure], 1);

  judge_cost (self, function->sums[SP_MEASURE_TOTAL], risks[SP_MEASURE_TOTAL],
              &function->entry.total);

  /* For a function that calls no library the two tests are one, which may have the risk of both. */
  if (function->entry.is_own && own[BEFORE].weight == charged[BEFORE].weight &&
      own[AFTER].weight == charged[AFTER].weight)
    {
      judge_cost (self, own, risks[SP_MEASURE_SELF] + risks[SP_MEASURE_CHARGED],
                  &function->entry.self);
      function->charged = function->entry.self;
      return;
    }

  judge_cost (self, own, risks[SP_MEASURE_SELF], &function->entry.self);
  if (function->entry.is_own)
    judge_cost (self, charged, risks[SP_MEASURE_CHARGED], &function->charged);
}

/* The risk is divided among the functions in proportion to their counts on both sides together,
 * which do not depend on the change. So a long tail of rare functions does not weaken the test of
 * those that matter.
 */
void
sp_diff_judge (SpDiff *self)
{
  SpDiffSummary *summary = &self->summary;
  double counts[SP_N_MEASURES] = { 0 };

  summary->variation_is_known =
      summary->n_before_runs + summary->n_after_runs >= MIN_RUNS_FOR_VARIATION;
  summary->margin = summary->variation_is_known || summary->is_exact ? 0 : SP_DIFF_RUN_MARGIN;

  judge_change (self, self->all, self->risk * RISK_OF_TOTAL, &summary->total);
  if (self->normalization == SP_NORMALIZATION_TOTAL)
    summary->total = (SpDiffChange){ self->all[BEFORE].weight, self->all[AFTER].weight, 1, 1 };
  if (summary->elapsed_base > 0)
    judge_elapsed (self);

  self->has_yardstick = make_yardstick (self);
  for (guint i = 0; i < self->functions->len; i++)
    for (SpMeasure measure = 0; measure < SP_N_MEASURES; measure++)
      counts[measure] += pooled_count (self, sp_diff_function_at (self, i)->sums[measure]);

  for (guint i = 0; i < self->functions->len; i++)
    judge_function (self, sp_diff_function_at (self, i), counts);
}
