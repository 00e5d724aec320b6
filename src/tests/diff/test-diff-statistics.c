/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Draws profiles from known distributions, with fixed seeds, and counts the verdicts. */

#include <math.h>

#include "analysis/diff/sp-diff.h"
#include "analysis/diff/sp-intervals-private.h"
#include "document/sp-document-builder-private.h"
#include "support/sp-test.h"

#define N_PAIRS 100
#define N_CALLERS 7

typedef struct
{
  guint n_functions;
  double exponent;    /* function k has a share in proportion to 1 / k^exponent */
  double first_share; /* but the first has this, if it is not 0 */
  guint n_samples;
  gboolean weighted; /* with durations spread over orders of magnitude */
} Distribution;

static double *
list_shares (Distribution distribution)
{
  double *shares = g_new (double, distribution.n_functions);
  guint first = distribution.first_share > 0 ? 1 : 0;
  double sum = 0;

  shares[0] = distribution.first_share;
  for (guint i = first; i < distribution.n_functions; i++)
    sum += shares[i] = pow (i + 1, -distribution.exponent);
  for (guint i = first; i < distribution.n_functions; i++)
    shares[i] *= (1 - distribution.first_share) / sum;
  return shares;
}

static guint
draw_index (GRand *random, const double *cumulative, guint length)
{
  double value = g_rand_double (random);
  guint low = 0, high = length - 1;

  while (low < high)
    if (value < cumulative[(low + high) / 2])
      high = (low + high) / 2;
    else
      low = (low + high) / 2 + 1;
  return low;
}

static guint32
add_frame (SpDocumentBuilder *builder, const char *prefix, guint number)
{
  g_autofree char *name = g_strdup_printf ("%s%u", prefix, number);

  return sp_document_builder_add_frame (
      builder, sp_document_builder_add_function (builder, SP_MODULE_NONE, name, NULL), NULL, 0, 0,
      FALSE);
}

static SpCallgraph *
draw_profile (GRand *random, Distribution distribution)
{
  g_autoptr (SpDocumentBuilder) builder = sp_document_builder_new ("test");
  guint32 metric = sp_document_builder_add_metric (
      builder, "m", distribution.weighted ? SP_UNIT_NANOSECONDS : SP_UNIT_SAMPLES, 0);
  guint32 process =
      sp_document_builder_add_process (builder, 1, "p", NULL, SP_NO_ID, G_MININT64, G_MAXINT64);
  guint32 thread = sp_document_builder_add_thread (builder, process, 1, NULL);
  g_autofree double *cumulative = list_shares (distribution);
  g_autofree guint *counts = g_new0 (guint, distribution.n_functions);
  g_autoptr (SpDocument) document = NULL;

  for (guint i = 1; i < distribution.n_functions; i++)
    cumulative[i] += cumulative[i - 1];
  for (guint i = 0; i < distribution.n_samples; i++)
    counts[draw_index (random, cumulative, distribution.n_functions)]++;

  for (guint i = 0; i < distribution.n_functions; i++)
    if (counts[i] > 0)
      {
        guint32 frames[] = { add_frame (builder, "main", 0),
                             add_frame (builder, "caller", i % N_CALLERS),
                             add_frame (builder, "f", i) };
        guint32 stack = sp_document_builder_add_stack (builder, frames, G_N_ELEMENTS (frames));

        if (!distribution.weighted)
          sp_document_builder_add_row (builder, metric, 0, thread, stack, counts[i]);
        for (guint row = 0; distribution.weighted && row < counts[i]; row++)
          sp_document_builder_add_row (
              builder, metric, 0, thread, stack,
              (gint64) pow (10, g_rand_double_range (random, 3, 5 + i % 4)));
      }

  document = sp_document_builder_finish (builder, NULL, NULL);
  return sp_callgraph_new (document, NULL, NULL, NULL);
}

static SpDiff *
draw_pair (guint seed, Distribution before, Distribution after, SpNormalization normalization)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (seed);
  g_autoptr (SpCallgraph) first = draw_profile (random, before);
  g_autoptr (SpCallgraph) second = draw_profile (random, after);

  return sp_diff_new (first, second, normalization, NULL, NULL);
}

static void
assert_few_false_alarms (Distribution before, guint n_samples_after, SpNormalization normalization)
{
  Distribution after = before;
  guint n_flagged = 0;

  after.n_samples = n_samples_after;
  for (guint seed = 0; seed < N_PAIRS; seed++)
    {
      g_autoptr (SpDiff) diff = draw_pair (seed, before, after, normalization);
      const SpDiffEntry *first = sp_diff_get_entry (diff, 0);

      n_flagged += first->self.significant || first->total.significant;
    }

  g_test_message ("%u of %u pairs flagged", n_flagged, N_PAIRS);
  g_assert_cmpuint (n_flagged, <=, 5);
}

static void
test_noise_in_a_long_tail (void)
{
  assert_few_false_alarms ((Distribution){ 2000, 1, 0, 20000 }, 20000, SP_NORMALIZATION_TOTAL);
}

static void
test_noise_in_a_flat_profile (void)
{
  assert_few_false_alarms ((Distribution){ 50, 0, 0, 20000 }, 20000, SP_NORMALIZATION_TOTAL);
  assert_few_false_alarms ((Distribution){ 50, 0, 0, 5000 }, 5000, SP_NORMALIZATION_NONE);
}

