/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

#include "sp-patch.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#define SEARCH_STEP (64 * 1024)
#define MAX_OWN_PAGES 512

static uintptr_t own_pages[MAX_OWN_PAGES];
static size_t n_own_pages;

static bool
map_page (uintptr_t page)
{
  size_t size = getauxval (AT_PAGESZ);
  void *memory = n_own_pages < MAX_OWN_PAGES && page >= SEARCH_STEP
                     ? mmap ((void *) page, size, PROT_READ | PROT_EXEC,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0)
                     : MAP_FAILED;

  if (memory == MAP_FAILED)
    return false;

  own_pages[n_own_pages++] = page;
  return true;
}

/* Whoever takes some of this memory fills it to the last byte with something other than zeroes. */
static bool
is_unused (uintptr_t address, size_t size)
{
  static const char zeroes[SP_PATCH_SIZE];

  return memcmp ((const void *) address, zeroes, size) == 0;
}

uintptr_t
sp_patch_allocate_near (uintptr_t address, uintptr_t reach)
{
  size_t page_size = getauxval (AT_PAGESZ);

  for (size_t i = 0; i < n_own_pages; i++)
    for (uintptr_t at = own_pages[i]; at < own_pages[i] + page_size; at += SP_PATCH_SIZE)
      if (at - address + reach < 2 * reach && is_unused (at, SP_PATCH_SIZE))
        return at;

  /* Below comes first, because a program's heap grows above it. */
  for (int sign = -1; sign <= 1; sign += 2)
    for (uintptr_t distance = SEARCH_STEP; distance < reach - SEARCH_STEP;
         distance += distance / 8 + SEARCH_STEP)
      {
        uintptr_t page = (address + sign * distance) & -page_size;

        if (map_page (page))
          return page;
      }

  return 0;
}

bool
sp_patch_owns (uintptr_t address)
{
  for (size_t i = 0; i < n_own_pages; i++)
    if (address - own_pages[i] < getauxval (AT_PAGESZ))
      return true;

  return false;
}

static bool
own_page (uintptr_t page)
{
  return sp_patch_owns (page) || map_page (page);
}

bool
sp_patch_allocate_at (uintptr_t address, size_t size)
{
  uintptr_t mask = -getauxval (AT_PAGESZ);

  return own_page (address & mask) && own_page ((address + size - 1) & mask) &&
         is_unused (address, size);
}

bool
sp_patch_write (uintptr_t address, const void *bytes, size_t size)
{
  uintptr_t page = address & -getauxval (AT_PAGESZ);
  uint64_t *word = (uint64_t *) (address & -sizeof *word);

  if (mprotect ((void *) page, address + size - page, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
    return false;

  if (address + size <= (uintptr_t) (word + 1))
    {
      uint64_t value = *word;

      memcpy ((char *) &value + address % sizeof value, bytes, size);
      __atomic_store_n (word, value, __ATOMIC_SEQ_CST);
    }
  else
    memcpy ((void *) address, bytes, size);

  __builtin___clear_cache ((char *) address, (char *) address + size);
  mprotect ((void *) page, address + size - page, PROT_READ | PROT_EXEC);
  return true;
}

#if !defined(__x86_64__) && !defined(__aarch64__)

bool
sp_patch_function (uintptr_t entry, size_t size, bool may_be_running, size_t index, void **original)
{
  return false;
}

#endif
