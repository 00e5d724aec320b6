/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "base/sp-broker-private.h"

#include <errno.h>
#include <fcntl.h>

const SpBroker *sp_broker;

int
sp_open_proc (gint32 pid, gint32 tid, const char *name)
{
  char path[128];
  int fd;

  /* Anybody can open these two, so trying them first would not reveal the lack of privilege.
   * kallsyms shows addresses only if its opener is privileged, and syscall checks its reader.
   */
  if (sp_broker != NULL && (g_str_equal (name, "kallsyms") || g_str_equal (name, "syscall")))
    return sp_broker->open_proc (pid, tid, name);

  if (pid == 0)
    g_snprintf (path, sizeof path, "/proc/%s", name);
  else if (tid == 0)
    g_snprintf (path, sizeof path, "/proc/%d/%s", pid, name);
  else
    g_snprintf (path, sizeof path, "/proc/%d/task/%d/%s", pid, tid, name);

  fd = open (path, O_RDONLY | O_CLOEXEC);

  /* With the mount option hidepid, the processes of others seem not to exist. */
  if (fd < 0 && sp_broker != NULL && (errno == EACCES || errno == EPERM || errno == ENOENT))
    fd = sp_broker->open_proc (pid, tid, name);

  return fd;
}
