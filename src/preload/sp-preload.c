/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

#include <unistd.h>

#include "sp-preload.h"
#include "sp-unwind.h"

uint32_t sp_preload_generation = 1;

void
sp_preload_announce_thread (void)
{
  uint64_t tid = gettid () == getpid () ? 0 : gettid ();

  sp_ring_client_write (sp_ring_client, SP_RECORD_THREAD, sp_ring_now (), &tid, 1);
}

void
sp_preload_note_unload (void)
{
  sp_unwind_forget ();
  __atomic_add_fetch (&sp_preload_generation, 2, __ATOMIC_RELAXED);
}
