/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "symbols/sp-name-set-private.h"

/* One function that a JIT compiled. */
typedef struct
{
  guint64 start;
  guint64 size;
  gint64 since; /* SP_NAME_ALWAYS if the file has no times */
  const char *name;

  /* Its table of source lines: where it is in the jitdump, and its size, or 0 if it has none. */
  guint64 lines_position;
  guint32 lines_size;
  /* The start address that the line table refers to. It differs from @start if the code has moved.
   */
  guint64 lines_start;
} SpJitFunction;

/* The functions of one JIT file, in the file's order. Their addresses may overlap. All zeroes is
 * an empty list.
 */
typedef struct
{
  GArray *functions;
  GArray *index;
  GStringChunk *strings;
} SpJitCode;

void sp_jit_code_clear (SpJitCode *self);

/* The list's storage for names, which lasts until it is cleared. */
GStringChunk *sp_jit_code_get_strings (SpJitCode *self);

/* Ignores a function without a name or a size. */
void sp_jit_code_add (SpJitCode *self, const SpJitFunction *function);

static inline guint
sp_jit_code_get_length (const SpJitCode *self)
{
  return self->functions != NULL ? self->functions->len : 0;
}

/* Fills @found with the SpJitFunction that cover @address, in the file's order. Functions whose
 * index is below @first are skipped.
 */
void sp_jit_code_find (SpJitCode *self, guint64 address, guint first, GPtrArray *found);
