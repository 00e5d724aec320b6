/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/sp-view-state-private.h"
#include "core/sp-worker-private.h"

#define MAX_HISTORY 200

struct _SpViewState
{
  GObject parent_instance;

  SpDocument *document;
  SpDocument *baseline;
  char *baseline_name;
  GPtrArray *more_runs[2]; /* of SpDocument, by SpDiffSide; or NULL */
  SpSymbolOptions *symbol_options;
  SpCallgraph *callgraph;
  SpVerdict *verdict;
  guint function;
  gssize wait;

  /* Set between sp_view_state_set_document() and the document's first callgraph. */
  SpDocument *next_document;
  SpQuery *next_query;
  gboolean has_chosen_query; /* otherwise the verdict chooses the metric */

  GPtrArray *history; /* of SpQuery; never empty */
  guint step;

  char *search;
  SpMatches *matches;

  SpWorker query_worker;
  SpWorker search_worker;
  guint n_holds;
};

enum
{
  CHANGED,
  SHOW_PAGE,
  OPEN_SOURCE,
  CHOOSE_BASELINE,
  NOTICE,
  N_SIGNALS
};
enum
{
  PROP_BUSY = 1,
  N_PROPS
};

static guint signals[N_SIGNALS];
static GParamSpec *properties[N_PROPS];

G_DEFINE_FINAL_TYPE (SpViewState, sp_view_state, G_TYPE_OBJECT)

typedef struct
{
  SpDocument *document;
  SpQuery *query; /* NULL to search only */
  char *search;   /* NULL to query only */
  gboolean follows_verdict;

  SpVerdict *verdict;
  SpCallgraph *callgraph;
  SpMatches *matches;
  GError *error;
} Request;

static Request *
request_new (SpDocument *document, const SpQuery *query, const char *search)
{
  Request *request = g_new0 (Request, 1);

  request->document = g_object_ref (document);
  request->query = query != NULL ? sp_query_copy (query) : NULL;
  request->search = g_strdup (search);

  return request;
}

static void
request_free (gpointer data)
{
  Request *request = data;

  g_object_unref (request->document);
  g_clear_pointer (&request->query, sp_query_free);
  g_clear_object (&request->verdict);
  g_clear_object (&request->callgraph);
  sp_matches_unref (request->matches);
  g_clear_error (&request->error);
  g_free (request->search);
  g_free (request);
}

static void
answer (gpointer data, GCancellable *cancellable)
{
  Request *request = data;

  if (request->query != NULL)
    request->callgraph =
        sp_callgraph_new (request->document, request->query, cancellable, &request->error);
  if (request->search != NULL)
    request->matches = sp_matches_new (request->document, request->search, cancellable);
}

static void
emit_changed (SpViewState *self, SpChange changes)
{
  g_signal_emit (self, signals[CHANGED], 0, changes);
}

static void
take_matches (SpViewState *self, SpMatches *matches)
{
  sp_matches_unref (self->matches);
  self->matches = matches;
}

static void
take_callgraph (SpViewState *self, SpCallgraph *callgraph)
{
  sp_worker_discard (self->callgraph, g_object_unref);
  self->callgraph = callgraph;
}

static void
search_done (gpointer owner, gpointer data)
{
  Request *request = data;

  take_matches (owner, g_steal_pointer (&request->matches));
  emit_changed (owner, SP_CHANGE_SEARCH);
}

static void
start_search (SpViewState *self)
{
  if (self->document != NULL)
    sp_worker_start (&self->search_worker, self, answer, search_done, self,
                     request_new (self->document, NULL, self->search), request_free);
}

static void
drop_later_steps (SpViewState *self)
{
  g_ptr_array_set_size (self->history, self->step + 1);
}

static void
replace_step (SpViewState *self, const SpQuery *query)
{
  SpQuery *copy = sp_query_copy (query);

  sp_query_free (self->history->pdata[self->step]);
  self->history->pdata[self->step] = copy;
}

