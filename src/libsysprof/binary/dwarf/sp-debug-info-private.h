/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "binary/sp-binary-private.h"
#include "binary/sp-symbol-table-private.h"

/* Turns addresses into inline chains, reading only the units that they fall in. For one thread at a
 * time.
 */
typedef struct _SpDebugInfo SpDebugInfo;

/* @shared_file, made by dwz, is nullable. @places is as for sp_split_dwarf_new(). Returns NULL if
 * the DWARF cannot be opened, which is reported to @file.
 */
SpDebugInfo *sp_debug_info_new (SpElfFile *file,
                                SpElfFile *shared_file,
                                const char *const *places,
                                SpNamePool *pool);
void sp_debug_info_free (SpDebugInfo *self);

/* Appends the chain of SpInlineFrame at @vaddr to @frames, if the DWARF has one. @symbol is the
 * symbol that covers the address, and names the outermost function. If its name is NULL, the name
 * comes from DWARF, and the range of @symbol is set from there too.
 */
void sp_debug_info_resolve (SpDebugInfo *self, guint64 vaddr, SpSymbol *symbol, GArray *frames);
