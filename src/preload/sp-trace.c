/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

/* The hooks of -finstrument-functions. They only record each entry and exit, and the recorder
 * rebuilds the call stack from those. This file also intercepts the ways of leaving a function that
 * skip the exit hook, such as longjmp() and exceptions.
 */

#include <dlfcn.h>
#include <setjmp.h>
#include <stdlib.h>
#include <unistd.h>

#include "sp-exec.h"
#include "sp-preload.h"
#include "sp-unwind.h"

/* The stack pointer of the calling function, as it will be when this one has returned. */
#define CALLER_STACK() ((uintptr_t) __builtin_dwarf_cfa ())

#define WORDS(...) (uint64_t[]){ __VA_ARGS__ }, sizeof ((uint64_t[]){ __VA_ARGS__ }) / 8

/* Two events whose stack pointers are nearer than this are taken to be on one stack. */
#define NEAR_BYTES 2048
#define N_PLACES 128

/* Where on which stack a thread has had an event. */
typedef struct
{
  uintptr_t ip;
  uintptr_t sp;
  uintptr_t root;
} Place;

/* What each thread has in its ring's client. */
typedef struct
{
  uintptr_t last_sp;
  uintptr_t root;
  bool is_unwinding;
  Place places[N_PLACES];
  SpUnwindRoom room;
} Thread;

static void begin_thread (void);

const SpRingUser sp_ring_user = { SP_RING_CALLS, sizeof (Thread), begin_thread };

static pthread_key_t thread_end;
static bool has_thread_end;
static __thread uint64_t fork_token;

/* Finds the definition of @name that code at @caller (nullable) would use without our override. */
static void *
find_next (const char *name, const void *caller)
{
  void *symbol = dlsym (RTLD_NEXT, name);
  void *library;
  Dl_info info;

  /* The library that defines the symbol may be a dependency of a plug-in that was loaded with
   * RTLD_LOCAL. Then it is found only through the caller's own handle.
   */
  if (symbol == NULL && caller != NULL && dladdr (caller, &info) != 0 &&
      (library = dlopen (info.dli_fname, RTLD_LAZY | RTLD_NOLOAD)) != NULL)
    {
      symbol = dlsym (library, name);
      ((int (*) (void *)) dlsym (RTLD_NEXT, "dlclose")) (library);
    }

  return symbol;
}

SP_PRELOAD_EXPORT int
dlclose (void *handle)
{
  static int (*next) (void *);
  int result;

  if (next == NULL)
    next = find_next ("dlclose", NULL);

  result = next (handle);
  sp_preload_note_unload ();
  return result;
}

static __attribute__ ((noinline)) void
find_stack (SpRingClient *client, uintptr_t ip, uintptr_t sp, uintptr_t fp)
{
  Thread *thread = (Thread *) client->extra;
  Place *place = &thread->places[(sp * UINT64_C (0x9e3779b97f4a7c15) >> 40 ^ ip) % N_PLACES];

  if (thread->is_unwinding)
    return;

  thread->is_unwinding = true;
  SP_RING_BARRIER ();
  if (place->ip != ip || place->sp != sp)
    *place = (Place){ ip, sp, sp_unwind_find_root (&thread->room, (SpFrame){ ip, sp, fp }) };

  if (place->root != thread->root)
    sp_ring_client_write (client, SP_RECORD_SWITCH, sp_ring_now (), WORDS (place->root));
  thread->root = place->root;
  SP_RING_BARRIER ();
  thread->is_unwinding = false;
}

/* Tells the recorder if the thread has moved to another stack, by whatever means. */
static inline void
follow_stack (SpRingClient *client, SpFrame caller)
{
  Thread *thread = (Thread *) client->extra;

  if (SP_RING_UNLIKELY (caller.sp - thread->last_sp + NEAR_BYTES > 2 * (uintptr_t) NEAR_BYTES))
    find_stack (client, caller.ip, caller.sp, caller.fp);
  thread->last_sp = caller.sp;
}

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
  Thread *thread = (Thread *) sp_ring_client->extra;

  thread->last_sp = thread->root = 0;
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

  if (client == NULL)
    return;

  follow_stack (client, SP_CALLER_FRAME ());
  sp_ring_client_write (client, SP_RECORD_ENTER, sp_ring_now (),
                        WORDS ((uintptr_t) function, CALLER_STACK ()));
}

void
__cyg_profile_func_exit (void *function, void *call_site)
{
  SpRingClient *client = sp_ring_client_get ();

  if (client == NULL)
    return;

  follow_stack (client, SP_CALLER_FRAME ());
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
  if (next == NULL && (next = global = find_next ("__cxa_begin_catch", NULL)) == NULL)
    next = find_next ("__cxa_begin_catch", __builtin_return_address (0));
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
      next_##name = find_next (#name, NULL);                                                 \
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
  next_longjmp = find_next ("longjmp", NULL);
  next__longjmp = find_next ("_longjmp", NULL);
  next_siglongjmp = find_next ("siglongjmp", NULL);
  next___longjmp_chk = find_next ("__longjmp_chk", NULL);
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
set_up (int argc, char **argv, char **environment)
{
  sp_unwind_set_up ();
  sp_exec_follow (environment);
  find_jumps ();
  has_thread_end = pthread_key_create (&thread_end, end_thread) == 0;
  pthread_atfork (before_fork, NULL, NULL);
}
