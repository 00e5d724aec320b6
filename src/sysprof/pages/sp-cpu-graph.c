/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n.h>
#include <math.h>

#include "pages/sp-cpu-graph.h"
#include "sp-compat-private.h"

#define MIN_SECONDS 10.0
#define MAX_SECONDS 60.0
#define HEADROOM 1.25

typedef struct
{
  double seconds;
  double cpus;
} Point;

struct _SpCpuGraph
{
  GtkWidget parent_instance;

  GArray *points;
};

G_DEFINE_FINAL_TYPE (SpCpuGraph, sp_cpu_graph, GTK_TYPE_WIDGET)

void
sp_cpu_graph_add (SpCpuGraph *self, double seconds, double cpus)
{
  g_array_append_val (self->points, ((Point){ seconds, cpus }));
  while (self->points->len > 2 &&
         g_array_index (self->points, Point, 1).seconds < seconds - MAX_SECONDS)
    g_array_remove_index (self->points, 0);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

/* The height of the graph in whole CPUs. A peak just above a whole number does not add another CPU.
 */
static double
full_scale (SpCpuGraph *self)
{
  double peak = 1;

  for (guint i = 0; i < self->points->len; i++)
    peak = MAX (peak, g_array_index (self->points, Point, i).cpus / HEADROOM);
  return ceil (peak);
}

static void
draw_rule (GtkWidget *widget, cairo_t *cr, double y, double cpus)
{
  /* Translators: a level on the CPU graph, where 100% is one busy processor */
  g_autofree char *text = g_strdup_printf (_("%.0f%%"), cpus * 100);
  g_autoptr (PangoLayout) layout = gtk_widget_create_pango_layout (widget, text);
  GdkRGBA ink = sp_compat_get_color (gtk_widget_get_parent (widget));
  double contrast =
      adw_style_manager_get_high_contrast (adw_style_manager_get_default ()) ? 1.8 : 1;
  int width, height;

  pango_layout_get_pixel_size (layout, &width, &height);
  cairo_set_source_rgba (cr, ink.red, ink.green, ink.blue, 0.1 * contrast);
  cairo_rectangle (cr, 0, round (y), gtk_widget_get_width (widget) - width - 18, 1);
  cairo_fill (cr);
  cairo_set_source_rgba (cr, ink.red, ink.green, ink.blue, 0.55 * contrast);
  cairo_move_to (cr, gtk_widget_get_width (widget) - width - 12, round (y - height / 2.0));
  pango_cairo_show_layout (cr, layout);
}

static void
sp_cpu_graph_snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  SpCpuGraph *self = SP_CPU_GRAPH (widget);
  const Point *points = (const Point *) self->points->data;
  guint n_points = self->points->len;
  double height = gtk_widget_get_height (widget);
  double width = gtk_widget_get_width (widget) - 60;
  double cpus = full_scale (self);
  double y_scale = height / (cpus * HEADROOM);
  GdkRGBA color = sp_compat_get_color (widget);
  cairo_t *cr = gtk_snapshot_append_cairo (
      snapshot, &GRAPHENE_RECT_INIT (0, 0, gtk_widget_get_width (widget), height));

  draw_rule (widget, cr, height - cpus * y_scale, cpus);
  draw_rule (widget, cr, height - cpus * y_scale / 2, cpus / 2);

  if (n_points > 0)
    {
      double now = points[n_points - 1].seconds;
      double span = CLAMP (now, MIN_SECONDS, MAX_SECONDS);
      double start = MAX (0, now - span);
      double x = 0, y = height - points[0].cpus * y_scale;

      cairo_move_to (cr, x, y);
      for (guint i = 0; i < n_points; i++)
        {
          x = (points[i].seconds - start) / span * width;
          y = height - points[i].cpus * y_scale;
          cairo_line_to (cr, x, y);
        }
      gdk_cairo_set_source_rgba (cr, &color);
      cairo_set_line_width (cr, 2);
      cairo_set_line_join (cr, CAIRO_LINE_JOIN_ROUND);
      cairo_stroke_preserve (cr);
      cairo_line_to (cr, x, height);
      cairo_line_to (cr, 0, height);
      cairo_set_source_rgba (cr, color.red, color.green, color.blue, 0.16);
      cairo_fill (cr);
      gdk_cairo_set_source_rgba (cr, &color);
      cairo_arc (cr, x, y, 3.5, 0, 2 * G_PI);
      cairo_fill (cr);
    }
  cairo_destroy (cr);
}

static void
sp_cpu_graph_finalize (GObject *object)
{
  g_array_unref (SP_CPU_GRAPH (object)->points);
  G_OBJECT_CLASS (sp_cpu_graph_parent_class)->finalize (object);
}

static void
sp_cpu_graph_class_init (SpCpuGraphClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = sp_cpu_graph_finalize;
  GTK_WIDGET_CLASS (klass)->snapshot = sp_cpu_graph_snapshot;
  gtk_widget_class_set_css_name (GTK_WIDGET_CLASS (klass), "cpugraph");
  gtk_widget_class_set_accessible_role (GTK_WIDGET_CLASS (klass), GTK_ACCESSIBLE_ROLE_IMG);
}

static void
sp_cpu_graph_init (SpCpuGraph *self)
{
  self->points = g_array_new (FALSE, FALSE, sizeof (Point));
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  _("CPU use over time"), -1);
}
