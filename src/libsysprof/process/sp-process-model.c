/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "process/sp-process-model-private.h"

#include <string.h>

#include "process/sp-history-private.h"
#include "process/sp-process-edit-private.h"

struct _SpProcessModel
{
  GPtrArray *processes;
  GHashTable *pids; /* pid → SpHistory of SpProcess, never empty */
  guint32 n_process_ids;
  guint32 serial;

  GPtrArray *modules;
  GHashTable *file_modules;
  SpModule *kernel;
  SpModule *anonymous;
};

/* The inode is part of the key even when there is a build ID, because files that differ only in
 * their symbols have the same build ID.
 */
static guint
module_hash (gconstpointer data)
{
  const SpModule *module = data;

  return g_str_hash (module->path) * 31 + (guint) module->inode +
         (module->build_id != NULL ? g_str_hash (module->build_id) : 0);
}

static gboolean
module_equal (gconstpointer data_a, gconstpointer data_b)
{
  const SpModule *a = data_a;
  const SpModule *b = data_b;

  return strcmp (a->path, b->path) == 0 && g_strcmp0 (a->build_id, b->build_id) == 0 &&
         a->inode == b->inode;
}

static SpModule *
add_module (SpProcessModel *self,
            SpModuleKind kind,
            const char *path,
            const char *build_id,
            guint64 inode)
{
  SpModule *module = sp_module_new (self->modules->len, kind, path, build_id, inode);

  g_ptr_array_add (self->modules, module);
  return module;
}

static void
pid_history_free (gpointer history)
{
  sp_history_clear (history, NULL);
  g_free (history);
}

SpProcessModel *
sp_process_model_new (void)
{
  SpProcessModel *self = g_new0 (SpProcessModel, 1);

  self->processes = g_ptr_array_new ();
  self->pids = g_hash_table_new_full (NULL, NULL, NULL, pid_history_free);
  self->modules = g_ptr_array_new_with_free_func ((GDestroyNotify) sp_module_free);
  self->file_modules = g_hash_table_new (module_hash, module_equal);
  self->kernel = add_module (self, SP_MODULE_KERNEL, "[kernel]", NULL, 0);
  self->anonymous = add_module (self, SP_MODULE_ANONYMOUS, "[anon]", NULL, 0);

  return self;
}

void
sp_process_model_free (SpProcessModel *self)
{
  for (guint i = 0; i < self->processes->len; i++)
    sp_process_free (self->processes->pdata[i]);

  g_ptr_array_unref (self->processes);
  g_hash_table_unref (self->pids);
  g_hash_table_unref (self->file_modules);
  g_ptr_array_unref (self->modules);
  g_free (self);
}

SpProcess *
sp_process_model_lookup (const SpProcessModel *self, gint64 time, gint32 pid)
{
  const SpHistory *history = g_hash_table_lookup (self->pids, GINT_TO_POINTER (pid));
  const SpHistoryEntry *entry = history != NULL ? sp_history_at (history, time) : NULL;

  return entry != NULL && entry->time <= time ? entry->value : NULL;
}

/* Creates a process that has @pid from @time on. If a later process with that pid is already known,
 * the new one ends where that begins.
 */
static SpProcess *
begin_process (SpProcessModel *self, gint64 time, gint32 pid)
{
  SpHistory *history = g_hash_table_lookup (self->pids, GINT_TO_POINTER (pid));
  SpProcess *previous = sp_process_model_lookup (self, time, pid);
  SpProcess *process = sp_process_new (self->n_process_ids++, pid, time, &self->serial);
  const SpHistoryEntry *entry;

  if (history == NULL)
    {
      history = g_new0 (SpHistory, 1);
      g_hash_table_insert (self->pids, GINT_TO_POINTER (pid), history);
    }

  if (previous != NULL)
    sp_process_end (previous, time);

  sp_history_add (history, time, process, 0);
  g_ptr_array_add (self->processes, process);

  entry = sp_history_at (history, time);
  if (entry != sp_history_last (history))
    sp_process_end (process, entry[1].time);

  return process;
}

SpProcess *
sp_process_model_ensure (SpProcessModel *self, gint64 time, gint32 pid)
{
  SpProcess *process = sp_process_model_lookup (self, time, pid);

  return process != NULL ? process : begin_process (self, SP_TIME_EARLIEST, pid);
}

static SpProcess *
find_running (const SpProcessModel *self, gint64 time, gint32 pid)
{
  SpProcess *process = sp_process_model_lookup (self, time, pid);

  return process != NULL && sp_process_get_end_time (process) > MIN (time, SP_TIME_LATEST - 1)
             ? process
             : NULL;
}

/* An event for a pid that has exited means that the pid was reused, by a fork that we did not see.
 */
