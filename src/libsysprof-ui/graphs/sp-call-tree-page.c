/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n-lib.h>

#include "bars/sp-status-bar-private.h"
#include "core/sp-format-private.h"
#include "core/sp-palette-private.h"
#include "core/sp-worker-private.h"
#include "graphs/sp-graph-pages-private.h"
#include "graphs/sp-outline-private.h"
#include "graphs/sp-tree-paths-private.h"
#include "table/sp-table-private.h"

enum
{
  COLUMN_TOTAL,
  COLUMN_WEIGHT,
  COLUMN_SELF,
  COLUMN_CALLS,
  COLUMN_FUNCTION
};

struct _SpCallTreePage
{
  SpPage parent_instance;

  SpTable *table;
  GtkToggleButton *bottom_up_button;

  SpWorker builder;
  SpOutline *outline;
  gboolean bottom_up; /* of the outline */
};

G_DEFINE_FINAL_TYPE (SpCallTreePage, sp_call_tree_page, SP_TYPE_PAGE)

typedef struct
{
  SpCallgraph *callgraph;
  gboolean bottom_up;
  GHashTable *choices;
  GArray *selected_path;
  guint function;
  SpMatches *matches;
  gboolean seeks_matches;

  SpOutline *outline;
  GArray *rows;
  guint selected;
} Build;

static SpCallTree *
get_tree (SpCallTreePage *self)
{
  return sp_outline_get_tree (self->outline);
}

static gboolean
is_current (SpCallTreePage *self)
{
  return self->outline != NULL &&
         sp_tree_get_document (get_tree (self)) ==
             sp_view_state_get_document (sp_page_get_state (SP_PAGE (self)));
}

static void
set_share (SpCallTreePage *self, SpCell *cell, const SpCallNode *node, gint64 weight)
{
  SpCodeKind kind = SP_CODE_KIND_OTHER;

  if (node->function != SP_NO_ID)
    kind = sp_document_get_function (sp_tree_get_document (get_tree (self)), node->function)->kind;

  sp_cell_set_share (cell, weight, sp_call_tree_get_root (get_tree (self))->total);
  cell->color = sp_palette_kind (kind);
}

static void
total_cell (gpointer owner, guint row, SpCell *cell)
{
  SpCallTreePage *self = owner;
  const SpCallNode *node = sp_outline_get_node (self->outline, row);

  set_share (self, cell, node, node->total);
}

static void
weight_cell (gpointer owner, guint row, SpCell *cell)
{
  SpCallTreePage *self = owner;
  const SpDocumentMetric *metric =
      sp_callgraph_get_metric (sp_call_tree_get_callgraph (get_tree (self)));

  cell->text = sp_ui_format_cost (metric, sp_outline_get_node (self->outline, row)->total);
}

static void
self_cell (gpointer owner, guint row, SpCell *cell)
{
  SpCallTreePage *self = owner;
  const SpCallNode *node = sp_outline_get_node (self->outline, row);
  SpCallgraph *callgraph = sp_call_tree_get_callgraph (get_tree (self));
  gint64 weight = node->function != SP_NO_ID ? node->self : 0;

  /* In a bottom-up tree only the top rows have a self cost. The rows below are their callers. */
  if (self->bottom_up && node->function != SP_NO_ID)
    weight = sp_outline_get_level (self->outline, row) == 0
                 ? sp_callgraph_lookup_cost (callgraph, SP_COST_KIND_FUNCTION, node->function)->self
                 : 0;

  if (weight > 0)
    set_share (self, cell, node, weight);
}

static void
calls_cell (gpointer owner, guint row, SpCell *cell)
{
  const SpCallNode *node = sp_outline_get_node (SP_CALL_TREE_PAGE (owner)->outline, row);

  if (node->function != SP_NO_ID)
    cell->text = sp_ui_format_count (node->calls);
}

static void
function_cell (gpointer owner, guint row, SpCell *cell)
{
  SpCallTreePage *self = owner;
  SpMatches *matches = sp_view_state_get_matches (sp_page_get_state (SP_PAGE (self)));
  const SpCallNode *node = sp_outline_get_node (self->outline, row);

  if (node->function == SP_NO_ID)
    {
      cell->text = sp_tree_format_node (get_tree (self), node);
      cell->detail = g_strdup (_("process"));
      cell->bold = matches == NULL;
    }
  else
    {
      sp_cell_set_function (cell, sp_tree_get_document (get_tree (self)), node->function);
    }

  if (matches != NULL && is_current (self))
    {
      cell->bold = sp_matches_has_function (matches, node->function);
      cell->dimmed = !cell->bold;
    }

  cell->depth = sp_outline_get_level (self->outline, row);
  if (node->self == node->total)
    cell->branch = SP_BRANCH_LEAF;
  else
    cell->branch = sp_outline_is_open (self->outline, row) ? SP_BRANCH_OPEN : SP_BRANCH_CLOSED;
}

