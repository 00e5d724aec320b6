/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

/* The kernel's clocks of a process's CPU time, in nanoseconds. They include the threads that have
 * ended, and need no privilege. Each gives 0 for a process that has been reaped.
 */

typedef enum
{
  SP_CLOCK_TICKS,      /* one tick for each that found a thread running */
  SP_CLOCK_USER_TICKS, /* the same, for those that found it in user code */
  SP_CLOCK_EXACT,      /* as the scheduler measures it, and getrusage() reports it */
} SpCpuClock;

typedef struct
{
  gint64 own;
  gint64 system;   /* the part of that in the kernel, by the ticks */
  gint64 children; /* of those that it has reaped, with theirs */
} SpCpuTimes;

gint64 sp_read_process_clock (gint32 pid, SpCpuClock clock);

/* The ticks that found a thread in the kernel. */
gint64 sp_read_process_system_time (gint32 pid);

/* The time between two ticks of the kernel. */
gint64 sp_get_tick_length (void);
