/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "analysis/annotate/sp-annotation-private.h"
#include "analysis/annotate/sp-source-text-private.h"
#include "base/sp-job-private.h"
#include "binary/sp-debug-search-private.h"

/**
 * SpAnnotation:
 *
 * The cost of one function by source line and by instruction. It never changes, so any thread may
 * read it.
 */
G_DEFINE_FINAL_TYPE (SpAnnotation, sp_annotation, G_TYPE_OBJECT)

typedef struct
{
  SpCallgraph *callgraph;
  guint32 function;
  SpSymbolOptions *options;
  SpAnnotationFlags flags;
} Request;

static void
sp_annotation_finalize (GObject *object)
{
  SpAnnotation *self = SP_ANNOTATION (object);

  g_array_unref (self->files);
  g_array_unref (self->lines);
  g_array_unref (self->instructions);
  g_ptr_array_unref (self->notices);
  g_string_chunk_free (self->strings);

  G_OBJECT_CLASS (sp_annotation_parent_class)->finalize (object);
}

static void
sp_annotation_class_init (SpAnnotationClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = sp_annotation_finalize;
}

static void
sp_annotation_init (SpAnnotation *self)
{
  self->files = g_array_new (FALSE, FALSE, sizeof (SpAnnotatedFile));
  self->lines = g_array_new (FALSE, FALSE, sizeof (SpAnnotatedLine));
  self->instructions = g_array_new (FALSE, FALSE, sizeof (SpAnnotatedInstruction));
  self->notices = g_ptr_array_new_null_terminated (1, NULL, TRUE);
  self->strings = g_string_chunk_new (4096);
}

void
sp_annotation_add_notice (SpAnnotation *self, const char *format, ...)
{
  g_autofree char *text = NULL;
  g_autofree char *valid = NULL;
  char *notice;
  va_list args;

  va_start (args, format);
  text = g_strdup_vprintf (format, args);
  va_end (args);

  valid = g_utf8_make_valid (text, -1);
  notice = g_string_chunk_insert_const (self->strings, valid);
  if (!g_ptr_array_find (self->notices, notice, NULL))
    g_ptr_array_add (self->notices, notice);
}

static SpBinary *
open_binary (SpTallies *tallies,
             const Request *request,
             GCancellable *cancellable,
             SpProgressFunc progress,
             gpointer progress_data)
{
  SpDocument *document = sp_callgraph_get_document (request->callgraph);
  const SpDocumentModule *module = sp_document_get_module (document, tallies->function->module);
  g_autoptr (SpBinaryStore) store = sp_binary_store_new (request->options);
  gboolean disassemble = request->flags & SP_ANNOTATION_FLAGS_DISASSEMBLE;
  SpBinaryRequest file = { module->path, module->build_id,
                           .not_after = sp_get_end_of_recording (document) };
  g_autoptr (GError) error = NULL;
  const char *obstacle = NULL;
  SpBinary *binary = NULL;

  if (module->kind == SP_CODE_KIND_KERNEL)
    obstacle = "the kernel's machine code is not in the profile";
  else if (module->kind == SP_CODE_KIND_JIT)
    obstacle = "generated code is not in the profile";
  else if (g_tree_nnodes (tallies->offsets) == 0 || module->path[0] == 0)
    obstacle = "the profile has no addresses for this function";
  else if (disassemble)
    binary = sp_binary_store_fetch (store, &file, progress, progress_data, cancellable, &error);
  else
    binary = sp_binary_store_find (store, &file, NULL);

  if (disassemble && binary == NULL)
    sp_annotation_add_notice (tallies->annotation, "There is no disassembly: %s.%s",
                              error != NULL ? error->message : obstacle,
                              error != NULL ? " --debug-dir or --sysroot can point to a copy."
                                            : "");

  return binary;
}