static void
query_done (gpointer owner, gpointer data)
{
  SpViewState *self = owner;
  Request *request = data;

  if (request->callgraph != NULL)
    {
      take_callgraph (self, g_steal_pointer (&request->callgraph));
      emit_changed (self, SP_CHANGE_CALLGRAPH);
      return;
    }

  /* The query failed. Go back to that of the current callgraph, so that the filter bar does not
   * show a filter that is not applied.
   */
  drop_later_steps (self);
  if (self->step > 0 && sp_query_equal (self->history->pdata[self->step - 1],
                                        sp_callgraph_get_query (self->callgraph)))
    g_ptr_array_set_size (self->history, self->step--);
  else
    replace_step (self, sp_callgraph_get_query (self->callgraph));

  emit_changed (self, SP_CHANGE_QUERY);
  sp_view_state_notice (self, request->error->message);
}

static void
start_query (SpViewState *self)
{
  sp_worker_start (&self->query_worker, self, answer, query_done, self,
                   request_new (self->document, sp_view_state_get_query (self), NULL),
                   request_free);
  emit_changed (self, SP_CHANGE_QUERY);
}

/* Takes ownership of @document, @callgraph and @matches, which are NULL if there is no document. */
static void
begin_document (SpViewState *self, SpDocument *document, SpCallgraph *callgraph, SpMatches *matches)
{
  sp_worker_cancel (&self->search_worker);
  sp_worker_discard (self->document, g_object_unref);
  self->document = document;
  take_callgraph (self, callgraph);
  take_matches (self, matches);

  self->function = SP_NO_ID;
  self->wait = -1;
  self->step = 0;
  drop_later_steps (self);
  replace_step (self, self->next_query);

  emit_changed (self, SP_CHANGE_ALL);
}

/* The initial query: no filters, and the subject of @verdict (nullable), or else the first metric
 * that has something to show.
 */
static SpQuery *
first_query_new (SpDocument *document, SpVerdict *verdict)
{
  const SpDocumentMetric *metric =
      verdict != NULL ? sp_document_lookup_metric (document, sp_verdict_get_subject (verdict), NULL)
                      : NULL;
  SpQuery *query = sp_query_new ();

  for (guint i = 0; document != NULL && i < sp_document_get_n_metrics (document) &&
                    (metric == NULL || metric->n_rows == 0);
       i++)
    metric = sp_document_get_metric (document, i);

  if (metric != NULL && metric->n_rows > 0 && metric != sp_document_get_metric (document, 0))
    sp_query_set_metric (query, metric->name);

  return query;
}

static void
open_document (gpointer data, GCancellable *cancellable)
{
  Request *request = data;

  request->verdict = sp_verdict_new (request->document);
  if (request->follows_verdict)
    {
      sp_query_free (request->query);
      request->query = first_query_new (request->document, request->verdict);
    }

  answer (request, cancellable);
}

static void
document_done (gpointer owner, gpointer data)
{
  SpViewState *self = owner;
  Request *request = data;
  g_autoptr (SpQuery) whole = first_query_new (request->document, request->verdict);

  if (request->callgraph != NULL)
    {
      sp_query_free (self->next_query);
      self->next_query = g_steal_pointer (&request->query);
      g_set_object (&self->verdict, request->verdict);
      begin_document (self, g_steal_pointer (&self->next_document),
                      g_steal_pointer (&request->callgraph), g_steal_pointer (&request->matches));
      if (!g_str_equal (request->search, self->search))
        start_search (self);
      return;
    }

  if (sp_query_equal (request->query, whole))
    sp_view_state_set_document (self, NULL);
  else
    sp_view_state_set_next_query (self, whole);
  sp_view_state_notice (self, request->error->message);
}

static void
start_document (SpViewState *self)
{
  Request *request = request_new (self->next_document, self->next_query, self->search);

  request->follows_verdict = !self->has_chosen_query;
  sp_worker_start (&self->query_worker, self, open_document, document_done, self, request,
                   request_free);
}

