/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* The verdict, the Locks page, and the other pages under the metrics of waits. */

#include "config.h"

#include "graphs/sp-chart-canvas-private.h"
#include "sp-test-pool.h"
#include "table/sp-table-private.h"
#include "waits/scenario.h"

static const char *
get_metric (SpProfileView *view)
{
  sp_test_settle (view);
  return sp_callgraph_get_metric (sp_view_state_get_callgraph (view->state))->name;
}

static const char *
read_table (SpProfileView *view, const char *page, guint position)
{
  sp_profile_view_set_page (view, page);
  sp_test_settle (view);
  return sp_test_text (sp_test_find_nth (view, "SpTable", position));
}

static void
assert_first_row_has (const char *table, const char *text)
{
  g_autofree char *row = g_strndup (table, strcspn (table, "\n") + 1);

  sp_assert_contains (row, text);
}

static void
test_summary_opens_with_the_verdict (void)
{
  SpProfileView *view = sp_test_pool_open ("summary");
  g_autoptr (SpVerdict) verdict = sp_verdict_new (sp_profile_view_get_document (view));

  g_assert_true (g_str_has_prefix (sp_test_text (sp_test_find (view, "SpPage")),
                                   sp_verdict_get_headline (verdict)));
  sp_assert_contains (sp_verdict_get_line (verdict, 0)->text, "sleeping in nap, holding cache");
  for (guint i = 0; i < sp_verdict_get_n_lines (verdict); i++)
    sp_assert_contains (sp_test_view_read (view, "verdict"),
                        sp_verdict_get_line (verdict, i)->text);

  g_assert_cmpstr (get_metric (view), ==, "critical-path");
  assert_shows (view, "metric", "Critical Path\n");
  g_assert_null (sp_test_find_text (view, "Count the Waits"));

  /* The tables of CPU time would blame parse(), and so they say what they leave out. */
  sp_test_view_set_metric (view, "cpu");
  sp_test_click (sp_test_find_text (view, "Count the Waits"));
  g_assert_cmpstr (get_metric (view), ==, "critical-path");

  g_clear_object (&verdict);
  sp_test_view_close (view);
}

static void
test_lines_lead_to_their_evidence (void)
{
  SpProfileView *view = sp_test_pool_open ("summary");

  sp_test_click (sp_test_find_text (view, "When"));
  sp_assert_contains (sp_test_view_read (view, "wait-heading"), "Sleeping · 590 ms\n");
  sp_assert_contains (sp_test_view_read (view, "waker"), "No Thread Ended It\n");
  sp_test_press (view, "Escape");
  g_assert_cmpstr (sp_profile_view_get_page (view), ==, "summary");

  sp_test_view_set_metric (view, "cpu");
  gtk_widget_grab_focus (sp_test_find (view, "GtkListBoxRow"));
  sp_test_press (view, "Down Return");
  assert_shows (view, "chips", "Focus\nparse\n");
  assert_shows (view, "amount", "290 ms · 29.0% of all\n");
  g_assert_cmpstr (sp_profile_view_get_page (view), ==, "flame-graph");

  sp_test_view_close (view);
}

static void
test_first_metric (void)
{
  g_autoptr (SpDocument) waits =
      scenario_load ("process 10 p 0 100\n10 0 10 run main\n10 10 100 wait main sleep\n");
  g_autoptr (SpQuery) query = sp_query_new ();
  SpProfileView *view = sp_test_view_open (
      scenario_load ("process 10 p 0 100\n10 0 90 run main\n10 90 100 wait main sleep\n"),
      "summary");

  g_assert_cmpstr (get_metric (view), ==, "cpu");
  g_assert_null (sp_test_find_text (view, "Count the Waits"));
  g_assert_null (sp_test_find_text (view, "Locks"));

  /* The query of a host wins over the verdict. */
  sp_profile_view_set_document (view, waits);
  sp_query_set_metric (query, "off-cpu");
  sp_profile_view_set_query (view, query);
  g_assert_cmpstr (get_metric (view), ==, "off-cpu");

  g_clear_object (&waits);
  sp_test_view_close (view);
}

static void
test_whole_system_has_a_path_for_each_thread (void)
{
  SpProfileView *view = sp_test_view_open (
      scenario_load (
          "set target system\nprocess 10 p 0 100\n10 0 90 run main\n10 90 100 wait main sleep\n"),
      "summary");
  graphene_point_t name;

  sp_test_view_set_metric (view, "critical-path");
  sp_assert_contains (sp_test_text (view), "No Critical Path\n");
  name = sp_timeline_locate (view->timeline, 0, -5 * MS);
  sp_test_point (view->timeline, name.x, name.y, "click 1");
  assert_shows (view, "amount", "Its critical path · 100 ms\n");

  sp_test_view_close (view);
}

