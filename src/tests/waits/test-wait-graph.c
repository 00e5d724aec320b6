/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Causes, wakers, blame and the critical path, on made-up recordings. */

#include "analysis/sp-callgraph.h"
#include "analysis/waits/sp-locks.h"
#include "document/sp-document-waits.h"
#include "scenario.h"
#include "support/sp-test.h"

#define MS 1000000

static void
test_lock_is_charged_to_its_owner (void)
{
  g_autoptr (SpDocument) document = scenario_load ("process 10 p 0 100\n"
                                                   "10 0 10 run main\n"
                                                   "10 10 90 wait main;get lock cache 11\n"
                                                   "10 90 100 run main;get\n"
                                                   "11 0 30 run flush;encode\n"
                                                   "11 30 88 wait flush;nap sleep\n"
                                                   "11 88 90 run flush\n"
                                                   "12 0 100 run other\n");
  g_autoptr (SpLocks) locks = sp_locks_new (document, NULL, NULL);
  const SpLock *lock = sp_locks_get_lock (locks, 0);

  assert_rows (document, "off-cpu", "p;flush;nap;[sleep] 58\np;main;get;[lock cache] 80\n");
  g_assert_cmpuint (sp_locks_get_n_locks (locks), ==, 1);
  g_assert_cmpstr (lock->name, ==, "cache");
  g_assert_cmpint (lock->time, ==, 80 * MS);
  g_assert_cmpstr (lock->waiters[0].name, ==, "get");
  g_assert_cmpstr (lock->holders[0].name, ==, "nap");
  g_assert_cmpint (lock->holders[0].time, ==, 58 * MS);
}

static void
test_lock_that_changes_hands (void)
{
  g_autoptr (SpDocument) document =
      scenario_load ("process 10 p 0 110\n"
                     "10 0 100 wait main lock m\n"
                     "10 100 110 run main\n"
                     "11 0 40 run first\n"
                     "11 39.999999 wakes 12 first;pthread_mutex_unlock\n"
                     "12 0 40 wait second lock m\n"
                     "12 40 100 run second\n"
                     "12 100 110 run after\n"
                     "12 99.999999 wakes 10 second\n");
  g_autofree char *blame = scenario_fold (document, "blocking", 10);

  g_assert_cmpstr (blame, ==, "p;first 40\np;second 60\n");
}

static void
test_reported_wakeup_has_its_stack_and_latency (void)
{
  g_autoptr (SpDocument) document = scenario_load ("process 10 p 0 60\n"
                                                   "10 0 50 wait main;ask socket\n"
                                                   "10 50 60 run main\n"
                                                   "process 20 q 0 60 10\n"
                                                   "20 0 60 run serve\n"
                                                   "20 45 wakes 10 serve;reply\n");
  SpWait wait;

  sp_document_read_wait (document, 0, &wait);
  g_assert_cmpint (wait.cause, ==, SP_WAIT_CAUSE_SOCKET);
  g_assert_true (wait.has_exact_waker);
  g_assert_cmpint (wait.woken_at, ==, 45 * MS);
  g_assert_cmpint (sp_document_get_thread (document, wait.waker)->tid, ==, 20);
  assert_rows (document, "critical-path", "p;main 10\np;main;ask;[runnable] 5\nq;serve 45\n");
}

static void
test_time_in_the_queue_is_not_that_of_the_file (void)
{
  g_autoptr (SpDocument) document = scenario_load ("process 10 p 0 100\n"
                                                   "10 0 1 run main\n"
                                                   "10 0.5 queued 1000\n"
                                                   "10 1 3 wait main;a file f\n"
                                                   "10 3 13 wait main;[runnable]\n"
                                                   "10 13 43 wait main;b file f\n"
                                                   "10 43 93 wait main;c sleep\n"
                                                   "10 93 100 run main\n"
                                                   "10 95 queued 1052\n");

  assert_rows (document, "critical-path",
               "p;main 8\np;main;[runnable] 10\np;main;a;[runnable] 2\np;main;b;[file f] 10\n"
               "p;main;b;[runnable] 20\np;main;c;[runnable] 20\np;main;c;[sleep] 30\n");
}

