/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#include "core/sp-draw-private.h"
#include "timeline/sp-timeline-parts-private.h"

#define MIN_SPAN 10000
#define SELECTION_MARGIN 0.04

static guint changed_signal;

G_DEFINE_FINAL_TYPE (SpTimeline, sp_timeline, SP_TYPE_CANVAS)

gboolean
sp_timeline_is_current (SpTimeline *self)
{
  return self->data != NULL && self->data->document == sp_view_state_get_document (self->state);
}

gint64
sp_timeline_get_duration (SpTimeline *self)
{
  return self->data != NULL
             ? CLAMP (sp_document_get_duration (self->data->document), 1, SP_MAX_AXIS_TIME)
             : 1;
}

guint
sp_timeline_get_n_lanes (SpTimeline *self)
{
  return self->data != NULL ? sp_lane_list_get_length (self->data->list) : 0;
}

/* The first lane, which sums up the rest, is taller by this much. */
static int
get_first_extra (SpTimeline *self)
{
  return self->lane_height * 3 / 4;
}

static double
get_content_top (SpTimeline *self, guint position)
{
  return self->ruler_height + (double) position * self->lane_height +
         (position > 0 ? get_first_extra (self) : 0);
}

double
sp_timeline_get_lane_top (SpTimeline *self, guint position)
{
  return get_content_top (self, position) - sp_canvas_get_scroll (SP_CANVAS (self));
}

guint
sp_timeline_get_lane_at (SpTimeline *self, double y)
{
  double position =
      MAX (y - sp_timeline_get_lane_top (self, 0) - get_first_extra (self), 0) / self->lane_height;

  return y >= self->ruler_height && position < sp_timeline_get_n_lanes (self) ? (guint) position
                                                                              : SP_NO_LANE;
}

static void
measure_lanes (SpTimeline *self)
{
  int line = sp_text_get_line_height (GTK_WIDGET (self));

  self->ruler_height = line + 7;
  self->lane_height = line + 4;
}

int
sp_timeline_get_ideal_height (SpTimeline *self, int limit)
{
  guint n_lanes = sp_timeline_get_n_lanes (self);

  if (n_lanes == 0)
    return 0;

  measure_lanes (self);
  if (get_content_top (self, n_lanes) <= limit)
    return get_content_top (self, n_lanes);

  return get_content_top (
      self, MAX ((limit - self->ruler_height - get_first_extra (self)) / self->lane_height, 1));
}

gboolean
sp_timeline_get_selection (SpTimeline *self, gint64 *from, gint64 *to)
{
  if (!sp_timeline_is_current (self) ||
      !sp_query_get_time_range (sp_view_state_get_query (self->state), from, to))
    return FALSE;

  *from = CLAMP (*from, 0, sp_timeline_get_duration (self));
  *to = CLAMP (*to, *from, sp_timeline_get_duration (self));

  return TRUE;
}

