/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

/* A recorder that Ctrl+Z stops while it holds a target's thread would leave that thread stopped.
 * Call these around each such hold, on a thread that blocks all signals.
 */
void sp_job_control_begin_hold (void);
void sp_job_control_end_hold (void);

/* Has the signals of job control stop this process only once no thread is held. */
void sp_job_control_install_handlers (void);
