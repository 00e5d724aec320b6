/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n.h>

#include "dialogs/sp-dialogs.h"
#include "dialogs/sp-run-chooser.h"
#include "sp-window.h"

/* Belongs to the sheet's page. */
typedef struct
{
  SpTab *tab;
  SpDiffSide side;
  GPtrArray *ticked; /* of SpRun, which the rows hold */
  GtkWidget *button;
} Chooser;

static void
chooser_free (gpointer data)
{
  g_autofree Chooser *self = data;

  g_ptr_array_unref (self->ticked);
  g_clear_weak_pointer (&self->tab);
}

static const char *
get_title (SpDiffSide side)
{
  if (side == SP_DIFF_SIDE_BEFORE)
    return _("Choose a Baseline");
  return _("Add Runs");
}

static void
compare_with_files (GtkWidget *tab, SpDiffSide side, GListModel *files)
{
  g_autoptr (GPtrArray) runs = g_ptr_array_new_with_free_func (g_object_unref);

  for (guint i = 0; files != NULL && i < g_list_model_get_n_items (files); i++)
    {
      g_autoptr (GFile) file = g_list_model_get_item (files, i);

      g_ptr_array_add (runs, sp_run_new_for_file (file, NULL));
    }

  if (runs->len > 0)
    sp_tab_compare_runs (SP_TAB (tab), side, runs);
}

static void
on_baseline_chosen (GtkWidget *tab, GListModel *files, gpointer data)
{
  compare_with_files (tab, SP_DIFF_SIDE_BEFORE, files);
}

static void
on_more_chosen (GtkWidget *tab, GListModel *files, gpointer data)
{
  compare_with_files (tab, SP_DIFF_SIDE_AFTER, files);
}

static void
choose_files (SpTab *tab, SpDiffSide side)
{
  sp_choose_profiles (GTK_WIDGET (tab), SP_CHOOSE_FILES, get_title (side),
                      side == SP_DIFF_SIDE_BEFORE ? on_baseline_chosen : on_more_chosen);
}

static void
use_choice (Chooser *self)
{
  if (self->tab != NULL && self->ticked->len > 0)
    sp_tab_compare_runs (self->tab, self->side, self->ticked);
  else if (self->tab != NULL)
    choose_files (self->tab, self->side);
  gtk_window_close (GTK_WINDOW (gtk_widget_get_root (self->button)));
}

static void
on_toggled (GtkCheckButton *check, Chooser *self)
{
  SpRun *run = g_object_get_data (G_OBJECT (check), "run");

  if (gtk_check_button_get_active (check))
    g_ptr_array_add (self->ticked, run);
  else
    g_ptr_array_remove (self->ticked, run);
  gtk_widget_set_sensitive (self->button, self->ticked->len > 0);
}

/* A row chooses its run at once, unless the user has begun to tick several. */
static void
on_row_activated (GObject *row, Chooser *self)
{
  GtkCheckButton *check = g_object_get_data (row, "check");
  gboolean is_ticking = check != NULL && self->ticked->len > 0;

  if (check != NULL)
    gtk_check_button_set_active (check, !gtk_check_button_get_active (check));
  else
    g_ptr_array_set_size (self->ticked, 0);

  if (!is_ticking)
    use_choice (self);
}

static AdwActionRow *
add_row (Chooser *self,
         AdwPreferencesGroup *group,
         const char *title,
         const char *subtitle,
         const char *icon)
{
  g_autofree char *title_markup = g_markup_escape_text (title, -1);
  g_autofree char *subtitle_markup = g_markup_escape_text (subtitle, -1);
  AdwActionRow *row = g_object_new (ADW_TYPE_ACTION_ROW, "title", title_markup, "subtitle",
                                    subtitle_markup, "title-lines", 1, "activatable", TRUE, NULL);

  adw_action_row_add_suffix (row, gtk_image_new_from_icon_name (icon));
  g_signal_connect (row, "activated", G_CALLBACK (on_row_activated), self);
  adw_preferences_group_add (group, GTK_WIDGET (row));
  return row;
}

