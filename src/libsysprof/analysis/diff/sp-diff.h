/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "analysis/sp-callgraph.h"

G_BEGIN_DECLS

/**
 * SP_DIFF_CONFIDENCE:
 *
 * The probability that all intervals of a comparison contain their true values at the same time.
 */
#define SP_DIFF_CONFIDENCE 0.99

/**
 * SP_DIFF_RUN_MARGIN:
 *
 * By what part of itself a cost is assumed to vary between runs, where there are too few runs to
 * measure that.
 */
#define SP_DIFF_RUN_MARGIN 0.1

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
 * @SP_NORMALIZATION_AUTO: absolute cost if all runs are of commands that ran to their end, or else
 *   cost per second if all have a length, or else shares
 *
 * How two profiles are brought to one scale. Different sampling rates are allowed for.
 */
typedef enum
{
  SP_NORMALIZATION_TOTAL,
  SP_NORMALIZATION_TIME,
  SP_NORMALIZATION_NONE,
  SP_NORMALIZATION_AUTO,
} SpNormalization;

/**
 * SpDiffChange:
 * @before_weight: the weight in all runs of the baseline
 * @after_weight: the weight in all runs of the other side
 * @before: the mean of the baseline's runs, as a share, where 1 is the whole baseline
 * @after: the mean of the other side's runs, as a share
 * @delta: @after - @before; 0.01 is one percentage point
 * @low: the lower end of the confidence interval of @delta
 * @high: its upper end
 * @significant: whether the interval excludes 0, so that noise does not explain @delta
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
 * @before_function: its heaviest function in the baseline's first document, or %SP_NO_ID
 * @after_function: the same in the other side's first document
 * @self: how the cost of the stacks that end in it changed
 * @total: how the cost of the stacks that hold it changed
 * @is_own: whether it is the user's own code
 * @moved: the share that came to it from other functions, or that went to them if negative
 * @net: the change that it is responsible for. That is @self, for the user's own code together with
 *   the other code that it calls, and with @moved taken out of the delta and its interval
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
  gboolean is_own;
  double moved;
  SpDiffChange net;
} SpDiffEntry;

/**
 * SpMoveKind:
 * @SP_MOVE_KIND_RENAMED: one function is gone, and another of about its cost stands in its place
 * @SP_MOVE_KIND_TO_CALLER: from a function to its caller, as when it is inlined
 * @SP_MOVE_KIND_TO_CALLEE: from a function to one that it calls
 */
typedef enum
{
  SP_MOVE_KIND_RENAMED,
  SP_MOVE_KIND_TO_CALLER,
  SP_MOVE_KIND_TO_CALLEE,
} SpMoveKind;

/**
 * SpDiffMove:
 * @from: the function that lost the cost
 * @to: the function that gained it
 * @amount: as a share; above 0
 * @kind: how the two are related
 *
 * Cost that only changed its place. Later versions may add fields at the end.
 */
typedef struct
{
  const SpDiffEntry *from;
  const SpDiffEntry *to;
  double amount;
  SpMoveKind kind;
} SpDiffMove;

/**
 * SpDiffSummary:
 * @total: how the whole cost changed. Under %SP_NORMALIZATION_TOTAL it is always 1
 * @unit: of @base. Samples of a clock are given as time
 * @base: what a share of 1 stands for, per run or per second; 0 under %SP_NORMALIZATION_TOTAL
 * @elapsed: how the commands' elapsed time changed, if @elapsed_base is not 0
 * @elapsed_base: the nanoseconds that a share of 1 stands for in @elapsed, or 0 unless the absolute
 *   costs of whole commands are compared
 * @n_before_runs: the runs of the baseline. A run that was given twice counts once
 * @n_after_runs: the runs of the other side
 * @variation_is_known: whether there are enough runs for the intervals to include their variation
 * @margin: otherwise, the part of each cost that is allowed for it
 * @is_exact: whether every event was counted, so that there is no sampling noise
 * @noise_is_estimated: whether some weights are not counts of samples, so that their sampling noise
 *   had to be estimated
 * @has_common_run: whether a run is on both sides
 * @allows_for_speed: whether the machine's speed varied so much that some change was found only by
 *   measuring it against the rest of the program
 *
 * The verdict of a comparison, and what it rests on. Later versions may add fields at the end.
 */
