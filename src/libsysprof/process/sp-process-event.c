/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "process/sp-process-event-private.h"

void
sp_process_event_apply (const SpProcessEvent *self, SpProcessModel *model)
{
  switch (self->kind)
    {
    case SP_PROCESS_EVENT_FORK:
      sp_process_model_fork (model, self->time, self->pid, self->other);
      break;
    case SP_PROCESS_EVENT_EXEC:
      sp_process_model_exec (model, self->time, self->pid, self->text);
      break;
    case SP_PROCESS_EVENT_COMMAND_LINE:
      sp_process_model_set_command_line (model, self->time, self->pid, self->text);
      break;
    case SP_PROCESS_EVENT_THREAD:
      sp_process_model_set_thread (model, self->time, self->pid, self->other, self->text);
      break;
    case SP_PROCESS_EVENT_THREAD_EXIT:
      sp_process_model_end_thread (model, self->time, self->pid, self->other);
      break;
    case SP_PROCESS_EVENT_MAP:
      sp_process_model_map (
          model, self->time, self->pid, self->start, self->end, self->offset,
          sp_process_model_intern_module (model, self->text, self->build_id, self->inode));
      break;
    case SP_PROCESS_EVENT_EXIT:
      sp_process_model_exit (model, self->time, self->pid);
      break;
    case SP_PROCESS_EVENT_NONE:
      break;
    }
}

static int
compare_times (gconstpointer data_a, gconstpointer data_b)
{
  const SpProcessEvent *a = data_a;
  const SpProcessEvent *b = data_b;

  return (a->time > b->time) - (a->time < b->time);
}

void
sp_process_events_sort (GArray *events)
{
  g_array_sort (events, compare_times);
}
