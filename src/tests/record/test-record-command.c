/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <signal.h>

#include "support/sp-test-recording.h"

static gboolean
is_damaged (void)
{
  g_autoptr (JsonObject) info = sp_test_json ("sysprof-cli info c --json");

  return json_object_get_boolean_member (info, "damaged");
}

static void
assert_ends_with (int status, const char *arguments)
{
  g_autoptr (SpTestResult) result = sp_test_run ("sysprof-cli record -f -o c %s", arguments);

  g_assert_cmpint (result->status, ==, status);
  g_assert_false (is_damaged ());
}

static void
test_exits_as_the_command_does (void)
{
  sp_test_sh ("rm -f c");
  assert_ends_with (0, "-- true");
  assert_ends_with (42, "-- sh -c 'exit 42'");
  assert_ends_with (42, "sh -c 'exit 42'");
  assert_ends_with (128 + SIGUSR1, "-- sh -c 'kill -USR1 $$'");
  assert_ends_with (128 + SIGTERM, "-d 0.1 -- sleep 60");
}

static void
test_leaves_the_command_alone (void)
{
  /* No pipeline lists the descriptors, because the shell holds its pipe for a moment. */
  static const char probe[] =
      "sh -c 'cat; pwd; echo \"$1\" $ADDED; "
      "find /proc/$$/fd/ -mindepth 1 ! -name \"${SYSPROF_CONTROL_FD:-}\" -printf \"%f\\n\"; "
      "grep -E \"^Sig(Blk|Ign)\" /proc/self/status; ulimit -n; echo err >&2' - \"$(printf 'a "
      "\\377')\"";
  g_autoptr (SpTestResult) plain = sp_test_run ("echo in | ADDED=1 nohup %s 5</dev/null", probe);
  g_autoptr (SpTestResult) recorded =
      sp_test_run ("echo in | nohup sysprof-cli record -f -e ADDED=1 -- %s 5</dev/null", probe);

  sp_assert_contains (plain->out, "in\n");
  g_assert_cmpstr (recorded->out, ==, plain->out);
  sp_assert_contains (recorded->err, "err\n");
  sp_assert_contains (recorded->err, "sysprof-cli report capture.syscap");
  sp_assert_lacks (recorded->err, "\033");
}

static void
test_capture_is_private (void)
{
  g_autofree char *mode = sp_test_output ("rm -f c; umask 0; ONE=hunter2 sysprof-cli record -o c "
                                          "-e TWO=hunter3 -- ./shares 50 && stat -c %%a c");

  g_assert_cmpstr (mode, ==, "600\n");
  sp_test_sh ("! grep -q hunter c");
}

static void
test_refusals (void)
{
  static const struct
  {
    const char *arguments;
    int status;
    const char *message;
  } cases[] = {
    { "-f -o keep -- no-such-command", 127, "cannot run no-such-command: command not found" },
    { "-f -o keep -- ./orphan-script", 127, "its interpreter was not found" },
    { "-f -o keep -- /etc/passwd", 126, "cannot run /etc/passwd: Permission denied" },
    { "-f -o keep -p 4194303", 125, "cannot attach to process 4194303: there is no such process" },
    { "-f -o keep -p 4194303 -- touch ran", 125, "there is no such process" },
    { "-f -o keep --cgroup /no/such -- touch ran", 125, "there is no cgroup /no/such" },
    { "-o keep -- touch ran", 125, "keep exists. Overwrite it with -f" },
    { "-o no/such -- touch ran", 125, "cannot write no/such: No such file or directory" },
    { "-o /etc/new -- touch ran", 125, "cannot write /etc/new: Permission denied" },
    { "-f -o . -- touch ran", 125, "cannot write .: Is a directory" },
    { "-o /dev/full -- touch ran", 125, "No space left on device" },
    { "-f -o keep", 125, "there is nothing to record" },
    { "-F 0 -- touch ran", 125, "-F takes a whole number from 1 to 100000" },
    { "-d soon -- touch ran", 125, "-d takes a positive number of seconds" },
    { "-p self", 125, "-p takes process ids" },
    { "-e NOVALUE -- touch ran", 125, "KEY=VALUE" },
    { "--event luck -- touch ran", 125, "there is no event named" },
    { "--event context-switches -- touch ran", 125, "needs privilege" },
    { "--unwind magic -- touch ran", 125, "Use auto or fp" },
    { "--frobnicate -- touch ran", 125, "--frobnicate" },
  };

  sp_test_sh ("rm -f capture.syscap; printf '#!/no/such\\n' > orphan-script; chmod +x "
              "orphan-script; %s sh -c 'echo precious > keep'",
              sp_test_unprivileged ());

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (SpTestResult) result =
          sp_test_run ("%s sysprof-cli record %s", sp_test_unprivileged (), cases[i].arguments);

      sp_assert_contains (result->err, cases[i].message);
      g_assert_cmpint (result->status, ==, cases[i].status);
      g_assert_cmpstr (result->out, ==, "");
      g_assert_true (g_str_has_prefix (result->err, "sysprof-cli: "));
      sp_assert_lacks (result->err, "\nsysprof-cli: ");
      sp_test_sh (
          "grep -qx precious keep && ! ls -A | grep -E '^(ran|capture.syscap|.sysprof-.*)$'");
    }
}

