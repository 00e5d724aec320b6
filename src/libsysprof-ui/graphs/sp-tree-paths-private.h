/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <sysprof.h>

G_BEGIN_DECLS

/* Helpers for SpCallTree that the flame graph and the call tree page share. */

/* Builds the tree to show. Its root is the function last focused on, if there is one. It has a
 * level of processes if these do not all have the same name. Slow; returns NULL if cancelled.
 */
SpCallTree *sp_tree_build (SpCallgraph *callgraph, gboolean bottom_up, GCancellable *cancellable);

/* The same without the waits of idle threads, or NULL if there are none. */
SpCallTree *
sp_tree_build_busy (SpCallgraph *callgraph, gboolean bottom_up, GCancellable *cancellable);

SpDocument *sp_tree_get_document (SpCallTree *tree);

/* One line that names the node. */
char *sp_tree_format_node (SpCallTree *tree, const SpCallNode *node);

/* The full names from @node to the root, a line each, the innermost call first. */
char *sp_tree_format_stack (SpCallTree *tree, const SpCallNode *node, gboolean bottom_up);

/* A key that distinguishes a node from its siblings, and is the same in every tree of a document.
 */
guint64 sp_tree_get_node_key (SpCallTree *tree, const SpCallNode *node);

/* The keys (guint64) from the root to @node. */
GArray *sp_tree_get_path (SpCallTree *tree, const SpCallNode *node);

/* The node at @path, or else the deepest node of that path that exists. */
const SpCallNode *sp_tree_follow_path (SpCallTree *tree, GArray *path);

G_END_DECLS
