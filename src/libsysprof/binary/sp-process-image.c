/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <stdio.h>
#include <sys/auxv.h>

#include "base/sp-regular-file-private.h"
#include "binary/sp-process-image-private.h"

#define HEAD_SIZE 4096
#define MAX_IMAGE_SIZE (1 << 30)

typedef struct
{
  guint64 start;
  guint64 end;
  guint64 offset;
  guint64 inode;
  const char *path;
} Mapping;

static gboolean
parse_mapping (char *line, Mapping *mapping)
{
  int path_start = 0;

  if (sscanf (line, "%" SCNx64 "-%" SCNx64 " %*s %" SCNx64 " %*s %" SCNu64 " %n", &mapping->start,
              &mapping->end, &mapping->offset, &mapping->inode, &path_start) != 4)
    return FALSE;

  mapping->path = line + path_start;
  return TRUE;
}

/* Finds where the file's first page is: in the nearest mapping below that starts the same file.
 * Two readers may see different leading directories, so only the file's name is compared.
 */
static gboolean
find_head (const SpBinaryRequest *request, Mapping *head)
{
  g_autofree char *maps_path = g_strdup_printf ("/proc/%d/maps", request->pid);
  g_autofree char *name = g_path_get_basename (request->path);
  g_autofree char *deleted_name = g_strconcat (name, " (deleted)", NULL);
  g_autofree char *maps = NULL;
  char *rest;

  if (!g_file_get_contents (maps_path, &maps, NULL, NULL))
    return FALSE;

  *head = (Mapping){ 0 };

  for (char *line = strtok_r (maps, "\n", &rest); line != NULL; line = strtok_r (NULL, "\n", &rest))
    {
      Mapping mapping;

      if (!parse_mapping (line, &mapping) || (!g_str_has_suffix (mapping.path, name) &&
                                              !g_str_has_suffix (mapping.path, deleted_name)))
        continue;

      if (mapping.offset == 0 && (head->end != mapping.start || head->inode != mapping.inode))
        *head = mapping;
      else if (mapping.offset == 0)
        head->end = mapping.end; /* lld maps the first page once per segment */

      if (request->start == 0 ? head->start != 0
                              : request->start >= mapping.start && request->start < mapping.end)
        return head->start != 0 && head->inode == mapping.inode &&
               (request->inode == 0 || request->inode == mapping.inode);
    }

  return FALSE;
}

/* Takes ownership of @bytes. The section headers are usually not loaded into memory, so the ELF
 * header's reference to them is cleared.
 */
static SpElfFile *
parse_image (const char *path, guint8 *bytes, gsize size, guint64 load_bias)
{
  g_autoptr (GBytes) image = g_bytes_new_take (bytes, size);

  if (bytes[EI_CLASS] == ELFCLASS64)
    ((Elf64_Ehdr *) bytes)->e_shoff = 0;
  else
    ((Elf32_Ehdr *) bytes)->e_shoff = 0;

  return sp_elf_file_new (path, sp_contents_new_for_bytes (image), load_bias, NULL);
}

static guint8 *
read_memory (int memory, guint64 address, guint64 size)
{
  g_autofree guint8 *bytes = size <= MAX_IMAGE_SIZE ? g_try_malloc (size) : NULL;

  return bytes != NULL && sp_read_exactly (memory, address, bytes, size) ? g_steal_pointer (&bytes)
                                                                         : NULL;
}

static SpElfFile *
read_segments (const SpElfFile *headers, int memory, guint64 address)
{
  g_autofree guint8 *bytes = NULL;
  guint64 size = HEAD_SIZE;
  guint64 load_bias = address;

  for (guint i = 0; i < headers->n_segments; i++)
    {
      const SpElfSegment *segment = &headers->segments[i];

      if (segment->type != PT_LOAD)
        continue;
      if (segment->offset > MAX_IMAGE_SIZE || segment->file_size > MAX_IMAGE_SIZE)
        return NULL;
      if (segment->offset == 0)
        load_bias = address - segment->vaddr;
      size = MAX (size, segment->offset + segment->file_size);
    }

  if ((bytes = g_try_malloc0 (size)) == NULL)
    return NULL;

  for (guint i = 0; i < headers->n_segments; i++)
    {
      const SpElfSegment *segment = &headers->segments[i];

      if (segment->type == PT_LOAD &&
          !sp_read_exactly (memory, load_bias + segment->vaddr, bytes + segment->offset,
                            segment->file_size))
        return NULL;
    }

  return parse_image (headers->path, g_steal_pointer (&bytes), size, load_bias);
}

/* Unlike other files, a vDSO is in memory whole. */
static SpElfFile *
parse_vdso (guint8 *bytes, gsize size)
{
  g_autoptr (GBytes) image = g_bytes_new_take (bytes, size);

  return sp_elf_file_new ("[vdso]", sp_contents_new_for_bytes (image), 0, NULL);
}

SpElfFile *
sp_process_image_read (const SpBinaryRequest *request)
{
  g_autofree char *memory_path = g_strdup_printf ("/proc/%d/mem", request->pid);
  sp_autofd int memory = open (memory_path, O_RDONLY | O_CLOEXEC);
  gboolean is_vdso = g_str_equal (request->path, "[vdso]");
  g_autoptr (SpElfFile) headers = NULL;
  guint8 *bytes;
  Mapping head;

  if (memory < 0 || !find_head (request, &head) ||
      (bytes = read_memory (memory, head.start, is_vdso ? head.end - head.start : HEAD_SIZE)) ==
          NULL)
    return NULL;

  if (is_vdso)
    return parse_vdso (bytes, head.end - head.start);

  headers = parse_image (request->path, bytes, HEAD_SIZE, 0);
  return headers != NULL ? read_segments (headers, memory, head.start) : NULL;
}

SpElfFile *
sp_process_image_read_own_vdso (void)
{
  const ElfW (Ehdr) *header = GSIZE_TO_POINTER (getauxval (AT_SYSINFO_EHDR));
  gsize size;

  if (header == NULL)
    return NULL;

  size = header->e_shoff + (gsize) header->e_shnum * header->e_shentsize;
  return parse_vdso (g_memdup2 (header, size), size);
}
