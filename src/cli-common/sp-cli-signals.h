/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

/* Returns a signalfd for SIGINT, SIGTERM, SIGHUP and the @extra signals, which end with a 0, or -1
 * with errno set. A closed pipe and the file size limit then make a write fail, and not end this
 * process. A recorded command inherits none of this. Call it before any thread is started.
 */
int sp_cli_signals_watch (const int *extra);

gboolean sp_cli_signal_is_ignored (int number);

/* Ends this process by the signal @number, without a core. */
G_NORETURN void sp_cli_die_by_signal (int number);
