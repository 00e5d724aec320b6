/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/waits/sp-wait-writer-private.h"

/* The block that a process is filling. */
typedef struct
{
  SpWaitWriter *owner;
  gint32 pid;
  SpBlockEncoder encoder;
  GHashTable *stacks; /* GBytes → index */
} Block;

struct _SpWaitWriter
{
  SpCaptureWriter *writer;
  SpTracker *tracker;
  GHashTable *blocks; /* by pid. Removing one writes it */
  guint n_blocks;
};

static void
close_block (gpointer data)
{
  g_autofree Block *block = data;

  sp_block_encoder_write (&block->encoder, block->owner->writer, block->pid,
                          &block->owner->n_blocks);
  sp_block_encoder_clear (&block->encoder);
  g_hash_table_unref (block->stacks);
}

SpWaitWriter *
sp_wait_writer_new (SpCaptureWriter *writer, SpTracker *tracker)
{
  SpWaitWriter *self = g_new (SpWaitWriter, 1);

  *self = (SpWaitWriter){ writer, tracker, g_hash_table_new_full (NULL, NULL, NULL, close_block) };
  return self;
}

void
sp_wait_writer_free (SpWaitWriter *self)
{
  g_hash_table_unref (self->blocks);
  g_free (self);
}

/* The addresses follow one word with the process's epoch and the truncated flag. The epoch changes
 * when code is mapped over other code, so equal addresses in different code are different stacks.
 */
GBytes *
sp_wait_stack_new (const SpProcess *process,
                   gint64 time,
                   const guint64 *addresses,
                   guint n_addresses,
                   gboolean truncated)
{
  guint64 *words = g_new (guint64, 1 + n_addresses);

  words[0] = (guint64) sp_process_get_epoch (process, time) << 1 | !!truncated;
  memcpy (words + 1, addresses, n_addresses * sizeof *words);
  return g_bytes_new_take (words, (1 + n_addresses) * sizeof *words);
}

static Block *
open_block (SpWaitWriter *self, gint32 pid, gint64 time)
{
  Block *block = g_hash_table_lookup (self->blocks, GINT_TO_POINTER (pid));

  if (block != NULL && !sp_block_encoder_is_full (&block->encoder))
    return block;

  block = g_new (Block, 1);
  *block = (Block){ self, pid };
  block->stacks =
      g_hash_table_new_full (g_bytes_hash, g_bytes_equal, (GDestroyNotify) g_bytes_unref, NULL);
  sp_waits_encoder_begin (&block->encoder, time);
  g_hash_table_insert (self->blocks, GINT_TO_POINTER (pid), block);
  return block;
}

/* Finds the index of the stack @key in @block. A stack that is new to the block gets the next
 * index, and its addresses are queued for naming.
 */
static SpBlockStack
intern_stack (Block *block, gint64 time, GBytes *key)
{
  const guint64 *words = g_bytes_get_data (key, NULL);
  guint n_addresses = g_bytes_get_size (key) / sizeof *words - 1;
  gpointer index;

  if (g_hash_table_lookup_extended (block->stacks, key, NULL, &index))
    return (SpBlockStack){ GPOINTER_TO_UINT (index) };

  g_hash_table_insert (block->stacks, g_bytes_ref (key),
                       GUINT_TO_POINTER (block->encoder.n_stacks));
  sp_tracker_name_stack (block->owner->tracker, time, block->pid, words + 1, n_addresses);
  return (SpBlockStack){ block->encoder.n_stacks, TRUE, words[0] & 1, n_addresses, words + 1 };
}

void
sp_wait_writer_add (SpWaitWriter *self,
                    gint32 pid,
                    gint32 tid,
                    SpSpanKind kind,
                    gint64 from,
                    gint64 to,
                    GBytes *stack)
{
  SpBlockStack interned;
  Block *block;

  if (to <= from)
    return;

  block = open_block (self, pid, from);
  if (stack != NULL)
    interned = intern_stack (block, from, stack);

  sp_waits_encoder_put (&block->encoder, sp_block_encode_tid (pid, tid), from, to - from, kind,
                        stack != NULL ? &interned : NULL);
}

void
sp_wait_writer_end_process (SpWaitWriter *self, gint32 pid)
{
  g_hash_table_remove (self->blocks, GINT_TO_POINTER (pid));
}

void
sp_wait_writer_flush (SpWaitWriter *self)
{
  g_hash_table_remove_all (self->blocks);
}
