/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <string.h>

#include "unwind/sp-architecture-private.h"

/* The part of a thread's stack that was copied. */
typedef struct
{
  const guint8 *bytes;
  guint64 start;
  guint64 n_starts;    /* a word can be read at @start + N for each N below this */
  guint n_excess_bits; /* by which 64 bits are more than a word */
} SpStackCopy;

static inline gboolean
sp_stack_copy_read (const SpStackCopy *self, guint64 address, guint64 *value)
{
  if (G_UNLIKELY (address - self->start >= self->n_starts))
    return FALSE;

  memcpy (value, self->bytes + (address - self->start), sizeof *value);
  *value = GUINT64_FROM_LE (*value) << self->n_excess_bits >> self->n_excess_bits;
  return TRUE;
}

/* Every general register of one frame, by DWARF number. Only rare rules need this much. */
typedef struct
{
  guint32 known;
  guint64 values[SP_N_DWARF_REGISTERS];
} SpFrameState;

static inline gboolean
sp_frame_state_get (const SpFrameState *self, guint reg, guint64 *value)
{
  if (reg >= SP_N_DWARF_REGISTERS || !(self->known >> reg & 1))
    return FALSE;

  *value = self->values[reg];
  return TRUE;
}

static inline void
sp_frame_state_set (SpFrameState *self, guint reg, gboolean known, guint64 value)
{
  self->known = known ? self->known | 1U << reg : self->known & ~(1U << reg);
  self->values[reg] = value;
}

/* Turns @self into the caller's state, restoring only the registers that @rule has saved at offsets
 * from @cfa. Expressions are not evaluated.
 */
void sp_frame_state_restore (SpFrameState *self,
                             const SpArchitecture *architecture,
                             const SpUnwindRule *rule,
                             guint64 cfa,
                             const SpStackCopy *stack);

/* Turns @self into the caller's state by applying all of @rule, and sets @pc to the return address.
 * Returns FALSE, with @self unchanged, if the return address or the stack pointer cannot be found.
 */
gboolean sp_frame_state_step (SpFrameState *self,
                              const SpArchitecture *architecture,
                              const SpUnwindRule *rule,
                              const SpStackCopy *stack,
                              guint64 *pc);
