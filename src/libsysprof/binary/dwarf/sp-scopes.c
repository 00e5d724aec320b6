/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <dwarf.h>

#include "binary/dwarf/sp-scopes-private.h"

#define MAX_NESTING 1000

struct _SpScopes
{
  SpDwarfFile *file;
  Dwarf_Die unit;
  guint64 code_start;
  guint64 base;

  /* The value of a range is an index in here. */
  GPtrArray *scopes;
  SpRangeIndex functions;
  gboolean has_nested_functions;
};

static void
scope_free (gpointer data)
{
  SpScope *scope = data;

  if (scope->inlines != NULL)
    sp_range_index_clear (scope->inlines);
  g_free (scope->inlines);
  g_free (scope);
}

/* Returns NULL for a function that has no code. */
static SpScope *
add_scope (SpScopes *self, SpRangeIndex *index, Dwarf_Die *die, SpScope *parent)
{
  gboolean may_need_base = self->base != 0 && dwarf_hasattr (die, DW_AT_ranges);
  gsize n_before = index->n_ranges;
  Dwarf_Addr base = 0, start, end;
  SpScope *scope;

  for (ptrdiff_t at = 0; (at = dwarf_ranges (die, at, &base, &start, &end)) > 0;)
    {
      guint64 shift = may_need_base && base == 0 ? self->base : 0;

      if (start + shift >= self->code_start)
        sp_range_index_add (index, start + shift, end + shift, self->scopes->len);
    }

  /* An inlined copy without code of its own may still hold others that have some. */
  if (index->n_ranges == n_before && parent == NULL)
    return NULL;

  scope = g_new0 (SpScope, 1);
  scope->die = *die;
  scope->parent = parent;
  scope->depth = parent != NULL ? parent->depth + 1 : 0;
  g_ptr_array_add (self->scopes, scope);

  return scope;
}

static gboolean
may_hold_functions (SpScopes *self, Dwarf_Die *die)
{
  switch (dwarf_tag (die))
    {
    /* gcc gives a namespace a DW_AT_sibling, and puts the entries that have code outside it. So
     * such a namespace can be skipped.
     */
    case DW_TAG_namespace:
      return self->has_nested_functions || !dwarf_hasattr (die, DW_AT_sibling);
    case DW_TAG_module:
      return TRUE;
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
    case DW_TAG_enumeration_type:
    case DW_TAG_subprogram:
    case DW_TAG_lexical_block:
      return self->has_nested_functions;
    default:
      return FALSE;
    }
}

/* Moves @die to its next sibling, and returns what dwarf_siblingof() would.
 *
 * If the children of @die have been visited, pass the zero byte that ends them in @end. That saves
 * libdw from parsing them all again, at every level of the tree. After the last sibling, @end is
 * set to the zero byte that follows it, or to NULL.
 */
static int
step (Dwarf_Die *die, guint8 **end)
{
  Dwarf_Die next = { .cu = die->cu };
  int status;

  if (*end != NULL)
    {
      next.addr = *end + 1;
      status = (*end)[1] == 0;
    }
  else
    status = dwarf_siblingof (die, &next);

  *end = status == 1 && next.addr != NULL && *(guint8 *) next.addr == 0 ? next.addr : NULL;
  *die = next;
  return status;
}

/* Returns the end of the children of @parent, as step() takes it. */
static guint8 *
list_functions (SpScopes *self, Dwarf_Die *parent, guint nesting)
{
  guint8 *end = NULL;
  Dwarf_Die die;
  int status;

  for (status = dwarf_child (parent, &die); status == 0; status = step (&die, &end))
    {
      if (dwarf_tag (&die) == DW_TAG_subprogram &&
          (dwarf_hasattr (&die, DW_AT_low_pc) || dwarf_hasattr (&die, DW_AT_ranges)))
        add_scope (self, &self->functions, &die, NULL);
      if (may_hold_functions (self, &die) && nesting < MAX_NESTING)
        end = list_functions (self, &die, nesting + 1);
    }

  if (status < 0)
    sp_dwarf_file_report_damage (self->file);

  return end;
}

static guint8 *
list_inlines (SpScopes *self, SpRangeIndex *index, Dwarf_Die *parent, SpScope *scope, guint nesting)
{
  guint8 *end = NULL;
  Dwarf_Die die;
  int status;

  if (nesting >= MAX_NESTING)
    return NULL;

  for (status = dwarf_child (parent, &die); status == 0; status = step (&die, &end))
    {
      int tag = dwarf_tag (&die);

      if (tag == DW_TAG_inlined_subroutine)
        end = list_inlines (self, index, &die, add_scope (self, index, &die, scope), nesting + 1);
      else if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block)
        end = list_inlines (self, index, &die, scope, nesting + 1);
    }

  if (status < 0)
    sp_dwarf_file_report_damage (self->file);

  return end;
}

static void
index_functions (SpScopes *self)
{
  if (sp_dwarf_file_load_unit (self->file, &self->unit))
    list_functions (self, &self->unit, 0);
  sp_range_index_sort (&self->functions);
}

SpScopes *
sp_scopes_new (SpDwarfFile *file, Dwarf_Die *unit, guint64 code_start, guint64 base)
{
  SpScopes *self = g_new0 (SpScopes, 1);

  self->file = file;
  self->unit = *unit;
  self->code_start = code_start;
  self->base = base;
  self->scopes = g_ptr_array_new_with_free_func (scope_free);
  index_functions (self);

  return self;
}

void
sp_scopes_free (SpScopes *self)
{
  g_ptr_array_unref (self->scopes);
  sp_range_index_clear (&self->functions);
  g_free (self);
}

/* gcc does not always keep the ranges of an inlined copy within those of its parent. So choose by
 * depth in the tree, and not by how the ranges nest.
 */
static SpScope *
find_deepest (SpScopes *self, SpScope *function, guint64 vaddr)
{
  const SpRangeIndex *index = function->inlines;
  SpScope *deepest = function;

  for (gsize i = sp_range_index_count_up_to (index, vaddr);
       i > 0 && index->ranges[i - 1].reach > vaddr; i--)
    if (index->ranges[i - 1].end > vaddr)
      {
        SpScope *scope = self->scopes->pdata[index->ranges[i - 1].value];

        if (scope->depth > deepest->depth)
          deepest = scope;
      }

  return deepest;
}

SpScope *
sp_scopes_find (SpScopes *self, guint64 vaddr, guint64 *start, guint64 *end)
{
  const SpRange *range = sp_range_index_find (&self->functions, vaddr);
  SpScope *function;

  /* Functions that are nested in types or in other functions, such as gcc's lambdas, can be found
   * only by walking the whole unit. Do that on the first miss.
   */
  if (range == NULL && !self->has_nested_functions)
    {
      self->has_nested_functions = TRUE;
      index_functions (self);
      range = sp_range_index_find (&self->functions, vaddr);
    }

  if (range == NULL)
    return NULL;

  function = self->scopes->pdata[range->value];
  if (function->inlines == NULL)
    {
      function->inlines = g_new0 (SpRangeIndex, 1);
      list_inlines (self, function->inlines, &function->die, function, 0);
      sp_range_index_sort (function->inlines);
    }

  *start = range->start;
  *end = range->end;
  return find_deepest (self, function, vaddr);
}
