/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "blocks/sp-block-encoder-private.h"

#include <stdio.h>

void
sp_block_encoder_begin (SpBlockEncoder *self, SpBlockKind kind, gint64 start, guint64 tid)
{
  self->kind = kind;
  self->n_stacks = 0;
  self->start = self->time = start;
  sp_block_buffer_put (&self->bytes, tid);
}

gboolean
sp_block_encoder_write (SpBlockEncoder *self, SpCaptureWriter *writer, gint32 pid, guint *serial)
{
  const SpBlockKindInfo *kind = &sp_block_kinds[self->kind];
  gsize size = self->bytes.size;
  char path[64];

  if (size == 0)
    return TRUE;

  self->bytes.size = 0;
  snprintf (path, sizeof path, SP_CAPTURE_BLOCK_PREFIX "%s/%u/%u", kind->name, kind->version,
            (*serial)++);
  return sp_capture_writer_add_file (writer, self->start, -1, pid, path, self->bytes.data, size);
}

void
sp_block_encoder_clear (SpBlockEncoder *self)
{
  sp_block_buffer_clear (&self->bytes);
}

void
sp_block_encoder_put_addresses (SpBlockEncoder *self,
                                const guint64 *addresses,
                                guint n_addresses,
                                gboolean truncated)
{
  self->n_stacks++;
  sp_block_buffer_put (&self->bytes, (guint64) n_addresses << 1 | !!truncated);
  for (guint i = 0; i < n_addresses; i++)
    sp_block_buffer_put (&self->bytes, addresses[i]);
}
