/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/sp-format-private.h"
#include "core/sp-palette-private.h"
#include "core/sp-worker-private.h"
#include "graphs/sp-neighbours-private.h"
#include "table/sp-table-private.h"

enum
{
  CALLERS,
  CALLEES,
  N_SIDES
};

typedef struct
{
  SpCallgraph *callgraph;
  guint function;
  GArray *costs[N_SIDES]; /* of SpCost; NULL without a function */
} Lookup;

typedef struct
{
  SpNeighbours *panel;
  SpTable *table;
  GArray *costs;
} Side;

struct _SpNeighbours
{
  GtkBox parent_instance;

  SpViewState *state;
  SpWorker worker;
  Lookup *lookup;

  GtkLabel *title;
  GtkLabel *subtitle;
  Side sides[N_SIDES];
};

G_DEFINE_FINAL_TYPE (SpNeighbours, sp_neighbours, GTK_TYPE_BOX)

static const SpCost *
get_cost (Side *side, guint row)
{
  return &g_array_index (side->costs, SpCost, row);
}

static SpDocument *
get_document (Side *side)
{
  return sp_callgraph_get_document (side->panel->lookup->callgraph);
}

static void
share_cell (gpointer owner, guint row, SpCell *cell)
{
  Side *side = owner;
  const Lookup *lookup = side->panel->lookup;

  sp_cell_set_share (cell, get_cost (side, row)->total, sp_callgraph_get_total (lookup->callgraph));
  cell->fraction =
      (double) get_cost (side, row)->total /
      sp_callgraph_lookup_cost (lookup->callgraph, SP_COST_KIND_FUNCTION, lookup->function)->total;
  cell->color = sp_palette_kind (
      sp_document_get_function (get_document (side), get_cost (side, row)->id)->kind);
  cell->tooltip = sp_ui_format_amount (sp_callgraph_get_metric (lookup->callgraph)->unit,
                                       get_cost (side, row)->total);
}

static void
weight_cell (gpointer owner, guint row, SpCell *cell)
{
  Side *side = owner;

  cell->text = sp_ui_format_cost (sp_callgraph_get_metric (side->panel->lookup->callgraph),
                                  get_cost (side, row)->total);
}

static void
function_cell (gpointer owner, guint row, SpCell *cell)
{
  sp_cell_set_function (cell, get_document (owner), get_cost (owner, row)->id);
}

static guint
get_function (gpointer owner, guint row)
{
  Side *side = owner;

  return get_document (side) == sp_view_state_get_document (side->panel->state)
             ? get_cost (side, row)->id
             : SP_NO_ID;
}

static void
lookup_free (gpointer data)
{
  g_autofree Lookup *lookup = data;

  g_clear_object (&lookup->callgraph);
  for (guint i = 0; i < N_SIDES; i++)
    g_clear_pointer (&lookup->costs[i], g_array_unref);
}

static void
run_lookup (gpointer data, GCancellable *cancellable)
{
  Lookup *lookup = data;

  if (lookup->function == SP_NO_ID)
    return;

  lookup->costs[CALLERS] = sp_callgraph_list_callers (lookup->callgraph, lookup->function);
  if (!g_cancellable_is_cancelled (cancellable))
    lookup->costs[CALLEES] = sp_callgraph_list_callees (lookup->callgraph, lookup->function);
}

static void
show_heading (SpNeighbours *self, SpCallgraph *callgraph, guint function)
{
  SpDocument *document = sp_callgraph_get_document (callgraph);
  const SpCost *cost = sp_callgraph_lookup_cost (callgraph, SP_COST_KIND_FUNCTION, function);
  double whole = MAX (sp_callgraph_get_total (callgraph), 1);
  g_autofree char *name = sp_ui_format_function (document, function);
  g_autofree char *full_name =
      sp_ui_format_line (sp_document_get_function (document, function)->name, 1000);
  g_autofree char *module = sp_ui_format_module (document, function);
  g_autofree char *total = sp_ui_format_percent (cost != NULL ? cost->total / whole : 0);
  g_autofree char *own = sp_ui_format_percent (cost != NULL ? cost->self / whole : 0);
  /* Translators: two percentages: the cost of a function without and with what it calls */
  g_autofree char *shares = g_strdup_printf (_("%s self · %s total"), own, total);
  g_autofree char *subtitle = g_strjoin (" · ", shares, module[0] != '\0' ? module : NULL, NULL);

  gtk_label_set_text (self->title, name);
  gtk_widget_set_tooltip_text (GTK_WIDGET (self->title), full_name);
  gtk_label_set_text (self->subtitle, subtitle);

  for (guint i = 0; i < N_SIDES; i++)
    sp_table_set_column_title (self->sides[i].table, 1,
                               sp_ui_cost_title (sp_callgraph_get_metric (callgraph)));
}

