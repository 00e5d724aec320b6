/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <sched.h>
#include <signal.h>
#include <sysprof.h>

#include "record/spawn/sp-cgroup-private.h"
#include "support/sp-test-recording.h"

#define ISOLATED "\"$SOURCE_ROOT/src/tests/support/isolated\""

static Job *
start_puppet (const char *prefix)
{
  Job *puppet = job_start ("exec %s ./puppet", prefix);

  job_ask (puppet, NULL);
  return puppet;
}

static char *
finish_and_fold (Job *recorder, const char *notice)
{
  g_autoptr (SpTestResult) result = job_finish (recorder);

  g_test_message ("%s", result->err);
  g_assert_cmpint (result->status, ==, 0);
  sp_assert_contains (result->err, notice);
  return fold ();
}

static void
test_attach (gconstpointer user)
{
  const char *prefix = prefix_for (user);
  g_autoptr (Job) puppet = NULL;
  g_autoptr (Job) bystander = NULL;
  g_autoptr (Job) recorder = NULL;
  g_autofree char *folded = NULL;
  g_autofree char *old = NULL;

  if (prefix == NULL)
    return;

  puppet = start_puppet (prefix);
  bystander = start_puppet (prefix);
  job_ask (puppet, "spin 50");
  recorder = recorder_start (prefix, "-p %d", puppet->pid);
  job_ask (puppet, "threads 100");
  job_ask (puppet, "fork 100");
  job_ask (bystander, "spin 50");

  /* The recorder ends by itself when its target does. */
  sp_test_result_free (job_finish (puppet));
  folded = finish_and_fold (recorder, "samples");

  assert_samples_for (weigh (folded, "^puppet;[^;]*clone3?;start_thread;old_thread"), 200);
  assert_samples_for (weigh (folded, "^puppet;[^;]*clone3?;start_thread;new_thread"), 100);
  assert_samples_for (weigh (folded, "^puppet;_start;.*;main;child_spin"), 100);
  g_assert_cmpfloat (weigh (folded, "before_spin"), ==, 0);

  old = sp_test_output ("sysprof-cli export c --format folded --thread '^old$'");
  g_assert_cmpfloat (weigh (old, "old_thread"), ==, weigh (folded, "old_thread"));
}

/* Whether a thread is born just as its events are opened or enabled is a matter of luck. */
static void
test_attach_while_threads_start (void)
{
  for (guint round = 0; round < 5; round++)
    {
      g_autoptr (Job) puppet = start_puppet ("");
      g_autoptr (Job) recorder = NULL;
      g_autofree char *folded = NULL;

      job_ask (puppet, "churn");
      recorder = recorder_start ("", "-p %d", puppet->pid);
      job_ask (puppet, "herd 10");
      sp_test_result_free (job_finish (puppet));
      folded = finish_and_fold (recorder, "samples");

      assert_samples_for (weigh (folded, "new_thread") + count ("lost"), 100 * 10);
      if (count ("lost") == 0)
        sp_test_sh ("sysprof-cli export c --focus new_thread --format speedscope | "
                    "jq -e '.profiles | length == 100'");
    }
}

