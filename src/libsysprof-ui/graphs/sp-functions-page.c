/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n-lib.h>

#include "bars/sp-status-bar-private.h"
#include "core/sp-format-private.h"
#include "core/sp-palette-private.h"
#include "core/sp-waiting-private.h"
#include "core/sp-worker-private.h"
#include "graphs/sp-graph-pages-private.h"
#include "graphs/sp-neighbours-private.h"
#include "sp-compat-private.h"
#include "table/sp-table-private.h"

#define LIST_SHARE 0.68
#define MIN_WIDTH_SIDE_BY_SIDE 720
#define N_OTHERS 2

enum
{
  COLUMN_SELF,
  COLUMN_WEIGHT,
  COLUMN_TOTAL,
  COLUMN_FIRST_OTHER,
  COLUMN_SECOND_OTHER,
  COLUMN_CALLS,
  COLUMN_FUNCTION,
  COLUMN_MODULE
};

/* A row is a function id. */
struct _SpFunctionsPage
{
  SpPage parent_instance;

  GtkPaned *paned;
  gboolean is_divided;
  SpTable *table;
  SpNeighbours *neighbours;

  SpCallgraph *callgraph; /* the callgraph that the rows come from */
  guint first_row;

  SpWorker loader;
  SpCallgraph *others[N_OTHERS]; /* of other metrics, under the same filters; nullable */
};

G_DEFINE_FINAL_TYPE (SpFunctionsPage, sp_functions_page, SP_TYPE_PAGE)

static const SpCost *
get_cost (gconstpointer callgraph, guint function)
{
  return sp_callgraph_lookup_cost ((SpCallgraph *) callgraph, SP_COST_KIND_FUNCTION, function);
}

static const SpDocumentFunction *
get_item (gconstpointer callgraph, guint function)
{
  return sp_document_get_function (sp_callgraph_get_document ((SpCallgraph *) callgraph), function);
}

static const SpDocumentModule *
get_module (gconstpointer callgraph, guint function)
{
  return sp_document_get_module (sp_callgraph_get_document ((SpCallgraph *) callgraph),
                                 get_item (callgraph, function)->module);
}

static void
set_share (SpFunctionsPage *self, SpCell *cell, guint function, gint64 weight)
{
  sp_cell_set_share (cell, weight, sp_callgraph_get_total (self->callgraph));
  cell->color = sp_palette_kind (get_item (self->callgraph, function)->kind);
  cell->tooltip = sp_ui_format_amount (sp_callgraph_get_metric (self->callgraph)->unit, weight);
}

static void
self_cell (gpointer owner, guint row, SpCell *cell)
{
  SpCallgraph *callgraph = SP_FUNCTIONS_PAGE (owner)->callgraph;
  guint n_costs;
  const SpCost *hottest = sp_callgraph_get_costs (callgraph, SP_COST_KIND_FUNCTION, &n_costs);

  /* Scale the bars to the hottest function. Scaled to the total, the bars of a flat profile would
   * all be empty.
   */
  set_share (owner, cell, row, get_cost (callgraph, row)->self);
  cell->fraction = MIN ((double) get_cost (callgraph, row)->self / hottest->self, 1);
}

static void
total_cell (gpointer owner, guint row, SpCell *cell)
{
  set_share (owner, cell, row, get_cost (SP_FUNCTIONS_PAGE (owner)->callgraph, row)->total);
}

static void
weight_cell (gpointer owner, guint row, SpCell *cell)
{
  SpCallgraph *callgraph = SP_FUNCTIONS_PAGE (owner)->callgraph;

  cell->text =
      sp_ui_format_cost (sp_callgraph_get_metric (callgraph), get_cost (callgraph, row)->self);
  cell->dimmed = get_cost (callgraph, row)->self == 0;
}

static void
calls_cell (gpointer owner, guint row, SpCell *cell)
{
  cell->text = sp_ui_format_count (get_cost (SP_FUNCTIONS_PAGE (owner)->callgraph, row)->calls);
}

static void
function_cell (gpointer owner, guint row, SpCell *cell)
{
  SpCallgraph *callgraph = SP_FUNCTIONS_PAGE (owner)->callgraph;

  sp_cell_set_function (cell, sp_callgraph_get_document (callgraph), row);
  g_free (cell->detail);
  cell->detail =
      sp_format_idle_share (sp_callgraph_get_idle_time (callgraph, SP_COST_KIND_FUNCTION, row),
                            get_cost (callgraph, row)->self)
          ?: g_strdup (sp_ui_describe_inlining (sp_callgraph_get_document (callgraph), row));
}

