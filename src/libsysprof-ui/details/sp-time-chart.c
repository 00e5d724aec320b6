/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <math.h>

#include "core/sp-draw-private.h"
#include "core/sp-format-private.h"
#include "core/sp-input-private.h"
#include "core/sp-palette-private.h"
#include "core/sp-popup-layer-private.h"
#include "details/sp-time-chart-private.h"

#define MARGIN 14
#define GAP 8
#define MIN_BAR_PITCH 3
#define MAX_BAR_PITCH 7
#define HOVER_REACH 4 /* in bars, to each side */
#define MIN_VALUE_SPACING 36
#define MIN_TIME_SPACING 100

struct _SpTimeChart
{
  GtkWidget parent_instance;

  gpointer owner;
  SpChartSource source;
  gint64 pick_time;
  double pick_value;
  int hovered; /* a column, or -1 */

  /* Set while drawing. */
  graphene_rect_t plot;
  double low, high;
};

G_DEFINE_FINAL_TYPE (SpTimeChart, sp_time_chart, GTK_TYPE_WIDGET)

static guint picked_signal;

GtkWidget *
sp_time_chart_new (gpointer owner)
{
  SpTimeChart *self =
      g_object_new (SP_TYPE_TIME_CHART, "hexpand", TRUE, "vexpand", TRUE, "width-request", 240,
                    "height-request", 90, "overflow", GTK_OVERFLOW_HIDDEN, NULL);

  self->owner = owner;
  return GTK_WIDGET (self);
}

void
sp_time_chart_set_source (SpTimeChart *self, const SpChartSource *source, const char *label)
{
  self->source = *source;
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_LABEL, label, -1);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

