/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Which functions and names a filter of a query matches. */

#include "analysis/sp-query-private.h"
#include "analysis/sp-short-name.h"

static char *
describe_origin (const SpDocumentModule *module, const SpDocumentFunction *function)
{
  return g_strjoin ("\n", module->path, module->build_id != NULL ? module->build_id : "",
                    function != NULL ? function->file : NULL, NULL);
}

static gboolean
has_names (const SpFilter *self, const SpDocumentModule *module, const SpDocumentFunction *function)
{
  return (self->function == NULL || g_str_equal (self->function, function->name)) &&
         g_str_equal (self->module, module->name);
}

void
sp_filter_set_function (SpFilter *self, SpDocument *document, guint32 function)
{
  const SpDocumentFunction *chosen = sp_document_get_function (document, function);
  const SpDocumentModule *module = sp_document_get_module (document, chosen->module);

  self->function = g_strdup (chosen->name);
  self->module = g_strdup (module->name);

  for (guint i = 0; i < sp_document_get_n_functions (document) && self->origin == NULL; i++)
    {
      const SpDocumentFunction *other = sp_document_get_function (document, i);

      if (i != function &&
          has_names (self, sp_document_get_module (document, other->module), other))
        self->origin = describe_origin (module, chosen);
    }
}

void
sp_filter_set_module (SpFilter *self, SpDocument *document, guint32 module)
{
  const SpDocumentModule *chosen = sp_document_get_module (document, module);

  self->module = g_strdup (chosen->name);

  for (guint i = 0; i < sp_document_get_n_modules (document) && self->origin == NULL; i++)
    if (i != module && g_str_equal (chosen->name, sp_document_get_module (document, i)->name))
      self->origin = describe_origin (chosen, NULL);
}

GRegex *
sp_filter_compile_name (const char *text)
{
  g_autofree char *bare = sp_shorten_name (text, SP_SHORTENING_BARE);
  g_autofree char *escaped = g_regex_escape_string (text, -1);
  gboolean is_go_method = strstr (text, "(*") != NULL && strstr (text, ").") != NULL;

  /* Only a name whose brackets pair up can be shortened. */
  if (g_str_equal (bare, text) && !is_go_method && !g_str_has_suffix (text, "operator[]"))
    return NULL;

  return g_regex_new (escaped, 0, 0, NULL);
}

gboolean
sp_filter_match_text (const SpFilter *self, const char *text, guint8 *matches, GError **error)
{
  g_autoptr (GError) cause = NULL;

  if (!*matches && g_regex_match_full (self->pattern, text, -1, 0, 0, NULL, &cause))
    *matches = TRUE;

  if (cause != NULL)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                 "cannot match \"%s\": it takes too much backtracking. Use a simpler expression",
                 g_regex_get_pattern (self->pattern));

  return cause == NULL;
}

/* Whether @pattern is the name of a function, as copied from a report. As a regular expression,
 * `f(int)` would not match that function, and `[kernel]` would match nearly all others.
 */
static gboolean
is_copied_name (SpDocument *document, const char *pattern)
{
  if (strpbrk (pattern, "([{*+$") == NULL || *pattern == '^')
    return FALSE;

  for (guint i = 0; i < sp_document_get_n_functions (document); i++)
    {
      g_auto (GStrv) forms = sp_list_name_forms (sp_document_get_function (document, i)->name);

      if (g_strv_contains ((const char *const *) forms, pattern))
        return TRUE;
    }

  return FALSE;
}

static gboolean
match_pattern (const SpFilter *self, SpDocument *document, guint8 *matches, GError **error)
{
  const char *pattern = g_regex_get_pattern (self->pattern);
  gboolean is_text = is_copied_name (document, pattern);

  /* `^(?!app::)` would find the functions of `app` too, in the forms that leave that scope out. */
  gboolean is_negative = strstr (pattern, "(?!") != NULL || strstr (pattern, "(?<!") != NULL;

  for (guint i = 0; i < sp_document_get_n_functions (document); i++)
    {
      g_auto (GStrv) forms = sp_list_name_forms (sp_document_get_function (document, i)->name);

      for (guint j = 0; forms[j] != NULL && (j == 0 || !is_negative); j++)
        if (is_text)
          matches[i] |= strstr (forms[j], pattern) != NULL;
        else if (!sp_filter_match_text (self, forms[j], &matches[i], error))
          return FALSE;
    }

  return TRUE;
}

gboolean
sp_filter_match_functions (const SpFilter *self,
                           SpDocument *document,
                           guint8 *matches,
                           GError **error)
{
  if (self->pattern != NULL)
    return match_pattern (self, document, matches, error);

  for (guint i = 0; i < sp_document_get_n_functions (document); i++)
    {
      const SpDocumentFunction *function = sp_document_get_function (document, i);
      const SpDocumentModule *module = sp_document_get_module (document, function->module);
      g_autofree char *origin = NULL;

      if (!has_names (self, module, function))
        continue;

      if (self->origin != NULL)
        origin = describe_origin (module, self->function != NULL ? function : NULL);
      matches[i] |= g_strcmp0 (origin, self->origin) == 0;
    }

  return TRUE;
}
