/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <dwarf.h>

#include "binary/dwarf/sp-dwarf-cursor-private.h"
#include "binary/dwarf/sp-frame-info-private.h"
#include "binary/elf/sp-elf-image-private.h"

/* libdw uses the .eh_frame_hdr index only if that section comes first. Without the index, it reads
 * every FDE up to the one that is wanted.
 */
enum
{
  PART_INDEX,
  PART_FRAMES,
};

struct _SpFrameInfo
{
  SpElfFile *file;
  SpElfFile *debug_file;

  gsize has_loaded_eh;
  SpElfImage *eh_image;
  Dwarf_CFI *eh_cfi;

  gsize has_loaded_fdes;
  SpRangeIndex fdes;

  gboolean has_loaded_debug;
  SpElfImage *debug_image;
  Dwarf *debug_dwarf;
};

SpFrameInfo *
sp_frame_info_new (SpElfFile *file, SpElfFile *debug_file)
{
  SpFrameInfo *self = g_new0 (SpFrameInfo, 1);

  self->file = file;
  self->debug_file = debug_file;

  return self;
}

void
sp_frame_info_free (SpFrameInfo *self)
{
  g_clear_pointer (&self->eh_cfi, dwarf_cfi_end);
  g_clear_pointer (&self->eh_image, sp_elf_image_free);
  g_clear_pointer (&self->debug_dwarf, dwarf_end);
  g_clear_pointer (&self->debug_image, sp_elf_image_free);
  sp_range_index_clear (&self->fdes);
  g_free (self);
}

guint64
sp_frame_info_read_pointer (const SpElfFile *file, SpCursor *cursor, guint8 encoding, guint64 vaddr)
{
  guint64 value = 0;

  switch (encoding & 0x0f)
    {
    case DW_EH_PE_absptr:
      value = sp_elf_file_word (file, cursor);
      break;
    case DW_EH_PE_uleb128:
      value = sp_cursor_varint (cursor);
      break;
    case DW_EH_PE_sleb128:
      value = sp_cursor_signed_varint (cursor);
      break;
    case DW_EH_PE_udata2:
      value = sp_cursor_u16 (cursor);
      break;
    case DW_EH_PE_sdata2:
      value = (gint16) sp_cursor_u16 (cursor);
      break;
    case DW_EH_PE_udata4:
      value = sp_cursor_u32 (cursor);
      break;
    case DW_EH_PE_sdata4:
      value = (gint32) sp_cursor_u32 (cursor);
      break;
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
      value = sp_cursor_u64 (cursor);
      break;
    default:
      cursor->failed = TRUE;
    }

  if ((encoding & 0xf0) == DW_EH_PE_pcrel)
    value += vaddr;
  else if ((encoding & 0xf0) != DW_EH_PE_absptr)
    cursor->failed = TRUE;

  return file->is_64_bit ? value : (guint32) value;
}

static gboolean
open_eh_frame (SpFrameInfo *self, const SpElfSection *index)
{
  const SpElfImagePart parts[] = {
    [PART_INDEX] = { ".eh_frame_hdr", index },
    [PART_FRAMES] = { ".eh_frame", sp_elf_file_find_data (self->file, ".eh_frame") },
  };

  g_clear_pointer (&self->eh_image, sp_elf_image_free);
  if (parts[PART_FRAMES].section != NULL)
    self->eh_image = sp_elf_image_new (self->file, parts, G_N_ELEMENTS (parts));
  if (self->eh_image != NULL)
    self->eh_cfi = dwarf_getcfi_elf (sp_elf_image_get_elf (self->eh_image));

  return self->eh_cfi != NULL;
}

static void
load_eh_frame (SpFrameInfo *self)
{
  if (g_once_init_enter (&self->has_loaded_eh))
    {
      /* If the index is damaged, libdw refuses .eh_frame too. So try again without it. */
      if (!open_eh_frame (self, sp_elf_file_find_data (self->file, ".eh_frame_hdr")))
        open_eh_frame (self, NULL);
      g_once_init_leave (&self->has_loaded_eh, TRUE);
    }
}

