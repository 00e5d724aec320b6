/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

/* Reserves the numbers of closed standard streams. Returns FALSE after a notice if the limit on
 * open files is too low to record.
 */
gboolean sp_cli_check_descriptors (void);

/* The same, and then sp_cli_signals_watch() with one @extra signal, or 0 for none. Returns the
 * signalfd, or -1 after a notice.
 */
int sp_cli_take_over_signals (int extra);

/* Each attached thread takes descriptors. A command would inherit the limit, so start it first. */
void sp_cli_raise_descriptor_limit (void);
