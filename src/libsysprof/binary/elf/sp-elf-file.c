/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <fcntl.h>

#include "base/sp-regular-file-private.h"
#include "binary/elf/sp-elf-dynamic-private.h"

#define MAX_BUILD_ID_SIZE 64
#define MAX_NOTES_SIZE 65536
#define MAX_SECTIONS 1000000
#define MAX_SEGMENTS 1024

char *
sp_build_id_format (const guint8 *bytes, gsize size)
{
  char *text = g_malloc0 (size * 2 + 1);

  for (gsize i = 0; i < size * 2; i++)
    text[i] = "0123456789abcdef"[i % 2 == 0 ? bytes[i / 2] >> 4 : bytes[i / 2] & 15];

  return text;
}

gboolean
sp_build_id_is_valid (const char *text)
{
  gsize length = text != NULL ? strspn (text, "0123456789abcdef") : 0;

  return length >= 4 && length <= MAX_BUILD_ID_SIZE * 2 && length % 2 == 0 && text[length] == 0;
}

void
sp_elf_file_report (SpElfFile *self, const char *format, ...)
{
  g_autofree char *text = NULL;
  char *problem;
  va_list args;

  if (sp_elf_file_get_problem (self) != NULL)
    return;

  va_start (args, format);
  text = g_strdup_vprintf (format, args);
  va_end (args);

  problem = g_strdup_printf ("%s %s.", self->path, text);
  if (!g_atomic_pointer_compare_and_exchange (&self->problem, NULL, problem))
    g_free (problem);
}

const char *
sp_elf_file_get_problem (SpElfFile *self)
{
  return g_atomic_pointer_get (&self->problem);
}

/* `cp` overwrites a file in place, so the one that we hold open can change. Comparing the build ID
 * tells that from a mere `touch`.
 */
static gboolean
was_rewritten (const SpElfFile *self)
{
  guint8 bytes[MAX (MAX_BUILD_ID_SIZE + 1, sizeof self->header)];
  g_autofree char *build_id = NULL;

  if (!sp_contents_read (self->contents, 0, bytes, sizeof self->header) ||
      memcmp (bytes, self->header, sizeof self->header) != 0)
    return TRUE;

  if (self->build_id == NULL)
    return sp_contents_was_modified (self->contents);

  if (sp_contents_read (self->contents, self->build_id_offset, bytes, strlen (self->build_id) / 2))
    build_id = sp_build_id_format (bytes, strlen (self->build_id) / 2);
  return g_strcmp0 (build_id, self->build_id) != 0;
}

static gboolean
check_bounds (SpElfFile *self, guint64 offset, guint64 size)
{
  guint64 file_size = sp_contents_get_size (self->contents);

  if (offset <= file_size && size <= file_size - offset && size < G_MAXSSIZE)
    return TRUE;

  sp_elf_file_report (self, "is damaged: its headers point past its end");
  return FALSE;
}

gboolean
sp_elf_file_read (SpElfFile *self, guint64 offset, void *buffer, gsize size)
{
  if (!check_bounds (self, offset, size))
    return FALSE;
  if (sp_contents_read (self->contents, offset, buffer, size) && !was_rewritten (self))
    return TRUE;

  sp_elf_file_report (self, "was overwritten before its names could be read");
  return FALSE;
}

guint8 *
sp_elf_file_dup (SpElfFile *self, guint64 offset, guint64 size)
{
  g_autofree guint8 *bytes = NULL;

  if (!check_bounds (self, offset, size))
    return NULL;

  if ((bytes = g_try_malloc (size + 1)) == NULL)
    {
      sp_elf_file_report (self, "has a section that is too large for memory");
      return NULL;
    }

  bytes[size] = 0;
  return sp_elf_file_read (self, offset, bytes, size) ? g_steal_pointer (&bytes) : NULL;
}

static gboolean
parse_segments (SpElfFile *self, guint64 offset, guint count)
{
  gsize size = count * (self->is_64_bit ? sizeof (Elf64_Phdr) : sizeof (Elf32_Phdr));
  g_autofree guint8 *bytes = NULL;
  SpCursor cursor;

  if (count > MAX_SEGMENTS || (bytes = sp_elf_file_dup (self, offset, size)) == NULL)
    return FALSE;

  cursor = sp_elf_file_cursor (self, bytes, size);
  self->segments = g_new0 (SpElfSegment, count);
  self->n_segments = count;

  for (guint i = 0; i < count; i++)
    {
      SpElfSegment *segment = &self->segments[i];

      segment->type = sp_cursor_u32 (&cursor);
      if (self->is_64_bit)
        segment->flags = sp_cursor_u32 (&cursor);
      segment->offset = sp_elf_file_word (self, &cursor);
      segment->vaddr = sp_elf_file_word (self, &cursor);
      sp_elf_file_word (self, &cursor); /* physical address */
      segment->file_size = sp_elf_file_word (self, &cursor);
      segment->memory_size = sp_elf_file_word (self, &cursor);
      if (!self->is_64_bit)
        segment->flags = sp_cursor_u32 (&cursor);
      segment->align = sp_elf_file_word (self, &cursor);
    }

  return TRUE;
}

