/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "analysis/sp-callgraph.h"

G_BEGIN_DECLS

/**
 * SP_DIFF_CONFIDENCE:
 *
 * The probability that the confidence intervals of all self shares contain their true values at the
 * same time. The same goes for the intervals of all total shares.
 */
#define SP_DIFF_CONFIDENCE 0.99

/**
 * SpDiffSide:
 * @SP_DIFF_SIDE_BEFORE: the baseline
 * @SP_DIFF_SIDE_AFTER: the profile that is compared with it
 */
typedef enum
{
  SP_DIFF_SIDE_BEFORE,
  SP_DIFF_SIDE_AFTER,
} SpDiffSide;

/**
 * SpNormalization:
 * @SP_NORMALIZATION_TOTAL: shares of each profile's own total
 * @SP_NORMALIZATION_TIME: cost per second of recording, as a share of the baseline's
 * @SP_NORMALIZATION_NONE: absolute cost, as a share of the baseline's total
 *
 * How two profiles are brought to one scale. Different sampling rates are allowed for.
 */
typedef enum
{
  SP_NORMALIZATION_TOTAL,
  SP_NORMALIZATION_TIME,
  SP_NORMALIZATION_NONE,
} SpNormalization;

/**
 * SpDiffChange:
 * @before_weight: the weight in the baseline
 * @after_weight: the weight in the other profile
 * @before: @before_weight as a share, where 1 is the whole baseline
 * @after: @after_weight as a share
 * @delta: @after - @before; 0.01 is one percentage point
 * @low: the lower end of the confidence interval of @delta
 * @high: its upper end
 * @significant: whether the interval excludes 0, so that sampling noise does not explain @delta
 */
typedef struct
{
  gint64 before_weight;
  gint64 after_weight;
  double before;
  double after;
  double delta;
  double low;
  double high;
  gboolean significant;
} SpDiffChange;

/**
 * SpDiffEntry:
 * @name: the function's name, without what changes from build to build
 * @module: the name of its module, in the later profile if it is there; may be empty
 * @before_function: its heaviest function in the baseline's document, or %SP_NO_ID
 * @after_function: the same in the other document
 * @self: how the cost of the stacks that end in it changed
 * @total: how the cost of the stacks that hold it changed
 *
 * A function that has weight in either profile. It stands for all functions that cannot be told
 * apart across builds, such as a function and the compiler's clones of it. The comparison owns it.
 * Later versions may add fields at the end.
 */
typedef struct
{
  const char *name;
  const char *module;
  guint32 before_function;
  guint32 after_function;
  SpDiffChange self;
  SpDiffChange total;
} SpDiffEntry;

#define SP_TYPE_DIFF (sp_diff_get_type ())

/**
 * SpDiff:
 *
 * A comparison of two profiles, function by function, that tells changes from sampling noise. It
 * never changes, so any thread may read it.
 */
SP_EXPORT
G_DECLARE_FINAL_TYPE (SpDiff, sp_diff, SP, DIFF, GObject)

/**
 * sp_diff_new:
 * @before: the baseline
 * @after: the profile to compare with it, normally under the same query
 * @normalization: how to bring them to one scale
 * @cancellable: (nullable): a #GCancellable
 * @error: why they cannot be compared: one is empty, they measure different things, or times are
 *   needed and missing
 *
 * Returns: (transfer full): the comparison, or %NULL
 */
SP_EXPORT SpDiff *sp_diff_new (SpCallgraph *before,
                               SpCallgraph *after,
                               SpNormalization normalization,
                               GCancellable *cancellable,
                               GError **error);

/**
 * sp_diff_new_async:
 * @before: the baseline
 * @after: the profile to compare with it
 * @normalization: how to bring them to one scale
 * @cancellable: (nullable): a #GCancellable
 * @progress: (nullable) (scope notified) (closure progress_data) (destroy progress_destroy): told
 *   how far the work is; never after @callback
 * @progress_data: data for @progress
 * @progress_destroy: (nullable): frees @progress_data
 * @callback: called when the work is over
 * @user_data: data for @callback
 *
 * Runs sp_diff_new() on another thread.
 */
SP_EXPORT void sp_diff_new_async (SpCallgraph *before,
                                  SpCallgraph *after,
                                  SpNormalization normalization,
                                  GCancellable *cancellable,
                                  SpProgressFunc progress,
                                  gpointer progress_data,
                                  GDestroyNotify progress_destroy,
                                  GAsyncReadyCallback callback,
                                  gpointer user_data);

/**
 * sp_diff_new_finish:
 * @result: what the callback was given
 * @error: why the profiles cannot be compared
 *
 * Returns: (transfer full): the comparison, or %NULL
 */
SP_EXPORT SpDiff *sp_diff_new_finish (GAsyncResult *result, GError **error);

/**
 * sp_diff_get_callgraph:
 * @self: a comparison
 * @side: which profile
 *
 * Returns: (transfer none): the callgraph of @side
 */
SP_EXPORT SpCallgraph *sp_diff_get_callgraph (SpDiff *self, SpDiffSide side);

/**
 * sp_diff_get_normalization:
 * @self: a comparison
 *
 * Returns: how the profiles were brought to one scale
 */
SP_EXPORT SpNormalization sp_diff_get_normalization (SpDiff *self);

/**
 * sp_diff_get_scale:
 * @self: a comparison
 * @side: which profile
 *
 * Returns: the factor that turns a weight of @side into a share
 */
SP_EXPORT double sp_diff_get_scale (SpDiff *self, SpDiffSide side);

/**
 * sp_diff_get_n_entries:
 * @self: a comparison
 *
 * Returns: how many functions were compared
 */
SP_EXPORT guint sp_diff_get_n_entries (SpDiff *self);

/**
 * sp_diff_get_entry:
 * @self: a comparison
 * @position: below sp_diff_get_n_entries()
 *
 * Significant changes of self come first, then those of total alone, then the rest; within each,
 * the largest change comes first.
 *
 * Returns: (transfer none): an entry
 */
SP_EXPORT const SpDiffEntry *sp_diff_get_entry (SpDiff *self, guint position);

/**
 * sp_diff_lookup:
 * @self: a comparison
 * @side: which profile
 * @function: a function of that profile's document
 *
 * Two functions match if they have the same entry.
 *
 * Returns: (transfer none) (nullable): its entry, or %NULL if it has no weight on @side
 */
SP_EXPORT const SpDiffEntry *sp_diff_lookup (SpDiff *self, SpDiffSide side, guint32 function);

G_END_DECLS
