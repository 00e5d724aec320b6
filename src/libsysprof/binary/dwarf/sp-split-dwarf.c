/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <dwarf.h>

#include "binary/dwarf/sp-split-dwarf-private.h"
#include "binary/elf/sp-section-data-private.h"

/* Column numbers in a package's index. In version 2, the last one means macros. */
#define COLUMN_INFO 1
#define COLUMN_ABBREV 3
#define COLUMN_STR_OFFSETS 6
#define COLUMN_RNGLISTS 8

struct _SpSplitDwarf
{
  char **places;
  gboolean has_sought_package;
  SpElfFile *package;
  guint8 *index;
  gsize index_size;
};

/* The search for one split unit. libdw could open .dwo files itself, but it would open and map
 * whatever path the DWARF names. Instead each unit gets an SpElfImage, which also holds the
 * skeleton unit's part of .debug_addr and .debug_ranges.
 */
typedef struct
{
  SpDwarfFile *file;
  Dwarf_Die *skeleton;
  guint64 id;
  Dwarf_Half version;
  SpElfSection sections[SP_DWARF_N_SECTIONS];
} Search;

SpSplitDwarf *
sp_split_dwarf_new (const char *const *places)
{
  SpSplitDwarf *self = g_new0 (SpSplitDwarf, 1);

  self->places = g_strdupv ((char **) places);
  return self;
}

void
sp_split_dwarf_free (SpSplitDwarf *self)
{
  g_clear_pointer (&self->package, sp_elf_file_unref);
  g_strfreev (self->places);
  g_free (self->index);
  g_free (self);
}

static void
find_sections (Search *search, SpElfFile *file)
{
  for (guint i = 0; i < SP_DWARF_N_SECTIONS; i++)
    {
      g_autofree char *name = g_strconcat (sp_dwarf_section_get_name (i), ".dwo", NULL);
      const SpElfSection *section = sp_elf_file_find_data (file, name);

      search->sections[i] = section != NULL ? *section : (SpElfSection){ 0 };
    }

  /* Type units come first, each in a section of the same name. */
  for (guint i = 0; i < file->n_sections; i++)
    if (strcmp (file->sections[i].name, ".debug_info.dwo") == 0 &&
        !(file->sections[i].flags & SHF_GROUP))
      search->sections[SP_DWARF_INFO] = file->sections[i];
}

/* Uses the skeleton's part of @section, which starts at its attribute @base, for the split unit.
 * Nothing says where that part ends, but the unit cannot refer to more than @limit bytes.
 */
static void
use_skeleton_part (Search *search,
                   SpElfImagePart *parts,
                   SpDwarfSection section,
                   guint base,
                   gsize limit)
{
  SpCursor share = sp_elf_image_load (search->file->image, section,
                                      sp_dwarf_get_number (search->skeleton, base, 0), limit);

  parts[section].section = NULL;
  parts[section].bytes = share.at;
  parts[section].size = sp_cursor_left (&share);
}

static SpDwarfFile *
open_unit (Search *search, SpElfFile *file, Dwarf_Die *unit)
{
  gsize limit = MIN (search->sections[SP_DWARF_INFO].size, G_MAXSIZE / 128) * 64 + 65536;
  char names[SP_DWARF_N_SECTIONS][32];
  SpElfImagePart parts[SP_DWARF_N_SECTIONS];
  g_autoptr (SpDwarfFile) split = NULL;

  for (guint i = 0; i < SP_DWARF_N_SECTIONS; i++)
    {
      g_snprintf (names[i], sizeof names[i], "%s.dwo", sp_dwarf_section_get_name (i));
      parts[i] = (SpElfImagePart){
        .name = names[i],
        .section = search->sections[i].size > 0 && i != SP_DWARF_LINE ? &search->sections[i] : NULL,
        .lazy = i == SP_DWARF_STR,
      };
    }

  use_skeleton_part (search, parts, SP_DWARF_ADDR,
                     search->version < 5 ? DW_AT_GNU_addr_base : DW_AT_addr_base, limit);
  if (search->version < 5)
    use_skeleton_part (search, parts, SP_DWARF_RANGES, DW_AT_GNU_ranges_base, limit);

  if ((split = sp_dwarf_file_new_from_parts (file, parts)) == NULL)
    return NULL;

  for (Dwarf_CU *cu = NULL; dwarf_get_units (split->dwarf, cu, &cu, NULL, NULL, unit, NULL) == 0;)
    {
      guint8 type;
      guint64 id;

      if (dwarf_cu_info (cu, NULL, &type, NULL, NULL, &id, NULL, NULL) == 0 &&
          type == DW_UT_split_compile && id == search->id)
        return g_steal_pointer (&split);
    }

  return NULL;
}

