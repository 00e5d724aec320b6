/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Adds up what each function cost in each run. */

#include <math.h>

#include "analysis/diff/sp-diff-private.h"
#include "analysis/diff/sp-observations-private.h"
#include "analysis/sp-own-code.h"
#include "document/pages/sp-pages-private.h"

/* For the waits of a capture that does not state its sampling period. */
#define DEFAULT_PERIOD_NS 1000000

typedef struct
{
  gint64 weight;
  double squares;
} Weight;

typedef struct
{
  Weight weights[SP_N_MEASURES];
  guint32 last_stack; /* plus 1, so that recursion counts once */
} Tally;

typedef struct
{
  SpDiff *diff;
  SpDiffProfile *profile;
  SpDocument *document;
  GCancellable *cancellable;

  /* A row is one observation, except that no observation is lighter or heavier than these. */
  double min_grain;
  double max_grain;

  /* Of the run being read. The arrays list the elements that are not zero. */
  guint run;
  guint position; /* of the first run in SpDiffProfile.runs that is not before it */
  Weight *stacks;
  Tally *tallies;
  GArray *used_stacks;
  GArray *used_tallies;
  GArray *functions;
} Weigher;

static void
match_functions (SpDiff *self, guint index)
{
  SpDiffProfile *profile = sp_diff_profile_at (self, index);
  SpDocument *document = sp_callgraph_get_document (profile->callgraph);
  guint n_functions = sp_document_get_n_functions (document);
  gboolean is_first = profile->callgraph == sp_diff_get_callgraph (self, profile->side);
  guint n_costs;
  const SpCost *costs =
      sp_callgraph_get_costs (profile->callgraph, SP_COST_KIND_FUNCTION, &n_costs);

  profile->matches = g_new (guint32, n_functions);
  for (guint i = 0; i < n_functions; i++)
    profile->matches[i] = SP_NO_ID;

  for (guint i = 0; i < n_costs; i++)
    {
      guint32 id = costs[i].id;
      guint32 module = sp_document_get_function (document, id)->module;
      const char *name;
      SpDiffEntry *entry;
      guint32 *heaviest;

      profile->matches[id] = sp_function_matcher_identify (self->matcher, index, id, &name);
      if (profile->matches[id] == self->functions->len)
        {
          SpDiffFunction function = { .entry = { .name = name,
                                                 .module = "",
                                                 .before_function = SP_NO_ID,
                                                 .after_function = SP_NO_ID } };

          g_array_append_val (self->functions, function);
        }

      entry = &sp_diff_function_at (self, profile->matches[id])->entry;
      entry->is_own |= sp_document_is_own_function (document, id);
      heaviest = profile->side == BEFORE ? &entry->before_function : &entry->after_function;
      if (*heaviest == SP_NO_ID && module != 0)
        entry->module = sp_document_get_module (document, module)->name;
      if (*heaviest == SP_NO_ID && is_first)
        *heaviest = id;
    }
}

void
sp_diff_profile_read_stack (const SpDiffProfile *self, guint32 stack, GArray *functions)
{
  SpDocument *document = sp_callgraph_get_document (self->callgraph);

  sp_callgraph_read_stack (self->callgraph, stack, functions);
  for (guint i = 0; i < functions->len; i++)
    {
      guint32 *item = &g_array_index (functions, guint32, i);

      *item = self->matches[sp_document_get_frame (document, *item)->function];
    }
}

static void
choose_grain (Weigher *self)
{
  const SpDocumentMetric *metric = sp_callgraph_get_metric (self->profile->callgraph);
  gboolean has_repeats = sp_diff_has_several_runs (self->diff);
  gint64 period = sp_document_get_metric (self->document, 0)->period;

  self->min_grain = 1;
  self->max_grain = metric->unit == SP_UNIT_SAMPLES ? 1 : INFINITY;

  if (sp_metric_hides_observations (self->document, metric))
    {
      self->min_grain = self->max_grain =
          sp_estimate_observation (self->document, metric, has_repeats);
      self->diff->summary.noise_is_estimated |= self->min_grain > 1;
    }
  else if (metric->has_spans && (has_repeats || self->diff->normalization == SP_NORMALIZATION_NONE))
    {
      /* A long wait or call was timed, and is no matter of chance where the work is fixed. */
      self->max_grain = period > 1 ? (double) period : DEFAULT_PERIOD_NS;
    }
}

static void
weight_add (Weight *self, const Weight *more)
{
  self->weight += more->weight;
  self->squares += more->squares;
}

static void
sum_add_run (SpDiffSum *self, const Weight *weight, const SpDiffRun *run)
{
  self->weight += MIN (weight->weight, G_MAXINT64 - self->weight);
  self->squares += weight->squares;
  sp_run_sums_add (&self->runs, (double) weight->weight * run->scale);
  sp_run_sums_add (&self->parts, (double) weight->weight / (double) MAX (run->weight, 1));
}

/* The callgraph's own costs cannot simply be added up: a stack may hold several functions that
 * share one entry, and must count only once for it.
 */
