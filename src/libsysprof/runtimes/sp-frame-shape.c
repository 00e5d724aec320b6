/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "runtimes/sp-frame-shape-private.h"

#define LINK_REGISTER 30

#define MAX_PROLOGUE_SIZE 192
#define MAX_EPILOGUE_SIZE 64

/* The instructions that make and end frames. A record is x29 and x30, and the base is always sp. */
typedef enum
{
  OTHER,
  STORE_RECORD, /* perhaps after moving sp down */
  LOAD_RECORD,  /* perhaps before moving sp up */
  MOVE_SP,
  SET_FP,
  LOSE_SP, /* by an amount that is not in the instruction */
  CALL,
  JUMP,
  RETURN,
} Effect;

static Effect
decode (guint32 word, gint64 *sp_change)
{
  gint64 pair_offset = 8 * (gint64) ((gint32) (word << 10) >> 25);
  gint64 amount = (word >> 10 & 0xfff) << (word >> 22 & 1 ? 12 : 0);

  *sp_change = 0;
  if ((word & 0xfe007fff) == 0xa8007bfd) /* stp or ldp */
    {
      *sp_change = word >> 23 & 1 ? pair_offset : 0;
      return word >> 22 & 1 ? LOAD_RECORD : STORE_RECORD;
    }

  if ((word & 0xbf8003ff) == 0x910003ff) /* add or sub sp, sp, #N */
    {
      *sp_change = word >> 30 & 1 ? -amount : amount;
      return MOVE_SP;
    }

  if ((word & 0xff8003ff) == 0x910003fd) /* add x29, sp, #N */
    return SET_FP;
  if ((word & 0xbf80001f) == 0x9100001f || (word & 0xbfe0001f) == 0x8b20001f)
    return LOSE_SP;
  if ((word & 0xfc000000) == 0x94000000 || (word & 0xfefff000) == 0xd63f0000)
    return CALL;
  if (word == 0xd65f03c0 || (word & 0xfffffbff) == 0xd65f0bff)
    return RETURN;

  /* b, br, brk, or no instruction */
  return (word & 0xfc000000) == 0x14000000 || (word & 0xfe000000) == 0xd6000000 ||
                 (word & 0xffe00000) == 0xd4200000 || word >> 16 == 0
             ? JUMP
             : OTHER;
}

SpStep
sp_step_by_shape (const SpStackCopy *stack, SpGuidedFrame *frame, const SpFrameShape *shape)
{
  if (!shape->in_link)
    return sp_step_by_size (stack, frame, shape->size, shape->saves_fp);

  frame->pc = sp_arm_get_link (frame);
  frame->sp += shape->size;
  frame->exact = FALSE;
  return frame->pc != 0 ? SP_STEP_DONE : SP_STEP_STUCK;
}

guint64
sp_arm_get_link (const SpGuidedFrame *frame)
{
  return frame->registers != NULL && frame->registers->known >> LINK_REGISTER & 1
             ? sp_arm_strip (frame->registers->values[LINK_REGISTER])
             : 0;
}

gboolean
sp_arm_has_saved_link (const SpStackCopy *stack, const SpGuidedFrame *frame)
{
  guint64 saved;

  return frame->knows_fp && frame->fp >= frame->sp &&
         sp_stack_copy_read (stack, frame->fp + 8, &saved) &&
         sp_arm_strip (saved) == sp_arm_get_link (frame);
}

gboolean
sp_arm_follows_call (SpTargetMemory *memory, guint64 pc)
{
  return pc % 4 == 0 && decode (sp_peek_u32 (memory, pc - 4), &(gint64){ 0 }) == CALL;
}

gboolean
sp_arm_fit_to_prologue (SpTargetMemory *memory,
                        guint64 entry,
                        guint64 pc,
                        guint64 size,
                        SpFrameShape *shape)
{
  SpFrameShape found = { .in_link = TRUE };

  if (pc > entry + MAX_PROLOGUE_SIZE)
    return FALSE;

  /* Jumps in a prologue lead out of the function, and what follows them has not changed the stack.
   */
  for (guint64 at = entry; at < pc; at += 4)
    {
      gint64 change;
      Effect effect = decode (sp_peek_u32 (memory, at), &change);

      found.size -= change;
      if (effect == STORE_RECORD)
        found = (SpFrameShape){ found.size, TRUE };

      if (effect == LOSE_SP || effect == CALL ||
          (size == 0 ? effect == SET_FP : found.saves_fp && found.size >= size))
        return FALSE;
    }

  *shape = found;
  return TRUE;
}

gboolean
sp_arm_fit_to_epilogue (SpTargetMemory *memory, guint64 pc, SpFrameShape *shape)
{
  SpFrameShape found = { .in_link = TRUE };

  for (guint64 at = pc; at - pc < MAX_EPILOGUE_SIZE; at += 4)
    {
      gint64 change;
      guint32 word = sp_peek_u32 (memory, at);
      Effect effect = decode (word, &change);

      /* V8 drops its arguments by an amount in a register, after the record. */
      gboolean drops_arguments = effect == LOSE_SP && (word >> 5 & 31) == 31 && !(word >> 30 & 1);

      if (effect == RETURN)
        {
          *shape = found;
          return TRUE;
        }

      if (effect == LOAD_RECORD)
        found = (SpFrameShape){ found.size, TRUE };
      else if (effect != OTHER && !(effect == MOVE_SP && change > 0) && !drops_arguments)
        break;
      found.size += change;
    }

  return FALSE;
}
