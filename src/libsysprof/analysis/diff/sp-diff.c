/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <math.h>

#include "analysis/diff/sp-diff-private.h"
#include "base/sp-job-private.h"

/* The groups in which entries are listed. */
typedef enum
{
  RANK_OWN,
  RANK_OTHER,
  RANK_MOVED,
  RANK_TOTAL,
  RANK_UNCHANGED,
} Rank;

G_DEFINE_FINAL_TYPE (SpDiff, sp_diff, G_TYPE_OBJECT)

static void
sp_diff_finalize (GObject *object)
{
  SpDiff *self = SP_DIFF (object);

  g_clear_pointer (&self->matcher, sp_function_matcher_free);
  g_array_unref (self->functions);
  g_ptr_array_unref (self->order);
  g_array_unref (self->moves);
  g_array_unref (self->profiles);

  G_OBJECT_CLASS (sp_diff_parent_class)->finalize (object);
}

static void
sp_diff_class_init (SpDiffClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = sp_diff_finalize;
}

static void
clear_profile (gpointer data)
{
  SpDiffProfile *profile = data;

  g_object_unref (profile->callgraph);
  g_array_unref (profile->runs);
  g_free (profile->matches);
  g_free (profile->shares);
}

static void
sp_diff_init (SpDiff *self)
{
  self->profiles = g_array_new (FALSE, FALSE, sizeof (SpDiffProfile));
  g_array_set_clear_func (self->profiles, clear_profile);
  self->functions = g_array_new (FALSE, TRUE, sizeof (SpDiffFunction));
  self->order = g_ptr_array_new ();
  self->moves = g_array_new (FALSE, FALSE, sizeof (SpDiffMove));
}

static Rank
get_rank (const SpDiffEntry *entry)
{
  if (entry->net.significant)
    return entry->is_own ? RANK_OWN : RANK_OTHER;
  if (entry->moved != 0)
    return RANK_MOVED;
  return entry->total.significant ? RANK_TOTAL : RANK_UNCHANGED;
}

static int
compare_entries (gconstpointer a, gconstpointer b)
{
  const SpDiffEntry *entries[] = { *(const SpDiffEntry *const *) a,
                                   *(const SpDiffEntry *const *) b };
  Rank rank = get_rank (entries[0]);
  double sizes[2];
  int order = (int) rank - (int) get_rank (entries[1]);

  if (order != 0)
    return order;

  for (guint i = 0; i < 2; i++)
    sizes[i] = fabs (rank == RANK_TOTAL   ? entries[i]->total.delta
                     : rank == RANK_MOVED ? entries[i]->moved
                                          : entries[i]->net.delta);
  if (sizes[0] != sizes[1])
    return sizes[0] > sizes[1] ? -1 : 1;

  /* Among callers whose totals changed by the same amount, the innermost comes first, as it says
   * most about the cause. SpDiffEntry is the first member of SpDiffFunction, so the cast is safe.
   */
  if (rank == RANK_TOTAL)
    order = (int) ((const SpDiffFunction *) entries[1])->depth -
            (int) ((const SpDiffFunction *) entries[0])->depth;
  if (order == 0)
    order = strcmp (entries[0]->name, entries[1]->name);
  return order != 0 ? order : strcmp (entries[0]->module, entries[1]->module);
}

static void
add_profile (SpDiff *self, SpDiffSide side, SpCallgraph *callgraph)
{
  SpDiffProfile profile = { g_object_ref (callgraph), side,
                            g_array_new (FALSE, FALSE, sizeof (SpDiffRun)) };

  g_array_append_val (self->profiles, profile);
}

static SpDiff *
diff_new (SpCallgraph *before, SpCallgraph *after, SpNormalization normalization)
{
  SpDiff *self = g_object_new (SP_TYPE_DIFF, NULL);

  self->normalization = normalization;
  self->risk = 1 - SP_DIFF_CONFIDENCE;
  add_profile (self, BEFORE, before);
  add_profile (self, AFTER, after);
  return self;
}

