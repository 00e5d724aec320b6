/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "record/sp-source-private.h"

#define SP_TYPE_HELPER_COMMAND (sp_helper_command_get_type ())

G_DECLARE_FINAL_TYPE (SpHelperCommand, sp_helper_command, SP, HELPER_COMMAND, GObject)

/* A source that makes a command, which the caller has spawned and still holds, the recording's own.
 * Add it before the others. @line is as SpTargets has it, or empty.
 */
SpSource *sp_helper_command_new (GPid pid, const char *line);

/* Passes on what the caller learned when it reaped the command. Call it before stopping. */
void sp_helper_command_set_cpu_time (SpHelperCommand *self, GVariant *cpu_time);
