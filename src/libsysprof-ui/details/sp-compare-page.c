/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#include "core/sp-diff-text-private.h"
#include "core/sp-format-private.h"
#include "core/sp-palette-private.h"
#include "core/sp-worker-private.h"
#include "details/sp-details-private.h"
#include "details/sp-parts-private.h"
#include "graphs/sp-flame-graph-private.h"
#include "sp-compat-private.h"

#define MAX_NAME_CHARS 240
#define MAX_TOOLTIP_CHARS 1000

/* In the order of the drop-down list. */
static const SpNormalization normalizations[] = { SP_NORMALIZATION_AUTO, SP_NORMALIZATION_NONE,
                                                  SP_NORMALIZATION_TIME, SP_NORMALIZATION_TOTAL };

/* One comparison, made on another thread. */
typedef struct
{
  SpCallgraph *after;
  GPtrArray *baselines; /* of SpDocument */
  GPtrArray *more_after;
  SpNormalization normalization;
  SpMatches *matches;

  SpDiff *diff; /* reused from the last comparison if only the search changed */
  GError *error;
  GArray *rows;
  gboolean one_sided; /* some filters could not be applied to the baseline */
} Comparison;

struct _SpComparePage
{
  SpPage parent_instance;

  GtkStack *stack;
  GtkWidget *invitation, *problem, *result, *bar, *export_button, *baseline_button;
  GtkWidget *remedy;
  GtkLabel *verdict, *warning, *basis;
  GtkDropDown *normalization;
  SpFlameGraph *graph;
  SpTable *table;

  SpWorker worker;
  SpDiff *diff;
  gboolean diff_is_stale;
};

G_DEFINE_FINAL_TYPE (SpComparePage, sp_compare_page, SP_TYPE_PAGE)

static void
comparison_free (gpointer data)
{
  g_autofree Comparison *self = data;

  g_object_unref (self->after);
  g_ptr_array_unref (self->baselines);
  g_ptr_array_unref (self->more_after);
  sp_matches_unref (self->matches);
  g_clear_object (&self->diff);
  g_clear_error (&self->error);
  g_clear_pointer (&self->rows, g_array_unref);
}

/* Copies @query without its time range and its filters by id, which mean nothing in another
 * recording.
 */
static SpQuery *
query_for_baseline (const SpQuery *query)
{
  static const SpFilterKind local[] = { SP_FILTER_KIND_PID, SP_FILTER_KIND_TID,
                                        SP_FILTER_KIND_PROCESS, SP_FILTER_KIND_THREAD };
  SpQuery *copy = sp_query_copy (query);

  sp_query_set_time_range (copy, G_MININT64, G_MAXINT64);
  for (guint i = 0; i < G_N_ELEMENTS (local); i++)
    sp_query_remove_filters (copy, local[i]);
  return copy;
}

static gboolean
add_callgraphs (GPtrArray *callgraphs,
                const GPtrArray *documents,
                const SpQuery *query,
                GCancellable *cancellable,
                GError **error)
{
  for (guint i = 0; i < documents->len; i++)
    {
      SpCallgraph *callgraph = sp_callgraph_new (documents->pdata[i], query, cancellable, error);

      if (callgraph == NULL)
        return FALSE;
      g_ptr_array_add (callgraphs, callgraph);
    }

  return TRUE;
}

static void
compare (gpointer data, GCancellable *cancellable)
{
  Comparison *self = data;
  g_autoptr (SpQuery) query = query_for_baseline (sp_callgraph_get_query (self->after));
  g_autoptr (GPtrArray) before = g_ptr_array_new_with_free_func (g_object_unref);
  g_autoptr (GPtrArray) after = g_ptr_array_new_with_free_func (g_object_unref);

  self->one_sided = !sp_query_equal (query, sp_callgraph_get_query (self->after));
  self->rows = g_array_new (FALSE, FALSE, sizeof (guint));
  g_ptr_array_add (after, g_object_ref (self->after));

  /* A selection in one run is not a repeat of the whole of the others. */
  if (self->diff == NULL &&
      add_callgraphs (before, self->baselines, query, cancellable, &self->error) &&
      (self->one_sided ||
       add_callgraphs (after, self->more_after, query, cancellable, &self->error)))
    self->diff = sp_diff_new_for_runs (before, after, self->normalization, 1 - SP_DIFF_CONFIDENCE,
                                       cancellable, &self->error);

  for (guint i = 0; self->diff != NULL && i < sp_diff_get_n_entries (self->diff); i++)
    {
      const SpDiffEntry *entry = sp_diff_get_entry (self->diff, i);

      if (sp_matches_has_text (self->matches, entry->name) ||
          sp_matches_has_text (self->matches, entry->module))
        g_array_append_val (self->rows, i);
    }
}

