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
  gboolean own_code_only;
  GArray *filters;
};

static inline const SpFilter *
sp_query_filter_at (const SpQuery *self, guint position)
{
  return &g_array_index (self->filters, SpFilter, position);
}

gboolean sp_query_has_filter (const SpQuery *self, SpFilterKind kind);

void sp_filter_set_function (SpFilter *self, SpDocument *document, guint32 function);
void sp_filter_set_module (SpFilter *self, SpDocument *document, guint32 module);

/* Returns a pattern for exactly @text if that reads as the name of a function, or else NULL. */
GRegex *sp_filter_compile_name (const char *text);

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
