/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <adwaita.h>

/* The history, as a list. It is hidden while that is empty. A row activates `win.open-run`. */
#define SP_TYPE_HISTORY_LIST (sp_history_list_get_type ())
G_DECLARE_FINAL_TYPE (SpHistoryList, sp_history_list, SP, HISTORY_LIST, GtkBox)

/* As of when it was last on screen. */
gboolean sp_history_list_is_empty (SpHistoryList *self);
