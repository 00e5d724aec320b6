/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <sys/ptrace.h>

#include "sp-tracer.h"

/* A signal for a process wakes one of its threads, but is taken by the first that looks, and every
 * thread looks when it goes on from a stop. If the signal is an ignored one, the thread that it
 * woke would then return from its call without a stop, and the call would stay cut short. So
 * threads are held while such a signal is pending, or is known to be on its way.
 */

#define STOP_SIGNALS                                                             \
  (SP_SIGNAL_BIT (SIGSTOP) | SP_SIGNAL_BIT (SIGTSTP) | SP_SIGNAL_BIT (SIGTTIN) | \
   SP_SIGNAL_BIT (SIGTTOU))

/* How long a child may take to end, and a woken thread to get to its signal. */
#define MAX_HOLD_NS (10 * SP_MS)

/* The held thread may be the very one that the signal woke, and then the hold is in vain. So after
 * the first two long ones, holds take at most one part in so many of the time. Where signals are
 * that frequent, the threads that they cut are watched anyway.
 */
#define HOLD_PAUSE_FACTOR 30

/* The kernel sends these to a process, and never to one of its threads. */
#define PROCESS_SIGNALS                                                          \
  (SP_SIGNAL_BIT (SIGHUP) | SP_SIGNAL_BIT (SIGINT) | SP_SIGNAL_BIT (SIGQUIT) |   \
   SP_SIGNAL_BIT (SIGUSR1) | SP_SIGNAL_BIT (SIGUSR2) | SP_SIGNAL_BIT (SIGALRM) | \
   SP_SIGNAL_BIT (SIGTERM) | SP_SIGNAL_BIT (SIGWINCH))

#define OFTEN_IGNORED_SIGNALS                                                   \
  (SP_SIGNAL_BIT (SIGHUP) | SP_SIGNAL_BIT (SIGINT) | SP_SIGNAL_BIT (SIGQUIT) |  \
   SP_SIGNAL_BIT (SIGCHLD) | SP_SIGNAL_BIT (SIGCONT) | SP_SIGNAL_BIT (SIGURG) | \
   SP_SIGNAL_BIT (SIGWINCH))

gboolean
sp_signal_interrupts (const SpProcStatus *status, int number)
{
  return ((status->caught_signals | (STOP_SIGNALS & ~status->ignored_signals)) &
          SP_SIGNAL_BIT (number)) != 0;
}

static gboolean
could_take_ignored (const SpThread *thread, int number)
{
  SpProcStatus status;

  return sp_procfs_read_status (NULL, thread->tid, &status, NULL) &&
         !sp_signal_interrupts (&status, number) &&
         !(status.blocked_signals & SP_SIGNAL_BIT (number));
}

/* The kernel sends SIGCHLD as it makes the child a zombie. */
static gboolean
expects_ignored_signal (const SpThread *thread)
{
  SpTraceeProcess *process = thread->process;
  SpProcStat stat;

  if (process->exiting_child != 0 &&
      (!sp_procfs_read_stat (NULL, process->exiting_child, 0, &stat, NULL) || stat.state == 'Z' ||
       !could_take_ignored (thread, SIGCHLD)))
    process->exiting_child = 0;

  return process->exiting_child != 0;
}

static gboolean
has_ignored_signal (const SpThread *thread)
{
  struct __ptrace_peeksiginfo_args first = { 0, PTRACE_PEEKSIGINFO_SHARED, 1 };
  siginfo_t info;

  return ptrace (PTRACE_PEEKSIGINFO, thread->tid, &first, &info) == 1 &&
         could_take_ignored (thread, info.si_signo);
}

void
sp_signal_wait_for_taker (const SpThread *thread)
{
  SpTraceeProcess *process = thread->process;
  gint64 start = sp_capture_current_time (), now = start;

  while (process->threads->len > 1 && now >= process->next_hold && now < start + MAX_HOLD_NS &&
         (expects_ignored_signal (thread) || has_ignored_signal (thread)))
    {
      g_usleep (20);
      now = sp_capture_current_time ();
    }

  /* A child that is slow to end holds one thread up, and not each in turn. */
  process->exiting_child = 0;

  if (now > start)
    process->next_hold = MAX (process->next_hold, now - HOLD_PAUSE_FACTOR * 2 * MAX_HOLD_NS) +
                         HOLD_PAUSE_FACTOR * (now - start);
}

static gboolean
is_for_process (const siginfo_t *info, guint64 signals)
{
  return (SP_SIGNAL_BIT (info->si_signo) & signals) &&
         (info->si_code == SI_USER || info->si_code == SI_KERNEL);
}

/* A signal can still come between that hold and the thread's going on. The main thread, which it
 * has woken, is then mostly still on its way to a CPU, and a stop lets its call be resumed. There
 * is no time to ask /proc whether the signal is ignored.
 */
void
sp_signal_stop_woken (const SpThread *thread, const siginfo_t *info)
{
  SpTracer *tracer = thread->process->tracer;
  SpThread *main_thread = sp_thread_find (tracer, thread->process->pid);

  if (main_thread == NULL || thread->process->threads->len == 1 ||
      !is_for_process (info, OFTEN_IGNORED_SIGNALS))
    return;

  sp_repair_expect_signals (main_thread);
  if (main_thread != thread && !g_hash_table_contains (tracer->watched, main_thread))
    sp_thread_interrupt (main_thread);
}

/* The kernel gives such a signal to the main thread, unless that blocks it or is in one of our
 * stops. Programs rely on it: Python sleeps through a Ctrl+C that another thread has taken.
 */
gboolean
sp_signal_pass_on (const SpThread *thread, const siginfo_t *info)
{
  SpTraceeProcess *process = thread->process;
  const SpThread *main_thread = sp_thread_find (process->tracer, process->pid);
  guint64 bit = SP_SIGNAL_BIT (info->si_signo);
  SpProcStatus status;

  if (thread == main_thread && info->si_signo == process->passed_on.si_signo &&
      info->si_code == SI_TKILL && (info->si_pid == getpid () || info->si_pid == 0))
    {
      ptrace (PTRACE_SETSIGINFO, thread->tid, 0, &process->passed_on);
      process->passed_on.si_signo = 0;
    }

  if (main_thread == NULL || thread == main_thread || !is_for_process (info, PROCESS_SIGNALS) ||
      process->tracer->is_leaving || !sp_procfs_read_status (NULL, process->pid, &status, NULL) ||
      !(bit & status.caught_signals) ||
      bit &
          (main_thread->injection.is_active ? main_thread->injection.mask : status.blocked_signals))
    return FALSE;

  process->passed_on = *info;
  return tgkill (process->pid, process->pid, info->si_signo) == 0;
}
