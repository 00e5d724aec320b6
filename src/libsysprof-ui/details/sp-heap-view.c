/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/sp-format-private.h"
#include "core/sp-palette-private.h"
#include "core/sp-worker-private.h"
#include "details/sp-heap-view-private.h"
#include "details/sp-parts-private.h"
#include "details/sp-time-chart-private.h"

#define OTHERS_COLOR 7
#define SIZES_WIDTH 380
#define MAX_NAME_CHARS 28

struct _SpHeapView
{
  AdwBin parent_instance;

  SpViewState *state;
  SpTimeChart *chart;
  AdwBin *legend;
  SpTable *sizes;

  SpWorker worker;
  SpMemoryLayers *layers;
  SpHeapSizes most; /* the largest count and the most bytes of any class */
};

G_DEFINE_FINAL_TYPE (SpHeapView, sp_heap_view, ADW_TYPE_BIN)

static guint changed_signal;

static int
get_series (SpHeapView *self, guint layer)
{
  return self->layers->functions[layer] != SP_NO_ID ? (int) layer : OTHERS_COLOR;
}

static GdkRGBA
get_color (int series)
{
  return sp_palette_series (series);
}

static char *
name_layer (gpointer owner, guint layer)
{
  const SpMemoryLayers *layers = SP_HEAP_VIEW (owner)->layers;
  g_autofree char *name =
      layers->functions[layer] != SP_NO_ID
          ? sp_shorten_name (
                sp_document_get_function (layers->listing->document, layers->functions[layer])
                    ->name,
                SP_SHORTENING_BARE)
          : g_strdup (_("Others"));

  return sp_ui_format_line (name, MAX_NAME_CHARS);
}

static double
get_layer (gpointer owner, guint item, guint layer, GdkRGBA *color)
{
  *color = get_color (get_series (owner, layer));
  return (double) SP_HEAP_VIEW (owner)->layers->bytes[layer][item];
}

static gboolean
get_point (gpointer owner, gint64 from, gint64 to, SpChartPoint *point)
{
  SpHeapHistory *history = SP_HEAP_VIEW (owner)->layers->history;
  const gint64 *times = sp_heap_history_get_times (history, NULL);
  const gint64 *totals = sp_heap_history_get_totals (history, NULL);
  double step = (double) MAX (times[SP_MEMORY_N_TIMES - 1] - times[0], 1) / (SP_MEMORY_N_TIMES - 1);
  guint best = (guint) CLAMP ((double) (from - times[0]) / step + 0.5, 0, SP_MEMORY_N_TIMES - 1);

  for (guint i = best + 1; i < SP_MEMORY_N_TIMES && times[i] < to; i++)
    if (totals[i] > totals[best])
      best = i;

  *point = (SpChartPoint){ (double) totals[best], best };
  return TRUE;
}

static char *
format_bytes (gpointer owner, double value)
{
  return sp_ui_format_weight (SP_UNIT_BYTES, (guint64) value);
}

static const SpHeapSizes *
get_sizes (SpHeapView *self, guint row)
{
  guint n_classes;

  return &sp_heap_history_get_sizes (self->layers->history, &n_classes)[row];
}

static void
class_cell (gpointer self, guint row, SpCell *cell)
{
  g_autofree char *size = sp_ui_format_weight (SP_UNIT_BYTES, G_GUINT64_CONSTANT (1) << row);

  cell->text = g_strconcat ("≤ ", size, NULL);
}

static void
count_cell (gpointer owner, guint row, SpCell *cell)
{
  SpHeapView *self = owner;

  cell->text = sp_ui_format_count (get_sizes (self, row)->count);
  cell->fraction = (double) get_sizes (self, row)->count / (double) self->most.count;
  cell->color = get_color (OTHERS_COLOR);
}

static void
bytes_cell (gpointer owner, guint row, SpCell *cell)
{
  SpHeapView *self = owner;

  cell->text = sp_ui_format_weight (SP_UNIT_BYTES, get_sizes (self, row)->bytes);
  cell->fraction = (double) get_sizes (self, row)->bytes / (double) MAX (self->most.bytes, 1);
  cell->color = get_color (OTHERS_COLOR);
}

static const SpColumn size_columns[] = {
  { N_ ("Size"), SP_COLUMN_TEXT, 0, class_cell },
  { N_ ("Blocks"), SP_COLUMN_SHARE, 13, count_cell },
  { N_ ("Bytes"), SP_COLUMN_SHARE, 15, bytes_cell },
};

static void
show_sizes (SpHeapView *self)
{
  GArray *rows = g_array_new (FALSE, FALSE, sizeof (guint));
  guint n_classes;
  const SpHeapSizes *sizes = sp_heap_history_get_sizes (self->layers->history, &n_classes);

  self->most = (SpHeapSizes){ 0 };
  for (guint i = 0; i < n_classes; i++)
    if (sizes[i].count > 0)
      {
        g_array_append_val (rows, i);
        self->most = (SpHeapSizes){ MAX (self->most.count, sizes[i].count),
                                    MAX (self->most.bytes, sizes[i].bytes) };
      }

  sp_table_set_rows (self->sizes, rows, NULL);
}

