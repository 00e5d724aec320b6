/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

/* What is left of a mapping between two holes. A mapping stays one block of the heap when parts of
 * it are unmapped, and only loses their bytes.
 */
typedef struct
{
  guint32 process;
  guint64 start;
  guint64 end;
  guint32 mapping; /* the caller's number for it */
  gboolean is_unreachable;
} SpMappedPiece;

/* The pieces are its keys. */
GTree *sp_mapped_pieces_new (void);

/* @piece must overlap no other. */
void sp_mapped_pieces_add (GTree *self, SpMappedPiece piece);

/* The first piece of @process that ends after @address, or NULL. */
SpMappedPiece *sp_mapped_pieces_find (GTree *self, guint32 process, guint64 address);

/* Removes the first part of a piece that lies in @range, and sets @cut to that part. Returns FALSE
 * if there is none.
 */
gboolean sp_mapped_pieces_cut (GTree *self, SpMappedPiece range, SpMappedPiece *cut);
