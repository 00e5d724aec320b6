/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <sys/mman.h>
#include <sys/resource.h>

#include "binary/elf/sp-elf-image-private.h"
#include "binary/elf/sp-section-data-private.h"

#define CHUNK_SIZE 8192
#define HUGE_PAGE_SIZE (2 << 20)

typedef struct
{
  SpSectionData data;
  guint8 *bytes;   /* NULL if the part was left out */
  guint8 *missing; /* a flag per chunk; NULL once all are loaded */
  gboolean failed;
} Part;

struct _SpElfImage
{
  SpElfFile *file;
  guint8 *memory;
  gsize size;
  Elf *elf;
  guint n_parts;
  Part parts[];
};

static guint8 *
put (const SpElfFile *file, guint8 *at, guint size, guint64 value)
{
  for (guint i = 0; i < size; i++)
    at[file->is_big_endian ? size - 1 - i : i] = value >> (8 * i);

  return at + size;
}

static guint8 *
put_section (const SpElfFile *file, guint8 *at, guint name, const SpElfSection *section)
{
  guint word = sp_elf_file_word_size (file);

  at = put (file, at, 4, name);
  at = put (file, at, 4, section->type);
  at = put (file, at, word, 0); /* flags */
  at = put (file, at, word, section->vaddr);
  at = put (file, at, word, section->offset);
  at = put (file, at, word, section->size);
  at = put (file, at, 8, 0);    /* link and info */
  at = put (file, at, word, 1); /* alignment */
  return put (file, at, word, 0);
}

/* The file header, the section headers and their names, in that order. */
static void
put_headers (SpElfImage *self, const SpElfImagePart *parts, gsize names_offset)
{
  const SpElfFile *file = self->file;
  guint word = sp_elf_file_word_size (file);
  guint entry_size = file->is_64_bit ? sizeof (Elf64_Shdr) : sizeof (Elf32_Shdr);
  char *names = (char *) self->memory + names_offset;
  guint8 *at = self->memory + sizeof (Elf64_Ehdr) + entry_size;
  guint n_sections = 1;
  guint names_size = 1;

  for (guint i = 0; i < self->n_parts; i++)
    if (self->parts[i].bytes != NULL)
      {
        SpElfSection section = {
          .type = SHT_PROGBITS,
          .vaddr = parts[i].section != NULL ? parts[i].section->vaddr : 0,
          .offset = self->parts[i].bytes - self->memory,
          .size = self->parts[i].data.size,
        };

        at = put_section (file, at, names_size, &section);
        names_size = g_stpcpy (names + names_size, parts[i].name) + 1 - names;
        n_sections++;
      }

  put_section (file, at, 0,
               &(SpElfSection){ .type = SHT_STRTAB, .offset = names_offset, .size = names_size });

  memcpy (self->memory, file->header, EI_VERSION);
  self->memory[EI_VERSION] = EV_CURRENT;
  at = put (file, self->memory + EI_NIDENT, 2, ET_DYN);
  at = put (file, at, 2, file->machine);
  at = put (file, at, 4, EV_CURRENT);
  at = put (file, at + 2 * word, word, sizeof (Elf64_Ehdr));
  at = put (file, at + 4, 2, file->is_64_bit ? sizeof (Elf64_Ehdr) : sizeof (Elf32_Ehdr));
  at = put (file, at + 4, 2, entry_size);
  at = put (file, at, 2, n_sections + 1);
  put (file, at, 2, n_sections);
}

/* Faulting in page by page would cost more than filling the pages does. */
static void
prefault (guint8 *bytes, gsize size)
{
#ifdef MADV_POPULATE_WRITE
  gsize slack = (guintptr) bytes % getpagesize ();

  /* Populating holds the lock of our address space. The recorder's low-priority naming thread could
   * be preempted while holding it, which would stall the thread that drains the kernel's rings. So
   * low-priority threads skip this.
   */
  if (getpriority (PRIO_PROCESS, gettid ()) > getpriority (PRIO_PROCESS, getpid ()))
    return;

  if (size >= HUGE_PAGE_SIZE)
    madvise (bytes - slack, size + slack, MADV_HUGEPAGE);
  if (size > 4 * CHUNK_SIZE)
    madvise (bytes - slack, size + slack, MADV_POPULATE_WRITE);
#endif
}

static void
load_whole (SpElfImage *self, Part *part)
{
  g_clear_pointer (&part->missing, g_free);
  prefault (part->bytes, part->data.size);
  part->failed = !sp_section_data_read (&part->data, self->file, part->bytes);

  if (part->failed)
    memset (part->bytes, 0, part->data.size);
}

static void
load_chunks (SpElfImage *self, Part *part, gsize first, gsize last)
{
  while (first <= last && !part->failed)
    {
      gsize offset = first * CHUNK_SIZE;
      gsize size;

      if (!part->missing[first++])
        continue;

      while (first <= last && part->missing[first])
        first++;

      size = MIN (first * CHUNK_SIZE, part->data.size) - offset;
      memset (part->missing + offset / CHUNK_SIZE, FALSE, first - offset / CHUNK_SIZE);
      prefault (part->bytes + offset, size);

      if (!sp_elf_file_read (self->file, part->data.offset + offset, part->bytes + offset, size))
        {
          memset (part->bytes + offset, 0, size);
          part->failed = TRUE;
        }
    }
}

