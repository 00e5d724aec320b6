/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "blocks/sp-block-encoder-private.h"
#include "blocks/sp-block-iter-private.h"

/* A `memory` block holds what is known of a process's heap besides the calls of its allocator. Its
 * events are one thread's, in order of time.
 */

typedef enum
{
  /* The program mapped @size bytes of anonymous memory at @address. Only this kind has a stack. */
  SP_MEMORY_MAP,
  /* Whatever was mapped in the @size bytes from @address is gone. */
  SP_MEMORY_UNMAP,
  /* Some of the process's events are missing, so a block that was not seen freed may have been. */
  SP_MEMORY_MISSED,
  /* The process's memory was searched for pointers to its blocks. */
  SP_MEMORY_SEARCHED,
  /* That search found none that leads to the block at @address. */
  SP_MEMORY_UNREACHABLE,
  SP_N_MEMORY_EVENTS,
} SpMemoryEventKind;

typedef struct
{
  SpMemoryEventKind kind;
  guint64 address; /* these two are 0 where the kind has no use for them */
  gint64 size;
  SpBlockStack stack;
} SpMemoryEvent;

static inline void
sp_memory_encoder_begin (SpBlockEncoder *self, gint64 start, guint64 tid)
{
  sp_block_encoder_begin (self, SP_BLOCK_MEMORY, start, tid);
}

static inline void
sp_memory_encoder_put (SpBlockEncoder *self, gint64 time, const SpMemoryEvent *event)
{
  sp_block_encoder_put_time (self, time, FALSE);
  sp_block_buffer_put (&self->bytes, event->kind);
  sp_block_buffer_put (&self->bytes, event->address);
  sp_block_buffer_put (&self->bytes, event->size);
  if (event->kind == SP_MEMORY_MAP)
    sp_block_encoder_put_stack (self, &event->stack);
}

/* Begin with sp_block_iter_init(). The time of @event is in @self. */
static inline gboolean
sp_memory_iter_next (SpBlockIter *self, SpMemoryEvent *event)
{
  guint64 kind;

  if (!sp_block_iter_has_more (self))
    return FALSE;

  sp_block_iter_read_time (self);
  kind = sp_block_iter_read (self);
  sp_block_iter_require (self, kind < SP_N_MEMORY_EVENTS);
  event->kind = (SpMemoryEventKind) kind;
  event->address = sp_block_iter_read (self);
  event->size = sp_block_iter_read_amount (self);
  sp_block_iter_require (self, event->address + event->size >= event->address);
  if (kind == SP_MEMORY_MAP)
    sp_block_iter_read_stack (self, &event->stack);

  return !sp_block_iter_failed (self);
}

static inline void
sp_memory_block_visit (gint64 start, SpCursor bytes, SpBlockVisitor *visitor)
{
  g_auto (SpBlockIter) iter;
  SpMemoryEvent event;

  sp_block_iter_init (&iter, start, bytes);
  while (sp_memory_iter_next (&iter, &event))
    if (event.kind == SP_MEMORY_MAP && event.stack.is_new)
      visitor->visit_stack (visitor, iter.time, &event.stack);
}
