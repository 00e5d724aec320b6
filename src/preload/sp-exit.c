/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

#include "sp-exit.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "sp-objects.h"
#include "sp-preload.h"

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

/* The C and C++ libraries keep buffers until the process exits, which would be reported as leaks.
 * These functions free them, but are safe to call only when no other thread is running.
 */
static void
release_runtimes (void)
{
  struct stat tasks;

  if (stat ("/proc/self/task", &tasks) != 0 || tasks.st_nlink != 3)
    return;

  call_export ("libstdc++.so", "_ZN9__gnu_cxx9__freeresEv");
  call_export ("libc.so", "__libc_freeres");
}

static void
on_program_exit (int status, void *unused)
{
  SpRingClient *client;

  if (sp_ring_is_off ())
    return;

  release_runtimes ();

  /* This puts the registers that callers may have pointers in on the stack. */
  __builtin_unwind_init ();
  if (sp_ring_client == NULL || (client = sp_ring_client_get ()) == NULL)
    return;

  sp_ring_client_write (client, SP_RECORD_EXIT, sp_ring_now (), (uint64_t[]){ (uintptr_t) &client },
                        1);
  sp_ring_client_wait_until_read (client);
}

void
sp_exit_watch (void)
{
  on_exit (on_program_exit, NULL);
}