SpViewState *
sp_view_state_new (void)
{
  return g_object_new (SP_TYPE_VIEW_STATE, NULL);
}

static void
drop_more_runs (SpViewState *self, SpDiffSide side)
{
  sp_worker_discard (g_steal_pointer (&self->more_runs[side]), (GDestroyNotify) g_ptr_array_unref);
}

void
sp_view_state_set_document (SpViewState *self, SpDocument *document)
{
  drop_more_runs (self, SP_DIFF_SIDE_AFTER);
  g_set_object (&self->next_document, document);
  sp_query_free (self->next_query);
  self->next_query = first_query_new (document, NULL);
  self->has_chosen_query = FALSE;

  if (document != NULL)
    {
      start_document (self);
    }
  else
    {
      sp_worker_cancel (&self->query_worker);
      g_clear_object (&self->verdict);
      begin_document (self, NULL, NULL, NULL);
    }
}

SpDocument *
sp_view_state_get_document (SpViewState *self)
{
  return self->document;
}

SpDocument *
sp_view_state_get_next_document (SpViewState *self)
{
  return self->next_document != NULL ? self->next_document : self->document;
}

const SpQuery *
sp_view_state_get_next_query (SpViewState *self)
{
  return self->next_document != NULL ? self->next_query : sp_view_state_get_query (self);
}

void
sp_view_state_set_next_query (SpViewState *self, const SpQuery *query)
{
  SpQuery *copy;

  if (self->next_document == NULL)
    {
      sp_view_state_set_query (self, query);
      return;
    }

  copy = sp_query_copy (query);
  sp_query_free (self->next_query);
  self->next_query = copy;
  self->has_chosen_query = TRUE;
  start_document (self);
}

void
sp_view_state_set_baseline (SpViewState *self, SpDocument *baseline, const char *name)
{
  g_autofree char *old_name = self->baseline_name;

  self->baseline_name =
      baseline == NULL ? NULL : g_utf8_make_valid (name != NULL ? name : _("Baseline"), -1);
  g_set_object (&self->baseline, baseline);
  drop_more_runs (self, SP_DIFF_SIDE_BEFORE);
  emit_changed (self, SP_CHANGE_BASELINE);
}

void
sp_view_state_add_runs (SpViewState *self, SpDiffSide side, SpDocument *document)
{
  if (self->more_runs[side] == NULL)
    self->more_runs[side] = g_ptr_array_new_with_free_func (g_object_unref);
  g_ptr_array_add (self->more_runs[side], g_object_ref (document));
  emit_changed (self, SP_CHANGE_BASELINE);
}

GPtrArray *
sp_view_state_list_more_runs (SpViewState *self, SpDiffSide side)
{
  GPtrArray *documents = g_ptr_array_new_with_free_func (g_object_unref);

  for (guint i = 0; self->more_runs[side] != NULL && i < self->more_runs[side]->len; i++)
    g_ptr_array_add (documents, g_object_ref (self->more_runs[side]->pdata[i]));
  return documents;
}

const char *
sp_view_state_get_baseline_name (SpViewState *self)
{
  return self->baseline_name;
}

SpDocument *
sp_view_state_get_baseline (SpViewState *self)
{
  return self->baseline;
}

void
sp_view_state_set_symbol_options (SpViewState *self, SpSymbolOptions *options)
{
  g_set_object (&self->symbol_options, options);
}

SpSymbolOptions *
sp_view_state_get_symbol_options (SpViewState *self)
{
  return self->symbol_options;
}

SpCallgraph *
sp_view_state_get_callgraph (SpViewState *self)
{
  return self->callgraph;
}

SpVerdict *
sp_view_state_get_verdict (SpViewState *self)
{
  return self->verdict;
}

