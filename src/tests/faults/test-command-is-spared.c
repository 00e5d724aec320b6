/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <signal.h>

#include "support/sp-test-recording.h"

/* What becomes of a command when its recording fails, and what it inherits from the recorder. */

#define RUNS_ON "the command runs on"

/* It works until it has read of the failure, so that has to be told while it runs. */
#define COMMAND \
  "sh -c 'until grep -q \"" RUNS_ON "\" said; do ./shares 50; done; ./shares 50; echo finished'"

static const char *const recorders[] = {
  "sysprof-cli record -f -o",
  "sysprof-cli record -f --sampler suspend -o",
  "sysprof-agent --perf --capture",
};

static void
assert_spared (SpTestResult *result, const char *cause)
{
  g_autofree char *said = sp_test_output ("cat said");

  sp_assert_contains (said, cause);
  g_assert_cmpstr (result->out, ==, "finished\n");
  g_assert_cmpint (result->status, ==, 125);
}

static void
test_full_disk (void)
{
  for (guint i = 0; i < G_N_ELEMENTS (recorders) && sp_test_require_root (); i++)
    {
      g_autoptr (SpTestResult) result =
          sp_test_run ("mkdir -p small; unshare -m sh -c 'mount -t tmpfs -o size=32k none small && "
                       "exec \"$@\"' - %s small/c -- " COMMAND " 2>said",
                       recorders[i]);

      assert_spared (result, "No space left on device");
    }
}

static void
test_file_size_limit (void)
{
  for (guint i = 0; i < G_N_ELEMENTS (recorders); i++)
    {
      g_autoptr (SpTestResult) result =
          sp_test_run ("prlimit --fsize=32768 %s c -- " COMMAND " 2>said", recorders[i]);

      assert_spared (result, "File too large");
      sp_test_sh ("sysprof-cli info c --json | jq -e '.damaged == false'");
    }
}

static void
test_reader_leaves (gconstpointer user)
{
  const char *prefix = prefix_for (user);
  g_autoptr (SpTestResult) result = NULL;

  if (prefix == NULL)
    return;

  result = sp_test_run ("rm -f pipe; mkfifo -m 666 pipe; head -c 1000 pipe >/dev/null & "
                        "%s sysprof-cli record -o pipe -- " COMMAND " 2>said",
                        prefix);
  assert_spared (result, "Broken pipe");
}

/* The program fills its rings many times over after the recorder has let go of them. */
static void
test_instrumented_command (void)
{
  g_autoptr (SpTestResult) result = sp_test_run (
      "rm -f pipe; mkfifo pipe; head -c 1000 pipe >/dev/null & PYTHONMALLOC=malloc "
      "sysprof-cli record -o pipe --memprof --use-trace-fd -- python3 -c '\n"
      "import os, signal\n"
      "signal.signal(signal.SIGPIPE, signal.SIG_DFL)\n"
      "while \"" RUNS_ON "\" not in open(\"said\").read(): pass\n"
      "assert sum(len(str(i)) for i in range(1000000)) == 5888890\n"
      "assert os.write(int(os.environ[\"SYSPROF_TRACE_FD\"]), bytes(100000)) == 100000\n"
      "os.system(\"echo finished\")' 2>said");

  assert_spared (result, "Broken pipe");
}

/* GNOME Sysprof's collector asks for a ring over a socket that the recorder has closed by then. */
static void
test_foreign_collector (void)
{
  g_autoptr (SpTestResult) result = sp_test_run (
      "prlimit --fsize=32768 sysprof-cli record -f -o c -- sh -c 'until grep -q \"" RUNS_ON
      "\" said; do ./shares 50; done; ./shares 200; "
      "\"$BUILD_ROOT/src/tests/instrument/peer-marks\" && echo finished' 2>said");

  assert_spared (result, "File too large");
}

static void
test_ring_exceeds_the_file_size_limit (void)
{
  g_autofree char *out = sp_test_output (
      "prlimit --fsize=200000 sysprof-cli record -f -o c --memprof -- ls /dev/null");

  g_assert_cmpstr (out, ==, "/dev/null\n");
}

