/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Off-CPU time, in each way that it is recorded. */

#include <sched.h>
#include <signal.h>

#include "support/sp-test-recording.h"

#define MS 1e6

typedef struct
{
  const char *name;
  gboolean as_root;
  const char *options;
} Way;

static const Way ways[] = {
  { "nobody", FALSE, "" },
  { "root", TRUE, "" },
  { "suspend", FALSE, "--sampler suspend" },
};

#define assert_about(value, expected) \
  g_assert_cmpfloat_with_epsilon (value, expected, 0.15 * (expected))

static char *
fold_metric (const char *metric)
{
  char *folded = sp_test_output ("sysprof-cli export c --format folded --metric %s", metric);

  g_test_message ("%s: %s", metric, folded);
  return folded;
}

/* NULL if the test is skipped. */
static char *
record_waits (const Way *way, const char *arguments)
{
  const char *prefix = prefix_for (GUINT_TO_POINTER (way->as_root));

  if (prefix == NULL)
    return NULL;

  sp_test_sh ("rm -f c; %s sysprof-cli record -q -o c %s %s", prefix, way->options, arguments);
  return fold_metric ("off-cpu");
}

static void
test_sleep_and_epoll (gconstpointer way)
{
  for (guint optimized = 0; optimized < 2; optimized++)
    {
      g_autofree char *folded =
          record_waits (way, optimized ? "-- ./waits mix" : "-- ./waits-O0 mix");

      if (folded == NULL)
        return;

      assert_about (weigh (folded, ""), 1200 * MS);
      assert_about (weigh (folded, "^waits[^;]*;_start;.*;main;first;nap;.*nanosleep"), 300 * MS);
      assert_about (
          weigh (folded, "^waits[^;]*;_start;.*;main;second;listen_for_events;epoll_wait"),
          900 * MS);
    }
}

static void
test_lock_contention (gconstpointer way)
{
  for (guint optimized = 0; optimized < 2; optimized++)
    {
      g_autofree char *folded =
          record_waits (way, optimized ? "-- ./waits lock" : "-- ./waits-O0 lock");

      if (folded == NULL)
        return;

      assert_about (weigh (folded, ";start_thread;contend;take_lock;.*mutex_lock"), 600 * MS);
      assert_about (weigh (folded, ";main;hold_lock;nap;"), 600 * MS);
    }
}

static void
test_wall_is_running_plus_waiting (gconstpointer way)
{
  g_autofree char *waits = record_waits (way, "-- ./waits half");
  g_autofree char *wall = waits != NULL ? fold_metric ("wall") : NULL;

  if (waits == NULL)
    return;

  g_assert_cmpfloat (weigh (waits, ";work$"), ==, 0);
  assert_about (weigh (wall, ";main;work(?!.*runnable)"), 300 * MS);
  assert_about (weigh (wall, ";main;nap;"), 300 * MS);
  assert_about (weigh (wall, "") - weigh (waits, ""), 300 * MS);
  g_assert_cmpfloat (weigh (wall, ""), <=, count ("duration_ns"));
}

static void
test_short_waits_keep_the_total (gconstpointer data)
{
  const Way *way = data;
  /* A sanitized recorder needs longer to read a stack than a nap of 20 µs lasts. */
  g_autofree char *waits =
      record_waits (way, SP_TEST_SANITIZED ? "-- ./waits brief 200" : "-- ./waits brief");
  g_autofree char *wall = waits != NULL ? fold_metric ("wall") : NULL;
  g_autofree char *lifetime = NULL;

  if (waits == NULL)
    return;

  lifetime =
      sp_test_output ("sysprof-cli info c --json | jq '.processes[-1] | .end_ns - .start_ns'");
  assert_about (weigh (wall, ""), g_ascii_strtod (lifetime, NULL));
  g_assert_cmpfloat (weigh (waits, ""), >, 3000 * 20e3);
  g_assert_cmpfloat (weigh (waits, ";main;nap;|^waits;\\[short waits\\]$|;\\[runnable\\]$"), >,
                     0.95 * weigh (waits, ""));
  g_assert_cmpfloat (weigh (waits, way->as_root ? ";main;nap;.*_\\[k\\];\\[sleep\\]$"
                                                : ";main;nap;.*;\\[sleep\\]$"),
                     >, 0.5 * weigh (waits, "^(?!.*runnable)"));
}

static void
test_runnable (gconstpointer way)
{
  g_autofree char *arguments =
      g_strdup_printf ("-- taskset -c %d ./waits crowd > on-cpu", sched_getcpu ());
  g_autofree char *waits = record_waits (way, arguments);
  g_autofree char *wall = waits != NULL ? fold_metric ("wall") : NULL;
  g_autofree char *cpu = waits != NULL ? fold () : NULL;
  g_autofree char *on_cpu = waits != NULL ? sp_test_output ("cat on-cpu") : NULL;

  if (waits == NULL)
    return;

  /* Each of three threads waits for the two others. How long depends on which ends first. */
  g_assert_cmpfloat (weigh (on_cpu, "queued"), >, 600 * MS);
  g_assert_cmpfloat (weigh (waits, "\\[runnable\\]$"), >, 0.8 * weigh (on_cpu, "queued"));
  assert_samples_for (weigh (cpu, ";work"), 600);

  /* Time that a hypervisor takes away passes for running, so the threads measure it too. */
  g_assert_cmpfloat (weigh (wall, "") - weigh (waits, ""), >, 0.85 * 600 * MS);
  g_assert_cmpfloat (weigh (wall, "") - weigh (waits, ""), <, 1.15 * weigh (on_cpu, "running"));
}

