/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/suspend/sp-job-control-private.h"

#include <errno.h>
#include <glib.h>
#include <poll.h>
#include <signal.h>

/* How long a job-control stop waits for holds to end. A thread in an uninterruptible wait may never
 * reach its ptrace stop.
 */
#define MAX_WAIT_MS 2000

static gint n_holds;
static gint n_pauses;

void
sp_job_control_begin_hold (void)
{
  g_atomic_int_inc (&n_holds);

  while (g_atomic_int_get (&n_pauses) > 0)
    {
      g_atomic_int_add (&n_holds, -1);
      g_usleep (1000);
      g_atomic_int_inc (&n_holds);
    }
}

void
sp_job_control_end_hold (void)
{
  g_atomic_int_add (&n_holds, -1);
}

static void
on_stop_signal (int number)
{
  struct sigaction own;
  int saved_errno = errno;

  g_atomic_int_inc (&n_pauses);
  for (guint i = 0; i < MAX_WAIT_MS && g_atomic_int_get (&n_holds) > 0; i++)
    poll (NULL, 0, 1);

  sigaction (number, &(struct sigaction){ .sa_handler = SIG_DFL }, &own);
  raise (number);
  if (own.sa_handler != SIG_DFL)
    sigaction (number, &own, NULL);

  g_atomic_int_add (&n_pauses, -1);
  errno = saved_errno;
}

void
sp_job_control_install_handlers (void)
{
  const struct sigaction action = { .sa_handler = on_stop_signal,
                                    .sa_flags = SA_RESTART | SA_NODEFER };
  const int numbers[] = { SIGTSTP, SIGTTIN, SIGTTOU };

  for (guint i = 0; i < G_N_ELEMENTS (numbers); i++)
    {
      struct sigaction before;

      if (sigaction (numbers[i], NULL, &before) == 0 && before.sa_handler == SIG_DFL)
        sigaction (numbers[i], &action, NULL);
    }
}