void
sp_time_chart_set_pick (SpTimeChart *self, gint64 time, double value)
{
  self->pick_time = time;
  self->pick_value = value;
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

/* The smallest number that is at least @rough and is 1, 2 or 5 times a power of ten. */
static double
round_step (double rough)
{
  double power = pow (10, floor (log10 (rough)));
  double factor = rough / power;

  return power * (factor <= 1 ? 1 : factor <= 2 ? 2 : factor <= 5 ? 5 : 10);
}

static int
pitch (SpTimeChart *self)
{
  if (self->source.n_bars == 0)
    return 1;
  return CLAMP (self->plot.size.width / 2 / self->source.n_bars, MIN_BAR_PITCH, MAX_BAR_PITCH);
}

static int
count_columns (SpTimeChart *self)
{
  return MAX (self->plot.size.width / pitch (self), 1);
}

static gint64
column_time (SpTimeChart *self, int column)
{
  double span = self->source.to - self->source.from;

  return column >= count_columns (self)
             ? self->source.to
             : self->source.from + (gint64) (span * column / count_columns (self));
}

static gboolean
read_column (SpTimeChart *self, int column, SpChartPoint *point)
{
  gint64 from = column_time (self, column);

  return column >= 0 && column < count_columns (self) &&
         self->source.get (self->owner, from, MAX (from + 1, column_time (self, column + 1)),
                           point);
}

static double
value_y (SpTimeChart *self, double value)
{
  double fraction = (value / 2 - self->low / 2) / (self->high / 2 - self->low / 2);

  return round (self->plot.origin.y + self->plot.size.height * (1 - CLAMP (fraction, 0, 1)));
}

static PangoLayout *
value_text (SpTimeChart *self, double value)
{
  g_autofree char *text = self->source.format (self->owner, value);

  return sp_text_new (GTK_WIDGET (self), text, SP_TEXT_SMALL | SP_TEXT_TABULAR);
}

static int
measure_guides (SpTimeChart *self)
{
  int width = 0;

  for (guint i = 0; i < SP_CHART_MAX_GUIDES && self->source.guides[i].label != NULL; i++)
    {
      g_autoptr (PangoLayout) layout =
          sp_text_new (GTK_WIDGET (self), self->source.guides[i].label, SP_TEXT_SMALL);

      width = MAX (width, sp_text_get_width (layout) + GAP);
    }
  return width;
}

/* Draws the value axis, and sets the plot's position, which is to the right of the widest label. */
static void
draw_value_axis (SpTimeChart *self, GtkSnapshot *snapshot, int line)
{
  GtkWidget *widget = GTK_WIDGET (self);
  g_autoptr (GPtrArray) labels = g_ptr_array_new_with_free_func (g_object_unref);
  double height = MAX (gtk_widget_get_height (widget) - MARGIN - line - GAP, 1);
  double step, first, left = 0;

  self->low = CLAMP (self->source.minimum, -1e300, 0);
  self->high = MIN (self->source.maximum, 1e300);
  if (self->high - self->low < 1e-300)
    self->high = self->low + 1;
  step = (self->high - self->low) / CLAMP (height / MIN_VALUE_SPACING, 2, 6);
  step = self->source.is_bytes ? exp2 (ceil (log2 (MAX (step, 1)))) : round_step (step);
  first = ceil (self->low / step) * step + 0.0;

  for (int i = 0; first + i * step <= self->high; i++)
    {
      g_ptr_array_add (labels, value_text (self, first + i * step));
      left = MAX (left, sp_text_get_width (labels->pdata[i]));
    }
  left += MARGIN + GAP;
  self->plot = GRAPHENE_RECT_INIT (
      left, MARGIN, MAX (gtk_widget_get_width (widget) - left - measure_guides (self) - MARGIN, 1),
      height);

  for (guint i = 0; i < labels->len; i++)
    {
      double y = value_y (self, first + i * step);

      sp_draw_box (snapshot, sp_palette_ink (0.09), left, y, self->plot.size.width, 1);
      sp_draw_text (snapshot, labels->pdata[i], sp_palette_ink (0.6),
                    left - GAP - sp_text_get_width (labels->pdata[i]), y - line / 2.0, line);
    }
}

static void
draw_time_axis (SpTimeChart *self, GtkSnapshot *snapshot, int line)
{
  double span = self->source.to - self->source.from;
  double step = round_step (MAX (span * MIN_TIME_SPACING / self->plot.size.width, 1));
  double first = ceil (self->source.from / step) * step;
  double bottom = self->plot.origin.y + self->plot.size.height;

  for (int i = 0; i < 100 && first + i * step < self->source.to; i++)
    {
      g_autofree char *text = sp_ui_format_time (first + i * step, MIN (step, 1e18));
      g_autoptr (PangoLayout) layout =
          sp_text_new (GTK_WIDGET (self), text, SP_TEXT_SMALL | SP_TEXT_TABULAR);
      double x = round (self->plot.origin.x +
                        (first + i * step - self->source.from) / span * self->plot.size.width);
      double width = sp_text_get_width (layout);

      sp_draw_box (snapshot, sp_palette_ink (0.25), x, bottom, 1, 4);
      if (x + width / 2 < gtk_widget_get_width (GTK_WIDGET (self)))
        sp_draw_text (snapshot, layout, sp_palette_ink (0.6), round (x - width / 2), bottom + 4,
                      line);
    }
}

static void
draw_bar (SpTimeChart *self,
          GtkSnapshot *snapshot,
          GdkRGBA color,
          gint64 time,
          double value,
          gboolean picked)
{
  double base = value_y (self, 0);
  double top = MIN (value_y (self, value), base - 2);
  double x =
      round (self->plot.origin.x + self->plot.size.width * (double) (time - self->source.from) /
                                       (self->source.to - self->source.from));

  sp_draw_box (snapshot, color, x, top, pitch (self) - 1, base - top);
  if (picked)
    sp_draw_rounded (snapshot, color, x + pitch (self) / 2.0 - 5.5, top - 5, 10, 10, 5);
}

static void
draw_bars (SpTimeChart *self, GtkSnapshot *snapshot)
{
  GdkRGBA color = sp_palette_series (self->source.color);
  SpChartPoint point;

  for (int column = 0; column < count_columns (self); column++)
    if (read_column (self, column, &point))
      draw_bar (self, snapshot,
                sp_palette_mix (color, sp_palette_paper (1), column == self->hovered ? 0 : 0.3),
                point.time, point.value, column == self->hovered);

  if (self->pick_value >= 0 && self->pick_time >= self->source.from &&
      self->pick_time < self->source.to)
    draw_bar (self, snapshot, sp_palette_ink (1), self->pick_time, self->pick_value, TRUE);
}

static void
draw_level (SpTimeChart *self, GtkSnapshot *snapshot)
{
  GdkRGBA color = sp_palette_series (self->source.color);
  GdkRGBA fill = { color.red, color.green, color.blue, 0.18F };
  double base = value_y (self, 0), before = NAN;
  SpChartPoint point;

  for (int column = 0, end; column < count_columns (self); column = end)
    {
      double x = self->plot.origin.x + column, y;

      end = column + 1;
      if (!read_column (self, column, &point))
        continue;

      y = value_y (self, point.value);
      while (read_column (self, end, &point) && value_y (self, point.value) == y)
        end++;
      sp_draw_box (snapshot, fill, x, MIN (y, base), end - column, fabs (base - y));
      sp_draw_box (snapshot, color, x, y - 1, end - column, 2);
      if (!isnan (before))
        sp_draw_box (snapshot, color, x, MIN (y, before) - 1, 1, fabs (y - before) + 2);
      before = y;
    }

  if (read_column (self, self->hovered, &point))
    sp_draw_rounded (snapshot, color, self->plot.origin.x + self->hovered - 4,
                     value_y (self, point.value) - 4, 8, 8, 4);
}

static void
draw_layers (SpTimeChart *self, GtkSnapshot *snapshot)
{
  SpChartPoint point, next;

  for (int column = 0, end; read_column (self, column, &point); column = end)
    {
      double sum = 0;

      for (end = column + 1; read_column (self, end, &next) && next.item == point.item;)
        end++;

      for (guint layer = 0; layer < self->source.n_layers; layer++)
        {
          double bottom = value_y (self, sum);
          GdkRGBA color;

          sum += self->source.get_layer (self->owner, point.item, layer, &color);
          if (value_y (self, sum) < bottom)
            sp_draw_box (snapshot, sp_palette_mix (color, sp_palette_paper (1), 0.2),
                         self->plot.origin.x + column, value_y (self, sum), end - column,
                         bottom - value_y (self, sum));
        }
    }

  if (self->hovered >= 0)
    sp_draw_box (snapshot, sp_palette_ink (0.7), self->plot.origin.x + self->hovered,
                 self->plot.origin.y, 1, self->plot.size.height);
}

static void
draw_guides (SpTimeChart *self, GtkSnapshot *snapshot, int line)
{
  double right = self->plot.origin.x + self->plot.size.width;
  double last_y = G_MAXINT;

  for (guint i = 0; i < SP_CHART_MAX_GUIDES && self->source.guides[i].label != NULL; i++)
    {
      g_autoptr (PangoLayout) layout =
          sp_text_new (GTK_WIDGET (self), self->source.guides[i].label, SP_TEXT_SMALL);
      double y = value_y (self, self->source.guides[i].value);

      if (fabs (last_y - y) < line)
        continue;

      for (int dash = self->plot.origin.x; dash < right; dash += 8)
        sp_draw_box (snapshot, sp_palette_ink (0.5), dash, y, 4, 1);

      sp_draw_text (snapshot, layout, sp_palette_ink (0.8), right + GAP, y - line / 2.0, line);
      last_y = y;
    }
}

static void
sp_time_chart_snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  SpTimeChart *self = SP_TIME_CHART (widget);
  int line = sp_text_get_line_height (widget);

  if (self->source.get == NULL)
    return;

  draw_value_axis (self, snapshot, line);
  draw_time_axis (self, snapshot, line);
  if (self->source.n_bars > 0)
    draw_bars (self, snapshot);
  else if (self->source.get_layer != NULL)
    draw_layers (self, snapshot);
  else
    draw_level (self, snapshot);
  draw_guides (self, snapshot, line);
}

