/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

/* Records each call of an allocator, and passes it on. */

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
#include "sp-stacks.h"

static void begin_thread (void);

const SpRingUser sp_ring_user = { SP_RING_HEAP, sizeof (SpThreadStacks), begin_thread };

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
  slot = sp_stacks_send (client, call->caller);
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
