/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

#pragma once

#include "sp-objects.h"
#include "sp-unwind.h"

/* One call of a hooked function, whose arguments and result are integers or pointers. The thunks in
 * sp-patch-*.c know this layout.
 */
typedef struct
{
  uintptr_t arguments[6];
  uintptr_t result; /* leave it as it is for a function that has none */
  SpFrame caller;
} SpCall;

typedef uintptr_t (*SpFunction) (uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);

typedef struct SpHook SpHook;
typedef void (*SpHandler) (const SpHook *hook, SpCall *call);

struct SpHook
{
  SpHandler handle; /* NULL while the hook is not in use */
  const void *data;
  SpFunction original;
  uintptr_t address; /* of the function */
  const struct link_map *owner;
};

static inline uintptr_t
sp_hook_call_original (const SpHook *self, const SpCall *call)
{
  const uintptr_t *a = call->arguments;

  return self->original (a[0], a[1], a[2], a[3], a[4], a[5]);
}

/* Only one thread at a time may use the following. A function has one hook under all its names. */

/* Makes the loader give out the hook in place of @symbol, which must be an export of @object. */
bool
sp_hook_export (const SpObject *object, const SpSymbol *symbol, SpHandler handle, const void *data);

/* Gives @object the hooks of the exports that it had already been given. */
bool sp_hook_imports (const SpObject *object);

/* Rewrites the function's first instructions, which catches direct calls too. @may_be_running says
 * that a thread could be among them.
 */
bool sp_hook_entry (const SpObject *object,
                    const SpSymbol *symbol,
                    bool may_be_running,
                    SpHandler handle,
                    const void *data);

/* The function of @owner that was hooked with @data, or NULL. */
SpFunction sp_hook_find_original (const struct link_map *owner, const void *data);

/* Frees the hooks of an object that was unloaded. */
void sp_hook_forget (const struct link_map *owner);

/* For the thunks. */
void sp_hook_run (SpCall *call, size_t index);
