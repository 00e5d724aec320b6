/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "core/sp-view-state-private.h"

G_BEGIN_DECLS

/* Runs one job at a time on another thread. Starting a job cancels the previous one, and the
 * SpViewState is busy while a job runs. A zeroed SpWorker is ready to use.
 */
typedef struct
{
  GCancellable *cancellable;
} SpWorker;

/* Runs on another thread, and may touch only @data. */
typedef void (*SpWorkFunc) (gpointer data, GCancellable *cancellable);

/* Runs on the main thread, unless the job was cancelled. It may steal from @data. */
typedef void (*SpWorkDoneFunc) (gpointer owner, gpointer data);

/* @data is freed on a worker thread, so that freeing a large result stalls nothing. It must
 * therefore hold no widgets.
 */
void sp_worker_start (SpWorker *self,
                      SpViewState *state,
                      SpWorkFunc work,
                      SpWorkDoneFunc done,
                      gpointer owner,
                      gpointer data,
                      GDestroyNotify free_data);

/* The owner must call this when it is disposed. */
void sp_worker_cancel (SpWorker *self);

/* Calls @destroy on @data, if there is any, on another thread. */
void sp_worker_discard (gpointer data, GDestroyNotify destroy);

G_END_DECLS