static void
test_locks (void)
{
  SpProfileView *view = sp_test_pool_open ("locks");

  sp_assert_contains (sp_test_view_read (view, "locks"), "600 ms\tcache\tnap\t1\t1\t600 ms\n");
  sp_assert_contains (sp_test_view_read (view, "holders"), "98.4%\tnap\t591 ms\n1.6%\tflush\t");
  sp_assert_contains (sp_test_view_read (view, "waiters"), "100%\tget\t600 ms\n");

  sp_test_point (sp_test_find_named (view, "holders"), 150,
                 sp_table_measure_rows (sp_test_find_named (view, "holders"), 1) - 12,
                 "click --repeat 2 --delay 1 1");
  assert_shows (view, "chips", "Focus\nnap\n");
  assert_shows (view, "metric", "Blocking Time\n");
  g_assert_cmpstr (sp_profile_view_get_page (view), ==, "flame-graph");

  /* That focus does not hide the waiters. */
  sp_profile_view_set_page (view, "locks");
  sp_test_settle (view);
  gtk_widget_grab_focus (sp_test_find_named (view, "waiters"));
  sp_test_press (view, "Down Return");
  assert_shows (view, "chips", "Focus\n[lock cache]\nFocus\nget\n");
  g_assert_true (g_str_has_prefix (sp_test_view_read (view, "amount"), "600 ms"));

  sp_profile_view_set_page (view, "locks");
  sp_view_state_set_time_range (view->state, 700 * MS, 900 * MS);
  g_assert_true (g_str_has_prefix (sp_test_view_read (view, "locks"), "100 ms\tcache\t"));
  sp_test_click (sp_test_find_text (view, "Show the Longest Wait"));
  sp_assert_contains (sp_test_view_read (view, "waiter"), "Where p 11 waited\n");

  sp_test_press (view, "Escape");
  sp_view_state_set_time_range (view->state, 0, 100 * MS);
  sp_assert_lacks (sp_test_view_read (view, "locks"), "cache");

  sp_test_view_close (view);
}

static void
test_idle_threads_lead_no_table (void)
{
  SpProfileView *view = sp_test_pool_open ("summary");

  sp_test_view_set_metric (view, "off-cpu");
  assert_first_row_has (read_table (view, "summary", 0), "\t[join]\t");
  sp_assert_contains (read_table (view, "summary", 0), "\t[idle]\t");
  assert_first_row_has (read_table (view, "summary", 1), "\tmain\t");
  assert_first_row_has (read_table (view, "summary", 2), "\t890 ms\t");
  assert_first_row_has (read_table (view, "functions", 0), "\t[join]");
  assert_first_row_has (read_table (view, "call-tree", 0), "\tmain\n");
  sp_assert_contains (read_table (view, "call-tree", 0), "[join]");
  sp_assert_contains (read_table (view, "call-tree", 0), "\tspare\nTotal\n");
  assert_first_row_has (read_table (view, "processes", 1), "\t890 ms\t");

  sp_test_view_close (view);
}

static void
test_chart_is_of_the_chosen_path (void)
{
  SpProfileView *view = sp_test_pool_open ("flame-chart");
  g_autoptr (SpQuery) query = sp_query_copy (sp_profile_view_get_query (view));
  GtkWidget *canvas = sp_test_find (view, "SpChartCanvas");

  sp_query_add_number (query, SP_FILTER_KIND_TID, 15);
  sp_profile_view_set_query (view, query);
  sp_test_settle (view);
  sp_test_point (canvas, sp_chart_canvas_locate (SP_CHART_CANVAS (canvas), 0, 0, 250 * MS).x, 55,
                 "");
  sp_assert_contains (sp_test_view_read (view, "hover-card"), "● fetch\n");

  /* CPU samples have no length, and of the rest wall time has all that a thread did. */
  sp_profile_view_set_page (view, "summary");
  sp_test_view_set_metric (view, "cpu");
  sp_profile_view_set_page (view, "flame-chart");
  g_assert_cmpstr (get_metric (view), ==, "wall");

  sp_test_view_close (view);
}

static void
test_every_page_takes_every_metric (void)
{
  static const char *const metrics[] = { "blocking", "critical-path" };
  static const char *const pages[] = { "summary",   "flame-graph", "flame-chart",
                                       "call-tree", "functions",   "source",
                                       "compare",   "locks",       "processes" };
  SpProfileView *view = sp_test_pool_open ("summary");

  sp_profile_view_set_baseline (view, sp_profile_view_get_document (view), "itself");
  for (guint i = 0; i < G_N_ELEMENTS (metrics); i++)
    {
      sp_test_view_set_metric (view, metrics[i]);
      for (guint j = 0; j < G_N_ELEMENTS (pages); j++)
        {
          sp_profile_view_set_page (view, pages[j]);
          g_assert_cmpstr (get_metric (view), ==, metrics[i]);
          g_assert_cmpstr (sp_profile_view_get_page (view), ==, pages[j]);
        }

      assert_first_row_has (read_table (view, "functions", 0),
                            i == 0 ? "\t[lock cache]" : "\t[sleep]");
    }

  sp_test_view_close (view);
}

int
main (int argc, char **argv)
{
  sp_test_view_init (&argc, &argv);
  g_test_add_func ("/wait-pages/verdict", test_summary_opens_with_the_verdict);
  g_test_add_func ("/wait-pages/evidence", test_lines_lead_to_their_evidence);
  g_test_add_func ("/wait-pages/first-metric", test_first_metric);
  g_test_add_func ("/wait-pages/whole-system", test_whole_system_has_a_path_for_each_thread);
  g_test_add_func ("/wait-pages/locks", test_locks);
  g_test_add_func ("/wait-pages/idle", test_idle_threads_lead_no_table);
  g_test_add_func ("/wait-pages/chart", test_chart_is_of_the_chosen_path);
  g_test_add_func ("/wait-pages/every-page", test_every_page_takes_every_metric);

  return g_test_run ();
}
