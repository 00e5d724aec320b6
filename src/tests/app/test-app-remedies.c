/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "core/sp-format-private.h"
#include "sp-settings.h"
#include "sp-test-app.h"

static void
test_locate_debug_files (void)
{
  g_autoptr (SpTestWindow) window = sp_test_window_new (NULL, 1400, 900);
  g_autoptr (GString) marks = g_string_new (NULL);
  SpDocument *document;

  sp_test_sh (
      "echo 'static inline __attribute__ ((always_inline)) void inner (void) { SPIN (200); }"
      "  FRAME void outer (void) { inner (); usleep (50000); } int main (void) { outer (); }' |"
      "gcc -O2 -g -Wl,--build-id=0xabcdef0123456789 -include \"$WORKLOADS/spin.h\" -include "
      "unistd.h -o bare -x c - &&"
      "mkdir -p debug/.build-id/ab && objcopy --only-keep-debug bare "
      "debug/.build-id/ab/cdef0123456789.debug && strip bare");
  sp_test_start_command (window, "./bare");
  sp_wait_for_text (sp_test_show_page (window, "summary"), "Locate Debug Files…");
  sp_assert_lacks (sp_test_text (window), " --");

  sp_test_click (sp_test_find_text (window, "Locate Debug Files…"));
  sp_test_choose_file (window, "debug");
  sp_wait_for_text (window, "running in inner");

  /* Real units, another metric beside the first, and a mark on what is inlined. */
  sp_assert_contains (sp_test_text (sp_test_show_page (window, "functions")), "\tinner\t");
  g_assert_true (
      g_regex_match_simple ("%\t\\d+.ms\t[\\d.]+%\t.*\tinner\t", sp_test_text (window), 0, 0));
  g_assert_true (g_regex_match_simple ("%\t[\\d.]+.ms\t.*\touter\t", sp_test_text (window), 0, 0));
  g_assert_nonnull (sp_test_find_text (window, "Off-CPU Time"));

  document = sp_tab_get_run (sp_window_get_tab (window))->document;
  for (guint i = 0; i < sp_document_get_n_functions (document); i++)
    if (g_str_has_suffix (sp_document_get_function (document, i)->name, "er"))
      g_string_append_printf (marks, "<%s %s>", sp_document_get_function (document, i)->name,
                              sp_ui_describe_inlining (document, i) ?: "-");
  sp_assert_contains (marks->str, "<inner inlined>");
  sp_assert_contains (marks->str, "<outer ->");
}

static void
test_few_samples (void)
{
  g_autoptr (SpTestWindow) window = sp_test_window_new (NULL, 1400, 900);

  sp_test_sh ("gcc -O2 -g -o shares $WORKLOADS/shares.c");
  sp_test_start_command (window, "./shares 20");
  sp_wait_for_text (sp_test_show_page (window, "summary"), "take more samples per second");
  sp_test_click (sp_test_find_text (window, "Edit and Record Again…"));
  sp_wait_for_text (window, "./shares 20");
}

#if HAVE_DEBUGINFOD
/* A program under /usr counts as the distribution's. The server is a directory. */
static void
test_download (void)
{
  g_autofree char *here = g_get_current_dir ();
  g_autofree char *server = g_strconcat ("file://", here, "/served", NULL);
  g_autoptr (SpTestWindow) window = NULL;
  GtkWidget *sheet;

  sp_test_sh (
      "mkdir -p games served/buildid/0123456789abcdef && cd served/buildid/0* &&"
      "echo 'FRAME void hidden (void) { SPIN (200); } int main (void) { hidden (); }' |"
      "gcc -O2 -g -Wl,--build-id=0x0123456789abcdef -include \"$WORKLOADS/spin.h\" -o executable "
      "-x c - &&"
      "cp executable debuginfo && strip executable && cp executable ../../../games/packaged");
  sp_test_sh ("sysprof-cli record -o packaged.syscap -- unshare -rm sh -c "
              "'mount --bind games /usr/games && exec /usr/games/packaged'");

  window = sp_test_window_new ("packaged.syscap", 1400, 900);
  sp_wait_for_text (window, "install the debug symbols of");
  sp_assert_lacks (sp_test_text (window), "DEBUGINFOD_URLS");
  g_assert_nonnull (sp_test_find_text (window, "Locate Debug Files…"));

  sp_test_click (sp_test_find_text (window, "Download Debug Info…"));
  sp_wait_until ((sheet = sp_test_find_dialog (window)) != NULL);
  g_assert_true (g_str_has_prefix (gtk_editable_get_text (sp_test_find (sheet, "GtkEntry")),
                                   "https://debuginfod."));
  g_assert_false (g_settings_get_boolean (sp_settings (), "debuginfod"));
  gtk_editable_set_text (sp_test_find (sheet, "GtkEntry"), server);
  sp_test_click (sp_test_find_text (sheet, "Download"));
  sp_wait_for_text (window, "running in hidden");

  /* The choice holds for the next profile, and stays out of what commands inherit. */
  sp_test_sh ("cp packaged.syscap next.syscap");
  sp_test_window_open (window, "next.syscap");
  sp_wait_for_text (window, "running in hidden");
  g_assert_cmpstr (g_getenv ("DEBUGINFOD_URLS") ?: "", ==, "");
}
#endif

