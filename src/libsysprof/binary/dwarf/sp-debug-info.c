/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <dwarf.h>

#include "binary/dwarf/sp-debug-info-private.h"
#include "binary/dwarf/sp-dwarf-cursor-private.h"
#include "binary/dwarf/sp-function-names-private.h"
#include "binary/dwarf/sp-line-table-private.h"
#include "binary/dwarf/sp-scopes-private.h"
#include "binary/dwarf/sp-split-dwarf-private.h"

typedef struct
{
  SpLineTable *lines;

  /* Set once an address has fallen in the unit. */
  SpScopes *scopes;
  SpDwarfFile *split;
  SpNaming naming;
} Unit;

struct _SpDebugInfo
{
  SpDwarfFile *file;
  SpNamePool *pool;
  SpFunctionNames *names;
  SpSplitDwarf *split_dwarf;
  guint64 code_start;

  SpRangeIndex code;  /* the value is an index in file->units */
  guint8 *is_indexed; /* per unit; NULL once all of them are in @code */
  GHashTable *units;  /* Dwarf_CU → Unit */
};

static void
unit_free (gpointer data)
{
  Unit *unit = data;

  sp_line_table_free (unit->lines);
  g_clear_pointer (&unit->scopes, sp_scopes_free);
  g_clear_pointer (&unit->split, sp_dwarf_file_free);
  g_free (unit);
}

/* Linkers leave the debug info of the functions that they discard at or near address 0. */
static guint64
find_code_start (const SpElfFile *file)
{
  guint64 start = G_MAXUINT64;

  for (guint i = 0; i < file->n_sections; i++)
    if (file->sections[i].flags & SHF_EXECINSTR)
      start = MIN (start, file->sections[i].vaddr);

  return start;
}

static void
index_range (SpDebugInfo *self, guint64 start, guint64 end, gsize unit)
{
  if (start >= self->code_start)
    sp_range_index_add (&self->code, start, end, unit);
}

/* Parses .debug_aranges by hand. dwarf_getaranges() gives up on the whole section if one set is
 * unusual, and in newer versions it opens every unit.
 */
static void
index_from_aranges (SpDebugInfo *self)
{
  SpCursor all = sp_elf_image_load (self->file->image, SP_DWARF_ARANGES, 0, G_MAXUINT64);

  while (sp_cursor_left (&all) > 0)
    {
      const guint8 *start = all.at;
      guint offset_size;
      SpCursor set = sp_cursor_split (&all, sp_cursor_unit_length (&all, &offset_size));
      guint version = sp_cursor_u16 (&set);
      guint64 offset = sp_cursor_sized (&set, offset_size);
      guint address_size = sp_cursor_u8 (&set);
      guint segment_size = sp_cursor_u8 (&set);
      const SpRange *unit = sp_range_index_find (&self->file->units, offset);

      if (set.failed || version != 2 || (address_size != 4 && address_size != 8) ||
          segment_size != 0 || unit == NULL)
        continue;

      self->is_indexed[unit - self->file->units.ranges] = TRUE;
      sp_cursor_take (&set, (start - set.at) & (2 * address_size - 1));

      while (sp_cursor_left (&set) >= 2 * address_size)
        {
          guint64 vaddr = sp_cursor_sized (&set, address_size);

          index_range (self, vaddr, vaddr + sp_cursor_sized (&set, address_size),
                       unit - self->file->units.ranges);
        }
    }

  sp_range_index_sort (&self->code);
}

static gboolean
get_unit_die (SpDebugInfo *self, gsize index, Dwarf_Die *die)
{
  Dwarf_Off offset = self->file->units.ranges[index].start;
  Dwarf_Off next;
  size_t header_size;

  if (dwarf_next_unit (self->file->dwarf, offset, &next, &header_size, NULL, NULL, NULL, NULL, NULL,
                       NULL) == 0 &&
      dwarf_offdie (self->file->dwarf, offset + header_size, die) != NULL &&
      dwarf_tag (die) != DW_TAG_invalid)
    return TRUE;

  sp_dwarf_file_report_damage (self->file);
  return FALSE;
}

/* clang leaves its units out of .debug_aranges. */
static void
index_other_units (SpDebugInfo *self)
{
  for (gsize i = 0; i < self->file->units.n_ranges; i++)
    {
      Dwarf_Addr base, start, end;
      Dwarf_Die die;

      if (!self->is_indexed[i] && get_unit_die (self, i, &die))
        for (ptrdiff_t at = 0; (at = dwarf_ranges (&die, at, &base, &start, &end)) > 0;)
          index_range (self, start, end, i);
    }

  g_clear_pointer (&self->is_indexed, g_free);
  sp_range_index_sort (&self->code);
}

