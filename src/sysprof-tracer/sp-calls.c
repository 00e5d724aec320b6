/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <errno.h>
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <linux/io_uring.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <termios.h>

#include "base/sp-regular-file-private.h"
#include "sp-tracer.h"

/* What a signal does to each system call, and which call makes up for it. */

#define MEMORY_DEVICES_MAJOR 1
#define I386_RECVMMSG 337

/* The kernel reads a terminal in pieces of this size, and waits only for the first. */
#define TERMINAL_PIECE 64

/* Later flags give io_uring_enter() an absolute timeout, or keep the timeout elsewhere. */
#define KNOWN_RING_FLAGS ((guint64) IORING_ENTER_REGISTERED_RING * 2 - 1)

typedef enum
{
  FILE_OTHER, /* regular files above all, which only a fatal signal interrupts */
  FILE_PIPE,
  FILE_SOCKET,
  FILE_TERMINAL,  /* or any other device */
  FILE_GENERATOR, /* /dev/zero, /dev/urandom and their like */
} FileKind;

static FileKind
get_file_kind (gint32 tid, guint64 fd)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/fd/%d", tid, (int) fd);
  struct stat info;

  if (stat (path, &info) != 0)
    return FILE_OTHER;
  if (S_ISCHR (info.st_mode))
    return major (info.st_rdev) == MEMORY_DEVICES_MAJOR ? FILE_GENERATOR : FILE_TERMINAL;

  return S_ISFIFO (info.st_mode) ? FILE_PIPE : S_ISSOCK (info.st_mode) ? FILE_SOCKET : FILE_OTHER;
}

static int
copy_descriptor (gint32 pid, guint64 fd)
{
  sp_autofd int pidfd = (int) syscall (SYS_pidfd_open, pid, 0);

  return (int) syscall (SYS_pidfd_getfd, pidfd, (int) fd, 0);
}

static gboolean
get_socket_option (gint32 pid, guint64 fd, int option, void *value, socklen_t size)
{
  sp_autofd int copy = copy_descriptor (pid, fd);

  return getsockopt (copy, SOL_SOCKET, option, value, &size) == 0;
}

static gboolean
is_epoll_wait (long number)
{
#ifdef SYS_epoll_wait
  if (number == SYS_epoll_wait)
    return TRUE;
#endif
  return number == SYS_epoll_pwait;
}

static gint64
read_timespec (gint32 tid, const SpSystemCall *call, guint64 address)
{
  struct timespec time;
  guint32 narrow[2];

  if (call->has_short_times)
    return sp_memory_read (tid, address, narrow, sizeof narrow)
               ? (gint64) narrow[0] * 1000000000 + narrow[1]
               : 0;

  if (!sp_memory_read (tid, address, &time, sizeof time))
    return 0;

  return MIN ((guint64) time.tv_sec, G_MAXINT32) * 1000000000 + (guint32) time.tv_nsec;
}

/* Reads a structure whose fields are each as wide as a pointer of the program, such as an iovec. */
static gboolean
read_fields (gint32 tid, const SpSystemCall *call, guint64 address, void *fields, gsize size)
{
  guint32 narrow[sizeof (struct msghdr) / 8];

  if (!call->is_32_bit)
    return sp_memory_read (tid, address, fields, size);

  if (!sp_memory_read (tid, address, narrow, size / 2))
    return FALSE;

  for (gsize i = 0; i < size / 8; i++)
    memcpy ((guint8 *) fields + 8 * i, &(guint64){ narrow[i] }, 8);
  return TRUE;
}

static gint64
read_socket_timeout (gint32 pid, guint64 fd, int option)
{
  struct timeval time = { 0 };

  get_socket_option (pid, fd, option, &time, sizeof time);
  return MIN (time.tv_sec, G_MAXINT32) * 1000000000 + time.tv_usec * 1000;
}

static gint64
read_ring_timeout (gint32 pid, const SpSystemCall *call)
{
  struct io_uring_getevents_arg extension;

  return (call->arguments[3] & IORING_ENTER_EXT_ARG) && !(call->arguments[3] & ~KNOWN_RING_FLAGS) &&
                 sp_memory_read (pid, call->arguments[4], &extension, sizeof extension)
             ? read_timespec (pid, call, extension.ts)
             : 0;
}