static SpDwarfFile *
open_object (Search *search, const char *directory, const char *name, Dwarf_Die *unit)
{
  g_autofree char *path = g_build_filename (name[0] == '/' ? "/" : directory, name, NULL);
  g_autoptr (SpElfFile) file = sp_elf_file_open (path, NULL);

  if (file == NULL)
    return NULL;

  find_sections (search, file);
  return open_unit (search, file, unit);
}

static SpCursor
index_at (SpSplitDwarf *self, guint64 offset)
{
  SpCursor cursor = sp_elf_file_cursor (self->package, self->index, self->index_size);

  sp_cursor_take (&cursor, offset);
  return cursor;
}

static guint32
index_u32 (SpSplitDwarf *self, guint64 offset)
{
  SpCursor cursor = index_at (self, offset);

  return sp_cursor_u32 (&cursor);
}

static void
narrow (SpElfSection *section, guint64 offset, guint64 size)
{
  gboolean fits = !(section->flags & SHF_COMPRESSED) && offset + size <= section->size;

  section->offset += offset;
  section->size = fits ? size : 0;
}

/* A package's index consists of a header, a hash table of unit ids, the row number for each of its
 * slots, and two tables with one column per section. The first table has the offsets, after a row
 * that names the columns. The second has the sizes.
 */
static SpDwarfFile *
open_packaged (SpSplitDwarf *self, Search *search, Dwarf_Die *unit)
{
  guint64 n_columns = MIN (index_u32 (self, 4), 16);
  guint64 n_units = index_u32 (self, 8);
  guint64 n_slots = MIN (index_u32 (self, 12), self->index_size / 12);
  guint64 columns = 16 + n_slots * 12;
  SpCursor ids = index_at (self, 16);
  guint64 row = 0;

  for (guint64 slot = 0; slot < n_slots && row == 0; slot++)
    if (sp_cursor_u64 (&ids) == search->id)
      row = index_u32 (self, 16 + n_slots * 8 + slot * 4);

  if (row == 0)
    return NULL;

  find_sections (search, self->package);

  for (guint64 i = 0; i < n_columns; i++)
    {
      guint32 column = index_u32 (self, columns + i * 4);
      guint32 offset = index_u32 (self, columns + (row * n_columns + i) * 4);
      guint32 size = index_u32 (self, columns + ((n_units + row) * n_columns + i) * 4);

      if (column == COLUMN_INFO)
        narrow (&search->sections[SP_DWARF_INFO], offset, size);
      else if (column == COLUMN_ABBREV)
        narrow (&search->sections[SP_DWARF_ABBREV], offset, size);
      else if (column == COLUMN_STR_OFFSETS)
        narrow (&search->sections[SP_DWARF_STR_OFFSETS], offset, size);
      else if (column == COLUMN_RNGLISTS)
        narrow (&search->sections[SP_DWARF_RNGLISTS], offset, size);
    }

  return open_unit (search, self->package, unit);
}

static void
find_package (SpSplitDwarf *self)
{
  self->has_sought_package = TRUE;

  for (guint i = 0; self->places[i] != NULL && self->package == NULL; i++)
    {
      g_autofree char *path = g_strconcat (self->places[i], ".dwp", NULL);

      self->package = sp_elf_file_open (path, NULL);
    }

  if (self->package != NULL)
    self->index = sp_section_dup (
        self->package, sp_elf_file_find_data (self->package, ".debug_cu_index"), &self->index_size);
}

SpDwarfFile *
sp_split_dwarf_open (SpSplitDwarf *self, SpDwarfFile *file, Dwarf_Die *skeleton, Dwarf_Die *unit)
{
  Search search = { .file = file, .skeleton = skeleton };
  const char *directory = sp_dwarf_file_get_string (file, skeleton, DW_AT_comp_dir);
  const char *name = sp_dwarf_file_get_string (file, skeleton, DW_AT_dwo_name);
  g_autofree char *base_name = NULL;
  SpDwarfFile *split = NULL;

  if (name == NULL)
    name = sp_dwarf_file_get_string (file, skeleton, DW_AT_GNU_dwo_name);
  if (name == NULL ||
      dwarf_cu_info (skeleton->cu, &search.version, NULL, NULL, NULL, &search.id, NULL, NULL) != 0)
    return NULL;

  if (!self->has_sought_package)
    find_package (self);
  if (self->index != NULL)
    split = open_packaged (self, &search, unit);
  if (split == NULL)
    split = open_object (&search, directory != NULL ? directory : ".", name, unit);

  base_name = g_path_get_basename (name);
  for (guint i = 0; self->places[i] != NULL && split == NULL; i++)
    {
      g_autofree char *beside = g_path_get_dirname (self->places[i]);

      if ((split = open_object (&search, beside, name, unit)) == NULL)
        split = open_object (&search, beside, base_name, unit);
    }

  if (split == NULL)
    sp_elf_file_report (file->file,
                        "has its debug info in split files, and %s is missing or from another "
                        "build, so inlined functions may be missing",
                        name);

  return split;
}
