/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "base/sp-capture-boxed.h"
#include "cli-fixture.h"

#define MS G_GINT64_CONSTANT (1000000)

/* A capture with a sample each millisecond, first in `parse` and then in `draw`. It says that it
 * lasted @elapsed_ms. @ending is "exit" or "cut".
 */
static void
write_run (const char *path, int parse_ms, int draw_ms, int elapsed_ms, const char *ending)
{
  static gint64 serial;
  g_autoptr (SpCaptureWriter) writer = sp_capture_writer_new (path);
  g_autofree char *run =
      g_strdup_printf ("%" G_GINT64_FORMAT " %s", elapsed_ms * MS + ++serial, ending);
  uint64_t root = sp_capture_writer_add_jitmap (writer, "main");
  uint64_t parse = sp_capture_writer_add_jitmap (writer, "parse");
  uint64_t draw = sp_capture_writer_add_jitmap (writer, "draw");
  gint64 start = serial * 100000 * MS;

  sp_capture_writer_set_time_range (writer, start, start + elapsed_ms * MS);
  sp_capture_writer_add_metadata (writer, start, -1, -1, "sp.recording.1",
                                  "event=cpu-clock\nperiod-ns=1000000\n");
  sp_capture_writer_add_metadata (writer, start, -1, -1, "sp.run.1", run);
  sp_capture_writer_add_process (writer, start, -1, 10, "app");
  for (int i = 0; i < parse_ms + draw_ms; i++)
    sp_capture_writer_add_sample (writer, start + i * MS, 0, 10, 10,
                                  (uint64_t[]){ i < parse_ms ? parse : draw, root }, 2);
  sp_capture_writer_add_metadata (writer, start + elapsed_ms * MS, -1, -1, "sp.totals.1", "");
  g_assert_true (sp_capture_writer_flush (writer));
}

static void
write_command (const char *path, int parse_ms, int draw_ms)
{
  write_run (path, parse_ms, draw_ms, parse_ms + draw_ms, "exit");
}

/* Writes PREFIX0 to PREFIX5, in which `draw` goes from @draw_ms up in steps of @step_ms. */
static void
write_commands (const char *prefix, int draw_ms, int step_ms)
{
  for (int i = 0; i < 6; i++)
    {
      g_autofree char *path = g_strdup_printf ("%s%d", prefix, i);

      write_command (path, 1000, draw_ms + i * step_ms);
    }
}

static void
assert_diff (const char *arguments, int status, const char *shown)
{
  g_autoptr (SpTestResult) result = sp_test_run ("sysprof-cli diff %s", arguments);

  sp_assert_contains (result->out, shown);
  g_assert_cmpint (result->status, ==, status);
}

static void
test_whole_commands_by_absolute_cost (void)
{
  write_command ("base", 1600, 400);
  write_command ("twice", 3200, 800);
  fixture_assert_output ("diff base twice | head -n 6",
                         "CPU time 2.00 s to 4.00 s, +100% (+90 to +110); elapsed +100%\n"
                         "\n"
                         "Changes in self:\n"
                         " Change            Interval  Before   After  Module  Function\n"
                         "+1.60 s  +1.35 s to +1.85 s  1.60 s  3.20 s  [jit]   parse\n"
                         "+400 ms  +259 ms to +542 ms  400 ms  800 ms  [jit]   draw\n");
  assert_diff ("base twice", 0, "With one run a side, the variation between runs is unknown");
  assert_diff ("base twice", 0, "a margin of 10% of each cost");
  assert_diff ("base twice", 0, "`record --repeat 10`");
  assert_diff ("base twice --normalize total --fail-above 2", 0, "None of 3 functions changed");
  assert_diff ("base base", 0, "compared with itself");
}

static void
test_gate (void)
{
  write_command ("base", 1600, 400);
  write_command ("same", 1650, 390);
  write_command ("twice", 3200, 800);
  write_command ("faster", 340, 400);
  write_command ("shifted", 1200, 800);
  write_command ("traded", 340, 800);

  assert_diff ("base same --fail-above 2", 0, "within noise");
  assert_diff ("base twice --fail-above 2", 3, "+100%");
  assert_diff ("base twice --fail-above 100", 0, "+100%");
  assert_diff ("base faster --fail-above 2", 0, "1 of 3 functions changed");

  /* A function's rise counts as a part of the earlier total, and only if the total did not fall. */
  assert_diff ("base shifted --fail-above 19", 3, "+400 ms");
  assert_diff ("base shifted --fail-above 20", 0, "+400 ms");
  assert_diff ("base traded --fail-above 2", 0, "+400 ms");
}

static void
test_cut_recordings_by_the_second (void)
{
  write_run ("short", 800, 200, 2000, "cut");
  write_run ("long", 2400, 600, 6000, "cut");
  write_run ("busy", 800, 800, 2000, "cut");
  write_command ("whole", 800, 200);

  assert_diff ("short long --fail-above 2", 0, "CPU time per second 500 ms to 500 ms, ");
  assert_diff ("long busy --fail-above 2", 3, "CPU time per second 500 ms to 800 ms, +60% ");
  assert_diff ("short whole", 0, "CPU time per second 500 ms to 1.00 s");
  assert_diff ("whole whole --time 0..0.5", 0, "CPU time per second");
}

