/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "analysis/diff/sp-diff.h"
#include "analysis/diff/sp-function-matcher-private.h"
#include "analysis/diff/sp-share-interval-private.h"
#include "base/sp-job-private.h"

#define BEFORE SP_DIFF_SIDE_BEFORE
#define AFTER SP_DIFF_SIDE_AFTER

/* The sum of some observations' weights, and the sum of their squares. Statistically, observations
 * of unequal weight count as much as weight² / squares observations of equal weight.
 */
typedef struct
{
  gint64 weight;
  double squares;
} Sum;

typedef struct
{
  SpDiffEntry entry;
  Sum self[2];
  Sum total[2];
  guint32 depth;      /* its depth in one of the stacks that hold it */
  guint32 last_stack; /* so that recursion counts once */
} Function;

typedef struct
{
  SpCallgraph *callgraph;
  guint32 *matches; /* the document's function → index in functions, or SP_NO_ID */
  Sum all;
  double scale;
} Side;

struct _SpDiff
{
  GObject parent_instance;

  SpNormalization normalization;
  gboolean is_exact;
  Side sides[2];
  SpFunctionMatcher *matcher;
  GArray *functions;
  GPtrArray *order;
};

G_DEFINE_FINAL_TYPE (SpDiff, sp_diff, G_TYPE_OBJECT)

static void
sp_diff_finalize (GObject *object)
{
  SpDiff *self = SP_DIFF (object);

  g_clear_pointer (&self->matcher, sp_function_matcher_free);
  g_array_unref (self->functions);
  g_ptr_array_unref (self->order);
  for (guint side = 0; side < 2; side++)
    {
      g_clear_object (&self->sides[side].callgraph);
      g_free (self->sides[side].matches);
    }

  G_OBJECT_CLASS (sp_diff_parent_class)->finalize (object);
}

static void
sp_diff_class_init (SpDiffClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = sp_diff_finalize;
}

static void
sp_diff_init (SpDiff *self)
{
  self->functions = g_array_new (FALSE, TRUE, sizeof (Function));
  self->order = g_ptr_array_new ();
}

/* How long the part of the recording that the query covers lasted. */
static double
covered_time (SpCallgraph *callgraph)
{
  SpDocument *document = sp_callgraph_get_document (callgraph);
  gint64 from, to;

  if (!sp_document_has_times (document))
    return 0;

  sp_query_get_time_range (sp_callgraph_get_query (callgraph), &from, &to);
  return (double) MIN (to, sp_document_get_duration (document)) - (double) MAX (from, 0);
}

/* What a weight of 1 stands for in nanoseconds, or 0. */
static double
nanoseconds_per_weight (const SpDocumentMetric *metric)
{
  return metric->unit == SP_UNIT_NANOSECONDS ? 1 : (double) metric->period;
}

static gboolean
find_scales (SpDiff *self, GError **error)
{
  Side *before = &self->sides[BEFORE], *after = &self->sides[AFTER];
  const SpDocumentMetric *old = sp_callgraph_get_metric (before->callgraph);
  const SpDocumentMetric *new = sp_callgraph_get_metric (after->callgraph);
  gboolean both_are_time = nanoseconds_per_weight (old) > 0 && nanoseconds_per_weight (new) > 0;
  gboolean by_total = self->normalization == SP_NORMALIZATION_TOTAL;
  gint64 larger =
      MAX (sp_callgraph_get_total (before->callgraph), sp_callgraph_get_total (after->callgraph));
  gboolean may_be_empty;

  /* With exact metrics an empty profile can be a real result, such as having no leaks. But if the
   * query matches nothing in either profile although there is data, the query is at fault.
   */
  self->is_exact = old->is_exact && new->is_exact;
  may_be_empty = self->is_exact && (larger > 0 || (old->total == 0 && new->total == 0));

  for (guint side = 0; side < 2; side++)
    {
      SpCallgraph *callgraph = self->sides[side].callgraph;
      const char *which = side == BEFORE ? "first" : "second";
      gint64 total = sp_callgraph_get_total (callgraph);

      if (total <= 0 && !may_be_empty)
        {
          g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                       "cannot compare: the %s profile has %s", which,
                       sp_callgraph_get_metric (callgraph)->total > 0
                           ? "nothing that matches the query"
                           : "no samples");
          return FALSE;
        }

      if (self->normalization == SP_NORMALIZATION_TIME && covered_time (callgraph) <= 0)
        {
          g_set_error (
              error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
              "cannot compare by time: the %s profile has no times. Compare by total instead",
              which);
          return FALSE;
        }

      self->sides[side].scale = 1.0 / (double) (total > 0 ? total : MAX (larger, 1));
    }

  if (old->unit != new->unit &&
      !(g_str_equal (old->name, new->name) && (by_total || both_are_time)))
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                   "cannot compare %s in %s with %s in %s. Choose a metric that both profiles have",
                   old->name, sp_unit_to_string (old->unit), new->name,
                   sp_unit_to_string (new->unit));
      return FALSE;
    }

  if (!by_total)
    after->scale =
        before->scale *
        (both_are_time ? nanoseconds_per_weight (new) / nanoseconds_per_weight (old) : 1);
  if (self->normalization == SP_NORMALIZATION_TIME)
    after->scale *= covered_time (before->callgraph) / covered_time (after->callgraph);
  return TRUE;
}

