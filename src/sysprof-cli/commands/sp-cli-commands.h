/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

/* Each takes an argv that starts with the subcommand's name, and returns the exit status. */
int sp_cli_annotate (int argc, char **argv);
int sp_cli_compare (int argc, char **argv);
int sp_cli_diff (int argc, char **argv);
int sp_cli_dump (int argc, char **argv);
int sp_cli_export (int argc, char **argv);
int sp_cli_info (int argc, char **argv);
int sp_cli_merge (int argc, char **argv);
int sp_cli_report (int argc, char **argv);
int sp_cli_symbolize (int argc, char **argv);
