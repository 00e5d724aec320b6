/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <signal.h>

#include "base/sp-id-map-private.h"
#include "process/sp-procfs-private.h"
#include "record/spawn/sp-process-tree-private.h"

typedef struct
{
  GPid pid;
  GPid parent;
  guint64 start_time;
} Member;

struct _SpProcessTree
{
  GArray *members;
};

gboolean
sp_pid_is_alive (GPid pid, guint64 *start_time)
{
  SpProcStat stat;

  if (!sp_procfs_read_stat (NULL, pid, 0, &stat, NULL))
    return FALSE;

  if (*start_time == 0)
    *start_time = stat.start_time;

  /* A main thread that ends before the others stays as a zombie. */
  return *start_time == stat.start_time && (stat.state != 'Z' || stat.n_threads > 1);
}

SpProcessTree *
sp_process_tree_new (GPid root)
{
  SpProcessTree *self = g_new0 (SpProcessTree, 1);
  Member member = { .pid = root };

  self->members = g_array_new (FALSE, FALSE, sizeof (Member));
  if (sp_pid_is_alive (root, &member.start_time))
    g_array_append_val (self->members, member);

  return self;
}

void
sp_process_tree_free (SpProcessTree *self)
{
  g_array_unref (self->members);
  g_free (self);
}

gboolean
sp_process_tree_is_alive (SpProcessTree *self)
{
  for (guint i = self->members->len; i-- > 0;)
    {
      Member *member = &g_array_index (self->members, Member, i);

      if (!sp_pid_is_alive (member->pid, &member->start_time))
        g_array_remove_index (self->members, i);
    }

  return self->members->len > 0;
}

static void
add_descendants (SpProcessTree *self)
{
  g_autoptr (GArray) pids = sp_procfs_list_processes (NULL, NULL);
  g_autoptr (GArray) others = g_array_new (FALSE, FALSE, sizeof (Member));
  g_auto (SpIdMap) known = { 0 };

  for (guint i = 0; i < self->members->len; i++)
    sp_id_map_insert (&known, g_array_index (self->members, Member, i).pid, i);

  for (guint i = 0; pids != NULL && i < pids->len; i++)
    {
      GPid pid = g_array_index (pids, gint32, i);
      SpProcStat stat;

      if (sp_id_map_lookup (&known, pid) == SP_ID_NONE &&
          sp_procfs_read_stat (NULL, pid, 0, &stat, NULL))
        g_array_append_vals (others, &(Member){ pid, stat.parent_pid, stat.start_time }, 1);
    }

  /* The members grow while they are walked, which makes this a breadth-first search. */
  for (guint i = 0; i < self->members->len; i++)
    for (guint j = others->len; j-- > 0;)
      if (g_array_index (others, Member, j).parent == g_array_index (self->members, Member, i).pid)
        {
          g_array_append_val (self->members, g_array_index (others, Member, j));
          g_array_remove_index_fast (others, j);
        }
}

void
sp_process_tree_signal (SpProcessTree *self, int number)
{
  if (!sp_process_tree_is_alive (self))
    return;

  add_descendants (self);

  for (guint i = 0; i < self->members->len; i++)
    kill (g_array_index (self->members, Member, i).pid, number);
}

void
sp_process_tree_list (SpProcessTree *self, GArray *pids)
{
  if (sp_process_tree_is_alive (self))
    add_descendants (self);

  for (guint i = 0; i < self->members->len; i++)
    g_array_append_val (pids, g_array_index (self->members, Member, i).pid);
}
