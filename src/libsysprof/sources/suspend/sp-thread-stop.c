/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/suspend/sp-thread-stop-private.h"

#include <elf.h>
#include <errno.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <sysprof-capture.h>

#include "base/sp-broker-private.h"
#include "base/sp-regular-file-private.h"
#include "process/sp-cpu-clock-private.h"
#include "process/sp-procfs-private.h"

/* A thread on another CPU stops within this time. Spinning until then spares it the wait for our
 * wake-up.
 */
#define SPIN_NS 40000

#if defined(__x86_64__)

/* The registers of a 32-bit program. */
enum
{
  I386_EBP = 5,
  I386_EAX = 6,
  I386_ORIG_EAX = 11,
  I386_EIP = 12,
  I386_ESP = 15,
  I386_N_REGISTERS = 17,
  I386_SYS_CLOSE = 6,
};

/* Returns FALSE if the thread is gone.
 *
 * Calls such as epoll_wait() fail with EINTR after any stop. So that result is replaced by
 * ERESTARTNOHAND, which poll() uses. The call then restarts, and fails only if a signal handler
 * runs.
 */
static gboolean
read_registers (gint32 tid, SpThreadCopy *copy, SpStopOutcome *outcome)
{
  union
  {
    struct user_regs_struct wide;
    guint32 narrow[I386_N_REGISTERS];
  } all;
  struct iovec vector = { &all, sizeof all };
  const struct user_regs_struct *regs = &all.wide;
  gint64 call, result;

  if (ptrace (PTRACE_GETREGSET, tid, NT_PRSTATUS, &vector) != 0)
    return FALSE;

  copy->is_32_bit = vector.iov_len == sizeof all.narrow;
  if (copy->is_32_bit)
    copy->registers =
        (SpRegisters){ 0x1ff,
                       { all.narrow[I386_EAX], all.narrow[0], all.narrow[1], all.narrow[2],
                         all.narrow[3], all.narrow[4], all.narrow[I386_EBP], all.narrow[I386_ESP],
                         all.narrow[I386_EIP] } };
  else
    sp_thread_copy_set_registers (copy, regs);

  call = copy->is_32_bit ? (gint32) all.narrow[I386_ORIG_EAX] : (gint64) regs->orig_rax;
  result = copy->is_32_bit ? (gint32) all.narrow[I386_EAX] : (gint64) regs->rax;
  *outcome = call < 0                                                  ? SP_STOP_RUNNING
             : result == -EINTR || sp_result_asks_for_restart (result) ? SP_STOP_WAITING
                                                                       : SP_STOP_CALLING;

  /* close() must not be restarted: it has closed the descriptor even if it fails with EINTR. */
  if (call >= 0 && result == -EINTR && call != (copy->is_32_bit ? I386_SYS_CLOSE : SYS_close))
    ptrace (PTRACE_POKEUSER, tid, offsetof (struct user_regs_struct, rax),
            (long) -SP_ERESTARTNOHAND);

  return TRUE;
}

#elif defined(__aarch64__)

/* On AArch64 the kernel sets up any restart before the stop. For a call that fails with EINTR, the
 * result has overwritten the first argument, so we cannot make it restart.
 */
static gboolean
read_registers (gint32 tid, SpThreadCopy *copy, SpStopOutcome *outcome)
{
  const guint32 svc = 0xd4000001;
  struct user_regs_struct regs = { 0 };
  struct iovec vector = { &regs, sizeof regs };
  guint64 code;

  if (ptrace (PTRACE_GETREGSET, tid, NT_PRSTATUS, &vector) != 0 || vector.iov_len != sizeof regs)
    return FALSE;

  sp_thread_copy_set_registers (copy, &regs);
  code = ptrace (PTRACE_PEEKTEXT, tid, regs.pc - 4, 0);
  *outcome = code >> 32 == svc       ? SP_STOP_WAITING
             : (guint32) code == svc ? SP_STOP_CALLING
                                     : SP_STOP_RUNNING;
  return TRUE;
}

#else

static gboolean
read_registers (gint32 tid, SpThreadCopy *copy, SpStopOutcome *outcome)
{
  return FALSE;
}

#endif

/* How long the calling thread has waited for a CPU so far. */
static gint64
read_own_delay (int schedstat_fd)
{
  char text[80] = "";
  const char *second =
      pread (schedstat_fd, text, sizeof text - 1, 0) > 0 ? strchr (text, ' ') : NULL;

  return second != NULL ? g_ascii_strtoll (second, NULL, 10) : 0;
}

/* Waits for the traced thread without consuming its stop. With WNOWAIT a pending signal stays with
 * the thread, and is delivered even if we are killed. It waits for any id, because a thread that
 * execs takes over the id of its process.
 */
static gboolean
peek_stop (siginfo_t *info, int options)
{
  info->si_pid = 0;
  return TEMP_FAILURE_RETRY (waitid (
             P_ALL, 0, info, WEXITED | WSTOPPED | WNOWAIT | __WALL | __WNOTHREAD | options)) != 0 ||
         info->si_pid != 0;
}

/* Returns when the stop began. */
static gint64
await_stop (int schedstat_fd, gboolean may_spin, siginfo_t *info)
{
  gint64 running_at = sp_capture_current_time ();
  gint64 spin_end = running_at + (may_spin ? SPIN_NS : 0), delay;

  for (gint64 now = running_at; now < spin_end; now = sp_capture_current_time ())
    {
      if (peek_stop (info, WNOHANG))
        return running_at;
      running_at = now;
    }

  /* The stop made this thread runnable. So it began at the current time minus however long we then
   * waited for a CPU.
   */
  delay = read_own_delay (schedstat_fd);
  peek_stop (info, 0);
  return sp_capture_current_time () - (read_own_delay (schedstat_fd) - delay);
}

