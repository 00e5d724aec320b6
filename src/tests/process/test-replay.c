/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "base/sp-capture-boxed.h"
#include "process/sp-process-replay-private.h"
#include "support/sp-test.h"

/* One frame a line: TIME PID KIND ARGUMENT. A map's argument is its start and path. */
static void
write_frames (SpCaptureWriter *writer, const char *script)
{
  g_auto (GStrv) lines = g_strsplit (script, "\n", -1);

  for (guint i = 0; lines[i] != NULL && lines[i][0] != '\0'; i++)
    {
      g_auto (GStrv) words = g_strsplit (lines[i], " ", 4);
      gint64 time = g_ascii_strtoll (words[0], NULL, 10);
      gint32 pid = g_ascii_strtoll (words[1], NULL, 10);
      const char *kind = words[2];
      char *rest = NULL;
      guint64 number = words[3] != NULL ? g_ascii_strtoull (words[3], &rest, 10) : 0;

      if (g_str_equal (kind, "map"))
        sp_capture_writer_add_map (writer, time, -1, pid, number, number + 10, 0, 0, rest + 1,
                                   NULL);
      else if (g_str_equal (kind, "process"))
        sp_capture_writer_add_process (writer, time, -1, pid, words[3]);
      else if (g_str_equal (kind, "fork"))
        sp_capture_writer_add_fork (writer, time, -1, pid, number);
      else if (g_str_equal (kind, "exit"))
        sp_capture_writer_add_exit (writer, time, -1, pid);
      else if (g_str_equal (kind, "sample"))
        sp_capture_writer_add_sample (writer, time, -1, pid, number, &number, 1);
      else
        sp_capture_writer_add_metadata (writer, time, -1, pid, kind, words[3]);
    }
}

static SpProcessReplay *
replay_capture (SpCaptureWriter *writer)
{
  g_autoptr (SpCaptureReader) reader = sp_capture_writer_create_reader (writer);
  SpProcessReplay *replay = sp_process_replay_new ();
  const SpCaptureFrame *frame;

  while ((frame = sp_capture_reader_next (reader)))
    sp_process_replay_add_frame (replay, frame);

  return replay;
}

/* For each of the space-separated "TIME:PID" in @moments, a line with its name and mappings. */
static char *
describe (SpProcessReplay *replay, const char *moments, gint64 time_shift, gint32 pid_shift)
{
  g_autoptr (SpProcessModel) model = sp_process_replay_build (replay);
  GString *text = g_string_new (NULL);

  for (char *at = (char *) moments; *at != '\0';)
    {
      gint64 time = g_ascii_strtoll (at, &at, 10) + time_shift;
      const SpProcess *process =
          sp_process_model_ensure (model, time, g_ascii_strtoll (at + 1, &at, 10) + pid_shift);
      g_autoptr (GArray) mappings = sp_process_list_mappings (process, time);

      g_string_append (text,
                       sp_process_get_name (process) != NULL ? sp_process_get_name (process) : "-");
      for (guint i = 0; i < mappings->len; i++)
        g_string_append_printf (text, " %s", g_array_index (mappings, SpMapping, i).module->path);
      g_string_append_c (text, '\n');
    }

  return g_string_free (text, FALSE);
}

static gint32
shift_pid (gint32 id, gpointer user_data)
{
  return id + 1000;
}

static SpCaptureWriter *
new_writer (const char *path)
{
  unlink (path);
  return sp_capture_writer_new (path);
}

/* Also checks that the same comes of writing the events out as ours, moved in time and pid. */
static void
assert_replay (const char *script, const char *moments, const char *expected)
{
  g_autoptr (SpCaptureWriter) writer = new_writer ("first");
  g_autoptr (SpCaptureWriter) copy = new_writer ("second");
  g_autoptr (SpProcessReplay) replay = NULL;
  g_autoptr (SpProcessReplay) again = NULL;
  g_autofree char *found = NULL;
  g_autofree char *found_again = NULL;

  write_frames (writer, script);
  replay = replay_capture (writer);
  found = describe (replay, moments, 0, 0);
  g_assert_cmpstr (found, ==, expected);

  write_frames (copy, "0 -1 sp.recording.1 sampler=perf\n");
  g_assert_true (sp_process_replay_write (replay, copy, 500, shift_pid, NULL));
  again = replay_capture (copy);
  found_again = describe (again, moments, 500, 1000);
  g_assert_cmpstr (found_again, ==, expected);
}

