/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

/* Records each call of the malloc family, and forwards it to the allocator that the program would
 * otherwise use.
 */

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "sp-backtrace.h"
#include "sp-preload.h"

/* The frames of sp_backtrace()'s caller and of the hook. */
#define OWN_FRAMES 2

/* The recorder keeps a ring's stacks in numbered slots. The client's extra words hold the hash of
 * the stack in each slot, so that a stack is not sent again while it is there.
 */
const SpRingUser sp_ring_user = { SP_RING_HEAP, 8 * SP_RING_STACK_SLOTS,
                                  sp_preload_announce_thread };

static struct
{
  void *(*malloc) (size_t);
  void *(*calloc) (size_t, size_t);
  void *(*realloc) (void *, size_t);
  void *(*memalign) (size_t, size_t);
  void *(*aligned_alloc) (size_t, size_t);
  int (*posix_memalign) (void **, size_t, size_t);
  void *(*valloc) (size_t);
  void *(*pvalloc) (size_t);
  void (*free) (void *);
} next;

static bool has_next;

/* Set while this thread is inside a hook. Allocations that the real allocator or the unwinder makes
 * then are not recorded.
 */
static __thread bool inside;

/* dlsym() allocates while it looks up the real allocator. Those requests are served from here. */
static _Alignas(16) char early_heap[4096];
static size_t early_used;

static void *
allocate_early (size_t size)
{
  size_t offset = size <= sizeof early_heap
                      ? __atomic_fetch_add (&early_used, (size + 16) & ~15ul, __ATOMIC_RELAXED)
                      : sizeof early_heap;

  return offset < sizeof early_heap && size < sizeof early_heap - offset ? early_heap + offset
                                                                         : NULL;
}

static bool
is_early (const void *pointer)
{
  return (uintptr_t) pointer - (uintptr_t) early_heap < sizeof early_heap;
}

/* Returns false if it is called from inside its own call of dlsym(). */
static bool
find_allocator (void)
{
  if (inside)
    return false;

  inside = true;
#define FIND(name) next.name = sp_preload_find_next (#name, NULL)
  FIND (malloc);
  FIND (calloc);
  FIND (realloc);
  FIND (memalign);
  FIND (aligned_alloc);
  FIND (posix_memalign);
  FIND (valloc);
  FIND (pvalloc);
  FIND (free);
  __atomic_store_n (&has_next, true, __ATOMIC_RELEASE);
  inside = false;
  return true;
}

static inline bool
has_allocator (void)
{
  return !SP_RING_UNLIKELY (!__atomic_load_n (&has_next, __ATOMIC_ACQUIRE)) || find_allocator ();
}

/* Returns whether this call is to be recorded. If so, the caller must call end_call(). */
static inline bool
begin_call (void)
{
  if (inside || sp_ring_is_off ())
    return false;

  inside = true;
  return true;
}

static inline void
write_free (SpRingClient *client, uint64_t now, void *pointer)
{
  sp_ring_client_write (client, SP_RECORD_FREE, now, (uint64_t[]){ (uintptr_t) pointer }, 1);
}

static inline uint64_t
hash_stack (void *const *frames, int n_frames, uint32_t generation)
{
  /* Two independent hashes run in parallel, which is faster than one chain in which each
   * multiplication waits for the one before it.
   */
  uint64_t even = generation, odd = n_frames;

  for (int i = 0; i < n_frames; i += 2)
    {
      even = (even ^ (even >> 29) ^ (uintptr_t) frames[i]) * UINT64_C (0x9e3779b97f4a7c15);
      odd = (odd ^ (odd >> 29) ^ (i + 1 < n_frames ? (uintptr_t) frames[i + 1] : 0)) *
            UINT64_C (0xc2b2ae3d27d4eb4f);
    }

  return ((even ^ (even >> 32)) * UINT64_C (0x165667b19e3779f9) + odd) | 1;
}

static inline uint64_t
get_slot (uint64_t hash)
{
  return (hash >> 40) % SP_RING_STACK_SLOTS;
}

/* Records the allocation, if there was one, and ends the call. */
static __attribute__ ((noinline)) void
end_call (void *pointer, size_t size)
{
  SpRingClient *client = pointer != NULL ? sp_preload_get_client () : NULL;

  if (client != NULL)
    {
      void *frames[OWN_FRAMES + SP_RING_MAX_STACK_DEPTH];
      int saved = errno;
      int n_frames = sp_backtrace (frames, OWN_FRAMES + SP_RING_MAX_STACK_DEPTH) - OWN_FRAMES;
      uint64_t hash = hash_stack (frames + OWN_FRAMES, n_frames, client->stamp);
      uint64_t slot, now;

      /* Once a library has been unloaded, the fast unwinder may be wrong, so a stack that is not in
       * its slot is unwound again the slow way. The hash of a wrong stack is never stored, so such
       * a stack takes this path every time.
       */
      if (SP_RING_UNLIKELY (client->stamp != SP_PRELOAD_FIRST_GENERATION) &&
          client->extra[get_slot (hash)] != hash)
        {
          n_frames =
              sp_backtrace_afresh (frames, OWN_FRAMES + SP_RING_MAX_STACK_DEPTH, client->stamp) -
              OWN_FRAMES;
          hash = hash_stack (frames + OWN_FRAMES, n_frames, client->stamp);
        }

      /* Another thread may just have freed this address. Reading the time after unwinding puts this
       * allocation well after that free.
       */
      now = sp_ring_now ();
      slot = get_slot (hash);

      if (SP_RING_UNLIKELY (client->extra[slot] != hash))
        {
          size_t n = n_frames > 0 ? n_frames : 0;
          uint64_t *record = sp_ring_client_reserve (client, 8 * (2 + n));

          if (record != NULL)
            {
              record[0] = now << SP_RECORD_TYPE_BITS | SP_RECORD_STACK;
              record[1] = slot << 32 | (n == SP_RING_MAX_STACK_DEPTH) << 16 | n;
              for (size_t i = 0; i < n; i++)
                record[2 + i] = (uintptr_t) frames[OWN_FRAMES + i];
              sp_ring_client_commit (client, record, 8 * (2 + n));
              client->extra[slot] = hash;
            }
        }

      sp_ring_client_write (client, SP_RECORD_ALLOCATE, now,
                            (uint64_t[]){ (uintptr_t) pointer, size, slot }, 3);
      errno = saved;
    }

  inside = false;
}

