/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

#include "sp-exit.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sp-objects.h"
#include "sp-preload.h"

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): they are the C library's
 */
extern int __cxa_thread_atexit_impl (void (*destructor) (void *), void *object, void *library);
extern char __dso_handle;
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static bool runs_last;
static bool has_events;
static bool has_waited;

typedef struct
{
  const char *library;
  const char *name;
  void (*function) (void);
} Wanted;

static void
check_symbol (const SpSymbol *symbol, void *data)
{
  Wanted *wanted = data;

  if (strcmp (symbol->name, wanted->name) == 0)
    wanted->function = (void (*) (void)) symbol->address;
}

static void
check_object (const SpObject *object, void *data)
{
  Wanted *wanted = data;

  if (wanted->function == NULL && sp_object_is_named (object, wanted->library))
    sp_object_foreach_export (object, check_symbol, wanted);
}

/* Unlike dlsym(), this allocates nothing, and finds a library that only a plug-in has loaded. */
static void
call_export (const char *library, const char *name)
{
  Wanted wanted = { library, name };

  sp_objects_foreach (check_object, &wanted);
  if (wanted.function != NULL)
    wanted.function ();
}

static bool
is_alone (void)
{
  struct stat tasks;

  return stat ("/proc/self/task", &tasks) == 0 && tasks.st_nlink == 3;
}

/* The recorder searches the stack from @top upwards. A signal handler could move pointers
 * meanwhile. */
static __attribute__ ((noinline)) void
wait_for_search (void *volatile *top)
{
  SpRingClient *client = has_events ? sp_ring_client_get () : NULL;
  sigset_t all, before;

  if (client == NULL)
    return;

  sigfillset (&all);
  pthread_sigmask (SIG_SETMASK, &all, &before);
  sp_ring_client_write (client, SP_RECORD_EXIT, sp_ring_now (), (uint64_t[]){ (uintptr_t) top }, 1);
  sp_ring_client_wait_until_read (client);
  pthread_sigmask (SIG_SETMASK, &before, NULL);
}

static __attribute__ ((noinline)) void
offer_search (void)
{
  void *volatile top = __builtin_thread_pointer ();

  /* This puts the registers that callers may have pointers in on the stack. */
  __builtin_unwind_init ();
  wait_for_search (&top);
  has_waited = true;
}

static void
on_program_exit (int status, void *unused)
{
  bool may_release = !sp_ring_is_off () && runs_last && is_alone ();

  /* The C and C++ libraries keep buffers until the process exits, which would be reported as leaks.
   * These functions free them, but are safe to call only when nothing else is going to run.
   */
  if (may_release)
    {
      call_export ("libstdc++.so", "_ZN9__gnu_cxx9__freeresEv");
      call_export ("libc.so", "__libc_freeres");
    }

  if (may_release || !has_waited)
    offer_search ();
}

/* Waiting after the exit handlers would give other threads time to use what those have destroyed.
 */
static void
on_exit_begun (void *unused)
{
  if (!sp_ring_is_off () && !is_alone ())
    offer_search ();
}

void
sp_exit_watch (bool is_starting)
{
  runs_last = is_starting;
  on_exit (on_program_exit, NULL);
}

/* exit() begins with the destructors of its thread's variables. */
void
sp_exit_note_thread (void)
{
  if (!has_events && runs_last && gettid () == getpid ())
    __cxa_thread_atexit_impl (on_exit_begun, NULL, &__dso_handle);
  has_events = true;
}
