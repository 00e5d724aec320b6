/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/resident/sp-resident-writer-private.h"

#include "base/sp-memory-labels-private.h"
#include "base/sp-order-private.h"
#include "base/sp-waits-private.h"
#include "blocks/sp-rows-block-private.h"

typedef struct
{
  SpCaptureWriter *writer;
  SpBlockEncoder encoder;
  GHashTable *stacks; /* of the open block: the first SpTouch with a stack → its index */
  guint64 tokens[SP_N_NO_STACKS];
  guint n_blocks;
} Writer;

static guint
hash_stack (gconstpointer data)
{
  const SpTouch *touch = data;
  guint64 hash = touch->epoch;

  for (guint i = 0; i < touch->n_addresses; i++)
    hash = hash * 1000003 + touch->addresses[i];
  return (guint) (hash ^ hash >> 32);
}

static gboolean
have_equal_stacks (gconstpointer a, gconstpointer b)
{
  const SpTouch *first = a, *second = b;

  return first->epoch == second->epoch && first->truncated == second->truncated &&
         first->n_addresses == second->n_addresses &&
         memcmp (first->addresses, second->addresses, first->n_addresses * sizeof (guint64)) == 0;
}

/* A block has the rows of one thread in one program. Labels get blocks of their own. */
static int
compare_blocks (const SpPageShare *a, const SpPageShare *b)
{
  if (a->pid != b->pid || a->touch == NULL || b->touch == NULL)
    return SP_ORDER (a->pid, b->pid)
               ?: SP_ORDER (a->touch != NULL, b->touch != NULL) ?: SP_ORDER (a->time, b->time);

  return SP_ORDER (a->touch->program, b->touch->program) ?: SP_ORDER (a->touch->tid, b->touch->tid);
}

static int
compare_shares (gconstpointer a, gconstpointer b)
{
  const SpPageShare *first = a, *second = b;

  return compare_blocks (first, second) ?: SP_ORDER (first->time, second->time);
}

static SpBlockStack
intern_label (Writer *self, SpNoStack label)
{
  static const char *const names[SP_N_NO_STACKS] = {
    [SP_NO_STACK_NOT_SAMPLED] = SP_LABEL_NOT_SAMPLED,
    [SP_NO_STACK_EARLIER] = SP_LABEL_EARLIER,
    [SP_NO_STACK_FILES] = SP_LABEL_FILES,
    [SP_NO_STACK_RECORDER] = SP_LABEL_RECORDER,
  };

  if (self->tokens[label] == 0)
    self->tokens[label] = sp_capture_writer_add_jitmap (self->writer, names[label]);
  return (SpBlockStack){ self->encoder.n_stacks, TRUE, FALSE, 1, &self->tokens[label] };
}

static SpBlockStack
intern_stack (Writer *self, SpTouch *touch)
{
  gpointer index;

  if (g_hash_table_lookup_extended (self->stacks, touch, NULL, &index))
    return (SpBlockStack){ GPOINTER_TO_UINT (index) };

  g_hash_table_insert (self->stacks, touch, GUINT_TO_POINTER (self->encoder.n_stacks));
  return (SpBlockStack){ self->encoder.n_stacks, TRUE, touch->truncated, touch->n_addresses,
                         touch->addresses };
}

void
sp_resident_write (SpCaptureWriter *writer, GArray *shares)
{
  static const SpRowsMetric metric = { SP_METRIC_RESIDENT, SP_ROWS_UNIT_BYTES };
  g_autoptr (GHashTable) stacks = g_hash_table_new (hash_stack, have_equal_stacks);
  Writer self = { writer, .stacks = stacks };

  g_array_sort (shares, compare_shares);
  for (guint i = 0; i < shares->len; i++)
    {
      const SpPageShare *share = &g_array_index (shares, SpPageShare, i);
      SpTouch *touch = share->touch;
      SpBlockStack stack;

      if (!sp_block_encoder_is_open (&self.encoder))
        sp_rows_encoder_begin (&self.encoder, share->time,
                               touch != NULL ? sp_block_encode_tid (share->pid, touch->tid) : 0,
                               &metric);

      stack = touch != NULL ? intern_stack (&self, touch) : intern_label (&self, share->label);
      sp_rows_encoder_put (&self.encoder, share->time, FALSE, share->bytes, &stack);

      if (i + 1 == shares->len || compare_blocks (share, share + 1) != 0 ||
          sp_block_encoder_is_full (&self.encoder))
        {
          sp_block_encoder_write (&self.encoder, writer, share->pid, &self.n_blocks);
          g_hash_table_remove_all (stacks);
        }
    }

  sp_block_encoder_clear (&self.encoder);
}
