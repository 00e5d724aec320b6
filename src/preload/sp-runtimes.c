/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sp-runtimes.h"

#include <string.h>

#include "sp-loader.h"
#include "sp-unwind.h"

static struct
{
  const char *library;
  const char *symbol;
  bool generates_code;
  bool interprets; /* in its own binary */
  SpCodeRange code;
} runtimes[] = {
  { "libpython", "PyEval_EvalFrameEx", .interprets = true },
  { "libnode", "_ZN2v87Isolate5EnterEv", .generates_code = true, .interprets = true },
  { "libjvm", "JNI_CreateJavaVM", .generates_code = true },
};

#define N_RUNTIMES (sizeof runtimes / sizeof *runtimes)

bool sp_has_runtime;
static bool has_generated_code;

static void
check_symbol (const SpSymbol *symbol, void *data)
{
  const SpObject *object = data;

  for (size_t i = 0; i < N_RUNTIMES; i++)
    if (strcmp (symbol->name, runtimes[i].symbol) == 0)
      {
        if (runtimes[i].interprets)
          runtimes[i].code = (SpCodeRange){ object->map->l_addr,
                                            sp_object_get_end (object) - object->map->l_addr };
        if (runtimes[i].generates_code)
          {
            __atomic_store_n (&has_generated_code, true, __ATOMIC_RELAXED);
            sp_unwind_stop_at_generated_code ();
          }
        __atomic_store_n (&sp_has_runtime, true, __ATOMIC_RELEASE);
      }
}

void
sp_runtimes_check_object (const SpObject *object)
{
  bool may_have_one = object->is_program;

  for (size_t i = 0; i < N_RUNTIMES; i++)
    may_have_one |= sp_object_is_named (object, runtimes[i].library);

  if (may_have_one)
    sp_object_foreach_export (object, check_symbol, (void *) object);
}

bool
sp_runtimes_are_in (const uint64_t *addresses, size_t n_addresses)
{
  for (size_t i = 0; i < n_addresses; i++)
    for (size_t j = 0; j < N_RUNTIMES; j++)
      if (sp_code_range_has (&runtimes[j].code, addresses[i]))
        return true;

  return n_addresses > 0 && __atomic_load_n (&has_generated_code, __ATOMIC_RELAXED) &&
         sp_is_generated_code (addresses[n_addresses - 1]);
}
