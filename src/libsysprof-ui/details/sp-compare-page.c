/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#include "core/sp-format-private.h"
#include "core/sp-palette-private.h"
#include "core/sp-worker-private.h"
#include "details/sp-details-private.h"
#include "details/sp-parts-private.h"
#include "graphs/sp-flame-graph-private.h"

/* One comparison, made on another thread. */
typedef struct
{
  SpCallgraph *after;
  SpDocument *baseline;
  SpNormalization normalization;
  SpMatches *matches;

  SpDiff *diff; /* reused from the last comparison if only the search changed */
  GError *error;
  GArray *rows;
  guint n_rose, n_fell;
  gboolean one_sided; /* some filters could not be applied to the baseline */
} Comparison;

struct _SpComparePage
{
  SpPage parent_instance;

  GtkStack *stack;
  GtkWidget *invitation, *problem, *result, *bar, *export_button, *baseline_button;
  GtkLabel *verdict, *totals;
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
  g_object_unref (self->baseline);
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

static void
compare (gpointer data, GCancellable *cancellable)
{
  Comparison *self = data;
  g_autoptr (SpQuery) query = query_for_baseline (sp_callgraph_get_query (self->after));
  g_autoptr (SpCallgraph) before = NULL;

  self->one_sided = !sp_query_equal (query, sp_callgraph_get_query (self->after));
  self->rows = g_array_new (FALSE, FALSE, sizeof (guint));
  if (self->diff == NULL &&
      (before = sp_callgraph_new (self->baseline, query, cancellable, &self->error)) != NULL)
    self->diff = sp_diff_new (before, self->after, self->normalization, cancellable, &self->error);

  for (guint i = 0; self->diff != NULL && i < sp_diff_get_n_entries (self->diff); i++)
    {
      const SpDiffEntry *entry = sp_diff_get_entry (self->diff, i);

      self->n_rose += entry->self.significant && entry->self.delta > 0;
      self->n_fell += entry->self.significant && entry->self.delta < 0;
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

static char *
format_points (double delta)
{
  if (fabs (delta) < 0.0005)
    return g_strdup_printf ("%.1f", 0.0);
  return g_strdup_printf ("%s%.1f", delta > 0 ? "+" : "−", fabs (delta) * 100);
}

static void
set_change (SpCell *cell, const SpDiffChange *change)
{
  g_autofree char *low = format_points (change->low);
  g_autofree char *high = format_points (change->high);

  cell->text = format_points (change->delta);
  cell->dimmed = !change->significant;
  cell->bold = change->significant;
  cell->fraction = MIN (fabs (change->delta) * 4, 1);
  cell->color = sp_palette_change_fill (!change->significant ? 0 : change->delta > 0 ? 1 : -1);
  cell->tooltip = g_strdup_printf (
      change->significant
      ? _("The true change is between %s and %s percentage points")
      : _("May be noise: the true change is between %s and %s percentage points"), low, high);
}

static void
self_change_cell (gpointer self, guint row, SpCell *cell)
{
  set_change (cell, &get_entry (self, row)->self);
}

static void
total_change_cell (gpointer self, guint row, SpCell *cell)
{
  set_change (cell, &get_entry (self, row)->total);
}

static void
before_cell (gpointer self, guint row, SpCell *cell)
{
  cell->text = sp_ui_format_percent (get_entry (self, row)->self.before);
  cell->dimmed = !get_entry (self, row)->self.significant;
}

static void
after_cell (gpointer self, guint row, SpCell *cell)
{
  cell->text = sp_ui_format_percent (get_entry (self, row)->self.after);
  cell->dimmed = !get_entry (self, row)->self.significant;
}

static void
function_cell (gpointer self, guint row, SpCell *cell)
{
  const SpDiffEntry *entry = get_entry (self, row);
  gboolean is_gone = entry->after_function == SP_NO_ID;
  SpCallgraph *callgraph = sp_diff_get_callgraph (
      SP_COMPARE_PAGE (self)->diff, is_gone ? SP_DIFF_SIDE_BEFORE : SP_DIFF_SIDE_AFTER);

  sp_cell_set_function (cell, sp_callgraph_get_document (callgraph),
                        is_gone ? entry->before_function : entry->after_function);
  cell->color.alpha = 0;
  cell->dimmed = !entry->self.significant && !entry->total.significant;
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

DEFINE_ENTRY_COMPARE (compare_self_changes, self.delta)
DEFINE_ENTRY_COMPARE (compare_total_changes, total.delta)
DEFINE_ENTRY_COMPARE (compare_befores, self.before)
DEFINE_ENTRY_COMPARE (compare_afters, self.after)

static const SpColumn columns[] = {
  { N_ ("Self Change"), SP_COLUMN_SHARE, 13, self_change_cell, compare_self_changes },
  { N_ ("Self Before"), SP_COLUMN_NUMBER, 9, before_cell, compare_befores },
  { N_ ("Self After"), SP_COLUMN_NUMBER, 9, after_cell, compare_afters },
  { N_ ("Total Change"), SP_COLUMN_SHARE, 13, total_change_cell, compare_total_changes },
  { N_ ("Function"), SP_COLUMN_TEXT, 0, function_cell },
};

static char *
describe_total (SpDiff *diff, SpDiffSide side)
{
  SpCallgraph *callgraph = sp_diff_get_callgraph (diff, side);
  const SpDocumentMetric *metric = sp_callgraph_get_metric (callgraph);

  /* Counts of samples would mislead if the two were taken at different rates. */
  if (metric->unit == SP_UNIT_SAMPLES && metric->period > 0)
    return sp_ui_format_duration (
        MIN ((double) sp_callgraph_get_total (callgraph) * metric->period, 9e18));
  return sp_ui_format_amount (metric->unit, sp_callgraph_get_total (callgraph));
}

static void
show_verdict (SpComparePage *self, const Comparison *comparison)
{
  g_autofree char *before = describe_total (self->diff, SP_DIFF_SIDE_BEFORE);
  g_autofree char *after = describe_total (self->diff, SP_DIFF_SIDE_AFTER);
  g_autofree char *totals = g_strdup_printf (
      comparison->one_sided ? _("Total cost: %s in the whole baseline, %s in this selection")
                            : _("Total cost: %s before, %s now"), before, after);
  g_autofree char *rose = g_strdup_printf (
      ngettext ("%u function costs more", "%u functions cost more", comparison->n_rose),
      comparison->n_rose);
  g_autofree char *fell = g_strdup_printf (
      ngettext ("%u function costs less", "%u functions cost less", comparison->n_fell),
      comparison->n_fell);
  g_autofree char *both = g_strjoin (" · ", rose, fell, NULL);

  if (comparison->n_rose + comparison->n_fell == 0)
    gtk_label_set_label (self->verdict, _("No function’s self cost changed beyond noise"));
  else
    gtk_label_set_label (self->verdict, comparison->n_fell == 0   ? rose
                                        : comparison->n_rose == 0 ? fell
                                                                  : both);
  gtk_label_set_label (self->totals, totals);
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

  comparison =
      (Comparison){ g_object_ref (sp_view_state_get_callgraph (state)), g_object_ref (baseline),
                    gtk_drop_down_get_selected (self->normalization),
                    sp_matches_ref (sp_view_state_get_matches (state)),
                    self->diff_is_stale ? NULL : g_object_ref (self->diff) };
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

static GtkWidget *
create_result (SpComparePage *self)
{
  SpViewState *state = sp_page_get_state (SP_PAGE (self));
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_VERTICAL, 0);
  GtkWidget *strip = g_object_new (GTK_TYPE_BOX, "spacing", 12, "css-classes",
                                   (const char *[]){ "verdict", NULL }, NULL);

  self->verdict = g_object_new (GTK_TYPE_LABEL, "ellipsize", PANGO_ELLIPSIZE_END, "css-classes",
                                (const char *[]){ "heading", NULL }, NULL);
  self->totals = GTK_LABEL (sp_label_new ("", "dim-label numeric", FALSE));
  gtk_box_append (GTK_BOX (strip), GTK_WIDGET (self->verdict));
  gtk_box_append (GTK_BOX (strip), GTK_WIDGET (self->totals));

  self->graph = SP_FLAME_GRAPH (sp_flame_graph_new (state));
  self->table = SP_TABLE (
      sp_table_new (state, _("Changes by function"), columns, G_N_ELEMENTS (columns), self));
  sp_table_set_function_func (self->table, get_function);
  sp_table_set_placeholder (self->table, _("No function matches the search"));
  gtk_widget_set_size_request (GTK_WIDGET (self->graph), -1, 115);
  gtk_widget_set_size_request (GTK_WIDGET (self->table), -1, 80);

  gtk_box_append (GTK_BOX (box), strip);
  gtk_box_append (GTK_BOX (box),
                  g_object_new (GTK_TYPE_PANED, "orientation", GTK_ORIENTATION_VERTICAL,
                                "start-child", self->graph, "end-child", self->table,
                                "shrink-start-child", FALSE, "shrink-end-child", FALSE, "vexpand",
                                TRUE, NULL));
  return box;
}

static GtkWidget *
create_bar (SpComparePage *self)
{
  GtkWidget *bar = sp_page_bar_new ();
  const char *const scales[] = {
    [SP_NORMALIZATION_TOTAL] =
        _("Share of Each Profile"), [SP_NORMALIZATION_TIME] =
                                         _("Cost per Second"), [SP_NORMALIZATION_NONE] =
                                                                    _("Absolute Cost"), NULL,
                                         };

  self->baseline_button = sp_page_bar_add_button (
      bar, "", _("Choose another baseline"), G_CALLBACK (choose_baseline), self);
  gtk_box_append (GTK_BOX (bar),
                  sp_label_new (_("Changes are in percentage points"), "hint", FALSE));

  self->normalization = GTK_DROP_DOWN (gtk_drop_down_new_from_strings (scales));
  g_object_set (self->normalization, "valign", GTK_ALIGN_CENTER, "tooltip-text",
                _("Shares show what grew relative to the rest. Absolute cost suits two runs that did the same work."),
                   NULL);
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
                              _("Compare with an earlier profile to see which functions really changed, and which only differ by sampling noise."));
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
