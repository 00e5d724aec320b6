/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Decides which runs are compared, and on what scale. */

#include <math.h>

#include "analysis/diff/sp-diff-private.h"
#include "document/sp-pauses-private.h"

/* Tells a recording from all others, also once it has been copied or merged. */
typedef struct
{
  gint64 duration;
  gint64 weight;
  guint64 content; /* a hash, where the other two could be equal by chance */
  SpDiffSide side;
} Seen;

typedef struct
{
  SpDocument *document;
  gint64 *weights; /* by run */
} Counter;

static gboolean
count_row (const SpWeightedStack *item, gpointer user_data)
{
  Counter *self = user_data;

  self->weights[sp_document_find_run (self->document, item->time)] += item->weight;
  return TRUE;
}

/* Returns FALSE if the same side already has this run, which would pass for a perfect repeat. */
static gboolean
note_run (SpDiff *self, GArray *seen, Seen run)
{
  for (guint i = seen->len; i-- > 0;)
    {
      const Seen *other = &g_array_index (seen, Seen, i);

      if (other->duration == run.duration && other->weight == run.weight &&
          other->content == run.content)
        {
          if (other->side == run.side)
            return FALSE;
          self->summary.has_common_run = TRUE;
        }
    }

  g_array_append_val (seen, run);
  return TRUE;
}

static guint64
hash_costs (SpCallgraph *callgraph)
{
  SpDocument *document = sp_callgraph_get_document (callgraph);
  guint n_costs;
  const SpCost *costs = sp_callgraph_get_costs (callgraph, SP_COST_KIND_FUNCTION, &n_costs);
  guint64 hash = 0;

  for (guint i = 0; i < n_costs; i++)
    hash += g_str_hash (sp_document_get_function (document, costs[i].id)->name) *
            ((guint64) costs[i].self * G_MAXUINT32 + costs[i].total);
  return hash;
}

/* Returns whether @run counts. */
static gboolean
admit_run (SpDiff *self, const SpDiffProfile *profile, const SpDiffRun *run, GArray *seen)
{
  SpDocument *document = sp_callgraph_get_document (profile->callgraph);
  gint64 duration = sp_document_get_run (document, run->id)->duration;
  Seen identity = { duration, run->weight, 0, profile->side };

  /* No two recordings last the same to the nanosecond. A round length is one that was asked for. */
  if (duration % 1000000 != 0)
    return note_run (self, seen, identity);

  /* Exact counts can repeat, and the hash is of the whole document. */
  if (self->summary.is_exact || sp_document_get_n_runs (document) > 1)
    return TRUE;

  identity.content = hash_costs (profile->callgraph);
  return note_run (self, seen, identity);
}

static void
list_runs (SpDiff *self, SpDiffProfile *profile, GArray *seen)
{
  SpDocument *document = sp_callgraph_get_document (profile->callgraph);
  guint n_runs = sp_document_get_n_runs (document);
  g_autofree gint64 *weights = g_new0 (gint64, n_runs);
  gint64 from, to;
  gboolean has_range =
      sp_query_get_time_range (sp_callgraph_get_query (profile->callgraph), &from, &to);

  if (n_runs == 1)
    weights[0] = sp_callgraph_get_total (profile->callgraph);
  else
    sp_callgraph_foreach_stack (profile->callgraph, SP_GROUPING_ROW, count_row,
                                &(Counter){ document, weights });

  for (guint id = 0; id < n_runs; id++)
    {
      const SpDocumentRun *whole = sp_document_get_run (document, id);
      SpDiffRun run = { id, weights[id], (double) whole->duration, whole->ending };

      if (has_range)
        run.duration =
            (double) MIN (to, whole->start + whole->duration) - (double) MAX (from, whole->start);
      if (run.duration < (double) whole->duration)
        run.ending = SP_RUN_ENDING_CUT;
      run.duration -= (double) sp_document_measure_pauses (
          document, has_range ? MAX (from, whole->start) : whole->start,
          MIN (has_range ? to : G_MAXINT64, whole->start + whole->duration));

      if (has_range && run.duration <= 0)
        continue;
      if (admit_run (self, profile, &run, seen))
        g_array_append_val (profile->runs, run);
    }
}