static void
lookup_done (gpointer owner, gpointer data)
{
  SpNeighbours *self = owner;
  Lookup *lookup = g_memdup2 (data, sizeof (Lookup));

  *(Lookup *) data = (Lookup){ 0 };
  sp_worker_discard (self->lookup, lookup_free);
  self->lookup = lookup;

  gtk_widget_set_visible (GTK_WIDGET (self), lookup->function != SP_NO_ID);
  if (lookup->function != SP_NO_ID)
    show_heading (self, lookup->callgraph, lookup->function);

  for (guint i = 0; i < N_SIDES; i++)
    {
      Side *side = &self->sides[i];
      GArray *rows = g_array_new (FALSE, FALSE, sizeof (guint));

      side->costs = lookup->costs[i];
      for (guint row = 0; side->costs != NULL && row < side->costs->len; row++)
        g_array_append_val (rows, row);

      sp_table_set_rows (side->table, rows, NULL);
      sp_table_select (side->table, SP_NO_ROW);
      sp_table_scroll_to_top (side->table);
    }
}

void
sp_neighbours_show (SpNeighbours *self, guint function)
{
  Lookup *lookup = g_new (Lookup, 1);

  *lookup = (Lookup){ g_object_ref (sp_view_state_get_callgraph (self->state)), function };
  sp_worker_start (&self->worker, self->state, run_lookup, lookup_done, self, lookup, lookup_free);
}

static void
add_side (SpNeighbours *self,
          Side *side,
          const char *name,
          const char *title,
          const char *placeholder)
{
  static const SpColumn columns[] = {
    { N_ ("Total"), SP_COLUMN_SHARE, 11, share_cell },
    { N_ ("Samples"), SP_COLUMN_NUMBER, 8, weight_cell, .hide_below = 360 },
    { N_ ("Function"), SP_COLUMN_TEXT, 0, function_cell },
  };

  side->panel = self;
  side->table = SP_TABLE (sp_table_new (self->state, title, columns, G_N_ELEMENTS (columns), side));
  gtk_widget_set_name (GTK_WIDGET (side->table), name);
  sp_table_set_column_title (side->table, 2, title);
  sp_table_set_function_func (side->table, get_function);
  sp_table_set_links (side->table, TRUE);
  sp_table_set_placeholder (side->table, placeholder);
  gtk_box_append (GTK_BOX (self), GTK_WIDGET (side->table));
}

static GtkLabel *
add_label (SpNeighbours *self, const char *css_class)
{
  GtkWidget *label = g_object_new (GTK_TYPE_LABEL, "xalign", 0.f, "ellipsize", PANGO_ELLIPSIZE_END,
                                   "max-width-chars", 1, "name", css_class, NULL);

  gtk_widget_add_css_class (label, css_class);
  gtk_box_append (GTK_BOX (self), label);

  return GTK_LABEL (label);
}

SpNeighbours *
sp_neighbours_new (SpViewState *state)
{
  SpNeighbours *self =
      g_object_new (SP_TYPE_NEIGHBOURS, "orientation", GTK_ORIENTATION_VERTICAL, NULL);

  self->state = g_object_ref (state);
  self->title = add_label (self, "subject");
  self->subtitle = add_label (self, "subject-detail");
  add_side (self, &self->sides[CALLERS], "callers", _("Callers"), _("No callers"));
  add_side (self, &self->sides[CALLEES], "callees", _("Callees"), _("No callees"));

  return self;
}

static void
sp_neighbours_dispose (GObject *object)
{
  SpNeighbours *self = SP_NEIGHBOURS (object);

  G_OBJECT_CLASS (sp_neighbours_parent_class)->dispose (object);

  sp_worker_cancel (&self->worker);
  sp_worker_discard (g_steal_pointer (&self->lookup), lookup_free);
  g_clear_object (&self->state);
}

static void
sp_neighbours_class_init (SpNeighboursClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = sp_neighbours_dispose;
  gtk_widget_class_set_css_name (GTK_WIDGET_CLASS (klass), "neighbours");
}

static void
sp_neighbours_init (SpNeighbours *self)
{
}
