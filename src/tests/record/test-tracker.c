/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Gives the tracker events in orders that a kernel produces only now and then. */

#include <errno.h>
#include <sys/prctl.h>
#include <sysprof.h>
#include <unistd.h>

#include "record/sp-recording-private.h"
#include "support/sp-test.h"
#include "workloads/spin.h"

#define MS G_GINT64_CONSTANT (1000000)

/* Above the kernel's highest pid. */
#define PID (1 << 23)

typedef struct
{
  SpCaptureWriter *writer;
  SpRecording *recording;
  SpTracker *tracker;
  gint64 start;
} Fixture;

static void
set_up (Fixture *self, gconstpointer unused)
{
  self->writer = sp_capture_writer_new (NULL);
  self->recording = sp_recording_new (self->writer, NULL);
  self->tracker = sp_recording_lock_tracker (self->recording);
  sp_recording_unlock_tracker (self->recording);
  sp_recording_describe (self->recording, "sampler=none\n");

  /* The events are in the past, as they are for a sampler. */
  self->start = sp_capture_current_time () - 1000 * MS;
}

static void
tear_down (Fixture *self, gconstpointer unused)
{
  sp_recording_unref (self->recording);
  sp_capture_writer_unref (self->writer);
}

static gint64
at (const Fixture *self, gint64 ms)
{
  return self->start + ms * MS;
}

static void
sample (Fixture *self, gint64 ms, gint32 pid, gint32 tid)
{
  guint64 addresses[2] = { 0x1000 };
  gboolean lost;
  SpProcess *process = sp_tracker_begin_sample (self->tracker, at (self, ms), pid, &lost);

  sp_tracker_add_sample (self->tracker, process, at (self, ms), 0, tid, addresses, 1, FALSE);
}

/* @expected has a line for each process, and then an indented one for each thread. */
static void
assert_tasks (Fixture *self, const char *expected)
{
  g_autoptr (GString) text = g_string_new (NULL);
  g_autoptr (SpDocument) document = NULL;

  sp_recording_finish (self->recording);
  document = sp_document_new_from_writer (self->writer, NULL, NULL, NULL, NULL, NULL);

  for (guint i = 0; i < sp_document_get_n_processes (document); i++)
    g_string_append_printf (text, "%s: %s\n", sp_document_get_process (document, i)->name,
                            sp_document_get_process (document, i)->command_line);
  for (guint i = 0; i < sp_document_get_n_threads (document); i++)
    g_string_append_printf (text, " %s\n", sp_document_get_thread (document, i)->name);

  g_assert_cmpstr (text->str, ==, expected);
}

static void
test_sample_after_exit (Fixture *self, gconstpointer unused)
{
  sp_tracker_exec (self->tracker, at (self, 0), PID, "app");
  sp_tracker_fork (self->tracker, at (self, 1), PID, PID, PID + 1, PID + 1);
  sp_tracker_end_thread (self->tracker, at (self, 2), PID + 1, PID + 1);
  sample (self, 3, PID + 1, PID + 1);

  assert_tasks (self, "app: app\napp: app\n app\n");
}

typedef struct
{
  SpTrackerListener listener;
  gint64 weight;
} TouchCounter;

static void
count_touch (SpTrackerListener *listener, gint32 pid, SpTouch *touch)
{
  ((TouchCounter *) listener)->weight += touch->weight;
}

