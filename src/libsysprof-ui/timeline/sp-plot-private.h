/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gtk/gtk.h>

G_BEGIN_DECLS

/* A chart of one value per column of device pixels. It becomes one texture, which any renderer
 * draws far faster than thousands of rectangles.
 */
typedef struct
{
  int width;
  int height;
  int scale;
  guint8 *pixels; /* RGBA, premultiplied */
} SpPlot;

/* The size is in logical pixels; the fields are in device pixels. */
void sp_plot_init (SpPlot *self, int width, int height, int scale);

/* Paints column @x over its existing pixels, from @low to @high, where 0 is the bottom and 1 the
 * top.
 */
void sp_plot_fill (SpPlot *self, int x, double low, double high, const GdkRGBA *color);

/* Draws the plot with its top at @y, and frees its pixels. */
void sp_plot_finish (SpPlot *self, GtkSnapshot *snapshot, double y);

G_END_DECLS
