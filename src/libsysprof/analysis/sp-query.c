/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "analysis/sp-query-private.h"

G_DEFINE_BOXED_TYPE (SpQuery, sp_query, sp_query_copy, sp_query_free)

static gboolean
takes_number (SpFilterKind kind)
{
  return kind <= SP_FILTER_KIND_THREAD;
}

static gboolean
takes_function (SpFilterKind kind)
{
  return kind >= SP_FILTER_KIND_FOCUS && kind <= SP_FILTER_KIND_HIDE;
}

static void
filter_clear (gpointer data)
{
  SpFilter *self = data;

  g_clear_pointer (&self->pattern, g_regex_unref);
  g_free (self->function);
  g_free (self->module);
  g_free (self->origin);
}

static const char *
filter_get_text (const SpFilter *self)
{
  if (self->pattern != NULL)
    return g_regex_get_pattern (self->pattern);

  return self->function != NULL ? self->function : self->module;
}

static gboolean
has_same_filter (const SpQuery *self, const SpFilter *filter)
{
  for (guint i = 0; i < self->filters->len; i++)
    {
      const SpFilter *known = sp_query_filter_at (self, i);

      if (known->kind == filter->kind && known->number == filter->number &&
          g_strcmp0 (filter_get_text (known), filter_get_text (filter)) == 0 &&
          g_strcmp0 (known->function, filter->function) == 0 &&
          g_strcmp0 (known->module, filter->module) == 0 &&
          g_strcmp0 (known->origin, filter->origin) == 0)
        return TRUE;
    }

  return FALSE;
}

/* Takes ownership of the members of @filter. */
static void
add_filter (SpQuery *self, SpFilter filter)
{
  if (has_same_filter (self, &filter))
    filter_clear (&filter);
  else
    g_array_append_val (self->filters, filter);
}

gboolean
sp_query_has_filter (const SpQuery *self, SpFilterKind kind)
{
  for (guint i = 0; i < self->filters->len; i++)
    if (sp_query_filter_at (self, i)->kind == kind)
      return TRUE;

  return FALSE;
}

/**
 * sp_query_new:
 *
 * Returns: (transfer full): a query for the whole default metric
 */
SpQuery *
sp_query_new (void)
{
  SpQuery *self = g_new0 (SpQuery, 1);

  self->from = G_MININT64;
  self->to = G_MAXINT64;
  self->inlines = TRUE;
  self->filters = g_array_new (FALSE, FALSE, sizeof (SpFilter));
  g_array_set_clear_func (self->filters, filter_clear);

  return self;
}

/**
 * sp_query_copy:
 * @self: (nullable): a query
 *
 * Returns: (transfer full): a copy, or a new query if @self is %NULL
 */
SpQuery *
sp_query_copy (const SpQuery *self)
{
  SpQuery *copy = sp_query_new ();

  if (self == NULL)
    return copy;

  copy->metric = g_strdup (self->metric);
  copy->from = self->from;
  copy->to = self->to;
  copy->collapse_recursion = self->collapse_recursion;
  copy->inlines = self->inlines;
  copy->own_code_only = self->own_code_only;

  for (guint i = 0; i < self->filters->len; i++)
    {
      SpFilter filter = *sp_query_filter_at (self, i);

      filter.pattern = filter.pattern != NULL ? g_regex_ref (filter.pattern) : NULL;
      filter.function = g_strdup (filter.function);
      filter.module = g_strdup (filter.module);
      filter.origin = g_strdup (filter.origin);
      g_array_append_val (copy->filters, filter);
    }

  return copy;
}

/**
 * sp_query_free:
 * @self: (nullable): a query
 *
 * Frees @self.
 */
void
sp_query_free (SpQuery *self)
{
  if (self == NULL)
    return;

  g_free (self->metric);
  g_array_unref (self->filters);
  g_free (self);
}

/**
 * sp_query_equal:
 * @self: (nullable): a query
 * @other: (nullable): another
 *
 * Returns: whether they ask the same. The order of filters does not count
 */
gboolean
sp_query_equal (const SpQuery *self, const SpQuery *other)
{
  g_autoptr (SpQuery) plain = sp_query_new ();

  self = self != NULL ? self : plain;
  other = other != NULL ? other : plain;

  for (guint i = 0; i < self->filters->len; i++)
    if (!has_same_filter (other, sp_query_filter_at (self, i)))
      return FALSE;

  return self->filters->len == other->filters->len &&
         g_strcmp0 (self->metric, other->metric) == 0 && self->from == other->from &&
         self->to == other->to && self->collapse_recursion == other->collapse_recursion &&
         self->inlines == other->inlines && self->own_code_only == other->own_code_only;
}

