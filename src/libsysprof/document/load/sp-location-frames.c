/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "document/load/sp-location-frames-private.h"

#include "base/sp-id-map-private.h"
#include "base/sp-memory-labels-private.h"
#include "base/sp-waits-private.h"

#define DELETED " (deleted)"

typedef struct
{
  const char *problem;
  const char *remedy;
  SpRemedyKind remedy_kind;
} Advice;

static gboolean
is_library (const char *path)
{
  const char *slash = strrchr (path, '/');
  const char *name = slash != NULL ? slash + 1 : path;

  return g_str_has_suffix (name, ".so") || strstr (name, ".so.") != NULL ||
         g_str_has_suffix (name, ".node") || g_str_has_suffix (name, ".dll");
}

static Advice
advise_on_kernel (SpModuleStatus status)
{
  if (status == SP_MODULE_STATUS_DENIED)
    return (Advice){ "its addresses were hidden by kernel.kptr_restrict", "Record with sudo.",
                     SP_REMEDY_KIND_AUTHORIZE };

  if (status >= SP_MODULE_STATUS_EXPORTED)
    return (Advice){ "some of its code is not in /proc/kallsyms",
                     "For BPF programs, set the sysctl net.core.bpf_jit_kallsyms." };

  return (Advice){
    "the symbols of the kernel that ran are not at hand",
    "Run sysprof-cli symbolize with sudo on the machine that recorded it, before it restarts.",
    SP_REMEDY_KIND_AUTHORIZE
  };
}

static Advice
advise_on_jit (SpModuleStatus status)
{
  if (status == SP_MODULE_STATUS_DENIED)
    return (Advice){
      "its perf map or jitdump belongs to another user, or cannot be read",
      "Remove the stale /tmp/perf-PID.map, and record as the program's user or with sudo."
    };

  return (Advice){ "it is generated code that no perf map or jitdump names", NULL,
                   SP_REMEDY_KIND_PERF_MAP };
}

static Advice
advise_on_file (const char *path, SpModuleStatus status)
{
  gboolean packaged =
      (g_str_has_prefix (path, "/usr/") && !g_str_has_prefix (path, "/usr/local/")) ||
      g_str_has_prefix (path, "/lib") || g_str_has_prefix (path, "/bin/") ||
      g_str_has_prefix (path, "/sbin/");

  switch (status)
    {
    case SP_MODULE_STATUS_UNKNOWN:
    case SP_MODULE_STATUS_MISSING:
      return (Advice){ "its file was not found", "Point --sysroot or --debug-dir at a copy.",
                       SP_REMEDY_KIND_LOCATE };
    case SP_MODULE_STATUS_MISMATCH:
      return (Advice){ "its file is not the one that ran",
                       "Point --sysroot or --debug-dir at the build that was recorded.",
                       SP_REMEDY_KIND_LOCATE };
    case SP_MODULE_STATUS_DENIED:
      return (Advice){ "its file may not be read", "Run as a user who may read it." };
    case SP_MODULE_STATUS_MALFORMED:
      return (Advice){ "its file is damaged", "Point --sysroot or --debug-dir at a whole copy.",
                       SP_REMEDY_KIND_LOCATE };
    case SP_MODULE_STATUS_STRIPPED:
    case SP_MODULE_STATUS_EXPORTED:
      if (packaged)
        return (Advice){ "it is stripped", NULL, SP_REMEDY_KIND_DEBUG_SYMBOLS };
      return (
          Advice){ "it is stripped",
                   "Build it with -g and do not strip it, or point --debug-dir at its debug file.",
                   SP_REMEDY_KIND_REBUILD };
    default:
      return (Advice){ "some of its code has no symbol",
                       "Give hand-written assembly .type and .size, and do not link with -x." };
    }
}

static guint32
add_module (SpDocumentBuilder *builder,
            const SpModule *module,
            SpModuleStatus status,
            gboolean lacks_names)
{
  g_autofree char *path = g_strdup (module->path);
  const char *name = path;
  SpCodeKind kind = SP_CODE_KIND_LIBRARY;
  Advice advice;
  guint32 id;

  if (g_str_has_suffix (path, DELETED))
    path[strlen (path) - strlen (DELETED)] = '\0';

  switch (module->kind)
    {
    case SP_MODULE_KERNEL:
      name = "[kernel]";
      kind = SP_CODE_KIND_KERNEL;
      advice = advise_on_kernel (status);
      break;
    case SP_MODULE_ANONYMOUS:
      name = "[jit]";
      kind = SP_CODE_KIND_JIT;
      advice = advise_on_jit (status);
      break;
    case SP_MODULE_VDSO:
      name = "[vdso]";
      advice = (Advice){
        "only its entry points have symbols",
        "Install the kernel's debug symbols, or see the caller for what was asked of it."
      };
      break;
    default:
      kind = is_library (path) ? SP_CODE_KIND_LIBRARY : SP_CODE_KIND_PROGRAM;
      advice = advise_on_file (path, status);
      if (sp_module_is_of_runtime (module))
        {
          kind = SP_CODE_KIND_JIT;
          advice = (Advice){ "the recording ended before its names were written", "Record again." };
        }
      break;
    }

  id = sp_document_builder_add_module (builder, name,
                                       kind != SP_CODE_KIND_JIT ? module->build_id : NULL, kind);
  if (lacks_names)
    sp_document_builder_set_module_problem (builder, id, advice.problem, advice.remedy,
                                            advice.remedy_kind);

  return id;
}

