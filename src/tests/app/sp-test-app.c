/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sp-test-app.h"

#define MS G_GINT64_CONSTANT (1000000)
#define START (1000 * MS)
#define PID 4242
#define N_FRAMES 60
#define SLOW_FRAME 30

static SpApplication *application;

void
sp_test_app_init (int *argc, char ***argv)
{
  g_autoptr (GError) error = NULL;

  sp_test_ui_init (argc, argv);
  application = sp_application_new (&error);
  g_assert_no_error (error);
}

void
sp_test_window_open (SpWindow *window, const char *path)
{
  g_autoptr (GFile) file = g_file_new_for_path (path);

  sp_window_open (window, file, NULL);
}

SpWindow *
sp_test_window_new (const char *path, int width, int height)
{
  g_autoptr (GSettingsSchema) schema = NULL;
  g_auto (GStrv) keys = NULL;
  SpWindow *window;

  g_object_get (sp_settings (), "settings-schema", &schema, NULL);
  keys = g_settings_schema_list_keys (schema);
  for (guint i = 0; keys[i] != NULL; i++)
    g_settings_reset (sp_settings (), keys[i]);

  sp_test_sh ("rm -rf '%s/sysprof-sp'", g_get_user_state_dir ());

  window = sp_window_new (GTK_APPLICATION (application));
  if (path != NULL)
    sp_test_window_open (window, path);
  else
    sp_window_add_tab (window);

  gtk_window_set_default_size (GTK_WINDOW (window), width, height);
  gtk_window_present (GTK_WINDOW (window));
  sp_wait_until (gtk_widget_get_width (GTK_WIDGET (window)) > 0);
  sp_test_wait_for_tab (window);
  return window;
}

void
sp_test_window_free (SpWindow *window)
{
  gpointer tab = sp_window_get_tab (window);

  g_object_add_weak_pointer (G_OBJECT (window), (gpointer *) &window);
  g_object_add_weak_pointer (tab, &tab);
  gtk_window_destroy (GTK_WINDOW (window));
  sp_wait_until (window == NULL && tab == NULL);
}

SpProfileView *
sp_test_wait_for_tab (SpWindow *window)
{
  sp_wait_until (!sp_tab_is_recording (sp_window_get_tab (window)) &&
                 !sp_tab_is_loading (sp_window_get_tab (window)));
  sp_test_settle (window);
  return sp_tab_get_view (sp_window_get_tab (window));
}

GtkWidget *
sp_test_show_page (SpWindow *window, const char *name)
{
  SpProfileView *view = sp_test_wait_for_tab (window);

  sp_profile_view_set_page (view, name);
  sp_test_settle (window);
  g_assert_cmpstr (sp_profile_view_get_page (view), ==, name);
  return sp_test_find (view, "SpPage");
}

static void
write_frames (SpCaptureWriter *writer)
{
  guint64 draw = sp_capture_writer_add_jitmap (writer, "draw_frame");
  guint64 root = sp_capture_writer_add_jitmap (writer, "main");
  guint64 paint[] = { sp_capture_writer_add_jitmap (writer, "paint"), draw, root };
  guint64 slow[] = { sp_capture_writer_add_jitmap (writer, SP_TEST_SLOW_FUNCTION), draw, root };
  guint64 idle[] = { sp_capture_writer_add_jitmap (writer, "poll_input"), root };

  for (int frame = 0; frame < N_FRAMES; frame++)
    {
      g_autofree char *message = g_strdup_printf ("frame %d", frame);
      gint64 begin = START + frame * 20 * MS;
      int length = frame == SLOW_FRAME ? 16 : 6;

      sp_capture_writer_add_mark (writer, begin, 0, PID, length * MS, "gtk", "frame", message);
      if (frame % 20 == 5)
        sp_capture_writer_add_mark (writer, begin, 0, PID, 0, "gtk", "key press", "");
      for (int ms = 0; ms < 20; ms++)
        sp_capture_writer_add_sample (writer, begin + ms * MS + MS / 2, 0, PID,
                                      ms < length ? PID : PID + 1,
                                      ms >= length          ? idle
                                      : frame == SLOW_FRAME ? slow
                                                            : paint,
                                      ms < length ? 3 : 2);
    }
}

/* 60 for the first three quarters, then 20. */
static void
write_counter (SpCaptureWriter *writer)
{
  guint32 id = sp_capture_writer_request_counters (writer, 1);
  SpCaptureCounter counter = {
    "gtk", "fps", "Frames per second", id, SP_CAPTURE_COUNTER_DOUBLE, { .as_double = 60 }
  };

  sp_capture_writer_add_counters (writer, START, -1, PID, &counter, 1);
  for (int i = 0; i < 4; i++)
    sp_capture_writer_add_counter_values (writer, START + i * 300 * MS, -1, PID, &id,
                                          &(SpCaptureCounterValue){ .as_double = i < 3 ? 60 : 20 },
                                          1);
}

