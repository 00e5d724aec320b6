/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Authorization through the real pkexec and polkitd. It runs under with-polkit. */

#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <sysprof.h>

#include "base/sp-packet-private.h"
#include "base/sp-regular-file-private.h"
#include "sources/helper/sp-helper-protocol-private.h"
#include "support/sp-test-recording.h"

#define AS(user)                                                           \
  "setpriv --reuid=" user " --regid=nogroup --clear-groups env HOME=$PWD " \
  "LD_LIBRARY_PATH=/run/bin PATH=/run/bin:/usr/bin:/bin"

#define HELPERS "pgrep -x sysprof-helper"

static gboolean
begin (void)
{
  if (!sp_test_require_root ())
    return FALSE;

  wait_for ("! " HELPERS " --runstates D,R,S");
  sp_test_sh ("rm -f c; : > /run/polkit.log");
  return TRUE;
}

static void
assert_asked_once (void)
{
  g_autofree char *log = sp_test_output ("cat /run/polkit.log");

  g_assert_cmpstr (log, ==, "app.sysprof.Profiler.record\n");
}

/* Root's, from a directory that nobody else may enter. */
static Job *
start_puppet (void)
{
  Job *job = job_start ("exec private/puppet");

  job_ask (job, NULL);
  return job;
}

static void
test_granted (gconstpointer target)
{
  g_autoptr (SpTestResult) result = NULL;
  g_autofree char *folded = NULL, *waits = NULL, *option = NULL;
  g_autoptr (Job) puppet = NULL, recorder = NULL;

  if (!begin ())
    return;

  puppet = start_puppet ();
  option = target != NULL ? g_strdup (target) : g_strdup_printf ("-p %d", puppet->pid);
  recorder = recorder_start (AS ("nobody"), "--off-cpu %s", option);
  job_ask (puppet, "spin 300");

  /* One part is root and has no event or ring. The other cannot be inspected by its user. */
  sp_test_sh (
      "root=$(" HELPERS " -u root) && child=$(" HELPERS " -u nobody) &&"
      "! ls -l /proc/$root/fd /proc/%d/fd | grep perf_event &&"
      "[ $(ls /proc/$root/task | wc -l) = 1 ] && ls -l /proc/$child/fd | grep -q perf_event &&"
      "grep -q '^CapPrm:.0*$' /proc/$child/status && grep -q '^NoNewPrivs:.1' /proc/$child/status "
      "&&"
      "! grep -L '^Seccomp:.2' /proc/$child/task/*/status | grep . &&"
      "! " AS ("nobody") " cat /proc/$child/maps",
      recorder->pid);

  kill (recorder->pid, SIGINT);
  result = job_finish (recorder);
  g_assert_cmpint (result->status, ==, 0);
  sp_assert_lacks (result->err, "authorization");
  assert_asked_once ();

  sp_test_sh (
      "[ $(stat -c %%U c) = nobody ] && [ $(sysprof-cli dump c | grep -c 'sp.totals.1') = 1 ]");
  folded = sp_test_output (AS ("nobody") " sysprof-cli export c --format folded");
  waits = sp_test_output (AS ("nobody") " sysprof-cli export c --format folded --metric off-cpu");
  assert_samples_for (weigh (folded, "^puppet;_start;.*;main;before_spin"), 300);
  g_assert_cmpfloat (weigh (waits, "^puppet;_start;.*;main;.*read.*;\\[pipe\\]$"), >, 0);
  g_assert_cmpfloat (weigh (waits, "^puppet;.*read.*;\\[waiting\\]$"), ==, 0);
  /* The whole system switches so often that only some of its waits get kernel frames. */
  g_assert_cmpfloat (weigh (waits, target != NULL ? "_\\[k\\];" : "^puppet;.*;vfs_read_\\[k\\];"),
                     >, 0);
  g_assert_cmpfloat (weigh (waits, "^puppet;.*;start_thread;.*sem_wait"), >, 2 * 300e6);
}

static void
test_command_runs_as_the_user (void)
{
  g_autofree char *folded = NULL;

  if (!begin ())
    return;

  sp_test_sh ("[ $(" AS (
      "nobody") " sysprof-cli record -q -o c -a -- sh -c './shares 200; id -un') = nobody ]");
  folded = fold ();
  assert_samples_for (weigh (folded, "^shares;.*;main;"), 200);
  sp_test_sh ("sysprof-cli info c | grep -F './shares 200; id -un'");
}

