/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#include "core/sp-draw-private.h"
#include "core/sp-format-private.h"
#include "core/sp-palette-private.h"
#include "timeline/sp-timeline-parts-private.h"

#define GUTTER_PADDING 8
#define TAG_PADDING 6
#define MAX_KEPT_DRAWINGS 128

static void
drawing_free (gpointer node)
{
  if (node != NULL)
    gsk_render_node_unref (node);
}

GHashTable *
sp_timeline_drawings_new (void)
{
  return g_hash_table_new_full (NULL, NULL, NULL, drawing_free);
}

/* Draws the share of a lane at the end of the gutter, and returns where it begins. */
static double
draw_share (SpTimeline *self, GtkSnapshot *snapshot, const SpLane *lane, double y)
{
  double share = sp_timeline_get_share (self, lane->position);
  double x = self->gutter - GUTTER_PADDING;
  g_autoptr (PangoLayout) label = NULL;
  g_autofree char *text = NULL;

  if (share == 0 || share == 1)
    return x;

  text = sp_ui_format_percent (share);
  label = sp_text_new (GTK_WIDGET (self), text, SP_TEXT_SMALL | SP_TEXT_TABULAR);
  x -= sp_text_get_width (label);
  sp_draw_text (snapshot, label, sp_palette_ink (0.6), x, y, self->lane_height);

  return x - 6;
}

static void
draw_scale (SpTimeline *self, GtkSnapshot *snapshot, double cpus, double x, double y)
{
  g_autofree char *text =
      g_strdup_printf (g_dngettext (GETTEXT_PACKAGE, "0–%u CPU", "0–%u CPUs", cpus), (guint) cpus);
  g_autoptr (PangoLayout) label = sp_text_new (GTK_WIDGET (self), text, SP_TEXT_SMALL);

  sp_draw_text (snapshot, label, sp_palette_ink (0.6), x, y, self->lane_height);
}

/* Tells what the top of a counter's plot stands for, and its bottom if that is not 0. */
static void
draw_counter_scale (SpTimeline *self, GtkSnapshot *snapshot, const SpLane *lane, int height)
{
  const SpDocumentCounter *counter = sp_document_get_counter (self->data->document, lane->id);
  g_autofree char *low =
      counter->minimum < 0 ? sp_ui_format_level (counter, counter->minimum) : g_strdup ("0");
  g_autofree char *high = sp_ui_format_level (counter, counter->maximum);
  g_autofree char *text = g_strconcat (low, "–", high, NULL);
  g_autoptr (PangoLayout) label =
      sp_text_new (GTK_WIDGET (self), text, SP_TEXT_SMALL | SP_TEXT_TABULAR);
  double width = sp_text_get_width (label), x = self->gutter + self->axis.width - width - 4;

  sp_draw_rounded (snapshot, sp_palette_paper (0.8), x - 4, 2, width + 8, height - 5, 4);
  sp_draw_text (snapshot, label, sp_palette_ink (0.7), x, 0, height);
}

static void
draw_name (SpTimeline *self, GtkSnapshot *snapshot, const SpLane *lane, int height, double cpus)
{
  GtkWidget *widget = GTK_WIDGET (self);
  gboolean has_scale = cpus > 0 && height > self->lane_height;
  gboolean is_more = lane->type == SP_LANE_MORE;
  double x = lane->depth * SP_LANE_INDENT + SP_LANE_EXPANDER_WIDTH;
  double y = has_scale ? 1 : (height - self->lane_height) / 2.0;
  double end = draw_share (self, snapshot, lane, y);
  g_autofree char *detail = NULL;
  g_autofree char *name = sp_lane_format (lane, self->data->document, &detail);
  g_autoptr (PangoLayout) label =
      sp_text_new (widget, name, SP_TEXT_SMALL | (lane->depth == 0 && !is_more ? SP_TEXT_BOLD : 0));
  g_autoptr (PangoLayout) detail_label = sp_text_new (widget, detail, SP_TEXT_SMALL);
  SpLaneKind kind;

  if (lane->n_inside > 0)
    sp_draw_expander (snapshot, sp_palette_ink (0.6), x - 10, y + self->lane_height / 2.0,
                      lane->open);
  if (lane->is_pinned)
    sp_draw_rounded (snapshot, sp_palette_accent (1), 3, 3, 3, height - 6, 1.5);
  if (sp_lane_has_values (lane))
    draw_counter_scale (self, snapshot, lane, height);
  if (has_scale)
    draw_scale (self, snapshot, cpus, x, height - self->lane_height);

  if (!is_more)
    sp_text_fit (label, end - x);
  sp_draw_text (snapshot, label, sp_palette_ink (is_more ? 0.65 : 1), x, y, self->lane_height);

  /* A detail that is a number is drawn whole or not at all, since a cut number would read as
   * another number.
   */
  x += sp_text_get_width (label) + 6;
  if (end - x >= (sp_lane_has_rows (lane, &kind) ? sp_text_get_width (detail_label) : 40))
    {
      sp_text_fit (detail_label, end - x);
      sp_draw_text (snapshot, detail_label, sp_palette_ink (0.6), x, y, self->lane_height);
    }
}

