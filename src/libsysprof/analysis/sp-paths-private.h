/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "analysis/sp-query-private.h"

/* A stack of functions. Paths are numbered depth first, so those that begin with a path are the
 * ones from its own id up to its @end.
 */
typedef struct
{
  guint32 caller; /* or SP_NO_ID */
  guint32 function;
  guint32 end;
} SpPath;

/* A document's stacks as a query transforms them: made of functions, without the hidden frames, and
 * with recursion collapsed. This does not depend on which rows pass the filters. Queries that
 * differ only in that share one SpPaths, and then cost only a few passes over arrays.
 */
typedef struct
{
  SpPath *paths;
  guint32 n_paths;
  guint32 *of_stack; /* the path of each of the document's stacks */

  guint32 *frame_functions; /* the function of each frame, or SP_NO_ID if it is left out */
  gboolean collapse_recursion;
} SpPaths;

/* Returns a reference. */
SpPaths *sp_paths_get (SpDocument *document,
                       const SpQuery *query,
                       GCancellable *cancellable,
                       GError **error);
void sp_paths_unref (SpPaths *self);

/* Sets @frames to those that make up the path of @stack, the outermost first. */
void
sp_paths_read_frames (const SpPaths *self, SpDocument *document, guint32 stack, GArray *frames);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpPaths, sp_paths_unref)
