/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "details/sp-memory-private.h"

G_BEGIN_DECLS

/* The heap over time, stacked by function, beside the sizes of its blocks. Signal: "changed". */
#define SP_TYPE_HEAP_VIEW (sp_heap_view_get_type ())
G_DECLARE_FINAL_TYPE (SpHeapView, sp_heap_view, SP, HEAP_VIEW, AdwBin)

GtkWidget *sp_heap_view_new (SpViewState *state);

/* Follows the state's callgraph. That takes a while, since the range's events are played again. */
void sp_heap_view_update (SpHeapView *self);

/* The colour of the layer of @function in @document. It is transparent if there is none. */
GdkRGBA sp_heap_view_get_color (SpHeapView *self, SpDocument *document, guint32 function);

G_END_DECLS
