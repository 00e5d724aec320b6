/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

#pragma once

#include <libunwind.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <ucontext.h>

/* The registers of a function that has called another. */
typedef struct
{
  uintptr_t ip;
  uintptr_t sp;
  uintptr_t fp;
} SpFrame;

/* The frame that has called the function in which this stands. */
#define SP_CALLER_FRAME()                                                                   \
  ((SpFrame){ (uintptr_t) __builtin_return_address (0), (uintptr_t) __builtin_dwarf_cfa (), \
              *(uintptr_t *) __builtin_frame_address (0) })

#define SP_N_RECENT_RULES 128
#define SP_PAGE_BITS 12

typedef struct
{
  uintptr_t ip;
  uint64_t rule;
} SpRecentRule;

/* What one thread needs for unwinding, and cannot keep on a stack that may be tiny. It begins as
 * zeroes, and most of it is never touched.
 */
typedef struct
{
  uintptr_t readable_pages[512];
  SpRecentRule recent[SP_N_RECENT_RULES];
  unsigned generation;
  ucontext_t program;
  ucontext_t aside;
  unw_context_t registers;
  _Alignas(16) char stack[128 * 1024];
} SpUnwindRoom;

/* Call once, before the others. */
void sp_unwind_set_up (void);

/* Says that code was unloaded, so that other code may come to have its addresses. */
void sp_unwind_forget (void);

/* Stores up to @capacity return addresses, from that of @frame outwards, and returns their number.
 * Must not be interrupted by another use of @room. Keeps errno.
 */
int sp_unwind (SpUnwindRoom *room, SpFrame frame, uint64_t *addresses, int capacity);

/* The stack pointer of the outermost frame, which tells one coroutine's stack from another's. */
uintptr_t sp_unwind_find_root (SpUnwindRoom *room, SpFrame frame);

/* Tests @address without touching it. May change errno. */
bool sp_is_readable (uintptr_t address);

/* Whether @return_address lies outside all libraries. */
bool sp_is_generated_code (uintptr_t return_address);

/* Makes generated code the end of each stack. Its frames are the recorder's to read. */
void sp_unwind_stop_at_generated_code (void);

/* Tests only the pages that @room has not seen lately. May change errno. */
static inline bool
sp_unwind_read_word (SpUnwindRoom *room, uintptr_t address, uintptr_t *value)
{
  uintptr_t page = address >> SP_PAGE_BITS;
  uintptr_t *known = &room->readable_pages[page % (sizeof room->readable_pages / sizeof page)];

  if (__builtin_expect (*known != page + 1 || address % sizeof *value != 0, 0))
    {
      if (!sp_is_readable (address))
        return false;
      *known = page + 1;
    }

  memcpy (value, (const void *) address, sizeof *value);
  return true;
}
