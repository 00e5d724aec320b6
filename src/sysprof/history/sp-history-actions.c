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
apply_name (GtkWidget *field)
{
  SpHistoryEntry *entry = g_object_get_data (G_OBJECT (field), "entry");
  GtkWindow *sheet = GTK_WINDOW (gtk_widget_get_root (field));

  sp_history_entry_reload (entry);
  g_free (entry->name);
  entry->name = g_strstrip (
      g_strdelimit (g_strdup (gtk_editable_get_text (GTK_EDITABLE (field))), "\r\n", ' '));
  save (GTK_WIDGET (gtk_window_get_transient_for (sheet)), entry);
  gtk_window_close (sheet);
}

void
sp_history_ask_for_name (GtkWidget *owner, SpHistoryEntry *entry)
{
  const char *text = _("A run with a name is never dropped from the history.");
  const char *label = _("Name");
  GtkWidget *field =
      g_object_new (GTK_TYPE_ENTRY, "text", entry->name, "placeholder-text", entry->title, NULL);

  g_object_set_data_full (G_OBJECT (field), "entry", g_object_ref (entry), g_object_unref);
  sp_compat_name (field, label);
  sp_ask_for_text (owner, _("Name the Run"), field, text, _("_Set Name"), apply_name);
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