/**
 * sp_query_get_metric:
 * @self: a query
 *
 * Returns: (nullable): the name of the metric, or %NULL for the document's default
 */
const char *
sp_query_get_metric (const SpQuery *self)
{
  g_return_val_if_fail (self != NULL, NULL);

  return self->metric;
}

/**
 * sp_query_set_metric:
 * @self: a query
 * @metric: (nullable): the name of a metric, or %NULL for the document's default
 *
 * Chooses what to measure.
 */
void
sp_query_set_metric (SpQuery *self, const char *metric)
{
  char *copy;

  g_return_if_fail (self != NULL);

  copy = g_strdup (metric);
  g_free (self->metric);
  self->metric = copy;
}

/**
 * sp_query_get_time_range:
 * @self: a query
 * @from: (out) (optional): the start, or %G_MININT64
 * @to: (out) (optional): the end, or %G_MAXINT64
 *
 * Returns: whether either end is set
 */
gboolean
sp_query_get_time_range (const SpQuery *self, gint64 *from, gint64 *to)
{
  g_return_val_if_fail (self != NULL, FALSE);

  if (from != NULL)
    *from = self->from;
  if (to != NULL)
    *to = self->to;

  return self->from != G_MININT64 || self->to != G_MAXINT64;
}

/**
 * sp_query_set_time_range:
 * @self: a query
 * @from: nanoseconds since the document's start, or %G_MININT64
 * @to: the same, or %G_MAXINT64
 *
 * Keeps the rows with @from <= time < @to.
 */
void
sp_query_set_time_range (SpQuery *self, gint64 from, gint64 to)
{
  g_return_if_fail (self != NULL);

  self->from = from;
  self->to = to;
}

/**
 * sp_query_get_collapse_recursion:
 * @self: a query
 *
 * Returns: whether recursion is collapsed
 */
gboolean
sp_query_get_collapse_recursion (const SpQuery *self)
{
  g_return_val_if_fail (self != NULL, FALSE);

  return self->collapse_recursion;
}

/**
 * sp_query_set_collapse_recursion:
 * @self: a query
 * @collapse_recursion: off by default
 *
 * Folds a function, or a cycle of them, that repeats back to back. No function's self or total
 * weight changes.
 */
void
sp_query_set_collapse_recursion (SpQuery *self, gboolean collapse_recursion)
{
  g_return_if_fail (self != NULL);

  self->collapse_recursion = !!collapse_recursion;
}

/**
 * sp_query_get_inlines:
 * @self: a query
 *
 * Returns: whether inlined functions are shown
 */
gboolean
sp_query_get_inlines (const SpQuery *self)
{
  g_return_val_if_fail (self != NULL, TRUE);

  return self->inlines;
}

/**
 * sp_query_set_inlines:
 * @self: a query
 * @inlines: on by default
 *
 * Shows inlined functions, or charges them to the function that they were inlined into.
 */
void
sp_query_set_inlines (SpQuery *self, gboolean inlines)
{
  g_return_if_fail (self != NULL);

  self->inlines = !!inlines;
}

/**
 * sp_query_get_own_code_only:
 * @self: a query
 *
 * Returns: whether only the user's own code is shown
 */
gboolean
sp_query_get_own_code_only (const SpQuery *self)
{
  g_return_val_if_fail (self != NULL, FALSE);

  return self->own_code_only;
}

/**
 * sp_query_set_own_code_only:
 * @self: a query
 * @own_code_only: off by default
 *
 * Charges each function that fails sp_document_is_own_function() to the nearest caller that passes
 * it. A stack with no such function becomes `[other code]`. A label that begins a stack, such as
 * `[not sampled]`, stays. The total does not change.
 */
void
sp_query_set_own_code_only (SpQuery *self, gboolean own_code_only)
{
  g_return_if_fail (self != NULL);

  self->own_code_only = !!own_code_only;
}

/**
 * sp_query_add_number:
 * @self: a query
 * @kind: PID, TID, PROCESS or THREAD
 * @number: the id
 *
 * Adds a filter, unless the query has it.
 */
void
sp_query_add_number (SpQuery *self, SpFilterKind kind, gint64 number)
{
  g_return_if_fail (self != NULL);
  g_return_if_fail (takes_number (kind));

  add_filter (self, (SpFilter){ .kind = kind, .number = number });
}

/**
 * sp_query_add_pattern:
 * @self: a query
 * @kind: THREAD_NAME, MARK, FOCUS, IGNORE or HIDE
 * @pattern: a regular expression, which may match anywhere in a name
 * @error: set if @pattern is not valid
 *
 * Adds a filter, unless the query has it. A function matches by any of sp_list_name_forms(). A
 * pattern that is itself such a form, like `parse(char const*)`, is taken as plain text.
 *
 * Returns: whether @pattern is valid
 */
