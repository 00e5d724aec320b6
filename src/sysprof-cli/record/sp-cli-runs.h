/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <sysprof.h>

/* The most runs of one command. Each keeps files open until all are joined. */
#define SP_CLI_MAX_RUNS 200

/* The captures of a command's runs, in temporary files that have no name. */
typedef struct _SpCliRuns SpCliRuns;

SpCliRuns *sp_cli_runs_new (void);
void sp_cli_runs_free (SpCliRuns *self);

/* Gives @profiler a writer for one more run. */
gboolean sp_cli_runs_begin (SpCliRuns *self, SpProfiler *profiler, GError **error);
void sp_cli_runs_drop_last (SpCliRuns *self);
guint sp_cli_runs_get_length (SpCliRuns *self);

/* Joins the runs, of which there is at least one, into one capture, and commits @file. */
gboolean sp_cli_runs_save (SpCliRuns *self, SpOutputFile *file, GError **error);

/* Opens a temporary file that has no name, or returns -1. */
int sp_cli_open_scratch_file (GError **error);

/* Parses a number of runs, from @minimum to SP_CLI_MAX_RUNS. */
gboolean sp_cli_parse_runs (const char *option,
                            const char *text,
                            guint minimum,
                            guint *n_runs,
                            GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpCliRuns, sp_cli_runs_free)
