/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* A process that is over within half of the default sampling period. */

#include "spin.h"

int
main (void)
{
  long long end = thread_cpu_ns () + 400000;

  while (thread_cpu_ns () < end)
    for (int i = 0; i < 10000; i++)
      __asm__ volatile("");

  return 0;
}