const SpQuery *
sp_view_state_get_query (SpViewState *self)
{
  return self->history->pdata[self->step];
}

/* Queries are refused while a new document is loading. The views still show the old one, and its
 * ids would mean something else in the new one.
 */
static gboolean
takes_queries (SpViewState *self)
{
  return self->document != NULL && self->next_document == NULL;
}

void
sp_view_state_set_query (SpViewState *self, const SpQuery *query)
{
  SpQuery *copy;

  if (!takes_queries (self) || sp_query_equal (query, sp_view_state_get_query (self)))
    return;

  copy = sp_query_copy (query);
  drop_later_steps (self);
  if (self->history->len == MAX_HISTORY)
    g_ptr_array_remove_index (self->history, 0);
  self->step = self->history->len;
  g_ptr_array_add (self->history, copy);
  start_query (self);
}

void
sp_view_state_amend_query (SpViewState *self, const SpQuery *query)
{
  if (!takes_queries (self) || sp_query_equal (query, sp_view_state_get_query (self)))
    return;

  replace_step (self, query);
  start_query (self);
}

void
sp_view_state_set_time_range (SpViewState *self, gint64 from, gint64 to)
{
  g_autoptr (SpQuery) query = sp_query_copy (sp_view_state_get_query (self));

  sp_query_set_time_range (query, from, to);
  sp_view_state_set_query (self, query);
}

gboolean
sp_view_state_can_go (SpViewState *self, int steps)
{
  return takes_queries (self) && self->step + steps < self->history->len;
}

void
sp_view_state_go (SpViewState *self, int steps)
{
  if (!sp_view_state_can_go (self, steps))
    return;

  self->step += steps;
  start_query (self);
}

guint
sp_view_state_get_function (SpViewState *self)
{
  return self->function;
}

static gboolean
is_function (SpViewState *self, guint function)
{
  return self->document != NULL && function < sp_document_get_n_functions (self->document);
}

void
sp_view_state_set_function (SpViewState *self, guint function)
{
  if (!is_function (self, function))
    function = SP_NO_ID;
  if (function == self->function)
    return;

  self->function = function;
  emit_changed (self, SP_CHANGE_FUNCTION);
}

gssize
sp_view_state_get_wait (SpViewState *self)
{
  return self->wait;
}

void
sp_view_state_set_wait (SpViewState *self, gssize wait)
{
  if (wait < 0 && self->wait < 0)
    return;

  self->wait = wait;
  emit_changed (self, SP_CHANGE_WAIT);
}

void
sp_view_state_filter_function (SpViewState *self, SpFilterKind kind, guint function)
{
  g_autoptr (SpQuery) query = sp_query_copy (sp_view_state_get_query (self));

  if (!is_function (self, function))
    return;

  if (kind == SP_FILTER_KIND_FOCUS)
    sp_view_state_set_function (self, function);
  else if (function == self->function)
    sp_view_state_set_function (self, SP_NO_ID);

  sp_query_add_function (query, kind, self->document, function);
  sp_view_state_set_query (self, query);
}

void
sp_view_state_set_search (SpViewState *self, const char *text)
{
  if (g_str_equal (text, self->search))
    return;

  g_free (self->search);
  self->search = g_strdup (text);
  start_search (self);
}

SpMatches *
sp_view_state_get_matches (SpViewState *self)
{
  return self->matches;
}

void
sp_view_state_hold (SpViewState *self)
{
  if (self->n_holds++ == 0)
    g_object_notify_by_pspec (G_OBJECT (self), properties[PROP_BUSY]);
}

void
sp_view_state_release (SpViewState *self)
{
  if (--self->n_holds == 0)
    g_object_notify_by_pspec (G_OBJECT (self), properties[PROP_BUSY]);
}

gboolean
sp_view_state_get_busy (SpViewState *self)
{
  return self->n_holds > 0;
}

void
sp_view_state_show_page (SpViewState *self, const char *name)
{
  g_signal_emit (self, signals[SHOW_PAGE], 0, name);
}

