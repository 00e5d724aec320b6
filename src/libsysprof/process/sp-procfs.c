/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "process/sp-procfs-private.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/sp-broker-private.h"
#include "base/sp-limits.h"
#include "base/sp-regular-file-private.h"

/* The kernel's PF_EXITING and PF_KTHREAD, in the flags of /proc/PID/stat. */
#define EXITING_FLAG 0x00000004
#define FORK_WITHOUT_EXEC_FLAG 0x00000040
#define KERNEL_THREAD_FLAG 0x00200000
#define MAX_CPU 32767

static char *
task_path (const char *root, gint32 pid, gint32 tid, const char *name)
{
  if (tid == 0)
    return g_strdup_printf ("%s/proc/%d/%s", root != NULL ? root : "", pid, name);

  return g_strdup_printf ("%s/proc/%d/task/%d/%s", root != NULL ? root : "", pid, tid, name);
}

static void
set_read_error (GError **error, int code, const char *path)
{
  sp_set_errno_error (error, code == ESRCH ? ENOENT : code, "Cannot read %s", path);
}

static gboolean
set_malformed_error (GError **error, const char *path)
{
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
               "Cannot read %s: its format is not known", path);
  return FALSE;
}

/* Files in /proc report no size, so read until the end. A read fails once their process is gone. */
static GString *
read_and_close (int taken_fd, const char *path, GError **error)
{
  int code = errno;
  g_autoptr (GString) text = g_string_new (NULL);
  sp_autofd int fd = taken_fd;
  char buffer[8192];

  while (fd >= 0)
    {
      gssize n_read = read (fd, buffer, sizeof buffer);

      if (n_read == 0)
        return g_steal_pointer (&text);
      if (n_read > 0)
        g_string_append_len (text, buffer, n_read);
      else if ((code = errno) != EINTR)
        break;
    }

  set_read_error (error, code, path);
  return NULL;
}

static GString *
read_file (const char *path, GError **error)
{
  return read_and_close (open (path, O_RDONLY | O_CLOEXEC), path, error);
}

/* Reads a number that ends in @separator or at the end of the text, and steps over both. */
static gboolean
take_number (char **at, guint base, char separator, guint64 *value)
{
  char *end;

  if (!g_ascii_isxdigit (**at))
    return FALSE;

  *value = g_ascii_strtoull (*at, &end, base);
  if (end == *at || (*end != separator && *end != '\0'))
    return FALSE;

  *at = end + (*end != '\0');
  return TRUE;
}

/* START-END PERMISSIONS OFFSET MAJOR:MINOR INODE   PATH */
static gboolean
parse_map (char *at, SpProcMap *map)
{
  guint64 major, minor;
  GString *path;

  if (!take_number (&at, 16, '-', &map->start) || !take_number (&at, 16, ' ', &map->end) ||
      strnlen (at, 5) < 5)
    return FALSE;

  map->readable = at[0] == 'r';
  map->executable = at[2] == 'x';
  at += 5;

  if (!take_number (&at, 16, ' ', &map->offset) || !take_number (&at, 16, ':', &major) ||
      !take_number (&at, 16, ' ', &minor) || !take_number (&at, 10, ' ', &map->inode))
    return FALSE;

  path = g_string_new (at + strspn (at, " "));
  g_string_replace (path, "\\012", "\n", 0);

  map->major = major;
  map->minor = minor;
  map->path = g_string_free (path, FALSE);
  return TRUE;
}

static void
clear_map (gpointer map)
{
  g_free (((SpProcMap *) map)->path);
}

static GString *
read_task_file (const char *root, gint32 pid, gint32 tid, const char *name, GError **error)
{
  g_autofree char *path = task_path (root, pid, tid, name);

  return root != NULL ? read_file (path, error)
                      : read_and_close (sp_open_proc (pid, tid, name), path, error);
}

