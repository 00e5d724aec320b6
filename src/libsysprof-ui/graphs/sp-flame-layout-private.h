/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <sysprof.h>

G_BEGIN_DECLS

typedef struct
{
  const SpCallNode *node;
  float x;
  float width;
  gboolean is_rest; /* stands for @node and its later siblings, which are too narrow to see */
} SpFlameBox;

/* The boxes of the part of a tree that is in view. A level has at most about one box per pixel,
 * however large the tree is. All zeroes is an empty layout.
 */
typedef struct
{
  GArray *boxes;  /* by level, then from left to right */
  GArray *levels; /* each level's first index in boxes, followed by the number of boxes */
} SpFlameLayout;

/* Spreads the weights from @from to @to over @width pixels. */
void sp_flame_layout_update (SpFlameLayout *self,
                             SpCallTree *tree,
                             double from,
                             double to,
                             double width);
void sp_flame_layout_clear (SpFlameLayout *self);

guint sp_flame_layout_get_n_levels (const SpFlameLayout *self);
const SpFlameBox *
sp_flame_layout_get_level (const SpFlameLayout *self, guint level, guint *n_boxes);

/* These give NULL if there is no such box. */
const SpFlameBox *sp_flame_layout_pick (const SpFlameLayout *self, guint level, double x);
const SpFlameBox *sp_flame_layout_find (const SpFlameLayout *self, const SpCallNode *node);
const SpFlameBox *sp_flame_layout_get_widest (const SpFlameLayout *self, guint level);

/* Counts the levels, from the top, that have one box taking nearly all of @width. */
guint sp_flame_layout_count_trunk (const SpFlameLayout *self, double width);

/* The next box on the level of @box that stands for a single node: to the right if @step is 1, and
 * to the left if it is -1.
 */
const SpFlameBox *sp_flame_layout_step (const SpFlameLayout *self, const SpFlameBox *box, int step);

G_END_DECLS
