/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

#include <unistd.h>

#include "sp-preload.h"
#include "sp-unwind.h"

uint32_t sp_preload_generation = 1;

/* A recorder outside the pid namespace can find out a thread's id only while the thread lives. */
void
sp_preload_announce_thread (void)
{
  static uint64_t shares_ids; /* the process and the recorder that are known to */
  uint64_t pid = getpid (), tid = gettid () == getpid () ? 0 : gettid ();
  uint64_t pair = pid << 32 | sp_ring_client->epoch;

  sp_ring_client_write (sp_ring_client, SP_RECORD_THREAD, sp_ring_now (), &tid, 1);
  if (tid == 0 || __atomic_load_n (&shares_ids, __ATOMIC_RELAXED) == pair)
    return;

  sp_ring_client_wait_until_read (sp_ring_client);
  if (__atomic_load_n (&sp_ring_client->header->shares_ids, __ATOMIC_RELAXED))
    __atomic_store_n (&shares_ids, pair, __ATOMIC_RELAXED);
}

void
sp_preload_note_unload (void)
{
  sp_unwind_forget ();
  __atomic_add_fetch (&sp_preload_generation, 2, __ATOMIC_RELAXED);
}
