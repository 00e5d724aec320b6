/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "support/sp-test-recording.h"

/* The stacks of what Python, Node.js and Java take from malloc(). The variables and the paths are
 * those of test-languages.c.
 */

#define N_ROUNDS 10000
#define WHOLE "^(?!.*\\[truncated\\]).*"

static const char *
get_command (void)
{
  return g_str_has_prefix (g_test_get_path (), "/python/")
             ? "${SP_TEST_PYTHON:-/usr/bin/python3} blocks.py"
         : g_str_has_prefix (g_test_get_path (), "/node/")
             ? "${SP_TEST_NODE:-node} blocks.js"
             : "${SP_TEST_JAVA:-java} -XX:-UsePerfData Blocks";
}

/* A runtime may take several blocks for an object, and takes a few for itself. V8's tier Maglev
 * does not tell what it has inlined, so the leaves are counted only for the others.
 */
static void
assert_blocks (void)
{
  g_autofree char *folded = sp_test_output ("sysprof-cli export c --metric allocations --format "
                                            "folded | sed 's/Blocks\\.//g' | grep ';work'");
  double left = weigh (folded, WHOLE ";work;left(;|$)"),
         right = weigh (folded, WHOLE ";work;right(;|$)");

  g_test_message ("%.20000s", folded);
  g_assert_cmpfloat (left, >=, N_ROUNDS);
  g_assert_cmpfloat_with_epsilon (right / left, 2, 0.1);
  g_assert_cmpfloat (weigh (folded, ";left;(.*;)?(large|right)(;|$)|;work;(small|large)(;|$)"), ==,
                     0);
  if (g_str_has_prefix (g_test_get_path (), "/node/"))
    return;

  g_assert_cmpfloat_with_epsilon (weigh (folded, ";left;small(;|$)") / N_ROUNDS, 1, 0.02);
  g_assert_cmpfloat_with_epsilon (weigh (folded, ";right;small(;|$)") / N_ROUNDS, 1, 0.02);
  g_assert_cmpfloat_with_epsilon (weigh (folded, ";right;large(;|$)") / N_ROUNDS, 1, 0.02);
}

static void
check_command (const char *prefix, const char *wrapper)
{
  g_autofree char *arguments = g_strdup_printf ("--memprof -- %s %s", wrapper, get_command ());

  g_free (record (prefix, arguments));
  assert_blocks ();
}

static void
test_command (void)
{
  check_command ("", "");
}

static void
test_container_without_perf_event (void)
{
  check_command (without_perf_event (), "unshare --user --pid --fork");
}

static void
test_attached (void)
{
  g_autoptr (Job) target = job_start ("exec %s wait", get_command ());
  g_autoptr (Job) recorder = recorder_start ("", "--memprof -p %d", job_ask (target, NULL));
  g_autoptr (SpTestResult) recorded = NULL, ran = NULL;

  job_ask (target, "go");
  ran = job_finish (target);
  recorded = job_finish (recorder);
  g_assert_cmpint (ran->status, ==, 0);
  g_assert_cmpint (recorded->status, ==, 0);
  assert_blocks ();
}

/* The program's new stacks then get no answers. */
static void
test_recorder_is_killed (void)
{
  g_autoptr (Job) target = job_start ("exec %s wait", get_command ());
  g_autoptr (Job) recorder = recorder_start ("", "--memprof -p %d", job_ask (target, NULL));
  g_autoptr (SpTestResult) ran = NULL;

  g_subprocess_force_exit (recorder->process);
  g_subprocess_wait (recorder->process, NULL, NULL);
  job_ask (target, "go");
  ran = job_finish (target);
  g_assert_cmpint (ran->status, ==, 0);
}

/* Their code objects follow each other at the same address, with the same instructions. */
static void
test_python_modules (void)
{
  g_autofree char *lines = NULL;

  sp_test_sh ("for i in $(seq 10 29); do echo 'malloc(9000000)' > m$i.py; done");
  g_free (record ("", "--memprof -- ${SP_TEST_PYTHON:-/usr/bin/python3} -Bc "
                      "'import ctypes; malloc = ctypes.CDLL(None).malloc\n"
                      "for i in range(10, 30): exec(compile(open(f\"m{i}.py\").read(), "
                      "f\"m{i}.py\", \"exec\"))'"));
  lines = sp_test_output ("sysprof-cli report c --metric allocated --view lines --mine -n 20 | "
                          "grep -c '8\\.58.MiB.*m[12][0-9]\\.py:1'");
  g_assert_cmpstr (lines, ==, "20\n");
}

/* More frames than an answer has guards for. */
static void
test_python_deep (void)
{
  g_autofree char *folded = NULL;

  g_free (record ("", "--memprof -- ${SP_TEST_PYTHON:-/usr/bin/python3} -c '\n"
                      "def down(n): return down(n - 1) if n else bytes(5000)\n"
                      "def left(): down(300)\n"
                      "def right(): down(300)\n"
                      "for _ in range(50): left(); right()'"));
  folded = sp_test_output (
      "sysprof-cli export c --metric allocated --format folded | grep -P '(;down){301}'");
  g_assert_cmpfloat (weigh (folded, ""), >=, 100 * 5000);
  g_assert_cmpfloat_with_epsilon (weigh (folded, ";left;") / weigh (folded, ";right;"), 1, 0.1);
}

int
main (int argc, char **argv)
{
  static const char *const languages[] = { "python", "node", "java" };

  sp_test_init (&argc, &argv);
  sp_test_sh ("cp \"$WORKLOADS\"/blocks.py \"$WORKLOADS\"/blocks.js . && "
              "gcc -O2 -D_GNU_SOURCE -o deny \"$WORKLOADS/deny.c\"");
  if (g_getenv ("SP_TEST_PYTHON") == NULL && g_getenv ("SP_TEST_NODE") == NULL)
    sp_test_sh ("javac -d . \"$WORKLOADS\"/Blocks.java");

  for (guint i = 0; i < G_N_ELEMENTS (languages); i++)
    {
      g_autofree char *command = g_strdup_printf ("/%s/any-version/command", languages[i]);
      g_autofree char *container =
          g_strdup_printf ("/%s/container-without-perf-event", languages[i]);
      g_autofree char *attached = g_strdup_printf ("/%s/attached", languages[i]);

      g_test_add_func (command, test_command);
      g_test_add_func (container, test_container_without_perf_event);
      g_test_add_func (attached, test_attached);
    }

  g_test_add_func ("/python/any-version/modules", test_python_modules);
  g_test_add_func ("/node/recorder-is-killed", test_recorder_is_killed);
  g_test_add_func ("/python/deep", test_python_deep);
  return g_test_run ();
}
