/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "analysis/diff/sp-diff.h"
#include "document/sp-document-builder-private.h"
#include "formats/sp-export.h"
#include "formats/sp-import.h"
#include "support/sp-test-document.h"
#include "support/sp-test.h"

/* These take the documents. */
static SpCallgraph *
callgraph_of (SpDocument *document, const SpQuery *query)
{
  SpCallgraph *callgraph = sp_callgraph_new (document, query, NULL, NULL);

  g_object_unref (document);
  return callgraph;
}

static SpDiff *
compare (SpDocument *before, SpDocument *after, SpNormalization normalization, GError **error)
{
  g_autoptr (SpCallgraph) first = callgraph_of (before, NULL);
  g_autoptr (SpCallgraph) second = callgraph_of (after, NULL);

  return sp_diff_new (first, second, normalization, NULL, error);
}

static SpDiff *
compare_folded (const char *before, const char *after)
{
  return compare (sp_test_document_new (before), sp_test_document_new (after),
                  SP_NORMALIZATION_TOTAL, NULL);
}

/* A line for each entry: module`name, then self and total before and after, with ! if significant.
 */
static void
assert_entries (SpDiff *diff, const char *expected)
{
  g_autoptr (GString) text = g_string_new (NULL);

  for (guint i = 0; i < sp_diff_get_n_entries (diff); i++)
    {
      const SpDiffEntry *entry = sp_diff_get_entry (diff, i);

      g_string_append_printf (text, "%s`%s %d>%d%s %d>%d%s\n", entry->module, entry->name,
                              (int) entry->self.before_weight, (int) entry->self.after_weight,
                              entry->self.significant ? "!" : "", (int) entry->total.before_weight,
                              (int) entry->total.after_weight, entry->total.significant ? "!" : "");
    }

  g_assert_cmpstr (text->str, ==, expected);
  g_object_unref (diff);
}

static void
test_changes_come_first (void)
{
  assert_entries (
      compare_folded (
          "p;main;parse;scan 1000\np;main;draw 3000\np;main;idle 1000\n",
          "p;main;parse;scan 4000\np;main;draw 3500\np;main;idle 2020\np;main;new 480\n"),
      "program`draw 3000>3500! 3000>3500!\n"
      "program`scan 1000>4000! 1000>4000!\n"
      "program`new 0>480! 0>480!\n"
      "program`parse 0>0 1000>4000!\n"
      "program`idle 1000>2020 1000>2020\n"
      "program`main 0>0 5000>10000\n");
}

static void
test_names_across_rebuilds (void)
{
  assert_entries (compare_folded ("p;a.constprop.0;a.part.1 1\n"
                                  "p;b(int) [clone .isra.0] [clone .cold] 2\n"
                                  "p;core::fmt::write::h0123456789abcdef.llvm.77 3\n"
                                  "p;app[0123456789abcdef]::run 4\n"
                                  "p;b(long) 5\n"
                                  "p;runtime.partition 6\n",
                                  "p;a 1\n"
                                  "p;b(int) 2\n"
                                  "p;core::fmt::write::hfedcba9876543210 3\n"
                                  "p;app[fedcba9876543210]::run 4\n"
                                  "p;b(long) 5\n"
                                  "p;runtime.partition 6\n"),
                  "program`a 1>1 1>1\n"
                  "program`app::run 4>4 4>4\n"
                  "program`b(int) 2>2 2>2\n"
                  "program`b(long) 5>5 5>5\n"
                  "program`core::fmt::write 3>3 3>3\n"
                  "program`runtime.partition 6>6 6>6\n");
}

static void
test_modules_across_rebuilds (void)
{
  assert_entries (
      compare_folded ("p;app-old`init 1\np;libz.so.1.2.11`init 2\np;libc-2.31.so`init 3\n",
                      "p;app-new`init 1\np;libz.so.1.3`init 2\np;libc.so.6`init 3\n"),
      "app-new`init 1>1 1>1\n"
      "libc.so.6`init 3>3 3>3\n"
      "libz.so.1.3`init 2>2 2>2\n");
}

