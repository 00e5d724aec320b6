/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* A capture that is cut down to a query must give, without a query, what the query gave. */

#include "support/sp-test-document.h"
#include "symbols/made-capture.h"

#define MS G_GINT64_CONSTANT (1000000)

static SpDocument *
round_trip (SpDocument *document, const SpQuery *query)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *expected = sp_test_document_fold (document, query);
  SpDocument *copy;

  sp_document_export_to_file (document, query, SP_EXPORT_FORMAT_SYSCAP, "out",
                              SP_OUTPUT_FLAGS_OVERWRITE, NULL, &error);
  g_assert_no_error (error);

  copy = made_load (NULL, "out");
  g_assert_null (sp_document_get_damage (copy));
  sp_assert_folded (copy, NULL, expected);
  return copy;
}

static void
test_every_query (void)
{
  for (guint bits = 0; bits < 256; bits++)
    {
      g_autofree char *text = sp_test_random_folded (bits, 60, bits % 3 == 0);
      g_autoptr (SpDocument) document = sp_test_document_new (text);
      g_autoptr (SpQuery) query = sp_query_new ();

      if (bits & 1)
        sp_query_set_time_range (query, 10 * MS, 40 * MS);
      if (bits & 2)
        sp_query_add_number (query, SP_FILTER_KIND_PID, 10);
      if (bits & 4)
        sp_query_add_pattern (query, SP_FILTER_KIND_FOCUS, "^a$", NULL);
      if (bits & 8)
        sp_query_add_pattern (query, SP_FILTER_KIND_IGNORE, "^e$", NULL);
      if (bits & 16)
        sp_query_add_pattern (query, SP_FILTER_KIND_HIDE, "^[bc]$", NULL);
      if (bits & 32)
        sp_query_add_number (query, SP_FILTER_KIND_TID, 11);
      sp_query_set_collapse_recursion (query, (bits & 64) != 0);
      sp_query_set_inlines (query, (bits & 128) == 0);

      g_object_unref (round_trip (document, query));
    }
}

static void
test_tasks_and_times (void)
{
  g_autoptr (SpDocument) document =
      sp_test_document_new ("p/5/5/p;main;libz.so`f;g_[i];read_[k] 2@10\n"
                            "p/5/6/worker;main 1@20\n"
                            "secret/7;main 1@25\n"
                            "p/5/6/worker;[truncated];main 1@30\n"
                            "p/5/5/p;main 1@40\n"
                            "mark test before 1 2\n"
                            "mark test across 1 10\n");
  g_autoptr (SpQuery) query = sp_query_new ();
  g_autoptr (SpDocument) copy = NULL;
  g_autofree char *modules = NULL;

  sp_query_set_time_range (query, 5 * MS, 35 * MS);
  sp_query_add_number (query, SP_FILTER_KIND_PID, 5);
  copy = round_trip (document, query);
  sp_test_sh ("! grep -q secret out");

  g_assert_cmpint (sp_document_get_metric (copy, 0)->times[0], ==, 5 * MS);
  g_assert_cmpuint (sp_document_get_quality (copy)->truncated, ==, 1);
  g_assert_cmpuint (sp_document_get_n_marks (copy), ==, 1);
  g_assert_cmpuint (sp_document_get_n_processes (copy), ==, 1);
  g_assert_cmpint (sp_document_get_thread (copy, 1)->tid, ==, 6);
  g_assert_cmpstr (sp_document_get_thread (copy, 1)->name, ==, "worker");

  modules = sp_test_output ("sysprof-cli report out --json | tr -d ' \\n'");
  sp_assert_contains (modules, "\"f\",\"module\":\"libz.so\"");
  sp_assert_contains (modules, "\"read\",\"module\":\"[kernel]\"");
}

