/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n.h>

#include "dialogs/sp-dialogs.h"
#include "pages/sp-banner.h"

#define MAX_MENU_LABEL 60

static void
forget_toast (GObject *overlay)
{
  g_object_set_data (overlay, "toast", NULL);
}

void
sp_dismiss_toast (GtkWidget *owner)
{
  GtkWidget *overlay = gtk_widget_get_ancestor (owner, ADW_TYPE_TOAST_OVERLAY);
  AdwToast *toast = overlay != NULL ? g_object_get_data (G_OBJECT (overlay), "toast") : NULL;

  if (toast != NULL)
    adw_toast_dismiss (toast);
}

void
sp_show_toast (GtkWidget *owner, AdwToast *toast)
{
  GtkWidget *overlay = gtk_widget_get_ancestor (owner, ADW_TYPE_TOAST_OVERLAY);

  if (overlay == NULL)
    {
      g_object_unref (toast);
      return;
    }

  /* Dismiss the previous toast, so that the new one does not wait in the queue behind it. */
  sp_dismiss_toast (owner);
  g_object_set_data_full (G_OBJECT (overlay), "toast", g_object_ref (toast), g_object_unref);
  g_signal_connect_object (toast, "dismissed", G_CALLBACK (forget_toast), overlay,
                           G_CONNECT_SWAPPED);
  adw_toast_overlay_add_toast (ADW_TOAST_OVERLAY (overlay), toast);
}

void
sp_show_error (GtkWidget *owner, const char *heading, const GError *error)
{
  g_autofree char *body = sp_sentence_new (error->message);

  sp_compat_alert (owner, heading, body,
                   (SpAlertResponse[]){ { "close", _("_Close") }, { NULL } }, NULL, NULL);
}

GtkWindow *
sp_show_sheet (GtkWidget *owner, const char *title, GtkWidget *content, int width, int height)
{
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_VERTICAL, 0);
  GtkEventController *keys = gtk_shortcut_controller_new ();
  GtkWindow *window =
      g_object_new (ADW_TYPE_WINDOW, "title", title, "content", box, "default-width", width,
                    "default-height", height, "transient-for", gtk_widget_get_root (owner), "modal",
                    TRUE, "destroy-with-parent", TRUE, NULL);

  gtk_box_append (GTK_BOX (box), adw_header_bar_new ());
  gtk_box_append (GTK_BOX (box), content);
  gtk_shortcut_controller_add_shortcut (
      GTK_SHORTCUT_CONTROLLER (keys), gtk_shortcut_new (gtk_keyval_trigger_new (GDK_KEY_Escape, 0),
                                                        gtk_named_action_new ("window.close")));
  gtk_widget_add_controller (GTK_WIDGET (window), keys);
  gtk_widget_child_focus (content, GTK_DIR_TAB_FORWARD);
  gtk_window_present (window);
  return window;
}

static void
add_filter (GListStore *filters, const char *name, const char *const *patterns)
{
  g_autoptr (GtkFileFilter) filter = gtk_file_filter_new ();

  gtk_file_filter_set_name (filter, name);
  for (guint i = 0; patterns[i] != NULL; i++)
    gtk_file_filter_add_pattern (filter, patterns[i]);
  g_list_store_append (filters, filter);
}

void
sp_ask_for_text (GtkWidget *owner,
                 const char *title,
                 GtkWidget *field,
                 const char *explanation,
                 const char *verb,
                 void (*func) (GtkWidget *field))
{
  GtkWidget *box =
      g_object_new (GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "spacing", 15,
                    "css-classes", (const char *[]){ "sheet-content", NULL }, NULL);
  GtkWidget *button = gtk_button_new_with_mnemonic (verb);

  g_object_set (button, "halign", GTK_ALIGN_CENTER, "css-classes",
                (const char *[]){ "pill", "suggested-action", NULL }, NULL);
  g_signal_connect (field, "activate", G_CALLBACK (func), NULL);
  g_signal_connect_swapped (button, "clicked", G_CALLBACK (func), field);

  gtk_box_append (GTK_BOX (box), field);
  gtk_box_append (GTK_BOX (box),
                  g_object_new (GTK_TYPE_LABEL, "label", explanation, "wrap", TRUE,
                                "max-width-chars", 40, "justify", GTK_JUSTIFY_CENTER, "css-classes",
                                (const char *[]){ "dim-label", NULL }, NULL));
  gtk_box_append (GTK_BOX (box), button);
  sp_show_sheet (owner, title, box, 440, -1);
}

void
sp_choose_profiles (GtkWidget *owner, SpChooseKind kind, const char *title, SpChosenFunc func)
{
  g_autoptr (GListStore) filters = g_list_store_new (GTK_TYPE_FILE_FILTER);

  add_filter (filters, _("Profiles"),
                          (const char *[]){ "*.syscap*", "*.data", "*.data.*", "*.pprof*", "*.prof",
                                            "*.pb", "*.pb.gz", "*.folded*", "*.collapsed*",
                                            "*.json", "*.json.gz", "*.cpuprofile", "*.heapprofile",
                                            "*.jfr", "*.heap", "callgrind.out*", NULL });
  add_filter (filters, _("All Files"), (const char *[]){ "*", NULL });
  sp_compat_choose (owner, &(SpChooseRequest){ kind, title, .filters = G_LIST_MODEL (filters) },
                    func, NULL);
}

void
sp_show_about (GtkWidget *owner)
{
  sp_compat_show_about (
      owner, "application-name", g_get_application_name (), "application-icon", APP_ID, "version",
      PACKAGE_VERSION, "developer-name",
      _("The Sysprof SP authors"), "license-type", GTK_LICENSE_GPL_3_0, "comments",
         _("A profiler for unprepared programs. It is an independent implementation that reads and writes the captures of GNOME Sysprof."),
            NULL);
}

char *
sp_menu_label_new (const char *text)
{
  g_autofree char *start =
      g_utf8_substring (text, 0, MIN (g_utf8_strlen (text, -1), MAX_MENU_LABEL));
  GString *label = g_string_new (g_strdelimit (start, "\r\n", ' '));

  if (strlen (start) < strlen (text))
    g_string_append (label, "…");
  g_string_replace (label, "_", "__", 0);
  return g_string_free (label, FALSE);
}
