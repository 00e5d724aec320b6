/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "formats/perf/sp-perf-tasks-private.h"

#include "base/sp-array-private.h"
#include <elf.h>
#include <string.h>

#include "unwind/sp-unwinder-private.h"

#define MAX_RECORDS 10000000
#define KERNEL_PREFIX "[kernel.kallsyms]"

/* Set on a fork record that perf made up for a task that already existed. */
#define MISC_FORK_EXEC (1 << 13)

void
sp_perf_tasks_init (SpPerfTasks *self)
{
  self->records = g_array_new (FALSE, FALSE, sizeof (SpPerfRecord));
  self->strings = g_string_chunk_new (4096);
}

void
sp_perf_tasks_clear (SpPerfTasks *self)
{
  g_clear_pointer (&self->records, g_array_unref);
  g_clear_pointer (&self->strings, g_string_chunk_free);
}

static void
note_kernel (SpPerfTasks *self, const SpPerfRecord *record)
{
  if (self->kernel_symbol != NULL || !g_str_has_prefix (record->mmap.path, KERNEL_PREFIX))
    return;

  self->kernel_symbol =
      g_string_chunk_insert (self->strings, record->mmap.path + strlen (KERNEL_PREFIX));
  self->kernel_address = record->mmap.offset;
  if (record->mmap.build_id[0] != '\0')
    self->kernel_build_id = g_string_chunk_insert (self->strings, record->mmap.build_id);
}

gboolean
sp_perf_tasks_add (SpPerfTasks *self, const SpPerfRecord *record, GError **error)
{
  guint mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
  SpPerfRecord copy = *record;

  switch (record->type)
    {
    case PERF_RECORD_MMAP:
      if (mode == PERF_RECORD_MISC_KERNEL)
        note_kernel (self, record);
      if ((mode != PERF_RECORD_MISC_USER && mode != PERF_RECORD_MISC_CPUMODE_UNKNOWN) ||
          !record->mmap.executable)
        return TRUE;
      copy.mmap.path = g_string_chunk_insert_const (self->strings, record->mmap.path);
      break;
    case PERF_RECORD_COMM:
      copy.comm.name = g_string_chunk_insert_const (self->strings, record->comm.name);
      break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
      break;
    default:
      return TRUE;
    }

  if (self->records->len == MAX_RECORDS)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE,
                   "it has more than %d records about processes and their mappings", MAX_RECORDS);
      return FALSE;
    }

  if (sp_array_try_append (self->records, &copy, sizeof copy))
    return TRUE;

  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE,
                       "its records about processes do not fit in memory");
  return FALSE;
}

static void
apply_fork (SpProcessModel *model, const SpPerfRecord *record)
{
  const SpProcess *parent = sp_process_model_lookup (model, record->time, record->task.parent_pid);
  g_autofree char *name =
      parent != NULL
          ? g_strdup (sp_process_get_thread_name (parent, record->task.parent_tid, record->time))
          : NULL;

  if (record->misc & MISC_FORK_EXEC)
    g_clear_pointer (&name, g_free);
  else if (record->pid != record->task.parent_pid)
    sp_process_model_fork (model, record->time, record->task.parent_pid, record->pid);

  sp_process_model_begin_thread (model, record->time, record->pid, record->tid, name);
}

static void
apply_rename (SpProcessModel *model, const SpPerfRecord *record)
{
  const SpProcess *process = sp_process_model_lookup (model, record->time, record->pid);
  gint64 time = process != NULL ? sp_process_date_thread_name (process, record->tid, record->time)
                                : record->time;

  sp_process_model_set_thread (model, time, record->pid, record->tid, record->comm.name);
}

static void
apply_mmap (SpProcessModel *model, const SpPerfRecord *record, const SpPerfHeader *header)
{
  const char *path = record->mmap.path;
  const char *build_id = record->mmap.build_id;

  /* perf lists the vDSO of 32-bit programs under a name of its own, if at all. */
  if (record->mmap.end <= G_MAXUINT32 && g_str_equal (path, "[vdso]") &&
      sp_machine_from_name (header->architecture) != EM_NONE)
    path = "[vdso32]";

  if (build_id[0] == '\0')
    build_id = sp_perf_header_get_build_id (header, path);

  sp_process_model_map (model, record->time, record->pid, record->mmap.start, record->mmap.end,
                        record->mmap.offset,
                        sp_process_model_intern_module (model, path, build_id,
                                                        build_id != NULL ? 0 : record->mmap.inode));
}

static int
compare_times (gconstpointer a, gconstpointer b)
{
  gint64 time_a = ((const SpPerfRecord *) a)->time;
  gint64 time_b = ((const SpPerfRecord *) b)->time;

  return time_a < time_b ? -1 : time_a > time_b;
}

SpProcessModel *
sp_perf_tasks_build_model (SpPerfTasks *self, const SpPerfHeader *header)
{
  SpProcessModel *model = sp_process_model_new ();

  if (self->kernel_build_id == NULL)
    self->kernel_build_id = sp_perf_header_get_build_id (header, KERNEL_PREFIX);

  g_array_sort (self->records, compare_times);

  for (guint i = 0; i < self->records->len; i++)
    {
      const SpPerfRecord *record = &g_array_index (self->records, SpPerfRecord, i);

      if (record->type == PERF_RECORD_MMAP)
        apply_mmap (model, record, header);
      else if (record->type == PERF_RECORD_FORK)
        apply_fork (model, record);
      else if (record->type == PERF_RECORD_COMM && record->comm.exec)
        sp_process_model_exec (model, record->time, record->pid, record->comm.name);
      else if (record->type == PERF_RECORD_COMM)
        apply_rename (model, record);
      else if (sp_process_model_end_thread (model, record->time, record->pid, record->tid))
        sp_process_model_exit (model, record->time, record->pid);
    }

  g_clear_pointer (&self->records, g_array_unref);
  return model;
}
