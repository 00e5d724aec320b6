/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <elf.h>

#include "unwind/sp-emulator-private.h"
#include "unwind/sp-x86-instruction-private.h"

/* DWARF's numbers, from the System V psABI. */
enum
{
  RAX,
  RDX,
  RCX,
  RBX,
  RSI,
  RDI,
  RBP,
  RSP,
  R8,
  R9,
  R10,
  R11,
  R12,
  R13,
  R14,
  R15,
  RIP
};

#define ENDBR64 "f3 0f 1e fa"

static gboolean
decode (SpCode *code, guint64 vaddr, SpX86Instruction *instruction)
{
  gsize size;
  const guint8 *bytes = sp_code_peek (code, vaddr, SP_X86_MAX_LENGTH, &size);

  return bytes != NULL && sp_x86_instruction_decode (instruction, bytes, size);
}

static guint64
get_call_target (SpCode *code, guint64 vaddr)
{
  return sp_code_matches (code, vaddr, "e8")
             ? vaddr + 5 + (gint32) sp_code_get_word (code, vaddr + 1)
             : 0;
}

/* Prefixes need no handling: without them, the rest of the instruction still decodes as a call. */
static gboolean
follows_call (SpCode *code, guint64 vaddr)
{
  if (sp_code_matches (code, vaddr - 5, "e8"))
    return TRUE;

  for (guint length = 2; length <= 7; length++)
    {
      SpX86Instruction call;

      if (sp_code_matches (code, vaddr - length, "ff") && decode (code, vaddr - length, &call) &&
          call.group == 2 && call.length == length)
        return TRUE;
    }

  return FALSE;
}

/* The stack pointer is at a ucontext_t, whose registers begin at byte 40. */
static gboolean
describe_sigreturn (SpCode *code, guint64 vaddr, SpUnwindRule *rule)
{
  static const guint8 order[] = { R8,  R9,  R10, R11, R12, R13, R14, R15, RDI,
                                  RSI, RBP, RBX, RDX, RAX, RCX, RSP, RIP };
  /* mov $15, %rax (or %eax); syscall */
  static const char long_form[] = "48 c7 c0 0f 00 00 00 0f 05";
  static const char short_form[] = "b8 0f 00 00 00 0f 05";

  if (!sp_code_matches (code, vaddr, long_form) && !sp_code_matches (code, vaddr, short_form) &&
      !sp_code_matches (code, vaddr - 7, long_form) &&
      !sp_code_matches (code, vaddr - 5, short_form) &&
      !sp_code_matches (code, vaddr - 9, long_form) &&
      !sp_code_matches (code, vaddr - 7, short_form))
    return FALSE;

  rule->cfa_register = RSP;
  rule->ra_register = RIP;
  for (guint i = 0; i < G_N_ELEMENTS (order); i++)
    sp_unwind_rule_set_saved (rule, order[i], 40 + 8 * i);

  return TRUE;
}

static gboolean
is_thread_start (SpCode *code, guint64 vaddr)
{
  /* glibc's makecontext(): mov %rbx, %rsp; mov (%rsp), %rdi */
  return sp_code_matches (code, vaddr, "48 89 dc 48 8b 3c 24") ||
         sp_code_matches (code, vaddr, ENDBR64 " 48 89 dc 48 8b 3c 24") ||
         /* musl's clone(): xor %ebp, %ebp; pop %rdi; call *%r9 */
         sp_code_matches (code, vaddr - 6, "31 ed 5f 41 ff d1") ||
         /* Go's runtime.goexit: nop; call; nop */
         sp_code_matches (code, vaddr - 1, "90 e8 ?? ?? ?? ?? 90 cc");
}

static gboolean
follows_clone (SpCode *code, guint64 vaddr)
{
  /* glibc: syscall; test %rax, %rax; jl; jz; ret */
  static const char glibc[] = "0f 05 48 85 c0 7c ?? 74 ?? c3";
  /* musl: syscall; test %eax, %eax; jnz; xor %ebp, %ebp */
  static const char musl[] = "0f 05 85 c0 75 ?? 31 ed 5f";

  return sp_code_matches (code, vaddr - 2, glibc) || sp_code_matches (code, vaddr - 5, glibc) ||
         sp_code_matches (code, vaddr - 7, glibc) || sp_code_matches (code, vaddr - 2, musl) ||
         sp_code_matches (code, vaddr - 4, musl);
}