static void
other_cell (SpCallgraph *callgraph, guint row, SpCell *cell)
{
  const SpCost *cost = callgraph != NULL ? get_cost (callgraph, row) : NULL;

  cell->dimmed = cost == NULL || cost->total == 0;
  if (callgraph != NULL)
    cell->text = cell->dimmed
                     ? g_strdup ("–")
                     : sp_ui_format_cost (sp_callgraph_get_metric (callgraph), cost->total);
}

static void
first_other_cell (gpointer owner, guint row, SpCell *cell)
{
  other_cell (SP_FUNCTIONS_PAGE (owner)->others[0], row, cell);
}

static void
second_other_cell (gpointer owner, guint row, SpCell *cell)
{
  other_cell (SP_FUNCTIONS_PAGE (owner)->others[1], row, cell);
}

static void
module_cell (gpointer owner, guint row, SpCell *cell)
{
  const SpDocumentModule *module = get_module (SP_FUNCTIONS_PAGE (owner)->callgraph, row);

  cell->text = g_strdup (module->name);
  cell->tooltip = module->path[0] != '\0' ? g_strdup (module->path) : NULL;
}

static int
compare_weights (gint64 a, gint64 b)
{
  return (a > b) - (a < b);
}

static int
compare_self (gconstpointer callgraph, guint a, guint b)
{
  return compare_weights (
             sp_callgraph_get_busy_cost ((SpCallgraph *) callgraph, SP_COST_KIND_FUNCTION, a),
             sp_callgraph_get_busy_cost ((SpCallgraph *) callgraph, SP_COST_KIND_FUNCTION, b))
             ?: compare_weights (get_cost (callgraph, a)->self, get_cost (callgraph, b)->self);
}

static int
compare_total (gconstpointer callgraph, guint a, guint b)
{
  return compare_weights (get_cost (callgraph, a)->total, get_cost (callgraph, b)->total);
}

static int
compare_calls (gconstpointer callgraph, guint a, guint b)
{
  return compare_weights (get_cost (callgraph, a)->calls, get_cost (callgraph, b)->calls);
}

static int
compare_name (gconstpointer callgraph, guint a, guint b)
{
  return g_ascii_strcasecmp (get_item (callgraph, a)->name, get_item (callgraph, b)->name);
}

static int
compare_module (gconstpointer callgraph, guint a, guint b)
{
  return g_ascii_strcasecmp (get_module (callgraph, a)->name, get_module (callgraph, b)->name);
}

static guint
get_function (gpointer owner, guint row)
{
  return row;
}

static void
show_rows (SpFunctionsPage *self, SpViewState *state)
{
  GArray *rows = g_array_new (FALSE, FALSE, sizeof (guint));
  const SpMatches *matches = sp_view_state_get_matches (state);
  const SpCost *costs;
  guint n_costs;

  sp_worker_discard (self->callgraph, g_object_unref);
  self->callgraph = g_object_ref (sp_view_state_get_callgraph (state));

  costs = sp_callgraph_get_costs (self->callgraph, SP_COST_KIND_FUNCTION, &n_costs);
  for (guint i = 0; i < n_costs; i++)
    if (sp_matches_has_function (matches, costs[i].id))
      g_array_append_val (rows, costs[i].id);
  self->first_row = rows->len > 0 ? g_array_index (rows, guint, 0) : SP_NO_ROW;

  sp_table_set_column_title (self->table, COLUMN_WEIGHT,
                             sp_ui_cost_title (sp_callgraph_get_metric (self->callgraph)));
  sp_table_set_column_visible (self->table, COLUMN_CALLS,
                               sp_callgraph_get_metric (self->callgraph)->calls != NULL);
  sp_table_set_placeholder (self->table, n_costs > 0 ? _("No function matches the search")
                                                     : _("Nothing passes the filters"));
  sp_table_set_rows (self->table, rows, self->callgraph);
}

typedef struct
{
  SpCallgraph *main;
  const char *metrics[N_OTHERS];
  SpCallgraph *others[N_OTHERS];
} Others;

