/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

/* GLib aborts when an allocation fails. After this call, the program instead says that it ran out
 * of memory, and exits with @status. The library refuses most input that is too large before it
 * comes to that.
 */
void sp_cli_exit_when_out_of_memory (int status);