/* The stand-in for Ruby writes a perf map only if RUBYOPT asks for one, and keeps its option. */
static void
test_perf_map (void)
{
  g_autoptr (SpTestWindow) window = sp_test_window_new (NULL, 1400, 900);

  sp_test_sh ("gcc -O2 -g -o ruby $WORKLOADS/tiny-jit.c");
  sp_test_sh ("echo 'test \"$RUBYOPT\" = \"-w --yjit-perf\" && set map compiled; exec ./ruby $* "
              "spin 300' > script");
  g_settings_set_string (sp_settings (), "environment", "RUBYOPT=-w");
  sp_test_start_command (window, "sh script");
  sp_wait_for_text (sp_test_show_page (window, "summary"), "Record Again With a Perf Map…");
  sp_assert_lacks (sp_test_text (window), " --");
  sp_assert_lacks (sp_test_text (window), "Stack Copy");

  sp_test_click (sp_test_find_text (window, "Record Again With a Perf Map…"));
  sp_wait_until (sp_tab_is_editing (sp_window_get_tab (window)));
  g_assert_true (gtk_widget_activate_action (GTK_WIDGET (window), "win.record", NULL));
  sp_wait_for_text (window, "compiled");
  sp_assert_lacks (sp_test_text (window), "[jit] lacks names");
}

static void
test_notices (void)
{
  g_autoptr (SpCaptureWriter) writer = sp_capture_writer_new ("notices.syscap");
  g_autoptr (SpTestWindow) window = NULL;

  sp_capture_writer_add_process (writer, 1, -1, 7, "viewer");
  for (guint i = 1; i <= 14; i++)
    {
      g_autofree char *text =
          g_strdup_printf ("Process %u is closed. Record with --authorize to see into it", i);

      sp_capture_writer_add_log (writer, i, -1, -1, G_LOG_LEVEL_MESSAGE, "Sampler", text);
    }
  g_assert_true (sp_capture_writer_flush (writer));

  window = sp_test_window_new ("notices.syscap", 1400, 1000);
  sp_wait_for_text (sp_test_show_page (window, "summary"),
                    "Process 1 is closed. Record with authorization");
  sp_assert_lacks (sp_test_text (window), "Process 14 ");
  gtk_widget_activate (
      gtk_widget_get_ancestor (sp_test_find_text (window, "2 More Remarks"), GTK_TYPE_BUTTON));
  sp_wait_for_text (window, "Process 14 ");
  sp_assert_lacks (sp_test_text (window), "More Remark");
}

int
main (int argc, char **argv)
{
  g_setenv ("DEBUGINFOD_CACHE_PATH", "downloads", TRUE);
  sp_test_app_init (&argc, &argv);

  g_test_add_func ("/app/remedies/locate-debug-files", test_locate_debug_files);
  g_test_add_func ("/app/remedies/few-samples", test_few_samples);
#if HAVE_DEBUGINFOD
  g_test_add_func ("/app/remedies/download", test_download);
#endif
  g_test_add_func ("/app/remedies/perf-map", test_perf_map);
  g_test_add_func ("/app/remedies/notices", test_notices);
  return g_test_run ();
}
