/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <math.h>

#include "core/sp-draw-private.h"
#include "core/sp-format-private.h"
#include "core/sp-palette-private.h"
#include "timeline/sp-plot-private.h"
#include "timeline/sp-track-private.h"

#define HEADROOM 4
#define SINGLE_SAMPLE_WIDTH 4 /* from this many pixels on, a sample is a bar of its own */
#define MAX_SAMPLE_WIDTH 24
#define MIN_HEIGHT 1.5
#define MARK_INSET 5
#define MIN_LABELLED_MARK 60
#define GAP_HEIGHT 3
#define STATES_HEIGHT 5
#define COUNTER_SERIES 0
#define MEMORY_SERIES 3

/* How the weight in one column of device pixels is spread over its neighbours. */
typedef struct
{
  int radius;
  float *taps;
  gboolean counts_cpus;    /* the result is in CPUs kept busy */
  gboolean counts_threads; /* the result is the number of threads inside a span */
  gboolean is_bars;
} Spread;

/* A sample stands for one sampling period, and a column seldom holds a whole number of periods.
 * Spreading each sample over its period keeps a steadily busy thread from being drawn as a row of
 * spikes.
 */
static Spread
spread_new (const SpTrackPainter *self, int scale)
{
  const SpDocumentMetric *metric = sp_lanes_get_metric (self->data->all);
  gboolean counts_cpus = metric->unit == SP_UNIT_SAMPLES && metric->period > 0;
  double period =
      counts_cpus ? (double) metric->period * self->axis.width * scale / self->axis.span : 0;
  Spread spread = { .counts_cpus = counts_cpus, .is_bars = period >= SINGLE_SAMPLE_WIDTH * scale };
  double sigma = MAX (1.2 * scale, 0.7 * period), sum = 0;

  /* Spans come already spread over the columns that they cover. */
  if (metric->has_spans)
    {
      spread.taps = g_new (float, 1);
      spread.taps[0] = (double) self->axis.width * scale / self->axis.span;
      spread.counts_threads = TRUE;
      return spread;
    }

  spread.radius =
      spread.is_bars ? MIN (period * 0.8 - 1, MAX_SAMPLE_WIDTH * scale) / 2 : ceil (3 * sigma);
  spread.taps = g_new (float, 2 * spread.radius + 1);

  for (int i = -spread.radius; i <= spread.radius; i++)
    sum += spread.taps[i + spread.radius] = spread.is_bars ? 1 : exp (-i * i / (2 * sigma * sigma));
  for (int i = 0; i <= 2 * spread.radius && !spread.is_bars; i++)
    spread.taps[i] *= (counts_cpus ? period : 1) / sum;

  return spread;
}

/* Returns the level of each column. A column that holds any row gets a level above 0, however small
 * its weight.
 */
static float *
read_levels (const SpTrackPainter *self,
             const Spread *spread,
             SpLanes *lanes,
             const SpLane *lane,
             int width)
{
  int radius = spread->radius, n_buckets = width + 2 * radius;
  gint64 margin = (double) self->axis.span * radius / width;
  g_autofree gint64 *weights = g_new (gint64, n_buckets);
  float *levels = g_new0 (float, width);

  sp_lane_fill (lane, lanes, self->axis.from - margin, self->axis.from + self->axis.span + margin,
                weights, n_buckets);

  for (int bucket = 0; bucket < n_buckets; bucket++)
    for (int x = MAX (bucket - 2 * radius, 0); weights[bucket] > 0 && x <= MIN (bucket, width - 1);
         x++)
      levels[x] += weights[bucket] * spread->taps[bucket - x];

  return levels;
}

static double
find_peak (const float *levels, int width)
{
  float peak = 0;

  for (int x = 0; x < width; x++)
    peak = MAX (peak, levels[x]);

  return peak;
}

