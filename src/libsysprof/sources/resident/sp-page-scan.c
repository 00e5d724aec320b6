/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/resident/sp-page-scan-private.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/sp-regular-file-private.h"
#include "binary/elf/sp-elf-file-private.h"
#include "process/sp-procfs-private.h"
#include "record/tracking/sp-touch-private.h"

/* The bits of an entry in /proc/PID/pagemap. */
#define PAGE_PRESENT (G_GUINT64_CONSTANT (1) << 63)
#define PAGE_OF_FILE (G_GUINT64_CONSTANT (1) << 61)
#define PAGE_EXCLUSIVE (G_GUINT64_CONSTANT (1) << 56)

#define ENTRIES_PER_READ (64 * SP_CHUNK_PAGES)

/* Reading takes time for absent pages too, so a mapping that must be nearly empty is left out. The
 * shadow memory of a sanitizer has terabytes.
 */
#define MAX_SPARSENESS 16
#define MAX_EMPTY_SIZE (G_GUINT64_CONSTANT (16) << 30)

/* Where the memory of ours that begins with @map ends, or 0. The variables of a module follow its
 * file as anonymous memory, which the kernel joins with any of the program's that lies beyond.
 */
static guint64
find_end_of_ours (const SpProcMap *map)
{
  g_autoptr (SpElfFile) module = NULL;
  guint64 end = map->end;

  if (g_str_has_prefix (map->path, "/memfd:sysprof"))
    return end;
  if (!sp_is_preload_module (map->path))
    return 0;

  module = map->offset == 0 ? sp_elf_file_open (map->path, NULL) : NULL;
  for (guint i = 0; module != NULL && i < module->n_segments; i++)
    if (module->segments[i].type == PT_LOAD)
      end = MAX (end, map->start + module->segments[i].vaddr + module->segments[i].memory_size);

  return end;
}

/* @chunks has the chunk that each kind is filling. */
static void
add_page (GArray *found,
          SpChunk *chunks,
          const SpProcMap *map,
          guint64 page,
          SpPageKind kind,
          gboolean is_own)
{
  SpChunk *chunk = &chunks[kind];
  guint64 key = sp_chunk_make_key (page, kind);

  if (chunk->key != key)
    {
      if (chunk->present != 0)
        g_array_append_vals (found, chunk, 1);
      *chunk = (SpChunk){ key, .mapping = map->start };
    }

  chunk->present |= G_GUINT64_CONSTANT (1) << page % SP_CHUNK_PAGES;
  chunk->own |= (guint64) is_own << page % SP_CHUNK_PAGES;
}

static void
scan_mapping (int pagemap,
              const SpProcMap *map,
              guint64 end_of_ours,
              GArray *found,
              SpChunk *chunks)
{
  guint64 end = map->end / getpagesize ();
  guint64 entries[ENTRIES_PER_READ];

  for (guint64 page = map->start / getpagesize (); page < end;)
    {
      gssize size = pread (pagemap, entries, MIN (end - page, ENTRIES_PER_READ) * sizeof *entries,
                           (off_t) (page * sizeof *entries));

      if (size < (gssize) sizeof *entries)
        return;

      for (gsize i = 0; i < size / sizeof *entries; i++, page++)
        if (entries[i] & PAGE_PRESENT)
          add_page (found, chunks, map, page,
                    page * getpagesize () < end_of_ours ? SP_PAGES_RECORDER
                    : entries[i] & PAGE_OF_FILE         ? SP_PAGES_FILE
                                                        : SP_PAGES_ANONYMOUS,
                    (entries[i] & (PAGE_OF_FILE | PAGE_EXCLUSIVE)) != 0);
    }
}

GArray *
sp_scan_pages (gint32 tid, gint64 resident)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/pagemap", tid);
  sp_autofd int pagemap = open (path, O_RDONLY | O_CLOEXEC);
  g_autoptr (GArray) maps = pagemap >= 0 ? sp_procfs_read_maps (NULL, tid, NULL) : NULL;
  GArray *found = g_array_new (FALSE, FALSE, sizeof (SpChunk));
  SpChunk chunks[SP_N_PAGE_KINDS] = { 0 };
  guint64 scanned_to = 0, end_of_ours = 0;

  /* Mappings that change while their list is read may overlap in it. */
  for (guint i = 0; maps != NULL && i < maps->len; i++)
    {
      SpProcMap *map = &g_array_index (maps, SpProcMap, i);
      guint64 end = find_end_of_ours (map);

      end_of_ours = MAX (end_of_ours, end);
      map->start = MAX (map->start, scanned_to);
      if (!map->readable || map->start >= map->end ||
          map->end - map->start > MAX_EMPTY_SIZE + MAX_SPARSENESS * (guint64) resident)
        continue;

      scan_mapping (pagemap, map, end_of_ours, found, chunks);
      scanned_to = map->end;
    }

  for (guint kind = 0; kind < SP_N_PAGE_KINDS; kind++)
    if (chunks[kind].present != 0)
      g_array_append_val (found, chunks[kind]);

  g_array_sort (found, sp_chunk_compare);
  return found;
}
