/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <signal.h>
#include <sysprof.h>

#include "support/sp-test-recording.h"

#define MARKS "\"$BUILD_ROOT/src/tests/instrument/marks\""

static SpDocument *
load (void)
{
  g_autoptr (GError) error = NULL;
  SpDocument *document = sp_document_new_from_file ("c", NULL, NULL, NULL, NULL, &error);

  g_assert_no_error (error);
  g_assert_null (sp_document_get_damage (document));
  return document;
}

static guint
count_marks (SpDocument *document, const char *group, const char *name)
{
  for (guint i = 0; i < sp_document_get_n_mark_series (document); i++)
    {
      const SpDocumentMarkSeries *series = sp_document_get_mark_series (document, i);

      if (g_str_equal (series->group, group) && g_str_equal (series->name, name))
        return series->n_marks;
    }

  return 0;
}

static const SpDocumentCounter *
get_counter (SpDocument *document, const char *category, const char *name)
{
  for (guint i = 0; i < sp_document_get_n_counters (document); i++)
    {
      const SpDocumentCounter *counter = sp_document_get_counter (document, i);

      if (g_str_equal (counter->category, category) && g_str_equal (counter->name, name))
        return counter;
    }

  g_error ("there is no counter %s/%s", category, name);
}

static double
last_value (const SpDocumentCounter *counter)
{
  g_assert_cmpuint (counter->n_values, >, 0);
  return counter->values[counter->n_values - 1];
}

static void
test_nothing_is_dropped (gconstpointer user)
{
  const char *prefix = prefix_for (user);
  g_autoptr (SpDocument) document = NULL;
  g_autofree char *folded = NULL;
  g_autofree char *dump = NULL;

  if (prefix == NULL)
    return;

  /* Each thread writes more than its ring holds. */
  folded = record (prefix, "-- ./marks everywhere 25000");
  document = load ();
  g_assert_cmpuint (count_marks (document, "test", "tick"), ==, 22 * 25000);
  g_assert_cmpuint (get_counter (document, "test", "marks")->n_values, >=, 22);
  g_assert_cmpfloat (last_value (get_counter (document, "test", "marks")), ==, 25000);

  g_assert_cmpuint (count_marks (document, "a group name that is to", "formatted"), ==, 1);
  g_assert_cmpfloat (weigh (folded, "^marks;emit_marks$"), ==, 1);
  dump = sp_test_output ("sysprof-cli dump c | grep -v tick");
  sp_assert_contains (dump, "50%");
  sp_assert_contains (dump, "a warning");
}

static void
test_idle_without_a_recorder (void)
{
  g_autofree char *alone = sp_test_output ("./marks each");
  g_autofree char *stale = sp_test_output ("SYSPROF_SP_RINGS_1=sysprof-sp-gone:0:n ./marks each");
  g_autofree char *recorded = sp_test_output ("sysprof-cli record -f -o c -- ./marks each");

  g_assert_cmpstr (alone, ==, "idle\n");
  g_assert_cmpstr (stale, ==, "idle\n");
  g_assert_cmpstr (recorded, ==, "active\n");
}

static void
test_wrong_secret_is_ignored (void)
{
  g_autoptr (SpDocument) document = NULL;

  /* The program fills its ring, and must not wait for a recorder that never took it. */
  g_free (record ("", "-- sh -c 'SYSPROF_SP_RINGS_1=${SYSPROF_SP_RINGS_1%%:*}:1:n exec ./marks "
                      "on-request 100000 < /dev/null'"));
  document = load ();
  g_assert_cmpuint (sp_document_get_n_marks (document), ==, 0);
}

static void
test_survives_the_recorder (void)
{
  g_autoptr (Job) recorder =
      recorder_start (sp_test_unprivileged (), "-- ./marks on-request 100000");

  g_assert_cmpint (job_ask (recorder, NULL), ==, 1);
  kill (recorder->pid, SIGKILL);
  g_assert_true (g_subprocess_wait (recorder->process, NULL, NULL));
  g_assert_cmpint (job_ask (recorder, ""), ==, 0);
}

static void
test_waits_for_a_paused_recorder (void)
{
  g_autoptr (Job) recorder = recorder_start ("", "-- ./marks on-request 50000");
  g_autoptr (SpDocument) document = NULL;

  job_ask (recorder, NULL);
  job_suspend (recorder);
  g_assert_true (g_output_stream_printf (g_subprocess_get_stdin_pipe (recorder->process), NULL,
                                         NULL, NULL, "\n"));
  wait_for ("grep -q futex /proc/$(pgrep -o -P %d)/wchan", recorder->pid);
  kill (recorder->pid, SIGCONT);
  g_assert_cmpint (job_ask (recorder, NULL), ==, 1);
  sp_test_result_free (job_finish (recorder));

  document = load ();
  g_assert_cmpuint (count_marks (document, "test", "tick"), ==, 100000);
}

static void
assert_varied_marks (guint n_marks)
{
  g_autoptr (SpDocument) document = load ();
  gint64 start = sp_document_get_mark (document, 0)->time;

  g_assert_cmpuint (sp_document_get_n_marks (document), ==, n_marks);
  for (guint at = 0; at < n_marks; at++)
    {
      const SpDocumentMark *mark = sp_document_get_mark (document, at);
      guint i = at ^ 1;
      g_autofree char *message = g_strdup_printf ("%*u", (int) (i / 3 % 200), i / 3);

      g_assert_cmpint (mark->time, ==, start + at);
      g_assert_cmpint (mark->duration, ==, i);
      g_assert_cmpstr (mark->message, ==, message);
      g_assert_cmpint ((guchar) sp_document_get_mark_series (document, mark->series)->name[0], ==,
                       'a' + i % 20);
    }
}

