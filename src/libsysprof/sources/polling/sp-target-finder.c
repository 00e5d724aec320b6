/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/polling/sp-target-finder-private.h"

#include "base/sp-broker-private.h"
#include "base/sp-regular-file-private.h"

/* For what moves into a cgroup, and for where /proc/loadavg is an imitation. */
#define SWEEP_INTERVAL_NS (100 * 1000 * 1000)
#define SWEEP_DUTY 50
#define MAX_NEW_IDS 256

/* The last field of /proc/loadavg. */
static gint32
read_last_id (SpTargetFinder *self)
{
  char text[128] = "";
  const char *last =
      pread (self->load_fd, text, sizeof text - 1, 0) > 0 ? strrchr (text, ' ') : NULL;

  return last != NULL ? (gint32) g_ascii_strtoll (last, NULL, 10) : 0;
}

void
sp_target_finder_init (SpTargetFinder *self, SpTargetTree *tree)
{
  *self = (SpTargetFinder){ tree, sp_open_proc (0, 0, "loadavg") };
  self->last_id = read_last_id (self);
  self->young = g_array_new (FALSE, FALSE, sizeof (gint32));
  self->listed = sp_procfs_list_processes (NULL, NULL);
}

void
sp_target_finder_clear (SpTargetFinder *self)
{
  sp_clear_fd (&self->load_fd);
  g_clear_pointer (&self->young, g_array_unref);
  g_clear_pointer (&self->listed, g_array_unref);
}

static SpTargetProcess *
find_process (SpTargetFinder *self, gint32 pid)
{
  return g_hash_table_lookup (self->tree->processes, GINT_TO_POINTER (pid));
}

/* Whether @pid is a target whose new threads and children nobody reports. */
static gboolean
is_polled (SpTargetFinder *self, gint32 pid)
{
  return find_process (self, pid) != NULL && !find_process (self, pid)->is_traced;
}

static gboolean
is_untraced (gpointer pid, gpointer process, gpointer user_data)
{
  return !((SpTargetProcess *) process)->is_traced;
}

/* Adds @id if it is a thread or a child of a target. Returns FALSE if it does not exist. */
static gboolean
consider (SpTargetFinder *self, gint64 now, gint32 id)
{
  SpProcStatus status;

  if (g_hash_table_contains (self->tree->threads, GINT_TO_POINTER (id)))
    return TRUE;
  if (!sp_procfs_read_status (NULL, id, &status, NULL))
    return FALSE;

  if (is_polled (self, status.pid))
    sp_target_thread_add (find_process (self, status.pid), id, 0);
  else if (status.pid == id && id != getpid () && find_process (self, id) == NULL &&
           is_polled (self, status.parent_pid))
    sp_target_process_new (self->tree, now, id, status.parent_pid);

  return TRUE;
}

static gboolean
holds (const GArray *pids, gint32 pid)
{
  return pids != NULL && g_array_binary_search ((GArray *) pids, &pid, sp_compare_pids, NULL);
}

static void
sweep (SpTargetFinder *self, gint64 now)
{
  g_autoptr (GArray) members =
      sp_targets_list_processes (sp_recording_get_targets (self->tree->recording));
  g_autoptr (GArray) before = g_steal_pointer (&self->listed);
  gint64 began = sp_capture_current_time ();
  GHashTableIter iter;
  gpointer process;

  self->listed = sp_procfs_list_processes (NULL, NULL);
  for (guint i = 0; self->listed != NULL && i < self->listed->len; i++)
    if (!holds (before, g_array_index (self->listed, gint32, i)))
      consider (self, now, g_array_index (self->listed, gint32, i));

  /* Of a cgroup or the system, what is not ours to trace is left out. */
  for (guint i = 0; i < members->len; i++)
    {
      gint32 pid = g_array_index (members, gint32, i);
      sp_autofd int maps = -1;

      if (pid != getpid () && find_process (self, pid) == NULL &&
          (maps = sp_open_proc (pid, 0, "maps")) >= 0)
        sp_target_tree_add_root (self->tree, now, pid, NULL);
    }

  g_hash_table_iter_init (&iter, self->tree->processes);
  while (g_hash_table_iter_next (&iter, NULL, &process))
    if (!((SpTargetProcess *) process)->is_traced)
      sp_target_process_list_threads (process);

  self->next_sweep =
      now + MAX (SWEEP_INTERVAL_NS, SWEEP_DUTY * (sp_capture_current_time () - began));
}

void
sp_target_finder_update (SpTargetFinder *self, gint64 now)
{
  const SpTargets *targets = sp_recording_get_targets (self->tree->recording);
  gboolean has_jumped;
  gint32 last_id;

  if (!targets->whole_system && targets->cgroup == NULL &&
      g_hash_table_find (self->tree->processes, is_untraced, NULL) == NULL)
    return;

  last_id = read_last_id (self);
  has_jumped = last_id < self->last_id || last_id - self->last_id > MAX_NEW_IDS;

  for (guint i = 0; i < self->young->len; i++)
    consider (self, now, g_array_index (self->young, gint32, i));
  g_array_set_size (self->young, 0);

  for (gint32 id = self->last_id + 1; !has_jumped && id <= last_id; id++)
    if (!consider (self, now, id))
      g_array_append_val (self->young, id);

  self->last_id = last_id;
  if (has_jumped || now >= self->next_sweep)
    sweep (self, now);
}