static void
test_events (void)
{
  g_autoptr (SpCaptureWriter) writer = made_capture_new ("c");
  SpCaptureCounter counter = { "Test", "Level", "",
                               sp_capture_writer_request_counters (writer, 1) };
  g_autoptr (SpQuery) query = sp_query_new ();
  g_autoptr (SpDocument) document = NULL;
  g_autoptr (SpDocument) copy = NULL;

  made_process (writer, 5, "p", "/gone");
  made_file (writer, "/etc/os-release.gz", "NAME=Test", -1);
  sp_capture_writer_add_metadata (writer, MADE_START, -1, -1, "hostname", "box");
  sp_capture_writer_add_counters (writer, MADE_START, -1, -1, &counter, 1);
  for (gint64 ms = 0; ms < 50; ms += 10)
    {
      gint64 time = MADE_START + ms * MS;

      made_sample (writer, ms, 5, 0x400010, 0x900000);
      sp_capture_writer_add_sample (writer, time, 0, 5, 5, NULL, 0);
      sp_capture_writer_add_counter_values (writer, time, -1, -1, (guint32[]){ counter.id },
                                            &(SpCaptureCounterValue){ ms }, 1);
      sp_capture_writer_add_log (writer, time, -1, 5, G_LOG_LEVEL_INFO, "test", "hello");
      sp_capture_writer_add_metadata (writer, time, 0, -1, "sp.lost.1", "3 1000");
      sp_capture_writer_add_dbus_message (writer, time, -1, -1, SP_CAPTURE_BUS_SESSION, "x", 1);
    }

  document = made_load (writer, "c");
  sp_query_set_time_range (query, 15 * MS, 35 * MS);
  copy = round_trip (document, query);

  g_assert_cmpuint (sp_document_get_quality (copy)->lost, ==, 6);
  g_assert_cmpuint (sp_document_get_quality (copy)->unnamed, ==, 2);
  g_assert_cmpuint (sp_document_get_n_logs (copy), ==, 2);
  g_assert_cmpuint (sp_document_get_n_bus_messages (copy), ==, 2);
  g_assert_cmpstr (sp_document_get_bus_message (copy, 0)->bus, ==, "session");
  g_assert_cmpstr (sp_document_lookup_metadata (copy, "hostname"), ==, "box");
  g_assert_cmpmem (sp_document_get_counter (copy, 0)->values,
                   sp_document_get_counter (copy, 0)->n_values * sizeof (double),
                   ((double[]){ 10, 20, 30 }), 3 * sizeof (double));
  sp_test_sh (
      "$BUILD_ROOT/src/tests/capture/peer-sysprof file out /etc/os-release | grep -q NAME=Test");

  /* Without a query it is the very file. */
  g_object_unref (round_trip (document, NULL));
  sp_test_sh ("cmp c out");
}

/* The report of @arguments, which must be that of their export. */
static void
assert_same_report (const char *arguments)
{
  g_autofree char *expected =
      sp_test_output ("sysprof-cli report %s --view functions --json", arguments);
  g_autofree char *actual = sp_test_output ("sysprof-cli export %s --format syscap -o out && "
                                            "sysprof-cli report out --view functions --json",
                                            arguments);

  sp_assert_contains (expected, "work");
  g_assert_cmpstr (actual, ==, expected);
}

static void
test_recording (void)
{
  g_autofree char *expected = NULL;
  g_autofree char *actual = NULL;
  g_autofree char *peer = NULL;

  sp_test_sh ("for name in a b; do gcc -O2 -g -DINLINED -DNAME=work_$name -o $name "
              "$WORKLOADS/namesake.c; done && "
              "sysprof-cli record -q -f -o c -- ./a spin 50 fork spin 50 exec ./b spin 50");

  assert_same_report ("c --hide '^run$|work_a' --no-inline");
  assert_same_report ("c --mine");
  assert_same_report ("c --focus '^main$'");

  expected = sp_test_output ("sysprof-cli annotate c work_b --focus '^main$' --asm; sysprof-cli "
                             "export c --focus '^main$' --format folded");
  actual = sp_test_output (
      "sysprof-cli annotate out work_b --asm; sysprof-cli export out --format folded");
  g_assert_cmpstr (actual, ==, expected);

  peer = sp_test_output ("rm a b; $BUILD_ROOT/src/tests/capture/peer-sysprof callgraph out");
  sp_assert_contains (peer, ";main;run;work_a ");
  sp_assert_contains (peer, ";main;run;work_b ");
}

