/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "symbols/jit/sp-jit-code-private.h"

/* Sorted by start, the nodes form an interval tree: the middle of any range is its root. */
typedef struct
{
  guint64 start;
  guint64 subtree_end;
  guint32 function;
} Node;

void
sp_jit_code_clear (SpJitCode *self)
{
  g_clear_pointer (&self->functions, g_array_unref);
  g_clear_pointer (&self->index, g_array_unref);
  g_clear_pointer (&self->strings, g_string_chunk_free);
}

GStringChunk *
sp_jit_code_get_strings (SpJitCode *self)
{
  if (self->strings == NULL)
    self->strings = g_string_chunk_new (16384);

  return self->strings;
}

void
sp_jit_code_add (SpJitCode *self, const SpJitFunction *function)
{
  if (function->name == NULL || function->start + function->size <= function->start)
    return;

  if (self->functions == NULL)
    {
      self->functions = g_array_new (FALSE, FALSE, sizeof (SpJitFunction));
      self->index = g_array_new (FALSE, FALSE, sizeof (Node));
    }

  g_array_append_vals (self->functions, function, 1);
}

static int
compare_starts (gconstpointer a, gconstpointer b)
{
  const Node *left = a, *right = b;

  return (left->start > right->start) - (left->start < right->start);
}

static guint64
compute_ends (SpJitCode *self, guint low, guint high)
{
  guint middle = low + (high - low) / 2;
  guint64 left, right, own;
  Node *node;

  if (low == high)
    return 0;

  node = &g_array_index (self->index, Node, middle);
  own = node->start + g_array_index (self->functions, SpJitFunction, node->function).size;
  left = compute_ends (self, low, middle);
  right = compute_ends (self, middle + 1, high);
  node->subtree_end = MAX (own, MAX (left, right));
  return node->subtree_end;
}

static void
update_index (SpJitCode *self)
{
  for (guint i = self->index->len; i < self->functions->len; i++)
    {
      Node node = { .start = g_array_index (self->functions, SpJitFunction, i).start,
                    .function = i };

      g_array_append_val (self->index, node);
    }

  g_array_sort (self->index, compare_starts);
  compute_ends (self, 0, self->index->len);
}

static void
collect (SpJitCode *self, guint low, guint high, guint64 address, guint first, GPtrArray *found)
{
  while (low < high)
    {
      guint middle = low + (high - low) / 2;
      const Node *node = &g_array_index (self->index, Node, middle);
      SpJitFunction *function = &g_array_index (self->functions, SpJitFunction, node->function);

      if (node->subtree_end <= address)
        return;

      if (node->start <= address)
        {
          if (node->function >= first && address - node->start < function->size)
            g_ptr_array_add (found, function);
          collect (self, middle + 1, high, address, first, found);
        }

      high = middle;
    }
}

static int
compare_positions (gconstpointer a, gconstpointer b)
{
  const SpJitFunction *left = *(SpJitFunction *const *) a, *right = *(SpJitFunction *const *) b;

  return (left > right) - (left < right);
}

void
sp_jit_code_find (SpJitCode *self, guint64 address, guint first, GPtrArray *found)
{
  g_ptr_array_set_size (found, 0);
  if (first >= sp_jit_code_get_length (self))
    return;

  if (self->index->len != self->functions->len)
    update_index (self);

  collect (self, 0, self->index->len, address, first, found);
  g_ptr_array_sort (found, compare_positions);
}
