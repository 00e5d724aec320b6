/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* frames MICROSECONDS COUNT: a loop that keeps to the clock, as a game's does. Of each frame,
 * physics() takes 30% and drawing() the rest. Its clock is its CPU time, so that it stays in step
 * with a sampler on a busy machine too. With a third argument it goes by the wall clock, which the
 * ticks of the kernel follow.
 */

#include <stdlib.h>

#include "spin.h"

static clockid_t clock_id = CLOCK_THREAD_CPUTIME_ID;

static long long
now_ns (void)
{
  struct timespec now;

  clock_gettime (clock_id, &now);
  return now.tv_sec * 1000000000LL + now.tv_nsec;
}

#define UNTIL(name)                      \
  static FRAME void name (long long end) \
  {                                      \
    while (now_ns () < end)              \
      for (int i = 0; i < 20000; i++)    \
        __asm__ volatile("");            \
  }

UNTIL (physics)
UNTIL (drawing)

int
main (int argc, char **argv)
{
  long long frame = argc >= 3 ? strtoll (argv[1], NULL, 10) * 1000 : 0;
  long long start;

  if (argc > 3)
    clock_id = CLOCK_MONOTONIC;
  start = now_ns ();

  for (long i = argc >= 3 ? strtol (argv[2], NULL, 10) : 0; i > 0; i--, start += frame)
    {
      physics (start + frame * 3 / 10);
      drawing (start + frame);
    }

  return 0;
}
