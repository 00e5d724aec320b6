/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <time.h>

/* A function that stays a frame of its own, under its own name. */
#ifdef __clang__
#define FRAME __attribute__ ((noinline, disable_tail_calls))
#else
#define FRAME __attribute__ ((noipa, optimize ("no-optimize-sibling-calls")))
#endif

/* The kernel's id for the CPU time of the calling thread as the ticks have counted it. */
#define TICK_CLOCK (-4)

/* Each reading is one system call, so that a spinning thread is sampled as most programs are. */
static __attribute__ ((noinline, unused)) long long
read_clock (clockid_t clock)
{
  struct timespec now;

  if (clock == CLOCK_MONOTONIC)
    clock_gettime (TICK_CLOCK, &now);
  clock_gettime (clock, &now);
  return now.tv_sec * 1000000000LL + now.tv_nsec;
}

#define thread_cpu_ns() read_clock (CLOCK_THREAD_CPUTIME_ID)

/* Repeats the next statement for @ms of this thread's CPU time.
 *
 * The CPU clock is read only when that time could be over. A reading lets the scheduler end the
 * thread's turn at once. So a thread that polls it, and shares its CPU, is mostly gone before the
 * next tick, where samples are taken.
 */
#define FOR_CPU_MS(ms)                                                                         \
  for (long long spin_left = (long long) ((ms) *1e6), spin_end = thread_cpu_ns () + spin_left; \
       spin_left > 0; spin_left = spin_end - thread_cpu_ns ())                                 \
    for (long long spin_until = read_clock (CLOCK_MONOTONIC) + spin_left;                      \
         read_clock (CLOCK_MONOTONIC) < spin_until;)

/* Burns @ms of this thread's CPU time in the enclosing function. A macro, so that the samples
 * belong to that function even where inlined frames are shown.
 */
#define SPIN(ms)                                      \
  do                                                  \
    FOR_CPU_MS (ms)                                   \
      for (int spin_i = 0; spin_i < 300000; spin_i++) \
        __asm__ volatile("");                         \
  while (0)
