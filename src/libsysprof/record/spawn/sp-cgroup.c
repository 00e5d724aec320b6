/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/vfs.h>

#include "base/sp-broker-private.h"
#include "base/sp-regular-file-private.h"
#include "record/spawn/sp-cgroup-private.h"

#define CHILD_PREFIX "sysprof-sp-"
#define ROOT_PID_NAMESPACE_INODE 0xeffffffcu
/* A recorder puts its command into a new cgroup within moments. So an empty cgroup of this age was
 * left behind by a recorder that was killed.
 */
#define STALE_SECONDS 60
#define REMOVE_ATTEMPTS 100

static char **
read_lines (const char *path)
{
  g_autofree char *text = NULL;

  return g_strsplit (g_file_get_contents (path, &text, NULL, NULL) ? text : "", "\n", -1);
}

static gboolean
lists_perf_event (const char *list)
{
  g_auto (GStrv) items = g_strsplit (list, ",", -1);

  return g_strv_contains ((const char *const *) items, "perf_event");
}

/* The cgroup name of @pid, or of this process if @pid is 0. The perf_event controller is in the
 * unified (version 2) hierarchy unless a version 1 hierarchy has it.
 */
static char *
read_name (GPid pid, gboolean *unified)
{
  g_autofree char *path = pid != 0 ? g_strdup_printf ("/proc/%d/cgroup", pid) : NULL;
  g_auto (GStrv) lines = read_lines (path ?: "/proc/self/cgroup");
  char *name = NULL;

  *unified = TRUE;
  for (guint i = 0; lines[i] != NULL && *unified; i++)
    {
      g_auto (GStrv) fields = g_strsplit (lines[i], ":", 3);

      if (g_strv_length (fields) == 3 && (fields[1][0] == 0 || lists_perf_event (fields[1])))
        {
          g_free (name);
          name = g_strdup (fields[2]);
          *unified = fields[1][0] == 0;
        }
    }

  return name;
}

static char *
find_in_mounts (const char *name, gboolean unified, GError **error)
{
  g_auto (GStrv) lines = read_lines ("/proc/self/mountinfo");

  for (guint i = 0; name != NULL && lines[i] != NULL; i++)
    {
      /* ID PARENT DEVICE ROOT MOUNT-POINT OPTIONS... - TYPE SOURCE SUPER-OPTIONS */
      const char *tail = strstr (lines[i], unified ? " - cgroup2 " : " - cgroup ");
      g_auto (GStrv) fields = g_strsplit (lines[i], " ", 6);
      g_autofree char *root = NULL;
      g_autofree char *mount_point = NULL;
      gsize skip;

      if (tail == NULL || g_strv_length (fields) < 6 ||
          !(unified || lists_perf_event (strrchr (tail, ' ') + 1)))
        continue;

      root = g_strcompress (fields[3]);
      mount_point = g_strcompress (fields[4]);
      skip = g_str_equal (root, "/") ? 0 : strlen (root);
      if (strncmp (name, root, skip) == 0 && (skip == 0 || name[skip] == '/' || name[skip] == 0))
        return g_build_filename (mount_point, name + skip, NULL);
    }

  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                       "no cgroup file system with the perf_event controller is mounted");
  return NULL;
}

static char *
find_of_process (GPid pid, GError **error)
{
  gboolean unified;
  g_autofree char *name = read_name (pid, &unified);

  return find_in_mounts (name, unified, error);
}

char *
sp_cgroup_find_own (GError **error)
{
  return find_of_process (0, error);
}

static gboolean
is_cgroup (const char *path)
{
  struct statfs info;

  return statfs (path, &info) == 0 && g_file_test (path, G_FILE_TEST_IS_DIR) &&
         (info.f_type == CGROUP2_SUPER_MAGIC || info.f_type == CGROUP_SUPER_MAGIC);
}

char *
sp_cgroup_find (const char *name, GError **error)
{
  g_autofree char *path = NULL;
  gboolean unified;

  if (is_cgroup (name))
    return g_canonicalize_filename (name, NULL);

  g_free (read_name (0, &unified));
  path = find_in_mounts (name, unified, NULL);
  if (path != NULL && is_cgroup (path))
    return g_steal_pointer (&path);

  g_set_error (
      error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
      "there is no cgroup %s. Give its directory, or its name as /proc/PID/cgroup shows it", name);
  return NULL;
}

/* The cgroups directly below @cgroup. */
static GPtrArray *
list_children (const char *cgroup)
{
  GPtrArray *children = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GDir) dir = g_dir_open (cgroup, 0, NULL);
  const char *name;

  while (dir != NULL && (name = g_dir_read_name (dir)) != NULL)
    {
      g_autofree char *path = g_build_filename (cgroup, name, NULL);

      if (g_file_test (path, G_FILE_TEST_IS_DIR))
        g_ptr_array_add (children, g_steal_pointer (&path));
    }

  return children;
}

void
sp_cgroup_list_processes (const char *cgroup, GArray *pids)
{
  g_autofree char *path = g_build_filename (cgroup, "cgroup.procs", NULL);
  g_auto (GStrv) lines = read_lines (path);
  g_autoptr (GPtrArray) children = list_children (cgroup);

  for (guint i = 0; lines[i] != NULL; i++)
    {
      gint32 pid = g_ascii_strtoll (lines[i], NULL, 10);

      /* Members from outside our pid namespace are listed as 0. */
      if (pid > 0)
        g_array_append_val (pids, pid);
    }

  for (guint i = 0; i < children->len; i++)
    sp_cgroup_list_processes (children->pdata[i], pids);
}

