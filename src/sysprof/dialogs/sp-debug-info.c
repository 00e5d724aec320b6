/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n.h>

#include "dialogs/sp-debug-info.h"
#include "dialogs/sp-dialogs.h"
#include "sp-settings.h"

static void
on_debug_folder_chosen (GtkWidget *tab, GListModel *files, gpointer data)
{
  g_autoptr (GFile) folder = files != NULL ? g_list_model_get_item (files, 0) : NULL;
  g_autofree char *before = g_settings_get_string (sp_settings (), "debug-directories");
  SpRun *run = sp_tab_get_run (SP_TAB (tab));
  const char *path = folder != NULL ? g_file_peek_path (folder) : NULL;
  g_autoptr (SpSymbolOptions) symbols = NULL;
  g_autofree char *after = NULL;

  if (path == NULL)
    return;

  /* The run keeps it even if its options came from flags, or the setting cannot hold the name. */
  symbols = sp_run_dup_symbol_options (run);
  sp_symbol_options_add_debug_dir (symbols, path);
  g_set_object (&run->symbols, symbols);

  after = g_strconcat (path, before[0] != '\0' ? ":" : "", before, NULL);
  if (strchr (path, ':') == NULL && g_utf8_validate (path, -1, NULL))
    g_settings_set_string (sp_settings (), "debug-directories", after);
  sp_tab_load_again (SP_TAB (tab));
}

void
sp_debug_info_locate (SpTab *tab)
{
  const char *title = _("Choose a Folder With Debug Files");

  sp_compat_choose (GTK_WIDGET (tab), &(SpChooseRequest){ SP_CHOOSE_FOLDER, title },
                    on_debug_folder_chosen, NULL);
}

static void
download_from (GtkWidget *field)
{
  SpTab *tab = g_object_get_data (G_OBJECT (field), "tab");
  g_autofree char *urls = g_strstrip (g_strdup (gtk_editable_get_text (GTK_EDITABLE (field))));
  SpRun *run = sp_tab_get_run (tab);
  g_autoptr (SpSymbolOptions) symbols = NULL;

  if (strstr (urls, "://") == NULL)
    {
      gtk_widget_add_css_class (field, "error");
      return;
    }

  symbols = sp_run_dup_symbol_options (run);
  sp_symbol_options_set_debuginfod (symbols, TRUE);
  sp_symbol_options_set_debuginfod_urls (symbols, urls);
  g_set_object (&run->symbols, symbols);

  g_settings_set_boolean (sp_settings (), "debuginfod", TRUE);
  g_settings_set_string (sp_settings (), "debuginfod-urls", urls);
  sp_tab_load_again (tab);
  gtk_window_close (GTK_WINDOW (gtk_widget_get_root (field)));
}

void
sp_debug_info_download (SpTab *tab, const char *suggestion)
{
  const char *text = _("The server learns the build IDs of the programs and libraries in this profile, and in later ones. The preferences can turn that off.");
  const char *label = _("Debuginfod server");
  const char *title = _("Download Debug Info");
  const char *variable = g_getenv ("DEBUGINFOD_URLS") ?: "";
  g_autofree char *chosen = g_settings_get_string (sp_settings (), "debuginfod-urls");
  GtkWidget *field = g_object_new (GTK_TYPE_ENTRY, "text",
                                   chosen[0] != '\0'     ? chosen
                                   : variable[0] != '\0' ? variable
                                                         : suggestion,
                                   "placeholder-text", suggestion, NULL);

  g_object_set_data_full (G_OBJECT (field), "tab", g_object_ref (tab), g_object_unref);
  sp_compat_name (field, label);
  sp_ask_for_text (GTK_WIDGET (tab), title, field, text, _("_Download"), download_from);
}
