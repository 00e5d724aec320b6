/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gio/gio.h>

/* Readers for /proc and /sys. @root is the directory that holds "proc" and "sys", or NULL for the
 * real ones. A process that is gone gives G_IO_ERROR_NOT_FOUND.
 */

typedef struct
{
  guint64 start;
  guint64 end;
  guint64 offset;
  guint64 inode;
  guint32 major;
  guint32 minor;
  gboolean readable;
  gboolean executable;
  char *path; /* "" for anonymous memory; keeps any " (deleted)" */
} SpProcMap;

/* An empty array of SpProcMap that frees the paths. */
GArray *sp_proc_map_array_new (void);

/* Every SpProcMap of @pid, even if its main thread has ended. The array frees the paths. */
GArray *sp_procfs_read_maps (const char *root, gint32 pid, GError **error);

typedef struct
{
  char name[64];
  char state;
  gint32 parent_pid;
  gboolean kernel_thread;
  gboolean exiting;
  gboolean is_fork; /* it has not run a program of its own */
  guint64 n_faults;
  guint32 n_threads;
  /* In clock ticks, of which there are sysconf(_SC_CLK_TCK) in a second. */
  guint64 user_time;
  guint64 system_time;
  guint64 children_user_time;
  guint64 children_system_time;
  guint64 start_time;
  /* A hash of the code and stack addresses. It changes with an exec, unless the new program gets
   * the same addresses. It is 0 during an exec, and if we may not see them.
   */
  guint64 image;
  int cpu; /* that it last ran on */
} SpProcStat;

/* Of the thread @tid, or of the whole process if @tid is 0. */
gboolean
sp_procfs_read_stat (const char *root, gint32 pid, gint32 tid, SpProcStat *stat, GError **error);

typedef struct
{
  gint32 pid;       /* the process, also when asked about one of its threads */
  gint32 inner_pid; /* the same in the process's own pid namespace */
  gint32 inner_tid;
  gint32 parent_pid;
  gint32 tracer_pid;
  guint32 uid;
  guint32 effective_uid;
  guint64 resident_bytes;
  guint64 peak_resident_bytes;
  guint64 huge_page_bytes; /* from hugetlbfs, which the two above leave out */
  guint64 virtual_bytes;   /* 0 for a thread that has ended */

  /* Bit N - 1 stands for signal N. */
  guint64 blocked_signals;
  guint64 ignored_signals;
  guint64 caught_signals;

  /* G_MAXUINT in seccomp's strict mode, and if the kernel is too old to report the number. */
  guint n_seccomp_filters;
  gboolean no_new_privileges;
  gboolean has_shadow_stack;
} SpProcStatus;

gboolean sp_procfs_read_status (const char *root, gint32 pid, SpProcStatus *status, GError **error);

/* Splits the @size bytes of arguments that each end in a NUL, as /proc and a new stack have them.
 * Returns NULL if there are none.
 */
char **sp_split_arguments (const char *bytes, gsize size);

/* NULL if there are none: for a kernel thread, a zombie, and in the middle of an exec. */
char **sp_procfs_read_arguments (const char *root, gint32 pid);

/* The arguments joined by spaces, or NULL if there are none, as for a kernel thread. */
char *sp_procfs_read_command_line (const char *root, gint32 pid);

/* Arrays of gint32, in ascending order. */
GArray *sp_procfs_list_processes (const char *root, GError **error);
GArray *sp_procfs_list_threads (const char *root, gint32 pid, GError **error);
GArray *sp_procfs_list_online_cpus (const char *root, GError **error);

/* A thread of @pid that is not exiting, or 0 if the process has ended. */
gint32 sp_procfs_find_living_thread (gint32 pid);

/* The id in our pid namespace of the thread of @pid that calls itself @inner_tid, or 0. A right
 * @guess saves a search; it may be 0.
 */
gint32 sp_procfs_find_outer_tid (gint32 pid, gint32 inner_tid, gint32 guess);

/* Parses a list such as "0,2-3" into an array of gint32. Returns NULL if it is malformed. */
GArray *sp_cpu_list_parse (const char *text);

/* Orders an array of gint32. */
static inline int
sp_compare_pids (gconstpointer a, gconstpointer b)
{
  return (*(const gint32 *) a > *(const gint32 *) b) - (*(const gint32 *) a < *(const gint32 *) b);
}
