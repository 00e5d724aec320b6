/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <sysprof.h>

/* What every command line adds to SpOutputFile. */

gboolean sp_cli_is_stdout (const char *path);

/* Opens @path, where `-` is standard output. Refuses a terminal unless the output @is_text. */
SpOutputFile *
sp_cli_output_new (const char *path, SpOutputFlags flags, gboolean is_text, GError **error);

/* Keeps the command of @profiler from writing into a capture that goes to standard output, by
 * giving it standard error in its place. Fails if the capture goes to standard error.
 */
gboolean sp_cli_output_divert_command (SpOutputFile *output, SpProfiler *profiler, GError **error);