static SpValue
get_register (const SpEmulatorPath *path, int reg)
{
  if (reg == SP_X86_RSP)
    return path->sp;

  return reg == SP_X86_RBP ? path->registers[SP_EMULATOR_FP] : (SpValue){ 0 };
}

static void
set_register (SpEmulatorPath *path, int reg, SpValue value)
{
  if (reg == SP_X86_RSP)
    path->sp = sp_value_add (value, 0);
  else if (reg == SP_X86_RBP)
    path->registers[SP_EMULATOR_FP] = value;
}

static SpValue
get_address (const SpEmulatorPath *path, const SpX86Instruction *instruction)
{
  return instruction->indexed
             ? (SpValue){ 0 }
             : sp_value_add (get_register (path, instruction->base), instruction->displacement);
}

static void
push (SpEmulatorPath *path, int reg)
{
  path->sp = sp_value_add (path->sp, -8);
  if (reg == SP_X86_RBP)
    sp_emulator_path_store (path, SP_EMULATOR_FP, path->sp);
}

static void
load (SpEmulatorPath *path, int reg, SpValue address)
{
  if (reg == SP_X86_RBP)
    sp_emulator_path_load (path, SP_EMULATOR_FP, address);
  else
    set_register (path, reg, (SpValue){ 0 });
}

static void
pop (SpEmulatorPath *path, int reg)
{
  SpValue top = path->sp;

  path->sp = sp_value_add (top, 8);
  load (path, reg, top);
}

static SpFlow
return_from (SpEmulatorPath *path)
{
  sp_emulator_path_load (path, SP_EMULATOR_RA, path->sp);
  path->sp = sp_value_add (path->sp, 8);
  return SP_FLOW_RETURN;
}

/* A jump through the GOT is a tail call. In the PLT header it follows a push from the GOT, so that
 * word and the symbol's index lie on top of the return address and have to be dropped.
 */
static SpFlow
jump_through_got (SpCode *code, SpEmulatorPath *path, guint64 vaddr)
{
  if (sp_code_matches (code, vaddr - 6, "ff 35"))
    path->sp = sp_value_add (path->sp, 16);

  return return_from (path);
}

static SpFlow
follow_indirect (SpCode *code, SpEmulatorPath *path, const SpX86Instruction *instruction)
{
  switch (instruction->group)
    {
    case 0: /* inc */
    case 1: /* dec */
      set_register (path, instruction->rm, (SpValue){ 0 });
      return SP_FLOW_NEXT;
    case 2:
      sp_emulator_path_call (path);
      return SP_FLOW_NEXT;
    case 4:
      return instruction->base == SP_X86_RIP
                 ? jump_through_got (code, path, path->pc - instruction->length)
                 : SP_FLOW_UNKNOWN;
    case 6:
      push (path, instruction->rm);
      return SP_FLOW_NEXT;
    default:
      return SP_FLOW_UNKNOWN;
    }
}

/* Emulates only the instructions with which real code changes rsp and rbp. Code that uses rbp as a
 * general register has saved it first, and reloads it before it returns.
 */
