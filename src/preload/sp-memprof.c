/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

/* Records each call of an allocator, and passes it on. */

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "collector/sp-ring-link-private.h"
#include "sp-allocators.h"
#include "sp-exec.h"
#include "sp-exit.h"
#include "sp-loader.h"
#include "sp-preload.h"

/* A thread uses only these slots until its ring has grown, so that quiet threads stay small. */
#define FEW_SLOTS 2048
#define BUSY_SPAN (512 * 1024)

/* What each thread has in its ring's client. */
typedef struct
{
  uint64_t addresses[SP_RING_MAX_STACK_DEPTH];
  /* The recorder keeps a ring's stacks in numbered slots. This is the hash of the stack in each, so
   * that a stack is not sent again while it is there.
   */
  uint64_t slots[SP_RING_STACK_SLOTS];
  SpUnwindRoom room;
} Thread;

static void begin_thread (void);

const SpRingUser sp_ring_user = { SP_RING_HEAP, sizeof (Thread), begin_thread };

/* Set while this thread is inside a hook. What an allocator or we ourselves allocate then is not
 * recorded.
 */
static __thread bool inside;

static void
begin_thread (void)
{
  sp_preload_announce_thread ();
  sp_exit_note_thread ();
  if (sp_loader_has_missed ())
    sp_ring_link_report (SP_RING_PROBLEM_ALLOCATOR);
}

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
  struct dl_find_object object;

  return n == 0 || n == SP_RING_MAX_STACK_DEPTH ||
         _dl_find_object ((void *) (uintptr_t) (addresses[n - 1] - 1), &object) != 0;
}

/* Returns the slot in which the recorder has the stack of @call. */
static inline uint64_t
send_stack (SpRingClient *client, const SpCall *call)
{
  Thread *thread = (Thread *) client->extra;
  size_t n = sp_unwind (&thread->room, call->caller, thread->addresses, SP_RING_MAX_STACK_DEPTH);
  uint64_t hash = hash_stack (thread->addresses, (int) n, client->stamp);
  uint64_t slot =
      hash >> 40 & (client->span >= BUSY_SPAN ? SP_RING_STACK_SLOTS - 1 : FEW_SLOTS - 1);
  uint64_t *record;

  if (SP_RING_UNLIKELY (thread->slots[slot] != hash) &&
      (record = sp_ring_client_reserve (client, 8 * (2 + n))) != NULL)
    {
      record[0] = sp_ring_now () << SP_RECORD_TYPE_BITS | SP_RECORD_STACK;
      record[1] = slot << 32 | is_truncated (thread->addresses, n) << 16 | n;
      memcpy (record + 2, thread->addresses, 8 * n);
      sp_ring_client_commit (client, record, 8 * (2 + n));
      thread->slots[slot] = hash;
    }

  return slot;
}

static inline void
write_allocation (SpRecordType type, const SpCall *call, uintptr_t pointer, size_t size)
{
  SpRingClient *client = pointer != 0 ? sp_preload_get_client () : NULL;
  uint64_t slot;

  if (client == NULL)
    return;

  /* Another thread may just have freed this address. Reading the time after unwinding puts this
   * allocation well after that free.
   */
  slot = send_stack (client, call);
  sp_ring_client_write (client, type, sp_ring_now (), (uint64_t[]){ pointer, size, slot }, 3);
}

/* The time must be from before the call. Once the memory is free, another thread may get it, and
 * that must be recorded as later.
 */
static inline void
write_free (uint64_t before, uintptr_t pointer)
{
  SpRingClient *client = pointer != 0 ? sp_ring_client_get () : NULL;

  if (client != NULL)
    sp_ring_client_write (client, SP_RECORD_FREE, before, (uint64_t[]){ pointer }, 1);
}

static size_t
round_to_pages (size_t size)
{
  return (size + getpagesize () - 1) & -(size_t) getpagesize ();
}

static void
write_unmapping (uint64_t before, uintptr_t address, size_t size)
{
  SpRingClient *client = sp_ring_client_get ();

  if (client != NULL)
    sp_ring_client_write (client, SP_RECORD_UNMAP, before,
                          (uint64_t[]){ address, round_to_pages (size) }, 2);
}

/* Mappings that cannot be written, or for which no memory is reserved, only set addresses aside. */
static bool
is_own_memory (int protection, int flags)
{
  return (protection & PROT_WRITE) && (flags & MAP_ANONYMOUS) && !(flags & MAP_NORESERVE);
}

static __attribute__ ((noinline)) void
handle_mapping (const SpHook *hook, SpCall *call, SpAction action)
{
  const uintptr_t *arguments = call->arguments;
  uint64_t before = sp_ring_now ();

  call->result = sp_hook_call_original (hook, call);
  if (action == SP_ACTION_UNMAP ? (int) call->result != 0 : (void *) call->result == MAP_FAILED)
    return;

  if (action == SP_ACTION_MAP && is_own_memory ((int) arguments[2], (int) arguments[3]))
    write_allocation (SP_RECORD_MAP, call, call->result, round_to_pages (arguments[1]));
  else if (action == SP_ACTION_MAP && (arguments[3] & MAP_FIXED))
    write_unmapping (before, call->result, arguments[1]);
  else if (action == SP_ACTION_UNMAP)
    write_unmapping (before, arguments[0], arguments[1]);
  else if (action == SP_ACTION_REMAP)
    {
      write_unmapping (before, arguments[0], arguments[1]);
      write_allocation (SP_RECORD_MAP, call, call->result,
                        round_to_pages (arguments[2]) | SP_RECORD_IS_REMAP);
    }
}

