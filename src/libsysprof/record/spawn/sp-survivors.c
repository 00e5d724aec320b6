/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <collector/sp-ring-protocol-private.h>

#include "record/spawn/sp-process-tree-private.h"
#include "record/spawn/sp-spawnable-private.h"
#include "record/spawn/sp-survivors-private.h"

#define MAX_NAMED 5

struct _SpSurvivors
{
  guint64 start_time; /* of the command */
  char *marker;       /* KEY=VALUE that only this command was given, or NULL */
};

SpSurvivors *
sp_survivors_new (GPid command, SpSpawnable *spawnable)
{
  SpSurvivors *self = g_new0 (SpSurvivors, 1);
  const char *value =
      g_environ_getenv ((char **) sp_spawnable_get_environ (spawnable), SP_RING_VARIABLE);

  sp_pid_is_alive (command, &self->start_time);

  /* A value that the recorder itself inherited belongs to an outer recording. */
  if (value != NULL && g_strcmp0 (value, g_getenv (SP_RING_VARIABLE)) != 0)
    self->marker = g_strconcat (SP_RING_VARIABLE "=", value, NULL);

  return self;
}

void
sp_survivors_free (SpSurvivors *self)
{
  g_free (self->marker);
  g_free (self);
}

/* Whether the environment of @pid has the variable that only this command was given.
 *
 * This finds survivors when the tracker cannot: when there is no sampler, when there are other
 * targets, or after the recording failed. It misses a process that cleared its environment, but the
 * tracker knows of that one.
 */
static gboolean
has_marker (SpSurvivors *self, GPid pid)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/environ", pid);
  g_autofree char *block = NULL;
  gsize size;

  return self->marker != NULL && g_file_get_contents (path, &block, &size, NULL) &&
         memmem (block, size, self->marker, strlen (self->marker)) != NULL;
}

void
sp_survivors_mention (SpSurvivors *self, SpRecording *recording, gboolean is_only_target)
{
  g_autoptr (GArray) pids = sp_procfs_list_processes (NULL, NULL);
  g_autoptr (GArray) tracked = sp_recording_list_running (recording);
  g_autoptr (GString) names = g_string_new (NULL);
  guint n_found = 0;

  g_array_sort (tracked, sp_compare_pids);

  for (guint i = 0; pids != NULL && i < pids->len; i++)
    {
      gint32 pid = g_array_index (pids, gint32, i);
      SpProcStat stat;

      /* A main thread that ends before the others leaves its process running. */
      if (!sp_procfs_read_stat (NULL, pid, 0, &stat, NULL) || stat.start_time < self->start_time ||
          (stat.exiting && stat.n_threads <= 1))
        continue;

      if (((is_only_target && g_array_binary_search (tracked, &pid, sp_compare_pids, NULL)) ||
           has_marker (self, pid)) &&
          n_found++ < MAX_NAMED)
        g_string_append_printf (names, "%s%s (pid %d)", n_found > 1 ? ", " : "",
                                g_strdelimit (stat.name, "\r\n", ' '), pid);
    }

  if (n_found > MAX_NAMED)
    g_string_append_printf (names, " and %u more", n_found - MAX_NAMED);
  if (n_found > 0)
    {
      g_autofree char *valid = g_utf8_make_valid (names->str, -1);

      sp_recording_add_notice (recording,
                               "The command ended and left %s running. What %s from then on is "
                               "not recorded",
                               valid, n_found > 1 ? "they do" : "it does");
    }
}
