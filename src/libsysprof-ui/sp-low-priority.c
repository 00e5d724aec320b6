/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <sys/resource.h>
#include <unistd.h>

#include "sp-low-priority-private.h"

#define NICENESS 10
#define FUNC_KEY "sp-low-priority-func"

static void
work (GTask *task)
{
  void (*func) (gpointer, GCancellable *) = g_object_get_data (G_OBJECT (task), FUNC_KEY);

  func (g_task_get_task_data (task), g_task_get_cancellable (task));
}

static gpointer
work_at_low_priority (gpointer task)
{
  setpriority (PRIO_PROCESS, gettid (), getpriority (PRIO_PROCESS, gettid ()) + NICENESS);
  work (task);
  return NULL;
}

/* This GTask thread must keep its own priority, because the host application shares it and it takes
 * the main context's lock.
 */
static void
run (GTask *task, gpointer source, gpointer task_data, GCancellable *cancellable)
{
  if (!g_cancellable_is_cancelled (cancellable))
    {
      GThread *thread = g_thread_try_new ("sp-view-worker", work_at_low_priority, task, NULL);

      if (thread != NULL)
        g_thread_join (thread);
      else
        work (task);
    }

  g_task_return_boolean (task, TRUE);
}

void
sp_task_run_at_low_priority (GTask *task, void (*func) (gpointer data, GCancellable *cancellable))
{
  g_object_set_data (G_OBJECT (task), FUNC_KEY, func);
  g_task_run_in_thread (task, run);
}
