/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/waits/sp-descriptors-private.h"

#include <dirent.h>

#include "base/sp-allowance-private.h"
#include "process/sp-cpu-clock-private.h"
#include "sources/waits/sp-open-file-private.h"
#include "sources/waits/sp-socket-peer-private.h"

#define MS G_GINT64_CONSTANT (1000000)

/* Searching takes at most this part of a CPU, after the first so much. */
#define SEARCH_PRICE 100
#define SEARCH_BURST_NS (30 * MS)
/* An end that was found is looked for again after this long, and one that was not after less. */
#define FOUND_LIFE_NS (500 * MS)
#define MISSING_LIFE_NS (5 * MS)
#define MAX_PEERS 4096

/* A pipe or a socket that a target has open. */
typedef struct
{
  guint64 inode;
  gint32 pid;
  mode_t access; /* S_IRUSR and S_IWUSR */
} End;

struct _SpDescriptors
{
  GMutex lock;
  GHashTable *pids;
  gboolean has_new_process;

  SpAllowance allowance;
  GArray *ends; /* End, by inode */
  gint64 searched_at;
  GHashTable *peers; /* inode → SpSocketPeer */
  SpOpenFile file;
};

SpDescriptors *
sp_descriptors_new (void)
{
  SpDescriptors *self = g_new0 (SpDescriptors, 1);

  g_mutex_init (&self->lock);
  self->pids = g_hash_table_new (NULL, NULL);
  self->allowance = sp_allowance_make (SEARCH_PRICE, SEARCH_BURST_NS);
  self->ends = g_array_new (FALSE, FALSE, sizeof (End));
  self->peers = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  return self;
}

void
sp_descriptors_free (SpDescriptors *self)
{
  g_mutex_clear (&self->lock);
  g_hash_table_unref (self->pids);
  g_array_unref (self->ends);
  g_hash_table_unref (self->peers);
  g_free (self);
}

void
sp_descriptors_add_process (SpDescriptors *self, gint32 pid)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (g_hash_table_add (self->pids, GINT_TO_POINTER (pid)))
    g_atomic_int_set (&self->has_new_process, TRUE);
}

void
sp_descriptors_remove_process (SpDescriptors *self, gint32 pid)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  g_hash_table_remove (self->pids, GINT_TO_POINTER (pid));
}

/* The inode in a link such as `pipe:[4711]`, or 0 for a link of another @kind. */
static guint64
parse_inode (const char *target, const char *kind)
{
  return g_str_has_prefix (target, kind) ? g_ascii_strtoull (target + strlen (kind), NULL, 10) : 0;
}

static void
list_ends (SpDescriptors *self, gint32 pid)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/fd", pid);
  DIR *folder = opendir (path);
  const struct dirent *entry;

  while (folder != NULL && (entry = readdir (folder)) != NULL)
    {
      char target[40] = "";
      End end = { .pid = pid };

      if (readlinkat (dirfd (folder), entry->d_name, target, sizeof target - 1) <= 0)
        continue;

      if ((end.inode = parse_inode (target, "pipe:[")) != 0)
        end.access = sp_open_file_read_access (dirfd (folder), entry->d_name);
      else
        end.inode = parse_inode (target, "socket:[");

      if (end.inode != 0)
        g_array_append_val (self->ends, end);
    }

  if (folder != NULL)
    closedir (folder);
}

static int
compare_ends (gconstpointer a, gconstpointer b)
{
  const End *first = a, *second = b;

  return (first->inode > second->inode) - (first->inode < second->inode);
}

static void
search (SpDescriptors *self)
{
  g_autoptr (GList) pids = NULL;

  g_mutex_lock (&self->lock);
  pids = g_hash_table_get_keys (self->pids);
  g_atomic_int_set (&self->has_new_process, FALSE);
  g_mutex_unlock (&self->lock);

  g_array_set_size (self->ends, 0);
  for (const GList *item = pids; item != NULL; item = item->next)
    list_ends (self, GPOINTER_TO_INT (item->data));
  g_array_sort (self->ends, compare_ends);
}

