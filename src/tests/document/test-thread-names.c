/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <sysprof.h>

#include "formats/store/sp-splicer-private.h"
#include "support/sp-test.h"

#define MS G_GINT64_CONSTANT (1000000)

/* Thread 11 is "load" for 10 ms, "draw" for 20 and "load" for 10 again. Then another thread 11 is
 * "load" for 5. Each is sampled every millisecond, and one span of running covers the first three.
 */
static SpDocument *
load_renamed (void)
{
  static const guint8 waits[] = { 0, 11, 0, 0x80, 0xb4, 0x89, 0x13, 0 };
  g_autoptr (SpCaptureWriter) writer = sp_capture_writer_new (NULL);

  sp_capture_writer_set_time_range (writer, 100 * MS, 150 * MS);
  sp_capture_writer_add_metadata (writer, 100 * MS, -1, -1, "sp.recording.1", "period-ns=1000000");
  sp_capture_writer_add_metadata (writer, 100 * MS, -1, 10, "sp.exec.1", "app");
  sp_capture_writer_add_metadata (writer, 100 * MS, -1, 10, "sp.thread.1", "11 load");
  sp_capture_writer_add_metadata (writer, 110 * MS, -1, 10, "sp.thread.1", "11 draw");
  sp_capture_writer_add_metadata (writer, 130 * MS, -1, 10, "sp.thread.1", "11 load");
  sp_capture_writer_add_metadata (writer, 140 * MS, -1, 10, "sp.thread-exit.1", "11");
  sp_capture_writer_add_metadata (writer, 140 * MS, -1, 10, "sp.thread.1", "11 load");
  sp_capture_writer_add_file (writer, 100 * MS, -1, 10, SP_CAPTURE_BLOCK_PREFIX "waits/1/0", waits,
                              sizeof waits);

  for (gint64 ms = 100; ms < 145; ms++)
    sp_capture_writer_add_sample (writer, ms * MS + MS / 2, 0, 10, 11, &(guint64){ 0x1000 }, 1);

  return sp_document_new_from_writer (writer, NULL, NULL, NULL, NULL, NULL);
}

static void
assert_threads (SpDocument *document, const char *metric, gint64 unit, const char *expected)
{
  g_autoptr (SpQuery) query = sp_query_new ();
  g_autoptr (GString) text = g_string_new (NULL);
  g_autoptr (SpCallgraph) callgraph = NULL;
  const SpCost *costs;
  guint n_costs;

  sp_query_set_metric (query, metric);
  callgraph = sp_callgraph_new (document, query, NULL, NULL);
  costs = sp_callgraph_get_costs (callgraph, SP_COST_KIND_THREAD, &n_costs);

  for (guint i = 0; i < n_costs; i++)
    {
      const SpDocumentThread *thread = sp_document_get_thread (document, costs[i].id);

      g_string_append_printf (text, "%d %s of %s: %g\n", thread->tid, thread->name,
                              sp_document_get_thread (document, thread->whole)->name,
                              (double) costs[i].total / unit);
    }

  g_assert_cmpstr (text->str, ==, expected);
}

#define FIRST_THREAD "11 load of load → draw: 20\n11 draw of load → draw: 20\n"
#define BOTH_THREADS FIRST_THREAD "11 load of load: 5\n"

static void
test_rows_have_the_name_of_their_time (void)
{
  g_autoptr (SpDocument) document = load_renamed ();

  assert_threads (document, "cpu", 1, BOTH_THREADS);
  assert_threads (document, "wall", MS, FIRST_THREAD);
}

static void
test_a_renamed_thread_is_one (void)
{
  g_autoptr (SpDocument) document = load_renamed ();
  guint32 whole = sp_document_get_thread (document, 0)->whole;
  g_autoptr (SpQuery) query = sp_query_new ();
  g_autoptr (SpLanes) lanes = sp_lanes_new (document, query, NULL, NULL);
  g_autoptr (SpCallChart) chart = sp_call_chart_new (document, "wall", NULL, NULL);
  g_autoptr (GArray) calls = sp_call_chart_list_calls (chart, whole, 5 * MS, 5 * MS + 1, 1, 1);
  g_autoptr (SpCallgraph) callgraph = NULL;

  g_assert_cmpint (sp_lanes_get_total (lanes, SP_LANE_KIND_THREAD, whole), ==, 40);
  g_assert_cmpint (sp_lanes_get_total (lanes, SP_LANE_KIND_PROCESS, 0), ==, 45);
  g_assert_cmpint (g_array_index (calls, SpCall, 0).end, >, 30 * MS);

  sp_query_add_number (query, SP_FILTER_KIND_THREAD, whole);
  callgraph = sp_callgraph_new (document, query, NULL, NULL);
  g_assert_cmpint (sp_callgraph_get_total (callgraph), ==, 40);
}

static SpDocument *
rewrite (SpDocument *document)
{
  g_autoptr (SpQuery) query = sp_query_new ();

  /* With a query, the capture is written anew rather than copied. */
  sp_query_set_time_range (query, 0, 1000 * MS);
  g_assert_true (sp_document_export_to_file (document, query, SP_EXPORT_FORMAT_SYSCAP, "c",
                                             SP_OUTPUT_FLAGS_OVERWRITE, NULL, NULL));
  return sp_document_new_from_file ("c", NULL, NULL, NULL, NULL, NULL);
}

static void
test_names_survive_rewriting (void)
{
  g_autoptr (SpDocument) original = load_renamed ();
  g_autoptr (SpDocument) exported = rewrite (original);
  g_autoptr (SpDocument) merged = NULL;

  g_assert_null (sp_document_get_damage (exported));
  assert_threads (exported, "cpu", 1, BOTH_THREADS);
  assert_threads (exported, "wall", MS, FIRST_THREAD);

  sp_test_sh ("sysprof-cli merge c -o merged");
  merged = sp_document_new_from_file ("merged", NULL, NULL, NULL, NULL, NULL);
  assert_threads (merged, "cpu", 1, BOTH_THREADS);
}

static void
test_names_survive_a_store (void)
{
  g_autoptr (SpDocument) window = load_renamed ();
  g_autoptr (SpSplicer) splicer = sp_splicer_new (NULL, 1000 * MS);
  g_autoptr (SpDocument) spliced = NULL, stored = NULL;

  sp_splicer_add (splicer, window, 0);
  spliced = sp_splicer_finish (splicer, NULL, NULL);
  stored = rewrite (spliced);
  assert_threads (stored, "cpu", 1, BOTH_THREADS);
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);

  g_test_add_func ("/thread-names/rows-have-the-name-of-their-time",
                   test_rows_have_the_name_of_their_time);
  g_test_add_func ("/thread-names/a-renamed-thread-is-one", test_a_renamed_thread_is_one);
  g_test_add_func ("/thread-names/names-survive-rewriting", test_names_survive_rewriting);
  g_test_add_func ("/thread-names/names-survive-a-store", test_names_survive_a_store);
  return g_test_run ();
}