static void
plot_levels (SpPlot *plot, const float *levels, double full, GdkRGBA color, gboolean is_bars)
{
  double least = MIN_HEIGHT * plot->scale / plot->height,
         edge = (double) plot->scale / plot->height;
  GdkRGBA body = sp_palette_mix (color, sp_palette_paper (1), is_bars ? 0.15 : 0.36);

  for (int x = 0; x < plot->width; x++)
    {
      double level = MIN (levels[x] / full, 1);

      /* Raise a single sample to the least visible height, but not the faint edges that smoothing
       * gave it.
       */
      if (level > 0 && level < least &&
          levels[x] * 3 >= MAX (levels[MAX (x - plot->scale, 0)],
                                levels[MIN (x + plot->scale, plot->width - 1)]))
        level = least;
      if (level <= 0)
        continue;

      sp_plot_fill (plot, x, 0, level, &body);
      sp_plot_fill (plot, x, level - edge, level, &color);
    }
}

static double
choose_full_level (SpTrackPainter *self,
                   const Spread *spread,
                   const SpLane *lane,
                   const float *levels,
                   int width)
{
  if (spread->counts_cpus || spread->counts_threads)
    return lane->thread != SP_NO_ID ? 1 : MAX (ceil (find_peak (levels, width) * 0.98 - 0.2), 1);

  if (self->peak == 0)
    {
      g_autofree float *sum =
          read_levels (self, spread, self->data->all, &(SpLane){ SP_LANE_TOTAL }, width);

      self->peak = MAX (find_peak (sum, width), 1e-9);
    }

  return self->peak;
}

static double
draw_rows (SpTrackPainter *self, GtkSnapshot *snapshot, const SpLane *lane, int height)
{
  const SpLaneData *data = self->data;
  SpLanes *layers[] = { data->all, data->passing, data->lit };
  GdkRGBA colors[] = { sp_palette_activity (data->passing != NULL ? 0.36
                                            : data->lit != NULL   ? 0.55
                                                                  : 1),
                       sp_palette_activity (data->lit != NULL ? 0.55 : 1),
                       { 0 } };
  double full = 1;
  Spread spread;
  SpPlot plot;

  sp_plot_init (&plot, self->axis.width, height - HEADROOM,
                gtk_widget_get_scale_factor (self->widget));
  spread = spread_new (self, plot.scale);
  if (data->lit != NULL)
    colors[2] = sp_palette_kind (sp_document_get_function (data->document, data->function)->kind);

  for (guint i = 0; i < G_N_ELEMENTS (layers); i++)
    {
      g_autofree float *levels = NULL;

      if (layers[i] == NULL)
        continue;

      levels = read_levels (self, &spread, layers[i], lane, plot.width);
      if (i == 0)
        full = choose_full_level (self, &spread, lane, levels, plot.width);
      plot_levels (&plot, levels, full, colors[i], spread.is_bars || i == 2);
    }

  sp_plot_finish (&plot, snapshot, HEADROOM);
  g_free (spread.taps);

  return spread.counts_cpus ? full : 0;
}

static void
draw_values (SpTrackPainter *self, GtkSnapshot *snapshot, const SpLane *lane, int height)
{
  SpDocument *document = self->data->document;
  const SpDocumentCounter *counter = sp_document_get_counter (document, lane->id);
  double base = MIN (counter->minimum, 0) / 2, range = MAX (counter->maximum / 2 - base, DBL_MIN);
  GdkRGBA line = sp_palette_series (g_str_equal (counter->category, "Memory") ? MEMORY_SERIES
                                                                              : COUNTER_SERIES),
          area = line;
  SpPlot plot;

  sp_plot_init (&plot, self->axis.width, height - HEADROOM,
                gtk_widget_get_scale_factor (self->widget));
  area.alpha = 0.16f;

  for (int x = 0; x < plot.width; x++)
    {
      gint64 from = sp_time_axis_to_time (&self->axis, (double) x / plot.scale);
      gint64 to = sp_time_axis_to_time (&self->axis, (x + 1.0) / plot.scale);
      double thickness = 1.25 * plot.scale / plot.height, low, high;

      if (!sp_document_get_counter_range (document, lane->id, from, MAX (to, from + 1), &low,
                                          &high))
        continue;

      /* The values are halved, so that the difference of two finite values cannot overflow. */
      low = (low / 2 - base) / range * (1 - thickness);
      high = (high / 2 - base) / range * (1 - thickness);
      sp_plot_fill (&plot, x, 0, low, &area);
      sp_plot_fill (&plot, x, low, high + thickness, &line);
    }

  sp_plot_finish (&plot, snapshot, HEADROOM);
}

