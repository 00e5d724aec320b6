/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "binary/dwarf/sp-frame-info-private.h"
#include "binary/elf/sp-elf-dynamic-private.h"

#define MAX_DYNAMIC_SIZE 65536

typedef struct
{
  guint64 symbols;
  guint64 strings;
  guint64 strings_size;
  guint64 hash;
  guint64 gnu_hash;
} Dynamic;

/* Adds up to @size bytes, as far as the segment goes. */
static void
add_section (SpElfFile *self, const char *name, guint32 type, guint64 vaddr, guint64 size)
{
  const SpElfSegment *segment = sp_elf_file_find_segment (self, vaddr);

  if (segment == NULL || vaddr == 0)
    return;

  self->sections = g_renew (SpElfSection, self->sections, self->n_sections + 1);
  self->sections[self->n_sections] = (SpElfSection){
    .name = name,
    .type = type,
    .link = self->n_sections - 1,
    .flags = SHF_ALLOC,
    .vaddr = vaddr,
    .offset = segment->offset + (vaddr - segment->vaddr),
    .size = MIN (size, segment->file_size - (vaddr - segment->vaddr)),
  };
  self->n_sections++;
}

static gboolean
read_u32 (const SpElfFile *self, guint64 vaddr, guint32 *value)
{
  const SpElfSegment *segment = sp_elf_file_find_segment (self, vaddr);
  guint8 bytes[4];
  SpCursor cursor = sp_elf_file_cursor (self, bytes, sizeof bytes);

  if (segment == NULL ||
      !sp_contents_read (self->contents, segment->offset + (vaddr - segment->vaddr), bytes, 4))
    return FALSE;

  *value = sp_cursor_u32 (&cursor);
  return TRUE;
}

/* The number of dynamic symbols is recorded only in the hash tables. The GNU table holds a bucket
 * count, the first hashed symbol, a Bloom filter, the buckets, and then the chains. The last entry
 * of a chain has its lowest bit set.
 */
static guint64
count_symbols (const SpElfFile *self, const Dynamic *dynamic)
{
  guint32 n_buckets, first, n_filter_words, value;
  guint64 last = 0;
  guint64 at;

  if (dynamic->hash != 0 && read_u32 (self, dynamic->hash + 4, &value))
    return value;

  if (dynamic->gnu_hash == 0 || !read_u32 (self, dynamic->gnu_hash, &n_buckets) ||
      !read_u32 (self, dynamic->gnu_hash + 4, &first) ||
      !read_u32 (self, dynamic->gnu_hash + 8, &n_filter_words))
    return 0;

  at = dynamic->gnu_hash + 16 + (guint64) n_filter_words * sp_elf_file_word_size (self);

  /* Symbols are sorted by bucket, so the last chain is that of the last bucket in use. */
  for (guint64 i = n_buckets; i > 0 && last == 0; i--)
    {
      if (!read_u32 (self, at + (i - 1) * 4, &value))
        return 0;
      last = value;
    }

  if (last < first)
    return first;

  at += (guint64) n_buckets * 4;
  while (read_u32 (self, at + (last - first) * 4, &value) && value % 2 == 0)
    last++;

  return last + 1;
}

static void
add_dynamic_symbols (SpElfFile *self, const SpElfSegment *segment, guint64 load_bias)
{
  gsize size = MIN (segment->file_size, MAX_DYNAMIC_SIZE);
  g_autofree guint8 *bytes = sp_elf_file_dup (self, segment->offset, size);
  SpCursor cursor = sp_elf_file_cursor (self, bytes, size);
  Dynamic dynamic = { 0 };
  guint64 tag;

  while ((tag = sp_elf_file_word (self, &cursor)) != DT_NULL)
    {
      guint64 value = sp_elf_file_word (self, &cursor);

      /* glibc relocates these in place, and musl does not. */
      guint64 vaddr = sp_elf_file_find_segment (self, value) != NULL ? value : value - load_bias;

      if (tag == DT_SYMTAB)
        dynamic.symbols = vaddr;
      else if (tag == DT_STRTAB)
        dynamic.strings = vaddr;
      else if (tag == DT_STRSZ)
        dynamic.strings_size = value;
      else if (tag == DT_HASH)
        dynamic.hash = vaddr;
      else if (tag == DT_GNU_HASH)
        dynamic.gnu_hash = vaddr;
    }

  add_section (self, ".dynstr", SHT_STRTAB, dynamic.strings, dynamic.strings_size);
  add_section (self, ".dynsym", SHT_DYNSYM, dynamic.symbols,
               count_symbols (self, &dynamic) *
                   (self->is_64_bit ? sizeof (Elf64_Sym) : sizeof (Elf32_Sym)));
}

/* The index begins with a version, three encodings and the address of .eh_frame. */
static void
add_frame_info (SpElfFile *self, const SpElfSegment *segment)
{
  gsize size = MIN (segment->file_size, 12);
  g_autofree guint8 *bytes = sp_elf_file_dup (self, segment->offset, size);
  SpCursor cursor = sp_elf_file_cursor (self, bytes, size);
  const guint8 *head = sp_cursor_take (&cursor, 4);
  guint64 vaddr;

  if (head == NULL || head[0] != 1)
    return;

  vaddr = sp_frame_info_read_pointer (self, &cursor, head[1], segment->vaddr + 4);
  if (cursor.failed)
    return;

  add_section (self, ".eh_frame_hdr", SHT_PROGBITS, segment->vaddr, segment->file_size);
  add_section (self, ".eh_frame", SHT_PROGBITS, vaddr, G_MAXUINT64);
}

void
sp_elf_file_infer_sections (SpElfFile *self, guint64 load_bias)
{
  for (guint i = 0; i < self->n_segments; i++)
    {
      if (self->segments[i].type == PT_DYNAMIC)
        add_dynamic_symbols (self, &self->segments[i], load_bias);
      else if (self->segments[i].type == PT_GNU_EH_FRAME)
        add_frame_info (self, &self->segments[i]);
    }
}