static void
match_functions (SpDiff *self, SpDiffSide side)
{
  SpCallgraph *callgraph = self->sides[side].callgraph;
  SpDocument *document = sp_callgraph_get_document (callgraph);
  guint n_functions = sp_document_get_n_functions (document);
  guint32 *matches = g_new (guint32, n_functions);
  guint n_costs;
  const SpCost *costs = sp_callgraph_get_costs (callgraph, SP_COST_KIND_FUNCTION, &n_costs);

  self->sides[side].matches = matches;
  for (guint i = 0; i < n_functions; i++)
    matches[i] = SP_NO_ID;

  for (guint i = 0; i < n_costs; i++)
    {
      guint32 id = costs[i].id;
      const char *name;
      SpDiffEntry *entry;
      guint32 *heaviest;

      matches[id] = sp_function_matcher_identify (self->matcher, side, id, &name);
      if (matches[id] == self->functions->len)
        {
          Function function = { .entry = { .name = name,
                                           .module = "",
                                           .before_function = SP_NO_ID,
                                           .after_function = SP_NO_ID } };

          g_array_append_val (self->functions, function);
        }

      entry = &g_array_index (self->functions, Function, matches[id]).entry;
      heaviest = side == BEFORE ? &entry->before_function : &entry->after_function;
      if (*heaviest == SP_NO_ID)
        {
          guint32 module = sp_document_get_function (document, id)->module;

          *heaviest = id;
          if (module != 0)
            entry->module = sp_document_get_module (document, module)->name;
        }
    }
}

static gboolean
add_samples (const SpWeightedStack *item, gpointer user_data)
{
  Sum *sum = (Sum *) user_data + item->stack;

  sum->weight += item->weight;
  sum->squares += (double) item->weight;
  return TRUE;
}

static gboolean
add_observation (const SpWeightedStack *item, gpointer user_data)
{
  Sum *sum = (Sum *) user_data + item->stack;

  sum->weight += item->weight;
  sum->squares += (double) item->weight * (double) item->weight;
  return TRUE;
}

static void
sum_add (Sum *sum, const Sum *more)
{
  sum->weight += more->weight;
  sum->squares += more->squares;
}

/* The callgraph's own costs cannot simply be added up: a stack may hold several functions that
 * share one entry, and must count only once for it.
 */
