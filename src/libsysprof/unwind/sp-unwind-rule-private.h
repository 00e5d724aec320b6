/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

/* Rules use DWARF's register numbers. The general registers of every machine are below this. */
#define SP_N_DWARF_REGISTERS 32

/* The target of the expression that gives the CFA. */
#define SP_RULE_TARGET_CFA SP_N_DWARF_REGISTERS

#define SP_RULE_MAX_OPS 128

typedef enum
{
  /* The address is not code, or no call can have left it on a stack. It is not a frame. */
  SP_RULE_INVALID,
  /* It is a frame, but nothing says where its caller is. */
  SP_RULE_DEAD_END,
  /* The outermost frame of a thread. */
  SP_RULE_ROOT,
  /* fp' = [fp], pc' = [fp + 8]; the other registers are lost. */
  SP_RULE_FRAME_POINTER,
  /* CFA = sp or fp + cfa_offset, sp' = CFA, pc' = [CFA + ra_offset], fp' = [CFA + fp_offset]. */
  SP_RULE_SIMPLE,
  /* Anything else that CFI can say. */
  SP_RULE_GENERAL,
} SpRuleKind;

typedef enum
{
  /* The frame is a signal trampoline, so the next one was interrupted and holds an exact address.
   */
  SP_RULE_SIGNAL = 1 << 0,
  /* The address was put on the stack as a place to go, not by a call: it is exact. */
  SP_RULE_ENTERED = 1 << 1,
  /* The frame pointer points at this frame's saved frame pointer and return address. */
  SP_RULE_HAS_RECORD = 1 << 2,
  /* Read from the instructions rather than from CFI. It knows only sp, fp and pc. */
  SP_RULE_EMULATED = 1 << 3,
  /* Just after the system call that creates a thread. If register 0, the result, is 0, this is the
   * new thread, and the frame has no caller.
   */
  SP_RULE_AFTER_CLONE = 1 << 4,
  /* The frame record may not be at the top of the frame, so the caller's sp cannot be derived from
   * it.
   */
  SP_RULE_LOSES_SP = 1 << 5,
} SpRuleFlags;

/* One operation of a DWARF expression. An expression begins with an op whose @atom is 0, whose
 * @reg is what it computes and whose @operand is the number of ops after it.
 */
typedef struct
{
  gint64 operand; /* for a branch, the index of the op to go to */
  guint32 atom;
  guint32 reg;
} SpRuleOp;

/* How to get from a frame at some address to its caller. The CFA (canonical frame address) is the
 * caller's stack pointer. The struct has no padding, since rules are hashed and compared as bytes.
 */
typedef struct
{
  guint8 kind;
  guint8 flags;
  guint8 cfa_register; /* SP_RULE_TARGET_CFA if an expression gives it */
  guint8 ra_register;
  gint32 cfa_offset;
  /* This and @fp_offset repeat entries of @offsets, for speed. They are 0 if the register is not
   * saved.
   */
  gint32 ra_offset;
  gint32 fp_offset;

  guint32 saved; /* bit N: register N is at CFA + offsets[N] */
  guint32 n_ops;
  gint32 offsets[SP_N_DWARF_REGISTERS];
  SpRuleOp ops[SP_RULE_MAX_OPS]; /* only @n_ops of them exist in an interned rule */
} SpUnwindRule;

G_STATIC_ASSERT (G_STRUCT_OFFSET (SpUnwindRule, ops) == 24 + 4 * SP_N_DWARF_REGISTERS);

static inline gsize
sp_unwind_rule_get_size (const SpUnwindRule *self)
{
  return G_STRUCT_OFFSET (SpUnwindRule, ops) + self->n_ops * sizeof (SpRuleOp);
}

static inline void
sp_unwind_rule_set_saved (SpUnwindRule *self, guint reg, gint32 offset)
{
  self->saved |= 1U << reg;
  self->offsets[reg] = offset;
}
