/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <fcntl.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <sys/wait.h>
#include <sysprof.h>

#include "support/sp-test.h"

typedef enum
{
  NEVER,
  AT_PREPARE,
  AT_START,
  WHILE_RUNNING,
  AT_STOP,
} Moment;

#define TYPE_FAKE (fake_get_type ())
G_DECLARE_FINAL_TYPE (Fake, fake, TEST, FAKE, GObject)

/* A source that logs its calls and does what its fields say. */
struct _Fake
{
  GObject parent_instance;

  const char *name;
  gboolean ready_late;
  gboolean finishes_late;
  gboolean kills_targets;
  Moment fails;
  Moment finishes;
  SpCaptureWriter *writer;
};

static GString *story;

static void fake_iface_init (SpSourceInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (Fake,
                               fake,
                               G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (SP_TYPE_SOURCE, fake_iface_init))

static void
log_step (const char *who, const char *what)
{
  g_string_append_printf (story, "%s%s.%s", story->len > 0 ? " " : "", who, what);
}

static void
act (Fake *self, Moment moment)
{
  g_autoptr (GError) error = g_error_new_literal (G_IO_ERROR, G_IO_ERROR_FAILED, self->name);

  if (self->fails == moment)
    sp_source_emit_failed (SP_SOURCE (self), error);
  else if (self->finishes == moment)
    sp_source_emit_finished (SP_SOURCE (self));
}

static void
fake_set_writer (SpSource *source, SpCaptureWriter *writer)
{
  TEST_FAKE (source)->writer = writer;
}

static void
fake_add_pid (SpSource *source, GPid pid)
{
  log_step (TEST_FAKE (source)->name, "add_pid");
  if (TEST_FAKE (source)->kills_targets)
    {
      g_assert_no_errno (kill (pid, SIGKILL));
      g_assert_no_errno (waitid (P_PID, pid, &(siginfo_t){ 0 }, WEXITED | WNOWAIT));
    }
}

static void
fake_modify_spawn (SpSource *source, SpSpawnable *spawnable)
{
  sp_spawnable_setenv (spawnable, "FROM_SOURCE", TEST_FAKE (source)->name);
}

static void
fake_prepare (SpSource *source)
{
  log_step (TEST_FAKE (source)->name, "prepare");
  act (TEST_FAKE (source), AT_PREPARE);
}

static gboolean
fake_get_is_ready (SpSource *source)
{
  return !TEST_FAKE (source)->ready_late;
}

static void
fake_start (SpSource *source)
{
  Fake *self = TEST_FAKE (source);

  log_step (self->name, "start");
  sp_capture_writer_add_mark (self->writer, sp_capture_current_time (), -1, -1, 0, "test",
                              self->name, NULL);
  act (self, AT_START);
}

static void
fake_stop (SpSource *source)
{
  Fake *self = TEST_FAKE (source);

  log_step (self->name, "stop");
  act (self, AT_STOP);
  if (self->fails == NEVER && !self->finishes_late)
    sp_source_emit_finished (source);
}

static void
fake_iface_init (SpSourceInterface *iface)
{
  iface->set_writer = fake_set_writer;
  iface->add_pid = fake_add_pid;
  iface->modify_spawn = fake_modify_spawn;
  iface->prepare = fake_prepare;
  iface->get_is_ready = fake_get_is_ready;
  iface->start = fake_start;
  iface->stop = fake_stop;
}

static void
fake_class_init (FakeClass *klass)
{
}

static void
fake_init (Fake *self)
{
}

typedef struct
{
  SpProfiler *profiler;
  Fake *a;
  Fake *b;
} Fixture;

static void
on_failed (SpProfiler *profiler, const GError *error)
{
  log_step ("failed", error->message);
}

static void
on_stopped (SpProfiler *profiler)
{
  g_assert_true (sp_profiler_get_is_mutable (profiler));
  g_assert_false (sp_profiler_get_is_running (profiler));
  log_step ("profiler", "stopped");
}

static Fake *
add_fake (SpProfiler *profiler, const char *name)
{
  Fake *fake = g_object_new (TYPE_FAKE, NULL);

  fake->name = name;
  sp_profiler_add_source (profiler, SP_SOURCE (fake));
  return fake;
}

static void
set_up (Fixture *f, gconstpointer data)
{
  story = g_string_new (NULL);
  f->profiler = sp_local_profiler_new ();
  f->a = add_fake (f->profiler, "a");
  f->b = add_fake (f->profiler, "b");
  g_assert_true (sp_profiler_get_whole_system (f->profiler));
  sp_profiler_set_whole_system (f->profiler, FALSE);
  g_signal_connect (f->profiler, "failed", G_CALLBACK (on_failed), NULL);
  g_signal_connect (f->profiler, "stopped", G_CALLBACK (on_stopped), NULL);
}

static void
tear_down (Fixture *f, gconstpointer data)
{
  if (f->profiler != NULL)
    g_assert_finalize_object (f->profiler);
  g_assert_finalize_object (f->a);
  g_assert_finalize_object (f->b);
  g_string_free (story, TRUE);

  /* No child is left, running or dead. */
  g_assert_cmpint (waitpid (-1, NULL, WNOHANG), ==, -1);
}

static void
settle (void)
{
  while (g_main_context_iteration (NULL, FALSE))
    ;
}

static void
wait_until_stopped (Fixture *f)
{
  while (!sp_profiler_get_is_mutable (f->profiler))
    g_main_context_iteration (NULL, TRUE);
  settle ();
}

#define assert_story(expected)                  \
  G_STMT_START                                  \
  {                                             \
    g_assert_cmpstr (story->str, ==, expected); \
    g_string_truncate (story, 0);               \
  }                                             \
  G_STMT_END

static void
spawn_shell (Fixture *f, const char *script)
{
  sp_profiler_set_spawn (f->profiler, TRUE);
  sp_profiler_set_spawn_argv (f->profiler, (const char *[]){ "/bin/sh", "-c", script, NULL });
}

static guint64
count_marks (SpCaptureWriter *writer)
{
  return sp_capture_writer_get_count (writer, SP_CAPTURE_FRAME_MARK);
}

static void
assert_ended_in_order (SpDocument *document)
{
  g_autofree char *notices = g_strjoinv ("\n", (char **) sp_document_get_notices (document));

  sp_assert_lacks (notices, "cut short");
}

static void
test_start_waits_for_all (Fixture *f, gconstpointer data)
{
  f->b->ready_late = TRUE;
  sp_profiler_start (f->profiler);
  g_assert_false (sp_profiler_get_is_mutable (f->profiler));
  settle ();
  assert_story ("a.prepare b.prepare");
  g_assert_false (sp_profiler_get_is_running (f->profiler));

  sp_source_emit_ready (SP_SOURCE (f->b));
  settle ();
  assert_story ("a.start b.start");
  g_assert_true (sp_profiler_get_is_running (f->profiler));
}

static void
test_stop_waits_for_all (Fixture *f, gconstpointer data)
{
  f->a->finishes_late = TRUE;
  sp_profiler_start (f->profiler);
  settle ();
  sp_profiler_stop (f->profiler);
  sp_profiler_stop (f->profiler);
  settle ();
  assert_story ("a.prepare b.prepare a.start b.start a.stop b.stop");
  g_assert_false (sp_profiler_get_is_mutable (f->profiler));

  sp_source_emit_finished (SP_SOURCE (f->a));
  wait_until_stopped (f);
  assert_story ("profiler.stopped");
}

static void
test_stops_when_all_finish (Fixture *f, gconstpointer data)
{
  f->a->finishes = AT_PREPARE;
  f->b->finishes = WHILE_RUNNING;
  sp_profiler_start (f->profiler);
  settle ();
  g_assert_true (sp_profiler_get_is_running (f->profiler));

  act (f->b, WHILE_RUNNING);
  wait_until_stopped (f);
  assert_story ("a.prepare b.prepare b.start profiler.stopped");
}

static void
test_failure_in_each_phase (Fixture *f, gconstpointer data)
{
  static const char *const expected[] = {
    [AT_PREPARE] = "a.prepare a.stop failed.a profiler.stopped",
    [AT_START] = "a.prepare b.prepare a.start a.stop b.stop failed.a profiler.stopped",
    [WHILE_RUNNING] = "a.prepare b.prepare a.start b.start a.stop b.stop failed.a profiler.stopped",
    [AT_STOP] = "a.prepare b.prepare a.start b.start a.stop b.stop failed.a profiler.stopped",
  };

  /* Only the first error is reported. */
  f->b->fails = AT_STOP;

  for (f->a->fails = AT_PREPARE; f->a->fails <= AT_STOP; f->a->fails++)
    {
      sp_profiler_start (f->profiler);
      g_assert_null (strstr (story->str, "failed"));
      settle ();
      act (f->a, WHILE_RUNNING);
      if (f->a->fails == AT_STOP)
        sp_profiler_stop (f->profiler);
      wait_until_stopped (f);
      assert_story (expected[f->a->fails]);
    }
}

static void
wait_for_story (const char *part)
{
  while (strstr (story->str, part) == NULL)
    g_main_context_iteration (NULL, TRUE);
}

/* Starts a command that exits with 3 once the returned descriptor is closed. */
static int
start_waiting_command (Fixture *f)
{
  int gate[2];

  g_assert_no_errno (pipe2 (gate, O_CLOEXEC));
  spawn_shell (f, "read line; exit 3");
  sp_local_profiler_take_spawn_fd (SP_LOCAL_PROFILER (f->profiler), gate[0], STDIN_FILENO);
  sp_profiler_start (f->profiler);
  settle ();
  assert_story ("a.add_pid b.add_pid a.prepare b.prepare a.start b.start");
  return gate[1];
}

static int
finish_command (Fixture *f)
{
  int status;

  wait_until_stopped (f);
  assert_story ("profiler.stopped");
  g_assert_cmpint (sp_local_profiler_get_command_pid (SP_LOCAL_PROFILER (f->profiler)), ==, 0);
  g_assert_true (sp_local_profiler_get_wait_status (SP_LOCAL_PROFILER (f->profiler), &status));
  return status;
}

static void
test_failure_spares_the_command (Fixture *f, gconstpointer data)
{
  int gate = start_waiting_command (f);

  f->a->fails = WHILE_RUNNING;
  act (f->a, WHILE_RUNNING);
  wait_for_story ("failed");
  assert_story ("a.stop b.stop failed.a");
  g_assert_cmpint (sp_local_profiler_get_command_pid (SP_LOCAL_PROFILER (f->profiler)), >, 0);

  close (gate);
  g_assert_cmpint (finish_command (f), ==, W_EXITCODE (3, 0));
}

static void
test_finished_sources_spare_the_command (Fixture *f, gconstpointer data)
{
  int gate = start_waiting_command (f);

  sp_source_emit_finished (SP_SOURCE (f->a));
  sp_source_emit_finished (SP_SOURCE (f->b));
  settle ();
  close (gate);
  g_assert_cmpint (finish_command (f), ==, W_EXITCODE (3, 0));
}

static void
test_stop_after_a_failure_ends_the_command (Fixture *f, gconstpointer data)
{
  g_autoptr (GError) error = g_error_new_literal (G_IO_ERROR, G_IO_ERROR_FAILED, "caller");
  int gate = start_waiting_command (f);

  sp_local_profiler_fail (SP_LOCAL_PROFILER (f->profiler), error);
  wait_for_story ("failed");
  assert_story ("a.stop b.stop failed.caller");

  sp_profiler_stop (f->profiler);
  g_assert_cmpint (finish_command (f), ==, W_EXITCODE (0, SIGTERM));
  close (gate);
}

static void
test_command_is_killed_while_held (Fixture *f, gconstpointer data)
{
  g_autoptr (SpSource) perf = sp_perf_source_new ();

  spawn_shell (f, "true");
  f->a->kills_targets = TRUE;
  sp_profiler_add_source (f->profiler, perf);
  sp_profiler_start (f->profiler);
  wait_until_stopped (f);
  sp_assert_contains (story->str, "sh was killed before it could start");
}

static void
test_stop_during_start (Fixture *f, gconstpointer data)
{
  int status;

  spawn_shell (f, "touch ran-anyway");
  f->b->ready_late = TRUE;
  sp_profiler_start (f->profiler);
  settle ();
  sp_profiler_stop (f->profiler);
  sp_source_emit_ready (SP_SOURCE (f->b));
  wait_until_stopped (f);

  assert_story ("a.add_pid b.add_pid a.prepare b.prepare a.stop b.stop profiler.stopped");
  g_assert_false (g_file_test ("ran-anyway", G_FILE_TEST_EXISTS));
  g_assert_false (sp_local_profiler_get_wait_status (SP_LOCAL_PROFILER (f->profiler), &status));
}

static void
test_child_gets_its_surroundings (Fixture *f, gconstpointer data)
{
  g_autofree char *output = NULL;
  int status;

  g_setenv ("INHERITED", "yes", TRUE);
  g_assert_no_errno (g_mkdir ("elsewhere", 0700));
  spawn_shell (f, "echo $FROM_SOURCE $GIVEN ${INHERITED:-no} ${PWD##*/} >&7; exit 3");
  sp_profiler_set_spawn_env (f->profiler, (const char *[]){ "GIVEN=x=y", NULL });
  sp_profiler_set_spawn_inherit_environ (f->profiler, FALSE);
  sp_profiler_set_spawn_cwd (f->profiler, "elsewhere");
  sp_local_profiler_take_spawn_fd (SP_LOCAL_PROFILER (f->profiler), g_creat ("seen", 0600), 7);
  sp_profiler_start (f->profiler);
  wait_until_stopped (f);

  output = sp_test_output ("cat seen");
  g_assert_cmpstr (output, ==, "b x=y no elsewhere\n");
  g_assert_true (sp_local_profiler_get_wait_status (SP_LOCAL_PROFILER (f->profiler), &status));
  g_assert_cmpint (WEXITSTATUS (status), ==, 3);
}

static void
test_missing_directory_fails (Fixture *f, gconstpointer data)
{
  spawn_shell (f, "true");
  sp_profiler_set_spawn_cwd (f->profiler, "nowhere");
  sp_profiler_start (f->profiler);
  wait_until_stopped (f);

  sp_assert_contains (
      story->str,
      "failed.cannot run /bin/sh in nowhere: No such file or directory profiler.stopped");
}

static void
test_dispose_while_running (Fixture *f, gconstpointer data)
{
  g_autoptr (SpCaptureWriter) writer = sp_capture_writer_new (NULL);
  g_autoptr (SpDocument) document = NULL;

  spawn_shell (f, "exec sleep 1000");
  f->a->finishes_late = TRUE;
  sp_profiler_set_writer (f->profiler, writer);
  sp_profiler_start (f->profiler);
  settle ();
  g_assert_finalize_object (g_steal_pointer (&f->profiler));
  sp_source_emit_finished (SP_SOURCE (f->a));
  settle ();

  assert_story ("a.add_pid b.add_pid a.prepare b.prepare a.start b.start a.stop b.stop");
  g_assert_cmpuint (count_marks (writer), ==, 2);
  document = sp_document_new_from_writer (writer, NULL, NULL, NULL, NULL, NULL);
  assert_ended_in_order (document);
}

static void
test_dispose_from_a_handler (Fixture *f, gconstpointer data)
{
  f->a->fails = AT_START;
  g_signal_connect (f->profiler, "failed", G_CALLBACK (g_object_unref), NULL);
  g_object_add_weak_pointer (G_OBJECT (f->profiler), (gpointer *) &f->profiler);
  sp_profiler_start (f->profiler);
  settle ();

  g_assert_null (f->profiler);
  assert_story ("a.prepare b.prepare a.start a.stop b.stop failed.a");
}

static void
test_second_recording_is_separate (Fixture *f, gconstpointer data)
{
  g_autoptr (SpCaptureWriter) first = sp_capture_writer_new (NULL);

  f->a->finishes = f->b->finishes = AT_START;
  sp_profiler_set_writer (f->profiler, first);
  for (guint i = 0; i < 2; i++)
    {
      sp_profiler_start (f->profiler);
      wait_until_stopped (f);
      assert_story ("a.prepare b.prepare a.start b.start profiler.stopped");
      g_assert_true ((sp_profiler_get_writer (f->profiler) == first) == (i == 0));
      g_assert_cmpuint (count_marks (sp_profiler_get_writer (f->profiler)), ==, 2);
    }

  g_assert_cmpuint (count_marks (first), ==, 2);
}

static GPid
spawn_sleeper (void)
{
  GPid pid = 0;

  g_assert_true (g_spawn_async (NULL, (char *[]){ "/bin/sleep", "1000", NULL }, NULL,
                                G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &pid, NULL));
  return pid;
}

static void
on_elapsed (guint *n_notifies)
{
  ++*n_notifies;
}

static void
test_stops_when_targets_are_gone (Fixture *f, gconstpointer data)
{
  GPid first = spawn_sleeper (), second = spawn_sleeper ();
  guint n_pids, n_notifies = 0;

  sp_profiler_add_pid (f->profiler, first);
  sp_profiler_add_pid (f->profiler, getpid ());
  sp_profiler_remove_pid (f->profiler, getpid ());
  g_assert_cmpint (sp_profiler_get_pids (f->profiler, &n_pids)[0], ==, first);
  g_assert_cmpuint (n_pids, ==, 1);

  g_signal_connect_swapped (f->profiler, "notify::elapsed", G_CALLBACK (on_elapsed), &n_notifies);
  sp_profiler_start (f->profiler);
  settle ();
  sp_profiler_add_pid (f->profiler, second);
  assert_story ("a.add_pid b.add_pid a.prepare b.prepare a.start b.start a.add_pid b.add_pid");

  kill (first, SIGKILL);
  while (n_notifies == 0)
    g_main_context_iteration (NULL, TRUE);
  g_assert_cmpfloat (sp_profiler_get_elapsed (f->profiler), >=, 1);
  assert_story ("");

  kill (second, SIGKILL);
  wait_until_stopped (f);
  assert_story ("a.stop b.stop profiler.stopped");

  /* They are not the profiler's to reap. */
  g_assert_cmpint (waitpid (first, NULL, 0), ==, first);
  g_assert_cmpint (waitpid (second, NULL, 0), ==, second);
}

static void
test_uses_the_thread_default_context (Fixture *f, gconstpointer data)
{
  g_autoptr (GMainContext) context = g_main_context_new ();
  g_autoptr (SpSource) proc = sp_proc_source_new ();
  g_autoptr (SpSource) perf = sp_perf_source_new ();

  spawn_shell (f, "i=0; while [ $i -lt 30000 ]; do i=$((i + 1)); done");
  sp_profiler_add_source (f->profiler, perf);
  sp_profiler_add_source (f->profiler, proc);

  g_main_context_push_thread_default (context);
  for (guint i = 0; i < 2; i++)
    {
      sp_profiler_start (f->profiler);
      while (!sp_profiler_get_is_mutable (f->profiler))
        g_main_context_iteration (context, TRUE);
      g_assert_cmpuint (sp_local_profiler_get_n_samples (SP_LOCAL_PROFILER (f->profiler)), >, 0);
    }
  g_main_context_pop_thread_default (context);

  sp_assert_lacks (story->str, "failed");
}

static void
test_dispose_while_sampling (Fixture *f, gconstpointer data)
{
  g_autoptr (SpCaptureWriter) writer = sp_capture_writer_new (NULL);
  g_autoptr (SpDocument) document = NULL;
  SpSource *perf = sp_perf_source_new ();

  spawn_shell (f, "while :; do :; done");
  sp_profiler_add_source (f->profiler, perf);
  sp_profiler_set_writer (f->profiler, writer);
  sp_profiler_start (f->profiler);
  while (sp_local_profiler_get_n_samples (SP_LOCAL_PROFILER (f->profiler)) < 20)
    g_main_context_iteration (NULL, TRUE);
  g_assert_finalize_object (g_steal_pointer (&f->profiler));
  g_assert_finalize_object (perf);

  document = sp_document_new_from_writer (writer, NULL, NULL, NULL, NULL, NULL);
  assert_ended_in_order (document);
  g_assert_cmpuint (sp_document_get_quality (document)->samples, >=, 20);
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);

#define ADD(name) g_test_add ("/life-cycle/" #name, Fixture, NULL, set_up, test_##name, tear_down)
  ADD (start_waits_for_all);
  ADD (stop_waits_for_all);
  ADD (stops_when_all_finish);
  ADD (failure_in_each_phase);
  ADD (failure_spares_the_command);
  ADD (finished_sources_spare_the_command);
  ADD (stop_after_a_failure_ends_the_command);
  ADD (stop_during_start);
  ADD (command_is_killed_while_held);
  ADD (child_gets_its_surroundings);
  ADD (missing_directory_fails);
  ADD (dispose_while_running);
  ADD (dispose_from_a_handler);
  ADD (second_recording_is_separate);
  ADD (stops_when_targets_are_gone);
  ADD (uses_the_thread_default_context);
  ADD (dispose_while_sampling);

  return g_test_run ();
}