typedef struct
{
  const char *metric;
  SpUnit unit;
  gint64 period;
  gint64 duration; /* 0 for no times */
  const char *build_id;
  guint64 offsets[2]; /* of two unnamed functions */
  gint64 weights[2];
} Profile;

static SpDocument *
build (Profile profile)
{
  g_autoptr (SpDocumentBuilder) builder = sp_document_builder_new ("test");
  guint32 metric = sp_document_builder_add_metric (
      builder, profile.metric != NULL ? profile.metric : "cpu", profile.unit, profile.period);
  guint32 process =
      sp_document_builder_add_process (builder, 1, "p", NULL, SP_NO_ID, G_MININT64, G_MAXINT64);
  guint32 thread = sp_document_builder_add_thread (builder, process, 1, NULL);
  guint32 module =
      sp_document_builder_add_module (builder, "/lib/x.so", profile.build_id, SP_CODE_KIND_LIBRARY);

  for (guint i = 0; i < 2; i++)
    {
      guint32 function =
          sp_document_builder_add_unnamed_function (builder, module, profile.offsets[i] + i);
      guint32 frame = sp_document_builder_add_frame (builder, function, NULL, 0, 0, FALSE);

      sp_document_builder_add_row (builder, metric, 0, thread,
                                   sp_document_builder_add_stack (builder, &frame, 1),
                                   profile.weights[i]);
    }

  if (profile.duration > 0)
    sp_document_builder_set_span (builder, 0, profile.duration);
  else
    sp_document_builder_set_timeless (builder, 0);
  return sp_document_builder_finish (builder, NULL, NULL);
}

static void
test_unnamed_functions (void)
{
  Profile old = { .build_id = "aaaaaaaa", .offsets = { 0x10, 0x20 }, .weights = { 600, 400 } };
  Profile new = { .build_id = "bbbbbbbb", .offsets = { 0x30, 0x40 }, .weights = { 600, 400 } };

  assert_entries (compare (build (old), build (old), SP_NORMALIZATION_TOTAL, NULL),
                  "x.so`x.so+0x10 600>600 600>600\n"
                  "x.so`x.so+0x21 400>400 400>400\n");
  assert_entries (compare (build (old), build (new), SP_NORMALIZATION_TOTAL, NULL),
                  "x.so`[unnamed] 1000>1000 1000>1000\n");
}

static void
assert_first_function (SpDiff *diff, double before, double after, gboolean significant)
{
  const SpDiffEntry *entry = NULL;

  for (guint i = 0; entry == NULL || !g_str_equal (entry->name, "x.so+0x0"); i++)
    entry = sp_diff_get_entry (diff, i);

  g_assert_cmpfloat_with_epsilon (entry->self.before, before, 1e-9);
  g_assert_cmpfloat_with_epsilon (entry->self.after, after, 1e-9);
  g_assert_cmpint (entry->self.significant, ==, significant);
  g_assert_true (entry == sp_diff_lookup (diff, SP_DIFF_SIDE_BEFORE, entry->before_function));
  g_assert_true (entry == sp_diff_lookup (diff, SP_DIFF_SIDE_AFTER, entry->after_function));
  g_assert_null (sp_diff_lookup (diff, SP_DIFF_SIDE_AFTER, SP_FRAME_TRUNCATED));
  g_object_unref (diff);
}

/* The first function takes 1 s in both. The second profile is twice as long, at twice the rate. */
static void
test_normalizations (void)
{
  Profile old = { .period = 1000000, .duration = 2000000000, .weights = { 1000, 1000 } };
  Profile new = { .period = 500000, .duration = 4000000000, .weights = { 2000, 8000 } };

  assert_first_function (compare (build (old), build (new), SP_NORMALIZATION_TOTAL, NULL), 0.5, 0.2,
                         TRUE);
  assert_first_function (compare (build (old), build (new), SP_NORMALIZATION_TIME, NULL), 0.5, 0.25,
                         TRUE);
  assert_first_function (compare (build (old), build (new), SP_NORMALIZATION_NONE, NULL), 0.5, 0.5,
                         FALSE);
}

