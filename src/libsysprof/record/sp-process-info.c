/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <unistd.h>

#include "process/sp-procfs-private.h"
#include "record/sp-process-info-private.h"

/**
 * SpProcessInfo:
 *
 * A snapshot of a running process, for choosing what to record. Its text is valid UTF-8.
 */
struct _SpProcessInfo
{
  GObject parent_instance;

  GPid pid;
  guint uid;
  char *name;
  char *command_line;
  gint64 cpu_time;
};

G_DEFINE_FINAL_TYPE (SpProcessInfo, sp_process_info, G_TYPE_OBJECT)

static void
sp_process_info_finalize (GObject *object)
{
  SpProcessInfo *self = SP_PROCESS_INFO (object);

  g_free (self->name);
  g_free (self->command_line);

  G_OBJECT_CLASS (sp_process_info_parent_class)->finalize (object);
}

static void
sp_process_info_class_init (SpProcessInfoClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = sp_process_info_finalize;
}

static void
sp_process_info_init (SpProcessInfo *self)
{
}

/**
 * sp_process_info_list:
 *
 * Lists the running processes, without kernel threads. It reads several files for each, so call
 * it from a thread.
 *
 * Returns: (transfer full) (element-type SpProcessInfo): the processes, in order of pid
 */
GPtrArray *
sp_process_info_list (void)
{
  GPtrArray *list = g_ptr_array_new_with_free_func (g_object_unref);
  g_autoptr (GArray) pids = sp_procfs_list_processes (NULL, NULL);
  gint64 tick_ns = G_GINT64_CONSTANT (1000000000) / sysconf (_SC_CLK_TCK);

  for (guint i = 0; pids != NULL && i < pids->len; i++)
    {
      GPid pid = g_array_index (pids, gint32, i);
      g_autofree char *command_line = NULL;
      SpProcessInfo *info;
      SpProcStatus status;
      SpProcStat stat;

      if (!sp_procfs_read_stat (NULL, pid, 0, &stat, NULL) || stat.kernel_thread ||
          (stat.state == 'Z' && stat.n_threads <= 1) ||
          !sp_procfs_read_status (NULL, pid, &status, NULL))
        continue;

      command_line = sp_procfs_read_command_line (NULL, pid);
      info = g_object_new (SP_TYPE_PROCESS_INFO, NULL);
      info->pid = pid;
      info->uid = status.effective_uid;
      info->name = g_utf8_make_valid (stat.name, -1);
      info->command_line = g_utf8_make_valid (command_line != NULL ? command_line : stat.name, -1);
      info->cpu_time = (stat.user_time + stat.system_time) * tick_ns;
      g_ptr_array_add (list, info);
    }

  return list;
}

/**
 * sp_process_info_get_pid:
 * @self: a process
 *
 * Returns: its id
 */
GPid
sp_process_info_get_pid (SpProcessInfo *self)
{
  g_return_val_if_fail (SP_IS_PROCESS_INFO (self), 0);

  return self->pid;
}

/**
 * sp_process_info_get_uid:
 * @self: a process
 *
 * Returns: the user that it runs as
 */
guint
sp_process_info_get_uid (SpProcessInfo *self)
{
  g_return_val_if_fail (SP_IS_PROCESS_INFO (self), 0);

  return self->uid;
}

/**
 * sp_process_info_get_name:
 * @self: a process
 *
 * Returns: its short name
 */
const char *
sp_process_info_get_name (SpProcessInfo *self)
{
  g_return_val_if_fail (SP_IS_PROCESS_INFO (self), NULL);

  return self->name;
}

/**
 * sp_process_info_get_command_line:
 * @self: a process
 *
 * Returns: its arguments, joined by spaces
 */
const char *
sp_process_info_get_command_line (SpProcessInfo *self)
{
  g_return_val_if_fail (SP_IS_PROCESS_INFO (self), NULL);

  return self->command_line;
}

/**
 * sp_process_info_get_cpu_time:
 * @self: a process
 *
 * Returns: the nanoseconds of CPU time that it has used since it began
 */
gint64
sp_process_info_get_cpu_time (SpProcessInfo *self)
{
  g_return_val_if_fail (SP_IS_PROCESS_INFO (self), 0);

  return self->cpu_time;
}

GVariant *
sp_process_info_serialize (SpProcessInfo *self)
{
  return g_variant_new ("(iussx)", self->pid, self->uid, self->name, self->command_line,
                        self->cpu_time);
}

SpProcessInfo *
sp_process_info_deserialize (GVariant *variant)
{
  SpProcessInfo *self = g_object_new (SP_TYPE_PROCESS_INFO, NULL);

  g_variant_get (variant, "(iussx)", &self->pid, &self->uid, &self->name, &self->command_line,
                 &self->cpu_time);
  self->pid = MAX (self->pid, 1);
  self->cpu_time = MAX (self->cpu_time, 0);
  return self;
}