static void
redraw_lanes (SpTimeline *self)
{
  g_hash_table_remove_all (self->drawings);
  self->peak = 0;
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static void
update_scrollbar (SpTimeline *self)
{
  GtkAdjustment *adjustment = gtk_scrollable_get_hadjustment (GTK_SCROLLABLE (self));
  double span = self->axis.span;

  self->setting_scrollbar = TRUE;
  if (adjustment != NULL)
    gtk_adjustment_configure (adjustment, self->axis.from, 0, sp_timeline_get_duration (self),
                              span * 0.1, span * 0.9, span);
  self->setting_scrollbar = FALSE;
}

static void
set_axis (SpTimeline *self, double from, double span)
{
  gint64 duration = sp_timeline_get_duration (self);

  self->axis.span = span >= duration ? duration : MIN (MAX ((gint64) span, MIN_SPAN), duration);
  self->axis.from = CLAMP ((gint64) CLAMP (from, 0, duration), 0, duration - self->axis.span);

  redraw_lanes (self);
  update_scrollbar (self);
  g_signal_emit (self, changed_signal, 0);
}

void
sp_timeline_show (SpTimeline *self, double from, double span)
{
  g_autoptr (SpQuery) query = NULL;
  gint64 now = g_get_monotonic_time ();

  set_axis (self, from, span);
  if (!self->follows_selection || !sp_timeline_is_current (self))
    return;

  query = sp_query_copy (sp_view_state_get_query (self->state));
  sp_query_set_time_range (query, sp_timeline_is_zoomed (self) ? self->axis.from : G_MININT64,
                           sp_timeline_is_zoomed (self) ? self->axis.from + self->axis.span
                                                        : G_MAXINT64);

  /* Zooming without a pause is one step in the history. */
  (now - self->zoomed_at < G_TIME_SPAN_SECOND ? sp_view_state_amend_query
                                              : sp_view_state_set_query) (self->state, query);
  self->zoomed_at = now;
}

void
sp_timeline_follow_selection (SpTimeline *self)
{
  gint64 from = 0, to = sp_timeline_get_duration (self);

  /* The axis must not move under a selection that is being made. */
  if (!self->follows_selection || self->drag == SP_DRAG_SELECT || self->has_step)
    return;

  if (sp_timeline_get_selection (self, &from, &to))
    set_axis (self, from, to - from);
  else
    set_axis (self, 0, INFINITY);
}

void
sp_timeline_set_follows_selection (SpTimeline *self, gboolean follows)
{
  if (self->follows_selection && !follows)
    set_axis (self, 0, INFINITY);
  self->follows_selection = follows;
  sp_timeline_follow_selection (self);
}

static void
scrollbar_moved (SpTimeline *self, GtkAdjustment *adjustment)
{
  if (!self->setting_scrollbar)
    sp_timeline_show (self, gtk_adjustment_get_value (adjustment), self->axis.span);
}

static void
scrollbar_replaced (SpTimeline *self)
{
  GtkAdjustment *adjustment = gtk_scrollable_get_hadjustment (GTK_SCROLLABLE (self));

  if (adjustment != NULL)
    g_signal_connect_object (adjustment, "value-changed", G_CALLBACK (scrollbar_moved), self,
                             G_CONNECT_SWAPPED);
}

void
sp_timeline_zoom_at (SpTimeline *self, double factor, gint64 time)
{
  double span = MAX (self->axis.span / factor, MIN (MIN_SPAN, self->axis.span));

  sp_timeline_show (self, time - (time - self->axis.from) * span / self->axis.span, span);
}

void
sp_timeline_zoom (SpTimeline *self, double factor)
{
  gint64 from, to, middle = self->axis.from + self->axis.span / 2;

  if (sp_timeline_get_selection (self, &from, &to) &&
      ABS (from + (to - from) / 2 - middle) < self->axis.span / 2)
    middle = from + (to - from) / 2;

  sp_timeline_zoom_at (self, factor, middle);
}

void
sp_timeline_zoom_to_selection (SpTimeline *self)
{
  gint64 from, to;

  if (sp_timeline_get_selection (self, &from, &to))
    sp_timeline_show (self, from - (to - from) * SELECTION_MARGIN,
                      (to - from) * (1 + 2 * SELECTION_MARGIN));
}

void
sp_timeline_reset_zoom (SpTimeline *self)
{
  sp_timeline_show (self, 0, INFINITY);
}

gboolean
sp_timeline_is_zoomed (SpTimeline *self)
{
  return self->axis.span < sp_timeline_get_duration (self);
}

const SpTimeAxis *
sp_timeline_get_axis (SpTimeline *self)
{
  return &self->axis;
}

void
sp_timeline_lanes_changed (SpTimeline *self)
{
  sp_timeline_drop_hover (self);
  redraw_lanes (self);
  sp_canvas_set_content_height (SP_CANVAS (self),
                                get_content_top (self, sp_timeline_get_n_lanes (self)));
  g_signal_emit (self, changed_signal, 0);
}

void
sp_timeline_toggle_lane (SpTimeline *self, guint position)
{
  sp_lane_list_toggle (self->data->list, position);
  self->cursor_lane = position;
  sp_timeline_lanes_changed (self);
}

SpStateIndex *
sp_timeline_get_states (SpTimeline *self)
{
  return self->data != NULL ? self->data->states : NULL;
}

gboolean
sp_timeline_has_path (SpTimeline *self)
{
  return self->data != NULL && self->data->path != NULL &&
         sp_lanes_get_metric (self->data->path)->n_rows > 0;
}

gboolean
sp_timeline_get_shows_path (SpTimeline *self)
{
  return self->shows_path && sp_timeline_has_path (self);
}

void
sp_timeline_set_shows_path (SpTimeline *self, gboolean shows_path)
{
  self->shows_path = shows_path;
  sp_timeline_lanes_changed (self);
}

static gboolean
measures_path (const SpLaneData *data)
{
  return data != NULL && sp_metric_is_path (sp_query_get_metric (data->query));
}

/* New lanes would undo what it does, so it waits for those that are on their way. */
static void
seek_wait (SpTimeline *self)
{
  if (!self->seeks_wait || !sp_timeline_is_current (self) ||
      !sp_lane_data_equal (self->data, self->wanted))
    return;

  self->seeks_wait = FALSE;
  sp_timeline_reveal_wait (self);
}

static void
set_data (SpTimeline *self, SpLaneData *data)
{
  SpLaneData *old = self->data;

  self->data = data;
  if (measures_path (data) != measures_path (old))
    self->shows_path = measures_path (data);

  if (data != NULL && data->list == NULL)
    {
      data->list = g_steal_pointer (&old->list);
      redraw_lanes (self);
      g_signal_emit (self, changed_signal, 0);
    }
  else
    {
      self->seeks_wait = TRUE;
      self->cursor_lane = 0;
      sp_canvas_set_scroll (SP_CANVAS (self), 0);
      if (data == NULL || old == NULL || old->document != data->document)
        {
          g_hash_table_remove_all (self->arrangement.pinned);
          g_hash_table_remove_all (self->arrangement.hidden);
          set_axis (self, 0, INFINITY);
          sp_timeline_follow_selection (self);
        }
      if (data != NULL)
        sp_lane_list_arrange (data->list, data->document, &self->arrangement);
      sp_timeline_lanes_changed (self);
    }

  sp_worker_discard (old, sp_lane_data_free);
}

static void
loaded (gpointer owner, gpointer result)
{
  SpLaneData *data = result;

  if (data->all == NULL)
    return;

  set_data (owner, g_memdup2 (data, sizeof *data));
  *data = (SpLaneData){ 0 };
  seek_wait (owner);
}

static void
state_changed (SpTimeline *self, SpChange changes)
{
  SpDocument *document = sp_view_state_get_document (self->state);
  const SpQuery *query = sp_view_state_get_query (self->state);
  guint function = sp_view_state_get_function (self->state);
  SpLaneData *previous = g_steal_pointer (&self->wanted);

  /* The lanes' shares are those within the selection. */
  if (changes & SP_CHANGE_QUERY)
    {
      redraw_lanes (self);
      sp_timeline_follow_selection (self);
    }
  gtk_widget_queue_draw (GTK_WIDGET (self));

  if (document == NULL || !sp_document_has_times (document))
    {
      sp_worker_cancel (&self->loader);
      set_data (self, NULL);
    }
  else
    {
      self->wanted = sp_lane_data_new (document, query, function, self->groups_by_name, NULL);
      if (previous == NULL || !sp_lane_data_equal (previous, self->wanted))
        sp_worker_start (
            &self->loader, self->state, sp_lane_data_complete, loaded, self,
            sp_lane_data_new (document, query, function, self->groups_by_name, self->data),
            sp_lane_data_free);
      self->seeks_wait |= (changes & SP_CHANGE_WAIT) != 0;
      seek_wait (self);
    }

  sp_worker_discard (previous, sp_lane_data_free);
}

void
sp_timeline_rearrange (SpTimeline *self)
{
  if (self->data != NULL)
    {
      sp_lane_list_arrange (self->data->list, self->data->document, &self->arrangement);
      self->cursor_lane = MIN (self->cursor_lane, MAX (sp_timeline_get_n_lanes (self), 1) - 1);
      sp_timeline_lanes_changed (self);
    }
  state_changed (self, 0);
}

SpTimeline *
sp_timeline_new (SpViewState *state)
{
  SpTimeline *self = g_object_new (SP_TYPE_TIMELINE, NULL);

  self->state = g_object_ref (state);
  g_signal_connect_object (state, "changed", G_CALLBACK (state_changed), self, G_CONNECT_SWAPPED);

  return self;
}

double
sp_timeline_get_share (SpTimeline *self, guint position)
{
  const SpLane *lane = sp_lane_list_get (self->data->list, position);
  SpLanes *lanes = sp_lane_data_get_whole (self->data);
  gint64 from = 0, to = sp_timeline_get_duration (self) + 1, total, whole;
  SpLaneKind kind;

  if (!sp_lane_has_rows (lane, &kind) && lane->type != SP_LANE_NAMESAKES)
    return 0;

  if (sp_timeline_get_selection (self, &from, &to) && to == from)
    return 0;

  sp_lane_fill (lane, lanes, from, to, &total, 1);
  sp_lanes_fill (lanes, SP_LANE_KIND_ALL, 0, from, to, &whole, 1);
  return whole > 0 ? (double) total / (double) whole : 0;
}

char *
sp_timeline_to_text (SpTimeline *self)
{
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < sp_timeline_get_n_lanes (self); i++)
    {
      const SpLane *lane = sp_lane_list_get (self->data->list, i);
      g_autofree char *detail = NULL;
      g_autofree char *name = sp_lane_format (lane, self->data->document, &detail);

      g_string_append_printf (text, "%*s%s\n", (int) lane->depth, "", name);
    }

  return g_string_free (text, FALSE);
}

