/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "record/tracking/sp-argument-reader-private.h"

#include <string.h>
#include <sysprof-capture.h>

#include "process/sp-procfs-private.h"

/* A read is tried on each event of the process. This limit bounds the cost for a program that has
 * no arguments at all.
 */
#define MAX_TRIES 256

/* The kernel truncates the name of a task to this many bytes. */
#define COMM_LENGTH 15

void
sp_argument_reader_start (SpArgumentReader *self, const char *name)
{
  sp_argument_reader_clear (self);
  self->name = g_strdup (name);
  self->n_tries_left = MAX_TRIES;
}

void
sp_argument_reader_clear (SpArgumentReader *self)
{
  g_free (self->name);
  g_strfreev (self->unconfirmed);
  g_free (self->unconfirmed_name);
  *self = (SpArgumentReader){ 0 };
}

static char **
take_if_name_fits (SpArgumentReader *self)
{
  if (self->unconfirmed == NULL || !g_str_equal (self->name, self->unconfirmed_name))
    return NULL;

  self->read_at = self->unconfirmed_at;
  return g_steal_pointer (&self->unconfirmed);
}

char **
sp_argument_reader_read (SpArgumentReader *self, gint32 pid)
{
  g_auto (GStrv) arguments = sp_procfs_read_arguments (NULL, pid);
  gint64 now = sp_capture_current_time ();
  SpProcStat stat;

  if (!sp_procfs_read_stat (NULL, pid, 0, &stat, NULL))
    self->n_tries_left = 0;
  else if (arguments == NULL)
    self->n_tries_left = stat.exiting || stat.kernel_thread ? 0 : self->n_tries_left - 1;
  else
    {
      self->n_tries_left = 0;
      self->unconfirmed = g_steal_pointer (&arguments);
      self->unconfirmed_name = g_strdup (stat.name);
      self->unconfirmed_at = now;
    }

  return take_if_name_fits (self);
}

char **
sp_argument_reader_rename (SpArgumentReader *self, const char *name)
{
  g_free (self->name);
  self->name = g_strdup (name);
  return take_if_name_fits (self);
}

char **
sp_arguments_from_command (const char *command, const char *name)
{
  g_auto (GStrv) arguments = NULL;
  g_autofree char *program = NULL;

  if (command == NULL || !g_shell_parse_argv (command, NULL, &arguments, NULL))
    return NULL;

  program = g_path_get_basename (arguments[0]);
  return strncmp (program, name, COMM_LENGTH) == 0 ? g_steal_pointer (&arguments) : NULL;
}
