/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Passes on forks, execs, exits, names and mappings to all that follow them. */

#include "sources/perf/sp-perf-converter-state-private.h"

/* The recorded command keeps the arguments that the user gave, which the tracker knows. */
static void
add_exec (SpPerfConverter *self, SpTracker *tracker, const SpPerfRecord *record)
{
  g_autoptr (GString) arguments = NULL;

  if (self->execs != NULL && record->pid != sp_recording_get_targets (self->recording)->spawned)
    arguments = sp_perf_execs_take (self->execs, record->time, record->pid);

  if (arguments != NULL)
    sp_tracker_exec_with_arguments (tracker, record->time, record->pid, record->comm.name,
                                    arguments->str, arguments->len);
  else
    sp_tracker_exec (tracker, record->time, record->pid, record->comm.name);
}

void
sp_perf_converter_add_side_band_record (SpPerfConverter *self,
                                        SpTracker *tracker,
                                        guint ring,
                                        const SpPerfRecord *record)
{
  if (record->pid <= 0)
    return;

  switch (record->type)
    {
    case PERF_RECORD_FORK:
      if (sp_perf_converter_is_duplicate (self, ring, record->task.parent_tid, record->id))
        break;
      g_hash_table_remove (self->listened, GINT_TO_POINTER (record->tid));
      sp_tracker_fork (tracker, record->time, record->task.parent_pid, record->task.parent_tid,
                       record->pid, record->tid);
      if (self->tracer != NULL)
        sp_perf_tracer_fork (self->tracer, record->time, record->task.parent_tid, record->pid,
                             record->tid);
      if (self->bpf != NULL && record->pid == record->tid)
        sp_bpf_reader_fork (self->bpf, record->task.parent_pid,
                            sp_tracker_lookup (tracker, record->time, record->pid));
      if (self->waits != NULL && record->pid != self->own_pid)
        sp_wait_tracker_fork (self->waits, record->time, record->pid, record->tid);
      break;

    case PERF_RECORD_EXIT:
      /* When a task runs a set-user-ID program, the kernel removes its per-task events and reports
       * that as an exit. The task lives on, and per-CPU events still see it.
       */
      if (g_hash_table_contains (self->loading, GINT_TO_POINTER (record->tid)))
        break;

      /* A task's events are removed before its last context switch, so no switch record will end
       * its time slice.
       */
      if (self->cpus[ring - self->events->n_cpus].slice.tid == record->tid)
        sp_perf_converter_end_slice (self, tracker, ring - self->events->n_cpus, record->time);
      g_hash_table_remove (self->listened, GINT_TO_POINTER (record->tid));
      if (self->waits != NULL)
        sp_wait_tracker_exit (self->waits, record->time, record->tid);
      if (sp_tracker_end_thread (tracker, record->time, record->pid, record->tid) &&
          self->bpf != NULL)
        sp_bpf_reader_forget (self->bpf, record->pid);
      break;

    case PERF_RECORD_COMM:
      /* A thread may be renamed by another thread, whose events then report it. So renames are not
       * checked for duplicates; applying one twice does no harm.
       */
      if (!record->comm.exec)
        sp_tracker_rename (tracker, record->time, record->pid, record->tid, record->comm.name);
      else if (!sp_perf_converter_is_duplicate (self, ring, record->tid, record->id))
        {
          if (self->events->any_per_cpu)
            g_hash_table_add (self->loading, GINT_TO_POINTER (record->tid));
          if (self->waits != NULL)
            sp_wait_tracker_exec (self->waits, record->time, record->pid);
          if (self->tracer != NULL)
            sp_perf_tracer_exec (self->tracer, record->time, record->pid);
          if (self->bpf != NULL)
            sp_bpf_reader_forget (self->bpf, record->pid);
          add_exec (self, tracker, record);
        }
      break;

    case PERF_RECORD_MMAP:
      g_hash_table_remove (self->loading, GINT_TO_POINTER (record->tid));
      if (record->mmap.executable &&
          !sp_perf_converter_is_duplicate (self, ring, record->tid, record->id))
        {
          const SpProcMap map = {
            .start = record->mmap.start,
            .end = record->mmap.end,
            .offset = record->mmap.offset,
            .inode = record->mmap.inode,
            .path = (char *) record->mmap.path,
          };

          sp_tracker_map (tracker, record->time, record->pid, &map,
                          record->mmap.build_id[0] != 0 ? record->mmap.build_id : NULL);
          if ((map.inode != 0 || record->mmap.build_id[0] != 0) && sp_runtime_may_be_in (map.path))
            sp_perf_converter_look_for_runtimes (self, record->time, record->pid);
        }
      break;

    default:
      break;
    }
}
