/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

#pragma once

#include "collector/sp-ring-client-private.h"

#define SP_PRELOAD_EXPORT __attribute__ ((visibility ("default")))

/* Changes whenever a library is unloaded. Never 0. */
extern __attribute__ ((visibility ("hidden"))) uint32_t sp_preload_generation;

/* Says that a library was unloaded. */
void sp_preload_note_unload (void);

/* Writes SP_RECORD_THREAD. */
void sp_preload_announce_thread (void);

/* Returns this thread's ring, or NULL. If a library was unloaded since the thread's last record,
 * writes SP_RECORD_UNLOAD first.
 */
static inline SpRingClient *
sp_preload_get_client (void)
{
  SpRingClient *client = sp_ring_client_get ();
  uint32_t generation = __atomic_load_n (&sp_preload_generation, __ATOMIC_RELAXED);

  if (client != NULL && SP_RING_UNLIKELY (client->stamp != generation))
    {
      client->stamp = generation;
      sp_ring_client_write (client, SP_RECORD_UNLOAD, sp_ring_now (), (uint64_t[]){ 0 }, 1);
    }

  return client;
}
