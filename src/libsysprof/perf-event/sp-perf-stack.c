/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "perf-event/sp-perf-stack-private.h"

#include <elf.h>
#include <errno.h>
#include <sysprof-capture.h>

#include "base/sp-cursor-private.h"
#include "unwind/sp-architecture-private.h"

/* The kernel stops at 127 frames, unless it has been told otherwise. */
#define USUAL_CHAIN 128

static void
read_registers (SpRegisters *registers, const SpPerfLayout *layout, const SpPerfSample *sample)
{
  const guint8 *next = sample->registers;

  registers->known = layout->register_mask & ~(G_MAXUINT64 << SP_N_REGISTERS);

  for (guint64 left = registers->known; left != 0; left &= left - 1, next += 8)
    memcpy (&registers->values[__builtin_ctzll (left)], next, 8);
}

static guint64
marker_for_mode (guint16 misc)
{
  switch (misc & PERF_RECORD_MISC_CPUMODE_MASK)
    {
    case PERF_RECORD_MISC_KERNEL:
      return SP_CAPTURE_CONTEXT_KERNEL;
    case PERF_RECORD_MISC_HYPERVISOR:
      return SP_CAPTURE_CONTEXT_HYPERVISOR;
    case PERF_RECORD_MISC_GUEST_KERNEL:
      return SP_CAPTURE_CONTEXT_GUEST_KERNEL;
    case PERF_RECORD_MISC_GUEST_USER:
      return SP_CAPTURE_CONTEXT_GUEST_USER;
    default:
      return SP_CAPTURE_CONTEXT_USER;
    }
}

/* Whether the registers are those of a task that is in a system call which may be execve(). */
static gboolean
may_be_in_exec (const SpUnwindInput *input)
{
  const SpRegisters *registers = input->registers;

  if (registers == NULL)
    return FALSE;

  /* On AArch64, x8 holds the number of the system call: 221 is execve, and 281 execveat. On x86-64
   * we see only that some call is under way, because rax is -ENOSYS until it returns.
   */
  if (input->machine == EM_AARCH64)
    return (registers->known >> 8 & 1) &&
           (registers->values[8] == 221 || registers->values[8] == 281);

  return (registers->known & 1) && registers->values[0] == (guint64) -ENOSYS;
}

/* From when execve() drops the old program's memory until it starts the new one, the task's user
 * registers are leftovers that mean nothing.
 */
static gboolean
is_between_programs (const SpUnwindInput *input, guint64 pc)
{
  gboolean has_stack = input->registers != NULL ? input->stack_size > 0 : input->n_chain > 1;
  gboolean is_stale;

  if (has_stack && !may_be_in_exec (input))
    return FALSE;

  is_stale = input->process != NULL && sp_process_began_with_exec (input->process) &&
             sp_process_lookup (input->process, input->time, pc) == NULL;
  return is_stale || (!has_stack && may_be_in_exec (input));
}

guint
sp_perf_stack_build (SpUnwinder *unwinder,
                     const SpPerfLayout *layout,
                     const SpPerfRecord *record,
                     const SpProcess *process,
                     guint64 *addresses,
                     guint max_addresses,
                     gboolean *truncated)
{
  const SpArchitecture *architecture = sp_architecture_find (layout->machine);
  const SpPerfSample *sample = &record->sample;
  SpUnwindInput input = { .process = process,
                          .time = record->time,
                          .machine = layout->machine,
                          .readings = sample->readings };
  SpCursor cursor = sp_cursor_make (sample->chain, (gsize) sample->n_chain * 8);
  guint64 mode = marker_for_mode (record->misc);
  gboolean in_user = FALSE;
  gboolean whole = FALSE;
  guint64 usual_chain[USUAL_CHAIN];
  g_autofree guint64 *long_chain = NULL;
  guint64 *chain = usual_chain;
  SpRegisters registers;
  guint n = 0;

  if (sample->n_chain > USUAL_CHAIN)
    {
      long_chain = g_new (guint64, sample->n_chain);
      chain = long_chain;
    }

  cursor.swap = layout->swap;
  input.chain = chain;

  while (sp_cursor_left (&cursor) > 0)
    {
      guint64 entry = sp_cursor_u64 (&cursor);

      if (in_user && SP_CAPTURE_IS_CONTEXT (entry))
        break;

      if (in_user)
        chain[input.n_chain++] = entry;
      else if (entry == SP_CAPTURE_CONTEXT_USER)
        in_user = TRUE;
      else if (n < max_addresses - 2)
        addresses[n++] = entry;
      else
        {
          *truncated = TRUE;
          return n;
        }
    }

  /* The event may have been set to leave out the kernel or user part of the chain, even if the
   * sample fell there. Use the sampled address for that part.
   */
  if (n < 2 && mode != SP_CAPTURE_CONTEXT_USER && sample->ip != 0)
    {
      addresses[0] = mode;
      addresses[1] = sample->ip;
      n = 2;
    }
  else if (input.n_chain == 0 && mode == SP_CAPTURE_CONTEXT_USER && sample->ip != 0)
    {
      chain[input.n_chain++] = sample->ip;
    }

  if (architecture != NULL && sample->registers != NULL && sample->stack != NULL && !layout->swap)
    {
      read_registers (&registers, layout, sample);
      input.stack = sample->stack;
      input.stack_size = sample->stack_size;

      /* The registers of a 32-bit x86 program have the same numbers as those of a 64-bit one. */
      if (sample->register_abi == PERF_SAMPLE_REGS_ABI_32 && layout->machine == EM_X86_64)
        input.machine = EM_386;

      if ((sample->register_abi == PERF_SAMPLE_REGS_ABI_64 || input.machine == EM_386) &&
          (registers.known >> architecture->perf_pc & 1))
        input.registers = &registers;
    }

  /* If the sample has user registers, it has a user stack, even when we cannot unwind it. */
  *truncated = sample->register_abi != PERF_SAMPLE_REGS_ABI_NONE;
  if (input.registers == NULL && input.n_chain == 0)
    return n;

  *truncated = FALSE;
  if (mode == SP_CAPTURE_CONTEXT_KERNEL &&
      is_between_programs (&input, input.registers != NULL ? registers.values[architecture->perf_pc]
                                                           : chain[0]))
    return n;

  addresses[n++] = SP_CAPTURE_CONTEXT_USER;
  n += sp_unwinder_unwind (unwinder, &input, addresses + n, max_addresses - n, &whole);

  *truncated = !whole;
  return n;
}
