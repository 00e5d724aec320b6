/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "graphs/sp-box-painter-private.h"
#include "timeline/sp-time-axis-private.h"

G_BEGIN_DECLS

/* A flame chart as rows of one height: for each thread a heading, then a row per depth. */
typedef struct
{
  SpCallChart *chart;
  SpCallgraph *callgraph;
  guint32 *threads; /* busiest first; a renamed thread is listed once */
  guint n_threads;
  guint *first_rows; /* each thread's heading row, followed by the number of rows */
  SpBoxPainter *painter;
} SpChartLayout;

/* A call, and its row. */
typedef struct
{
  SpCall call;
  guint row;
} SpChartSpot;

#define SP_NO_CHART_ROW G_MAXUINT

typedef struct
{
  SpTimeAxis axis;
  int row_height;
  const SpMatches *matches;
  guint function;
  SpChartSpot hovered;
  SpChartSpot cursor;
  int gutter; /* the room before the axis, where the threads' names begin */
} SpChartLook;

SpChartLayout *sp_chart_layout_new (GtkWidget *widget, SpCallChart *chart, SpCallgraph *callgraph);
void sp_chart_layout_free (SpChartLayout *self);

guint sp_chart_layout_get_n_rows (const SpChartLayout *self);

/* The first call that is visible in @row when the time range is drawn @n_pixels wide, or the last
 * call if @last is set. The result's row is SP_NO_CHART_ROW if there is none.
 */
SpChartSpot sp_chart_layout_find (const SpChartLayout *self,
                                  guint row,
                                  gint64 from,
                                  gint64 to,
                                  guint n_pixels,
                                  gboolean last);

/* Draws the rows from @first up to @end, with row 0 at the origin. */
void sp_chart_layout_draw (const SpChartLayout *self,
                           GtkWidget *widget,
                           GtkSnapshot *snapshot,
                           guint first,
                           guint end,
                           const SpChartLook *look);

/* The markup of the hover card of a call. */
char *sp_chart_layout_describe (const SpChartLayout *self, const SpCall *call);

G_END_DECLS