/* Lists the processes that have @inode open, other than with @own_access. */
static void
list_holders (SpDescriptors *self, guint64 inode, mode_t own_access, SpObservation *observation)
{
  const End *ends = (const End *) self->ends->data;
  guint at;

  observation->n_counterparts = 0;
  if (!g_array_binary_search (self->ends, &(End){ inode }, compare_ends, &at))
    return;

  while (at > 0 && ends[at - 1].inode == inode)
    at--;

  for (; at < self->ends->len && ends[at].inode == inode; at++)
    {
      guint n = observation->n_counterparts;

      if ((own_access != 0 && ends[at].access == own_access) ||
          (n > 0 && observation->counterparts[n - 1] == ends[at].pid))
        continue;

      /* A part of the list would make one of that part seem to be the only one that ran. */
      if (n == SP_MAX_COUNTERPARTS)
        {
          observation->n_counterparts = 0;
          return;
        }

      observation->counterparts[observation->n_counterparts++] = ends[at].pid;
    }
}

/* A wait is observed only once, however long it lasts. So a search from before its pipe, its socket
 * or a process was there does not do, however recent it is.
 */
static gint64
get_search_life (SpDescriptors *self, guint64 own_inode, const SpObservation *observation)
{
  if (g_atomic_int_get (&self->has_new_process) ||
      !g_array_binary_search (self->ends, &(End){ own_inode }, compare_ends, NULL))
    return 0;

  return observation->n_counterparts == 1 ? FOUND_LIFE_NS : MISSING_LIFE_NS;
}

/* @inode is the other end of @own. */
static void
find_other_end (SpDescriptors *self, End own, guint64 inode, SpObservation *observation)
{
  gint64 now = sp_capture_current_time (), began;

  list_holders (self, inode, own.access, observation);
  if (now - self->searched_at < get_search_life (self, own.inode, observation) ||
      sp_allowance_get (&self->allowance, now) <= 0)
    return;

  began = sp_read_own_cpu_time ();
  search (self);
  sp_allowance_spend (&self->allowance, self->searched_at = now, sp_read_own_cpu_time () - began);
  list_holders (self, inode, own.access, observation);
}

/* NULL if it cannot be afforded now. */
static const SpSocketPeer *
find_peer (SpDescriptors *self, gint32 pid, guint64 inode)
{
  SpSocketPeer *peer = g_hash_table_lookup (self->peers, GSIZE_TO_POINTER (inode));
  gint64 now = sp_capture_current_time (), began;

  /* One without an inode may have been accepted since. That is worth only half of the allowance. */
  if ((peer != NULL && (peer->inode != 0 || peer->is_awaited)) ||
      sp_allowance_get (&self->allowance, now) <= (peer != NULL ? SEARCH_BURST_NS / 2 : 0))
    return peer;

  if (g_hash_table_size (self->peers) >= MAX_PEERS)
    g_hash_table_remove_all (self->peers);

  began = sp_read_own_cpu_time ();
  peer = g_new (SpSocketPeer, 1);
  *peer = sp_socket_find_peer (pid, self->file.protocol, inode);
  sp_allowance_spend (&self->allowance, now, sp_read_own_cpu_time () - began);
  g_hash_table_insert (self->peers, GSIZE_TO_POINTER (inode), peer);
  return peer;
}

void
sp_descriptors_describe (SpDescriptors *self, gint32 pid, int fd, SpObservation *observation)
{
  const char *target = self->file.target;
  const SpSocketPeer *peer;
  guint64 inode;

  if (!sp_open_file_read (&self->file, pid, fd))
    return;

  if ((inode = parse_inode (target, "pipe:[")) != 0)
    {
      observation->cause = SP_WAIT_CAUSE_PIPE;
      find_other_end (self, (End){ inode, pid, self->file.access }, inode, observation);
    }
  else if ((inode = parse_inode (target, "socket:[")) != 0)
    {
      peer = find_peer (self, pid, inode);
      observation->cause =
          peer != NULL && peer->is_awaited ? SP_WAIT_CAUSE_EVENTS : SP_WAIT_CAUSE_SOCKET;
      if (peer != NULL && !peer->is_awaited)
        observation->name = peer->name;
      if (peer != NULL && peer->inode != 0)
        find_other_end (self, (End){ inode, pid }, peer->inode, observation);
    }
  else if (target[0] == '/')
    {
      observation->cause = self->file.is_named_pipe ? SP_WAIT_CAUSE_PIPE : SP_WAIT_CAUSE_FILE;
      observation->name = target;
    }
  else if (g_str_equal (target, "anon_inode:[timerfd]"))
    observation->cause = SP_WAIT_CAUSE_SLEEP;
  else if (g_str_equal (target, "anon_inode:[pidfd]"))
    observation->cause = SP_WAIT_CAUSE_CHILD;
  else
    observation->cause = SP_WAIT_CAUSE_EVENTS;
}
