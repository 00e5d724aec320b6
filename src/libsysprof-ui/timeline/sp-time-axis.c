/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <math.h>

#include "core/sp-draw-private.h"
#include "core/sp-format-private.h"
#include "core/sp-palette-private.h"
#include "timeline/sp-time-axis-private.h"

#define END_MARGIN 8

#define MIN_TICK_DIGITS 11
#define LABEL_GAP 5

/* 1, 2 or 5 times a power of ten. */
static gint64
choose_step (double least)
{
  for (gint64 power = 1;; power *= 10)
    {
      if (power >= least || power > G_MAXINT64 / 100)
        return power;
      if (2.0 * power >= least)
        return 2 * power;
      if (5.0 * power >= least)
        return 5 * power;
    }
}

static gboolean
is_taken (double from, double to, const SpStretch *taken, guint n_taken)
{
  for (guint i = 0; i < n_taken; i++)
    if (to + LABEL_GAP >= taken[i].x && from - LABEL_GAP <= taken[i].x + taken[i].width)
      return TRUE;

  return FALSE;
}

void
sp_time_axis_draw (const SpTimeAxis *self,
                   GtkWidget *widget,
                   GtkSnapshot *snapshot,
                   int height,
                   int grid_height,
                   const SpStretch *taken,
                   guint n_taken)
{
  gint64 step =
      choose_step (MIN_TICK_DIGITS * sp_text_get_digit_width (widget) * self->span / self->width);
  gint64 first = self->from / step;

  for (gint64 tick = first; tick <= (self->from + self->span) / step; tick++)
    {
      double x = floor (sp_time_axis_to_x (self, tick * step));
      g_autofree char *text = sp_ui_format_time (tick * step, tick == 0 ? G_MAXINT64 : step);
      g_autoptr (PangoLayout) label = sp_text_new (widget, text, SP_TEXT_SMALL | SP_TEXT_TABULAR);
      double end = x + LABEL_GAP + sp_text_get_width (label);

      if (x < 0)
        continue;

      sp_draw_box (snapshot, sp_palette_ink (0.07), x, height, 1, grid_height - height);
      if (is_taken (x, end, taken, n_taken))
        continue;

      sp_draw_box (snapshot, sp_palette_ink (0.2), x, height / 4.0, 1, height * 0.75);
      if (end <= self->width)
        sp_draw_text (snapshot, label, sp_palette_ink (0.65), x + LABEL_GAP, 0, height);
    }
}

int
sp_time_axis_place (SpTimeAxis *self, GtkWidget *widget, int width)
{
  double digit = sp_text_get_digit_width (widget);
  int gutter = CLAMP (width * 0.16, 20 * digit, 26 * digit);

  self->width = MAX (width - gutter - END_MARGIN, 1);
  return gutter;
}
