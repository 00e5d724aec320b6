/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "sources/suspend/sp-thread-stop-private.h"

/* A pool of worker threads that each stop one target thread at a time, so that a target which is
 * slow to stop delays no others. Use it from one thread.
 */
typedef struct _SpStopPool SpStopPool;

typedef struct
{
  gint32 pid;
  gint32 tid;
  SpStop stop;
} SpStopJob;

void sp_stop_job_free (SpStopJob *self);

SpStopPool *sp_stop_pool_new (SpThreadReader *reader, gsize stack_size);

/* Waits a moment for the stops under way. Any that takes longer ends by itself. */
void sp_stop_pool_free (SpStopPool *self);

/* Queues a stop of @tid, which runs on @cpu. Returns FALSE if too many stops are under way. */
gboolean sp_stop_pool_push (SpStopPool *self, gint32 pid, gint32 tid, int cpu);

/* A job that is done, or NULL. */
SpStopJob *sp_stop_pool_pop (SpStopPool *self);