/* What a weight of 1 stands for in nanoseconds, or 0. */
static double
nanoseconds_per_weight (const SpDocumentMetric *metric)
{
  return metric->unit == SP_UNIT_NANOSECONDS ? 1 : (double) metric->period;
}

static const SpDocumentMetric *
get_metric (SpDiff *self, guint profile)
{
  return sp_callgraph_get_metric (sp_diff_profile_at (self, profile)->callgraph);
}

static const char *
name_side (SpDiffSide side)
{
  return side == BEFORE ? "first" : "second";
}

static void
find_unit (SpDiff *self)
{
  gboolean is_time = TRUE;

  self->summary.is_exact = TRUE;
  for (guint i = 0; i < self->profiles->len; i++)
    {
      is_time &= nanoseconds_per_weight (get_metric (self, i)) > 0;
      self->summary.is_exact &= get_metric (self, i)->is_exact;
    }

  self->summary.unit = is_time ? SP_UNIT_NANOSECONDS : get_metric (self, 0)->unit;
}

/* Whether the weights of a profile can be given in the unit of the comparison. */
static gboolean
has_common_unit (SpDiff *self, guint profile)
{
  return self->summary.unit == SP_UNIT_NANOSECONDS
             ? nanoseconds_per_weight (get_metric (self, profile)) > 0
             : get_metric (self, profile)->unit == self->summary.unit;
}

static SpNormalization
choose_normalization (SpDiff *self)
{
  gboolean all_exited = TRUE, any_was_cut = FALSE, all_have_length = TRUE;

  for (guint i = 0; i < self->profiles->len; i++)
    {
      const GArray *runs = sp_diff_profile_at (self, i)->runs;

      if (!has_common_unit (self, i))
        return SP_NORMALIZATION_TOTAL;

      for (guint j = 0; j < runs->len; j++)
        {
          const SpDiffRun *run = &g_array_index (runs, SpDiffRun, j);

          all_exited &= run->ending == SP_RUN_ENDING_EXIT;
          any_was_cut |= run->ending == SP_RUN_ENDING_CUT;
          all_have_length &= run->duration > 0;
        }
    }

  /* A peak is a level, which does not add up over time. */
  if (all_exited || (self->summary.is_exact &&
                     (!any_was_cut || g_str_equal (get_metric (self, 0)->name, "peak"))))
    return SP_NORMALIZATION_NONE;
  return all_have_length ? SP_NORMALIZATION_TIME : SP_NORMALIZATION_TOTAL;
}

/* An empty profile can be a real result, such as having no leaks or no waits. But if the query
 * matches nothing although there is data, the query is more likely at fault.
 */
static gboolean
check_not_empty (SpDiff *self, GError **error)
{
  gboolean has_match[2] = { FALSE }, has_data[2] = { FALSE }, has_spans = FALSE;

  for (guint i = 0; i < self->profiles->len; i++)
    {
      const SpDiffProfile *profile = sp_diff_profile_at (self, i);

      has_match[profile->side] |= sp_callgraph_get_total (profile->callgraph) > 0;
      has_data[profile->side] |= get_metric (self, i)->total > 0;
      has_spans |= get_metric (self, i)->has_spans;
    }

  for (SpDiffSide side = BEFORE; side <= AFTER; side++)
    {
      gboolean may_be_empty = (self->summary.is_exact || (has_spans && !has_data[side])) &&
                              (has_match[!side] || (!has_data[BEFORE] && !has_data[AFTER]));

      if (!has_match[side] && !may_be_empty)
        {
          g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                       "cannot compare: the %s profile has %s", name_side (side),
                       has_data[side] ? "nothing that matches the query" : "no samples");
          return FALSE;
        }
    }

  return TRUE;
}

