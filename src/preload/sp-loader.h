/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

#pragma once

#include "sp-hook.h"

/* Keeps the allocators hooked while libraries come and go. */

typedef struct
{
  uintptr_t start;
  uintptr_t size;
} SpCodeRange;

/* Where the loader itself and libunwind are. */
extern __attribute__ ((visibility ("hidden"))) SpCodeRange sp_loader_code, sp_libunwind_code;

static inline bool
sp_code_range_has (const SpCodeRange *self, uintptr_t address)
{
  return address - self->start < self->size;
}

/* Hooks what is loaded now. Call it from a constructor, while nothing else can be loading. */
void sp_loader_watch (SpHandler handle, bool may_be_running);

/* Call it whenever the loader allocates or frees. It does so after it has mapped new libraries and
 * before it binds their symbols, and after it has unloaded one. Returns whether any was unloaded.
 */
bool sp_loader_catch_up (void);

/* Whether some allocator could not be hooked. */
bool sp_loader_has_missed (void);

/* How many objects have been loaded, including those that are gone again. */
uint64_t sp_loader_count_objects (void);
