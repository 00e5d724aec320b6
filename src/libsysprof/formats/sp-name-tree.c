/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "base/sp-id-map-private.h"
#include "formats/sp-format-private.h"
#include "formats/sp-name-tree-private.h"

/* The root is nobody's child or sibling, so 0 also stands for none. */
typedef struct
{
  guint32 parent;
  guint32 label;
  guint32 first_child;
  guint32 next_sibling;
  gint64 self[SP_NAME_TREE_SIDES];
} Branch;

typedef struct
{
  SpNameTree *tree;
  SpDiff *diff;
  SpNameFunc name_func;
  GCancellable *cancellable;
  GHashTable *label_ids;
  GArray *branches;
  SpIdMap children;
  SpNameRowFunc row_func;
  gpointer row_data;

  /* For the callgraph being added. Labels are 0 until they are needed. */
  SpCallgraph *callgraph;
  SpDocument *document;
  guint position; /* its side, or its place among the callgraphs */
  SpIdMap ends;   /* a stack and a process → their branch, if there is a @row_func */
  guint32 *function_labels;
  guint32 *process_labels;
  GArray *frames;
  GArray *last_path; /* by depth: the branch of the latest stack that reached that depth */
} Builder;

#define BRANCH(self, id) (&g_array_index ((self)->branches, Branch, id))

/* The strings of @label are copied. */
static guint32
intern_label (Builder *self, SpNameLabel label)
{
  g_autofree char *name = NULL;
  g_autofree char *key = NULL;
  guint32 id;

  if (self->name_func != NULL)
    name = self->name_func (label.name, label.kind);

  if (name != NULL)
    key = g_strdup (name);
  else if (label.entry != NULL)
    key = g_strdup_printf ("%p", label.entry);
  else
    key = g_strconcat (label.name, label.is_process ? "\xfe" : "\xff", label.module, NULL);

  id = GPOINTER_TO_UINT (g_hash_table_lookup (self->label_ids, key));
  if (id == 0)
    {
      id = self->tree->labels->len;
      label.name = g_string_chunk_insert (self->tree->strings, name != NULL ? name : label.name);
      label.module = g_string_chunk_insert_const (self->tree->strings, label.module);
      g_array_append_val (self->tree->labels, label);
      g_hash_table_insert (self->label_ids, g_steal_pointer (&key), GUINT_TO_POINTER (id));
    }

  return id;
}

static guint32
label_function (Builder *self, guint32 id)
{
  const SpDocumentFunction *function = sp_document_get_function (self->document, id);
  const SpDiffEntry *entry =
      self->diff != NULL ? sp_diff_lookup_in (self->diff, self->callgraph, id) : NULL;
  const char *module = sp_document_get_module (self->document, function->module)->name;

  return intern_label (self, (SpNameLabel){
                                 .name = entry != NULL ? entry->name : function->name,
                                 .module = entry != NULL ? entry->module : module,
                                 .kind = function->kind,
                                 .entry = entry,
                             });
}

static guint32
descend (Builder *self, guint32 parent, guint32 label)
{
  guint64 key = (guint64) parent << 32 | label;
  guint32 id = sp_id_map_lookup (&self->children, key);

  if (id == SP_ID_NONE)
    {
      id = self->branches->len;
      g_array_append_vals (self->branches, &(Branch){ .parent = parent, .label = label }, 1);
      sp_id_map_insert (&self->children, key, id);
    }

  return id;
}

static guint32
descend_to_process (Builder *self, guint32 process)
{
  const SpDocumentProcess *item = sp_document_get_process (self->document, process);
  const char *name = self->row_func != NULL ? item->name : item->title;
  guint32 *label = &self->process_labels[process];

  if (self->diff != NULL || g_str_equal (name, SP_NO_PROCESS_NAME))
    return 0;

  if (*label == 0)
    *label = intern_label (self, (SpNameLabel){ name, "", .is_process = TRUE });

  return descend (self, 0, *label);
}