#define RECORD(user) AS (user) " sysprof-cli record -qf -o c "
#define OWN_CGROUPS                                                                        \
  "find \"$(findmnt -nft cgroup2 -o TARGET)$(sed -n s/^0:://p /proc/self/cgroup)\" -name " \
  "'sysprof-sp-*' | grep ."

static void
assert_metadata (const char *key, const char *value)
{
  g_autoptr (SpDocument) document = sp_document_new_from_file ("c", NULL, NULL, NULL, NULL, NULL);

  g_assert_cmpstr (sp_document_lookup_metadata (document, key), ==, value);
}

static void
test_authorized_command (void)
{
  g_autoptr (SpTestResult) result = NULL;
  g_autofree char *folded = NULL;

  if (!begin ())
    return;

  /* The short processes run a program in a folder that only the user may enter. */
  result =
      sp_test_run (RECORD ("nobody") "--authorize -- sh -c 'id -un; ./shares 200; "
                                     "dd if=/dev/urandom of=/dev/null bs=1M count=50 status=none; "
                                     "for i in $(seq 500); do home/brief; done; exit 7'");
  g_assert_cmpint (result->status, ==, 7);
  g_assert_cmpstr (result->out, ==, "nobody\n");
  sp_assert_lacks (result->err, "authorization");
  assert_asked_once ();
  assert_metadata ("kernel", "true");
  assert_metadata ("target", "command");
  sp_test_sh ("sysprof-cli diff c c --json | jq -e '.before.runs == 1 and .normalize == \"none\"'");

  folded = fold ();
  assert_samples_for (weigh (folded, "^shares;_start;.*;main;"), 200);
  g_assert_cmpfloat (weigh (folded, "^dd;.*read.*;vfs_read_\\[k\\]"), >, 10);
  g_assert_cmpfloat (weigh (folded, "^brief;_start;.*;main"), >, 0.5 * 500 * 0.4);
  g_assert_cmpfloat (weigh (folded, "^sysprof"), ==, 0);
  sp_test_sh ("! " OWN_CGROUPS);
}

/* The helper's eBPF program reads Python's frames, of a command and of a running process. */
static void
test_authorized_python (void)
{
  g_autoptr (Job) target = NULL;

  if (!begin ())
    return;

  sp_test_sh ("cp \"$WORKLOADS\"/graph.py .");
  target = job_start ("exec /usr/bin/python3 graph.py forever 200");
  for (gboolean attaches = FALSE; attaches <= TRUE; attaches++)
    {
      g_autofree char *arguments = attaches ? g_strdup_printf ("-d 2 -p %d", job_ask (target, NULL))
                                            : g_strdup ("-- /usr/bin/python3 graph.py work 1000");
      g_autoptr (SpTestResult) result = sp_test_run (RECORD ("nobody") "--authorize %s", arguments);
      g_autofree char *folded = fold ();

      g_assert_cmpint (result->status, ==, 0);
      sp_assert_lacks (result->err, "Python");
      assert_metadata ("kernel", "true");
      g_assert_cmpfloat (weigh (folded, ";work;(alpha;.*;alphaLeaf|beta;betaLeaf)"), >,
                         0.6 * weigh (folded, ""));
      g_assert_cmpfloat (weigh (folded, ";beta;.*alpha|;alpha;.*beta"), ==, 0);
    }
}

static void
test_authorized_waits (void)
{
  g_autoptr (SpDocument) document = NULL;
  gsize n_found = 0;
  SpWait wait;

  if (!begin ())
    return;

  sp_test_sh (
      "rm -f server; " RECORD ("nobody") "-q --authorize -- sh -c './stalls unix; ./stalls tcp'");
  document = sp_document_new_from_file ("c", NULL, NULL, NULL, NULL, NULL);
  for (gsize i = 0; i < sp_document_get_n_waits (document); i++)
    {
      sp_document_read_wait (document, i, &wait);
      if (wait.cause != SP_WAIT_CAUSE_SOCKET)
        continue;

      g_test_message ("A wait of %.1f ms for %s", wait.duration / 1e6, wait.object);
      g_assert_true (g_str_has_prefix (wait.object, n_found++ == 0 ? "server" : "127.0.0.1:"));
      g_assert_true (wait.has_exact_waker);
    }

  g_assert_cmpuint (n_found, ==, 2);
}

