/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <sys/auxv.h>
#include <unistd.h>

#include "binary/sp-binary-store-private.h"
#include "record/tracking/sp-module-opener-private.h"

struct _SpModuleOpener
{
  SpProcessModel *model;
  SpNameRecorder *names;
  SpBinaryStore *store;
  SpModule *native_vdso;
};

SpModuleOpener *
sp_module_opener_new (SpProcessModel *model, SpNameRecorder *names, SpSymbolOptions *options)
{
  SpModuleOpener *self = g_new0 (SpModuleOpener, 1);

  self->model = model;
  self->names = names;
  self->store = sp_binary_store_new (options);
  return self;
}

void
sp_module_opener_free (SpModuleOpener *self)
{
  g_object_unref (self->store);
  g_free (self);
}

/* Returns the module for @binary. Different binaries must get different modules even if path and
 * identity agree, as they do when a file without a build ID is rewritten in place.
 */
static SpModule *
intern_for_binary (SpModuleOpener *self, const SpBinaryRequest *request, SpBinary *binary)
{
  const char *build_id = sp_binary_get_build_id (binary);
  SpModule *module = sp_process_model_intern_module (self->model, request->path, build_id,
                                                     build_id != NULL ? 0 : request->inode);

  /* The build ID does not cover the symbol table, so two different files can share it. A counter in
   * place of the inode keeps their modules apart.
   */
  for (guint64 n = 1; build_id != NULL && module->binary != NULL && module->binary != binary; n++)
    module = sp_process_model_intern_module (self->model, request->path, build_id, n);

  for (guint n = 2; build_id == NULL && module->binary != NULL && module->binary != binary; n++)
    {
      g_autofree char *path = g_strdup_printf ("%s (version %u)", request->path, n);

      module = sp_process_model_intern_module (self->model, path, NULL, request->inode);
    }

  sp_module_set_binary (module, binary);
  return module;
}

static SpModule *
open_binary (SpModuleOpener *self, const SpBinaryRequest *request)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (SpBinary) binary = sp_binary_store_find (self->store, request, &error);
  SpModule *module;

  if (binary != NULL)
    return intern_for_binary (self, request, binary);

  module = sp_process_model_intern_module (self->model, request->path, request->build_id,
                                           request->inode);
  if (sp_module_get_binary (module) == NULL)
    sp_name_recorder_set_module_error (self->names, module, error);
  return module;
}

SpModule *
sp_module_opener_open (SpModuleOpener *self, gint32 pid, const SpProcMap *map, const char *build_id)
{
  SpModuleKind kind = sp_module_kind_for_path (map->path, build_id != NULL);
  SpBinaryRequest request = {
    .path = map->path,
    .build_id = build_id,
    .inode = map->inode,
    .pid = pid,
    .start = map->start,
    .end = map->end,
    .offset = map->offset,
  };

  if (kind == SP_MODULE_ANONYMOUS)
    return sp_process_model_intern_module (self->model, map->path, NULL, 0);

  /* All 64-bit processes have the same vDSO. Reading our own also works for processes that have
   * already exited.
   */
  if (kind == SP_MODULE_VDSO && map->start > G_MAXUINT32 &&
      getauxval (AT_SYSINFO_EHDR) > G_MAXUINT32)
    {
      request.pid = getpid ();
      request.start = getauxval (AT_SYSINFO_EHDR);
      request.end = request.start + (map->end - map->start);
      if (self->native_vdso == NULL)
        self->native_vdso = open_binary (self, &request);
      return self->native_vdso;
    }

  return open_binary (self, &request);
}
