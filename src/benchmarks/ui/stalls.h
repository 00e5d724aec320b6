/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>
#include <time.h>

typedef struct
{
  double wall;
  double cpu;
} Moment;

static Moment turn_began;
static Moment longest_turn;

static double
read_clock (clockid_t clock)
{
  struct timespec time;

  clock_gettime (clock, &time);

  return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}

static Moment
now (void)
{
  return (Moment){ read_clock (CLOCK_MONOTONIC), read_clock (CLOCK_THREAD_CPUTIME_ID) };
}

/* All time between two polls is time in which the window cannot answer. */
static int
timed_poll (GPollFD *fds, guint n_fds, int timeout)
{
  Moment end = now ();
  int result;

  longest_turn.wall = MAX (longest_turn.wall, end.wall - turn_began.wall);
  longest_turn.cpu = MAX (longest_turn.cpu, end.cpu - turn_began.cpu);
  result = g_poll (fds, n_fds, timeout);
  turn_began = now ();

  return result;
}