static void
add_run (Chooser *self, AdwPreferencesGroup *group, SpRun *run)
{
  g_autofree char *label = sp_run_dup_label (run);
  g_autofree char *summary = sp_run_dup_summary (run);
  AdwActionRow *row = add_row (self, group, label, summary, "go-next-symbolic");
  GtkWidget *check = g_object_new (GTK_TYPE_CHECK_BUTTON, "valign", GTK_ALIGN_CENTER, NULL);

  gtk_accessible_update_property (GTK_ACCESSIBLE (check), GTK_ACCESSIBLE_PROPERTY_LABEL, label, -1);
  g_object_set_data_full (G_OBJECT (check), "run", g_object_ref (run), g_object_unref);
  g_object_set_data (G_OBJECT (row), "check", check);
  g_signal_connect (check, "toggled", G_CALLBACK (on_toggled), self);
  adw_action_row_add_prefix (row, check);
}

static void
collect_runs (SpTab *tab, SpRun *except, GPtrArray *found)
{
  GPtrArray *runs = sp_tab_get_runs (tab);

  for (guint i = runs->len; i > 0; i--)
    {
      SpRun *run = runs->pdata[i - 1];

      if (run != except && run->document != NULL && !g_ptr_array_find (found, run, NULL))
        g_ptr_array_add (found, run);
    }
}

static GtkWidget *
create_page (SpTab *tab, SpDiffSide side, const GPtrArray *runs)
{
  const char *before = _("The baseline is the profile from before the change. Tick several runs to measure how much they vary.");
  const char *after = _("These count as more runs of the program on show.");
  GtkWidget *page = adw_preferences_page_new ();
  AdwPreferencesGroup *group = g_object_new (ADW_TYPE_PREFERENCES_GROUP, "description",
                                             side == SP_DIFF_SIDE_BEFORE ? before : after, NULL);
  Chooser *self = g_new0 (Chooser, 1);

  self->side = side;
  self->ticked = g_ptr_array_new ();
  self->button = gtk_button_new_with_mnemonic (_("_Use the Ticked Runs"));
  g_set_weak_pointer (&self->tab, tab);
  g_object_set_data_full (G_OBJECT (page), "chooser", self, chooser_free);

  for (guint i = 0; i < runs->len; i++)
    add_run (self, group, runs->pdata[i]);
  add_row (self, group, _("From Files…"), "", "document-open-symbolic");

  g_object_set (self->button, "sensitive", FALSE, "halign", GTK_ALIGN_CENTER, "margin-top", 18,
                "css-classes", (const char *[]){ "pill", "suggested-action", NULL }, NULL);
  g_signal_connect_swapped (self->button, "clicked", G_CALLBACK (use_choice), self);
  adw_preferences_group_add (group, self->button);
  adw_preferences_page_add (ADW_PREFERENCES_PAGE (page), group);
  return page;
}

void
sp_choose_runs (SpTab *tab, SpDiffSide side)
{
  g_autoptr (GPtrArray) runs = g_ptr_array_new ();

  collect_runs (tab, sp_tab_get_run (tab), runs);
  for (GList *l = gtk_application_get_windows (GTK_APPLICATION (g_application_get_default ()));
       l != NULL; l = l->next)
    for (int i = 0; SP_IS_WINDOW (l->data) && i < sp_window_get_n_tabs (l->data); i++)
      collect_runs (sp_window_get_nth_tab (l->data, i), sp_tab_get_run (tab), runs);

  if (runs->len == 0)
    choose_files (tab, side);
  else
    sp_show_sheet (GTK_WIDGET (tab), get_title (side), create_page (tab, side, runs), 440,
                   (int) MIN (560, 280 + 56 * runs->len));
}
