/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "support/sp-test-document.h"
#include "symbols/made-capture.h"

#define PEER "$BUILD_ROOT/src/tests/capture/peer-sysprof"
#define KERNEL_ADDRESS G_GUINT64_CONSTANT (0xffffffff81000010)
#define MS G_GINT64_CONSTANT (1000000)

/* Captures that share every pid, address, token and counter id, and differ in what those mean. */
static void
make_twin (const char *name, gint64 value, const char *date)
{
  g_autoptr (SpCaptureWriter) writer = made_capture_new (name);
  g_autofree char *function = g_strconcat ("function_", name, NULL);
  g_autofree char *script = g_strconcat ("script_", name, NULL);
  g_autofree char *kallsyms = g_strdup_printf ("ffffffff81000000 T kernel_%s\n", name);
  guint64 token = sp_capture_writer_add_jitmap (writer, script);
  SpCaptureCounter counter = { "Test", "Level", "",
                               sp_capture_writer_request_counters (writer, 1) };

  sp_capture_writer_set_wall_clock (writer, date);
  made_process (writer, 5, name, "/gone");
  made_sample (writer, 1, 5, KERNEL, KERNEL_ADDRESS, USER, 0x400010, token);
  sp_capture_writer_add_dbus_message (writer, MADE_START + MS, -1, -1, SP_CAPTURE_BUS_SESSION, name,
                                      strlen (name));
  sp_capture_writer_add_sample (writer, MADE_START + 10 * MS, 0, 5, 6, (guint64[]){ 0x400010 }, 1);
  sp_capture_writer_add_counters (writer, MADE_START, -1, -1, &counter, 1);
  sp_capture_writer_add_counter_values (writer, MADE_START + 2 * MS, -1, -1,
                                        (guint32[]){ counter.id },
                                        &(SpCaptureCounterValue){ value }, 1);
  sp_capture_writer_add_mark (writer, MADE_START + MS / 2, 0, 5, MS, "test", name, NULL);
  made_file (writer, "/proc/kallsyms", kallsyms, -1);
  made_file (writer, "/proc/5/status", name, -1);
  made_bundle (writer, "__symbols__", (MadeSymbol[]){ { 5, 0x400010, 0x400010, function }, { 0 } },
               FALSE);
}

#define FOLDED(name) \
  name ";function_" name " 1\n" name ";script_" name ";function_" name ";kernel_" name " 1\n"

static SpDocument *
merge (const char *inputs)
{
  sp_test_sh ("sysprof-cli merge -o merged %s 2> notices", inputs);
  return made_load (NULL, "merged");
}

static void
assert_notice (const char *text)
{
  g_autofree char *notices = sp_test_output ("tr -s ' \\n' ' ' < notices");

  sp_assert_contains (notices, text);
}

static void
test_nothing_is_mixed_up (void)
{
  g_autoptr (SpDocument) document = merge ("a b");
  g_autofree char *files = sp_test_output ("sysprof-cli dump merged | grep file-chunk");
  g_autofree char *peer = sp_test_output (PEER " callgraph merged");

  sp_assert_folded (document, NULL, FOLDED ("a") FOLDED ("b"));
  assert_notice ("ids of b");

  g_assert_cmpuint (sp_document_get_n_threads (document), ==, 4);
  for (guint i = 0; i < 4; i++)
    g_assert_cmpint (sp_document_get_thread (document, i)->tid, ==, 5 + i % 2 + i / 2 * 10000000);

  g_assert_cmpuint (sp_document_get_n_counters (document), ==, 2);
  g_assert_cmpuint (sp_document_get_n_bus_messages (document), ==, 2);
  for (guint i = 0; i < 2; i++)
    {
      g_assert_cmpuint (sp_document_get_counter (document, i)->n_values, ==, 1);
      g_assert_cmpfloat (sp_document_get_counter (document, i)->values[0], ==, i + 1);
      g_assert_cmpint (sp_document_get_mark (document, i)->pid, ==, 5 + i * 10000000);
    }

  sp_assert_contains (files, "/proc/10000005/status");
  sp_assert_contains (peer, "[a];script_a;function_a;- - kernel - -;kernel_a 1");
  sp_assert_contains (peer, "[b];script_b;function_b;- - kernel - -;kernel_b 1");
}

