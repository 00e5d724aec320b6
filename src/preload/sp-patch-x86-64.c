/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

/* A function's first five bytes become a jump to a patch. The patch holds a jump to the thunk, and
 * a copy of the instructions that were overwritten.
 */

#include "sp-patch.h"

#ifdef __x86_64__

#include <string.h>

#define CALL 0xe8
#define JUMP 0xe9
#define JUMP_SIZE 5
#define FAR_JUMP_SIZE 14
#define TRAP 0xcc
#define ORIGINAL_OFFSET 32
#define REACH (1 << 30)

/* On entry, the hook's index lies below the return address. The pushes build an SpCall. */
__asm__(".pushsection .text\n"
        ".type sp_patch_thunk, @function\n"
        "sp_patch_thunk:\n"
        "  .cfi_startproc\n"
        "  .cfi_def_cfa_offset 16\n"
        "  endbr64\n"
        "  push %rbp\n"
        "  .cfi_def_cfa_offset 24\n"
        "  .cfi_offset %rbp, -24\n"
        "  mov %rsp, %rbp\n"
        "  .cfi_def_cfa_register %rbp\n"
        "  push %r11; push %r10\n"
        "  lea 24(%rbp), %r11\n"
        "  push (%rbp); push %r11; push 16(%rbp)\n"
        "  .irp name, rax, r9, r8, rcx, rdx, rsi, rdi; push %\\name; .endr\n"
        "  mov %rsp, %rdi\n"
        "  mov 8(%rbp), %rsi\n"
        "  and $-16, %rsp\n"
        "  sub $256, %rsp\n"
        "  .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15; movaps %xmm\\n, 16*\\n(%rsp); .endr\n"
        "  call sp_hook_run\n"
        "  .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15; movaps 16*\\n(%rsp), %xmm\\n; .endr\n"
        "  lea -96(%rbp), %rsp\n"
        "  .irp name, rdi, rsi, rdx, rcx, r8, r9, rax; pop %\\name; .endr\n"
        "  mov -16(%rbp), %r10\n"
        "  mov -8(%rbp), %r11\n"
        "  leave\n"
        "  .cfi_def_cfa %rsp, 16\n"
        "  .cfi_restore %rbp\n"
        "  add $8, %rsp\n"
        "  .cfi_def_cfa_offset 8\n"
        "  ret\n"
        "  .cfi_endproc\n"
        ".size sp_patch_thunk, . - sp_patch_thunk\n"
        ".popsection\n");

extern __attribute__ ((visibility ("hidden"))) const char sp_patch_thunk[];

typedef struct
{
  size_t length;   /* 0 if it is not one that we know how to move */
  size_t relative; /* the offset of 32 bits that count from its end, or 0 */
  bool is_last;    /* control does not go on to the next */
} Instruction;

/* Completes an instruction whose ModRM byte is at @at. */
static Instruction
decode_operand (const uint8_t *code, size_t at, size_t immediate)
{
  unsigned mode = code[at] >> 6, base = code[at] & 7;
  size_t end = at + 1;

  if (mode == 0 && base == 5)
    return (Instruction){ end + 4 + immediate, end };

  if (mode != 3 && base == 4)
    base = code[end++] & 7;
  end += mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0;
  return (Instruction){ end + immediate };
}

static Instruction
decode_two_bytes (const uint8_t *code, size_t at)
{
  uint8_t opcode = code[at++];

  /* Conditional jumps. */
  if (opcode >> 4 == 8)
    return (Instruction){ at + 4, at };

  /* No-ops and endbr64, conditional moves, multiplying, widening, and moves of vectors. */
  if (opcode >> 4 == 4 || memchr ((const uint8_t[]){ 0x1e, 0x1f, 0xaf, 0xb6, 0xb7, 0xbe, 0xbf, 0x10,
                                                     0x11, 0x28, 0x29, 0x57, 0x6e, 0x6f, 0xef },
                                  opcode, 15) != NULL)
    return decode_operand (code, at, 0);

  return (Instruction){ 0 };
}

