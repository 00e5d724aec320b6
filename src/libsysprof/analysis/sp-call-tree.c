/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "analysis/sp-call-tree.h"

#include "analysis/sp-callgraph-private.h"
#include "base/sp-job-private.h"

/* A node is expanded ahead of time if it would be a pixel wide on the widest of screens. */
#define EAGER_FRACTION 4096
#define MAX_EAGER_NODES 500000

/* The weight of one path in one group of processes. Sorted by group and path, so the entries that
 * begin with a path lie together.
 */
typedef struct
{
  guint32 group;
  guint32 path;
  gint64 before; /* the weight of the earlier entries */
  gint64 calls;
} Entry;

/* The entries from @start to @end, whose stacks have been followed as far as @path. @path is
 * SP_NO_ID before their first function.
 */
typedef struct
{
  guint32 path;
  guint32 start;
  guint32 end;
} Cursor;

/* A cursor, and the key of the child that it moves to. The key is a function id, or for a process,
 * the number of functions plus the process id.
 */
typedef struct
{
  Cursor cursor;
  guint32 key;
} Step;

typedef struct _Node Node;

struct _Node
{
  SpCallNode item;
  Node *children;
  Cursor *cursors; /* entries that continue into children; freed once those are made */
  guint32 n_children;
  guint32 n_cursors;
};

typedef struct
{
  Node *nodes;
  guint32 n_nodes;
} Family;

struct _SpCallTree
{
  GObject parent_instance;

  SpCallgraph *callgraph;
  const SpPath *paths;
  guint32 n_functions;
  gboolean bottom_up;
  gboolean processes;

  Entry *entries; /* with an extra one at the end, which holds the total weight */
  guint32 n_entries;

  Node root;
  GArray *families;

  /* Scratch space for expanding. */
  Step *steps; /* there cannot be more than entries */
  guint32 n_steps;
  guint32 *child_of_key; /* counting from 1 */
};

G_DEFINE_FINAL_TYPE (SpCallTree, sp_call_tree, G_TYPE_OBJECT)

static void
family_clear (gpointer data)
{
  Family *family = data;

  for (guint32 i = 0; i < family->n_nodes; i++)
    g_free (family->nodes[i].cursors);
  g_free (family->nodes);
}

static void
sp_call_tree_finalize (GObject *object)
{
  SpCallTree *self = SP_CALL_TREE (object);

  g_array_unref (self->families);
  g_free (self->root.cursors);
  g_free (self->entries);
  g_free (self->steps);
  g_free (self->child_of_key);
  g_clear_object (&self->callgraph);

  G_OBJECT_CLASS (sp_call_tree_parent_class)->finalize (object);
}

static void
sp_call_tree_class_init (SpCallTreeClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = sp_call_tree_finalize;
}

static void
sp_call_tree_init (SpCallTree *self)
{
  self->families = g_array_new (FALSE, FALSE, sizeof (Family));
  g_array_set_clear_func (self->families, family_clear);
}

static const char *
get_name (SpCallTree *self, const SpCallNode *node)
{
  SpDocument *document = self->callgraph->document;

  if (node->function != SP_NO_ID)
    return sp_document_function_at (document, node->function)->name;

  return node->process != SP_NO_ID ? sp_document_get_process (document, node->process)->name
                                   : "all";
}

static inline gint64
weigh (SpCallTree *self, guint32 start, guint32 end)
{
  return self->entries[end].before - self->entries[start].before;
}

static inline void
add_step (SpCallTree *self, guint32 key, guint32 path, guint32 start, guint32 end)
{
  self->steps[self->n_steps++] = (Step){ { path, start, end }, key };
}

/* The first of the entries from @start to @end whose path is @path or later. */
static guint32
find_entry (SpCallTree *self, guint32 start, guint32 end, guint32 path)
{
  while (start < end)
    {
      guint32 middle = start + (end - start) / 2;

      if (self->entries[middle].path < path)
        start = middle + 1;
      else
        end = middle;
    }

  return start;
}

static void
step_to_callees (SpCallTree *self, Cursor cursor)
{
  guint32 callee = cursor.path + 1; /* SP_NO_ID wraps to the first root */

  while (cursor.start < cursor.end)
    {
      guint32 end;

      while (self->paths[callee].end <= self->entries[cursor.start].path)
        callee = self->paths[callee].end;

      end = find_entry (self, cursor.start + 1, cursor.end, self->paths[callee].end);
      add_step (self, self->paths[callee].function, callee, cursor.start, end);
      cursor.start = end;
    }
}

static inline void
step_to_caller (SpCallTree *self, Cursor cursor)
{
  guint32 next =
      cursor.path != SP_NO_ID ? self->paths[cursor.path].caller : self->entries[cursor.start].path;
  guint32 key = next != SP_NO_ID ? self->paths[next].function
                                 : self->n_functions + self->entries[cursor.start].group;

  add_step (self, key, next, cursor.start, cursor.end);
}

