/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

#include <errno.h>
#include <linux/futex.h>
#include <linux/sockios.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "sp-ring-link-private.h"

#define HELPER_STACK_SIZE (64 * 1024)

SpRingState sp_ring_state;
uint32_t sp_ring_epoch = 1;
bool sp_ring_uses_ticks;

static char name[64];
static uint64_t secret;

static bool
parse_variable (const char *text)
{
  const char *colon = text != NULL ? strchr (text, ':') : NULL;
  char *end;

  if (colon == NULL || (size_t) (colon - text) >= sizeof name)
    return false;

  *(char *) mempcpy (name, text, colon - text) = 0;
  secret = strtoull (colon + 1, &end, 16);
  sp_ring_uses_ticks = strcmp (end, ":t") == 0;
  return *end == ':';
}

/* No lock is needed, because threads that race here store the same values. */
void
sp_ring_link_open (const char *value)
{
  int saved = errno;

  if (__atomic_load_n (&sp_ring_state, __ATOMIC_ACQUIRE) == SP_RING_STATE_UNKNOWN)
    __atomic_store_n (&sp_ring_state, parse_variable (value) ? SP_RING_STATE_ON : SP_RING_STATE_OFF,
                      __ATOMIC_RELEASE);
  errno = saved;
}

int
sp_ring_link_replace (const char *value)
{
  if (sp_ring_state == SP_RING_STATE_ON && sp_ring_link_send (-1) == 0)
    return EBUSY;

  __atomic_store_n (&sp_ring_state, SP_RING_STATE_OFF, __ATOMIC_SEQ_CST);
  if (!parse_variable (value))
    return EINVAL;

  __atomic_add_fetch (&sp_ring_epoch, 1, __ATOMIC_SEQ_CST);
  __atomic_store_n (&sp_ring_state, SP_RING_STATE_ON, __ATOMIC_SEQ_CST);
  return 0;
}

bool
sp_ring_look_for_recorder (void)
{
  /* Code can run before the C library has set environ. */
  if (__atomic_load_n (&sp_ring_state, __ATOMIC_ACQUIRE) == SP_RING_STATE_UNKNOWN &&
      environ != NULL)
    sp_ring_link_open (secure_getenv (SP_RING_VARIABLE));

  return __atomic_load_n (&sp_ring_state, __ATOMIC_ACQUIRE) == SP_RING_STATE_ON;
}

/* Returns 0 or an errno. This function and those below make raw system calls, because libc's
 * wrappers are cancellation points.
 */
static int
send_to (const char *directory, int link, int fd, SpRingProblem problem)
{
  SpRingMessage message = { secret, sp_ring_user.kind, problem };
  struct sockaddr_un address = { .sun_family = AF_UNIX };
  /* A leading NUL makes the name abstract. */
  char *end = stpcpy (
      directory != NULL ? stpcpy (address.sun_path, directory) : address.sun_path + 1, name);
  int flags = fd >= 0 || problem != SP_RING_PROBLEM_NONE ? 0 : MSG_DONTWAIT;
  struct iovec data = { &message, sizeof message };
  struct msghdr header = {
    .msg_name = &address, .msg_namelen = end - (char *) &address, .msg_iov = &data, .msg_iovlen = 1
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

  return TEMP_FAILURE_RETRY (syscall (SYS_sendmsg, link, &header, flags)) < 0 ? errno : 0;
}

static int
send_message (int link, int fd, SpRingProblem problem)
{
  int code = send_to (NULL, link, fd, problem);

  if (code != ECONNREFUSED)
    return code;

  code = send_to (SP_RING_DIRECTORY, link, fd, problem);
  return code == 0 || code == EAGAIN ? code : ECONNREFUSED;
}

static int
send_once (int fd, SpRingProblem problem)
{
  int link = socket (AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  int code;

  if (link < 0)
    return errno;

  code = send_message (link, fd, problem);
  syscall (SYS_close, link);

  /* EAGAIN means that the recorder's queue is full, so it will wake up anyway. */
  return code == EAGAIN ? 0 : code;
}

int
sp_ring_link_send (int fd)
{
  return send_once (fd, SP_RING_PROBLEM_NONE);
}

void
sp_ring_link_report (SpRingProblem problem)
{
  int saved = errno;

  if (sp_ring_look_for_recorder ())
    send_once (-1, problem);
  errno = saved;
}

typedef struct
{
  int (*function) (void *);
  void *data;
  int code;
} Errand;

static int
run_errand (void *data)
{
  Errand *errand = data;

  syscall (SYS_close, 0);
  syscall (SYS_close, 1);
  errand->code = errand->function (errand->data);
  return 0;
}

/* The second try is on a thread that has a copy of the table of descriptors, and can close some
 * without the program's knowing. The calling thread stands still until that one has ended.
 */
int
sp_ring_link_run_with_descriptors (int (*function) (void *), void *data)
{
  Errand errand = { function, data, function (data) };
  char *stack;

  if (errand.code != EMFILE ||
      (stack = mmap (NULL, HELPER_STACK_SIZE, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)) == MAP_FAILED)
    return errand.code;

  clone (run_errand, stack + HELPER_STACK_SIZE,
         CLONE_VM | CLONE_FS | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM | CLONE_VFORK |
             CLONE_UNTRACED,
         &errand);
  munmap (stack, HELPER_STACK_SIZE);
  return errand.code;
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
  if (send_message (link, -1, SP_RING_PROBLEM_NONE) == 0)
    {
      syscall (SYS_futex, word, FUTEX_WAIT, value, &(struct timespec){ 0, nanoseconds });
      ioctl (link, SIOCOUTQ, &unread);
    }

  syscall (SYS_close, link);
  return unread == 0;
}