static void
test_time_in_libc_alone_gets_no_pages (Fixture *self, gconstpointer unused)
{
  static const guint64 stack[] = { SP_CAPTURE_CONTEXT_USER, 0x2100, 0x2200, 0x1100 };
  TouchCounter counter = { { .touch = count_touch } };
  SpProcess *process;
  gboolean lost;

  sp_tracker_exec (self->tracker, at (self, 0), PID, "app");
  sp_tracker_map (self->tracker, at (self, 0), PID,
                  &(SpProcMap){ .start = 0x1000, .end = 0x2000, .path = "/none/app" }, NULL);
  sp_tracker_map (self->tracker, at (self, 0), PID,
                  &(SpProcMap){ .start = 0x2000, .end = 0x3000, .path = "/none/libc.so.6" }, NULL);
  process = sp_tracker_begin_sample (self->tracker, at (self, 1), PID, &lost);

  sp_tracker_set_listener (self->tracker, &counter.listener);
  sp_tracker_add_touch (self->tracker, process,
                        &(SpTouch){ SP_TOUCH_AFTER_FAULT, PID, at (self, 1), 1 }, stack, 3);
  sp_tracker_add_touch (self->tracker, process,
                        &(SpTouch){ SP_TOUCH_AFTER_FAULT, PID, at (self, 2), 10 }, stack, 4);
  sp_tracker_add_touch (self->tracker, process,
                        &(SpTouch){ SP_TOUCH_ADDRESS, PID, at (self, 3), 100 }, stack, 3);
  sp_tracker_set_listener (self->tracker, NULL);

  g_assert_cmpint (counter.weight, ==, 110);
}

static void
test_given_arguments (Fixture *self, gconstpointer unused)
{
  static const char arguments[] = "/bin/app\0--password\0two words\0input";

  sp_tracker_exec_with_arguments (self->tracker, at (self, 0), PID, "app", arguments,
                                  sizeof arguments);

  assert_tasks (self, "app: /bin/app --password *** input\n");
}

static void
test_unsampled_time_follows_the_exec (Fixture *self, gconstpointer unused)
{
  SpCpuAccount *account = sp_tracker_get_account (self->tracker);

  sp_cpu_account_set_period (account, MS / 10, FALSE);
  sp_cpu_account_start (account);
  sp_tracker_await_exec (self->tracker, getpid ());
  sp_cpu_account_add_target (account, getpid (), TRUE);

  SPIN (30);
  sp_tracker_exec_with_arguments (self->tracker, sp_capture_current_time (), getpid (), "app",
                                  "app", sizeof "app");
  SPIN (30);

  assert_tasks (self, "app: app\n app\n");
}

static void
test_spawned_command_is_gone (Fixture *self, gconstpointer unused)
{
  sp_recording_get_targets (self->recording)->command = g_strdup ("./app 'a b' --token=abc");
  sp_tracker_await_exec (self->tracker, PID);
  sp_tracker_exec (self->tracker, at (self, 0), PID, "app");
  sp_tracker_exec (self->tracker, at (self, 1), PID, "app");

  assert_tasks (self, "app: ./app a b --token=***\napp: app\n");
}

/* Blanking our own arguments makes /proc look as it does in the middle of an exec. */
static void
test_arguments_come_after_the_exec (Fixture *self, gconstpointer unused)
{
  g_autofree char *line = sp_procfs_read_command_line (NULL, getpid ());
  g_autofree char *expected = g_strdup_printf ("test-tracker: %s\n", line);
  g_autofree char *saved = g_memdup2 (program_invocation_name, strlen (line));

  memset (program_invocation_name, 0, strlen (line));
  sp_tracker_exec (self->tracker, at (self, 0), getpid (), "test-tracker");
  memcpy (program_invocation_name, saved, strlen (line));

  assert_tasks (self, expected);
}

static void
test_renamed_before_arguments_are_read (Fixture *self, gconstpointer unused)
{
  g_autofree char *line = sp_procfs_read_command_line (NULL, getpid ());
  g_autofree char *expected = g_strdup_printf ("first: first\nsecond: %s\n", line);
  char name[16] = "";

  prctl (PR_GET_NAME, name);
  sp_tracker_exec (self->tracker, at (self, 0), getpid (), "first");
  sp_tracker_exec (self->tracker, at (self, 1), getpid (), "second");
  sp_tracker_rename (self->tracker, at (self, 2), getpid (), getpid (), name);

  assert_tasks (self, expected);
}

