/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-2.0-or-later */

#pragma once

#include "output.h"

/* The kernel's context for a signal handler is looked for this far up the handler's stack. */
#define MAX_HANDLER_SIZE (32 * 1024)
#define MIN_PAGE_SIZE 4096

#define FPSIMD_MAGIC 0x46508001
#define UC_FP_XSTATE 1
#define UC_ALL_FLAGS 7

typedef struct
{
  __u64 sp;
  __u64 end;
} Stack;

static __always_inline __u64
get_size (Stack stack)
{
  return stack.end - stack.sp;
}

typedef struct
{
  SpBpfHeader header;
  __u64 next;
  __u64 end;
} Copy;

ARRAY (copies, BPF_MAP_TYPE_PERCPU_ARRAY, Copy, 1);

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

ARRAY (last_stacks, BPF_MAP_TYPE_ARRAY, Stack, N_THREADS);

/* The search fails while the mappings are locked, by another thread or still by the last search.
 * The stack is then taken to end where it did before.
 */
static __always_inline Stack
find_stack (void *task, __u64 sp)
{
  Stack *last = bpf_map_lookup_elem (&last_stacks, &(__u32){ get_thread_slot () });
  Stack stack = { sp, sp };

  if (last == NULL)
    return stack;

  if (bpf_find_vma (task, sp, take_end, &stack, 0) == 0)
    *last = stack;
  else if (last->end - sp <= SP_BPF_MAX_STACK_SIZE)
    stack.end = last->end;

  if (stack.end - sp > SP_BPF_MAX_STACK_SIZE)
    stack.end = sp + SP_BPF_MAX_STACK_SIZE;
  return stack;
}

/* Whether the kernel has written the ucontext_t whose stack_t is at @at. On x86-64 that has certain
 * flags, and on aarch64 the floating-point registers follow the others.
 */
static __always_inline bool
has_signature (__u64 at, __u64 saved_sp_offset)
{
  return IS_ARM ? peek (at + saved_sp_offset + 32, 4) == FPSIMD_MAGIC
                : (peek (at - 16, 8) | UC_FP_XSTATE) == UC_ALL_FLAGS;
}

/* Whether a stack_t at @at describes the stack that it lies on. */
VERIFIED_ONCE
try_context (Search *search, __u64 at)
{
  __u64 base = peek (at, 8), size = peek (at + 16, 8), sp;

  if (search == NULL || at - base >= size || size > SP_BPF_MAX_STACK_SIZE ||
      !has_signature (at, search->saved_sp_offset) ||
      (sp = peek (at + search->saved_sp_offset, 8)) - base < size)
    return false;

  search->interrupted_sp = sp;
  search->end = base + size;
  return true;
}

VERIFIED_ONCE
try_words (Search *search, __u64 start)
{
  __u64 words[16];

  if (search == NULL || bpf_probe_read_user (words, sizeof words, (const void *) start) != 0)
    return STOP;

  for (int i = 0; i < 16; i++)
    if (search->sp - words[i] < SP_BPF_MAX_STACK_SIZE && try_context (search, start + 8ULL * i))
      return STOP;

  return GO_ON;
}

static long
search_words (__u64 index, Search *search)
{
  return try_words (search, (search->sp & ~7ULL) + (__u64) (__u32) index * 128) ? STOP : GO_ON;
}

/* If @sp is in a signal handler's own stack, returns that, and moves @sp to the interrupted one. */
static __always_inline Stack
leave_handler_stack (__u64 *sp, __u64 saved_sp_offset)
{
  Search search = { *sp, saved_sp_offset, *sp, *sp };

  bpf_loop (MAX_HANDLER_SIZE / 128, search_words, &search, 0);
  *sp = search.interrupted_sp;
  return (Stack){ search.sp, search.end };
}

static long
copy_block (__u64 index, Copy **data)
{
  Copy *copy = *data;
  BlockResult result = send_block (&copy->header, copy->header.kind, copy->next);

  copy->next = (copy->next | (result == BLOCK_ABSENT ? MIN_PAGE_SIZE : SP_BPF_BLOCK_SIZE) - 1) + 1;
  return result != BLOCK_LOST && copy->next < copy->end ? GO_ON : STOP;
}

VERIFIED_ONCE
send_stack (const SpBpfHeader *header, __u64 kind, __u64 sp, __u64 end)
{
  Copy *copy = bpf_map_lookup_elem (&copies, &(__u32){ 0 });

  if (header == NULL || copy == NULL || end <= sp)
    return 0;

  *copy = (Copy){ *header, sp & -(__u64) SP_BPF_BLOCK_SIZE, end };
  copy->header.kind = kind;
  copy->header.argument = end;
  bpf_loop (SP_BPF_MAX_STACK_SIZE / SP_BPF_BLOCK_SIZE + 1, copy_block, &(Copy *){ copy }, 0);
  return 0;
}
