/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "sp-tab.h"

#define SP_TYPE_WINDOW (sp_window_get_type ())
G_DECLARE_FINAL_TYPE (SpWindow, sp_window, SP, WINDOW, AdwApplicationWindow)

/* The window has no tab yet. */
SpWindow *sp_window_new (GtkApplication *application);

/* Adds a start page, and selects it. */
SpTab *sp_window_add_tab (SpWindow *self);

/* Opens @file in place of a start page, or else in a new tab. @symbols may be NULL. */
void sp_window_open (SpWindow *self, GFile *file, SpSymbolOptions *symbols);
/* The same for a run of the history. */
void sp_window_open_entry (SpWindow *self, SpHistoryEntry *entry);
void sp_window_open_all (SpWindow *self, GListModel *files);
void sp_window_close_tab (SpWindow *self);

/* The selected tab, which is NULL only while the window is made or closed. */
SpTab *sp_window_get_tab (SpWindow *self);
int sp_window_get_n_tabs (SpWindow *self);
SpTab *sp_window_get_nth_tab (SpWindow *self, int position);
