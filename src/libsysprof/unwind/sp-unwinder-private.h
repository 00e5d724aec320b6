/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "process/sp-process-private.h"
#include "unwind/sp-readings-private.h"

/* The registers of a thread, by the numbers of the kernel's <asm/perf_regs.h> for the machine.
 * Only the program counter and the stack pointer have to be known.
 */
#define SP_N_REGISTERS 33

typedef struct
{
  guint64 known; /* bit N: values[N] is known */
  guint64 values[SP_N_REGISTERS];
} SpRegisters;

/* The ELF machine (EM_X86_64 and so on) of this build, and of a name as `uname -m` gives it.
 * EM_NONE if stacks of that machine can only be had from frame pointers.
 */
guint16 sp_machine_get_host (void);
guint16 sp_machine_from_name (const char *name);

/* The value of sample_regs_user to give the kernel. 0 if we cannot unwind @machine from registers
 * and a stack copy.
 */
guint64 sp_machine_get_register_mask (guint16 machine);

typedef struct
{
  const SpProcess *process;
  gint64 time;
  guint16 machine;

  /* NULL if there are none. Only @chain is used then. */
  const SpRegisters *registers;

  /* The memory from the stack pointer upwards. */
  const guint8 *stack;
  gsize stack_size;

  /* The user part of the kernel's walk of the frame pointers, beginning with the program counter,
   * without markers. May be empty.
   */
  const guint64 *chain;
  guint n_chain;

  SpReadings readings;
} SpUnwindInput;

/* Turns registers and stack bytes into return addresses, by rules that it decodes once for each
 * binary. It serves the processes of one model, on one thread at a time, and must be freed before
 * that model.
 */
typedef struct _SpUnwinder SpUnwinder;

/* Called the first time that a stack passes through a file or vDSO module that has no binary. It
 * may set one. A binary that is set later is used from then on.
 */
typedef void (*SpUnwinderOpenFunc) (const SpProcess *process,
                                    const SpMapping *mapping,
                                    gpointer user_data);

/* @open_func is nullable. */
SpUnwinder *sp_unwinder_new (SpUnwinderOpenFunc open_func, gpointer user_data);
void sp_unwinder_free (SpUnwinder *self);

/* See sp-guide-private.h. @guide must outlive the unwinder's last walk. */
typedef struct _SpGuide SpGuide;
void sp_unwinder_set_guide (SpUnwinder *self, SpGuide *guide);

/* Writes at most @max_addresses entries and returns their number: the program counter, then the
 * return addresses, with the user marker before each later address that is exact. Sets @whole to
 * whether they reach the root of the thread.
 */
guint sp_unwinder_unwind (SpUnwinder *self,
                          const SpUnwindInput *input,
                          guint64 *addresses,
                          guint max_addresses,
                          gboolean *whole);

/* Whether the last walk stopped because it needed the frame pointer, and that was not known. Sets
 * @pc and @sp to those of the frame at which it stopped.
 */
gboolean sp_unwinder_lacked_fp (const SpUnwinder *self, guint64 *pc, guint64 *sp);

/* Whether the rules of the last walk led to stack memory that was not in its input. */
gboolean sp_unwinder_lacked_memory (const SpUnwinder *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpUnwinder, sp_unwinder_free)
