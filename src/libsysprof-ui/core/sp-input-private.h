/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "core/sp-canvas-private.h"

G_BEGIN_DECLS

/* Adds @controller to @widget. Pairs of a signal name and a handler follow, ending in NULL. Each
 * handler gets @owner as its first argument.
 */
void sp_input_attach (GtkWidget *widget, gpointer controller, gpointer owner, ...)
    G_GNUC_NULL_TERMINATED;

/* A click gesture that responds to every mouse button. */
GtkGesture *sp_input_any_click_new (void);

typedef struct
{
  /* Magnifies by @factor, around the pixel @x. */
  void (*zoom) (gpointer owner, double factor, double x);
  /* Pans so that the content that was @dx pixels further right takes the place of the current
   * content.
   */
  void (*pan) (gpointer owner, double dx);
} SpZoomInput;

/* Makes Ctrl+scroll and pinch gestures zoom @widget, and horizontal or Shift+scroll pan it. @input
 * must be static.
 */
void sp_zoom_input_attach (GtkWidget *widget, const SpZoomInput *input, gpointer owner);

/* Makes dragging move the canvas: horizontally by calling @input, and vertically by scrolling. */
void sp_drag_input_attach (SpCanvas *canvas, const SpZoomInput *input);

/* Calls @moved (widget, x, y) when the pointer has really moved with no button held, and @left
 * (widget) when the pointer or the focus leaves @widget, or @widget leaves the screen.
 */
void sp_hover_input_attach (GtkWidget *widget, GCallback moved, GCallback left);

/* The zoom factor for @key, or 0 if it is not a zoom key. */
double sp_zoom_factor_for_key (guint key);

G_END_DECLS