static void
test_another_users_process (void)
{
  g_autoptr (Job) puppet = NULL;
  g_autoptr (SpTestResult) result = NULL;

  if (!sp_test_require_root ())
    return;

  puppet = job_start ("exec ./puppet");
  result = sp_test_run ("%s sysprof-cli record -o theirs -p %d", sp_test_unprivileged (),
                        job_ask (puppet, NULL));
  g_assert_cmpint (result->status, ==, 125);
  sp_assert_contains (result->err, "it belongs to another user");
}

static void
test_hardware_event (void)
{
  g_autoptr (SpTestResult) result =
      sp_test_run ("sysprof-cli record -f -o c --event instructions:u -- ./shares 200");
  g_autofree char *folded = NULL;

  if (result->status != 0)
    {
      sp_assert_contains (result->err, "this machine has no counter for it");
      return;
    }

  folded = fold ();
  g_assert_cmpfloat (weigh (folded, "sixty"), >, weigh (folded, "ten"));
}

static void
test_signal_ends_an_attachment (gconstpointer data)
{
  int number = GPOINTER_TO_INT (data);
  g_autoptr (Job) puppet = job_start ("cp puppet doomed; exec ./doomed");
  g_autoptr (Job) recorder = recorder_start ("", "-p %d", job_ask (puppet, NULL));
  g_autoptr (SpTestResult) result = NULL;
  g_autofree char *folded = NULL;

  job_ask (puppet, "spin 200");
  if (number == SIGKILL)
    wait_for ("test $(sysprof-cli dump c | grep -ci sample) -gt 190");
  kill (recorder->pid, number);
  result = job_finish (recorder);
  g_assert_cmpint (result->status, ==, number == SIGKILL ? 128 + SIGKILL : 0);
  g_assert_cmpint (job_ask (puppet, "spin 1"), ==, puppet->pid);

  /* Only a capture that was cut short may need the binary. */
  if (number != SIGKILL)
    sp_test_sh ("rm doomed; sysprof-cli dump c | grep -q sp.totals.1");
  folded = fold ();
  assert_samples_for (weigh (folded, "^doomed;_start;.*;main;before_spin"), 200);
  g_assert_false (is_damaged ());
}

static void
test_signal_ends_the_whole_command (void)
{
  g_autoptr (Job) recorder = recorder_start (
      "",
      "-- sh -c '(trap \"\" TERM; exec sh -c \"echo \\$\\$; exec sleep 600\") & ./puppet; wait'");
  GPid first = job_ask (recorder, NULL), second = job_ask (recorder, NULL);
  g_autoptr (SpTestResult) result = NULL;
  g_autofree char *folded = NULL;

  job_ask (recorder, "spin 100");
  kill (recorder->pid, SIGINT);
  result = job_finish (recorder);
  g_assert_cmpint (result->status, ==, 128 + SIGTERM);

  wait_for ("! grep -qs '^State:.[^Z]' /proc/%d/status /proc/%d/status", first, second);
  folded = fold ();
  assert_samples_for (weigh (folded, ";main;before_spin"), 100);
}

static void
test_full_disk (void)
{
  g_autoptr (Job) target = NULL;
  g_autoptr (SpTestResult) result = NULL;
  g_autofree char *folded = NULL;

  if (!sp_test_require_root ())
    return;

  target = job_start ("exec ./shares 600000");
  result =
      sp_test_run ("rm -f c; mkdir small; unshare -m sh -c 'mount -t tmpfs -o size=32k none small; "
                   "sysprof-cli record -o small/c -p %d; status=$?; cp small/c c; exit $status'",
                   target->pid);
  g_assert_cmpint (result->status, ==, 125);
  sp_assert_contains (result->err, "No space left on device");
  g_assert_no_errno (kill (target->pid, 0));

  folded = fold ();
  g_assert_cmpfloat (weigh (folded, ";main;first;sixty"), >, 100);
}

