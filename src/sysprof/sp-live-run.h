/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "sp-run.h"

/* A run while it is being recorded. Dropping it stops the profiler and ends a launched command.
 *
 * Signals: "notice" (const char *text), "waiting" () when the recording has failed and the command
 * runs on, "stopping" (), and "finished" () once the run has its capture, its failure or both.
 */
#define SP_TYPE_LIVE_RUN (sp_live_run_get_type ())
G_DECLARE_FINAL_TYPE (SpLiveRun, sp_live_run, SP, LIVE_RUN, GObject)

SpLiveRun *sp_live_run_new (SpRun *run, GError **error);
SpRun *sp_live_run_get_run (SpLiveRun *self);
SpLocalProfiler *sp_live_run_get_profiler (SpLiveRun *self);
void sp_live_run_start (SpLiveRun *self);
void sp_live_run_stop (SpLiveRun *self);

/* For SIGINT. If that was Ctrl+C in a terminal that the command shares, the command has it too and
 * gets the time to end by itself. Otherwise, and the second time, this stops the run.
 */
void sp_live_run_interrupt (SpLiveRun *self);

/* True from a request to stop, or from the end. */
gboolean sp_live_run_is_stopping (SpLiveRun *self);