gint64
sp_call_get_timeout (gint32 pid, const SpSystemCall *call, gint64 *result)
{
  const guint64 *arguments = call->arguments;

  *result = 0;
  if (is_epoll_wait (call->number))
    return MAX ((gint32) arguments[3], 0) * SP_MS;
  if (call->number == SYS_epoll_pwait2)
    return read_timespec (pid, call, arguments[3]);
  if (call->number == SYS_io_getevents || call->number == SYS_io_pgetevents)
    return read_timespec (pid, call, arguments[4]);

  *result = -ETIME;
  if (call->number == SYS_io_uring_enter)
    return read_ring_timeout (pid, call);

  *result = -EAGAIN;
  switch (call->number)
    {
    case SYS_rt_sigtimedwait:
      return read_timespec (pid, call, arguments[2]);
    case SYS_semtimedop:
      return read_timespec (pid, call, arguments[3]);
    case SYS_accept:
    case SYS_accept4:
    case SYS_read:
    case SYS_readv:
    case SYS_recvfrom:
    case SYS_recvmmsg:
    case SYS_recvmsg:
      return read_socket_timeout (pid, arguments[0], SO_RCVTIMEO);
    case SYS_sendfile:
    case SYS_sendmmsg:
    case SYS_sendmsg:
    case SYS_sendto:
    case SYS_write:
    case SYS_writev:
      return read_socket_timeout (pid, arguments[0], SO_SNDTIMEO);
    case SYS_splice:
      return read_socket_timeout (pid, arguments[2], SO_SNDTIMEO);
    default:
      return 0;
    }
}

static gboolean
is_stream (const SpThread *thread, guint64 fd)
{
  int type = 0;

  return get_socket_option (thread->process->pid, fd, SO_TYPE, &type, sizeof type) &&
         type == SOCK_STREAM;
}

/* How many bytes a receive waits for. A datagram is short by nature. */
static guint64
get_least_received (const SpThread *thread, guint64 fd, guint64 flags)
{
  int least = G_MAXINT;

  if (flags & (MSG_PEEK | MSG_OOB | MSG_DONTWAIT))
    return 0;
  if (!(flags & MSG_WAITALL) &&
      !get_socket_option (thread->process->pid, fd, SO_RCVLOWAT, &least, sizeof least))
    return 0;

  return least > 1 && is_stream (thread, fd) ? least : 0;
}

/* Returns FALSE unless @fd is a terminal whose reads wait for a number of bytes. The modes of a
 * master are those of its other end.
 */
static gboolean
read_raw_modes (const SpThread *thread, guint64 fd, struct termios *modes)
{
  sp_autofd int copy = copy_descriptor (thread->process->pid, fd);

  return tcgetattr (copy, modes) == 0 && !(modes->c_lflag & ICANON) &&
         ioctl (copy, TIOCGPTN, &(guint){ 0 }) != 0;
}

gint64
sp_call_get_pause (const SpThread *thread, const SpSystemCall *call)
{
  struct termios modes;

  return (call->number == SYS_read || call->number == SYS_readv || call->number == SYS_preadv2) &&
                 get_file_kind (thread->tid, call->arguments[0]) == FILE_TERMINAL &&
                 read_raw_modes (thread, call->arguments[0], &modes)
             ? modes.c_cc[VTIME] * (100 * SP_MS)
             : 0;
}

static guint64
get_least_read (const SpThread *thread, guint64 fd)
{
  struct termios modes;

  switch (get_file_kind (thread->tid, fd))
    {
    case FILE_GENERATOR:
      return G_MAXINT;
    case FILE_SOCKET:
      return get_least_received (thread, fd, 0);
    case FILE_TERMINAL:
      return read_raw_modes (thread, fd, &modes) ? MIN (modes.c_cc[VMIN], TERMINAL_PIECE) : 0;
    default:
      return 0;
    }
}

/* Shortens the read @rest, which would otherwise wait for @least bytes anew. */
static gint64
stop_at_least (SpSystemCall *rest, guint64 least, guint64 n_done)
{
  return (gint64) (rest->arguments[2] = MIN (rest->arguments[2], least - MIN (least, n_done)));
}

/* Sets the buffer and the length of @rest to the first part of a vector beyond @n_done. */
static gint64
skip_vector (gint32 tid, guint64 vector, guint64 n_parts, guint64 n_done, SpSystemCall *rest)
{
  struct iovec part;

  for (guint i = 0; i < MIN (n_parts, UIO_MAXIOV); i++, n_done -= part.iov_len)
    {
      if (!read_fields (tid, rest, vector + i * (sizeof part >> rest->is_32_bit), &part,
                        sizeof part))
        break;
      if (n_done >= part.iov_len)
        continue;

      rest->arguments[1] = GPOINTER_TO_SIZE (part.iov_base) + n_done;
      return (gint64) (rest->arguments[2] = part.iov_len - n_done);
    }

  return 0;
}