static void
test_add_pid_while_running (void)
{
  g_autoptr (Job) first = start_puppet ("");
  g_autoptr (Job) second = start_puppet ("");
  g_autoptr (SpRecordOptions) options = sp_record_options_new ();
  g_autoptr (SpProfiler) profiler = NULL;
  g_autoptr (GVariant) hottest = NULL;
  g_autofree char *folded = NULL;
  const char *name = "";

  sp_record_options_add_pid (options, first->pid);
  profiler = sp_record_options_create_profiler (options, NULL);
  sp_profiler_start (profiler);
  while (!sp_profiler_get_is_running (profiler))
    g_main_context_iteration (NULL, TRUE);

  job_ask (second, "spin 50");
  sp_profiler_add_pid (profiler, second->pid);
  job_ask (second, "after 200");

  /* A child has inherited its parent's events, and must not count twice when it is added. */
  g_assert_true (g_output_stream_printf (g_subprocess_get_stdin_pipe (first->process), NULL, NULL,
                                         NULL, "fork 400\n"));
  wait_for ("pgrep -P %d > child", first->pid);
  folded = sp_test_output ("cat child");
  sp_profiler_add_pid (profiler, g_ascii_strtoll (folded, NULL, 10));
  job_ask (first, NULL);

  while (!g_str_equal (name, "child_spin"))
    {
      g_main_context_iteration (NULL, TRUE);
      g_clear_pointer (&hottest, g_variant_unref);
      hottest = sp_local_profiler_list_hottest (SP_LOCAL_PROFILER (profiler), 1);
      name = "";
      if (g_variant_n_children (hottest) > 0)
        g_variant_get_child (hottest, 0, "(&s&st)", &name, NULL, NULL);
    }

  sp_profiler_stop (profiler);
  while (!sp_profiler_get_is_mutable (profiler))
    g_main_context_iteration (NULL, TRUE);
  g_assert_true (sp_capture_writer_save_as (sp_profiler_get_writer (profiler), "c"));

  g_free (folded);
  folded = fold ();
  g_assert_cmpfloat (weigh (folded, "before_spin"), ==, 0);
  assert_samples_for (weigh (folded, ";main;after_spin"), 200);
  assert_samples_for (weigh (folded, ";main;child_spin"), 400);
}

static void
test_cgroup (gconstpointer user)
{
  const char *prefix = sp_test_require_root () ? prefix_for (user) : NULL;
  g_autofree char *cgroup = NULL;
  g_autofree char *inner = NULL;
  g_autofree char *folded = NULL;
  g_autoptr (Job) member = NULL;
  g_autoptr (Job) latecomer = NULL;
  g_autoptr (Job) recorder = NULL;

  if (prefix == NULL)
    return;

  cgroup = sp_cgroup_create_child ();
  inner = g_build_filename (cgroup, "inner", NULL);
  sp_test_sh ("mkdir %s", inner);
  member = start_puppet (prefix);
  latecomer = start_puppet (prefix);
  g_assert_true (sp_cgroup_add_process (inner, member->pid));

  recorder = recorder_start (prefix, "--cgroup %s", cgroup);
  job_ask (member, "threads 50");
  job_ask (latecomer, "spin 50");
  g_assert_true (sp_cgroup_add_process (cgroup, latecomer->pid));
  job_ask (latecomer, "after 500");

  /* The recorder ends by itself when the cgroup does. */
  sp_cgroup_remove (cgroup);
  folded = finish_and_fold (recorder, user != NULL ? "samples" : "only your own processes");

  assert_samples_for (weigh (folded, "start_thread;(old|new)_thread"), 150);
  g_assert_cmpfloat (weigh (folded, "before_spin"), ==, 0);
  if (user != NULL)
    assert_samples_for (weigh (folded, ";main;after_spin") + count ("lost"), 500);
}

static void
test_whole_system (gconstpointer user)
{
  const char *prefix = sp_test_require_root () ? prefix_for (user) : NULL;
  g_autoptr (Job) outsider = NULL;
  g_autofree char *folded = NULL;

  if (prefix == NULL)
    return;

  outsider = job_start ("exec ./shares 60000");
  sp_test_sh ("rm -f c go; mkfifo -m 666 go; " ISOLATED " %s sh -c '"
              "./puppet < go | sysprof-cli record -a -o c -- sh -c \"read a; echo spin 200 >&3; "
              "read b\" 3> go'",
              prefix);
  folded = fold ();

  assert_samples_for (weigh (folded, "^puppet;_start;.*;main;before_spin"), 200);
  g_assert_cmpfloat (weigh (folded, "^shares|sixty"), ==, 0);
  g_assert_no_errno (kill (outsider->pid, 0));
}