static guint32
descend_to_end (Builder *self, guint32 process, guint32 stack)
{
  guint32 branch = descend_to_process (self, process);

  sp_callgraph_read_stack (self->callgraph, stack, self->frames);

  if (self->last_path->len < self->frames->len)
    g_array_set_size (self->last_path, self->frames->len);

  for (guint i = 0; i < self->frames->len; i++)
    {
      guint32 id = sp_document_get_frame (self->document, g_array_index (self->frames, guint32, i))
                       ->function;
      guint32 *last = &g_array_index (self->last_path, guint32, i);

      if (self->function_labels[id] == 0)
        self->function_labels[id] = label_function (self, id);

      /* Consecutive stacks usually begin alike, so try the previous stack's branch first. */
      if (BRANCH (self, *last)->parent != branch ||
          BRANCH (self, *last)->label != self->function_labels[id])
        *last = descend (self, branch, self->function_labels[id]);
      branch = *last;
    }

  return branch;
}

static gboolean
add_stack (const SpWeightedStack *item, gpointer user_data)
{
  Builder *self = user_data;
  guint32 branch = descend_to_end (
      self, sp_document_get_thread (self->document, item->thread)->process, item->stack);

  BRANCH (self, branch)->self[self->position] += item->weight;
  return !g_cancellable_is_cancelled (self->cancellable);
}

static gboolean
add_row (const SpWeightedStack *row, gpointer user_data)
{
  Builder *self = user_data;
  guint32 process = sp_document_get_thread (self->document, row->thread)->process;
  guint64 key = (guint64) row->stack << 32 | process;
  guint32 branch = sp_id_map_lookup (&self->ends, key);

  if (branch == SP_ID_NONE)
    sp_id_map_insert (&self->ends, key, branch = descend_to_end (self, process, row->stack));

  self->row_func (self->position, row, branch, self->row_data);
  return !g_cancellable_is_cancelled (self->cancellable);
}

static void
add_callgraph (Builder *self, SpCallgraph *callgraph, guint position)
{
  SpDocument *document = sp_callgraph_get_document (callgraph);
  g_autofree guint32 *function_labels =
      self->row_func == NULL ? g_new0 (guint32, sp_document_get_n_functions (document)) : NULL;
  g_autofree guint32 *process_labels = g_new0 (guint32, sp_document_get_n_processes (document));

  self->callgraph = callgraph;
  self->document = document;
  self->position = position;
  self->function_labels = function_labels ?: self->tree->function_labels;
  self->process_labels = process_labels;
  if (self->row_func != NULL)
    sp_callgraph_foreach_stack (callgraph, SP_GROUPING_ROW, add_row, self);
  else
    sp_callgraph_foreach_stack (callgraph, SP_GROUPING_PROCESS_TITLE, add_stack, self);
  sp_id_map_clear (&self->ends);
}

static int
compare_labels (gconstpointer a, gconstpointer b, gpointer tree)
{
  const SpNameLabel *left = sp_name_tree_get_label (tree, *(const guint32 *) a);
  const SpNameLabel *right = sp_name_tree_get_label (tree, *(const guint32 *) b);
  int order = strcmp (left->name, right->name);

  return order != 0 ? order : strcmp (left->module, right->module);
}

/* Puts each branch's children in order of name. Only the labels are sorted, since they are few.
 * Then, from the last label to the first, each branch with that label is put at the front of its
 * parent's list.
 */
static void
link_children_by_name (Builder *self)
{
  guint n_labels = self->tree->labels->len;
  g_autoptr (GArray) order = g_array_sized_new (FALSE, FALSE, sizeof (guint32), n_labels);
  g_autofree guint32 *with_label = g_new0 (guint32, n_labels);

  for (guint32 id = 1; id < self->branches->len; id++)
    {
      Branch *branch = BRANCH (self, id);

      branch->next_sibling = with_label[branch->label];
      with_label[branch->label] = id;
    }

  for (guint32 label = 0; label < n_labels; label++)
    g_array_append_val (order, label);
  g_array_sort_with_data (order, compare_labels, self->tree);

  for (guint i = n_labels; i > 0; i--)
    for (guint32 id = with_label[g_array_index (order, guint32, i - 1)], next; id != 0; id = next)
      {
        Branch *branch = BRANCH (self, id);

        next = branch->next_sibling;
        branch->next_sibling = BRANCH (self, branch->parent)->first_child;
        BRANCH (self, branch->parent)->first_child = id;
      }
}

