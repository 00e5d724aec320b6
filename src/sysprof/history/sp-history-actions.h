/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gtk/gtk.h>

#include "history/sp-run-history.h"

/* What the user can do to a run in the history. Questions and errors appear over @owner. */
void sp_history_ask_for_name (GtkWidget *owner, SpHistoryEntry *entry);
void sp_history_toggle_pin (GtkWidget *owner, SpHistoryEntry *entry);
void sp_history_ask_to_delete (GtkWidget *owner, SpHistoryEntry *entry);
