/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

#include "sp-hook.h"

#include "sp-patch.h"

#define N_HOOKS 512

static SpHook hooks[N_HOOKS];

/* An export's hook needs an address of its own, so each has a function that knows its index. */
#define DEFINE_STUB(index)                                                                        \
  static uintptr_t stub_##index (uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, \
                                 uintptr_t f)                                                     \
  {                                                                                               \
    SpCall call = { { a, b, c, d, e, f }, 0, SP_CALLER_FRAME () };                                \
    hooks[index].handle (&hooks[index], &call);                                                   \
    return call.result;                                                                           \
  }
#define LIST_STUB(index) stub_##index,

/* clang-format off */
#define OCTAL_1(X, n) X (n##0) X (n##1) X (n##2) X (n##3) X (n##4) X (n##5) X (n##6) X (n##7)
#define OCTAL_2(X, n) OCTAL_1 (X, n##0) OCTAL_1 (X, n##1) OCTAL_1 (X, n##2) OCTAL_1 (X, n##3) \
                      OCTAL_1 (X, n##4) OCTAL_1 (X, n##5) OCTAL_1 (X, n##6) OCTAL_1 (X, n##7)
#define EACH_STUB(X) OCTAL_2 (X, 00) OCTAL_2 (X, 01) OCTAL_2 (X, 02) OCTAL_2 (X, 03)

EACH_STUB (DEFINE_STUB)
static const SpFunction stubs[] = { EACH_STUB (LIST_STUB) };
/* clang-format on */

/* The hooks after these are for entries. */
#define N_STUBS (sizeof stubs / sizeof stubs[0])

void
sp_hook_run (SpCall *call, size_t index)
{
  hooks[index].handle (&hooks[index], call);
}

/* The hook of @address among those from @first up to @end, else a free one, else NULL. */
static SpHook *
find_hook (uintptr_t address, size_t first, size_t end)
{
  SpHook *unused = NULL;

  for (SpHook *hook = &hooks[first]; hook < &hooks[end]; hook++)
    if (hook->handle == NULL)
      unused = unused != NULL ? unused : hook;
    else if (hook->address == address)
      return hook;

  return unused;
}

bool
sp_hook_export (const SpObject *object, const SpSymbol *symbol, SpHandler handle, const void *data)
{
  SpHook *hook = find_hook (symbol->address, 0, N_STUBS);

  if (hook == NULL)
    return false;
  if (hook->handle == NULL)
    *hook = (SpHook){ handle, data, (SpFunction) symbol->address, symbol->address, object->map };

  return sp_object_store (object, (uintptr_t *) &symbol->export->st_value,
                          (uintptr_t) stubs[hook - hooks] - object->map->l_addr);
}

static uintptr_t
find_stub (uintptr_t address)
{
  const SpHook *hook = find_hook (address, 0, N_STUBS);

  return hook != NULL && hook->handle != NULL ? (uintptr_t) stubs[hook - hooks] : address;
}

/* Looking for the addresses themselves also finds those that the loader keeps for its own use, and
 * the program's pointers to these functions.
 */
bool
sp_hook_imports (const SpObject *object)
{
  uintptr_t low = UINTPTR_MAX, high = 0;

  for (const SpHook *hook = hooks; hook < hooks + N_STUBS; hook++)
    if (hook->handle != NULL)
      {
        low = hook->address < low ? hook->address : low;
        high = hook->address > high ? hook->address : high;
      }

  return high == 0 || sp_object_replace_words (object, low, high, find_stub);
}

bool
sp_hook_entry (const SpObject *object,
               const SpSymbol *symbol,
               bool may_be_running,
               SpHandler handle,
               const void *data)
{
  SpHook *hook = find_hook (symbol->address, N_STUBS, N_HOOKS);

  if (hook == NULL || hook->handle != NULL)
    return hook != NULL;

  *hook = (SpHook){ handle, data, NULL, symbol->address, object->map };
  if (!sp_patch_function (symbol->address, symbol->size, may_be_running, hook - hooks,
                          (void **) &hook->original))
    hook->handle = NULL;

  return hook->handle != NULL;
}

SpFunction
sp_hook_find_original (const struct link_map *owner, const void *data)
{
  for (const SpHook *hook = hooks; hook < hooks + N_HOOKS; hook++)
    if (hook->handle != NULL && hook->owner == owner && hook->data == data)
      return hook->original;

  return NULL;
}

void
sp_hook_forget (const struct link_map *owner)
{
  for (SpHook *hook = hooks; hook < hooks + N_HOOKS; hook++)
    if (hook->owner == owner)
      *hook = (SpHook){ 0 };
}
