/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* screenshots OUT WIDTHxHEIGHT light|dark SCENE...
 *
 * Photographs the app, for scripts/screenshots. Each SCENE gives OUT/NAME.png, and is one of:
 *
 *   NAME=PAGE:FILE[:BASELINE]   a page of a profile
 *   NAME=PAGE@METRIC:FILE       the same, of another metric
 *   NAME=wait:FILE              the longest wait of the verdict's first line about waits
 *   NAME=longest:FILE           the longest wait for a lock
 *   NAME=start:COMMAND          the start page, with the captures so far as the recent ones
 *   NAME=recording:COMMAND      some seconds into recording COMMAND
 *
 * The scenes run in the directory that the program is started in.
 */

#include <glib/gstdio.h>
#include <stdio.h>

#include "sp-test-app.h"

#define RECORDING_SECONDS 8

/* Around a window on a screen with no compositor. */
#define BORDER 5

static void
compare_with (SpWindow *window, const char *path)
{
  g_autoptr (GFile) file = g_file_new_for_path (path);
  g_autoptr (SpRun) run = sp_run_new_for_file (file, NULL);

  sp_tab_compare (sp_window_get_tab (window), run);
}

static void
show (SpWindow *window, const char *page)
{
  if (g_str_equal (page, "wait"))
    gtk_widget_activate (sp_test_find_text (sp_test_show_page (window, "summary"),
                                            "Show the longest of these waits"));
  else if (g_str_equal (page, "longest"))
    gtk_widget_activate (
        sp_test_find_text (sp_test_show_page (window, "locks"), "Select it in the timeline"));
  else
    {
      sp_test_show_page (window, page);
      return;
    }

  sp_wait_until (sp_test_find (window, "SpWaitPage") != NULL);
}

static void
stage (SpWindow *window, char **words, GPtrArray *captures)
{
  if (!g_str_equal (words[1], "start") && !g_str_equal (words[1], "recording"))
    {
      char *metric = strchr (words[1], '@');

      g_ptr_array_add (captures, g_file_new_for_path (words[2]));
      if (words[3] != NULL)
        compare_with (window, words[3]);
      if (metric != NULL)
        {
          *metric = 0;
          sp_test_settle (window);
          gtk_widget_activate_action (sp_test_find (window, "SpProfileView"), "profile.metric", "s",
                                      metric + 1);
        }
      show (window, words[1]);
      return;
    }

  g_settings_set_string (sp_settings (), "command", words[2]);
  for (guint i = captures->len; i > 0; i--)
    sp_settings_add_recent (captures->pdata[i - 1]);
  gtk_widget_grab_focus (GTK_WIDGET (sp_window_get_tab (window)));

  if (g_str_equal (words[1], "recording"))
    {
      sp_tab_record (sp_window_get_tab (window), NULL);
      sp_wait_for_text (window, "0:0" G_STRINGIFY (RECORDING_SECONDS) " · ");
    }
}

int
main (int argc, char **argv)
{
  g_autofree char *directory = g_get_current_dir ();
  g_autoptr (GPtrArray) captures = g_ptr_array_new_with_free_func (g_object_unref);
  int width, height;

  if (argc < 5 || sscanf (argv[2], "%dx%d", &width, &height) != 2)
    {
      g_printerr ("Usage: %s OUT WIDTHxHEIGHT light|dark SCENE...\n", argv[0]);
      return 2;
    }

  sp_test_app_init (&argc, &argv);
  g_assert_no_errno (g_chdir (directory));
  sp_test_write_full_capture ("viewer.syscap");

  for (int i = 4; i < argc; i++)
    {
      g_auto (GStrv) words = g_strsplit_set (argv[i], "=:", 4);
      g_autofree char *path = g_strdup_printf ("%s/%s.png", argv[1], words[0]);
      g_autoptr (SpTestWindow) window = NULL;

      g_assert_cmpuint (g_strv_length (words), >=, 3);
      window = sp_test_window_new (g_file_test (words[2], G_FILE_TEST_EXISTS) ? words[2] : NULL,
                                   width + 2 * BORDER, height + 2 * BORDER);
      g_settings_set_string (sp_settings (), "style", argv[3]);
      sp_test_point (window, width + 20, height + 20, "");
      stage (window, words, captures);

      /* Text views measure and colour their lines when the main loop is idle. */
      for (guint frame = 0; frame < 10; frame++)
        sp_test_settle (window);
      sp_test_screenshot (window, path);
      sp_tab_stop (sp_window_get_tab (window));
      sp_test_wait_for_tab (window);
    }
  return 0;
}
