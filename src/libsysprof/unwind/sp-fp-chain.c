/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "unwind/sp-architecture-private.h"

guint
sp_architecture_walk_frame_pointers (const SpArchitecture *self,
                                     const SpRegisters *registers,
                                     const guint8 *stack,
                                     gsize stack_size,
                                     guint64 *chain,
                                     guint max_chain)
{
  gsize word_size = self->word_size;
  guint64 mask = word_size == 4 ? G_MAXUINT32 : G_MAXUINT64;
  guint64 sp = registers->values[self->perf_numbers[self->sp]] & mask;
  guint64 record = registers->values[self->perf_numbers[self->fp]] & mask;
  guint n = 0;

  chain[n++] = registers->values[self->perf_pc] & mask;

  /* A frame record is the caller's frame pointer, followed by the return address. */
  while (n < max_chain && stack_size >= 2 * word_size && record - sp <= stack_size - 2 * word_size)
    {
      guint64 next = 0;

      chain[n] = 0;
      memcpy (&next, stack + (record - sp), word_size);
      memcpy (&chain[n++], stack + (record - sp) + word_size, word_size);

      /* Callers are at higher addresses, so this also ends a loop. */
      if (next <= record)
        break;
      record = next;
    }

  return n;
}
