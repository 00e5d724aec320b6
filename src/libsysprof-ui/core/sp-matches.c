/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "core/sp-matches-private.h"

struct _SpMatches
{
  GRegex *regex;
  GError *error;
  GArray *functions; /* guint32 */
  guint8 *found;     /* indexed by function id */
  guint n_found;
};

static GRegex *
compile (const char *search, GError **error)
{
  gsize length = strlen (search);
  g_autofree char *pattern = NULL;

  if (length > 2 && search[0] == '/' && search[length - 1] == '/')
    pattern = g_strndup (search + 1, length - 2);
  else
    pattern = g_regex_escape_string (search, -1);

  return g_regex_new (pattern, G_REGEX_CASELESS, 0, error);
}

SpMatches *
sp_matches_new (SpDocument *document, const char *search, GCancellable *cancellable)
{
  SpMatches *self;

  if (search[0] == '\0')
    return NULL;

  self = g_atomic_rc_box_new0 (SpMatches);
  self->regex = compile (search, &self->error);
  self->functions = g_array_new (FALSE, FALSE, sizeof (guint32));
  self->n_found = sp_document_get_n_functions (document);
  self->found = g_new0 (guint8, self->n_found);

  for (guint32 i = 0; i < self->n_found && !g_cancellable_is_cancelled (cancellable); i++)
    {
      g_auto (GStrv) forms = sp_list_name_forms (sp_document_get_function (document, i)->name);

      for (guint j = 0; forms[j] != NULL && !self->found[i]; j++)
        self->found[i] = sp_matches_has_text (self, forms[j]);
      if (self->found[i])
        g_array_append_val (self->functions, i);
    }

  return self;
}

SpMatches *
sp_matches_ref (SpMatches *self)
{
  return self != NULL ? g_atomic_rc_box_acquire (self) : NULL;
}

static void
clear (gpointer data)
{
  SpMatches *self = data;

  g_clear_pointer (&self->regex, g_regex_unref);
  g_clear_error (&self->error);
  g_array_unref (self->functions);
  g_free (self->found);
}

void
sp_matches_unref (SpMatches *self)
{
  if (self != NULL)
    g_atomic_rc_box_release_full (self, clear);
}

gboolean
sp_matches_has_function (const SpMatches *self, guint function)
{
  return self == NULL || (function < self->n_found && self->found[function]);
}

gboolean
sp_matches_has_text (const SpMatches *self, const char *text)
{
  return self == NULL || (self->regex != NULL && g_regex_match (self->regex, text, 0, NULL));
}

gint64
sp_matches_sum (const SpMatches *self, SpCallgraph *callgraph)
{
  if (self->functions->len == 0)
    return 0;

  return sp_callgraph_sum_functions (callgraph, &g_array_index (self->functions, guint32, 0),
                                     self->functions->len);
}

const char *
sp_matches_get_problem (const SpMatches *self)
{
  return self != NULL && self->error != NULL ? self->error->message : NULL;
}
