/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "process/sp-map-tree-private.h"

/* A treap: a search tree by address and a heap by priority. Input cannot predict the priorities,
 * so the depth, and with it every recursion here, is logarithmic.
 */
struct _SpMapTree
{
  SpMapping mapping;
  SpMapTree *below;
  SpMapTree *above;
  guint32 priority;
  guint32 n_owners;
};

G_STATIC_ASSERT (sizeof (SpMapTree) <= 64);

static SpMapTree *
node_new (const SpMapping *mapping)
{
  SpMapTree *node = g_new (SpMapTree, 1);

  *node = (SpMapTree){ .mapping = *mapping, .priority = g_random_int (), .n_owners = 1 };
  return node;
}

SpMapTree *
sp_map_tree_copy (SpMapTree *self)
{
  if (self != NULL)
    self->n_owners++;
  return self;
}

void
sp_map_tree_free (SpMapTree *self)
{
  if (self == NULL || --self->n_owners > 0)
    return;

  sp_map_tree_free (self->below);
  sp_map_tree_free (self->above);
  g_free (self);
}

/* Copy on write: gives up one reference to @node, and returns a node that only the caller owns. */
static SpMapTree *
unshare_node (SpMapTree *node)
{
  SpMapTree *copy;

  if (node->n_owners == 1)
    return node;

  node->n_owners--;
  copy = g_memdup2 (node, sizeof *node);
  copy->n_owners = 1;
  sp_map_tree_copy (copy->below);
  sp_map_tree_copy (copy->above);

  return copy;
}

/* Takes @tree apart into the mappings that start below @address, and the rest. */
static void
split (SpMapTree *tree, guint64 address, SpMapTree **low, SpMapTree **high)
{
  while (tree != NULL)
    {
      tree = unshare_node (tree);

      if (tree->mapping.start < address)
        {
          *low = tree;
          low = &tree->above;
          tree = tree->above;
        }
      else
        {
          *high = tree;
          high = &tree->below;
          tree = tree->below;
        }
    }

  *low = NULL;
  *high = NULL;
}

static SpMapTree *
join (SpMapTree *low, SpMapTree *high)
{
  if (low == NULL || high == NULL)
    return low != NULL ? low : high;

  if (low->priority > high->priority)
    {
      low = unshare_node (low);
      low->above = join (low->above, high);
      return low;
    }

  high = unshare_node (high);
  high->below = join (low, high->below);
  return high;
}

const SpMapping *
sp_map_tree_find_from (const SpMapTree *self, guint64 address)
{
  const SpMapping *found = NULL;

  while (self != NULL)
    {
      if (address >= self->mapping.end)
        {
          self = self->above;
          continue;
        }

      found = &self->mapping;
      if (address >= found->start)
        break;
      self = self->below;
    }

  return found;
}

void
sp_map_tree_insert (SpMapTree **self, const SpMapping *mapping)
{
  const SpMapping *first = sp_map_tree_find_from (*self, mapping->start);
  const SpMapping *last = sp_map_tree_find_from (*self, mapping->end);
  SpMapTree *middle = node_new (mapping);
  SpMapTree *low, *covered, *high;
  guint64 from = mapping->start;

  if (first != NULL && first->start < mapping->start)
    {
      SpMapTree *head = node_new (first);

      head->mapping.end = mapping->start;
      middle = join (head, middle);
      from = first->start;
    }

  if (last != NULL && last->start < mapping->end)
    {
      SpMapTree *tail = node_new (last);

      tail->mapping.start = mapping->end;
      tail->mapping.offset = sp_mapping_get_offset (last, mapping->end);
      middle = join (middle, tail);
    }

  split (*self, from, &low, &high);
  split (high, mapping->end, &covered, &high);
  sp_map_tree_free (covered);

  *self = join (join (low, middle), high);
}
