/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <signal.h>
#include <sys/ptrace.h>
#include <sysprof.h>

#include "support/sp-test-recording.h"

#define N_CYCLES 200

/* As `nobody`, in a container that denies @calls. LeakSanitizer would need ptrace. */
static char *
confined (const char *calls)
{
  return g_strdup_printf ("%s %s ./deny %s", sp_test_unprivileged (),
                          strstr (calls, "ptrace") != NULL ? "ASAN_OPTIONS=detect_leaks=0" : "",
                          calls);
}

static void
assert_shares (const char *folded, double ms)
{
  double total = weigh (folded, "");

  g_test_message ("%s", folded);
  assert_samples_for (total, ms);
  sp_assert_share (weigh (folded, ";main;first;sixty"), total, 0.6);
  sp_assert_share (weigh (folded, ";main;second;thirty"), total, 0.3);
  sp_assert_share (weigh (folded, ";main;second;ten"), total, 0.1);
}

static void
test_known_shares (gconstpointer calls)
{
  g_autofree char *prefix = confined (calls);
  g_autoptr (SpTestResult) result = sp_test_run (
      "rm -f c; %s sysprof-cli record -o c --sampler suspend -- sh -c './shares 600; exit 7'",
      prefix);
  g_autofree char *folded = fold ();

  g_assert_cmpint (result->status, ==, 7);
  sp_assert_contains (result->err, "(median)");
  sp_test_sh ("sysprof-cli info c --json | jq -e '.sampler == \"suspend\"'");

  assert_shares (folded, 600);
  g_assert_cmpint (count ("truncated"), <=, 2);
  g_assert_cmpint (count ("stop_median_ns"), >, 0);
  g_assert_cmpint (count ("stop_max_ns"), >=, count ("stop_median_ns"));
}

static void
test_follows_threads_and_children (void)
{
  g_autofree char *prefix = confined ("perf_event_open");
  g_autofree char *folded = NULL;

  sp_test_sh (
      "rm -f c; cp puppet renamed; printf 'threads 100\\nfork 200\\nexec ./renamed\\n' > orders &&"
      "%s sysprof-cli record -q -o c --sampler suspend -- sh -c './puppet < orders; ./shares 200' "
      "&& rm renamed",
      prefix);
  folded = fold ();
  g_test_message ("%s", folded);

  assert_samples_for (weigh (folded, "^puppet;.*start_thread"), 300);
  assert_samples_for (weigh (folded, "^puppet;.*;main;"), 200);
  assert_samples_for (weigh (folded, "^shares;.*;main;"), 200);
}

static void
test_frame_pointers (gconstpointer options)
{
  g_autofree char *folded = NULL;

  sp_test_sh ("gcc %s -O0 -o shares-fp \"$WORKLOADS/shares.c\"", (const char *) options);
  folded = record (sp_test_unprivileged (), "--sampler suspend --unwind fp -- ./shares-fp 300");
  assert_shares (folded, 300);
}

static void
test_library_that_is_replaced (void)
{
  g_autofree char *folded = NULL;

  sp_test_sh (
      "for name in early late; do echo \"FRAME void $name (void) { SPIN (MS); }"
      "  __attribute__ ((constructor)) FRAME void run (void) { $name (); }\" > $name.c; done &&"
      "gcc -O2 -shared -fPIC -include \"$WORKLOADS/spin.h\" -DMS=150 -o early.so early.c &&"
      "gcc -O2 -shared -fPIC -include \"$WORKLOADS/spin.h\" -DMS=300 -o late.so late.c &&"
      "echo 'int main (void) { dlclose (dlopen (\"./early.so\", 2)); dlopen (\"./late.so\", 2); }' "
      "|"
      "gcc -O2 -include dlfcn.h -o host -x c -");
  folded = record (sp_test_unprivileged (), "--sampler suspend -- ./host");

  assert_samples_for (weigh (folded, ";early"), 150);
  assert_samples_for (weigh (folded, ";late"), 300);
}

static void
test_system_calls_get_their_share (void)
{
  g_autofree char *spinning =
      record (sp_test_unprivileged (), "--sampler suspend -- ./shares 2400");
  g_autofree char *copying =
      record (sp_test_unprivileged (),
              "--sampler suspend -- dd if=/dev/urandom of=/dev/null bs=4k count=30k");

  g_assert_cmpfloat (weigh (spinning, "clock_gettime"), <, 0.06 * weigh (spinning, ""));
  g_assert_cmpfloat (weigh (copying, "(read|write)(;\\[kernel\\])?$"), >,
                     0.75 * weigh (copying, ""));
}

