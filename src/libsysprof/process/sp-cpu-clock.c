/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "process/sp-cpu-clock-private.h"

#include <time.h>

static gint64
to_nanoseconds (struct timespec time)
{
  return time.tv_sec * G_GINT64_CONSTANT (1000000000) + time.tv_nsec;
}

gint64
sp_read_process_clock (gint32 pid, SpCpuClock clock)
{
  struct timespec time = { 0 };

  /* Builds the clock id as clock_getcpuclockid() does. That function offers only SP_CLOCK_EXACT. */
  clock_gettime (-8 * (pid + 1) + (int) clock, &time);
  return to_nanoseconds (time);
}

gint64
sp_read_process_system_time (gint32 pid)
{
  gint64 all = sp_read_process_clock (pid, SP_CLOCK_TICKS);

  return MAX (all - sp_read_process_clock (pid, SP_CLOCK_USER_TICKS), 0);
}

gint64
sp_get_tick_length (void)
{
  struct timespec length = { 0, 4000000 };

  clock_getres (CLOCK_MONOTONIC_COARSE, &length);
  return to_nanoseconds (length);
}

gint64
sp_read_own_cpu_time (void)
{
  struct timespec time;

  clock_gettime (CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * G_GINT64_CONSTANT (1000000000) + time.tv_nsec;
}
