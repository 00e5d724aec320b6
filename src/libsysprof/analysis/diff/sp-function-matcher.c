/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <string.h>

#include "analysis/diff/sp-function-matcher-private.h"

/* The suffixes that compilers add to a name, whose numbers differ from build to build. */
#define CLONE_SUFFIX \
  "(?:\\.(?:cold|constprop|isra|llvm|lto_priv|part|specialized|__uniq)(?:\\.\\d+)*)+"
#define BUILD_MARKS                                                                \
  " \\[clone " CLONE_SUFFIX "\\]| \\(" CLONE_SUFFIX "\\)$|(?<=.)" CLONE_SUFFIX "$" \
  "|(?<=.)::h[0-9a-f]{16}(?=$|\\.)|(?<=\\w)\\[[0-9a-f]{12,16}\\](?=::)"

/* The version in `libz.so.1.2.13` or `libc-2.31.so`. */
#define LIBRARY_VERSION "(?<=\\.so)(?:\\.\\d+)+$|-\\d+(?:\\.\\d+)+(?=\\.so)"

#define POOL_NAME "[unnamed]"

typedef struct
{
  const char *key; /* interned; NULL if the other side has no such module */
  gboolean rebuilt;
} ModuleMatch;

typedef struct
{
  const char *name;
  const char *module;
} Identity;

struct _SpFunctionMatcher
{
  GPtrArray *documents;
  ModuleMatch **modules; /* by document, and then by module */
  GRegex *build_marks;
  GStringChunk *strings;
  GHashTable *identities; /* Identity, of interned strings → number */
};

static guint
identity_hash (gconstpointer key)
{
  const Identity *identity = key;

  return g_direct_hash (identity->name) * 31 + g_direct_hash (identity->module);
}

static gboolean
identity_equal (gconstpointer a, gconstpointer b)
{
  return memcmp (a, b, sizeof (Identity)) == 0;
}

static const char *
intern_without (SpFunctionMatcher *self, const char *text, const GRegex *unwanted)
{
  g_autofree char *rest = g_regex_replace_literal (unwanted, text, -1, 0, "", 0, NULL);

  return g_string_chunk_insert_const (self->strings, rest != NULL && *rest != 0 ? rest : text);
}

static void
match_modules (SpFunctionMatcher *self, guint n_before)
{
  g_autoptr (GRegex) version = g_regex_new (LIBRARY_VERSION, 0, 0, NULL);
  GHashTable *keys[2], *build_ids[2];

  for (guint side = 0; side < 2; side++)
    {
      keys[side] = g_hash_table_new (NULL, NULL);
      build_ids[side] = g_hash_table_new (g_str_hash, g_str_equal);
    }

  for (guint i = 0; i < self->documents->len; i++)
    {
      guint n_modules = sp_document_get_n_modules (self->documents->pdata[i]);
      guint side = i >= n_before;

      self->modules[i] = g_new0 (ModuleMatch, n_modules);

      /* Skip module 0, which stands for no module. Its functions are matched together with those
       * whose module is missing from the other side.
       */
      for (guint id = 1; id < n_modules; id++)
        {
          const SpDocumentModule *module = sp_document_get_module (self->documents->pdata[i], id);

          self->modules[i][id].key = intern_without (self, module->name, version);
          g_hash_table_add (keys[side], (gpointer) self->modules[i][id].key);
          if (module->build_id != NULL)
            g_hash_table_insert (build_ids[side], (gpointer) module->build_id,
                                 (gpointer) module->name);
        }
    }

  for (guint i = 0; i < self->documents->len; i++)
    for (guint id = 1; id < sp_document_get_n_modules (self->documents->pdata[i]); id++)
      {
        guint side = i >= n_before;
        const SpDocumentModule *module = sp_document_get_module (self->documents->pdata[i], id);
        ModuleMatch *match = &self->modules[i][id];

        if (!g_hash_table_contains (keys[!side], match->key))
          match->key = NULL;
        match->rebuilt =
            module->build_id != NULL && g_hash_table_size (build_ids[!side]) > 0 &&
            g_strcmp0 (g_hash_table_lookup (build_ids[!side], module->build_id), module->name) != 0;
      }

  for (guint side = 0; side < 2; side++)
    {
      g_hash_table_unref (keys[side]);
      g_hash_table_unref (build_ids[side]);
    }
}

SpFunctionMatcher *
sp_function_matcher_new (GPtrArray *documents, guint n_before)
{
  SpFunctionMatcher *self = g_new0 (SpFunctionMatcher, 1);

  self->documents = g_ptr_array_ref (documents);
  self->modules = g_new0 (ModuleMatch *, documents->len);
  self->build_marks = g_regex_new (BUILD_MARKS, 0, 0, NULL);
  self->strings = g_string_chunk_new (16384);
  self->identities = g_hash_table_new_full (identity_hash, identity_equal, g_free, NULL);
  match_modules (self, n_before);
  return self;
}

void
sp_function_matcher_free (SpFunctionMatcher *self)
{
  for (guint i = 0; i < self->documents->len; i++)
    g_free (self->modules[i]);
  g_free (self->modules);
  g_ptr_array_unref (self->documents);
  g_regex_unref (self->build_marks);
  g_string_chunk_free (self->strings);
  g_hash_table_unref (self->identities);
  g_free (self);
}

static const char *
lasting_name (SpFunctionMatcher *self, const SpDocumentFunction *function, gboolean rebuilt)
{
  /* An unnamed function is known by its offset, which differs in another build. Pool them all, or
   * each would show as one function removed and another added.
   */
  if (function->unnamed && rebuilt)
    return g_string_chunk_insert_const (self->strings, POOL_NAME);

  if (strpbrk (function->name, ".[") != NULL || strstr (function->name, "::h") != NULL)
    return intern_without (self, function->name, self->build_marks);

  return g_string_chunk_insert_const (self->strings, function->name);
}

guint32
sp_function_matcher_identify (SpFunctionMatcher *self,
                              guint document,
                              guint32 function,
                              const char **name)
{
  const SpDocumentFunction *item =
      sp_document_get_function (self->documents->pdata[document], function);
  const ModuleMatch *module = &self->modules[document][item->module];
  Identity identity = { lasting_name (self, item, module->rebuilt), module->key };
  gpointer number;

  if (!g_hash_table_lookup_extended (self->identities, &identity, NULL, &number))
    {
      number = GUINT_TO_POINTER (g_hash_table_size (self->identities));
      g_hash_table_insert (self->identities, g_memdup2 (&identity, sizeof identity), number);
    }

  *name = identity.name;
  return GPOINTER_TO_UINT (number);
}