guint64
sp_cgroup_get_id (const char *cgroup)
{
  struct stat info;

  return stat (cgroup, &info) == 0 ? info.st_ino : 0;
}

gboolean
sp_cgroup_contains_id (const char *cgroup, guint64 id)
{
  g_autoptr (GPtrArray) children = list_children (cgroup);
  gboolean found = sp_cgroup_get_id (cgroup) == id;

  for (guint i = 0; !found && i < children->len; i++)
    found = sp_cgroup_contains_id (children->pdata[i], id);

  return found;
}

static void
remove_stale_children (const char *cgroup)
{
  g_autoptr (GPtrArray) children = list_children (cgroup);

  for (guint i = 0; i < children->len; i++)
    {
      const char *name = strrchr (children->pdata[i], '/') + 1;

      /* The kernel refuses to remove one that is in use. */
      if (g_str_has_prefix (name, CHILD_PREFIX) &&
          g_ascii_strtoll (name + strlen (CHILD_PREFIX), NULL, 10) + STALE_SECONDS < time (NULL))
        rmdir (children->pdata[i]);
    }
}

/* Gives the new cgroup @to the same owner as its parent @from. A user to whom a cgroup was
 * delegated must be able to manage the cgroups below it too.
 */
static gboolean
copy_owner (const char *from, const char *to)
{
  static const char *const names[] = { "cgroup.procs", "cgroup.subtree_control", "cgroup.threads" };
  struct stat info;

  if (stat (from, &info) != 0 || info.st_uid == geteuid ())
    return TRUE;

  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    {
      g_autofree char *path = g_build_filename (to, names[i], NULL);

      if (chown (path, info.st_uid, info.st_gid) != 0 && errno != ENOENT)
        return FALSE;
    }

  return chown (to, info.st_uid, info.st_gid) == 0;
}

static char *
create_below (const char *parent)
{
  g_autofree char *path = NULL;

  /* A cgroup outside our cgroup namespace is shown with "..", which may lead anywhere. */
  if (parent == NULL || strstr (parent, "/..") != NULL || !is_cgroup (parent) ||
      access (parent, W_OK) != 0)
    return NULL;

  remove_stale_children (parent);
  path = g_strdup_printf ("%s/" CHILD_PREFIX "%" G_GINT64_FORMAT "-XXXXXX", parent,
                          (gint64) time (NULL));

  /* Language runtimes read their resource limits from their cgroup, so every user must be able to
   * read it.
   */
  if (g_mkdtemp_full (path, 0755) == NULL)
    return NULL;
  if (copy_owner (parent, path))
    return g_steal_pointer (&path);

  rmdir (path);
  return NULL;
}

char *
sp_cgroup_create_child (void)
{
  g_autofree char *own = sp_cgroup_find_own (NULL);

  return create_below (own);
}

gboolean
sp_cgroup_add_process (const char *cgroup, GPid pid)
{
  g_autofree char *path = g_build_filename (cgroup, "cgroup.procs", NULL);
  sp_autofd int fd = open (path, O_WRONLY | O_CLOEXEC);
  char text[16];

  return fd >= 0 && write (fd, text, g_snprintf (text, sizeof text, "%d", pid)) > 0;
}

static gboolean
remove_empty_tree (const char *cgroup)
{
  g_autoptr (GPtrArray) children = list_children (cgroup);

  for (guint i = 0; i < children->len; i++)
    remove_empty_tree (children->pdata[i]);

  return rmdir (cgroup) == 0 || errno != EBUSY;
}

void
sp_cgroup_remove (const char *cgroup)
{
  g_autofree char *parent = g_path_get_dirname (cgroup);

  /* The remaining processes may fork while we move them, and one that is exiting cannot be moved.
   * So this may take several attempts.
   */
  for (guint attempt = 0; !remove_empty_tree (cgroup) && attempt < REMOVE_ATTEMPTS; attempt++)
    {
      g_autoptr (GArray) pids = g_array_new (FALSE, FALSE, sizeof (gint32));

      sp_cgroup_list_processes (cgroup, pids);
      for (guint i = 0; i < pids->len; i++)
        sp_cgroup_add_process (parent, g_array_index (pids, gint32, i));
      g_usleep (attempt * 200);
    }
}

char *
sp_cgroup_confine (GPid pid)
{
  g_autofree char *parent = NULL;
  g_autofree char *cgroup = NULL;

  if (sp_broker != NULL)
    {
      int fd = sp_broker->confine (pid);

      return fd >= 0 ? g_strdup_printf ("/proc/self/fd/%d", fd) : NULL;
    }

  parent = find_of_process (pid, NULL);
  cgroup = create_below (parent);
  if (cgroup == NULL || sp_cgroup_add_process (cgroup, pid))
    return g_steal_pointer (&cgroup);

  sp_cgroup_remove (cgroup);
  return NULL;
}

void
sp_cgroup_release (const char *cgroup)
{
  if (sp_broker != NULL)
    sp_broker->release ();
  else
    sp_cgroup_remove (cgroup);
}

gboolean
sp_in_root_pid_namespace (void)
{
  struct stat info;

  return stat ("/proc/self/ns/pid", &info) != 0 || info.st_ino == ROOT_PID_NAMESPACE_INODE;
}
