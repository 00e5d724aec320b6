/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n.h>

#include "history/sp-history-list.h"
#include "history/sp-run-history.h"
#include "pages/sp-recent-list.h"
#include "pages/sp-sidebar-row.h"
#include "sp-settings.h"

struct _SpRecentList
{
  AdwBin parent_instance;

  SpHistoryList *history;
  GtkListBox *list;
  GtkWidget *heading, *placeholder;
};

G_DEFINE_FINAL_TYPE (SpRecentList, sp_recent_list, ADW_TYPE_BIN)

static char *
describe_age (GDateTime *time)
{
  g_autoptr (GDateTime) now = g_date_time_new_now_local ();
  g_autoptr (GDateTime) local = g_date_time_to_local (time);
  gint64 minutes = g_date_time_difference (now, time) / G_TIME_SPAN_MINUTE;
  int hours = CLAMP (minutes / 60, 0, G_MAXINT);

  if (minutes < 1)
    return g_strdup (_("Just now"));
  if (hours < 1)
    return g_strdup_printf (ngettext ("%d minute ago", "%d minutes ago", minutes), (int) minutes);
  if (hours < 24)
    return g_strdup_printf (ngettext ("%d hour ago", "%d hours ago", hours), hours);
  if (hours < 24 * 7)
    return g_strdup_printf (ngettext ("%d day ago", "%d days ago", hours / 24), hours / 24);
  return g_date_time_format (local, "%x");
}

static void
on_info (GObject *file, GAsyncResult *result, gpointer data)
{
  g_autoptr (GtkLabel) label = data;
  g_autoptr (GFileInfo) info = g_file_query_info_finish (G_FILE (file), result, NULL);
  g_autoptr (GDateTime) time = info != NULL ? g_file_info_get_modification_date_time (info) : NULL;
  g_autofree char *age = NULL;
  g_autofree char *size = NULL;
  g_autofree char *text = NULL;

  if (time == NULL)
    {
      gtk_label_set_label (label, _("Not found"));
      return;
    }

  age = describe_age (time);
  size = g_format_size (g_file_info_get_size (info));
  text = g_strdup_printf ("%s · %s", age, size);
  gtk_label_set_label (label, text);
}

static GtkWidget *
create_row (const char *uri)
{
  g_autoptr (GFile) file = g_file_new_for_uri (uri);
  g_autofree char *location = g_file_get_parse_name (file);
  g_autofree char *name = g_path_get_basename (location);
  const char *tooltip = _("Remove from List");
  GtkWidget *details = gtk_label_new (NULL);
  GtkWidget *forget = g_object_new (GTK_TYPE_BUTTON, "icon-name", "window-close-symbolic",
                                    "tooltip-text", tooltip, "has-frame", FALSE, NULL);
  GtkWidget *row = sp_sidebar_row_new (name, details, forget);

  gtk_widget_set_tooltip_text (row, location);
  gtk_actionable_set_action_target (GTK_ACTIONABLE (row), "s", uri);
  gtk_actionable_set_action_name (GTK_ACTIONABLE (row), "win.open-uri");
  gtk_actionable_set_action_target (GTK_ACTIONABLE (forget), "s", uri);
  gtk_actionable_set_action_name (GTK_ACTIONABLE (forget), "recent.forget");
  g_file_query_info_async (file, G_FILE_ATTRIBUTE_TIME_MODIFIED "," G_FILE_ATTRIBUTE_STANDARD_SIZE,
                           0, G_PRIORITY_DEFAULT, NULL, on_info, g_object_ref (details));
  return row;
}

/* The history's list connects to the same signals first, so it is up to date by now. */
static void
update_placeholder (SpRecentList *self)
{
  gtk_widget_set_visible (self->placeholder,
                          gtk_list_box_get_row_at_index (self->list, 0) == NULL &&
                              sp_history_list_is_empty (self->history));
}

static void
refill (SpRecentList *self)
{
  g_auto (GStrv) uris = g_settings_get_strv (sp_settings (), "recent-files");
  GtkListBoxRow *row;

  if (!gtk_widget_get_mapped (GTK_WIDGET (self)))
    return;

  while ((row = gtk_list_box_get_row_at_index (self->list, 0)) != NULL)
    gtk_list_box_remove (self->list, GTK_WIDGET (row));
  for (guint i = 0; uris[i] != NULL; i++)
    gtk_list_box_append (self->list, create_row (uris[i]));

  gtk_widget_set_visible (self->heading, uris[0] != NULL);
  gtk_widget_set_visible (GTK_WIDGET (self->list), uris[0] != NULL);
  update_placeholder (self);
}

static void
forget (GtkWidget *widget, const char *action, GVariant *uri)
{
  g_autoptr (GFile) file = g_file_new_for_uri (g_variant_get_string (uri, NULL));

  sp_settings_remove_recent (file);
}

static void
sp_recent_list_class_init (SpRecentListClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  g_type_ensure (SP_TYPE_HISTORY_LIST);
  gtk_widget_class_set_css_name (widget_class, "recentlist");
  gtk_widget_class_set_template_from_resource (widget_class,
                                               "/app/sysprof/Profiler/ui/sp-recent-list.ui");
  gtk_widget_class_bind_template_child (widget_class, SpRecentList, list);
  gtk_widget_class_bind_template_child (widget_class, SpRecentList, history);
  gtk_widget_class_bind_template_child (widget_class, SpRecentList, heading);
  gtk_widget_class_bind_template_child (widget_class, SpRecentList, placeholder);
  gtk_widget_class_install_action (widget_class, "recent.forget", "s", forget);
}

static void
sp_recent_list_init (SpRecentList *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  g_signal_connect_after (self, "map", G_CALLBACK (refill), NULL);
  g_signal_connect_object (sp_run_history (), "changed", G_CALLBACK (update_placeholder), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (sp_settings (), "changed::recent-files", G_CALLBACK (refill), self,
                           G_CONNECT_SWAPPED);
}