static gsize
padded (guint64 size)
{
  return (size + 64) & ~(guint64) 63;
}

static void
fill_part (SpElfImage *self, Part *part, const SpElfImagePart *source)
{
  gsize n_chunks = part->data.size / CHUNK_SIZE + 1;

  /* libelf copies the sections of a file in the other byte order as soon as it sees them, so those
   * cannot be loaded lazily.
   */
  gboolean is_foreign = sp_elf_file_cursor (self->file, NULL, 0).swap;

  if (source->section == NULL)
    memcpy (part->bytes, source->bytes, source->size);
  else if (source->lazy && !is_foreign)
    part->missing = memset (g_malloc (n_chunks), TRUE, n_chunks);
  else
    load_whole (self, part);
}

SpElfImage *
sp_elf_image_new (SpElfFile *file, const SpElfImagePart *parts, guint n_parts)
{
  g_autoptr (SpElfImage) self = g_malloc0 (sizeof (SpElfImage) + n_parts * sizeof (Part));
  gsize names_offset = sizeof (Elf64_Ehdr) + (n_parts + 2) * sizeof (Elf64_Shdr);
  gsize headers_size = names_offset + 1;
  guint64 size = 0;
  guint8 *at;

  self->file = sp_elf_file_ref (file);
  self->n_parts = n_parts;

  for (guint i = 0; i < n_parts; i++)
    {
      SpSectionData *data = &self->parts[i].data;

      if (parts[i].section == NULL)
        data->size = parts[i].bytes != NULL ? parts[i].size : 0;
      else if (!sp_section_data_init (data, file, parts[i].section))
        data->size = 0;

      headers_size += strlen (parts[i].name) + 1;
      size += data->size > 0 ? data->size + 64 : 0;
    }

  if (size == 0)
    return NULL;

  self->size = padded (headers_size) + size;
  at = size < G_MAXSSIZE ? mmap (NULL, self->size, PROT_READ | PROT_WRITE,
                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)
                         : MAP_FAILED;
  if (at == MAP_FAILED || at == NULL)
    {
      sp_elf_file_report (file, "has debug info that is too large for memory");
      return NULL;
    }

  self->memory = at;
  at += padded (headers_size);

  for (guint i = 0; i < n_parts; i++)
    if (self->parts[i].data.size > 0)
      {
        self->parts[i].bytes = at;
        at += padded (self->parts[i].data.size);
        fill_part (self, &self->parts[i], &parts[i]);
      }

  put_headers (self, parts, names_offset);
  elf_version (EV_CURRENT);
  self->elf = elf_memory ((char *) self->memory, self->size);

  return self->elf != NULL ? g_steal_pointer (&self) : NULL;
}

void
sp_elf_image_free (SpElfImage *self)
{
  elf_end (self->elf);
  if (self->memory != NULL)
    munmap (self->memory, self->size);
  for (guint i = 0; i < self->n_parts; i++)
    g_free (self->parts[i].missing);
  sp_elf_file_unref (self->file);
  g_free (self);
}

Elf *
sp_elf_image_get_elf (SpElfImage *self)
{
  return self->elf;
}

SpCursor
sp_elf_image_get_part (SpElfImage *self, guint part)
{
  return sp_elf_file_cursor (self->file, self->parts[part].bytes, self->parts[part].data.size);
}

SpCursor
sp_elf_image_load (SpElfImage *self, guint part, guint64 offset, guint64 size)
{
  Part *source = &self->parts[part];

  if (offset >= source->data.size || size == 0)
    return sp_elf_file_cursor (self->file, NULL, 0);

  size = MIN (size, source->data.size - offset);

  if (source->missing != NULL && source->data.compression != 0)
    load_whole (self, source);
  else if (source->missing != NULL)
    load_chunks (self, source, offset / CHUNK_SIZE, (offset + size - 1) / CHUNK_SIZE);

  return sp_elf_file_cursor (self->file, source->failed ? NULL : source->bytes + offset, size);
}

gboolean
sp_elf_image_load_string (SpElfImage *self, const char *text)
{
  for (guint i = 0; i < self->n_parts; i++)
    {
      guint64 offset = (guintptr) text - (guintptr) self->parts[i].bytes;

      if (offset >= self->parts[i].data.size)
        continue;

      while (self->parts[i].missing != NULL)
        {
          SpCursor chunk = sp_elf_image_load (self, i, offset, CHUNK_SIZE - offset % CHUNK_SIZE);
          gsize size = sp_cursor_left (&chunk);

          if (size == 0 || memchr (chunk.at, 0, size) != NULL)
            break;
          offset += size;
        }

      return TRUE;
    }

  return FALSE;
}
