/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <elf.h>

#include "unwind/sp-emulator-private.h"

/* Instructions, DWARF and perf all number the registers alike. */
enum
{
  FP = 29,
  LR = 30,
  SP = 31
};

#define BTI_C 0xd503245f
#define NOP 0xd503201f
#define SVC_0 0xd4000001
#define MOV_X8(number) (0xd2800008 | (number) << 5)

static gint64
signed_field (guint32 word, guint shift, guint width)
{
  gint64 value = word >> shift & ((1U << width) - 1);

  return value >> (width - 1) ? value - (G_GINT64_CONSTANT (1) << width) : value;
}

static gboolean
is_direct_call (guint32 word)
{
  return (word & 0xfc000000) == 0x94000000;
}

/* bl, or blr with or without authentication */
static gboolean
is_call (guint32 word)
{
  return is_direct_call (word) || (word & 0xfefff000) == 0xd63f0000;
}

static gboolean
follows_call (SpCode *code, guint64 vaddr)
{
  return vaddr % 4 == 0 && is_call (sp_code_get_word (code, vaddr - 4));
}

static guint64
get_call_target (SpCode *code, guint64 vaddr)
{
  guint32 word = vaddr % 4 == 0 ? sp_code_get_word (code, vaddr) : 0;

  return is_direct_call (word) ? vaddr + 4 * signed_field (word, 0, 26) : 0;
}

/* In a signal frame the stack pointer is at a siginfo_t of 128 bytes. A ucontext_t follows, with x0
 * at byte 184 and then x1 to x30, sp and pc. The rule restores the saved pc into x16 and names that
 * as the return address register, since no caller's rule uses x16.
 */
static gboolean
describe_sigreturn (SpCode *code, guint64 vaddr, SpUnwindRule *rule)
{
  const guint first = 128 + 184;
  gboolean found = FALSE;

  for (guint back = 0; back <= 8; back += 4)
    found |= sp_code_get_word (code, vaddr - back) == MOV_X8 (139) &&
             sp_code_get_word (code, vaddr - back + 4) == SVC_0;

  if (!found)
    return FALSE;

  rule->cfa_register = SP;
  rule->ra_register = 16;
  for (guint reg = 0; reg <= SP; reg++)
    sp_unwind_rule_set_saved (rule, reg, first + 8 * (reg == rule->ra_register ? 32 : reg));

  return TRUE;
}

/* Where a function of glibc's makecontext() returns to: nop or bti c; mov x0, x19; cbnz x0 */
static gboolean
is_context_start (SpCode *code, guint64 vaddr)
{
  guint32 first = sp_code_get_word (code, vaddr);

  return (first == NOP || first == BTI_C) && sp_code_get_word (code, vaddr + 4) == 0xaa1303e0 &&
         (sp_code_get_word (code, vaddr + 8) & 0xff00001f) == 0xb5000000;
}

static gboolean
is_thread_start (SpCode *code, guint64 vaddr)
{
  if (is_context_start (code, vaddr))
    return TRUE;

  /* Go's runtime.goexit: mov x0, x0; bl */
  return (sp_code_get_word (code, vaddr - 4) == 0xaa0003e0 &&
          is_direct_call (sp_code_get_word (code, vaddr))) ||
         /* musl's clone(): ldp x1, x0, [sp], #16; blr x1 */
         (sp_code_get_word (code, vaddr - 8) == 0xa8c103e1 &&
          sp_code_get_word (code, vaddr - 4) == 0xd63f0020);
}

/* glibc: mov x8, #clone or #clone3; svc #0; cmp x0, #0; b.eq */
static gboolean
follows_clone (SpCode *code, guint64 vaddr)
{
  for (guint64 call = vaddr - 8; call != vaddr; call += 4)
    {
      guint32 number = sp_code_get_word (code, call - 4);

      if ((number == MOV_X8 (220) || number == MOV_X8 (435)) &&
          sp_code_get_word (code, call) == SVC_0 && sp_code_get_word (code, call + 4) == 0xf100001f)
        return TRUE;
    }

  return FALSE;
}

static SpValue
get_register (const SpEmulatorPath *path, guint reg)
{
  if (reg == SP)
    return path->sp;

  return reg == FP ? path->registers[SP_EMULATOR_FP] : (SpValue){ 0 };
}

static void
set_register (SpEmulatorPath *path, guint reg, SpValue value)
{
  if (reg == SP)
    path->sp = value;
  else if (reg == FP || reg == LR)
    path->registers[reg == FP ? SP_EMULATOR_FP : SP_EMULATOR_RA] = value;
}

static void
transfer (SpEmulatorPath *path, guint reg, SpValue address, gboolean is_load)
{
  SpEmulatorRegister tracked = reg == FP ? SP_EMULATOR_FP : SP_EMULATOR_RA;

  if (reg != FP && reg != LR)
    return;

  if (is_load)
    sp_emulator_path_load (path, tracked, address);
  else
    sp_emulator_path_store (path, tracked, address);
}

