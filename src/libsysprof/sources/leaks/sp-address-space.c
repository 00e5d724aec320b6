/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/leaks/sp-address-space-private.h"

#include <errno.h>
#include <stdio.h>

#include "base/sp-broker-private.h"
#include "base/sp-regular-file-private.h"
#include "process/sp-procfs-private.h"

/* The bits of an entry of /proc/PID/pagemap. */
#define PAGE_IS_PRESENT (G_GUINT64_CONSTANT (1) << 63)
#define PAGE_IS_SWAPPED (G_GUINT64_CONSTANT (1) << 62)
#define PAGE_IS_OF_FILE (G_GUINT64_CONSTANT (1) << 61)
#define PAGE_IS_GUARD (G_GUINT64_CONSTANT (1) << 58)

/* Looking through the pagemap of this much takes about a second. */
#define MAX_UNUSED_SIZE ((guint64) 1 << 39)

#define MAX_CACHED_PAGES 8192
#define READ_AHEAD_PAGES 16

struct _SpAddressSpace
{
  int memory;
  int pagemap;
  GArray *regions;
  SpRangeIndex data;
  guint64 data_size;
  guint64 unused_size;
  gboolean has_failed;

  /* Page number N can be only in place N % @n_places. */
  guint64 *cache;
  guint64 *cached_numbers;
  gsize n_places;
  guint64 next_number; /* the page after those that were read last */
};

/* What /proc/PID/smaps tells of a region, besides its first line. */
typedef struct
{
  gboolean is_shared;
  guint64 resident;
  guint64 anonymous;
  guint64 swapped;
} Usage;

static void
add_data (SpAddressSpace *self, guint64 start, guint64 end)
{
  SpRange *last = self->data.n_ranges > 0 ? &self->data.ranges[self->data.n_ranges - 1] : NULL;

  self->data_size += end - start;
  if (last != NULL && last->end == start)
    last->end = end;
  else
    sp_range_index_add (&self->data, start, end, 0);
}

static gboolean
add_used_pages (SpAddressSpace *self, const SpRegion *region, gboolean is_shared)
{
  guint64 page_size = getpagesize (), entries[4096];

  for (guint64 address = region->start; address < region->end;)
    {
      gsize n = MIN ((region->end - address) / page_size, G_N_ELEMENTS (entries));

      if (pread (self->pagemap, entries, 8 * n, (off_t) (address / page_size * 8)) !=
          (gssize) (8 * n))
        return FALSE;

      for (gsize i = 0; i < n; i++, address += page_size)
        if ((entries[i] & (PAGE_IS_PRESENT | PAGE_IS_SWAPPED)) && !(entries[i] & PAGE_IS_GUARD) &&
            (is_shared || !(entries[i] & PAGE_IS_OF_FILE)))
          add_data (self, address, address + page_size);
    }

  return TRUE;
}

static gboolean
is_device (const SpRegion *region, const char *flags)
{
  return strstr (flags, " io") != NULL || strstr (flags, " pf") != NULL ||
         (g_str_has_prefix (region->path, "/dev/") &&
          !g_str_has_prefix (region->path, "/dev/zero") &&
          !g_str_has_prefix (region->path, "/dev/shm/") &&
          !g_str_has_prefix (region->path, "/dev/hugepages/"));
}

static gboolean
add_region_data (SpAddressSpace *self, const SpRegion *region, const Usage *usage, GError **error)
{
  guint64 size = region->end - region->start;

  if (usage->is_shared ? !region->is_writable || usage->resident + usage->swapped == 0
                       : usage->anonymous + usage->swapped == 0)
    return TRUE;

  /* The pagemap does not show which shared pages are in swap. */
  if (usage->anonymous == size || (usage->is_shared && usage->swapped > 0))
    {
      add_data (self, region->start, region->end);
      return TRUE;
    }

  if ((self->unused_size += size - MIN (usage->resident, size)) > MAX_UNUSED_SIZE)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                           "its memory is spread over more than 512 GiB");
      return FALSE;
    }

  return add_used_pages (self, region, usage->is_shared) ||
         sp_set_errno_error (error, ESRCH, "its pages cannot be listed");
}

/* START-END PERMISSIONS OFFSET MAJOR:MINOR INODE   PATH */
static void
begin_region (SpAddressSpace *self, char *line, Usage *usage)
{
  SpRegion region = { g_ascii_strtoull (line, &line, 16) };
  g_auto (GStrv) fields = g_strsplit (line, " ", 6);

  if (g_strv_length (fields) < 5 || strlen (fields[1]) != 4)
    {
      self->has_failed = TRUE;
      return;
    }

  region.end = g_ascii_strtoull (fields[0] + 1, NULL, 16);
  region.is_accessible = !g_str_has_prefix (fields[1], "---");
  region.is_writable = fields[1][1] == 'w';
  region.inode = g_ascii_strtoull (fields[4], NULL, 10);
  region.path = g_strstrip (g_strdup (fields[5] ?: ""));
  g_array_append_val (self->regions, region);
  *usage = (Usage){ .is_shared = fields[1][3] == 's' };
}

static guint64
read_size (const char *line, const char *key)
{
  return line[0] == key[0] && g_str_has_prefix (line, key)
             ? 1024 * g_ascii_strtoull (line + strlen (key), NULL, 10)
             : 0;
}

