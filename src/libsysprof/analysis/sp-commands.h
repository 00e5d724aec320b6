/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "analysis/sp-callgraph.h"

G_BEGIN_DECLS

/**
 * SpCommand:
 * @process: its process
 * @parent: the index of the command that started it, or %SP_NO_ID
 * @depth: how many commands are above it
 * @n_descendants: how many commands are below it; they follow it in the list
 * @start: when it was forked, or when it replaced its parent by exec
 * @end: when it ended, or when the last program that replaced it by exec did
 * @self: the weight of its process
 * @total: that, and the weight of its descendants
 * @chain_time: the nanoseconds of the chain during which it was the innermost command on it
 * @is_on_chain: whether it is on the chain of commands that decided the length of the run
 * @is_fork: whether it is a copy of its parent that ran no other program, such as a subshell
 *
 * A run of one program. The copy of the parent that exists between fork and exec is part of it.
 */
typedef struct
{
  guint32 process;
  guint32 parent;
  guint32 depth;
  guint32 n_descendants;
  gint64 start;
  gint64 end;
  gint64 self;
  gint64 total;
  gint64 chain_time;
  gboolean is_on_chain;
  gboolean is_fork;
} SpCommand;

/* The process tree: each SpCommand before those that it started, and siblings in order of start. */
SP_EXPORT GArray *sp_callgraph_list_commands (SpCallgraph *self);

G_END_DECLS