void
sp_thread_stop (SpThreadReader *reader,
                gint32 pid,
                gint32 tid,
                gsize stack_size,
                int schedstat_fd,
                gboolean may_spin,
                SpStop *stop)
{
  g_autofree SpThreadCopy *copy = sp_thread_copy_new (stack_size);
  SpStopOutcome outcome;
  gboolean has_copy;
  gint64 cpu_time;
  siginfo_t info;

  *stop = (SpStop){ SP_STOP_GONE };
  if (ptrace (PTRACE_SEIZE, tid, 0, 0) != 0)
    {
      stop->outcome = errno == ESRCH ? SP_STOP_GONE : SP_STOP_DENIED;
      return;
    }

  /* Assume the worst until the detach. If the thread has died, we must not reap it: that could take
   * the exit status from its parent, which may be this process.
   */
  stop->must_exit = TRUE;
  ptrace (PTRACE_INTERRUPT, tid, 0, 0);
  stop->time = await_stop (schedstat_fd, may_spin, &info);
  if (info.si_pid == 0 || info.si_code != CLD_TRAPPED)
    return;

  has_copy = read_registers (info.si_pid, copy, &outcome);
  if (has_copy)
    {
      sp_thread_copy_read_stack (copy, pid, info.si_pid, stack_size);
      copy = sp_thread_copy_finish (copy, reader, pid, info.si_pid);
    }

  /* If the upper bits of the status hold no ptrace event, the stop was for a signal, which has to
   * be passed on. A thread that job control had stopped returns to that state by itself.
   *
   * The thread may preempt us as soon as it is detached, so the detach is timed by our CPU time and
   * not by the clock.
   */
  cpu_time = sp_read_own_cpu_time ();
  stop->duration = sp_capture_current_time () - stop->time;
  stop->must_exit = ptrace (PTRACE_DETACH, info.si_pid, 0,
                            (long) (info.si_status >> 8 == 0 ? info.si_status : 0)) != 0;
  stop->duration += sp_read_own_cpu_time () - cpu_time;

  if (has_copy && info.si_pid == tid)
    {
      stop->outcome = outcome;
      stop->copy = g_steal_pointer (&copy);
    }
}

static gboolean
refuse (gint32 pid, const char *cause, GError **error)
{
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED,
               "cannot stop process %d to sample it: %s", pid, cause);
  return FALSE;
}

gboolean
sp_check_traceable (gint32 pid, GError **error)
{
  g_autoptr (GError) failure = NULL;
  g_autofree char *scope = NULL;
  SpProcStatus status;

  if (sp_machine_get_host () == EM_NONE)
    return refuse (pid, "that works only on x86-64 and AArch64", error);

  /* No process has the id 0, so any error other than ESRCH comes from a filter such as seccomp. */
  if (ptrace (PTRACE_SEIZE, 0, 0, 0) != 0 && errno != ESRCH)
    return refuse (pid,
                   "ptrace is denied here.\nIn a container, allow perf_event_open or ptrace in its "
                   "seccomp profile, or add the capability PERFMON or SYS_PTRACE",
                   error);

  if (!sp_procfs_read_status (NULL, pid, &status, &failure))
    {
      g_set_error (error, failure->domain, failure->code, "cannot attach to process %d: %s", pid,
                   failure->code == G_IO_ERROR_NOT_FOUND ? "it has ended" : failure->message);
      return FALSE;
    }

  if (pid == getpid ())
    return refuse (pid, "a process cannot trace itself. Record it from outside", error);

  /* The tracer may be one of our own threads, in the middle of taking a sample. tgkill() succeeds
   * only for those.
   */
  if (status.tracer_pid != 0 && syscall (SYS_tgkill, getpid (), status.tracer_pid, 0) != 0)
    {
      g_autofree char *cause = g_strdup_printf (
          "a debugger or another recording is attached to it (process %d). Detach that, or "
          "record with --authorize",
          status.tracer_pid);

      return refuse (pid, cause, error);
    }

  /* Opening `mem` needs the same permission as ptrace. The files of a thread that has begun to exit
   * belong to root, so a refusal counts only if the thread is still alive afterwards.
   */
  for (gint32 tid = pid, refused = 0; tid != refused;
       refused = tid, tid = sp_procfs_find_living_thread (pid))
    {
      sp_autofd int memory = tid != 0 ? sp_open_proc (pid, tid, "mem") : -1;

      if (tid == 0)
        {
          g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                       "cannot attach to process %d: it has ended", pid);
          return FALSE;
        }

      if (memory >= 0 || (errno != EACCES && errno != EPERM))
        return TRUE;
    }

  if (status.uid != getuid ())
    return refuse (pid, "it belongs to another user. Run with sudo", error);

  if (g_file_get_contents ("/proc/sys/kernel/yama/ptrace_scope", &scope, NULL, NULL) &&
      scope[0] != '0')
    return refuse (pid,
                   scope[0] == '1'
                       ? "kernel.yama.ptrace_scope allows that only for its ancestors. "
                         "Start it under the recorder, or record with --authorize"
                       : "kernel.yama.ptrace_scope forbids that. Record with --authorize",
                   error);

  return refuse (pid, "it is privileged, or forbids being inspected. Run with sudo", error);
}