/* Returns the offset of the name. */
static guint32
parse_section (const SpElfFile *self, const guint8 *bytes, SpElfSection *section)
{
  SpCursor cursor = sp_elf_file_cursor (self, bytes, sizeof (Elf32_Shdr) + 24 * self->is_64_bit);
  guint32 name = sp_cursor_u32 (&cursor);

  section->name = "";
  section->type = sp_cursor_u32 (&cursor);
  section->flags = sp_elf_file_word (self, &cursor);
  section->vaddr = sp_elf_file_word (self, &cursor);
  section->offset = sp_elf_file_word (self, &cursor);
  section->size = sp_elf_file_word (self, &cursor);
  section->link = sp_cursor_u32 (&cursor);

  return name;
}

static void
parse_sections (SpElfFile *self, guint64 offset, guint64 count, guint32 names_index)
{
  gsize entry_size = self->is_64_bit ? sizeof (Elf64_Shdr) : sizeof (Elf32_Shdr);
  g_autofree guint8 *bytes = NULL;
  SpElfSection names;

  /* Numbers too large for the file header are in the first section header. */
  if (count == 0 || names_index == SHN_XINDEX)
    {
      g_autofree guint8 *first = sp_elf_file_dup (self, offset, entry_size);

      parse_section (self, first, &names);
      count = count == 0 ? names.size : count;
      names_index = names_index == SHN_XINDEX ? names.link : names_index;
    }

  if (count > MAX_SECTIONS || names_index >= count)
    {
      sp_elf_file_report (self, "is damaged: its section headers make no sense");
      return;
    }

  if ((bytes = sp_elf_file_dup (self, offset, count * entry_size)) == NULL)
    return;

  parse_section (self, bytes + names_index * entry_size, &names);
  if ((self->section_names = (char *) sp_elf_file_dup (self, names.offset, names.size)) == NULL)
    return;

  self->sections = g_new0 (SpElfSection, count);
  self->n_sections = count;
  for (guint i = 0; i < count; i++)
    {
      guint32 name = parse_section (self, bytes + i * entry_size, &self->sections[i]);

      self->sections[i].name = self->section_names + MIN (name, names.size);
    }
}

static void
find_build_id_in (SpElfFile *self, guint64 offset, guint64 size, guint align)
{
  g_autofree guint8 *bytes = NULL;
  SpCursor cursor;

  size = MIN (size, MAX_NOTES_SIZE);
  bytes = g_malloc (size);
  if (!sp_contents_read (self->contents, offset, bytes, size))
    return;

  for (cursor = sp_elf_file_cursor (self, bytes, size); sp_cursor_left (&cursor) > 0;)
    {
      guint32 name_size = sp_cursor_u32 (&cursor);
      guint32 value_size = sp_cursor_u32 (&cursor);
      guint32 type = sp_cursor_u32 (&cursor);
      const guint8 *name = sp_cursor_take (&cursor, name_size);
      const guint8 *value;

      sp_cursor_take (&cursor, (bytes - cursor.at) & (align - 1));
      value = sp_cursor_take (&cursor, value_size);

      if (!cursor.failed && type == NT_GNU_BUILD_ID && name_size == 4 &&
          memcmp (name, "GNU", 4) == 0 && value_size >= 2 && value_size <= MAX_BUILD_ID_SIZE)
        {
          self->build_id = sp_build_id_format (value, value_size);
          self->build_id_offset = offset + (value - bytes);
          return;
        }

      sp_cursor_take (&cursor, (bytes - cursor.at) & (align - 1));
    }
}

/* Sections come first, since the segments of a debug file may not match its contents. */
static void
find_build_id (SpElfFile *self)
{
  const SpElfSection *section = sp_elf_file_find_data (self, ".note.gnu.build-id");

  if (section != NULL)
    find_build_id_in (self, section->offset, section->size, 4);

  for (guint i = 0; i < self->n_segments && self->build_id == NULL; i++)
    if (self->segments[i].type == PT_NOTE)
      find_build_id_in (self, self->segments[i].offset, self->segments[i].file_size,
                        self->segments[i].align == 8 ? 8 : 4);
}