static void
write_bus_message (SpCaptureWriter *writer, gint64 time, GDBusMessage *message)
{
  gsize size;
  g_autofree guchar *blob = g_dbus_message_to_blob (message, &size, 0, NULL);

  sp_capture_writer_add_dbus_message (writer, time, -1, -1, SP_CAPTURE_BUS_SESSION, blob, size);
}

static void
write_bus_messages (SpCaptureWriter *writer)
{
  g_autoptr (GDBusMessage) call = g_dbus_message_new_method_call (
      "org.example.Icons", "/org/example/Icons", "org.example.Icons", "Lookup");
  g_autoptr (GDBusMessage) reply = NULL;

  g_dbus_message_set_sender (call, ":1.7");
  g_dbus_message_set_serial (call, 12);
  g_dbus_message_set_body (call, g_variant_new ("(si)", "folder", 48));
  reply = g_dbus_message_new_method_reply (call);
  g_dbus_message_set_serial (reply, 3);
  write_bus_message (writer, START + 601 * MS, call);
  write_bus_message (writer, START + 613 * MS, reply);
  sp_capture_writer_add_dbus_message (writer, START + 700 * MS, -1, -1, SP_CAPTURE_BUS_SYSTEM,
                                      "not a message of any kind", 25);
}

void
sp_test_write_full_capture (const char *path)
{
  g_autoptr (SpCaptureWriter) writer = sp_capture_writer_new (path);

  sp_capture_writer_add_process (writer, START, -1, PID, "viewer --fullscreen");
  sp_capture_writer_add_metadata (writer, START, -1, PID, "sp.thread.1", "4243 input");
  sp_capture_writer_add_metadata (writer, START, -1, -1, "scene", "gallery");
  sp_capture_writer_add_log (writer, START + 100 * MS, -1, PID, G_LOG_LEVEL_INFO, "Viewer",
                             "Started");
  sp_capture_writer_add_log (writer, START + 605 * MS, -1, PID, G_LOG_LEVEL_WARNING, "Gtk",
                             "No icon <i>folder</i>\nLooked in 3 themes");
  sp_capture_writer_add_file (writer, START, -1, -1, "/etc/viewer.conf", "theme=dark\n", 11);
  write_frames (writer);
  write_counter (writer);
  write_bus_messages (writer);
  sp_capture_writer_set_time_range (writer, START, START + N_FRAMES * 20 * MS);
  g_assert_true (sp_capture_writer_flush (writer));
}

/* The total share of @name in the table on show, from 0 to 1. Its self share would lack what the
 * kernel spends on switching threads, which is much on a busy machine.
 */
double
sp_test_shown_share (SpWindow *window, const char *name)
{
  g_autofree char *pattern = g_strdup_printf ("\t%s\t([0-9.]+)%%$", name);
  g_autoptr (GRegex) regex = g_regex_new (pattern, G_REGEX_MULTILINE, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;
  g_autofree char *number = NULL;

  if (!g_regex_match (
          regex, sp_test_text (sp_test_find (sp_test_show_page (window, "summary"), "SpTable")), 0,
          &match))
    return 0;
  number = g_match_info_fetch (match, 1);
  return g_ascii_strtod (number, NULL) / 100;
}

void
sp_test_start_command (SpWindow *window, const char *command)
{
  g_settings_set_string (sp_settings (), "command", command);
  sp_test_press (window, "F5");
}

void
sp_test_answer (SpWindow *window, const char *question, const char *button)
{
  sp_wait_until (sp_test_find_dialog (window) != NULL);
  sp_wait_for_text (sp_test_find_dialog (window), question);
  sp_test_click (sp_test_find_text (sp_test_find_dialog (window), button));
}

static gboolean
has_function (SpProfileView *view, const char *name)
{
  SpDocument *document = view != NULL ? sp_profile_view_get_document (view) : NULL;

  for (guint i = 0; document != NULL && i < sp_document_get_n_functions (document); i++)
    if (g_str_equal (sp_document_get_function (document, i)->name, name))
      return !sp_profile_view_get_busy (view);
  return FALSE;
}

void
sp_test_wait_for_live (SpWindow *window, const char *function)
{
  sp_wait_until (
      sp_test_find (window, "SpLiveView") != NULL &&
      has_function (sp_test_find (sp_test_find (window, "SpLiveView"), "SpProfileView"), function));
}