static gpointer
annotate (gpointer data,
          GCancellable *cancellable,
          SpProgressFunc progress,
          gpointer progress_data,
          GError **error)
{
  const Request *request = data;
  SpDocument *document = sp_callgraph_get_document (request->callgraph);
  g_autoptr (SpAnnotation) self = g_object_new (SP_TYPE_ANNOTATION, NULL);
  g_autoptr (GPtrArray) instruction_lines = g_ptr_array_new ();
  g_autoptr (SpBinary) binary = NULL;
  g_auto (SpTallies) tallies = { 0 };
  gint64 built = sp_get_end_of_recording (document);

  sp_tallies_init (&tallies, self, sp_document_get_function (document, request->function));

  if (sp_callgraph_lookup_cost (request->callgraph, SP_COST_KIND_FUNCTION, request->function) ==
      NULL)
    sp_annotation_add_notice (self, "%s has no cost in this selection.", tallies.function->name);
  else if (sp_tallies_add_stacks (&tallies, request->callgraph, request->function, cancellable))
    binary = open_binary (&tallies, request, cancellable, progress, progress_data);

  if (binary != NULL)
    {
      gint64 linked = sp_binary_get_file (binary)->changed;

      /* Take the earlier of the two times: a copy of the binary may be newer than the recording,
       * but the code that ran cannot be.
       */
      if (linked != 0)
        built = built != 0 ? MIN (built, linked) : linked;

      sp_tallies_add_code (&tallies, binary, request->flags & SP_ANNOTATION_FLAGS_DISASSEMBLE,
                           instruction_lines, cancellable);
    }

  if (g_cancellable_set_error_if_cancelled (cancellable, error))
    return NULL;

  sp_tallies_list_sources (&tallies, document, request->options, built);

  for (guint i = 0; i < instruction_lines->len; i++)
    if (instruction_lines->pdata[i] != NULL)
      g_array_index (self->instructions, SpAnnotatedInstruction, i).line =
          ((const SpLineTally *) instruction_lines->pdata[i])->index;

  return g_steal_pointer (&self);
}

static Request *
request_new (SpCallgraph *callgraph,
             guint32 function,
             SpSymbolOptions *options,
             SpAnnotationFlags flags)
{
  Request request = {
    .callgraph = g_object_ref (callgraph),
    .function = function,
    .options = options != NULL ? sp_symbol_options_copy (options) : sp_symbol_options_new (),
    .flags = flags,
  };

  return g_memdup2 (&request, sizeof request);
}

static void
request_free (Request *request)
{
  g_object_unref (request->callgraph);
  g_object_unref (request->options);
  g_free (request);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Request, request_free)

static gboolean
has_function (SpCallgraph *callgraph, guint32 function)
{
  return SP_IS_CALLGRAPH (callgraph) &&
         function < sp_document_get_n_functions (sp_callgraph_get_document (callgraph));
}

/**
 * sp_annotation_new:
 * @callgraph: the stacks to count
 * @function: the id of a function in its document
 * @options: (nullable): where the binary and the sources are
 * @flags: what to include
 * @cancellable: (nullable): a cancellable
 * @error: return location for an error
 *
 * Blocks, and fails only if it is cancelled. A missing source file, binary or `objdump` leaves out
 * what depends on it and adds a notice.
 *
 * Returns: (transfer full): the annotation
 */
SpAnnotation *
sp_annotation_new (SpCallgraph *callgraph,
                   guint32 function,
                   SpSymbolOptions *options,
                   SpAnnotationFlags flags,
                   GCancellable *cancellable,
                   GError **error)
{
  g_autoptr (Request) request = NULL;

  g_return_val_if_fail (has_function (callgraph, function), NULL);

  request = request_new (callgraph, function, options, flags);
  return annotate (request, cancellable, NULL, NULL, error);
}

