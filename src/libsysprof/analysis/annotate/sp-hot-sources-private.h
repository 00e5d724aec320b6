/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "analysis/annotate/sp-source-text-private.h"

typedef struct
{
  const char *path; /* as the document's frames have it */
  double heat;      /* its share of the metric in which that is largest */
  gboolean is_own;
  SpSourceText *text;
} SpHotSource;

/* Reads the source files that are worth sharing with @callgraphs of one document. Returns
 * SpHotSource, the user's own first, and sets @notices to sentences about what it took and left.
 */
GArray *sp_list_hot_sources (GPtrArray *callgraphs, SpSymbolOptions *options, char ***notices);
