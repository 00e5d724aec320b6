/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

/* If Ctrl+Z stopped the recorder while it holds a target's thread in a ptrace stop, that thread
 * would stay stopped. Call these two around each such hold, on a thread that blocks all signals.
 */
void sp_job_control_begin_hold (void);
void sp_job_control_end_hold (void);

/* Installs handlers that delay a job-control stop of this process until no thread is held. */
void sp_job_control_install_handlers (void);
