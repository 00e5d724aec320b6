/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* A paused recording has nothing of that time, in any metric. */

#include <signal.h>

#include "support/sp-test-recording.h"

static void
assert_only_wanted (const char *path)
{
  static const char *const metrics[] = { "cpu", "off-cpu", "wall", "critical-path" };

  for (guint i = 0; i < G_N_ELEMENTS (metrics); i++)
    {
      g_autofree char *folded =
          sp_test_output ("sysprof-cli export %s --format folded --metric %s", path, metrics[i]);

      g_test_message ("%s", folded);
      g_assert_cmpfloat (weigh (folded, ";unwanted"), ==, 0);
      g_assert_cmpfloat (weigh (folded, ";wanted"), >, 0);

      /* The pause is far longer, and must not come back as time that was not seen. */
      if (i > 0)
        g_assert_cmpfloat (weigh (folded, "^[^;]*;\\[(?!runnable)[^;]*$"), <, 300e6);
    }
}

static void
test_by_the_program (gconstpointer user)
{
  const char *prefix = prefix_for (user);
  g_autoptr (SpTestResult) result = NULL;

  if (prefix == NULL)
    return;

  result = sp_test_run ("rm -f c; %s sysprof-cli record -o c -- ./pausing library", prefix);
  g_assert_cmpint (result->status, ==, 0);
  sp_assert_contains (result->err, "Recording was paused for another ");
  sp_assert_lacks (result->err, "unwanted");
  assert_only_wanted ("c");

  sp_test_sh ("sysprof-cli export c --format syscap -f -o part --time 0.01.. &&"
              "sysprof-cli merge c c -f -o both");
  assert_only_wanted ("part");
  assert_only_wanted ("both");
}

static void
test_by_signal (gconstpointer options)
{
  g_autoptr (Job) recorder =
      recorder_start ("", "%s -- \"$PWD/pausing\" lines", (const char *) options);
  g_autoptr (SpTestResult) result = NULL;

  job_ask (recorder, NULL);
  g_assert_no_errno (kill (recorder->pid, SIGUSR1));
  wait_for ("sysprof-cli dump c | grep -q 'sp.pause.1.*paused'");
  job_ask (recorder, "");
  g_assert_no_errno (kill (recorder->pid, SIGUSR1));
  wait_for ("sysprof-cli dump c | grep -q 'sp.pause.1.*resumed'");
  result = job_finish (recorder);

  g_assert_cmpint (result->status, ==, 0);
  sp_assert_contains (result->err, "sysprof-cli: resumed");
  assert_only_wanted ("c");
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  sp_test_sh (
      "gcc -O2 -o deny \"$WORKLOADS/deny.c\" && C=$SOURCE_ROOT/src/libsysprof-capture &&"
      "gcc -O1 -D_GNU_SOURCE -I\"$C\" -o pausing \"$WORKLOADS/pausing.c\" \"$C\"/collector/*.c"
      "  \"$C/sp-capture-frames.c\"");
  start_sshd ();

  add_for_each_default ("/pause/by-the-program", test_by_the_program);
  g_test_add_data_func ("/pause/by-signal/here", "", test_by_signal);
  g_test_add_data_func ("/pause/by-signal/remote", "--host box", test_by_signal);
  return g_test_run ();
}
