/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "binary/dwarf/sp-dwarf-file-private.h"
#include "binary/sp-name-pool-private.h"

/* What DWARF says of a function, gathered from its definition and its declaration. */
typedef struct
{
  const char *name; /* from the pool, or NULL */
  guint32 decl_line;
  guint64 decl_file;   /* a number in the line table of @decl_unit */
  Dwarf_Die decl_unit; /* its addr is NULL if the file is not known */
} SpFunctionName;

/* Names the functions of DWARF entries, each once. */
typedef struct _SpFunctionNames SpFunctionNames;

SpFunctionNames *sp_function_names_new (SpNamePool *pool);
void sp_function_names_free (SpFunctionNames *self);

/* How to name a function that has no mangled name, which gcc omits for functions that are local to
 * a file. The name must match the demangled symbol, so that inlined and out-of-line copies count as
 * one function.
 */
typedef enum
{
  SP_NAMING_PLAIN,
  SP_NAMING_SCOPES,    /* qualified by the enclosing namespaces and types */
  SP_NAMING_SIGNATURE, /* and with its parameters, so that overloads stay apart */
} SpNaming;

SpNaming sp_naming_for_unit (Dwarf_Die *unit);

/* @die is a subprogram or an inlined subroutine of @file. */
const SpFunctionName *
sp_function_names_get (SpFunctionNames *self, SpDwarfFile *file, Dwarf_Die *die, SpNaming naming);
