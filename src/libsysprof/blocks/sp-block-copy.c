/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "blocks/sp-block-copy-private.h"

#include "blocks/sp-block-iter-private.h"

typedef struct
{
  SpBlockVisitor visitor; /* first, so that a pointer to it can be cast to Copy */
  const SpBlockCopyFuncs *funcs;
  gpointer user_data;
  SpCursor rest; /* what is not yet copied */
  SpBlockBuffer *out;
} Copy;

static void
visit_stack (SpBlockVisitor *visitor, gint64 time, const SpBlockStack *stack)
{
  Copy *self = (Copy *) visitor;

  self->funcs->use_stack (time, stack->addresses, stack->n_addresses, self->user_data);
}

/* Copies what comes before the thread id at @at, and then writes the new id in its place. */
static void
visit_tid (SpBlockVisitor *visitor, const guint8 *at)
{
  Copy *self = (Copy *) visitor;
  SpCursor after = sp_cursor_make (at, self->rest.end - at);
  guint64 tid = sp_cursor_varint (&after);

  if (after.failed || tid == 0 || tid > SP_BLOCK_MAX_TID)
    return;

  sp_block_buffer_put_bytes (self->out, self->rest.at, at - self->rest.at);
  sp_block_buffer_put (self->out, self->funcs->map_tid ((gint32) tid, self->user_data));
  self->rest = after;
}

void
sp_block_copy (SpBlockKind kind,
               gint64 start,
               SpCursor bytes,
               const SpBlockCopyFuncs *funcs,
               gpointer user_data,
               SpBlockBuffer *out)
{
  Copy self = { { visit_stack, visit_tid }, funcs, user_data, bytes, out };

  visit_tid (&self.visitor, bytes.at);
  sp_block_kinds[kind].visit (start, bytes, &self.visitor);
  sp_block_buffer_put_bytes (out, self.rest.at, sp_cursor_left (&self.rest));
}
