/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "binary/dwarf/sp-dwarf-cursor-private.h"
#include "binary/dwarf/sp-dwarf-file-private.h"

/* Enough for a unit's header and first entry, whose strings are almost always elsewhere. */
#define UNIT_HEAD_SIZE 2048

static const struct
{
  const char *name;
  /* Loaded on demand. That is impossible for sections which libdw reads at offsets that we cannot
   * foresee.
   */
  gboolean lazy;
} sections[] = {
  [SP_DWARF_INFO] = { ".debug_info", TRUE },
  [SP_DWARF_ABBREV] = { ".debug_abbrev" },
  [SP_DWARF_STR] = { ".debug_str", TRUE },
  [SP_DWARF_STR_OFFSETS] = { ".debug_str_offsets" },
  [SP_DWARF_ADDR] = { ".debug_addr" },
  [SP_DWARF_RANGES] = { ".debug_ranges" },
  [SP_DWARF_RNGLISTS] = { ".debug_rnglists" },
  [SP_DWARF_LINE] = { ".debug_line", TRUE },
  [SP_DWARF_LINE_STR] = { ".debug_line_str", TRUE },
  [SP_DWARF_ARANGES] = { ".debug_aranges", TRUE },
};

const char *
sp_dwarf_section_get_name (SpDwarfSection section)
{
  return sections[section].name;
}

void
sp_dwarf_file_report_damage (SpDwarfFile *self)
{
  sp_elf_file_report (self->file, "has damaged debug info, so inlined functions and lines may be "
                                  "missing");
}

/* libdw finds a unit by hopping from header to header, so it needs them all. */
static void
load_unit_heads (SpDwarfFile *self)
{
  SpCursor info = sp_elf_image_get_part (self->image, SP_DWARF_INFO);
  guint64 size = sp_cursor_left (&info);

  for (guint64 offset = 0; offset < size;)
    {
      SpCursor head = sp_elf_image_load (self->image, SP_DWARF_INFO, offset, UNIT_HEAD_SIZE);
      guint offset_size;
      guint64 length = sp_cursor_unit_length (&head, &offset_size);
      guint64 start = offset;

      offset += offset_size == 8 ? 12 : 4;
      if (head.failed || length == 0 || length > size - offset)
        {
          sp_dwarf_file_report_damage (self);
          break;
        }

      offset += length;
      sp_range_index_add (&self->units, start, offset, FALSE);
    }

  sp_range_index_sort (&self->units);
}

SpDwarfFile *
sp_dwarf_file_new_from_parts (SpElfFile *file, const SpElfImagePart *parts)
{
  g_autoptr (SpDwarfFile) self = g_new0 (SpDwarfFile, 1);

  self->file = sp_elf_file_ref (file);
  self->image = sp_elf_image_new (file, parts, SP_DWARF_N_SECTIONS);
  if (self->image != NULL)
    self->dwarf = dwarf_begin_elf (sp_elf_image_get_elf (self->image), DWARF_C_READ, NULL);

  if (self->dwarf == NULL)
    {
      sp_dwarf_file_report_damage (self);
      return NULL;
    }

  load_unit_heads (self);
  return g_steal_pointer (&self);
}

static SpDwarfFile *
open_file (SpElfFile *file)
{
  SpElfImagePart parts[SP_DWARF_N_SECTIONS];

  for (guint i = 0; i < SP_DWARF_N_SECTIONS; i++)
    parts[i] = (SpElfImagePart){
      .name = sections[i].name,
      .section = sp_elf_file_find_data (file, sections[i].name),
      .lazy = sections[i].lazy,
    };

  /* A dwz file may hold nothing but strings, and libdw does not accept that as DWARF. Give it a
   * dummy line section.
   */
  if (parts[SP_DWARF_LINE].section == NULL)
    {
      parts[SP_DWARF_LINE].bytes = (const guint8 *) "";
      parts[SP_DWARF_LINE].size = 1;
    }

  return sp_dwarf_file_new_from_parts (file, parts);
}

SpDwarfFile *
sp_dwarf_file_new (SpElfFile *file, SpElfFile *shared_file)
{
  SpDwarfFile *self = open_file (file);

  if (self != NULL && shared_file != NULL && (self->shared = open_file (shared_file)) != NULL)
    dwarf_setalt (self->dwarf, self->shared->dwarf);

  return self;
}

void
sp_dwarf_file_free (SpDwarfFile *self)
{
  SpDwarfFile *shared = self->shared;

  dwarf_end (self->dwarf);
  g_clear_pointer (&self->image, sp_elf_image_free);
  sp_range_index_clear (&self->units);
  sp_elf_file_unref (self->file);
  g_free (self);

  if (shared != NULL)
    sp_dwarf_file_free (shared);
}

SpDwarfFile *
sp_dwarf_file_get_owner (SpDwarfFile *self, Dwarf_Die *die)
{
  return self->shared != NULL && dwarf_cu_getdwarf (die->cu) == self->shared->dwarf ? self->shared
                                                                                    : self;
}

gboolean
sp_dwarf_file_load_unit (SpDwarfFile *self, Dwarf_Die *die)
{
  SpDwarfFile *owner = sp_dwarf_file_get_owner (self, die);
  SpRange *unit = (SpRange *) sp_range_index_find (&owner->units, dwarf_dieoffset (die));

  if (unit != NULL && !unit->value)
    {
      SpCursor bytes =
          sp_elf_image_load (owner->image, SP_DWARF_INFO, unit->start, unit->end - unit->start);

      unit->value = sp_cursor_left (&bytes) > 0;
    }

  return unit != NULL && unit->value;
}

gboolean
sp_dwarf_file_follow (SpDwarfFile *self, Dwarf_Die *die, guint name, Dwarf_Die *result)
{
  Dwarf_Attribute attribute;
  Dwarf_Die target;

  if (dwarf_formref_die (dwarf_attr (die, name, &attribute), &target) == NULL ||
      !sp_dwarf_file_load_unit (self, &target))
    return FALSE;

  *result = target;
  return TRUE;
}

const char *
sp_dwarf_file_get_string (SpDwarfFile *self, Dwarf_Die *die, guint name)
{
  Dwarf_Attribute attribute;
  const char *text = dwarf_formstring (dwarf_attr (die, name, &attribute));

  if (text == NULL)
    return NULL;

  if (!sp_elf_image_load_string (self->image, text) && self->shared != NULL)
    sp_elf_image_load_string (self->shared->image, text);

  return text[0] != 0 ? text : NULL;
}

const char *
sp_dwarf_file_get_string_at (SpDwarfFile *self, SpDwarfSection section, guint64 offset)
{
  SpCursor strings = sp_elf_image_get_part (self->image, section);

  if (offset >= sp_cursor_left (&strings))
    return "";

  sp_elf_image_load_string (self->image, (const char *) strings.at + offset);
  return (const char *) strings.at + offset;
}
