/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sysprof.h>

#include "sp-cli-signals.h"

gboolean
sp_cli_signal_is_ignored (int number)
{
  struct sigaction action;

  return sigaction (number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

int
sp_cli_signals_watch (const int *extra)
{
  sigset_t set;

  sp_local_profiler_remember_signals ();
  sp_suspend_source_handle_job_control ();

  sigemptyset (&set);
  sigaddset (&set, SIGPIPE);
  sigaddset (&set, SIGXFSZ);
  sigprocmask (SIG_BLOCK, &set, NULL);

  /* With SIGCHLD ignored, the kernel would throw the command's status away. */
  signal (SIGCHLD, SIG_DFL);

  /* A blocked signal reaches the signalfd even if it is ignored. So SIGHUP is left out when it is
   * ignored, as it is under `nohup`.
   */
  sigemptyset (&set);
  sigaddset (&set, SIGINT);
  sigaddset (&set, SIGTERM);
  if (!sp_cli_signal_is_ignored (SIGHUP))
    sigaddset (&set, SIGHUP);
  for (; *extra != 0; extra++)
    sigaddset (&set, *extra);
  sigprocmask (SIG_BLOCK, &set, NULL);

  return signalfd (-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
}

void
sp_cli_die_by_signal (int number)
{
  sigset_t set;

  /* Do not dump core, which would overwrite the command's own core file. */
  prctl (PR_SET_DUMPABLE, 0);
  signal (number, SIG_DFL);
  sigemptyset (&set);
  sigaddset (&set, number);
  sigprocmask (SIG_UNBLOCK, &set, NULL);
  raise (number);

  /* A container's init process is not killed by a signal that it sends to itself. */
  _exit (128 + number);
}
