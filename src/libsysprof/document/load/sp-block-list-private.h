/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <sysprof-capture.h>

#include "blocks/sp-block-kinds-private.h"
#include "document/sp-document-builder-private.h"

/* Where the chunks of one block are in the capture. */
typedef struct
{
  gint64 time;
  gint32 pid;
  gboolean is_whole;
  guint64 size;
  GArray *extents; /* SpExtent */
} SpBlockLocation;

/* Where in a capture the blocks of one kind and version are, so that each can be read once the
 * processes are known.
 */
typedef struct
{
  const SpBlockKindInfo *kind;
  GArray *blocks;         /* SpBlockLocation, in order of their first chunks */
  GHashTable *unfinished; /* path → position in @blocks */
  guint n_other_versions;
} SpBlockList;

void sp_block_list_init (SpBlockList *self, SpBlockKind kind);
void sp_block_list_clear (SpBlockList *self);

/* Ignores chunks of other files. @offset is where the frame begins. */
void sp_block_list_add_chunk (SpBlockList *self, const SpCaptureFileChunk *chunk, guint64 offset);

/* NULL if the block is not whole, which is noted as damage in @builder. */
GBytes *sp_block_list_read (const SpBlockList *self,
                            const SpBlockLocation *block,
                            SpDocumentBuilder *builder);

/* Records as damage in @builder that the content of @block ends early. */
void sp_block_list_note_damage (const SpBlockList *self,
                                const SpBlockLocation *block,
                                SpDocumentBuilder *builder);