static void
test_other_formats (void)
{
  g_autofree char *folded = NULL;

  sp_test_sh ("gcc -O2 -g -DINLINED -o a $WORKLOADS/namesake.c && perf record -q -N -e cpu-clock "
              "-F 999 --call-graph dwarf -o perf.data ./a spin 50");
  assert_same_report ("perf.data");

  sp_test_sh (
      "printf 'a;main;work;read_[k] 2\\nb c;[truncated];work 1\\nb c;libz.so+0x10 1\\n' > text");
  folded = sp_test_output (
      "sysprof-cli export text --format syscap | sysprof-cli export - --format folded");
  g_assert_cmpstr (folded, ==,
                   "a;main;work;read_[k] 2\nb c;[truncated];work 1\nb c;libz.so+0x10 1\n");
}

static void
test_large_weights_are_stored (void)
{
  g_autofree char *folded = sp_test_output (
      "echo 'a;b 9000000' > heavy && echo 'a;c 2' > light && echo 'a;d 9000000000' > huge && "
      "sysprof-cli merge heavy light huge -o merged && test $(stat -c %%s merged) -lt 20000 && "
      "sysprof-cli export merged --format folded");

  g_assert_cmpstr (folded, ==, "a;b 9000000\na;c 2\na;d 9000000000\n");
}

static void
assert_same_metrics (const char *arguments, const char *other)
{
  static const char *const metrics[] = { "cpu",    "trace", "allocated", "allocations",
                                         "leaked", "peak",  "temporary" };

  for (guint i = 0; i < G_N_ELEMENTS (metrics); i++)
    {
      const char *script =
          "t () { sysprof-cli report \"$@\" --json > json && jq -cS '.total, (.functions | sort)' "
          "json && sysprof-cli export \"$@\" --format folded; }; t";
      g_autofree char *expected =
          sp_test_output ("%s %s --metric %s", script, arguments, metrics[i]);
      g_autofree char *actual = sp_test_output ("%s %s --metric %s", script, other, metrics[i]);

      g_assert_cmpstr (actual, ==, expected);
    }
}

static void
test_every_metric (void)
{
  static const char *const queries[] = { "--ignore '^leak$' --hide '^churn$' --no-inline",
                                         "--time 1ns.." };
  g_autofree char *alone = NULL;
  g_autofree char *merged = NULL;

  g_assert_true (g_file_set_contents (
      "heap.c",
      "#include <pthread.h>\n#include <stdlib.h>\nvoid *volatile p;\n"
      "void *leak (void *a) { return p = malloc (1000); }\n"
      "void churn (void) { free (p = malloc (50)); }\n"
      "int main (void) { pthread_t t; pthread_create (&t, 0, leak, 0); pthread_join (t, 0);\n"
      "  for (int i = 0; i < 60000; i++) churn (); }\n",
      -1, NULL));
  sp_test_sh ("gcc -g -finstrument-functions -pthread -o heap heap.c && "
              "sysprof-cli record -q -f -o c --memprof --trace-functions -- ./heap && rm heap");

  for (guint i = 0; i < G_N_ELEMENTS (queries); i++)
    {
      g_autofree char *arguments = g_strconcat ("c ", queries[i], NULL);

      sp_test_sh ("sysprof-cli export %s --format syscap -o out", arguments);
      assert_same_metrics (arguments, "out");
    }

  /* Blocks of rows and of events add up to one metric. */
  sp_test_sh ("sysprof-cli merge -o twice c c && sysprof-cli merge -o mixed out c");
  assert_same_metrics ("twice", "mixed");

  alone =
      sp_test_output ("sysprof-cli export c --metric leaked --focus leak --format syscap -o out && "
                      "sysprof-cli report out --json | jq -c '[.metric, .unit, .total]'");
  g_assert_cmpstr (alone, ==, "[\"leaked\",\"bytes\",1000]\n");

  merged = sp_test_output (
      "sysprof-cli export out -o leak.pb.gz && sysprof-cli merge -o out leak.pb.gz leak.pb.gz && "
      "sysprof-cli report out --json | jq -c '[.metric, .unit, .total]'");
  g_assert_cmpstr (merged, ==, "[\"leaked\",\"bytes\",2000]\n");
}