static void
others_free (gpointer data)
{
  g_autofree Others *self = data;

  g_object_unref (self->main);
  for (guint i = 0; i < N_OTHERS; i++)
    g_clear_object (&self->others[i]);
}

static void
make_others (gpointer data, GCancellable *cancellable)
{
  Others *self = data;
  g_autoptr (SpQuery) query = sp_query_copy (sp_callgraph_get_query (self->main));

  for (guint i = 0; i < N_OTHERS && self->metrics[i] != NULL; i++)
    {
      sp_query_set_metric (query, self->metrics[i]);
      self->others[i] =
          sp_callgraph_new (sp_callgraph_get_document (self->main), query, cancellable, NULL);
    }
}

static void
show_others (gpointer owner, gpointer data)
{
  SpFunctionsPage *self = owner;
  SpViewState *state = sp_page_get_state (owner);

  if (((Others *) data)->main != sp_view_state_get_callgraph (state))
    return;

  for (guint i = 0; i < N_OTHERS; i++)
    self->others[i] = g_steal_pointer (&((Others *) data)->others[i]);
  show_rows (self, state);
}

static void
drop_others (SpFunctionsPage *self)
{
  sp_worker_cancel (&self->loader);
  for (guint i = 0; i < N_OTHERS; i++)
    sp_worker_discard (g_steal_pointer (&self->others[i]), g_object_unref);
}

/* Shows each function's total in the most telling of the other metrics. */
static void
load_others (SpFunctionsPage *self, SpViewState *state)
{
  static const char *const telling[] = { "cpu", "allocated", "leaked", "off-cpu", "blocking" };
  SpDocument *document = sp_view_state_get_document (state);
  SpCallgraph *callgraph = sp_view_state_get_callgraph (state);
  Others *others = g_new0 (Others, 1);
  guint n_found = 0;

  others->main = g_object_ref (callgraph);
  for (guint i = 0;
       i < G_N_ELEMENTS (telling) + sp_document_get_n_metrics (document) && n_found < N_OTHERS; i++)
    {
      gboolean is_telling = i < G_N_ELEMENTS (telling);
      const SpDocumentMetric *metric =
          is_telling ? sp_document_lookup_metric (document, telling[i], NULL)
                     : sp_document_get_metric (document, i - G_N_ELEMENTS (telling));

      if (metric != NULL && metric->total > 0 &&
          !g_str_equal (metric->name, sp_callgraph_get_metric (callgraph)->name) &&
          g_strcmp0 (metric->name, others->metrics[0]) != 0)
        {
          g_autofree char *name = sp_ui_format_metric (metric->name);

          sp_table_set_column_title (self->table, COLUMN_FIRST_OTHER + n_found, name);
          others->metrics[n_found++] = metric->name;
        }
    }

  for (guint i = 0; i < N_OTHERS; i++)
    sp_table_set_column_visible (self->table, COLUMN_FIRST_OTHER + i, i < n_found);
  drop_others (self);
  sp_worker_start (&self->loader, state, make_others, show_others, self, others, others_free);
}

static void
sp_functions_page_update (SpPage *page, SpChange changes)
{
  SpFunctionsPage *self = SP_FUNCTIONS_PAGE (page);
  SpViewState *state = sp_page_get_state (page);
  guint function = sp_view_state_get_function (state);

  if (!(changes & (SP_CHANGE_CALLGRAPH | SP_CHANGE_SEARCH | SP_CHANGE_FUNCTION)))
    return;

  if (changes & SP_CHANGE_CALLGRAPH)
    load_others (self, state);
  if (changes & (SP_CHANGE_CALLGRAPH | SP_CHANGE_SEARCH))
    show_rows (self, state);
  if (changes & (SP_CHANGE_DOCUMENT | SP_CHANGE_SEARCH))
    sp_table_scroll_to_top (self->table);

  /* The other views follow the selection, so it must be one of the rows that a search leaves. */
  if ((changes & SP_CHANGE_SEARCH) && sp_view_state_get_matches (state) != NULL &&
      self->first_row != SP_NO_ROW &&
      (function == SP_NO_ID ||
       !sp_matches_has_function (sp_view_state_get_matches (state), function)))
    sp_view_state_set_function (state, function = self->first_row);

  sp_table_select (self->table, function);
  sp_neighbours_show (self->neighbours, function != SP_NO_ID ? function : self->first_row);
}

