/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "analysis/diff/sp-diff.h"
#include "analysis/diff/sp-function-matcher-private.h"
#include "analysis/diff/sp-intervals-private.h"
#include "analysis/diff/sp-yardstick-private.h"

#define BEFORE SP_DIFF_SIDE_BEFORE
#define AFTER SP_DIFF_SIDE_AFTER

typedef enum
{
  /* The stacks that end in the function. */
  SP_MEASURE_SELF,
  /* The stacks whose innermost frame of the user's own code is in it. */
  SP_MEASURE_CHARGED,
  /* The stacks that hold it. */
  SP_MEASURE_TOTAL,
  SP_N_MEASURES,
} SpMeasure;

/* One cost on one side. */
typedef struct
{
  /* The sum of the observations' weights, and of their squares. Statistically, observations of
   * unequal weight count as much as weight² / squares observations of equal weight.
   */
  gint64 weight;
  double squares;
  SpRunSums runs;  /* of its cost in each run, as a share of the baseline */
  SpRunSums parts; /* of its part of each run's own total */
} SpDiffSum;

typedef struct
{
  SpDiffEntry entry;
  SpDiffSum sums[SP_N_MEASURES][2];
  SpDiffChange charged;
  guint32 depth; /* its depth in one of the stacks that hold it */
} SpDiffFunction;

typedef struct
{
  guint id; /* in the document */
  gint64 weight;
  double duration; /* of the part that the query covers */
  SpRunEnding ending;
  double scale; /* turns a weight into a share */
} SpDiffRun;

typedef struct
{
  SpCallgraph *callgraph;
  SpDiffSide side;
  GArray *runs;     /* SpDiffRun; those that count */
  guint32 *matches; /* the document's function → index in functions, or SP_NO_ID */
  double *shares;   /* by stack: its mean share over the runs of the side */
} SpDiffProfile;

struct _SpDiff
{
  GObject parent_instance;

  SpNormalization normalization;
  double risk;
  SpDiffSummary summary;

  GArray *profiles; /* SpDiffProfile; those of the baseline come first */
  SpDiffSum all[2];
  SpRunSums elapsed[2];
  /* The number of samples on a side if a clock of CPU time fixes it, or else INFINITY. */
  double n_ticks[2];
  gboolean has_yardstick;
  SpYardstick yardstick;

  SpFunctionMatcher *matcher;
  GArray *functions; /* SpDiffFunction */
  GPtrArray *order;
  GArray *moves;
};

static inline SpDiffProfile *
sp_diff_profile_at (SpDiff *self, guint index)
{
  return &g_array_index (self->profiles, SpDiffProfile, index);
}

static inline SpDiffFunction *
sp_diff_function_at (SpDiff *self, guint index)
{
  return &g_array_index (self->functions, SpDiffFunction, index);
}

static inline gboolean
sp_diff_has_several_runs (SpDiff *self)
{
  return self->summary.n_before_runs > 1 || self->summary.n_after_runs > 1;
}

/* Sets @functions (guint32) to the indexes in SpDiff.functions of a stack, the outermost first. */
void sp_diff_profile_read_stack (const SpDiffProfile *self, guint32 stack, GArray *functions);

/* The steps of a comparison, in order. */

/* Lists the runs, chooses the normalization, and gives each run its scale. */
gboolean sp_diff_plan_runs (SpDiff *self, GError **error);
/* Adds up the costs of each function in each run of one profile. */
gboolean sp_diff_weigh (SpDiff *self, guint profile, GCancellable *cancellable, GError **error);
/* Gives every change its interval. */
void sp_diff_judge (SpDiff *self);
/* Finds the cost that only moved, and sets each entry's net change. */
void sp_diff_explain (SpDiff *self);
