/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "binary/elf/sp-elf-file-private.h"
#include "binary/sp-name-pool-private.h"
#include "binary/sp-range-index-private.h"

/* The table that the runtime of Go 1.18 and later keeps for its own backtraces. It has every
 * function with its lines and inlined calls, even in a stripped program. All zeroes is an empty
 * one.
 */
typedef struct
{
  SpElfFile *file;
  guint8 *bytes;
  gsize size;
  SpRangeIndex index; /* the value is the offset of a function's record in @bytes */

  gboolean is_1_18; /* or 1.19 */
  guint instruction_size;
  guint64 names, units, files, values; /* offsets in @bytes */
  guint64 function_data;               /* a vaddr, or 0 if it is not known */
} SpGoTable;

/* Whether @file may have one. */
gboolean sp_go_table_is_in (const SpElfFile *file);

/* @file must outlive it. */
void sp_go_table_load (SpGoTable *self, SpElfFile *file);
void sp_go_table_clear (SpGoTable *self);

/* @function is a range of the index. */
const char *sp_go_table_get_name (const SpGoTable *self, const SpRange *function);

/* Appends the SpInlineFrame of @vaddr, innermost first, or nothing. */
void sp_go_table_resolve (const SpGoTable *self, guint64 vaddr, SpNamePool *pool, GArray *frames);
