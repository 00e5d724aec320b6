/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "record/tracking/sp-copied-code-private.h"

#include "runtimes/sp-target-memory-private.h"

#define MAX_CHECKS 200
#define PROBE_SIZE 64

struct _SpCopiedCode
{
  SpProcMap map;
  SpBinary *binary; /* its module keeps it */
  guint64 bias;
  guint n_checks;
};

/* A binary's first mapping holds its headers, and tells where the rest belongs. */
static const SpProcMap *
find_file_below (const GArray *maps, guint64 address)
{
  const SpProcMap *found = NULL;

  for (guint i = 0; i < maps->len && g_array_index (maps, SpProcMap, i).start < address; i++)
    if (g_array_index (maps, SpProcMap, i).inode != 0 &&
        g_array_index (maps, SpProcMap, i).offset == 0)
      found = &g_array_index (maps, SpProcMap, i);

  return found;
}

SpCopiedCode *
sp_copied_code_new (SpModuleOpener *opener, gint32 pid, const SpProcMap *map)
{
  g_autoptr (GArray) maps = sp_procfs_read_maps (NULL, pid, NULL);
  const SpProcMap *file = maps != NULL ? find_file_below (maps, map->start) : NULL;
  SpCopiedCode self = { *map };
  guint64 base;

  if (file == NULL || sp_module_kind_for_path (file->path, FALSE) != SP_MODULE_FILE ||
      (self.binary = sp_module_get_binary (sp_module_opener_open (opener, pid, file, NULL))) ==
          NULL ||
      !sp_binary_offset_to_vaddr (self.binary, 0, &base))
    return NULL;

  self.bias = file->start - base;
  if (!sp_binary_vaddr_to_offset (self.binary, map->start - self.bias, &self.map.offset))
    return NULL;

  self.map.inode = file->inode;
  self.map.path = g_strdup (file->path);
  return g_memdup2 (&self, sizeof self);
}

void
sp_copied_code_free (SpCopiedCode *self)
{
  g_free (self->map.path);
  g_free (self);
}

const SpProcMap *
sp_copied_code_check (SpCopiedCode *self, gint32 pid)
{
  guint8 expected[PROBE_SIZE], actual[PROBE_SIZE];
  gsize size =
      sp_binary_read (self->binary, self->map.start - self->bias, expected, sizeof expected);

  self->n_checks++;
  return size > 0 && sp_thread_read_memory (pid, pid, self->map.start, actual, size) == size &&
                 memcmp (expected, actual, size) == 0 &&
                 memcmp (expected, (const guint8[PROBE_SIZE]){ 0 }, size) != 0
             ? &self->map
             : NULL;
}

gboolean
sp_copied_code_is_hopeless (const SpCopiedCode *self)
{
  return self->n_checks >= MAX_CHECKS;
}
