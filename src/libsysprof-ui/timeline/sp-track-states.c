/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <math.h>

#include "core/sp-card-private.h"
#include "core/sp-format-private.h"
#include "core/sp-palette-private.h"
#include "timeline/sp-plot-private.h"
#include "timeline/sp-track-private.h"

#define VEIL_ALPHA 0.56

void
sp_track_draw_states (SpTrackPainter *self,
                      GtkSnapshot *snapshot,
                      SpLaneKind kind,
                      guint32 id,
                      int y,
                      int height)
{
  GdkRGBA colors[SP_N_THREAD_STATES];
  g_autofree SpStateTimes *columns = NULL;
  double full;
  SpPlot plot;

  sp_plot_init (&plot, self->axis.width, height, gtk_widget_get_scale_factor (self->widget));
  columns = sp_state_index_read (self->data->states, kind, id, self->axis.from,
                                 self->axis.from + self->axis.span, plot.width);

  full = (double) self->axis.span / plot.width;
  for (int x = 0; x < plot.width; x++)
    full = MAX (full, (double) sp_state_times_sum (&columns[x]));
  for (int state = 0; state < SP_N_THREAD_STATES; state++)
    colors[state] = sp_palette_state (state);

  for (int x = 0; x < plot.width; x++)
    {
      double levels[SP_N_THREAD_STATES + 1] = { 0 };

      for (int i = 0; i < SP_N_THREAD_STATES; i++)
        levels[i + 1] = levels[i] + (double) columns[x].of[sp_thread_states[i]] / full;

      /* Each state reaches to the pixel below it, so that no background shows between two. */
      for (int i = SP_N_THREAD_STATES - 1; i >= 0; i--)
        if (levels[i + 1] > levels[i])
          sp_plot_fill (&plot, x, floor (levels[i] * plot.height) / plot.height, levels[i + 1],
                        &colors[sp_thread_states[i]]);
    }

  sp_plot_finish (&plot, snapshot, y);
}

void
sp_track_draw_veil (SpTrackPainter *self,
                    GtkSnapshot *snapshot,
                    SpLanes *lanes,
                    SpLaneKind kind,
                    guint32 id,
                    int height)
{
  g_autofree gint64 *weights = NULL;
  GdkRGBA paper = sp_palette_paper (1);
  SpPlot plot;

  sp_plot_init (&plot, self->axis.width, height - 1, gtk_widget_get_scale_factor (self->widget));
  weights = g_new (gint64, plot.width);
  sp_lanes_fill (lanes, kind, id, self->axis.from, self->axis.from + self->axis.span, weights,
                 plot.width);

  for (int x = 0; x < plot.width; x++)
    {
      double covered = MIN ((double) weights[x] * plot.width / (double) self->axis.span, 1);

      paper.alpha = (float) (VEIL_ALPHA * (1 - covered));
      sp_plot_fill (&plot, x, 0, 1, &paper);
    }

  sp_plot_finish (&plot, snapshot, 0);
}

gssize
sp_track_find_wait (SpDocument *document, const SpLane *lane, gint64 time)
{
  gssize id = lane->thread != SP_NO_ID ? sp_document_find_wait (document, lane->thread, time) : -1;
  SpWait wait;

  if (id < 0)
    return -1;

  /* After an exec, the thread goes on in another lane. */
  sp_document_read_wait (document, id, &wait);
  return sp_document_get_thread (document, wait.thread)->whole == lane->thread ? id : -1;
}

void
sp_track_describe_states (GString *card,
                          const SpLaneData *data,
                          SpLaneKind kind,
                          guint32 id,
                          gint64 from,
                          gint64 to)
{
  g_autofree SpStateTimes *times = sp_state_index_read (data->states, kind, id, from, to, 1);
  gint64 total = sp_state_times_sum (times);

  if (total > 0 && card->len > 0)
    sp_card_add_gap (card);

  for (int i = 0; i < SP_N_THREAD_STATES; i++)
    if (times->of[sp_thread_states[i]] > 0)
      {
        g_autofree char *share =
            sp_ui_format_percent ((double) times->of[sp_thread_states[i]] / (double) total);
        GdkRGBA color = sp_palette_state (sp_thread_states[i]);

        sp_card_add_item (card, &color, sp_thread_state_title (sp_thread_states[i]), share);
      }
}
