/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "binary/elf/sp-go-module-private.h"

#include "binary/elf/sp-section-data-private.h"

/* The indices of its words. The first points at the table, and the second at the table's names. Go
 * 1.20 added two before the last of these.
 */
#define WORD_CODE 22
#define WORD_FUNCTION_DATA 38
#define N_WORDS (WORD_FUNCTION_DATA + 3)

/* The index of the offset of those names among the words of the table's header, after 8 bytes. */
#define HEADER_NAMES 3

/* The words of @section, as they are once the dynamic loader has relocated them to address 0. */
static GArray *
read_words (SpElfFile *file, const SpElfSection *section)
{
  gsize size = 0, n_relocation_bytes = 0, word_size = sp_elf_file_word_size (file);
  g_autofree guint8 *bytes = sp_section_dup (file, section, &size);
  g_autofree guint8 *relocations = sp_section_dup (
      file, sp_elf_file_find_data (file, ".rela.dyn") ?: sp_elf_file_find_data (file, ".rela"),
      &n_relocation_bytes);
  GArray *words = g_array_sized_new (FALSE, FALSE, sizeof (guint64), size / word_size);
  SpCursor cursor = sp_elf_file_cursor (file, bytes, size);

  while (sp_cursor_left (&cursor) >= word_size)
    g_array_append_vals (words, &(guint64){ sp_elf_file_word (file, &cursor) }, 1);

  /* Those of another kind than "relative" have a symbol, in the upper half of their second word. */
  for (cursor = sp_elf_file_cursor (file, relocations, n_relocation_bytes);
       file->is_64_bit && sp_cursor_left (&cursor) >= sizeof (Elf64_Rela);)
    {
      guint64 index = (sp_cursor_u64 (&cursor) - section->vaddr) / word_size;
      guint64 symbol = sp_cursor_u64 (&cursor) >> 32, addend = sp_cursor_u64 (&cursor);

      if (index < words->len && symbol == 0)
        g_array_index (words, guint64, index) = addend;
    }

  return words;
}

/* Returns the magic number of the table at @vaddr if its names are at @names, and else 0. */
static guint32
check_table (SpElfFile *file, guint64 vaddr, guint64 names)
{
  const SpElfSegment *segment = sp_elf_file_find_segment (file, vaddr);
  guint8 header[8 + 8 * (HEADER_NAMES + 1)];
  SpCursor cursor = sp_elf_file_cursor (file, header, sizeof header);
  guint32 magic;

  if (segment == NULL || segment->file_size - (vaddr - segment->vaddr) < sizeof header ||
      !sp_elf_file_read (file, segment->offset + (vaddr - segment->vaddr), header, sizeof header))
    return 0;

  magic = sp_cursor_u32 (&cursor);
  sp_cursor_take (&cursor, 4 + HEADER_NAMES * sp_elf_file_word_size (file));
  return (magic == SP_GO_MAGIC_1_18 || magic == SP_GO_MAGIC_1_20) &&
                 sp_elf_file_word (file, &cursor) == names - vaddr
             ? magic
             : 0;
}

gboolean
sp_go_module_find (SpGoModule *self, SpElfFile *file)
{
  const SpElfSection *section =
      sp_elf_file_find_data (file, ".go.module") ?: sp_elf_file_find_data (file, ".noptrdata");
  g_autoptr (GArray) array = section != NULL ? read_words (file, section) : NULL;

  for (guint i = 0; array != NULL && i + N_WORDS <= array->len; i++)
    {
      const guint64 *words = &g_array_index (array, guint64, i);
      guint32 magic = words[1] - words[0] - 1 < 256 ? check_table (file, words[0], words[1]) : 0;

      if (magic != 0)
        {
          *self = (SpGoModule){ words[0], words[WORD_CODE],
                                words[WORD_FUNCTION_DATA + (magic == SP_GO_MAGIC_1_18 ? 0 : 2)] };
          return TRUE;
        }
    }

  return FALSE;
}
