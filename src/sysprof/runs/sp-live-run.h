/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "runs/sp-run.h"

/* A run while it is being recorded. It is written to the history from its start.
 *
 * Signals: "changed" () when the result of a getter below, or the run's failure, may have changed,
 * and "finished" () at the end. The run then has no capture if the recording never began.
 */
#define SP_TYPE_LIVE_RUN (sp_live_run_get_type ())
G_DECLARE_FINAL_TYPE (SpLiveRun, sp_live_run, SP, LIVE_RUN, GObject)

SpLiveRun *sp_live_run_new (SpRun *run, GError **error);
SpRun *sp_live_run_get_run (SpLiveRun *self);

/* The repeat under way: its profiler, and its number from 1. */
SpLocalProfiler *sp_live_run_get_profiler (SpLiveRun *self);
guint sp_live_run_get_repeat (SpLiveRun *self);

/* Of all repeats so far. */
double sp_live_run_get_elapsed (SpLiveRun *self);
guint64 sp_live_run_get_n_samples (SpLiveRun *self);

/* What the user should know of it, a line each. */
const char *sp_live_run_get_notices (SpLiveRun *self);

/* From here on it keeps itself and the app alive until it has finished. */
void sp_live_run_start (SpLiveRun *self);
void sp_live_run_stop (SpLiveRun *self);
void sp_live_run_toggle_pause (SpLiveRun *self);

/* Handles SIGINT. If it came from Ctrl+C in a terminal that the command shares, the command has
 * received it too and is given time to end by itself. Otherwise, or on the second call, this stops
 * the run.
 */
void sp_live_run_interrupt (SpLiveRun *self);

/* Whether the run has been asked to stop, or has ended. */
gboolean sp_live_run_is_stopping (SpLiveRun *self);
