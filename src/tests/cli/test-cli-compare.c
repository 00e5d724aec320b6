/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* `compare` and `record --repeat`, on real programs. */

#include "cli-fixture.h"

static void
assert_run (const char *command, int status, const char *shown)
{
  g_autoptr (SpTestResult) result = sp_test_run ("%s 2>&1", command);

  sp_assert_contains (result->out, shown);
  g_assert_cmpint (result->status, ==, status);
}

static void
assert_output (const char *command, const char *expected)
{
  g_autofree char *output = sp_test_output ("%s", command);

  g_assert_cmpstr (output, ==, expected);
}

static void
test_gate_of_single_recordings (void)
{
  sp_test_sh ("run () { name=$1; shift; %s sysprof-cli record -q -o $name -- ./two \"$@\"; };"
              "run base 240 60 && run same 240 60 && run twice 480 120 && run faster 50 60",
              sp_test_unprivileged ());
  assert_run ("sysprof-cli diff base same --fail-above 20", 0, "CPU time ");
  assert_run ("sysprof-cli diff base twice --fail-above 2", 3, "the total rose by");
  assert_run ("sysprof-cli diff base faster --fail-above 2", 0, "  parse\n");
}

static void
test_runs_until_settled (void)
{
  g_autoptr (SpTestResult) result = sp_test_run (
      "sysprof-cli compare --fail-above 10 --keep kept --json './two 30 10' './two 30 70' > out");

  g_assert_cmpint (result->status, ==, 3);
  assert_output ("jq -c '[.failed, .variation_known, .before.runs < 40, .functions[0].name]' out",
                 "[true,true,true,\"draw\"]\n");

  /* The kept captures have the same runs. */
  sp_test_sh (
      "figures='.before.runs, .after.runs, .total.before, .total.after, .elapsed.after';"
      "jq \"$figures\" out > live && sysprof-cli diff kept/old.syscap kept/new.syscap --json"
      " | jq \"$figures\" | diff live -");
  fixture_assert_fails ("compare --keep kept true true", 1, "kept/old.syscap exists");
}

static void
test_budget_ends_it (void)
{
  assert_run ("sysprof-cli compare --budget 1ms './two 5 0' './two 5 0'", 0,
              "The budget of 0.001 s ended it");
}

static void
test_order_is_random_and_interleaved (void)
{
  g_autofree char *shown = fixture_run_on_terminal (
      80, "sysprof-cli compare --runs 23 --warmup 2 --metric allocations 'printf a >> order'"
          " 'printf b >> order'");

  sp_assert_contains (shown, "Warming up");
  sp_assert_contains (shown, "█░");
  sp_assert_contains (shown, "Run 23 of 23");
  sp_assert_contains (shown, " in 23 runs");
  assert_output ("wc -c < order; fold -w 2 order | sort -u", "50\nab\nba\n");
}

static void
test_failed_run_stops_it (void)
{
  fixture_assert_fails (
      "compare true 'echo >> count; n=$(wc -l < count); echo attempt $n; test $n != 3'", 1,
      "exited with status 1, so nothing was compared. Its output:\nattempt 3\n");
  assert_output ("wc -l < count", "3\n");
  fixture_assert_fails ("compare ./missing true", 1, "not found");
}

static void
test_shell_only_where_needed (void)
{
  static const char *const cases[][2] = {
    { "\"./two 9 '0'\" './two 9 0'", "./two 9 0\n" },
    { "'./two 9 0' './two 9 0 > /dev/null'", "/bin/sh -c " },
    { "'./two 9 0' 'A=1 ./two 9 0'", "/bin/sh -c " },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      sp_test_sh ("sysprof-cli compare --runs 1 --warmup 0 -f --keep direct %s", cases[i][0]);
      assert_run ("sysprof-cli info direct/old.syscap", 0, cases[i][1]);
    }
}

static void
test_interruption_passes_no_gate (void)
{
  assert_run (
      "sysprof-cli compare --fail-above 99 './two 5 0'"
      " 'echo >> turns; if [ $(wc -l < turns) = 4 ]; then kill $(cat pid); exec sleep 60; fi;"
      " ./two 5 0' > report & echo $! > pid; wait $!; status=$?; cat report; exit $status",
      1, "It was interrupted.");
}

static void
test_other_metrics (void)
{
  assert_run ("sysprof-cli compare --runs 1 --warmup 0 --metric peak --fail-above 10"
              " './two 0 0 1000000' './two 0 0 3000000'",
              3, "keep rose by ");
  assert_run ("sysprof-cli compare --runs 1 --warmup 0 --metric off-cpu --focus ^rest$"
              " --fail-above 10 './two 0 0 0 50' './two 0 0 0 1000'",
              3, "Waiting time ");
}