/* For a call whose @length argument counts what it is to move, from the one before if @has_buffer.
 */
static gint64
skip_bytes (SpSystemCall *rest, guint length, gboolean has_buffer, guint64 n_done)
{
  /* The most that the kernel moves in one call. */
  guint64 wanted = MIN (rest->arguments[length], G_MAXINT32 & -getpagesize ());

  if (n_done >= wanted)
    return 0;

  rest->arguments[length - 1] += has_buffer ? n_done : 0;
  return (gint64) (rest->arguments[length] = wanted - n_done);
}

/* Makes @rest, which sends or receives the struct msghdr at @address, a plain send or receive. */
static gint64
skip_in_message (const SpThread *thread,
                 SpSystemCall *rest,
                 guint64 address,
                 guint64 flags,
                 guint64 n_done)
{
  gboolean sends = rest->number == SYS_sendmsg || rest->number == SYS_sendmmsg;
  guint64 fd = rest->arguments[0];
  struct msghdr message;
  gint64 n_asked;

  *rest = (SpSystemCall){ sends ? SYS_sendto : SYS_recvfrom,
                          { fd, 0, 0, flags },
                          .is_32_bit = rest->is_32_bit,
                          .own_number = -1 };
  if (!read_fields (thread->tid, rest, address, &message, sizeof message) ||
      (!sends && message.msg_controllen > 0))
    return 0;

  n_asked = skip_vector (thread->tid, GPOINTER_TO_SIZE (message.msg_iov), message.msg_iovlen,
                         n_done, rest);
  return sends || n_asked == 0
             ? n_asked
             : stop_at_least (rest, get_least_received (thread, fd, flags), n_done);
}

/* For sendmmsg() and recvmmsg(). On a stream, the last message that they count may be partial. */
static gint64
skip_messages (const SpThread *thread, SpSystemCall *rest, guint64 n_done, guint64 *length_at)
{
  guint64 wanted = MIN ((guint32) rest->arguments[2], UIO_MAXIOV), flags = rest->arguments[3];
  guint64 size = sizeof (struct mmsghdr) >> rest->is_32_bit;
  guint64 last = rest->arguments[1] + (n_done - 1) * size;
  guint64 last_length_at = last + (offsetof (struct mmsghdr, msg_len) >> rest->is_32_bit);
  SpSystemCall part = *rest;
  guint32 length;
  gint64 n_asked;

  if (flags & (MSG_DONTWAIT | MSG_WAITFORONE))
    return 0;

  if (sp_memory_read (thread->tid, last_length_at, &length, sizeof length) &&
      (n_asked = skip_in_message (thread, &part, last, flags, length)) > 0)
    {
      *rest = part;
      *length_at = last_length_at;
      return n_asked;
    }

  if (n_done >= wanted)
    return 0;

  rest->arguments[1] += n_done * size;
  return (gint64) (rest->arguments[2] = wanted - n_done);
}

/* For io_getevents(), which takes the least and the most events that it is to return. */
static gint64
skip_events (SpSystemCall *rest, guint64 n_done)
{
  if (n_done >= rest->arguments[1])
    return 0;

  rest->arguments[2] -= n_done;
  rest->arguments[3] += n_done * sizeof (struct io_event);
  return (gint64) (rest->arguments[1] -= n_done);
}