/* Once the main thread has ended, only the other threads still show the process's memory. */
static GString *
read_memory_file (const char *root, gint32 pid, const char *name, GError **error)
{
  GString *text = read_task_file (root, pid, 0, name, error);
  g_autoptr (GArray) tids = NULL;

  if (text == NULL || text->len > 0 || !(tids = sp_procfs_list_threads (root, pid, NULL)))
    return text;

  for (guint i = 0; i < tids->len && text->len == 0; i++)
    {
      gint32 tid = g_array_index (tids, gint32, i);
      g_autoptr (GString) other = tid != pid ? read_task_file (root, pid, tid, name, NULL) : NULL;

      if (other != NULL)
        g_string_append_len (text, other->str, other->len);
    }

  return text;
}

GArray *
sp_proc_map_array_new (void)
{
  GArray *maps = g_array_new (FALSE, FALSE, sizeof (SpProcMap));

  g_array_set_clear_func (maps, clear_map);
  return maps;
}

GArray *
sp_procfs_read_maps (const char *root, gint32 pid, GError **error)
{
  g_autoptr (GString) text = read_memory_file (root, pid, "maps", error);
  GArray *maps;

  if (text == NULL)
    return NULL;

  maps = sp_proc_map_array_new ();
  for (char *rest = text->str; rest != NULL;)
    {
      SpProcMap map;

      if (parse_map (strsep (&rest, "\n"), &map))
        g_array_append_val (maps, map);
    }

  return maps;
}

gboolean
sp_procfs_read_stat (const char *root, gint32 pid, gint32 tid, SpProcStat *stat, GError **error)
{
  g_autofree char *path = task_path (root, pid, tid, "stat");
  g_autoptr (GString) text = read_task_file (root, pid, tid, "stat", error);
  gint64 fields[40] = { 0 }; /* numbered as in proc(5) */
  char *name, *at;

  if (text == NULL)
    return FALSE;

  /* The name may itself hold spaces and parentheses. */
  name = strchr (text->str, '(');
  at = strrchr (text->str, ')');
  if (name == NULL || at == NULL || at < name || strnlen (at, 3) < 3)
    return set_malformed_error (error, path);

  *at = '\0';
  g_strlcpy (stat->name, name + 1, sizeof stat->name);
  stat->state = at[2];
  at += 3;

  for (guint i = 4; i < G_N_ELEMENTS (fields); i++)
    {
      const char *start = at;

      fields[i] = g_ascii_strtoll (start, &at, 10);
      if (at == start && i <= 22)
        return set_malformed_error (error, path);
    }

  stat->parent_pid = fields[4];
  stat->kernel_thread = (fields[9] & KERNEL_THREAD_FLAG) != 0;
  stat->exiting = (fields[9] & EXITING_FLAG) != 0;
  stat->is_fork = (fields[9] & FORK_WITHOUT_EXEC_FLAG) != 0;
  stat->n_faults = fields[10] + fields[12];
  stat->user_time = fields[14];
  stat->system_time = fields[15];
  stat->children_user_time = fields[16];
  stat->children_system_time = fields[17];
  stat->n_threads = fields[20];
  stat->start_time = fields[22];
  stat->cpu = fields[39];
  /* The start and the end of the code, and the start of the stack. */
  stat->image = fields[26] > 1 && fields[28] != 0
                    ? ((guint64) fields[26] * 31 + fields[27]) * 31 + fields[28]
                    : 0;
  return TRUE;
}

/* The number in @column of the line for @key, or in the last column if there are fewer. */
static guint64
status_number (const char *text, const char *key, guint column, guint64 fallback)
{
  char *at = strstr (text, key);
  guint64 value = fallback;

  if (at == NULL)
    return fallback;

  at += strlen (key);
  for (guint i = 0; i <= column && g_ascii_isdigit (at[strspn (at, " \t")]); i++)
    value = g_ascii_strtoull (at, &at, 10);

  return value;
}

static guint64
status_mask (const char *text, const char *key)
{
  const char *at = strstr (text, key);

  return at != NULL ? g_ascii_strtoull (at + strlen (key), NULL, 16) : 0;
}

