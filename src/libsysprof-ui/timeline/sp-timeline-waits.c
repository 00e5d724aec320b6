/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* What the timeline draws from one lane to another: the critical path, and the arrow from the
 * thread that ended the selected wait.
 */

#include "config.h"

#include <math.h>

#include "core/sp-draw-private.h"
#include "core/sp-palette-private.h"
#include "timeline/sp-timeline-parts-private.h"

#define PATH_THICKNESS 2
#define PATH_OFFSET 2 /* from the top of a lane */
/* Where the path changes lanes more often than this many pixels, its steps would hide the lanes. */
#define MIN_STEP_WIDTH 6
#define MIN_WAIT_WIDTH 2
#define ZOOMED_WAIT_SHARE 0.1
#define ARROW_HEAD 8
#define FAR_AWAY 10000

static gboolean
read_selected_wait (SpTimeline *self, SpWait *wait)
{
  gssize id = sp_timeline_is_current (self) ? sp_view_state_get_wait (self->state) : -1;

  if (id >= 0)
    sp_document_read_wait (self->data->document, id, wait);

  return id >= 0;
}

static guint
find_lane (SpTimeline *self, guint32 thread)
{
  return thread != SP_NO_ID ? sp_lane_list_find_thread (self->data->list, thread) : SP_NO_LANE;
}

static void
scroll_to_lane (SpTimeline *self, guint position)
{
  double top;

  if (position == SP_NO_LANE)
    return;

  top = sp_timeline_get_lane_top (self, position) - self->ruler_height;
  sp_canvas_reveal (SP_CANVAS (self), top + sp_canvas_get_scroll (SP_CANVAS (self)),
                    sp_timeline_get_lane_top (self, position + 1) - top);
}

void
sp_timeline_reveal_wait (SpTimeline *self)
{
  gint64 caret = self->caret;
  double span = (double) self->axis.span;
  SpWait wait;

  if (!read_selected_wait (self, &wait))
    return;

  sp_lane_list_reveal_thread (self->data->list, wait.thread);
  if (wait.waker != SP_NO_ID)
    sp_lane_list_reveal_thread (self->data->list, wait.waker);
  sp_timeline_lanes_changed (self);

  /* If the two lanes do not fit in view together, that of the wait wins. */
  scroll_to_lane (self, find_lane (self, wait.waker));
  scroll_to_lane (self, find_lane (self, wait.thread));
  if (find_lane (self, wait.thread) != SP_NO_LANE)
    self->cursor_lane = find_lane (self, wait.thread);

  if (wait.duration < MIN_WAIT_WIDTH * sp_time_axis_get_pixel (&self->axis))
    span = (double) wait.duration / ZOOMED_WAIT_SHARE;
  if (span != (double) self->axis.span || wait.time + wait.duration < self->axis.from ||
      wait.time > self->axis.from + self->axis.span)
    sp_timeline_show (self, (double) (wait.time + wait.duration) - span / 2, span);
  else
    self->caret = caret;
}

/* The lane that the path is in at the pixel @x. */
static guint
find_path_lane (SpTimeline *self, int x)
{
  const SpDocumentMetric *path = sp_lanes_get_metric (self->data->path);
  gint64 time = sp_time_axis_to_time (&self->axis, x + 0.5);
  gssize row = sp_lanes_find_row (self->data->path, SP_LANE_KIND_ALL, 0, time);

  if (row < 0 || time < path->times[row] ||
      time - path->times[row] > (path->weights != NULL ? path->weights[row] : 1))
    return SP_NO_LANE;

  return find_lane (self, path->threads[row]);
}

static void
draw_path (SpTimeline *self, GtkSnapshot *snapshot)
{
  GdkRGBA ink = sp_palette_ink (1), faint = sp_palette_ink (0.55);
  guint lane = find_path_lane (self, 0), next = SP_NO_LANE;
  double last_y = NAN;
  int last_width = 0;

  for (int x = 0, end; x < self->axis.width; x = end, lane = next)
    {
      double y = lane != SP_NO_LANE ? sp_timeline_get_lane_top (self, lane) + PATH_OFFSET : NAN;

      for (end = x + 1; end < self->axis.width && (next = find_path_lane (self, end)) == lane;)
        end++;

      if (!isnan (y))
        sp_draw_box (snapshot, ink, x, y, end - x, PATH_THICKNESS);
      if (!isnan (y) && !isnan (last_y) && MAX (end - x, last_width) >= MIN_STEP_WIDTH)
        sp_draw_box (snapshot, faint, x, MIN (y, last_y), 1, fabs (y - last_y) + PATH_THICKNESS);

      last_y = y;
      last_width = end - x;
    }
}

