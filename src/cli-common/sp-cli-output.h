/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <sysprof.h>

/* Command-line conventions on top of SpOutputFile, shared by sysprof-cli and sysprof-agent. */

gboolean sp_cli_is_stdout (const char *path);

/* Opens @path, where `-` is standard output. Refuses a terminal unless the output @is_text. */
SpOutputFile *
sp_cli_output_new (const char *path, SpOutputFlags flags, gboolean is_text, GError **error);

/* If the capture goes to standard output, redirects the standard output of @profiler's command to
 * standard error, so that the command cannot corrupt the capture. Fails if the capture goes to
 * standard error.
 */
gboolean sp_cli_output_divert_command (SpOutputFile *output, SpProfiler *profiler, GError **error);
