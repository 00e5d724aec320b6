/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "document/load/sp-block-list-private.h"

#include "document/sp-document-private.h"

static void
block_clear (gpointer data)
{
  g_array_unref (((SpBlockLocation *) data)->extents);
}

void
sp_block_list_init (SpBlockList *self, SpBlockKind kind)
{
  *self = (SpBlockList){ &sp_block_kinds[kind] };
  self->blocks = g_array_new (FALSE, FALSE, sizeof (SpBlockLocation));
  g_array_set_clear_func (self->blocks, block_clear);
  self->unfinished = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
}

void
sp_block_list_clear (SpBlockList *self)
{
  g_clear_pointer (&self->blocks, g_array_unref);
  g_clear_pointer (&self->unfinished, g_hash_table_unref);
}

void
sp_block_list_add_chunk (SpBlockList *self, const SpCaptureFileChunk *chunk, guint64 offset)
{
  SpExtent extent = { offset + G_STRUCT_OFFSET (SpCaptureFileChunk, data), chunk->n_bytes };
  guint version = sp_capture_parse_block_path (chunk->path, self->kind->name);
  gpointer position;
  SpBlockLocation *block;

  if (version != self->kind->version)
    {
      self->n_other_versions += version != 0;
      return;
    }

  if (!g_hash_table_lookup_extended (self->unfinished, chunk->path, NULL, &position))
    {
      SpBlockLocation added = { chunk->frame.time, chunk->frame.pid,
                                .extents = g_array_new (FALSE, FALSE, sizeof (SpExtent)) };

      position = GUINT_TO_POINTER (self->blocks->len);
      g_array_append_val (self->blocks, added);
      g_hash_table_insert (self->unfinished, g_strdup (chunk->path), position);
    }

  block = &g_array_index (self->blocks, SpBlockLocation, GPOINTER_TO_UINT (position));
  g_array_append_val (block->extents, extent);
  block->size += extent.size;
  block->is_whole = chunk->is_last;

  if (block->is_whole)
    g_hash_table_remove (self->unfinished, chunk->path);
}

void
sp_block_list_note_damage (const SpBlockList *self,
                           const SpBlockLocation *block,
                           SpDocumentBuilder *builder)
{
  sp_document_builder_set_damage (
      builder,
      "The capture is damaged in the %s block at byte %" G_GUINT64_FORMAT
      ". What is whole is shown.",
      self->kind->name, g_array_index (block->extents, SpExtent, 0).offset);
}

GBytes *
sp_block_list_read (const SpBlockList *self,
                    const SpBlockLocation *block,
                    SpDocumentBuilder *builder)
{
  GBytes *bytes = NULL;

  if (block->is_whole && block->time == sp_clamp_time (block->time))
    bytes = sp_document_read_extents (builder->document, block->extents, block->size, NULL);

  if (bytes == NULL)
    sp_block_list_note_damage (self, block, builder);

  return bytes;
}
