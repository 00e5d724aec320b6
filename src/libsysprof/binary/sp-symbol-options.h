/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib-object.h>

#include "base/sp-macros.h"

G_BEGIN_DECLS

#define SP_TYPE_SYMBOL_OPTIONS (sp_symbol_options_get_type ())

SP_EXPORT
G_DECLARE_FINAL_TYPE (SpSymbolOptions, sp_symbol_options, SP, SYMBOL_OPTIONS, GObject)

SP_EXPORT SpSymbolOptions *sp_symbol_options_new (void);
SP_EXPORT SpSymbolOptions *sp_symbol_options_copy (SpSymbolOptions *self);

SP_EXPORT void sp_symbol_options_add_debug_dir (SpSymbolOptions *self, const char *path);
SP_EXPORT const char *const *sp_symbol_options_get_debug_dirs (SpSymbolOptions *self);

SP_EXPORT void sp_symbol_options_set_sysroot (SpSymbolOptions *self, const char *path);
SP_EXPORT const char *sp_symbol_options_get_sysroot (SpSymbolOptions *self);

SP_EXPORT void sp_symbol_options_set_inlines (SpSymbolOptions *self, gboolean inlines);
SP_EXPORT gboolean sp_symbol_options_get_inlines (SpSymbolOptions *self);

SP_EXPORT void sp_symbol_options_set_debuginfod (SpSymbolOptions *self, gboolean debuginfod);
SP_EXPORT gboolean sp_symbol_options_get_debuginfod (SpSymbolOptions *self);
SP_EXPORT void sp_symbol_options_set_debuginfod_urls (SpSymbolOptions *self, const char *urls);
SP_EXPORT const char *sp_symbol_options_get_debuginfod_urls (SpSymbolOptions *self);

SP_EXPORT void
sp_symbol_options_add_source_map (SpSymbolOptions *self, const char *from, const char *to);
SP_EXPORT char **sp_symbol_options_map_source (SpSymbolOptions *self, const char *path);

G_END_DECLS