static void
test_other_times_follow_each_other (void)
{
  g_autoptr (SpDocument) document = merge ("a b");
  g_autoptr (SpQuery) query = sp_query_new ();

  sp_query_set_time_range (query, 0, 11 * MS);
  sp_assert_folded (document, query, FOLDED ("a"));

  sp_query_set_time_range (query, G_MININT64, G_MAXINT64);
  g_assert_true (sp_query_add_pattern (query, SP_FILTER_KIND_MARK, "^b$", NULL));
  sp_assert_folded (document, query, "b;script_b;function_b;kernel_b 1\n");
}

static void
test_same_time_stays_aligned (void)
{
  g_autoptr (SpDocument) document = merge ("a with_a");
  const SpDocumentMetric *metric = sp_document_get_metric (document, 0);

  sp_assert_folded (document, NULL, FOLDED ("a") FOLDED ("with_a"));
  g_assert_cmpint (metric->times[0], ==, MS);
  g_assert_cmpint (metric->times[1], ==, MS);
}

static void
test_merge_of_merges (void)
{
  g_autoptr (SpDocument) document = NULL;

  sp_test_sh (
      "sysprof-cli merge -o ab.zst a b 2> notices && sysprof-cli merge -o ba b with_a 2> notices");
  document = merge ("ab.zst - < ba");
  sp_assert_folded (
      document, NULL,
      FOLDED ("a") "b;function_b 2\nb;script_b;function_b;kernel_b 2\n" FOLDED ("with_a"));
  g_assert_cmpuint (sp_document_get_n_processes (document), ==, 4);
  g_assert_cmpuint (sp_document_get_n_counters (document), ==, 4);
}

static void
test_other_formats (void)
{
  g_autoptr (SpDocument) document = NULL;

  sp_test_sh ("printf 'text;main;work 3\\n' > folded");
  document = merge ("folded a");
  sp_assert_folded (document, NULL, "[no process];text;main;work 3\n" FOLDED ("a"));
}

static void
test_damaged_input (void)
{
  g_autoptr (SpDocument) document = NULL;
  g_autofree char *notices = NULL;

  sp_test_sh ("cp b cut && printf 'half a frame' >> cut");
  document = merge ("cut a");
  sp_assert_folded (document, NULL, FOLDED ("a") FOLDED ("b"));
  assert_notice ("Only what is whole of cut");

  notices = made_notices (document);
  sp_assert_contains (notices, "Only what is whole of cut");
}

static void
test_bad_input_harms_nothing (void)
{
  static const char *const cases[][2] = { { "absent", "absent" }, { "/bin/sh", "formats" } };

  sp_test_sh ("echo precious > out");
  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (SpTestResult) result = sp_test_run ("sysprof-cli merge -o out a %s", cases[i][0]);

      g_assert_cmpint (result->status, ==, 1);
      sp_assert_contains (result->err, cases[i][1]);
      sp_test_sh ("grep -q precious out");
    }
}

