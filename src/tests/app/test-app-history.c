/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* No recording is lost, and each can be edited and made again. */

#include <signal.h>

#include "history/sp-run-history.h"
#include "sp-test-app.h"
#include "support/sp-test-recording.h"

static guint
count_entries (void)
{
  g_autoptr (GPtrArray) entries = sp_run_history_list ();

  return entries->len;
}

static SpHistoryEntry *
record_and_close (SpWindow *window, const char *command)
{
  SpHistoryEntry *entry;

  sp_test_start_command (window, command);
  sp_test_wait_for_tab (window);
  entry = sp_tab_get_run (sp_window_get_tab (window))->entry;
  sp_test_press (window, "ctrl+w");
  sp_wait_for_text (window, "History");
  sp_wait_until (entry->n_holders == 0);
  return entry;
}

static void
open_from_history (SpWindow *window, const char *title)
{
  sp_wait_for_text (sp_test_find (window, "SpHistoryList"), title);
  sp_test_click (sp_test_find_text (sp_test_find (window, "SpHistoryList"), title));
  sp_test_wait_for_tab (window);
}

static void
test_end_of_the_app (gconstpointer number)
{
  g_autoptr (SpTestWindow) window = sp_test_window_new (NULL, 1000, 700);
  g_autoptr (Job) app = job_start ("exec $BUILD_ROOT/src/sysprof/sysprof -- ./shares 600000");
  g_autoptr (SpTestResult) result = NULL;
  const char *state = g_get_user_state_dir ();

  wait_for ("sysprof-cli report '%s'/sysprof-sp/history/*/1.syscap 2>&1 | grep -q sixty", state);
  sp_test_sh ("pgrep -P %d -x shares > pid && test -z \"$(find '%s/sysprof-sp' -perm /077)\"",
              app->pid, state);
  g_assert_no_errno (kill (app->pid, GPOINTER_TO_INT (number)));
  sp_test_sh ("%s", GPOINTER_TO_INT (number) == SIGKILL ? "kill $(cat pid)" : "true");
  result = job_finish (app);
  g_assert_cmpint (result->status == 0, ==, GPOINTER_TO_INT (number) != SIGKILL);

  sp_test_press (window, "ctrl+t");
  sp_wait_for_text (window, GPOINTER_TO_INT (number) == SIGKILL ? " · Interrupted\n" : "kB\n");
  open_from_history (window, "./shares 600000");
  g_assert_cmpfloat (sp_test_shown_share (window, "sixty"), >, 0.8);
  sp_test_assert_contains (G_STRLOC, sp_test_text (window), "was interrupted",
                           GPOINTER_TO_INT (number) == SIGKILL);
}

static void
test_quota (void)
{
  g_autoptr (SpTestWindow) window = sp_test_window_new (NULL, 1000, 700);
  g_autoptr (SpHistoryEntry) named = NULL, pinned = NULL, plain = NULL, held = NULL;
  GtkWidget *list;

  sp_wait_for_text (window, "appear here");
  named = g_object_ref (record_and_close (window, "true 1"));
  sp_assert_lacks (sp_test_text (window), "appear here");
  pinned = g_object_ref (record_and_close (window, "true 2"));
  plain = g_object_ref (record_and_close (window, "true 3"));
  held = g_object_ref (record_and_close (window, "true 4"));

  list = sp_test_find (window, "SpHistoryList");
  gtk_widget_activate_action (list, "history.pin", "^ay", pinned->folder);
  open_from_history (window, "true 1");
  sp_test_press (window, "F2");
  sp_wait_until (sp_test_find_dialog (window) != NULL);
  sp_test_type (sp_test_find_dialog (window), "<my_name>");
  sp_test_click (sp_test_find_text (sp_test_find_dialog (window), "Set Name"));
  sp_wait_until (g_str_equal (gtk_window_get_title (GTK_WINDOW (window)), "<my_name>"));
  sp_test_press (window, "ctrl+w");

  /* Each is now too large. Another app has one of them open. */
  g_settings_set_uint (sp_settings (), "history-size", 1);
  sp_test_sh ("for run in '%s'/../*; do truncate -s 2M \"$run/padding\"; done", named->folder);
  {
    g_autoptr (Job) other = job_start ("exec flock -s '%s' sh -c 'echo $$; cat'", held->folder);

    job_ask (other, NULL);
    record_and_close (window, "true 5");
    sp_test_result_free (job_finish (other));
  }

  g_assert_cmpuint (count_entries (), ==, 4);
  g_assert_false (g_file_test (plain->folder, G_FILE_TEST_EXISTS));
  sp_wait_for_text (window, "<my_name>");
  sp_assert_contains (sp_test_text (window), "The last 100 runs are kept, up to 1.0");

  gtk_widget_activate_action (sp_test_find (window, "SpHistoryList"), "history.delete", "^ay",
                              pinned->folder);
  sp_test_answer (window, "cannot be brought back", "Delete");
  sp_wait_until (count_entries () == 3);
}

