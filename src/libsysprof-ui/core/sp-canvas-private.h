/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gtk/gtk.h>

G_BEGIN_DECLS

/* The base of widgets that are taller than their GtkScrolledWindow and draw only what is in view.
 * A subclass chains up from size_allocate.
 */
#define SP_TYPE_CANVAS (sp_canvas_get_type ())
G_DECLARE_DERIVABLE_TYPE (SpCanvas, sp_canvas, SP, CANVAS, GtkWidget)

struct _SpCanvasClass
{
  GtkWidgetClass parent_class;

  /* Optional: called after scrolling, when a redraw has already been queued. */
  void (*scrolled) (SpCanvas *self);
};

/* A scrolled window around @self. */
GtkWidget *sp_canvas_wrap (SpCanvas *self);

/* Removes the canvas from its scrolled window and disposes it. Dropping it is not enough: GTK 4.8
 * leaks the widget that was under the pointer when a menu opened, and a canvas may hold a whole
 * profile.
 */
void sp_canvas_destroy (SpCanvas *self);

void sp_canvas_set_content_height (SpCanvas *self, double height);

/* How much of the content is scrolled out of view at the top, in whole pixels. */
double sp_canvas_get_scroll (SpCanvas *self);
void sp_canvas_set_scroll (SpCanvas *self, double scroll);

/* Scrolls as little as is needed to show the content from @y to @y + @height. */
void sp_canvas_reveal (SpCanvas *self, double y, double height);

/* Unparents all children. Any widget with children of its own can call this from dispose. */
void sp_widget_remove_children (GtkWidget *widget);

G_END_DECLS
