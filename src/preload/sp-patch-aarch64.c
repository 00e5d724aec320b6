/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

/* A function's first instruction becomes a branch to a patch. The patch holds a branch to the
 * thunk, and a copy of that instruction. One instruction changes at once, so threads may be
 * running.
 */

#include "sp-patch.h"

#ifdef __aarch64__

#include <string.h>

#define ORIGINAL_INDEX 6
#define REACH (1 << 26)

/* On entry, x17 is the hook's index. Any call may change x16 and x17. An SpCall lies at sp + 16. */
__asm__(".pushsection .text\n"
        ".type sp_patch_thunk, %function\n"
        ".macro sp_each_register pair, one\n"
        "  \\pair x2, x3, [sp, 32]; \\pair x4, x5, [sp, 48]; \\pair x6, x7, [sp, 96]\n"
        "  \\pair x8, x9, [sp, 112]; \\pair x10, x11, [sp, 128]; \\pair x12, x13, [sp, 144]\n"
        "  \\pair x14, x15, [sp, 160]; \\one x18, [sp, 176]; \\one x1, [sp, 24]\n"
        "  \\one x0, [sp, 64]\n"
        "  .irp n, 0,1,2,3,4,5,6,7; \\one q\\n, [sp, 192 + 16*\\n]; .endr\n"
        "  .irp n, 16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
        "    \\one q\\n, [sp, 64 + 16*\\n]\n"
        "  .endr\n"
        ".endm\n"
        "sp_patch_thunk:\n"
        "  .cfi_startproc\n"
        "  hint 34\n" /* bti c */
        "  sub sp, sp, 576\n"
        "  .cfi_def_cfa_offset 576\n"
        "  stp x29, x30, [sp]\n"
        "  .cfi_offset x29, -576\n"
        "  .cfi_offset x30, -568\n"
        "  sp_each_register stp, str\n"
        "  add x16, sp, 576\n"
        "  str x0, [sp, 16]; stp x30, x16, [sp, 72]; str x29, [sp, 88]\n"
        "  mov x29, sp\n"
        "  add x0, sp, 16\n"
        "  mov x1, x17\n"
        "  bl sp_hook_run\n"
        "  sp_each_register ldp, ldr\n"
        "  ldp x29, x30, [sp]\n"
        "  .cfi_restore x29\n"
        "  .cfi_restore x30\n"
        "  add sp, sp, 576\n"
        "  .cfi_def_cfa_offset 0\n"
        "  ret\n"
        "  .cfi_endproc\n"
        ".size sp_patch_thunk, . - sp_patch_thunk\n"
        ".popsection\n");

extern __attribute__ ((visibility ("hidden"))) const char sp_patch_thunk[];

/* The signed field of @width bits that begins at bit @low. */
static int64_t
get_field (uint32_t instruction, int low, int width)
{
  return (int32_t) (instruction << (32 - low - width)) >> (32 - width);
}

/* 0 if @to is out of reach. */
static uint32_t
make_branch (uintptr_t from, uintptr_t to)
{
  uint32_t branch = 0x14000000 | ((to - from) / 4 & 0x3ffffff);

  return from + 4 * get_field (branch, 0, 26) == to ? branch : 0;
}

/* Fills three words at @copy, which are going to be at @address, so that they do what the
 * instruction at @entry does and then go on after it.
 */
static bool
move_instruction (uintptr_t entry, uint32_t *copy, uintptr_t address)
{
  uint32_t code = *(const uint32_t *) entry;
  bool tests_bit = (code & 0x7e000000) == 0x36000000;

  copy[0] = code;
  copy[1] = make_branch (address + 4, entry + 4);

  if ((code & 0xfc000000) == 0x14000000) /* b */
    return (copy[0] = make_branch (address, entry + 4 * get_field (code, 0, 26))) != 0;

  if (tests_bit || (code & 0x7e000000) == 0x34000000) /* tbz, tbnz, cbz, cbnz */
    {
      int width = tests_bit ? 14 : 19;

      copy[0] = (code & ~(((1U << width) - 1) << 5)) | 2 << 5;
      return (copy[2] = make_branch (address + 8, entry + 4 * get_field (code, 5, width))) != 0;
    }

  if ((code & 0x9f000000) == 0x90000000) /* adrp */
    {
      int64_t pages = get_field (code, 5, 19) * 4 + (code >> 29 & 3) + (int64_t) (entry >> 12) -
                      (int64_t) (address >> 12);

      copy[0] = (code & 0x9f00001f) | (pages & 3) << 29 | (pages >> 2 & 0x7ffff) << 5;
      return get_field (copy[0], 5, 19) == pages >> 2;
    }

  /* adr, a load of a literal, bl and b.cond depend on where they are too. */
  return (code & 0x9f000000) != 0x10000000 && (code & 0x3b000000) != 0x18000000 &&
         (code & 0xfc000000) != 0x94000000 && (code & 0xff000000) != 0x54000000;
}

bool
sp_patch_function (uintptr_t entry, size_t size, bool may_be_running, size_t index, void **original)
{
  uintptr_t patch = sp_patch_allocate_near (entry, REACH), thunk = (uintptr_t) sp_patch_thunk;
  uint32_t words[SP_PATCH_SIZE / 4], branch = make_branch (entry, patch);

  memset (words, 0xff, sizeof words);
  words[0] = 0x58000090;              /* ldr x16, words[4] */
  words[1] = 0xd2800011 | index << 5; /* mov x17, index */
  words[2] = 0xd61f0200;              /* br x16 */
  memcpy (&words[4], &thunk, sizeof thunk);

  *original = (void *) (patch + sizeof *words * ORIGINAL_INDEX);
  return patch != 0 && move_instruction (entry, &words[ORIGINAL_INDEX], (uintptr_t) *original) &&
         sp_patch_write (patch, words, sizeof words) &&
         sp_patch_write (entry, &branch, sizeof branch);
}

#endif