gboolean
sp_query_add_pattern (SpQuery *self, SpFilterKind kind, const char *pattern, GError **error)
{
  g_autoptr (GError) cause = NULL;
  GRegex *regex;

  g_return_val_if_fail (self != NULL, FALSE);
  g_return_val_if_fail (!takes_number (kind) && kind <= SP_FILTER_KIND_HIDE, FALSE);
  g_return_val_if_fail (pattern != NULL, FALSE);

  if (!g_utf8_validate (pattern, -1, NULL))
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                   "a regular expression is not valid UTF-8");
      return FALSE;
    }

  regex = g_regex_new (pattern, 0, 0, &cause);
  if (regex == NULL && takes_function (kind))
    regex = sp_filter_compile_name (pattern);

  if (regex == NULL)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                   "%s. Put a backslash before a character that stands for itself", cause->message);
      return FALSE;
    }

  add_filter (self, (SpFilter){ .kind = kind, .pattern = regex });
  return TRUE;
}

/**
 * sp_query_add_function:
 * @self: a query
 * @kind: FOCUS, IGNORE or HIDE
 * @document: a document
 * @function: one of its functions
 *
 * Adds a filter for exactly one function, unless the query has it. In other documents it matches
 * by name and module.
 */
void
sp_query_add_function (SpQuery *self, SpFilterKind kind, SpDocument *document, guint32 function)
{
  SpFilter filter = { .kind = kind };

  g_return_if_fail (self != NULL);
  g_return_if_fail (takes_function (kind));
  g_return_if_fail (function < sp_document_get_n_functions (document));

  sp_filter_set_function (&filter, document, function);
  add_filter (self, filter);
}

/**
 * sp_query_add_module:
 * @self: a query
 * @kind: FOCUS, IGNORE or HIDE
 * @document: a document
 * @module: one of its modules
 *
 * Adds a filter for the functions of one module, unless the query has it. In other documents it
 * matches by name.
 */
void
sp_query_add_module (SpQuery *self, SpFilterKind kind, SpDocument *document, guint32 module)
{
  SpFilter filter = { .kind = kind };

  g_return_if_fail (self != NULL);
  g_return_if_fail (takes_function (kind));
  g_return_if_fail (module < sp_document_get_n_modules (document));

  sp_filter_set_module (&filter, document, module);
  add_filter (self, filter);
}

/**
 * sp_query_get_n_filters:
 * @self: a query
 *
 * Returns: the number of filters, which keep the order in which they were added
 */
guint
sp_query_get_n_filters (const SpQuery *self)
{
  g_return_val_if_fail (self != NULL, 0);

  return self->filters->len;
}

/**
 * sp_query_get_filter_kind:
 * @self: a query
 * @position: of a filter
 *
 * Returns: its kind
 */
SpFilterKind
sp_query_get_filter_kind (const SpQuery *self, guint position)
{
  g_return_val_if_fail (position < sp_query_get_n_filters (self), 0);

  return sp_query_filter_at (self, position)->kind;
}

/**
 * sp_query_get_filter_number:
 * @self: a query
 * @position: of a filter
 *
 * Returns: its number, or 0 if it has none
 */
gint64
sp_query_get_filter_number (const SpQuery *self, guint position)
{
  g_return_val_if_fail (position < sp_query_get_n_filters (self), 0);

  return sp_query_filter_at (self, position)->number;
}

/**
 * sp_query_get_filter_text:
 * @self: a query
 * @position: of a filter
 *
 * Returns: (nullable): its pattern, or the name of its function or module; %NULL for a number
 */
const char *
sp_query_get_filter_text (const SpQuery *self, guint position)
{
  g_return_val_if_fail (position < sp_query_get_n_filters (self), NULL);

  return filter_get_text (sp_query_filter_at (self, position));
}

/**
 * sp_query_remove_filter:
 * @self: a query
 * @position: of a filter
 *
 * Removes one filter.
 */
void
sp_query_remove_filter (SpQuery *self, guint position)
{
  g_return_if_fail (position < sp_query_get_n_filters (self));

  g_array_remove_index (self->filters, position);
}

/**
 * sp_query_remove_filters:
 * @self: a query
 * @kind: a kind of filter
 *
 * Removes every filter of a kind.
 */
void
sp_query_remove_filters (SpQuery *self, SpFilterKind kind)
{
  for (guint i = sp_query_get_n_filters (self); i-- > 0;)
    if (sp_query_filter_at (self, i)->kind == kind)
      g_array_remove_index (self->filters, i);
}