/* The command is gone before anybody could read its arguments from /proc. */
static void
test_names_and_secrets (gconstpointer option)
{
  static const char *const list = "sysprof-cli dump c | sed -n 's/.* process .*command=//p'";
  g_autofree char *without = NULL, *with = NULL;

  if (!begin ())
    return;

  sp_test_sh (RECORD ("nobody") "%s -- true --password=hunter2 'a b'", (const char *) option);
  without = sp_test_output ("%s", list);
  sp_test_sh (RECORD ("nobody") "%s --authorize -- true --password=hunter2 'a b'",
              (const char *) option);
  with = sp_test_output ("%s", list);

  assert_asked_once ();
  g_assert_cmpstr (with, ==, without);
  sp_assert_contains (with, "true --password=");
  g_assert_cmpint (strstr (with, "hunter2") != NULL, ==, *(const char *) option != 0);
}

static void
test_authorized_process (void)
{
  g_autoptr (Job) puppet = NULL, recorder = NULL;
  g_autofree char *folded = NULL;

  if (!begin ())
    return;

  puppet = job_start ("exec " AS ("nobody") " home/puppet");
  recorder = recorder_start (AS ("nobody"), "--authorize -p %d", job_ask (puppet, NULL));
  job_ask (puppet, "spin 200");
  sp_test_result_free (job_finish (puppet));
  sp_test_result_free (job_finish (recorder));

  assert_asked_once ();
  assert_metadata ("kernel", "true");
  folded = fold ();
  assert_samples_for (weigh (folded, "^puppet;_start;.*;main;before_spin"), 200);
}

static void
test_prompt_is_not_recorded (gconstpointer user)
{
  g_autoptr (SpDocument) document = NULL;

  if (!begin ())
    return;

  sp_test_sh ("mkdir -p slow && printf '#!/bin/sh\\nsleep 3; exec /usr/bin/pkexec \"$@\"' > "
              "slow/pkexec && chmod -R 755 slow && " AS (
                  "%s") " PATH=slow:/run/bin:/bin "
                        "sysprof-cli record -q -o c --authorize -- true",
              (const char *) user);
  assert_asked_once ();
  document = sp_document_new_from_file ("c", NULL, NULL, NULL, NULL, NULL);
  g_assert_cmpfloat (sp_document_get_duration (document), <, 3e9);
}

static void
test_caller_knows_the_processes (void)
{
  g_autoptr (SpTestResult) result = NULL;

  if (!begin ())
    return;

  result = sp_test_run (RECORD (
      "nobody") "--authorize -- sh -c "
                "'env -i sleep 60 >&- 2>&- & echo $! > left; ./shares 1000'; kill $(cat left)");
  sp_assert_contains (result->err, "left sleep (pid");
  sp_test_sh ("sysprof-cli dump c | grep -q 'Target RSS'");
}

static void
test_authorize_is_refused (void)
{
  g_autoptr (SpTestResult) result = NULL;
  g_autofree char *folded = NULL;

  if (!begin ())
    return;

  result = sp_test_run (RECORD ("daemon") "--authorize -- sh -c './shares 200; exit 7'");
  g_assert_cmpint (result->status, ==, 7);
  sp_assert_contains (result->err,
                      "No authorization to sample the kernel and short processes: it was refused");
  folded = fold ();
  assert_samples_for (weigh (folded, "^shares;_start;.*;main;"), 200);
  assert_asked_once ();
}

/* Under a seccomp filter, pkexec cannot even gain its privilege. */
static void
test_fallback_without_perf_event (void)
{
  g_autoptr (SpTestResult) result = NULL;
  g_autofree char *folded = NULL;

  if (!begin ())
    return;

  result = sp_test_run ("./deny perf_event_open " RECORD ("nobody") "--authorize -- ./shares 400");
  g_assert_cmpint (result->status, ==, 0);
  sp_assert_contains (result->err, "No authorization");
  assert_metadata ("sampler", "timer");
  folded = sp_test_output ("sysprof-cli export c --format folded");
  g_assert_cmpfloat (weigh (folded, "^shares;_start;.*;main;"), >, 0.8 * weigh (folded, "."));
}