void
sp_view_state_open_source (SpViewState *self, const char *path, guint line)
{
  g_signal_emit (self, signals[OPEN_SOURCE], 0, path, line);
}

void
sp_view_state_choose_baseline (SpViewState *self)
{
  g_signal_emit (self, signals[CHOOSE_BASELINE], 0);
}

void
sp_view_state_notice (SpViewState *self, const char *text)
{
  g_signal_emit (self, signals[NOTICE], 0, text);
}

void
sp_view_state_copy (SpViewState *self, const char *text)
{
  gdk_clipboard_set_text (gdk_display_get_clipboard (gdk_display_get_default ()), text);
  sp_view_state_notice (self, _("Copied"));
}

/* Running jobs hold a reference to the state, so the view calls g_object_run_dispose() to cancel
 * them.
 */
static void
sp_view_state_dispose (GObject *object)
{
  SpViewState *self = SP_VIEW_STATE (object);

  sp_worker_cancel (&self->query_worker);
  sp_worker_cancel (&self->search_worker);

  G_OBJECT_CLASS (sp_view_state_parent_class)->dispose (object);
}

static void
sp_view_state_finalize (GObject *object)
{
  SpViewState *self = SP_VIEW_STATE (object);

  sp_worker_discard (self->callgraph, g_object_unref);
  sp_worker_discard (self->document, g_object_unref);
  sp_worker_discard (self->baseline, g_object_unref);
  drop_more_runs (self, SP_DIFF_SIDE_BEFORE);
  drop_more_runs (self, SP_DIFF_SIDE_AFTER);
  sp_worker_discard (self->next_document, g_object_unref);
  g_clear_object (&self->verdict);
  sp_query_free (self->next_query);
  g_ptr_array_unref (self->history);
  sp_matches_unref (self->matches);
  g_free (self->search);
  g_free (self->baseline_name);
  g_clear_object (&self->symbol_options);

  G_OBJECT_CLASS (sp_view_state_parent_class)->finalize (object);
}

static void
sp_view_state_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  g_value_set_boolean (value, sp_view_state_get_busy (SP_VIEW_STATE (object)));
}

static void
sp_view_state_class_init (SpViewStateClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GType type = G_TYPE_FROM_CLASS (klass);

  object_class->dispose = sp_view_state_dispose;
  object_class->finalize = sp_view_state_finalize;
  object_class->get_property = sp_view_state_get_property;

  properties[PROP_BUSY] =
      g_param_spec_boolean ("busy", NULL, NULL, FALSE, G_PARAM_READABLE | G_PARAM_STATIC_STRINGS);
  g_object_class_install_properties (object_class, N_PROPS, properties);

  signals[CHANGED] = g_signal_new ("changed", type, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                   G_TYPE_NONE, 1, G_TYPE_UINT);
  signals[SHOW_PAGE] = g_signal_new ("show-page", type, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                     G_TYPE_NONE, 1, G_TYPE_STRING);
  signals[OPEN_SOURCE] = g_signal_new ("open-source", type, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                       G_TYPE_NONE, 2, G_TYPE_STRING, G_TYPE_UINT);
  signals[CHOOSE_BASELINE] = g_signal_new ("choose-baseline", type, G_SIGNAL_RUN_LAST, 0, NULL,
                                           NULL, NULL, G_TYPE_NONE, 0);
  signals[NOTICE] = g_signal_new ("notice", type, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                  G_TYPE_NONE, 1, G_TYPE_STRING);
}

static void
sp_view_state_init (SpViewState *self)
{
  self->function = SP_NO_ID;
  self->wait = -1;
  self->search = g_strdup ("");
  self->next_query = sp_query_new ();
  self->history = g_ptr_array_new_with_free_func ((GDestroyNotify) sp_query_free);
  g_ptr_array_add (self->history, sp_query_new ());
}
