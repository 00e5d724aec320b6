/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n.h>

#include "dialogs/sp-dialogs.h"
#include "history/sp-history-actions.h"

static void
save (GtkWidget *owner, SpHistoryEntry *entry)
{
  g_autoptr (GError) error = NULL;

  if (!sp_history_entry_save (entry, &error))
    sp_show_error (owner, _("Could Not Change the Run"), error);
}

void
sp_history_toggle_pin (GtkWidget *owner, SpHistoryEntry *entry)
{
  sp_history_entry_reload (entry);
  entry->is_pinned = !entry->is_pinned;
  save (owner, entry);
}

static void
apply_name (GtkEditable *field)
{
  SpHistoryEntry *entry = g_object_get_data (G_OBJECT (field), "entry");
  GtkWindow *sheet = GTK_WINDOW (gtk_widget_get_root (GTK_WIDGET (field)));

  sp_history_entry_reload (entry);
  g_free (entry->name);
  entry->name = g_strstrip (g_strdelimit (g_strdup (gtk_editable_get_text (field)), "\r\n", ' '));
  save (GTK_WIDGET (gtk_window_get_transient_for (sheet)), entry);
  gtk_window_close (sheet);
}

void
sp_history_ask_for_name (GtkWidget *owner, SpHistoryEntry *entry)
{
  const char *text = _("A run with a name is never dropped from the history.");
  const char *label = _("Name");
  GtkWidget *box =
      g_object_new (GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "spacing", 15,
                    "css-classes", (const char *[]){ "sheet-content", NULL }, NULL);
  GtkWidget *field =
      g_object_new (GTK_TYPE_ENTRY, "text", entry->name, "placeholder-text", entry->title, NULL);
  GtkWidget *button = gtk_button_new_with_mnemonic (_("_Set Name"));

  g_object_set_data_full (G_OBJECT (field), "entry", g_object_ref (entry), g_object_unref);
  sp_compat_name (field, label);
  g_object_set (button, "halign", GTK_ALIGN_CENTER, "css-classes",
                (const char *[]){ "pill", "suggested-action", NULL }, NULL);
  g_signal_connect (field, "activate", G_CALLBACK (apply_name), NULL);
  g_signal_connect_swapped (button, "clicked", G_CALLBACK (apply_name), field);

  gtk_box_append (GTK_BOX (box), field);
  gtk_box_append (GTK_BOX (box),
                  g_object_new (GTK_TYPE_LABEL, "label", text, "wrap", TRUE, "css-classes",
                                (const char *[]){ "dim-label", NULL }, NULL));
  gtk_box_append (GTK_BOX (box), button);
  sp_show_sheet (owner, _("Name the Run"), box, 440, -1);
}

static void
on_answer (GtkWidget *owner, const char *response, gpointer data)
{
  g_autoptr (SpHistoryEntry) entry = data;

  if (g_str_equal (response, "delete"))
    sp_run_history_remove (entry);
}

void
sp_history_ask_to_delete (GtkWidget *owner, SpHistoryEntry *entry)
{
  const char *name = entry->name[0] != 0 ? entry->name : entry->title;
  g_autofree char *body =
      g_strdup_printf (_("The recording of “%s” cannot be brought back."), name);
  g_autoptr (GError) error = NULL;
  const char *cancel = _("_Cancel");
  const char *delete = _("_Delete");

  if (sp_history_entry_is_in_use (entry))
    {
      g_set_error (&error, G_IO_ERROR, G_IO_ERROR_BUSY,
                   _("“%s” is open. Close its tab first."), name);
      sp_show_error (owner, _("Could Not Delete the Run"), error);
      return;
    }

  sp_compat_alert (owner, _("Delete the Run?"), body,
                             (SpAlertResponse[]){ { "cancel", cancel },
                                                  { "delete", delete, ADW_RESPONSE_DESTRUCTIVE },
                                                  { NULL } },
                             on_answer, g_object_ref (entry));
}
