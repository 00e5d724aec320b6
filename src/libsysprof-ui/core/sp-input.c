/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <math.h>

#include "core/sp-input-private.h"

#define WHEEL_FACTOR 1.35
#define WHEEL_PIXELS 60
#define KEY_FACTOR 2.0
#define DRAG_THRESHOLD 5

typedef struct
{
  const SpZoomInput *input;
  gpointer owner;
  double pointer_x;
  double pinch_scale;
} Tracker;

static void
track_pointer (Tracker *self, double x, double y)
{
  self->pointer_x = x;
}

static gboolean
scrolled (Tracker *self, double dx, double dy, GtkEventControllerScroll *controller)
{
  GdkModifierType modifiers =
      gtk_event_controller_get_current_event_state (GTK_EVENT_CONTROLLER (controller));
  double pixels =
      gtk_event_controller_scroll_get_unit (controller) == GDK_SCROLL_UNIT_WHEEL ? WHEEL_PIXELS : 2;

  if (modifiers & GDK_CONTROL_MASK)
    self->input->zoom (self->owner, pow (WHEEL_FACTOR, -dy * pixels / WHEEL_PIXELS),
                       self->pointer_x);
  else if (fabs (dx) > fabs (dy))
    self->input->pan (self->owner, dx * pixels);
  else if (modifiers & GDK_SHIFT_MASK)
    self->input->pan (self->owner, dy * pixels);
  else
    return GDK_EVENT_PROPAGATE;

  return GDK_EVENT_STOP;
}

static void
pinch_began (Tracker *self)
{
  self->pinch_scale = 1;
}

static void
pinched (Tracker *self, double scale, GtkGesture *gesture)
{
  double x, y;

  if (scale <= 0 || !gtk_gesture_get_bounding_box_center (gesture, &x, &y))
    return;

  self->input->zoom (self->owner, scale / self->pinch_scale, x);
  self->pinch_scale = scale;
}

void
sp_input_attach (GtkWidget *widget, gpointer controller, gpointer owner, ...)
{
  const char *signal;
  va_list args;

  va_start (args, owner);
  while ((signal = va_arg (args, const char *)) != NULL)
    g_signal_connect_swapped (controller, signal, va_arg (args, GCallback), owner);
  va_end (args);

  gtk_widget_add_controller (widget, controller);
}

GtkGesture *
sp_input_any_click_new (void)
{
  return g_object_new (GTK_TYPE_GESTURE_CLICK, "button", 0, NULL);
}

void
sp_zoom_input_attach (GtkWidget *widget, const SpZoomInput *input, gpointer owner)
{
  Tracker *self = g_new (Tracker, 1);

  *self = (Tracker){ input, owner, 0, 1 };
  g_object_set_data_full (G_OBJECT (widget), "sp-zoom-input", self, g_free);

  sp_input_attach (widget, gtk_event_controller_motion_new (), self, "enter", track_pointer,
                   "motion", track_pointer, NULL);
  sp_input_attach (widget, gtk_event_controller_scroll_new (GTK_EVENT_CONTROLLER_SCROLL_BOTH_AXES),
                   self, "scroll", scrolled, NULL);
  sp_input_attach (widget, gtk_gesture_zoom_new (), self, "begin", pinch_began, "scale-changed",
                   pinched, NULL);
}

typedef struct
{
  SpCanvas *canvas;
  const SpZoomInput *input;
  gboolean is_panning;
  graphene_point_t offset;
} Drag;

static void
drag_moved (Drag *self, double dx, double dy, GtkGesture *gesture)
{
  if (!self->is_panning && hypot (dx, dy) < DRAG_THRESHOLD)
    return;

  self->is_panning = TRUE;
  gtk_gesture_set_state (gesture, GTK_EVENT_SEQUENCE_CLAIMED);
  gtk_widget_set_cursor_from_name (GTK_WIDGET (self->canvas), "grabbing");
  self->input->pan (self->canvas, self->offset.x - dx);
  sp_canvas_set_scroll (self->canvas,
                        sp_canvas_get_scroll (self->canvas) + round (self->offset.y) - round (dy));
  self->offset = GRAPHENE_POINT_INIT (dx, dy);
}

static void
drag_ended (Drag *self)
{
  *self = (Drag){ self->canvas, self->input };
  gtk_widget_set_cursor (GTK_WIDGET (self->canvas), NULL);
}

void
sp_drag_input_attach (SpCanvas *canvas, const SpZoomInput *input)
{
  Drag *self = g_new (Drag, 1);

  *self = (Drag){ canvas, input };
  g_object_set_data_full (G_OBJECT (canvas), "sp-drag-input", self, g_free);
  sp_input_attach (GTK_WIDGET (canvas), gtk_gesture_drag_new (), self, "drag-update", drag_moved,
                   "drag-end", drag_ended, NULL);
}

typedef struct
{
  GtkWidget *widget;
  void (*moved) (GtkWidget *widget, double x, double y);
  graphene_point_t pointer;
} Hover;

static void
hover_moved (Hover *self, double x, double y, GtkEventController *controller)
{
  /* GTK repeats the last motion event after a redraw. Ignore it, or it would replace a hover card
   * that the keyboard has just brought up.
   */
  if (graphene_point_equal (&self->pointer, &GRAPHENE_POINT_INIT (x, y)))
    return;

  self->pointer = GRAPHENE_POINT_INIT (x, y);
  if (!(gtk_event_controller_get_current_event_state (controller) &
        (GDK_BUTTON1_MASK | GDK_BUTTON2_MASK)))
    self->moved (self->widget, x, y);
}

void
sp_hover_input_attach (GtkWidget *widget, GCallback moved, GCallback left)
{
  Hover *self = g_new (Hover, 1);

  *self = (Hover){ widget, (void (*) (GtkWidget *, double, double)) moved };
  g_object_set_data_full (G_OBJECT (widget), "sp-hover-input", self, g_free);
  sp_input_attach (widget, gtk_event_controller_motion_new (), self, "motion", hover_moved, NULL);
  sp_input_attach (widget, gtk_event_controller_motion_new (), widget, "leave", left, NULL);
  sp_input_attach (widget, gtk_event_controller_focus_new (), widget, "leave", left, NULL);
  g_signal_connect (widget, "unmap", left, NULL);
}

double
sp_zoom_factor_for_key (guint key)
{
  if (key == GDK_KEY_plus || key == GDK_KEY_equal || key == GDK_KEY_KP_Add)
    return KEY_FACTOR;
  if (key == GDK_KEY_minus || key == GDK_KEY_KP_Subtract)
    return 1 / KEY_FACTOR;
  return 0;
}
