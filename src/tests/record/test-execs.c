/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <sysprof-capture.h>

#include "sources/perf/sp-perf-execs-private.h"
#include "support/sp-test.h"

/* More than the ring holds. */
#define MANY 5000

static GSubprocess *
start_cat (gint32 *pid)
{
  GSubprocess *cat = g_subprocess_new (G_SUBPROCESS_FLAGS_STDIN_PIPE, NULL, "cat", "-u", "-", NULL);

  *pid = (gint32) g_ascii_strtoll (g_subprocess_get_identifier (cat), NULL, 10);
  return cat;
}

static void
end_cat (GSubprocess *cat)
{
  g_output_stream_close (g_subprocess_get_stdin_pipe (cat), NULL, NULL);
  g_assert_true (g_subprocess_wait_check (cat, NULL, NULL));
  g_object_unref (cat);
}

/* Adds an exec of this program at @time, and waits for its arguments. Execs are read in order, so
 * those that were added before, and whose arguments are in /proc, have been read by then.
 */
static void
wait_for_reader (SpPerfExecs *execs, gint64 time)
{
  g_autoptr (GString) arguments = NULL;

  sp_perf_execs_add (execs, time, getpid (), "test-execs");
  while ((arguments = sp_perf_execs_take (execs, time, getpid ())) == NULL)
    {
      g_usleep (1000);
      sp_perf_execs_advance (execs, sp_capture_current_time ());
    }

  sp_assert_contains (arguments->str, "test-execs");
}

/* Returns once `cat` runs, since the kernel reports an exec before it is complete. */
static void
wait_for_arguments (gint32 pid)
{
  sp_test_sh ("until grep -aq cat /proc/%d/cmdline; do sleep 0.01; done", pid);
}

static void
test_arguments_outlast_the_process (void)
{
  SpPerfExecs *execs = sp_perf_execs_new (NULL);
  g_autoptr (GString) arguments = NULL;
  gint32 pid;
  GSubprocess *cat = start_cat (&pid);

  wait_for_arguments (pid);
  sp_perf_execs_add (execs, 1, pid, "cat");
  wait_for_reader (execs, 2);
  end_cat (cat);

  g_assert_null (sp_perf_execs_take (execs, 2, pid));
  arguments = sp_perf_execs_take (execs, 1, pid);
  g_assert_cmpmem (arguments->str, arguments->len, "cat\0-u\0-", sizeof "cat\0-u\0-");
  sp_perf_execs_free (execs);
}

static void
test_arguments_of_a_later_program_are_refused (void)
{
  SpPerfExecs *execs = sp_perf_execs_new (NULL);
  g_autoptr (GString) latest = NULL;
  gint32 pid, other_pid;
  GSubprocess *cat = start_cat (&pid), *other = start_cat (&other_pid);

  wait_for_arguments (pid);
  wait_for_arguments (other_pid);
  sp_perf_execs_add (execs, 1, pid, "cat");
  sp_perf_execs_add (execs, 2, pid, "cat");
  sp_perf_execs_add (execs, 3, other_pid, "sh");
  wait_for_reader (execs, 4);

  g_assert_null (sp_perf_execs_take (execs, 1, pid));
  g_assert_nonnull (latest = sp_perf_execs_take (execs, 2, pid));
  g_assert_null (sp_perf_execs_take (execs, 3, other_pid));

  end_cat (cat);
  end_cat (other);
  sp_perf_execs_free (execs);
}

static void
test_recovers_from_overflow (void)
{
  SpPerfExecs *execs = sp_perf_execs_new (NULL);

  for (int i = 1; i < MANY; i++)
    sp_perf_execs_add (execs, i, G_MAXINT32, "gone");

  sp_perf_execs_advance (execs, MANY);
  sp_perf_execs_forget (execs, MANY);
  sp_perf_execs_advance (execs, MANY);
  wait_for_reader (execs, MANY + 1);
  sp_perf_execs_free (execs);
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);

  g_test_add_func ("/execs/arguments-outlast-the-process", test_arguments_outlast_the_process);
  g_test_add_func ("/execs/arguments-of-a-later-program-are-refused",
                   test_arguments_of_a_later_program_are_refused);
  g_test_add_func ("/execs/recovers-from-overflow", test_recovers_from_overflow);

  return g_test_run ();
}
