/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "record/spawn/sp-leader-private.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* The child runs on the leader's own stack, as after vfork(), this far below the leader's frame. */
#define STACK_GAP 16384

/* clone() under the name that the sanitizers do not intercept. Theirs treats it as a fork. */
int sp_clone (int (*func) (void *), void *stack, int flags, void *data, ...) __asm__("__clone");

void
sp_leader_give_foreground (int terminal)
{
  if (terminal >= 0 && setpgid (0, 0) == 0)
    tcsetpgrp (terminal, getpid ());
}

/* When a session's leader ends, the kernel hangs up the foreground group. So the leader takes the
 * foreground first. That fails if the terminal has gone away, and then the hangup is due.
 */
static void
lead_session (int terminal)
{
  sigset_t ending;

  dup2 (terminal, STDIN_FILENO);
  closefrom (STDIN_FILENO + 1);

  sigemptyset (&ending);
  sigaddset (&ending, SIGHUP);
  sigaddset (&ending, SIGTERM);
  TEMP_FAILURE_RETRY (sigwaitinfo (&ending, NULL));
  tcsetpgrp (STDIN_FILENO, getpid ());
}

/* Only async-signal-safe calls, since other threads may have held locks at the fork. */
static int
lead (int (*func) (void *data), void *data, int terminal)
{
  char *stack = (char *) __builtin_frame_address (0) - STACK_GAP;

  if ((terminal >= 0 && (setsid () < 0 || ioctl (terminal, TIOCSCTTY, 0) != 0)) ||
      sp_clone (func, stack, CLONE_VM | CLONE_VFORK | CLONE_PARENT | SIGCHLD, data) < 0)
    return errno;

  if (terminal >= 0)
    lead_session (terminal);
  return 0;
}

GPid
sp_leader_start (int (*func) (void *data), void *data, int terminal, int unwanted_fd)
{
  sigset_t all, before;
  GPid pid;
  int code;

  /* Our signal handlers must not run in either process. */
  sigfillset (&all);
  pthread_sigmask (SIG_SETMASK, &all, &before);

  if ((pid = fork ()) == 0)
    {
      close (unwanted_fd);
      _exit (lead (func, data, terminal));
    }

  code = errno;
  pthread_sigmask (SIG_SETMASK, &before, NULL);
  errno = code;
  return pid;
}

int
sp_leader_end (GPid leader)
{
  int status = 0;

  /* Where SIGCHLD is ignored, one that has ended is gone, and its pid may be another's by now. */
  if (waitpid (leader, &status, WNOHANG) == 0 && kill (leader, SIGTERM) == 0 &&
      kill (leader, SIGCONT) == 0)
    TEMP_FAILURE_RETRY (waitpid (leader, &status, 0));

  return WIFEXITED (status) ? WEXITSTATUS (status) : 0;
}