static gboolean
check_profile (SpDiff *self, guint index, GError **error)
{
  const SpDiffProfile *profile = sp_diff_profile_at (self, index);
  const SpDocumentMetric *first = get_metric (self, 0), *metric = get_metric (self, index);

  for (guint i = 0; self->normalization == SP_NORMALIZATION_TIME && i < profile->runs->len; i++)
    if (g_array_index (profile->runs, SpDiffRun, i).duration <= 0)
      {
        g_set_error (
            error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
            "cannot compare by time: the %s profile has no times. Compare by total instead",
            name_side (profile->side));
        return FALSE;
      }

  if (first->unit != metric->unit &&
      !(g_str_equal (first->name, metric->name) &&
        (self->normalization == SP_NORMALIZATION_TOTAL || has_common_unit (self, index))))
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                   "cannot compare %s in %s with %s in %s. Choose a metric that both profiles have",
                   first->name, sp_unit_to_string (first->unit), metric->name,
                   sp_unit_to_string (metric->unit));
      return FALSE;
    }

  return TRUE;
}

/* Scales each run to real units, and then all of them to the baseline's mean. */
static gboolean
find_scales (SpDiff *self, GError **error)
{
  SpDiffSummary *summary = &self->summary;
  gboolean by_total = self->normalization == SP_NORMALIZATION_TOTAL;
  gboolean all_exited = self->normalization == SP_NORMALIZATION_NONE;
  double means[2] = { 0 };

  for (guint i = 0; i < self->profiles->len; i++)
    {
      const SpDiffProfile *profile = sp_diff_profile_at (self, i);
      double unit = nanoseconds_per_weight (get_metric (self, i));

      if (summary->unit != SP_UNIT_NANOSECONDS || unit <= 0)
        unit = 1;

      for (guint j = 0; j < profile->runs->len; j++)
        {
          SpDiffRun *run = &g_array_index (profile->runs, SpDiffRun, j);

          run->scale = by_total ? 1 / (double) MAX (run->weight, 1)
                       : self->normalization == SP_NORMALIZATION_TIME ? unit * 1e9 / run->duration
                                                                      : unit;
          means[profile->side] += (double) run->weight * run->scale;
          sp_run_sums_add (&self->elapsed[profile->side], run->duration);
          all_exited &= run->ending == SP_RUN_ENDING_EXIT;
          ++*(profile->side == BEFORE ? &summary->n_before_runs : &summary->n_after_runs);
        }
    }

  if (summary->n_before_runs == 0 || summary->n_after_runs == 0)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                   "cannot compare: the %s profile has no run in that time",
                   name_side (summary->n_before_runs == 0 ? BEFORE : AFTER));
      return FALSE;
    }

  if (all_exited)
    summary->elapsed_base = self->elapsed[BEFORE].sum / summary->n_before_runs;
  if (by_total)
    return TRUE;

  summary->base = means[BEFORE] > 0  ? means[BEFORE] / summary->n_before_runs
                  : means[AFTER] > 0 ? means[AFTER] / summary->n_after_runs
                                     : 1;
  for (guint i = 0; i < self->profiles->len; i++)
    for (guint j = 0; j < sp_diff_profile_at (self, i)->runs->len; j++)
      g_array_index (sp_diff_profile_at (self, i)->runs, SpDiffRun, j).scale /= summary->base;

  return TRUE;
}

gboolean
sp_diff_plan_runs (SpDiff *self, GError **error)
{
  g_autoptr (GArray) seen = g_array_new (FALSE, FALSE, sizeof (Seen));

  find_unit (self);
  if (!check_not_empty (self, error))
    return FALSE;

  for (guint i = 0; i < self->profiles->len; i++)
    {
      SpDiffProfile *profile = sp_diff_profile_at (self, i);
      const SpDocumentMetric *metric = get_metric (self, i);

      list_runs (self, profile, seen);
      self->n_ticks[profile->side] +=
          metric->unit == SP_UNIT_SAMPLES && metric->period > 0 ? (double) metric->total : INFINITY;
      self->summary.has_common_run |=
          profile->side == AFTER &&
          sp_callgraph_get_document (profile->callgraph) ==
              sp_callgraph_get_document (sp_diff_profile_at (self, 0)->callgraph);
    }

  if (self->normalization == SP_NORMALIZATION_AUTO)
    self->normalization = choose_normalization (self);

  for (guint i = 0; i < self->profiles->len; i++)
    if (!check_profile (self, i, error))
      return FALSE;

  return find_scales (self, error);
}
