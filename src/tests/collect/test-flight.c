/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <signal.h>

#include "collect/collector.h"
#include "collect/sp-recent-frames-private.h"

#define SECOND G_GINT64_CONSTANT (1000000000)

static void
test_keeps_the_end (gconstpointer user)
{
  const char *prefix = prefix_for (user);
  g_autofree char *folded = NULL;

  if (prefix == NULL)
    return;

  /* It ends with 0.2 s of thirty() and 0.15 s of ten(). */
  collector_reset ();
  sp_test_sh (
      "cp shares gone && %s sysprof-cli record -q -o c --last 0.35 -- ./gone 1500 && rm gone",
      prefix);
  folded = fold ();

  g_assert_cmpfloat (weigh (folded, "sixty"), ==, 0);
  g_assert_cmpfloat (weigh (folded, "^gone;_start;.*;second;thirty"), >, 50);
  assert_samples_for (weigh (folded, "^gone;_start;.*;second;ten"), 150);
  g_assert_cmpint (count ("duration_ns"), ==, 350000000);
}

static void
test_saves_on_a_signal (void)
{
  g_autoptr (Job) recorder = NULL;
  g_autoptr (SpTestResult) result = NULL;
  g_autofree char *early = NULL, *late = NULL;

  collector_reset ();
  sp_test_sh ("gcc -O2 -D_GNU_SOURCE -o puppet \"$WORKLOADS/puppet.c\"");
  recorder = job_start ("exec sysprof-cli record -q -o c --last 0.4 -- ./puppet");
  job_ask (recorder, NULL);

  job_ask (recorder, "spin 200");
  kill (recorder->pid, SIGUSR2);
  wait_for ("[ -e c.1 ]");
  early = fold ();
  job_ask (recorder, "after 500");
  result = job_finish (recorder);
  late = fold ();

  g_assert_cmpint (result->status, ==, 0);
  sp_assert_contains (result->err, "saved the recent past to c and c.1");
  assert_samples_for (weigh (early, ";main;before_spin"), 200);
  g_assert_cmpfloat (weigh (late, "before_spin"), ==, 0);
  g_assert_cmpfloat (weigh (late, ";main;after_spin"), >, 200);
  sp_test_sh (
      "sysprof-cli report c.1 | grep before_spin; ! sysprof-cli record -o c --last 1 -- true 2>&1");
}

static void
add_process (SpCaptureWriter *writer, gint64 time, gint32 pid)
{
  sp_capture_writer_add_fork (writer, time, -1, 1, pid);
  sp_capture_writer_add_metadata (writer, time, -1, pid, "sp.exec.1", "program");
  sp_capture_writer_add_map (writer, time, -1, pid, 0x1000, 0x2000, 0, 0, "/program", NULL);
  sp_capture_writer_add_sample (writer, time, -1, pid, pid, (guint64[]){ 0x1800 }, 1);
}

static void
test_memory_is_bounded (void)
{
  g_autoptr (SpCaptureWriter) all = sp_capture_writer_new (NULL),
                              kept = sp_capture_writer_new (NULL);
  SpRecentFrames *recent = sp_recent_frames_new (TRUE);
  g_autoptr (SpCaptureReader) reader = NULL;
  const SpCaptureFrame *frame;

  /* One process lasts, and maps the same code over and over. The others live for a second each. */
  add_process (all, 0, 2);
  for (gint32 i = 1; i <= 1000; i++)
    {
      add_process (all, i * SECOND, 2 + i);
      sp_capture_writer_add_map (all, i * SECOND, -1, 2, 0x5000, 0x6000, 0, 0, "/plugin", NULL);
      sp_capture_writer_add_exit (all, (i + 1) * SECOND, -1, 2 + i);
    }

  reader = sp_capture_writer_create_reader (all);
  while ((frame = sp_capture_reader_next (reader)) != NULL)
    sp_recent_frames_add (recent, frame->time, frame);
  sp_recent_frames_forget (recent, 1001 * SECOND, 991 * SECOND);
  sp_recent_frames_write (recent, kept);
  sp_recent_frames_free (recent);

  g_assert_cmpuint (sp_capture_writer_get_count (kept, SP_CAPTURE_FRAME_SAMPLE), ==, 10);
  /* Of the lasting process, two from before; of the eleven that ended since, one; ten new ones. */
  g_assert_cmpuint (sp_capture_writer_get_count (kept, SP_CAPTURE_FRAME_MAP), ==, 2 + 11 + 10);
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);
  add_for_both_users ("/flight/keeps-the-end", test_keeps_the_end);
  g_test_add_func ("/flight/saves-on-a-signal", test_saves_on_a_signal);
  g_test_add_func ("/flight/memory-is-bounded", test_memory_is_bounded);
  return g_test_run ();
}
