/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Makes the function at @entry call sp_hook_run() with @index. Before that, sets @original to code
 * that does what the function did. The caller's registers are all kept but the result, because a
 * compiler may know which ones a function in the same file leaves alone. Each architecture has its
 * own file. Returns false, with the function unchanged, if it cannot be done safely.
 */
bool sp_patch_function (uintptr_t entry,
                        size_t size,
                        bool may_be_running,
                        size_t index,
                        void **original);

/* What those files share. */

#define SP_PATCH_SIZE 128

/* Returns SP_PATCH_SIZE bytes of executable memory within @reach of @address, or 0. */
uintptr_t sp_patch_allocate_near (uintptr_t address, uintptr_t reach);

/* Claims @size bytes of executable memory at exactly @address, if nothing is there. */
bool sp_patch_allocate_at (uintptr_t address, size_t size);

/* Whether @address is in memory from one of those two. */
bool sp_patch_owns (uintptr_t address);

/* Writes to code. What lies within one aligned word changes at once for all threads. */
bool sp_patch_write (uintptr_t address, const void *bytes, size_t size);
