/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gtk/gtk.h>

G_BEGIN_DECLS

/* Shorthands for widgets that draw themselves. */

void
sp_draw_box (GtkSnapshot *snapshot, GdkRGBA color, double x, double y, double width, double height);
void sp_draw_rounded (GtkSnapshot *snapshot,
                      GdkRGBA color,
                      double x,
                      double y,
                      double width,
                      double height,
                      double radius);
void sp_draw_outline (GtkSnapshot *snapshot,
                      GdkRGBA color,
                      const graphene_rect_t *bounds,
                      double radius,
                      float thickness);

/* A chevron centred on the point, which points down if @open and otherwise right. */
void sp_draw_expander (GtkSnapshot *snapshot, GdkRGBA color, double x, double y, gboolean open);

typedef enum
{
  SP_TEXT_PLAIN = 0,
  SP_TEXT_SMALL = 1 << 0,
  SP_TEXT_BOLD = 1 << 1,
  SP_TEXT_TABULAR = 1 << 2,
} SpTextStyle;

PangoLayout *sp_text_new (GtkWidget *widget, const char *text, SpTextStyle style);
int sp_text_get_width (PangoLayout *layout);

/* Ellipsizes the text to @width, and tells whether that cut it. */
gboolean sp_text_fit (PangoLayout *layout, int width);

/* The height of a line, and the width of a digit, in the font of @widget. */
int sp_text_get_line_height (GtkWidget *widget);
double sp_text_get_digit_width (GtkWidget *widget);

/* Draws the text from @x, centred between @y and @y + @height. */
void sp_draw_text (GtkSnapshot *snapshot,
                   PangoLayout *layout,
                   GdkRGBA color,
                   double x,
                   double y,
                   double height);

/* The same, but aligned to the baseline that @other would have in that position. */
void sp_draw_text_beside (GtkSnapshot *snapshot,
                          PangoLayout *layout,
                          PangoLayout *other,
                          GdkRGBA color,
                          double x,
                          double y,
                          double height);

G_END_DECLS
