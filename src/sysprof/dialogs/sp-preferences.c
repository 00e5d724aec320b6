/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "dialogs/sp-list-editor.h"
#include "dialogs/sp-preferences.h"
#include "sp-compat-private.h"
#include "sp-settings.h"

/* In the order of the list in the dialog. */
static const struct
{
  const char *name;
  AdwColorScheme scheme;
} styles[] = {
  { "system", ADW_COLOR_SCHEME_DEFAULT },
  { "light", ADW_COLOR_SCHEME_FORCE_LIGHT },
  { "dark", ADW_COLOR_SCHEME_FORCE_DARK },
};

static guint
chosen_style (void)
{
  g_autofree char *name = g_settings_get_string (sp_settings (), "style");

  for (guint i = 0; i < G_N_ELEMENTS (styles); i++)
    if (g_str_equal (name, styles[i].name))
      return i;
  return 0;
}

static void
set_scheme (AdwStyleManager *manager)
{
  adw_style_manager_set_color_scheme (manager, styles[chosen_style ()].scheme);
}

void
sp_preferences_apply_style (void)
{
  AdwStyleManager *manager = adw_style_manager_get_default ();

  g_signal_connect_object (sp_settings (), "changed::style", G_CALLBACK (set_scheme), manager,
                           G_CONNECT_SWAPPED);
  set_scheme (manager);
}

static void
on_style_selected (AdwComboRow *row)
{
  g_settings_set_string (sp_settings (), "style", styles[adw_combo_row_get_selected (row)].name);
}

static void
add_list (GtkBuilder *builder, const char *key, SpListKind kind)
{
  adw_preferences_group_add (ADW_PREFERENCES_GROUP (gtk_builder_get_object (builder, key)),
                             sp_list_editor_new (kind, sp_settings (), key, NULL));
}

void
sp_preferences_show (GtkWindow *parent)
{
  static const char *const text_keys[] = { "editor", "sysroot", "debuginfod-urls" };
  g_autoptr (GtkBuilder) builder =
      gtk_builder_new_from_resource ("/app/sysprof/Profiler/ui/sp-preferences.ui");
  GtkWindow *window = GTK_WINDOW (gtk_builder_get_object (builder, "window"));
  AdwComboRow *style = ADW_COMBO_ROW (gtk_builder_get_object (builder, "style"));
  GtkSpinButton *size = GTK_SPIN_BUTTON (gtk_builder_get_object (builder, "history-size"));

  add_list (builder, "source-maps", SP_LIST_SOURCE_MAPS);
  add_list (builder, "debug-directories", SP_LIST_FOLDERS);
  gtk_spin_button_set_range (size, 1, 1000000);
  gtk_spin_button_set_increments (size, 500, 5000);
  g_settings_bind (sp_settings (), "history-size", size, "value", G_SETTINGS_BIND_DEFAULT);
  for (guint i = 0; i < G_N_ELEMENTS (text_keys); i++)
    {
      gpointer row = gtk_builder_get_object (builder, text_keys[i]);

      g_settings_bind (sp_settings (), text_keys[i], row, "text", G_SETTINGS_BIND_DEFAULT);
      sp_compat_name (gtk_editable_get_delegate (row), adw_preferences_row_get_title (row));
    }
  g_settings_bind (sp_settings (), "debuginfod", gtk_builder_get_object (builder, "debuginfod"),
                   "active", G_SETTINGS_BIND_DEFAULT);
  adw_combo_row_set_selected (style, chosen_style ());
  g_signal_connect (style, "notify::selected", G_CALLBACK (on_style_selected), NULL);

  gtk_window_set_transient_for (window, parent);
  gtk_window_present (window);
}
