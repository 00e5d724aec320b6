/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* The sentences of the verdict, on made-up recordings. */

#include "analysis/verdict/sp-verdict.h"
#include "scenario.h"
#include "support/sp-test-document.h"
#include "support/sp-test.h"

static char *
describe (SpDocument *document)
{
  g_autoptr (SpVerdict) verdict = sp_verdict_new (document);
  GString *text = g_string_new (NULL);

  g_string_printf (text, "%s: %s\n", sp_verdict_get_subject (verdict),
                   sp_verdict_get_headline (verdict));
  for (guint i = 0; i < sp_verdict_get_n_lines (verdict); i++)
    {
      const SpVerdictLine *line = sp_verdict_get_line (verdict, i);

      g_string_append_printf (text, "%s %.0f%% %s\n", line->amount, 100 * line->share, line->text);
    }
  if (sp_verdict_get_remark (verdict) != NULL)
    g_string_append_printf (text, "%s\n", sp_verdict_get_remark (verdict));

  g_object_unref (document);
  return g_string_free (text, FALSE);
}

#define assert_verdict(document, expected)       \
  G_STMT_START                                   \
  {                                              \
    g_autofree char *text = describe (document); \
    g_assert_cmpstr (text, ==, expected);        \
  }                                              \
  G_STMT_END

static void
test_sleeping_holder (void)
{
  assert_verdict (scenario_load ("process 10 p 0 1000\n"
                                 "10 0 100 run main;sum\n"
                                 "10 100 900 wait main;get;pthread_mutex_lock lock cache 11\n"
                                 "10 900 1000 run main;sum\n"
                                 "11 0 900 wait flush;lib_usleep sleep\n"
                                 "12 100 900 wait work;get;pthread_mutex_lock lock cache 11\n"),
                  "critical-path: 1.00 s elapsed, mostly waiting: 200 ms running, 800 ms waiting.\n"
                  "800 ms 80% sleeping in flush, holding cache; 2 threads waited in get\n"
                  "200 ms 20% running in sum\n");
}

static void
test_runs_give_their_mean (void)
{
  g_autoptr (GString) lines = g_string_new (NULL);
  g_autoptr (SpQuery) query = sp_query_new ();
  g_autofree char *path = NULL;
  SpDocument *document;

  for (int run = 0; run < 6; run++)
    {
      int id = 10 * (run + 1), start = 2000 * run, wake = start + (run % 2 == 0 ? 700 : 1100);

      g_string_append_printf (lines, "run %d %d\nprocess %d p %d %d\n", start, wake + 100, id,
                              start, wake + 100);
      g_string_append_printf (lines, "%d %d %d run main;sum\n", id, start, start + 100);
      g_string_append_printf (lines, "%d %d %d wait main;get;pthread_mutex_lock lock cache %d\n",
                              id, start + 100, wake, id + 1);
      g_string_append_printf (lines, "%d %d %d run main;sum\n", id, wake, wake + 100);
      g_string_append_printf (lines, "%d %d %d wait flush;lib_usleep sleep\n", id + 1, start, wake);
      g_string_append_printf (lines, "%d %d %d wait work;get;pthread_mutex_lock lock cache %d\n",
                              id + 2, start + 100, wake, id + 1);
    }

  /* A filter on threads chooses a path in every run. */
  document = scenario_load (lines->str);
  sp_query_set_metric (query, "critical-path");
  sp_query_add_number (query, SP_FILTER_KIND_TID, 11);
  sp_query_add_number (query, SP_FILTER_KIND_TID, 21);
  path = sp_test_document_fold (document, query);
  g_assert_cmpstr (path, ==, "p;flush;lib_usleep;[sleep] 1800000000\n");

  assert_verdict (document,
                  "critical-path: 1.00 s elapsed, mostly waiting: 200 ms running, 800 ms waiting, "
                  "as the mean of 6 runs.\n"
                  "800 ms 80% sleeping in flush, holding cache; 2 threads waited in get\n"
                  "200 ms 20% running in sum\n");
}

static void
test_computing_program (void)
{
  assert_verdict (scenario_load ("process 10 p 0 1000\n"
                                 "10 0 900 run main;sort;lib_strcmp\n"
                                 "10 900 1000 wait main;save;lib_fsync file /data/index\n"
                                 "11 0 1000 wait pool condition work\n"),
                  "cpu: 1.00 s elapsed, mostly running: 900 ms running, 100 ms waiting.\n"
                  "900 ms 90% running in sort, mostly in lib_strcmp\n"
                  "100 ms 10% waiting for /data/index in save\n");
}

