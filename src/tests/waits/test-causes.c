/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* What real programs wait for, and who ends their waits, in each default way of recording. */

#include <sched.h>
#include <sys/socket.h>

#include "sources/waits/sp-descriptors-private.h"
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
  { "c open", "file fifo", TRUE },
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
  double waited = weigh (waits, pattern);

  g_test_message ("%s: %s", stall->command, line);
  g_assert_cmpfloat (waited, >, 0.9 * weigh (waits, "victim"));
  g_assert_cmpfloat (waited, >, 250 * MS);
  sp_assert_lacks (waits, "[unknown]");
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
      sp_test_sh ("rm -f server lockfile fifo");
      check_stall (prefix, &stalls[i]);
    }
}

static void
assert_first_line (const char *prefix, const char *arguments, const char *pattern)
{
  G_GNUC_UNUSED g_autofree char *cpu = record (prefix, arguments);
  g_autofree char *line = read_first_line ();

  if (!g_regex_match_simple (pattern, line, 0, 0))
    g_error ("The verdict on %s begins with %s", arguments, line);
}

/* Each of these names a thread by the id that it has in the container. */
static void
test_in_a_container (gconstpointer user)
{
  static const char *const kinds[] = { "mutex", "rwlock", "join" };
  const char *prefix = prefix_for (user);

  for (guint i = 0; prefix != NULL && i < G_N_ELEMENTS (kinds); i++)
    {
      g_autofree char *arguments =
          g_strconcat ("-- unshare --map-root-user --pid --fork ./stalls-c ", kinds[i], NULL);

      assert_first_line (prefix, arguments, "^sleeping in culprit");
    }
}

static void
test_pipeline (gconstpointer user)
{
  const char *prefix = prefix_for (user);

  if (prefix != NULL)
    assert_first_line (prefix, "-- sh -c '(./waits mix; echo) | cat | sort'",
                       "^waiting for events in listen_for_events");
}

/* The short jobs wait for longer in all, but the build does not wait for them. */
static void
test_parallel_make (gconstpointer user)
{
  const char *prefix = prefix_for (user);

  sp_test_sh ("printf 'all: a b c slow\\n\\ta=1\\na b c:\\n\\tsleep 0.2\\nslow:\\n\\t./stalls-c "
              "child\\n' > Makefile");
  if (prefix != NULL)
    assert_first_line (prefix, "-- make -sj4", "^sleeping in culprit");
}

/* Each sleep is over at once, and then the thread waits for the one CPU that it may use. */
static void
test_wait_for_a_cpu_after_a_wakeup (gconstpointer user)
{
  int cpu = sched_getcpu ();
  g_autofree char *arguments = g_strdup_printf ("-- taskset -c %d chrt -b 0 ./waits few", cpu);
  const char *prefix = prefix_for (user);
  g_autoptr (Job) rival = job_start ("exec taskset -c %d ./shares 60000", cpu);
  g_autoptr (Job) another = job_start ("exec taskset -c %d ./shares 60000", cpu);

  if (prefix != NULL)
    assert_first_line (prefix, arguments, "^waiting for a CPU");
}

static void
test_summary_opens_with_the_verdict (void)
{
  g_autoptr (SpTestResult) result = sp_test_run (
      "rm -f c; %s sysprof-cli record -o c -- ./stalls-c mutex", without_perf_event ());
  g_autofree char *report = sp_test_output ("sysprof-cli report c 2>/dev/null");
  g_autofree char *locks = sp_test_output ("sysprof-cli report c --view locks 2>&1");
  g_autofree char *json = sp_test_output (
      "sysprof-cli report c --view locks --json | jq -c '.locks[0] | [.name, .waits, "
      ".holders[0].function, .waiters[0].function]'");
  const char *opening = "^\\s*\\S+ ms elapsed, mostly waiting: .*\n\nWhere the elapsed time went\n"
                        ".*%  sleeping in culprit .*, holding table_mutex";

  g_assert_true (g_regex_match_simple (opening, result->err, G_REGEX_MULTILINE, 0));
  g_assert_true (g_regex_match_simple (opening, report, 0, 0));
  sp_assert_contains (result->err, "Next: sysprof-cli report c --metric critical-path");
  g_assert_true (g_str_has_prefix (locks, "table_mutex in stalls-c: "));
  g_assert_cmpstr (json, ==, "[\"table_mutex\",1,\"culprit\",\"victim\"]\n");
}

