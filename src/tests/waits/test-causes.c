/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* What real programs wait for, and who ends their waits, in each default way of recording. */

#include <signal.h>

#include "support/sp-test-recording.h"

#define MS 1e6

typedef struct
{
  const char *command;
  const char *label; /* a pattern for the innermost frame of its wait */
  gboolean hides_culprit;
} Stall;

static const Stall stalls[] = {
  { "c mutex", "lock table_mutex" },
  { "c rwlock", "lock table_rwlock" },
  { "c rwlock-writer", "lock table_rwlock" },
  { "c condition", "condition table_ready" },
  { "c semaphore", "condition table_slots" },
  { "c glib-mutex", "lock glib_mutex" },
  { "c glib-rwlock", "lock" },
  { "c glib-condition", "condition glib_ready" },
  { "c join", "join" },
  { "c child", "child process" },
  { "c pipe", "pipe" },
  { "c unix", "socket server" },
  { "c tcp", "socket 127.0.0.1:\\d+" },
  { "c flock", "lock /.*/lockfile", TRUE },
  { "c page", "page fault", TRUE },
  { "c terminal", "file /dev/pts/\\d+", TRUE },
  { "cc mutex", "lock store::table_mutex" },
  { "cc rwlock", "lock store::table_rwlock" },
  { "cc condition", "condition store::table_ready" },
  { "rs mutex", "lock stalls::TABLE_MUTEX" },
  { "rs rwlock", "lock stalls::TABLE_RWLOCK" },
  { "rs condition", "condition stalls::TABLE_READY" },
};

static char *
fold_metric (const char *metric)
{
  char *folded = sp_test_output ("sysprof-cli export c --format folded --metric %s", metric);

  g_test_message ("%s: %s", metric, folded);
  return folded;
}

/* The first line below the heading of the verdict. */
static char *
read_first_line (void)
{
  return sp_test_output ("sysprof-cli report c --json | jq -r '.verdict.lines[0].text'");
}

static void
assert_path_is_elapsed_time (const char *path)
{
  g_autofree char *elapsed = sp_test_output (
      "sysprof-cli info c --json | jq '.processes | map(select(.pid > 0)) | (map(.end_ns) | max) - "
      "(map(.start_ns) | min)'");

  g_assert_cmpfloat_with_epsilon (weigh (path, "") / g_ascii_strtod (elapsed, NULL), 1, 0.02);
}

static void
check_stall (const char *prefix, const Stall *stall)
{
  g_autofree char *arguments = g_strconcat ("-- ./stalls-", stall->command, NULL);
  g_autofree char *pattern = g_strdup_printf ("victim.*;\\[%s\\]$", stall->label);
  G_GNUC_UNUSED g_autofree char *cpu = record (prefix, arguments);
  g_autofree char *waits = fold_metric ("off-cpu"), *blocking = fold_metric ("blocking");
  g_autofree char *path = fold_metric ("critical-path"), *line = read_first_line ();

  g_test_message ("%s: %s", stall->command, line);
  g_assert_cmpfloat (weigh (waits, pattern), >, 250 * MS);
  g_assert_cmpfloat (weigh (waits, ";await_work;(?!.*\\[(idle|runnable)\\]$)"), <, 30 * MS);
  assert_path_is_elapsed_time (path);
  if (stall->hides_culprit)
    return;

  g_assert_cmpfloat (weigh (blocking, "culprit.*\\[sleep\\]$"), >, 250 * MS);
  g_assert_cmpfloat (weigh (path, "culprit.*\\[sleep\\]$"), >, 250 * MS);
  g_assert_true (g_regex_match_simple ("^sleeping in (stalls::)?culprit \\(stalls\\.", line, 0, 0));
}

static void
test_stalls (gconstpointer user)
{
  const char *prefix = prefix_for (user);

  for (guint i = 0; prefix != NULL && i < G_N_ELEMENTS (stalls); i++)
    {
      sp_test_sh ("rm -f server lockfile");
      check_stall (prefix, &stalls[i]);
    }
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  sp_test_sh ("gcc -O2 -o deny $WORKLOADS/deny.c && gcc -O2 -g -o stalls-c $WORKLOADS/stalls.c "
              "$(pkg-config --cflags --libs glib-2.0) && g++ -O2 -g -o stalls-cc "
              "$WORKLOADS/stalls.cc && rustc -O -g -o stalls-rs $WORKLOADS/stalls.rs");

  add_for_each_default ("/causes/stalls", test_stalls);
  return g_test_run ();
}
