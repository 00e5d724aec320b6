/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* `record --host`, against a real sshd. */

#include <signal.h>

#include "support/sp-test-recording.h"

static void
test_command (void)
{
  g_autofree char *folded = record ("", "--host box -- shares 600");

  sp_assert_share (weigh (folded, "^shares;.*;main;first;sixty"), weigh (folded, ""), 0.6);
  assert_samples_for (weigh (folded, ""), 600);
  sp_test_sh (
      "sysprof-cli info c --json | jq -e '.notices | tostring | test(\"in order\") | not' &&"
      "sysprof-cli report c --metric critical-path | grep -q sixty");
}

static void
test_arguments_stay_arguments (void)
{
  g_autofree char *out = sp_test_output ("sysprof-cli record -fq -o c --host box -e 'A=$(x) y' -- "
                                         "sh -c 'printf \"<%%s>\" \"$A\" \"$@\"' sh 'a b' '' "
                                         "'$(touch no); `x` \"' \"$(printf '\\377\\n*')\"");

  g_assert_cmpstr (out, ==, "<$(x) y><a b><><$(touch no); `x` \"><\377\n*>");
}

static void
test_streams_and_status (void)
{
  g_autoptr (SpTestResult) result =
      sp_test_run ("head -c 3M /dev/urandom > in; sysprof-cli record -fq -o c --host box -- "
                   "sh -c 'cat; echo oh >&2; exit 3' < in > out");

  g_assert_cmpint (result->status, ==, 3);
  g_assert_true (g_str_has_suffix (result->err, "oh\n"));
  sp_test_sh ("cmp in out");

  /* Neither input that is never read nor output that nobody takes holds the end up. */
  sp_test_sh ("yes | sysprof-cli record -fq -o c --host box -- yes | head -n 1");
}

static void
test_failures (void)
{
  static const struct
  {
    const char *arguments, *message;
    int status;
  } cases[] = {
    { "bare -- true", "not installed on bare. Install the package sysprof-sp", 125 },
    { "gnome -- true", "is GNOME's", 125 },
    { "stranger@box -- true", "cannot log in to stranger@box: stranger@127.0.0.1: Permission",
      125 },
    { "'-oProxyCommand=touch ran' -- true", "is not a host", 125 },
    { "'a;b' -- true", "is not a host", 125 },
    { "box -- /no-such-program", "on box: cannot run /no-such-program", 127 },
    { "box -p 2147483647", "on box: cannot attach", 125 },
    { "box --last 5 -- true", "cannot be used together", 125 },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (SpTestResult) result =
          sp_test_run ("rm -f c; sysprof-cli record -o c --host=%s", cases[i].arguments);

      sp_assert_contains (result->err, cases[i].message);
      g_assert_cmpint (result->status, ==, cases[i].status);
      sp_test_sh ("test ! -e c");
    }
}

static void
test_attached_process (void)
{
  g_autoptr (Job) target = job_start ("exec %s ./shares 600000", sp_test_unprivileged ());
  g_autofree char *arguments = g_strdup_printf ("--host box -d 0.4 -p %d", target->pid);
  g_autofree char *folded = NULL;

  wait_for ("grep -qx shares /proc/%d/comm", target->pid);
  folded = record ("", arguments);
  g_assert_cmpfloat (weigh (folded, ";sixty"), >, 0.8 * weigh (folded, ""));
  g_assert_no_errno (kill (target->pid, SIGKILL));
}

static void
test_broken_connection (void)
{
  g_autoptr (Job) recorder = recorder_start (
      "", "--host box -- sh -c 'echo $PPID $$ > %s/sshd/home/pids; exec shares 600000'",
      g_getenv ("PWD"));
  g_autoptr (SpTestResult) result = NULL;

  wait_for ("sysprof-cli report c | grep -q sixty");
  sp_test_sh ("kill -KILL $(pgrep -P %d -x ssh)", recorder->pid);
  result = job_finish (recorder);

  g_assert_cmpint (result->status, ==, 125);
  sp_assert_contains (result->err, "the connection to box was lost");
  sp_test_sh ("sysprof-cli report c | grep -q sixty");
  wait_for ("! ps -o stat= -p \"$(cat sshd/home/pids)\" | grep -qv Z");
}

/* The other end has only a stripped program, and is gone when the capture is read. */
static void
test_names_from_local_debug_files (void)
{
  g_autofree char *folded = NULL;

  sp_test_sh ("gcc -O2 -g -Wl,--build-id=0xabcdef0123456789 -o stripped \"$WORKLOADS/shares.c\" &&"
              "mkdir -m 700 debug && mkdir -p debug/.build-id/ab &&"
              "objcopy --only-keep-debug stripped debug/.build-id/ab/cdef0123456789.debug &&"
              "strip stripped");
  folded = record ("", "--host box -- stripped 200");
  sp_assert_lacks (folded, "sixty");

  sp_test_sh (
      "rm stripped && sysprof-cli annotate c sixty --debug-dir debug | grep -F 'SPIN (ms * 0.6)'");
  sp_test_sh (
      "gcc -O2 -g -Wl,--build-id=0xabcdef0123456789 -s -o stripped \"$WORKLOADS/shares.c\" &&"
      "sysprof-cli record -f -o c --host box --debug-dir debug -- stripped 200 2>&1 |"
      "grep 'running in sixty (shares.c'");
}

static void
record_whole_system (void)
{
  g_autofree char *folded = record ("", "--host web1 -a -- shares 200");

  g_assert_cmpfloat (weigh (folded, ";sixty"), >, 0);
  sp_test_sh ("sysprof-cli dump c | grep -q target=system");
}

static void
test_whole_system (void)
{
  if (sp_test_require_root ())
    sp_test_sh ("SP_TEST_ISOLATED=1 $SOURCE_ROOT/src/tests/support/isolated "
                "$BUILD_ROOT/src/tests/test-remote");
}

int
main (int argc, char **argv)
{
  g_autofree char *here = NULL;

  sp_test_init (&argc, &argv);
  g_setenv ("PWD", here = g_get_current_dir (), TRUE);
  sp_test_sh ("gcc -O2 -g -o shares \"$WORKLOADS/shares.c\"");
  start_sshd ();

  if (g_getenv ("SP_TEST_ISOLATED") != NULL)
    {
      g_test_add_func ("/remote/isolated", record_whole_system);
      return g_test_run ();
    }

  g_test_add_func ("/remote/command", test_command);
  g_test_add_func ("/remote/arguments-stay-arguments", test_arguments_stay_arguments);
  g_test_add_func ("/remote/streams-and-status", test_streams_and_status);
  g_test_add_func ("/remote/failures", test_failures);
  g_test_add_func ("/remote/attached-process", test_attached_process);
  g_test_add_func ("/remote/broken-connection", test_broken_connection);
  g_test_add_func ("/remote/names-from-local-debug-files", test_names_from_local_debug_files);
  g_test_add_func ("/remote/whole-system", test_whole_system);
  return g_test_run ();
}
