/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#define G_SETTINGS_ENABLE_BACKEND
#include <gio/gsettingsbackend.h>
#include <glib/gi18n.h>
#include <gtk/gtk.h>

#include "sp-settings.h"

#define MAX_RECENT_FILES 20

static GSettings *shared;

static GSettingsSchema *
find_schema (void)
{
  static const char *const folders[] = { ".", "../share/" GETTEXT_PACKAGE };
  GSettingsSchemaSource *installed = g_settings_schema_source_get_default ();
  g_autofree char *program = g_file_read_link ("/proc/self/exe", NULL);
  g_autofree char *home = program != NULL ? g_path_get_dirname (program) : NULL;

  for (guint i = 0; home != NULL && i < G_N_ELEMENTS (folders); i++)
    {
      g_autofree char *folder = g_build_filename (home, folders[i], NULL);
      g_autoptr (GSettingsSchemaSource) source =
          g_settings_schema_source_new_from_directory (folder, NULL, FALSE, NULL);
      GSettingsSchema *schema =
          source != NULL ? g_settings_schema_source_lookup (source, APP_ID, FALSE) : NULL;

      if (schema != NULL)
        return schema;
    }
  return installed != NULL ? g_settings_schema_source_lookup (installed, APP_ID, TRUE) : NULL;
}

gboolean
sp_settings_init (gboolean has_session_bus, GError **error)
{
  g_autoptr (GSettingsSchema) schema = NULL;
  g_autoptr (GSettingsBackend) backend = NULL;

  if (shared != NULL)
    return TRUE;

  if ((schema = find_schema ()) == NULL)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                   _("The settings schema %s is not installed. Run glib-compile-schemas on the folder that holds it."),
                      APP_ID);
      return FALSE;
    }

  if (!has_session_bus && g_getenv ("GSETTINGS_BACKEND") == NULL)
    {
      g_autofree char *path =
          g_build_filename (g_get_user_config_dir (), GETTEXT_PACKAGE, "settings.ini", NULL);

      backend = g_keyfile_settings_backend_new (path, "/", NULL);
    }

  shared = g_settings_new_full (schema, backend, NULL);
  return TRUE;
}

GSettings *
sp_settings (void)
{
  return shared;
}

static void
change_recent (GFile *file, gboolean put_first)
{
  g_auto (GStrv) before = g_settings_get_strv (shared, "recent-files");
  g_autoptr (GPtrArray) after = g_ptr_array_new ();
  g_autofree char *uri = g_file_get_uri (file);

  if (put_first)
    g_ptr_array_add (after, uri);
  for (guint i = 0; before[i] != NULL && after->len < MAX_RECENT_FILES; i++)
    if (!g_str_equal (before[i], uri))
      g_ptr_array_add (after, before[i]);
  g_ptr_array_add (after, NULL);
  g_settings_set_strv (shared, "recent-files", (const char *const *) after->pdata);
}

void
sp_settings_add_recent (GFile *file)
{
  const char *path = g_file_peek_path (file);
  gboolean allowed;

  g_object_get (gtk_settings_get_default (), "gtk-recent-files-enabled", &allowed, NULL);
  if (allowed && path != NULL && !g_str_has_prefix (path, "/dev/std") &&
      !g_str_has_prefix (path, "/dev/fd/") && g_file_test (path, G_FILE_TEST_IS_REGULAR))
    change_recent (file, TRUE);
}

void
sp_settings_remove_recent (GFile *file)
{
  change_recent (file, FALSE);
}

SpSymbolOptions *
sp_settings_create_symbol_options (void)
{
  SpSymbolOptions *options = sp_symbol_options_new ();
  g_autofree char *sysroot = g_settings_get_string (shared, "sysroot");
  g_autofree char *list = g_settings_get_string (shared, "debug-directories");
  g_auto (GStrv) directories = g_strsplit (list, ":", -1);
  g_autofree char *moves = g_settings_get_string (shared, "source-maps");
  g_auto (GStrv) pairs = g_strsplit (moves, ":", -1);
  g_autofree char *servers = g_settings_get_string (shared, "debuginfod-urls");

  for (guint i = 0; directories[i] != NULL; i++)
    if (directories[i][0] != '\0')
      sp_symbol_options_add_debug_dir (options, directories[i]);
  for (guint i = 0; pairs[i] != NULL; i++)
    {
      g_auto (GStrv) ends = g_strsplit (pairs[i], "=", 2);

      if (g_strv_length (ends) == 2 && ends[0][0] != '\0')
        sp_symbol_options_add_source_map (options, ends[0], ends[1]);
    }
  if (sysroot[0] != '\0')
    sp_symbol_options_set_sysroot (options, sysroot);
  if (servers[0] != '\0')
    sp_symbol_options_set_debuginfod_urls (options, servers);
  sp_symbol_options_set_debuginfod (options, g_settings_get_boolean (shared, "debuginfod"));
  return options;
}

GSettings *
sp_settings_new_draft (void)
{
  g_autoptr (GSettingsSchema) schema = NULL;
  g_autoptr (GSettingsBackend) backend = NULL;
  GSettings *draft;

  g_object_get (shared, "settings-schema", &schema, "backend", &backend, NULL);
  draft = g_settings_new_full (schema, backend, NULL);
  g_settings_delay (draft);
  return draft;
}

char *
sp_settings_get_text (GSettings *settings, const char *key)
{
  g_autofree char *saved = g_settings_get_string (settings, key);
  const char *unsaved = g_object_get_data (G_OBJECT (settings), key);

  return g_strdup (saved[0] == 0 && unsaved != NULL ? unsaved : saved);
}

void
sp_settings_set_text (GSettings *settings, const char *key, const char *text)
{
  g_autofree char *masked = sp_mask_secrets (text);
  gboolean has_secret = !g_str_equal (masked, text);

  g_object_set_data_full (G_OBJECT (settings), key, has_secret ? g_strdup (text) : NULL, g_free);
  g_settings_set_string (settings, key, has_secret ? "" : text);

  /* What is saved may not have changed, and then no backend need say so. */
  if (has_secret)
    g_signal_emit (settings, g_signal_lookup ("changed", G_TYPE_SETTINGS),
                   g_quark_from_string (key), key);
}

static void
store_text (GtkEditable *editable, GSettings *settings)
{
  sp_settings_set_text (settings, g_object_get_data (G_OBJECT (editable), "key"),
                        gtk_editable_get_text (editable));
}

static void
show_text (GSettings *settings, const char *key, GtkEditable *editable)
{
  g_autofree char *text = sp_settings_get_text (settings, key);

  g_signal_handlers_block_by_func (editable, store_text, settings);
  if (!g_str_equal (text, gtk_editable_get_text (editable)))
    gtk_editable_set_text (editable, text);
  g_signal_handlers_unblock_by_func (editable, store_text, settings);
}

void
sp_settings_bind_text (GSettings *settings, const char *key, gpointer editable)
{
  g_autofree char *changed = g_strconcat ("changed::", key, NULL);

  g_object_set_data_full (editable, "key", g_strdup (key), g_free);
  g_signal_connect_object (editable, "changed", G_CALLBACK (store_text), settings, 0);
  g_signal_connect_object (settings, changed, G_CALLBACK (show_text), editable, 0);
  show_text (settings, key, editable);
}