static void
test_no_prompt_in_vain (void)
{
  static const char *const conflicts[] = { "--sampler suspend", "--sampler timer", "--sampler none",
                                           "--memprof" };

  if (!begin ())
    return;

  sp_test_sh (
      RECORD ("nobody") "-- true && " RECORD ("nobody") "--authorize --no-authorize -- true");
  sp_test_sh ("sysprof-cli record -qf -o c --authorize -- true");
  for (guint i = 0; i < G_N_ELEMENTS (conflicts); i++)
    {
      g_autoptr (SpTestResult) result =
          sp_test_run (RECORD ("nobody") "--authorize %s -- true", conflicts[i]);

      g_assert_cmpint (result->status, !=, 0);
      sp_assert_contains (result->err, "authorization");
    }

  sp_test_sh ("[ ! -s /run/polkit.log ]");
}

static void
test_command_outlives_its_recorder (void)
{
  g_autoptr (Job) recorder = NULL;
  GPid command;

  if (!begin ())
    return;

  recorder = recorder_start (AS ("nobody"), "--authorize -- home/puppet");
  command = job_ask (recorder, NULL);
  sp_test_sh (OWN_CGROUPS " && grep -q /sysprof-sp- /proc/%d/cgroup", command);

  kill (recorder->pid, SIGKILL);
  wait_for ("! " HELPERS " --runstates D,R,S");
  sp_test_sh ("! " OWN_CGROUPS " && cmp /proc/self/cgroup /proc/%d/cgroup", command);
  g_assert_cmpint (job_ask (recorder, "spin 1"), ==, command);
  sp_test_result_free (job_finish (recorder));
}

static void
test_denied (void)
{
  g_autoptr (SpTestResult) own = NULL, other = NULL, unasked = NULL;
  g_autofree char *folded = NULL;

  if (!begin ())
    return;

  own = sp_test_run (AS ("daemon") " sysprof-cli record -q -o c -a -- ./shares 200");
  g_assert_cmpint (own->status, ==, 0);
  sp_assert_contains (own->err,
                      "No authorization to record other users' processes: it was refused");
  sp_assert_contains (own->err, "only your own processes");
  folded = fold ();
  assert_samples_for (weigh (folded, "^shares;.*;main;"), 200);
  assert_asked_once ();

  unasked = sp_test_run (AS ("daemon") " sysprof-cli record -qf -o c -a --no-authorize -- true");
  sp_assert_lacks (unasked->err, "authorization");
  assert_asked_once ();

  /* For this user the policy decides, and wants a password that nobody is there to type. */
  other = sp_test_run (AS ("bin") " setsid sysprof-cli record -q -o other -p 1");
  g_assert_cmpint (other->status, ==, 125);
  sp_assert_contains (other->err, "belongs to another user");
  sp_assert_contains (other->err, "no desktop or terminal to ask on");
}

static void
test_client_dies (void)
{
  g_autoptr (Job) recorder = NULL;

  if (!begin ())
    return;

  recorder = recorder_start (AS ("nobody"), "-a");
  sp_test_sh (HELPERS " -u root");
  kill (recorder->pid, SIGKILL);
  sp_test_result_free (job_finish (recorder));
  wait_for ("! " HELPERS " --runstates D,R,S");
  sp_test_sh ("sysprof-cli info c 2>&1");
}

static void
test_helper_dies (void)
{
  g_autoptr (SpTestResult) result = NULL;
  g_autoptr (Job) recorder = NULL;

  if (!begin ())
    return;

  recorder = recorder_start (AS ("nobody"), "-a");
  sp_test_sh ("kill -KILL $(" HELPERS " -u root -P %d)", recorder->pid);
  result = job_finish (recorder);
  g_assert_cmpint (result->status, ==, 125);
  sp_assert_contains (result->err, "sysprof-helper ended during the recording");
  sp_test_sh ("sysprof-cli info c 2>&1");
}

