/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Finds the functions that a user means by a name. */

#include "analysis/sp-callgraph-private.h"
#include "analysis/sp-short-name.h"

typedef enum
{
  MATCH_EXACT,
  MATCH_SHORTENED,
  MATCH_UNSCOPED,
  MATCH_CUT,
  MATCH_NONE,
} Match;

/* Whether @name is @form without its outer scopes, or in Go without part of its package's path. */
static gboolean
is_unscoped (const char *form, const char *name)
{
  gssize scope = (gssize) strlen (form) - (gssize) strlen (name);

  if (scope < 2 || !g_str_has_suffix (form, name))
    return FALSE;

  /* The name of a script's function may end in its file, which is no scope. */
  return g_str_has_prefix (form + scope - 2, "::") ||
         (strchr ("./", form[scope - 1]) != NULL && strpbrk (form, ": ") == NULL);
}

/* Whether @name is @form with `…` for its middle, as a narrow table shows it. */
static gboolean
is_cut (const char *form, const char *name)
{
  const char *gap = strstr (name, "…");

  return gap != NULL && gap > name && strncmp (form, name, gap - name) == 0 &&
         g_str_has_suffix (form + (gap - name), gap + strlen ("…"));
}

static Match
match_name (const char *full, const char *name)
{
  g_auto (GStrv) forms = sp_list_name_forms (full);
  Match match = MATCH_NONE;

  for (guint i = 0; forms[i] != NULL; i++)
    if (g_str_equal (forms[i], name))
      return i == 0 ? MATCH_EXACT : MATCH_SHORTENED;
    else if (is_unscoped (forms[i], name))
      match = MATCH_UNSCOPED;
    else if (forms[i + 1] == NULL && is_cut (forms[i], name))
      match = MIN (match, MATCH_CUT);

  return match;
}

/* How @name matches the function that the closure @full is directly written in. */
static Match
match_host (const char *full, const char *name)
{
  g_auto (GStrv) hosts = sp_list_closure_hosts (full);

  return hosts[0] != NULL ? match_name (hosts[g_strv_length (hosts) - 1], name) : MATCH_NONE;
}

static int
compare_totals (gconstpointer a, gconstpointer b, gpointer self)
{
  gint64 left = sp_callgraph_lookup_cost (self, SP_COST_KIND_FUNCTION, *(const guint32 *) a)->total;
  gint64 right =
      sp_callgraph_lookup_cost (self, SP_COST_KIND_FUNCTION, *(const guint32 *) b)->total;

  return (left < right) - (left > right);
}

static GArray *
find (SpCallgraph *self, const char *name, gboolean with_closures)
{
  const GArray *table = self->tables[SP_COST_KIND_FUNCTION].costs;
  const SpCost *costs = (const SpCost *) table->data;
  g_autofree Match *matches = g_new (Match, table->len);
  g_autofree Match *host_matches = g_new (Match, table->len);
  GArray *found = g_array_new (FALSE, FALSE, sizeof (guint32));
  Match best = MATCH_CUT;
  gint64 heaviest = 0;
  guint n_functions;

  for (guint i = 0; i < table->len; i++)
    {
      const char *full = sp_document_function_at (self->document, costs[i].id)->name;

      matches[i] = match_name (full, name);
      host_matches[i] = with_closures ? match_host (full, name) : MATCH_NONE;

      /* A host's name is known only in its bare form, so it must not beat a real function. */
      host_matches[i] = MAX (host_matches[i], MATCH_SHORTENED);
      best = MIN (best, MIN (matches[i], host_matches[i]));
    }

  for (guint i = 0; i < table->len; i++)
    if (matches[i] == best)
      {
        g_array_append_val (found, costs[i].id);
        heaviest = MAX (heaviest, costs[i].total);
      }

  n_functions = found->len;
  for (guint i = 0; i < table->len; i++)
    if (matches[i] != best && host_matches[i] <= MAX (best, MATCH_SHORTENED) &&
        costs[i].total > heaviest)
      g_array_append_val (found, costs[i].id);

  if (found->len > n_functions)
    g_array_sort_with_data (found, compare_totals, self);
  return found;
}

/**
 * sp_callgraph_find_functions:
 * @self: a callgraph
 * @name: what a user typed
 *
 * Finds the functions with weight that have that very name, or else have it once shortened by
 * sp_shorten_name(), or else without some of their scopes too, or else with `…` for its middle.
 *
 * Returns: (transfer full) (element-type guint32): the functions, the heaviest first; maybe none
 */
GArray *
sp_callgraph_find_functions (SpCallgraph *self, const char *name)
{
  g_return_val_if_fail (SP_IS_CALLGRAPH (self), NULL);
  g_return_val_if_fail (name != NULL, NULL);

  return find (self, name, FALSE);
}

/**
 * sp_callgraph_find_functions_and_closures:
 * @self: a callgraph
 * @name: what a user typed
 *
 * Finds what to annotate for @name. That is what sp_callgraph_find_functions() gives, and each
 * closure in such a function that has more weight than the function. Such a closure ran without it
 * on the stack: on another thread, as a future, or after a tail call at the end of an iterator
 * chain.
 *
 * Returns: (transfer full) (element-type guint32): the functions, the heaviest first; maybe none
 */
GArray *
sp_callgraph_find_functions_and_closures (SpCallgraph *self, const char *name)
{
  g_return_val_if_fail (SP_IS_CALLGRAPH (self), NULL);
  g_return_val_if_fail (name != NULL, NULL);

  return find (self, name, TRUE);
}