/* Knows the instructions with which compilers begin a function. Short jumps are not among them. */
static Instruction
decode (const uint8_t *code)
{
  size_t at = 0, immediate = 4;
  bool is_wide = false;
  uint8_t opcode, extension;

  for (; at < 4 && (code[at] == 0x66 || code[at] == 0x64 || code[at] == 0xf3); at++)
    immediate = code[at] == 0x66 ? 2 : immediate;
  if (code[at] >> 4 == 4 && (is_wide = code[at++] & 8))
    immediate = 4;

  opcode = code[at++];
  extension = code[at] >> 3 & 7;

  /* Arithmetic, with two operands or with the accumulator and a constant. */
  if (opcode < 0x40 && opcode % 8 < 4)
    return decode_operand (code, at, 0);
  if (opcode < 0x40 && opcode % 8 < 6)
    return (Instruction){ at + (opcode % 8 == 4 ? 1 : immediate) };

  switch (opcode)
    {
    case 0x0f:
      return decode_two_bytes (code, at);
    case 0x50 ... 0x5f: /* push, pop */
    case 0x90:
      return (Instruction){ at };
    case 0x63: /* test, mov, lea, shifts */
    case 0x84 ... 0x8b:
    case 0x8d:
    case 0xd1:
    case 0xd3:
      return decode_operand (code, at, 0);
    case 0x80: /* the same with a constant */
    case 0x83:
    case 0xc1:
    case 0xc6:
      return decode_operand (code, at, 1);
    case 0x81:
    case 0xc7:
      return decode_operand (code, at, immediate);
    case 0xb8 ... 0xbf:
      return (Instruction){ at + (is_wide ? 8 : immediate) };
    case 0xf6: /* test, not, neg, mul */
    case 0xf7:
      return decode_operand (code, at, extension > 1 ? 0 : opcode == 0xf6 ? 1 : immediate);
    case 0xc3:
      return (Instruction){ at, 0, true };
    case JUMP:
      return (Instruction){ at + 4, at, true };
    case 0xff: /* inc, dec, jmp */
      if (extension > 1 && extension != 4)
        return (Instruction){ 0 };
      return (Instruction){ decode_operand (code, at, 0).length,
                            decode_operand (code, at, 0).relative, extension == 4 };
    default:
      return (Instruction){ 0 };
    }
}

static uintptr_t
read_target (const uint8_t *field, const uint8_t *end)
{
  int32_t distance;

  memcpy (&distance, field, sizeof distance);
  return (uintptr_t) end + distance;
}

static bool
put_distance (uint8_t *field, uintptr_t from, uintptr_t to)
{
  int32_t distance = (int32_t) (to - from);

  memcpy (field, &distance, sizeof distance);
  return from + distance == to;
}

static void
put_far_jump (uint8_t *code, uintptr_t target)
{
  memcpy (code, (uint8_t[]){ 0xff, 0x25, 0, 0, 0, 0 }, 6);
  memcpy (code + 6, &target, sizeof target);
}

static bool
is_short_jump (uint8_t opcode)
{
  return opcode >> 4 == 7 || opcode == 0xeb;
}

/* Makes the call at @from with its own return address, so that exceptions can pass through it. */
static bool
move_call (const uint8_t *from, uint8_t *copy, uintptr_t address)
{
  const uint8_t *end = from + JUMP_SIZE;

  /* push 5(%rip); jmp */
  memcpy (copy, (uint8_t[]){ 0xff, 0x35, JUMP_SIZE, 0, 0, 0, JUMP }, 7);
  memcpy (copy + 11, &end, sizeof end);
  return put_distance (copy + 7, address + 11, read_target (from + 1, end));
}

/* Fills @copy, which is going to be at @address, with the instructions that cover the first @wanted
 * bytes of @code, and a jump to the rest. Returns how many bytes they cover, or 0.
 */