/* Unlike `maps`, this file tells which regions are a device's, and which have no page in use. */
static gboolean
read_regions (SpAddressSpace *self, FILE *smaps, GError **error)
{
  g_autofree char *line = NULL;
  Usage usage = { 0 };
  gsize capacity = 0;

  while (getline (&line, &capacity, smaps) > 0 && !self->has_failed)
    {
      const SpRegion *region;
      guint64 huge;

      if (!g_ascii_isupper (line[0]))
        {
          begin_region (self, line, &usage);
          continue;
        }

      huge = read_size (line, "Private_Hugetlb:") + read_size (line, "Shared_Hugetlb:");
      usage.resident += read_size (line, "Rss:") + huge;
      usage.anonymous += read_size (line, "Anonymous:") + huge;
      usage.swapped += read_size (line, "Swap:");
      if (line[0] != 'V' || self->regions->len == 0)
        continue;

      /* VmFlags ends a region. Our own rings hold the address of every block. */
      region = &g_array_index (self->regions, SpRegion, self->regions->len - 1);
      if (!is_device (region, line) && !g_str_has_prefix (region->path, "/memfd:sysprof-ring") &&
          !add_region_data (self, region, &usage, error))
        return FALSE;
    }

  return (!ferror (smaps) && !self->has_failed && self->data_size > 0) ||
         sp_set_errno_error (error, ESRCH, "its mappings cannot be read");
}

static void
clear_region (gpointer region)
{
  g_free (((SpRegion *) region)->path);
}

SpAddressSpace *
sp_address_space_new (gint32 pid, GError **error)
{
  g_autoptr (SpAddressSpace) self = g_new0 (SpAddressSpace, 1);
  gint32 tid = sp_procfs_find_living_thread (pid);
  sp_autofd int fd = -1;
  gboolean is_read;
  FILE *smaps;

  self->pagemap = -1;
  self->regions = g_array_new (FALSE, FALSE, sizeof (SpRegion));
  g_array_set_clear_func (self->regions, clear_region);

  if ((self->memory = sp_open_proc (pid, tid, "mem")) < 0 ||
      (self->pagemap = sp_open_proc (pid, tid, "pagemap")) < 0 ||
      (fd = sp_open_proc (pid, tid, "smaps")) < 0 || (smaps = fdopen (fd, "r")) == NULL)
    {
      sp_set_errno_error (error, errno, "its memory cannot be read");
      return NULL;
    }

  g_steal_fd (&fd);
  is_read = read_regions (self, smaps, error);
  fclose (smaps);
  if (!is_read)
    return NULL;

  sp_range_index_sort (&self->data);
  self->n_places = READ_AHEAD_PAGES;
  while (self->n_places < MIN (self->data_size / SP_PAGE_SIZE / 2, MAX_CACHED_PAGES))
    self->n_places *= 2;
  self->cached_numbers = g_new0 (guint64, self->n_places);
  if ((self->cache = g_try_malloc (self->n_places * SP_PAGE_SIZE)) != NULL)
    return g_steal_pointer (&self);

  sp_set_errno_error (error, ENOMEM, "its memory cannot be read");
  return NULL;
}

void
sp_address_space_free (SpAddressSpace *self)
{
  sp_clear_fd (&self->memory);
  sp_clear_fd (&self->pagemap);
  g_array_unref (self->regions);
  sp_range_index_clear (&self->data);
  g_free (self->cache);
  g_free (self->cached_numbers);
  g_free (self);
}

const GArray *
sp_address_space_get_regions (const SpAddressSpace *self)
{
  return self->regions;
}

static int
compare_address (gconstpointer key, gconstpointer element)
{
  const SpRegion *region = element;
  guint64 address = *(const guint64 *) key;

  return (address >= region->end) - (address < region->start);
}

const SpRegion *
sp_address_space_find_region (const SpAddressSpace *self, guint64 address)
{
  return bsearch (&address, self->regions->data, self->regions->len, sizeof (SpRegion),
                  compare_address);
}

const SpRangeIndex *
sp_address_space_get_data (const SpAddressSpace *self)
{
  return &self->data;
}

const guint64 *
sp_address_space_read_page (SpAddressSpace *self, guint64 address)
{
  guint64 number = address / SP_PAGE_SIZE, n = 1;
  gsize place = number & (self->n_places - 1);
  guint64 *page = self->cache + place * (SP_PAGE_SIZE / 8);
  const SpRange *range;

  if (G_LIKELY (self->cached_numbers[place] == number && number != 0))
    return page;
  if (self->has_failed || (range = sp_range_index_find (&self->data, address)) == NULL)
    return NULL;

  if (number == self->next_number)
    n = MIN (MIN (READ_AHEAD_PAGES, self->n_places - place), range->end / SP_PAGE_SIZE - number);

  if (pread (self->memory, page, n * SP_PAGE_SIZE, (off_t) (number * SP_PAGE_SIZE)) !=
      (gssize) (n * SP_PAGE_SIZE))
    {
      self->has_failed = TRUE;
      return NULL;
    }

  for (gsize i = 0; i < n; i++)
    self->cached_numbers[place + i] = number + i;
  self->next_number = number + n;
  return page;
}

gboolean
sp_address_space_is_intact (SpAddressSpace *self)
{
  return !self->has_failed &&
         pread (self->memory, &(char){ 0 }, 1, (off_t) self->data.ranges->start) == 1;
}
