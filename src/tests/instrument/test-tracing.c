/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <signal.h>

#include "support/sp-test-recording.h"

static char *
trace (const char *arguments)
{
  sp_test_sh ("sysprof-cli record -qf -o c --trace-functions %s > output", arguments);
  return sp_test_output ("sysprof-cli export c --format folded --metric trace");
}

/* @expected has "name calls" for every function, in alphabetical order. */
static void
assert_calls (const char *expected)
{
  g_autofree char *calls = sp_test_output (
      "sysprof-cli report c --metric trace --json | python3 -c 'import json, sys; print (*sorted ("
      "f[\"name\"] + \" \" + str (f[\"calls\"]) for f in json.load (sys.stdin)[\"functions\"]), "
      "sep=\", \", end=\"\")'");

  g_assert_cmpstr (calls, ==, expected);
}

static void
assert_output (const char *expected)
{
  g_autofree char *output = sp_test_output ("cat output");

  g_assert_cmpstr (output, ==, expected);
}

static void
test_counts_are_exact (void)
{
  sp_test_sh ("rm -f c; %s sysprof-cli record -q -o c --trace-functions -- ./gcc ticks 10000000",
              sp_test_unprivileged ());
  assert_calls ("main 1, tick 10000000, ticks 1");
}

static void
test_time_includes_waiting (void)
{
  gint64 start = g_get_monotonic_time ();
  g_autofree char *folded = trace ("-- ./gcc nap");

  g_assert_cmpfloat (weigh (folded, "^gcc;main;nap$"), >=, 100e6);
  g_assert_cmpfloat (weigh (folded, ""), <, (g_get_monotonic_time () - start) * 1000.0);
  g_assert_cmpfloat (weigh (folded, "^gcc;main;ticks;tick$"), >=, 1000);
}

/* The thread tells its id in the container, and samples and names have the one outside. */
static void
test_thread_in_a_container (void)
{
  sp_test_sh ("cc -O2 -D_GNU_SOURCE -finstrument-functions -o late \"$WORKLOADS/late-worker.c\"");
  g_free (trace ("-- unshare --map-root-user --pid --fork ./late"));
  sp_test_sh ("tid=$(sysprof-cli report c --view threads --json | jq '.threads[0].tid') && "
              "sysprof-cli report c --view threads --json --metric trace |"
              "jq -e \"any(.threads[]; .tid == $tid and .tid != .pid)\"");
}

/* Ids in the container count from 1, and those outside are far past that. */
static void
test_short_threads_in_a_container (void)
{
  sp_test_sh ("cc -O2 -D_GNU_SOURCE -finstrument-functions -o spender \"$WORKLOADS/spender.c\" && "
              "cc -O2 -D_GNU_SOURCE -o cramped \"$WORKLOADS/../instrument/workloads/cramped.c\"");
  g_free (trace ("-- unshare --map-root-user --pid --fork ./spender threads 50"));
  sp_test_sh ("sysprof-cli report c --view threads --json --metric trace --limit 0 |"
              "jq -e '[.threads[].tid] | length == 51 and min > 51'");

  sp_test_sh ("sysprof-cli record -qf -o c --memprof -- unshare -r --pid --fork ./cramped thread &&"
              "sysprof-cli report c --view threads --json --metric allocated |"
              "jq -e '[.threads[] | select(.tid != .pid) | .tid] | length == 1 and min > 2'");
}

static void
test_leaving_without_returning (void)
{
  static const char *const programs[] = { "gcc", "clang", "gcc-inlined", "clang-inlined" };

  for (guint i = 0; i < 2 * G_N_ELEMENTS (programs); i++)
    {
      g_autofree char *arguments =
          g_strdup_printf ("-- ./%s %s", programs[i / 2], i % 2 ? "throw" : "longjmp");
      g_autofree char *folded = trace (arguments);

      g_test_message ("%s", arguments);
      assert_output (i % 2 ? "caught 42\nafter\n" : "after\n");
      assert_calls ("after 1, inner 1, main 1, middle 1, outer 1");
      sp_assert_contains (folded, ";main;outer;middle;inner ");
      sp_assert_contains (folded, ";main;after ");
    }
}

static void
test_threads (void)
{
  g_autofree char *folded = trace ("-- ./clang threads 40");

  assert_calls (
      "in_thread 40, inner 40, main 1, middle 40, outer 40, run_threads 1, tick 40000, ticks 40");
  g_assert_cmpfloat (weigh (folded, "tick$"), ==, weigh (folded, "^clang;in_thread;ticks;tick$"));
}

static void
test_fork_and_exec (void)
{
  g_autofree char *folded = trace ("-- ./gcc fork");

  assert_calls ("main 2, run_child 1, tick 18, ticks 2");
  sp_assert_contains (folded, "gcc;main;run_child;ticks;tick ");
  sp_assert_contains (folded, "gcc;main;ticks;tick ");
}

static void
test_signal_handlers (void)
{
  g_autofree char *folded = trace ("-- ./gcc signals 2000000");
  g_autofree char *count = g_strchomp (sp_test_output ("cat output"));
  g_autofree char *expected =
      g_strdup_printf ("handler %s, in_handler %s, main 1, tick 2000000, ticks 1", count, count);

  g_assert_cmpint (g_ascii_strtoll (count, NULL, 10), >, 50);
  assert_calls (expected);
  sp_assert_lacks (folded, "handler;tick");
}