/* The column nearest to @x that has a value, or -1. */
static int
find_column (SpTimeChart *self, double x, SpChartPoint *point)
{
  int centre = floor ((x - self->plot.origin.x) / pitch (self));

  for (int distance = 0; self->source.get != NULL && distance <= HOVER_REACH; distance++)
    {
      if (read_column (self, centre - distance, point))
        return centre - distance;
      if (read_column (self, centre + distance, point))
        return centre + distance;
    }
  return -1;
}

static void
on_leave (SpTimeChart *self)
{
  self->hovered = -1;
  sp_popup_hide_card (GTK_WIDGET (self));
  gtk_widget_set_cursor (GTK_WIDGET (self), NULL);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static void
describe_layers (SpTimeChart *self, guint item, GString *card)
{
  for (guint layer = self->source.n_layers; layer-- > 0;)
    {
      GdkRGBA color;
      double value = self->source.get_layer (self->owner, item, layer, &color);
      g_autofree char *name = self->source.name_layer (self->owner, layer);
      g_autofree char *amount = self->source.format (self->owner, value);

      if (value > 0)
        sp_card_add_item (card, &color, name, amount);
    }
}

static void
on_motion (SpTimeChart *self, double x, double y)
{
  g_autoptr (GString) card = g_string_new (NULL);
  g_autofree char *value = NULL;
  g_autofree char *time = NULL;
  SpChartPoint point;

  if ((self->hovered = find_column (self, x, &point)) < 0)
    {
      on_leave (self);
      return;
    }

  value = self->source.format (self->owner, point.value);
  time =
      sp_ui_format_time (self->source.n_bars > 0 ? point.time : column_time (self, self->hovered),
                         MAX (1, column_time (self, 1) - self->source.from));
  sp_card_add_title (card, NULL, value);
  sp_card_add_note (card, time);
  describe_layers (self, point.item, card);
  if (self->source.describe != NULL && self->source.describe (self->owner, point.item)[0] != '\0')
    {
      g_autofree char *note =
          sp_ui_format_line (self->source.describe (self->owner, point.item), 120);

      sp_card_add_note (card, note);
    }
  sp_popup_show_card (GTK_WIDGET (self), x, y, card->str);
  gtk_widget_set_cursor_from_name (GTK_WIDGET (self), self->source.n_bars > 0 ? "pointer" : NULL);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static void
on_pressed (SpTimeChart *self, int n_press, double x, double y)
{
  SpChartPoint point;

  if (self->source.n_bars > 0 && find_column (self, x, &point) >= 0)
    g_signal_emit (self, picked_signal, 0, point.item);
}

static void
sp_time_chart_class_init (SpTimeChartClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  widget_class->snapshot = sp_time_chart_snapshot;
  gtk_widget_class_set_css_name (widget_class, "timechart");
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_IMG);
  picked_signal = g_signal_new ("picked", SP_TYPE_TIME_CHART, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                NULL, G_TYPE_NONE, 1, G_TYPE_UINT);
}

static void
sp_time_chart_init (SpTimeChart *self)
{
  self->hovered = -1;
  self->pick_value = -1;
  sp_input_attach (GTK_WIDGET (self), gtk_event_controller_motion_new (), self, "motion", on_motion,
                   "leave", on_leave, NULL);
  sp_input_attach (GTK_WIDGET (self), gtk_gesture_click_new (), self, "pressed", on_pressed, NULL);
}