static void
test_waker_is_the_only_one_that_ran (void)
{
  g_autoptr (SpDocument) document = scenario_load ("process 10 p 0 60\n"
                                                   "10 0 50 wait main condition ready\n"
                                                   "10 50 60 run main\n"
                                                   "11 0 50 run produce\n"
                                                   "12 0 60 wait tick sleep\n");

  assert_rows (document, "blocking", "p;produce 50\n");
  assert_rows (document, "critical-path", "p;main 10\np;produce 50\n");
}

static void
test_waker_is_never_guessed (void)
{
  g_autoptr (SpDocument) document = scenario_load ("process 10 p 0 60\n"
                                                   "10 0 50 wait main condition ready\n"
                                                   "10 50 60 run main\n"
                                                   "11 0 60 run one\n"
                                                   "12 0 60 run another\n");
  SpWait wait;

  sp_document_read_wait (document, 0, &wait);
  g_assert_cmpuint (wait.waker, ==, SP_NO_ID);
  assert_rows (document, "blocking", "p;[unknown waker] 50\n");
  assert_rows (document, "critical-path", "p;main 10\np;main;[condition ready] 50\n");
}

static void
test_signal_does_not_explain_a_sleep (void)
{
  g_autoptr (SpDocument) document = scenario_load ("process 10 p 0 60\n"
                                                   "10 0 50 wait main sleep\n"
                                                   "10 50 60 run main\n"
                                                   "11 0 60 run other\n"
                                                   "11 49 wakes 10 other;lib_kill\n");

  assert_rows (document, "blocking", "");
  assert_rows (document, "critical-path", "p;main 10\np;main;[sleep] 50\n");
}

static void
test_path_takes_the_longest_of_parallel_jobs (void)
{
  g_autoptr (SpDocument) document = scenario_load ("process 10 make 0 100\n"
                                                   "10 0 2 run plan\n"
                                                   "10 2 30 wait reap child\n"
                                                   "10 30 31 run plan\n"
                                                   "10 31 80 wait reap child\n"
                                                   "10 80 82 run plan\n"
                                                   "10 82 99 wait reap child\n"
                                                   "10 99 100 run plan\n"
                                                   "process 11 quick 2 30 10\n"
                                                   "11 2 30 run compile\n"
                                                   "process 12 slow 2 80 10\n"
                                                   "12 2 80 run compile\n"
                                                   "process 13 ld 82 99 10\n"
                                                   "13 82 99 run link\n");

  assert_rows (document, "critical-path", "ld;link 17\nmake;plan 5\nslow;compile 78\n");
}

static void
test_path_follows_a_pipe_to_its_writer (void)
{
  g_autoptr (SpDocument) document = scenario_load ("process 10 sh 0 100\n"
                                                   "10 0 99 wait reap child\n"
                                                   "10 99 100 run done\n"
                                                   "process 11 source 0 90 10\n"
                                                   "11 0 90 run produce\n"
                                                   "process 12 sink 0 99 10\n"
                                                   "12 0 90 wait fetch pipe - 11\n"
                                                   "12 90 99 run consume\n");

  assert_rows (document, "critical-path", "sh;done 1\nsink;consume 9\nsource;produce 90\n");
}

static void
test_path_of_a_chosen_thread (void)
{
  g_autoptr (SpDocument) document = scenario_load ("process 10 p 0 100\n"
                                                   "10 0 100 run main\n"
                                                   "11 20 60 wait worker join - 12\n"
                                                   "11 60 70 run worker\n"
                                                   "12 20 60 run helper\n");
  g_autofree char *path = scenario_fold (document, "critical-path", 11);

  assert_rows (document, "critical-path", "p;main 100\n");
  g_assert_cmpstr (path, ==, "p;helper 40\np;worker 10\n");
}