static void
test_noise_in_tiny_profiles (void)
{
  assert_few_false_alarms ((Distribution){ 4, 1, 0, 20 }, 20, SP_NORMALIZATION_TOTAL);
}

static void
test_noise_between_unequal_profiles (void)
{
  assert_few_false_alarms ((Distribution){ 2000, 1.5, 0, 100 }, 100000, SP_NORMALIZATION_TOTAL);
}

static void
test_noise_in_weights (void)
{
  assert_few_false_alarms ((Distribution){ 200, 1, 0, 3000, TRUE }, 3000, SP_NORMALIZATION_TOTAL);
}

static void
test_a_few_points_are_found (void)
{
  /* The noise, and the margin for a single run, are greatest at a share of one half. */
  static const double shares[][2] = { { 0.01, 0.04 }, { 0.1, 0.135 }, { 0.47, 0.53 } };

  for (guint i = 0; i < G_N_ELEMENTS (shares); i++)
    for (guint seed = 0; seed < N_PAIRS; seed++)
      {
        g_autoptr (SpDiff) diff =
            draw_pair (seed, (Distribution){ 500, 1, shares[i][0], 20000 },
                       (Distribution){ 500, 1, shares[i][1], 20000 }, SP_NORMALIZATION_TOTAL);
        const SpDiffEntry *first = sp_diff_get_entry (diff, 0);

        g_assert_cmpstr (first->name, ==, "f0");
        g_assert_true (first->self.significant);
        g_assert_cmpfloat (first->self.low, >, 0);
      }
}

static void
test_intervals_hold_the_truth (void)
{
  const Distribution before = { 200, 1, 0, 5000 }, after = { 200, 1.3, 0, 15000 };
  g_autofree double *old = list_shares (before), *new = list_shares (after);
  guint n_missed = 0;

  for (guint seed = 0; seed < N_PAIRS; seed++)
    {
      g_autoptr (SpDiff) diff = draw_pair (seed, before, after, SP_NORMALIZATION_TOTAL);
      gboolean missed = FALSE;

      for (guint i = 0; i < sp_diff_get_n_entries (diff); i++)
        {
          const SpDiffEntry *entry = sp_diff_get_entry (diff, i);
          guint64 k = entry->name[0] == 'f' ? g_ascii_strtoull (entry->name + 1, NULL, 10) : 0;
          double truth = entry->name[0] == 'f' ? new[k] - old[k] : 0;

          missed |= truth < entry->self.low || truth > entry->self.high;
        }
      n_missed += missed;
    }

  g_assert_cmpuint (n_missed, <=, 4);
}

static void
test_large_counts_give_the_textbook_interval (void)
{
  const double n = 1e8;
  double low, high;

  sp_share_interval (&(SpObservedShare){ 0.2 * n, n, 1 / n },
                     &(SpObservedShare){ 0.3 * n, n, 1 / n }, 0.05, &low, &high);
  g_assert_cmpfloat_with_epsilon ((0.1 - low) / sqrt ((0.16 + 0.21) / n), 1.96, 0.002);
  g_assert_cmpfloat_with_epsilon ((high - 0.1) / sqrt ((0.16 + 0.21) / n), 1.96, 0.002);

  sp_share_interval (&(SpObservedShare){ n, INFINITY, 1 }, &(SpObservedShare){ n, INFINITY, 1 },
                     1e-6, &low, &high);
  g_assert_cmpfloat_with_epsilon (high / sqrt (2 * n), 4.8916, 0.002);
}

static void
test_extreme_counts (void)
{
  static const double limits[] = { 0.3, 1, 2, 1000, 9e18 };

  for (guint i = 0; i < G_N_ELEMENTS (limits); i++)
    for (int before = 0; before <= 2; before++)
      for (int after = 0; after <= 2; after++)
        {
          double n = limits[i], delta = (after - before) / 2.0, low, high;

          sp_share_interval (&(SpObservedShare){ before * n / 2, n, 1 / n },
                             &(SpObservedShare){ after * n / 2, n, 1 / n }, 1e-4, &low, &high);
          g_assert_true (-1 - 1e-9 <= low && low <= delta && delta <= high && high <= 1 + 1e-9);
          g_assert_cmpint (low > 0 || high < 0, ==, before != after && n >= 1000);
        }
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  g_test_add_func ("/diff/statistics/noise-in-a-long-tail", test_noise_in_a_long_tail);
  g_test_add_func ("/diff/statistics/noise-in-a-flat-profile", test_noise_in_a_flat_profile);
  g_test_add_func ("/diff/statistics/noise-in-tiny-profiles", test_noise_in_tiny_profiles);
  g_test_add_func ("/diff/statistics/noise-between-unequal-profiles",
                   test_noise_between_unequal_profiles);
  g_test_add_func ("/diff/statistics/noise-in-weights", test_noise_in_weights);
  g_test_add_func ("/diff/statistics/a-few-points-are-found", test_a_few_points_are_found);
  g_test_add_func ("/diff/statistics/intervals-hold-the-truth", test_intervals_hold_the_truth);
  g_test_add_func ("/diff/statistics/large-counts-give-the-textbook-interval",
                   test_large_counts_give_the_textbook_interval);
  g_test_add_func ("/diff/statistics/extreme-counts", test_extreme_counts);
  return g_test_run ();
}
