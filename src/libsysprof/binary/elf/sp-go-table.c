/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "binary/elf/sp-go-table-private.h"

#include "binary/elf/sp-go-module-private.h"
#include "binary/sp-binary-private.h"

/* A function's record consists of 32-bit words. After the fixed ones come the offsets of its tables
 * of values, and then those of its other data.
 */
enum
{
  RECORD_ENTRY,
  RECORD_NAME,
  RECORD_FILES = 5,
  RECORD_LINES,
  RECORD_N_TABLES,
  RECORD_UNIT,
  RECORD_FLAGS_1_18, /* later versions have the first line here, and these after it */
};

#define TABLE_OF_INLININGS 2
#define DATA_OF_INLININGS 3
#define MAX_INLINE_DEPTH 256

gboolean
sp_go_table_is_in (const SpElfFile *file)
{
  return sp_elf_file_find_data (file, ".go.buildinfo") != NULL;
}

static SpCursor
seek (const SpGoTable *self, guint64 offset)
{
  SpCursor cursor = sp_elf_file_cursor (self->file, self->bytes, self->size);

  sp_cursor_take (&cursor, offset);
  return cursor;
}

static guint32
get_word (const SpGoTable *self, guint64 start, guint64 index)
{
  SpCursor cursor = seek (self, start + 4 * index);

  return sp_cursor_u32 (&cursor);
}

static const char *
get_string (const SpGoTable *self, guint64 offset)
{
  SpCursor cursor = seek (self, offset);

  return sp_cursor_string (&cursor);
}

/* The system's linker leaves it no section of its own, so it may reach to the end of another. */
static void
read_bytes (SpGoTable *self, guint64 vaddr)
{
  for (guint i = 0; self->bytes == NULL && i < self->file->n_sections; i++)
    {
      const SpElfSection *section = &self->file->sections[i];
      guint64 skipped = vaddr - section->vaddr;

      if (section->type == SHT_PROGBITS && (section->flags & SHF_ALLOC) &&
          skipped < section->size &&
          (self->bytes = sp_elf_file_dup (self->file, section->offset + skipped,
                                          section->size - skipped)) != NULL)
        self->size = section->size - skipped;
    }
}

/* The header has the offsets of the other parts. The last is a list of pairs: the offset of a
 * function's code, and that of its record. It ends with the offset of the end of the code.
 */
void
sp_go_table_load (SpGoTable *self, SpElfFile *file)
{
  guint64 count, records;
  SpGoModule module;
  SpCursor header;

  if (!sp_go_table_is_in (file) || !sp_go_module_find (&module, file))
    return;

  self->file = file;
  self->function_data = module.function_data;
  read_bytes (self, module.table);

  header = seek (self, 0);
  self->is_1_18 = sp_cursor_u32 (&header) == SP_GO_MAGIC_1_18;
  sp_cursor_take (&header, 2);
  self->instruction_size = sp_cursor_u8 (&header);
  sp_cursor_take (&header, 1);
  count = sp_elf_file_word (file, &header);
  sp_cursor_take (&header, 2 * (guint64) sp_elf_file_word_size (file));
  self->names = sp_elf_file_word (file, &header);
  self->units = sp_elf_file_word (file, &header);
  self->files = sp_elf_file_word (file, &header);
  self->values = sp_elf_file_word (file, &header);
  records = sp_elf_file_word (file, &header);

  for (guint64 i = 0; i < count; i++)
    {
      guint32 start = get_word (self, records, 2 * i), end = get_word (self, records, 2 * i + 2);
      guint64 record = records + get_word (self, records, 2 * i + 1);

      if (i >= self->size / 8 || end < start || record >= self->size ||
          get_word (self, record, RECORD_ENTRY) != start)
        {
          sp_elf_file_report (file, "is damaged: its table of Go functions makes no sense");
          break;
        }

      if (*sp_go_table_get_name (self, &(SpRange){ .value = record }) != 0)
        sp_range_index_add (&self->index, module.code + start, module.code + end, record);
    }

  sp_range_index_sort (&self->index);
}