/* In a narrow window, the callers and callees go below the list. */
static void
divide (SpFunctionsPage *self)
{
  int width = gtk_widget_get_width (GTK_WIDGET (self));
  GtkOrientation orientation =
      width < MIN_WIDTH_SIDE_BY_SIDE ? GTK_ORIENTATION_VERTICAL : GTK_ORIENTATION_HORIZONTAL;

  if (self->is_divided &&
      orientation == gtk_orientable_get_orientation (GTK_ORIENTABLE (self->paned)))
    return;

  self->is_divided = TRUE;
  gtk_orientable_set_orientation (GTK_ORIENTABLE (self->paned), orientation);
  gtk_paned_set_position (self->paned,
                          gtk_widget_get_size (GTK_WIDGET (self), orientation) * LIST_SHARE);
}

static void
sp_functions_page_constructed (GObject *object)
{
  static const SpColumn columns[] = {
    [COLUMN_SELF] = { N_ ("Self"), SP_COLUMN_SHARE, 12, self_cell, compare_self },
    [COLUMN_WEIGHT] = { N_ ("Samples"), SP_COLUMN_NUMBER, 9, weight_cell, compare_self, 480 },
    [COLUMN_TOTAL] = { N_ ("Total"), SP_COLUMN_NUMBER, 7, total_cell, compare_total },
    [COLUMN_FIRST_OTHER] = { N_ ("Total"), SP_COLUMN_NUMBER, 12, first_other_cell, NULL, 640 },
    [COLUMN_SECOND_OTHER] = { N_ ("Total"), SP_COLUMN_NUMBER, 12, second_other_cell, NULL, 900 },
    [COLUMN_CALLS] = { N_ ("Calls"), SP_COLUMN_NUMBER, 10, calls_cell, compare_calls, 480 },
    [COLUMN_FUNCTION] = { N_ ("Function"), SP_COLUMN_TEXT, 0, function_cell, compare_name },
    [COLUMN_MODULE] = { N_ ("Module"), SP_COLUMN_DIM, 15, module_cell, compare_module, 760 },
  };
  SpFunctionsPage *self = SP_FUNCTIONS_PAGE (object);
  SpViewState *state = sp_page_get_state (SP_PAGE (self));
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_VERTICAL, 0);

  G_OBJECT_CLASS (sp_functions_page_parent_class)->constructed (object);

  self->table =
      SP_TABLE (sp_table_new (state, _("Functions"), columns, G_N_ELEMENTS (columns), self));
  gtk_widget_set_name (GTK_WIDGET (self->table), "functions");
  sp_table_set_natural_order (self->table, COLUMN_SELF, GTK_SORT_DESCENDING);
  sp_table_set_function_func (self->table, get_function);

  gtk_box_append (GTK_BOX (box), GTK_WIDGET (self->table));
  gtk_box_append (GTK_BOX (box), GTK_WIDGET (sp_status_bar_new (state)));

  self->neighbours = sp_neighbours_new (state);
  self->paned = sp_compat_name (g_object_new (GTK_TYPE_PANED, "start-child", box, "end-child",
                                              self->neighbours, "shrink-start-child", FALSE,
                                              "shrink-end-child", FALSE, NULL),
                                _("Divider"));
  g_signal_connect_swapped (self->paned, "notify::max-position", G_CALLBACK (divide), self);
  adw_bin_set_child (ADW_BIN (self), GTK_WIDGET (self->paned));
}

static void
sp_functions_page_dispose (GObject *object)
{
  G_OBJECT_CLASS (sp_functions_page_parent_class)->dispose (object);
  drop_others (SP_FUNCTIONS_PAGE (object));

  sp_worker_discard (g_steal_pointer (&SP_FUNCTIONS_PAGE (object)->callgraph), g_object_unref);
}

static void
sp_functions_page_class_init (SpFunctionsPageClass *klass)
{
  SpPageClass *page_class = SP_PAGE_CLASS (klass);

  G_OBJECT_CLASS (klass)->constructed = sp_functions_page_constructed;
  G_OBJECT_CLASS (klass)->dispose = sp_functions_page_dispose;
  page_class->name = "functions";
  page_class->title = N_ ("Functions");
  page_class->update = sp_functions_page_update;
}

static void
sp_functions_page_init (SpFunctionsPage *self)
{
}
