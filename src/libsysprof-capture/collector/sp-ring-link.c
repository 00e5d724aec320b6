/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

#include <errno.h>
#include <linux/futex.h>
#include <linux/sockios.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "sp-ring-link-private.h"

SpRingState sp_ring_state;
bool sp_ring_uses_ticks;

static struct sockaddr_un address = { .sun_family = AF_UNIX };
static socklen_t address_length;
static uint64_t secret;

static bool
read_variable (void)
{
  const char *text = secure_getenv (SP_RING_VARIABLE);
  const char *colon = text != NULL ? strchr (text, ':') : NULL;
  char *end;

  if (colon == NULL || (size_t) (colon - text) >= sizeof address.sun_path)
    return false;

  /* The leading NUL makes the name abstract. */
  memcpy (address.sun_path + 1, text, colon - text);
  address_length = offsetof (struct sockaddr_un, sun_path) + 1 + (colon - text);
  secret = strtoull (colon + 1, &end, 16);
  sp_ring_uses_ticks = strcmp (end, ":t") == 0;
  return *end == ':';
}

bool
sp_ring_look_for_recorder (void)
{
  SpRingState state = __atomic_load_n (&sp_ring_state, __ATOMIC_ACQUIRE);

  /* No lock is needed, because threads that race here store the same values. The dynamic loader
   * calls malloc() before environ is set, and the state then stays unknown until a later call.
   */
  if (state == SP_RING_STATE_UNKNOWN && environ != NULL)
    {
      int saved = errno;

      state = read_variable () ? SP_RING_STATE_ON : SP_RING_STATE_OFF;
      __atomic_store_n (&sp_ring_state, state, __ATOMIC_RELEASE);
      errno = saved;
    }

  return state == SP_RING_STATE_ON;
}

/* Returns 0 or an errno. This function and those below make raw system calls, because libc's
 * wrappers are cancellation points.
 */
static int
send_message (int link, int fd)
{
  SpRingMessage message = { secret, sp_ring_user.kind };
  struct iovec data = { &message, sizeof message };
  struct msghdr header = {
    .msg_name = &address, .msg_namelen = address_length, .msg_iov = &data, .msg_iovlen = 1
  };
  union
  {
    struct cmsghdr header;
    char bytes[CMSG_SPACE (sizeof fd)];
  } control = { .bytes = { 0 } };

  if (fd >= 0)
    {
      control.header = (struct cmsghdr){ .cmsg_len = CMSG_LEN (sizeof fd),
                                         .cmsg_level = SOL_SOCKET,
                                         .cmsg_type = SCM_RIGHTS };
      memcpy (CMSG_DATA (&control.header), &fd, sizeof fd);
      header.msg_control = &control;
      header.msg_controllen = sizeof control;
    }

  return TEMP_FAILURE_RETRY (syscall (SYS_sendmsg, link, &header, fd >= 0 ? 0 : MSG_DONTWAIT)) < 0
             ? errno
             : 0;
}

int
sp_ring_link_send (int fd)
{
  int link = socket (AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  int code;

  if (link < 0)
    return errno;

  code = send_message (link, fd);
  syscall (SYS_close, link);

  /* EAGAIN means that the recorder's queue is full, so it will wake up anyway. */
  return code == EAGAIN ? 0 : code;
}

bool
sp_ring_link_is_read (uint32_t *word, uint32_t value, long nanoseconds)
{
  int link = socket (AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  int unread = 1;

  if (link < 0)
    return false;

  /* The kernel counts a datagram against the sending socket until it is received, so SIOCOUTQ gives
   * 0 once the recorder has read ours.
   */
  if (send_message (link, -1) == 0)
    {
      syscall (SYS_futex, word, FUTEX_WAIT, value, &(struct timespec){ 0, nanoseconds });
      ioctl (link, SIOCOUTQ, &unread);
    }

  syscall (SYS_close, link);
  return unread == 0;
}