static void
tally_stack (Weigher *self, guint32 stack)
{
  const Weight *weight = &self->stacks[stack];
  Tally *tally = NULL, *own = NULL;

  sp_diff_profile_read_stack (self->profile, stack, self->functions);
  for (guint i = 0; i < self->functions->len; i++)
    {
      guint32 index = g_array_index (self->functions, guint32, i);
      SpDiffFunction *function = sp_diff_function_at (self->diff, index);

      tally = &self->tallies[index];
      if (tally->last_stack == 0)
        g_array_append_val (self->used_tallies, index);
      if (tally->last_stack != stack + 1)
        weight_add (&tally->weights[SP_MEASURE_TOTAL], weight);
      if (function->entry.is_own)
        own = tally;
      tally->last_stack = stack + 1;
      function->depth = i;
    }

  if (tally != NULL)
    weight_add (&tally->weights[SP_MEASURE_SELF], weight);
  if (own != NULL)
    weight_add (&own->weights[SP_MEASURE_CHARGED], weight);
}

/* The run being read, or NULL if it does not count. */
static const SpDiffRun *
get_run (Weigher *self)
{
  const GArray *runs = self->profile->runs;

  for (; self->position < runs->len; self->position++)
    {
      const SpDiffRun *run = &g_array_index (runs, SpDiffRun, self->position);

      if (run->id >= self->run)
        return run->id == self->run ? run : NULL;
    }

  return NULL;
}

static void
finish_run (Weigher *self)
{
  const SpDiffRun *run = get_run (self);
  SpDiffSide side = self->profile->side;
  guint n_runs =
      side == BEFORE ? self->diff->summary.n_before_runs : self->diff->summary.n_after_runs;
  Weight all = { 0 };

  for (guint i = 0; i < self->used_stacks->len; i++)
    {
      guint32 stack = g_array_index (self->used_stacks, guint32, i);

      if (i % 4096 == 0 && g_cancellable_is_cancelled (self->cancellable))
        return;

      if (run != NULL)
        {
          tally_stack (self, stack);
          weight_add (&all, &self->stacks[stack]);
          self->profile->shares[stack] += (double) self->stacks[stack].weight * run->scale / n_runs;
        }
      self->stacks[stack] = (Weight){ 0 };
    }

  for (guint i = 0; run != NULL && i < self->used_tallies->len; i++)
    {
      guint32 index = g_array_index (self->used_tallies, guint32, i);

      for (SpMeasure measure = 0; measure < SP_N_MEASURES; measure++)
        sum_add_run (&sp_diff_function_at (self->diff, index)->sums[measure][side],
                     &self->tallies[index].weights[measure], run);
      self->tallies[index] = (Tally){ 0 };
    }

  if (run != NULL)
    sum_add_run (&self->diff->all[side], &all, run);
  g_array_set_size (self->used_stacks, 0);
  g_array_set_size (self->used_tallies, 0);
}

static gboolean
add_row (const SpWeightedStack *item, gpointer user_data)
{
  Weigher *self = user_data;
  Weight *stack = &self->stacks[item->stack];
  double weight = (double) item->weight;

  for (; self->run + 1 < sp_document_get_n_runs (self->document) &&
         sp_document_get_run (self->document, self->run + 1)->start <= item->time;
       self->run++)
    finish_run (self);

  if (stack->weight == 0 && item->weight > 0)
    g_array_append_val (self->used_stacks, item->stack);
  weight_add (stack,
              &(Weight){ item->weight, weight * CLAMP (weight, self->min_grain, self->max_grain) });
  return TRUE;
}

gboolean
sp_diff_weigh (SpDiff *self, guint profile, GCancellable *cancellable, GError **error)
{
  SpCallgraph *callgraph = sp_diff_profile_at (self, profile)->callgraph;
  g_autoptr (GArray) used_stacks = g_array_new (FALSE, FALSE, sizeof (guint32));
  g_autoptr (GArray) used_tallies = g_array_new (FALSE, FALSE, sizeof (guint32));
  g_autoptr (GArray) functions = g_array_new (FALSE, FALSE, sizeof (guint32));
  g_autofree Weight *stacks = g_new0 (Weight, sp_callgraph_get_n_stacks (callgraph));
  g_autofree Tally *tallies = NULL;
  Weigher weigher = {
    .diff = self,
    .profile = sp_diff_profile_at (self, profile),
    .document = sp_callgraph_get_document (callgraph),
    .cancellable = cancellable,
    .stacks = stacks,
    .used_stacks = used_stacks,
    .used_tallies = used_tallies,
    .functions = functions,
  };

  match_functions (self, profile);
  weigher.tallies = tallies = g_new0 (Tally, self->functions->len);
  weigher.profile->shares = g_new0 (double, sp_callgraph_get_n_stacks (callgraph));
  choose_grain (&weigher);

  sp_callgraph_foreach_stack (callgraph, SP_GROUPING_ROW, add_row, &weigher);
  finish_run (&weigher);
  return !g_cancellable_set_error_if_cancelled (cancellable, error) &&
         sp_document_check_pages (weigher.document, error);
}
