/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "base/sp-capture-boxed.h"
#include "cli-fixture.h"

static void
test_functions (void)
{
  fixture_assert_output ("report app.folded --view functions", "cpu: 1,000 samples\n"
                                                               "\n"
                                                               " Self  Samples   Total  Function\n"
                                                               "60.0%      600   60.0%  scan\n"
                                                               "30.0%      300   30.0%  draw\n"
                                                               "10.0%      100  100.0%  main\n"
                                                               " 0.0%        0   60.0%  parse\n");
  fixture_assert_output ("report - --sort total -n 1 < app.folded",
                         "cpu: 1,000 samples\n"
                         "\n"
                         " Total  Samples   Self  Function\n"
                         "100.0%    1,000  10.0%  main\n"
                         "… and 3 more; --limit 0 shows all\n");
}

static void
test_trees (void)
{
  fixture_assert_output ("report app.folded --view tree", "cpu: 1,000 samples\n"
                                                          "\n"
                                                          " Total   Self  Function\n"
                                                          "100.0%         [no process]\n"
                                                          "100.0%  10.0%  ↳ main\n"
                                                          " 60.0%         ├ parse\n"
                                                          " 60.0%  60.0%  │ ↳ scan\n"
                                                          " 30.0%  30.0%  └ draw\n");
  fixture_assert_output ("report app.folded --view bottom-up --min-percent 20 --depth 2",
                         "cpu: 1,000 samples\n"
                         "\n"
                         "Share  Function, then its callers\n"
                         "60.0%  scan\n"
                         "60.0%  ↳ parse\n"
                         "30.0%  draw\n"
                         "30.0%  ↳ main\n"
                         "… and branches under 20%; --min-percent 0 shows all\n"
                         "… and levels beyond 2; --depth 0 shows all\n");
  fixture_assert_list (
      "report app.folded --view tree --json", "tree", "depth name self total",
      "0 [no process] 0 1000\n1 main 100 1000\n2 parse 0 600\n3 scan 600 600\n2 draw 300 300\n");
  fixture_assert_list ("report app.folded --root parse --json", "tree", "depth name",
                       "0 parse\n1 scan\n");
  fixture_assert_list ("report app.folded --callers parse --view bottom-up --json", "tree",
                       "depth name", "0 parse\n1 main\n");
}

static void
test_callers (void)
{
  fixture_assert_output ("report app.folded --callers parse", "cpu: 1,000 samples\n"
                                                              "\n"
                                                              "Total  Samples  Self  Function\n"
                                                              "60.0%      600  0.0%  parse\n"
                                                              "\n"
                                                              "Total  Samples  Self  Called by\n"
                                                              "60.0%      600  0.0%  main\n"
                                                              "\n"
                                                              "Total  Samples   Self  Calls\n"
                                                              "60.0%      600  60.0%  scan\n");
  fixture_assert_list (
      "report app.folded --callers scan --json", "matches", "name total callers callees",
      "scan 600 [{\"name\":\"parse\",\"module\":\"\",\"self\":600,\"total\":600}] []\n");
  fixture_assert_fails ("report app.folded --callers PARS", 1, "Similar names: parse");
}

static void
test_json_contract (void)
{
  g_autoptr (JsonObject) report =
      sp_test_json ("sysprof-cli report app.syscap --json --view threads");

  g_assert_cmpstr (json_object_get_string_member (report, "metric"), ==, "cpu");
  g_assert_cmpstr (json_object_get_string_member (report, "unit"), ==, "samples");
  g_assert_cmpint (json_object_get_int_member (report, "total"), ==, 1000);
  g_assert_cmpuint (json_array_get_length (json_object_get_array_member (report, "functions")), ==,
                    4);

  sp_test_sh ("seq 100 | sed 's/.*/f& &/' > many.folded");
  g_clear_pointer (&report, json_object_unref);
  report = sp_test_json ("sysprof-cli report many.folded --json");
  g_assert_cmpuint (json_array_get_length (json_object_get_array_member (report, "functions")), ==,
                    100);
}

static void
assert_query (const char *query, const char *expected)
{
  g_autofree char *arguments = g_strconcat ("report app.syscap --json ", query, NULL);

  fixture_assert_list (arguments, "functions", "name self total", expected);
}