gboolean
sp_procfs_read_status (const char *root, gint32 pid, SpProcStatus *status, GError **error)
{
  g_autofree char *path = task_path (root, pid, 0, "status");
  g_autoptr (GString) text = read_task_file (root, pid, 0, "status", error);

  if (text == NULL)
    return FALSE;
  if (strstr (text->str, "\nUid:") == NULL)
    return set_malformed_error (error, path);

  /* The kernel escapes newlines in the name, so it cannot imitate a key. */
  status->pid = status_number (text->str, "\nTgid:", 0, pid);
  status->inner_pid = status_number (text->str, "\nNStgid:", G_MAXINT, status->pid);
  status->inner_tid = status_number (text->str, "\nNSpid:", G_MAXINT, pid);
  status->parent_pid = status_number (text->str, "\nPPid:", 0, 0);
  status->tracer_pid = status_number (text->str, "\nTracerPid:", 0, 0);
  status->uid = status_number (text->str, "\nUid:", 0, G_MAXUINT32);
  status->effective_uid = status_number (text->str, "\nUid:", 1, G_MAXUINT32);
  status->resident_bytes = status_number (text->str, "\nVmRSS:", 0, 0) * 1024;
  status->peak_resident_bytes = status_number (text->str, "\nVmHWM:", 0, 0) * 1024;
  status->huge_page_bytes = status_number (text->str, "\nHugetlbPages:", 0, 0) * 1024;
  status->virtual_bytes = status_number (text->str, "\nVmSize:", 0, 0) * 1024;
  status->blocked_signals = status_mask (text->str, "\nSigBlk:");
  status->ignored_signals = status_mask (text->str, "\nSigIgn:");
  status->caught_signals = status_mask (text->str, "\nSigCgt:");
  status->no_new_privileges = status_number (text->str, "\nNoNewPrivs:", 0, 0) != 0;
  status->has_shadow_stack = strstr (text->str, "\nx86_Thread_features:\tshstk") != NULL;

  status->n_seccomp_filters = status_number (text->str, "\nSeccomp_filters:", 0, 0);
  if (status->n_seccomp_filters == 0 && status_number (text->str, "\nSeccomp:", 0, 0) != 0)
    status->n_seccomp_filters = G_MAXUINT;
  return TRUE;
}

char **
sp_split_arguments (const char *bytes, gsize size)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();

  /* A program that sets its process title pads it with NULs or spaces. */
  size = MIN (size, SP_MAX_NAME_LENGTH);
  while (size > 0 && (bytes[size - 1] == '\0' || g_ascii_isspace (bytes[size - 1])))
    size--;

  for (gsize at = 0; at < size; at += strnlen (bytes + at, size - at) + 1)
    {
      g_autofree char *argument = g_strndup (bytes + at, strnlen (bytes + at, size - at));

      g_strv_builder_add (builder, argument);
    }

  return size > 0 ? g_strv_builder_end (builder) : NULL;
}

char **
sp_procfs_read_arguments (const char *root, gint32 pid)
{
  g_autoptr (GString) text = read_memory_file (root, pid, "cmdline", NULL);

  return text != NULL ? sp_split_arguments (text->str, text->len) : NULL;
}

char *
sp_procfs_read_command_line (const char *root, gint32 pid)
{
  g_auto (GStrv) arguments = sp_procfs_read_arguments (root, pid);

  return arguments != NULL ? g_strjoinv (" ", arguments) : NULL;
}

static GArray *
list_numbers (const char *path, GError **error)
{
  DIR *dir = opendir (path);
  const struct dirent *entry;
  GArray *ids;

  if (dir == NULL)
    {
      set_read_error (error, errno, path);
      return NULL;
    }

  ids = g_array_new (FALSE, FALSE, sizeof (gint32));
  while ((entry = readdir (dir)))
    {
      guint64 id;

      if (g_ascii_string_to_unsigned (entry->d_name, 10, 1, G_MAXINT32, &id, NULL))
        g_array_append_vals (ids, &(gint32){ id }, 1);
    }

  closedir (dir);
  g_array_sort (ids, sp_compare_pids);
  return ids;
}

