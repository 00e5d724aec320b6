/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <sysprof.h>

#include "sp-cli-exit.h"

/* Prints "sysprof-cli: TEXT" on standard error, escaped, in place of any progress line. */
void sp_cli_notice (const char *format, ...) G_GNUC_PRINTF (1, 2);

/* Prints the message of @error likewise, and returns SP_CLI_EXIT_ERROR. */
int sp_cli_fail (const GError *error);

/* Prints a notice and where to find help on @command (nullable), and returns SP_CLI_EXIT_USAGE. */
int sp_cli_misuse (const char *command, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* An SpProgressFunc that keeps one line on standard error up to date, if that is a terminal and
 * the work has taken a noticeable time.
 */
void sp_cli_show_progress (double fraction, const char *message, gpointer unused);

/* The same without the wait, for work that will give no further update for some time. */
void sp_cli_show_progress_now (double fraction, const char *message);

/* Removes that line. */
void sp_cli_clear_progress (void);
