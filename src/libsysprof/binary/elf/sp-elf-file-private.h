/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <elf.h>

#include "base/sp-cursor-private.h"
#include "binary/elf/sp-contents-private.h"

typedef struct
{
  guint32 type;
  guint32 flags;
  guint64 offset;
  guint64 vaddr;
  guint64 file_size;
  guint64 memory_size;
  guint64 align;
} SpElfSegment;

typedef struct
{
  const char *name;
  guint32 type;
  guint32 link;
  guint64 flags;
  guint64 vaddr;
  guint64 offset;
  guint64 size;
} SpElfSection;

/* The headers of an ELF file, in host byte order. It is reference-counted, and only @problem
 * changes after it is created. We do not use libelf for this, because that needs a descriptor or a
 * mapping for as long as the file is in use.
 */
typedef struct
{
  char *path; /* for messages */
  SpContents *contents;
  char *identity; /* tells files on this machine apart; NULL if it is not a file */
  gint64 changed; /* when the file was last written, as g_get_real_time() */
  guint64 inode;

  gboolean is_64_bit;
  gboolean is_big_endian;
  guint machine;
  guint64 entry;
  char *build_id;

  SpElfSegment *segments;
  guint n_segments;
  SpElfSection *sections;
  guint n_sections;

  /*< private >*/
  char *section_names;
  guint8 header[sizeof (Elf64_Ehdr)];
  guint64 build_id_offset;
  char *problem;
} SpElfFile;

SpElfFile *sp_elf_file_open (const char *path, GError **error);

/* The same, with @name in place of @path in messages. */
SpElfFile *sp_elf_file_open_as (const char *path, const char *name, GError **error);

/* The same for a regular file that is open. */
SpElfFile *sp_elf_file_new_take_fd (int fd, const char *name, GError **error);

/* Takes @contents. @load_bias is what the dynamic loader has added to the addresses in them, if
 * they were copied from a process.
 */
SpElfFile *
sp_elf_file_new (const char *path, SpContents *contents, guint64 load_bias, GError **error);
SpElfFile *sp_elf_file_ref (SpElfFile *self);
void sp_elf_file_unref (SpElfFile *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpElfFile, sp_elf_file_unref)

/* Records a problem with the file, unless it has one already. The text continues a sentence that
 * begins with the path.
 */
void sp_elf_file_report (SpElfFile *self, const char *format, ...) G_GNUC_PRINTF (2, 3);
const char *sp_elf_file_get_problem (SpElfFile *self);

/* Fails, and reports why, if the bytes are not there or the file has been rewritten. */
gboolean sp_elf_file_read (SpElfFile *self, guint64 offset, void *buffer, gsize size);

/* The same into new memory, with a NUL after it. */
guint8 *sp_elf_file_dup (SpElfFile *self, guint64 offset, guint64 size);

/* A section by name, whether or not its bytes are in this file. */
const SpElfSection *sp_elf_file_find_section (const SpElfFile *self, const char *name);

/* A section that has bytes here. ".debug_x" also finds ".zdebug_x". */
const SpElfSection *sp_elf_file_find_data (const SpElfFile *self, const char *name);

/* The loadable segment whose file bytes hold @vaddr. */
const SpElfSegment *sp_elf_file_find_segment (const SpElfFile *self, guint64 vaddr);

/* Whether this is a debug file: its headers describe code that it does not hold. */
gboolean sp_elf_file_lacks_code (const SpElfFile *self);

static inline SpCursor
sp_elf_file_cursor (const SpElfFile *self, gconstpointer data, gsize size)
{
  SpCursor cursor = sp_cursor_make (data, data != NULL ? size : 0);

  cursor.swap = self->is_big_endian != (G_BYTE_ORDER == G_BIG_ENDIAN);
  return cursor;
}

/* An address, offset or size of the file's class. */
static inline guint64
sp_elf_file_word (const SpElfFile *self, SpCursor *cursor)
{
  return self->is_64_bit ? sp_cursor_u64 (cursor) : sp_cursor_u32 (cursor);
}

static inline guint
sp_elf_file_word_size (const SpElfFile *self)
{
  return self->is_64_bit ? 8 : 4;
}

char *sp_build_id_format (const guint8 *bytes, gsize size);

/* Whether @text is safe in a path and a URL: 2 to 64 bytes as lower-case hex. */
gboolean sp_build_id_is_valid (const char *text);
