/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Interns the modules, functions, frames and stacks of a document. */

#include "document/sp-document-private.h"

#include "base/sp-memory-labels-private.h"
#include "base/sp-waits-private.h"

#include "base/sp-limits.h"

static inline guint64
pair (guint32 high, guint32 low)
{
  return (guint64) high << 32 | low;
}

static const char *
base_name (const char *path)
{
  const char *slash = strrchr (path, '/');

  return slash != NULL && slash[1] != '\0' ? slash + 1 : path;
}

guint32
sp_document_builder_add_module (SpDocumentBuilder *self,
                                const char *path,
                                const char *build_id,
                                SpCodeKind kind)
{
  GArray *modules = self->document->modules;
  SpModuleData module = { .item.kind = kind };
  guint32 path_id;
  guint32 build_id_id;
  guint32 id;

  module.item.path = sp_document_builder_intern (self, path != NULL ? path : "", &path_id);
  module.item.build_id = sp_document_builder_intern (
      self, build_id != NULL && *build_id != '\0' ? build_id : NULL, &build_id_id);

  id = sp_id_map_lookup (&self->modules, pair (path_id, build_id_id));
  if (id != SP_ID_NONE)
    return id;

  module.item.name = base_name (module.item.path);
  sp_id_map_insert (&self->modules, pair (path_id, build_id_id), modules->len);
  g_array_append_val (modules, module);
  return modules->len - 1;
}

void
sp_document_builder_set_module_problem (SpDocumentBuilder *self,
                                        guint32 module,
                                        const char *problem,
                                        const char *remedy,
                                        SpRemedyKind remedy_kind)
{
  SpModuleData *data = &g_array_index (self->document->modules, SpModuleData, module);

  data->item.problem = sp_document_copy_text (self->document, problem);
  data->remedy = remedy != NULL ? sp_document_copy_text (self->document, remedy) : NULL;
  data->remedy_kind = remedy_kind;
}

/* Whether @name is `module+0xOFFSET`. */
static gboolean
is_placeholder (const char *name)
{
  const char *plus = strrchr (name, '+');

  return plus != NULL && g_str_has_prefix (plus, "+0x") && plus[3] != '\0' &&
         plus[3 + strspn (plus + 3, "0123456789abcdef")] == '\0';
}

/* Whether @name could be a static function, which several source files can each have. Other
 * functions must not be told apart by file, because for a member function, compilers give the file
 * of its declaration in one compilation unit and that of its definition in another.
 */
static gboolean
may_be_static (const char *name)
{
  return strchr (name, '<') == NULL &&
         (strstr (name, "::") == NULL || strstr (name, "(anonymous namespace)") != NULL);
}

guint32
sp_document_builder_add_function (SpDocumentBuilder *self,
                                  guint32 module,
                                  const char *name,
                                  const char *file)
{
  return sp_document_builder_add_function_at (self, module, name, file, 0);
}

guint32
sp_document_builder_add_function_at (SpDocumentBuilder *self,
                                     guint32 module,
                                     const char *name,
                                     const char *file,
                                     guint32 line)
{
  GArray *functions = self->document->functions;
  SpDocumentFunction function = { .module = module };
  SpDocumentFunction *namesake;
  gboolean is_wait;
  guint32 name_id;
  guint32 first;
  guint32 file_id;
  guint32 id;

  if (name == NULL || *name == '\0')
    name = "[unknown]";

  for (id = 0; *name == '[' && id < SP_N_SPECIAL_FRAMES && id < functions->len; id++)
    if (g_str_equal (name, sp_document_function_at (self->document, id)->name))
      return id;

  /* Recognize our labels by name, because other formats keep nothing else about them. */
  is_wait = name[0] == '[' &&
            (sp_wait_label_parse (name, &(SpWaitCause){ 0 }, NULL) ||
             g_str_equal (name, SP_LABEL_SHORT_WAITS) || g_str_equal (name, SP_LABEL_IDLE) ||
             g_str_equal (name, SP_LABEL_UNKNOWN_WAKER));
  if (is_wait || g_str_equal (name, SP_LABEL_NOT_SAMPLED) || sp_is_memory_label (name))
    function.module = module = SP_MODULE_NONE;
  else if (g_str_equal (name, SP_LABEL_KERNEL))
    function.module = module =
        sp_document_builder_add_module (self, SP_LABEL_KERNEL, NULL, SP_CODE_KIND_KERNEL);

  function.name = sp_document_builder_intern (self, name, &name_id);
  function.file =
      sp_document_builder_intern (self, file != NULL && *file != '\0' ? file : NULL, NULL);

  /* In a scripting language, each file has names of its own, and so has each class in it. */
  if (function.file != NULL &&
      sp_document_get_module (self->document, module)->kind == SP_CODE_KIND_JIT)
    {
      g_autofree char *key = g_strdup_printf ("%s\n%s:%u", function.name, function.file, line);

      sp_document_builder_intern (self, key, &name_id);
    }

  first = sp_id_map_lookup (&self->functions, pair (module, name_id));

  if (first == SP_ID_NONE)
    sp_id_map_insert (&self->functions, pair (module, name_id), functions->len);
  else
    {
      namesake = &g_array_index (functions, SpDocumentFunction, first);
      if (namesake->file == NULL)
        namesake->file = function.file;

      /* Compare only base names, since compilation units spell the directory of a shared header in
       * different ways.
       */
      if (function.file == NULL || function.file == namesake->file ||
          !may_be_static (function.name) ||
          g_str_equal (base_name (function.file), base_name (namesake->file)))
        return first;

      sp_document_builder_intern (self, base_name (function.file), &file_id);
      id = sp_id_map_lookup (&self->namesakes, pair (first, file_id));
      if (id != SP_ID_NONE)
        return id;

      sp_id_map_insert (&self->namesakes, pair (first, file_id), functions->len);
    }

  function.kind = is_wait ? SP_CODE_KIND_WAITING
                          : g_array_index (self->document->modules, SpModuleData, module).item.kind;
  if (is_wait && g_str_equal (name, SP_LABEL_IDLE))
    self->document->idle_function = functions->len;
  function.unnamed = is_placeholder (name) || g_str_equal (name, "[unknown]");
  g_array_append_val (functions, function);
  return functions->len - 1;
}

