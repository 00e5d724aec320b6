/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* The Firefox Profiler's format, as that project's own command line reads it. */

#include "sp-test-formats.h"

#define FUNCTIONS                                                                          \
  "profiler-cli thread functions --json | jq -r '.functions | map(\"\\(.nameWithLibrary) " \
  "\\(.selfSamples)/\\(.totalSamples)\") | sort | join(\", \")'"

/* Runs @commands with the file out.json loaded. `profiler-cli load` gives its daemon only half a
 * second to start, so the test starts that itself.
 */
static char *
ask (const char *commands)
{
  return sp_test_output (
      "rm -rf q; mkdir -m 700 q; : >log; export PROFILER_CLI_SESSION_DIR=\"$PWD/q\";"
      "profiler-cli --daemon \"$PWD/out.json\" --session one >log 2>&1 & trap \"kill $!\" EXIT;"
      "until test -S q/one.sock && profiler-cli status >log 2>&1; do"
      "  kill -0 $! && ! grep -i 'load failed' log >&2 || exit; sleep 0.1; done; %s",
      commands);
}

static void
test_functions_threads_and_marks (void)
{
  g_autoptr (SpDocument) document =
      sp_test_document_new ("app/1/1/ui;main;walk;walk;libc.so.6`memcpy 30\n"
                            "app/1/1/ui;main;draw_[i] 20\n"
                            "app/1/2/io;main;read 7\n"
                            "mark gtk paint 0 1\n");
  g_autoptr (SpDocument) again = NULL;
  g_autofree char *answer = NULL, *folded = sp_test_document_fold (document, NULL);

  sp_test_export (document, NULL, SP_EXPORT_FORMAT_FIREFOX, "out.json");
  answer =
      ask (FUNCTIONS " && profiler-cli thread list && profiler-cli profile markers --search paint");
  sp_assert_contains (
      answer, "libc.so.6!memcpy 30/30, program!draw 20/20, program!main 0/50, program!walk 0/30\n");
  sp_assert_contains (answer, " io ");
  sp_assert_contains (answer, "m-1");

  again = sp_test_open ("out.json");
  sp_assert_folded (again, NULL, folded);
  g_assert_cmpint (sp_document_get_mark (again, 0)->duration, ==, 1000000);
}

static void
test_awkward_and_empty (void)
{
  g_autoptr (SpDocument) awkward = sp_test_document_with_names (sp_test_awkward_names);
  g_autoptr (SpDocument) empty = sp_test_document_new ("");
  g_autofree char *names = NULL, *info = NULL;

  sp_test_export (awkward, NULL, SP_EXPORT_FORMAT_FIREFOX, "out.json");
  names = ask (FUNCTIONS);
  sp_assert_contains (names, sp_test_awkward_names[2]);

  sp_test_export (empty, NULL, SP_EXPORT_FORMAT_FIREFOX, "out.json");
  info = ask ("profiler-cli profile info");
  sp_assert_contains (info, "1 threads");
}

static void
test_real_waits_and_counters (void)
{
  g_autofree char *answer = NULL;

  sp_test_sh (
      "cc -O1 -g -o two \"$WORKLOADS/two-parts.c\" && sysprof-cli record -q -- ./two 50 0 0 300 &&"
      "sysprof-cli export capture.syscap --metric off-cpu --format firefox -o out.json");
  answer = ask ("profiler-cli counter list | grep -q 'Target RSS' &&"
                "profiler-cli thread functions --json | jq '.functions[] | select(.name == "
                "\"rest\").totalSamples'");
  g_assert_cmpfloat (g_ascii_strtod (answer, NULL), >=, 295);
  g_assert_cmpfloat (g_ascii_strtod (answer, NULL), <, 30000);
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  g_test_add_func ("/firefox/functions-threads-and-marks", test_functions_threads_and_marks);
  g_test_add_func ("/firefox/awkward-and-empty", test_awkward_and_empty);
  g_test_add_func ("/firefox/real-waits-and-counters", test_real_waits_and_counters);
  return g_test_run ();
}