static void
test_query_options (void)
{
  assert_query ("--metric cpu", "parse 600 600\ndraw 300 300\nidle 100 100\nmain 0 1000\n");
  assert_query ("--pid 20", "idle 100 100\nmain 0 100\n");
  assert_query ("--tid 11,20", "draw 300 300\nidle 100 100\nmain 0 400\n");
  assert_query ("--tid 11 --tid 20 --pid 10", "draw 300 300\nmain 0 300\n");
  assert_query ("--thread ^paint", "draw 300 300\nmain 0 300\n");
  assert_query ("--time 0.5..650ms", "parse 100 100\ndraw 50 50\nmain 0 150\n");
  assert_query ("--time ..10000us", "parse 10 10\nmain 0 10\n");
  assert_query ("--time 0.99s..", "idle 10 10\nmain 0 10\n");
  assert_query ("--mark frame", "draw 150 150\nmain 0 150\n");
  assert_query ("--focus 'dr|idle'", "draw 300 300\nidle 100 100\nmain 0 400\n");
  assert_query ("--ignore parse --ignore draw", "idle 100 100\nmain 0 100\n");
  assert_query ("--hide 'parse|idle'", "main 700 1000\ndraw 300 300\n");
  fixture_assert_list ("report app.syscap --tid 11 --view tree --json --collapse-recursion", "tree",
                       "name", "app\nmain\ndraw\n");
}

static void
test_nothing_matches (void)
{
  g_autoptr (SpTestResult) result = sp_test_run ("sysprof-cli report app.syscap --pid 99");

  g_assert_cmpint (result->status, ==, 0);
  g_assert_cmpstr (result->out, ==, "cpu: 0 samples, 0.0% of the profile\n");
  sp_assert_contains (result->err, "nothing in app.syscap matches the query");
}

static void
test_other_views (void)
{
  fixture_assert_output ("report app.syscap --view threads --time ..0.95",
                         "cpu: 950 samples (950 ms), 95.0% of the profile\n"
                         "\n"
                         "Share  Samples  PID  TID  Process  Thread\n"
                         "63.2%      600   10   10  app      app\n"
                         "31.6%      300   10   11  app      painter\n"
                         " 5.3%       50   20   20  helper   helper\n");
  fixture_assert_output ("report app.syscap --view marks",
                         "Count   Total   Median     99%  Longest  Mark\n"
                         "    2  150 ms  50.0 ms  100 ms   100 ms  ui/frame\n");
  fixture_assert_list ("report app.syscap --view processes --json", "processes",
                       "pid command total", "10 app --fast 900\n20 helper 100\n");
  fixture_assert_list ("report app.syscap --view marks --time 0.66.. --json", "marks",
                       "name count max_at_ns", "frame 1 700000000\n");
  fixture_assert_list ("report app.syscap --view modules --json", "modules", "self total",
                       "1000 1000\n");
}

static void
test_calls (void)
{
  /* Thread 0 enters 0x10, and twice calls 0x20 for 30 ns, at intervals of 10 ns. */
  static const guint8 block[] = { 0, 0, 1, 0, 0x10, 21, 1, 0x20, 60, 21, 1, 60, 20 };
  g_autoptr (SpCaptureWriter) writer = sp_capture_writer_new ("calls.syscap");
  g_autofree char *text = NULL;

  sp_capture_writer_set_time_range (writer, 1000, 2000);
  sp_capture_writer_add_process (writer, 1000, -1, 10, "app");
  sp_capture_writer_add_map (writer, 1000, -1, 10, 0x10, 0x30, 0x10, 0, "/missing/app", NULL);
  sp_capture_writer_add_file (writer, 1000, -1, 10, "sysprof-sp/calls/1/1", block, sizeof block);
  g_assert_true (sp_capture_writer_flush (writer));

  fixture_assert_list ("report calls.syscap --metric trace --json", "functions",
                       "name self total calls", "app+0x20 60 60 2\napp+0x10 30 90 1\n");
  fixture_assert_list ("report calls.syscap --metric trace --root app+0x10 --json", "tree",
                       "name calls", "app+0x10 1\napp+0x20 2\n");
  fixture_assert_output ("report calls.syscap --metric trace",
                         "trace: 90 ns\n"
                         "\n"
                         " Self   Time   Total  Calls  Module  Function\n"
                         "66.7%  60 ns   66.7%      2  app     app+0x20\n"
                         "33.3%  30 ns  100.0%      1  app     app+0x10\n");
  sp_assert_contains (text = sp_test_output ("sysprof-cli info calls.syscap"),
                      "trace: 90 ns in 3 calls\n");
}

