/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "sp-unwind.h"

/* Recognizes a stack that the recorder has read before, with no knowledge of the runtime.
 *
 * With each stack, the recorder lists the words of memory that it depended on, in the order in
 * which one led to the next. These are the guards. The hash of all words so far selects the next
 * guard, so a thread reads only addresses that the same values have led to before. All threads
 * share what is learned. Both functions may change errno.
 */

/* Never 0. */
static inline uint64_t
sp_guards_mix (uint64_t hash, uint64_t word)
{
  hash = (hash ^ word) * UINT64_C (0x9e3779b97f4a7c15);
  return (hash ^ hash >> 29) * UINT64_C (0xc2b2ae3d27d4eb4f) | 1;
}

/* Mixes the words of guards into @hash, as long as a next one is known. */
uint64_t sp_guards_follow (SpUnwindRoom *room, uint64_t hash);

/* Makes @guards those that follow @hash, and returns what sp_guards_follow() now gives. */
uint64_t
sp_guards_learn (SpUnwindRoom *room, uint64_t hash, const uint64_t *guards, size_t n_guards);