/* Adds the weight of @cursor to @node, and keeps the part of @cursor that continues into the node's
 * children.
 */
static inline void
arrive (SpCallTree *self, Node *node, Cursor cursor)
{
  node->item.total += weigh (self, cursor.start, cursor.end);

  if (self->bottom_up)
    {
      for (guint32 i = cursor.start; i < cursor.end && self->callgraph->calls != NULL; i++)
        node->item.calls += self->entries[i].calls;

      if (self->processes ? node->item.process != SP_NO_ID
                          : cursor.path != SP_NO_ID && self->paths[cursor.path].caller == SP_NO_ID)
        {
          node->item.self += weigh (self, cursor.start, cursor.end);
          return;
        }
    }
  else if (self->entries[cursor.start].path == cursor.path)
    {
      node->item.self += weigh (self, cursor.start, cursor.start + 1);
      node->item.calls += self->entries[cursor.start].calls;
      if (++cursor.start == cursor.end)
        return;
    }

  node->cursors[node->n_cursors++] = cursor;
}

static int
compare_nodes (const void *a, const void *b, void *user_data)
{
  const SpCallNode *first = a;
  const SpCallNode *second = b;
  int order;

  if (first->total != second->total)
    return first->total > second->total ? -1 : 1;

  order = strcmp (get_name (user_data, first), get_name (user_data, second));
  return order != 0 ? order : first->function < second->function ? -1 : 1;
}

/* Makes a child of @node for each key among the steps. */
static void
make_children (SpCallTree *self, Node *node)
{
  gint64 start = node->item.start;
  Node *children;

  for (guint32 i = 0; i < self->n_steps; i++)
    if (self->child_of_key[self->steps[i].key] == 0)
      self->child_of_key[self->steps[i].key] = ++node->n_children;

  node->children = children = g_new0 (Node, node->n_children);
  g_array_append_vals (self->families, &(Family){ children, node->n_children }, 1);

  for (guint32 i = 0; i < self->n_steps; i++)
    children[self->child_of_key[self->steps[i].key] - 1].n_cursors++;

  for (guint32 i = 0; i < self->n_steps; i++)
    {
      guint32 key = self->steps[i].key;
      Node *child = &children[self->child_of_key[key] - 1];

      if (child->cursors == NULL)
        {
          child->cursors = g_new (Cursor, child->n_cursors);
          child->n_cursors = 0;
          child->item.parent = &node->item;
          child->item.depth = node->item.depth + 1;
          child->item.function = key < self->n_functions ? key : SP_NO_ID;
          child->item.process = key < self->n_functions ? SP_NO_ID : key - self->n_functions;
        }

      arrive (self, child, self->steps[i].cursor);
    }

  qsort_r (children, node->n_children, sizeof (Node), compare_nodes, self);

  for (guint32 i = 0; i < node->n_children; i++)
    {
      SpCallNode *child = &children[i].item;

      self->child_of_key[child->function != SP_NO_ID ? child->function
                                                     : self->n_functions + child->process] = 0;
      child->start = start;
      start += child->total;
    }
}

static void
expand (SpCallTree *self, Node *node)
{
  gboolean to_processes =
      self->processes && node->item.function == SP_NO_ID && node->item.process == SP_NO_ID;

  if (node->n_cursors == 0)
    return;

  self->n_steps = 0;
  for (guint32 i = 0; i < node->n_cursors; i++)
    {
      Cursor cursor = node->cursors[i];

      if (self->bottom_up)
        step_to_caller (self, cursor);
      else if (to_processes)
        add_step (self, self->n_functions + self->entries[cursor.start].group, SP_NO_ID,
                  cursor.start, cursor.end);
      else
        step_to_callees (self, cursor);
    }

  g_clear_pointer (&node->cursors, g_free);
  node->n_cursors = 0;
  make_children (self, node);
}

static int
compare_entries (const void *a, const void *b)
{
  const Entry *first = a;
  const Entry *second = b;

  if (first->group != second->group)
    return first->group < second->group ? -1 : 1;

  return first->path < second->path ? -1 : 1;
}

/* If all threads that have weight are in one group, returns that group. Otherwise returns SP_NO_ID.
 */
static guint32
find_only_group (SpCallgraph *callgraph, const guint32 *groups)
{
  guint n_threads;
  const SpCost *threads = sp_callgraph_get_costs (callgraph, SP_COST_KIND_THREAD, &n_threads);

  for (guint i = 1; i < n_threads; i++)
    if (groups[threads[i].id] != groups[threads[0].id])
      return SP_NO_ID;

  return n_threads > 0 ? groups[threads[0].id] : 0;
}