static void
test_arguments_of_a_later_exec (Fixture *self, gconstpointer unused)
{
  g_autofree char *line = sp_procfs_read_command_line (NULL, getpid ());
  g_autofree char *expected =
      g_strdup_printf ("test-tracker: test-tracker\ntest-tracker: %s\n", line);

  sp_tracker_exec (self->tracker, at (self, 0), getpid (), "test-tracker");
  sp_tracker_exec (self->tracker, at (self, 1), getpid (), "test-tracker");

  assert_tasks (self, expected);
}

static void
test_inherited_names (Fixture *self, gconstpointer unused)
{
  sp_tracker_exec (self->tracker, at (self, 0), PID, "app");
  sp_tracker_rename (self->tracker, at (self, 1), PID, PID, "acceptor");

  /* One names itself at once, and one only after it has worked. */
  sp_tracker_fork (self->tracker, at (self, 10), PID, PID, PID, PID + 1);
  sp_tracker_fork (self->tracker, at (self, 10), PID, PID, PID, PID + 2);
  sample (self, 11, PID, PID + 1);
  sample (self, 11, PID, PID + 2);
  sp_tracker_rename (self->tracker, at (self, 12), PID, PID + 1, "worker");
  sp_tracker_rename (self->tracker, at (self, 200), PID, PID + 2, "idle");

  /* A child is a copy of the program, not of the thread, until it names itself. */
  sp_tracker_fork (self->tracker, at (self, 300), PID, PID + 1, PID + 3, PID + 3);
  sp_tracker_fork (self->tracker, at (self, 300), PID, PID + 1, PID + 4, PID + 4);
  sp_tracker_rename (self->tracker, at (self, 301), PID + 4, PID + 4, "saver");
  sample (self, 302, PID + 3, PID + 3);

  assert_tasks (self, "app: app\napp: app\nsaver: app\n worker\n acceptor\n worker\n");
}

static void
test_title_in_a_name (Fixture *self, gconstpointer unused)
{
  g_autoptr (SpCaptureReader) reader = NULL;
  const SpCaptureFrame *frame;

  sp_tracker_exec (self->tracker, at (self, 0), PID, "app");
  sp_tracker_rename (self->tracker, at (self, 1), PID, PID, "app --token=abc");
  sample (self, 2, PID, PID);
  assert_tasks (self, "app: app\n app --token=***\n");

  reader = sp_capture_writer_create_reader (self->writer);
  while ((frame = sp_capture_reader_next (reader)) != NULL)
    g_assert_null (memmem (frame, frame->size, "=abc", 4));
}

int
main (int argc, char **argv)
{
  static const struct
  {
    const char *path;
    void (*func) (Fixture *, gconstpointer);
  } tests[] = {
    { "/tracker/sample-after-exit", test_sample_after_exit },
    { "/tracker/time-in-libc-alone-gets-no-pages", test_time_in_libc_alone_gets_no_pages },
    { "/tracker/given-arguments", test_given_arguments },
    { "/tracker/spawned-command-is-gone", test_spawned_command_is_gone },
    { "/tracker/unsampled-time-follows-the-exec", test_unsampled_time_follows_the_exec },
    { "/tracker/arguments-come-after-the-exec", test_arguments_come_after_the_exec },
    { "/tracker/renamed-before-arguments-are-read", test_renamed_before_arguments_are_read },
    { "/tracker/arguments-of-a-later-exec", test_arguments_of_a_later_exec },
    { "/tracker/inherited-names", test_inherited_names },
    { "/tracker/title-in-a-name", test_title_in_a_name },
  };

  sp_test_init (&argc, &argv);
  for (gsize i = 0; i < G_N_ELEMENTS (tests); i++)
    g_test_add (tests[i].path, Fixture, NULL, set_up, tests[i].func, tear_down);

  return g_test_run ();
}
