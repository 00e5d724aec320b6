/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "formats/perf/sp-perf-origin-private.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>

/* How long perf may go on writing after the last sample, and how far its clock may be off. */
#define MAX_FINISHING_USEC (60 * G_USEC_PER_SEC)
#define MAX_DRIFT_USEC (2 * G_USEC_PER_SEC)

static gboolean
is_this_kernel (const SpPerfHeader *header)
{
  struct utsname system;

  return uname (&system) == 0 && g_strcmp0 (header->host_name, system.nodename) == 0 &&
         g_strcmp0 (header->kernel_release, system.release) == 0;
}

void
sp_perf_origin_init (SpPerfOrigin *self,
                     const SpImport *import,
                     const SpPerfHeader *header,
                     gint64 start,
                     gint64 end)
{
  struct stat info;

  self->store = sp_binary_store_new (import->options);
  self->options = import->options;
  g_mutex_init (&self->lock);
  self->is_this_kernel = is_this_kernel (header);

  if (header->wall_ns > 0)
    {
      self->end_usec = header->wall_ns / 1000 + (end / 1000 - header->clock_ns / 1000);
      self->is_date_certain = TRUE;
    }
  else if (fstat (import->fd, &info) == 0 && info.st_mtime > 0 &&
           info.st_mtime < G_MAXINT64 / 4 / G_USEC_PER_SEC)
    {
      /* Only `perf record -k` stores the date. But perf's clock counts from boot, so the file's
       * modification time shows whether it was recorded during the current boot.
       */
      gint64 written = info.st_mtime * G_USEC_PER_SEC + info.st_mtim.tv_nsec / 1000;
      gint64 if_this_boot = g_get_real_time () - g_get_monotonic_time () + end / 1000;

      self->is_date_certain = (self->is_this_kernel || header->host_name == NULL) &&
                              written > if_this_boot - MAX_DRIFT_USEC &&
                              written < if_this_boot + MAX_FINISHING_USEC;
      self->is_this_kernel |= self->is_date_certain;
      self->end_usec = self->is_date_certain ? if_this_boot : written;
    }

  self->start_usec = self->end_usec - (end - start) / 1000;
}

void
sp_perf_origin_clear (SpPerfOrigin *self)
{
  g_mutex_clear (&self->lock);
  g_clear_object (&self->store);
}

/* The path of @module in perf's build ID cache. perf keeps a copy of each sampled binary there,
 * which survives a rebuild.
 */
static char *
dup_cached_path (const SpModule *module)
{
  const char *directory = g_getenv ("PERF_BUILDID_DIR");
  g_autofree char *fallback = g_build_filename (g_get_home_dir (), ".debug", NULL);

  if (module->build_id == NULL || strlen (module->build_id) <= 2)
    return NULL;

  return g_strdup_printf ("%s/.build-id/%.2s/%s/%s", directory != NULL ? directory : fallback,
                          module->build_id, module->build_id + 2,
                          module->kind == SP_MODULE_VDSO ? "vdso" : "elf");
}

void
sp_perf_origin_open_binary (const SpProcess *process, const SpMapping *mapping, gpointer user_data)
{
  SpPerfOrigin *self = user_data;
  SpModule *module = mapping->module;
  g_autofree char *cached = dup_cached_path (module);
  g_autoptr (SpBinary) binary = NULL;
  SpBinaryRequest request = {
    .path = module->path,
    .build_id = module->build_id,
    .inode = module->inode,
    .not_after = self->end_usec > 0 ? self->end_usec + MAX_DRIFT_USEC : 0,
  };
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (sp_module_get_binary (module) != NULL)
    return;

  /* Errors are ignored here. The symbolizer looks for the binary again, and tells the user why that
   * fails.
   */
  if (module->kind == SP_MODULE_VDSO && module->build_id == NULL && self->is_this_kernel)
    binary = sp_binary_new_for_vdso (self->options, NULL);
  else
    binary = sp_binary_store_find (self->store, &request, NULL);

  if (binary == NULL && cached != NULL)
    {
      request.host_paths = (const char *const[]){ cached, NULL };
      binary = sp_binary_store_find (self->store, &request, NULL);
    }

  if (binary != NULL)
    sp_module_set_binary (module, binary);
}