static void
trace_arrow (cairo_t *cr, graphene_point_t from, graphene_point_t to)
{
  double length = hypot ((double) to.x - from.x, (double) to.y - from.y);

  cairo_save (cr);
  cairo_translate (cr, to.x, to.y);
  cairo_rotate (cr, atan2 ((double) to.y - from.y, (double) to.x - from.x));
  cairo_move_to (cr, 0, 0);
  cairo_line_to (cr, -ARROW_HEAD, ARROW_HEAD * 0.6);
  cairo_line_to (cr, -ARROW_HEAD, 1);
  cairo_arc_negative (cr, -length, 0, 3.5, 2 * G_PI + 0.29, 0.29);
  cairo_line_to (cr, -length + 3.35, -1);
  cairo_line_to (cr, -ARROW_HEAD, -1);
  cairo_line_to (cr, -ARROW_HEAD, -ARROW_HEAD * 0.6);
  cairo_close_path (cr);
  cairo_restore (cr);
}

/* It has a halo, to be seen on any colour. */
static void
draw_arrow (GtkSnapshot *snapshot,
            graphene_point_t from,
            graphene_point_t to,
            const graphene_rect_t *area)
{
  GdkRGBA ink = sp_palette_ink (1), paper = sp_palette_paper (0.9);
  cairo_t *cr = gtk_snapshot_append_cairo (snapshot, area);

  ink.alpha = 1;
  trace_arrow (cr, from, to);
  gdk_cairo_set_source_rgba (cr, &paper);
  cairo_set_line_width (cr, 3);
  cairo_set_line_join (cr, CAIRO_LINE_JOIN_ROUND);
  cairo_stroke_preserve (cr);
  gdk_cairo_set_source_rgba (cr, &ink);
  cairo_fill (cr);
  cairo_destroy (cr);
}

static float
get_x (SpTimeline *self, gint64 time)
{
  return (float) round (
      CLAMP (sp_time_axis_to_x (&self->axis, (double) time), -FAR_AWAY, FAR_AWAY));
}

static void
draw_wait (SpTimeline *self, GtkSnapshot *snapshot, const SpWait *wait, const graphene_rect_t *area)
{
  guint lane = find_lane (self, wait->thread), waker = find_lane (self, wait->waker);
  float left = get_x (self, wait->time), right = get_x (self, wait->time + wait->duration);
  float top, bottom;

  if (lane == SP_NO_LANE)
    return;

  /* It stands out even where the lane is faded, or shows it only as a strip. */
  top = (float) sp_timeline_get_lane_top (self, lane) + PATH_OFFSET;
  bottom = (float) sp_timeline_get_lane_top (self, lane + 1);
  sp_draw_box (
      snapshot,
      sp_palette_state (sp_thread_state_of_wait (
          self->data->document, sp_stack_get_function (self->data->document, wait->stack))),
      left, top + 1, right - left, bottom - top - 1);
  sp_draw_outline (snapshot, sp_palette_ink (1),
                   &GRAPHENE_RECT_INIT (left - 2, top, right - left + 4, bottom - top + 1), 3, 2);

  if (waker != SP_NO_LANE && waker != lane)
    draw_arrow (snapshot,
                GRAPHENE_POINT_INIT (get_x (self, wait->woken_at),
                                     sp_timeline_locate (self, waker, 0).y + 1),
                GRAPHENE_POINT_INIT (right, waker < lane ? top + 3 : bottom - 2), area);
}

void
sp_timeline_draw_waits (SpTimeline *self, GtkSnapshot *snapshot)
{
  graphene_rect_t area = GRAPHENE_RECT_INIT (-2, 0, self->axis.width + ARROW_HEAD,
                                             gtk_widget_get_height (GTK_WIDGET (self)));
  SpWait wait;

  gtk_snapshot_save (snapshot);
  gtk_snapshot_translate (snapshot, &GRAPHENE_POINT_INIT (self->gutter, 0));
  gtk_snapshot_push_clip (snapshot, &area);

  if (sp_timeline_get_shows_path (self))
    draw_path (self, snapshot);
  if (read_selected_wait (self, &wait))
    draw_wait (self, snapshot, &wait, &area);

  gtk_snapshot_pop (snapshot);
  gtk_snapshot_restore (snapshot);
}