static void
test_cancelled (void)
{
  g_autoptr (GOutputStream) stream = g_memory_output_stream_new_resizable ();
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  g_autoptr (GError) error = NULL;

  g_cancellable_cancel (cancellable);
  g_assert_false (sp_merge_captures ((const char *const[]){ "a", "b", NULL }, NULL, stream, NULL,
                                     cancellable, NULL, NULL, &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
}

static void
test_recordings (void)
{
  g_autoptr (SpDocument) first = NULL;
  g_autoptr (SpDocument) second = NULL;
  g_autoptr (SpDocument) document = NULL;
  g_autofree char *apart = NULL;
  g_autofree char *together = NULL;

  /* One path, one address and no build ID, for two programs. */
  sp_test_sh (
      "for name in one two; do gcc -O2 -g -DINLINED -no-pie -Wl,--build-id=none -DNAME=$name -o "
      "built $WORKLOADS/namesake.c && "
      "cat built > p && chmod +x p && sysprof-cli record -q -o $name -- ./p spin 150 fork spin 20; "
      "done && "
      "gcc -O2 -fno-omit-frame-pointer -o jit $WORKLOADS/tiny-jit.c && "
      "sysprof-cli record -q -F 500 -o three -- ./jit dump x spin 50 dump y spin 100 && rm p jit*");

  first = made_load (NULL, "one");
  second = made_load (NULL, "two");
  document = merge ("one two");
  g_assert_cmpint (sp_document_get_metric (document, 0)->period, ==,
                   sp_document_get_metric (first, 0)->period);
  g_assert_cmpint (sp_document_get_quality (document)->cpu_time, ==,
                   sp_document_get_quality (first)->cpu_time +
                       sp_document_get_quality (second)->cpu_time);

  sp_test_sh (
      "sysprof-cli record -q -o faults --event page-faults -- true &&"
      "! sysprof-cli merge -o mixed one faults 2> err && grep 'CPU time with .* page-faults' err &&"
      "sysprof-cli export faults --format pprof -o p && sysprof-cli info p | grep page-faults:");

  g_object_unref (document);
  document = merge ("two three one");
  assert_notice ("differ in their rate");
  g_assert_cmpint (sp_document_get_metric (document, 0)->period, ==, 0);

  apart = sp_test_output ("for name in one two three; do sysprof-cli export $name --format folded; "
                          "done | sysprof-cli export - --format folded | sort");
  together = sp_test_output ("sysprof-cli export merged --format folded 2> /dev/null | sort");
  sp_assert_contains (together, ";y;native_leaf");
  g_assert_cmpstr (together, ==, apart);
}

/* Thread 6 calls 0x400010, which allocates 7 bytes when called from 0x400020. */
static void
test_calls_and_heap (void)
{
  static const guint8 calls[] = { 6, 0, 3, 0, 0x90, 0x80, 0x80, 0x02, 10 };
  static const guint8 heap[] = {
    6, 3, 16, 7, 0, 4, 0x90, 0x80, 0x80, 0x02, 0xa0, 0x80, 0x80, 0x02
  };
  g_autoptr (SpQuery) query = sp_query_new ();
  g_autoptr (SpDocument) document = NULL;

  for (guint i = 0; i < 2; i++)
    {
      g_autoptr (SpCaptureWriter) writer = made_capture_new (i == 0 ? "x" : "y");

      sp_capture_writer_set_time_range (writer, MADE_START, MADE_START + MS);
      made_process (writer, 5, "p", "/gone");
      sp_capture_writer_add_metadata (writer, MADE_START, -1, 5, "sp.thread.1", "6 worker");
      sp_capture_writer_add_file (writer, MADE_START, -1, 5, "sysprof-sp/calls/1/1", calls,
                                  sizeof calls);
      sp_capture_writer_add_file (writer, MADE_START, -1, 5, "sysprof-sp/heap/1/2", heap,
                                  sizeof heap);
      sp_capture_writer_add_file (writer, MADE_START, -1, 5, "sysprof-sp/novel/1/3", "?", 1);
      made_bundle (writer, "__symbols__",
                   (MadeSymbol[]){ { 5, 0x400010, 0x400010, i == 0 ? "x" : "y" },
                                   { 5, 0x400020, 0x400020, "main" },
                                   { 0 } },
                   FALSE);
    }

  sp_test_sh ("sysprof-cli symbolize y -o y && sysprof-cli dump y | grep -q novel");
  document = merge ("x y");
  assert_notice ("later version");

  sp_query_add_pattern (query, SP_FILTER_KIND_THREAD_NAME, "^worker$", NULL);
  sp_query_set_metric (query, "trace");
  sp_assert_folded (document, query, "p;x 5\np;y 5\n");
  sp_query_set_metric (query, "allocated");
  sp_assert_folded (document, query, "p;main;x 7\np;main;y 7\n");
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  make_twin ("a", 1, "2100-01-01T00:00:00Z");
  make_twin ("b", 2, "2100-02-02T00:00:00Z");
  make_twin ("with_a", 3, "2100-01-01T00:00:00Z");

  g_test_add_func ("/merge/nothing-is-mixed-up", test_nothing_is_mixed_up);
  g_test_add_func ("/merge/other-times", test_other_times_follow_each_other);
  g_test_add_func ("/merge/same-time", test_same_time_stays_aligned);
  g_test_add_func ("/merge/of-merges", test_merge_of_merges);
  g_test_add_func ("/merge/other-formats", test_other_formats);
  g_test_add_func ("/merge/damaged", test_damaged_input);
  g_test_add_func ("/merge/bad-input", test_bad_input_harms_nothing);
  g_test_add_func ("/merge/cancelled", test_cancelled);
  g_test_add_func ("/merge/recordings", test_recordings);
  g_test_add_func ("/merge/calls-and-heap", test_calls_and_heap);
  return g_test_run ();
}
