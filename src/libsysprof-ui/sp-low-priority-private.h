/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gio/gio.h>

/* Like g_task_run_in_thread(), but @func runs at a lower priority, so that it takes no CPU from the
 * main thread, the display server or a recorded program. @func leaves its result in the task's
 * data, and is skipped if the task is cancelled by then. The task returns TRUE.
 */
void sp_task_run_at_low_priority (GTask *task,
                                  void (*func) (gpointer data, GCancellable *cancellable));
