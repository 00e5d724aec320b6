/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <sysprof-ui.h>

#include "runs/sp-run.h"

/* One tab of a window. It begins as the start page, and then holds a file, or a run of the history,
 * and the runs that are recorded after it. What it shows stays until its replacement is ready.
 *
 * Signal: "changed" (), when the result of any getter below may have changed.
 */
#define SP_TYPE_TAB (sp_tab_get_type ())
G_DECLARE_FINAL_TYPE (SpTab, sp_tab, SP, TAB, AdwBin)

SpTab *sp_tab_new (void);

/* Whether it shows the start page, and holds nothing. */
gboolean sp_tab_is_blank (SpTab *self);
gboolean sp_tab_is_loading (SpTab *self);
gboolean sp_tab_is_recording (SpTab *self);
gboolean sp_tab_can_record (SpTab *self);
/* Whether the run on show was made without privilege, and can be made again with it. */
gboolean sp_tab_can_authorize (SpTab *self);
gboolean sp_tab_can_stop (SpTab *self);
/* Whether it has a run on show that can be recorded again, after a look at the command. */
gboolean sp_tab_can_edit (SpTab *self);
gboolean sp_tab_is_editing (SpTab *self);
/* Counts the runs that are only in memory, also one under way. */
guint sp_tab_count_unsaved (SpTab *self);
char *sp_tab_dup_title (SpTab *self);

/* The run on show, or NULL. */
SpRun *sp_tab_get_run (SpTab *self);

/* Of SpRun, the oldest first. */
GPtrArray *sp_tab_get_runs (SpTab *self);

/* NULL unless a profile is on show. */
SpProfileView *sp_tab_get_view (SpTab *self);

/* The output of the run on show, or of the last attempt to record. May be NULL. */
SpTerminal *sp_tab_get_output (SpTab *self);

/* Loads and shows @run. The tab must be blank. */
void sp_tab_open (SpTab *self, SpRun *run);

/* Loads both, and shows @after on the page that compares it with @before. */
void sp_tab_open_comparison (SpTab *self, SpRun *before, SpRun *after);

/* Starts recording with the recipe @given. If that is NULL, it repeats the tab's last recipe, or
 * else uses the choices on the start page. A run from elsewhere is first shown for editing.
 */
void sp_tab_record (SpTab *self, SpRecipe *given);
/* The same without a recipe, for @n_runs runs in one profile. Recording again keeps that number. */
void sp_tab_record_repeatedly (SpTab *self, guint n_runs);
void sp_tab_record_authorized (SpTab *self);
/* Shows the choices of the run on show, to be changed and recorded. @variable is NULL, or a
 * `KEY=VALUE` to add to their environment. */
void sp_tab_edit (SpTab *self, const char *variable);
void sp_tab_cancel_edit (SpTab *self);
/* Lets the recording under way take the whole tab. */
void sp_tab_show_recording (SpTab *self);
void sp_tab_toggle_pause (SpTab *self);
void sp_tab_stop (SpTab *self);
/* See sp_live_run_interrupt(). */
void sp_tab_interrupt (SpTab *self);
void sp_tab_load_again (SpTab *self);
void sp_tab_show_run (SpTab *self, SpRun *run);

/* Loads @baseline if need be, and shows the comparison. */
void sp_tab_compare (SpTab *self, SpRun *baseline);
/* The same for several @runs (SpRun), which replace the baseline or join the run on show. */
void sp_tab_compare_runs (SpTab *self, SpDiffSide side, GPtrArray *runs);

/* Ends the loading, and lets the recording finish by itself, before the tab is closed. */
void sp_tab_abandon (SpTab *self);
void sp_tab_emit_changed (SpTab *self);
