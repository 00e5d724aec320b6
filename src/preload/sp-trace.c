/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

/* The hooks of -finstrument-functions. They only record each entry and exit, and the recorder
 * rebuilds the call stack from those. This file also intercepts the ways of leaving a function that
 * skip the exit hook, such as longjmp() and exceptions.
 */

#include <setjmp.h>
#include <stdlib.h>
#include <unistd.h>

#include "sp-preload.h"

/* The stack pointer of the calling function, as it will be when this one has returned. */
#define CALLER_STACK() ((uintptr_t) __builtin_dwarf_cfa ())

#define WORDS(...) (uint64_t[]){ __VA_ARGS__ }, sizeof ((uint64_t[]){ __VA_ARGS__ }) / 8

static void begin_thread (void);

const SpRingUser sp_ring_user = { SP_RING_CALLS, 0, begin_thread };

static pthread_key_t thread_end;
static bool has_thread_end;
static __thread uint64_t fork_token;

/* Records an event other than an entry or exit, if this thread already has a ring. */
static void
note (SpRecordType type, uint64_t value)
{
  SpRingClient *client = sp_ring_client != NULL ? sp_ring_client_get () : NULL;

  if (client != NULL)
    sp_ring_client_write (client, type, sp_ring_now (), &value, 1);
}

static void
begin_thread (void)
{
  sp_preload_announce_thread ();
  if (fork_token != 0)
    note (SP_RECORD_INHERIT, fork_token);
  if (has_thread_end)
    pthread_setspecific (thread_end, &thread_end);
}

static void
end_thread (void *unused)
{
  note (SP_RECORD_JUMP, UINT64_MAX);
}

static void
before_fork (void)
{
  uint64_t token = sp_ring_read_nanoseconds () ^ (uint64_t) gettid () << 40;

  note (SP_RECORD_FORK, token);
  fork_token = sp_ring_client != NULL ? token : 0;
}

SP_PRELOAD_EXPORT void __cyg_profile_func_enter (void *function, void *call_site);
SP_PRELOAD_EXPORT void __cyg_profile_func_exit (void *function, void *call_site);
SP_PRELOAD_EXPORT void *__cxa_begin_catch (void *exception);

void
__cyg_profile_func_enter (void *function, void *call_site)
{
  SpRingClient *client = sp_preload_get_client ();

  if (client != NULL)
    sp_ring_client_write (client, SP_RECORD_ENTER, sp_ring_now (),
                          WORDS ((uintptr_t) function, CALLER_STACK ()));
}

void
__cyg_profile_func_exit (void *function, void *call_site)
{
  SpRingClient *client = sp_ring_client_get ();

  if (client != NULL)
    sp_ring_client_write (client, SP_RECORD_LEAVE, sp_ring_now (), WORDS ((uintptr_t) function));
}

/* Code compiled by clang does not call the exit hook when an exception unwinds a function, so the
 * catch is recorded instead.
 */
void *
__cxa_begin_catch (void *exception)
{
  static void *(*global) (void *);
  void *(*next) (void *) = global;

  /* Only a global definition is cached. One that a plug-in loaded may be unloaded before the next
   * call.
   */
  if (next == NULL && (next = global = sp_preload_find_next ("__cxa_begin_catch", NULL)) == NULL)
    next = sp_preload_find_next ("__cxa_begin_catch", __builtin_return_address (0));
  if (next == NULL)
    abort ();

  note (SP_RECORD_CATCH, CALLER_STACK ());
  return next (exception);
}

#if defined(__GLIBC__) && defined(__x86_64__)

/* glibc stores the stack pointer in word 6, xored with the thread's guard and rotated by 17. */
static uint64_t
get_jump_target (struct __jmp_buf_tag *buffer)
{
  uint64_t stored = buffer->__jmpbuf[6], guard;

  __asm__("mov %%fs:0x30, %0" : "=r"(guard));
  return (stored >> 17 | stored << 47) ^ guard;
}

#define DEFINE_JUMP(name)                                                                    \
  static void (*next_##name) (struct __jmp_buf_tag *, int);                                  \
  SP_PRELOAD_EXPORT void sp_##name (struct __jmp_buf_tag *buffer, int value) __asm__(#name); \
  void sp_##name (struct __jmp_buf_tag *buffer, int value)                                   \
  {                                                                                          \
    if (next_##name == NULL)                                                                 \
      next_##name = sp_preload_find_next (#name, NULL);                                      \
    note (SP_RECORD_JUMP, get_jump_target (buffer));                                         \
    next_##name (buffer, value);                                                             \
  }

DEFINE_JUMP (longjmp)
DEFINE_JUMP (_longjmp)
DEFINE_JUMP (siglongjmp)
DEFINE_JUMP (__longjmp_chk)

/* Looks up the real functions at start-up, because a signal handler may call longjmp() and must not
 * call dlsym().
 */
static void
find_jumps (void)
{
  next_longjmp = sp_preload_find_next ("longjmp", NULL);
  next__longjmp = sp_preload_find_next ("_longjmp", NULL);
  next_siglongjmp = sp_preload_find_next ("siglongjmp", NULL);
  next___longjmp_chk = sp_preload_find_next ("__longjmp_chk", NULL);
}

#else

/* Here longjmp() is not intercepted. The functions that it leaves are taken to end when the
 * function that it jumps to returns.
 */
static void
find_jumps (void)
{
}

#endif

static __attribute__ ((constructor)) void
set_up (void)
{
  sp_ring_look_for_recorder ();
  find_jumps ();
  has_thread_end = pthread_key_create (&thread_end, end_thread) == 0;
  pthread_atfork (before_fork, NULL, NULL);
}