/* The body of a hook that allocates @size bytes by making @call to the real allocator. */
#define ALLOCATE(call, size)          \
  do                                  \
    {                                 \
      void *result;                   \
      if (!has_allocator ())          \
        return allocate_early (size); \
      if (!begin_call ())             \
        return next.call;             \
      result = next.call;             \
      end_call (result, size);        \
      return result;                  \
    }                                 \
  while (0)

SP_PRELOAD_EXPORT void *
malloc (size_t size)
{
  ALLOCATE (malloc (size), size);
}

SP_PRELOAD_EXPORT void *
calloc (size_t nmemb, size_t size)
{
  ALLOCATE (calloc (nmemb, size), nmemb * size);
}

SP_PRELOAD_EXPORT void *
memalign (size_t alignment, size_t size)
{
  ALLOCATE (memalign (alignment, size), size);
}

SP_PRELOAD_EXPORT void *
aligned_alloc (size_t alignment, size_t size)
{
  ALLOCATE (aligned_alloc (alignment, size), size);
}

SP_PRELOAD_EXPORT void *
valloc (size_t size)
{
  ALLOCATE (valloc (size), size);
}

SP_PRELOAD_EXPORT void *
pvalloc (size_t size)
{
  ALLOCATE (pvalloc (size), size);
}

SP_PRELOAD_EXPORT int
posix_memalign (void **memptr, size_t alignment, size_t size)
{
  int code;

  if (!has_allocator ())
    return ENOMEM;
  if (!begin_call ())
    return next.posix_memalign (memptr, alignment, size);

  code = next.posix_memalign (memptr, alignment, size);
  end_call (code == 0 ? *memptr : NULL, size);
  return code;
}

static void *
move_early (void *pointer, size_t size)
{
  size_t left = early_heap + sizeof early_heap - (char *) pointer;
  void *moved = malloc (size);

  return moved != NULL ? memcpy (moved, pointer, size < left ? size : left) : NULL;
}

/* reallocarray() needs no hook of its own, because it calls realloc(). */
SP_PRELOAD_EXPORT void *
realloc (void *ptr, size_t size)
{
  SpRingClient *client;
  uint64_t before;
  void *result;

  if (is_early (ptr))
    return move_early (ptr, size);
  if (!has_allocator ())
    return allocate_early (size);
  if (!begin_call ())
    return next.realloc (ptr, size);

  /* Take the time of the free before the call. Once the old block is free, another thread may
   * allocate it, and that allocation must be recorded as later.
   */
  client = sp_ring_client_get ();
  before = sp_ring_now ();
  result = next.realloc (ptr, size);
  if (client != NULL && ptr != NULL && (result != NULL || size == 0))
    write_free (client, before, ptr);
  end_call (result, size);
  return result;
}

SP_PRELOAD_EXPORT void
free (void *ptr)
{
  SpRingClient *client;

  if (ptr == NULL || is_early (ptr) || !has_allocator ())
    return;

  if (!inside && (client = sp_ring_client_get ()) != NULL)
    write_free (client, sp_ring_now (), ptr);
  next.free (ptr);
}

/* The C and C++ libraries keep buffers until the process exits, which would be reported as leaks.
 * These functions free them, but are safe to call only when no other thread is running.
 */
static void
release_runtimes (int status, void *unused)
{
  static const char *const names[] = { "_ZN9__gnu_cxx9__freeresEv", "__libc_freeres" };
  struct stat tasks;

  if (sp_ring_is_off () || stat ("/proc/self/task", &tasks) != 0 || tasks.st_nlink != 3)
    return;

  for (size_t i = 0; i < sizeof names / sizeof names[0]; i++)
    {
      void (*release) (void);

      inside = true;
      release = sp_preload_find_next (names[i], NULL);
      inside = false;
      if (release != NULL)
        release ();
    }
}

static __attribute__ ((constructor)) void
set_up (void)
{
  sp_ring_look_for_recorder ();

  /* Exit handlers run in reverse order, so this one runs after the program's own handlers and after
   * all destructors.
   */
  on_exit (release_runtimes, NULL);
}
