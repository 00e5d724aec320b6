/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Opening, exporting and closing files in the real window. */

#include <fcntl.h>
#include <sys/stat.h>

#include "sp-test-app.h"

static void
test_open_in_tabs (void)
{
  g_autoptr (SpTestWindow) window = sp_test_window_new (NULL, 1000, 700);

  sp_test_sh ("printf 'tool;main;parse 75\\ntool;main;print 25\\n' > '<a> & b.folded'");
  sp_test_press (window, "ctrl+o");
  sp_test_choose_file (window, "full.syscap");
  sp_wait_for_text (window, "full.syscap\n1.2 s · 1200 samples\n");

  sp_test_window_open (window, "<a> & b.folded");
  sp_assert_contains (sp_test_text (sp_test_show_page (window, "summary")), "\tparse\t75.0%");
  g_assert_cmpstr (gtk_window_get_title (GTK_WINDOW (window)), ==, "<a> & b.folded");
  g_assert_cmpint (sp_window_get_n_tabs (window), ==, 2);

  sp_test_press (window, "ctrl+Page_Up");
  sp_wait_for_text (window, "\tpoll_input\t");
  sp_test_press (window, "ctrl+t");
  sp_wait_for_text (sp_test_find (window, "SpRecentList"), "<a> & b.folded\nJust now");
  sp_test_click (sp_test_find_text (window, "Remove from List"));
  sp_wait_until (strstr (sp_test_text (sp_test_find (window, "SpRecentList")), "b.folded") == NULL);
  sp_assert_contains (sp_test_text (sp_test_find (window, "SpRecentList")), "full.syscap");
}

static void
test_empty (void)
{
  g_autoptr (SpCaptureWriter) writer = sp_capture_writer_new ("empty.syscap");
  g_autoptr (SpTestWindow) window = NULL;

  g_assert_true (sp_capture_writer_flush (writer));
  window = sp_test_window_new ("empty.syscap", 800, 600);
  sp_wait_for_text (window, "No Samples\n");
  sp_assert_lacks (sp_test_text (window), "Flame Graph");
  sp_assert_lacks (sp_test_text (window), "Marks");
}

static void
test_damaged (void)
{
  g_autoptr (SpTestWindow) window = NULL;

  sp_test_sh ("head -c 30003 full.syscap > cut.syscap");
  window = sp_test_window_new ("cut.syscap", 800, 600);
  sp_assert_contains (sp_test_text (sp_test_find (window, "SpBanner")), "This capture is damaged");
  sp_assert_contains (sp_test_text (sp_test_show_page (window, "summary")), "\tpaint\t");
  sp_assert_contains (sp_test_text (window), "The file is damaged");
}

static void
test_unreadable (void)
{
  g_autoptr (SpTestWindow) window = sp_test_window_new ("<missing>.syscap", 800, 600);

  sp_wait_for_text (window, "Could Not Open the Capture");
  sp_assert_contains (sp_test_text (window), g_strerror (ENOENT));

  sp_test_sh ("cp /bin/true '<missing>.syscap'");
  sp_test_click (sp_test_find_text (window, "Try Again"));
  sp_wait_for_text (window, "pprof");
  g_assert_false (g_action_group_get_action_enabled (G_ACTION_GROUP (window), "save"));

  sp_test_sh ("cp full.syscap '<missing>.syscap'");
  sp_test_click (sp_test_find_text (window, "Try Again"));
  sp_wait_for_text (window, "\tpaint\t");
}

static void
test_gnome_sysprof (void)
{
  g_autoptr (SpTestWindow) window = NULL;

  sp_test_sh ("$BUILD_ROOT/src/tests/capture/peer-sysprof write peer.syscap");
  window = sp_test_window_new ("peer.syscap", 1200, 800);
  sp_assert_contains (sp_test_text (sp_test_show_page (window, "summary")), "64 B allocated");
  gtk_widget_activate_action (sp_test_find (window, "SpProfileView"), "profile.metric", "s", "cpu");
  sp_assert_contains (sp_test_text (sp_test_show_page (window, "summary")),
                      "100%\t1\tscript.js:1\t");
  sp_assert_contains (sp_test_text (sp_test_show_page (window, "marks")), "paint\t1\t500 ns\t");
  sp_assert_contains (sp_test_text (sp_test_show_page (window, "counters")), "fps\t0.25\t");
  sp_assert_contains (sp_test_text (sp_test_show_page (window, "logs")),
                      "\tWarning\tGtk\tcareful\n");
}

