/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-2.0-or-later */

#pragma once

#include <linux/types.h>

/* What the recorder and its program in the kernel know of Go's runtime. */

/* The start of Go's structure `g`, which describes a goroutine or a thread's own stack. */
typedef struct
{
  __u64 stack_low;
  __u64 stack_high;
  __u64 unused[4];
  __u64 thread; /* an `m`, which begins with the `g` of its own stack */
  __u64 saved_sp;
} SpGoroutine;

/* The current `g` is one of the thread's variables, and the goroutine is a field of its `m`. The
 * places of both depend on the version and on the linker.
 */
#define SP_GO_MAX_THREAD_VARIABLES 64
#define SP_GO_MAX_THREAD_FIELDS 48

/* On a thread's own stack, the frame of runtime.cgocallback has the stack pointer of the callback
 * before it, or of the thread's start.
 */
#define SP_GO_EARLIER_SP(is_arm) ((is_arm) ? 16 : 0)

/* Go only guesses at the top of a stack that C has made. */
#define SP_GO_MIN_CALLER_SIZE (32 * 1024)
