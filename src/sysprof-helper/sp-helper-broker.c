/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <errno.h>
#include <unistd.h>

#include "base/sp-broker-private.h"
#include "base/sp-packet-private.h"
#include "base/sp-regular-file-private.h"
#include "sp-helper-broker.h"

static GMutex lock;
static int root_socket;
static int own_cgroup = -1;

static int
ask (const SpBrokerRequest *request, int cgroup)
{
  int code = EPIPE, fd = -1;

  g_mutex_lock (&lock);
  if (sp_packet_send (root_socket, request, sizeof *request, cgroup) &&
      sp_packet_receive (root_socket, &code, sizeof code, &fd) < 0)
    code = EMFILE;
  g_mutex_unlock (&lock);

  errno = code;
  return fd;
}

static int
open_proc (gint32 pid, gint32 tid, const char *name)
{
  SpBrokerRequest request = { SP_BROKER_OPEN_PROC, pid, tid };

  g_strlcpy (request.name, name, sizeof request.name);
  return ask (&request, -1);
}

static int
open_mapped (gint32 pid, guint64 address)
{
  return ask (&(SpBrokerRequest){ SP_BROKER_OPEN_MAPPED, pid, .address = address }, -1);
}

static int
open_event (const struct perf_event_attr *attr, int target, int cpu, gulong flags)
{
  return ask (&(SpBrokerRequest){ SP_BROKER_OPEN_EVENT, target != 0 ? target : gettid (),
                                  .cpu = cpu, .attr = *attr },
              flags & PERF_FLAG_PID_CGROUP ? target : -1);
}

static int
open_waking_format (void)
{
  return ask (&(SpBrokerRequest){ SP_BROKER_OPEN_WAKING_FORMAT }, -1);
}

static int
open_unix_peer (guint64 inode)
{
  return ask (&(SpBrokerRequest){ SP_BROKER_OPEN_UNIX_PEER, .address = inode }, -1);
}

static int
open_description (gint32 pid, int fd)
{
  return ask (&(SpBrokerRequest){ SP_BROKER_OPEN_DESCRIPTION, pid, .address = fd }, -1);
}

static int
confine (gint32 pid)
{
  return own_cgroup = ask (&(SpBrokerRequest){ SP_BROKER_CONFINE, pid }, -1);
}

static void
release (void)
{
  sp_clear_fd (&own_cgroup);
  ask (&(SpBrokerRequest){ SP_BROKER_RELEASE }, -1);
}

static int
use_bpf (SpBrokerBpfAction action, gint32 pid, gconstpointer process)
{
  SpBrokerRequest request = { SP_BROKER_USE_BPF, pid, process != NULL, .address = action };

  if (process != NULL)
    request.process = *(const SpBpfProcess *) process;
  return ask (&request, -1);
}

void
sp_helper_use_broker (int socket)
{
  static const SpBroker broker = { open_proc,      open_mapped,      open_event, open_waking_format,
                                   open_unix_peer, open_description, confine,    release,
                                   use_bpf };

  root_socket = socket;
  sp_broker = &broker;
}