/* A pipe that nobody closes keeps the loader waiting for as long as the test likes. */
static void
test_cancel_loading (void)
{
  g_autoptr (SpTestWindow) window = sp_test_window_new (NULL, 800, 600);
  int fd;

  g_assert_no_errno (mkfifo ("slow.folded", 0600));
  g_assert_no_errno (fd = open ("slow.folded", O_RDWR | O_CLOEXEC));
  sp_test_window_open (window, "slow.folded");
  sp_wait_for_text (window, "Loading slow.folded");
  sp_test_click (sp_test_find_text (window, "Cancel"));
  sp_wait_for_text (window, "Record a Profile");

  /* Closing the tab cancels too. */
  sp_test_window_open (window, "slow.folded");
  sp_wait_for_text (window, "Loading slow.folded");
  sp_test_press (window, "ctrl+w");
  sp_wait_for_text (window, "Record a Profile");
  close (fd);
}

static void
test_export (void)
{
  static const char *const checks[] = {
    [SP_EXPORT_FORMAT_FOLDED] = "cat",
    [SP_EXPORT_FORMAT_SVG] = "cat",
    [SP_EXPORT_FORMAT_PPROF] = "sysprof-cli report",
    [SP_EXPORT_FORMAT_SPEEDSCOPE] = "cat",
    [SP_EXPORT_FORMAT_CHROME] = "cat",
    [SP_EXPORT_FORMAT_SYSCAP] = "sysprof-cli report",
    [SP_EXPORT_FORMAT_HTML] = "\"$SOURCE_ROOT/src/tests/formats/unpack\"",
    [SP_EXPORT_FORMAT_FIREFOX] = "sysprof-cli report",
  };
  g_autoptr (SpTestWindow) window = sp_test_window_new ("full.syscap", 800, 600);
  g_autoptr (SpQuery) query = sp_query_new ();
  const char *name;

  sp_query_add_pattern (query, SP_FILTER_KIND_FOCUS, "paint", NULL);
  sp_profile_view_set_query (sp_test_wait_for_tab (window), query);

  for (SpExportFormat format = 0; (name = sp_export_format_get_name (format)) != NULL; format++)
    {
      g_autofree char *path =
          g_strconcat ("out-", name, sp_export_format_get_suffix (format), NULL);
      g_autofree char *toast = g_strconcat ("Exported ", path, NULL);
      g_autofree char *content = NULL;

      gtk_widget_activate_action (GTK_WIDGET (window), "win.export", "s", name);
      sp_test_choose_file (window, path);
      sp_wait_for_text (window, toast);
      g_assert_cmpuint (format, <, G_N_ELEMENTS (checks));
      content = sp_test_output ("%s %s", checks[format], path);
      sp_assert_contains (content, "paint");
      sp_assert_lacks (content, "poll_input");
    }

  /* Each of those that can be read opens again, and can be saved as a capture. */
  sp_test_window_open (window, "out-pprof.pb.gz");
  sp_wait_for_text (window, "out-pprof.pb.gz\n");
  sp_assert_contains (sp_test_text (sp_test_show_page (window, "summary")), "\tpaint\t100%");
  sp_test_press (window, "ctrl+s");
  sp_test_choose_file (window, "again.syscap.zst");
  sp_wait_for_text (window, "Saved again.syscap.zst");
  sp_test_sh ("zstd -tq again.syscap.zst && sysprof-cli report again.syscap.zst | grep -q paint");
}

static void
begin_drag (GtkWidget *source)
{
  g_autoptr (GFile) file = g_file_new_for_path ("full.syscap");
  g_autofree char *uri = g_file_get_uri (file);
  g_autoptr (GBytes) list = g_bytes_new_take (g_strconcat (uri, "\r\n", NULL), strlen (uri) + 2);
  g_autoptr (GdkContentProvider) content =
      gdk_content_provider_new_for_bytes ("text/uri-list", list);

  gtk_widget_add_controller (source, g_object_new (GTK_TYPE_DRAG_SOURCE, "content", content,
                                                   "actions", GDK_ACTION_COPY, NULL));
}

static void
test_drop (void)
{
  g_autoptr (SpTestWindow) window = sp_test_window_new (NULL, 800, 600);
  GtkWidget *source = gtk_label_new ("file");
  GtkWindow *other = g_object_new (GTK_TYPE_WINDOW, "child", source, "decorated", FALSE,
                                   "default-width", 200, "default-height", 200, NULL);

  begin_drag (source);
  gtk_window_present (other);
  sp_test_settle (other);
  sp_test_point (source, 50, 50, "mousedown 1");
  for (int x = 60; sp_test_find_text (window, "Drop to Open") == NULL; x = x < 700 ? x + 20 : 600)
    sp_test_point (source, x, 150, "");
  sp_test_point (source, 500, 300, "");
  sp_test_point (source, 510, 300, "mouseup 1");

  sp_wait_for_text (window, "\tpaint\t");
  sp_assert_lacks (sp_test_text (window), "Drop to Open");
  gtk_window_destroy (other);
}

