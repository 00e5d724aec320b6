/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#include "core/sp-draw-private.h"
#include "core/sp-format-private.h"
#include "core/sp-function-menu-private.h"
#include "core/sp-input-private.h"
#include "core/sp-palette-private.h"
#include "core/sp-popup-layer-private.h"
#include "graphs/sp-chart-canvas-private.h"
#include "graphs/sp-chart-layout-private.h"

#define MARGIN 8
#define MIN_SPAN 200
/* Moves with no pause this long between them make a single step in the history. */
#define PAUSE (G_TIME_SPAN_SECOND)

static const SpChartSpot nowhere = { .row = SP_NO_CHART_ROW };

struct _SpChartCanvas
{
  SpCanvas parent_instance;

  SpViewState *state;
  SpChartLayout *layout;
  SpChartLook look;
  int ruler_height;

  gint64 moved_at;
  gboolean is_moving;
};

G_DEFINE_FINAL_TYPE (SpChartCanvas, sp_chart_canvas, SP_TYPE_CANVAS)

static gboolean
is_current (SpChartCanvas *self)
{
  return self->layout != NULL && sp_callgraph_get_document (self->layout->callgraph) ==
                                     sp_view_state_get_document (self->state);
}

static gint64
get_duration (SpChartCanvas *self)
{
  return CLAMP (sp_document_get_duration (sp_view_state_get_document (self->state)), 1,
                SP_MAX_AXIS_TIME);
}

static double
get_top (SpChartCanvas *self)
{
  return self->ruler_height + MARGIN / 2.0 - sp_canvas_get_scroll (SP_CANVAS (self));
}

graphene_point_t
sp_chart_canvas_locate (SpChartCanvas *self, guint position, guint depth, gint64 time)
{
  return GRAPHENE_POINT_INIT (self->look.gutter + sp_time_axis_to_x (&self->look.axis, time),
                              get_top (self) + (self->layout->first_rows[position] + depth + 1.5) *
                                                   self->look.row_height);
}

