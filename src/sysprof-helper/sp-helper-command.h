/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "record/sp-source-private.h"

#define SP_TYPE_HELPER_COMMAND (sp_helper_command_get_type ())

G_DECLARE_FINAL_TYPE (SpHelperCommand, sp_helper_command, SP, HELPER_COMMAND, GObject)

/* A source that treats the process @pid as the recording's command. The caller has spawned it and
 * has not let it run yet. Add this source before the others. @line is the command line in the form
 * that SpTargets uses, or empty.
 */
SpSource *sp_helper_command_new (GPid pid, const char *line);

/* Passes on the CPU time that the caller got when it reaped the command. Call it before stopping.
 */
void sp_helper_command_set_cpu_time (SpHelperCommand *self, GVariant *cpu_time);
