/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n.h>

#include "history/sp-history-actions.h"
#include "history/sp-history-list.h"
#include "pages/sp-sidebar-row.h"
#include "sp-compat-private.h"

struct _SpHistoryList
{
  GtkBox parent_instance;

  GtkWidget *heading, *list, *quota;
};

G_DEFINE_FINAL_TYPE (SpHistoryList, sp_history_list, GTK_TYPE_BOX)

static char *
describe (SpHistoryEntry *entry)
{
  g_autoptr (GDateTime) date = g_date_time_new_from_unix_local (entry->date / G_USEC_PER_SEC);
  /* Translators: the date and time of a recording; see g_date_time_format() */
  g_autofree char *when = date != NULL ? g_date_time_format (date, _("%-e %b %H:%M")) : NULL;
  g_autofree char *size = g_format_size (sp_history_entry_measure (entry));
  const char *in_use = _("Recording");
  const char *cut = _("Interrupted");
  gboolean is_open = entry->n_holders > 0 || sp_history_entry_is_in_use (entry);

  return g_strjoin (" · ", when ?: "?", entry->has_ended ? size : is_open ? in_use : cut, NULL);
}

static void
add_item (GMenu *menu, const char *label, const char *action, const char *folder)
{
  g_autoptr (GMenuItem) item = g_menu_item_new (label, NULL);

  g_menu_item_set_action_and_target (item, action, "^ay", folder);
  g_menu_append_item (menu, item);
}

/* A menu for each row would take too long to make for all of them at once. */
static void
fill_menu (GtkMenuButton *button, gpointer data)
{
  SpHistoryEntry *entry = data;
  g_autoptr (GMenu) menu = g_menu_new ();

  add_item (menu, _("_Name…"), "history.name", entry->folder);
  add_item (menu, entry->is_pinned ? _("Un_pin") : _("_Pin"), "history.pin", entry->folder);
  add_item (menu, _("_Delete…"), "history.delete", entry->folder);
  gtk_menu_button_set_menu_model (button, G_MENU_MODEL (menu));
}

static GtkWidget *
create_row (SpHistoryEntry *entry)
{
  g_autofree char *details = describe (entry);
  const char *tooltip =
      entry->is_pinned ? _("Pinned: Name, Unpin or Delete") : _("Name, Pin or Delete");
  const char *title = entry->name[0] != 0          ? entry->name
                      : entry->description[0] != 0 ? entry->description
                                                   : entry->title;
  GtkWidget *button =
      sp_compat_name (g_object_new (GTK_TYPE_MENU_BUTTON, "icon-name",
                                    entry->is_pinned ? "view-pin-symbolic" : "view-more-symbolic",
                                    "tooltip-text", tooltip, "has-frame", FALSE, NULL),
                      tooltip);
  GtkWidget *row = sp_sidebar_row_new (title, gtk_label_new (details), button);

  if (entry->is_pinned)
    gtk_widget_add_css_class (button, "pinned");
  gtk_menu_button_set_create_popup_func (GTK_MENU_BUTTON (button), fill_menu, g_object_ref (entry),
                                         g_object_unref);
  gtk_widget_set_tooltip_text (row, entry->description);
  gtk_actionable_set_action_target (GTK_ACTIONABLE (row), "^ay", entry->folder);
  gtk_actionable_set_action_name (GTK_ACTIONABLE (row), "win.open-run");
  return row;
}

static void
refill (SpHistoryList *self)
{
  g_autoptr (GPtrArray) entries = NULL;
  g_autofree char *size = g_format_size (sp_run_history_get_quota ());
  /* Translators: a number of runs, then a size such as 2 GB */
  g_autofree char *quota =
      g_strdup_printf (_("The last %d runs are kept, up to %s, and all that you name or pin"),
                          SP_RUN_HISTORY_MAX_RUNS, size);
  GtkListBoxRow *row;

  if (!gtk_widget_get_mapped (GTK_WIDGET (self)))
    return;

  entries = sp_run_history_list ();
  while ((row = gtk_list_box_get_row_at_index (GTK_LIST_BOX (self->list), 0)) != NULL)
    gtk_list_box_remove (GTK_LIST_BOX (self->list), GTK_WIDGET (row));
  for (guint i = 0; i < entries->len; i++)
    gtk_list_box_append (GTK_LIST_BOX (self->list), create_row (entries->pdata[i]));

  gtk_label_set_label (GTK_LABEL (self->quota), quota);
  gtk_widget_set_visible (self->heading, entries->len > 0);
  gtk_widget_set_visible (self->list, entries->len > 0);
  gtk_widget_set_visible (self->quota, entries->len > 0);
}

gboolean
sp_history_list_is_empty (SpHistoryList *self)
{
  return gtk_list_box_get_row_at_index (GTK_LIST_BOX (self->list), 0) == NULL;
}

static void
act (GtkWidget *widget, const char *action, GVariant *folder)
{
  SpHistoryEntry *entry = sp_run_history_find (g_variant_get_bytestring (folder));

  if (entry != NULL && g_str_equal (action, "history.name"))
    sp_history_ask_for_name (widget, entry);
  else if (entry != NULL && g_str_equal (action, "history.pin"))
    sp_history_toggle_pin (widget, entry);
  else if (entry != NULL)
    sp_history_ask_to_delete (widget, entry);
}

static void
sp_history_list_class_init (SpHistoryListClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  gtk_widget_class_install_action (widget_class, "history.name", "ay", act);
  gtk_widget_class_install_action (widget_class, "history.pin", "ay", act);
  gtk_widget_class_install_action (widget_class, "history.delete", "ay", act);
}

static void
sp_history_list_init (SpHistoryList *self)
{
  const char *title = _("History");

  self->heading = g_object_new (GTK_TYPE_LABEL, "label", title, "xalign", 0.0, "css-classes",
                                (const char *[]){ "heading", NULL }, NULL);
  self->quota =
      g_object_new (GTK_TYPE_LABEL, "xalign", 0.0, "wrap", TRUE, "max-width-chars", 1,
                    "css-classes", (const char *[]){ "caption", "dim-label", "quota", NULL }, NULL);
  self->list = g_object_new (GTK_TYPE_LIST_BOX, "selection-mode", GTK_SELECTION_NONE, "css-classes",
                             (const char *[]){ "navigation-sidebar", NULL }, NULL);
  sp_compat_name (self->list, title);

  gtk_orientable_set_orientation (GTK_ORIENTABLE (self), GTK_ORIENTATION_VERTICAL);
  gtk_box_append (GTK_BOX (self), self->heading);
  gtk_box_append (GTK_BOX (self), self->quota);
  gtk_box_append (GTK_BOX (self), self->list);

  g_signal_connect_after (self, "map", G_CALLBACK (refill), NULL);
  g_signal_connect_object (sp_run_history (), "changed", G_CALLBACK (refill), self,
                           G_CONNECT_SWAPPED);
}
