/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* A real program whose slowness is a lock that is held during a sleep, in the real window. */

#include "details/sp-code-view-private.h"
#include "sp-test-app.h"

/* The row of the verdict that names the cause. A busy machine may put its own line before it. */
static GtkWidget *
find_cause (SpWindow *window)
{
  GtkWidget *page = sp_test_show_page (window, "summary"), *row;

  for (guint i = 0; (row = sp_test_find_nth (page, "GtkListBoxRow", i)) != NULL; i++)
    if (strstr (sp_test_text (row), "waiting for a CPU") == NULL)
      break;

  g_assert_nonnull (row);
  sp_assert_contains (sp_test_text (row), "sleeping in flush_cache (catalog.c:");
  sp_assert_contains (sp_test_text (row), "holding cache_lock");
  return row;
}

static void
follow_the_cause (SpWindow *window)
{
  g_autofree char *line = sp_test_output ("grep -n 'usleep (120000)' catalog.c | cut -d: -f1");
  GtkWidget *page;

  sp_assert_contains (sp_test_text (sp_test_find (window, "SpStateLegend")), "Lock\n");

  sp_test_click (sp_test_find_text (find_cause (window), "Source"));
  sp_wait_for_text (window, "usleep (120000);");
  sp_test_settle (window);
  g_assert_cmpuint (sp_code_view_get_row (sp_test_find (window, "SpCodeView"))->number, ==,
                    g_ascii_strtoull (line, NULL, 10));

  page = sp_test_show_page (window, "locks");
  sp_assert_contains (sp_test_text (page), "\tcache_lock\tflush_cache (catalog.c:");
  sp_assert_contains (sp_test_text (page), "\tcache_get (catalog.c:");

  sp_test_click (sp_test_find_text (page, "Show the Longest Wait"));
  sp_wait_for_text (window, ") held the lock for ");
  page = sp_test_find (window, "SpWaitPage");
  sp_assert_contains (sp_test_text (page), "Waiting for a lock: cache_lock");
  sp_assert_contains (sp_test_text (page), "\ncache_get\tcatalog.c:");
}

static void
test_default_recording_names_the_cause (void)
{
  g_autoptr (SpTestWindow) window = sp_test_window_new (NULL, 1300, 900);

  g_settings_set_string (sp_settings (), "command", "./catalog 3");
  sp_test_press (window, "F5");
  sp_test_wait_for_tab (window);

  /* With no function selected, the source is that of the one that waited. */
  gtk_widget_activate_action (sp_test_find (window, "SpProfileView"), "profile.metric", "s",
                              "critical-path");
  sp_assert_contains (sp_test_text (sp_test_show_page (window, "source")), "\nflush_cache\n");
  follow_the_cause (window);
}

static void
test_unprivileged_recording_names_the_cause (void)
{
  g_autoptr (SpTestWindow) window = NULL;

  sp_test_sh ("%s sysprof-cli record -o user.syscap -- ./catalog 3", sp_test_unprivileged ());
  window = sp_test_window_new ("user.syscap", 1300, 900);
  follow_the_cause (window);
}

/* An earlier release has written this for a user who turned the switch off. */
static void
test_switch_turns_waits_off (void)
{
  g_autoptr (SpTestWindow) window = sp_test_window_new (NULL, 1300, 900);

  g_settings_set_boolean (sp_settings (), "off-cpu", FALSE);
  g_settings_set_string (sp_settings (), "command", "./catalog 1");
  sp_test_press (window, "F5");

  sp_assert_contains (sp_test_text (sp_test_show_page (window, "summary")),
                      "Where the CPU time went");
  g_assert_null (sp_test_find (window, "SpStateLegend"));
  g_assert_null (sp_test_find_text (window, "Locks"));
}

int
main (int argc, char **argv)
{
  sp_test_app_init (&argc, &argv);
  sp_test_sh (
      "cp $WORKLOADS/catalog.c $WORKLOADS/spin.h . && gcc -O2 -g -o catalog catalog.c -pthread");

  g_test_add_func ("/app/waits/default", test_default_recording_names_the_cause);
  g_test_add_func ("/app/waits/unprivileged", test_unprivileged_recording_names_the_cause);
  g_test_add_func ("/app/waits/switch", test_switch_turns_waits_off);
  return g_test_run ();
}
