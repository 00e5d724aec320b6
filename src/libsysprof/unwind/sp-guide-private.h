/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "unwind/sp-frame-state-private.h"

/* A guide takes the unwinder through code that has no unwind tables, and that it knows by other
 * means. runtimes/ has the only one.
 */

typedef struct
{
  guint64 pc;
  guint64 sp;
  guint64 fp;
  gboolean exact; /* @pc is that of an interrupted instruction, and not a return address */
  gboolean knows_fp;
  const SpRegisters *registers; /* NULL except in the innermost frame */
} SpGuidedFrame;

typedef enum
{
  SP_STEP_BY_RULES, /* the guide leaves the step to the unwinder */
  SP_STEP_DONE,     /* the frame is now its caller */
  SP_STEP_STUCK,

  /* The caller is on another stack, which was not read. If the frame still knows its frame pointer,
   * that leads there.
   */
  SP_STEP_ELSEWHERE,
} SpStep;

/* The frames of a walk, as sp_unwinder_unwind() gives them. */
typedef struct
{
  guint64 *addresses;
  const guint64 *sps; /* for each address, its frame's stack pointer, or 0 */
  guint n_addresses;
  guint max_addresses;
  gboolean whole;
} SpGuidedStack;

struct _SpGuide
{
  /* Returns whether the guide has anything to say of this walk. If so, the other two follow. */
  gboolean (*begin) (SpGuide *self, const SpUnwindInput *input);

  /* Called for each frame. @stand_in is the address that the frame has in the result. The guide may
   * put another in its place, or 0 to leave the frame out.
   */
  SpStep (*step) (SpGuide *self, const SpStackCopy *stack, SpGuidedFrame *frame, guint64 *stand_in);

  /* May change the result. */
  void (*finish) (SpGuide *self, SpGuidedStack *result);
};