SpDebugInfo *
sp_debug_info_new (SpElfFile *file,
                   SpElfFile *shared_file,
                   const char *const *places,
                   SpNamePool *pool)
{
  SpDwarfFile *dwarf_file = sp_dwarf_file_new (file, shared_file);
  SpDebugInfo *self;

  if (dwarf_file == NULL)
    return NULL;

  self = g_new0 (SpDebugInfo, 1);
  self->file = dwarf_file;
  self->pool = pool;
  self->names = sp_function_names_new (pool);
  self->split_dwarf = sp_split_dwarf_new (places);
  self->code_start = find_code_start (file);
  self->is_indexed = g_malloc0 (dwarf_file->units.n_ranges);
  self->units = g_hash_table_new_full (NULL, NULL, NULL, unit_free);
  index_from_aranges (self);

  return self;
}

void
sp_debug_info_free (SpDebugInfo *self)
{
  g_hash_table_unref (self->units);
  sp_function_names_free (self->names);
  sp_split_dwarf_free (self->split_dwarf);
  sp_range_index_clear (&self->code);
  sp_dwarf_file_free (self->file);
  g_free (self->is_indexed);
  g_free (self);
}

static Unit *
get_unit (SpDebugInfo *self, Dwarf_Die *die)
{
  Unit *unit = g_hash_table_lookup (self->units, die->cu);

  if (unit == NULL)
    {
      unit = g_new0 (Unit, 1);
      unit->lines = sp_line_table_new (sp_dwarf_file_get_owner (self->file, die), die,
                                       self->code_start, self->pool);
      g_hash_table_insert (self->units, die->cu, unit);
    }

  return unit;
}

static void
open_scopes (SpDebugInfo *self, Unit *unit, Dwarf_Die *die)
{
  Dwarf_Addr base = 0;
  Dwarf_Die other_half;

  unit->split = sp_split_dwarf_open (self->split_dwarf, self->file, die, &other_half);
  if (unit->split != NULL)
    {
      dwarf_lowpc (die, &base);
      die = &other_half;
    }

  unit->naming = sp_naming_for_unit (die);
  unit->scopes =
      sp_scopes_new (unit->split != NULL ? unit->split : self->file, die, self->code_start, base);
}

static Unit *
find_unit (SpDebugInfo *self, guint64 vaddr)
{
  const SpRange *range = sp_range_index_find (&self->code, vaddr);
  Dwarf_Die die;
  Unit *unit;

  if (range == NULL && self->is_indexed != NULL)
    {
      index_other_units (self);
      range = sp_range_index_find (&self->code, vaddr);
    }

  if (range == NULL || !get_unit_die (self, range->value, &die))
    return NULL;

  unit = get_unit (self, &die);
  if (unit->scopes == NULL)
    open_scopes (self, unit, &die);

  return unit;
}

static void
name_frame (SpDebugInfo *self, Unit *unit, SpScope *scope, SpInlineFrame *frame)
{
  const SpFunctionName *function = sp_function_names_get (
      self->names, unit->split != NULL ? unit->split : self->file, &scope->die, unit->naming);
  Dwarf_Die decl_unit = function->decl_unit;

  frame->function = function->name;
  frame->decl_line = function->decl_line;
  frame->decl_file = NULL;

  /* The two halves of a split unit share their file numbers. */
  if (decl_unit.addr != NULL)
    frame->decl_file = sp_line_table_get_path (
        unit->split != NULL ? unit->lines : get_unit (self, &decl_unit)->lines,
        function->decl_file);
}

void
sp_debug_info_resolve (SpDebugInfo *self, guint64 vaddr, SpSymbol *symbol, GArray *frames)
{
  Unit *unit = find_unit (self, vaddr);
  SpInlineFrame frame = { 0 };
  guint first = frames->len;
  guint64 start, end;
  SpScope *scope;

  if (unit == NULL)
    return;

  sp_line_table_find (unit->lines, vaddr, &frame.file, &frame.line);

  for (scope = sp_scopes_find (unit->scopes, vaddr, &start, &end);
       scope != NULL && scope->parent != NULL; scope = scope->parent)
    {
      name_frame (self, unit, scope, &frame);

      /* If a frame has no name, drop the frames inside it too. They would otherwise appear to be
       * called from the wrong function.
       */
      if (frame.function != NULL)
        g_array_append_val (frames, frame);
      else
        g_array_set_size (frames, first);

      frame.file = sp_line_table_get_path (
          unit->lines, sp_dwarf_get_number (&scope->die, DW_AT_call_file, G_MAXUINT64));
      frame.line = sp_dwarf_get_number (&scope->die, DW_AT_call_line, 0);
    }

  if (scope != NULL)
    name_frame (self, unit, scope, &frame);

  if (symbol->name != NULL)
    frame.function = scope != NULL ? symbol->origin : symbol->name;
  else if (scope != NULL)
    *symbol = (SpSymbol){ .start = start, .end = end };

  if (frame.function != NULL)
    g_array_append_val (frames, frame);
  else
    g_array_set_size (frames, first);
}