static guint32
find_module (SpDocumentBuilder *builder,
             SpSymbolizer *symbolizer,
             const SpLocation *location,
             SpIdMap *known)
{
  gboolean lacks_names = location->n_frames == 0;
  guint64 key =
      ((guint64) (location->module != NULL ? location->module->id : 0) << 8 | location->kind) << 1 |
      lacks_names;
  guint32 id = sp_id_map_lookup (known, key);

  /* These labels get no module here. The builder recognizes them by name and assigns one itself. */
  if (location->kind == SP_LOCATION_TOKEN &&
      (g_str_equal (location->frames->function, SP_LABEL_KERNEL) ||
       sp_is_memory_label (location->frames->function) ||
       g_str_equal (location->frames->function, SP_LABEL_NOT_SAMPLED)))
    return SP_MODULE_NONE;

  if (id != SP_ID_NONE)
    return id;

  if (location->module != NULL)
    id = add_module (builder, location->module,
                     sp_symbolizer_get_module_status (symbolizer, location->module), lacks_names);
  else if (location->kind == SP_LOCATION_TOKEN)
    id = sp_document_builder_add_module (builder, "[jit]", NULL, SP_CODE_KIND_JIT);
  else
    {
      id = sp_document_builder_add_module (builder, "[unknown]", NULL, SP_CODE_KIND_OTHER);
      if (lacks_names)
        sp_document_builder_set_module_problem (
            builder, id, "the addresses lie in no known mapping",
            "They are mostly the result of following frame pointers through code that has none. "
            "Record with sysprof-cli record and its default unwinder.",
            SP_REMEDY_KIND_OTHER);
    }

  sp_id_map_insert (known, key, id);
  return id;
}

static void
add_frame (SpLocationFrames *self, guint32 frame)
{
  g_array_append_val (self->frames, frame);
}

static void
add_location (SpLocationFrames *self,
              SpDocumentBuilder *builder,
              const SpLocation *location,
              guint32 module)
{
  guint64 offset = location->kind != SP_LOCATION_TOKEN ? location->offset : 0;

  if (location->n_frames == 0)
    {
      guint32 function = location->module != NULL
                             ? sp_document_builder_add_unnamed_function (builder, module,
                                                                         location->function_offset)
                             : sp_document_builder_add_function (builder, module, NULL, NULL);

      add_frame (self, sp_document_builder_add_frame (builder, function, NULL, 0, offset, FALSE));
    }

  for (guint32 i = location->n_frames; i-- > 0;)
    {
      const SpInlineFrame *frame = &location->frames[i];
      guint32 function = sp_document_builder_add_function_at (builder, module, frame->function,
                                                              frame->decl_file, frame->decl_line);

      add_frame (self, sp_document_builder_add_frame (builder, function, frame->file, frame->line,
                                                      offset, i + 1 < location->n_frames));
    }
}

void
sp_location_frames_init (SpLocationFrames *self,
                         SpDocumentBuilder *builder,
                         SpSymbolizer *symbolizer)
{
  guint32 n_locations = sp_symbolizer_get_n_locations (symbolizer);
  g_auto (SpIdMap) modules = { 0 };

  self->frames = g_array_sized_new (FALSE, FALSE, sizeof (guint32), n_locations);
  self->starts = g_new0 (guint32, n_locations + 1);

  for (guint32 i = 0; i < n_locations; i++)
    {
      const SpLocation *location = sp_symbolizer_get_location (symbolizer, i);

      if (location->kind == SP_LOCATION_TRUNCATED)
        add_frame (self, SP_FRAME_TRUNCATED);
      else
        add_location (self, builder, location,
                      find_module (builder, symbolizer, location, &modules));

      self->starts[i + 1] = self->frames->len;
    }
}

void
sp_location_frames_clear (SpLocationFrames *self)
{
  g_clear_pointer (&self->frames, g_array_unref);
  g_clear_pointer (&self->starts, g_free);
}