static inline size_t
get_size (const SpAllocatorFunction *function, const SpCall *call)
{
  size_t size = call->arguments[function->size - 1];

  if (function->count != 0 &&
      __builtin_mul_overflow (size, call->arguments[function->count - 1], &size))
    return SIZE_MAX;

  return size;
}

/* Set once a heap may have given out an address other than the start of its block. */
static bool has_aligned_in_heap;

static bool
free_visited_block (const void *heap, const void *area, void *block, size_t size, void *unused)
{
  write_free (sp_ring_now (), (uintptr_t) block);
  return true;
}

static __attribute__ ((noinline)) void
handle_heap_destruction (const SpHook *hook, SpCall *call)
{
  SpFunction visit = sp_allocators_find_heap_visitor (hook);

  if (visit != NULL && call->arguments[0] != 0)
    visit (call->arguments[0], true, (uintptr_t) free_visited_block, 0, 0, 0);
  if (visit == NULL || __atomic_exchange_n (&has_aligned_in_heap, false, __ATOMIC_RELAXED))
    sp_ring_link_report (SP_RING_PROBLEM_ALLOCATOR);
  sp_hook_call_original (hook, call);
}

static __attribute__ ((noinline)) void
handle_rare_call (const SpHook *hook, SpCall *call)
{
  const SpAllocatorFunction *function = hook->data;
  size_t size = function->size != 0 ? get_size (function, call) : 0;
  uintptr_t first = call->arguments[function->block];
  uint64_t before = sp_ring_now ();
  uintptr_t result = call->result = sp_hook_call_original (hook, call);

  if (function->action == SP_ACTION_REALLOCATE && (result != 0 || size == 0))
    {
      write_free (before, first);
      write_allocation (SP_RECORD_ALLOCATE, call, result, size);
    }
  else if (function->action == SP_ACTION_RESIZE && result >= size)
    {
      write_free (before, first);
      write_allocation (SP_RECORD_ALLOCATE, call, first, size);
    }
  else if (function->action == SP_ACTION_ALLOCATE_TO && (int) result == 0)
    write_allocation (SP_RECORD_ALLOCATE, call, *(uintptr_t *) first, size);
  else if (function->action == SP_ACTION_ALIGN_IN_HEAP)
    {
      __atomic_store_n (&has_aligned_in_heap, true, __ATOMIC_RELAXED);
      write_allocation (SP_RECORD_ALLOCATE, call, result, size);
    }
  else if (function->action == SP_ACTION_DUPLICATE && result != 0)
    write_allocation (SP_RECORD_ALLOCATE, call, result, strlen ((const char *) result) + 1);
}

static __attribute__ ((noinline)) void
follow_loader (void)
{
  bool had_missed = sp_loader_has_missed ();
  int saved = errno;

  if (sp_loader_catch_up ())
    sp_preload_note_unload ();
  if (sp_loader_has_missed () && !had_missed)
    sp_ring_link_report (SP_RING_PROBLEM_ALLOCATOR);
  errno = saved;
}

static inline void
restore_inside (const bool *before)
{
  inside = *before;
}

static void
handle_call (const SpHook *hook, SpCall *call)
{
  /* `new` may throw. */
  __attribute__ ((cleanup (restore_inside))) bool was_inside = inside;
  const SpAllocatorFunction *function = hook->data;
  bool is_recorded = !was_inside && !sp_code_range_has (&sp_libunwind_code, call->caller.ip);

  /* The program's own visitor may allocate. */
  if (SP_RING_UNLIKELY (function->action == SP_ACTION_VISIT_HEAP))
    {
      call->result = sp_hook_call_original (hook, call);
      return;
    }

  inside = true;

  /* This goes on while nobody records, since a recorder may attach again. */
  if (is_recorded && SP_RING_UNLIKELY (sp_code_range_has (&sp_loader_code, call->caller.ip)))
    follow_loader ();
  is_recorded &= !sp_ring_is_off ();

  if (function->action == SP_ACTION_FREE)
    {
      if (is_recorded)
        write_free (sp_ring_now (), call->arguments[0]);
      sp_hook_call_original (hook, call);
    }
  else if (!is_recorded)
    call->result = sp_hook_call_original (hook, call);
  else if (function->action == SP_ACTION_ALLOCATE)
    {
      call->result = sp_hook_call_original (hook, call);
      write_allocation (SP_RECORD_ALLOCATE, call, call->result, get_size (function, call));
    }
  else if (function->action >= SP_ACTION_MAP)
    handle_mapping (hook, call, function->action);
  else if (function->action == SP_ACTION_DESTROY_HEAP)
    handle_heap_destruction (hook, call);
  else
    handle_rare_call (hook, call);
}

/* A recorder calls this once it has loaded the module into a running process. @value is what
 * SP_RING_VARIABLE would hold. Returns 0 or an errno, which is EBUSY if another is recording.
 */
SP_PRELOAD_EXPORT int sp_memprof_attach (const char *value);

int
sp_memprof_attach (const char *value)
{
  return sp_ring_link_replace (value);
}

/* The module is linked so that this runs before any other constructor, even the C library's. */
static __attribute__ ((constructor)) void
set_up (int argc, char **argv, char **environment)
{
  bool is_starting = environ == NULL && program_invocation_name[0] == 0;

  inside = true;
  sp_unwind_set_up ();
  sp_exit_watch (is_starting);
  if (is_starting)
    sp_exec_follow (environment);
  else
    sp_ring_link_open (NULL);

  sp_loader_watch (handle_call, !is_starting);
  inside = false;
}
