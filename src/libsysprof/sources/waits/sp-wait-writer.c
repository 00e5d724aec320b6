/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/waits/sp-wait-writer-private.h"

/* The size of the largest lock of glibc, rounded up. A larger variable only holds the lock. */
#define MAX_LOCK_SIZE 64
#define MAX_VARIABLES 4096

/* A block that a process is filling. */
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
  GHashTable *blocks[SP_N_BLOCK_KINDS]; /* by pid. Removing one writes it */
  guint n_blocks;
  GHashTable *variables; /* process and address, as text → name */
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

  *self = (SpWaitWriter){ writer, tracker };
  self->blocks[SP_BLOCK_WAITS] = g_hash_table_new_full (NULL, NULL, NULL, close_block);
  self->blocks[SP_BLOCK_CAUSES] = g_hash_table_new_full (NULL, NULL, NULL, close_block);
  self->variables = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  return self;
}

void
sp_wait_writer_free (SpWaitWriter *self)
{
  g_hash_table_unref (self->blocks[SP_BLOCK_WAITS]);
  g_hash_table_unref (self->blocks[SP_BLOCK_CAUSES]);
  g_hash_table_unref (self->variables);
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
open_block (SpWaitWriter *self, SpBlockKind kind, gint32 pid, gint64 time)
{
  Block *block = g_hash_table_lookup (self->blocks[kind], GINT_TO_POINTER (pid));

  if (block != NULL && !sp_block_encoder_is_full (&block->encoder))
    return block;

  block = g_new (Block, 1);
  *block = (Block){ self, pid };
  block->stacks =
      g_hash_table_new_full (g_bytes_hash, g_bytes_equal, (GDestroyNotify) g_bytes_unref, NULL);
  sp_block_encoder_begin (&block->encoder, kind, time, 0);
  g_hash_table_insert (self->blocks[kind], GINT_TO_POINTER (pid), block);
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

  block = open_block (self, SP_BLOCK_WAITS, pid, from);
  if (stack != NULL)
    interned = intern_stack (block, from, stack);

  sp_waits_encoder_put (&block->encoder, sp_block_encode_tid (pid, tid), from, to - from, kind,
                        stack != NULL ? &interned : NULL);
}

/* Only code is known to be mapped. A binary's variables lie above its code, and move with it. */
static char *
find_variable (const SpProcess *process, gint64 time, guint64 address)
{
  g_autoptr (GArray) mappings = sp_process_list_mappings (process, time);
  const SpMapping *below = NULL;
  guint64 text, size, offset, vaddr, start, end;
  SpBinary *binary;
  const char *name;

  for (guint i = 0; i < mappings->len; i++)
    {
      const SpMapping *mapping = &g_array_index (mappings, SpMapping, i);

      if (mapping->start <= address && sp_module_get_binary (mapping->module) != NULL)
        below = mapping;
    }

  binary = below != NULL ? sp_module_get_binary (below->module) : NULL;
  if (binary == NULL || !sp_binary_find_section (binary, ".text", &text, &size) ||
      !sp_binary_vaddr_to_offset (binary, text, &offset))
    return g_strdup ("");

  vaddr = sp_mapping_get_offset (below, address) - offset + text;
  name = sp_binary_find_variable (binary, vaddr, &start, &end);
  if (name == NULL || end - start <= MAX_LOCK_SIZE || vaddr == start)
    return g_strdup (name != NULL ? name : "");

  return g_strdup_printf ("%s+0x%" G_GINT64_MODIFIER "x", name, vaddr - start);
}

static const char *
name_variable (SpWaitWriter *self, const SpProcess *process, gint64 time, guint64 address)
{
  g_autofree char *key =
      g_strdup_printf ("%x %" G_GINT64_MODIFIER "x", sp_process_get_epoch (process, time), address);
  char *name = g_hash_table_lookup (self->variables, key);

  if (name != NULL)
    return name;

  if (g_hash_table_size (self->variables) >= MAX_VARIABLES)
    g_hash_table_remove_all (self->variables);
  name = find_variable (process, time, address);
  g_hash_table_insert (self->variables, g_steal_pointer (&key), name);
  return name;
}

void
sp_wait_writer_add_observation (SpWaitWriter *self,
                                const SpProcess *process,
                                gint32 tid,
                                gint64 time,
                                const SpObservation *observation)
{
  gint32 pid = sp_process_get_pid (process);
  SpObservation named = *observation;

  if (named.address != 0)
    named.name = name_variable (self, process, time, named.address);
  sp_causes_encoder_put_observation (&open_block (self, SP_BLOCK_CAUSES, pid, time)->encoder,
                                     sp_block_encode_tid (pid, tid), time, &named);
}

void
sp_wait_writer_add_wakeup (SpWaitWriter *self,
                           gint32 pid,
                           gint32 tid,
                           gint64 time,
                           SpFactKind kind,
                           gint32 woken,
                           GBytes *stack)
{
  Block *block = open_block (self, SP_BLOCK_CAUSES, pid, time);
  SpBlockStack interned = intern_stack (block, time, stack);

  sp_causes_encoder_put_wakeup (&block->encoder, sp_block_encode_tid (pid, tid), time, kind, woken,
                                &interned);
}

void
sp_wait_writer_add_queue_time (SpWaitWriter *self,
                               gint32 pid,
                               gint32 tid,
                               gint64 time,
                               gint64 queue_time)
{
  sp_causes_encoder_put_queue_time (&open_block (self, SP_BLOCK_CAUSES, pid, time)->encoder,
                                    sp_block_encode_tid (pid, tid), time, queue_time);
}

void
sp_wait_writer_end_process (SpWaitWriter *self, gint32 pid)
{
  g_hash_table_remove (self->blocks[SP_BLOCK_WAITS], GINT_TO_POINTER (pid));
  g_hash_table_remove (self->blocks[SP_BLOCK_CAUSES], GINT_TO_POINTER (pid));
}

void
sp_wait_writer_flush (SpWaitWriter *self)
{
  g_hash_table_remove_all (self->blocks[SP_BLOCK_WAITS]);
  g_hash_table_remove_all (self->blocks[SP_BLOCK_CAUSES]);
}