static const SpDiffEntry *
get_entry (gpointer self, guint row)
{
  return sp_diff_get_entry (SP_COMPARE_PAGE (self)->diff, row);
}

static void
set_change (SpComparePage *self, SpCell *cell, const SpDiffChange *change)
{
  cell->text = sp_diff_text_delta (self->diff, change->delta);
  cell->dimmed = !change->significant;
  cell->bold = change->significant;
  cell->fraction = MIN (fabs (change->delta) * 4, 1);
  cell->color = sp_palette_change_fill (!change->significant ? 0 : change->delta > 0 ? 1 : -1);
  cell->tooltip = sp_diff_text_interval (self->diff, change);
}

static void
change_cell (gpointer self, guint row, SpCell *cell)
{
  set_change (self, cell, &get_entry (self, row)->net);
}

static void
total_change_cell (gpointer self, guint row, SpCell *cell)
{
  const SpDiffEntry *entry = get_entry (self, row);
  SpDiffChange change = entry->total;

  /* A function that only took the place of another, or gave its own up, did not change. */
  if (entry->moved != 0 && !entry->net.significant &&
      (change.before_weight == 0 || change.after_weight == 0))
    change.significant = FALSE;

  set_change (self, cell, &change);
  if (change.significant != entry->total.significant)
    g_clear_pointer (&cell->tooltip, g_free);
}

static void
before_cell (gpointer self, guint row, SpCell *cell)
{
  cell->text = sp_diff_text_cost (SP_COMPARE_PAGE (self)->diff, get_entry (self, row)->net.before);
  cell->dimmed = !get_entry (self, row)->net.significant;
}

static void
after_cell (gpointer self, guint row, SpCell *cell)
{
  cell->text = sp_diff_text_cost (SP_COMPARE_PAGE (self)->diff, get_entry (self, row)->net.after);
  cell->dimmed = !get_entry (self, row)->net.significant;
}

static void
function_cell (gpointer self, guint row, SpCell *cell)
{
  const SpDiffEntry *entry = get_entry (self, row);
  g_autofree char *name = sp_shorten_name (entry->name, SP_SHORTENING_TEMPLATES);

  cell->text = sp_ui_format_line (name, MAX_NAME_CHARS);
  cell->detail = sp_diff_text_moves (SP_COMPARE_PAGE (self)->diff, entry);
  if (cell->detail == NULL && entry->module[0] != '\0' && !g_str_has_prefix (name, entry->module))
    cell->detail = sp_ui_format_line (entry->module, MAX_NAME_CHARS);
  if (!g_str_equal (cell->text, entry->name))
    cell->tooltip = sp_ui_format_line (entry->name, MAX_TOOLTIP_CHARS);
  cell->dimmed = !entry->net.significant && !entry->total.significant && entry->moved == 0;
}

static guint
get_function (gpointer owner, guint row)
{
  SpComparePage *self = owner;
  SpDocument *document =
      sp_callgraph_get_document (sp_diff_get_callgraph (self->diff, SP_DIFF_SIDE_AFTER));

  return document == sp_view_state_get_document (sp_page_get_state (owner))
             ? get_entry (self, row)->after_function
             : SP_NO_ID;
}

#define DEFINE_ENTRY_COMPARE(name, field)                              \
  static int name (gconstpointer diff, guint a, guint b)               \
  {                                                                    \
    return SP_COMPARE (sp_diff_get_entry ((SpDiff *) diff, a)->field,  \
                       sp_diff_get_entry ((SpDiff *) diff, b)->field); \
  }

DEFINE_ENTRY_COMPARE (compare_changes, net.delta)
DEFINE_ENTRY_COMPARE (compare_total_changes, total.delta)
DEFINE_ENTRY_COMPARE (compare_befores, net.before)
DEFINE_ENTRY_COMPARE (compare_afters, net.after)