static void
follow_data (SpEmulatorPath *path, const SpX86Instruction *instruction)
{
  SpValue unknown = { 0 };
  guint8 opcode = instruction->opcode;
  gboolean has_memory = instruction->rm == SP_X86_NO_REGISTER;

  switch (opcode)
    {
    case 0x00 ... 0x37: /* arithmetic, without cmp */
      if (opcode & 1)
        set_register (path, opcode & 2 ? instruction->reg : instruction->rm, unknown);
      break;
    case 0x50 ... 0x57:
    case 0x68:
    case 0x6a:
    case 0x9c:
      push (path, instruction->reg);
      break;
    case 0x58 ... 0x5f:
    case 0x9d:
      pop (path, instruction->reg);
      break;
    case 0x8f:
      pop (path, instruction->rm);
      break;
    case 0x81: /* arithmetic with a constant */
    case 0x83:
      if (instruction->wide && (instruction->group == 0 || instruction->group == 5))
        set_register (path, instruction->rm,
                      sp_value_add (get_register (path, instruction->rm),
                                    instruction->group == 0 ? instruction->immediate
                                                            : -instruction->immediate));
      else if (instruction->group != 7)
        set_register (path, instruction->rm, unknown);
      break;
    case 0x87: /* xchg */
    case 0x90 ... 0x97:
    case 0xb8 ... 0xbf: /* mov of a constant */
      set_register (path, instruction->reg, unknown);
      set_register (path, instruction->rm, unknown);
      break;
    case 0x89: /* mov */
      if (!has_memory)
        set_register (path, instruction->rm,
                      instruction->wide ? get_register (path, instruction->reg) : unknown);
      else if (instruction->reg == SP_X86_RBP && instruction->wide)
        sp_emulator_path_store (path, SP_EMULATOR_FP, get_address (path, instruction));
      break;
    case 0x8b:
      if (has_memory && instruction->wide)
        load (path, instruction->reg, get_address (path, instruction));
      else
        set_register (path, instruction->reg,
                      instruction->wide ? get_register (path, instruction->rm) : unknown);
      break;
    case 0x8d: /* lea */
      set_register (path, instruction->reg,
                    instruction->wide ? get_address (path, instruction) : unknown);
      break;
    case 0xc9: /* leave */
      set_register (path, SP_X86_RSP, get_register (path, SP_X86_RBP));
      pop (path, SP_X86_RBP);
      break;
    default:
      break;
    }
}

static SpFlow
follow (SpCode *code, SpEmulatorPath *path, guint64 *target)
{
  SpX86Instruction instruction;

  if (!decode (code, path->pc, &instruction))
    return SP_FLOW_UNKNOWN;

  path->pc += instruction.length;
  *target = path->pc + instruction.immediate;

  switch (instruction.map << 8 | instruction.opcode)
    {
    case 0x070 ... 0x07f:
    case 0x0e0 ... 0x0e3:
    case 0x180 ... 0x18f:
      return SP_FLOW_BRANCH;
    case 0x0e9:
    case 0x0eb:
      return SP_FLOW_JUMP;
    case 0x0c3:
      return return_from (path);
    case 0x0e8:
      sp_emulator_path_call (path);
      return SP_FLOW_NEXT;
    case 0x0ff:
      return follow_indirect (code, path, &instruction);
    case 0x0c2: /* ret that pops arguments */
    case 0x0cc: /* int3 */
    case 0x0f4: /* hlt */
    case 0x10b: /* ud2 */
      return SP_FLOW_UNKNOWN;
    default:
      if (instruction.map == 0)
        follow_data (path, &instruction);
      return SP_FLOW_NEXT;
    }
}

const SpArchitecture sp_architecture_x86_64 = {
  .machine = EM_X86_64,
  .word_size = 8,
  .n_registers = RIP + 1,
  .sp = RSP,
  .fp = RBP,
  .ra = RIP,
  .preserved = 1 << RBX | 1 << RBP | 1 << R12 | 1 << R13 | 1 << R14 | 1 << R15,
  .perf_pc = 8,
  .perf_numbers = { 0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8 },
  .follows_call = follows_call,
  .get_call_target = get_call_target,
  .describe_sigreturn = describe_sigreturn,
  .is_thread_start = is_thread_start,
  .follows_clone = follows_clone,
  .follow = follow,
};

/* 32-bit x86 encodes its calls in the same way. Its registers are eax, ecx, edx, ebx, esp, ebp,
 * esi, edi and eip.
 */
const SpArchitecture sp_architecture_i386 = {
  .machine = EM_386,
  .word_size = 4,
  .n_registers = 9,
  .sp = 4,
  .fp = 5,
  .ra = 8,
  .preserved = 1 << 3 | 1 << 5 | 1 << 6 | 1 << 7,
  .perf_pc = 8,
  .perf_numbers = { 0, 2, 3, 1, 7, 6, 4, 5, 8 },
  .follows_call = follows_call,
  .get_call_target = get_call_target,
};
