/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

#include "sp-preload.h"

uint32_t sp_preload_generation = SP_PRELOAD_FIRST_GENERATION;

void *
sp_preload_find_next (const char *name, const void *caller)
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

void
sp_preload_announce_thread (void)
{
  uint64_t tid = gettid () == getpid () ? 0 : gettid ();

  sp_ring_client_write (sp_ring_client, SP_RECORD_THREAD, sp_ring_now (), &tid, 1);
}

SP_PRELOAD_EXPORT int
dlclose (void *handle)
{
  static int (*next) (void *);
  int result;

  if (next == NULL)
    next = sp_preload_find_next ("dlclose", NULL);

  result = next (handle);
  __atomic_add_fetch (&sp_preload_generation, 2, __ATOMIC_RELAXED);
  return result;
}
