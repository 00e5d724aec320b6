/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/sp-format-private.h"
#include "core/sp-waiting-private.h"
#include "graphs/sp-tree-paths-private.h"

static guint32
find_focus (SpCallgraph *callgraph)
{
  const SpQuery *query = sp_callgraph_get_query (callgraph);
  SpDocument *document = sp_callgraph_get_document (callgraph);
  const char *name = NULL;
  const SpCost *costs;
  guint n_costs;

  for (guint i = 0; i < sp_query_get_n_filters (query); i++)
    if (sp_query_get_filter_kind (query, i) == SP_FILTER_KIND_FOCUS)
      name = sp_query_get_filter_text (query, i);

  /* Only a function that is in every stack can be the root without weight going missing. */
  costs = sp_callgraph_get_costs (callgraph, SP_COST_KIND_FUNCTION, &n_costs);
  for (guint i = 0; i < n_costs && name != NULL; i++)
    if (costs[i].total == sp_callgraph_get_total (callgraph) &&
        g_str_equal (name, sp_document_get_function (document, costs[i].id)->name))
      return costs[i].id;

  return SP_NO_ID;
}

static gboolean
has_several_programs (SpCallgraph *callgraph)
{
  SpDocument *document = sp_callgraph_get_document (callgraph);
  guint n_costs;
  const SpCost *costs = sp_callgraph_get_costs (callgraph, SP_COST_KIND_PROCESS, &n_costs);

  for (guint i = 1; i < n_costs; i++)
    if (!g_str_equal (sp_document_get_process (document, costs[i].id)->name,
                      sp_document_get_process (document, costs[0].id)->name))
      return TRUE;

  return FALSE;
}

/* The tree of @callgraph, with the root and the process nodes that suit @model. */
static SpCallTree *
build_like (SpCallgraph *model,
            SpCallgraph *callgraph,
            gboolean bottom_up,
            GCancellable *cancellable)
{
  SpCallTreeFlags flags = bottom_up ? SP_CALL_TREE_FLAGS_BOTTOM_UP : SP_CALL_TREE_FLAGS_NONE;
  guint32 focus = find_focus (model);

  if ((focus == SP_NO_ID || bottom_up) && has_several_programs (model))
    flags |= SP_CALL_TREE_FLAGS_PROCESSES;

  return sp_call_tree_new (callgraph, flags, focus, cancellable, NULL);
}

SpCallTree *
sp_tree_build (SpCallgraph *callgraph, gboolean bottom_up, GCancellable *cancellable)
{
  return build_like (callgraph, callgraph, bottom_up, cancellable);
}

SpCallTree *
sp_tree_build_busy (SpCallgraph *callgraph, gboolean bottom_up, GCancellable *cancellable)
{
  SpDocument *document = sp_callgraph_get_document (callgraph);
  g_autoptr (SpQuery) query =
      sp_query_copy_without_idle (sp_callgraph_get_query (callgraph), document);
  g_autoptr (SpCallgraph) busy =
      query != NULL ? sp_callgraph_new (document, query, cancellable, NULL) : NULL;

  return busy != NULL ? build_like (callgraph, busy, bottom_up, cancellable) : NULL;
}

SpDocument *
sp_tree_get_document (SpCallTree *tree)
{
  return sp_callgraph_get_document (sp_call_tree_get_callgraph (tree));
}

char *
sp_tree_format_node (SpCallTree *tree, const SpCallNode *node)
{
  if (node->function != SP_NO_ID)
    return sp_ui_format_function (sp_tree_get_document (tree), node->function);
  if (node->process != SP_NO_ID)
    return sp_ui_format_line (sp_call_tree_get_name (tree, node), 80);

  /* Translators: the root of a flame graph, which stands for all that passes the filters */
  return g_strdup (_("All"));
}

char *
sp_tree_format_stack (SpCallTree *tree, const SpCallNode *node, gboolean bottom_up)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new ();
  GString *text = g_string_new (NULL);

  for (; node != NULL; node = node->parent)
    if (node->function != SP_NO_ID)
      g_ptr_array_add (names, (gpointer) sp_call_tree_get_name (tree, node));

  for (guint i = 0; i < names->len; i++)
    g_string_append_printf (text, "%s\n",
                            (char *) names->pdata[bottom_up ? names->len - 1 - i : i]);

  return g_string_free (text, FALSE);
}

guint64
sp_tree_get_node_key (SpCallTree *tree, const SpCallNode *node)
{
  if (node->process != SP_NO_ID)
    return G_GUINT64_CONSTANT (1) << 32 | g_str_hash (sp_call_tree_get_name (tree, node));

  return node->function;
}

GArray *
sp_tree_get_path (SpCallTree *tree, const SpCallNode *node)
{
  GArray *path = g_array_new (FALSE, FALSE, sizeof (guint64));

  g_array_set_size (path, node->depth + 1);
  for (; node != NULL; node = node->parent)
    g_array_index (path, guint64, node->depth) = sp_tree_get_node_key (tree, node);

  return path;
}

static const SpCallNode *
find_child (SpCallTree *tree, const SpCallNode *node, guint64 key)
{
  guint n_children = sp_call_tree_get_n_children (tree, node);

  for (guint i = 0; i < n_children; i++)
    {
      const SpCallNode *child = sp_call_tree_get_child (tree, node, i);

      if (sp_tree_get_node_key (tree, child) == key)
        return child;
    }

  return NULL;
}

const SpCallNode *
sp_tree_follow_path (SpCallTree *tree, GArray *path)
{
  const SpCallNode *node = sp_call_tree_get_root (tree);

  if (path == NULL || g_array_index (path, guint64, 0) != sp_tree_get_node_key (tree, node))
    return node;

  for (guint i = 1; i < path->len; i++)
    {
      const SpCallNode *child = find_child (tree, node, g_array_index (path, guint64, i));

      if (child == NULL)
        break;
      node = child;
    }

  return node;
}
