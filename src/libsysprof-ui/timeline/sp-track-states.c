/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/sp-card-private.h"
#include "core/sp-format-private.h"
#include "core/sp-palette-private.h"
#include "timeline/sp-plot-private.h"
#include "timeline/sp-track-private.h"

static GdkRGBA
get_color (SpThreadState state)
{
  if (state == SP_THREAD_STATE_BLOCKED)
    return sp_palette_mix (sp_palette_kind (SP_CODE_KIND_WAITING), sp_palette_paper (1), 0.8);

  return state == SP_THREAD_STATE_RUNNING
             ? sp_palette_activity (1)
             : sp_palette_mix (sp_palette_kind (SP_CODE_KIND_WAITING), sp_palette_paper (1), 0.25);
}

/* Returns the time spent in each state in each of @n_parts parts of the range. The array holds all
 * parts of the first state, then all parts of the second, and so on.
 */
static gint64 *
read_states (const SpLaneData *data,
             SpLaneKind kind,
             guint32 id,
             gint64 from,
             gint64 to,
             gsize n_parts)
{
  gint64 *running = g_new (gint64, SP_N_THREAD_STATES * n_parts);
  gint64 *runnable = running + n_parts, *blocked = runnable + n_parts;

  sp_lanes_fill (data->wall, kind, id, from, to, running, n_parts);
  sp_lanes_fill (data->runnable, kind, id, from, to, runnable, n_parts);
  sp_lanes_fill (data->off_cpu, kind, id, from, to, blocked, n_parts);

  for (gsize i = 0; i < n_parts; i++)
    {
      running[i] = MAX (running[i] - blocked[i], 0);
      blocked[i] -= runnable[i];
    }

  return running;
}

void
sp_track_draw_states (SpTrackPainter *self,
                      GtkSnapshot *snapshot,
                      SpLaneKind kind,
                      guint32 id,
                      int y,
                      int height)
{
  GdkRGBA colors[SP_N_THREAD_STATES];
  g_autofree gint64 *times = NULL;
  double full;
  SpPlot plot;

  sp_plot_init (&plot, self->axis.width, height, gtk_widget_get_scale_factor (self->widget));
  times = read_states (self->data, kind, id, self->axis.from, self->axis.from + self->axis.span,
                       plot.width);

  full = (double) self->axis.span / plot.width;
  for (int x = 0; x < plot.width; x++)
    full = MAX (full, (double) times[x] + times[plot.width + x] + times[2 * plot.width + x]);
  for (SpThreadState state = 0; state < SP_N_THREAD_STATES; state++)
    colors[state] = get_color (state);

  for (int x = 0; x < plot.width; x++)
    {
      double low = 0;

      for (SpThreadState state = 0; state < SP_N_THREAD_STATES; state++)
        {
          double high = low + times[state * plot.width + x] / full;

          if (high > low)
            sp_plot_fill (&plot, x, low, high, &colors[state]);
          low = high;
        }
    }

  sp_plot_finish (&plot, snapshot, y);
}

void
sp_track_describe_states (GString *card,
                          const SpLaneData *data,
                          SpLaneKind kind,
                          guint32 id,
                          gint64 from,
                          gint64 to)
{
  const char *running = _("Running");
  const char *runnable = _("Waiting for a CPU");
  const char *blocked = _("Blocked");
  const char *const titles[] = { running, runnable, blocked };
  g_autofree gint64 *times = read_states (data, kind, id, from, to, 1);
  double total = (double) times[0] + times[1] + times[2];

  if (total > 0 && card->len > 0)
    sp_card_add_gap (card);

  for (SpThreadState state = 0; state < SP_N_THREAD_STATES; state++)
    if (times[state] > 0)
      {
        g_autofree char *share = sp_ui_format_percent (times[state] / total);
        GdkRGBA color = get_color (state);

        sp_card_add_item (card, &color, titles[state], share);
      }
}
