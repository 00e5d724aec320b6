/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Tells the user's own functions from the rest: first by module, then by source file, and where
 * there is none by name.
 */

#include "analysis/sp-own-code.h"

#include "analysis/sp-foreign-code-private.h"
#include "analysis/sp-short-name.h"
#include "document/sp-document-private.h"

#define MAX_ENVIRONMENTS 64

typedef struct
{
  gboolean may_be_own;
  gboolean is_go;
  gboolean is_of_runtime; /* its functions were read from a runtime, and need a file to be own */
  gboolean holds_libc;    /* it is linked statically, or the format has no modules */
  gboolean has_own_sources;
} Module;

typedef struct
{
  SpDocument *document;
  Module *modules;
  const char **files;  /* by function */
  GHashTable *sources; /* interned path → whether it is the user's */
  gboolean has_jvm;
} Classifier;

/* Returns, for each process, whether the recording began with it, or it took over from one that did
 * by exec or as the child of a launcher such as `timeout`.
 */
static guint8 *
find_targets (SpDocument *document)
{
  guint8 *targets = g_malloc0 (document->processes->len + 1);

  for (guint i = 0; i < document->processes->len; i++)
    {
      const SpDocumentProcess *process = sp_document_get_process (document, i);
      const SpDocumentProcess *parent = NULL;

      if (process->parent != SP_NO_ID)
        parent = sp_document_get_process (document, process->parent);

      targets[i] =
          parent == NULL || (targets[process->parent] &&
                             (parent->pid == process->pid ||
                              sp_foreign_rule_matches (SP_FOREIGN_LAUNCHER, parent->name)));
    }

  return targets;
}

/* Returns, for each module, whether a stack of a target holds it. Names would not tell, because a
 * process is named after the link through which it was started.
 */
static guint8 *
find_modules_of_targets (SpDocument *document)
{
  const SpStack *stacks = document->stacks.stacks;
  g_autofree guint8 *targets = find_targets (document);
  g_autofree guint8 *used = g_malloc0 (document->stacks.n_stacks + 1);
  guint8 *modules = g_malloc0 (document->modules->len);

  for (guint i = 0; i < document->metrics->len; i++)
    {
      const SpDocumentMetric *metric = sp_document_get_metric (document, i);

      for (gsize row = 0; row < metric->n_rows; row++)
        used[metric->stacks[row]] |=
            targets[g_array_index (document->threads, SpDocumentThread, metric->threads[row])
                        .process];
    }

  for (guint32 i = document->stacks.n_stacks; i-- > 0;)
    if (used[i])
      {
        guint32 function = sp_document_function_of (document, stacks[i].item);

        modules[sp_document_function_at (document, function)->module] = TRUE;
        if (stacks[i].caller != SP_ID_NONE)
          used[stacks[i].caller] = TRUE;
      }

  return modules;
}

/* An environment such as conda's has the runtime in its bin/, and installed libraries in its lib/.
 * /usr/local is none, since the user's own libraries are installed there too.
 */
static GPtrArray *
list_runtime_libraries (SpDocument *document)
{
  GPtrArray *folders = g_ptr_array_new_with_free_func (g_free);

  for (guint i = 0; i < document->modules->len && folders->len < MAX_ENVIRONMENTS; i++)
    {
      const SpDocumentModule *module = sp_document_get_module (document, i);
      const char *bin = g_strrstr (module->path, "/bin/");

      if (bin != NULL && module->kind == SP_CODE_KIND_PROGRAM &&
          !g_str_has_prefix (module->path, "/usr/local/bin/") &&
          sp_foreign_rule_matches (SP_FOREIGN_RUNTIME, module->path))
        g_ptr_array_add (folders,
                         g_strdup_printf ("%.*s/lib/", (int) (bin - module->path), module->path));
    }

  return folders;
}

static gboolean
is_in_folder (gconstpointer folder, gconstpointer path)
{
  return g_str_has_prefix (path, folder);
}

static void
classify_modules (Classifier *self)
{
  g_autoptr (GPtrArray) runtime_libraries = list_runtime_libraries (self->document);
  g_autofree guint8 *of_targets = NULL;

  self->modules[SP_MODULE_NONE] = (Module){ .may_be_own = TRUE, .holds_libc = TRUE };

  for (guint i = SP_MODULE_NONE + 1; i < self->document->modules->len; i++)
    {
      const SpDocumentModule *module = sp_document_get_module (self->document, i);

      self->has_jvm |= g_str_equal (module->name, "libjvm.so");

      if (module->kind == SP_CODE_KIND_JIT)
        self->modules[i] =
            (Module){ .may_be_own = TRUE, .is_of_runtime = !g_str_equal (module->name, "[jit]") };
      else if (module->kind == SP_CODE_KIND_KERNEL || *module->path == '[' ||
               sp_foreign_rule_matches (SP_FOREIGN_RUNTIME, module->path) ||
               (module->kind == SP_CODE_KIND_LIBRARY &&
                g_ptr_array_find_with_equal_func (runtime_libraries, module->path, is_in_folder,
                                                  NULL)))
        continue;
      else if (!sp_foreign_rule_matches (SP_FOREIGN_INSTALLED, module->path))
        self->modules[i].may_be_own = TRUE;
      else if (module->kind == SP_CODE_KIND_PROGRAM &&
               !sp_foreign_rule_matches (SP_FOREIGN_LAUNCHER, module->name))
        {
          /* Whoever records an installed program wants to know about that program. */
          if (of_targets == NULL)
            of_targets = find_modules_of_targets (self->document);
          self->modules[i].may_be_own = of_targets[i];
        }
    }
}

