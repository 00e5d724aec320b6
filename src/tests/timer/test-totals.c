/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "support/sp-test-recording.h"

/* The metric cpu adds up to the CPU time that the targets used, and gives it to the right code. */

#define KERNEL "(\\[kernel\\]|_\\[k\\])$"

static double
get_period_ms (void)
{
  g_autofree char *period =
      sp_test_output ("sysprof-cli dump c | sed -n 's/.*period-ns=\\([0-9]*\\).*/\\1/p'");

  return g_ascii_strtod (period, NULL) / 1e6;
}

static void
assert_total (const char *folded, double ms)
{
  g_test_message ("%s", folded);
  g_assert_cmpfloat_with_epsilon (weigh (folded, "") * get_period_ms (), ms, 0.05 * ms);
}

/* Records ./spender, checks the total against its own getrusage(), and returns the stacks. */
static char *
record_spender (const char *prefix, const char *options, const char *arguments)
{
  g_autofree char *out = sp_test_output (
      "rm -f c; %s sysprof-cli record -q -o c %s -- ./spender %s", prefix, options, arguments);
  char *folded = fold ();

  assert_total (folded, g_ascii_strtod (out, NULL));
  return folded;
}

static void
assert_near (const char *folded, const char *pattern, double share)
{
  g_assert_cmpfloat_with_epsilon (weigh (folded, pattern) / weigh (folded, ""), share, 0.05);
}

static void
test_system_calls (gconstpointer user)
{
  const char *prefix = prefix_for (user);
  g_autofree char *folded = NULL;

  if (prefix == NULL)
    return;

  folded = record_spender (prefix, "", "calls 2000");
  assert_near (folded, ";main;.*load;.*" KERNEL, 0.8);
  assert_near (folded, ";main;.*compute", 0.2);
}

/* The first screen divides the elapsed time, so that must agree with the CPU time. */
static void
test_running_time (gconstpointer user)
{
  static const char *const ways[] = { "short-turns 700", "long-turns 700" };
  const char *prefix = prefix_for (user);

  for (guint i = 0; prefix != NULL && i < G_N_ELEMENTS (ways); i++)
    {
      g_autofree char *cpu = record_spender (prefix, "", ways[i]);
      g_autofree char *running = sp_test_output (
          "sysprof-cli export c --format folded --metric wall | grep -v '\\[runnable\\]'");

      g_test_message ("%s", running);
      g_assert_cmpfloat_with_epsilon (weigh (running, ";read;") / weigh (running, ""),
                                      weigh (cpu, ";read;") / weigh (cpu, ""), 0.1);
    }
}

static void
test_page_faults (gconstpointer user)
{
  const char *prefix = prefix_for (user);
  g_autofree char *folded = NULL;

  if (prefix == NULL)
    return;

  folded = record_spender (prefix, "", "faults 2000");
  assert_near (folded, ";main;.*compute", 0.5);
  g_assert_cmpfloat (weigh (folded, ";touch;.*" KERNEL), >, 0.25 * weigh (folded, ""));
}

static void
test_short_processes (gconstpointer user)
{
  const char *prefix = prefix_for (user);
  g_autofree char *folded = NULL;

  if (prefix == NULL)
    return;

  folded = record_spender (prefix, "", "forks 10000");
  g_assert_cmpfloat (weigh (folded, "^spender;"), ==, weigh (folded, ""));
  sp_test_sh ("sysprof-cli report c --view processes --limit 0 --json |"
              "jq -e '[.. | .pid? // empty] | length > 100 and length == (unique | length)'");
}

static void
test_short_threads (gconstpointer user)
{
  const char *prefix = prefix_for (user);
  g_autofree char *folded = NULL;

  if (prefix == NULL)
    return;

  folded = record_spender (prefix, "", "threads 1500");
  assert_near (folded, ";main;spend_in_threads(;read_clock.*)?$", 0.5);
}

static void
test_sampling_outlasts_churn (gconstpointer user)
{
  const char *prefix = prefix_for (user);
  g_autofree char *folded = NULL;

  if (prefix == NULL)
    return;

  folded = record_spender (prefix, "", "churn 5000");
  g_assert_cmpfloat_with_epsilon (weigh (folded, ";compute") * get_period_ms (), 1000, 50);
  sp_test_sh ("sysprof-cli info c --json | jq -e '.lost == 0'");
}

