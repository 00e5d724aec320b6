/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gio/gio.h>

#include "base/sp-progress.h"

/* Blocking work. @progress is never NULL. Returns a GObject, or NULL with @error set. */
typedef gpointer (*SpJobFunc) (gpointer data,
                               GCancellable *cancellable,
                               SpProgressFunc progress,
                               gpointer progress_data,
                               GError **error);

/* The body of an `_async` function: runs @func on a thread and makes its result that of @task,
 * for g_task_propagate_pointer(). @data is the task's data. @progress (nullable) is called in the
 * task's context, only with the latest report, and never once the task has been cancelled or has
 * returned. @progress_destroy is called there too.
 */
void sp_job_run (GTask *task,
                 SpJobFunc func,
                 SpProgressFunc progress,
                 gpointer progress_data,
                 GDestroyNotify progress_destroy);

/* The same with a task of its own, for an `_async` constructor. @data_destroy frees @data once the
 * job is over. @callback gets the result from sp_job_finish().
 */
void sp_job_start (SpJobFunc func,
                   gpointer data,
                   GDestroyNotify data_destroy,
                   GCancellable *cancellable,
                   SpProgressFunc progress,
                   gpointer progress_data,
                   GDestroyNotify progress_destroy,
                   GAsyncReadyCallback callback,
                   gpointer user_data);

gpointer sp_job_finish (GAsyncResult *result, GError **error);
