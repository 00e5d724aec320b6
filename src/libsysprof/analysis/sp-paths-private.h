/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "analysis/sp-query-private.h"
#include "document/sp-stack-table-private.h"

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

  /* The function of each frame, or SP_NO_ID if it is left out. The second table is for a frame that
   * is the outermost of its stack.
   */
  guint32 *frame_functions;
  guint32 *outermost_functions;
  guint32 empty_frame; /* stands for a stack whose every frame is left out */
  gboolean collapse_recursion;
} SpPaths;

/* The function of the innermost frame of @stack, or SP_NO_ID if that frame is left out. */
static inline guint32
sp_paths_function_of (const SpPaths *self, const SpStack *stack)
{
  return (stack->caller != SP_ID_NONE ? self->frame_functions
                                      : self->outermost_functions)[stack->item];
}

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
