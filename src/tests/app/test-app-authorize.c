/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* The button for recording with authorization, pressed by ordinary users. It runs under
 * with-polkit, which grants that to `nobody` and refuses it to `daemon`.
 */

#include "sp-test-app.h"

#define BUTTON "Record With Authorization…"

static guint
count_prompts (void)
{
  g_autofree char *text = sp_test_output ("wc -l < /run/polkit.log");

  return g_ascii_strtoull (text, NULL, 10);
}

/* Waits for the run @number, and returns whether it had privilege. */
static gboolean
finish_run (SpWindow *window, guint number)
{
  SpTab *tab = sp_window_get_tab (window);

  sp_wait_until (sp_tab_get_runs (tab)->len == number);
  sp_test_wait_for_tab (window);
  sp_test_show_page (window, "summary");
  return g_strcmp0 (sp_document_lookup_metadata (sp_tab_get_run (tab)->document, "kernel"),
                    "true") == 0;
}

static SpWindow *
record_and_press (void)
{
  SpWindow *window = sp_test_window_new (NULL, 1200, 800);

  g_settings_set_string (sp_settings (), "command",
                         "dd if=/dev/urandom of=/dev/null bs=1M count=100");
  sp_test_press (window, "F5");
  g_assert_false (finish_run (window, 1));
  g_assert_cmpuint (count_prompts (), ==, 0);
  sp_test_click (sp_test_find_text (window, BUTTON));
  return window;
}

static void
test_granted (void)
{
  g_autoptr (SpTestWindow) window = record_and_press ();

  g_assert_true (finish_run (window, 2));
  sp_wait_for_text (window, "vfs_read");
  g_assert_null (sp_test_find_text (window, BUTTON));

  sp_test_press (window, "F5");
  g_assert_true (finish_run (window, 3));
  g_assert_cmpuint (count_prompts (), ==, 1);
}

static void
test_refused (void)
{
  g_autoptr (SpTestWindow) window = record_and_press ();

  g_assert_false (finish_run (window, 2));
  sp_wait_for_text (window, "it was refused");
  g_assert_nonnull (sp_test_find_text (window, BUTTON));

  sp_test_press (window, "F5");
  g_assert_false (finish_run (window, 3));
  g_assert_cmpuint (count_prompts (), ==, 1);
}

static void
test_not_for_files (void)
{
  g_autoptr (SpTestWindow) window = NULL;

  sp_test_write_full_capture ("viewer.syscap");
  window = sp_test_window_new ("viewer.syscap", 1200, 800);
  sp_test_show_page (window, "summary");
  g_assert_null (sp_test_find_text (window, BUTTON));
}

/* The user may be unable to read the build tree, and so runs copies. */
static void
run_as (const char *user, const char *path)
{
  if (sp_test_require_root ())
    sp_test_sh ("cd \"$BUILD_ROOT/src\" && install -m 755 tests/test-app-authorize "
                "  $(ldd tests/test-app-authorize | grep -o \"$BUILD_ROOT[^ ]*\") "
                "  sysprof/gschemas.compiled sysprof-helper/sysprof-helper "
                "  \"$SOURCE_ROOT\"/src/tests/support/headless "
                "  \"$SOURCE_ROOT\"/src/tests/support/leaks.supp /run/bin && "
                "cd / && : > /run/polkit.log && "
                "setpriv --reuid=%s --regid=nogroup --clear-groups env LD_LIBRARY_PATH=/run/bin "
                "  GSETTINGS_SCHEMA_DIR=/run/bin SP_TEST_IN_WINDOW=1 "
                "  /run/bin/headless /run/bin/test-app-authorize -p %s",
                user, path);
}

static void
run_as_nobody (gconstpointer path)
{
  run_as ("nobody", path);
}

static void
run_as_daemon (gconstpointer path)
{
  run_as ("daemon", path);
}

int
main (int argc, char **argv)
{
  if (g_getenv ("SP_TEST_IN_WINDOW") != NULL)
    {
      sp_test_app_init (&argc, &argv);
      g_test_add_func ("/granted/button", test_granted);
      g_test_add_func ("/granted/not-for-files", test_not_for_files);
      g_test_add_func ("/refused/button", test_refused);
    }
  else
    {
      sp_test_init (&argc, &argv);
      g_test_add_data_func ("/app-authorize/granted", "/granted", run_as_nobody);
      g_test_add_data_func ("/app-authorize/refused", "/refused", run_as_daemon);
    }

  return g_test_run ();
}