static void
unhover (SpChartCanvas *self)
{
  self->look.hovered = nowhere;
  sp_popup_hide_card (GTK_WIDGET (self));
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static void
state_changed (SpChartCanvas *self, SpChange changes)
{
  gint64 from, to;

  if (!is_current (self))
    return;

  if (changes & SP_CHANGE_QUERY)
    {
      sp_query_get_time_range (sp_view_state_get_query (self->state), &from, &to);
      self->look.axis.from = CLAMP (from, 0, get_duration (self) - 1);
      self->look.axis.span =
          CLAMP (to, self->look.axis.from + 1, get_duration (self)) - self->look.axis.from;
      self->moved_at = self->is_moving ? g_get_monotonic_time () : 0;
      unhover (self);
    }

  if (self->look.cursor.call.function != sp_view_state_get_function (self->state))
    self->look.cursor = nowhere;
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static void
move_to (SpChartCanvas *self, double from, double span)
{
  g_autoptr (SpQuery) query = sp_query_copy (sp_view_state_get_query (self->state));

  if (!is_current (self))
    return;

  span = MAX (span, MIN_SPAN);
  from = CLAMP (from, 0, MAX (get_duration (self) - span, 0));
  if (span < get_duration (self))
    sp_query_set_time_range (query, llround (from), llround (from + span));
  else
    sp_query_set_time_range (query, G_MININT64, G_MAXINT64);

  self->is_moving = TRUE;
  if (self->moved_at != 0 && g_get_monotonic_time () - self->moved_at < PAUSE)
    sp_view_state_amend_query (self->state, query);
  else
    sp_view_state_set_query (self->state, query);
  self->is_moving = FALSE;
}

static void
zoom_by (gpointer owner, double factor, double x)
{
  const SpTimeAxis *axis = &SP_CHART_CANVAS (owner)->look.axis;
  double span = MAX (axis->span / factor, MIN_SPAN);

  move_to (owner,
           axis->from + (axis->span - span) *
                            CLAMP ((x - SP_CHART_CANVAS (owner)->look.gutter) / axis->width, 0, 1),
           span);
}

static void
pan_by (gpointer owner, double dx)
{
  const SpTimeAxis *axis = &SP_CHART_CANVAS (owner)->look.axis;

  move_to (owner, axis->from + dx * axis->span / axis->width, axis->span);
}

static SpChartSpot
pick (SpChartCanvas *self, double x, double y)
{
  gint64 time = sp_time_axis_to_time (&self->look.axis, x - self->look.gutter);

  if (!is_current (self) || y < self->ruler_height || y < get_top (self))
    return nowhere;

  return sp_chart_layout_find (self->layout, (y - get_top (self)) / self->look.row_height, time,
                               time + sp_time_axis_get_pixel (&self->look.axis), 1, FALSE);
}

static void
show_card (SpChartCanvas *self, const SpChartSpot *spot, double x, double y)
{
  g_autofree char *card = sp_chart_layout_describe (self->layout, &spot->call);

  sp_popup_show_card (GTK_WIDGET (self), x, y, card);
}

static void
moved (SpChartCanvas *self, double x, double y)
{
  unhover (self);
  self->look.hovered = pick (self, x, y);
  if (self->look.hovered.row != SP_NO_CHART_ROW)
    show_card (self, &self->look.hovered, x, y);
}

static const char *
get_cursor_name (SpChartCanvas *self)
{
  return sp_document_get_function (sp_view_state_get_document (self->state),
                                   self->look.cursor.call.function)
      ->name;
}

static void
set_cursor (SpChartCanvas *self, SpChartSpot spot)
{
  self->look.cursor = spot;
  sp_view_state_set_function (self->state,
                              spot.row != SP_NO_CHART_ROW ? spot.call.function : SP_NO_ID);
  gtk_widget_queue_draw (GTK_WIDGET (self));
  if (spot.row != SP_NO_CHART_ROW)
    gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                    get_cursor_name (self), -1);
}

static void
zoom_to (SpChartCanvas *self, const SpCall *call)
{
  sp_view_state_set_time_range (self->state, call->start, MAX (call->end, call->start + 1));
}

static void
pressed (SpChartCanvas *self, int n_press, double x, double y, GtkEventController *gesture)
{
  SpChartSpot spot = pick (self, x, y);

  gtk_widget_grab_focus (GTK_WIDGET (self));
  set_cursor (self, spot);

  if (spot.row == SP_NO_CHART_ROW)
    return;

  if (gdk_event_triggers_context_menu (gtk_event_controller_get_current_event (gesture)))
    sp_function_menu_popup (self->state, spot.call.function, NULL, GTK_WIDGET (self), x, y);
  else if (n_press == 2)
    zoom_to (self, &spot.call);
}

static graphene_point_t
get_cursor_point (SpChartCanvas *self)
{
  const SpChartSpot *cursor = &self->look.cursor;

  return GRAPHENE_POINT_INIT (self->look.gutter +
                                  CLAMP (sp_time_axis_to_x (&self->look.axis, cursor->call.start),
                                         0, self->look.axis.width),
                              get_top (self) + (cursor->row + 0.5) * self->look.row_height);
}

/* Searches from @row in the direction @step, and returns the first visible call of the first row
 * that has one.
 */
static SpChartSpot
find_in_rows (SpChartCanvas *self, guint row, int step)
{
  const SpTimeAxis *axis = &self->look.axis;
  SpChartSpot spot = nowhere;

  for (; spot.row == SP_NO_CHART_ROW && row < sp_chart_layout_get_n_rows (self->layout);
       row += step)
    spot = sp_chart_layout_find (self->layout, row, axis->from, axis->from + axis->span,
                                 axis->width, FALSE);

  return spot;
}

static SpChartSpot
find_neighbour (SpChartCanvas *self, guint key)
{
  const SpChartSpot *cursor = &self->look.cursor;
  const SpTimeAxis *axis = &self->look.axis;
  gint64 end = axis->from + axis->span;
  int step = key == GDK_KEY_Up ? -1 : 1;
  SpChartSpot spot;

  if (cursor->row == SP_NO_CHART_ROW)
    return find_in_rows (self, 0, 1);
  if (key == GDK_KEY_Left)
    return sp_chart_layout_find (self->layout, cursor->row, axis->from, cursor->call.start,
                                 axis->width, TRUE);
  if (key == GDK_KEY_Right)
    return sp_chart_layout_find (self->layout, cursor->row, cursor->call.end, end, axis->width,
                                 FALSE);

  spot =
      sp_chart_layout_find (self->layout, cursor->row + step, MAX (cursor->call.start, axis->from),
                            MIN (cursor->call.end, end), axis->width, FALSE);

  return spot.row != SP_NO_CHART_ROW ? spot : find_in_rows (self, cursor->row + step, step);
}

static void
walk (SpChartCanvas *self, guint key)
{
  SpChartSpot spot = find_neighbour (self, key);
  graphene_point_t point;

  if (spot.row == SP_NO_CHART_ROW)
    return;

  set_cursor (self, spot);
  sp_canvas_reveal (SP_CANVAS (self), (spot.row - 1.0) * self->look.row_height,
                    self->ruler_height + 2 * self->look.row_height + MARGIN);
  point = get_cursor_point (self);
  show_card (self, &spot, point.x, point.y);
}

static gboolean
key_pressed (SpChartCanvas *self, guint key, guint code, GdkModifierType modifiers)
{
  const SpCall *call = &self->look.cursor.call;
  gboolean has_cursor = self->look.cursor.row != SP_NO_CHART_ROW;
  graphene_point_t point = get_cursor_point (self);

  modifiers &= gtk_accelerator_get_default_mod_mask ();
  if (!is_current (self))
    return FALSE;

  if (has_cursor && modifiers == GDK_CONTROL_MASK && key == GDK_KEY_c)
    sp_view_state_copy (self->state, get_cursor_name (self));
  else if ((modifiers & ~GDK_SHIFT_MASK) != 0)
    return FALSE;
  else if (key >= GDK_KEY_Left && key <= GDK_KEY_Down)
    walk (self, key);
  else if (sp_zoom_factor_for_key (key) != 0)
    zoom_by (self, sp_zoom_factor_for_key (key),
             has_cursor ? point.x : self->look.axis.width / 2.0);
  else if (key == GDK_KEY_Escape && self->look.axis.span < get_duration (self))
    sp_view_state_set_time_range (self->state, G_MININT64, G_MAXINT64);
  else if (has_cursor && key == GDK_KEY_space)
    zoom_to (self, call);
  else if (has_cursor && (key == GDK_KEY_Return || key == GDK_KEY_KP_Enter))
    sp_view_state_filter_function (self->state, SP_FILTER_KIND_FOCUS, call->function);
  else if (has_cursor && (key == GDK_KEY_Menu || (modifiers != 0 && key == GDK_KEY_F10)))
    sp_function_menu_popup (self->state, call->function, NULL, GTK_WIDGET (self), point.x, point.y);
  else
    return FALSE;

  return TRUE;
}

SpChartCanvas *
sp_chart_canvas_new (SpViewState *state)
{
  SpChartCanvas *self = g_object_new (SP_TYPE_CHART_CANVAS, NULL);

  self->state = g_object_ref (state);
  g_signal_connect_object (state, "changed", G_CALLBACK (state_changed), self, G_CONNECT_SWAPPED);

  return self;
}

void
sp_chart_canvas_set_chart (SpChartCanvas *self, SpCallChart *chart, SpCallgraph *callgraph)
{
  g_clear_pointer (&self->layout, sp_chart_layout_free);
  self->layout = sp_chart_layout_new (GTK_WIDGET (self), chart, callgraph);
  self->look.cursor = nowhere;
  state_changed (self, SP_CHANGE_ALL);
  gtk_widget_queue_resize (GTK_WIDGET (self));
}

static void
sp_chart_canvas_snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  SpChartCanvas *self = SP_CHART_CANVAS (widget);
  int width = gtk_widget_get_width (widget), height = gtk_widget_get_height (widget);
  guint first = MAX (self->ruler_height - get_top (self), 0) / self->look.row_height;

  if (self->layout == NULL)
    return;

  self->look.matches = is_current (self) ? sp_view_state_get_matches (self->state) : NULL;
  self->look.function = is_current (self) ? sp_view_state_get_function (self->state) : SP_NO_ID;

  sp_draw_box (snapshot, sp_palette_ink (0.1), 0, self->ruler_height - 1, width, 1);
  gtk_snapshot_translate (snapshot, &GRAPHENE_POINT_INIT (self->look.gutter, 0));
  sp_time_axis_draw (&self->look.axis, widget, snapshot, self->ruler_height, height, NULL, 0);

  gtk_snapshot_push_clip (
      snapshot, &GRAPHENE_RECT_INIT (-self->look.gutter, self->ruler_height, width, height));
  gtk_snapshot_translate (snapshot, &GRAPHENE_POINT_INIT (0, get_top (self)));
  sp_chart_layout_draw (self->layout, widget, snapshot, first,
                        first + height / self->look.row_height + 1, &self->look);
  gtk_snapshot_pop (snapshot);
}

