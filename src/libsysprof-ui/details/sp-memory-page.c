/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/sp-format-private.h"
#include "core/sp-palette-private.h"
#include "core/sp-worker-private.h"
#include "details/sp-details-private.h"
#include "details/sp-heap-view-private.h"
#include "details/sp-parts-private.h"
#include "sp-compat-private.h"

#define HEAP_HEIGHT 230

struct _SpMemoryPage
{
  SpPage parent_instance;

  AdwBin *figures;
  SpHeapView *heap;
  SpTable *table;

  SpWorker worker;
  SpListing *listing;
};

G_DEFINE_FINAL_TYPE (SpMemoryPage, sp_memory_page, SP_TYPE_PAGE)

static const char *const meanings[SP_N_MEMORY_METRICS] = {
  [SP_MEMORY_PEAK] = N_ ("The blocks that were live when the heap was largest"),
  [SP_MEMORY_RESIDENT] = N_ ("The memory in RAM at its largest, whichever allocator gave it"),
  [SP_MEMORY_LEAKED] =
      N_ ("The blocks that were never freed, whether or not they were still in use"),
  [SP_MEMORY_UNREACHABLE] = N_ ("Real leaks: blocks to which no pointer led at the end"),
  [SP_MEMORY_ALLOCATED] = N_ ("The sizes of all blocks, added up"),
  [SP_MEMORY_ALLOCATIONS] = N_ ("How many blocks were allocated"),
  [SP_MEMORY_TEMPORARY] =
      N_ ("Churn: blocks that were freed before their thread’s next allocation"),
};

static const SpMemoryRow *
get_row (SpMemoryPage *self, guint row)
{
  return sp_listing_item (self->listing, SpMemoryRow, row);
}

static gboolean
is_current (SpMemoryPage *self)
{
  return self->listing != NULL &&
         self->listing->document == sp_view_state_get_document (sp_page_get_state (SP_PAGE (self)));
}

static guint
get_function (gpointer self, guint row)
{
  return is_current (self) ? get_row (self, row)->function : SP_NO_ID;
}

static char *
format_weight (SpMemoryMetric metric, gint64 weight)
{
  return sp_ui_format_weight (metric < SP_MEMORY_ALLOCATIONS ? SP_UNIT_BYTES : SP_UNIT_COUNT,
                              weight);
}

static void
function_cell (gpointer owner, guint row, SpCell *cell)
{
  SpMemoryPage *self = owner;

  sp_cell_set_function (cell, self->listing->document, get_row (self, row)->function);
  cell->color =
      sp_heap_view_get_color (self->heap, self->listing->document, get_row (self, row)->function);
  if (cell->color.alpha == 0)
    cell->color = sp_palette_ink (0.12);
}

/* What has much of a column's total stands out. */
static void
fill_cell (SpMemoryPage *self, guint row, SpMemoryMetric metric, SpCell *cell)
{
  gint64 weight = get_row (self, row)->weights[metric];

  cell->text = weight > 0 ? format_weight (metric, weight) : g_strdup ("–");
  cell->dimmed = weight == 0;
  cell->bold = weight > get_row (self, 0)->weights[metric] / 3;
}

#define DEFINE_COLUMN(name, metric)                                     \
  SP_DEFINE_ITEM_COMPARE (compare_##name, SpMemoryRow, weights[metric]) \
  static void name##_cell (gpointer self, guint row, SpCell *cell)      \
  {                                                                     \
    fill_cell (self, row, metric, cell);                                \
  }

DEFINE_COLUMN (peak, SP_MEMORY_PEAK)
DEFINE_COLUMN (resident, SP_MEMORY_RESIDENT)
DEFINE_COLUMN (leaked, SP_MEMORY_LEAKED)
DEFINE_COLUMN (unreachable, SP_MEMORY_UNREACHABLE)
DEFINE_COLUMN (allocated, SP_MEMORY_ALLOCATED)
DEFINE_COLUMN (allocations, SP_MEMORY_ALLOCATIONS)
DEFINE_COLUMN (temporary, SP_MEMORY_TEMPORARY)

/* The column of a metric is the one after its number. */
static const SpColumn columns[] = {
  { N_ ("Allocated In"), SP_COLUMN_TEXT, 0, function_cell },
  { N_ ("Peak Heap"), SP_COLUMN_NUMBER, 11, peak_cell, compare_peak },
  { N_ ("Resident"), SP_COLUMN_NUMBER, 10, resident_cell, compare_resident, 700 },
  { N_ ("Not Freed"), SP_COLUMN_NUMBER, 10, leaked_cell, compare_leaked, 900 },
  { N_ ("Unreachable"), SP_COLUMN_NUMBER, 12, unreachable_cell, compare_unreachable },
  { N_ ("Allocated"), SP_COLUMN_NUMBER, 10, allocated_cell, compare_allocated },
  { N_ ("Blocks"), SP_COLUMN_NUMBER, 11, allocations_cell, compare_allocations },
  { N_ ("Temporary"), SP_COLUMN_NUMBER, 11, temporary_cell, compare_temporary, 1000 },
};

static gboolean
has_metric (SpDocument *document, SpMemoryMetric metric)
{
  return sp_document_lookup_metric (document, sp_memory_metric_get_name (metric), NULL) != NULL;
}

static void
show_stacks (SpMemoryPage *self, GtkWidget *button)
{
  gtk_widget_activate_action (GTK_WIDGET (self), "profile.metric", "s",
                              gtk_widget_get_name (button));
  sp_view_state_show_page (sp_page_get_state (SP_PAGE (self)), "flame-graph");
}

static GtkWidget *
create_figure (SpMemoryPage *self, SpMemoryMetric metric)
{
  gint64 total = get_row (self, 0)->weights[metric];
  g_autofree char *value = format_weight (metric, total);
  GtkWidget *button =
      g_object_new (GTK_TYPE_BUTTON, "child",
                    sp_figure_new (_(columns[metric + 1].title), value), "has-frame", FALSE,
                                   "name", sp_memory_metric_get_name (metric), "tooltip-text",
                                   _(meanings[metric]), NULL);

  if (metric == SP_MEMORY_UNREACHABLE && total > 0)
    gtk_widget_add_css_class (button, "error");
  g_signal_connect_swapped (button, "clicked", G_CALLBACK (show_stacks), self);
  return button;
}

static void
select_function (SpMemoryPage *self)
{
  guint function = sp_view_state_get_function (sp_page_get_state (SP_PAGE (self)));
  guint selected = SP_NO_ROW;

  for (guint row = 1; is_current (self) && row < self->listing->items->len; row++)
    if (get_row (self, row)->function == function)
      selected = row;
  sp_table_select (self->table, selected);
}

static void
show_rows (SpMemoryPage *self)
{
  if (self->listing != NULL)
    sp_table_set_rows (self->table, g_array_ref (self->listing->rows), self->listing);
}

static void
listed (gpointer owner, gpointer listing)
{
  SpMemoryPage *self = owner;
  GtkWidget *figures = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 6);

  sp_worker_discard (self->listing, g_object_unref);
  self->listing = g_object_ref (listing);
  show_rows (self);
  select_function (self);

  for (SpMemoryMetric metric = 0; metric < SP_N_MEMORY_METRICS; metric++)
    {
      sp_table_set_column_visible (self->table, metric + 1,
                                   has_metric (self->listing->document, metric));
      if (has_metric (self->listing->document, metric))
        gtk_box_append (GTK_BOX (figures), create_figure (self, metric));
    }
  adw_bin_set_child (self->figures, figures);
}

