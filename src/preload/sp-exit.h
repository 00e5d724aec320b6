/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

#pragma once

/* Sets up what happens when the program exits. Call it before anything else registers an exit
 * handler, so that ours runs last.
 */
void sp_exit_watch (void);
