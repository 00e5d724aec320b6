/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <signal.h>

#include "support/sp-test-recording.h"

/* Whatever becomes of the recorder or its tracer, the target goes on as if nothing had happened. */

static void
assert_left_alone (GPid pid)
{
  wait_for ("! grep -qsE '^(State:.[tT]|TracerPid:.[1-9])' /proc/%d/task/*/status", pid);
}

static void
assert_no_timers (GPid pid)
{
  g_autofree char *timers = sp_test_output ("cat /proc/%d/timers", pid);

  g_assert_cmpstr (timers, ==, "");
}

static GPid
find_tracer (GPid pid)
{
  g_autofree char *number = sp_test_output ("sed -n 's/^TracerPid://p' /proc/%d/status", pid);
  GPid tracer = (GPid) g_ascii_strtoll (number, NULL, 10);

  g_assert_cmpint (tracer, >, 0);
  return tracer;
}

/* Returns once the threads of @pid have their timers. */
static Job *
attach (GPid pid)
{
  Job *recorder = recorder_start ("", "--sampler timer -p %d", pid);

  wait_for ("grep -q ID /proc/%d/timers", pid);
  return recorder;
}

static void
end_recorder (Job *recorder, int number)
{
  kill (recorder->pid, number);
  sp_test_result_free (job_finish (recorder));
}

static void
test_leaves_nothing_behind (gconstpointer number)
{
  g_autoptr (Job) job = job_start ("./puppet; exit");
  GPid pid = job_ask (job, NULL);
  g_autoptr (Job) recorder = attach (pid);

  job_ask (job, "threads 30");
  end_recorder (recorder, GPOINTER_TO_INT (number));
  assert_left_alone (pid);
  assert_no_timers (pid);
  job_ask (job, "after 30");
}

/* Attaching has cut the wait short and resumed it, and it goes on beyond the recording. */
static void
test_leaves_a_resumed_wait (void)
{
  g_autoptr (Job) job = job_start ("exec ./waits forever");
  GPid pid = job_ask (job, NULL);
  g_autoptr (Job) recorder = attach (pid);

  end_recorder (recorder, SIGTERM);
  assert_left_alone (pid);
  assert_no_timers (pid);
}

/* This process is the parent, and GLib waits for its children through a pidfd. */
static void
test_parent_gets_the_exit_status (void)
{
  for (guint i = 0; i < 10; i++)
    {
      g_autoptr (Job) job = job_start ("exec ./waits forever");
      g_autoptr (Job) recorder = attach (job_ask (job, NULL));
      g_autoptr (SpTestResult) end = NULL;

      kill (job->pid, SIGTERM);
      end = job_finish (job);
      g_assert_cmpint (end->status, ==, 128 + SIGTERM);
      sp_test_result_free (job_finish (recorder));
    }
}

static void
test_stopped_recorder_holds_nobody_up (void)
{
  g_autoptr (Job) job = job_start ("./puppet; exit");
  GPid pid = job_ask (job, NULL);
  g_autoptr (Job) recorder = attach (pid);
  g_autofree char *folded = NULL;

  job_suspend (recorder);
  job_ask (job, "fork 100");
  job_ask (job, "after 400");
  kill (recorder->pid, SIGCONT);
  end_recorder (recorder, SIGTERM);

  folded = fold ();
  assert_samples_for (4 * weigh (folded, ";main;after_spin"), 400);
}

static void
test_recording_goes_on_without_its_tracer (void)
{
  g_autoptr (Job) job = job_start ("./puppet; exit");
  GPid pid = job_ask (job, NULL);
  g_autoptr (Job) recorder = attach (pid);
  g_autoptr (SpTestResult) result = NULL;
  g_autofree char *folded = NULL;

  kill (find_tracer (pid), SIGKILL);
  assert_left_alone (pid);
  job_ask (job, "after 400");

  kill (recorder->pid, SIGTERM);
  result = job_finish (recorder);
  folded = fold ();
  sp_assert_contains (result->err, "the rest of the CPU time is not sampled");
  assert_samples_for (4 * weigh (folded, "^puppet;\\[not sampled\\]$"), 400);
}

static void
test_timers_of_a_killed_tracer_go (void)
{
  g_autoptr (Job) job = job_start ("./puppet; exit");
  GPid pid = job_ask (job, NULL);
  g_autoptr (Job) first = attach (pid);
  g_autoptr (Job) second = NULL;

  kill (find_tracer (pid), SIGKILL);
  end_recorder (first, SIGKILL);
  assert_left_alone (pid);

  second = attach (pid);
  job_ask (job, "after 50");
  wait_for ("[ $(grep -c ^ID /proc/%d/timers) = $(ls /proc/%d/task | wc -l) ]", pid, pid);
  end_recorder (second, SIGTERM);
  assert_no_timers (pid);
}