static void
test_both_denied (void)
{
  g_autofree char *prefix = confined ("perf_event_open,ptrace");
  g_autoptr (SpTestResult) result =
      sp_test_run ("rm -f c; %s sysprof-cli record -o c -- touch ran", prefix);

  g_assert_cmpint (result->status, ==, 125);
  sp_assert_contains (result->err, "perf_event_open is denied here, and the timer sampler cannot");
  sp_assert_contains (result->err, "SYS_PTRACE");
  g_assert_false (g_file_test ("ran", G_FILE_TEST_EXISTS));
}

static void
test_debugger_is_attached (void)
{
  g_autoptr (Job) job = job_start ("exec ./puppet");
  GPid pid = job_ask (job, NULL);
  g_autoptr (SpTestResult) result = NULL;

  g_assert_no_errno (ptrace (PTRACE_SEIZE, pid, 0, 0));
  result = sp_test_run ("sysprof-cli record -f -o c --sampler suspend -p %d", pid);
  g_assert_cmpint (result->status, ==, 125);
  sp_assert_contains (result->err, "a debugger or another recording is attached");
}

static void
test_needs_a_clock (void)
{
  g_autoptr (SpTestResult) result =
      sp_test_run ("sysprof-cli record -f -o c --sampler suspend --event page-faults -- true");

  g_assert_cmpint (result->status, ==, 125);
  sp_assert_contains (result->err, "need the sampler perf");
}

static void
assert_untouched (GPid pid)
{
  wait_for ("! grep -qsE '^(State:.[tT]|TracerPid:.[1-9])' /proc/%d/task/*/status", pid);
}

static char *
read_counts (Job *job)
{
  sp_test_result_free (job_finish (job));
  return g_data_input_stream_read_line (job->out, NULL, NULL, NULL);
}

static void
assert_counts (Job *job, guint n_signals)
{
  g_autofree char *counts = read_counts (job);
  g_autofree char *expected = g_strdup_printf ("%u 0", n_signals);

  g_assert_cmpstr (counts, ==, expected);
}

static guint
signal_for (GPid pid, guint ms)
{
  gint64 end = g_get_monotonic_time () + 1000 * (gint64) ms;
  guint n_sent = 0;

  for (; g_get_monotonic_time () < end; g_usleep (20))
    {
      n_sent += sigqueue (pid, SIGRTMIN, (union sigval){ 0 }) == 0;
      g_main_context_iteration (NULL, FALSE);
    }

  return n_sent;
}

static SpProfiler *
start_profiler (GPid pid)
{
  g_autoptr (SpSource) source = g_object_new (SP_TYPE_SUSPEND_SOURCE, "frequency", 5000, NULL);
  SpProfiler *profiler = sp_local_profiler_new ();

  sp_profiler_set_whole_system (profiler, FALSE);
  sp_profiler_add_source (profiler, source);
  sp_profiler_add_pid (profiler, pid);
  sp_profiler_start (profiler);
  while (!sp_profiler_get_is_running (profiler))
    g_main_context_iteration (NULL, TRUE);

  return profiler;
}

static guint64
stop_profiler (SpProfiler *profiler)
{
  sp_profiler_stop (profiler);
  while (!sp_profiler_get_is_mutable (profiler))
    g_main_context_iteration (NULL, TRUE);

  return sp_local_profiler_get_n_samples (SP_LOCAL_PROFILER (profiler));
}

static void
test_cycles_lose_no_signal (void)
{
  g_autoptr (Job) job = job_start ("./restless; exit");
  GPid pid = job_ask (job, NULL);
  guint64 n_samples = 0;
  guint n_signals = 0;

  for (guint i = 0; i < N_CYCLES; i++)
    {
      g_autoptr (SpProfiler) profiler = start_profiler (pid);

      n_signals += signal_for (pid, 5);
      n_samples += stop_profiler (profiler);
    }

  g_assert_cmpuint (n_samples, >, N_CYCLES);
  assert_untouched (pid);
  assert_counts (job, n_signals);
}