guint32
sp_document_builder_add_unnamed_function (SpDocumentBuilder *self, guint32 module, guint64 start)
{
  const char *home = g_array_index (self->document->modules, SpModuleData, module).item.name;
  g_autofree char *name = g_strdup_printf ("%.255s+0x%" G_GINT64_MODIFIER "x",
                                           *home != '\0' ? home : "[unknown]", start);

  return sp_document_builder_add_function (self, module, name, NULL);
}

static inline guint64
mix (guint64 hash, guint64 value)
{
  hash = (hash ^ value) * G_GUINT64_CONSTANT (0xff51afd7ed558ccd);
  return hash ^ hash >> 29;
}

guint32
sp_document_builder_add_frame (SpDocumentBuilder *self,
                               guint32 function,
                               const char *file,
                               guint32 line,
                               guint64 offset,
                               gboolean inlined)
{
  GArray *frames = self->document->frames;
  SpDocumentFrame frame = {
    .offset = offset, .function = function, .line = line, .inlined = !!inlined
  };
  guint32 file_id;
  guint64 key;
  guint32 id;

  if (function < SP_N_SPECIAL_FRAMES && function < frames->len)
    return function;

  frame.file =
      sp_document_builder_intern (self, file != NULL && *file != '\0' ? file : NULL, &file_id);
  key = mix (mix (mix (frame.inlined, offset << 1), pair (function, line)), file_id);

  /* On a hash collision, a frame takes the next free key. */
  for (; (id = sp_id_map_lookup (&self->frames, key)) != SP_ID_NONE; key++)
    {
      const SpDocumentFrame *known = &g_array_index (frames, SpDocumentFrame, id);

      if (known->offset == offset && known->function == function && known->file == frame.file &&
          known->line == line && known->inlined == frame.inlined)
        return id;
    }

  sp_id_map_insert (&self->frames, key, frames->len);
  g_array_append_val (frames, frame);
  return frames->len - 1;
}

gboolean
sp_document_builder_check_depth (SpDocumentBuilder *self, gsize n_frames)
{
  if (n_frames > SP_MAX_STACK_DEPTH)
    sp_document_builder_fail (self, G_IO_ERROR_MESSAGE_TOO_LARGE,
                              "it has a stack of %zu frames, and the limit is %d", n_frames,
                              SP_MAX_STACK_DEPTH);

  return n_frames <= SP_MAX_STACK_DEPTH;
}

guint32
sp_document_builder_add_stack (SpDocumentBuilder *self, const guint32 *frames, gsize n_frames)
{
  SpStackTable *stacks = &self->document->stacks;
  guint32 stack = SP_ID_NONE;

  if (n_frames == 0 || !sp_document_builder_check_depth (self, n_frames))
    return sp_stack_table_push (stacks, SP_ID_NONE, SP_FRAME_NO_STACK);

  for (gsize i = 0; i < n_frames; i++)
    stack = sp_stack_table_push (stacks, stack, frames[i]);

  return stack;
}