static void
test_deadlock_ends_the_path (void)
{
  g_autoptr (SpDocument) document = scenario_load ("process 10 p 0 100\n"
                                                   "10 0 100 wait main lock a 11\n"
                                                   "11 0 100 wait other lock b 10\n");

  assert_rows (document, "critical-path", "p;other;[lock b] 100\n");
  assert_rows (document, "blocking", "p;main;[lock a] 100\np;other;[lock b] 100\n");
}

static void
test_idle_threads_do_not_lead (void)
{
  g_autoptr (SpDocument) document = scenario_load ("process 10 p 0 100\n"
                                                   "10 0 90 run main\n"
                                                   "10 90 100 wait main;save file /data\n"
                                                   "11 0 100 wait pool condition work\n"
                                                   "12 0 100 wait pool condition work\n"
                                                   "13 0 100 wait loop events\n");

  assert_rows (document, "off-cpu",
               "p;loop;[idle] 100\np;main;save;[file /data] 10\n"
               "p;pool;[idle] 200\n");
  assert_rows (document, "blocking", "");
}

static void
test_thread_that_is_waited_for_is_not_idle (void)
{
  g_autoptr (SpDocument) document = scenario_load ("process 10 p 0 100\n"
                                                   "10 0 100 run main\n"
                                                   "11 0 80 wait holder events\n"
                                                   "11 80 81 run holder\n"
                                                   "12 1 81 wait waiter lock m 11\n"
                                                   "12 81 82 run waiter\n");

  assert_rows (document, "off-cpu", "p;holder;[events] 80\np;waiter;[lock m] 80\n");
}

static void
test_waits_without_stacks_borrow_from_their_like (void)
{
  g_autoptr (SpDocument) document = scenario_load ("process 10 p 0 100\n"
                                                   "10 0 1 wait main;ping socket server\n"
                                                   "10 1 2 wait [short~waits]\n"
                                                   "10 2 42 wait main;nap sleep\n"
                                                   "10 42 43 wait [short~waits]\n"
                                                   "10 43 51 wait [short~waits]\n"
                                                   "10 51 100 run main\n");

  assert_rows (document, "off-cpu",
               "p;[short waits] 8\np;main;nap;[sleep] 40\n"
               "p;main;ping;[socket server] 3\n");
}

static void
test_names_tell_a_cause_that_was_not_observed (void)
{
  g_autoptr (SpDocument) document = scenario_load ("process 10 p 0 100\n"
                                                   "10 0 10 wait a;pthread_mutex_lock\n"
                                                   "10 10 30 wait b;pthread_rwlock_rdlock cond r\n"
                                                   "10 30 60 wait c;pthread_join\n"
                                                   "10 60 100 wait d;lib_strange\n");

  assert_rows (document, "off-cpu",
               "p;a;pthread_mutex_lock;[lock] 10\np;b;pthread_rwlock_rdlock;[lock r] 20\n"
               "p;c;pthread_join;[join] 30\np;d;lib_strange;[waiting] 40\n");
}

/* Threads and processes whose waits have causes, counterparts and wake-ups at random, as a damaged
 * capture may have them.
 */