/* The target starts threads all the time, so some are running the stub when the tracer dies. */
static void
test_killed_tracer_loses_no_signal (void)
{
  g_autoptr (Job) job = job_start ("./restless; exit");
  GPid pid = job_ask (job, NULL);
  g_autofree char *counts = NULL;
  guint n_signals = 0;

  for (guint i = 0; i < 40; i++)
    {
      g_autoptr (Job) recorder = attach (pid);
      GPid tracer = find_tracer (pid);

      for (guint n = g_test_rand_int_range (10, 100); n > 0; n--, g_usleep (20))
        n_signals += sigqueue (pid, SIGRTMIN, (union sigval){ 0 }) == 0;

      kill (i % 2 ? tracer : recorder->pid, SIGKILL);
      end_recorder (recorder, SIGKILL);
      assert_left_alone (pid);
    }

  sp_test_result_free (job_finish (job));
  counts = g_data_input_stream_read_line (job->out, NULL, NULL, NULL);
  g_assert_nonnull (counts);
  g_assert_cmpuint (g_ascii_strtoull (counts, NULL, 10), ==, n_signals);
}

static void
test_job_control_still_works (void)
{
  g_autoptr (Job) job = job_start ("./restless; exit");
  GPid pid = job_ask (job, NULL);
  g_autoptr (Job) recorder = attach (pid);

  for (guint i = 0; i < 20; i++)
    {
      kill (pid, SIGSTOP);
      wait_for ("! grep -sL '^State:.[tT]' /proc/%d/task/*/status | grep -q .", pid);
      kill (pid, SIGCONT);
      wait_for ("grep -q '^State:.S' /proc/%d/status", pid);
    }

  /* The tracer waits for a stopped process to go on, to take its timers away. */
  kill (pid, SIGSTOP);
  wait_for ("! grep -sL '^State:.[tT]' /proc/%d/task/*/status | grep -q .", pid);
  end_recorder (recorder, SIGTERM);
  sp_test_sh ("! grep -L '^State:.[tT]' /proc/%d/task/*/status | grep .", pid);
  kill (pid, SIGCONT);
  assert_left_alone (pid);
  assert_no_timers (pid);
}

/* The recorder leads a group of its own with a parent outside, or the kernel would not stop it. */
static void
test_ctrl_z_on_suspend_sampler (void)
{
  g_autoptr (Job) job = job_start ("./restless; exit");
  GPid pid = job_ask (job, NULL);
  g_autoptr (Job) recorder = recorder_start ("./own-group", "--sampler suspend -F 5000 -p %d", pid);

  for (guint i = 0; i < 100; i++)
    {
      kill (recorder->pid, SIGTSTP);
      wait_for ("! grep -sL '^State:.T' /proc/%d/task/*/status | grep -q .", recorder->pid);
      sp_test_sh ("! grep -s '^State:.t' /proc/%d/task/*/status", pid);
      kill (recorder->pid, SIGCONT);
      wait_for ("! grep -qs '^State:.T' /proc/%d/task/*/status", recorder->pid);
    }

  end_recorder (recorder, SIGTERM);
  g_assert_cmpint (count ("stop_median_ns"), >, 0);
}

static void
test_exited_process_is_not_called_privileged (gconstpointer sampler)
{
  g_autoptr (SpTestResult) result =
      sp_test_run ("rm -f c; %s sysprof-cli record -q -o c --sampler %s --off-cpu --"
                   "  sh -c 'for i in $(seq 300); do ./shares 2; done'",
                   sp_test_unprivileged (), (const char *) sampler);

  g_assert_cmpint (result->status, ==, 0);
  sp_assert_lacks (result->err, "privileged");
  sp_assert_lacks (result->err, "may not be traced");
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  sp_test_sh (
      "for name in puppet restless shares waits; do"
      "  gcc -O2 -D_GNU_SOURCE -o $name \"$WORKLOADS/$name.c\" || exit; done;"
      "echo 'int main (int n, char **argv) { setpgid (0, 0); execvp (argv[1], argv + 1); }' |"
      "gcc -include unistd.h -o own-group -x c -");

  g_test_add_data_func ("/fates/stop-leaves-nothing-behind", GINT_TO_POINTER (SIGTERM),
                        test_leaves_nothing_behind);
  g_test_add_data_func ("/fates/killed-recorder-leaves-nothing-behind", GINT_TO_POINTER (SIGKILL),
                        test_leaves_nothing_behind);
  g_test_add_func ("/fates/stopped-recorder-holds-nobody-up",
                   test_stopped_recorder_holds_nobody_up);
  g_test_add_func ("/fates/recording-goes-on-without-its-tracer",
                   test_recording_goes_on_without_its_tracer);
  g_test_add_func ("/fates/timers-of-a-killed-tracer-go", test_timers_of_a_killed_tracer_go);
  g_test_add_func ("/fates/killed-tracer-loses-no-signal", test_killed_tracer_loses_no_signal);
  g_test_add_func ("/fates/leaves-a-resumed-wait", test_leaves_a_resumed_wait);
  g_test_add_func ("/fates/parent-gets-the-exit-status", test_parent_gets_the_exit_status);
  g_test_add_func ("/fates/job-control-still-works", test_job_control_still_works);
  g_test_add_func ("/fates/ctrl-z-on-suspend-sampler", test_ctrl_z_on_suspend_sampler);
  g_test_add_data_func ("/fates/exited-process/suspend", "suspend",
                        test_exited_process_is_not_called_privileged);
  g_test_add_data_func ("/fates/exited-process/timer", "timer",
                        test_exited_process_is_not_called_privileged);
  g_test_add_data_func ("/fates/exited-process/perf", "perf",
                        test_exited_process_is_not_called_privileged);
  return g_test_run ();
}
