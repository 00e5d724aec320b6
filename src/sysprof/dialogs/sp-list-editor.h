/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <adwaita.h>

typedef enum
{
  SP_LIST_FOLDERS,     /* separated by colons */
  SP_LIST_SOURCE_MAPS, /* OLD=NEW, separated by colons */
  SP_LIST_VARIABLES,   /* KEY=VALUE, quoted as in a shell */
} SpListKind;

/* Shows a list that is stored as one line of text as rows, which the user adds, edits and removes.
 */
#define SP_TYPE_LIST_EDITOR (sp_list_editor_get_type ())
G_DECLARE_FINAL_TYPE (SpListEditor, sp_list_editor, SP, LIST_EDITOR, AdwBin)

/* Edits the setting @key. Returns NULL if its text is not such a list. */
GtkWidget *
sp_list_editor_new (SpListKind kind, GSettings *settings, const char *key, GError **error);
