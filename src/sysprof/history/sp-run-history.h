/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "history/sp-history-entry.h"
#include "runs/sp-recipe.h"

/* The runs that the app has recorded, in the user's state folder. Several apps may share it.
 *
 * Signal: "changed" (), when this app has added, changed or removed an entry.
 */
#define SP_TYPE_RUN_HISTORY (sp_run_history_get_type ())
G_DECLARE_FINAL_TYPE (SpRunHistory, sp_run_history, SP, RUN_HISTORY, GObject)

#define SP_RUN_HISTORY_MAX_RUNS 100

SpRunHistory *sp_run_history (void);

/* The entries (SpHistoryEntry) as they are on disk now, the newest first. */
GPtrArray *sp_run_history_list (void);

/* The entry of the last listing that has @folder, or NULL. */
SpHistoryEntry *sp_run_history_find (const char *folder);

/* Returns a new reference to an entry that is held, and has no capture yet. */
SpHistoryEntry *sp_run_history_add (const SpRecipe *recipe, GError **error);
void sp_run_history_remove (SpHistoryEntry *entry);

/* The bytes that the runs may take that are neither named nor pinned. */
guint64 sp_run_history_get_quota (void);

/* Drops the oldest of those runs that are over the quota, but not the newest nor one in use. */
void sp_run_history_trim (void);
