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

/* The repeat under way: its profiler, and its number from 1. */
SpLocalProfiler *sp_live_run_get_profiler (SpLiveRun *self);
guint sp_live_run_get_repeat (SpLiveRun *self);

/* Of all repeats so far. */
double sp_live_run_get_elapsed (SpLiveRun *self);
guint64 sp_live_run_get_n_samples (SpLiveRun *self);

void sp_live_run_start (SpLiveRun *self);
void sp_live_run_stop (SpLiveRun *self);

/* Handles SIGINT. If it came from Ctrl+C in a terminal that the command shares, the command has
 * received it too and is given time to end by itself. Otherwise, or on the second call, this stops
 * the run.
 */
void sp_live_run_interrupt (SpLiveRun *self);

/* Whether the run has been asked to stop, or has ended. */
gboolean sp_live_run_is_stopping (SpLiveRun *self);