static void
list_entries (SpCallTree *self, GCancellable *cancellable)
{
  SpCallgraph *callgraph = self->callgraph;
  g_autofree guint32 *groups =
      self->processes ? sp_callgraph_group_by_process_name (callgraph) : NULL;
  guint32 group = groups != NULL ? find_only_group (callgraph, groups) : 0;
  gint64 sum = 0;

  if (groups == NULL || group != SP_NO_ID)
    {
      self->entries = g_new (Entry, MIN (callgraph->paths->n_paths, callgraph->n_rows) + 1);
      for (guint32 path = 0; path < callgraph->paths->n_paths; path++)
        if (sp_callgraph_self_of (callgraph, path) > 0)
          self->entries[self->n_entries++] = (Entry){ group, path, callgraph->sums[path],
                                                      sp_callgraph_calls_of (callgraph, path) };

      self->entries[self->n_entries].before = sp_callgraph_get_total (callgraph);
    }
  else
    {
      g_autoptr (GArray) items =
          sp_callgraph_sum_rows (callgraph, groups, callgraph->paths->of_stack, cancellable);

      self->entries = g_new0 (Entry, items->len + 1);
      for (; self->n_entries < items->len; self->n_entries++)
        {
          const SpWeightedStack *item = &g_array_index (items, SpWeightedStack, self->n_entries);

          self->entries[self->n_entries] =
              (Entry){ groups[item->thread], item->stack, item->weight, item->calls };
        }

      qsort (self->entries, self->n_entries, sizeof (Entry), compare_entries);
      for (guint32 i = 0; i <= self->n_entries; i++)
        {
          gint64 weight = self->entries[i].before;

          self->entries[i].before = sum;
          sum += weight;
        }
    }
}

/* For each path, finds the prefix of it that ends in the root's function, or SP_NO_ID. That is the
 * outermost call of the function in a top-down tree, and the innermost in a bottom-up one.
 */
static guint32 *
find_anchors (SpCallTree *self)
{
  guint32 n_paths = self->callgraph->paths->n_paths;
  guint32 *anchors = g_new (guint32, n_paths);

  for (guint32 i = 0; i < n_paths; i++)
    {
      anchors[i] = self->paths[i].caller != SP_NO_ID ? anchors[self->paths[i].caller] : SP_NO_ID;
      if (self->paths[i].function == self->root.item.function &&
          (self->bottom_up || anchors[i] == SP_NO_ID))
        anchors[i] = i;
    }

  return anchors;
}

static void
add_root (SpCallTree *self)
{
  g_autofree guint32 *anchors = self->root.item.function != SP_NO_ID ? find_anchors (self) : NULL;
  const Entry *entries = self->entries;

  self->root.cursors = g_new (Cursor, self->n_entries);

  for (guint32 start = 0, end = 1; start < self->n_entries; start = end++)
    {
      guint32 anchor = anchors != NULL ? anchors[entries[start].path] : SP_NO_ID;

      /* Neighbouring entries share a cursor, except in a whole bottom-up tree. That starts from
       * each entry's innermost function, which neighbours do not have in common.
       */
      while ((anchors != NULL || !self->bottom_up) && end < self->n_entries &&
             entries[end].group == entries[start].group &&
             (anchors == NULL || anchors[entries[end].path] == anchor))
        end++;

      if (anchors == NULL || anchor != SP_NO_ID)
        arrive (self, &self->root, (Cursor){ anchor, start, end });
    }
}

static gpointer
compute (gpointer data,
         GCancellable *cancellable,
         SpProgressFunc progress,
         gpointer progress_data,
         GError **error)
{
  SpCallTree *self = data;
  gsize n_nodes = 0;

  list_entries (self, cancellable);
  self->steps = g_new (Step, self->n_entries);
  self->child_of_key =
      g_new0 (guint32, self->n_functions + self->callgraph->document->processes->len);
  add_root (self);
  expand (self, &self->root);

  /* Expanding appends to the families, so this goes breadth first. */
  for (guint i = 0; i < self->families->len && n_nodes < MAX_EAGER_NODES &&
                    !g_cancellable_is_cancelled (cancellable);
       i++)
    {
      Family family = g_array_index (self->families, Family, i);

      n_nodes += family.n_nodes;
      for (guint32 j = 0; j < family.n_nodes &&
                          family.nodes[j].item.total > self->root.item.total / EAGER_FRACTION;
           j++)
        expand (self, &family.nodes[j]);
    }

  return g_cancellable_set_error_if_cancelled (cancellable, error) ? NULL : g_object_ref (self);
}