static GskRenderNode *
get_drawing (SpTimeline *self, guint position, int height)
{
  const SpLane *lane = sp_lane_list_get (self->data->list, position);
  SpTrackPainter painter = { GTK_WIDGET (self), self->data, self->axis,
                             sp_timeline_get_shows_path (self), self->peak };
  GskRenderNode *node = g_hash_table_lookup (self->drawings, lane);
  GtkSnapshot *snapshot;
  double cpus;

  if (node != NULL)
    return node;

  snapshot = gtk_snapshot_new ();
  gtk_snapshot_save (snapshot);
  gtk_snapshot_translate (snapshot, &GRAPHENE_POINT_INIT (self->gutter, 0));
  cpus = sp_track_draw (&painter, snapshot, lane, height);
  if (position == 0)
    sp_track_draw_gaps (&painter, snapshot, height);
  gtk_snapshot_restore (snapshot);
  draw_name (self, snapshot, lane, height, cpus);

  self->peak = painter.peak;
  node = gtk_snapshot_free_to_node (snapshot);
  g_hash_table_insert (self->drawings, (gpointer) lane, node);

  return node;
}

static void
draw_lane (SpTimeline *self, GtkSnapshot *snapshot, guint position)
{
  const SpLane *lane = sp_lane_list_get (self->data->list, position);
  int width = gtk_widget_get_width (GTK_WIDGET (self));
  double top = sp_timeline_get_lane_top (self, position);
  int height = sp_timeline_get_lane_top (self, position + 1) - top;
  GskRenderNode *drawing = get_drawing (self, position, height);
  graphene_rect_t name = GRAPHENE_RECT_INIT (3, 1, self->gutter - 6, height - 2);

  gtk_snapshot_save (snapshot);
  gtk_snapshot_translate (snapshot, &GRAPHENE_POINT_INIT (0, top));

  if (position == self->hovered_lane)
    sp_draw_box (snapshot, sp_palette_ink (0.04), 0, 0, width, height);
  if (sp_timeline_is_current (self) &&
      sp_lane_is_chosen (lane, self->data->document, sp_view_state_get_query (self->state)))
    sp_draw_rounded (snapshot, sp_palette_accent (0.2), name.origin.x, name.origin.y,
                     name.size.width, name.size.height, 5);

  sp_draw_box (snapshot, sp_palette_ink (0.08), self->gutter, height - 1, self->axis.width, 1);
  if (drawing != NULL)
    gtk_snapshot_append_node (snapshot, drawing);

  if (position == self->cursor_lane && gtk_widget_has_visible_focus (GTK_WIDGET (self)))
    sp_draw_outline (snapshot, sp_palette_accent (0.6), &name, 5, 2);

  gtk_snapshot_restore (snapshot);
}

/* Draws a hint that there are more lanes, because the scrollbar appears only under the pointer. */
static void
draw_scroll_hint (SpTimeline *self, GtkSnapshot *snapshot, int width, int height)
{
  double top = sp_timeline_get_lane_top (self, 0) - self->ruler_height;
  double content = sp_timeline_get_lane_top (self, sp_timeline_get_n_lanes (self)) - top;
  double room = height - self->ruler_height - 8, length = MAX (room * height / content, 16);

  if (content > height + 1 && self->hovered_lane == SP_NO_LANE && self->caret == SP_NO_TIME)
    sp_draw_rounded (snapshot, sp_palette_ink (0.25), width - 6,
                     self->ruler_height + 4 - top / (content - height) * (room - length), 3, length,
                     2);
}

/* A label on the ruler. */
typedef struct
{
  PangoLayout *layout;
  double x;
  double width;
} Tag;

static Tag
tag_new (SpTimeline *self, char *text, double middle)
{
  Tag tag = { sp_text_new (GTK_WIDGET (self), text,
                           SP_TEXT_SMALL | SP_TEXT_TABULAR | SP_TEXT_BOLD) };

  tag.width = sp_text_get_width (tag.layout) + 2 * TAG_PADDING;
  tag.x = round (MAX (MIN (middle - tag.width / 2, self->axis.width - tag.width), 0));
  g_free (text);

  return tag;
}

