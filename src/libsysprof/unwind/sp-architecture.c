/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "unwind/sp-architecture-private.h"

#include <elf.h>

#include "unwind/sp-unwinder-private.h"

const SpArchitecture *
sp_architecture_find (guint16 machine)
{
  if (machine == EM_X86_64)
    return &sp_architecture_x86_64;

  if (machine == EM_386)
    return &sp_architecture_i386;

  return machine == EM_AARCH64 ? &sp_architecture_aarch64 : NULL;
}

guint16
sp_machine_get_host (void)
{
#if defined(__x86_64__)
  return EM_X86_64;
#elif defined(__AARCH64EL__)
  return EM_AARCH64;
#else
  return EM_NONE;
#endif
}

guint16
sp_machine_from_name (const char *name)
{
  if (g_strcmp0 (name, "x86_64") == 0)
    return EM_X86_64;

  return g_strcmp0 (name, "aarch64") == 0 || g_strcmp0 (name, "arm64") == 0 ? EM_AARCH64 : EM_NONE;
}

guint64
sp_machine_get_register_mask (guint16 machine)
{
  const SpArchitecture *architecture = sp_architecture_find (machine);
  guint64 mask;

  if (architecture == NULL)
    return 0;

  /* Ask for all general registers: hand-written assembly may base its CFA on any of them, and
   * vfork() keeps its return address in one.
   */
  mask = G_GUINT64_CONSTANT (1) << architecture->perf_pc;
  for (guint i = 0; i < architecture->n_registers; i++)
    mask |= G_GUINT64_CONSTANT (1) << architecture->perf_numbers[i];

  return mask;
}
