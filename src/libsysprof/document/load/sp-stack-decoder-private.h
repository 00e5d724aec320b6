/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "blocks/sp-block-kinds-private.h"
#include "document/load/sp-address-stacks-private.h"

/* Turns the stacks of one block into the stack ids of a document. */
typedef struct
{
  SpAddressStacks *stacks;
  SpProcess *process;
  GArray *ids; /* by the index in the block */
} SpStackDecoder;

static inline SpStackDecoder
sp_stack_decoder_make (SpAddressStacks *stacks, SpProcess *process)
{
  return (SpStackDecoder){ stacks, process, g_array_new (FALSE, FALSE, sizeof (guint32)) };
}

static inline void
sp_stack_decoder_clear (SpStackDecoder *self)
{
  g_clear_pointer (&self->ids, g_array_unref);
}

/* Give it every stack that the block's iterator returns, with the time of its event. */
static inline guint32
sp_stack_decoder_get_id (SpStackDecoder *self, const SpBlockStack *stack, gint64 time)
{
  if (stack->is_new)
    {
      guint32 id = sp_address_stacks_add_stack (self->stacks, self->process, time, stack->addresses,
                                                stack->n_addresses, stack->truncated);

      g_array_append_val (self->ids, id);
    }

  return g_array_index (self->ids, guint32, stack->index);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SpStackDecoder, sp_stack_decoder_clear)
