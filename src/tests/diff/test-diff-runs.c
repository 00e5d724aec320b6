/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Simulates runs that really differ from each other, with fixed seeds, and counts the verdicts. */

#include <math.h>

#include "analysis/diff/sp-diff-gate.h"
#include "document/sp-document-builder-private.h"
#include "support/sp-test.h"

#define N_FUNCTIONS 12
#define PERIOD 1000000
#define RISK (1 - SP_DIFF_CONFIDENCE)

/* The first function has a fifth of the time. */
static const double shares[N_FUNCTIONS] = { 0.2,  0.3,  0.2,  0.1,   0.1,   0.04,
                                            0.03, 0.01, 0.01, 0.005, 0.004, 0.001 };

typedef struct
{
  double n_samples; /* of a run */
  double jitter;    /* by what part each function's cost varies on its own */
  double slowdown;  /* how much slower all of them are while the machine is busy */
  /* The later side's cost of the first function, and of the others, over the earlier side's. */
  double first;
  double rest;
} Scenario;

typedef struct
{
  Scenario scenario;
  GRand *random;
  gboolean is_busy;
  GPtrArray *sides[2];
} Experiment;

static Experiment *
experiment_new (Scenario scenario, guint seed)
{
  Experiment *self = g_new (Experiment, 1);

  *self = (Experiment){ scenario,
                        g_rand_new_with_seed (seed),
                        seed % 2 == 0,
                        { g_ptr_array_new_with_free_func (g_object_unref),
                          g_ptr_array_new_with_free_func (g_object_unref) } };
  return self;
}

static void
experiment_free (Experiment *self)
{
  g_rand_free (self->random);
  g_ptr_array_unref (self->sides[0]);
  g_ptr_array_unref (self->sides[1]);
  g_free (self);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Experiment, experiment_free)

static double
draw_normal (GRand *random)
{
  double radius = sqrt (-2 * log (1 - g_rand_double (random)));

  return radius * cos (2 * G_PI * g_rand_double (random));
}

static void
add_run (Experiment *self, SpDiffSide side)
{
  const Scenario *scenario = &self->scenario;
  g_autoptr (SpDocumentBuilder) builder = sp_document_builder_new ("test");
  guint32 metric = sp_document_builder_add_metric (builder, "cpu", SP_UNIT_SAMPLES, PERIOD);
  guint32 process = sp_document_builder_add_process (builder, 1, "p", NULL, SP_NO_ID, 0, 1);
  guint32 thread = sp_document_builder_add_thread (builder, process, 1, NULL);
  g_autoptr (SpDocument) document = NULL;
  double total = 0;

  /* The machine stays busy, or idle, for ten runs on average. */
  self->is_busy ^= g_rand_double (self->random) < 0.1;

  for (guint i = 0; i < N_FUNCTIONS; i++)
    {
      char name[] = { (char) ('a' + i), '\0' };
      guint32 function = sp_document_builder_add_function (builder, SP_MODULE_NONE, name, NULL);
      guint32 frame = sp_document_builder_add_frame (builder, function, NULL, 0, 0, FALSE);
      double cost = scenario->n_samples * shares[i] * (1 + self->is_busy * scenario->slowdown) *
                    exp (scenario->jitter * draw_normal (self->random));
      gint64 count;

      if (side == SP_DIFF_SIDE_AFTER)
        cost *= i == 0 ? scenario->first : scenario->rest;
      count = llround (cost + sqrt (cost) * draw_normal (self->random));
      if (count > 0)
        sp_document_builder_add_row (builder, metric, 0, thread,
                                     sp_document_builder_add_stack (builder, &frame, 1), count);
      total += cost;
    }

  sp_document_builder_add_run (builder,
                               (SpRunFrame){ 0, (gint64) (total * PERIOD), SP_RUN_ENDING_EXIT });
  document = sp_document_builder_finish (builder, NULL, NULL);
  g_ptr_array_add (self->sides[side], sp_callgraph_new (document, NULL, NULL, NULL));
}

static void
add_round (Experiment *self)
{
  SpDiffSide first = g_rand_boolean (self->random);

  add_run (self, first);
  add_run (self, !first);
}

static SpDiff *
look (Experiment *self, double risk)
{
  return sp_diff_new_for_runs (self->sides[0], self->sides[1], SP_NORMALIZATION_AUTO, risk, NULL,
                               NULL);
}

/* With 0 for @n_runs, it adds up to 30 runs a side until the verdict is settled. */
static SpDiff *
simulate (Scenario scenario, guint n_runs, guint seed)
{
  g_autoptr (Experiment) self = experiment_new (scenario, seed);

  for (guint n = 1;; n++)
    {
      double risk = sp_diff_get_risk_for_look (n, n == 30);
      g_autoptr (SpDiff) diff = NULL;

      add_round (self);
      if (n == n_runs)
        return look (self, RISK);
      if (n_runs > 0 || risk <= 0)
        continue;

      diff = look (self, risk);
      if (n == 30 || sp_diff_is_settled (diff, -1))
        return g_steal_pointer (&diff);
    }
}

