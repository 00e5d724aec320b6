/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "binary/dwarf/sp-dwarf-file-private.h"

/* A function, or a copy of one that was inlined into @parent. */
typedef struct _SpScope SpScope;

struct _SpScope
{
  Dwarf_Die die;
  SpScope *parent;
  guint depth;

  /*< private >*/
  SpRangeIndex *inlines; /* of a function, once they have been listed */
};

/* Finds the functions of one unit that cover an address. The inlined copies within a function are
 * listed only when an address falls in it.
 */
typedef struct _SpScopes SpScopes;

/* Code below @code_start was discarded by the linker. @base is the base address of a split unit,
 * which libdw cannot know, and otherwise 0.
 */
SpScopes *sp_scopes_new (SpDwarfFile *file, Dwarf_Die *unit, guint64 code_start, guint64 base);
void sp_scopes_free (SpScopes *self);

/* The innermost scope at @vaddr, and the piece of the function that holds it; or NULL. */
SpScope *sp_scopes_find (SpScopes *self, guint64 vaddr, guint64 *start, guint64 *end);
