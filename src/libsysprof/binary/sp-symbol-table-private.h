/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "binary/dwarf/sp-frame-info-private.h"
#include "binary/elf/sp-elf-symbols-private.h"
#include "binary/sp-name-pool-private.h"

typedef struct
{
  const char *name; /* demangled, from the pool */

  /* For a piece or copy of a function that the compiler made, such as "parse.cold", the name of
   * that function. Otherwise the same as @name.
   */
  const char *origin;

  guint64 start;
  guint64 end;
} SpSymbol;

/* The functions that a binary names in its symbol tables, MiniDebugInfo, debug file and PLT. They
 * are loaded on first use. Any thread may use it.
 */
typedef struct _SpSymbolTable SpSymbolTable;

/* The arguments must outlive it. @debug_file is nullable. */
SpSymbolTable *
sp_symbol_table_new (SpElfFile *file, SpElfFile *debug_file, SpFrameInfo *frames, SpNamePool *pool);
void sp_symbol_table_free (SpSymbolTable *self);

gboolean sp_symbol_table_find (SpSymbolTable *self, guint64 vaddr, SpSymbol *symbol);

/* Appends the SpInlineFrame of @vaddr from Go's own table, if that has it. */
void sp_symbol_table_resolve_go (SpSymbolTable *self, guint64 vaddr, GArray *frames);

/* It loads nothing but these. */
const SpElfSymbols *sp_symbol_table_get_dynamic (SpSymbolTable *self);

/* As sp_symbol_table_find(), for a variable. It reads all symbols for each call. */
gboolean sp_symbol_table_find_variable (SpSymbolTable *self, guint64 vaddr, SpSymbol *symbol);