GArray *
sp_procfs_list_processes (const char *root, GError **error)
{
  g_autofree char *path = g_strconcat (root != NULL ? root : "", "/proc", NULL);

  return list_numbers (path, error);
}

GArray *
sp_procfs_list_threads (const char *root, gint32 pid, GError **error)
{
  g_autofree char *path = task_path (root, pid, 0, "task");

  return list_numbers (path, error);
}

GArray *
sp_procfs_list_online_cpus (const char *root, GError **error)
{
  g_autofree char *path =
      g_strconcat (root != NULL ? root : "", "/sys/devices/system/cpu/online", NULL);
  g_autoptr (GString) text = read_file (path, error);
  GArray *cpus = text != NULL ? sp_cpu_list_parse (text->str) : NULL;

  if (text != NULL && cpus == NULL)
    set_malformed_error (error, path);
  return cpus;
}

GArray *
sp_cpu_list_parse (const char *text)
{
  g_autoptr (GArray) cpus = g_array_new (FALSE, FALSE, sizeof (gint32));
  g_autofree char *copy = g_strstrip (g_strdup (text));
  g_autofree guint8 *listed = g_malloc0 (MAX_CPU + 1);
  gint32 highest = -1;

  for (char *rest = copy[0] != '\0' ? copy : NULL; rest != NULL;)
    {
      char *to = strsep (&rest, ",");
      const char *from = strsep (&to, "-");
      guint64 first, last;

      if (!g_ascii_string_to_unsigned (from, 10, 0, MAX_CPU, &first, NULL) ||
          !g_ascii_string_to_unsigned (to != NULL ? to : from, 10, first, MAX_CPU, &last, NULL))
        return NULL;

      memset (listed + first, 1, last - first + 1);
      highest = MAX (highest, (gint32) last);
    }

  for (gint32 cpu = 0; cpu <= highest; cpu++)
    if (listed[cpu])
      g_array_append_val (cpus, cpu);

  return g_steal_pointer (&cpus);
}

gint32
sp_procfs_find_living_thread (gint32 pid)
{
  g_autoptr (GArray) tids = sp_procfs_list_threads (NULL, pid, NULL);

  for (guint i = 0; tids != NULL && i < tids->len; i++)
    {
      SpProcStat stat;

      if (sp_procfs_read_stat (NULL, pid, g_array_index (tids, gint32, i), &stat, NULL) &&
          !stat.exiting)
        return g_array_index (tids, gint32, i);
    }

  /* With hidepid, /proc also lacks the living processes of other users. */
  return tids == NULL && (kill (pid, 0) == 0 || errno != ESRCH) ? pid : 0;
}

static gboolean
has_inner_tid (gint32 pid, gint32 tid, gint32 inner_tid)
{
  SpProcStatus status;

  return tid > 0 && sp_procfs_read_status (NULL, tid, &status, NULL) && status.pid == pid &&
         status.inner_tid == inner_tid;
}

gint32
sp_procfs_find_outer_tid (gint32 pid, gint32 inner_tid, gint32 guess)
{
  g_autoptr (GArray) tids = NULL;

  if (has_inner_tid (pid, guess, inner_tid))
    return guess;
  if (has_inner_tid (pid, inner_tid, inner_tid))
    return inner_tid;

  /* Only a process in another namespace has other ids than we see. */
  if (inner_tid > 0 && !has_inner_tid (pid, pid, pid))
    tids = sp_procfs_list_threads (NULL, pid, NULL);
  for (guint i = tids != NULL ? tids->len : 0; i-- > 0;)
    if (has_inner_tid (pid, g_array_index (tids, gint32, i), inner_tid))
      return g_array_index (tids, gint32, i);

  return 0;
}
