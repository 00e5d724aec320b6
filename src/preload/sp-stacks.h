/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "sp-preload.h"
#include "sp-unwind.h"

/* What each thread has in its ring's client. */
typedef struct
{
  uint64_t addresses[SP_RING_MAX_STACK_DEPTH];
  /* The recorder keeps a ring's stacks in numbered slots. This is the hash of the stack in each, so
   * that a stack is not sent again while it is there.
   */
  uint64_t slots[SP_RING_STACK_SLOTS];
  uint32_t n_questions;
  uint32_t heartbeat; /* the ring's, after the last question */
  SpUnwindRoom room;
} SpThreadStacks;

/* Returns the slot in which the recorder has the stack of @caller. Keeps errno. */
uint64_t sp_stacks_send (SpRingClient *client, SpFrame caller);
