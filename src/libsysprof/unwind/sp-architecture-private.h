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

/* All that the unwinder knows of one kind of machine. The data chooses it, not the host. */
typedef struct
{
  guint16 machine;

  /* DWARF register numbers. */
  guint8 n_registers;
  guint8 sp;
  guint8 fp;
  guint8 ra;
  guint32 preserved; /* the mask of those that a call leaves alone */

  /* perf's register numbers. */
  guint8 perf_pc;
  guint8 perf_numbers[SP_N_DWARF_REGISTERS]; /* by DWARF number */

  /* Calls leave the return address in @ra, and a frame's record may lie anywhere within it. */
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

  /* Moves @path past one instruction. Its pc stays put if the instruction is not known. */
  SpFlow (*follow) (SpCode *code, SpEmulatorPath *path, guint64 *target);
} SpArchitecture;

extern const SpArchitecture sp_architecture_aarch64;
extern const SpArchitecture sp_architecture_x86_64;

/* NULL for a machine whose stacks come from frame pointers only. */
const SpArchitecture *sp_architecture_find (guint16 machine);

/* Follows the frame pointers through @stack, a copy of the memory from the stack pointer upwards,
 * as the kernel does on the stack itself. @word_size is 4 for a 32-bit program, and else 8. Writes
 * the program counter and then the return addresses to @chain, and returns how many it wrote.
 */
guint sp_architecture_walk_frame_pointers (const SpArchitecture *self,
                                           const SpRegisters *registers,
                                           gsize word_size,
                                           const guint8 *stack,
                                           gsize stack_size,
                                           guint64 *chain,
                                           guint max_chain);
