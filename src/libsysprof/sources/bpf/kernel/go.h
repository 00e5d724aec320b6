/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-2.0-or-later */

#pragma once

#include "runtimes/go/sp-go-layout.h"
#include "stack.h"

/* Finds the stacks that runtimes/go/sp-go.c reads of a stopped thread, in the same way. */

typedef struct
{
  __u64 sp;
  __u64 thread_pointer;
  __u64 x28;

  SpGoroutine current;
  SpGoroutine own; /* the thread's stack */
  __u64 own_address;
  SpGoroutine suspended;

  Stack goroutine;
  Stack callers; /* the C code that has called Go back */
  bool is_suspended;
} GoThread;

static __always_inline bool
read_goroutine (__u64 address, SpGoroutine *goroutine)
{
  return address != 0 && address % 8 == 0 &&
         bpf_probe_read_user (goroutine, sizeof *goroutine, (const void *) address) == 0 &&
         goroutine->stack_low < goroutine->stack_high && goroutine->thread != 0;
}

static __always_inline bool
holds (const SpGoroutine *goroutine, __u64 sp)
{
  return sp >= goroutine->stack_low && sp < goroutine->stack_high;
}

static __always_inline Stack
bound (__u64 sp, __u64 end)
{
  return (Stack){ sp, end - sp < SP_BPF_MAX_STACK_SIZE ? end : sp + SP_BPF_MAX_STACK_SIZE };
}

VERIFIED_ONCE
try_variable (GoThread *go, __u64 index)
{
  if (go == NULL)
    return false;

  if (!read_goroutine (!IS_ARM      ? peek (go->thread_pointer - 8 * (index + 1), 8)
                       : index == 0 ? go->x28
                                    : peek (go->thread_pointer + 8 * index, 8),
                       &go->current))
    return false;

  go->own_address = peek (go->current.thread, 8);
  return read_goroutine (go->own_address, &go->own) && go->own.thread == go->current.thread;
}

VERIFIED_ONCE
try_field (GoThread *go, __u64 index)
{
  __u64 address;

  if (go == NULL)
    return false;

  address = peek (go->own.thread + 8 * index, 8);
  return address != go->own_address && read_goroutine (address, &go->suspended) &&
         go->suspended.thread == go->own.thread && holds (&go->suspended, go->suspended.saved_sp);
}

VERIFIED_ONCE
find_current (GoThread *go)
{
  for (__u64 i = 0; i < SP_GO_MAX_THREAD_VARIABLES; i++)
    if (try_variable (go, i))
      return true;

  return false;
}

VERIFIED_ONCE
find_suspended (GoThread *go)
{
  for (__u64 i = 1; i < SP_GO_MAX_THREAD_FIELDS; i++)
    if (try_field (go, i))
      return true;

  return false;
}

/* Sets the last three fields from the first three. */
VERIFIED_ONCE
find_go_stacks (GoThread *go)
{
  __u64 saved_sp, least_end;

  if (go == NULL || !find_current (go))
    return 0;

  saved_sp = go->own.saved_sp;
  least_end = saved_sp + SP_GO_MIN_CALLER_SIZE;
  if (peek (saved_sp + SP_GO_EARLIER_SP (IS_ARM), 8) - saved_sp <= SP_BPF_MAX_STACK_SIZE)
    go->callers = bound (saved_sp, go->own.stack_high > least_end ? go->own.stack_high : least_end);

  if (go->current.stack_low != go->own.stack_low && holds (&go->current, go->sp))
    {
      if (go->callers.sp != 0)
        go->goroutine = bound (go->sp, go->current.stack_high);
    }
  else if (go->current.stack_low != go->own.stack_low && holds (&go->own, go->sp))
    go->goroutine = bound (go->current.stack_low, go->current.stack_high);
  else if ((go->is_suspended = find_suspended (go)))
    go->goroutine = bound (go->suspended.saved_sp, go->suspended.stack_high);

  return 0;
}
