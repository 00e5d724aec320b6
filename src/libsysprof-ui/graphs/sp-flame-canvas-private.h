/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "core/sp-canvas-private.h"
#include "core/sp-view-state-private.h"

G_BEGIN_DECLS

/* The picture of a flame graph, with its zoom, its cursor and their input.
 *
 * Signal: "zoomed" ().
 */
#define SP_TYPE_FLAME_CANVAS (sp_flame_canvas_get_type ())
G_DECLARE_FINAL_TYPE (SpFlameCanvas, sp_flame_canvas, SP, FLAME_CANVAS, SpCanvas)

/* A tree to draw, with the node that is zoomed in on and the node under the cursor. */
typedef struct
{
  SpCallTree *tree;
  SpDiff *diff;
  gboolean inverted;
  const SpCallNode *zoomed;
  const SpCallNode *cursor; /* or NULL */
} SpFlamePicture;

SpFlameCanvas *sp_flame_canvas_new (SpViewState *state);

/* The canvas takes its own references. The tree that the getter returns is NULL until a picture has
 * been set.
 */
void sp_flame_canvas_set_picture (SpFlameCanvas *self, const SpFlamePicture *picture);
const SpFlamePicture *sp_flame_canvas_get_picture (SpFlameCanvas *self);

gboolean sp_flame_canvas_is_zoomed (SpFlameCanvas *self);
void sp_flame_canvas_zoom (SpFlameCanvas *self, double factor, double x);
void sp_flame_canvas_reset_zoom (SpFlameCanvas *self);

/* Where the widest box of the function called @name is, or FALSE if it has none. */
gboolean sp_flame_canvas_locate (SpFlameCanvas *self, const char *name, graphene_rect_t *bounds);

G_END_DECLS