static void
test_other_outputs (void)
{
  g_autofree char *piped = NULL;
  g_autofree char *linked = NULL;
  g_autofree char *compressed = NULL;

  sp_test_sh ("rm -f c; sysprof-cli record -o /dev/stdout -- ./shares 100 | cat > c");
  piped = fold ();
  assert_samples_for (weigh (piped, ";main;"), 100);

  sp_test_sh ("ln -s c link; sysprof-cli record -f -o link -- ./shares 200 && test -L link");
  linked = fold ();
  assert_samples_for (weigh (linked, ";main;"), 200);

  sp_test_sh ("sysprof-cli record -o c.syscap.zst -- ./shares 100 && zstd -dc c.syscap.zst > c");
  compressed = fold ();
  assert_samples_for (weigh (compressed, ";main;"), 100);
}

static void
test_signal_ends_the_wait_for_a_reader (void)
{
  g_autoptr (Job) recorder = job_start ("mkfifo unread; exec sysprof-cli record -o unread -- true");
  g_autoptr (SpTestResult) result = NULL;

  wait_for ("grep -qE 'partner|fifo|pipe' /proc/%d/wchan", recorder->pid);
  kill (recorder->pid, SIGTERM);
  result = job_finish (recorder);
  g_assert_cmpint (result->status, ==, 128 + SIGTERM);
}

static void
test_closed_standard_streams (void)
{
  g_autofree char *folded =
      record (sp_test_unprivileged (),
              "-- sh -c 'readlink /proc/$PPID/fd/2 > stream; exec ./shares 100' <&- >&- 2>&-");

  assert_samples_for (weigh (folded, ";main;"), 100);
  sp_test_sh ("grep -qx /dev/null stream");
}

static void
test_progress_on_a_terminal (void)
{
  g_autoptr (Job) terminal = job_start ("TERM=xterm exec script -qfec 'exec sysprof-cli record -f "
                                        "-o c -- ./shares 600000' screen >/dev/null");
  g_autoptr (SpTestResult) result = NULL;
  g_autofree char *screen = NULL;

  wait_for ("grep -qs 'Recording 0:0[1-9], [0-9,]*[1-9][0-9,]* samples' screen");
  g_assert_true (g_output_stream_printf (g_subprocess_get_stdin_pipe (terminal->process), NULL,
                                         NULL, NULL, "\003"));
  result = job_finish (terminal);
  g_assert_cmpint (result->status, ==, 128 + SIGINT);

  screen = sp_test_output ("cat screen");
  sp_assert_contains (screen, "sixty");
  sp_assert_contains (screen, "sysprof-cli report c");
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  sp_test_sh ("gcc -O2 -o shares \"$WORKLOADS/shares.c\" && gcc -O2 -D_GNU_SOURCE -o puppet "
              "\"$WORKLOADS/puppet.c\"");

  g_test_add_func ("/record/exits-as-the-command-does", test_exits_as_the_command_does);
  g_test_add_func ("/record/leaves-the-command-alone", test_leaves_the_command_alone);
  g_test_add_func ("/record/capture-is-private", test_capture_is_private);
  g_test_add_func ("/record/refusals", test_refusals);
  g_test_add_func ("/record/another-users-process", test_another_users_process);
  g_test_add_func ("/record/hardware-event", test_hardware_event);
  g_test_add_data_func ("/record/signal-ends-an-attachment/int", GINT_TO_POINTER (SIGINT),
                        test_signal_ends_an_attachment);
  g_test_add_data_func ("/record/signal-ends-an-attachment/term", GINT_TO_POINTER (SIGTERM),
                        test_signal_ends_an_attachment);
  g_test_add_data_func ("/record/signal-ends-an-attachment/kill", GINT_TO_POINTER (SIGKILL),
                        test_signal_ends_an_attachment);
  g_test_add_func ("/record/signal-ends-the-whole-command", test_signal_ends_the_whole_command);
  g_test_add_func ("/record/full-disk", test_full_disk);
  g_test_add_func ("/record/other-outputs", test_other_outputs);
  g_test_add_func ("/record/signal-ends-the-wait-for-a-reader",
                   test_signal_ends_the_wait_for_a_reader);
  g_test_add_func ("/record/closed-standard-streams", test_closed_standard_streams);
  g_test_add_func ("/record/progress-on-a-terminal", test_progress_on_a_terminal);
  return g_test_run ();
}