static void
test_time_limit_still_holds (void)
{
  g_autoptr (SpTestResult) result =
      sp_test_run ("prlimit --fsize=4096 sysprof-cli record -f -o c -d 3 -- ./shares 600000");

  sp_assert_contains (result->err, RUNS_ON);
  sp_assert_contains (result->err, "own exit status was 143");
  g_assert_cmpint (result->status, ==, 125);
}

static void
test_signal_state_is_inherited (void)
{
  static const char *const states[] = {
    "--default-signal",
    "--ignore-signal=PIPE,CHLD,INT,QUIT,HUP,XFSZ,TERM",
    "--block-signal=INT,USR1,PIPE,CHLD,RTMIN",
  };

  for (guint i = 0; i < G_N_ELEMENTS (states); i++)
    for (guint j = 0; j < G_N_ELEMENTS (recorders); j++)
      {
#define PROBE "grep -E '^Sig(Blk|Ign)' /proc/self/status"
        g_autofree char *bare = sp_test_output ("env %s " PROBE, states[i]);
        g_autofree char *recorded =
            sp_test_output ("env %s %s c -- " PROBE, states[i], recorders[j]);

        g_assert_cmpstr (recorded, ==, bare);
      }
}

static void
test_survivors_are_named (gconstpointer user)
{
  static const char *const cases[][2] = {
    { "", "" },
    { "--sampler none", "" },
    { "-p $(cat other)", "" },
    { "", "env -i" },
  };
  const char *prefix = prefix_for (user);
  g_autoptr (Job) other = prefix != NULL ? job_start ("exec %s ./wait", prefix) : NULL;

  if (other == NULL)
    return;

  job_ask (other, NULL);
  sp_test_sh ("echo %d > other", other->pid);

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      /* The daemon's parent ends at once. The command waits until the daemon has its name. */
      g_autoptr (SpTestResult) result = sp_test_run (
          "rm -f c; %s sysprof-cli record -q -o c %s -- sh -c '(%s setsid ./wait 2>&1 & echo $!) | "
          "head -2 | grep -v gate; ./shares 200'",
          prefix, cases[i][0], cases[i][1]);
      GPid daemon = g_ascii_strtoll (result->out, NULL, 10);
      g_autofree char *expected = g_strdup_printf ("left wait (pid %d) running", daemon);

      g_assert_cmpint (daemon, >, 1);
      g_assert_no_errno (kill (daemon, SIGKILL));
      sp_assert_contains (result->err, expected);
      g_assert_cmpint (result->status, ==, 0);
    }
}

static void
test_ended_children_are_not_named (void)
{
  g_autoptr (SpTestResult) ended =
      sp_test_run ("sysprof-cli record -f -o c -- sh -c './shares 20 & ./shares 20; wait'");
  g_autoptr (SpTestResult) killed =
      sp_test_run ("sysprof-cli record -f -o c -d 0.5 -- sh -c 'trap \"\" TERM; ./wait & ./wait'");

  sp_assert_lacks (ended->err, "and left");
  sp_assert_lacks (killed->err, "and left");
  g_assert_cmpint (killed->status, ==, 128 + SIGKILL);
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  sp_test_sh ("cc -O2 -o shares \"$WORKLOADS/shares.c\" && cc -O2 -o wait \"$WORKLOADS/gate.c\" && "
              "mkfifo -m 666 gate");

  g_test_add_func ("/spared/full-disk", test_full_disk);
  g_test_add_func ("/spared/file-size-limit", test_file_size_limit);
  add_for_both_users ("/spared/reader-leaves", test_reader_leaves);
  g_test_add_func ("/spared/instrumented-command", test_instrumented_command);
  g_test_add_func ("/spared/foreign-collector", test_foreign_collector);
  g_test_add_func ("/spared/ring-exceeds-the-file-size-limit",
                   test_ring_exceeds_the_file_size_limit);
  g_test_add_func ("/spared/time-limit-still-holds", test_time_limit_still_holds);
  g_test_add_func ("/spared/signal-state-is-inherited", test_signal_state_is_inherited);
  add_for_both_users ("/spared/survivors-are-named", test_survivors_are_named);
  g_test_add_func ("/spared/ended-children-are-not-named", test_ended_children_are_not_named);
  return g_test_run ();
}