static const SpColumn columns[] = {
  { N_ ("Own Change"), SP_COLUMN_SHARE, 16, change_cell, compare_changes },
  { N_ ("Before"), SP_COLUMN_NUMBER, 9, before_cell, compare_befores },
  { N_ ("After"), SP_COLUMN_NUMBER, 9, after_cell, compare_afters },
  { N_ ("Total Change"), SP_COLUMN_SHARE, 16, total_change_cell, compare_total_changes },
  { N_ ("Function"), SP_COLUMN_TEXT, 0, function_cell },
};

static void
show_verdict (SpComparePage *self, const Comparison *comparison)
{
  const SpDiffSummary *summary = sp_diff_get_summary (self->diff);
  const char *itself = _("The same run is on both sides, so it is compared with itself.");
  const char *one_sided = _("This selection is compared with the whole baseline.");
  g_autofree char *verdict = sp_diff_text_verdict (self->diff);
  g_autofree char *basis = sp_diff_text_basis (self->diff);

  gtk_label_set_label (self->verdict, verdict);
  gtk_label_set_label (self->basis, basis);
  gtk_label_set_label (self->warning, comparison->one_sided ? one_sided : itself);
  gtk_widget_set_visible (GTK_WIDGET (self->warning),
                          comparison->one_sided || summary->has_common_run);
  gtk_widget_set_visible (self->remedy, !summary->variation_is_known);
}

static void
select_function (SpComparePage *self)
{
  guint function = sp_view_state_get_function (sp_page_get_state (SP_PAGE (self)));

  for (guint row = 0;
       self->diff != NULL && function != SP_NO_ID && row < sp_diff_get_n_entries (self->diff);
       row++)
    if (get_function (self, row) == function)
      sp_table_select (self->table, row);
}

static void
compared (gpointer owner, gpointer data)
{
  SpComparePage *self = owner;
  Comparison *comparison = data;

  gtk_widget_set_sensitive (self->export_button, comparison->diff != NULL);
  if (comparison->diff == NULL)
    {
      sp_status_page_set_text (self->problem, _("Cannot Compare"), comparison->error->message);
      gtk_stack_set_visible_child (self->stack, self->problem);
      return;
    }

  if (g_set_object (&self->diff, comparison->diff))
    {
      sp_flame_graph_set_diff (self->graph, self->diff);
      sp_table_select (self->table, SP_NO_ROW);
    }
  self->diff_is_stale = FALSE;
  sp_table_set_rows (self->table, g_steal_pointer (&comparison->rows), self->diff);
  show_verdict (self, comparison);
  gtk_stack_set_visible_child (self->stack, self->result);
}

static void
sp_compare_page_update (SpPage *page, SpChange changes)
{
  SpComparePage *self = SP_COMPARE_PAGE (page);
  SpViewState *state = sp_page_get_state (page);
  SpDocument *baseline = sp_view_state_get_baseline (state);
  g_autofree char *name = NULL;
  g_autofree char *label = NULL;
  Comparison comparison = { NULL };

  if (changes & SP_CHANGE_FUNCTION)
    select_function (self);
  if (!(changes & (SP_CHANGE_CALLGRAPH | SP_CHANGE_BASELINE | SP_CHANGE_SEARCH)))
    return;

  self->diff_is_stale |= (changes & (SP_CHANGE_CALLGRAPH | SP_CHANGE_BASELINE)) != 0;
  gtk_widget_set_visible (self->bar, baseline != NULL);
  if (baseline == NULL)
    {
      sp_worker_cancel (&self->worker);
      gtk_stack_set_visible_child (self->stack, self->invitation);
      return;
    }

  name = sp_ui_format_line (sp_view_state_get_baseline_name (state) != NULL
                                ? sp_view_state_get_baseline_name (state)
                                : "…",
                            28);
  label = g_strdup_printf (_("Baseline: %s"), name);
  gtk_button_set_label (GTK_BUTTON (self->baseline_button), label);
  if (gtk_stack_get_visible_child (self->stack) == self->invitation)
    gtk_stack_set_visible_child (self->stack, self->result);

  comparison = (Comparison){ g_object_ref (sp_view_state_get_callgraph (state)),
                             sp_view_state_list_more_runs (state, SP_DIFF_SIDE_BEFORE),
                             sp_view_state_list_more_runs (state, SP_DIFF_SIDE_AFTER),
                             normalizations[gtk_drop_down_get_selected (self->normalization)],
                             sp_matches_ref (sp_view_state_get_matches (state)),
                             self->diff_is_stale ? NULL : g_object_ref (self->diff) };
  g_ptr_array_insert (comparison.baselines, 0, g_object_ref (baseline));
  sp_worker_start (&self->worker, state, compare, compared, self,
                   g_memdup2 (&comparison, sizeof comparison), comparison_free);
}