static void
test_child_cgroup_is_removed (void)
{
  g_autofree char *own = sp_test_output ("grep ^0:: /proc/self/cgroup");
  g_autofree char *inside = NULL;
  g_autofree char *after = NULL;
  g_autofree char *cgroup = NULL;

  if (!sp_test_require_root ())
    return;

  /* What the command leaves running goes on where it would have been. */
  inside = sp_test_output ("sysprof-cli record -f -o c -- sh -c 'sleep 60 >&- 2>&- & echo $! > "
                           "daemon; sed -n s/^0:://p /proc/self/cgroup'");
  after = sp_test_output ("grep ^0:: /proc/$(cat daemon)/cgroup && kill $(cat daemon)");
  sp_assert_contains (inside, "/sysprof-sp-");
  g_assert_cmpstr (after, ==, own);

  cgroup = sp_cgroup_find (g_strchomp (inside), NULL);
  g_assert_null (cgroup);
}

static void
test_root_without_cgroups (void)
{
  g_autofree char *folded = NULL;

  if (!sp_test_require_root ())
    return;

  folded = record ("unshare -m sh -c 'umount -R /sys/fs/cgroup && exec \"$@\"' sh",
                   "-- sh -c './shares 200; true'");
  assert_samples_for (weigh (folded, "^shares;.*;main;"), 200);
}

static void
test_delay (void)
{
  g_autoptr (Job) recorder = recorder_start ("", "--delay 3600 -- ./puppet");
  g_autofree char *never = NULL;
  g_autofree char *folded = NULL;

  job_ask (recorder, NULL);
  job_ask (recorder, "spin 50");
  never = finish_and_fold (recorder, "");
  g_assert_cmpstr (never, ==, "");

  /* The first samples of the loop itself show that the delay is over. */
  folded = record ("", "--delay 0.1 -- sh -c 'until sysprof-cli export c --format folded | "
                       "grep -q .; do :; done; exec ./shares 200'");
  assert_samples_for (weigh (folded, "^shares;_start;.*;main;"), 200);
}

/* The first and the last CPU that we may use. */
static void
get_cpus (int *first, int *last)
{
  cpu_set_t set;

  g_assert_no_errno (sched_getaffinity (0, sizeof set, &set));
  for (*first = 0; !CPU_ISSET (*first, &set);)
    ++*first;
  for (*last = CPU_SETSIZE - 1; !CPU_ISSET (*last, &set);)
    --*last;
}

static void
test_every_online_cpu (gconstpointer user)
{
  const char *user_prefix = prefix_for (user);
  g_autofree char *prefix = NULL;
  g_autofree char *arguments = NULL;
  g_autofree char *folded = NULL;
  int first, last;

  if (user_prefix == NULL)
    return;

  /* As root, the list of online CPUs also has a gap at its start. */
  get_cpus (&first, &last);
  if (user != NULL)
    prefix = g_strdup_printf ("echo %d > online; unshare -m sh -c 'mount --bind online "
                              "/sys/devices/system/cpu/online && exec \"$@\"' sh taskset -c %d",
                              last, first);
  else
    prefix = g_strdup_printf ("%s taskset -c %d", user_prefix, first);

  arguments = g_strdup_printf ("-- taskset -c %d ./shares 200", last);
  folded = record (prefix, arguments);
  assert_samples_for (weigh (folded, ";main;"), 200);
}

