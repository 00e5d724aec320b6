/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gtk/gtk.h>

#include "core/sp-matches-private.h"
#include "graphs/sp-flame-layout-private.h"

G_BEGIN_DECLS

/* Draws the boxes of one tree. */
typedef struct _SpFlamePainter SpFlamePainter;

typedef struct
{
  const SpMatches *matches;
  guint function; /* the selected function */
  const SpCallNode *cursor;
  const SpCallNode *hovered;
  double visible_weight;
  int row_height;
} SpFlameLook;

/* All three must outlive the painter. @diff may be NULL. */
SpFlamePainter *sp_flame_painter_new (GtkWidget *widget, SpCallTree *tree, SpDiff *diff);
void sp_flame_painter_free (SpFlamePainter *self);

/* Draws the levels from @first up to @end, with level 0 at the origin. */
void sp_flame_painter_draw (SpFlamePainter *self,
                            GtkSnapshot *snapshot,
                            const SpFlameLayout *layout,
                            guint first,
                            guint end,
                            const SpFlameLook *look);

/* Draws a strip that names the nodes on the path from the root to @node. */
void sp_flame_painter_draw_trail (SpFlamePainter *self,
                                  GtkSnapshot *snapshot,
                                  const SpCallNode *node,
                                  int width,
                                  int height);

/* The markup of the hover card of a box. */
char *sp_flame_painter_describe (SpFlamePainter *self, const SpFlameBox *box, gboolean inverted);

G_END_DECLS
