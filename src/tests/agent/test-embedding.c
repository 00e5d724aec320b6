/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <sys/wait.h>
#include <sysprof.h>

#include "support/sp-test-recording.h"

static SpProfiler *
start (const char *program, const char *sampler, const char *extra)
{
  g_autoptr (SpRecordOptions) options = sp_record_options_new ();
  SpProfiler *profiler;

  g_object_set (options, "command", (const char *[]){ program, "1000", NULL }, "sampler", sampler,
                extra, TRUE, NULL);
  profiler = sp_record_options_create_profiler (options, NULL);
  sp_profiler_start (profiler);
  return profiler;
}

static void
assert_holds_only (SpProfiler *profiler, const char *program)
{
  g_autoptr (SpDocument) document = NULL;
  int wait_status;

  while (!sp_profiler_get_is_mutable (profiler))
    g_main_context_iteration (NULL, TRUE);

  g_assert_true (sp_local_profiler_get_wait_status (SP_LOCAL_PROFILER (profiler), &wait_status));
  g_assert_cmpint (wait_status, ==, 0);

  document =
      sp_document_new_from_writer (sp_profiler_get_writer (profiler), NULL, NULL, NULL, NULL, NULL);
  assert_samples_for (sp_document_get_metric (document, 0)->total, 1000);

  for (gsize row = 0; row < sp_document_get_metric (document, 0)->n_rows; row++)
    {
      guint32 thread = sp_document_get_metric (document, 0)->threads[row];
      const char *name =
          sp_document_get_process (document, sp_document_get_thread (document, thread)->process)
              ->name;

      /* Until its exec, the child is a copy of this test. */
      if (!g_str_has_prefix (name, "test-"))
        g_assert_cmpstr (name, ==, program);
    }
}

static char *
read_handlers (void)
{
  GString *text = g_string_new (NULL);

  for (int number = 1; number < NSIG; number++)
    {
      struct sigaction action;

      if (sigaction (number, NULL, &action) == 0)
        g_string_append_printf (text, "%d:%p ", number, (void *) action.sa_handler);
    }
  return g_string_free (text, FALSE);
}

static void
be_a_host (void)
{
  g_autofree char *before = read_handlers ();
  g_autofree char *after = NULL;
  g_autoptr (SpProfiler) first = NULL;
  g_autoptr (SpProfiler) second = NULL;
  g_autoptr (SpProfiler) third = NULL;
  g_autoptr (SpProfiler) failing = NULL;
  pid_t own_child = fork ();
  int wait_status;

  if (own_child == 0)
    _exit (9);

  first = start ("./first", "perf", "off-cpu");
  second = start ("./second", "perf", "memprof");
  third = start ("./third", "suspend", "use-trace-fd");
  failing = start ("./missing", "auto", "scheduler");
  assert_holds_only (first, "first");
  assert_holds_only (second, "second");
  assert_holds_only (third, "third");
  g_assert_true (sp_profiler_get_is_mutable (failing));
  g_assert_null (sp_document_new_from_file ("first", NULL, NULL, NULL, NULL, NULL));

  after = read_handlers ();
  g_assert_cmpstr (before, ==, after);
  g_assert_cmpint (waitpid (own_child, &wait_status, 0), ==, own_child);
  g_assert_cmpint (WEXITSTATUS (wait_status), ==, 9);
}

static void
test_host_is_left_alone (void)
{
  sp_test_sh ("cc -O2 -o first \"$WORKLOADS/shares.c\" && cp first second && cp first third");
  sp_test_sh ("/proc/%d/exe --host > out 2>&1 || { cat out >&2; false; }", getpid ());
  sp_test_sh ("cat out >&2; test ! -s out");
}

static void
test_views_in_the_background (void)
{
  g_autoptr (SpDocument) document = NULL;
  g_autoptr (SpCallgraph) graph = NULL;
  g_autoptr (SpCallTree) tree = NULL;
  g_autoptr (SpCallChart) chart = NULL;
  g_autoptr (SpLanes) lanes = NULL;
  GAsyncResult *results[3] = { NULL };

  sp_test_sh ("cc -finstrument-functions -o traced \"$WORKLOADS/shares.c\"");
  g_free (record ("", "--trace-functions -- ./traced 50"));
  document = sp_document_new_from_file ("c", NULL, NULL, NULL, NULL, NULL);
  graph = sp_callgraph_new (document, NULL, NULL, NULL);

  sp_call_tree_new_async (graph, 0, SP_NO_ID, NULL, sp_test_keep_result, &results[0]);
  sp_call_chart_new_async (document, "trace", NULL, sp_test_keep_result, &results[1]);
  sp_lanes_new_async (document, NULL, NULL, sp_test_keep_result, &results[2]);
  while (results[0] == NULL || results[1] == NULL || results[2] == NULL)
    g_main_context_iteration (NULL, TRUE);

  tree = sp_call_tree_new_finish (results[0], NULL);
  chart = sp_call_chart_new_finish (results[1], NULL);
  lanes = sp_lanes_new_finish (results[2], NULL);
  g_assert_cmpint (sp_call_tree_get_root (tree)->total, ==, count ("samples"));
  g_assert_cmpint (sp_lanes_get_metric (lanes)->total, ==, count ("samples"));
  g_assert_true (SP_IS_CALL_CHART (chart));
  for (guint i = 0; i < G_N_ELEMENTS (results); i++)
    g_object_unref (results[i]);
}

static void
test_libraries_never_print_or_exit (void)
{
  g_autofree char *calls = sp_test_output (
      "cd \"$BUILD_ROOT/src\" && nm -Du libsysprof/*.so $(ls libsysprof-ui/*.so) | sed 's/@.*//' |"
      "grep -E ' "
      "(g_print(err)?|(__)?v?printf(_chk)?|puts|perror|std(out|err)|exit|signal|wait|g_unix_signal_"
      ".*|g_child_watch_.*)$' || true");

  g_assert_cmpstr (calls, ==, "");
}

int
main (int argc, char **argv)
{
  /* A process of its own, where nothing but the library has run. */
  if (argc == 2 && g_str_equal (argv[1], "--host"))
    {
      be_a_host ();
      return 0;
    }

  sp_test_init (&argc, &argv);
  g_test_add_func ("/embedding/host-is-left-alone", test_host_is_left_alone);
  g_test_add_func ("/embedding/views-in-the-background", test_views_in_the_background);
  g_test_add_func ("/embedding/libraries-never-print-or-exit", test_libraries_never_print_or_exit);
  return g_test_run ();
}