void
sp_go_table_clear (SpGoTable *self)
{
  g_clear_pointer (&self->bytes, g_free);
  sp_range_index_clear (&self->index);
}

const char *
sp_go_table_get_name (const SpGoTable *self, const SpRange *function)
{
  return get_string (self, self->names + get_word (self, function->value, RECORD_NAME));
}

/* A table of values has pairs: how the value changes, and for how many instructions it then holds.
 * Returns the value at the byte @offset of the function, or -1.
 */
static gint32
find_value (const SpGoTable *self, guint32 table, guint64 offset)
{
  SpCursor cursor = seek (self, self->values + table);
  guint32 value = G_MAXUINT32;

  for (guint64 end = 0; table != 0 && !cursor.failed;)
    {
      guint32 change = sp_cursor_varint (&cursor);

      if (change == 0 && end > 0)
        break;

      value += (change >> 1) ^ -(change & 1);
      if (offset < (end += sp_cursor_varint (&cursor) * self->instruction_size))
        return (gint32) value;
    }

  return -1;
}

static void
add_frame (const SpGoTable *self,
           guint64 record,
           guint32 name,
           guint64 offset,
           SpNamePool *pool,
           GArray *frames)
{
  gint32 file = find_value (self, get_word (self, record, RECORD_FILES), offset);
  gint32 line = find_value (self, get_word (self, record, RECORD_LINES), offset);
  SpInlineFrame frame = { sp_name_pool_add (pool, get_string (self, self->names + name)) ?: "?",
                          .line = MAX (line, 0) };

  if (file >= 0)
    frame.file = frame.decl_file = sp_name_pool_add (
        pool,
        get_string (self, self->files +
                              get_word (self, self->units,
                                        (guint64) get_word (self, record, RECORD_UNIT) + file)));
  g_array_append_val (frames, frame);
}

/* Reads the name of the inlined call @index, and the offset of an instruction that has the line of
 * that call.
 */
static gboolean
read_inlining (const SpGoTable *self, guint64 list, guint64 index, guint32 *name, guint32 *offset)
{
  guint64 size = self->is_1_18 ? 20 : 16, vaddr = list + index * size + (self->is_1_18 ? 12 : 4);
  const SpElfSegment *segment = sp_elf_file_find_segment (self->file, vaddr);
  guint8 bytes[8];
  SpCursor cursor = sp_elf_file_cursor (self->file, bytes, sizeof bytes);

  if (segment == NULL || !sp_elf_file_read (self->file, segment->offset + (vaddr - segment->vaddr),
                                            bytes, sizeof bytes))
    return FALSE;

  *name = sp_cursor_u32 (&cursor);
  *offset = sp_cursor_u32 (&cursor);
  return TRUE;
}

void
sp_go_table_resolve (const SpGoTable *self, guint64 vaddr, SpNamePool *pool, GArray *frames)
{
  const SpRange *function = sp_range_index_find (&self->index, vaddr);
  guint tables = RECORD_FLAGS_1_18 + (self->is_1_18 ? 1 : 2);
  guint64 record, n_tables, list;
  guint32 offset, inlinings = 0;

  if (function == NULL)
    return;

  record = function->value;
  offset = vaddr - function->start;
  n_tables = get_word (self, record, RECORD_N_TABLES);
  list = self->function_data + get_word (self, record, tables + n_tables + DATA_OF_INLININGS);
  if (n_tables > TABLE_OF_INLININGS)
    inlinings = get_word (self, record, tables + TABLE_OF_INLININGS);

  for (guint depth = 0; depth < MAX_INLINE_DEPTH; depth++)
    {
      gint32 index = find_value (self, inlinings, offset);
      guint32 name, call;

      if (index < 0 || !read_inlining (self, list, index, &name, &call))
        break;

      add_frame (self, record, name, offset, pool, frames);
      offset = call;
    }

  add_frame (self, record, get_word (self, record, RECORD_NAME), offset, pool, frames);
}