typedef struct
{
  SpDiffChange total;
  SpUnit unit;
  double base;
  SpDiffChange elapsed;
  double elapsed_base;
  guint n_before_runs;
  guint n_after_runs;
  gboolean variation_is_known;
  double margin;
  gboolean is_exact;
  gboolean noise_is_estimated;
  gboolean has_common_run;
  gboolean allows_for_speed;
} SpDiffSummary;

#define SP_TYPE_DIFF (sp_diff_get_type ())

/**
 * SpDiff:
 *
 * A comparison of two sets of runs, in total and function by function, that tells changes from
 * noise. It never changes, so any thread may read it.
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
 * sp_diff_new_for_runs:
 * @before: (element-type SpCallgraph): the baseline: at least one profile, each of one run or more
 * @after: (element-type SpCallgraph): the same for the other side
 * @normalization: how to bring them to one scale
 * @risk: the chance that any interval misses its true value; normally 1 - %SP_DIFF_CONFIDENCE
 * @cancellable: (nullable): a #GCancellable
 * @error: why they cannot be compared
 *
 * Returns: (transfer full): the comparison, or %NULL
 */
SP_EXPORT SpDiff *sp_diff_new_for_runs (GPtrArray *before,
                                        GPtrArray *after,
                                        SpNormalization normalization,
                                        double risk,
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
 * Returns: (transfer none): the first callgraph of @side
 */
SP_EXPORT SpCallgraph *sp_diff_get_callgraph (SpDiff *self, SpDiffSide side);

/**
 * sp_diff_list_callgraphs:
 * @self: a comparison
 * @side: which side
 *
 * Returns: (transfer container) (element-type SpCallgraph): all callgraphs of @side
 */
SP_EXPORT GPtrArray *sp_diff_list_callgraphs (SpDiff *self, SpDiffSide side);

/**
 * sp_diff_get_summary:
 * @self: a comparison
 *
 * Returns: (transfer none): the verdict on the total
 */
SP_EXPORT const SpDiffSummary *sp_diff_get_summary (SpDiff *self);

/**
 * sp_diff_misses_elapsed_change:
 * @self: a comparison
 *
 * Returns: whether it is of CPU time, which accounts for less than two thirds of a significant
 *   change in the elapsed time. The metric `critical-path` then tells more
 */
SP_EXPORT gboolean sp_diff_misses_elapsed_change (SpDiff *self);

/**
 * sp_diff_get_normalization:
 * @self: a comparison
 *
 * Returns: how the profiles were brought to one scale; never %SP_NORMALIZATION_AUTO
 */
SP_EXPORT SpNormalization sp_diff_get_normalization (SpDiff *self);

/**
 * sp_diff_get_scale:
 * @self: a comparison
 * @side: which profile
 *
 * Returns: the factor that turns a weight in all runs of @side into a share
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
 * Significant net changes come first, the user's own code before the rest. Then come the functions
 * whose cost only moved, those whose total alone changed, and all others. Within each group, the
 * largest change comes first.
 *
 * Returns: (transfer none): an entry
 */
SP_EXPORT const SpDiffEntry *sp_diff_get_entry (SpDiff *self, guint position);

/**
 * sp_diff_lookup:
 * @self: a comparison
 * @side: which profile
 * @function: a function of that side's first document
 *
 * Two functions match if they have the same entry.
 *
 * Returns: (transfer none) (nullable): its entry, or %NULL if it has no weight on @side
 */
SP_EXPORT const SpDiffEntry *sp_diff_lookup (SpDiff *self, SpDiffSide side, guint32 function);

/**
 * sp_diff_lookup_in:
 * @self: a comparison
 * @callgraph: any of its callgraphs
 * @function: a function of that callgraph's document
 *
 * Returns: (transfer none) (nullable): its entry, or %NULL if it has no weight in @callgraph
 */
SP_EXPORT const SpDiffEntry *
sp_diff_lookup_in (SpDiff *self, SpCallgraph *callgraph, guint32 function);

/**
 * sp_diff_get_n_moves:
 * @self: a comparison
 *
 * Returns: how many moves of cost were found
 */
SP_EXPORT guint sp_diff_get_n_moves (SpDiff *self);

/**
 * sp_diff_get_move:
 * @self: a comparison
 * @position: below sp_diff_get_n_moves(). The largest move comes first
 *
 * Returns: (transfer none): a move
 */
SP_EXPORT const SpDiffMove *sp_diff_get_move (SpDiff *self, guint position);

G_END_DECLS
