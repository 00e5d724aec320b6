/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "core/sp-view-state-private.h"

G_BEGIN_DECLS

/* A scrolling flame graph with zoom, search, tooltips, keyboard navigation and the function menu.
 * The layout is made on another thread, and the old picture stays until it is ready.
 */
#define SP_TYPE_FLAME_GRAPH (sp_flame_graph_get_type ())
G_DECLARE_FINAL_TYPE (SpFlameGraph, sp_flame_graph, SP, FLAME_GRAPH, GtkWidget)

GtkWidget *sp_flame_graph_new (SpViewState *state);

/* With @inverted, the roots are the functions that were running and their callers follow. */
void sp_flame_graph_set_callgraph (SpFlameGraph *self, SpCallgraph *callgraph, gboolean inverted);

/* Sizes the boxes by the later profile, which must be the state's document, and colours them by
 * their change. Changes that may be noise are grey.
 */
void sp_flame_graph_set_diff (SpFlameGraph *self, SpDiff *diff);

/* Puts a control at the start of the bar below the graph. */
void sp_flame_graph_add_control (SpFlameGraph *self, GtkWidget *control);

G_END_DECLS