static guint
count_series (const SpLane *lane)
{
  return lane->type == SP_LANE_MARK_GROUP ? lane->n_children : 1;
}

static const SpDocumentMark *
get_mark (SpDocument *document, guint series, guint position)
{
  const SpDocumentMarkSeries *item = sp_document_get_mark_series (document, series);

  return position < item->n_marks ? sp_document_get_mark (document, item->marks[position]) : NULL;
}

/* Gives each column that a mark of @series covers to that mark, unless a shorter one has it. */
static void
claim_columns (SpTrackPainter *self, guint series, const SpDocumentMark **columns)
{
  SpDocument *document = self->data->document;
  guint position = sp_document_find_mark (document, series, self->axis.from);
  const SpDocumentMark *mark;
  int free_x = 0;

  while (free_x < self->axis.width && (mark = get_mark (document, series, position)) != NULL)
    {
      double left = floor (sp_time_axis_to_x (&self->axis, mark->time));
      double right = MAX (
          round (sp_time_axis_to_x (&self->axis, (double) mark->time + mark->duration)), left + 1);

      for (int x = CLAMP (left, free_x, self->axis.width); x < MIN (right, self->axis.width); x++)
        if (columns[x] == NULL || mark->duration < columns[x]->duration)
          columns[x] = mark;

      free_x = CLAMP (right, free_x, self->axis.width);
      position =
          MAX (position + 1, sp_document_find_mark (document, series,
                                                    sp_time_axis_to_time (&self->axis, free_x)));
    }
}

static void
draw_mark_label (SpTrackPainter *self,
                 GtkSnapshot *snapshot,
                 const SpLane *lane,
                 const SpDocumentMark *mark,
                 int x,
                 int width,
                 int height)
{
  const char *name = sp_document_get_mark_series (self->data->document, mark->series)->name;
  g_autofree char *text = sp_ui_format_line (
      lane->type == SP_LANE_MARK_SERIES && mark->message[0] != '\0' ? mark->message : name, 120);
  g_autoptr (PangoLayout) label = sp_text_new (self->widget, text, SP_TEXT_SMALL);

  sp_text_fit (label, width - 8);
  sp_draw_text (snapshot, label, sp_palette_ink (0.9), x + 4, 0, height);
}

static void
draw_marks (SpTrackPainter *self, GtkSnapshot *snapshot, const SpLane *lane, int height)
{
  g_autofree const SpDocumentMark **columns = g_new0 (const SpDocumentMark *, self->axis.width);
  int inset = height > 30 ? height / 4 : MARK_INSET - 1;

  for (guint i = 0; i < count_series (lane); i++)
    claim_columns (self, lane->id + i, columns);

  for (int x = 0, end; x < self->axis.width; x = end)
    {
      const SpDocumentMark *mark = columns[x];
      GdkRGBA color;

      for (end = x + 1; end < self->axis.width && columns[end] == mark; end++)
        continue;
      if (mark == NULL)
        continue;

      color = sp_palette_mix (sp_palette_series (mark->series), sp_palette_paper (1),
                              end - x > 2 ? 0.5 : 0.25);
      if (end - x < 8)
        sp_draw_box (snapshot, color, x, inset, end - x - (end - x > 2), height - 2 * inset);
      else
        sp_draw_rounded (snapshot, color, x, inset, end - x - 1, height - 2 * inset, 3);
      if (end - x >= MIN_LABELLED_MARK)
        draw_mark_label (self, snapshot, lane, mark, x, end - x, height);
    }
}

