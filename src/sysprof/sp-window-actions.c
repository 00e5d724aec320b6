/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n.h>

#include "dialogs/sp-debug-info.h"
#include "dialogs/sp-dialogs.h"
#include "dialogs/sp-help.h"
#include "dialogs/sp-preferences.h"
#include "dialogs/sp-repeat-sheet.h"
#include "dialogs/sp-run-chooser.h"
#include "dialogs/sp-saving.h"
#include "dialogs/sp-store-sheet.h"
#include "history/sp-history-actions.h"
#include "sp-shortcuts.h"
#include "sp-window-actions.h"

static void
new_tab (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  sp_window_add_tab (window);
}

static void
close_tab (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  sp_window_close_tab (window);
}

static void
on_files_chosen (GtkWidget *window, GListModel *files, gpointer data)
{
  if (files != NULL)
    sp_window_open_all (SP_WINDOW (window), files);
}

static void
open_files (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  sp_choose_profiles (window, SP_CHOOSE_FILES, _("Open a Capture"), on_files_chosen);
}

static void
open_store (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  sp_compat_choose (window, &(SpChooseRequest){ SP_CHOOSE_FOLDER, _("Open a Collector’s Store") },
                                                on_files_chosen, NULL);
}

static void
locate_debug_files (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  sp_debug_info_locate (sp_window_get_tab (window));
}

static void
download_debug_info (GSimpleAction *action, GVariant *server, gpointer window)
{
  sp_debug_info_download (sp_window_get_tab (window), g_variant_get_string (server, NULL));
}

static void
open_uri (GSimpleAction *action, GVariant *uri, gpointer window)
{
  g_autoptr (GFile) file = g_file_new_for_uri (g_variant_get_string (uri, NULL));

  sp_window_open (window, file, NULL);
}

static void
record (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  sp_tab_record (sp_window_get_tab (window), NULL);
}

static void
record_repeatedly (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  sp_repeat_sheet_show (sp_window_get_tab (window));
}

static void
record_authorized (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  sp_tab_record_authorized (sp_window_get_tab (window));
}

static void
open_run (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  SpHistoryEntry *entry = sp_run_history_find (g_variant_get_bytestring (parameter));

  if (entry != NULL)
    sp_window_open_entry (window, entry);
}

static void
name_run (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  sp_history_ask_for_name (window, sp_tab_get_run (sp_window_get_tab (window))->entry);
}

static void
edit (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  sp_tab_edit (sp_window_get_tab (window), NULL);
}

static void
edit_with_variable (GSimpleAction *action, GVariant *variable, gpointer window)
{
  sp_tab_edit (sp_window_get_tab (window), g_variant_get_string (variable, NULL));
}

static void
cancel_edit (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  sp_tab_cancel_edit (sp_window_get_tab (window));
}

static void
show_recording (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  sp_tab_show_recording (sp_window_get_tab (window));
}

static void
toggle_pause (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  sp_tab_toggle_pause (sp_window_get_tab (window));
}

static void
show_help (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  sp_help_show (window);
}

static void
stop (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  sp_tab_stop (sp_window_get_tab (window));
}

static void
save (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  SpTab *tab = sp_window_get_tab (window);

  sp_save_run (tab, sp_tab_get_run (tab), NULL);
}

static void
export_profile (GSimpleAction *action, GVariant *name, gpointer window)
{
  SpExportFormat format;

  if (sp_export_format_from_name (g_variant_get_string (name, NULL), &format, NULL))
    sp_export_profile (sp_window_get_tab (window), format);
}

static void
compare (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  sp_choose_runs (sp_window_get_tab (window), SP_DIFF_SIDE_BEFORE);
}

static void
compare_windows (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  sp_store_sheet_show (window, sp_tab_get_run (sp_window_get_tab (window)));
}

static void
add_runs (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  sp_choose_runs (sp_window_get_tab (window), SP_DIFF_SIDE_AFTER);
}

static SpRun *
find_run (SpTab *tab, GVariant *number)
{
  GPtrArray *runs = sp_tab_get_runs (tab);
  guint position = g_variant_get_uint32 (number) - 1;

  return position < runs->len ? runs->pdata[position] : NULL;
}

static void
compare_with_run (GSimpleAction *action, GVariant *number, gpointer window)
{
  SpTab *tab = sp_window_get_tab (window);

  if (find_run (tab, number) != NULL)
    sp_tab_compare (tab, find_run (tab, number));
}

