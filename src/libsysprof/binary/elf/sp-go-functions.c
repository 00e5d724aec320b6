/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "binary/elf/sp-go-functions-private.h"
#include "binary/elf/sp-section-data-private.h"

#define MAGIC_GO_1_18 0xfffffff0
#define MAGIC_GO_1_20 0xfffffff1

const SpElfSection *
sp_go_functions_find_section (const SpElfFile *file)
{
  const SpElfSection *section = sp_elf_file_find_data (file, ".gopclntab");

  return section != NULL ? section : sp_elf_file_find_data (file, ".data.rel.ro.gopclntab");
}

/* The start address in the table's header may be 0, to be filled in by a relocation. Go's code is
 * then at the start of .text, unless the system's linker has put C code before it. An .init section
 * shows that this linker was used.
 */
static guint64
find_code_start (const SpElfFile *file, guint64 stated)
{
  const SpElfSection *text = sp_elf_file_find_section (file, ".text");

  if (stated != 0 || text == NULL || sp_elf_file_find_section (file, ".init") != NULL)
    return stated;

  return text->vaddr;
}

/* The header has the offsets of the names and of a list of (code offset, record offset) pairs. The
 * list ends with the offset of the end of the code. Each record begins with its code offset and the
 * offset of its name.
 */
void
sp_go_functions_load (SpGoFunctions *self, SpElfFile *file)
{
  guint64 count, code_start, names, records;
  SpCursor table, header, list;
  guint32 magic, start;
  gsize size;

  self->bytes = (char *) sp_section_dup (file, sp_go_functions_find_section (file), &size);
  table = header = list = sp_elf_file_cursor (file, self->bytes, size);

  magic = sp_cursor_u32 (&header);
  sp_cursor_take (&header, 4); /* padding, and the sizes of an instruction and a pointer */
  count = sp_elf_file_word (file, &header);
  sp_elf_file_word (file, &header); /* the number of files */
  code_start = find_code_start (file, sp_elf_file_word (file, &header));
  names = sp_elf_file_word (file, &header);
  sp_cursor_take (&header, 3 * sp_elf_file_word_size (file)); /* units, files and lines */
  records = sp_elf_file_word (file, &header);

  if ((magic != MAGIC_GO_1_18 && magic != MAGIC_GO_1_20) || code_start == 0)
    return;

  sp_cursor_take (&list, records);
  for (start = sp_cursor_u32 (&list); count > 0; count--)
    {
      SpCursor record = table;
      guint64 name;
      guint32 end;

      sp_cursor_take (&record, records + sp_cursor_u32 (&list));
      end = sp_cursor_u32 (&list);
      record.failed |= sp_cursor_u32 (&record) != start;
      name = names + sp_cursor_u32 (&record);

      if (list.failed || record.failed || name >= size)
        {
          sp_elf_file_report (file, "is damaged: its table of Go functions makes no sense");
          break;
        }

      if (self->bytes[name] != 0)
        sp_range_index_add (&self->index, code_start + start, code_start + end, name);
      start = end;
    }

  sp_range_index_sort (&self->index);
}

void
sp_go_functions_clear (SpGoFunctions *self)
{
  g_clear_pointer (&self->bytes, g_free);
  sp_range_index_clear (&self->index);
}
