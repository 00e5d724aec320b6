/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sp-guards.h"

#include "collector/sp-ring-protocol-private.h"

#define TABLE_BITS 18
#define N_NODES (1u << TABLE_BITS)
#define MAX_USED (N_NODES / 4 * 3)
#define MAX_PROBES 64

/* Threads write without a lock. A node that is half written matches no hash, because @check is the
 * hash XOR the guard.
 */
typedef struct
{
  uint64_t check; /* 0 if the node is unused */
  uint64_t guard; /* 0 where the guards end */
} Node;

static Node nodes[N_NODES];
static unsigned n_used;

/* Returns the node of @hash and sets @guard, or else returns where it belongs and clears @guard. */
static inline Node *
find_node (uint64_t hash, uint64_t *guard)
{
  Node *node = NULL;

  for (unsigned i = 0; i < MAX_PROBES; i++)
    {
      uint64_t check;

      node = &nodes[((hash >> (64 - TABLE_BITS)) + i) % N_NODES];
      if ((check = __atomic_load_n (&node->check, __ATOMIC_RELAXED)) == 0)
        break;
      if ((check ^ (*guard = __atomic_load_n (&node->guard, __ATOMIC_RELAXED))) == hash)
        return node;
    }

  *guard = 0;
  return node;
}

static inline uint64_t
mix_guard (SpUnwindRoom *room, uint64_t hash, uint64_t guard)
{
  uintptr_t start = ((guard & ~SP_GUARD_MAY_BE_FREED) >> SP_GUARD_WORDS) * 8;

  hash = sp_guards_mix (hash, guard);
  for (unsigned mask = (uint16_t) guard; mask != 0; mask &= mask - 1)
    {
      uintptr_t address = start + (uintptr_t) 8 * __builtin_ctz (mask), word = 0;

      if (!(guard & SP_GUARD_MAY_BE_FREED) || sp_is_readable (address))
        sp_unwind_read_word (room, address, &word);
      hash = sp_guards_mix (hash, word);
    }

  return hash;
}

uint64_t
sp_guards_follow (SpUnwindRoom *room, uint64_t hash)
{
  uint64_t guard;

  for (unsigned i = 0; i < SP_RING_MAX_GUARDS && (find_node (hash, &guard), guard != 0); i++)
    hash = mix_guard (room, hash, guard);

  return hash;
}

static void
set_guard (uint64_t hash, uint64_t guard)
{
  uint64_t before;
  Node *node = find_node (hash, &before);

  if (before == guard)
    return;

  __atomic_add_fetch (&n_used, before == 0, __ATOMIC_RELAXED);
  __atomic_store_n (&node->guard, guard, __ATOMIC_RELAXED);
  __atomic_store_n (&node->check, hash ^ guard, __ATOMIC_RELAXED);
}

uint64_t
sp_guards_learn (SpUnwindRoom *room, uint64_t hash, const uint64_t *guards, size_t n_guards)
{
  if (__atomic_load_n (&n_used, __ATOMIC_RELAXED) > MAX_USED)
    {
      __atomic_store_n (&n_used, 0, __ATOMIC_RELAXED);
      for (unsigned i = 0; i < N_NODES; i++)
        __atomic_store_n (&nodes[i].check, 0, __ATOMIC_RELAXED);
    }

  for (size_t i = 0; i < n_guards; i++)
    {
      set_guard (hash, guards[i]);
      hash = mix_guard (room, hash, guards[i]);
    }

  set_guard (hash, 0);
  return hash;
}
