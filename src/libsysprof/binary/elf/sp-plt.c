/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "base/sp-id-map-private.h"
#include "binary/elf/sp-plt-private.h"
#include "binary/elf/sp-section-data-private.h"

static const char *const section_names[] = { ".plt", ".plt.sec", ".plt.got", ".plt.bnd", ".iplt" };

struct _SpPlt
{
  SpElfFile *file;
  const SpElfSymbols *symbols;
  const SpElfSection *sections[G_N_ELEMENTS (section_names)];
  GArray *entries; /* SpPltEntry; NULL until decoded */
  SpRangeIndex index;
};

/* Stubs are matched to relocations by the GOT slot that they jump through. Their order says
 * nothing, since every linker has its own.
 */
typedef struct
{
  GArray *targets; /* SpPltEntry without a range. Those of .rela.plt come first */
  guint n_lazy_targets;
  SpIdMap by_slot;
  guint64 got;
} Relocations;

SpPlt *
sp_plt_new (SpElfFile *file, const SpElfSymbols *dynamic_symbols)
{
  SpPlt *self = g_new0 (SpPlt, 1);

  self->file = file;
  self->symbols = dynamic_symbols;
  for (guint i = 0; i < G_N_ELEMENTS (section_names); i++)
    self->sections[i] = sp_elf_file_find_data (file, section_names[i]);

  return self;
}

void
sp_plt_free (SpPlt *self)
{
  g_clear_pointer (&self->entries, g_array_unref);
  sp_range_index_clear (&self->index);
  g_free (self);
}

static gboolean
is_indirect (guint machine, guint type)
{
  return (machine == EM_X86_64 && type == R_X86_64_IRELATIVE) ||
         (machine == EM_AARCH64 && type == R_AARCH64_IRELATIVE);
}

static void
read_relocations (SpPlt *self, Relocations *relocations, const char *name, gboolean keep_all)
{
  const SpElfFile *file = self->file;
  const SpElfSection *section = sp_elf_file_find_data (file, name);
  gsize size;
  g_autofree guint8 *bytes = sp_section_dup (self->file, section, &size);
  SpCursor cursor = sp_elf_file_cursor (file, bytes, size);

  while (sp_cursor_left (&cursor) > 0)
    {
      guint64 slot = sp_elf_file_word (file, &cursor);
      guint64 info = sp_elf_file_word (file, &cursor);
      guint64 addend = section->type == SHT_RELA ? sp_elf_file_word (file, &cursor) : 0;
      guint64 symbol = file->is_64_bit ? ELF64_R_SYM (info) : ELF32_R_SYM (info);
      guint type = file->is_64_bit ? ELF64_R_TYPE (info) : ELF32_R_TYPE (info);
      SpPltEntry target = { 0 };

      if (symbol != 0)
        target.symbol = sp_elf_symbols_get (self->symbols, symbol).name;
      else if (is_indirect (file->machine, type))
        target.resolver = addend;
      else if (!keep_all)
        continue;

      sp_id_map_insert (&relocations->by_slot, slot, relocations->targets->len);
      g_array_append_val (relocations->targets, target);
    }
}

static gboolean
skip_bytes (SpCursor *code, const char *bytes)
{
  gsize size = strlen (bytes);

  return sp_cursor_left (code) >= size && memcmp (code->at, bytes, size) == 0 &&
         sp_cursor_take (code, size) != NULL;
}

/* Returns the index of the target of the stub at @vaddr, or SP_ID_NONE. */
static guint32
decode_x86 (const SpElfFile *file, const Relocations *relocations, SpCursor code, guint64 vaddr)
{
  const guint8 *start = code.at;
  gboolean is_i386 = file->machine == EM_386;
  gboolean has_endbr = skip_bytes (&code, is_i386 ? "\xf3\x0f\x1e\xfb" : "\xf3\x0f\x1e\xfa");
  guint64 slot;

  /* With indirect branch tracking, a stub is split in two. Its half for lazy binding only pushes
   * the number of its relocation.
   */
  if (has_endbr && skip_bytes (&code, "\x68"))
    {
      guint32 index = sp_cursor_u32 (&code) / (is_i386 ? sizeof (Elf32_Rel) : 1);

      return index < relocations->n_lazy_targets ? index : SP_ID_NONE;
    }

  /* mold passes that number in a register. */
  if (skip_bytes (&code, is_i386 ? "\xb9" : "\x41\xbb"))
    sp_cursor_u32 (&code);
  skip_bytes (&code, "\xf2"); /* bnd */

  if (skip_bytes (&code, "\xff\x25")) /* jmp *slot, or *slot(%rip) */
    {
      slot = (gint32) sp_cursor_u32 (&code);
      slot = is_i386 ? (guint32) slot : slot + vaddr + (code.at - start);
    }
  else if (is_i386 && skip_bytes (&code, "\xff\xa3")) /* jmp *slot(%ebx) */
    slot = (guint32) (relocations->got + sp_cursor_u32 (&code));
  else
    return SP_ID_NONE;

  return sp_id_map_lookup (&relocations->by_slot, slot);
}

