/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "unwind/sp-architecture-private.h"

/* Finds unwind rules for code that has no call frame information (CFI). It emulates the
 * instructions up to one that returns, and tracks what they do to the stack, which shows where the
 * return address is. This file has the search and the bookkeeping. Each architecture supplies the
 * effect of a single instruction.
 */

/* A value in terms of the registers at the address where emulation began. */
typedef enum
{
  SP_VALUE_UNKNOWN,
  SP_VALUE_SP,   /* sp + offset */
  SP_VALUE_FP,   /* fp + offset */
  SP_VALUE_LINK, /* the link register */
} SpValueBase;

typedef struct
{
  SpValueBase base;
  gboolean loaded; /* the contents of that address, rather than the address */
  gint64 offset;
} SpValue;

typedef enum
{
  SP_EMULATOR_FP,
  SP_EMULATOR_RA,
} SpEmulatorRegister;

struct _SpEmulatorPath
{
  guint64 pc;
  SpValue sp;
  SpValue registers[2];

  /* For each of @registers: where this path has saved it, and the value that it saved. */
  SpValue stored_at[2];
  SpValue stored[2];

  gboolean has_called;
  gint64 sp_at_call;
};

static inline SpValue
sp_value_add (SpValue value, gint64 offset)
{
  return value.loaded || value.base == SP_VALUE_LINK
             ? (SpValue){ 0 }
             : (SpValue){ value.base, FALSE, value.offset + offset };
}

void sp_emulator_path_store (SpEmulatorPath *self, SpEmulatorRegister reg, SpValue address);
void sp_emulator_path_load (SpEmulatorPath *self, SpEmulatorRegister reg, SpValue address);
void sp_emulator_path_call (SpEmulatorPath *self);

typedef enum
{
  SP_EMULATOR_NOTHING,
  SP_EMULATOR_LOST,   /* the code moves the stack pointer in a way that cannot be followed */
  SP_EMULATOR_RECORD, /* the address was not reached, but its function builds a frame record */
  SP_EMULATOR_RULE,   /* the rule has been filled in */
} SpEmulatorResult;

/* Fills @rule for @vaddr by looking for a path from there to a return. If @vaddr is not @exact, it
 * is a return address.
 */
SpEmulatorResult sp_emulate_to_return (const SpArchitecture *architecture,
                                       SpCode *code,
                                       guint64 vaddr,
                                       gboolean exact,
                                       SpUnwindRule *rule);

/* Fills @rule for @vaddr by looking for a path to it from the @start of its function. This also
 * works for a function that never returns.
 */
SpEmulatorResult sp_emulate_from_entry (const SpArchitecture *architecture,
                                        SpCode *code,
                                        guint64 start,
                                        guint64 vaddr,
                                        SpUnwindRule *rule);

/* Sets @height to how far the frame pointer lies above the stack pointer at @vaddr, by emulating
 * from the @start of the function. Returns FALSE if no path gives a fixed distance, as after
 * alloca().
 */
gboolean sp_emulate_frame_height (const SpArchitecture *architecture,
                                  SpCode *code,
                                  guint64 start,
                                  guint64 vaddr,
                                  guint32 *height);

/* Whether the instructions from @start run straight on to @vaddr. */
gboolean
sp_emulate_reaches (const SpArchitecture *architecture, SpCode *code, guint64 start, guint64 vaddr);
