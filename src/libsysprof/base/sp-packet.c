/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "base/sp-packet-private.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

typedef union
{
  struct cmsghdr header;
  char bytes[CMSG_SPACE (sizeof (int))];
} Control;

int
sp_packet_send (int socket, const void *data, size_t size, int fd)
{
  Control control = { .bytes = { 0 } };
  struct msghdr message = { .msg_iov = &(struct iovec){ (void *) data, size }, .msg_iovlen = 1 };

  if (fd >= 0)
    {
      control.header.cmsg_len = CMSG_LEN (sizeof fd);
      control.header.cmsg_level = SOL_SOCKET;
      control.header.cmsg_type = SCM_RIGHTS;
      memcpy (control.bytes + CMSG_LEN (0), &fd, sizeof fd);
      message.msg_control = &control;
      message.msg_controllen = sizeof control;
    }

  return TEMP_FAILURE_RETRY (sendmsg (socket, &message, MSG_NOSIGNAL)) == (ssize_t) size;
}

ssize_t
sp_packet_receive (int socket, void *data, size_t max_size, int *fd)
{
  Control control = { .bytes = { 0 } };
  /* CMSG_LEN() leaves out the padding of CMSG_SPACE(), which would have room for a second
   * descriptor.
   */
  struct msghdr message = { .msg_iov = &(struct iovec){ data, max_size },
                            .msg_iovlen = 1,
                            .msg_control = &control,
                            .msg_controllen = CMSG_LEN (sizeof *fd) };
  ssize_t size = TEMP_FAILURE_RETRY (recvmsg (socket, &message, MSG_CMSG_CLOEXEC));

  *fd = -1;
  if (size < 0)
    return -1;

  if (control.header.cmsg_level == SOL_SOCKET && control.header.cmsg_type == SCM_RIGHTS &&
      control.header.cmsg_len == CMSG_LEN (sizeof *fd))
    memcpy (fd, control.bytes + CMSG_LEN (0), sizeof *fd);

  if (!(message.msg_flags & (MSG_TRUNC | MSG_CTRUNC)))
    return size;

  if (*fd >= 0)
    close (*fd);
  *fd = -1;
  errno = EMSGSIZE;
  return -1;
}
