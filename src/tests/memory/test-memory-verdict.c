/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "memory/curves.h"
#include "support/sp-test-recording.h"

static guint
table (guint ms)
{
  return 20000;
}

static guint
steady (guint ms)
{
  return 2 * ms;
}

static guint
filling_cache (guint ms)
{
  return 10 * MIN (ms, 600);
}

static guint
batches (guint ms)
{
  return 100 * (ms % 70);
}

static guint
batches_that_leak (guint ms)
{
  return batches (ms) + ms;
}

static guint
one_late_step (guint ms)
{
  return ms < 800 ? 1 : 9000;
}

static guint
freed_on_shutdown (guint ms)
{
  return ms < 950 ? 4 * ms : ms < 999;
}

static char *
judge (const Curve *curves)
{
  g_autoptr (SpDocument) document = curves_load (curves);
  g_autoptr (SpVerdict) verdict = sp_verdict_new (document);
  GString *text = g_string_new (sp_verdict_get_heading (verdict));

  for (guint i = 0; i < sp_verdict_get_n_lines (verdict); i++)
    g_string_append_printf (text, "\n%s %s", sp_verdict_get_line (verdict, i)->amount,
                            sp_verdict_get_line (verdict, i)->text);
  return g_string_free (text, FALSE);
}

static void
assert_matches (const char *text, const char *pattern)
{
  if (!g_regex_match_simple (pattern, text, 0, 0))
    g_error ("`%s` is not in:\n%s", pattern, text);
}

static void
test_only_growth_is_growth (void)
{
  const Curve curves[] = { { "steady", steady },       { "table", table },
                           { "cache", filling_cache }, { "batches", batches },
                           { "step", one_late_step },  { 0 } };
  g_autofree char *with = judge (curves), *without = judge (curves + 1);

  assert_matches (with, "^Whose memory keeps growing\n1\\.9. MiB/s steady: 1.95 MiB by the end$");
  assert_matches (without, "^What held the memory at its peak\n19.5 MiB table\n");
}

static void
test_growth_below_batches (void)
{
  g_autofree char *text = judge ((const Curve[]){ { "batches", batches_that_leak }, { 0 } });

  assert_matches (text, "^Whose memory keeps growing\n(\\d{3,4} KiB|1\\.\\d+ MiB)/s batches");
}

static void
test_growth_before_shutdown (void)
{
  g_autofree char *text = judge ((const Curve[]){ { "queue", freed_on_shutdown }, { 0 } });

  assert_matches (text, "^Whose memory keeps growing\n3\\.[89]. MiB/s queue");
}

/* A command that `-d` ends dies by SIGTERM. */
static char *
summarize (const char *prefix, const char *arguments)
{
  return sp_test_output ("rm -f c; %s sysprof-cli record -o c --memprof %s 2>&1 || [ $? = 143 ]",
                         prefix, arguments);
}

static void
test_leak_outranks_table (gconstpointer user)
{
  const char *prefix = prefix_for (user);
  g_autofree char *text = prefix != NULL ? summarize (prefix, "-- ./sessions 100") : NULL;

  if (text == NULL)
    return;

  assert_matches (
      text,
      "at the peak \\(2\\d\\.\\d MiB resident\\), 25.1 MiB not freed, (39\\d|400) KiB unreachable");
  assert_matches (text, "unreachable memory was allocated\n +(39\\d|400) KiB 100%  open_session "
                        "\\(sessions.c:\\d+\\)\n");
  sp_assert_lacks (text, "in no recorded block");
}

static void
test_service (gconstpointer user)
{
  const char *prefix = prefix_for (user);
  g_autofree char *text = prefix != NULL ? summarize (prefix, "-d 2 -- ./sessions") : NULL;

  if (text != NULL)
    assert_matches (text, "keeps growing\n +[34]\\.\\d+ MiB/s .* open_session .*, "
                          "unreachable\n.*/s .* log_request .*, still reachable\n(Also|\n)");
}

static void
test_renewed_cache_is_no_growth (void)
{
  g_autoptr (Job) service = job_start ("exec ./sessions 0 renew");
  g_autofree char *ready = g_data_input_stream_read_line (service->out, NULL, NULL, NULL);
  g_autofree char *arguments = g_strdup_printf ("-d 1 -p %d", service->pid);
  g_autofree char *text = summarize ("", arguments);

  kill (service->pid, SIGTERM);
  sp_test_result_free (job_finish (service));
  g_assert_cmpstr (ready, ==, "ready");
  sp_assert_contains (text, "cache_page");
  sp_assert_lacks (text, "growing");
}

static void
test_churn (void)
{
  g_autofree char *text = summarize ("", "-- ./allocs churn 200000");

  assert_matches (text, "freed again at once\n +200,000 100% ");
}

/* A row for each would take 170 MiB. */
static void
test_many_allocations_take_little_memory (void)
{
  g_autofree char *text = sp_test_output (
      "sysprof-cli record -q -f -o c --memprof -- ./allocs churn 3000000 && "
      "/usr/bin/time -o size -f %%M sysprof-cli report c > /dev/null && "
      "/usr/bin/time -a -o size -f %%M sysprof-cli --version > /dev/null && cat size");
  char *rest;
  double size = g_ascii_strtod (text, &rest);

  g_assert_cmpfloat (size - g_ascii_strtod (rest, NULL), <, 50 * 1024);
}

static void
test_gap_is_a_finding (gconstpointer user)
{
  const char *prefix = prefix_for (user);
  g_autofree char *text = prefix != NULL ? summarize (prefix, "-- ./arena") : NULL;

  if (text == NULL)
    return;

  assert_matches (text, "first touched the resident memory\n +\\S+ MiB .* fill_arena");
  assert_matches (text, "! (9[4-9]\\.\\d) MiB of the resident memory are in no recorded block");
}

static void
test_python_is_named (void)
{
  g_autofree char *text = summarize ("", "-- /usr/bin/python3 toucher.py");

  assert_matches (text, "at its peak\n.* cache\\S* \\(toucher.py:\\d+\\)\n.* table");
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  sp_test_sh ("gcc -O2 -D_GNU_SOURCE -o deny \"$WORKLOADS/deny.c\" &&"
              "gcc -O2 -g -o sessions \"$WORKLOADS/sessions.c\" &&"
              "gcc -O2 -g -o arena \"$WORKLOADS/arena.c\" &&"
              "g++ -O1 -w -o allocs \"$WORKLOADS/allocs.cc\" && cp \"$WORKLOADS/toucher.py\" .");

  g_test_add_func ("/memory-verdict/only-growth-is-growth", test_only_growth_is_growth);
  g_test_add_func ("/memory-verdict/growth-below-batches", test_growth_below_batches);
  g_test_add_func ("/memory-verdict/growth-before-shutdown", test_growth_before_shutdown);
  add_for_each_default ("/memory-verdict/leak-outranks-table", test_leak_outranks_table);
  add_for_each_default ("/memory-verdict/service", test_service);
  g_test_add_func ("/memory-verdict/renewed-cache", test_renewed_cache_is_no_growth);
  g_test_add_func ("/memory-verdict/churn", test_churn);
  g_test_add_func ("/memory-verdict/many-allocations", test_many_allocations_take_little_memory);
  add_for_each_default ("/memory-verdict/gap", test_gap_is_a_finding);
  g_test_add_func ("/memory-verdict/python", test_python_is_named);
  return g_test_run ();
}
