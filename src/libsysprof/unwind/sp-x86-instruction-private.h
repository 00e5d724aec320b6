/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

#define SP_X86_MAX_LENGTH 15

/* Register numbers as instructions encode them. */
enum
{
  SP_X86_NO_REGISTER = -1,
  SP_X86_RIP = -2,
  SP_X86_RSP = 4,
  SP_X86_RBP = 5,
};

/* The parts of one 64-bit x86 instruction: enough for its length and its effect on the stack. */
typedef struct
{
  guint length;
  guint map; /* 0 for one-byte opcodes; 1, 2 and 3 for 0F, 0F 38 and 0F 3A */
  guint8 opcode;
  gboolean wide; /* REX.W */

  /* @reg is the register field of ModRM, or the register in the opcode. @group is the ModRM field
   * without its REX bit.
   */
  int reg;
  int group;

  /* The other operand: the register @rm, or else memory at @base + @displacement. */
  int rm;
  int base;
  gboolean indexed;
  gint64 displacement;

  gint64 immediate;
} SpX86Instruction;

/* Returns FALSE if @bytes do not begin with a whole instruction that user code may hold. */
gboolean sp_x86_instruction_decode (SpX86Instruction *self, const guint8 *bytes, gsize size);
