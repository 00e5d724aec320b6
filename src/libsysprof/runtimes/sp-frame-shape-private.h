/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "runtimes/sp-runtime-private.h"

/* How much of its frame a piece of generated code has at one instruction. */
typedef struct
{
  guint64 size;      /* up to the caller's stack pointer */
  gboolean saves_fp; /* the caller's frame pointer lies below the return address */
  gboolean in_link;  /* the return address is in aarch64's link register, and not in the frame */
} SpFrameShape;

SpStep sp_step_by_shape (const SpStackCopy *stack, SpGuidedFrame *frame, const SpFrameShape *shape);

/* The rest is for aarch64. */

/* Drops the signature that pointer authentication has put on a return address. */
static inline guint64
sp_arm_strip (guint64 address)
{
  return address & ~(G_MAXUINT64 << 48);
}

/* The return address in the link register, or 0 if @frame is not the innermost. */
guint64 sp_arm_get_link (const SpGuidedFrame *frame);

/* Whether the record at the frame pointer has that address too. */
gboolean sp_arm_has_saved_link (const SpStackCopy *stack, const SpGuidedFrame *frame);

gboolean sp_arm_follows_call (SpTargetMemory *memory, guint64 pc);

/* Returns whether @pc is in the prologue that begins at @entry. That ends once the frame has its
 * record and @size bytes, or with a @size of 0 once the frame pointer is set.
 */
gboolean sp_arm_fit_to_prologue (SpTargetMemory *memory,
                                 guint64 entry,
                                 guint64 pc,
                                 guint64 size,
                                 SpFrameShape *shape);

/* Returns whether a few instructions lead from @pc straight to a return, and show the shape. */
gboolean sp_arm_fit_to_epilogue (SpTargetMemory *memory, guint64 pc, SpFrameShape *shape);
