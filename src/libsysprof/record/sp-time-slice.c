/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "record/sp-time-slice-private.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

void
sp_ask_for_short_slice (void)
{
  struct
  {
    guint32 size, policy;
    guint64 flags;
    gint32 nice;
    guint32 priority;
    guint64 runtime, deadline, period;
  } attr = { sizeof attr, SCHED_OTHER, .nice = getpriority (PRIO_PROCESS, 0), .runtime = 500000 };

  if (sched_getscheduler (0) == SCHED_OTHER)
    syscall (SYS_sched_setattr, 0, &attr, 0);
}
