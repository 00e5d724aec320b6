/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <sysprof.h>

/* The app's settings. Their schema is found in the build tree or under any install prefix. */
GSettings *sp_settings (void);

/* Loads the schema, which must be done before sp_settings(). Without @has_session_bus, dconf
 * cannot write, and the settings are kept in a file.
 */
gboolean sp_settings_init (gboolean has_session_bus, GError **error);

/* Binds the setting @key to the text of @editable. Text that holds a credential is not saved, but
 * kept in memory until the app ends. sp_settings_get_text() gives either kind.
 */
void sp_settings_bind_text (const char *key, gpointer editable);
char *sp_settings_get_text (const char *key);

/* Puts @file first among the recent captures. */
void sp_settings_add_recent (GFile *file);
void sp_settings_remove_recent (GFile *file);

/* Where to look for the names that a capture lacks. */
SpSymbolOptions *sp_settings_create_symbol_options (void);