/* ldp, stp, and ldr and str with a constant offset. Returns FALSE for any other instruction. */
static gboolean
follow_memory (SpEmulatorPath *path, guint32 word)
{
  gboolean is_vector = word >> 26 & 1;
  gboolean is_load = word >> 22 & 1;
  gboolean is_pair = (word & 0x3a000000) == 0x28000000;
  gboolean is_64_bit = !is_vector && word >> 30 == (is_pair ? 2 : 3);
  guint base = word >> 5 & 31;
  guint indexing = 0; /* 1: the offset is added afterwards; 1 and 3: the base is written back */
  SpValue address, moved;
  gint64 offset;

  if (is_pair)
    {
      indexing = word >> 23 & 3;
      offset = signed_field (word, 15, 7) * (4 << (is_vector ? word >> 30 : word >> 31));
    }
  else if ((word & 0x3b200000) == 0x38000000)
    {
      indexing = word >> 10 & 3;
      offset = signed_field (word, 12, 9);
    }
  else if ((word & 0x3b000000) == 0x39000000)
    {
      offset = (word >> 10 & 0xfff) << (word >> 30);
    }
  else
    {
      return FALSE;
    }

  moved = sp_value_add (get_register (path, base), offset);
  address = indexing == 1 ? get_register (path, base) : moved;

  if (!is_64_bit)
    address = (SpValue){ 0 };
  if (!is_vector)
    transfer (path, word & 31, address, is_load);
  if (!is_vector && is_pair)
    transfer (path, word >> 10 & 31, sp_value_add (address, 8), is_load);
  if (indexing & 1)
    set_register (path, base, moved);

  return TRUE;
}

static void
follow_data (SpEmulatorPath *path, guint32 word)
{
  guint destination = word & 31;
  gboolean sets_flags = word >> 29 & 1;

  if ((word & 0xbf800000) == 0x91000000) /* add or sub of a constant, and mov from or to sp */
    {
      gint64 amount = (word >> 10 & 0xfff) << (word >> 22 & 1 ? 12 : 0);

      set_register (
          path, destination,
          sp_value_add (get_register (path, word >> 5 & 31), word >> 30 & 1 ? -amount : amount));
    }
  else if (((word & 0x1fe00000) == 0x0b200000 && !sets_flags) || /* add or sub, extended */
           ((word & 0x1f800000) == 0x12000000 &&
            (word >> 29 & 3) != 3) ||         /* and, orr or eor of a constant */
           (word & 0xffa0f800) == 0x04205000) /* addvl or addpl */
    {
      set_register (path, destination, (SpValue){ 0 });
    }
  else if (destination != SP &&
           ((word & 0x1c000000) == 0x10000000 || (word & 0x0e000000) == 0x0a000000))
    {
      /* In all other integer instructions, register 31 is zero rather than sp. */
      set_register (path, destination, (SpValue){ 0 });
    }
}

/* A PLT entry is a tail call: adrp x16; ldr x17; add x16; br x17. The PLT header ends the same way,
 * but first pushes x16 and the link register, which has to be undone.
 */
static SpFlow
jump_through_got (SpCode *code, SpEmulatorPath *path, guint64 vaddr)
{
  if (sp_code_get_word (code, vaddr - 16) == 0xa9bf7bf0)
    path->sp = sp_value_add (path->sp, 16);

  return SP_FLOW_RETURN;
}

static SpFlow
follow (SpCode *code, SpEmulatorPath *path, guint64 *target)
{
  guint64 vaddr = path->pc;
  guint32 word = sp_code_get_word (code, vaddr);

  if (word >> 16 == 0) /* udf, or no code */
    return SP_FLOW_UNKNOWN;

  path->pc += 4;

  if (is_call (word))
    {
      sp_emulator_path_call (path);
    }
  else if ((word & 0xfc000000) == 0x14000000) /* b */
    {
      *target = vaddr + 4 * signed_field (word, 0, 26);
      return SP_FLOW_JUMP;
    }
  else if ((word & 0xff000000) == 0x54000000 ||
           (word & 0x7c000000) == 0x34000000) /* b.cond, cbz, tbz */
    {
      *target = vaddr + 4 * signed_field (word, 5, (word & 0x7e000000) == 0x36000000 ? 14 : 19);
      return SP_FLOW_BRANCH;
    }
  else if (word == 0xd65f03c0 || (word & 0xfffffbff) == 0xd65f0bff) /* ret, retaa, retab */
    {
      return SP_FLOW_RETURN;
    }
  else if (word == 0xd61f0220) /* br x17 */
    {
      return jump_through_got (code, path, vaddr);
    }
  else if ((word & 0xfe000000) == 0xd6000000 || (word & 0xffe00000) == 0xd4200000) /* br, brk */
    {
      return SP_FLOW_UNKNOWN;
    }
  else if (!follow_memory (path, word))
    {
      follow_data (path, word);
    }

  return SP_FLOW_NEXT;
}

const SpArchitecture sp_architecture_aarch64 = {
  .machine = EM_AARCH64,
  .word_size = 8,
  .n_registers = SP + 1,
  .sp = SP,
  .fp = FP,
  .ra = LR,
  .preserved = 0x3ff80000, /* x19 to x29 */
  .perf_pc = 32,
  .perf_numbers = { 0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
                    16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31 },
  .has_link_register = TRUE,
  .follows_call = follows_call,
  .get_call_target = get_call_target,
  .describe_sigreturn = describe_sigreturn,
  .is_thread_start = is_thread_start,
  .follows_clone = follows_clone,
  .follow = follow,
};
