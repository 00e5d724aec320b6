/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <sysprof.h>

G_BEGIN_DECLS

/* The functions of a document that match a search. It is immutable, so any thread may read it.
 *
 * A search is a case-insensitive substring, because names are full of characters that are special
 * in regular expressions. A search between slashes is a regular expression.
 */
typedef struct _SpMatches SpMatches;

/* Takes time in proportion to the number of functions. Returns NULL for an empty @search. */
SpMatches *sp_matches_new (SpDocument *document, const char *search, GCancellable *cancellable);

/* These accept NULL, which matches everything. */
SpMatches *sp_matches_ref (SpMatches *self);
void sp_matches_unref (SpMatches *self);
gboolean sp_matches_has_function (const SpMatches *self, guint function);
gboolean sp_matches_has_text (const SpMatches *self, const char *text);

/* The weight of the stacks in @callgraph that hold a match. Slow. */
gint64 sp_matches_sum (const SpMatches *self, SpCallgraph *callgraph);

/* The error message if the search is an invalid regular expression, or NULL. An invalid one matches
 * nothing.
 */
const char *sp_matches_get_problem (const SpMatches *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpMatches, sp_matches_unref)

G_END_DECLS
