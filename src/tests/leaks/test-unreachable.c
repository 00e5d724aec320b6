/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "support/sp-test-recording.h"

/* What workloads/lost.c loses. */
static const struct
{
  const char *function;
  double size;
} losses[] = {
  { ";lost_block$", 301000 },
  { ";lost_list$", 2400 },
  { ";lost_cycle$", 128 },
  { ";lost_with_holder$", 800 },
  { ";lost_in_ended_thread$", 3000 },
};

static char *
fold_metric (const char *metric)
{
  return sp_test_output ("sysprof-cli export c --format folded --metric %s", metric);
}

static void
assert_only_losses_are_unreachable (void)
{
  g_autofree char *unreachable = fold_metric ("unreachable");
  g_autofree char *leaked = fold_metric ("leaked");
  double total = 0;

  g_test_message ("%s", unreachable);
  for (guint i = 0; i < G_N_ELEMENTS (losses); i++)
    {
      g_assert_cmpfloat (weigh (unreachable, losses[i].function), ==, losses[i].size);
      total += losses[i].size;
    }

  /* tcmalloc loses a block of its own before main(). */
  g_assert_cmpfloat (weigh (unreachable, "") - weigh (unreachable, "libtcmalloc"), ==, total);
  g_assert_cmpfloat (weigh (leaked, ";kept_table$"), ==, 501000);
  g_assert_cmpfloat (weigh (leaked, ";kept_in_register$"), ==, 777);
}

static void
record_quietly (const char *prefix, const char *arguments)
{
  g_autoptr (SpTestResult) result =
      sp_test_run ("%s sysprof-cli record -qf -o c --memprof %s", prefix, arguments);

  sp_assert_lacks (result->err, "Unreachable");
  g_assert_cmpint (result->status, ==, 0);
}

static void
test_at_exit (gconstpointer user)
{
  const char *prefix = prefix_for (user);

  if (prefix == NULL)
    return;

  sp_test_sh ("rm -f c");
  record_quietly (prefix, "-- ./lost exit");
  assert_only_losses_are_unreachable ();
}

static void
test_other_allocator (gconstpointer library)
{
  g_autofree char *arguments =
      g_strdup_printf ("-e LD_PRELOAD=%s -- ./lost exit", (const char *) library);

  record_quietly ("", arguments);
  assert_only_losses_are_unreachable ();
}

/* Valgrind lists the blocks that are definitely or indirectly lost, each with its stack. */
static void
test_agrees_with_valgrind (void)
{
  g_autofree char *theirs =
      sp_test_output ("valgrind -q --leak-check=full --show-leak-kinds=definite,indirect ./lost "
                      "exit 2>&1 | tr -d , | awk '"
                      "/are .* lost/ { size = /direct \\+|direct [0-9]/ ? substr($3, 2) : $2 } "
                      "size && / (lost|kept)_/ { print \";\" $4, size; size = 0 }'");
  g_autofree char *ours = NULL;

  record_quietly ("", "-- ./lost exit");
  ours = fold_metric ("unreachable");

  g_test_message ("%s", theirs);
  for (guint i = 0; i < G_N_ELEMENTS (losses); i++)
    g_assert_cmpfloat (weigh (ours, losses[i].function), ==, weigh (theirs, losses[i].function));
  g_assert_cmpfloat (weigh (ours, "kept"), ==, weigh (theirs, "kept"));
}

static void
test_attached (gconstpointer user)
{
  const char *prefix = prefix_for (user);
  g_autoptr (SpTestResult) recorded = NULL;
  g_autoptr (SpTestResult) result = NULL;
  g_autoptr (Job) recorder = NULL;
  g_autoptr (Job) target = NULL;

  if (prefix == NULL)
    return;

  target = job_start ("exec %s ./lost wait", prefix);
  recorder = recorder_start (prefix, "-q --memprof -p %d", job_ask (target, NULL));
  job_ask (target, "");

  kill (recorder->pid, SIGTERM);
  recorded = job_finish (recorder);
  sp_assert_lacks (recorded->err, "because");
  assert_only_losses_are_unreachable ();

  result = job_finish (target);
  g_assert_cmpint (result->status, ==, 0);
}

static void
test_command_is_searched_before_it_is_ended (void)
{
  g_autoptr (Job) recorder = recorder_start (without_perf_event (), "-q --memprof -- ./lost pause");
  g_autoptr (SpTestResult) result = NULL;

  job_ask (recorder, NULL);
  kill (recorder->pid, SIGTERM);
  result = job_finish (recorder);
  g_assert_cmpint (result->status, ==, 128 + SIGTERM);
  assert_only_losses_are_unreachable ();
}

/* The shell's blocks are at addresses that the next program uses in its own way. */
static void
test_after_exec (void)
{
  record_quietly ("setarch -R", "-- bash -c 'exec ./lost exit'");
  assert_only_losses_are_unreachable ();
}

static void
assert_not_searched (const char *prefix, const char *command, const char *cause)
{
  g_autoptr (SpTestResult) result =
      sp_test_run ("%s sysprof-cli record -qf -o c --memprof -- %s", prefix, command);
  g_autoptr (SpTestResult) exported =
      sp_test_run ("sysprof-cli export c --format folded --metric unreachable");

  sp_assert_contains (result->err, "Unreachable memory is not known");
  sp_assert_contains (result->err, cause);
  g_assert_cmpstr (exported->out, ==, "");
}

static void
test_doubt_gives_a_notice (void)
{
  assert_not_searched ("./deny ptrace", "./lost exit", "it may not be traced");
  assert_not_searched ("", "bash -c 'kill -KILL $$'", "did not end by exit()");
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  sp_test_sh ("gcc -O2 -g -fno-builtin -pthread -o lost \"$WORKLOADS/lost.c\" && gcc -o deny "
              "\"$WORKLOADS/deny.c\"");

  add_for_each_default ("/unreachable/at-exit", test_at_exit);
  g_test_add_data_func ("/unreachable/jemalloc", "libjemalloc.so.2", test_other_allocator);
  g_test_add_data_func ("/unreachable/tcmalloc", "libtcmalloc_minimal.so.4", test_other_allocator);
  g_test_add_data_func ("/unreachable/mimalloc", "libmimalloc.so.2", test_other_allocator);
  g_test_add_func ("/unreachable/agrees-with-valgrind", test_agrees_with_valgrind);
  add_for_each_default ("/unreachable/attached", test_attached);
  g_test_add_func ("/unreachable/command-is-searched-before-it-is-ended",
                   test_command_is_searched_before_it_is_ended);
  g_test_add_func ("/unreachable/after-exec", test_after_exec);
  g_test_add_func ("/unreachable/doubt-gives-a-notice", test_doubt_gives_a_notice);
  return g_test_run ();
}
