/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

#include "sp-backtrace.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PAGE_BITS 12
#define N_KNOWN_PAGES 8

bool sp_backtrace_is_prepared;

/* Tests @address without touching it. rt_sigprocmask() reads the new mask before it rejects the
 * invalid first argument, so it changes nothing, and fails with EFAULT if the address is
 * unreadable.
 */
static bool
is_readable (unw_word_t address)
{
  static __thread unw_word_t known[N_KNOWN_PAGES];
  unw_word_t page = address >> PAGE_BITS;

  if (page == 0)
    return false;

  if (known[page % N_KNOWN_PAGES] == page && address % sizeof address == 0)
    return true;

  if (syscall (SYS_rt_sigprocmask, -1, address, NULL, _NSIG / 8) != 0 && errno == EFAULT)
    return false;

  known[page % N_KNOWN_PAGES] = page;
  return true;
}

static int
access_memory (unw_addr_space_t space, unw_word_t address, unw_word_t *value, int writes, void *arg)
{
  if (writes)
    memcpy ((void *) address, value, sizeof *value);
  else if (is_readable (address))
    memcpy (value, (const void *) address, sizeof *value);
  else
    return -UNW_EINVAL;

  return 0;
}

/* Replaces libunwind's memory accessor, which tests an address by writing from it to a private
 * pipe. If the program closed that pipe's descriptors and reused the numbers, libunwind would read
 * and write the program's files.
 */
void
sp_backtrace_prepare (void)
{
  unw_get_accessors (unw_local_addr_space)->access_mem = access_memory;
  __atomic_store_n (&sp_backtrace_is_prepared, true, __ATOMIC_RELEASE);
}

int
sp_backtrace_afresh (void **frames, int capacity, uint32_t generation)
{
  static uint32_t flushed;
  unw_context_t context;
  unw_cursor_t cursor;
  unw_word_t address;
  int n = 0;

  if (__atomic_load_n (&flushed, __ATOMIC_ACQUIRE) != generation)
    {
      unw_flush_cache (unw_local_addr_space, 0, 0);
      __atomic_store_n (&flushed, generation, __ATOMIC_RELEASE);
    }

  if (unw_getcontext (&context) != 0 || unw_init_local (&cursor, &context) != 0)
    return 0;

  while (n < capacity && unw_step (&cursor) > 0 && unw_get_reg (&cursor, UNW_REG_IP, &address) == 0)
    frames[n++] = (void *) address;

  return n;
}
