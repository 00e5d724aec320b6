/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "unwind/sp-code-private.h"
#include "unwind/sp-unwind-rule-private.h"
#include "unwind/sp-unwinder-private.h"

typedef struct _SpEmulatorPath SpEmulatorPath;

/* Where control goes after an instruction. */
typedef enum
{
  SP_FLOW_NEXT,
  SP_FLOW_BRANCH, /* to the next instruction or to a target */
  SP_FLOW_JUMP,   /* to a target */
  SP_FLOW_RETURN, /* to the caller, at once or through a tail call */
  SP_FLOW_UNKNOWN,
} SpFlow;

/* Describes one CPU architecture to the unwinder. It is chosen by the recorded data, so it need not
 * be that of the host.
 */
typedef struct
{
  guint16 machine;
  guint8 word_size;

  /* DWARF register numbers. */
  guint8 n_registers;
  guint8 sp;
  guint8 fp;
  guint8 ra;
  guint32 preserved; /* the mask of those that a call leaves alone */

  /* perf's register numbers. */
  guint8 perf_pc;
  guint8 perf_numbers[SP_N_DWARF_REGISTERS]; /* by DWARF number */

  /* Whether a call leaves the return address in the register @ra. If so, the frame record (the
   * saved frame pointer and return address) may lie anywhere in the frame.
   */
  gboolean has_link_register;

  /* Whether the instruction that ends at @vaddr can be a call. */
  gboolean (*follows_call) (SpCode *code, guint64 vaddr);

  /* The target of a direct call that begins at @vaddr, or 0. */
  guint64 (*get_call_target) (SpCode *code, guint64 vaddr);

  /* If @vaddr is in the sequence that returns from a signal handler, describes the frame that the
   * kernel has put at the stack pointer.
   */
  gboolean (*describe_sigreturn) (SpCode *code, guint64 vaddr, SpUnwindRule *rule);

  /* Whether @vaddr, found on a stack, is in code that starts a thread or a coroutine. */
  gboolean (*is_thread_start) (SpCode *code, guint64 vaddr);

  /* See SP_RULE_AFTER_CLONE. */
  gboolean (*follows_clone) (SpCode *code, guint64 vaddr);

  /* Emulates the instruction at the pc of @path, and moves the pc past it. The pc stays if the
   * instruction is not known. Sets @target for a branch or a jump. This and the three before it are
   * NULL for a machine whose code is not emulated.
   */
  SpFlow (*follow) (SpCode *code, SpEmulatorPath *path, guint64 *target);
} SpArchitecture;

extern const SpArchitecture sp_architecture_aarch64;
extern const SpArchitecture sp_architecture_i386;
extern const SpArchitecture sp_architecture_x86_64;

/* NULL for a machine whose stacks come from frame pointers only. */
const SpArchitecture *sp_architecture_find (guint16 machine);

/* Follows the frame pointers through @stack, a copy of the memory from the stack pointer upwards,
 * as the kernel does on the stack itself. Writes
 * the program counter and then the return addresses to @chain, and returns how many it wrote.
 */
guint sp_architecture_walk_frame_pointers (const SpArchitecture *self,
                                           const SpRegisters *registers,
                                           const guint8 *stack,
                                           gsize stack_size,
                                           guint64 *chain,
                                           guint max_chain);
