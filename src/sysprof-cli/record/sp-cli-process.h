/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

/* Reserves the numbers of closed standard streams. Returns FALSE after a notice if the limit on
 * open files or on memory is too low to record.
 */
gboolean sp_cli_check_limits (void);

/* Calls sp_cli_check_limits(), and then sp_cli_signals_watch() with one @extra signal, or 0
 * for none. Returns the signalfd, or -1 after printing a notice.
 */
int sp_cli_take_over_signals (int extra);

/* Raises the limit on open files, because each attached thread takes descriptors. Start any command
 * first, or it would inherit the raised limit.
 */
void sp_cli_raise_descriptor_limit (void);
