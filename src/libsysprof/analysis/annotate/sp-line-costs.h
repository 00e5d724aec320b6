/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "analysis/sp-callgraph.h"
#include "binary/sp-symbol-options.h"

G_BEGIN_DECLS

/**
 * SpLineCost:
 * @file: (nullable): as the debug info names it; the document owns it
 * @text: (nullable): the line without its end, if it was read; the array owns it
 * @line: counting from 1
 * @function: the function that holds it, or of several the one with its heaviest instruction
 * @self: the weight of the stacks that end on it
 * @total: the weight of the stacks that pass through it, however often
 *
 * The cost of a source line. The cost of a function that has no known line is an entry too, with
 * no @file and a @line of 0.
 */
typedef struct
{
  const char *file;
  char *text;
  guint32 line;
  guint32 function;
  gint64 self;
  gint64 total;
} SpLineCost;

/* An SpLineCost for each line that has weight, the heaviest first. Blocks. */
SP_EXPORT GArray *
sp_callgraph_list_lines (SpCallgraph *self, SpSymbolOptions *options, guint n_texts);

G_END_DECLS