static void
test_empty_samples (void)
{
  g_autoptr (SpCaptureWriter) writer = made_capture_new ("c");
  g_autoptr (SpTestResult) result = NULL;

  made_process (writer, 5, "p", "/gone");
  made_sample (writer, 1, 5, 0x400010, 0x900000);
  sp_capture_writer_add_allocation (writer, MADE_START + 20 * MS, -1, 5, 5, 0x1000, 64,
                                    (guint64[]){ 0x400010 }, 1);
  g_object_unref (made_load (writer, "c"));

  result = sp_test_run (
      "sysprof-cli export c --time 10ms.. --format syscap -o out && sysprof-cli report out");
  g_assert_true (g_str_has_suffix (result->out, "\ncpu: 0 samples\n"));
  sp_assert_contains (result->err,
                      "--metric chooses another: allocated, allocations, leaked, peak");
}

static void
test_malformed_rows (void)
{
  /* Two spans of 10 ns, of which the second begins a call. */
  static const guint8 whole[] = {
    0, 't', 0, SP_UNIT_NANOSECONDS, 1, 1, 0, 10, 0, 2, 0x10, 21, 10, 0
  };
  static const struct
  {
    guint at;
    guint8 value;
    gint64 total;
  } faults[] = {
    { 0, 0, 20 },
    { 3, 9, 0 },             /* no such unit */
    { 3, SP_UNIT_BYTES, 0 }, /* spans of bytes */
    { 9, 100, 0 },           /* a stack longer than the block */
    { 11, 19, 10 },          /* overlapping spans */
    { 13, 2, 10 },           /* no such stack */
    { 13, 0x80, 10 },        /* cut short */
  };

  for (guint i = 0; i < G_N_ELEMENTS (faults); i++)
    {
      g_autoptr (SpCaptureWriter) writer = made_capture_new ("c");
      g_autofree guint8 *block = g_memdup2 (whole, sizeof whole);
      g_autoptr (SpDocument) document = NULL;

      block[faults[i].at] = faults[i].value;
      made_process (writer, 5, "p", "/gone");
      sp_capture_writer_add_file (writer, MADE_START, -1, 5, "sysprof-sp/rows/1/0", block,
                                  sizeof whole);
      document = made_load (writer, "c");

      g_assert_cmpint (sp_document_get_metric (document, 0)->total, ==, faults[i].total);
      g_assert_cmpint (sp_document_get_damage (document) != NULL, ==, i > 0);
    }
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  g_test_add_func ("/syscap-export/every-query", test_every_query);
  g_test_add_func ("/syscap-export/tasks-and-times", test_tasks_and_times);
  g_test_add_func ("/syscap-export/events", test_events);
  g_test_add_func ("/syscap-export/recording", test_recording);
  g_test_add_func ("/syscap-export/other-formats", test_other_formats);
  g_test_add_func ("/syscap-export/every-metric", test_every_metric);
  g_test_add_func ("/syscap-export/empty-samples", test_empty_samples);
  g_test_add_func ("/syscap-export/malformed-rows", test_malformed_rows);
  g_test_add_func ("/syscap-export/weights", test_large_weights_are_stored);
  return g_test_run ();
}