static guint
get_function (gpointer owner, guint row)
{
  SpCallTreePage *self = owner;

  return is_current (self) && row != SP_NO_ROW ? sp_outline_get_node (self->outline, row)->function
                                               : SP_NO_ID;
}

static char *
get_stack (gpointer owner, guint row)
{
  SpCallTreePage *self = owner;

  return sp_tree_format_stack (get_tree (self), sp_outline_get_node (self->outline, row),
                               self->bottom_up);
}

static void
row_toggled (SpCallTreePage *self, guint row, gboolean open, gboolean recursive)
{
  sp_outline_set_open (self->outline, row, open, recursive);
  sp_table_set_rows (self->table, sp_outline_list_rows (self->outline), NULL);
}

static void
build_free (gpointer data)
{
  g_autofree Build *build = data;

  g_object_unref (build->callgraph);
  g_clear_pointer (&build->choices, g_hash_table_unref);
  g_clear_pointer (&build->selected_path, g_array_unref);
  sp_matches_unref (build->matches);
  g_clear_pointer (&build->outline, sp_outline_free);
  g_clear_pointer (&build->rows, g_array_unref);
}

static void
run_build (gpointer data, GCancellable *cancellable)
{
  Build *build = data;
  SpCallTree *tree = sp_tree_build (build->callgraph, build->bottom_up, cancellable);
  guint match = SP_NO_OUTLINE_ROW;
  const SpCallNode *node;

  if (tree == NULL)
    return;

  build->outline =
      sp_outline_new (tree, sp_tree_build_busy (build->callgraph, build->bottom_up, cancellable),
                      g_steal_pointer (&build->choices));
  if (build->matches != NULL)
    match = sp_outline_reveal_matches (build->outline, build->matches, cancellable);

  node = sp_tree_follow_path (tree, build->selected_path);
  if (build->seeks_matches && match != SP_NO_OUTLINE_ROW)
    build->selected = match;
  else if (build->function != SP_NO_ID && node->function == build->function)
    build->selected = sp_outline_reveal_node (build->outline, node);
  else
    build->selected = sp_outline_reveal_function (build->outline, build->function, cancellable);

  build->rows = sp_outline_list_rows (build->outline);
}

static void
build_done (gpointer owner, gpointer data)
{
  SpCallTreePage *self = owner;
  Build *build = data;
  gboolean same_shape;

  if (build->outline == NULL)
    return;

  same_shape = is_current (self) && self->bottom_up == build->bottom_up;
  sp_worker_discard (self->outline, (GDestroyNotify) sp_outline_free);
  self->outline = g_steal_pointer (&build->outline);
  self->bottom_up = build->bottom_up;

  sp_table_set_column_title (self->table, COLUMN_WEIGHT,
                             sp_ui_cost_title (sp_callgraph_get_metric (build->callgraph)));
  sp_table_set_column_visible (self->table, COLUMN_CALLS,
                               sp_callgraph_get_metric (build->callgraph)->calls != NULL);
  sp_table_set_rows (self->table, g_steal_pointer (&build->rows), NULL);
  if (!same_shape)
    sp_table_scroll_to_top (self->table);
  sp_table_select (self->table, build->selected);

  if (build->seeks_matches && get_function (self, build->selected) != SP_NO_ID)
    sp_view_state_set_function (sp_page_get_state (SP_PAGE (self)),
                                get_function (self, build->selected));
}

/* Builds a new tree even when only a node has to be found, because the worker thread must not touch
 * the tree that is on screen.
 */
static void
rebuild (SpCallTreePage *self, gboolean seeks_matches)
{
  SpViewState *state = sp_page_get_state (SP_PAGE (self));
  guint selected = sp_table_get_selected (self->table);
  Build *build = g_new0 (Build, 1);

  build->callgraph = g_object_ref (sp_view_state_get_callgraph (state));
  build->bottom_up = gtk_toggle_button_get_active (self->bottom_up_button);
  build->function = sp_view_state_get_function (state);
  build->matches = sp_matches_ref (sp_view_state_get_matches (state));
  build->seeks_matches = seeks_matches && build->matches != NULL;

  if (is_current (self) && self->bottom_up == build->bottom_up)
    {
      build->choices = sp_outline_copy_choices (self->outline);
      if (selected != SP_NO_ROW)
        build->selected_path =
            sp_tree_get_path (get_tree (self), sp_outline_get_node (self->outline, selected));
    }

  sp_worker_start (&self->builder, state, run_build, build_done, self, build, build_free);
}

