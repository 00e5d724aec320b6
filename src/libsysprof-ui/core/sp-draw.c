/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <math.h>

#include "core/sp-draw-private.h"

void
sp_draw_box (GtkSnapshot *snapshot, GdkRGBA color, double x, double y, double width, double height)
{
  if (width > 0 && height > 0)
    gtk_snapshot_append_color (snapshot, &color, &GRAPHENE_RECT_INIT (x, y, width, height));
}

static GskRoundedRect
round_corners (const graphene_rect_t *bounds, double radius)
{
  GskRoundedRect rect;

  gsk_rounded_rect_init_from_rect (&rect, bounds,
                                   MIN (radius, MIN (bounds->size.width, bounds->size.height) / 2));

  return rect;
}

void
sp_draw_rounded (GtkSnapshot *snapshot,
                 GdkRGBA color,
                 double x,
                 double y,
                 double width,
                 double height,
                 double radius)
{
  GskRoundedRect rect;

  if (width <= 0 || height <= 0)
    return;

  rect = round_corners (&GRAPHENE_RECT_INIT (x, y, width, height), radius);
  gtk_snapshot_push_rounded_clip (snapshot, &rect);
  gtk_snapshot_append_color (snapshot, &color, &rect.bounds);
  gtk_snapshot_pop (snapshot);
}

void
sp_draw_outline (GtkSnapshot *snapshot,
                 GdkRGBA color,
                 const graphene_rect_t *bounds,
                 double radius,
                 float thickness)
{
  GskRoundedRect rect = round_corners (bounds, radius);

  gtk_snapshot_append_border (snapshot, &rect,
                              (float[4]){ thickness, thickness, thickness, thickness },
                              (GdkRGBA[4]){ color, color, color, color });
}

void
sp_draw_expander (GtkSnapshot *snapshot, GdkRGBA color, double x, double y, gboolean open)
{
  GskRoundedRect rect = round_corners (&GRAPHENE_RECT_INIT (-4, -4, 6.5, 6.5), 0);

  gtk_snapshot_save (snapshot);
  gtk_snapshot_translate (snapshot, &GRAPHENE_POINT_INIT (x, y));
  gtk_snapshot_rotate (snapshot, open ? 45 : -45);
  gtk_snapshot_append_border (snapshot, &rect, (float[4]){ 0, 1.6f, 1.6f, 0 },
                              (GdkRGBA[4]){ color, color, color, color });
  gtk_snapshot_restore (snapshot);
}

PangoLayout *
sp_text_new (GtkWidget *widget, const char *text, SpTextStyle style)
{
  PangoLayout *layout = gtk_widget_create_pango_layout (widget, text);
  g_autoptr (PangoAttrList) attributes = pango_attr_list_new ();

  if (style & SP_TEXT_SMALL)
    pango_attr_list_insert (attributes, pango_attr_scale_new (0.85));
  if (style & SP_TEXT_BOLD)
    pango_attr_list_insert (attributes, pango_attr_weight_new (PANGO_WEIGHT_BOLD));
  if (style & SP_TEXT_TABULAR)
    pango_attr_list_insert (attributes, pango_attr_font_features_new ("tnum"));

  pango_layout_set_attributes (layout, attributes);
  pango_layout_set_single_paragraph_mode (layout, TRUE);
  pango_layout_set_auto_dir (layout, FALSE);

  return layout;
}

int
sp_text_get_width (PangoLayout *layout)
{
  int width;

  pango_layout_get_pixel_size (layout, &width, NULL);

  return width;
}

gboolean
sp_text_fit (PangoLayout *layout, int width)
{
  pango_layout_set_ellipsize (layout, PANGO_ELLIPSIZE_END);
  pango_layout_set_width (layout, MAX (width, 0) * PANGO_SCALE);

  return pango_layout_is_ellipsized (layout);
}

static int
read_metric (GtkWidget *widget, int (*getter) (PangoFontMetrics *metrics))
{
  PangoFontMetrics *metrics =
      pango_context_get_metrics (gtk_widget_get_pango_context (widget), NULL, NULL);
  int value = getter (metrics);

  pango_font_metrics_unref (metrics);

  return value;
}

int
sp_text_get_line_height (GtkWidget *widget)
{
  return PANGO_PIXELS_CEIL (read_metric (widget, pango_font_metrics_get_ascent) +
                            read_metric (widget, pango_font_metrics_get_descent));
}

double
sp_text_get_digit_width (GtkWidget *widget)
{
  return (double) read_metric (widget, pango_font_metrics_get_approximate_digit_width) /
         PANGO_SCALE;
}

void
sp_draw_text_beside (GtkSnapshot *snapshot,
                     PangoLayout *layout,
                     PangoLayout *other,
                     GdkRGBA color,
                     double x,
                     double y,
                     double height)
{
  PangoRectangle extents;

  pango_layout_get_pixel_extents (other, NULL, &extents);
  y = floor (y + (height - extents.height) / 2) + PANGO_PIXELS (pango_layout_get_baseline (other)) -
      PANGO_PIXELS (pango_layout_get_baseline (layout));

  /* In a right-to-left locale the extents do not begin at the origin, so subtract their offset. */
  pango_layout_get_pixel_extents (layout, NULL, &extents);
  gtk_snapshot_save (snapshot);
  gtk_snapshot_translate (snapshot, &GRAPHENE_POINT_INIT (round (x) - extents.x, y));
  gtk_snapshot_append_layout (snapshot, layout, &color);
  gtk_snapshot_restore (snapshot);
}

void
sp_draw_text (GtkSnapshot *snapshot,
              PangoLayout *layout,
              GdkRGBA color,
              double x,
              double y,
              double height)
{
  sp_draw_text_beside (snapshot, layout, layout, color, x, y, height);
}
