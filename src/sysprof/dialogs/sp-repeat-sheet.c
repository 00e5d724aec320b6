/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n.h>

#include "dialogs/sp-dialogs.h"
#include "dialogs/sp-repeat-sheet.h"

#define DEFAULT_RUNS 10
#define MAX_RUNS 200

static void
start (GtkWidget *button, SpTab *tab)
{
  GtkSpinButton *count = g_object_get_data (G_OBJECT (button), "count");
  guint n_runs;

  gtk_spin_button_update (count);
  n_runs = gtk_spin_button_get_value_as_int (count);
  gtk_window_close (GTK_WINDOW (gtk_widget_get_root (button)));
  if (sp_tab_can_record (tab))
    sp_tab_record_repeatedly (tab, n_runs);
}

void
sp_repeat_sheet_show (SpTab *tab)
{
  const char *text = _("The runs are kept apart in one profile, so that a comparison can tell a change from the variation between them.");
  const char *title = _("Number of Runs");
  GtkWidget *page = adw_preferences_page_new ();
  GtkWidget *count = gtk_spin_button_new_with_range (1, MAX_RUNS, 1);
  GtkWidget *button = gtk_button_new_with_mnemonic (_("_Record"));
  GtkWidget *row =
      g_object_new (ADW_TYPE_ACTION_ROW, "title", title, "activatable-widget", count, NULL);
  AdwPreferencesGroup *group = g_object_new (ADW_TYPE_PREFERENCES_GROUP, "description", text, NULL);

  g_object_set (count, "value", (double) DEFAULT_RUNS, "valign", GTK_ALIGN_CENTER, NULL);
  adw_action_row_add_suffix (ADW_ACTION_ROW (row), count);

  g_object_set (button, "halign", GTK_ALIGN_CENTER, "margin-top", 18, "css-classes",
                (const char *[]){ "pill", "suggested-action", NULL }, NULL);
  g_object_set_data (G_OBJECT (button), "count", count);
  g_signal_connect_object (button, "clicked", G_CALLBACK (start), tab, 0);

  adw_preferences_group_add (group, row);
  adw_preferences_group_add (group, button);
  adw_preferences_page_add (ADW_PREFERENCES_PAGE (page), group);
  sp_show_sheet (GTK_WIDGET (tab), _("Record Repeatedly"), page, 440, 290);
  gtk_widget_grab_focus (button);
}