static void
test_unknown_waker_gets_a_word_on_the_others (void)
{
  assert_verdict (
      scenario_load ("process 10 p 0 1000\n"
                     "10 0 990 wait main;collect condition done\n"
                     "10 990 1000 run main;collect\n"
                     "11 0 1000 run render\n"
                     "12 0 1000 run render\n"),
      "critical-path: 1.00 s elapsed, mostly waiting: 10.0 ms running, 990 ms waiting.\n"
      "990 ms 99% waiting for the condition done in collect, while other threads were "
      "running in render\n"
      "10.0 ms 1% running in collect\n");
}

static void
test_word_on_a_pool_of_processes (void)
{
  assert_verdict (
      scenario_load ("process 10 p 0 1000\n"
                     "10 0 990 wait main;collect condition done\n"
                     "10 990 1000 run main;collect\n"
                     "11 0 1000 wait lib_monitor sleep\n"
                     "12 0 1000 wait lib_monitor sleep\n"
                     "process 20 worker 0 1000 10\n"
                     "20 0 900 run parse\n"
                     "process 30 stranger 0 1000\n"
                     "30 0 1000 run spin\n"),
      "critical-path: 1.00 s elapsed, mostly waiting: 10.0 ms running, 990 ms waiting.\n"
      "990 ms 99% waiting for the condition done in collect, while child processes were "
      "running in parse\n"
      "10.0 ms 1% running in collect\n");
}

static void
test_service_with_an_idle_main_thread (void)
{
  assert_verdict (scenario_load ("set target pids\n"
                                 "process 10 p 0 999\n"
                                 "10 0 999 wait main events\n"
                                 "11 0 300 run handle\n"
                                 "11 300 400 wait handle;query socket db:5432\n"
                                 "11 400 999 wait pool condition work\n"),
                  "cpu: 1.00 s elapsed, with little work in the main thread. All threads: 300 ms "
                  "running, 100 ms blocked.\n"
                  "300 ms 75% running in handle\n"
                  "100 ms 25% waiting for db:5432 in query\n");

  /* So do the main threads of Java and Go. */
  assert_verdict (scenario_load ("set target pids\n"
                                 "process 10 p 0 999\n"
                                 "10 0 999 wait lib_park condition done\n"
                                 "11 0 600 run handle\n"
                                 "11 600 999 wait pool condition work\n"),
                  "cpu: 1.00 s elapsed, with little work in the main thread. All threads: 600 ms "
                  "running, none blocked.\n"
                  "600 ms 100% running in handle\n");
}

static void
test_contended_lock_beside_the_path (void)
{
  assert_verdict (scenario_load ("process 10 p 0 1000\n"
                                 "10 0 1000 run main\n"
                                 "11 0 500 wait rotate sleep\n"
                                 "12 0 500 wait log lock journal 11\n"),
                  "cpu: 1.00 s elapsed, mostly running: 1.00 s running, no waiting.\n"
                  "1.00 s 100% running in main\n"
                  "1 thread waited 500 ms for journal in log, held by rotate.\n");
}

static void
test_profile_without_waits (void)
{
  assert_verdict (sp_test_document_new ("p;main;parse 30@0\np;main;emit 10@99\n"),
                  "cpu: 40.0 ms of CPU time in 100 ms.\n"
                  "30.0 ms 75% running in parse\n"
                  "10.0 ms 25% running in emit\n");
}

static void
test_empty_profile_has_no_lines (void)
{
  g_autoptr (SpDocument) document = sp_test_document_new ("");
  g_autoptr (SpVerdict) verdict = sp_verdict_new (document);

  g_assert_cmpuint (sp_verdict_get_n_lines (verdict), ==, 0);
  g_assert_cmpstr (sp_verdict_get_subject (verdict), ==, "cpu");
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);

  g_test_add_func ("/verdict/sleeping-holder", test_sleeping_holder);
  g_test_add_func ("/verdict/runs", test_runs_give_their_mean);
  g_test_add_func ("/verdict/computing", test_computing_program);
  g_test_add_func ("/verdict/unknown-waker", test_unknown_waker_gets_a_word_on_the_others);
  g_test_add_func ("/verdict/word-on-a-pool-of-processes", test_word_on_a_pool_of_processes);
  g_test_add_func ("/verdict/service", test_service_with_an_idle_main_thread);
  g_test_add_func ("/verdict/lock-beside-the-path", test_contended_lock_beside_the_path);
  g_test_add_func ("/verdict/without-waits", test_profile_without_waits);
  g_test_add_func ("/verdict/empty", test_empty_profile_has_no_lines);
  return g_test_run ();
}
