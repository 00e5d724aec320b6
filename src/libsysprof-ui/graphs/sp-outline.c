/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "graphs/sp-outline-private.h"
#include "graphs/sp-tree-paths-private.h"

#define HOT_SHARE 0.05
#define MAX_HOT_DEPTH 300
#define MAX_OPENED_AT_ONCE 2000
#define MAX_REVEALED_MATCHES 25
#define MAX_SEARCHED_NODES 300000

enum
{
  CHOSE_CLOSED = 1,
  CHOSE_OPEN
};

typedef struct
{
  const SpCallNode *node;
  const SpCallNode *busy; /* its counterpart without idle threads; NULL if nothing is left */
  guint64 path;           /* a hash of the node keys on the path from the root */
  guint first_child;      /* 0 until the children have rows, which are consecutive */
  gboolean open;
} Row;

struct _SpOutline
{
  SpCallTree *tree;
  SpCallTree *busy;    /* nullable */
  GArray *rows;        /* of Row; the root is first */
  GHashTable *choices; /* by path */
};

static Row *
get_row (SpOutline *self, guint row)
{
  return &g_array_index (self->rows, Row, row);
}

static void
add_row (SpOutline *self, const SpCallNode *node, guint64 parent_path)
{
  guint64 path = (parent_path + sp_tree_get_node_key (self->tree, node) + 1) *
                 G_GUINT64_CONSTANT (0x9e3779b97f4a7c15);
  Row row = { node, self->busy == NULL ? node : NULL, path ^ path >> 29 };

  row.open = GPOINTER_TO_INT (g_hash_table_lookup (self->choices, &row.path)) == CHOSE_OPEN;
  g_array_append_val (self->rows, row);
}

static gint64
get_busy_total (const Row *row)
{
  return row->busy != NULL ? row->busy->total : 0;
}

static int
compare_busier (const void *a, const void *b)
{
  const Row *left = a, *right = b;

  if (get_busy_total (left) != get_busy_total (right))
    return get_busy_total (left) > get_busy_total (right) ? -1 : 1;

  return (left->node->start > right->node->start) - (left->node->start < right->node->start);
}

/* Orders the last @n_rows rows, which are the children of @parent, by their busy time. */
static void
order_children (SpOutline *self, const Row *parent, guint n_rows)
{
  g_autoptr (GHashTable) by_key = g_hash_table_new (NULL, NULL);
  Row *rows = get_row (self, self->rows->len - n_rows);

  for (guint i = 0; i < sp_call_tree_get_n_children (self->busy, parent->busy); i++)
    {
      const SpCallNode *child = sp_call_tree_get_child (self->busy, parent->busy, i);

      g_hash_table_insert (by_key, GSIZE_TO_POINTER (sp_tree_get_node_key (self->busy, child)),
                           (gpointer) child);
    }

  for (guint i = 0; i < n_rows; i++)
    rows[i].busy = g_hash_table_lookup (
        by_key, GSIZE_TO_POINTER (sp_tree_get_node_key (self->tree, rows[i].node)));
  qsort (rows, n_rows, sizeof *rows, compare_busier);
}

/* Returns the row of the first child. */
static guint
make_children (SpOutline *self, guint row, guint *n_children)
{
  Row parent = *get_row (self, row);

  *n_children = sp_call_tree_get_n_children (self->tree, parent.node);
  if (parent.first_child == 0)
    {
      get_row (self, row)->first_child = self->rows->len;
      for (guint i = 0; i < *n_children; i++)
        add_row (self, sp_call_tree_get_child (self->tree, parent.node, i), parent.path);
      if (self->busy != NULL && parent.busy != NULL && *n_children > 0)
        order_children (self, &parent, *n_children);
    }

  return get_row (self, row)->first_child;
}

static gboolean
shows_root (SpOutline *self)
{
  return get_row (self, 0)->node->function != SP_NO_ID;
}

static void
open_hot_path (SpOutline *self)
{
  gint64 threshold = get_busy_total (get_row (self, 0)) * HOT_SHARE;
  guint row = 0, n_children;

  for (guint depth = 0; depth < MAX_HOT_DEPTH; depth++)
    {
      guint child = make_children (self, row, &n_children);

      if (n_children == 0 || (row != 0 && get_busy_total (get_row (self, child)) < threshold) ||
          GPOINTER_TO_INT (g_hash_table_lookup (self->choices, &get_row (self, row)->path)) ==
              CHOSE_CLOSED)
        break;

      get_row (self, row)->open = TRUE;
      row = child;
    }
}

static GHashTable *
choices_new (void)
{
  return g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL);
}

SpOutline *
sp_outline_new (SpCallTree *tree, SpCallTree *busy, GHashTable *choices)
{
  SpOutline *self = g_new (SpOutline, 1);

  self->tree = tree;
  self->busy = busy;
  self->rows = g_array_new (FALSE, FALSE, sizeof (Row));
  self->choices = choices != NULL ? choices : choices_new ();
  add_row (self, sp_call_tree_get_root (tree), 0);
  get_row (self, 0)->busy = sp_call_tree_get_root (busy != NULL ? busy : tree);
  open_hot_path (self);

  return self;
}

void
sp_outline_free (SpOutline *self)
{
  g_object_unref (self->tree);
  g_clear_object (&self->busy);
  g_array_unref (self->rows);
  g_hash_table_unref (self->choices);
  g_free (self);
}

SpCallTree *
sp_outline_get_tree (SpOutline *self)
{
  return self->tree;
}

GHashTable *
sp_outline_copy_choices (SpOutline *self)
{
  GHashTable *copy = choices_new ();
  GHashTableIter iter;
  gpointer path, choice;

  g_hash_table_iter_init (&iter, self->choices);
  while (g_hash_table_iter_next (&iter, &path, &choice))
    g_hash_table_insert (copy, g_memdup2 (path, sizeof (guint64)), choice);

  return copy;
}