static void
test_exports_keep_the_kind_of_run (void)
{
  write_command ("base", 1600, 400);
  write_command ("twice", 3200, 800);
  sp_test_sh ("for f in base twice; do sysprof-cli export $f -o $f.pb.gz &&"
              " sysprof-cli export $f --focus draw -o $f.syscap || exit; done;"
              "sysprof-cli merge -o both base.pb.gz twice.pb.gz");

  assert_diff ("base.pb.gz twice.pb.gz --fail-above 2", 3, "CPU time 2.00 s to 4.00 s");
  assert_diff ("base.syscap twice.syscap --fail-above 2", 3, "CPU time 400 ms to 800 ms");
  assert_diff ("base both", 0, "6,000 samples (6.00 s) in 2 runs");
}

/* The means are the same in both comparisons. */
static void
test_intervals_include_variation (void)
{
  write_commands ("steady", 1000, 0);
  write_commands ("slower", 1300, 0);
  write_commands ("erratic", 550, 300);

  assert_diff ("steady? --vs slower? --fail-above 2", 3, "CPU time 2.00 s to 2.30 s, +15% ");
  assert_diff ("steady? --vs erratic? --fail-above 2", 0, "CPU time 2.00 s to 2.30 s, +15% ");
}

static void
test_merge_keeps_runs_apart (void)
{
  write_commands ("old", 1000, 7);
  write_commands ("new", 1300, 11);
  sp_test_sh ("sysprof-cli merge -o half old0 old1 old2 && sysprof-cli merge -o old half old[345]"
              " && sysprof-cli merge -o new new? && sysprof-cli symbolize new -o new");
  sp_test_sh ("sysprof-cli diff old? --vs new? --json | jq .total,.elapsed,.functions > apart &&"
              "sysprof-cli diff old new --json | jq .total,.elapsed,.functions | diff apart -");

  /* A run that is given twice is no evidence that runs agree. */
  assert_diff ("old old0 half --vs new", 0, "in 6 runs\nAfter");
  assert_diff ("app.folded app.folded --vs app.folded", 0, "1,000 samples in 1 run\nAfter");
}

static void
test_shares_where_nothing_else_is_known (void)
{
  g_autoptr (SpTestResult) failed = NULL;

  fixture_write ("slow.folded", "main;parse;scan 1000\nmain;draw 800\nmain 200\n");
  fixture_assert_output ("diff app.folded slow.folded | head -n 5",
                         "Total 1,000 samples to 2,000 samples; only shares are compared\n"
                         "\n"
                         "Changes in self:\n"
                         "Points       Interval  Before  After  Function\n"
                         " +10.0  +2.2 to +17.6   30.0%  40.0%  draw\n");
  fixture_assert_list ("diff app.folded slow.folded --json --normalize none -n 1", "functions",
                       "name", "draw\n");

  failed = sp_test_run (
      "sysprof-cli diff app.folded slow.folded --fail-above 9.5 --json --svg diff.svg");
  g_assert_cmpint (failed->status, ==, 3);
  sp_assert_contains (failed->err, "draw rose by 10.00 points");
  sp_assert_contains (
      failed->out,
      "\"name\": \"draw\", \"module\": \"\", \"failed\": true, \"self\": {\"before\": 300, "
      "\"after\": 800, \"before_percent\": 30, \"after_percent\": 40, \"points\": 10,");
  sp_test_sh ("grep -q '<svg' diff.svg");
}

/* Each stack was seen a few times, and each time stands for about a million cycles. */
static void
test_cycles_are_not_observations (void)
{
  sp_test_sh ("fold () { for i in $(seq 20); do echo \"main;f$i $((1000003 + i))\"; done;"
              " echo \"main;hot $(($1 * 1000033))\"; };"
              "fold 10 > a.folded; fold 20 > b.folded; fold 400 > c.folded");
  assert_diff ("a.folded b.folded --fail-above 0", 0, "do not seem to be counts of samples");
  assert_diff ("a.folded c.folded --fail-above 0", 3, "  hot\n");
}

static void
test_markdown (void)
{
  write_command ("base", 1600, 400);
  write_command ("slow", 1600, 1400);
  assert_diff ("base slow --markdown --fail-above 2", 3, "**CPU time 2.00 s to 3.00 s, +50% (");
  assert_diff ("base slow --markdown --fail-above 2", 3, "\n❌ Failed");
  assert_diff ("base slow --markdown --fail-above 60", 0, "\n✅ Passed");
  assert_diff ("base slow --markdown", 0, " | 400 ms | 1.40 s |\n");

  fixture_write ("evil.folded", "main;parse;scan 600\nmain;draw 300\nmain;a|`<b>@x 9000\n");
  assert_diff ("app.folded evil.folded --markdown", 0,
               "| <code>a&#124;&#96;&#60;b&#62;&#64;x</code> |");
}

