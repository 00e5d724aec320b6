/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-2.0-or-later */

#pragma once

#include "stack.h"

/* Offsets in Go's structure `g`, as in runtimes/go/sp-go.c. */
#define G_STACK_LOW 0
#define G_STACK_HIGH 8
#define G_THREAD 48
#define G_SAVED_SP 56

#define MAX_THREAD_FIELDS 48

/* If @g is that of a thread's own stack, on which Go's runtime works for a goroutine, returns the
 * stack of that goroutine.
 */
static __always_inline Stack
find_suspended_goroutine (__u64 g, __u64 sp)
{
  __u64 thread = peek (g + G_THREAD, 8);

  if (thread == 0 || peek (thread, 8) != g)
    return (Stack){ 0 };

  for (__u64 i = 1; i < MAX_THREAD_FIELDS; i++)
    {
      __u64 other = peek (thread + 8 * i, 8), low, size, saved_sp;

      if (other == 0 || other == g || peek (other + G_THREAD, 8) != thread)
        continue;

      low = peek (other + G_STACK_LOW, 8);
      size = peek (other + G_STACK_HIGH, 8) - low;
      saved_sp = peek (other + G_SAVED_SP, 8);
      if (saved_sp - low < size && sp - low >= size && size <= SP_BPF_MAX_STACK_SIZE)
        return (Stack){ saved_sp, low + size };
    }

  return (Stack){ 0 };
}