GArray *
sp_outline_list_rows (SpOutline *self)
{
  GArray *visible = g_array_new (FALSE, FALSE, sizeof (guint));
  g_autoptr (GArray) pending = g_array_new (FALSE, TRUE, sizeof (guint));

  g_array_set_size (pending, 1);
  while (pending->len > 0)
    {
      guint row = g_array_index (pending, guint, pending->len - 1), n_children, first;

      g_array_set_size (pending, pending->len - 1);
      if (row != 0 || shows_root (self))
        g_array_append_val (visible, row);
      if (!get_row (self, row)->open)
        continue;

      first = make_children (self, row, &n_children);
      for (guint child = first + n_children; child-- > first;)
        g_array_append_val (pending, child);
    }

  return visible;
}

const SpCallNode *
sp_outline_get_node (SpOutline *self, guint row)
{
  return get_row (self, row)->node;
}

guint
sp_outline_get_level (SpOutline *self, guint row)
{
  return get_row (self, row)->node->depth - !shows_root (self);
}

gboolean
sp_outline_is_open (SpOutline *self, guint row)
{
  return get_row (self, row)->open;
}

static void
choose (SpOutline *self, guint row, gboolean open)
{
  get_row (self, row)->open = open;
  g_hash_table_insert (self->choices, g_memdup2 (&get_row (self, row)->path, sizeof (guint64)),
                       GINT_TO_POINTER (open ? CHOSE_OPEN : CHOSE_CLOSED));
}

void
sp_outline_set_open (SpOutline *self, guint row, gboolean open, gboolean recursive)
{
  g_autoptr (GArray) queue = g_array_new (FALSE, FALSE, sizeof (guint));
  gint64 threshold = get_row (self, row)->node->total / 100;

  g_array_append_val (queue, row);
  for (guint i = 0; i < queue->len && (!open || i < MAX_OPENED_AT_ONCE); i++)
    {
      guint n_children = 0, first = 0;

      row = g_array_index (queue, guint, i);
      choose (self, row, open);
      if (recursive)
        first = make_children (self, row, &n_children);

      for (guint child = first; child < first + n_children; child++)
        if (open ? get_row (self, child)->node->total >= threshold : get_row (self, child)->open)
          g_array_append_val (queue, child);
    }
}

guint
sp_outline_reveal_node (SpOutline *self, const SpCallNode *node)
{
  g_autofree const SpCallNode **chain = g_new (const SpCallNode *, node->depth + 1);
  guint row = 0, n_children;

  for (const SpCallNode *link = node; link != NULL; link = link->parent)
    chain[link->depth] = link;

  for (guint depth = 1; depth <= node->depth; depth++)
    {
      get_row (self, row)->open = TRUE;
      row = make_children (self, row, &n_children);
      while (get_row (self, row)->node != chain[depth])
        row++;
    }

  return row != 0 || shows_root (self) ? row : SP_NO_OUTLINE_ROW;
}

static int
compare_heavier (gconstpointer a, gconstpointer b, gpointer unused)
{
  const SpCallNode *left = a, *right = b;

  if (left->total != right->total)
    return left->total > right->total ? -1 : 1;

  return (left->start > right->start) - (left->start < right->start);
}

/* Visits nodes from the heaviest down, and reveals the first @limit nodes of @function. If
 * @function is SP_NO_ID, it reveals nodes of the functions in @matches.
 */
static guint
reveal_heaviest (SpOutline *self,
                 guint function,
                 const SpMatches *matches,
                 guint limit,
                 GCancellable *cancellable)
{
  g_autoptr (GSequence) queue = g_sequence_new (NULL);
  guint first = SP_NO_OUTLINE_ROW;

  g_sequence_append (queue, (gpointer) get_row (self, 0)->node);

  for (guint n_seen = 0; limit > 0 && n_seen < MAX_SEARCHED_NODES && !g_sequence_is_empty (queue) &&
                         !g_cancellable_is_cancelled (cancellable);
       n_seen++)
    {
      const SpCallNode *node = g_sequence_get (g_sequence_get_begin_iter (queue));

      g_sequence_remove (g_sequence_get_begin_iter (queue));

      if (node->function != SP_NO_ID &&
          (function != SP_NO_ID ? node->function == function
                                : sp_matches_has_function (matches, node->function)))
        {
          guint row = sp_outline_reveal_node (self, node);

          first = first == SP_NO_OUTLINE_ROW ? row : first;
          limit--;
          continue;
        }

      for (guint i = 0, n = sp_call_tree_get_n_children (self->tree, node); i < n; i++)
        g_sequence_insert_sorted (queue, (gpointer) sp_call_tree_get_child (self->tree, node, i),
                                  compare_heavier, NULL);
    }

  return first;
}

guint
sp_outline_reveal_function (SpOutline *self, guint function, GCancellable *cancellable)
{
  if (function == SP_NO_ID || sp_callgraph_lookup_cost (sp_call_tree_get_callgraph (self->tree),
                                                        SP_COST_KIND_FUNCTION, function) == NULL)
    return SP_NO_OUTLINE_ROW;

  return reveal_heaviest (self, function, NULL, 1, cancellable);
}

guint
sp_outline_reveal_matches (SpOutline *self, const SpMatches *matches, GCancellable *cancellable)
{
  if (sp_matches_sum (matches, sp_call_tree_get_callgraph (self->tree)) == 0)
    return SP_NO_OUTLINE_ROW;

  return reveal_heaviest (self, SP_NO_ID, matches, MAX_REVEALED_MATCHES, cancellable);
}
