/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "support/sp-test-recording.h"

/* A recorded program must print the same, and end the same, as a bare one. */

static const char *const scenes[] = { "devices", "pipe",      "socket",      "terminal",
                                      "receive", "timeouts",  "interrupted", "small-stack",
                                      "splice",  "datagrams", "completions", "children",
                                      "least",   "signals" };

/* The last scene handles all signals, so none of the noise would be ignored. */
#define N_NOISY_SCENES (G_N_ELEMENTS (scenes) - 1)

static void
assert_same (const char *prefix, const char *options, const char *bare, const char *command)
{
  g_autoptr (SpTestResult) expected = sp_test_run ("%s %s", prefix, bare);
  g_autoptr (SpTestResult) result =
      sp_test_run ("rm -f c; %s sysprof-cli record -q -o c %s -- %s", prefix, options, command);

  g_test_message ("%s\n%s", command, result->err);
  g_assert_cmpint (expected->status, ==, 0);
  g_assert_cmpstr (expected->out, !=, "");
  g_assert_cmpstr (result->out, ==, expected->out);
  g_assert_cmpint (result->status, ==, 0);
}

static void
assert_scene (const char *prefix, const char *program, const char *scene, const char *noise)
{
  g_autofree char *bare = g_strdup_printf ("./%s %s 20 %s", program, scene, noise);
  g_autofree char *command = g_strdup_printf ("./%s %s 300 %s", program, scene, noise);

  assert_same (prefix, "", bare, command);
}

static double
count_stacks (const char *pattern)
{
  g_autofree char *folded = fold ();

  return weigh (folded, pattern);
}

static void
test_calls (gconstpointer user)
{
  const char *prefix = prefix_for (user);

  for (guint i = 0; prefix != NULL && i < G_N_ELEMENTS (scenes); i++)
    assert_scene (prefix, "fragile", scenes[i], "quiet");
}

static void
test_static_program (void)
{
  double n_samples = 0;

  for (guint i = 0; i < G_N_ELEMENTS (scenes); i++)
    {
      assert_scene (without_perf_event (), "fragile-static", scenes[i], "quiet");
      n_samples += count_stacks (";main;");
    }

  g_assert_cmpfloat (n_samples, >, 50);
}

static void
test_ignored_signals (gconstpointer user)
{
  const char *prefix = prefix_for (user);

  for (guint i = 0; prefix != NULL && i < N_NOISY_SCENES; i++)
    assert_scene (prefix, "fragile", scenes[i], "noisy");
}

static void
test_ignored_signals_among_threads (void)
{
  for (guint i = 0; i < N_NOISY_SCENES; i++)
    assert_scene (without_perf_event (), "fragile", scenes[i], "crowded");
}

static void
test_signals_reach_the_main_thread (gconstpointer user)
{
  const char *prefix = prefix_for (user);
  g_autofree char *n_wrong = NULL;

  if (prefix == NULL)
    return;

  n_wrong = sp_test_output ("rm -f c; %s sysprof-cli record -q -o c -- ./addressee 600", prefix);
  g_assert_cmpstr (n_wrong, ==, "0\n");
}

/* Each recording asks for a stop at its start, and may at its end. */
static void
test_attaching (gconstpointer user)
{
  const char *prefix = prefix_for (user);

  for (guint i = 0; prefix != NULL && i < G_N_ELEMENTS (scenes); i++)
    {
      g_autofree char *expected = sp_test_output ("./fragile %s 20", scenes[i]);
      g_autofree char *found = sp_test_output (
          "rm -f c; %s sh -c './fragile %s 700 & n=0;"
          "  while sysprof-cli record -qf -o c -d 20ms -p $!; do n=$((n + 1)); done;"
          "  wait $! && [ $n -gt 0 ]'",
          prefix, scenes[i]);

      g_assert_cmpstr (found, ==, expected);
    }
}

static void
test_real_programs (gconstpointer user)
{
  static const char *const commands[] = {
    "sh -c 'dd if=/dev/urandom bs=1M count=60 2>/dev/null | wc -c'",
    "sh -c 'python3 -u -c \"for i in range(300): print(str(i) * 100000)\" | cksum'",
    "sh -c 'seq 400000 | xz -T2 -1 --block-size=200000 | xz -d | cksum'",
    "sh -c 'tar -c -C /usr/include linux | gzip -1 | gzip -d | tar -t | cksum'",
    "env GODEBUG=asyncpreemptoff=1 ./pipes",
  };
  const char *prefix = prefix_for (user);

  for (guint i = 0; prefix != NULL && i < G_N_ELEMENTS (commands); i++)
    assert_same (prefix, "", commands[i], commands[i]);

  if (prefix != NULL)
    g_assert_cmpfloat (count_stacks (";main.digest"), >, 10);
}

