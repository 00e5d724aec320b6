/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "support/sp-test-recording.h"

static Job *
start_host (const char *prefix, const char *command)
{
  Job *host = job_start ("exec %s %s", prefix, command);

  job_ask (host, NULL);
  return host;
}

static void
assert_noticed_nothing (Job *host)
{
  g_autoptr (SpTestResult) result = NULL;

  wait_for ("grep -q 'TracerPid:.0$' /proc/%d/status", host->pid);
  kill (host->pid, SIGUSR1);
  result = job_finish (host);
  g_assert_cmpstr (result->err, ==, "");
  g_assert_cmpint (result->status, ==, 0);
}

static void
ask_for_leak (Job *host)
{
  kill (host->pid, SIGUSR2);
  job_ask (host, NULL);
}

/* Returns the notices. */
static char *
record_one_leak (const char *prefix, Job *host)
{
  g_autoptr (Job) recorder = recorder_start (prefix, "-q --memprof -p %d", host->pid);
  g_autoptr (SpTestResult) result = NULL;

  ask_for_leak (host);
  kill (recorder->pid, SIGTERM);
  result = job_finish (recorder);
  g_assert_cmpint (result->status, ==, 0);
  return g_steal_pointer (&result->err);
}

static void
assert_leak_is_recorded (const char *prefix, Job *host)
{
  g_autofree char *notices = record_one_leak (prefix, host);
  g_autofree char *folded = NULL;

  sp_assert_lacks (notices, "because");
  folded = sp_test_output ("sysprof-cli export c --format folded --metric leaked");
  g_assert_cmpfloat (weigh (folded, ";main;leak_on_request$"), ==, 1000);
}

static void
test_attaches_again (gconstpointer user)
{
  const char *prefix = prefix_for (user);
  g_autoptr (Job) host = NULL;

  if (prefix == NULL)
    return;

  host = start_host (prefix, "./host epoll");
  assert_leak_is_recorded (prefix, host);
  ask_for_leak (host);
  assert_leak_is_recorded (prefix, host);
  assert_noticed_nothing (host);
}

static void
test_is_not_noticed (gconstpointer command)
{
  for (guint with_timers = 0; with_timers < 2; with_timers++)
    {
      const char *prefix = with_timers ? without_perf_event () : "";
      g_autoptr (Job) host = start_host (prefix, command);

      assert_leak_is_recorded (prefix, host);
      assert_noticed_nothing (host);
    }
}

static void
test_recorder_is_killed (void)
{
  g_autoptr (Job) host = start_host ("", "./host churn");
  g_autoptr (Job) recorder = recorder_start ("", "-q --memprof -p %d", host->pid);

  ask_for_leak (host);
  g_clear_pointer (&recorder, job_free);
  ask_for_leak (host);
  assert_leak_is_recorded ("", host);
  assert_noticed_nothing (host);
}

/* The recorder in ./own has workloads/rude-module.c in place of its module. */
static void
test_tracer_is_killed (gconstpointer command)
{
  g_autoptr (Job) host = start_host ("", command);
  g_autofree char *notices = record_one_leak ("env LD_LIBRARY_PATH=$PWD/own", host);

  sp_assert_contains (notices, "sysprof-tracer has ended");
  assert_noticed_nothing (host);
}

static void
assert_refused (const char *prefix, const char *host_prefix, const char *command, const char *cause)
{
  g_autoptr (Job) host = start_host (host_prefix, command);
  g_autofree char *notices = record_one_leak (prefix, host);

  sp_assert_contains (notices, "are not recorded, because");
  sp_assert_contains (notices, cause);
  sp_test_sh ("sysprof-cli info c");
  assert_noticed_nothing (host);
}

static void
test_refusal_names_the_cause (void)
{
  sp_test_sh ("gcc -O2 -w -static -o static \"$WORKLOADS/host.c\" 2>/dev/null && musl-gcc -O2 -o "
              "musl \"$WORKLOADS/host.c\"");

  assert_refused ("", "", "./static suspend", "it is linked statically");
  assert_refused ("", "", "./musl suspend", "its C library is not glibc");
  assert_refused ("", "./deny bpf", "./host suspend", "it has a seccomp filter");
}

static void
test_module_is_out_of_reach (void)
{
  if (!sp_test_require_root ())
    return;

  assert_refused ("", "unshare -m",
                  "sh -c 'mount -t tmpfs none \"$BUILD_ROOT/src/preload\" && exec ./host suspend'",
                  "as in a container");

  sp_test_sh ("chmod 700 own");
  assert_refused ("env LD_LIBRARY_PATH=$PWD/own", sp_test_unprivileged (), "./host suspend",
                  "Permission denied");
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  sp_test_sh ("gcc -O2 -g -fno-builtin -o host \"$WORKLOADS/host.c\" && gcc -o deny "
              "\"$WORKLOADS/deny.c\" && mkdir own && "
              "gcc -shared -fPIC -o own/libsysprof-sp-memprof.so \"$WORKLOADS/rude-module.c\" && "
              "cp \"$BUILD_ROOT/src/libsysprof/libsysprof-sp-1.so.0\" "
              "\"$BUILD_ROOT/src/sysprof-tracer/sysprof-tracer\" own");

  add_for_each_default ("/attaching/attaches-again", test_attaches_again);
  g_test_add_data_func ("/attaching/is-not-noticed/registers", "./host registers",
                        test_is_not_noticed);
  g_test_add_data_func ("/attaching/is-not-noticed/churn", "./host churn", test_is_not_noticed);
  g_test_add_data_func ("/attaching/is-not-noticed/jemalloc",
                        "env LD_PRELOAD=libjemalloc.so.2 ./host churn", test_is_not_noticed);
  g_test_add_data_func ("/attaching/is-not-noticed/sleep", "./host sleep", test_is_not_noticed);
  g_test_add_data_func ("/attaching/is-not-noticed/suspend", "./host suspend", test_is_not_noticed);
  g_test_add_func ("/attaching/recorder-is-killed", test_recorder_is_killed);
  g_test_add_data_func ("/attaching/tracer-is-killed/registers", "./host registers",
                        test_tracer_is_killed);
  g_test_add_data_func ("/attaching/tracer-is-killed/epoll", "./host epoll", test_tracer_is_killed);
  g_test_add_data_func ("/attaching/tracer-is-killed/sleep", "./host sleep", test_tracer_is_killed);
  g_test_add_func ("/attaching/refusal-names-the-cause", test_refusal_names_the_cause);
  g_test_add_func ("/attaching/module-is-out-of-reach", test_module_is_out_of_reach);
  return g_test_run ();
}
