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

/* A copy of the settings whose changes stay its own until g_settings_apply(). */
GSettings *sp_settings_new_draft (void);

/* Text that holds a credential is not saved, but kept in memory for as long as @settings lasts.
 * These three deal with either kind. The first binds @key to the text of @editable.
 */
void sp_settings_bind_text (GSettings *settings, const char *key, gpointer editable);
char *sp_settings_get_text (GSettings *settings, const char *key);
void sp_settings_set_text (GSettings *settings, const char *key, const char *text);

/* Puts @file first among the recent captures. */
void sp_settings_add_recent (GFile *file);
void sp_settings_remove_recent (GFile *file);

/* Where to look for the names that a capture lacks. */
SpSymbolOptions *sp_settings_create_symbol_options (void);
