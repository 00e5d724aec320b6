/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* The summary takes the recorder's sums, which must be what the events of the capture give. */

#include <sysprof.h>

#include "support/sp-test-document.h"
#include "support/sp-test.h"

typedef struct
{
  SpDocument *summary;
  SpDocument *whole;
} Pair;

static void
pair_clear (Pair *self)
{
  g_clear_object (&self->summary);
  g_clear_object (&self->whole);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Pair, pair_clear)

static Pair
record_pair (const char *instrument, const char *sampler, double duration, const char *script)
{
  g_autoptr (SpRecordOptions) options = sp_record_options_new ();
  g_autofree char *quiet = g_strconcat ("exec > /dev/null; ", script, NULL);
  g_autoptr (SpProfiler) profiler = NULL;
  g_autoptr (GError) error = NULL;
  Pair pair;

  g_test_message ("%s, %s: %s", instrument, sampler, script);
  g_object_set (options, "command", (const char *[]){ "sh", "-c", quiet, NULL }, instrument, TRUE,
                "sampler", sampler, "duration", duration, NULL);
  profiler = sp_record_options_create_profiler (options, &error);
  g_assert_no_error (error);

  sp_local_profiler_prepare_summary (SP_LOCAL_PROFILER (profiler));
  sp_profiler_start (profiler);
  while (!sp_profiler_get_is_mutable (profiler))
    g_main_context_iteration (NULL, TRUE);

  pair.summary =
      sp_local_profiler_load_summary (SP_LOCAL_PROFILER (profiler), NULL, NULL, NULL, NULL, &error);
  g_assert_no_error (error);
  pair.whole = sp_document_new_from_writer (sp_profiler_get_writer (profiler), NULL, NULL, NULL,
                                            NULL, &error);
  g_assert_no_error (error);
  return pair;
}

static char *
describe (SpDocument *document, const char *const *metrics)
{
  g_autoptr (SpVerdict) verdict = sp_verdict_new (document);
  GString *text = g_string_new (sp_verdict_get_headline (verdict));

  for (; *metrics != NULL; metrics++)
    {
      const SpDocumentMetric *metric = sp_document_lookup_metric (document, *metrics, NULL);
      g_autoptr (SpQuery) query = sp_query_new ();
      g_autofree char *folded = NULL;

      if (metric == NULL)
        continue;

      sp_query_set_metric (query, *metrics);
      folded = sp_test_document_fold (document, query);
      g_string_append_printf (text, "\n%s, %" G_GUINT64_FORMAT " calls:\n%s", *metrics,
                              metric->n_calls, folded);
    }

  return g_string_free (text, FALSE);
}

/* Few events are a row each if they were read, so sums in the first of @metrics are the recorder's.
 */
static void
assert_same (const Pair *pair, const char *const *metrics)
{
  g_autofree char *summary = describe (pair->summary, metrics);
  g_autofree char *whole = describe (pair->whole, metrics);
  const SpDocumentMetric *summed = sp_document_lookup_metric (pair->summary, metrics[0], NULL);
  const SpDocumentMetric *read = sp_document_lookup_metric (pair->whole, metrics[0], NULL);

  g_assert_true (summed->is_summed);
  g_assert_false (read->is_summed);
  g_assert_cmpuint (summed->n_events, ==, read->n_events);
  g_assert_true (g_file_set_contents ("summary", summary, -1, NULL));
  g_assert_true (g_file_set_contents ("whole", whole, -1, NULL));
  sp_test_sh ("diff summary whole >&2");
}

static const char *const heap_metrics[] = { "allocations", "allocated", "temporary", "leaked",
                                            "unreachable", "peak",      NULL };

static void
test_allocations (gconstpointer sampler)
{
  static const char *const scripts[] = {
    "exec ./relay 1",
    "./relay 2; ./sessions 20; ./relay 3",
    "exec /usr/bin/python3 -c 'import json; json.dumps (list (range (9000)))'",
    "echo 'int main () {}' | gcc -x c -o built -",
  };

  for (guint i = 0; i < G_N_ELEMENTS (scripts); i++)
    {
      g_auto (Pair) pair = record_pair ("memprof", sampler, 0, scripts[i]);

      assert_same (&pair, heap_metrics);
    }
}

static double
get_rate (SpDocument *document)
{
  g_autoptr (SpVerdict) verdict = sp_verdict_new (document);

  g_assert_cmpstr (sp_verdict_get_heading (verdict), ==, "Whose memory keeps growing");
  sp_assert_contains (sp_verdict_get_line (verdict, 0)->text, "open_session");
  return g_ascii_strtod (sp_verdict_get_line (verdict, 0)->amount, NULL);
}

static void
test_growth (void)
{
  g_auto (Pair) pair = record_pair ("memprof", "auto", 1.5, "exec ./sessions");

  assert_same (&pair, heap_metrics);
  g_assert_cmpfloat_with_epsilon (get_rate (pair.summary) / get_rate (pair.whole), 1, 0.03);
}

static void
test_calls (void)
{
  static const char *const scripts[] = {
    "./traced throw; ./traced longjmp",
    "./traced threads",
    "./traced fork",
    "./traced plug-ins",
    "./traced crash",
    "./co; ./co jumps",
  };

  for (guint i = 0; i < G_N_ELEMENTS (scripts); i++)
    {
      g_auto (Pair) pair = record_pair ("trace-functions", "auto", 0, scripts[i]);

      assert_same (&pair, (const char *[]){ "trace", NULL });
    }
}

static void
test_a_range_is_refused (void)
{
  g_auto (Pair) pair = record_pair ("memprof", "auto", 0, "exec ./sessions 300");
  g_autoptr (SpQuery) query = sp_query_new ();
  g_autoptr (GError) error = NULL;

  sp_query_set_metric (query, "allocations");
  sp_query_set_time_range (query, 0, sp_document_get_duration (pair.summary) / 2);
  g_assert_null (sp_callgraph_new (pair.summary, query, NULL, &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_PARTIAL_INPUT);
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  sp_test_sh ("set -e; own=$WORKLOADS/../instrument/workloads;"
              "gcc -O2 -g -pthread -o relay \"$own/relay.c\";"
              "gcc -O2 -g -o sessions \"$WORKLOADS/sessions.c\";"
              "gcc -O2 -finstrument-functions -o co \"$own/coroutines.c\";"
              "g++ -O2 -g -finstrument-functions -o traced \"$WORKLOADS/traced.cc\";"
              "for name in first second; do"
              "  echo \"static void $name (void) {} void plug_in (void) { $name (); }\" |"
              "  gcc -x c -g -finstrument-functions -shared -fPIC -o $name.so -; done");

  g_test_add_data_func ("/summary/allocations", "auto", test_allocations);
  g_test_add_data_func ("/summary/allocations-without-perf-event", "timer", test_allocations);
  g_test_add_func ("/summary/growth", test_growth);
  g_test_add_func ("/summary/calls", test_calls);
  g_test_add_func ("/summary/a-range-is-refused", test_a_range_is_refused);
  return g_test_run ();
}
