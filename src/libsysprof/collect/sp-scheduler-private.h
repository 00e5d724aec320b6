/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "collect/sp-scheduler.h"
#include "collect/sp-store-writer-private.h"

struct _SpScheduler
{
  GObject parent_instance;

  SpStoreWriter *writer; /* only the job at the head of @jobs may use it */
  SpRecordOptions *options;
  GPtrArray *trees; /* SpProcessTree, one for each pid of the options */

  double interval;
  double window;
  SpStoreLimits limits;
  GRegex *filter;
  char **labels;

  GSource *timer; /* while collections are scheduled */
  GQueue jobs;    /* GTask. The first is under way */
};

/* Starts following the pids that were added to the options since the last call. */
void sp_scheduler_follow_new_pids (SpScheduler *self);

typedef enum
{
  SP_JOB_PERIODIC,
  SP_JOB_ONE_SHOT,
  SP_JOB_PROCESS,
  SP_JOB_RESET,
} SpJobKind;

/* Adds a job, which begins when those before it are done. Its result is an int. */
void sp_scheduler_enqueue (SpScheduler *self,
                           SpJobKind kind,
                           const char *tag,
                           GCancellable *cancellable,
                           GAsyncReadyCallback callback,
                           gpointer user_data);

/* Ends a periodic window that is being recorded, keeping its data, and drops periodic jobs that
 * have not begun.
 */
void sp_scheduler_end_periodic_jobs (SpScheduler *self);
gboolean sp_scheduler_has_periodic_job (SpScheduler *self);