/**
 * sp_annotation_new_async:
 * @callgraph: the stacks to count
 * @function: the id of a function in its document
 * @options: (nullable): where the binary and the sources are
 * @flags: what to include
 * @cancellable: (nullable): a cancellable
 * @progress: (nullable) (scope notified) (closure progress_data) (destroy progress_destroy): told
 *   of downloads
 * @progress_data: data for @progress
 * @progress_destroy: (nullable): frees @progress_data
 * @callback: called when the work is done
 * @user_data: data for @callback
 *
 * Runs sp_annotation_new() on a thread.
 */
void
sp_annotation_new_async (SpCallgraph *callgraph,
                         guint32 function,
                         SpSymbolOptions *options,
                         SpAnnotationFlags flags,
                         GCancellable *cancellable,
                         SpProgressFunc progress,
                         gpointer progress_data,
                         GDestroyNotify progress_destroy,
                         GAsyncReadyCallback callback,
                         gpointer user_data)
{
  g_return_if_fail (has_function (callgraph, function));

  sp_job_start (annotate, request_new (callgraph, function, options, flags),
                (GDestroyNotify) request_free, cancellable, progress, progress_data,
                progress_destroy, callback, user_data);
}

/**
 * sp_annotation_new_finish:
 * @result: as given to the callback
 * @error: return location for an error
 *
 * Returns: (transfer full): the annotation
 */
SpAnnotation *
sp_annotation_new_finish (GAsyncResult *result, GError **error)
{
  return sp_job_finish (result, error);
}

/**
 * sp_annotation_get_n_files:
 * @self: an annotation
 *
 * Returns: how many files it has
 */
guint
sp_annotation_get_n_files (SpAnnotation *self)
{
  g_return_val_if_fail (SP_IS_ANNOTATION (self), 0);

  return self->files->len;
}

/**
 * sp_annotation_get_file:
 * @self: an annotation
 * @index: counting from 0. They are sorted by weight, the heaviest first
 *
 * Returns: (transfer none): the file
 */
const SpAnnotatedFile *
sp_annotation_get_file (SpAnnotation *self, guint index)
{
  g_return_val_if_fail (index < sp_annotation_get_n_files (self), NULL);

  return &g_array_index (self->files, SpAnnotatedFile, index);
}

/**
 * sp_annotation_get_n_lines:
 * @self: an annotation
 *
 * Returns: how many lines it has
 */
guint
sp_annotation_get_n_lines (SpAnnotation *self)
{
  g_return_val_if_fail (SP_IS_ANNOTATION (self), 0);

  return self->lines->len;
}

/**
 * sp_annotation_get_line:
 * @self: an annotation
 * @index: counting from 0. They are sorted by file and then by number
 *
 * Returns: (transfer none): the line
 */
const SpAnnotatedLine *
sp_annotation_get_line (SpAnnotation *self, guint index)
{
  g_return_val_if_fail (index < sp_annotation_get_n_lines (self), NULL);

  return &g_array_index (self->lines, SpAnnotatedLine, index);
}

/**
 * sp_annotation_get_n_instructions:
 * @self: an annotation
 *
 * Returns: how many instructions it has
 */
guint
sp_annotation_get_n_instructions (SpAnnotation *self)
{
  g_return_val_if_fail (SP_IS_ANNOTATION (self), 0);

  return self->instructions->len;
}

/**
 * sp_annotation_get_instruction:
 * @self: an annotation
 * @index: counting from 0. They are sorted by address
 *
 * Returns: (transfer none): the instruction
 */
const SpAnnotatedInstruction *
sp_annotation_get_instruction (SpAnnotation *self, guint index)
{
  g_return_val_if_fail (index < sp_annotation_get_n_instructions (self), NULL);

  return &g_array_index (self->instructions, SpAnnotatedInstruction, index);
}

/**
 * sp_annotation_get_notices:
 * @self: an annotation
 *
 * Returns: (transfer none) (array zero-terminated=1): sentences on what is missing or in doubt,
 *   the problems of the files included
 */
const char *const *
sp_annotation_get_notices (SpAnnotation *self)
{
  g_return_val_if_fail (SP_IS_ANNOTATION (self), NULL);

  return (const char *const *) self->notices->pdata;
}