gint64
sp_call_plan_rest (const SpThread *thread,
                   const SpSystemCall *call,
                   guint64 n_done,
                   SpSystemCall *rest,
                   guint64 *length_at)
{
  const guint64 *arguments = call->arguments;
  gint32 tid = thread->tid;
  gint64 n_asked;

  *rest = *call;
  *length_at = 0;

  /* The parts of socketcall() are system calls too. Its recvmmsg() has the short timeout. */
  if (call->is_unpacked)
    rest->own_number = call->number == SYS_recvmmsg ? I386_RECVMMSG : -1;
  rest->is_unpacked = FALSE;

  switch (call->number)
    {
    case SYS_getrandom:
      return skip_bytes (rest, 1, TRUE, n_done);
    case SYS_sendto:
      return skip_bytes (rest, 2, TRUE, n_done);
    case SYS_copy_file_range:
      return skip_bytes (rest, 4, FALSE, n_done);
    case SYS_sendfile:
      n_asked = skip_bytes (rest, 3, FALSE, n_done);
      return n_asked > 0 && get_file_kind (tid, arguments[0]) != FILE_PIPE ? n_asked : 0;
    case SYS_recvfrom:
      if (skip_bytes (rest, 2, TRUE, n_done) == 0)
        return 0;
      return stop_at_least (rest, get_least_received (thread, arguments[0], arguments[3]), n_done);
    case SYS_recvmsg:
    case SYS_sendmsg:
      return skip_in_message (thread, rest, arguments[1], arguments[2], n_done);
    case SYS_recvmmsg:
    case SYS_sendmmsg:
      return skip_messages (thread, rest, n_done, length_at);
    case SYS_io_getevents:
    case SYS_io_pgetevents:
      return skip_events (rest, n_done);

    /* It returns how many requests it has submitted, even if its wait for their end is cut. */
    case SYS_io_uring_enter:
      rest->arguments[1] = 0;
      return (arguments[3] & IORING_ENTER_GETEVENTS) && n_done == (guint32) arguments[1]
                 ? (guint32) arguments[2]
                 : 0;

    /* It moves what the pipe holds, and having moved some does not wait for more. */
    case SYS_splice:
      rest->arguments[5] |= SPLICE_F_NONBLOCK;
      n_asked = skip_bytes (rest, 4, FALSE, n_done);
      return n_asked > 0 && get_file_kind (tid, arguments[2]) != FILE_PIPE ? n_asked : 0;

    case SYS_pread64:
    case SYS_read:
    case SYS_write:
      n_asked = skip_bytes (rest, 2, TRUE, n_done);
      break;

    /* The files whose calls can be cut have no position, so an offset does not matter. */
    case SYS_preadv:
    case SYS_preadv2:
    case SYS_readv:
      rest->number = SYS_read;
      rest->own_number = -1;
      n_asked = skip_vector (tid, arguments[1], arguments[2], n_done, rest);
      break;
    case SYS_pwritev2:
    case SYS_writev:
      if (call->number == SYS_pwritev2 && (arguments[5] & RWF_NOWAIT))
        return 0;
      rest->number = SYS_write;
      rest->own_number = -1;
      n_asked = skip_vector (tid, arguments[1], arguments[2], n_done, rest);
      break;

    default:
      return 0;
    }

  if (n_asked > 0 && rest->number == SYS_write)
    return get_file_kind (tid, arguments[0]) != FILE_OTHER ? n_asked : 0;

  return n_asked > 0 ? stop_at_least (rest, get_least_read (thread, arguments[0]), n_done) : 0;
}

SpInterruptEffect
sp_call_judge_interrupt (gint32 pid, const SpSystemCall *call)
{
  gint64 expired;

  switch (call->number)
    {
    case SYS_read:
    case SYS_readv:
      if (get_file_kind (pid, call->arguments[0]) == FILE_OTHER)
        return SP_INTERRUPT_UNSAFE;
      break;
    case SYS_accept:
    case SYS_accept4:
    case SYS_epoll_pwait2:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_rt_sigtimedwait:
      break;
    default:
      if (!is_epoll_wait (call->number) && !sp_system_call_survives_stop (call))
        return SP_INTERRUPT_UNSAFE;
    }

  return sp_call_get_timeout (pid, call, &expired) > 0 ? SP_INTERRUPT_DELAYS : SP_INTERRUPT_SAFE;
}

gboolean
sp_call_is_resumable (gint32 pid, const SpSystemCall *call)
{
  switch (call->number)
    {
    case SYS_fcntl:
    case SYS_flock:
    case SYS_io_getevents:
    case SYS_io_pgetevents:
    case SYS_io_uring_enter:
    case SYS_msgrcv:
    case SYS_msgsnd:
    case SYS_openat:
    case SYS_semop:
    case SYS_semtimedop:
    case SYS_sendfile:
    case SYS_sendmmsg:
    case SYS_sendmsg:
    case SYS_sendto:
    case SYS_splice:
    case SYS_write:
    case SYS_writev:
      return TRUE;
    default:
      return call->number < 0 || sp_call_judge_interrupt (pid, call) != SP_INTERRUPT_UNSAFE;
    }
}
