/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sp-helper-caller.h"

#include <stdlib.h>
#include <sys/socket.h>

/* `nobody` on every distribution. Looking it up would load NSS modules as root. */
#define NOBODY 65534

void
sp_helper_caller_init (SpHelperCaller *self, int socket)
{
  const char *authorized = getenv ("PKEXEC_UID");
  socklen_t size = sizeof self->groups;
  struct ucred peer = { 0 };

  *self = (SpHelperCaller){ .uid = NOBODY, .gid = NOBODY };
  getsockopt (socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof peer });
  if (peer.uid == 0 || authorized == NULL || strtoul (authorized, NULL, 10) != peer.uid)
    return;

  self->pid = peer.pid;
  self->uid = peer.uid;
  self->gid = peer.gid;
  if (getsockopt (socket, SOL_SOCKET, SO_PEERGROUPS, self->groups, &size) == 0)
    self->n_groups = size / sizeof *self->groups;
}