static void
test_info (void)
{
  g_autoptr (JsonObject) info = sp_test_json ("sysprof-cli info app.syscap --json");
  g_autofree char *text = sp_test_output ("sysprof-cli info app.syscap");

  g_assert_cmpint (json_object_get_int_member (info, "samples"), ==, 1000);
  g_assert_cmpint (json_object_get_int_member (info, "lost"), ==, 250);
  g_assert_cmpint (json_object_get_int_member (info, "truncated"), ==, 0);
  g_assert_cmpint (json_object_get_int_member (info, "unnamed"), ==, 0);
  g_assert_cmpint (json_object_get_int_member (info, "marks"), ==, 2);
  g_assert_cmpint (json_object_get_int_member (info, "duration_ns"), ==, 1000000000);
  g_assert_false (json_object_get_boolean_member (info, "damaged"));
  g_assert_cmpstr (json_object_get_string_member (info, "sampler"), ==, "perf");
  g_assert_cmpstr (
      json_array_get_string_element (json_object_get_array_member (info, "metrics"), 0), ==, "cpu");
  fixture_assert_list ("info app.syscap --json", "processes", "pid name samples",
                       "10 app 900\n20 helper 100\n");
  fixture_assert_list ("info app.syscap --json", "findings", "kind serious", "lost true\n");

  sp_assert_contains (
      text, "Recorded   2026-01-31 09:30:00 UTC\nCommand    app --fast\nDuration   1.00 s\n");
  sp_assert_contains (text,
                      "Quality: 20.0% lost, 0.0% throttled, 0.0% truncated, 0.0% unnamed\n  ! ");
}

static void
test_info_claims_only_what_was_counted (void)
{
  fixture_assert_output (
      "info app.folded | grep Quality",
      "Quality: 0.0% unnamed. The file may not tell of lost samples and cut stacks.\n");
}

static void
test_poor_data_is_pointed_out (void)
{
  g_autoptr (SpTestResult) result = sp_test_run ("sysprof-cli report app.syscap");

  sp_assert_contains (result->err, "`sysprof-cli info` gives the remedy");
}

static void
test_says_how_to_get_names (void)
{
  g_autoptr (SpTestResult) result = NULL;

  fixture_write ("unnamed.folded", "main;libz.so+0x1a40 1000\n");
  result = sp_test_run ("sysprof-cli report unnamed.folded --view tree");
  g_assert_cmpstr (result->err, ==,
                   "sysprof-cli: unnamed.folded: Some code lacks names for 100% of the samples.\n"
                   "  Make the profile again, with the debug symbols installed.\n");
}

static void
test_deepest_stack (void)
{
  g_autofree char *count = NULL;

  sp_test_sh ("{ printf app; seq 7999 | sed 's/^/;f/' | tr -d '\\n'; echo ' 1'; } > deep.folded");
  count =
      sp_test_output ("ulimit -s 512; sysprof-cli report deep.folded --view tree | grep -c '↳ f'");
  g_assert_cmpstr (count, ==, "7999\n");
}

static void
test_overloads (void)
{
  fixture_write ("overloads", "app;main;a::b::f(int) 2\napp;main;a::b::f(double) 1\n");
  fixture_assert_list ("report overloads --callers 'f(double)' --json", "matches", "name",
                       "a::b::f(double)\n");
  fixture_assert_fails ("report overloads --callers 'f(char)'", 1, "no function named");
}

int
main (int argc, char **argv)
{
  fixture_init (&argc, &argv);
  g_test_add_func ("/cli/report/functions", test_functions);
  g_test_add_func ("/cli/report/trees", test_trees);
  g_test_add_func ("/cli/report/callers", test_callers);
  g_test_add_func ("/cli/report/json-contract", test_json_contract);
  g_test_add_func ("/cli/report/query-options", test_query_options);
  g_test_add_func ("/cli/report/nothing-matches", test_nothing_matches);
  g_test_add_func ("/cli/report/other-views", test_other_views);
  g_test_add_func ("/cli/report/calls", test_calls);
  g_test_add_func ("/cli/report/info", test_info);
  g_test_add_func ("/cli/report/info-claims-only-what-was-counted",
                   test_info_claims_only_what_was_counted);
  g_test_add_func ("/cli/report/poor-data-is-pointed-out", test_poor_data_is_pointed_out);
  g_test_add_func ("/cli/report/says-how-to-get-names", test_says_how_to_get_names);
  g_test_add_func ("/cli/report/deepest-stack", test_deepest_stack);
  g_test_add_func ("/cli/report/overloads", test_overloads);
  return g_test_run ();
}