static void
test_a_new_wait_is_named (void)
{
  g_autofree char *report = NULL;

  sp_test_sh ("%s sysprof-cli compare --runs 1 --warmup 0 --keep waits --fail-above 50 './two 20 0 "
              "0 20' './two 20 0 0 1500' > report",
              sp_test_unprivileged ());
  report = sp_test_output ("cat report");
  g_assert_true (g_regex_match_simple (
      "Elapsed time, by your own functions:\n.*\n *\\+1\\.\\d+ s .* rest\n", report, 0, 0));
  sp_assert_contains (report, "[sleep]\n");

  assert_run (
      "sysprof-cli diff waits/old.syscap waits/new.syscap --metric critical-path --fail-above 50",
      3, "rest rose by 1.");

  /* No thread waited for another, which is a result too. */
  assert_run ("sysprof-cli diff waits/old.syscap waits/new.syscap --metric blocking --fail-above 1",
              0, "Blocking time 0 to 0, unchanged");
}

static void
test_gate_on_blocking (void)
{
  assert_run (
      "sysprof-cli compare --runs 1 --warmup 0 --metric blocking --focus ^rest$ --fail-above 50"
      " './two 0 0 0 100; true' './two 0 0 0 1000; true'",
      3, "rest rose by ");
}

static void
test_repeat (void)
{
  fixture_write ("input", "line\n");
  assert_run ("sysprof-cli record --repeat 3 -o three -- sh -c 'cat; ./two 40 0' < input", 0,
              "line\nline\nline\n");
  assert_run ("sysprof-cli report three", 0, ", as the mean of 3 runs.\n");
  assert_run ("sysprof-cli info three", 0, "Runs       3\n");
  assert_output ("sysprof-cli diff three three --json | jq -c '[.normalize, .before.runs,"
                 " .total.before_cost > 35e6, .total.before_cost < 100e6]'",
                 "[\"none\",3,true,true]\n");

  /* Each run has its own peak. */
  sp_test_sh ("sysprof-cli record -q --memprof --repeat 2 -o heap -- ./two 0 0 1000000");
  assert_output ("sysprof-cli diff heap heap --metric peak --focus keep --json |"
                 " jq .total.before_cost",
                 "1000000\n");
}

static void
test_repeat_keeps_whole_runs (void)
{
  assert_run ("sysprof-cli record --repeat 5 -o some --"
              " sh -c 'echo >> tries; test $(wc -l < tries) != 3 || exit 7'",
              7, "run 3 of 5 failed");
  assert_run ("sysprof-cli info some", 0, "Runs       2\n");

  sp_test_sh ("sysprof-cli record -q --repeat 2 -d 0.2 -o cut -- ./two 60000 0; test $? = 143");
  assert_run ("sysprof-cli diff cut cut", 0, "CPU time per second ");
  assert_run ("sysprof-cli info cut", 0, "Runs       2\n");
}

/* A thread lives one second per second, whatever time the recorder takes to set up. */
static void
test_repeat_on_a_running_process (void)
{
  sp_test_sh ("sleep 60 & sysprof-cli record -q --repeat 2 -d 0.5 -o attached -p $!; status=$?;"
              " kill $!; exit $status");
  assert_output ("sysprof-cli diff attached attached --metric wall --json | jq -c '[.normalize,"
                 " .before.runs, .total.before_cost > 0.8e9, .total.before_cost < 1.2e9]'",
                 "[\"time\",2,true,true]\n");
  assert_run ("sysprof-cli report attached --metric wall", 0, " in 2 runs together");
}

static void
test_wrong_usage (void)
{
  fixture_assert_fails ("compare true", 2, "compare");
  fixture_assert_fails ("compare true ' '", 2, "the new command is empty");
  fixture_assert_fails ("compare --runs 0 true true", 2, "not a whole number from 1 to 200");
  fixture_assert_fails ("compare -F x true true", 2, "--frequency");
  fixture_assert_fails ("compare --runs 3 --budget 5 true true", 2, "cannot be used together");
  fixture_assert_fails ("record --repeat 2 -p $$", 125, "needs a command or --duration");
}

int
main (int argc, char **argv)
{
  fixture_init (&argc, &argv);
  sp_test_sh ("gcc -O2 -g -o two \"$WORKLOADS/two-parts.c\"");
  g_test_add_func ("/cli/compare/gate-of-single-recordings", test_gate_of_single_recordings);
  g_test_add_func ("/cli/compare/runs-until-settled", test_runs_until_settled);
  g_test_add_func ("/cli/compare/budget-ends-it", test_budget_ends_it);
  g_test_add_func ("/cli/compare/order-is-random-and-interleaved",
                   test_order_is_random_and_interleaved);
  g_test_add_func ("/cli/compare/failed-run-stops-it", test_failed_run_stops_it);
  g_test_add_func ("/cli/compare/shell-only-where-needed", test_shell_only_where_needed);
  g_test_add_func ("/cli/compare/interruption-passes-no-gate", test_interruption_passes_no_gate);
  g_test_add_func ("/cli/compare/other-metrics", test_other_metrics);
  g_test_add_func ("/cli/compare/a-new-wait-is-named", test_a_new_wait_is_named);
  g_test_add_func ("/cli/compare/gate-on-blocking", test_gate_on_blocking);
  g_test_add_func ("/cli/compare/repeat", test_repeat);
  g_test_add_func ("/cli/compare/repeat-keeps-whole-runs", test_repeat_keeps_whole_runs);
  g_test_add_func ("/cli/compare/repeat-on-a-running-process", test_repeat_on_a_running_process);
  g_test_add_func ("/cli/compare/wrong-usage", test_wrong_usage);
  return g_test_run ();
}