static void
test_killed_sampler_loses_no_signal (void)
{
  g_autoptr (Job) job = job_start ("./restless; exit");
  GPid pid = job_ask (job, NULL);
  g_autofree char *counts = NULL;
  guint n_signals = 0;

  for (guint i = 0; i < 40; i++)
    {
      g_autoptr (Job) recorder = recorder_start ("", "--sampler suspend -F 5000 -p %d", pid);

      n_signals += signal_for (pid, g_test_rand_int_range (2, 12));
      kill (recorder->pid, SIGKILL);
      sp_test_result_free (job_finish (recorder));
      assert_untouched (pid);
    }

  /* A sampler that dies in a stop cannot have the interrupted call restarted. */
  counts = read_counts (job);
  g_assert_cmpuint (g_ascii_strtoull (counts, NULL, 10), ==, n_signals);
}

static void
test_stopped_child_stays_stopped (void)
{
  g_autoptr (Job) job = job_start ("./restless; exit");
  GPid pid = job_ask (job, NULL);
  g_autoptr (SpProfiler) profiler = start_profiler (pid);

  for (guint i = 0; i < 20; i++)
    {
      kill (pid, SIGCONT);
      assert_untouched (pid);
      kill (pid, SIGSTOP);
      wait_for ("! grep -sL '^State:.T' /proc/%d/task/*/status | grep -q .", pid);
    }

  g_assert_cmpuint (stop_profiler (profiler), >, 0);
  sp_test_sh ("! grep -L '^State:.T' /proc/%d/task/*/status | grep .", pid);
  kill (pid, SIGCONT);
  sp_test_result_free (job_finish (job));
}

static void
test_takes_new_targets (void)
{
  g_autoptr (Job) first = job_start ("./puppet; exit");
  g_autoptr (Job) second = job_start ("./puppet; exit");
  g_autoptr (SpProfiler) profiler = start_profiler (job_ask (first, NULL));
  g_autofree char *folded = NULL;

  sp_profiler_add_pid (profiler, job_ask (second, NULL));
  job_ask (second, "after 200");
  stop_profiler (profiler);
  g_assert_true (sp_capture_writer_save_as (sp_profiler_get_writer (profiler), "c"));

  folded = fold ();
  assert_samples_for (weigh (folded, ";main;after_spin") / 5, 200);
}

static void
test_cgroup (void)
{
  g_autofree char *folded = NULL;

  if (!sp_test_require_root ())
    return;

  sp_test_sh ("rm -f c; \"$SOURCE_ROOT/src/tests/support/isolated\" sh -ec '"
              "  sysprof-cli record -q -o c --sampler suspend -a & until [ -e c ]; do :; done;"
              "  ./shares 300; kill $!; wait $!'");
  folded = sp_test_output ("sysprof-cli export c --format folded --thread shares");
  assert_shares (folded, 300);
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  sp_test_sh ("for name in shares puppet deny restless; do"
              "  gcc -O2 -D_GNU_SOURCE -o $name \"$WORKLOADS/$name.c\" || exit; done");

  g_test_add_data_func ("/suspend/known-shares", "perf_event_open", test_known_shares);
  g_test_add_data_func ("/suspend/needs-only-ptrace", "perf_event_open,process_vm_readv,pidfd_open",
                        test_known_shares);
  g_test_add_func ("/suspend/follows-threads-and-children", test_follows_threads_and_children);
  g_test_add_data_func ("/suspend/frame-pointers", "", test_frame_pointers);
#ifdef __x86_64__
  g_test_add_data_func ("/suspend/32-bit", "-m32", test_frame_pointers);
#endif
  g_test_add_func ("/suspend/library-that-is-replaced", test_library_that_is_replaced);
  g_test_add_func ("/suspend/system-calls-get-their-share", test_system_calls_get_their_share);
  g_test_add_func ("/suspend/both-denied", test_both_denied);
  g_test_add_func ("/suspend/debugger-is-attached", test_debugger_is_attached);
  g_test_add_func ("/suspend/needs-a-clock", test_needs_a_clock);
  g_test_add_func ("/suspend/cycles-lose-no-signal", test_cycles_lose_no_signal);
  g_test_add_func ("/suspend/killed-sampler-loses-no-signal", test_killed_sampler_loses_no_signal);
  g_test_add_func ("/suspend/stopped-child-stays-stopped", test_stopped_child_stays_stopped);
  g_test_add_func ("/suspend/takes-new-targets", test_takes_new_targets);
  g_test_add_func ("/suspend/cgroup", test_cgroup);
  return g_test_run ();
}