static void
show_chart (SpHeapView *self)
{
  const gint64 *totals = sp_heap_history_get_totals (self->layers->history, NULL);
  GtkWidget *legend = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 12);
  SpChartSource source = { .is_bytes = TRUE,
                           .n_layers = self->layers->n_layers,
                           .get = get_point,
                           .format = format_bytes,
                           .get_layer = get_layer,
                           .name_layer = name_layer };

  sp_listing_get_span (self->layers->listing, &source.from, &source.to);
  for (guint i = 0; i < SP_MEMORY_N_TIMES; i++)
    source.maximum = MAX (source.maximum, (double) totals[i]);
  sp_time_chart_set_source (self->chart, &source, _("The heap over time"));

  for (guint layer = 0; layer < self->layers->n_layers; layer++)
    {
      g_autofree char *name = name_layer (self, layer);

      gtk_box_append (GTK_BOX (legend),
                      sp_legend_item_new (get_color, get_series (self, layer), name));
    }
  adw_bin_set_child (self->legend, legend);
}

static void
computed (gpointer owner, gpointer data)
{
  SpHeapView *self = owner;
  SpMemoryLayers *layers = data;

  gtk_widget_set_visible (owner, layers->history != NULL);
  if (layers->history == NULL)
    return;

  sp_table_set_rows (self->sizes, g_array_new (FALSE, FALSE, sizeof (guint)), NULL);
  sp_worker_discard (self->layers, (GDestroyNotify) sp_memory_layers_free);
  self->layers = g_memdup2 (layers, sizeof *layers);
  g_object_ref (layers->listing);
  g_object_ref (layers->history);

  show_chart (self);
  show_sizes (self);
  g_signal_emit (self, changed_signal, 0);
}

void
sp_heap_view_update (SpHeapView *self)
{
  sp_worker_start (&self->worker, self->state, (SpWorkFunc) sp_memory_layers_compute, computed,
                   self, sp_memory_layers_new (sp_listing_new (self->state)),
                   (GDestroyNotify) sp_memory_layers_free);
}

GdkRGBA
sp_heap_view_get_color (SpHeapView *self, SpDocument *document, guint32 function)
{
  for (guint i = 0; self->layers != NULL && self->layers->listing->document == document &&
                    i < self->layers->n_layers;
       i++)
    if (self->layers->functions[i] == function)
      return get_color (get_series (self, i));

  return (GdkRGBA){ 0 };
}

GtkWidget *
sp_heap_view_new (SpViewState *state)
{
  SpHeapView *self = g_object_new (SP_TYPE_HEAP_VIEW, NULL);
  GtkWidget *start =
      g_object_new (GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "hexpand", TRUE, NULL);
  GtkWidget *sizes =
      sp_table_new (state, _("Sizes of blocks"), size_columns, G_N_ELEMENTS (size_columns), self);
  GtkWidget *halves = sp_halves_new (start, sizes);

  self->state = g_object_ref (state);
  self->chart = SP_TIME_CHART (sp_time_chart_new (self));
  self->legend =
      g_object_new (ADW_TYPE_BIN, "name", "layers", "margin-start", 14, "margin-bottom", 6, NULL);
  self->sizes = SP_TABLE (sizes);

  g_object_set (sizes, "name", "sizes", "width-request", SIZES_WIDTH, "hexpand", FALSE, NULL);
  gtk_widget_set_size_request (GTK_WIDGET (self->chart), 200, 90);
  sp_table_set_placeholder (self->sizes, _("Nothing was allocated"));
  gtk_box_set_homogeneous (GTK_BOX (halves), FALSE);
  gtk_box_append (GTK_BOX (start), GTK_WIDGET (self->chart));
  gtk_box_append (GTK_BOX (start),
                  g_object_new (GTK_TYPE_SCROLLED_WINDOW, "hscrollbar-policy", GTK_POLICY_EXTERNAL,
                                "vscrollbar-policy", GTK_POLICY_NEVER, "child",
                                g_object_new (GTK_TYPE_VIEWPORT, "hscroll-policy",
                                              GTK_SCROLL_NATURAL, "child", self->legend, NULL),
                                NULL));
  adw_bin_set_child (ADW_BIN (self), halves);
  return GTK_WIDGET (self);
}

static void
sp_heap_view_dispose (GObject *object)
{
  SpHeapView *self = SP_HEAP_VIEW (object);

  sp_worker_cancel (&self->worker);
  G_OBJECT_CLASS (sp_heap_view_parent_class)->dispose (object);
  sp_worker_discard (g_steal_pointer (&self->layers), (GDestroyNotify) sp_memory_layers_free);
  g_clear_object (&self->state);
}

static void
sp_heap_view_class_init (SpHeapViewClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = sp_heap_view_dispose;
  changed_signal = g_signal_new ("changed", SP_TYPE_HEAP_VIEW, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                 NULL, G_TYPE_NONE, 0);
}

static void
sp_heap_view_init (SpHeapView *self)
{
}
