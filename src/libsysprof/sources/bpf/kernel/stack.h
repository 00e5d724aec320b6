/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-2.0-or-later */

#pragma once

#include "output.h"

/* The kernel's context for a signal handler is looked for this far up the handler's stack. */
#define MAX_HANDLER_SIZE (32 * 1024)

typedef struct
{
  __u64 sp;
  __u64 end;
} Stack;

typedef struct
{
  SpBpfHeader *header;
  __u64 start;
} Copy;

typedef struct
{
  __u64 sp;
  __u64 saved_sp_offset;
  __u64 interrupted_sp;
  __u64 end;
} Search;

/* A struct vm_area_struct has always begun with its start and its end. */
static long
take_end (void *task, const __u64 *area, Stack *stack)
{
  bpf_probe_read_kernel (&stack->end, sizeof stack->end, area + 1);
  return 0;
}

static __always_inline Stack
find_stack (void *task, __u64 sp)
{
  Stack stack = { sp, sp };

  bpf_find_vma (task, sp, take_end, &stack, 0);
  if (stack.end - sp > SP_BPF_MAX_STACK_SIZE)
    stack.end = sp + SP_BPF_MAX_STACK_SIZE;
  return stack;
}

/* Looks for a stack_t that describes the stack which it lies on. */
static long
search_words (__u64 index, Search *search)
{
  __u64 words[16], start = (search->sp & ~7ULL) + (__u32) index * sizeof words, found = 0;

  bpf_probe_read_user (words, sizeof words, (const void *) start);
  for (int i = 0; i < 16; i++)
    found |= (__u64) (search->sp - words[i] < SP_BPF_MAX_STACK_SIZE) << i;

  for (int i = 0; found != 0 && i < 16; i++, found >>= 1)
    if (found & 1)
      {
        __u64 at = start + 8ULL * i, base = peek (at, 8), size = peek (at + 16, 8);
        __u64 sp = peek (at + search->saved_sp_offset, 8);

        if (at - base < size && size <= SP_BPF_MAX_STACK_SIZE && sp - base >= size)
          {
            search->interrupted_sp = sp;
            search->end = base + size;
            return STOP;
          }
      }

  return GO_ON;
}

/* If @stack is that of a signal handler, ends it there and returns the one that was interrupted. */
static __always_inline Stack
find_interrupted_stack (void *task, Stack *stack, __u64 saved_sp_offset)
{
  Search search = { stack->sp, saved_sp_offset };
  __u64 size = stack->end - stack->sp;

  bpf_loop ((size < MAX_HANDLER_SIZE ? size : MAX_HANDLER_SIZE) / 128, search_words, &search, 0);
  if (search.interrupted_sp == 0)
    return (Stack){ 0, 0 };

  stack->end = search.end;
  return find_stack (task, search.interrupted_sp);
}

static long
copy_block (__u64 index, Copy *copy)
{
  __u64 address = copy->start + (__u64) (__u32) index * SP_BPF_BLOCK_SIZE;

  return send_block (copy->header, SP_BPF_STACK_BLOCK, address) ? GO_ON : STOP;
}

static __always_inline void
send_stack (SpBpfHeader *header, Stack stack)
{
  Copy copy = { header, stack.sp & -(__u64) SP_BPF_BLOCK_SIZE };

  if (stack.end > stack.sp && send (header, SP_BPF_STACK, copy.start, 0))
    bpf_loop ((stack.end - copy.start + SP_BPF_BLOCK_SIZE - 1) / SP_BPF_BLOCK_SIZE, copy_block,
              &copy, 0);
}
