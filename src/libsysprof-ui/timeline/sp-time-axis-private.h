/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gtk/gtk.h>

G_BEGIN_DECLS

/* Far below G_MAXINT64, so that adding margins on both sides cannot overflow. */
#define SP_MAX_AXIS_TIME (G_MAXINT64 / 64)

/* Maps a range of time onto a range of pixels. Pixels are counted from the start of the axis. */
typedef struct
{
  gint64 from;
  gint64 span;
  int width;
} SpTimeAxis;

static inline double
sp_time_axis_to_x (const SpTimeAxis *self, double time)
{
  return (time - self->from) * self->width / self->span;
}

static inline gint64
sp_time_axis_to_time (const SpTimeAxis *self, double x)
{
  return self->from + (gint64) (x * self->span / self->width);
}

/* The nanoseconds per pixel, at least 1. */
static inline gint64
sp_time_axis_get_pixel (const SpTimeAxis *self)
{
  return MAX (self->span / self->width, 1);
}

/* Sets the width of an axis that is drawn across @widget, and returns the x at which it begins. The
 * timeline and the flame chart share that, so that a time is at the same place in both.
 */
int sp_time_axis_place (SpTimeAxis *self, GtkWidget *widget, int width);

typedef struct
{
  double x;
  double width;
} SpStretch;

/* Draws the labels of a ruler of @height, leaving out those that would touch one of the
 * @taken stretches, and its grid lines down to @grid_height.
 */
void sp_time_axis_draw (const SpTimeAxis *self,
                        GtkWidget *widget,
                        GtkSnapshot *snapshot,
                        int height,
                        int grid_height,
                        const SpStretch *taken,
                        guint n_taken);

G_END_DECLS
