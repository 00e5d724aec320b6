/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "core/sp-matches-private.h"

G_BEGIN_DECLS

/* Which nodes of a call tree are expanded, and the table rows that result. Like its tree, it may be
 * used by only one thread at a time.
 */
typedef struct _SpOutline SpOutline;

#define SP_NO_OUTLINE_ROW G_MAXUINT32

/* Expands the hot path, and then applies @choices (nullable) from sp_outline_copy_choices(). @busy
 * is the same tree without idle threads, which orders the rows, or NULL if it has none. Takes
 * ownership of all arguments.
 */
SpOutline *sp_outline_new (SpCallTree *tree, SpCallTree *busy, GHashTable *choices);
void sp_outline_free (SpOutline *self);

SpCallTree *sp_outline_get_tree (SpOutline *self);

/* Copies the record of which call paths the user has expanded and collapsed, so that it can be
 * applied to another tree of the same document.
 */
GHashTable *sp_outline_copy_choices (SpOutline *self);

/* The visible rows (guint), from top to bottom. A node keeps its row number. */
GArray *sp_outline_list_rows (SpOutline *self);
const SpCallNode *sp_outline_get_node (SpOutline *self, guint row);

/* 0 for the top rows: the root of a whole tree has no row. */
guint sp_outline_get_level (SpOutline *self, guint row);

gboolean sp_outline_is_open (SpOutline *self, guint row);

/* With @recursive, opening also expands the heavier nodes below @row, and closing collapses all
 * nodes below it.
 */
void sp_outline_set_open (SpOutline *self, guint row, gboolean open, gboolean recursive);

/* These three expand the ancestors of a node, and return its row or SP_NO_OUTLINE_ROW. */
guint sp_outline_reveal_node (SpOutline *self, const SpCallNode *node);

/* The heaviest node of @function. Slow. */
guint sp_outline_reveal_function (SpOutline *self, guint function, GCancellable *cancellable);

/* Reveals the heaviest nodes that match, and returns the row of the first. Slow. */
guint
sp_outline_reveal_matches (SpOutline *self, const SpMatches *matches, GCancellable *cancellable);

G_END_DECLS