static SpCallTree *
create (SpCallgraph *callgraph, SpCallTreeFlags flags, guint32 function)
{
  SpCallTree *self = g_object_new (SP_TYPE_CALL_TREE, NULL);

  self->callgraph = g_object_ref (callgraph);
  self->paths = callgraph->paths->paths;
  self->n_functions = callgraph->document->functions->len;
  self->bottom_up = (flags & SP_CALL_TREE_FLAGS_BOTTOM_UP) != 0;
  self->processes =
      (flags & SP_CALL_TREE_FLAGS_PROCESSES) != 0 && (self->bottom_up || function == SP_NO_ID);
  self->root.item.function = function;
  self->root.item.process = SP_NO_ID;
  return self;
}

/**
 * sp_call_tree_new:
 * @callgraph: a callgraph
 * @flags: which tree to make
 * @function: the root, or %SP_NO_ID for the whole tree. The tree shows what the outermost call of
 *   the function calls or, bottom-up, what calls its innermost one
 * @cancellable: (nullable): a cancellable
 * @error: set if it was cancelled
 *
 * Returns: (transfer full): the tree, or %NULL
 */
SpCallTree *
sp_call_tree_new (SpCallgraph *callgraph,
                  SpCallTreeFlags flags,
                  guint32 function,
                  GCancellable *cancellable,
                  GError **error)
{
  g_autoptr (SpCallTree) self = NULL;

  g_return_val_if_fail (SP_IS_CALLGRAPH (callgraph), NULL);
  g_return_val_if_fail (function == SP_NO_ID || function < callgraph->document->functions->len,
                        NULL);

  self = create (callgraph, flags, function);
  return compute (self, cancellable, NULL, NULL, error);
}

/**
 * sp_call_tree_new_async:
 * @callgraph: a callgraph
 * @flags: which tree to make
 * @function: the root, or %SP_NO_ID for the whole tree
 * @cancellable: (nullable): a cancellable
 * @callback: calls sp_call_tree_new_finish()
 * @user_data: for @callback
 *
 * Runs sp_call_tree_new() on another thread.
 */
void
sp_call_tree_new_async (SpCallgraph *callgraph,
                        SpCallTreeFlags flags,
                        guint32 function,
                        GCancellable *cancellable,
                        GAsyncReadyCallback callback,
                        gpointer user_data)
{
  g_return_if_fail (SP_IS_CALLGRAPH (callgraph));
  g_return_if_fail (function == SP_NO_ID || function < callgraph->document->functions->len);

  sp_job_start (compute, create (callgraph, flags, function), g_object_unref, cancellable, NULL,
                NULL, NULL, callback, user_data);
}

/**
 * sp_call_tree_new_finish:
 * @result: what the callback was given
 * @error: set if it was cancelled
 *
 * Returns: (transfer full): the tree, or %NULL
 */
SpCallTree *
sp_call_tree_new_finish (GAsyncResult *result, GError **error)
{
  return sp_job_finish (result, error);
}

/**
 * sp_call_tree_get_callgraph:
 * @self: a tree
 *
 * Returns: (transfer none): what it was made from
 */
SpCallgraph *
sp_call_tree_get_callgraph (SpCallTree *self)
{
  g_return_val_if_fail (SP_IS_CALL_TREE (self), NULL);

  return self->callgraph;
}

/**
 * sp_call_tree_get_root:
 * @self: a tree
 *
 * Returns: (transfer none): the root
 */
const SpCallNode *
sp_call_tree_get_root (SpCallTree *self)
{
  g_return_val_if_fail (SP_IS_CALL_TREE (self), NULL);

  return &self->root.item;
}

/**
 * sp_call_tree_get_n_children:
 * @self: a tree
 * @node: one of its nodes
 *
 * Returns: how many children @node has
 */
guint
sp_call_tree_get_n_children (SpCallTree *self, const SpCallNode *node)
{
  g_return_val_if_fail (SP_IS_CALL_TREE (self), 0);
  g_return_val_if_fail (node != NULL, 0);

  expand (self, (Node *) node);
  return ((const Node *) node)->n_children;
}

/**
 * sp_call_tree_get_child:
 * @self: a tree
 * @node: one of its nodes
 * @position: children come heaviest first, and by name where they weigh the same
 *
 * Returns: (transfer none): the child
 */
const SpCallNode *
sp_call_tree_get_child (SpCallTree *self, const SpCallNode *node, guint position)
{
  guint n_children = sp_call_tree_get_n_children (self, node);

  g_return_val_if_fail (position < n_children, NULL);

  return &((const Node *) node)->children[position].item;
}

/**
 * sp_call_tree_get_name:
 * @self: a tree
 * @node: one of its nodes
 *
 * Returns: the name of its function or process, or `all`
 */
const char *
sp_call_tree_get_name (SpCallTree *self, const SpCallNode *node)
{
  g_return_val_if_fail (SP_IS_CALL_TREE (self), NULL);
  g_return_val_if_fail (node != NULL, NULL);

  return get_name (self, node);
}
