/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <sysprof.h>

/* Shows the elapsed time and the samples so far, if standard error is a terminal that is ours to
 * draw on. @beside_command keeps to the right margin, clear of the command's output and prompts.
 */
void sp_cli_status_line_show (SpLocalProfiler *profiler, gboolean beside_command);

/* Shows @text at the right margin instead. Returns FALSE if it cannot be shown. */
gboolean sp_cli_status_line_show_text (const char *text);

void sp_cli_status_line_hide (void);