static gpointer
compare (gpointer data,
         GCancellable *cancellable,
         SpProgressFunc progress,
         gpointer progress_data,
         GError **error)
{
  SpDiff *self = data;
  g_autoptr (GPtrArray) documents = g_ptr_array_new ();
  guint n_before = 0;

  if (!sp_diff_plan_runs (self, error))
    return NULL;

  for (guint i = 0; i < self->profiles->len; i++)
    {
      g_ptr_array_add (documents,
                       sp_callgraph_get_document (sp_diff_profile_at (self, i)->callgraph));
      n_before += sp_diff_profile_at (self, i)->side == BEFORE;
    }

  self->matcher = sp_function_matcher_new (documents, n_before);
  for (guint i = 0; i < self->profiles->len; i++)
    {
      if (progress != NULL)
        progress ((double) i / self->profiles->len, "Comparing functions", progress_data);
      if (!sp_diff_weigh (self, i, cancellable, error))
        return NULL;
    }

  sp_diff_judge (self);
  sp_diff_explain (self);

  for (guint i = 0; i < self->functions->len; i++)
    g_ptr_array_add (self->order, &sp_diff_function_at (self, i)->entry);
  g_ptr_array_sort (self->order, compare_entries);
  return g_object_ref (self);
}

SpDiff *
sp_diff_new_for_runs (GPtrArray *before,
                      GPtrArray *after,
                      SpNormalization normalization,
                      double risk,
                      GCancellable *cancellable,
                      GError **error)
{
  g_autoptr (SpDiff) self = NULL;

  g_return_val_if_fail (before != NULL && before->len > 0, NULL);
  g_return_val_if_fail (after != NULL && after->len > 0, NULL);
  g_return_val_if_fail (risk > 0 && risk < 1, NULL);

  self = g_object_new (SP_TYPE_DIFF, NULL);
  self->normalization = normalization;
  self->risk = risk;
  for (guint i = 0; i < before->len; i++)
    add_profile (self, BEFORE, before->pdata[i]);
  for (guint i = 0; i < after->len; i++)
    add_profile (self, AFTER, after->pdata[i]);
  return compare (self, cancellable, NULL, NULL, error);
}

SpDiff *
sp_diff_new (SpCallgraph *before,
             SpCallgraph *after,
             SpNormalization normalization,
             GCancellable *cancellable,
             GError **error)
{
  g_autoptr (SpDiff) self = NULL;

  g_return_val_if_fail (SP_IS_CALLGRAPH (before), NULL);
  g_return_val_if_fail (SP_IS_CALLGRAPH (after), NULL);

  self = diff_new (before, after, normalization);
  return compare (self, cancellable, NULL, NULL, error);
}

void
sp_diff_new_async (SpCallgraph *before,
                   SpCallgraph *after,
                   SpNormalization normalization,
                   GCancellable *cancellable,
                   SpProgressFunc progress,
                   gpointer progress_data,
                   GDestroyNotify progress_destroy,
                   GAsyncReadyCallback callback,
                   gpointer user_data)
{
  g_return_if_fail (SP_IS_CALLGRAPH (before));
  g_return_if_fail (SP_IS_CALLGRAPH (after));

  sp_job_start (compare, diff_new (before, after, normalization), g_object_unref, cancellable,
                progress, progress_data, progress_destroy, callback, user_data);
}

SpDiff *
sp_diff_new_finish (GAsyncResult *result, GError **error)
{
  return sp_job_finish (result, error);
}

SpCallgraph *
sp_diff_get_callgraph (SpDiff *self, SpDiffSide side)
{
  g_return_val_if_fail (SP_IS_DIFF (self), NULL);
  g_return_val_if_fail (side <= AFTER, NULL);

  for (guint i = 0;; i++)
    if (sp_diff_profile_at (self, i)->side == side)
      return sp_diff_profile_at (self, i)->callgraph;
}

