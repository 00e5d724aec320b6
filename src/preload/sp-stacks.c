/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Tells the recorder the stacks of allocations, each only once. */

#include "sp-stacks.h"

#include <errno.h>
#include <string.h>

#include "sp-guards.h"
#include "sp-loader.h"
#include "sp-runtimes.h"

/* A thread uses only these slots until its ring has grown, so that quiet threads stay small. */
#define FEW_SLOTS 2048
#define BUSY_SPAN (512 * 1024)

static inline uint64_t
hash_stack (const uint64_t *addresses, int n, uint32_t generation)
{
  /* Two independent hashes run in parallel, which is faster than one chain in which each
   * multiplication waits for the one before it.
   */
  uint64_t even = generation, odd = n;

  for (int i = 0; i < n; i += 2)
    {
      even = (even ^ (even >> 29) ^ addresses[i]) * UINT64_C (0x9e3779b97f4a7c15);
      odd =
          (odd ^ (odd >> 29) ^ (i + 1 < n ? addresses[i + 1] : 0)) * UINT64_C (0xc2b2ae3d27d4eb4f);
    }

  return ((even ^ (even >> 32)) * UINT64_C (0x165667b19e3779f9) + odd) | 1;
}

/* A walk that ends outside all libraries has lost its way in generated code. */
static __attribute__ ((noinline)) bool
is_truncated (const uint64_t *addresses, size_t n)
{
  return n == 0 || n == SP_RING_MAX_STACK_DEPTH || sp_is_generated_code (addresses[n - 1]);
}

static inline uint64_t
get_slot (const SpRingClient *client, uint64_t hash)
{
  return hash >> 40 & (client->span >= BUSY_SPAN ? SP_RING_STACK_SLOTS - 1 : FEW_SLOTS - 1);
}

/* Writes the first @n of the thread's addresses. @question is nullable. */
static bool
write_stack (SpRingClient *client,
             uint64_t slot_and_flags,
             const SpStackQuestion *question,
             size_t n)
{
  const uint64_t *addresses = ((SpThreadStacks *) client->extra)->addresses;
  size_t first = question != NULL ? SP_QUESTION_WORDS : 0, size = 8 * (2 + first + n);
  uint64_t *record = sp_ring_client_reserve (client, size);

  if (record == NULL)
    return false;

  record[0] = sp_ring_now () << SP_RECORD_TYPE_BITS | SP_RECORD_STACK;
  record[1] = slot_and_flags | (is_truncated (addresses, n) ? SP_STACK_TRUNCATED : 0) | (first + n);
  if (question != NULL)
    memcpy (record + 2, question, sizeof *question);
  memcpy (record + 2 + first, addresses, 8 * n);
  sp_ring_client_commit (client, record, size);
  return true;
}

/* Has the recorder read the stack of @caller. Returns @hash with the guards of its answer mixed in,
 * or 0 if the answer cannot be recognized again.
 */
static uint64_t
ask (SpRingClient *client, SpFrame caller, size_t n, uint64_t hash)
{
  SpThreadStacks *thread = (SpThreadStacks *) client->extra;
  SpRingHeader *header = client->header;
  SpStackQuestion question = { ++thread->n_questions,
                               header->birth,
                               sp_loader_count_objects (),
                               caller.sp,
                               caller.fp,
                               (uintptr_t) __builtin_thread_pointer () };

  __atomic_store_n (&header->question, question.number, __ATOMIC_SEQ_CST);
  if (write_stack (client, SP_STACK_QUESTION, &question, n))
    sp_ring_client_wait_until_read (client);
  __atomic_store_n (&header->question, 0, __ATOMIC_SEQ_CST);
  thread->heartbeat = __atomic_load_n (&header->heartbeat, __ATOMIC_RELAXED);

  if (__atomic_load_n (&header->answered, __ATOMIC_ACQUIRE) != question.number ||
      header->n_guards > SP_RING_MAX_GUARDS)
    return 0;

  return sp_guards_learn (&thread->room, hash, header->guards, header->n_guards);
}

/* A recorder that has left a question open is stopped or dead, until it reads the ring again. */
static bool
is_recorder_away (const SpRingClient *client)
{
  const SpThreadStacks *thread = (const SpThreadStacks *) client->extra;

  return __atomic_load_n (&client->header->answered, __ATOMIC_RELAXED) != thread->n_questions &&
         __atomic_load_n (&client->header->heartbeat, __ATOMIC_RELAXED) == thread->heartbeat;
}

/* Native frames do not tell which of a runtime's functions are running, so the guards are part of
 * the hash. They are addresses in this very stack, so the stack pointer is too.
 */
static __attribute__ ((noinline)) uint64_t
send_with_runtime (SpRingClient *client, SpFrame caller, size_t n, uint64_t native)
{
  SpThreadStacks *thread = (SpThreadStacks *) client->extra;
  uint64_t start = sp_guards_mix (native, caller.sp);
  int saved = errno;
  uint64_t hash = sp_guards_follow (&thread->room, start);
  uint64_t slot = get_slot (client, hash);

  if (thread->slots[slot] != hash)
    {
      bool needs_answer = sp_runtimes_are_in (thread->addresses, n);

      if (needs_answer && !is_recorder_away (client))
        {
          hash = ask (client, caller, n, start);
          slot = get_slot (client, hash);
          thread->slots[slot] =
              write_stack (client, slot << 32 | SP_STACK_AS_ANSWERED, NULL, 0) ? hash : 0;
        }
      else
        thread->slots[slot] = write_stack (client, slot << 32, NULL, n) && !needs_answer ? hash : 0;
    }

  errno = saved;
  return slot;
}

uint64_t
sp_stacks_send (SpRingClient *client, SpFrame caller)
{
  SpThreadStacks *thread = (SpThreadStacks *) client->extra;
  size_t n = sp_unwind (&thread->room, caller, thread->addresses, SP_RING_MAX_STACK_DEPTH);
  uint64_t hash = hash_stack (thread->addresses, (int) n, client->stamp);
  uint64_t slot = get_slot (client, hash);

  if (SP_RING_UNLIKELY (__atomic_load_n (&sp_has_runtime, __ATOMIC_RELAXED)))
    return send_with_runtime (client, caller, n, hash);

  if (SP_RING_UNLIKELY (thread->slots[slot] != hash) && write_stack (client, slot << 32, NULL, n))
    thread->slots[slot] = hash;

  return slot;
}