/* Runs as `nobody`, as the app does for Record Again. */
static int
record_twice (void)
{
  g_autoptr (SpRecordOptions) options = g_object_new (SP_TYPE_RECORD_OPTIONS, "authorize", TRUE,
                                                      "whole-system", TRUE, "duration", 0.05, NULL);

  for (guint i = 0; i < 2; i++)
    {
      g_autoptr (SpProfiler) profiler = sp_record_options_create_profiler (options, NULL);
      g_autoptr (SpDocument) document = NULL;

      sp_profiler_start (profiler);
      while (!sp_profiler_get_is_mutable (profiler))
        g_main_context_iteration (NULL, TRUE);

      document = sp_document_new_from_writer (sp_profiler_get_writer (profiler), NULL, NULL, NULL,
                                              NULL, NULL);
      g_assert_cmpstr (sp_document_lookup_metadata (document, "kernel"), ==, "true");
    }

  return 0;
}

static void
test_one_prompt_for_two_recordings (void)
{
  if (!begin ())
    return;

  sp_test_sh (AS ("nobody") " /run/bin/test-helper record-twice");
  assert_asked_once ();
}

static int
connect_to_helper (GSubprocess **process)
{
  g_autoptr (GSubprocessLauncher) launcher = g_subprocess_launcher_new (0);
  g_auto (SpHelperMessage) hello = SP_HELPER_MESSAGE_INIT;
  int sockets[2];

  /* pkexec asks about its parent. */
  g_assert_no_errno (socketpair (AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets));
  g_subprocess_launcher_take_stdin_fd (launcher, sockets[1]);
  *process = g_subprocess_launcher_spawn (
      launcher, NULL, "sh", "-c",
      "exec " AS ("nobody") " SHELL=/bin/sh sh -c 'pkexec /run/bin/sysprof-helper; exit'", NULL);
  g_subprocess_launcher_close (launcher);

  g_assert_true (sp_helper_receive (sockets[0], &hello, NULL));
  g_assert_cmpint (hello.type, ==, SP_HELPER_HELLO);
  return sockets[0];
}

static void
assert_refused (int socket, const char *cause)
{
  for (gboolean has_failed = FALSE; !has_failed;)
    {
      g_auto (SpHelperMessage) message = SP_HELPER_MESSAGE_INIT;

      g_assert_true (sp_helper_receive (socket, &message, NULL));
      g_assert_cmpint (message.type, !=, SP_HELPER_RUNNING);
      if ((has_failed = message.type == SP_HELPER_FAILED))
        sp_assert_contains (g_variant_get_string (message.body, NULL), cause);
    }
}

