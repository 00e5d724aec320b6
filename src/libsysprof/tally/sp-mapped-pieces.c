/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "tally/sp-mapped-pieces-private.h"

#include "base/sp-order-private.h"

/* Pieces never overlap, so the order of their ends is also that of their starts. */
static int
compare_pieces (gconstpointer data_a, gconstpointer data_b, gpointer user_data)
{
  const SpMappedPiece *a = data_a, *b = data_b;

  return SP_ORDER (a->process, b->process) ?: SP_ORDER (a->end, b->end);
}

GTree *
sp_mapped_pieces_new (void)
{
  return g_tree_new_full (compare_pieces, NULL, g_free, NULL);
}

void
sp_mapped_pieces_add (GTree *self, SpMappedPiece piece)
{
  if (piece.start < piece.end)
    g_tree_insert (self, g_memdup2 (&piece, sizeof piece), NULL);
}

SpMappedPiece *
sp_mapped_pieces_find (GTree *self, guint32 process, guint64 address)
{
  GTreeNode *node = g_tree_upper_bound (self, &(SpMappedPiece){ process, .end = address });
  SpMappedPiece *piece = node != NULL ? g_tree_node_key (node) : NULL;

  return piece != NULL && piece->process == process ? piece : NULL;
}

gboolean
sp_mapped_pieces_cut (GTree *self, SpMappedPiece range, SpMappedPiece *cut)
{
  SpMappedPiece *found = sp_mapped_pieces_find (self, range.process, range.start);
  SpMappedPiece before, after;

  if (range.start >= range.end || found == NULL || found->start >= range.end)
    return FALSE;

  before = after = *cut = *found;
  g_tree_remove (self, found);
  cut->start = before.end = MAX (before.start, range.start);
  cut->end = after.start = MIN (after.end, range.end);
  sp_mapped_pieces_add (self, before);
  sp_mapped_pieces_add (self, after);
  return TRUE;
}