static void
on_normalization_changed (SpPage *page)
{
  sp_compare_page_update (page, SP_CHANGE_BASELINE);
}

static void
choose_baseline (SpPage *page)
{
  sp_view_state_choose_baseline (sp_page_get_state (page));
}

static gboolean
write_svg (gpointer diff, guint id, GOutputStream *stream, GError **error)
{
  return sp_diff_export_svg (diff, stream, NULL, error);
}

static void
export_svg (SpComparePage *self)
{
  sp_page_save_file (SP_PAGE (self), "comparison.svg", write_svg, self->diff, 0);
}

/* A button that is visible only while the window has @action, and it is enabled. */
static GtkWidget *
create_offer (const char *label, const char *tooltip, const char *action)
{
  GtkWidget *button = g_object_new (GTK_TYPE_BUTTON, "label", label, "tooltip-text", tooltip,
                                    "action-name", action, "valign", GTK_ALIGN_CENTER, NULL);

  g_object_bind_property (button, "sensitive", button, "visible", G_BINDING_SYNC_CREATE);
  return button;
}

static GtkWidget *
create_verdict (SpComparePage *self)
{
  GtkWidget *strip = g_object_new (GTK_TYPE_BOX, "spacing", 12, "css-classes",
                                   (const char *[]){ "verdict", "horizontal", NULL }, NULL);
  GtkWidget *lines = gtk_box_new (GTK_ORIENTATION_VERTICAL, 2);
  const char *tooltip = _("Record the same several times, to measure how much the runs vary");

  self->verdict = GTK_LABEL (sp_label_new ("", "heading", TRUE));
  self->warning = GTK_LABEL (sp_label_new ("", "warning", TRUE));
  self->basis = GTK_LABEL (sp_label_new ("", "dim-label", TRUE));
  gtk_box_append (GTK_BOX (lines), GTK_WIDGET (self->verdict));
  gtk_box_append (GTK_BOX (lines), GTK_WIDGET (self->warning));
  gtk_box_append (GTK_BOX (lines), GTK_WIDGET (self->basis));

  self->remedy = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 0);
  gtk_box_append (GTK_BOX (self->remedy),
                  create_offer (_("Record Repeatedly…"), tooltip, "win.record-repeatedly"));
  gtk_box_append (GTK_BOX (strip), lines);
  gtk_box_append (GTK_BOX (strip), self->remedy);
  return strip;
}

static GtkWidget *
create_result (SpComparePage *self)
{
  SpViewState *state = sp_page_get_state (SP_PAGE (self));
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_VERTICAL, 0);

  self->graph = SP_FLAME_GRAPH (sp_flame_graph_new (state));
  self->table = SP_TABLE (
      sp_table_new (state, _("Changes by function"), columns, G_N_ELEMENTS (columns), self));
  sp_table_set_function_func (self->table, get_function);
  sp_table_set_placeholder (self->table, _("No function matches the search"));
  gtk_widget_set_size_request (GTK_WIDGET (self->graph), -1, 115);
  gtk_widget_set_size_request (GTK_WIDGET (self->table), -1, 80);

  gtk_box_append (GTK_BOX (box), create_verdict (self));
  gtk_box_append (
      GTK_BOX (box),
      sp_compat_name (g_object_new (GTK_TYPE_PANED, "orientation", GTK_ORIENTATION_VERTICAL,
                                    "start-child", self->graph, "end-child", self->table,
                                    "shrink-start-child", FALSE, "shrink-end-child", FALSE,
                                    "vexpand", TRUE, NULL),
                      _("Divider")));
  return box;
}