static void
test_crowd (gconstpointer user)
{
  const char *prefix = prefix_for (user);
  g_autofree char *folded = NULL;

  if (prefix == NULL)
    return;

  folded = record_spender (prefix, "", "crowd 4000");
  assert_near (folded, ";heavy", 0.75);
  assert_near (folded, ";light", 0.25);
}

/* These see less, and say so in rows of their own. */
static void
test_named_sampler (gconstpointer options)
{
  g_autofree char *calls = record_spender (sp_test_unprivileged (), options, "calls 1000");
  g_autofree char *forks = record_spender (sp_test_unprivileged (), options, "forks 5000");

  g_assert_cmpfloat (weigh (calls, KERNEL), >, 0.7 * weigh (calls, ""));
  g_assert_cmpfloat (weigh (forks, "^spender;\\[not sampled\\]$"), >, 0.2 * weigh (forks, ""));
}

/* Each child's row lies under the program that it ran, not under the shell that started it. */
static void
test_rows_lie_under_their_process (gconstpointer options)
{
  g_autofree char *arguments = g_strconcat (
      options, " -- sh -c 'for i in $(seq 1000); do /bin/true; done; ./spender calls 50'", NULL);
  g_autofree char *folded = record (sp_test_unprivileged (), arguments);

  g_test_message ("%s", folded);
  g_assert_cmpfloat (weigh (folded, "^true;"), >, 0.4 * weigh (folded, ""));
}

static void
test_rows_are_in_every_export (void)
{
  static const char *const formats[] = { "svg", "speedscope", "chrome", "pprof", "syscap" };
  g_autofree char *folded =
      record_spender (sp_test_unprivileged (), "--sampler perf", "threads 500");
  g_autofree char *report = sp_test_output ("sysprof-cli report c; sysprof-cli info c");
  double n_unsampled = weigh (folded, ";\\[not sampled\\]$");

  g_assert_cmpfloat (n_unsampled, >, 100);
  sp_assert_contains (report, "[not sampled]");
  sp_assert_contains (report, "--authorize");

  for (guint i = 0; i < G_N_ELEMENTS (formats); i++)
    sp_test_sh ("sysprof-cli export c --format %s -o out.%s && zgrep -aqF '[not sampled]' out.%s ||"
                "[ %s = syscap ]",
                formats[i], formats[i], formats[i], formats[i]);

  for (guint i = 3; i < G_N_ELEMENTS (formats); i++)
    {
      g_autofree char *again =
          sp_test_output ("sysprof-cli export out.%s --format folded", formats[i]);

      g_assert_cmpfloat (weigh (again, "\\[not sampled\\]$") / weigh (again, ""), ==,
                         n_unsampled / weigh (folded, ""));
    }
}

/* What the process had used before is not the recording's. */
static void
test_attached_process (gconstpointer user)
{
  const char *prefix = prefix_for (user);
  g_autofree char *folded = NULL;
  g_autofree char *out = NULL;
  char *after;
  double before;

  if (prefix == NULL)
    return;

  out = sp_test_output (
      "rm -f c go; %s sh -c 'mkfifo go;"
      "  (./spender calls 300; echo > go; read line < go; exec ./spender threads 800) &"
      "  read line < go; sysprof-cli record -q -o c -p $! &"
      "  until [ -e c ]; do sleep 0.01; done; echo > go; wait'",
      prefix);
  folded = fold ();
  before = g_ascii_strtod (out, &after);
  assert_total (folded, g_ascii_strtod (strchr (after, '\n'), NULL) - before);
}

/* The kernel's ticks come every 4 ms or so, and the loop keeps time with them. */
static void
test_loop_in_step_with_the_ticks (gconstpointer frame_us)
{
  g_autofree char *arguments = g_strdup_printf (
      "-- ./frames %u %u wall", GPOINTER_TO_UINT (frame_us), 3000000 / GPOINTER_TO_UINT (frame_us));
  g_autofree char *folded = record (without_perf_event (), arguments);

  g_test_message ("%s", folded);
  sp_assert_share (weigh (folded, ";physics"), weigh (folded, ""), 0.3);
}

/* The timer is paused while a thread is sampled between the ticks, and must then run again. */
static void
test_phases (void)
{
  g_autofree char *folded = record_spender (without_perf_event (), "", "phases 2000");

  assert_near (folded, ";compute_without_calls", 0.5);
  assert_near (folded, ";make_calls", 0.5);
}