/* Two waits are two observations, however many nanoseconds they took. */
static void
test_weights_are_not_counts (void)
{
  Profile old = { .unit = SP_UNIT_NANOSECONDS,
                  .duration = 1,
                  .weights = { 1000000000, 3000000000 } };
  Profile new = { .unit = SP_UNIT_NANOSECONDS,
                  .duration = 1,
                  .weights = { 3000000000, 1000000000 } };

  assert_first_function (compare (build (old), build (new), SP_NORMALIZATION_TOTAL, NULL), 0.25,
                         0.75, FALSE);
}

static void
assert_refused (Profile before, Profile after, SpNormalization normalization, const char *reason)
{
  g_autoptr (GError) error = NULL;

  g_assert_null (compare (build (before), build (after), normalization, &error));
  sp_assert_contains (error->message, reason);
}

static void
test_refusals (void)
{
  Profile plain = { .weights = { 1, 1 } };

  assert_refused (plain, (Profile){ 0 }, SP_NORMALIZATION_TOTAL, "second profile has no samples");
  assert_refused (plain, plain, SP_NORMALIZATION_TIME, "first profile has no times");
  assert_refused (plain, (Profile){ "leaked", SP_UNIT_BYTES, .weights = { 1, 1 } },
                  SP_NORMALIZATION_TOTAL, "leaked in bytes");
}

static SpDocument *
build_leaks (const char *format, const char *name, gboolean is_exact, gint64 bytes)
{
  g_autoptr (SpDocumentBuilder) builder = sp_document_builder_new (format);
  guint32 metric = sp_document_builder_add_metric (builder, name, SP_UNIT_BYTES, 0);
  guint32 process = sp_document_builder_add_process (builder, 1, "p", NULL, SP_NO_ID, 0, 1);
  guint32 frame = SP_FRAME_NO_STACK;

  if (is_exact)
    sp_document_builder_set_exact (builder, metric);
  sp_document_builder_add_row (builder, metric, 0,
                               sp_document_builder_add_thread (builder, process, 1, NULL),
                               sp_document_builder_add_stack (builder, &frame, 1), bytes);
  return sp_document_builder_finish (builder, NULL, NULL);
}

static SpDocument *
through_pprof (SpDocument *document)
{
  g_assert_true (sp_document_export_to_file (document, NULL, SP_EXPORT_FORMAT_PPROF, "pprof",
                                             SP_OUTPUT_FLAGS_OVERWRITE, NULL, NULL));
  g_object_unref (document);
  return sp_document_new_from_file ("pprof", NULL, NULL, NULL, NULL, NULL);
}