static void
test_dialogs (void)
{
  static const char *const dialogs[][2] = {
    { "win.preferences", "Download Debug Info" },
    { "win.shortcuts", "Record, or record again" },
    { "win.about", "Sysprof SP" },
  };
  g_autoptr (SpTestWindow) window = sp_test_window_new (NULL, 800, 600);

  for (guint i = 0; i < G_N_ELEMENTS (dialogs); i++)
    {
      gtk_widget_activate_action (GTK_WIDGET (window), dialogs[i][0], NULL);
      sp_wait_until (sp_test_find_dialog (window) != NULL);
      sp_wait_for_text (sp_test_find_dialog (window), dialogs[i][1]);
      sp_test_press (sp_test_find_dialog (window), "Escape");
      sp_wait_until (sp_test_find_dialog (window) == NULL);
    }

  g_settings_set_string (sp_settings (), "style", "dark");
  sp_wait_until (adw_style_manager_get_dark (adw_style_manager_get_default ()));
}

static void
test_store_is_one_timeline (void)
{
  g_autoptr (SpTestWindow) window = NULL;

  sp_test_sh ("gcc -O2 -o shares \"$WORKLOADS/shares.c\" &&"
              "sysprof-cli collect run --store store --off-cpu --interval 0.2 --window 0.1 -- "
              "./shares 2000");
  window = sp_test_window_new ("store", 1000, 700);
  sp_wait_for_text (window, "sixty");
  sp_wait_for_text (window, "thirty");
}

static void
compare_windows (SpWindow *window, const char *choice, const char *baseline)
{
  GtkWidget *sheet;

  gtk_widget_activate_action (GTK_WIDGET (window), "win.compare-windows", NULL);
  sp_wait_until ((sheet = sp_test_find_dialog (window)) != NULL);
  sp_wait_for_text (sheet, choice);
  sp_test_click (sp_test_find_text (sheet, choice));
  sp_test_click (sp_test_find_text (sheet, "Compare"));

  sp_wait_for_text (window, baseline);
  sp_wait_for_text (window, "draw");
  sp_test_settle (window);
  g_assert_cmpstr (sp_profile_view_get_page (sp_test_wait_for_tab (window)), ==, "compare");
  g_assert_cmpuint (
      sp_document_get_n_runs (sp_profile_view_get_baseline (sp_test_wait_for_tab (window))), >, 1);
  sp_window_close_tab (window);
}

static void
test_store_compares_windows (void)
{
  g_autoptr (SpTestWindow) window = NULL;

  sp_test_sh ("gcc -O2 -o two \"$WORKLOADS/two-parts.c\" &&"
              "run='sysprof-cli collect run --store both --interval 0.11 --window 0.1' &&"
              "$run --label version=1 -- ./two 2500 0 && $run --label version=2 -- ./two 0 2500");
  window = sp_test_window_new ("both", 1000, 700);
  sp_wait_for_text (window, "parse");

  compare_windows (window, "Two Labels", "Baseline: version=1");
  compare_windows (window, "Two Periods", "Baseline: 20");
}

int
main (int argc, char **argv)
{
  sp_test_app_init (&argc, &argv);
  sp_test_write_full_capture ("full.syscap");

  g_test_add_func ("/app/files/open-in-tabs", test_open_in_tabs);
  g_test_add_func ("/app/files/empty", test_empty);
  g_test_add_func ("/app/files/damaged", test_damaged);
  g_test_add_func ("/app/files/unreadable", test_unreadable);
  g_test_add_func ("/app/files/gnome-sysprof", test_gnome_sysprof);
  g_test_add_func ("/app/files/cancel-loading", test_cancel_loading);
  g_test_add_func ("/app/files/export", test_export);
  g_test_add_func ("/app/files/drop", test_drop);
  g_test_add_func ("/app/files/dialogs", test_dialogs);
  g_test_add_func ("/app/files/store-is-one-timeline", test_store_is_one_timeline);
  g_test_add_func ("/app/files/store-compares-windows", test_store_compares_windows);
  return g_test_run ();
}
