/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "core/sp-canvas-private.h"
#include "core/sp-view-state-private.h"

G_BEGIN_DECLS

/* The calls of each thread over time. It shows the time range of the query, and zooming or panning
 * it changes that range, so the timeline shows which part is in view.
 */
#define SP_TYPE_CHART_CANVAS (sp_chart_canvas_get_type ())
G_DECLARE_FINAL_TYPE (SpChartCanvas, sp_chart_canvas, SP, CHART_CANVAS, SpCanvas)

SpChartCanvas *sp_chart_canvas_new (SpViewState *state);

/* Shows the threads of @callgraph, and fades the functions that have no weight in it. */
void sp_chart_canvas_set_chart (SpChartCanvas *self, SpCallChart *chart, SpCallgraph *callgraph);

/* The point of the call at @depth and @time in the thread at @position. */
graphene_point_t
sp_chart_canvas_locate (SpChartCanvas *self, guint position, guint depth, gint64 time);

G_END_DECLS