static const char *
parse_headers (SpElfFile *self, guint64 load_bias)
{
  const guint8 *ident = self->header;
  guint64 segments_offset, sections_offset;
  guint n_segments, n_sections;
  SpCursor cursor;

  if (!sp_contents_read (self->contents, 0, self->header, sizeof self->header) ||
      memcmp (ident, ELFMAG, SELFMAG) != 0)
    return "is not an ELF file";

  if ((ident[EI_CLASS] != ELFCLASS32 && ident[EI_CLASS] != ELFCLASS64) ||
      (ident[EI_DATA] != ELFDATA2LSB && ident[EI_DATA] != ELFDATA2MSB))
    return "is damaged: its ELF class or byte order is unknown";

  self->is_64_bit = ident[EI_CLASS] == ELFCLASS64;
  self->is_big_endian = ident[EI_DATA] == ELFDATA2MSB;

  cursor = sp_elf_file_cursor (self, self->header, sizeof self->header);
  sp_cursor_take (&cursor, offsetof (Elf64_Ehdr, e_machine));
  self->machine = sp_cursor_u16 (&cursor);
  sp_cursor_u32 (&cursor); /* version */
  self->entry = sp_elf_file_word (self, &cursor);
  segments_offset = sp_elf_file_word (self, &cursor);
  sections_offset = sp_elf_file_word (self, &cursor);
  sp_cursor_take (&cursor, 8); /* flags, and the sizes of this header and a segment's */
  n_segments = sp_cursor_u16 (&cursor);
  sp_cursor_u16 (&cursor); /* the size of a section header */
  n_sections = sp_cursor_u16 (&cursor);

  if (!parse_segments (self, segments_offset, n_segments))
    return "is damaged: its program headers cannot be read";

  if (sections_offset != 0)
    parse_sections (self, sections_offset, n_sections, sp_cursor_u16 (&cursor));
  if (self->n_sections == 0)
    sp_elf_file_infer_sections (self, load_bias);
  find_build_id (self);

  return NULL;
}

SpElfFile *
sp_elf_file_new (const char *path, SpContents *contents, guint64 load_bias, GError **error)
{
  g_autoptr (SpElfFile) self = g_atomic_rc_box_new0 (SpElfFile);
  const char *fault;

  self->path = g_strdup (path);
  self->contents = contents;

  if ((fault = parse_headers (self, load_bias)) != NULL)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, "%s %s", path, fault);
      return NULL;
    }

  return g_steal_pointer (&self);
}

SpElfFile *
sp_elf_file_open (const char *path, GError **error)
{
  return sp_elf_file_open_as (path, path, error);
}

SpElfFile *
sp_elf_file_open_as (const char *path, const char *name, GError **error)
{
  int fd = sp_regular_file_open (AT_FDCWD, path, NULL, error);

  return fd >= 0 ? sp_elf_file_new_take_fd (fd, name, error) : NULL;
}

SpElfFile *
sp_elf_file_new_take_fd (int fd, const char *name, GError **error)
{
  struct stat info = { 0 };
  SpElfFile *self;

  fstat (fd, &info);
  if ((self = sp_elf_file_new (name, sp_contents_new_take_fd (fd, &info), 0, error)) == NULL)
    return NULL;

  /* A write updates both mtime and ctime, so take the earlier. Neither will do alone: mtime can be
   * set to anything, and ctime also changes when the file is unlinked.
   */
  self->changed =
      MIN (sp_timespec_to_microseconds (info.st_mtim), sp_timespec_to_microseconds (info.st_ctim));
  self->inode = info.st_ino;
  self->identity = g_strdup_printf ("%jx:%jx:%jx:%jx", (uintmax_t) info.st_dev,
                                    (uintmax_t) info.st_ino, (uintmax_t) info.st_size,
                                    (uintmax_t) sp_timespec_to_microseconds (info.st_mtim));
  return self;
}

SpElfFile *
sp_elf_file_ref (SpElfFile *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
sp_elf_file_clear (gpointer data)
{
  SpElfFile *self = data;

  sp_contents_free (self->contents);
  g_free (self->path);
  g_free (self->identity);
  g_free (self->build_id);
  g_free (self->segments);
  g_free (self->sections);
  g_free (self->section_names);
  g_free (self->problem);
}

void
sp_elf_file_unref (SpElfFile *self)
{
  g_atomic_rc_box_release_full (self, sp_elf_file_clear);
}

const SpElfSection *
sp_elf_file_find_section (const SpElfFile *self, const char *name)
{
  for (guint i = 0; i < self->n_sections; i++)
    if (strcmp (self->sections[i].name, name) == 0)
      return &self->sections[i];

  return NULL;
}

const SpElfSection *
sp_elf_file_find_data (const SpElfFile *self, const char *name)
{
  const SpElfSection *section = sp_elf_file_find_section (self, name);

  if (section == NULL && g_str_has_prefix (name, ".debug_"))
    {
      g_autofree char *old_name = g_strconcat (".z", name + 1, NULL);

      section = sp_elf_file_find_section (self, old_name);
    }

  return section != NULL && section->type != SHT_NOBITS && section->size > 0 ? section : NULL;
}

const SpElfSegment *
sp_elf_file_find_segment (const SpElfFile *self, guint64 vaddr)
{
  for (guint i = 0; i < self->n_segments; i++)
    {
      const SpElfSegment *segment = &self->segments[i];

      if (segment->type == PT_LOAD && vaddr - segment->vaddr < segment->file_size)
        return segment;
    }

  return NULL;
}

gboolean
sp_elf_file_lacks_code (const SpElfFile *self)
{
  const SpElfSection *text = sp_elf_file_find_section (self, ".text");

  return text != NULL && text->type == SHT_NOBITS;
}