static void
draw_selection (SpTimeline *self, GtkSnapshot *snapshot, double left, double right, int height)
{
  int top = self->ruler_height;

  sp_draw_box (snapshot, sp_palette_paper (0.6), 0, top, MIN (left, self->axis.width),
               height - top);
  sp_draw_box (snapshot, sp_palette_paper (0.6), MAX (right, 0), top,
               self->axis.width - MAX (right, 0), height - top);
  sp_draw_box (snapshot, sp_palette_accent (0.14), MAX (left, 0), 0,
               MIN (right, self->axis.width) - MAX (left, 0), top);

  for (int i = 0; i < 2; i++)
    {
      double x = i == 0 ? left : right;

      if (x < 0 || x > self->axis.width)
        continue;
      sp_draw_box (snapshot, sp_palette_accent (1), x - i, 0, 1, height);
      sp_draw_rounded (snapshot, sp_palette_accent (1), x - i - 2, top / 2.0 - 7, 5, 14, 2.5);
    }
}

void
sp_timeline_snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  SpTimeline *self = SP_TIMELINE (widget);
  int width = gtk_widget_get_width (widget), height = gtk_widget_get_height (widget);
  guint stamp = sp_palette_get_stamp () +
                31 * (gtk_widget_get_scale_factor (widget) +
                      31 * pango_context_get_serial (gtk_widget_get_pango_context (widget)));
  double left = 0, right = 0,
         caret =
             self->caret != SP_NO_TIME ? floor (sp_time_axis_to_x (&self->axis, self->caret)) : -1;
  gboolean has_caret = caret >= 0 && caret <= self->axis.width && self->drag == SP_DRAG_NONE;
  gint64 from, to;
  gboolean has_selection = sp_timeline_get_selection (self, &from, &to);
  Tag tag = { NULL, -1000 };

  if (self->data == NULL)
    return;

  if (stamp != self->stamp || g_hash_table_size (self->drawings) > MAX_KEPT_DRAWINGS)
    g_hash_table_remove_all (self->drawings);
  self->stamp = stamp;

  if (has_selection)
    {
      left = round (CLAMP (sp_time_axis_to_x (&self->axis, from), -1, self->axis.width + 1));
      right = round (CLAMP (sp_time_axis_to_x (&self->axis, to), -1, self->axis.width + 1));
    }

  if (has_caret)
    tag = tag_new (self, sp_ui_format_time (self->caret, sp_time_axis_get_pixel (&self->axis)),
                   caret);
  else if (has_selection && right >= 0 && left <= self->axis.width)
    tag = tag_new (self, sp_ui_format_duration (to - from), (left + right) / 2);

  gtk_snapshot_translate (snapshot, &GRAPHENE_POINT_INIT (self->gutter, 0));
  sp_time_axis_draw (&self->axis, widget, snapshot, self->ruler_height, height,
                     (SpStretch[]){ { tag.x, tag.width }, { left }, { right } },
                     has_selection ? 3 : 1);
  gtk_snapshot_translate (snapshot, &GRAPHENE_POINT_INIT (-self->gutter, 0));
  sp_draw_box (snapshot, sp_palette_ink (0.1), 0, self->ruler_height - 1, width, 1);

  gtk_snapshot_push_clip (snapshot, &GRAPHENE_RECT_INIT (0, self->ruler_height, width,
                                                         MAX (height - self->ruler_height, 0)));
  for (guint i = sp_timeline_get_lane_at (self, self->ruler_height);
       i < sp_timeline_get_n_lanes (self) && sp_timeline_get_lane_top (self, i) < height; i++)
    draw_lane (self, snapshot, i);
  sp_timeline_draw_waits (self, snapshot);
  gtk_snapshot_pop (snapshot);
  draw_scroll_hint (self, snapshot, width, height);

  gtk_snapshot_translate (snapshot, &GRAPHENE_POINT_INIT (self->gutter, 0));
  if (has_selection)
    draw_selection (self, snapshot, left, right, height);
  if (has_caret)
    sp_draw_box (snapshot, sp_palette_ink (0.6), caret, self->ruler_height - 4, 1, height);

  if (tag.layout != NULL)
    {
      sp_draw_rounded (snapshot,
                       has_caret ? sp_palette_mix (sp_palette_paper (1), sp_palette_ink (1), 0.8)
                                 : sp_palette_accent (1),
                       tag.x, 4, tag.width, self->ruler_height - 8, 5);
      sp_draw_text (snapshot, tag.layout, sp_palette_paper (1), tag.x + TAG_PADDING, 0,
                    self->ruler_height);
      g_object_unref (tag.layout);
    }
}
