/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

#pragma once

#include <libunwind.h>
#include <stdbool.h>
#include <stdint.h>

extern __attribute__ ((visibility ("hidden"))) bool sp_backtrace_is_prepared;

void sp_backtrace_prepare (void);

/* unw_backtrace(), made safe for any program. It adds no frame, and may change errno. */
static inline __attribute__ ((always_inline)) int
sp_backtrace (void **frames, int capacity)
{
  if (__builtin_expect (!__atomic_load_n (&sp_backtrace_is_prepared, __ATOMIC_ACQUIRE), 0))
    sp_backtrace_prepare ();

  return unw_backtrace (frames, capacity);
}

/* Like sp_backtrace(), but correct in code that was loaded where an unloaded library used to be,
 * and many times slower. sp_backtrace() caches the frame size of each address for ever, so it
 * unwinds such code wrongly. Pass sp_preload_generation as @generation.
 */
__attribute__ ((noinline)) int
sp_backtrace_afresh (void **frames, int capacity, uint32_t generation);
