/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <math.h>

#include "core/sp-format-private.h"
#include "core/sp-input-private.h"
#include "core/sp-popup-layer-private.h"
#include "timeline/sp-timeline-parts-private.h"

#define DRAG_THRESHOLD 4
#define EDGE_REACH 5
#define MARK_REACH 3
#define KEY_STEPS 50 /* key presses to cross the view */

static const SpLane *
get_lane (SpTimeline *self, guint position)
{
  return sp_lane_list_get (self->data->list, position);
}

static gint64
get_time_at (SpTimeline *self, double x)
{
  return sp_time_axis_to_time (&self->axis, CLAMP (x - self->gutter, 0, self->axis.width));
}

/* If an edge of the selection is at @x, gives the time of the other edge. */
static gboolean
find_edge (SpTimeline *self, double x, gint64 *other)
{
  gint64 from, to;
  double to_from, to_to;

  if (!sp_timeline_get_selection (self, &from, &to))
    return FALSE;

  to_from = fabs (self->gutter + sp_time_axis_to_x (&self->axis, from) - x);
  to_to = fabs (self->gutter + sp_time_axis_to_x (&self->axis, to) - x);
  *other = to_from < to_to ? to : from;

  return MIN (to_from, to_to) <= EDGE_REACH;
}

void
sp_timeline_drop_hover (SpTimeline *self)
{
  self->hovered_lane = SP_NO_LANE;
  self->caret = SP_NO_TIME;
  sp_popup_hide_card (GTK_WIDGET (self));
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

/* Shows the card of a lane at the caret, or of the whole lane if there is no caret. */
static void
show_card (SpTimeline *self, guint position, double x)
{
  g_autofree char *card = NULL;

  if (position != SP_NO_LANE && self->caret != SP_NO_TIME)
    card = sp_track_describe (self->data, get_lane (self, position), self->caret,
                              sp_time_axis_get_pixel (&self->axis));
  else if (position != SP_NO_LANE)
    card = sp_track_describe_lane (self->data, get_lane (self, position));

  if (card != NULL)
    sp_popup_show_card (GTK_WIDGET (self), x, sp_timeline_get_lane_top (self, position + 1) - 10,
                        card);
  else
    sp_popup_hide_card (GTK_WIDGET (self));

  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static void
hover (SpTimeline *self)
{
  double x = self->pointer.x;
  gint64 other;

  if (self->data == NULL || self->drag > SP_DRAG_UNDECIDED)
    return;

  self->hovered_lane = sp_timeline_get_lane_at (self, self->pointer.y);
  self->caret = x >= self->gutter ? get_time_at (self, x) : SP_NO_TIME;
  gtk_widget_set_cursor_from_name (GTK_WIDGET (self),
                                   find_edge (self, x, &other) ? "col-resize" : NULL);
  show_card (self, self->hovered_lane, x);
}

static void
moved (SpTimeline *self, double x, double y)
{
  self->pointer = GRAPHENE_POINT_INIT (x, y);
  hover (self);
}

static void
zoom_by (gpointer owner, double factor, double x)
{
  sp_timeline_zoom_at (owner, factor, get_time_at (owner, x));
  hover (owner);
}

static void
pan_by (gpointer owner, double dx)
{
  SpTimeline *self = owner;

  sp_timeline_show (self, self->axis.from + dx * self->axis.span / self->axis.width,
                    self->axis.span);
  hover (self);
}

/* Selects from the anchor to @time. The views follow at once, and the whole selection is one step
 * in the history.
 */
static void
select_to (SpTimeline *self, gint64 time)
{
  g_autoptr (SpQuery) query = sp_query_copy (sp_view_state_get_query (self->state));

  if (time == self->anchor || !sp_timeline_is_current (self))
    return;

  sp_query_set_time_range (query, MIN (self->anchor, time), MAX (self->anchor, time));
  if (sp_query_equal (query, sp_view_state_get_query (self->state)))
    return;

  if (self->has_step)
    sp_view_state_amend_query (self->state, query);
  else
    sp_view_state_set_query (self->state, query);
  self->has_step = TRUE;
}

/* Acts on a lane at @time, or on its name for SP_NO_TIME. */
static void
activate_lane (SpTimeline *self, guint position, gint64 time, gboolean extend)
{
  const SpLane *lane = get_lane (self, position);
  g_autoptr (SpQuery) query = sp_query_copy (sp_view_state_get_query (self->state));
  const SpDocumentMark *mark = NULL;
  gssize wait;

  self->cursor_lane = position;

  if (lane->type == SP_LANE_MORE || lane->type == SP_LANE_NAMESAKES ||
      (sp_lane_has_values (lane) && lane->n_inside > 0))
    {
      sp_timeline_toggle_lane (self, position);
      return;
    }

  if (!sp_timeline_is_current (self))
    return;

  wait = time != SP_NO_TIME && !extend ? sp_track_find_wait (self->data->document, lane, time) : -1;
  if (wait >= 0)
    {
      sp_view_state_set_wait (self->state,
                              wait != sp_view_state_get_wait (self->state) ? wait : -1);
      return;
    }

  if (sp_lane_has_marks (lane) && time != SP_NO_TIME)
    mark = sp_track_find_mark (self->data->document, lane, time,
                               MARK_REACH * sp_time_axis_get_pixel (&self->axis));

  if (mark != NULL && mark->duration > 0)
    sp_query_set_time_range (
        query, mark->time,
        mark->time > G_MAXINT64 - mark->duration ? G_MAXINT64 : mark->time + mark->duration);
  else if (mark == NULL)
    sp_lane_toggle_filter (lane, self->data->document, query, extend);

  sp_view_state_set_query (self->state, query);
}

static void
clicked (SpTimeline *self, double x, double y, GdkModifierType modifiers)
{
  guint position = sp_timeline_get_lane_at (self, y);

  if (position == SP_NO_LANE)
    {
      if (x >= self->gutter && sp_timeline_is_current (self))
        sp_view_state_set_time_range (self->state, G_MININT64, G_MAXINT64);
    }
  else if (get_lane (self, position)->n_inside > 0 &&
           x < get_lane (self, position)->depth * SP_LANE_INDENT + SP_LANE_EXPANDER_WIDTH)
    sp_timeline_toggle_lane (self, position);
  else
    activate_lane (self, position, x >= self->gutter ? get_time_at (self, x) : SP_NO_TIME,
                   (modifiers & (GDK_CONTROL_MASK | GDK_SHIFT_MASK)) != 0);
}

static void
drag_began (SpTimeline *self, double x, double y, GtkGestureSingle *gesture)
{
  guint button = gtk_gesture_single_get_current_button (gesture);

  if (self->data != NULL && button == GDK_BUTTON_SECONDARY)
    sp_timeline_show_menu (self, sp_timeline_get_lane_at (self, y), x, y);

  if (self->data == NULL || button > GDK_BUTTON_MIDDLE)
    {
      gtk_gesture_set_state (GTK_GESTURE (gesture), GTK_EVENT_SEQUENCE_DENIED);
      return;
    }

  self->has_step = FALSE;
  self->drag = button == GDK_BUTTON_MIDDLE ? SP_DRAG_PAN : SP_DRAG_UNDECIDED;
  if (self->drag == SP_DRAG_PAN || !find_edge (self, x, &self->anchor))
    self->anchor = get_time_at (self, x);
  gtk_widget_grab_focus (GTK_WIDGET (self));
}

static void
drag_moved (SpTimeline *self, double dx, double dy, GtkGestureDrag *gesture)
{
  double x;

  gtk_gesture_drag_get_start_point (gesture, &x, NULL);
  if (self->drag == SP_DRAG_UNDECIDED && fabs (dx) >= DRAG_THRESHOLD &&
      x + MAX (dx, 0) > self->gutter)
    self->drag = SP_DRAG_SELECT;
  if (self->drag <= SP_DRAG_UNDECIDED)
    return;

  gtk_gesture_set_state (GTK_GESTURE (gesture), GTK_EVENT_SEQUENCE_CLAIMED);
  gtk_widget_set_cursor_from_name (GTK_WIDGET (self),
                                   self->drag == SP_DRAG_PAN ? "grabbing" : "col-resize");
  sp_timeline_drop_hover (self);

  if (self->drag == SP_DRAG_PAN)
    sp_timeline_show (self,
                      self->anchor - (x + dx - self->gutter) * self->axis.span / self->axis.width,
                      self->axis.span);
  else
    select_to (self, get_time_at (self, x + dx));
}

static void
drag_ended (SpTimeline *self, double dx, double dy, GtkGestureDrag *gesture)
{
  gboolean is_click =
      self->drag == SP_DRAG_UNDECIDED && fabs (dy) < 2 * DRAG_THRESHOLD && self->data != NULL;
  double x, y;

  self->drag = SP_DRAG_NONE;
  self->has_step = FALSE;
  sp_timeline_follow_selection (self);
  gtk_widget_set_cursor (GTK_WIDGET (self), NULL);
  gtk_widget_queue_draw (GTK_WIDGET (self));

  if (is_click && gtk_gesture_drag_get_start_point (gesture, &x, &y))
    clicked (self, x, y,
             gtk_event_controller_get_current_event_state (GTK_EVENT_CONTROLLER (gesture)));
}

static void
drag_cancelled (SpTimeline *self)
{
  self->drag = SP_DRAG_NONE;
}

/* What the thread at the cursor waits for, or NULL. */
static const char *
get_cursor_state (SpTimeline *self)
{
  SpDocument *document = self->data->document;
  gssize id = self->caret != SP_NO_TIME
                  ? sp_track_find_wait (document, get_lane (self, self->cursor_lane), self->caret)
                  : -1;
  SpWait wait;

  if (id < 0)
    return NULL;

  sp_document_read_wait (document, id, &wait);
  return sp_thread_state_title (
      sp_thread_state_of_wait (document, sp_stack_get_function (document, wait.stack)));
}

/* Shows where the keyboard has moved the cursor, and announces it to screen readers. */
static void
announce_cursor (SpTimeline *self)
{
  g_autofree char *detail = NULL;
  g_autofree char *name =
      sp_lane_format (get_lane (self, self->cursor_lane), self->data->document, &detail);
  g_autofree char *time = self->caret != SP_NO_TIME
                              ? sp_ui_format_time (self->caret, self->axis.span / KEY_STEPS)
                              : NULL;
  g_autofree char *description =
      g_strjoin (", ", name, time != NULL ? time : detail, get_cursor_state (self), NULL);

  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                  description, -1);
  self->hovered_lane = SP_NO_LANE;
  show_card (self, self->cursor_lane,
             self->gutter +
                 (self->caret != SP_NO_TIME ? sp_time_axis_to_x (&self->axis, self->caret) : 0));
}

static void
move_cursor (SpTimeline *self, gint64 steps)
{
  gint64 caret = self->caret;
  double top, bottom;

  self->cursor_lane =
      CLAMP (self->cursor_lane + steps, 0, (gint64) sp_timeline_get_n_lanes (self) - 1);
  top = sp_timeline_get_lane_top (self, self->cursor_lane) - self->ruler_height;
  bottom = sp_timeline_get_lane_top (self, self->cursor_lane + 1);
  sp_canvas_reveal (SP_CANVAS (self), top + sp_canvas_get_scroll (SP_CANVAS (self)), bottom - top);
  self->caret = caret;
  announce_cursor (self);
}

static void
move_caret (SpTimeline *self, double steps, gboolean selects)
{
  SpTimeAxis *axis = &self->axis;
  gboolean had_caret = self->caret != SP_NO_TIME;
  gint64 start = had_caret ? self->caret : steps > 0 ? axis->from : axis->from + axis->span;

  self->caret =
      CLAMP (start + steps * MAX (axis->span / KEY_STEPS, 1), 0, sp_timeline_get_duration (self));
  if (self->caret < axis->from || self->caret > axis->from + axis->span)
    sp_timeline_show (self, self->caret < axis->from ? self->caret : self->caret - axis->span,
                      axis->span);

  if (!selects || !had_caret)
    self->has_step = FALSE;
  if (!self->has_step)
    self->anchor = start;

  if (selects)
    {
      sp_popup_hide_card (GTK_WIDGET (self));
      select_to (self, self->caret);
    }
  else
    announce_cursor (self);
}

static gboolean
navigate (SpTimeline *self, guint key, gboolean shift)
{
  int page = MAX (gtk_widget_get_height (GTK_WIDGET (self)) / self->lane_height - 2, 1);

  switch (key)
    {
    case GDK_KEY_Up:
      move_cursor (self, -1);
      return TRUE;
    case GDK_KEY_Down:
      move_cursor (self, 1);
      return TRUE;
    case GDK_KEY_Page_Up:
      move_cursor (self, -page);
      return TRUE;
    case GDK_KEY_Page_Down:
      move_cursor (self, page);
      return TRUE;
    case GDK_KEY_Left:
      move_caret (self, -1, shift);
      return TRUE;
    case GDK_KEY_Right:
      move_caret (self, 1, shift);
      return TRUE;
    case GDK_KEY_Home:
      move_caret (self, -1e19, shift);
      return TRUE;
    case GDK_KEY_End:
      move_caret (self, 1e19, shift);
      return TRUE;
    default:
      return FALSE;
    }
}

static gboolean
key_pressed (SpTimeline *self, guint key, guint code, GdkModifierType modifiers)
{
  gboolean shift = (modifiers & GDK_SHIFT_MASK) != 0;
  gint64 from, to;

  if (sp_timeline_get_n_lanes (self) == 0 ||
      (modifiers & gtk_accelerator_get_default_mod_mask () & ~GDK_SHIFT_MASK) != 0)
    return FALSE;
  if (navigate (self, key, shift))
    return TRUE;

  if (sp_zoom_factor_for_key (key) != 0 && self->caret != SP_NO_TIME)
    sp_timeline_zoom_at (self, sp_zoom_factor_for_key (key), self->caret);
  else if (sp_zoom_factor_for_key (key) != 0)
    sp_timeline_zoom (self, sp_zoom_factor_for_key (key));
  else if (key == GDK_KEY_z)
    sp_timeline_zoom_to_selection (self);
  else if (key == GDK_KEY_Menu || (shift && key == GDK_KEY_F10))
    sp_timeline_show_menu (self, self->cursor_lane, self->gutter / 2.0,
                           sp_timeline_get_lane_top (self, self->cursor_lane + 1));
  else if (key == GDK_KEY_0)
    sp_timeline_reset_zoom (self);
  else if (key == GDK_KEY_Return || key == GDK_KEY_KP_Enter)
    activate_lane (self, self->cursor_lane, self->caret, shift);
  else if (key == GDK_KEY_space && get_lane (self, self->cursor_lane)->n_inside > 0)
    sp_timeline_toggle_lane (self, self->cursor_lane);
  else if (key == GDK_KEY_Escape && sp_view_state_get_wait (self->state) >= 0)
    sp_view_state_set_wait (self->state, -1);
  else if (key == GDK_KEY_Escape && sp_timeline_get_selection (self, &from, &to))
    sp_view_state_set_time_range (self->state, G_MININT64, G_MAXINT64);
  else
    return FALSE;

  self->has_step = FALSE;

  return TRUE;
}

/* A selection that is made with Shift and the arrows is complete when Shift is let go. */
static void
key_released (SpTimeline *self, guint key)
{
  if (!self->follows_selection || (key != GDK_KEY_Shift_L && key != GDK_KEY_Shift_R))
    return;

  self->has_step = FALSE;
  sp_timeline_follow_selection (self);
}

void
sp_timeline_attach_input (SpTimeline *self)
{
  static const SpZoomInput zoom_input = { zoom_by, pan_by };
  GtkWidget *widget = GTK_WIDGET (self);

  sp_zoom_input_attach (widget, &zoom_input, self);
  sp_hover_input_attach (widget, G_CALLBACK (moved), G_CALLBACK (sp_timeline_drop_hover));

  sp_input_attach (widget, gtk_event_controller_key_new (), self, "key-pressed", key_pressed,
                   "key-released", key_released, NULL);
  sp_input_attach (widget, g_object_new (GTK_TYPE_GESTURE_DRAG, "button", 0, NULL), self,
                   "drag-begin", drag_began, "drag-update", drag_moved, "drag-end", drag_ended,
                   "cancel", drag_cancelled, NULL);
}