static GtkWidget *
create_bar (SpComparePage *self)
{
  GtkWidget *bar = sp_page_bar_new ();
  const char *const scales[] = { _("Automatic"), _("Absolute Cost"), _("Cost per Second"), _("Share of Each Profile"), NULL };
  const char *tooltip = _("Automatic compares the absolute cost of commands that ran to their end, and the cost per second of recordings that were cut by time");
  GtkWidget *add_button =
      create_offer (_("Add Runs…"), _("Count more runs of the program on show"), "win.add-runs");

  self->baseline_button = sp_page_bar_add_button (
      bar, "", _("Choose another baseline"), G_CALLBACK (choose_baseline), self);
  gtk_widget_add_css_class (add_button, "flat");
  gtk_box_append (GTK_BOX (bar), add_button);
  gtk_box_append (GTK_BOX (bar), sp_label_new ("", "hint", FALSE));

  self->normalization = GTK_DROP_DOWN (gtk_drop_down_new_from_strings (scales));
  g_object_set (self->normalization, "valign", GTK_ALIGN_CENTER, "tooltip-text", tooltip, NULL);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->normalization),
                                  GTK_ACCESSIBLE_PROPERTY_LABEL, _("What to compare"), -1);
  g_signal_connect_swapped (self->normalization, "notify::selected",
                            G_CALLBACK (on_normalization_changed), self);
  gtk_box_append (GTK_BOX (bar), GTK_WIDGET (self->normalization));
  self->export_button =
      sp_page_bar_add_button (bar, _("Export…"), _("Save the graph as an interactive SVG"),
                                                     G_CALLBACK (export_svg), self);
  gtk_widget_set_sensitive (self->export_button, FALSE);
  return bar;
}

static void
sp_compare_page_constructed (GObject *object)
{
  SpComparePage *self = SP_COMPARE_PAGE (object);
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_VERTICAL, 0);
  GtkWidget *button =
      g_object_new (GTK_TYPE_BUTTON, "label",
                    _("Choose a Baseline…"), "halign", GTK_ALIGN_CENTER, "css-classes",
                       (const char *[]){ "pill", "suggested-action", NULL }, NULL);

  G_OBJECT_CLASS (sp_compare_page_parent_class)->constructed (object);

  g_signal_connect_swapped (button, "clicked", G_CALLBACK (choose_baseline), self);
  self->invitation =
      g_object_new (ADW_TYPE_STATUS_PAGE, "icon-name", "view-dual-symbolic", "child", button,
                    "css-classes", (const char *[]){ "compact", NULL }, NULL);
  sp_status_page_set_text (self->invitation,
                           _("Did It Get Faster?"),
                              _("Compare with an earlier profile to see whether the cost really changed, and which functions explain it."));
  self->problem = g_object_new (ADW_TYPE_STATUS_PAGE, "icon-name", "dialog-warning-symbolic",
                                "css-classes", (const char *[]){ "compact", NULL }, NULL);
  self->result = create_result (self);
  self->bar = create_bar (self);

  self->stack = g_object_new (GTK_TYPE_STACK, "vexpand", TRUE, NULL);
  gtk_stack_add_child (self->stack, self->invitation);
  gtk_stack_add_child (self->stack, self->problem);
  gtk_stack_add_child (self->stack, self->result);
  gtk_box_append (GTK_BOX (box), GTK_WIDGET (self->stack));
  gtk_box_append (GTK_BOX (box), self->bar);
  adw_bin_set_child (ADW_BIN (self), box);
}

static void
sp_compare_page_dispose (GObject *object)
{
  sp_worker_cancel (&SP_COMPARE_PAGE (object)->worker);
  G_OBJECT_CLASS (sp_compare_page_parent_class)->dispose (object);
  sp_worker_discard (g_steal_pointer (&SP_COMPARE_PAGE (object)->diff), g_object_unref);
}

static void
sp_compare_page_class_init (SpComparePageClass *klass)
{
  SpPageClass *page_class = SP_PAGE_CLASS (klass);

  G_OBJECT_CLASS (klass)->constructed = sp_compare_page_constructed;
  G_OBJECT_CLASS (klass)->dispose = sp_compare_page_dispose;
  page_class->name = "compare";
  page_class->title = N_ ("Compare");
  page_class->update = sp_compare_page_update;
}

static void
sp_compare_page_init (SpComparePage *self)
{
}
