/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "document/sp-weight-text-private.h"
#include "formats/io/sp-printer-private.h"
#include "formats/sp-name-tree-private.h"

/* A flame graph as one SVG file. It holds a picture, for viewers that run no scripts, and the
 * whole tree, from which flame.js redraws it.
 */

typedef struct
{
  const char *style; /* a class in flame.css */
  const char *meaning;
} SpFlameColor;

typedef struct
{
  SpNameTree *tree;
  char *title;
  char *subtitle;
  SpUnit unit;

  /* A comparison has weights for both profiles, and its widths are those of the second. */
  gboolean is_comparison;
  double scales[SP_NAME_TREE_SIDES]; /* weight → share */

  const SpFlameColor *colors;
  guint n_colors;
  guint8 *node_colors;
} SpFlame;

/* Takes @tree, which is that of @callgraph. */
SpFlame sp_flame_make (SpCallgraph *callgraph, SpNameTree *tree);
SpFlame sp_flame_make_for_diff (SpDiff *diff, GCancellable *cancellable);
void sp_flame_clear (SpFlame *self);

void sp_flame_write (const SpFlame *self, SpPrinter *out);

/* Prints a style sheet or a script of formats/web.gresource.xml. */
void sp_print_web_file (SpPrinter *out, const char *name);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpFlame, sp_flame_clear)
