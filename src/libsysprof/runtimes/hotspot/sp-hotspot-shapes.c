/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* What the instructions of generated code tell of its frame. */

#include "runtimes/hotspot/sp-hotspot-private.h"

#define MAX_PROLOGUE_SIZE 96

#define BEGINS(bytes, literal) (memcmp (bytes, literal, sizeof (literal) - 1) == 0)
#define PUSH_RBP "\x55"
#define POP_RBP "\x5d"
#define MOV_RSP_TO_RBP "\x48\x8b\xec"
#define RET "\xc3"

/* On x86-64 a prologue is `push rbp; sub rsp, N` or `sub rsp, N; mov [rsp + N - 8], rbp`, between
 * checks that leave the stack alone. Returns whether @pc is in it.
 */
static gboolean
fit_to_prologue (const SpJvm *jvm, guint64 entry, guint64 pc, SpFrameShape *shape)
{
  guint8 bytes[4 + MAX_PROLOGUE_SIZE] = { 0 }, *code = bytes + 4;
  gint64 offset = (gint64) (pc - entry), push = G_MAXINT;
  guint sub = 0;

  if (offset >= MAX_PROLOGUE_SIZE ||
      !sp_target_memory_read (jvm->memory, entry, code, MAX_PROLOGUE_SIZE))
    return FALSE;

  while (sub + 3 <= MAX_PROLOGUE_SIZE && !BEGINS (code + sub, "\x48\x83\xec") &&
         !BEGINS (code + sub, "\x48\x81\xec"))
    sub++;

  if (sub + 3 > MAX_PROLOGUE_SIZE)
    return FALSE;

  if (BEGINS (code + sub - 1, PUSH_RBP))
    push = (gint64) sub - 1;
  else if (BEGINS (code + sub - 4, PUSH_RBP MOV_RSP_TO_RBP))
    push = (gint64) sub - 4;

  if (offset > sub + (push == G_MAXINT ? 7 : 0))
    return FALSE;

  shape->saves_fp = offset > push;
  if (offset <= sub)
    shape->size = shape->saves_fp ? 16 : 8;
  return TRUE;
}

/* An epilogue is `add rsp, N; pop rbp; cmp rsp, [r15 + N]; ja; ret`. Returns whether @pc is in it,
 * after the first of those.
 */
static gboolean
fit_to_epilogue (const SpJvm *jvm, guint64 pc, SpFrameShape *shape)
{
  guint8 bytes[16], *code = bytes + 8;

  sp_target_memory_read (jvm->memory, pc - 8, bytes, sizeof bytes);
  if (!BEGINS (code, POP_RBP) && !BEGINS (code, RET) && !BEGINS (code - 1, POP_RBP "\x49\x3b") &&
      !BEGINS (code - 8, POP_RBP "\x49\x3b\xa7") && !BEGINS (code - 5, POP_RBP "\x49\x3b\x67"))
    return FALSE;

  shape->saves_fp = BEGINS (code, POP_RBP);
  shape->size = shape->saves_fp ? 16 : 8;
  return TRUE;
}

gboolean
sp_jvm_fit_shape (const SpJvm *self, const SpBlob *blob, guint64 pc, SpFrameShape *shape)
{
  guint64 entry = sp_jvm_get_entry (self, blob);
  SpFrameShape at_end;

  if (!self->is_arm)
    return fit_to_epilogue (self, pc, shape) || fit_to_prologue (self, entry, pc, shape);

  if (blob->frame_size == 0 ||
      sp_arm_fit_to_prologue (self->memory, entry, pc, blob->frame_size, shape))
    return TRUE;

  if (!sp_arm_fit_to_epilogue (self->memory, pc, &at_end) || (at_end.saves_fp && at_end.size != 16))
    return FALSE;

  *shape = at_end;
  return TRUE;
}

gboolean
sp_jvm_follows_call (const SpJvm *self, guint64 pc)
{
  guint8 before[5];

  if (self->is_arm)
    return sp_arm_follows_call (self->memory, pc);

  sp_target_memory_read (self->memory, pc - sizeof before, before, sizeof before);
  return before[0] == 0xe8 || before[2] == 0xff || before[3] == 0xff;
}
