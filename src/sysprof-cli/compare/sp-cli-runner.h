/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "record/sp-cli-runs.h"
#include "sp-cli-options.h"

/* Records shell commands one after the other, with their input empty and their output kept aside.
 * Its functions print their own errors.
 */
typedef struct _SpCliRunner SpCliRunner;

/* Records the operands of @options, with what its query needs. @frequency is 0 for the default. */
SpCliRunner *sp_cli_runner_new (SpCliOptions *options, guint frequency);
void sp_cli_runner_free (SpCliRunner *self);

/* Runs @command, one of the operands, once, adds its capture to @runs, and returns the answer to
 * the query. If the run fails or is interrupted, it adds nothing and returns NULL.
 */
SpCallgraph *sp_cli_runner_run (SpCliRunner *self, const char *command, SpCliRuns *runs);

/* Whether a signal or a key asked to stop. */
gboolean sp_cli_runner_was_interrupted (SpCliRunner *self);

/* As sp_cli_supervisor_get_fatal_signal(). */
int sp_cli_runner_get_fatal_signal (SpCliRunner *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpCliRunner, sp_cli_runner_free)