/* The kernel withholds these privileges from a traced program. ./deny would do so too. */
static void
test_privileged_programs (gconstpointer options)
{
  static const char *const commands[] = {
    "./setuid-id -u",
    "./setgid-id -g",
    "./unreadable-setuid-id -u",
    "./unreadable-id -u",
    "sh -c 'A=b ./setuid-env | grep ^A=; exec ./setuid-id -u'",
    "./script",
    "./setuid-cat /proc/self/comm",
  };

  if (!sp_test_require_root ())
    return;

  sp_test_sh ("install -m 4755 /usr/bin/id setuid-id && install -m 2755 /usr/bin/id setgid-id &&"
              "install -m 4711 /usr/bin/id unreadable-setuid-id &&"
              "install -m 711 /usr/bin/id unreadable-id && install -m 4755 /bin/cat setuid-cat &&"
              "install -m 4755 /usr/bin/env setuid-env &&"
              "echo \"#!$PWD/setuid-cat\" > script && chmod 755 script &&"
              "[ \"$(%s ./setuid-id -u)\" = 0 ]",
              sp_test_unprivileged ());

  for (guint i = 0; i < G_N_ELEMENTS (commands); i++)
    assert_same (sp_test_unprivileged (), options, commands[i], commands[i]);
}

static void
test_programs_that_trace (gconstpointer user)
{
  static const char *const commands[] = {
    "./sanitized",
    "sh -c 'strace -qq -e trace=exit_group true 2>&1'",
    "sh -c 'sysprof-cli record -qf -o inner --sampler timer -- ./shares 50 && echo recorded'",
  };
  const char *prefix = prefix_for (user);

  sp_test_sh ("rm -f inner; echo 'int main (void) { return puts (\"fine\") < 0; }' |"
              "gcc -include stdio.h -fsanitize=address -o sanitized -x c -");

  for (guint i = 0; prefix != NULL && i < G_N_ELEMENTS (commands); i++)
    assert_same (prefix, "", commands[i], commands[i]);
}

/* Its filter kills it for any call that is not on the list. Its CPU time still has a row. */
static void
test_sandboxed_program (void)
{
  g_autoptr (SpTestResult) result =
      sp_test_run ("rm -f c; %s sysprof-cli record -q -o c -- ./sandboxed", without_perf_event ());

  g_assert_cmpint (result->status, ==, 0);
  g_assert_cmpstr (result->out, ==, "done\n");
  sp_assert_contains (result->err, "has a seccomp filter");
  g_assert_cmpfloat (count_stacks ("^sandboxed;\\[not sampled\\]$"), >=, 40);
}

#ifdef __x86_64__
static void
test_32_bit_program (void)
{
  double n_samples = 0;

  sp_test_sh ("gcc -m32 -idirafter /usr/include/x86_64-linux-gnu -O2 -D_GNU_SOURCE -o fragile-32 "
              "\"$WORKLOADS/fragile.c\"");
  for (guint i = 0; i < G_N_ELEMENTS (scenes); i++)
    {
      assert_scene (without_perf_event (), "fragile-32", scenes[i],
                    i < N_NOISY_SCENES ? "noisy" : "quiet");
      n_samples += count_stacks (";main;");
    }

  g_assert_cmpfloat (n_samples, >, 50);
}

static void
test_32_bit_privileged_program (void)
{
  if (!sp_test_require_root ())
    return;

  sp_test_sh ("echo 'int main (int n, char **v) { printf (\"%%d %%s %%s\", geteuid (), v[1], "
              "getenv (\"A\")); }' |"
              "gcc -m32 -w -x c -o setuid-32 - && chmod 4755 setuid-32");
  assert_same (sp_test_unprivileged (), "--sampler timer", "echo -n 0 b c",
               "env A=c ./setuid-32 b");
}
#endif

/* Each counts against the user's limit on pending signals, which the program may need. */
static void
test_timers_of_ended_threads_go (void)
{
  g_autofree char *out = sp_test_output (
      "rm -f c; %s sysprof-cli record -q -o c -- ./spender threads 500", without_perf_event ());

  g_assert_cmpuint (g_ascii_strtoull (strchr (out, ' '), NULL, 10), <, 40);
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  sp_test_sh (
      "for name in addressee deny fragile sandboxed shares spender; do"
      "  gcc -O2 -D_GNU_SOURCE -o $name \"$WORKLOADS/$name.c\" || exit; done;"
      "gcc -O2 -D_GNU_SOURCE -static -o fragile-static \"$WORKLOADS/fragile.c\" &&"
      "GOCACHE=\"$BUILD_ROOT/go-cache\" CGO_ENABLED=0 go build -o pipes \"$WORKLOADS/pipes.go\"");

  add_for_each_default ("/harmless/calls", test_calls);
  g_test_add_func ("/harmless/static-program", test_static_program);
  add_for_each_default ("/harmless/ignored-signals", test_ignored_signals);
  g_test_add_func ("/harmless/ignored-signals-among-threads", test_ignored_signals_among_threads);
  add_for_each_default ("/harmless/main-thread-signals", test_signals_reach_the_main_thread);
  add_for_each_default ("/harmless/attaching", test_attaching);
  add_for_each_default ("/harmless/real-programs", test_real_programs);
  g_test_add_data_func ("/harmless/privileged-programs/auto", "", test_privileged_programs);
  g_test_add_data_func ("/harmless/privileged-programs/timer", "--sampler timer",
                        test_privileged_programs);
  add_for_each_default ("/harmless/programs-that-trace", test_programs_that_trace);
  g_test_add_func ("/harmless/sandboxed-program", test_sandboxed_program);
#ifdef __x86_64__
  g_test_add_func ("/harmless/32-bit-program", test_32_bit_program);
  g_test_add_func ("/harmless/32-bit-privileged-program", test_32_bit_privileged_program);
#endif
  g_test_add_func ("/harmless/timers-of-ended-threads-go", test_timers_of_ended_threads_go);
  return g_test_run ();
}
