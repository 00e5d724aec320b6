/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gtk/gtk.h>

G_BEGIN_DECLS

#define SP_CHART_MAX_GUIDES 2

/* The largest value in a span of time, and the item that has it. */
typedef struct
{
  double value;
  guint item;
  gint64 time; /* the time of the bar, in a chart of bars */
} SpChartPoint;

/* What a chart plots. @get is called for each column of pixels, so it must be quick. */
typedef struct
{
  gint64 from, to;
  double minimum, maximum;
  guint color;  /* for sp_palette_series() */
  guint n_bars; /* the number of separate events, or 0 for a continuous value */
  gboolean is_bytes;

  /* Levels to draw a dashed line at. */
  struct
  {
    const char *label;
    double value;
  } guides[SP_CHART_MAX_GUIDES];

  /* FALSE if there is nothing in @from <= time < @to. */
  gboolean (*get) (gpointer owner, gint64 from, gint64 to, SpChartPoint *point);
  char *(*format) (gpointer owner, double value);

  /* Optional: a line for the hover card. */
  const char *(*describe) (gpointer owner, guint item);

  /* Optional: divides a continuous value into layers, the lowest first. */
  guint n_layers;
  double (*get_layer) (gpointer owner, guint item, guint layer, GdkRGBA *color);
  char *(*name_layer) (gpointer owner, guint layer);
} SpChartSource;

/* Values over time, with axes and a hover card. Signal: "picked" (guint item), for bars. */
#define SP_TYPE_TIME_CHART (sp_time_chart_get_type ())
G_DECLARE_FINAL_TYPE (SpTimeChart, sp_time_chart, SP, TIME_CHART, GtkWidget)

GtkWidget *sp_time_chart_new (gpointer owner);

/* @label is for screen readers. */
void sp_time_chart_set_source (SpTimeChart *self, const SpChartSource *source, const char *label);

/* Highlights the bar of @value at @time. A negative @value removes the highlight. */
void sp_time_chart_set_pick (SpTimeChart *self, gint64 time, double value);

G_END_DECLS