static SpProcess *
ensure_running (SpProcessModel *self, gint64 time, gint32 pid)
{
  SpProcess *process = find_running (self, time, pid);

  if (process != NULL)
    return process;

  return begin_process (
      self, sp_process_model_lookup (self, time, pid) != NULL ? time : SP_TIME_EARLIEST, pid);
}

SpProcess *
sp_process_model_fork (SpProcessModel *self, gint64 time, gint32 parent_pid, gint32 pid)
{
  SpProcess *parent = sp_process_model_ensure (self, time, parent_pid);
  SpProcess *child = begin_process (self, time, pid);

  sp_process_init_forked (child, parent);
  return child;
}

SpProcess *
sp_process_model_exec (SpProcessModel *self, gint64 time, gint32 pid, const char *name)
{
  SpProcess *previous = find_running (self, time, pid);
  SpProcess *process = begin_process (self, time, pid);

  sp_process_init_executed (process, previous);
  sp_process_set_thread (process, time, pid, name);
  return process;
}

SpProcess *
sp_process_model_exit (SpProcessModel *self, gint64 time, gint32 pid)
{
  SpProcess *process = find_running (self, time, pid);

  if (process != NULL)
    sp_process_end (process, time);
  return process;
}

SpProcess *
sp_process_model_set_command_line (SpProcessModel *self,
                                   gint64 time,
                                   gint32 pid,
                                   const char *command_line)
{
  SpProcess *process = ensure_running (self, time, pid);

  sp_process_set_command_line (process, command_line);
  return process;
}

SpProcess *
sp_process_model_begin_thread (SpProcessModel *self,
                               gint64 time,
                               gint32 pid,
                               gint32 tid,
                               const char *name)
{
  SpProcess *process = ensure_running (self, time, pid);

  sp_process_begin_thread (process, time, tid, name);
  return process;
}

SpProcess *
sp_process_model_set_thread (SpProcessModel *self,
                             gint64 time,
                             gint32 pid,
                             gint32 tid,
                             const char *name)
{
  SpProcess *process = ensure_running (self, time, pid);

  sp_process_set_thread (process, time, tid, name);
  return process;
}

gboolean
sp_process_model_end_thread (SpProcessModel *self, gint64 time, gint32 pid, gint32 tid)
{
  SpProcess *process = find_running (self, time, pid);

  return process != NULL && sp_process_end_thread (process, time, tid);
}

SpModule *
sp_process_model_intern_module (SpProcessModel *self,
                                const char *path,
                                const char *build_id,
                                guint64 inode)
{
  SpModule key = { .path = (char *) path, .inode = inode };
  SpModule *module;

  if (build_id != NULL && build_id[0] != '\0')
    key.build_id = (char *) build_id;

  key.kind = sp_module_kind_for_path (path, key.build_id != NULL);
  if (key.kind == SP_MODULE_ANONYMOUS)
    return self->anonymous;

  if (!(module = g_hash_table_lookup (self->file_modules, &key)))
    {
      module = add_module (self, key.kind, path, key.build_id, inode);
      g_hash_table_add (self->file_modules, module);
    }

  return module;
}

SpProcess *
sp_process_model_map (SpProcessModel *self,
                      gint64 time,
                      gint32 pid,
                      guint64 start,
                      guint64 end,
                      guint64 offset,
                      SpModule *module)
{
  SpProcess *process = ensure_running (self, time, pid);
  SpMapping mapping = { start, end, module == self->anonymous ? start : offset, time, module };

  if (start < end)
    sp_process_map (process, &mapping, &self->serial);
  return process;
}

static gboolean
forget_pid (gpointer key, gpointer value, gpointer user_data)
{
  SpHistory *history = value;
  gint64 time = *(const gint64 *) user_data;
  guint32 n_kept = 0;

  for (guint32 i = 0; i < history->n_entries; i++)
    if (sp_process_get_end_time (history->entries[i].value) >= time)
      history->entries[n_kept++] = history->entries[i];

  history->n_entries = n_kept;
  return n_kept == 0;
}

void
sp_process_model_forget (SpProcessModel *self, gint64 time)
{
  guint n_kept = 0;

  g_hash_table_foreach_remove (self->pids, forget_pid, &time);

  for (guint i = 0; i < self->processes->len; i++)
    {
      SpProcess *process = self->processes->pdata[i];

      if (sp_process_get_end_time (process) < time)
        {
          sp_process_free (process);
          continue;
        }

      sp_process_forget (process, time);
      self->processes->pdata[n_kept++] = process;
    }

  g_ptr_array_set_size (self->processes, n_kept);
}

const GPtrArray *
sp_process_model_get_processes (const SpProcessModel *self)
{
  return self->processes;
}

const GPtrArray *
sp_process_model_get_modules (const SpProcessModel *self)
{
  return self->modules;
}

SpModule *
sp_process_model_get_kernel (const SpProcessModel *self)
{
  return self->kernel;
}
