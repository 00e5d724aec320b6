/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <errno.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>

#include "base/sp-regular-file-private.h"
#include "sp-tracer.h"

/* The timers cut no system call short, but two rare things do. The kernel drops an ignored signal
 * at once, unless its thread is traced: then it wakes the thread, to report the signal here. And
 * attaching to a running process, or leaving one, takes one stop that we have to ask for.
 *
 * Most calls restart by themselves after that. The others fail with EINTR, or return the part that
 * they have moved. Such a thread is sent back to make the call again, for the rest, and the program
 * sees one call with the whole result.
 */

/* In a process with several threads, the one that a signal woke is not always the one that takes
 * it, and then does not stop. So after one cut call this many more are watched to their end.
 */
#define N_WATCHED_CALLS 200

#define MEMORY_DEVICES_MAJOR 1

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

static gboolean
get_socket_option (gint32 pid, guint64 fd, int option, void *value, socklen_t size)
{
  sp_autofd int pidfd = (int) syscall (SYS_pidfd_open, pid, 0);
  sp_autofd int copy = (int) syscall (SYS_pidfd_getfd, pidfd, (int) fd, 0);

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
read_timespec (gint32 tid, guint64 address)
{
  struct timespec time;

  if (!sp_memory_read (tid, address, &time, sizeof time))
    return 0;

  return MIN ((guint64) time.tv_sec, G_MAXINT32) * 1000000000 + (guint32) time.tv_nsec;
}

static gint64
read_socket_timeout (gint32 pid, guint64 fd, int option)
{
  struct timeval time = { 0 };

  get_socket_option (pid, fd, option, &time, sizeof time);
  return MIN (time.tv_sec, G_MAXINT32) * 1000000000 + time.tv_usec * 1000;
}

/* The timeout of a call that would begin it anew, or 0. Sets @result to what it returns then. */
static gint64
get_timeout (gint32 pid, const SpSystemCall *call, gint64 *result)
{
  const guint64 *arguments = call->arguments;

  *result = 0;
  if (is_epoll_wait (call->number))
    return MAX ((gint32) arguments[3], 0) * SP_MS;
  if (call->number == SYS_epoll_pwait2)
    return read_timespec (pid, arguments[3]);
  if (call->number == SYS_io_getevents)
    return read_timespec (pid, arguments[4]);

  *result = -EAGAIN;
  switch (call->number)
    {
    case SYS_rt_sigtimedwait:
      return read_timespec (pid, arguments[2]);
    case SYS_semtimedop:
      return read_timespec (pid, arguments[3]);
    case SYS_accept:
    case SYS_accept4:
    case SYS_read:
    case SYS_readv:
    case SYS_recvfrom:
    case SYS_recvmsg:
      return read_socket_timeout (pid, arguments[0], SO_RCVTIMEO);
    case SYS_sendfile:
    case SYS_sendmsg:
    case SYS_sendto:
    case SYS_write:
    case SYS_writev:
      return read_socket_timeout (pid, arguments[0], SO_SNDTIMEO);
    default:
      return 0;
    }
}

/* A datagram is short by nature, and so is what has arrived of a stream. */
static gboolean
waits_for_all (const SpThread *thread, guint64 fd, guint64 flags)
{
  int type = 0;

  return (flags & (MSG_WAITALL | MSG_PEEK | MSG_OOB | MSG_DONTWAIT)) == MSG_WAITALL &&
         get_socket_option (thread->process->pid, fd, SO_TYPE, &type, sizeof type) &&
         type == SOCK_STREAM;
}

/* Sets the buffer and the length of @rest to the first part of a vector beyond @n_done. */
static gint64
skip_vector (gint32 tid, guint64 vector, guint64 n_parts, guint64 n_done, SpSystemCall *rest)
{
  struct iovec part;

  for (guint i = 0; i < MIN (n_parts, UIO_MAXIOV); i++, n_done -= part.iov_len)
    {
      if (!sp_memory_read (tid, vector + i * sizeof part, &part, sizeof part))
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

/* If only a signal, an error or a timeout makes @call stop at @n_done, sets @rest to a call that
 * goes on from there, and returns how much that asks for. Returns 0 otherwise.
 */
static gint64
plan_rest (const SpThread *thread, const SpSystemCall *call, guint64 n_done, SpSystemCall *rest)
{
  const guint64 *arguments = call->arguments;
  gint32 tid = thread->tid;
  struct msghdr message;
  gint64 n_asked;

  *rest = *call;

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
      n_asked = skip_bytes (rest, 2, TRUE, n_done);
      return n_asked > 0 && waits_for_all (thread, arguments[0], arguments[3]) ? n_asked : 0;

    case SYS_pread64:
    case SYS_read:
    case SYS_write:
      n_asked = skip_bytes (rest, 2, TRUE, n_done);
      break;
    case SYS_readv:
    case SYS_writev:
      rest->number = call->number == SYS_readv ? SYS_read : SYS_write;
      n_asked = skip_vector (tid, arguments[1], arguments[2], n_done, rest);
      break;

    case SYS_recvmsg:
    case SYS_sendmsg:
      *rest = (SpSystemCall){ call->number == SYS_sendmsg ? SYS_sendto : SYS_recvfrom,
                              { arguments[0], 0, 0, arguments[2] } };
      if (!sp_memory_read (tid, arguments[1], &message, sizeof message) ||
          (call->number == SYS_recvmsg &&
           (message.msg_controllen > 0 || !waits_for_all (thread, arguments[0], arguments[2]))))
        return 0;
      return skip_vector (tid, GPOINTER_TO_SIZE (message.msg_iov), message.msg_iovlen, n_done,
                          rest);

    default:
      return 0;
    }

  if (n_asked > 0 && rest->number == SYS_write)
    return get_file_kind (tid, arguments[0]) != FILE_OTHER ? n_asked : 0;

  return n_asked > 0 && get_file_kind (tid, arguments[0]) == FILE_GENERATOR ? n_asked : 0;
}

gboolean
sp_repair_wants_calls (const SpThread *thread)
{
  return thread->repair.n_watched > 0 || !SP_CPU_KEEPS_ARGUMENTS;
}

gboolean
sp_repair_is_suspect (const SpThread *thread, const SpCpu *cpu)
{
  gint64 result = (gint64) SP_CPU_RESULT (cpu);

  return thread->repair.state == SP_REPAIR_PREPARED ||
         ((result > 0 || result == -EINTR) && sp_cpu_is_after_call (thread->tid, cpu));
}

static gboolean
is_at (const SpCpu *cpu, guint64 pc, guint64 sp)
{
  return SP_CPU_PC (cpu) == pc && SP_CPU_SP (cpu) == sp;
}

/* Finds out which call has ended at @cpu. Returns FALSE if it is to be left as it is. */
static gboolean
identify_call (SpThread *thread, const SpCpu *cpu)
{
  SpRepair *self = &thread->repair;

  if (self->is_known && is_at (cpu, SP_CPU_PC (&self->original), SP_CPU_SP (&self->original)))
    return !self->is_final;

  self->deadline = 0;
  self->is_final = FALSE;

  self->call = self->was_blocked ? self->blocked_call : (SpSystemCall){ -1 };
  return sp_cpu_get_finished_call (thread->tid, cpu, &self->call);
}

void
sp_repair_resume_call (SpThread *thread, const SpCpu *cpu)
{
  SpRepair *self = &thread->repair;
  gint64 result = (gint64) SP_CPU_RESULT (cpu), timeout, expired;
  gint64 now = sp_capture_current_time ();
  SpSystemCall rest;
  SpCpu next = *cpu;

  if (self->state != SP_REPAIR_NONE || !sp_repair_is_suspect (thread, cpu) ||
      !identify_call (thread, cpu))
    return;

  rest = self->call;
  self->n_done = MAX (result, 0);

  /* close() has done its work even if it fails. */
  if (result > 0 ? plan_rest (thread, &self->call, result, &rest) == 0 : rest.number == SYS_close)
    return;

  /* The start of a call that was not watched is not known, so its timeout counts from now. */
  if ((timeout = get_timeout (thread->process->pid, &self->call, &expired)) > 0 &&
      self->deadline == 0)
    self->deadline = (self->is_known ? thread->entered_at : now) + timeout;

  if (self->deadline != 0 && now >= self->deadline)
    {
      SP_CPU_RESULT (&next) = result > 0 ? result : expired;
      self->is_final = TRUE;
    }
  else
    {
      sp_cpu_rewind_to_call (&next, &rest);
      self->state = SP_REPAIR_PREPARED;
    }

  self->original = *cpu;
  self->n_watched = N_WATCHED_CALLS;
  sp_cpu_write (thread->tid, &next);
}

void
sp_repair_yield_to_signal (SpThread *thread)
{
  SpRepair *self = &thread->repair;

  if (self->state == SP_REPAIR_PREPARED)
    {
      self->state = SP_REPAIR_NONE;
      sp_cpu_write (thread->tid, &self->original);
    }
}

void
sp_repair_enter_call (SpThread *thread)
{
  SpRepair *self = &thread->repair;

  self->is_known = FALSE;
  if (self->state == SP_REPAIR_PREPARED)
    self->state = SP_REPAIR_RUNNING;
  else if (self->n_watched > 0)
    self->n_watched--;
}

/* Gives the program back its own registers, with the result of all parts together. */
static void
end_part (SpThread *thread, gint64 result)
{
  SpRepair *self = &thread->repair;
  gboolean was_cut = result == -EINTR || sp_result_asks_for_restart (result);

  self->state = SP_REPAIR_NONE;
  self->is_final = result <= 0 && !was_cut;

  if (self->n_done > 0)
    result = self->n_done + MAX (result, 0);
  else if (was_cut)
    result = -EINTR;

  SP_CPU_RESULT (&self->original) = result;
  sp_cpu_write (thread->tid, &self->original);
}

void
sp_repair_exit_call (SpThread *thread, gint64 result)
{
  SpRepair *self = &thread->repair;
  SpSystemCall rest;

  if (self->state == SP_REPAIR_RUNNING)
    end_part (thread, result);
  else if (sp_repair_wants_calls (thread) && sp_cpu_read (thread->tid, &self->original))
    {
      self->call = thread->call;
      self->deadline = 0;
      /* Its result is that of the call that the handler interrupted. */
      self->is_final = self->call.number == SYS_rt_sigreturn;
    }
  else
    return;

  self->is_known = TRUE;
  result = (gint64) SP_CPU_RESULT (&self->original);

  /* A stop before the thread goes on lets sp_repair_resume_call() look at it. A signal with a
   * handler comes after that stop, and takes the repair back.
   */
  if (!self->is_final &&
      (result == -EINTR || (result > 0 && plan_rest (thread, &self->call, result, &rest) > 0)))
    sp_thread_interrupt (thread);
}

SpInterruptEffect
sp_repair_judge_call (gint32 pid, const SpSystemCall *call)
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

  return get_timeout (pid, call, &expired) > 0 ? SP_INTERRUPT_DELAYS : SP_INTERRUPT_SAFE;
}