static void
test_packed_marks_read_the_same (void)
{
  g_autoptr (Job) recorder = recorder_start ("", "-- ./marks varied 30000");

  job_ask (recorder, NULL);
  job_suspend (recorder);
  g_assert_true (g_output_stream_printf (g_subprocess_get_stdin_pipe (recorder->process), NULL,
                                         NULL, NULL, "\n"));
  wait_for ("grep -q futex /proc/$(pgrep -o -P %d)/wchan", recorder->pid);
  kill (recorder->pid, SIGCONT);
  sp_test_result_free (job_finish (recorder));

  sp_test_sh ("grep -q sysprof-sp/marks/1/ c");
  assert_varied_marks (30000);
  sp_test_sh ("mv c packed && sysprof-cli record -qf -o empty -- true && sysprof-cli merge -o c "
              "empty packed");
  assert_varied_marks (30000);
}

static void
test_damaged_ring (void)
{
  g_autoptr (SpTestResult) result = sp_test_run ("sysprof-cli record -f -o c -- ./marks scribble");
  g_autoptr (SpDocument) document = load ();

  g_assert_cmpint (result->status, ==, 0);
  sp_assert_contains (result->err, "wrote over its own events");
  g_assert_cmpuint (count_marks (document, "test", "tick"), ==, 3);
}

static void
test_gnome_collector (void)
{
  g_autoptr (SpDocument) document = NULL;

  g_free (record ("", "-- \"$BUILD_ROOT/src/tests/instrument/peer-marks\""));
  document = load ();
  g_assert_cmpuint (count_marks (document, "peer", "first"), ==, 1000);
  g_assert_cmpuint (count_marks (document, "peer", "second"), ==, 1000);
  g_assert_cmpfloat (last_value (get_counter (document, "peer", "first")), ==, 5);
  g_assert_cmpfloat (last_value (get_counter (document, "peer", "second")), ==, 6);
}

static void
test_unmodified_gtk (void)
{
  g_autoptr (SpDocument) document = NULL;
  g_autofree char *folded = NULL;

  sp_test_sh ("rm -f c; \"$SOURCE_ROOT/src/tests/support/headless\" sh -c '"
              "G_DEBUG= sysprof-cli record -o c -- gtk4-widget-factory &"
              "until test -e c && test $(sysprof-cli dump c | grep -c \"widget render\") -ge 3; do "
              "kill -0 $! || exit 1; sleep 0.3; done;"
              "kill $!; wait'");

  document = load ();
  g_assert_cmpuint (count_marks (document, "gtk", "frameclock cycle"), >, 0);
  g_assert_cmpuint (get_counter (document, "gtk", "invalidated-nodes")->n_values, >, 0);

  folded = sp_test_output ("sysprof-cli export c --format folded --mark 'widget render'");
  g_assert_cmpfloat (weigh (folded, "^gtk4-widget-fac.*gsk_renderer_render"), >, 0);
}

static void
assert_has_written_capture (void)
{
  g_autoptr (SpDocument) document = load ();
  g_autofree char *folded = fold ();

  g_assert_cmpuint (count_marks (document, "script", "collect"), ==, 1);
  g_assert_cmpfloat (last_value (get_counter (document, "script", "objects")), ==, 4242);
  g_assert_cmpfloat (weigh (folded, ";script function$"), ==, 1);
}

static void
test_trace_fd (void)
{
  g_autoptr (SpTestResult) result = NULL;

  g_free (record ("", "--use-trace-fd -- ./marks trace-fd"));
  assert_has_written_capture ();

  result = sp_test_run (
      "sysprof-cli record -f -o c --use-trace-fd -- bash -c 'seq 1000 >&$SYSPROF_TRACE_FD'");
  g_assert_cmpint (result->status, ==, 0);
  sp_assert_contains (result->err, "SYSPROF_TRACE_FD is kept: it is not a capture");
}

static void
test_service (void)
{
  g_autoptr (SpTestResult) result = sp_test_run (
      "dbus-run-session -- sh -c './marks service & gdbus wait --session org.example.Service &&"
      "sysprof-cli record -f -o c --service org.example.Service --service org.example.Absent -- "
      "true'");

  g_assert_cmpint (result->status, ==, 0);
  sp_assert_contains (result->err, "org.example.Absent is not recorded: ");
  assert_has_written_capture ();
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  sp_test_sh ("cp " MARKS " marks");

  add_for_both_users ("/collector/nothing-is-dropped", test_nothing_is_dropped);
  g_test_add_func ("/collector/idle-without-a-recorder", test_idle_without_a_recorder);
  g_test_add_func ("/collector/wrong-secret-is-ignored", test_wrong_secret_is_ignored);
  g_test_add_func ("/collector/survives-the-recorder", test_survives_the_recorder);
  g_test_add_func ("/collector/waits-for-a-paused-recorder", test_waits_for_a_paused_recorder);
  g_test_add_func ("/collector/packed-marks-read-the-same", test_packed_marks_read_the_same);
  g_test_add_func ("/collector/damaged-ring", test_damaged_ring);
  g_test_add_func ("/collector/gnome-collector", test_gnome_collector);
  g_test_add_func ("/collector/unmodified-gtk", test_unmodified_gtk);
  g_test_add_func ("/collector/trace-fd", test_trace_fd);
  g_test_add_func ("/collector/service", test_service);
  return g_test_run ();
}
