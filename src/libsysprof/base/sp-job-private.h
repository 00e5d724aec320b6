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

/* The body of an `_async` constructor: runs @func on a thread, and then calls @callback, which gets
 * the result from sp_job_finish(). @data_destroy frees @data once the job is over.
 *
 * @progress (nullable) is called in the caller's main context, only with the latest report, and
 * never once the job has been cancelled or has returned. @progress_destroy is called there too.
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