static void
direction_changed (SpCallTreePage *self)
{
  if (sp_view_state_get_callgraph (sp_page_get_state (SP_PAGE (self))) != NULL)
    rebuild (self, FALSE);
}

static void
sp_call_tree_page_update (SpPage *page, SpChange changes)
{
  SpCallTreePage *self = SP_CALL_TREE_PAGE (page);
  guint function = sp_view_state_get_function (sp_page_get_state (page));
  gboolean follows_function = (changes & SP_CHANGE_FUNCTION) &&
                              function != get_function (self, sp_table_get_selected (self->table));

  if ((changes & (SP_CHANGE_CALLGRAPH | SP_CHANGE_SEARCH)) ||
      (follows_function && function != SP_NO_ID))
    rebuild (self, changes == SP_CHANGE_SEARCH);
  else if (follows_function)
    sp_table_select (self->table, SP_NO_ROW);
}

static void
sp_call_tree_page_constructed (GObject *object)
{
  static const SpColumn columns[] = {
    [COLUMN_TOTAL] = { N_ ("Total"), SP_COLUMN_SHARE, 14, total_cell },
    [COLUMN_WEIGHT] = { N_ ("Samples"), SP_COLUMN_NUMBER, 9, weight_cell, .hide_below = 700 },
    [COLUMN_SELF] = { N_ ("Self"), SP_COLUMN_NUMBER, 6, self_cell },
    [COLUMN_CALLS] = { N_ ("Calls"), SP_COLUMN_NUMBER, 10, calls_cell },
    [COLUMN_FUNCTION] = { N_ ("Function"), SP_COLUMN_TEXT, 0, function_cell },
  };
  SpCallTreePage *self = SP_CALL_TREE_PAGE (object);
  SpViewState *state = sp_page_get_state (SP_PAGE (self));
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_VERTICAL, 0);
  SpStatusBar *bar = sp_status_bar_new (state);

  G_OBJECT_CLASS (sp_call_tree_page_parent_class)->constructed (object);

  self->table =
      SP_TABLE (sp_table_new (state, _("Call tree"), columns, G_N_ELEMENTS (columns), self));
  gtk_widget_set_name (GTK_WIDGET (self->table), "call-tree");
  sp_table_set_column_visible (self->table, COLUMN_CALLS, FALSE);
  sp_table_set_function_func (self->table, get_function);
  sp_table_set_stack_func (self->table, get_stack);
  sp_table_set_placeholder (self->table, _("Nothing passes the filters"));
  g_signal_connect_swapped (self->table, "row-toggled", G_CALLBACK (row_toggled), self);

  sp_status_bar_add_control (
      bar, sp_direction_switch_new (_("Top-Down"), _("Bottom-Up"), &self->bottom_up_button));
  g_signal_connect_swapped (self->bottom_up_button, "toggled", G_CALLBACK (direction_changed),
                            self);

  gtk_box_append (GTK_BOX (box), GTK_WIDGET (self->table));
  gtk_box_append (GTK_BOX (box), GTK_WIDGET (bar));
  adw_bin_set_child (ADW_BIN (self), box);
}

static void
sp_call_tree_page_dispose (GObject *object)
{
  SpCallTreePage *self = SP_CALL_TREE_PAGE (object);

  G_OBJECT_CLASS (sp_call_tree_page_parent_class)->dispose (object);

  sp_worker_cancel (&self->builder);
  sp_worker_discard (g_steal_pointer (&self->outline), (GDestroyNotify) sp_outline_free);
}

static void
sp_call_tree_page_class_init (SpCallTreePageClass *klass)
{
  SpPageClass *page_class = SP_PAGE_CLASS (klass);

  G_OBJECT_CLASS (klass)->constructed = sp_call_tree_page_constructed;
  G_OBJECT_CLASS (klass)->dispose = sp_call_tree_page_dispose;
  page_class->name = "call-tree";
  page_class->title = N_ ("Call Tree");
  page_class->update = sp_call_tree_page_update;
}

static void
sp_call_tree_page_init (SpCallTreePage *self)
{
}