/* In a container that allows ptrace and little else. */
static void
test_known_shares (gconstpointer calls)
{
  g_autofree char *prefix =
      g_strdup_printf ("%s ./deny %s", sp_test_unprivileged (), (const char *) calls);
  g_autofree char *folded = record (prefix, "-- sh -c './shares 1200; true'");

  sp_test_sh ("sysprof-cli info c --json | jq -e '.sampler == \"timer\" and .truncated <= 2'");
  assert_total (folded, 1200);
  assert_near (folded, "^shares;.*;main;first;sixty", 0.6);
  assert_near (folded, "^shares;.*;main;second;thirty", 0.3);
}

static void
test_thread_names_follow_the_moment (void)
{
  g_autofree char *folded = NULL;

  sp_test_sh (
      "echo 'FRAME void early (void) { SPIN (300); } FRAME void late (void) { SPIN (300); }"
      "  void *run (void *x) { prctl (PR_SET_NAME, \"first\"); early ();"
      "    prctl (PR_SET_NAME, \"second\"); late (); return x; }"
      "  int main (void) { pthread_t t; pthread_create (&t, 0, run, 0); pthread_join (t, 0); }' |"
      "gcc -O2 -include \"$WORKLOADS/spin.h\" -include pthread.h -include sys/prctl.h"
      "  -o renamer -x c - && rm -f c && %s sysprof-cli record -q -o c -- ./renamer",
      without_perf_event ());
  folded = sp_test_output ("sysprof-cli export c --format folded --thread first");

  assert_samples_for (weigh (folded, ";early") * get_period_ms (), 300);
  g_assert_cmpfloat (weigh (folded, ";late"), ==, 0);
}

static void
test_first_screen_names_the_caller (void)
{
  g_autoptr (SpTestResult) result = sp_test_run (
      "rm -f c; %s sysprof-cli record -o c -- ./spender calls 600", without_perf_event ());

  g_test_message ("%s", result->err);
  g_assert_true (g_regex_match_simple (
      "went\n.*running in load.*, mostly in the kernel under \\w*read\n", result->err, 0, 0));
  sp_assert_lacks (result->err, "  ! ");
  sp_assert_lacks (result->err, "sysprof-cli:");
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  sp_test_sh ("for name in deny frames shares spender; do"
              "  gcc -O2 -D_GNU_SOURCE -DREAD_MIB=8 -o $name \"$WORKLOADS/$name.c\" || exit; done");

  add_for_each_default ("/totals/system-calls", test_system_calls);
  add_for_each_default ("/totals/page-faults", test_page_faults);
  add_for_each_default ("/totals/short-processes", test_short_processes);
  add_for_each_default ("/totals/short-threads", test_short_threads);
  add_for_each_default ("/totals/sampling-outlasts-churn", test_sampling_outlasts_churn);
  add_for_each_default ("/totals/running-time", test_running_time);
  add_for_each_default ("/totals/crowd", test_crowd);
  add_for_each_default ("/totals/attached-process", test_attached_process);
  g_test_add_data_func ("/totals/named-sampler/perf", "--sampler perf", test_named_sampler);
  g_test_add_data_func ("/totals/named-sampler/suspend", "--sampler suspend", test_named_sampler);
  g_test_add_data_func ("/totals/rows-lie-under-their-process/perf", "--sampler perf",
                        test_rows_lie_under_their_process);
  g_test_add_data_func ("/totals/rows-lie-under-their-process/timer", "--sampler timer",
                        test_rows_lie_under_their_process);
  g_test_add_func ("/totals/rows-are-in-every-export", test_rows_are_in_every_export);
  g_test_add_data_func ("/totals/loop-in-step/1-ms", GUINT_TO_POINTER (1000),
                        test_loop_in_step_with_the_ticks);
  g_test_add_data_func ("/totals/loop-in-step/4-ms", GUINT_TO_POINTER (4000),
                        test_loop_in_step_with_the_ticks);
  g_test_add_func ("/totals/phases", test_phases);
  g_test_add_data_func ("/totals/known-shares", "perf_event_open", test_known_shares);
  g_test_add_data_func ("/totals/needs-only-ptrace", "perf_event_open,process_vm_readv,pidfd_open",
                        test_known_shares);
  g_test_add_func ("/totals/thread-names-follow-the-moment", test_thread_names_follow_the_moment);
  g_test_add_func ("/totals/first-screen-names-the-caller", test_first_screen_names_the_caller);
  return g_test_run ();
}
