/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "commands/sp-cli-report.h"

/* A node whose children are being visited. Stacks can be too deep to recurse over. */
typedef struct
{
  const SpCallNode *node;
  guint next;
  guint n_shown;
  gsize indent; /* the length in bytes of the tree lines that precede its children */
} Level;

typedef struct
{
  const SpCliReport *report;
  SpCallTree *tree;
  SpCliTable *table;
  gboolean bottom_up;
  guint first_depth;
  gboolean pruned;
  gboolean cut;
} Walk;

static guint
count_shown_children (Walk *self, const SpCallNode *node)
{
  double least = self->report->min_share * (double) sp_call_tree_get_root (self->tree)->total;
  guint n_children = sp_call_tree_get_n_children (self->tree, node);
  guint n_shown = 0;

  while (n_shown < n_children &&
         (double) sp_call_tree_get_child (self->tree, node, n_shown)->total >= least)
    n_shown++;

  if (n_shown > 0 && node->depth + 1 - self->first_depth >= self->report->max_depth)
    {
      self->cut = TRUE;
      return 0;
    }

  self->pruned |= n_shown < n_children;
  return n_shown;
}

static void
show_node (Walk *self, const SpCallNode *node, const char *branches)
{
  const SpCliReport *report = self->report;
  gboolean is_function = node->function != SP_NO_ID;
  const char *module =
      is_function ? sp_cli_get_module_name (report->document, node->function) : NULL;
  const char *name = sp_call_tree_get_name (self->tree, node);
  double whole = (double) sp_callgraph_get_total (report->callgraph);

  if (report->json != NULL)
    {
      sp_cli_json_begin_object (report->json, NULL);
      sp_cli_json_integer (report->json, "depth", node->depth - self->first_depth);
      sp_cli_json_string (report->json, "name", name);
      sp_cli_json_string (report->json, "module", module);
      sp_cli_json_integer (report->json, "self", node->self);
      sp_cli_json_integer (report->json, "total", node->total);
      if (is_function && sp_callgraph_get_metric (report->callgraph)->calls != NULL)
        sp_cli_json_integer (report->json, "calls", node->calls);
      sp_cli_json_end (report->json);
      return;
    }

  sp_cli_table_add (self->table, SP_CLI_STYLE_PLAIN,
                    sp_cli_percent ((double) node->total, whole).text);
  sp_cli_table_add (
      self->table, SP_CLI_STYLE_PLAIN,
      node->self > 0 && !self->bottom_up ? sp_cli_percent ((double) node->self, whole).text : "");
  sp_cli_table_add (self->table, SP_CLI_STYLE_PLAIN,
                    is_function ? sp_cli_calls (report->callgraph, node->calls).text : "");
  sp_cli_table_add (self->table, SP_CLI_STYLE_DIM, is_function ? module : "");
  sp_cli_table_add_name (self->table,
                         node->depth == self->first_depth ? SP_CLI_STYLE_BOLD : SP_CLI_STYLE_PLAIN,
                         branches, name);
}

/* An only child is not indented, because real stacks are so deep that they would run off any
 * terminal.
 */
static void
walk_from (Walk *self, const SpCallNode *top)
{
  g_autoptr (GArray) levels = g_array_new (FALSE, FALSE, sizeof (Level));
  g_autoptr (GString) branches = g_string_new (NULL);
  Level first = { .node = top, .n_shown = count_shown_children (self, top) };

  show_node (self, top, "");
  g_array_append_val (levels, first);

  while (levels->len > 0)
    {
      Level *level = &g_array_index (levels, Level, levels->len - 1);
      gboolean is_last = level->next + 1 == level->n_shown;
      Level child = { 0 };

      if (level->next == level->n_shown)
        {
          g_array_set_size (levels, levels->len - 1);
          continue;
        }

      child.node = sp_call_tree_get_child (self->tree, level->node, level->next++);
      g_string_truncate (branches, level->indent);
      g_string_append (branches, level->n_shown == 1 ? "↳ " : is_last ? "└ " : "├ ");
      show_node (self, child.node, branches->str);

      g_string_truncate (branches, level->indent);
      g_string_append (branches, level->n_shown == 1 ? "" : is_last ? "  " : "│ ");
      child.indent = branches->len;
      child.n_shown = count_shown_children (self, child.node);
      g_array_append_val (levels, child);
    }
}

gboolean
sp_cli_report_tree (const SpCliReport *self, gboolean bottom_up, guint32 root, GError **error)
{
  SpCallTreeFlags flags = bottom_up          ? SP_CALL_TREE_FLAGS_BOTTOM_UP
                          : root == SP_NO_ID ? SP_CALL_TREE_FLAGS_PROCESSES
                                             : SP_CALL_TREE_FLAGS_NONE;
  g_autoptr (SpCallTree) tree = sp_call_tree_new (self->callgraph, flags, root, NULL, error);
  g_autoptr (SpCliTable) table = sp_cli_table_new (self->full_names);
  Walk walk = { self, tree, table, bottom_up, root == SP_NO_ID ? 1 : 0 };
  const SpCallNode *top;

  if (tree == NULL)
    return FALSE;

  sp_cli_table_add_number_column (table, bottom_up ? "Share" : "Total");
  sp_cli_table_add_number_column (table, "Self");
  sp_cli_table_add_number_column (table, "Calls");
  sp_cli_table_add_text_column (table, "Module");
  sp_cli_table_add_text_column (table, bottom_up ? "Function, then its callers" : "Function");
  if (self->json != NULL)
    sp_cli_json_begin_array (self->json, "tree");

  top = sp_call_tree_get_root (tree);
  if (root != SP_NO_ID)
    walk_from (&walk, top);
  else
    for (guint i = 0, n = count_shown_children (&walk, top); i < n; i++)
      walk_from (&walk, sp_call_tree_get_child (tree, top, i));

  if (self->json != NULL)
    {
      sp_cli_json_end (self->json);
      return TRUE;
    }

  sp_cli_table_print (table, stdout);
  if (walk.pruned)
    printf ("… and branches under %g%%; --min-percent 0 shows all\n", 100 * self->min_share);
  if (walk.cut)
    printf ("… and levels beyond %u; --depth 0 shows all\n", self->max_depth);
  return TRUE;
}