static void
flatten (Builder *self)
{
  g_autoptr (GArray) path = g_array_new (FALSE, FALSE, sizeof (guint32));
  SpNameNode *nodes;
  guint32 id = 0;

  g_array_set_size (self->tree->nodes, self->branches->len);
  nodes = (SpNameNode *) self->tree->nodes->data;

  for (guint32 index = 0; index < self->branches->len; index++)
    {
      const Branch *branch = BRANCH (self, id);

      nodes[index] = (SpNameNode){ .label = branch->label, .depth = path->len };
      for (guint side = 0; side < SP_NAME_TREE_SIDES; side++)
        nodes[index].total[side] = nodes[index].self[side] = branch->self[side];

      if (self->tree->places != NULL)
        self->tree->places[id] = index;
      g_array_append_val (path, index);

      /* Go back up from finished nodes, adding the weight of each to its parent. */
      for (id = branch->first_child; id == 0 && path->len > 1;
           branch = BRANCH (self, branch->parent))
        {
          const guint32 *last = &g_array_index (path, guint32, path->len - 1);

          for (guint side = 0; side < SP_NAME_TREE_SIDES; side++)
            nodes[last[-1]].total[side] += nodes[last[0]].total[side];

          g_array_set_size (path, path->len - 1);
          id = branch->next_sibling;
        }
    }
}

static void
begin (Builder *self)
{
  self->label_ids = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  self->branches = g_array_set_size (g_array_new (FALSE, TRUE, sizeof (Branch)), 1);
  self->frames = g_array_new (FALSE, FALSE, sizeof (guint32));
  self->last_path = g_array_new (FALSE, TRUE, sizeof (guint32));

  self->tree = g_new0 (SpNameTree, 1);
  self->tree->strings = g_string_chunk_new (64 * 1024);
  self->tree->nodes = g_array_new (FALSE, FALSE, sizeof (SpNameNode));
  self->tree->labels = g_array_new (FALSE, FALSE, sizeof (SpNameLabel));
  g_array_append_vals (self->tree->labels, &(SpNameLabel){ "all", "" }, 1);
}

static SpNameTree *
finish (Builder *self)
{
  sp_id_map_clear (&self->children);
  link_children_by_name (self);
  flatten (self);

  g_hash_table_unref (self->label_ids);
  g_array_unref (self->branches);
  g_array_unref (self->frames);
  g_array_unref (self->last_path);
  return self->tree;
}

SpNameTree *
sp_name_tree_new (SpCallgraph *callgraph, SpNameFunc name_func, GCancellable *cancellable)
{
  Builder builder = { .name_func = name_func, .cancellable = cancellable };

  begin (&builder);
  add_callgraph (&builder, callgraph, 0);
  return finish (&builder);
}

SpNameTree *
sp_name_tree_new_for_diff (SpDiff *diff, GCancellable *cancellable)
{
  Builder builder = { .diff = diff, .cancellable = cancellable };

  begin (&builder);
  for (guint side = 0; side < SP_NAME_TREE_SIDES; side++)
    {
      g_autoptr (GPtrArray) callgraphs = sp_diff_list_callgraphs (diff, side);

      for (guint i = 0; i < callgraphs->len; i++)
        add_callgraph (&builder, callgraphs->pdata[i], side);
    }

  return finish (&builder);
}

SpNameTree *
sp_name_tree_new_for_rows (GPtrArray *callgraphs,
                           SpNameRowFunc func,
                           gpointer user_data,
                           GCancellable *cancellable)
{
  Builder builder = { .row_func = func, .row_data = user_data, .cancellable = cancellable };

  begin (&builder);
  builder.tree->function_labels = g_new0 (
      guint32, sp_document_get_n_functions (sp_callgraph_get_document (callgraphs->pdata[0])));
  for (guint i = 0; i < callgraphs->len; i++)
    add_callgraph (&builder, callgraphs->pdata[i], i);

  builder.tree->places = g_new (guint32, builder.branches->len);
  return finish (&builder);
}

void
sp_name_tree_free (SpNameTree *self)
{
  g_string_chunk_free (self->strings);
  g_array_unref (self->labels);
  g_array_unref (self->nodes);
  g_free (self->function_labels);
  g_free (self->places);
  g_free (self);
}