static gboolean
weigh_functions (SpDiff *self, SpDiffSide side, GCancellable *cancellable, GError **error)
{
  SpCallgraph *callgraph = self->sides[side].callgraph;
  SpDocument *document = sp_callgraph_get_document (callgraph);
  const SpDocumentMetric *metric = sp_callgraph_get_metric (callgraph);
  guint n_stacks = sp_callgraph_get_n_stacks (callgraph);
  g_autofree Sum *stacks = g_new0 (Sum, n_stacks);
  g_autoptr (GArray) frames = g_array_new (FALSE, FALSE, sizeof (guint32));

  /* A weight in samples is a number of observations. A weight in any other unit is the size of a
   * single observation.
   */
  if (metric->unit == SP_UNIT_SAMPLES || metric->weights == NULL)
    sp_callgraph_foreach_stack (callgraph, SP_GROUPING_STACK, add_samples, stacks);
  else
    sp_callgraph_foreach_stack (callgraph, SP_GROUPING_ROW, add_observation, stacks);

  for (guint i = 0; i < self->functions->len; i++)
    g_array_index (self->functions, Function, i).last_stack = SP_NO_ID;

  for (guint32 stack = 0; stack < n_stacks; stack++)
    {
      if (stack % 4096 == 0 && g_cancellable_set_error_if_cancelled (cancellable, error))
        return FALSE;
      if (stacks[stack].weight == 0)
        continue;

      sum_add (&self->sides[side].all, &stacks[stack]);
      sp_callgraph_read_stack (callgraph, stack, frames);
      for (guint i = 0; i < frames->len; i++)
        {
          guint32 id =
              sp_document_get_frame (document, g_array_index (frames, guint32, i))->function;
          Function *function =
              &g_array_index (self->functions, Function, self->sides[side].matches[id]);

          if (function->last_stack != stack)
            sum_add (&function->total[side], &stacks[stack]);
          if (i == frames->len - 1)
            sum_add (&function->self[side], &stacks[stack]);
          function->last_stack = stack;
          function->depth = i;
        }
    }

  return TRUE;
}

/* The weight of a typical observation. */
static double
grain (const Sum *sum)
{
  return sum->weight > 0 ? sum->squares / (double) sum->weight : 0;
}

static void
measure_change (SpDiff *self, const Sum sums[2], SpDiffChange *change)
{
  change->before_weight = sums[BEFORE].weight;
  change->after_weight = sums[AFTER].weight;
  change->before = (double) change->before_weight * self->sides[BEFORE].scale;
  change->after = (double) change->after_weight * self->sides[AFTER].scale;
  change->delta = change->after - change->before;
}

static void
judge_exact_change (SpDiff *self, const Sum sums[2], SpDiffChange *change)
{
  measure_change (self, sums, change);

  /* Equal shares of different totals can differ by a rounding error. */
  change->significant = fabs (change->delta) > 4 * DBL_EPSILON * change->before;
  change->low = change->high = change->delta = change->significant ? change->delta : 0;
}

static void
judge_change (SpDiff *self, const Sum sums[2], double risk, SpDiffChange *change)
{
  SpObservedShare shares[2];

  /* Use the largest estimate of an observation's weight. If a function has few, large observations,
   * its share is just as uncertain in the profile that happened to get none of them.
   */
  for (guint side = 0; side < 2; side++)
    {
      const Side *own = &self->sides[side];
      double relative = grain (&sums[!side]) / grain (&self->sides[!side].all);
      double unit = MAX (grain (&sums[side]), grain (&own->all) * MAX (relative, 1));

      shares[side].count = (double) sums[side].weight / unit;
      shares[side].limit = self->normalization == SP_NORMALIZATION_TOTAL
                               ? (double) own->all.weight / unit
                               : INFINITY;
      shares[side].scale = own->scale * unit;
    }

  measure_change (self, sums, change);
  sp_share_interval (&shares[BEFORE], &shares[AFTER], risk, &change->low, &change->high);
  change->significant = change->low > 0 || change->high < 0;
}

/* How many observations of a function the two profiles have together. */
static double
pooled_count (SpDiff *self, const Sum sums[2])
{
  return (double) sums[BEFORE].weight / grain (&self->sides[BEFORE].all) +
         (double) sums[AFTER].weight / grain (&self->sides[AFTER].all);
}

/* Tests each function for a significant change. The allowed risk of a false positive is divided
 * among the functions in proportion to their counts in both profiles together, which do not depend
 * on the change. So a long tail of rare functions does not weaken the test of those that matter.
 */
