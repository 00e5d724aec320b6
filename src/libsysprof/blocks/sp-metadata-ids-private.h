/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

/* The ids of our metadata frames. docs/capture-format.md describes their values. */
#define SP_RECORDING_ID "sp.recording.1"
#define SP_TOTALS_ID "sp.totals.1"
#define SP_RUN_ID "sp.run.1"
#define SP_EXEC_ID "sp.exec.1"
#define SP_THREAD_ID "sp.thread.1"
#define SP_THREAD_EXIT_ID "sp.thread-exit.1"
#define SP_LOST_ID "sp.lost.1"
#define SP_THROTTLED_ID "sp.throttled.1"

/* The domain of the log frames that hold the recorder's notices to the user. */
#define SP_NOTICE_DOMAIN "Sampler"