const SpDocumentMark *
sp_track_find_mark (SpDocument *document, const SpLane *lane, gint64 time, gint64 slack)
{
  const SpDocumentMark *best = NULL;

  for (guint series = lane->id; series < lane->id + count_series (lane); series++)
    {
      const SpDocumentMark *mark =
          get_mark (document, series, sp_document_find_mark (document, series, time - slack));

      if (mark != NULL && mark->time <= time + slack &&
          (best == NULL || mark->duration < best->duration))
        best = mark;
    }

  return best == NULL || slack == 0 ? best : sp_track_find_mark (document, lane, time, 0) ?: best;
}

/* A plot of the time that threads waited says little, so for those metrics the lanes show what for,
 * and the rows that the user has picked stand out. Other metrics have that as a strip below.
 */
static double
draw_rows_and_states (SpTrackPainter *self,
                      GtkSnapshot *snapshot,
                      const SpLane *lane,
                      SpLaneKind kind,
                      int height)
{
  const SpLaneData *data = self->data;
  SpLanes *picked = self->shows_path ? data->path : NULL;
  double cpus = 0;

  if (sp_lane_data_shows_states (data))
    {
      sp_track_draw_states (self, snapshot, kind, lane->id, HEADROOM, height - HEADROOM - 1);
      if (data->lit != NULL ||
          (data->passing != NULL && (picked == NULL || sp_lane_data_get_whole (data) == picked)))
        picked = data->lit != NULL ? data->lit : data->passing;
    }
  else if (data->states != NULL && lane->thread != SP_NO_ID)
    {
      sp_track_draw_states (self, snapshot, kind, lane->id, height - STATES_HEIGHT, STATES_HEIGHT);
      cpus = draw_rows (self, snapshot, lane, height - STATES_HEIGHT - 1);
    }
  else
    cpus = draw_rows (self, snapshot, lane, height);

  if (picked != NULL)
    sp_track_draw_veil (self, snapshot, picked, kind, lane->id, height);

  return cpus;
}

double
sp_track_draw (SpTrackPainter *self, GtkSnapshot *snapshot, const SpLane *lane, int height)
{
  SpLaneKind kind;

  if (sp_lane_has_rows (lane, &kind))
    return draw_rows_and_states (self, snapshot, lane, kind, height);

  if (lane->type == SP_LANE_NAMESAKES)
    return draw_rows (self, snapshot, lane, height);

  if (sp_lane_has_marks (lane))
    draw_marks (self, snapshot, lane, height);
  else if (sp_lane_has_values (lane))
    draw_values (self, snapshot, lane, height);

  return 0;
}

void
sp_track_draw_gaps (SpTrackPainter *self, GtkSnapshot *snapshot, int height)
{
  SpDocument *document = self->data->document;
  double drawn = 0;

  for (guint i = 0; i < sp_document_get_n_gaps (document) && drawn < self->axis.width; i++)
    {
      const SpDocumentGap *gap = sp_document_get_gap (document, i);
      double left = floor (sp_time_axis_to_x (&self->axis, gap->time));
      double right =
          MIN (MAX (ceil (sp_time_axis_to_x (&self->axis, (double) gap->time + gap->duration)),
                    left + 2),
               self->axis.width);

      left = MAX (left, drawn);
      if (right <= left)
        continue;

      sp_draw_box (snapshot, sp_palette_warning (0.14), left, GAP_HEIGHT, right - left,
                   height - GAP_HEIGHT);
      sp_draw_box (snapshot, sp_palette_warning (0.9), left, 0, right - left, GAP_HEIGHT);
      drawn = right;
    }
}