static gboolean
finds_anything (SpDiff *diff)
{
  const SpDiffSummary *summary = sp_diff_get_summary (diff);
  const SpDiffEntry *first = sp_diff_get_entry (diff, 0);

  return summary->total.significant || summary->elapsed.significant || first->net.significant ||
         first->total.significant;
}

static gboolean
blames_first (SpDiff *diff)
{
  const SpDiffEntry *first = sp_diff_get_entry (diff, 0);

  return g_str_equal (first->name, "a") && first->net.significant && first->net.delta > 0;
}

static gboolean
fails_gate (SpDiff *diff)
{
  return sp_diff_exceeds (diff, 0.02);
}

static guint
count (gboolean (*verdict) (SpDiff *), Scenario scenario, guint n_runs, guint n_trials)
{
  guint n = 0;

  for (guint seed = 0; seed < n_trials; seed++)
    {
      g_autoptr (SpDiff) diff = simulate (scenario, n_runs, seed);

      n += verdict (diff);
    }

  g_test_message ("%u runs a side: %u of %u", n_runs, n, n_trials);
  return n;
}

/* With this jitter, the hot functions vary several times as much as sampling explains. */
static void
test_false_alarms_are_rare (void)
{
  g_assert_cmpuint (count (finds_anything, (Scenario){ 5000, 0.08, 0, 1, 1 }, 10, 1000), <=, 15);
  g_assert_cmpuint (count (finds_anything, (Scenario){ 5000, 0.08, 0.6, 1, 1 }, 10, 500), <=, 8);
  g_assert_cmpuint (count (finds_anything, (Scenario){ 50, 0.08, 0.6, 1, 1 }, 10, 500), <=, 8);
  g_assert_cmpuint (count (finds_anything, (Scenario){ 5000, 0.08, 0, 1, 1 }, 3, 1000), <=, 15);
}

static void
test_margin_covers_few_runs (void)
{
  for (guint n_runs = 1; n_runs <= 2; n_runs++)
    {
      g_assert_cmpuint (count (finds_anything, (Scenario){ 5000, 0.03, 0, 1, 1 }, n_runs, 200), <=,
                        2);
      g_assert_cmpuint (count (fails_gate, (Scenario){ 500, 0.08, 0, 2, 2 }, n_runs, 100), ==, 100);
    }
}

static void
test_looking_often_keeps_the_rate (void)
{
  double risk = 0;

  for (guint last = 5; last <= 100; last++)
    {
      g_assert_cmpfloat (risk + sp_diff_get_risk_for_look (last, TRUE), <=, RISK + 1e-12);
      risk += sp_diff_get_risk_for_look (last, FALSE);
    }

  g_assert_cmpuint (count (finds_anything, (Scenario){ 5000, 0.08, 0, 1, 1 }, 0, 400), <=, 7);
  g_assert_cmpuint (count (blames_first, (Scenario){ 500, 0.08, 0.6, 1.25, 1 }, 0, 100), >=, 90);
}

static void
test_a_quarter_more_is_found (void)
{
  g_assert_cmpuint (count (blames_first, (Scenario){ 1000, 0.04, 0, 1.25, 1 }, 10, 200), >=, 180);
  g_assert_cmpuint (count (blames_first, (Scenario){ 1000, 0.04, 0.6, 1.25, 1 }, 10, 200), >=, 180);
}

/* Its share rises just as much when all else gets a fifth faster, which a busy machine can hide. */
static void
test_untouched_function_is_not_blamed (void)
{
  g_assert_cmpuint (count (fails_gate, (Scenario){ 1000, 0.04, 0.6, 1, 0.8 }, 10, 300), <=, 3);
  g_assert_cmpuint (count (fails_gate, (Scenario){ 1000, 0.04, 0.6, 1, 0.2 }, 10, 100), ==, 0);
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  g_test_add_func ("/diff/runs/false-alarms-are-rare", test_false_alarms_are_rare);
  g_test_add_func ("/diff/runs/margin-covers-few-runs", test_margin_covers_few_runs);
  g_test_add_func ("/diff/runs/looking-often-keeps-the-rate", test_looking_often_keeps_the_rate);
  g_test_add_func ("/diff/runs/a-quarter-more-is-found", test_a_quarter_more_is_found);
  g_test_add_func ("/diff/runs/untouched-function-is-not-blamed",
                   test_untouched_function_is_not_blamed);
  return g_test_run ();
}