graphene_point_t
sp_timeline_locate (SpTimeline *self, guint position, gint64 time)
{
  return GRAPHENE_POINT_INIT (
      self->gutter + sp_time_axis_to_x (&self->axis, time),
      (sp_timeline_get_lane_top (self, position) + sp_timeline_get_lane_top (self, position + 1)) /
          2);
}

static void
sp_timeline_size_allocate (GtkWidget *widget, int width, int height, int baseline)
{
  SpTimeline *self = SP_TIMELINE (widget);
  int old_width = self->axis.width, old_height = self->lane_height;

  measure_lanes (self);
  self->gutter = sp_time_axis_place (&self->axis, widget, width);
  if (self->axis.width != old_width || self->lane_height != old_height)
    redraw_lanes (self);

  sp_canvas_set_content_height (SP_CANVAS (self),
                                get_content_top (self, sp_timeline_get_n_lanes (self)));
  update_scrollbar (self);
}

static void
sp_timeline_scrolled (SpCanvas *canvas)
{
  sp_timeline_drop_hover (SP_TIMELINE (canvas));
}

static void
sp_timeline_dispose (GObject *object)
{
  SpTimeline *self = SP_TIMELINE (object);

  sp_worker_cancel (&self->loader);
  sp_worker_discard (g_steal_pointer (&self->wanted), sp_lane_data_free);
  sp_worker_discard (g_steal_pointer (&self->data), sp_lane_data_free);

  G_OBJECT_CLASS (sp_timeline_parent_class)->dispose (object);
}