static void
judge_functions (SpDiff *self)
{
  const double risk = 1 - SP_DIFF_CONFIDENCE;
  double all_self = 0, all_total = 0;

  for (guint i = 0; i < self->functions->len; i++)
    {
      const Function *function = &g_array_index (self->functions, Function, i);

      all_self += pooled_count (self, function->self);
      all_total += pooled_count (self, function->total);
    }

  for (guint i = 0; i < self->functions->len; i++)
    {
      Function *function = &g_array_index (self->functions, Function, i);

      /* A function with no self observations cannot give a false positive, so it can have the risk
       * of one observation without adding to the total.
       */
      judge_change (self, function->self,
                    risk * MAX (pooled_count (self, function->self), 1) / all_self,
                    &function->entry.self);
      judge_change (self, function->total, risk * pooled_count (self, function->total) / all_total,
                    &function->entry.total);
      g_ptr_array_add (self->order, &function->entry);
    }
}

static void
judge_exact_functions (SpDiff *self)
{
  for (guint i = 0; i < self->functions->len; i++)
    {
      Function *function = &g_array_index (self->functions, Function, i);

      judge_exact_change (self, function->self, &function->entry.self);
      judge_exact_change (self, function->total, &function->entry.total);
      g_ptr_array_add (self->order, &function->entry);
    }
}

static int
compare_entries (gconstpointer a, gconstpointer b)
{
  const SpDiffEntry *entries[] = { *(const SpDiffEntry *const *) a,
                                   *(const SpDiffEntry *const *) b };
  double sizes[2];
  int ranks[2], order;

  for (guint i = 0; i < 2; i++)
    {
      ranks[i] = entries[i]->self.significant ? 0 : entries[i]->total.significant ? 1 : 2;
      sizes[i] = fabs (ranks[i] == 1 ? entries[i]->total.delta : entries[i]->self.delta);
    }

  if (ranks[0] != ranks[1])
    return ranks[0] - ranks[1];
  if (sizes[0] != sizes[1])
    return sizes[0] > sizes[1] ? -1 : 1;

  /* Among callers whose totals changed by the same amount, the innermost comes first, as it says
   * most about the cause. SpDiffEntry is the first member of Function, so the cast is safe.
   */
  order = ranks[0] == 1 ? (int) ((const Function *) entries[1])->depth -
                              (int) ((const Function *) entries[0])->depth
                        : 0;
  if (order == 0)
    order = strcmp (entries[0]->name, entries[1]->name);
  return order != 0 ? order : strcmp (entries[0]->module, entries[1]->module);
}

static SpDiff *
diff_new (SpCallgraph *before, SpCallgraph *after, SpNormalization normalization)
{
  SpDiff *self = g_object_new (SP_TYPE_DIFF, NULL);

  self->normalization = normalization;
  self->sides[BEFORE].callgraph = g_object_ref (before);
  self->sides[AFTER].callgraph = g_object_ref (after);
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

  if (!find_scales (self, error))
    return NULL;

  self->matcher =
      sp_function_matcher_new (sp_callgraph_get_document (self->sides[BEFORE].callgraph),
                               sp_callgraph_get_document (self->sides[AFTER].callgraph));
  for (guint side = 0; side < 2; side++)
    {
      if (progress != NULL)
        progress (side / 2.0, "Comparing functions", progress_data);

      match_functions (self, side);
      if (!weigh_functions (self, side, cancellable, error))
        return NULL;
    }

  if (self->is_exact)
    judge_exact_functions (self);
  else
    judge_functions (self);
  g_ptr_array_sort (self->order, compare_entries);
  return g_object_ref (self);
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

  return self->sides[side].callgraph;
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

  return self->sides[side].scale;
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
  guint32 match;

  g_return_val_if_fail (SP_IS_DIFF (self), NULL);
  g_return_val_if_fail (side <= AFTER, NULL);
  g_return_val_if_fail (function < sp_document_get_n_functions (
                                       sp_callgraph_get_document (self->sides[side].callgraph)),
                        NULL);

  match = self->sides[side].matches[function];
  return match != SP_NO_ID ? &g_array_index (self->functions, Function, match).entry : NULL;
}