static void
load_debug_frame (SpFrameInfo *self)
{
  SpElfFile *file = self->file;
  SpElfImagePart part = { ".debug_frame", sp_elf_file_find_data (file, ".debug_frame") };

  self->has_loaded_debug = TRUE;

  if (part.section == NULL && self->debug_file != NULL)
    {
      file = self->debug_file;
      part.section = sp_elf_file_find_data (file, part.name);
    }

  if ((self->debug_image = sp_elf_image_new (file, &part, 1)) != NULL)
    self->debug_dwarf =
        dwarf_begin_elf (sp_elf_image_get_elf (self->debug_image), DWARF_C_READ, NULL);
}

Dwarf_Frame *
sp_frame_info_find_frame (SpFrameInfo *self, guint64 vaddr)
{
  Dwarf_Frame *frame = NULL;

  load_eh_frame (self);
  if (self->eh_cfi != NULL && dwarf_cfi_addrframe (self->eh_cfi, vaddr, &frame) == 0)
    return frame;

  if (!self->has_loaded_debug)
    load_debug_frame (self);
  if (self->debug_dwarf != NULL &&
      dwarf_cfi_addrframe (dwarf_getcfi (self->debug_dwarf), vaddr, &frame) == 0)
    return frame;

  return NULL;
}

/* How the FDEs of the CIE at @offset encode their addresses. */
static guint8
read_fde_encoding (const SpElfFile *file, Elf_Data *data, Dwarf_Off offset)
{
  Dwarf_CFI_Entry entry;
  SpCursor cursor;

  if (dwarf_next_cfi (file->header, data, TRUE, offset, &offset, &entry) != 0 ||
      !dwarf_cfi_cie_p (&entry))
    return DW_EH_PE_omit;

  cursor = sp_elf_file_cursor (file, entry.cie.augmentation_data, entry.cie.augmentation_data_size);

  for (const char *letter = entry.cie.augmentation; *letter != 0; letter++)
    {
      if (*letter == 'R')
        return sp_cursor_u8 (&cursor);
      if (*letter == 'L')
        sp_cursor_u8 (&cursor);
      else if (*letter == 'P')
        sp_frame_info_read_pointer (file, &cursor, sp_cursor_u8 (&cursor) & 0x0f, 0);
    }

  return DW_EH_PE_absptr;
}

/* Indexes the address range of each FDE, which usually covers one function. libdw gives only the
 * range of a single CFI row.
 */
static void
load_fdes (SpFrameInfo *self)
{
  const SpElfFile *file = self->file;
  guint64 section_vaddr = sp_elf_file_find_data (file, ".eh_frame")->vaddr;
  SpCursor section = sp_elf_image_get_part (self->eh_image, PART_FRAMES);
  Elf_Data data = { .d_buf = (void *) section.at, .d_size = sp_cursor_left (&section) };
  Dwarf_Off cie = G_MAXUINT64;
  Dwarf_Off offset = 0;
  Dwarf_CFI_Entry entry;
  guint8 encoding = DW_EH_PE_omit;

  while (dwarf_next_cfi (file->header, &data, TRUE, offset, &offset, &entry) == 0)
    {
      SpCursor cursor;
      guint64 start, size;

      if (dwarf_cfi_cie_p (&entry) || entry.fde.end < entry.fde.start)
        continue;

      if (entry.fde.CIE_pointer != cie)
        {
          cie = entry.fde.CIE_pointer;
          encoding = read_fde_encoding (file, &data, cie);
        }

      cursor = sp_elf_file_cursor (file, entry.fde.start, entry.fde.end - entry.fde.start);
      start = sp_frame_info_read_pointer (file, &cursor, encoding,
                                          section_vaddr + (entry.fde.start - section.at));
      size = sp_frame_info_read_pointer (file, &cursor, encoding & 0x0f, 0);

      if (!cursor.failed && start != 0)
        sp_range_index_add (&self->fdes, start, start + size, 0);
    }

  sp_range_index_sort (&self->fdes);
}

const SpRange *
sp_frame_info_find_fde (SpFrameInfo *self, guint64 vaddr)
{
  if (g_once_init_enter (&self->has_loaded_fdes))
    {
      load_eh_frame (self);
      if (self->eh_image != NULL)
        load_fdes (self);
      g_once_init_leave (&self->has_loaded_fdes, TRUE);
    }

  return sp_range_index_find (&self->fdes, vaddr);
}