static void
sp_memory_page_update (SpPage *page, SpChange changes)
{
  SpMemoryPage *self = SP_MEMORY_PAGE (page);
  SpViewState *state = sp_page_get_state (page);

  if (changes & SP_CHANGE_CALLGRAPH)
    sp_heap_view_update (self->heap);

  if (changes & (SP_CHANGE_CALLGRAPH | SP_CHANGE_SEARCH))
    sp_worker_start (&self->worker, state, (SpWorkFunc) sp_memory_list, listed, self,
                     sp_listing_new (state), g_object_unref);
  else if (changes & SP_CHANGE_FUNCTION)
    select_function (self);
}

static gboolean
has_data (SpPage *page)
{
  SpDocument *document = sp_view_state_get_document (sp_page_get_state (page));

  return has_metric (document, SP_MEMORY_ALLOCATED) || has_metric (document, SP_MEMORY_RESIDENT);
}

static void
sp_memory_page_constructed (GObject *object)
{
  SpMemoryPage *self = SP_MEMORY_PAGE (object);
  SpViewState *state = sp_page_get_state (SP_PAGE (object));
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_VERTICAL, 0);

  G_OBJECT_CLASS (sp_memory_page_parent_class)->constructed (object);

  self->figures = g_object_new (ADW_TYPE_BIN, "name", "figures", NULL);
  self->heap = SP_HEAP_VIEW (sp_heap_view_new (state));
  self->table = SP_TABLE (
      sp_table_new (state, _("Memory by function"), columns, G_N_ELEMENTS (columns), self));

  gtk_widget_set_name (GTK_WIDGET (self->table), "memory");
  sp_table_set_natural_order (self->table, SP_MEMORY_PEAK + 1, GTK_SORT_DESCENDING);
  sp_table_set_function_func (self->table, get_function);
  sp_table_set_placeholder (self->table, _("No memory matches the filters"));
  g_signal_connect_object (self->heap, "changed", G_CALLBACK (show_rows), self, G_CONNECT_SWAPPED);

  gtk_box_append (GTK_BOX (box),
                  g_object_new (GTK_TYPE_SCROLLED_WINDOW, "hscrollbar-policy", GTK_POLICY_EXTERNAL,
                                "vscrollbar-policy", GTK_POLICY_NEVER, "child", self->figures,
                                "css-classes", (const char *[]){ "memory-figures", NULL }, NULL));
  gtk_box_append (
      GTK_BOX (box),
      sp_compat_name (g_object_new (GTK_TYPE_PANED, "orientation", GTK_ORIENTATION_VERTICAL,
                                    "start-child", self->heap, "end-child", self->table,
                                    "shrink-start-child", FALSE, "shrink-end-child", FALSE,
                                    "position", HEAP_HEIGHT, "vexpand", TRUE, NULL),
                      _("Divider")));
  adw_bin_set_child (ADW_BIN (self), box);
}

static void
sp_memory_page_dispose (GObject *object)
{
  sp_worker_cancel (&SP_MEMORY_PAGE (object)->worker);
  G_OBJECT_CLASS (sp_memory_page_parent_class)->dispose (object);
  sp_worker_discard (g_steal_pointer (&SP_MEMORY_PAGE (object)->listing), g_object_unref);
}

static void
sp_memory_page_class_init (SpMemoryPageClass *klass)
{
  SpPageClass *page_class = SP_PAGE_CLASS (klass);

  G_OBJECT_CLASS (klass)->constructed = sp_memory_page_constructed;
  G_OBJECT_CLASS (klass)->dispose = sp_memory_page_dispose;
  page_class->name = "memory";
  page_class->title = N_ ("Memory");
  page_class->has_data = has_data;
  page_class->update = sp_memory_page_update;
}

static void
sp_memory_page_init (SpMemoryPage *self)
{
}
