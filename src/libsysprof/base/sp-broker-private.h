/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>
#include <linux/perf_event.h>

typedef enum
{
  SP_BROKER_BPF_LOAD, /* a new copy of our eBPF program, in place of the last; gives the program */
  SP_BROKER_BPF_OPEN_RING,   /* gives its ring */
  SP_BROKER_BPF_SET_PROCESS, /* as sp_bpf_program_set_process(); gives -1 with an errno of 0, or
                                ESRCH if it has ended */
  SP_BROKER_BPF_UNLOAD,
} SpBrokerBpfAction;

/* Opens files and events on behalf of a process that lacks the privilege. Only the unprivileged
 * child of sysprof-helper has a broker. Each function returns a close-on-exec descriptor, or -1
 * with errno set. Any thread may call them.
 */
typedef struct
{
  /* /proc/@pid/task/@tid/@name. A @tid of 0 leaves out the task, and a @pid of 0 the process. */
  int (*open_proc) (gint32 pid, gint32 tid, const char *name);
  /* The file that @pid has mapped executable at @address. */
  int (*open_mapped) (gint32 pid, guint64 address);
  /* As perf_event_open(). */
  int (*open_event) (const struct perf_event_attr *attr, int target, int cpu, gulong flags);
  /* As sp_waking_format_open(). */
  int (*open_waking_format) (void);
  /* A pipe that holds the result of sp_socket_find_unix_peer(). */
  int (*open_unix_peer) (guint64 inode);
  /* A pipe that holds the result of sp_open_file_read(). */
  int (*open_description) (gint32 pid, int fd);
  /* As sp_cgroup_confine(), for one process at a time. The broker keeps the directory's descriptor,
   * and closes it in release().
   */
  int (*confine) (gint32 pid);
  void (*release) (void);
  /* @process is an SpBpfProcess, or NULL. */
  int (*use_bpf) (SpBrokerBpfAction action, gint32 pid, gconstpointer process);
} SpBroker;

/* NULL in an ordinary process. Set it before there is a second thread. */
extern const SpBroker *sp_broker;

/* Opens a file of /proc as above, through the broker if this process may not. */
int sp_open_proc (gint32 pid, gint32 tid, const char *name);