GPtrArray *
sp_diff_list_callgraphs (SpDiff *self, SpDiffSide side)
{
  GPtrArray *callgraphs;

  g_return_val_if_fail (SP_IS_DIFF (self), NULL);

  callgraphs = g_ptr_array_new ();
  for (guint i = 0; i < self->profiles->len; i++)
    if (sp_diff_profile_at (self, i)->side == side)
      g_ptr_array_add (callgraphs, sp_diff_profile_at (self, i)->callgraph);
  return callgraphs;
}

const SpDiffSummary *
sp_diff_get_summary (SpDiff *self)
{
  g_return_val_if_fail (SP_IS_DIFF (self), NULL);

  return &self->summary;
}

gboolean
sp_diff_misses_elapsed_change (SpDiff *self)
{
  const SpDiffSummary *summary = sp_diff_get_summary (self);

  g_return_val_if_fail (summary != NULL, FALSE);

  return summary->elapsed.significant && summary->unit == SP_UNIT_NANOSECONDS &&
         g_str_equal (sp_callgraph_get_metric (sp_diff_get_callgraph (self, BEFORE))->name,
                      "cpu") &&
         summary->total.delta * summary->base / (summary->elapsed.delta * summary->elapsed_base) <
             2.0 / 3;
}

SpNormalization
sp_diff_get_normalization (SpDiff *self)
{
  g_return_val_if_fail (SP_IS_DIFF (self), SP_NORMALIZATION_TOTAL);

  return self->normalization;
}

double
sp_diff_get_scale (SpDiff *self, SpDiffSide side)
{
  g_return_val_if_fail (SP_IS_DIFF (self), 0);
  g_return_val_if_fail (side <= AFTER, 0);

  return self->all[side].runs.sum / (double) MAX (self->all[side].weight, 1) /
         (side == BEFORE ? self->summary.n_before_runs : self->summary.n_after_runs);
}

guint
sp_diff_get_n_entries (SpDiff *self)
{
  g_return_val_if_fail (SP_IS_DIFF (self), 0);

  return self->order->len;
}

const SpDiffEntry *
sp_diff_get_entry (SpDiff *self, guint position)
{
  g_return_val_if_fail (SP_IS_DIFF (self), NULL);
  g_return_val_if_fail (position < self->order->len, NULL);

  return g_ptr_array_index (self->order, position);
}

const SpDiffEntry *
sp_diff_lookup (SpDiff *self, SpDiffSide side, guint32 function)
{
  return sp_diff_lookup_in (self, sp_diff_get_callgraph (self, side), function);
}

const SpDiffEntry *
sp_diff_lookup_in (SpDiff *self, SpCallgraph *callgraph, guint32 function)
{
  g_return_val_if_fail (SP_IS_DIFF (self), NULL);
  g_return_val_if_fail (SP_IS_CALLGRAPH (callgraph), NULL);
  g_return_val_if_fail (
      function < sp_document_get_n_functions (sp_callgraph_get_document (callgraph)), NULL);

  for (guint i = 0; i < self->profiles->len; i++)
    {
      const SpDiffProfile *profile = sp_diff_profile_at (self, i);

      if (profile->callgraph == callgraph && profile->matches[function] != SP_NO_ID)
        return &sp_diff_function_at (self, profile->matches[function])->entry;
    }

  return NULL;
}

guint
sp_diff_get_n_moves (SpDiff *self)
{
  g_return_val_if_fail (SP_IS_DIFF (self), 0);

  return self->moves->len;
}

const SpDiffMove *
sp_diff_get_move (SpDiff *self, guint position)
{
  g_return_val_if_fail (SP_IS_DIFF (self), NULL);
  g_return_val_if_fail (position < self->moves->len, NULL);

  return &g_array_index (self->moves, SpDiffMove, position);
}