static char *
make_random_scenario (guint32 seed)
{
  static const char *const causes[] = { "lock a", "lock b",   "cond c",   "join -", "child -",
                                        "pipe -", "socket s", "events -", "sleep -" };
  g_autoptr (GRand) rand = g_rand_new_with_seed (seed);
  GString *text = g_string_new (seed % 2 ? "set waits sampled\n" : "");

  for (int tid = 10; tid < 19; tid++)
    {
      int time = tid == 10 ? 0 : g_rand_int_range (rand, 0, 100);
      int end = tid == 10 ? 300 : g_rand_int_range (rand, 150, 301);

      if (tid % 3 == 1)
        g_string_append_printf (text, "process %d p %d %d%s\n", tid, time, end,
                                tid > 10 ? " 10" : "");

      for (int next; time < end; time = next + (g_rand_int_range (rand, 0, 20) == 0))
        {
          int other = g_rand_int_range (rand, 10, 20), kind = g_rand_int_range (rand, -6, 9);

          next = time + g_rand_int_range (rand, 1, 30);
          next = MIN (next, end);
          g_string_append_printf (text, "%d %d %d ", tid, time, next);
          if (kind >= 0)
            g_string_append_printf (text, "wait w%d %s %d\n%d %d queued %d\n", kind, causes[kind],
                                    other, tid, time, time / 4 + other);
          else
            g_string_append_printf (text, "run r\n%d %d wakes %d r;w\n", tid, next, other);
        }
    }

  return g_string_free (text, FALSE);
}

static void
test_totals_hold_whatever_the_facts (void)
{
  for (guint32 seed = 0; seed < 300; seed++)
    {
      g_autofree char *text = make_random_scenario (seed);
      g_autoptr (SpDocument) document = scenario_load (text);
      g_autoptr (SpLocks) locks = sp_locks_new (document, NULL, NULL);
      const SpDocumentMetric *path = sp_document_lookup_metric (document, "critical-path", NULL);
      gint64 time = 0;

      for (gsize row = 0; row < path->n_rows; time += path->weights[row++])
        g_assert_cmpint (path->times[row], ==, time);
      g_assert_cmpint (time, ==, 300 * MS);

      g_assert_cmpint (sp_document_lookup_metric (document, "blocking", NULL)->total, <=,
                       sp_document_lookup_metric (document, "off-cpu", NULL)->total);

      for (guint i = 0; i < sp_locks_get_n_locks (locks); i++)
        {
          const SpLock *lock = sp_locks_get_lock (locks, i);
          gint64 held = 0, waited = 0;

          for (guint j = 0; j < lock->n_holders; j++)
            held += lock->holders[j].time;
          for (guint j = 0; j < lock->n_waiters; j++)
            waited += lock->waiters[j].time;
          g_assert_cmpint (held, ==, lock->time);
          g_assert_cmpint (waited, ==, lock->time);
        }
    }
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);

  g_test_add_func ("/wait-graph/lock/owner", test_lock_is_charged_to_its_owner);
  g_test_add_func ("/wait-graph/lock/changes-hands", test_lock_that_changes_hands);
  g_test_add_func ("/wait-graph/lock/deadlock", test_deadlock_ends_the_path);
  g_test_add_func ("/wait-graph/waker/reported", test_reported_wakeup_has_its_stack_and_latency);
  g_test_add_func ("/wait-graph/cause/queue", test_time_in_the_queue_is_not_that_of_the_file);
  g_test_add_func ("/wait-graph/waker/only-one", test_waker_is_the_only_one_that_ran);
  g_test_add_func ("/wait-graph/waker/never-guessed", test_waker_is_never_guessed);
  g_test_add_func ("/wait-graph/waker/signal", test_signal_does_not_explain_a_sleep);
  g_test_add_func ("/wait-graph/path/jobs", test_path_takes_the_longest_of_parallel_jobs);
  g_test_add_func ("/wait-graph/path/pipe", test_path_follows_a_pipe_to_its_writer);
  g_test_add_func ("/wait-graph/path/chosen-thread", test_path_of_a_chosen_thread);
  g_test_add_func ("/wait-graph/idle/pool", test_idle_threads_do_not_lead);
  g_test_add_func ("/wait-graph/idle/holder", test_thread_that_is_waited_for_is_not_idle);
  g_test_add_func ("/wait-graph/cause/borrowed", test_waits_without_stacks_borrow_from_their_like);
  g_test_add_func ("/wait-graph/cause/names", test_names_tell_a_cause_that_was_not_observed);
  g_test_add_func ("/wait-graph/totals", test_totals_hold_whatever_the_facts);
  return g_test_run ();
}
