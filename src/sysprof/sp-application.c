/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n.h>

#include "dialogs/sp-preferences.h"
#include "sp-application.h"
#include "sp-compat-private.h"
#include "sp-resources.h"
#include "sp-settings.h"
#include "sp-shortcuts.h"

struct _SpApplication
{
  AdwApplication parent_instance;
};

G_DEFINE_FINAL_TYPE (SpApplication, sp_application, ADW_TYPE_APPLICATION)

static void
new_window (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  SpWindow *window = sp_window_new (self);

  sp_window_add_tab (window);
  gtk_window_present (GTK_WINDOW (window));
}

static void
foreach_window (SpApplication *self, void (*func) (GtkWindow *window))
{
  GList *windows = g_list_copy_deep (gtk_application_get_windows (GTK_APPLICATION (self)),
                                     (GCopyFunc) (GCallback) g_object_ref, NULL);

  for (GList *l = windows; l != NULL; l = l->next)
    func (l->data);
  g_list_free_full (windows, g_object_unref);
}

static void
quit (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  foreach_window (self, gtk_window_close);
}

void
sp_application_abandon (SpApplication *self)
{
  foreach_window (self, gtk_window_destroy);
}

gboolean
sp_application_stop_recordings (SpApplication *self)
{
  gboolean found = FALSE;

  for (GList *l = gtk_application_get_windows (GTK_APPLICATION (self)); l != NULL; l = l->next)
    for (int i = 0; SP_IS_WINDOW (l->data) && i < sp_window_get_n_tabs (l->data); i++)
      {
        found |= sp_tab_is_recording (sp_window_get_nth_tab (l->data, i));
        sp_tab_interrupt (sp_window_get_nth_tab (l->data, i));
      }
  return found;
}

static void
sp_application_startup (GApplication *application)
{
  static const GActionEntry entries[] = { { "new-window", new_window }, { "quit", quit } };

  G_APPLICATION_CLASS (sp_application_parent_class)->startup (application);

  g_action_map_add_action_entries (G_ACTION_MAP (application), entries, G_N_ELEMENTS (entries),
                                   application);
  sp_shortcuts_install (GTK_APPLICATION (application));
  sp_compat_guard_icons ();
  gtk_window_set_default_icon_name (APP_ID);
  sp_compat_add_css ("/app/sysprof/Profiler/ui/app.css");
}

static void
sp_application_activate (GApplication *application)
{
  GtkWindow *window = gtk_application_get_active_window (GTK_APPLICATION (application));

  if (window != NULL)
    gtk_window_present (window);
  else
    new_window (NULL, NULL, application);
}

static void
sp_application_class_init (SpApplicationClass *klass)
{
  G_APPLICATION_CLASS (klass)->startup = sp_application_startup;
  G_APPLICATION_CLASS (klass)->activate = sp_application_activate;
}

static void
sp_application_init (SpApplication *self)
{
}

SpApplication *
sp_application_new (GError **error)
{
  g_autoptr (GApplication) self = NULL;

  sp_app_register_resource ();
  g_set_application_name (_("Sysprof SP"));
  self = g_object_new (SP_TYPE_APPLICATION, "application-id", APP_ID, "flags",
                       G_APPLICATION_NON_UNIQUE, NULL);
  if (!g_application_register (self, NULL, error) ||
      !sp_settings_init (g_application_get_dbus_connection (self) != NULL, error))
    return NULL;

  sp_preferences_apply_style ();
  return SP_APPLICATION (g_steal_pointer (&self));
}