static void
test_moves_are_shown (void)
{
  fixture_write ("renamed.folded", "main;parse;lex 600\nmain;draw 300\nmain 100\n");
  assert_diff ("app.folded renamed.folded --fail-above 2", 0, "60.0%  scan  to a new name  lex\n");
  fixture_assert_list ("diff app.folded renamed.folded --json", "moves", "from to kind points",
                       "scan lex renamed 60\n");
}

static void
test_wrong_usage (void)
{
  fixture_assert_fails ("diff app.folded app.folded app.folded", 2, "put --vs between the sides");
  fixture_assert_fails ("diff app.folded app.folded --vs", 2, "needs a file on each side");
  fixture_assert_fails ("diff app.folded --vs app.folded --vs app.folded", 2, "only once");
  fixture_assert_fails ("diff app.folded app.folded --json --markdown", 2, "cannot both write");
}

static void
test_passes_what_is_small_or_unsure (void)
{
  g_autofree char *text = NULL;

  fixture_write ("more.folded", "main;parse;scan 5000\nmain;draw 4000\nmain 1000\n");
  fixture_write ("few.folded", "main;parse;scan 5\nmain;draw 5\n");
  sp_test_sh ("sysprof-cli diff app.folded more.folded --fail-above 10");
  text = sp_test_output ("sysprof-cli diff app.folded few.folded --fail-above 0 --all");
  sp_assert_contains (text, "None of 4 functions changed");
  sp_assert_contains (text, " +20.0  ");
  fixture_assert_fails ("diff app.syscap app.syscap --pid 99", 1, "nothing that matches the query");
}

static void
test_points_out_settings (void)
{
  g_autoptr (SpTestResult) result =
      sp_test_run ("sed s/event=cpu-clock/event=cs-switch/ app.syscap > other.syscap && "
                   "sysprof-cli diff app.syscap other.syscap");

  g_assert_cmpint (result->status, ==, 0);
  sp_assert_contains (result->err, "one with event=cpu-clock, the other with event=cs-switch");
}

/* A single allocation is no sampling noise, and a program without leaks can be compared. */
static void
test_leaks (void)
{
  static const struct
  {
    const char *arguments;
    int status;
    const char *shown;
  } cases[] = {
    { "100 200", 3, "Leaked 100 B to 200 B, +100%\n" },
    { "200 100", 0, "Leaked 200 B to 100 B, -50%\n" },
    { "100 200 --normalize total", 0, "None of" },
    { "100 100", 0, "Leaked 100 B to 100 B, unchanged\n" },
    { "0 100", 3, "Leaked 0 to 100 B, all new\n" },
    { "100 0", 0, "Leaked 100 B to 0, -100%\n" },
    { "0 0", 0, "None of 0" },
    { "100 200 --focus nothing", 1, "" },
  };

  fixture_write ("leak.c", "#include <stdlib.h>\n"
                           "int main (int c, char **v) { return !malloc (atoi (v[1])); }\n");
  sp_test_sh ("gcc -o leak leak.c && for n in 0 100 200; do "
              "sysprof-cli record -q --memprof -o $n -- ./leak $n || exit; done");

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (SpTestResult) result = sp_test_run (
          "sysprof-cli diff %s --metric leaked --fail-above 1 --svg leaks.svg", cases[i].arguments);

      g_assert_cmpint (result->status, ==, cases[i].status);
      sp_assert_contains (result->out, cases[i].shown);
      sp_test_sh ("xmllint --noout leaks.svg && ! grep -Eq '[^a-z](nan|inf)[^a-z]' leaks.svg");
    }
}

int
main (int argc, char **argv)
{
  fixture_init (&argc, &argv);
  g_test_add_func ("/cli/diff/whole-commands-by-absolute-cost",
                   test_whole_commands_by_absolute_cost);
  g_test_add_func ("/cli/diff/gate", test_gate);
  g_test_add_func ("/cli/diff/cut-recordings-by-the-second", test_cut_recordings_by_the_second);
  g_test_add_func ("/cli/diff/exports-keep-the-kind-of-run", test_exports_keep_the_kind_of_run);
  g_test_add_func ("/cli/diff/intervals-include-variation", test_intervals_include_variation);
  g_test_add_func ("/cli/diff/merge-keeps-runs-apart", test_merge_keeps_runs_apart);
  g_test_add_func ("/cli/diff/shares-where-nothing-else-is-known",
                   test_shares_where_nothing_else_is_known);
  g_test_add_func ("/cli/diff/cycles-are-not-observations", test_cycles_are_not_observations);
  g_test_add_func ("/cli/diff/markdown", test_markdown);
  g_test_add_func ("/cli/diff/moves-are-shown", test_moves_are_shown);
  g_test_add_func ("/cli/diff/wrong-usage", test_wrong_usage);
  g_test_add_func ("/cli/diff/passes-what-is-small-or-unsure", test_passes_what_is_small_or_unsure);
  g_test_add_func ("/cli/diff/points-out-settings", test_points_out_settings);
  g_test_add_func ("/cli/diff/leaks", test_leaks);
  return g_test_run ();
}