static void
test_malformed_messages (void)
{
  static const struct
  {
    guint64 type;
    gsize size;
    const char *cause;
  } packets[] = {
    { SP_HELPER_RECORD, 3, "type is not known" },
    { 77, 16, "type is not known" },
    { SP_HELPER_RECORD, 21, "does not fit its type" },
    { SP_HELPER_RECORD, SP_HELPER_MAX_MESSAGE_SIZE + 1, "too long" },
    { SP_HELPER_HELLO, 12, "out of place" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (packets) && begin (); i++)
    {
      g_autofree guint64 *packet = g_malloc0 (packets[i].size + sizeof *packet);
      g_autoptr (GSubprocess) process = NULL;
      sp_autofd int socket = connect_to_helper (&process);

      packet[0] = packets[i].type;
      g_assert_true (sp_packet_send (socket, packet, packets[i].size, -1));
      assert_refused (socket, packets[i].cause);
      g_assert_true (g_subprocess_wait (process, NULL, NULL));
    }
}

static void
test_bad_requests (void)
{
  static const char *const requests[][2] = {
    { "'cpu-clock', 0, 0, 8192, 0, false, false, false, 0, false, false, 0, b'', [1]",
      "out of range" },
    { "'cpu-clock', 99, 0, 99999, 0, false, false, false, 0, false, false, 0, b'', [1]",
      "out of range" },
    { "'cpu-clock', 99, 0, 8192, 0, false, false, false, -1, false, false, 0, b'', [1]",
      "out of range" },
    { "'cpu-clock', 99, 0, 8192, 0, false, false, false, 0, false, false, 0, b'', [-1]",
      "not positive" },
    { "'cpu-clock', 99, 0, 8192, 0, false, false, false, 0, false, false, 0, b'', []",
      "no target" },
    { "'cpu-clock', 99, 0, 8192, 0, false, false, false, 0, false, false, -1, b'', [1]",
      "out of range" },
    { "'sched:sched_switch', 99, 0, 8192, 0, false, false, false, 0, false, false, 0, b'', [1]",
      "sched_switch" },
    { "'cpu-clock', 99, 0, 8192, 0, false, false, false, 0, false, false, 0, b'', []",
      "no cgroup" },
  };
  g_autoptr (GSubprocess) process = NULL;
  sp_autofd int socket = begin () ? connect_to_helper (&process) : -1;
  sp_autofd int directory = open (".", O_RDONLY | O_CLOEXEC);

  for (guint i = 0; socket >= 0 && i < G_N_ELEMENTS (requests); i++)
    {
      g_autofree char *text = g_strdup_printf ("(%s)", requests[i][0]);
      g_autoptr (GVariant) body =
          g_variant_parse (G_VARIANT_TYPE ("(sutuubbbdbbiayai)"), text, NULL, NULL, NULL);

      g_assert_true (sp_helper_send (socket, SP_HELPER_RECORD, body,
                                     i + 1 == G_N_ELEMENTS (requests) ? directory : -1));
      assert_refused (socket, requests[i][1]);
    }
}

int
main (int argc, char **argv)
{
  if (argc > 1 && g_str_equal (argv[1], "record-twice"))
    return record_twice ();

  sp_test_init (&argc, &argv);
  if (geteuid () == 0)
    {
      g_assert_nonnull (g_getenv ("SP_TEST_POLKIT"));
      sp_test_sh (
          "mkdir -m 700 private && gcc -O2 -o shares \"$WORKLOADS/shares.c\" &&"
          "gcc -O2 -D_GNU_SOURCE -o private/puppet \"$WORKLOADS/puppet.c\" &&"
          "mkdir -m 700 home && cp private/puppet home && chown nobody home &&"
          "gcc -O2 -o deny \"$WORKLOADS/deny.c\" &&"
          "gcc -O2 -o stalls \"$WORKLOADS/stalls.c\" $(pkg-config --cflags --libs glib-2.0) &&"
          "gcc -O2 -o home/brief \"$WORKLOADS/brief.c\" &&"
          "cd \"$BUILD_ROOT/src\" && install -m 755 sysprof-cli/sysprof-cli tests/test-helper"
          "  libsysprof/libsysprof-sp-1.so.0 sysprof-helper/sysprof-helper"
          "  sysprof-tracer/sysprof-tracer /run/bin");
    }

  g_test_add_data_func ("/helper/granted/system", "-a", test_granted);
  g_test_add_data_func ("/helper/granted/process", NULL, test_granted);
  g_test_add_func ("/helper/command-runs-as-the-user", test_command_runs_as_the_user);
  g_test_add_func ("/helper/authorize/command", test_authorized_command);
  g_test_add_func ("/helper/authorize/python", test_authorized_python);
  g_test_add_func ("/helper/authorize/waits", test_authorized_waits);
  g_test_add_func ("/helper/authorize/process", test_authorized_process);
  g_test_add_data_func ("/helper/authorize/secrets-are-masked", "", test_names_and_secrets);
  g_test_add_data_func ("/helper/authorize/secrets-are-kept", "--keep-secrets",
                        test_names_and_secrets);
  g_test_add_data_func ("/helper/authorize/prompt-is-not-recorded/granted", "nobody",
                        test_prompt_is_not_recorded);
  g_test_add_data_func ("/helper/authorize/prompt-is-not-recorded/refused", "daemon",
                        test_prompt_is_not_recorded);
  g_test_add_func ("/helper/authorize/caller-knows-the-processes", test_caller_knows_the_processes);
  g_test_add_func ("/helper/authorize/refused", test_authorize_is_refused);
  g_test_add_func ("/helper/authorize/fallback-without-perf-event",
                   test_fallback_without_perf_event);
  g_test_add_func ("/helper/authorize/no-prompt-in-vain", test_no_prompt_in_vain);
  g_test_add_func ("/helper/authorize/command-outlives-its-recorder",
                   test_command_outlives_its_recorder);
  g_test_add_func ("/helper/denied", test_denied);
  g_test_add_func ("/helper/client-dies", test_client_dies);
  g_test_add_func ("/helper/helper-dies", test_helper_dies);
  g_test_add_func ("/helper/one-prompt-for-two-recordings", test_one_prompt_for_two_recordings);
  g_test_add_func ("/helper/malformed-messages", test_malformed_messages);
  g_test_add_func ("/helper/bad-requests", test_bad_requests);
  return g_test_run ();
}
