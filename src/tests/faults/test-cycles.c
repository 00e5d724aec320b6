/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <linux/capability.h>
#include <malloc.h>
#include <sys/prctl.h>
#include <sysprof.h>

#include "support/sp-test-recording.h"

/* Records, opens and closes in one process. scripts/races runs this under ThreadSanitizer. */

#define BUSY "./traced 600 & xz -T2 -1 --block-size=256K -c < $(command -v bash) > /dev/null; wait"
#define IS_TRACED "grep -q '^TracerPid:.[1-9]' /proc/$$/status"

static guint
count_entries (const char *path)
{
  g_autoptr (GDir) dir = g_dir_open (path, 0, NULL);
  guint n_entries = 0;

  while (g_dir_read_name (dir) != NULL)
    n_entries++;
  return n_entries;
}

static void
on_failed (SpProfiler *profiler, const GError *error)
{
  g_assert_no_error (error);
}

/* Returns how many rows it got. Without a @sampler, @turn chooses between perf and suspend. */
static gsize
cycle (guint turn, const char *sampler, const char *script)
{
  static const char *const extras[] = { "off-cpu", "memprof", "trace-functions", "use-trace-fd",
                                        "scheduler" };
  g_autoptr (SpRecordOptions) options = sp_record_options_new ();
  g_autoptr (SpSymbolOptions) symbols = sp_symbol_options_new ();
  g_autoptr (SpProfiler) profiler = NULL;
  g_autoptr (GAsyncResult) result = NULL;
  g_autoptr (SpDocument) document = NULL;
  g_autoptr (SpCallgraph) graph = NULL;
  int wait_status;

  sp_symbol_options_set_inlines (symbols, turn % 25 == 0);
  g_object_set (options, "command", (const char *[]){ "sh", "-c", script, NULL }, "symbol-options",
                symbols, "frequency", 4000, "event", turn % 25 == 0 ? "cpu-clock" : "cpu-clock:u",
                extras[turn % 5], TRUE, NULL);
  if (sampler != NULL || turn % 5 == 3)
    g_object_set (options, "sampler", sampler ?: "suspend", "event", "cpu-clock", NULL);

  profiler = sp_record_options_create_profiler (options, NULL);
  g_signal_connect (profiler, "failed", G_CALLBACK (on_failed), NULL);
  sp_profiler_start (profiler);
  while (!sp_profiler_get_is_mutable (profiler))
    g_main_context_iteration (NULL, TRUE);

  g_assert_true (sp_local_profiler_get_wait_status (SP_LOCAL_PROFILER (profiler), &wait_status));
  g_assert_cmpint (wait_status, ==, 0);
  g_assert_true (sp_capture_writer_save_as (sp_profiler_get_writer (profiler), "c"));
  sp_document_new_from_file_async ("c", symbols, NULL, NULL, NULL, NULL, sp_test_keep_result,
                                   &result);
  while (result == NULL)
    g_main_context_iteration (NULL, TRUE);

  document = sp_document_new_from_file_finish (result, NULL);
  g_assert_null (sp_document_get_damage (document));
  graph = sp_callgraph_new (document, NULL, NULL, NULL);
  return sp_callgraph_get_n_rows (graph);
}

/* Waits until all other threads are asleep and have left nothing for the main context to do. */
static void
settle (void)
{
  do
    wait_for ("! grep -qs '^State:.[^S]' /proc/%d/task/*/status", getpid ());
  while (g_main_context_iteration (NULL, FALSE));
}

/* LeakSanitizer finds what is unreachable. The heap's size also shows what piles up in caches. */
static void
test_nothing_is_left (void)
{
  guint n_descriptors = 0, n_mappings = 0;
  gsize heap = 0, n_rows = 0;

  for (guint turn = 0; turn < 200; turn++)
    {
      n_rows += cycle (turn, NULL, "./traced 3");
      if (turn == 29)
        {
          settle ();
          n_descriptors = count_entries ("/proc/self/fd");
          n_mappings = count_entries ("/proc/self/map_files");
          heap = mallinfo2 ().uordblks + mallinfo2 ().hblkhd;
        }
    }

  settle ();
  g_assert_cmpuint (n_rows, >, 1000);
  g_assert_cmpuint (count_entries ("/proc/self/fd"), ==, n_descriptors);
  g_assert_cmpuint (count_entries ("/proc/self/map_files"), ==, n_mappings);
  g_assert_cmpuint (mallinfo2 ().uordblks + mallinfo2 ().hblkhd, <=, heap + 1024 * 1024);
}

static void
test_busy_threads (void)
{
  for (guint turn = 0; turn < 5; turn++)
    g_assert_cmpuint (cycle (turn, NULL, BUSY), >, 100);
}

/* The fifth turn is left out, since the scheduler's slices need perf_event alone. */
static void
test_busy_threads_with_tracer (gconstpointer sampler)
{
  for (guint turn = 0; turn < 4; turn++)
    g_assert_cmpuint (cycle (turn, sampler, BUSY "; " IS_TRACED), >, 100);
}

/* Without these capabilities perf_event may not sample the kernel, so the tracer joins it. Unlike
 * `nobody`, this process can still read the build tree.
 */
static void
test_busy_threads_without_privilege (void)
{
  if (geteuid () != 0 || g_test_subprocess ())
    {
      test_busy_threads_with_tracer ("auto");
      return;
    }

  g_assert_no_errno (prctl (PR_CAPBSET_DROP, CAP_PERFMON));
  g_assert_no_errno (prctl (PR_CAPBSET_DROP, CAP_SYS_ADMIN));
  g_test_trap_subprocess (NULL, 0, G_TEST_SUBPROCESS_INHERIT_STDERR);
  g_test_trap_assert_passed ();
}

/* It is large enough for the samples of one round to be added while the next is unwound. */
static void
test_perf_data (void)
{
  g_autoptr (SpDocument) document = NULL;
  g_autofree char *count = sp_test_output ("cc -O2 -o plain \"$WORKLOADS/shares.c\" && perf record "
                                           "-q -N --no-bpf-event -e cpu-clock:u -F 4000 -m 4M "
                                           "--call-graph dwarf,32768 -o perf.data ./plain 1000 && "
                                           "perf script -i perf.data -G -F pid | wc -l");

  document = sp_document_new_from_file ("perf.data", NULL, NULL, NULL, NULL, NULL);
  g_assert_cmpuint (sp_document_get_quality (document)->samples, ==,
                    g_ascii_strtoull (count, NULL, 10));
  g_assert_cmpuint (sp_document_get_quality (document)->truncated * 10, <,
                    sp_document_get_quality (document)->samples);
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  sp_test_sh ("cc -O2 -g -finstrument-functions -o traced \"$WORKLOADS/shares.c\"");

  g_test_add_func ("/cycles/busy-threads/perf-data", test_perf_data);
  g_test_add_func ("/cycles/busy-threads/perf-and-suspend", test_busy_threads);
  g_test_add_data_func ("/cycles/busy-threads/timer", "timer", test_busy_threads_with_tracer);
  g_test_add_func ("/cycles/busy-threads/unprivileged", test_busy_threads_without_privilege);
  g_test_add_func ("/cycles/nothing-is-left", test_nothing_is_left);
  return g_test_run ();
}
