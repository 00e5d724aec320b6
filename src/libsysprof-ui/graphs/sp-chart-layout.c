/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/sp-card-private.h"
#include "core/sp-draw-private.h"
#include "core/sp-format-private.h"
#include "core/sp-palette-private.h"
#include "core/sp-worker-private.h"
#include "graphs/sp-chart-layout-private.h"

static char *
format_duration (gint64 duration, gpointer unused)
{
  return sp_ui_format_duration (duration);
}

static void
list_threads (SpChartLayout *self)
{
  SpDocument *document = sp_callgraph_get_document (self->callgraph);
  g_autofree guint8 *is_listed = g_new0 (guint8, sp_document_get_n_threads (document));
  guint n_costs;
  const SpCost *costs = sp_callgraph_get_costs (self->callgraph, SP_COST_KIND_THREAD, &n_costs);

  self->threads = g_new (guint32, n_costs);
  self->n_threads = 0;
  for (guint i = 0; i < n_costs; i++)
    {
      guint32 whole = sp_document_get_thread (document, costs[i].id)->whole;

      if (!is_listed[whole])
        self->threads[self->n_threads++] = whole;
      is_listed[whole] = TRUE;
    }
}

SpChartLayout *
sp_chart_layout_new (GtkWidget *widget, SpCallChart *chart, SpCallgraph *callgraph)
{
  SpChartLayout *self = g_new (SpChartLayout, 1);

  self->chart = g_object_ref (chart);
  self->callgraph = g_object_ref (callgraph);
  self->painter =
      sp_box_painter_new (widget, sp_callgraph_get_document (callgraph), format_duration, NULL);
  list_threads (self);
  self->first_rows = g_new0 (guint, self->n_threads + 1);
  for (guint i = 0; i < self->n_threads; i++)
    self->first_rows[i + 1] =
        self->first_rows[i] + 1 + sp_call_chart_get_depth (chart, self->threads[i]);

  return self;
}

void
sp_chart_layout_free (SpChartLayout *self)
{
  sp_box_painter_free (self->painter);
  sp_worker_discard (self->chart, g_object_unref);
  sp_worker_discard (self->callgraph, g_object_unref);
  g_free (self->threads);
  g_free (self->first_rows);
  g_free (self);
}

guint
sp_chart_layout_get_n_rows (const SpChartLayout *self)
{
  return self->first_rows[self->n_threads];
}

/* The position of the thread that @row belongs to, or the number of threads if there is none. */
static guint
find_thread (const SpChartLayout *self, guint row)
{
  guint position = 0;

  while (position < self->n_threads && self->first_rows[position + 1] <= row)
    position++;

  return position;
}

SpChartSpot
sp_chart_layout_find (const SpChartLayout *self,
                      guint row,
                      gint64 from,
                      gint64 to,
                      guint n_pixels,
                      gboolean last)
{
  SpChartSpot spot = { .row = SP_NO_CHART_ROW };
  guint position = find_thread (self, row), depth = row - self->first_rows[position] - 1;
  g_autoptr (GArray) calls = NULL;

  if (position == self->n_threads || row == self->first_rows[position] || from >= to)
    return spot;

  calls = sp_call_chart_list_calls (self->chart, self->threads[position], from, to, n_pixels,
                                    depth + 1);
  for (guint i = 0; i < calls->len; i++)
    {
      const SpCall *call = &g_array_index (calls, SpCall, i);

      if (call->depth == depth && (spot.row != row || (call->start > spot.call.start) == last))
        spot = (SpChartSpot){ *call, row };
    }

  return spot;
}

static void
draw_heading (const SpChartLayout *self,
              GtkWidget *widget,
              GtkSnapshot *snapshot,
              guint position,
              const SpChartLook *look)
{
  const SpDocumentThread *thread =
      sp_document_get_thread (sp_callgraph_get_document (self->callgraph), self->threads[position]);
  g_autofree char *name = sp_ui_format_line (thread->name, 80);
  g_autofree char *number = thread->tid > 0 ? g_strdup_printf ("%d", thread->tid) : g_strdup ("");
  g_autoptr (PangoLayout) title = sp_text_new (widget, name, SP_TEXT_SMALL | SP_TEXT_BOLD);
  g_autoptr (PangoLayout) detail = sp_text_new (widget, number, SP_TEXT_SMALL);
  double y = (double) self->first_rows[position] * look->row_height;

  sp_draw_text (snapshot, title, sp_palette_ink (1), 12 - look->gutter, y, look->row_height);
  sp_draw_text (snapshot, detail, sp_palette_ink (0.6),
                sp_text_get_width (title) + 18 - look->gutter, y, look->row_height);
}

static gboolean
is_at (const SpChartSpot *spot, const SpCall *call, guint row)
{
  return spot->row == row && spot->call.start == call->start;
}

static void
draw_call (const SpChartLayout *self,
           GtkSnapshot *snapshot,
           const SpCall *call,
           guint row,
           const SpChartLook *look)
{
  double left = MAX (sp_time_axis_to_x (&look->axis, call->start), 0);
  double right = MIN (sp_time_axis_to_x (&look->axis, call->end), look->axis.width);
  gboolean matches = sp_matches_has_function (look->matches, call->function);
  SpBox box = {
    .bounds = sp_box_painter_place (self->painter, left, right - left,
                                    (double) row * look->row_height, look->row_height),
    .function = call->function,
    .value = call->end - call->start,
    .is_faded = !matches || sp_callgraph_lookup_cost (self->callgraph, SP_COST_KIND_FUNCTION,
                                                      call->function) == NULL,
    .is_found = matches && look->matches != NULL,
    .is_hovered = is_at (&look->hovered, call, row),
    .is_selected = call->function == look->function,
    .is_cursor = is_at (&look->cursor, call, row),
  };

  sp_box_painter_draw (self->painter, snapshot, &box);
}

void
sp_chart_layout_draw (const SpChartLayout *self,
                      GtkWidget *widget,
                      GtkSnapshot *snapshot,
                      guint first,
                      guint end,
                      const SpChartLook *look)
{
  sp_box_painter_begin (self->painter);

  for (guint i = find_thread (self, first); i < self->n_threads && self->first_rows[i] < end; i++)
    {
      guint top = self->first_rows[i] + 1;
      g_autoptr (GArray) calls = sp_call_chart_list_calls (
          self->chart, self->threads[i], look->axis.from, look->axis.from + look->axis.span,
          look->axis.width, end - top + 1);

      draw_heading (self, widget, snapshot, i, look);
      for (guint j = 0; j < calls->len; j++)
        {
          const SpCall *call = &g_array_index (calls, SpCall, j);

          if (top + call->depth >= first)
            draw_call (self, snapshot, call, top + call->depth, look);
        }
    }
}

char *
sp_chart_layout_describe (const SpChartLayout *self, const SpCall *call)
{
  GString *card = g_string_new (NULL);
  g_autofree char *duration = sp_ui_format_duration (call->end - call->start);
  g_autofree char *start = sp_ui_format_time (call->start, MIN (call->end - call->start, 1000000));
  g_autofree char *when = g_strdup_printf (_("at %s"), start);

  sp_card_add_function (card, sp_callgraph_get_document (self->callgraph), call->function);
  sp_card_add_gap (card);
  sp_card_add_item (card, NULL, duration, when);

  return g_string_free (card, FALSE);
}