static void
test_frames_apply_in_order_of_time (void)
{
  assert_replay ("30 2 sp.exec.1 b\n"
                 "30 2 map 100 /b\n"
                 "20 1 fork 2\n"
                 "10 1 process /bin/a -x\n"
                 "10 1 map 100 /a\n"
                 "40 1 sp.thread.1 3 worker\n"
                 "41 2 sp.thread.1 2 new name\n"
                 "42 2 sp.thread.1 junk\n",
                 "5:1 25:2 30:2 50:1",
                 "a\n"
                 "a /a\n"
                 "b /b\n"
                 "a /a\n");
}

static void
test_gnome_scan_counts_from_the_start (void)
{
  assert_replay ("5 1 sample 1\n"
                 "6 1 fork 2\n"
                 "7 2 sample 2\n"
                 "10 1 process /bin/a\n"
                 "10 1 map 100 /a\n"
                 "10 1 map 900 [stack]\n"
                 "20 1 map 100 /later\n",
                 "5:1 7:2 20:1",
                 "a /a\n"
                 "a /a\n"
                 "a /later\n");
}

static void
test_gnome_threads_fork_for_their_process (void)
{
  assert_replay ("10 1 process a\n"
                 "10 1 map 100 /a\n"
                 "11 1 sample 8\n"
                 "20 1 fork 5\n"
                 "21 5 fork 6\n"
                 "22 6 fork 2\n"
                 "23 8 fork 3\n"
                 "30 2 sample 2\n"
                 "30 3 sample 3\n",
                 "30:2 30:3 30:5",
                 "a /a\n"
                 "a /a\n"
                 "-\n");
}

static void
test_gnome_exec_shows_in_the_vdso (void)
{
  assert_replay ("10 1 process /bin/sh\n"
                 "10 1 map 100 /sh\n"
                 "10 1 map 200 /libsh\n"
                 "20 1 fork 2\n"
                 "30 2 process ls\n"
                 "31 2 map 100 /ls\n"
                 "32 2 map 300 [vdso]\n",
                 "25:2 35:2",
                 "sh /sh /libsh\n"
                 "ls /ls [vdso]\n");
}

#define RENAME "10 1 process /bin/a\n10 1 map 100 /a\n20 1 process worker\n21 1 map 200 /plugin\n"

static void
test_gnome_thread_names_are_not_the_process_name (void)
{
  assert_replay (RENAME "22 1 sample 2\n", "30:1", "a /a /plugin\n");
  assert_replay (RENAME, "30:1", "worker /a /plugin\n");
  assert_replay (RENAME "22 1 sample 2\n0 -1 org.gnome.sysprof.version 48\n", "30:1",
                 "worker /a /plugin\n");
}

static void
test_gnome_exit_is_only_the_main_thread (void)
{
  assert_replay ("10 1 process a\n"
                 "10 1 map 100 /a\n"
                 "11 1 sample 2\n"
                 "20 1 exit\n"
                 "30 1 map 200 /plugin\n"
                 "40 1 exit\n"
                 "50 1 process b\n"
                 "50 1 map 100 /b\n",
                 "35:1 55:1",
                 "a /a /plugin\n"
                 "b /b\n");
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  g_test_add_func ("/replay/order", test_frames_apply_in_order_of_time);
  g_test_add_func ("/replay/gnome/scan", test_gnome_scan_counts_from_the_start);
  g_test_add_func ("/replay/gnome/threads", test_gnome_threads_fork_for_their_process);
  g_test_add_func ("/replay/gnome/exec", test_gnome_exec_shows_in_the_vdso);
  g_test_add_func ("/replay/gnome/renames", test_gnome_thread_names_are_not_the_process_name);
  g_test_add_func ("/replay/gnome/exit", test_gnome_exit_is_only_the_main_thread);
  return g_test_run ();
}