static void
test_loss_is_counted (gconstpointer ends_while_paused)
{
  g_autoptr (Job) puppet = start_puppet ("");
  g_autoptr (Job) recorder = recorder_start ("", "--ring-size 256K -p %d", puppet->pid);
  g_autoptr (SpDocument) document = NULL;
  g_autofree char *folded = NULL;
  gint64 gaps = 0;

  job_suspend (recorder);
  job_ask (puppet, "spin 300");
  if (ends_while_paused)
    sp_test_result_free (job_finish (puppet));
  kill (recorder->pid, SIGCONT);
  if (!ends_while_paused)
    {
      job_ask (puppet, "after 100");
      sp_test_result_free (job_finish (puppet));
    }
  folded = finish_and_fold (recorder, "lost");

  /* The ring of each CPU holds seven samples. */
  g_assert_cmpfloat (weigh (folded, "before_spin"), <, 10 * g_get_num_processors ());
  assert_samples_for (count ("samples") - count ("stackless") + count ("lost"),
                      ends_while_paused ? 300 : 400);
  assert_samples_for (count ("samples"), ends_while_paused ? 300 : 400);

  document = sp_document_new_from_file ("c", NULL, NULL, NULL, NULL, NULL);
  for (guint i = 0; i < sp_document_get_n_gaps (document); i++)
    gaps += sp_document_get_gap (document, i)->duration;
  g_assert_cmpint (gaps, >, 200 * 1000 * 1000);
}

static void
test_lost_exec_gives_no_wrong_names (void)
{
  g_autoptr (Job) puppet = job_start ("exec setarch -R taskset -c %d ./puppet", sched_getcpu ());
  g_autoptr (Job) recorder = recorder_start ("", "-p %d", job_ask (puppet, NULL));
  g_autofree char *folded = NULL;

  /* The other program has other names at the same addresses. */
  job_suspend (recorder);
  job_ask (puppet, "maps 5000");
  job_ask (puppet, "exec ./renamed");
  job_ask (puppet, "after 50");
  kill (recorder->pid, SIGCONT);
  wait_for ("sysprof-cli info c --json | grep -q renamed");
  job_ask (puppet, "after 100");
  sp_test_result_free (job_finish (puppet));
  folded = finish_and_fold (recorder, "lost");

  g_assert_cmpfloat (weigh (folded, "after_spin"), ==, 0);
  assert_samples_for (weigh (folded, "^renamed;_start;.*;main;other_spin"), 100);
  g_assert_cmpint (count ("lost"), >=, 40);
}

static void
test_little_lockable_memory (void)
{
  g_autoptr (SpTestResult) result = sp_test_run (
      "rm -f c; ulimit -l 64; %s sysprof-cli record -o c -- ./shares 200", sp_test_unprivileged ());

  g_assert_cmpint (result->status, ==, 0);
  sp_assert_contains (result->err, "smaller rings");
  g_assert_cmpint (count ("samples"), >, 0);
  assert_samples_for (count ("samples") + count ("lost"), 200);
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  sp_test_sh (
      "gcc -O2 -o shares \"$WORKLOADS/shares.c\" &&"
      "gcc -O2 -D_GNU_SOURCE -o puppet \"$WORKLOADS/puppet.c\" &&"
      "gcc -O2 -g -D_GNU_SOURCE -Dafter_spin=other_spin -o renamed \"$WORKLOADS/puppet.c\"");

  add_for_both_users ("/targets/attach", test_attach);
  g_test_add_func ("/targets/attach-while-threads-start", test_attach_while_threads_start);
  g_test_add_func ("/targets/add-pid-while-running", test_add_pid_while_running);
  add_for_both_users ("/targets/cgroup", test_cgroup);
  add_for_both_users ("/targets/whole-system", test_whole_system);
  g_test_add_func ("/targets/child-cgroup-is-removed", test_child_cgroup_is_removed);
  g_test_add_func ("/targets/root-without-cgroups", test_root_without_cgroups);
  g_test_add_func ("/targets/delay", test_delay);
  add_for_both_users ("/targets/every-online-cpu", test_every_online_cpu);
  g_test_add_data_func ("/targets/loss-is-counted/in-the-middle", NULL, test_loss_is_counted);
  g_test_add_data_func ("/targets/loss-is-counted/at-the-end", "", test_loss_is_counted);
  g_test_add_func ("/targets/lost-exec-gives-no-wrong-names", test_lost_exec_gives_no_wrong_names);
  g_test_add_func ("/targets/little-lockable-memory", test_little_lockable_memory);
  return g_test_run ();
}