static void
test_no_waits (gconstpointer user)
{
  const char *prefix = prefix_for (user);
  g_autoptr (SpTestResult) locks = NULL;

  if (prefix == NULL)
    return;

  assert_first_line (prefix, "--no-waits -- ./shares 300", "^running in sixty");
  sp_test_sh ("sysprof-cli info c --json | jq -e '.metrics == [\"cpu\"]'");
  locks = sp_test_run ("sysprof-cli report c --view locks");
  g_assert_cmpint (locks->status, ==, 1);
  sp_assert_contains (locks->err, "waits");
}

static void
test_verdict_is_about_the_instrument (void)
{
  g_autofree char *heap = sp_test_output ("sysprof-cli record -f -o c --memprof -- "
                                          "./stalls-cc mutex 2>&1");
  g_autofree char *calls = sp_test_output (
      "gcc -O2 -finstrument-functions -o traced $WORKLOADS/waits.c && sysprof-cli record -f -o c "
      "--trace-functions -- ./traced alloca 2>&1");
  g_autofree char *line = read_first_line ();

  sp_assert_contains (heap, "What held the memory at its peak");
  sp_assert_contains (calls, "Where the traced time went");
  g_assert_cmpstr (line, ==, "nap\n");
}

/* Each is made right after the search for the end of the one before. */
static void
test_new_descriptors (void)
{
  SpDescriptors *descriptors = sp_descriptors_new ();

  sp_descriptors_add_process (descriptors, getpid ());
  for (guint i = 0; i < 6; i++)
    {
      SpObservation observation = { 0 };
      int ends[2];

      g_assert_no_errno (i < 3 ? pipe (ends) : socketpair (AF_UNIX, SOCK_STREAM, 0, ends));
      sp_descriptors_describe (descriptors, getpid (), ends[0], &observation);
      g_assert_cmpuint (observation.n_counterparts, ==, 1);
      g_assert_cmpint (observation.counterparts[0], ==, getpid ());
      close (ends[0]);
      close (ends[1]);
    }

  sp_descriptors_free (descriptors);
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  sp_test_sh ("gcc -O2 -o deny $WORKLOADS/deny.c && gcc -O2 -g -o stalls-c $WORKLOADS/stalls.c "
              "$(pkg-config --cflags --libs glib-2.0) && g++ -O2 -g -o stalls-cc "
              "$WORKLOADS/stalls.cc && rustc -O -g -o stalls-rs $WORKLOADS/stalls.rs");
  sp_test_sh ("for p in waits shares; do gcc -O2 -g -o $p $WORKLOADS/$p.c || exit; done");

  add_for_each_default ("/causes/stalls", test_stalls);
  add_for_each_default ("/causes/in-a-container", test_in_a_container);
  add_for_each_default ("/causes/pipeline", test_pipeline);
  add_for_each_default ("/causes/parallel-make", test_parallel_make);
  add_for_each_default ("/causes/cpu-after-a-wakeup", test_wait_for_a_cpu_after_a_wakeup);
  add_for_each_default ("/causes/no-waits", test_no_waits);
  g_test_add_func ("/causes/new-descriptors", test_new_descriptors);
  g_test_add_func ("/causes/summary", test_summary_opens_with_the_verdict);
  g_test_add_func ("/causes/instruments", test_verdict_is_about_the_instrument);
  return g_test_run ();
}