static gboolean
is_own_source (Classifier *self, const char *path)
{
  gpointer is_own;

  if (!g_hash_table_lookup_extended (self->sources, path, NULL, &is_own))
    {
      is_own = GINT_TO_POINTER (!sp_foreign_rule_matches (SP_FOREIGN_SOURCE, path));
      g_hash_table_insert (self->sources, (gpointer) path, is_own);
    }

  return GPOINTER_TO_INT (is_own);
}

/* Debug info with only line tables declares nothing, so the file of a line stands in. */
static void
find_files (Classifier *self)
{
  SpDocument *document = self->document;

  for (guint i = 0; i < document->functions->len; i++)
    self->files[i] = sp_document_function_at (document, i)->file;

  for (guint i = 0; i < document->frames->len; i++)
    {
      const SpDocumentFrame *frame = sp_document_get_frame (document, i);
      const char **file = &self->files[frame->function];

      if (sp_document_function_at (document, frame->function)->file == NULL &&
          frame->file != NULL && (*file == NULL || is_own_source (self, frame->file)))
        *file = frame->file;
    }
}

static void
survey_functions (Classifier *self)
{
  for (guint i = 0; i < self->document->functions->len; i++)
    {
      const SpDocumentFunction *function = sp_document_function_at (self->document, i);
      Module *module = &self->modules[function->module];

      module->is_go |= g_str_has_prefix (function->name, "runtime.goexit") ||
                       g_str_equal (function->name, "runtime.main");
      module->holds_libc |= strstr (function->name, "libc_start_") != NULL;
      module->has_own_sources |= self->files[i] != NULL && is_own_source (self, self->files[i]);
    }
}

static gboolean
is_own_generated_code (Classifier *self, const char *name)
{
  /* The JVM names its interpreter and its stubs in free words, and a method by its signature. */
  gboolean is_jvm_stub = self->has_jvm && (!g_str_has_suffix (name, ")") || !strchr (name, '.'));

  return !is_jvm_stub && !sp_foreign_rule_matches (SP_FOREIGN_JIT_NAME, name);
}

static gboolean
is_own_name (const Module *module, const char *name)
{
  g_autofree char *without_return_type = NULL;

  /* In a static program that has debug info, what lacks it came from an archive of the system. And
   * C reserves names with a leading underscore for its library.
   */
  if (module->holds_libc && (module->has_own_sources || *name == '_'))
    return FALSE;

  if (strchr (name, ' ') != NULL)
    name = without_return_type = sp_shorten_name (name, SP_SHORTENING_PARAMETERS);

  return !sp_foreign_rule_matches (SP_FOREIGN_NATIVE_NAME, name);
}

static gboolean
is_own (Classifier *self, guint32 id)
{
  const SpDocumentFunction *function = sp_document_function_at (self->document, id);
  const Module *module = &self->modules[function->module];

  if (!module->may_be_own || sp_function_is_label (function))
    return FALSE;

  if (self->files[id] != NULL ? !is_own_source (self, self->files[id]) : module->is_of_runtime)
    return FALSE;

  /* Folded text does not always say which of its functions are generated. */
  if ((function->kind == SP_CODE_KIND_JIT || function->module == SP_MODULE_NONE) &&
      !module->is_of_runtime &&
      (function->unnamed || !is_own_generated_code (self, function->name)))
    return FALSE;

  /* Go can be anywhere, and -trimpath leaves no folder by which to know its library. */
  if (module->is_go && sp_foreign_rule_matches (SP_FOREIGN_GO_NAME, function->name))
    return FALSE;

  /* Names without a package are those of the runtime's assembly and C, and of the user's C. */
  if (module->is_go && strchr (function->name, '.') == NULL &&
      (self->files[id] == NULL || sp_foreign_rule_matches (SP_FOREIGN_GO_SOURCE, self->files[id])))
    return FALSE;

  return self->files[id] != NULL || function->kind == SP_CODE_KIND_JIT ||
         is_own_name (module, function->name);
}

static guint8 *
classify (SpDocument *document)
{
  g_autofree Module *modules = g_new0 (Module, document->modules->len);
  g_autofree const char **files = g_new0 (const char *, document->functions->len);
  g_autoptr (GHashTable) sources = g_hash_table_new (NULL, NULL);
  Classifier self = { document, modules, files, sources };
  guint8 *own = g_malloc (document->functions->len);

  classify_modules (&self);
  find_files (&self);
  survey_functions (&self);

  for (guint i = 0; i < document->functions->len; i++)
    own[i] = is_own (&self, i);

  return own;
}

/**
 * sp_document_is_own_function:
 * @self: a document
 * @function: one of its functions
 *
 * Tells whether @function is the user's own code. That leaves out the kernel, the system's
 * libraries, a language's standard library wherever it was inlined, a runtime with its installed
 * packages, and labels such as `[truncated]`. An installed program counts if it is the one that was
 * recorded.
 *
 * The first call takes time in proportion to the document, and later ones are instant.
 *
 * Returns: whether it is
 */
gboolean
sp_document_is_own_function (SpDocument *self, guint32 function)
{
  g_return_val_if_fail (function < sp_document_get_n_functions (self), FALSE);

  if (g_once_init_enter (&self->own_functions))
    g_once_init_leave (&self->own_functions, classify (self));

  return self->own_functions[function];
}