/* One observation of 100 against one of 101 is a change only if nothing was sampled. */
static void
test_metric_says_whether_it_is_exact (void)
{
  static const struct
  {
    const char *format;
    const char *name;
    gboolean is_exact;
    gboolean significant;
  } cases[] = {
    { "pprof", "leaked", FALSE, FALSE },
    { "pprof", "handles", TRUE, TRUE },
    { "syscap", "leaked", FALSE, TRUE },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    for (int exported = 0; exported < 2; exported++)
      {
        SpDocument *before = build_leaks (cases[i].format, cases[i].name, cases[i].is_exact, 100);
        SpDocument *after = build_leaks (cases[i].format, cases[i].name, cases[i].is_exact, 101);
        g_autoptr (SpDiff) diff = compare (exported ? through_pprof (before) : before, after,
                                           SP_NORMALIZATION_NONE, NULL);

        g_assert_cmpint (sp_diff_get_entry (diff, 0)->self.significant, ==, cases[i].significant);
      }
}

/* A line for each move, and then for each function whose net change is significant. */
static void
assert_explanation (const char *before, const char *after, const char *expected)
{
  static const char *const kinds[] = { "renamed", "to caller", "to callee" };
  g_autoptr (SpDiff) diff = compare (sp_test_document_new (before), sp_test_document_new (after),
                                     SP_NORMALIZATION_NONE, NULL);
  g_autoptr (GString) text = g_string_new (NULL);
  double base = sp_diff_get_summary (diff)->total.before_weight;

  for (guint i = 0; i < sp_diff_get_n_moves (diff); i++)
    {
      const SpDiffMove *move = sp_diff_get_move (diff, i);

      g_string_append_printf (text, "%s %s %s %.0f\n", move->from->name, kinds[move->kind],
                              move->to->name, move->amount * base);
    }

  for (guint i = 0; i < sp_diff_get_n_entries (diff); i++)
    if (sp_diff_get_entry (diff, i)->net.significant)
      g_string_append_printf (text, "%s %+.0f\n", sp_diff_get_entry (diff, i)->name,
                              sp_diff_get_entry (diff, i)->net.delta * base);

  g_assert_cmpstr (text->str, ==, expected);
}

static void
test_moved_cost_is_no_change (void)
{
  const char *old = "p;main;parse 1000\np;main;parse;scan 3000\np;main;draw 2000\n";

  assert_explanation (old, "p;main;parse 4000\np;main;draw 2000\n", "scan to caller parse 3000\n");
  assert_explanation ("p;main;parse 4000\np;main;draw 2000\n", old, "parse to callee scan 3000\n");
  assert_explanation (old, "p;main;parse 1000\np;main;parse;lex 3000\np;main;draw 2000\n",
                      "scan renamed lex 3000\n");
}

static void
test_a_move_hides_no_rise (void)
{
  const char *old = "p;main;parse 1000\np;main;parse;scan 3000\np;main;draw 2000\n";

  assert_explanation (old, "p;main;parse 7000\np;main;draw 2000\n",
                      "scan to caller parse 3000\nparse +3000\n");

  /* These two are neither caller and callee, nor one in the place of the other. */
  assert_explanation (old, "p;main;parse 1000\np;main;parse;scan 1000\np;main;draw 4100\n",
                      "draw +2100\nscan -2000\n");
}

static void
test_async (void)
{
  g_autoptr (SpCallgraph) graph = callgraph_of (sp_test_document_new ("p;main 5\n"), NULL);

  for (int cancelled = 0; cancelled < 2; cancelled++)
    {
      g_autoptr (GCancellable) cancellable = g_cancellable_new ();
      g_autoptr (GAsyncResult) result = NULL;
      g_autoptr (GError) error = NULL;
      SpDiff *diff;

      if (cancelled)
        g_cancellable_cancel (cancellable);
      sp_diff_new_async (graph, graph, SP_NORMALIZATION_TOTAL, cancellable, NULL, NULL, NULL,
                         sp_test_keep_result, &result);
      while (result == NULL)
        g_main_context_iteration (NULL, TRUE);

      diff = sp_diff_new_finish (result, &error);
      if (cancelled)
        g_assert_error (error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
      else
        assert_entries (diff, "program`main 5>5 5>5\n");
    }
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  g_test_add_func ("/diff/changes-come-first", test_changes_come_first);
  g_test_add_func ("/diff/names-across-rebuilds", test_names_across_rebuilds);
  g_test_add_func ("/diff/modules-across-rebuilds", test_modules_across_rebuilds);
  g_test_add_func ("/diff/unnamed-functions", test_unnamed_functions);
  g_test_add_func ("/diff/normalizations", test_normalizations);
  g_test_add_func ("/diff/weights-are-not-counts", test_weights_are_not_counts);
  g_test_add_func ("/diff/refusals", test_refusals);
  g_test_add_func ("/diff/metric-says-whether-it-is-exact", test_metric_says_whether_it_is_exact);
  g_test_add_func ("/diff/moved-cost-is-no-change", test_moved_cost_is_no_change);
  g_test_add_func ("/diff/a-move-hides-no-rise", test_a_move_hides_no_rise);
  g_test_add_func ("/diff/async", test_async);
  return g_test_run ();
}