static void
show_run (GSimpleAction *action, GVariant *number, gpointer window)
{
  SpTab *tab = sp_window_get_tab (window);

  if (find_run (tab, number) != NULL)
    sp_tab_show_run (tab, find_run (tab, number));
}

static void
search (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  gtk_widget_activate_action (GTK_WIDGET (sp_tab_get_view (sp_window_get_tab (window))),
                              "profile.search", NULL);
}

static void
show_output (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  sp_show_sheet (window,
                 _("Program Output"),
                    sp_terminal_create_view (sp_tab_get_output (sp_window_get_tab (window))), 720,
                    440);
}

static void
show_preferences (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  sp_preferences_show (window);
}

static void
show_shortcuts (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  sp_shortcuts_show (window);
}

static void
show_about (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  sp_show_about (window);
}

void
sp_window_actions_add (SpWindow *window)
{
  static const GActionEntry entries[] = {
    { "new-tab", new_tab },
    { "close-tab", close_tab },
    { "open", open_files },
    { "open-store", open_store },
    { "open-uri", open_uri, "s" },
    { "record", record },
    { "record-repeatedly", record_repeatedly },
    { "record-authorized", record_authorized },
    { "open-run", open_run, "ay" },
    { "name-run", name_run },
    { "edit", edit },
    { "edit-with-variable", edit_with_variable, "s" },
    { "cancel-edit", cancel_edit },
    { "show-recording", show_recording },
    { "pause", toggle_pause },
    { "locate-debug-files", locate_debug_files },
    { "download-debug-info", download_debug_info, "s" },
    { "help", show_help },
    { "stop", stop },
    { "save", save },
    { "export", export_profile, "s" },
    { "compare", compare },
    { "compare-windows", compare_windows },
    { "add-runs", add_runs },
    { "compare-with-run", compare_with_run, "u" },
    { "show-run", show_run, "u", "uint32 0" },
    { "search", search },
    { "show-output", show_output },
    { "preferences", show_preferences },
    { "shortcuts", show_shortcuts },
    { "about", show_about },
  };

  g_action_map_add_action_entries (G_ACTION_MAP (window), entries, G_N_ELEMENTS (entries), window);
}

static GSimpleAction *
enable (SpWindow *window, const char *name, gboolean enabled)
{
  GSimpleAction *action =
      G_SIMPLE_ACTION (g_action_map_lookup_action (G_ACTION_MAP (window), name));

  g_simple_action_set_enabled (action, enabled);
  return action;
}

void
sp_window_actions_update (SpWindow *window)
{
  SpTab *tab = sp_window_get_tab (window);
  SpRun *run = sp_tab_get_run (tab);
  gboolean has_profile = sp_tab_get_view (tab) != NULL && run->document != NULL;
  gboolean is_idle = !sp_tab_is_loading (tab) && !sp_tab_is_recording (tab);
  gboolean can_edit = is_idle && sp_tab_can_edit (tab) && !sp_tab_is_editing (tab);

  enable (window, "record", sp_tab_can_record (tab));
  enable (window, "record-repeatedly",
          sp_tab_can_record (tab) &&
              (run == NULL || run->recipe != NULL || sp_tab_is_editing (tab)));
  enable (window, "record-authorized", sp_tab_can_authorize (tab));
  enable (window, "name-run", run != NULL && run->entry != NULL);
  enable (window, "edit", can_edit);
  enable (window, "edit-with-variable", can_edit);
  enable (window, "cancel-edit", is_idle && sp_tab_is_editing (tab));
  enable (window, "show-recording", sp_tab_can_stop (tab));
  enable (window, "pause", sp_tab_can_stop (tab));
  enable (window, "stop", sp_tab_can_stop (tab));
  enable (window, "save", run != NULL && (run->document != NULL || run->captures->len > 0));
  enable (window, "export", has_profile && !sp_tab_is_loading (tab));
  enable (window, "search", has_profile);
  enable (window, "compare", has_profile && is_idle);
  enable (window, "compare-windows", has_profile && sp_store_sheet_applies (run));
  enable (window, "locate-debug-files", has_profile && is_idle);
  enable (window, "download-debug-info", HAVE_DEBUGINFOD && has_profile && is_idle);
  enable (window, "add-runs", has_profile && is_idle);
  enable (window, "compare-with-run", has_profile);
  enable (window, "show-output", sp_tab_get_output (tab) != NULL);
  g_simple_action_set_state (
      enable (window, "show-run", !sp_tab_is_loading (tab) && (is_idle || has_profile)),
      g_variant_new_uint32 (run != NULL ? run->number : 0));
}
