/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gtk/gtk.h>

#include "core/sp-matches-private.h"

G_BEGIN_DECLS

/* Draws the labelled boxes of flame graphs and flame charts, and caches their labels. */
typedef struct _SpBoxPainter SpBoxPainter;

typedef struct
{
  graphene_rect_t bounds;
  guint function;    /* or SP_NO_ID */
  const char *title; /* the label, if the box is not a function */
  gint64 value;      /* shown at the right end of a wide box */
  GdkRGBA fill;      /* transparent for the colour of its kind */

  gboolean is_faded;   /* the search or a filter leaves it out */
  gboolean is_found;   /* the search finds it */
  gboolean is_context; /* it extends beyond the view, so its width misleads */
  gboolean is_hovered;
  gboolean is_selected; /* its function is the selected one */
  gboolean is_cursor;
} SpBox;

typedef char *(*SpBoxValueFunc) (gint64 value, gpointer data);

/* @widget and @document must outlive the painter. */
SpBoxPainter *sp_box_painter_new (GtkWidget *widget,
                                  SpDocument *document,
                                  SpBoxValueFunc format_value,
                                  gpointer data);
void sp_box_painter_free (SpBoxPainter *self);

/* Call before the first box of each frame. */
void sp_box_painter_begin (SpBoxPainter *self);

/* Snaps a stretch of a row to device pixels, and leaves a gap to its neighbours. */
graphene_rect_t
sp_box_painter_place (SpBoxPainter *self, double x, double width, double y, int row_height);

void sp_box_painter_draw (SpBoxPainter *self, GtkSnapshot *snapshot, const SpBox *box);

/* A grey between the background colour (@strength 0) and the colour of unknown code (1). */
GdkRGBA sp_box_get_neutral (double strength);

G_END_DECLS
