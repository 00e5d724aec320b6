/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

/* The kernel's clocks of a process's CPU time, in nanoseconds. They include the threads that have
 * ended, and need no privilege. Each gives 0 for a process that has been reaped.
 */

typedef enum
{
  SP_CLOCK_TICKS,      /* a tick's length for each timer tick at which a thread ran */
  SP_CLOCK_USER_TICKS, /* the same, for ticks that found a thread in user code */
  SP_CLOCK_EXACT,      /* as the scheduler measures it, and getrusage() reports it */
} SpCpuClock;

typedef struct
{
  gint64 own;
  gint64 system;   /* the part of @own in the kernel, estimated from ticks */
  gint64 children; /* of its reaped children and their reaped descendants */
  /* Not a time, but known with them: the most resident bytes that one of those processes had. */
  gint64 peak_resident;
} SpCpuTimes;

gint64 sp_read_process_clock (gint32 pid, SpCpuClock clock);

/* The CPU time of the calling thread. */
gint64 sp_read_own_cpu_time (void);

/* The time in the kernel, estimated from the timer ticks that found a thread there. */
gint64 sp_read_process_system_time (gint32 pid);

/* The time between two ticks of the kernel. */
gint64 sp_get_tick_length (void);
