/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "analysis/sp-query.h"

/* A filter has a number, a pattern, a function or a module. */
typedef struct
{
  SpFilterKind kind;
  gint64 number;
  GRegex *pattern;
  char *function;
  char *module; /* the module's name; also set for a function */
  char *origin; /* distinguishes it from others of the same name, if there were any */
} SpFilter;

struct _SpQuery
{
  char *metric;
  gint64 from;
  gint64 to;
  gboolean collapse_recursion;
  gboolean inlines;
  GArray *filters;
};

static inline const SpFilter *
sp_query_filter_at (const SpQuery *self, guint position)
{
  return &g_array_index (self->filters, SpFilter, position);
}

gboolean sp_query_has_filter (const SpQuery *self, SpFilterKind kind);

/* Sets @matches to TRUE if the pattern matches @text, and otherwise leaves it. Fails if matching
 * takes too much work.
 */
gboolean
sp_filter_match_text (const SpFilter *self, const char *text, guint8 *matches, GError **error);

/* The same for every function of @document. */
gboolean sp_filter_match_functions (const SpFilter *self,
                                    SpDocument *document,
                                    guint8 *matches,
                                    GError **error);