static size_t
move_instructions (const uint8_t *code, size_t wanted, uint8_t *copy, uintptr_t address)
{
  size_t done = 0, used = 0;
  bool is_last = false;

  while (done < wanted && !is_last)
    {
      const uint8_t *from = code + done;
      Instruction found = decode (from);
      uintptr_t target = 0;
      size_t length = found.length;

      if (from[0] == CALL)
        return move_call (from, copy + used, address + used) ? done + JUMP_SIZE : 0;

      memcpy (copy + used, from, length);
      if (is_short_jump (from[0]))
        {
          found = (Instruction){ 2, 2, from[0] == 0xeb };
          length = 6;
          target = (uintptr_t) from + 2 + (int8_t) from[1];
          copy[used] = found.is_last ? 0x90 : 0x0f;
          copy[used + 1] = found.is_last ? JUMP : from[0] + 0x10;
        }
      else if (found.relative != 0)
        target = read_target (from + found.relative, from + length);

      if (length == 0 || (target != 0 && !put_distance (copy + used + found.relative,
                                                        address + used + length, target)))
        return 0;

      done += found.length;
      used += length;
      is_last = found.is_last;
    }

  put_far_jump (copy + used, (uintptr_t) code + done);
  return done;
}

/* Reads every byte as if an instruction began there, so it may see a jump where there is none. */
static bool
may_jump_into_start (const uint8_t *code, size_t size)
{
  for (const uint8_t *at = code; at + 2 <= code + size; at++)
    {
      uintptr_t target = is_short_jump (*at) ? (uintptr_t) at + 2 + (int8_t) at[1]
                         : at + 5 <= code + size && (*at == JUMP || *at >> 4 == 8)
                             ? read_target (at + 1, at + 5)
                             : 0;

      if (target - (uintptr_t) code - 1 < JUMP_SIZE - 1)
        return true;
    }

  return false;
}

/* Changes only the first byte, into the opcode of a jump. The next four are taken as its distance,
 * and a jump to the patch is put wherever that leads. A thread that is past the first instruction
 * finds all as it was.
 */
static bool
jump_by_one_byte (const uint8_t *code, uintptr_t patch)
{
  uintptr_t landing = read_target (code + 1, code + JUMP_SIZE);
  uint8_t jump[FAR_JUMP_SIZE + 1] = { [FAR_JUMP_SIZE] = TRAP };

  put_far_jump (jump, patch);
  return sp_patch_allocate_at (landing, sizeof jump) &&
         sp_patch_write (landing, jump, sizeof jump) &&
         sp_patch_write ((uintptr_t) code, &(uint8_t){ JUMP }, 1);
}

/* Whether a function of less than five bytes lies just before, whose jump takes its distance from
 * this one's first bytes.
 */
static bool
is_part_of_jump (const uint8_t *code)
{
  for (const uint8_t *at = code - JUMP_SIZE + 1; at < code; at++)
    if ((uintptr_t) at / 4096 == (uintptr_t) code / 4096 && *at == JUMP &&
        sp_patch_owns (read_target (at + 1, at + JUMP_SIZE)))
      return true;

  return false;
}

bool
sp_patch_function (uintptr_t entry, size_t size, bool may_be_running, size_t index, void **original)
{
  const uint8_t *code = (const uint8_t *) entry;
  uintptr_t patch = sp_patch_allocate_near (entry, REACH);
  uint8_t bytes[SP_PATCH_SIZE], jump[JUMP_SIZE] = { JUMP }, *copy = bytes + ORIGINAL_OFFSET;
  bool has_room = decode (code).length >= JUMP_SIZE && entry % 8 + JUMP_SIZE <= 8;
  size_t moved = 0;

  if (patch == 0 || is_part_of_jump (code))
    return false;

  memset (bytes, TRAP, sizeof bytes);
  bytes[0] = 0x68; /* push */
  memcpy (bytes + 1, &(uint32_t){ index }, sizeof (uint32_t));
  put_far_jump (bytes + 5, (uintptr_t) sp_patch_thunk);

  if (has_room || (!may_be_running && !may_jump_into_start (code, size)))
    moved = move_instructions (code, JUMP_SIZE, copy, patch + ORIGINAL_OFFSET);
  has_room = moved >= JUMP_SIZE;

  if ((!has_room && move_instructions (code, 1, copy, patch + ORIGINAL_OFFSET) == 0) ||
      !sp_patch_write (patch, bytes, sizeof bytes))
    return false;

  *original = (void *) (patch + ORIGINAL_OFFSET);
  put_distance (jump + 1, entry + JUMP_SIZE, patch);
  return has_room ? sp_patch_write (entry, jump, sizeof jump) : jump_by_one_byte (code, patch);
}

#endif
