/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "analysis/diff/sp-diff.h"

/* The stacks of one or two callgraphs, merged by the names of their frames. Unlike an SpCallTree,
 * it can cover two documents, it is built all at once, and children are sorted by name, so that two
 * exports of one program line up.
 */

#define SP_NAME_TREE_SIDES 2

typedef struct
{
  const char *name;
  const char *module;
  SpCodeKind kind;
  gboolean is_process;
  const SpDiffEntry *entry; /* for the functions of a comparison */
} SpNameLabel;

typedef struct
{
  guint32 label;
  guint32 depth;
  gint64 self[SP_NAME_TREE_SIDES];
  gint64 total[SP_NAME_TREE_SIDES];
} SpNameNode;

typedef struct
{
  GArray *labels; /* SpNameLabel */
  GArray *nodes;  /* SpNameNode, each before its children. The first is the root, `all` */
  GStringChunk *strings;

  /* Only from sp_name_tree_new_for_rows(). */
  guint32 *function_labels; /* by function; 0 if it is in no stack */
  guint32 *places;          /* what an SpNameRowFunc was given → the index of the node */
} SpNameTree;

/* Gives a frame or a process its whole label; the result is freed. */
typedef char *(*SpNameFunc) (const char *name, SpCodeKind kind);

/* Stacks begin with their process, and weights are those of side 0. Without @name_func, labels are
 * equal if name and module are. A tree is incomplete if @cancellable was cancelled.
 */
SpNameTree *
sp_name_tree_new (SpCallgraph *callgraph, SpNameFunc name_func, GCancellable *cancellable);

/* Weights are indexed by SpDiffSide. Processes are left out, since two builds may differ in name.
 */
SpNameTree *sp_name_tree_new_for_diff (SpDiff *diff, GCancellable *cancellable);

/* Takes a row of the callgraph at @position, and the place in the tree where its stack ends. */
typedef void (*SpNameRowFunc) (guint position,
                               const SpWeightedStack *row,
                               guint32 place,
                               gpointer user_data);

/* The stacks of several @callgraphs of one document, without weights. They begin with the name of
 * their process.
 */
SpNameTree *sp_name_tree_new_for_rows (GPtrArray *callgraphs,
                                       SpNameRowFunc func,
                                       gpointer user_data,
                                       GCancellable *cancellable);

void sp_name_tree_free (SpNameTree *self);

static inline const SpNameNode *
sp_name_tree_get_node (const SpNameTree *self, guint index)
{
  return &g_array_index (self->nodes, SpNameNode, index);
}

static inline const SpNameLabel *
sp_name_tree_get_label (const SpNameTree *self, guint index)
{
  return &g_array_index (self->labels, SpNameLabel, index);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpNameTree, sp_name_tree_free)
