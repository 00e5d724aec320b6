/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

/* `sysprof-cli [FLAGS] [FILE] [-- COMMAND]`, as GNOME Sysprof has it. Returns the exit status. */
int sp_cli_upstream (int argc, char **argv);

/* Prints GNOME Sysprof's flags, for --help. */
void sp_cli_upstream_list_flags (void);