static void
test_history_cannot_be_written (void)
{
  g_autoptr (SpTestWindow) window = sp_test_window_new (NULL, 800, 600);

  sp_test_sh ("mkdir -p '%1$s' && touch '%1$s/sysprof-sp'", g_get_user_state_dir ());
  sp_test_start_command (window, "./shares 50; read line");
  sp_wait_for_text (window, "only in memory");
  sp_test_press (window, "Return");
  sp_test_wait_for_tab (window);

  sp_test_press (window, "ctrl+q");
  sp_test_answer (window, "The recording of “shares” is not saved", "Cancel");

  /* A save that fails keeps the recording. */
  sp_test_press (window, "ctrl+w");
  sp_test_answer (window, "Save the Recording?", "Save…");
  sp_test_choose_file (window, "/proc/nowhere.syscap");
  sp_test_answer (window, "/proc/nowhere.syscap", "Close");
  g_assert_cmpuint (sp_tab_count_unsaved (sp_window_get_tab (window)), ==, 1);
}

static const char *
get_metadata (SpWindow *window, const char *key)
{
  return sp_document_lookup_metadata (sp_profile_view_get_document (sp_test_wait_for_tab (window)),
                                      key);
}

static void
test_edit_and_recall (void)
{
  g_autoptr (SpTestWindow) window = sp_test_window_new (NULL, 1000, 700);

  g_settings_set_uint (sp_settings (), "frequency", 500);
  record_and_close (window, "./shares 10");
  g_settings_reset (sp_settings (), "frequency");
  record_and_close (window, "./shares 20");

  sp_test_press (window, "Up");
  g_assert_cmpstr (
      gtk_editable_get_text (GTK_EDITABLE (gtk_window_get_focus (GTK_WINDOW (window)))), ==,
      "./shares 10");
  sp_test_press (window, "Down");

  /* A run of the history is shown before it is made again, with its own options. */
  open_from_history (window, "./shares 10");
  sp_test_press (window, "F5");
  sp_wait_for_text (window, "500 samples a second");
  sp_test_press (window, "Escape");
  g_assert_cmpstr (get_metadata (window, "command"), ==, "./shares 10");
  g_assert_cmpuint (g_settings_get_uint (sp_settings (), "frequency"), ==, 999);

  sp_test_press (window, "ctrl+F5 5 Return");
  g_assert_cmpstr (get_metadata (window, "command"), ==, "./shares 105");
  g_assert_cmpstr (get_metadata (window, "frequency"), ==, "500");
  g_assert_cmpuint (sp_tab_get_runs (sp_window_get_tab (window))->len, ==, 2);

  /* A mistake leaves the edit in place. */
  sp_test_press (window, "ctrl+F5 Home x Return");
  sp_wait_for_text (window, "Could not record");
  sp_wait_for_text (window, "\nx./shares 105\n");
  g_assert_cmpuint (count_entries (), ==, 3);
}

static void
test_command_of_a_file_is_shown_first (void)
{
  g_autoptr (SpTestWindow) window = NULL;
  g_autofree char *remembered = NULL;

  sp_test_sh ("sysprof-cli record -q -o foreign.syscap -- touch ran \"$(printf "
              "'a\\n\\342\\200\\256b')\" && rm ran");
  window = sp_test_window_new ("foreign.syscap", 1000, 700);

  sp_test_press (window, "F5");
  sp_wait_for_text (window, "only if you trust it:\ntouch ran 'a<U+000A><U+202E>b'");
  remembered = g_settings_get_string (sp_settings (), "command");
  g_assert_cmpstr (remembered, ==, "");
  sp_test_sh ("test ! -e ran");

  sp_test_press (window, "F5");
  sp_test_wait_for_tab (window);
  sp_test_sh ("test -e ran");
}

static void
test_environment_as_a_list (void)
{
  g_autoptr (SpTestWindow) window = sp_test_window_new (NULL, 1000, 700);
  GtkWidget *sheet;

  g_settings_set_string (sp_settings (), "environment", "A='1 2'");
  sp_test_click (sp_test_find_text (window, "Edit as a List"));
  sp_wait_until ((sheet = sp_test_find_dialog (window)) != NULL);
  sp_wait_for_text (sheet, "A\n1 2\n");
  sp_test_click (sp_test_find_text (sheet, "Add a Variable"));
  sp_test_press (sheet, "B Tab dollar x");
  gtk_window_close (GTK_WINDOW (sheet));

  sp_test_start_command (window, "echo \"$A,$B\" > seen");
  sp_test_wait_for_tab (window);
  sp_test_sh ("test \"$(cat seen)\" = '1 2,$x'");
}

int
main (int argc, char **argv)
{
  sp_test_app_init (&argc, &argv);
  g_setenv ("LSAN_OPTIONS", "detect_leaks=0", TRUE);
  sp_test_sh ("gcc -O2 -g -o shares $WORKLOADS/shares.c");

  g_test_add_data_func ("/app/history/killed", GINT_TO_POINTER (SIGKILL), test_end_of_the_app);
  g_test_add_data_func ("/app/history/terminated", GINT_TO_POINTER (SIGTERM), test_end_of_the_app);
  g_test_add_func ("/app/history/quota", test_quota);
  g_test_add_func ("/app/history/cannot-be-written", test_history_cannot_be_written);
  g_test_add_func ("/app/history/edit-and-recall", test_edit_and_recall);
  g_test_add_func ("/app/history/command-of-a-file-is-shown-first",
                   test_command_of_a_file_is_shown_first);
  g_test_add_func ("/app/history/environment-as-a-list", test_environment_as_a_list);
  return g_test_run ();
}