static void
test_jumps_out_of_signal_handlers (void)
{
  g_autofree char *folded = trace ("-- ./gcc signal-jumps 20");
  g_autoptr (SpTestResult) counts =
      sp_test_run ("sysprof-cli report c --metric trace --json | tr -d ' \\n' | grep -E "
                   "'\"in_handler\"[^}]*\"calls\":20[,}]'");

  g_assert_cmpint (counts->status, ==, 0);
  sp_assert_contains (folded, "gcc;main;after ");
  sp_assert_lacks (folded, "handler;tick");
}

static void
test_plug_ins_at_one_address (void)
{
  sp_test_sh ("for name in first second; do echo \"static void $name (void) {} void plug_in (void) "
              "{ $name (); }\" |"
              "gcc -x c -g -finstrument-functions -shared -fPIC -o $name.so -; done");
  g_free (trace ("-- ./gcc plug-ins"));
  assert_calls ("first 1, main 1, plug_in 1, plug_in 1, run_plug_in 2, second 1");
}

static void
test_events_up_to_a_crash (void)
{
  g_autoptr (SpTestResult) result =
      sp_test_run ("cp gcc doomed; sysprof-cli record -f -o c --trace-functions -- ./doomed crash");
  g_autofree char *folded =
      sp_test_output ("rm doomed; sysprof-cli export c --format folded --metric trace");

  g_assert_cmpint (result->status, ==, 128 + SIGKILL);
  assert_calls ("inner 1, main 1, middle 1, outer 1, tick 5, ticks 1");
  g_assert_cmpfloat (weigh (folded, ";main;outer;middle;inner$"), >=, 100e6);
}

static void
test_filters (void)
{
  g_autofree char *folded = trace ("--trace-depth 2 -- ./gcc nap");

  assert_calls ("main 1, nap 1, ticks 1");

  g_free (folded);
  folded = trace ("--trace-min-duration 90ms -- ./gcc nap");
  g_assert_cmpfloat (weigh (folded, "^gcc;main;nap$"), >=, 100e6);
  sp_assert_lacks (folded, "tick ");
}

static void
test_notices (void)
{
  g_autoptr (SpTestResult) plain =
      sp_test_run ("sysprof-cli record -f -o c --trace-functions -- true");
  g_autoptr (SpTestResult) attached =
      sp_test_run ("sysprof-cli record -f -o c --trace-functions -p $$");

  g_assert_cmpint (plain->status, ==, 0);
  sp_assert_contains (plain->err, "Build the program with -finstrument-functions");
  g_assert_cmpint (attached->status, ==, 125);
  sp_assert_contains (attached->err, "need a command");
}

static void
test_coroutines (gconstpointer arguments)
{
  g_autofree char *stacks = NULL;

  sp_test_sh ("gcc -O1 -g -U_FORTIFY_SOURCE -finstrument-functions -o co "
              "\"$SOURCE_ROOT/src/tests/instrument/workloads/coroutines.c\"");
  g_free (trace (arguments));
  stacks = sp_test_output ("sysprof-cli export c --format folded --metric trace | "
                           "sed 's/^co;//; s/ .*//' | LC_ALL=C sort | xargs");

  g_assert_cmpstr (stacks, ==,
                   "consumer consumer;hand consumer;use main main;hand main;make main;prepare "
                   "producer producer;hand producer;make successor successor;hand successor;use\n");
  assert_calls (
      "consumer 1, hand 104, main 1, make 51, prepare 3, producer 1, successor 1, use 51");
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  sp_test_sh ("set -e; build () { out=$1; shift; \"$@\" -O2 -g -finstrument-functions -o $out "
              "\"$WORKLOADS/traced.cc\"; };"
              "build gcc g++ -D_FORTIFY_SOURCE=2; build gcc-inlined g++ -DCALL='inline "
              "__attribute__((always_inline))';"
              "build clang clang++; build clang-inlined clang++ -DCALL='inline "
              "__attribute__((always_inline))'");

  g_test_add_func ("/tracing/counts-are-exact", test_counts_are_exact);
  g_test_add_func ("/tracing/time-includes-waiting", test_time_includes_waiting);
  g_test_add_func ("/tracing/leaving-without-returning", test_leaving_without_returning);
  g_test_add_data_func ("/tracing/coroutines", "-- ./co", test_coroutines);
  g_test_add_data_func ("/tracing/coroutines-by-longjmp", "-- ./co jumps", test_coroutines);
  g_test_add_func ("/tracing/threads", test_threads);
  g_test_add_func ("/tracing/thread-in-a-container", test_thread_in_a_container);
  g_test_add_func ("/tracing/short-threads-in-a-container", test_short_threads_in_a_container);
  g_test_add_func ("/tracing/fork-and-exec", test_fork_and_exec);
  g_test_add_func ("/tracing/signal-handlers", test_signal_handlers);
  g_test_add_func ("/tracing/jumps-out-of-signal-handlers", test_jumps_out_of_signal_handlers);
  g_test_add_func ("/tracing/plug-ins-at-one-address", test_plug_ins_at_one_address);
  g_test_add_func ("/tracing/events-up-to-a-crash", test_events_up_to_a_crash);
  g_test_add_func ("/tracing/filters", test_filters);
  g_test_add_func ("/tracing/notices", test_notices);
  return g_test_run ();
}