static void
test_wait_that_spans_the_recording (gconstpointer data)
{
  const Way *way = data;
  g_autoptr (Job) job = job_start ("exec %s ./waits-O0 forever", sp_test_unprivileged ());
  GPid pid = job_ask (job, NULL);
  g_autofree char *arguments = g_strdup_printf ("-d 0.4 -p %d", pid);
  g_autofree char *folded = NULL;
  g_autoptr (SpTestResult) end = NULL;

  wait_for ("grep -q '^State:.S' /proc/%d/status", pid);
  folded = record_waits (way, arguments);
  kill (pid, SIGTERM);
  end = job_finish (job);

  g_assert_cmpint (end->status, ==, 128 + SIGTERM);
  if (folded != NULL)
    assert_about (weigh (folded, ";_start;.*;main;second;listen_for_events;epoll_wait"), 400 * MS);
}

static void
test_frame_of_no_fixed_size (void)
{
  g_autofree char *direct = record_waits (&ways[0], "-- ./waits-O0 alloca");
  g_autofree char *indirect = record_waits (&ways[0], "-- ./waits-O0 pointer");
  g_autofree char *stopped = record_waits (&ways[2], "-- ./waits-O0 pointer");

  assert_about (weigh (direct, ";_start;.*;main;grow;nap;"), 200 * MS);
  sp_assert_lacks (indirect, "leave_records");

  /* The size of nap()'s frame is known, and the pointer of its caller is saved in it. */
  assert_about (weigh (indirect, ";_start;.*;main;grow;nap;"), 200 * MS);
  assert_about (weigh (stopped, ";_start;.*;main;grow;nap;"), 200 * MS);
}

static void
test_frame_pointer_is_never_guessed (void)
{
  g_autofree char *direct = record_waits (&ways[0], "-- ./waits alloca");
  g_autofree char *indirect = record_waits (&ways[0], "-- ./waits pointer");
  g_autofree char *stopped = record_waits (&ways[2], "-- ./waits pointer");

  assert_about (weigh (direct, ";_start;.*;main;grow;nap;"), 200 * MS);
  assert_about (weigh (indirect, "^waits;\\[truncated\\];grow;nap;"), 200 * MS);
  assert_about (weigh (stopped, ";_start;.*;main;grow;nap;"), 200 * MS);
}

static void
test_merge_and_export_keep_waits (void)
{
  g_autofree char *once = record_waits (&ways[0], "-- ./waits lock");
  g_autofree char *wall = fold_metric ("wall");
  g_autofree char *twice = NULL, *exported = NULL;

  sp_test_sh ("mv c one; sysprof-cli merge -o c one one 2>&1");
  twice = fold_metric ("off-cpu");
  g_assert_cmpfloat (weigh (twice, ""), ==, 2 * weigh (once, ""));
  g_assert_cmpfloat (weigh (twice, "take_lock"), ==, 2 * weigh (once, "take_lock"));

  sp_test_sh ("rm c; sysprof-cli export one --format syscap --ignore no_such_function -o c");
  exported = fold_metric ("wall");
  g_assert_cmpstr (exported, ==, wall);

  for (const char *const *metric = (const char *[]){ "blocking", "critical-path", NULL };
       *metric != NULL; metric++)
    sp_test_sh ("f () { sysprof-cli export $1 --format folded --metric %s; }; f one > before && "
                "grep -q 'hold_lock;nap' before && f c | cmp before",
                *metric);
}

int
main (int argc, char **argv)
{
  static const struct
  {
    const char *name;
    GTestDataFunc func;
  } tests[] = {
    { "sleep-and-epoll", test_sleep_and_epoll },
    { "lock-contention", test_lock_contention },
    { "wall-is-running-plus-waiting", test_wall_is_running_plus_waiting },
    { "short-waits-keep-the-total", test_short_waits_keep_the_total },
    { "runnable", test_runnable },
    { "wait-that-spans-the-recording", test_wait_that_spans_the_recording },
  };

  sp_test_init (&argc, &argv);
  sp_test_sh (
      "gcc -O2 -o waits \"$WORKLOADS/waits.c\" && gcc -O0 -o waits-O0 \"$WORKLOADS/waits.c\"");

  for (guint i = 0; i < G_N_ELEMENTS (tests); i++)
    for (guint j = 0; j < G_N_ELEMENTS (ways); j++)
      {
        g_autofree char *path = g_strdup_printf ("/waits/%s/%s", tests[i].name, ways[j].name);

        g_test_add_data_func (path, &ways[j], tests[i].func);
      }

  g_test_add_func ("/waits/frame-of-no-fixed-size", test_frame_of_no_fixed_size);
  g_test_add_func ("/waits/frame-pointer-is-never-guessed", test_frame_pointer_is_never_guessed);
  g_test_add_func ("/waits/merge-and-export-keep-waits", test_merge_and_export_keep_waits);
  return g_test_run ();
}