static void
sp_timeline_finalize (GObject *object)
{
  SpTimeline *self = SP_TIMELINE (object);

  g_hash_table_unref (self->drawings);
  g_hash_table_unref (self->arrangement.pinned);
  g_hash_table_unref (self->arrangement.hidden);
  g_free (self->arrangement.search);
  g_object_unref (self->state);

  G_OBJECT_CLASS (sp_timeline_parent_class)->finalize (object);
}

static void
sp_timeline_class_init (SpTimelineClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = sp_timeline_dispose;
  G_OBJECT_CLASS (klass)->finalize = sp_timeline_finalize;
  widget_class->size_allocate = sp_timeline_size_allocate;
  widget_class->snapshot = sp_timeline_snapshot;
  SP_CANVAS_CLASS (klass)->scrolled = sp_timeline_scrolled;

  changed_signal = g_signal_new ("changed", G_TYPE_FROM_CLASS (klass), G_SIGNAL_RUN_LAST, 0, NULL,
                                 NULL, NULL, G_TYPE_NONE, 0);

  gtk_widget_class_set_css_name (widget_class, "timeline");
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_TREE);
}

static void
sp_timeline_init (SpTimeline *self)
{
  self->axis = (SpTimeAxis){ 0, 1, 1 };
  self->drawings = sp_timeline_drawings_new ();
  self->arrangement =
      (SpLaneArrangement){ NULL, g_hash_table_new (NULL, NULL), g_hash_table_new (NULL, NULL) };
  self->hovered_lane = SP_NO_LANE;
  self->caret = SP_NO_TIME;
  self->lane_height = 1;

  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  _("Timeline"), -1);
  g_signal_connect (self, "notify::hadjustment", G_CALLBACK (scrollbar_replaced), NULL);
  sp_timeline_attach_input (self);
}