static void
sp_chart_canvas_size_allocate (GtkWidget *widget, int width, int height, int baseline)
{
  SpChartCanvas *self = SP_CHART_CANVAS (widget);
  double n_rows = self->layout != NULL ? sp_chart_layout_get_n_rows (self->layout) : 0;

  self->look.row_height = sp_text_get_line_height (widget) + 1;
  self->look.gutter = sp_time_axis_place (&self->look.axis, widget, width);
  self->ruler_height = self->look.row_height + 4;
  sp_canvas_set_content_height (SP_CANVAS (self),
                                self->ruler_height + n_rows * self->look.row_height + 2 * MARGIN);
}

static void
sp_chart_canvas_dispose (GObject *object)
{
  SpChartCanvas *self = SP_CHART_CANVAS (object);

  g_clear_pointer (&self->layout, sp_chart_layout_free);
  g_clear_object (&self->state);

  G_OBJECT_CLASS (sp_chart_canvas_parent_class)->dispose (object);
}

static void
sp_chart_canvas_class_init (SpChartCanvasClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = sp_chart_canvas_dispose;
  widget_class->size_allocate = sp_chart_canvas_size_allocate;
  widget_class->snapshot = sp_chart_canvas_snapshot;

  gtk_widget_class_set_css_name (widget_class, "flamecanvas");
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_TREE);
}

static void
sp_chart_canvas_init (SpChartCanvas *self)
{
  static const SpZoomInput zoom_input = { zoom_by, pan_by };
  GtkWidget *widget = GTK_WIDGET (self);

  self->look = (SpChartLook){ { 0, 1, 1 }, 1, .hovered = nowhere, .cursor = nowhere };
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  _("Flame chart"), -1);

  sp_zoom_input_attach (widget, &zoom_input, self);
  sp_hover_input_attach (widget, G_CALLBACK (moved), G_CALLBACK (unhover));
  sp_input_attach (widget, gtk_event_controller_key_new (), self, "key-pressed", key_pressed, NULL);
  sp_input_attach (widget, sp_input_any_click_new (), self, "pressed", pressed, NULL);
  sp_drag_input_attach (SP_CANVAS (self), &zoom_input);
}
