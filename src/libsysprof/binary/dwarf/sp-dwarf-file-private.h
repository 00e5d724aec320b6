/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <elfutils/libdw.h>

#include "binary/elf/sp-elf-image-private.h"
#include "binary/sp-range-index-private.h"

typedef enum
{
  SP_DWARF_INFO,
  SP_DWARF_ABBREV,
  SP_DWARF_STR,
  SP_DWARF_STR_OFFSETS,
  SP_DWARF_ADDR,
  SP_DWARF_RANGES,
  SP_DWARF_RNGLISTS,
  SP_DWARF_LINE,
  SP_DWARF_LINE_STR,
  SP_DWARF_ARANGES,
  SP_DWARF_N_SECTIONS,
} SpDwarfSection;

/* The DWARF of one file. libdw parses it, but we read it from disk one compilation unit at a time.
 *
 * The first entry (DIE) of every unit is always loaded. Load a unit before visiting its other
 * entries, and reach strings and other units only through the functions below.
 */
typedef struct _SpDwarfFile SpDwarfFile;

struct _SpDwarfFile
{
  SpElfFile *file;
  SpElfImage *image;
  Dwarf *dwarf;
  SpDwarfFile *shared; /* made by dwz, or NULL */
  SpRangeIndex units;  /* offsets in .debug_info; the value is whether the unit is loaded */
};

/* @shared_file is nullable. */
SpDwarfFile *sp_dwarf_file_new (SpElfFile *file, SpElfFile *shared_file);

/* @parts has SP_DWARF_N_SECTIONS items. */
SpDwarfFile *sp_dwarf_file_new_from_parts (SpElfFile *file, const SpElfImagePart *parts);
void sp_dwarf_file_free (SpDwarfFile *self);

const char *sp_dwarf_section_get_name (SpDwarfSection section);

/* Which of @self and its shared file holds @die. */
SpDwarfFile *sp_dwarf_file_get_owner (SpDwarfFile *self, Dwarf_Die *die);

/* Loads the unit that holds @die. */
gboolean sp_dwarf_file_load_unit (SpDwarfFile *self, Dwarf_Die *die);

/* Follows the reference in the attribute @name of @die. @result may be @die. */
gboolean sp_dwarf_file_follow (SpDwarfFile *self, Dwarf_Die *die, guint name, Dwarf_Die *result);

/* The attribute @name of @die, or NULL if it is absent, empty or unreadable. */
const char *sp_dwarf_file_get_string (SpDwarfFile *self, Dwarf_Die *die, guint name);

/* The string at @offset in a string section, or "". */
const char *sp_dwarf_file_get_string_at (SpDwarfFile *self, SpDwarfSection section, guint64 offset);

void sp_dwarf_file_report_damage (SpDwarfFile *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpDwarfFile, sp_dwarf_file_free)

/* The attribute @name of @die, or @fallback. */
static inline guint64
sp_dwarf_get_number (Dwarf_Die *die, guint name, guint64 fallback)
{
  Dwarf_Attribute attribute;
  Dwarf_Word value;

  return dwarf_formudata (dwarf_attr (die, name, &attribute), &value) == 0 ? value : fallback;
}