/* [bti c;] adrp x16, page; ldr x17, [x16, offset] */
static guint32
decode_aarch64 (const Relocations *relocations, SpCursor code, guint64 vaddr)
{
  guint32 adrp, ldr;
  guint64 pages;

  code.swap = G_BYTE_ORDER == G_BIG_ENDIAN;
  if (skip_bytes (&code, "\x5f\x24\x03\xd5"))
    vaddr += 4;

  adrp = sp_cursor_u32 (&code);
  ldr = sp_cursor_u32 (&code);
  if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
    return SP_ID_NONE;

  pages = ((adrp >> 5) & 0x7ffff) << 2 | ((adrp >> 29) & 3);
  pages = (pages ^ 0x100000) - 0x100000;

  return sp_id_map_lookup (&relocations->by_slot,
                           ((vaddr >> 12) + pages) * 4096 + ((ldr >> 10) & 0xfff) * 8);
}

/* A stub lasts until the next one, and no longer than the longest kind. */
static void
decode_section (SpPlt *self, const Relocations *relocations, const SpElfSection *section)
{
  gboolean is_aarch64 = self->file->machine == EM_AARCH64;
  guint first = self->entries->len;
  gsize size;
  g_autofree guint8 *bytes = sp_section_dup (self->file, section, &size);

  for (gsize at = 0; at < size; at += 8)
    {
      SpCursor code = sp_elf_file_cursor (self->file, bytes + at, size - at);
      guint64 vaddr = section->vaddr + at;
      guint32 target = is_aarch64 ? decode_aarch64 (relocations, code, vaddr)
                                  : decode_x86 (self->file, relocations, code, vaddr);
      SpPltEntry entry;

      if (target == SP_ID_NONE)
        continue;

      if (self->entries->len > first)
        {
          SpPltEntry *previous = &g_array_index (self->entries, SpPltEntry, self->entries->len - 1);

          previous->end = MIN (previous->end, vaddr);
        }

      entry = g_array_index (relocations->targets, SpPltEntry, target);
      entry.start = vaddr;
      entry.end = vaddr + MIN (size - at, is_aarch64 ? 24 : 16);
      g_array_append_val (self->entries, entry);
    }
}

static void
decode (SpPlt *self)
{
  g_autoptr (GArray) targets = g_array_new (FALSE, FALSE, sizeof (SpPltEntry));
  const SpElfSection *got = sp_elf_file_find_section (self->file, ".got.plt");
  guint machine = self->file->machine;
  Relocations relocations = { .targets = targets };

  self->entries = g_array_new (FALSE, FALSE, sizeof (SpPltEntry));
  if (machine != EM_X86_64 && machine != EM_386 && machine != EM_AARCH64)
    return;

  if (got != NULL || (got = sp_elf_file_find_section (self->file, ".got")) != NULL)
    relocations.got = got->vaddr;

  read_relocations (self, &relocations, machine == EM_386 ? ".rel.plt" : ".rela.plt", TRUE);
  relocations.n_lazy_targets = targets->len;
  read_relocations (self, &relocations, machine == EM_386 ? ".rel.dyn" : ".rela.dyn", FALSE);

  for (guint i = 0; i < G_N_ELEMENTS (self->sections); i++)
    decode_section (self, &relocations, self->sections[i]);
  sp_id_map_clear (&relocations.by_slot);

  for (guint i = 0; i < self->entries->len; i++)
    {
      const SpPltEntry *entry = &g_array_index (self->entries, SpPltEntry, i);

      sp_range_index_add (&self->index, entry->start, entry->end, i);
    }
  sp_range_index_sort (&self->index);
}

const SpPltEntry *
sp_plt_find (SpPlt *self, guint64 vaddr)
{
  const SpRange *range;

  for (guint i = 0; i < G_N_ELEMENTS (self->sections) && self->entries == NULL; i++)
    if (self->sections[i] != NULL && vaddr - self->sections[i]->vaddr < self->sections[i]->size)
      decode (self);

  range = sp_range_index_find (&self->index, vaddr);
  return range != NULL ? &g_array_index (self->entries, SpPltEntry, range->value) : NULL;
}
