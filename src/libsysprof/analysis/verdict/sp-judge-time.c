/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* The verdict on where the time went. */

#include "analysis/verdict/sp-judge-private.h"

#include "analysis/sp-selection-private.h"
#include "base/sp-waits-private.h"
#include "document/sp-weight-text-private.h"
#include "document/waits/sp-wait-graph-private.h"

/* A wait with this share, whose end nobody is known to have caused, gets a word on the other
 * threads.
 */
#define MIN_SHARE_TO_LOOK_AROUND 0.25

/* Returns whether the text tells of the holder of a lock. */
static gboolean
describe (SpJudge *self, const SpPart *part, const char *verb, GString *text)
{
  const SpLock *lock = sp_part_describe (part, self->document, verb, self->locks, text);

  g_ptr_array_add (self->named_locks, (gpointer) lock);
  return lock != NULL && (part->cause != SP_WAIT_CAUSE_LOCK || sp_lock_find_holder (lock) != NULL);
}

static void
append_meanwhile (SpJudge *self, const SpParts *path, guint position, GString *text)
{
  gboolean is_of_children;
  g_autoptr (SpParts) others = sp_parts_new_meanwhile (
      path, position, self->document, sp_judge_find_metric (self, "wall"), &is_of_children);

  if (others == NULL)
    return;

  g_string_append_printf (text, ", while %s were ",
                          is_of_children ? "child processes" : "other threads");
  describe (self, &g_array_index (others->parts, SpPart, 0), "running", text);
}

static void
add_lines (SpJudge *self, const SpParts *parts, const char *heading, const char *verb)
{
  const SpDocumentMetric *metric = parts->metric;
  gint64 total = 0;

  for (guint i = 0; i < G_N_ELEMENTS (parts->totals); i++)
    total += parts->totals[i];

  sp_judge_set_heading (self, heading, metric);
  for (guint i = 0; i < parts->parts->len; i++)
    {
      const SpPart *part = &g_array_index (parts->parts, SpPart, i);
      SpVerdictLine *line =
          sp_judge_add_line (self, parts, part, (double) part->weight / (double) total);
      GString *text;

      if (line == NULL)
        continue;

      if (!describe (self, part, verb, text = g_string_new (NULL)) &&
          line->share >= MIN_SHARE_TO_LOOK_AROUND &&
          g_str_equal (metric->name, SP_METRIC_CRITICAL_PATH))
        append_meanwhile (self, parts, i, text);
      line->text = sp_judge_take (self, g_string_free (text, FALSE));
    }
}

static gboolean
judge_trace (SpJudge *self)
{
  const SpDocumentMetric *metric = sp_judge_find_metric (self, "trace");
  g_autoptr (SpParts) parts =
      metric != NULL ? sp_parts_new (self->document, metric, NULL, NULL) : NULL;
  g_autofree char *count = NULL, *text = NULL;
  gint64 n_calls;

  if (metric == NULL)
    return FALSE;

  /* A traced stack ends in the function itself. */
  for (guint i = 0; i < parts->parts->len; i++)
    g_array_index (parts->parts, SpPart, i).details[SP_DETAIL_CALLEE].weight = 0;

  n_calls = sp_judge_per_run (self, (gint64) metric->n_calls);
  count = sp_format_weight (SP_UNIT_COUNT, n_calls);
  text = g_strdup_printf ("%s in %s traced call%s",
                          sp_judge_format_amount (self, metric, metric->total), count,
                          n_calls == 1 ? "" : "s");
  sp_judge_set_headline (self, text);
  add_lines (self, parts, "Where the traced time went", "");
  return TRUE;
}

/* A program that waits for a CPU on a busy machine is made faster by computing less. */
static gboolean
mostly_computes (const SpParts *parts)
{
  gint64 runnable = 0;

  for (guint i = 0; i < parts->parts->len; i++)
    if (g_array_index (parts->parts, SpPart, i).cause == SP_WAIT_CAUSE_CPU)
      runnable += g_array_index (parts->parts, SpPart, i).weight;

  return parts->totals[SP_ACTIVITY_RUNNING] + runnable >=
         parts->totals[SP_ACTIVITY_WAITING] - runnable;
}

/* The nanoseconds of @metric, which may be NULL, in which a thread ran and its stack is known. */
static double
sum_sampled_running (SpDocument *document, const SpDocumentMetric *metric)
{
  double sum = 0;

  for (gsize row = 0; metric != NULL && row < metric->n_rows; row++)
    {
      const SpDocumentFunction *leaf = sp_document_function_at (
          document,
          sp_document_function_of (document, document->stacks.stacks[metric->stacks[row]].item));

      if (leaf->kind != SP_CODE_KIND_WAITING && !g_str_equal (leaf->name, SP_LABEL_NOT_SAMPLED))
        sum += (double) sp_metric_weight_at (metric, row) * (double) metric->period;
    }

  return sum;
}

/* The main thread of a service may only hand the work out, or wait for the end. */
static gboolean
misses_the_work (SpJudge *self, const SpParts *path)
{
  double elapsed = (double) path->metric->total, work, blocked = 0;

  if (path->totals[SP_ACTIVITY_IDLE] > path->metric->total / 10 * 9)
    return TRUE;
  if (sp_document_get_run (self->document, 0)->ending != SP_RUN_ENDING_CUT)
    return FALSE;

  for (guint i = 0; i < path->parts->len; i++)
    {
      const SpPart *part = &g_array_index (path->parts, SpPart, i);

      if (part->cause == SP_WAIT_CAUSE_FILE || part->cause == SP_WAIT_CAUSE_PAGE_FAULT ||
          part->cause == SP_WAIT_CAUSE_PIPE || part->cause == SP_WAIT_CAUSE_SOCKET)
        blocked += (double) part->weight;
    }

  work = MIN (sum_sampled_running (self->document, sp_judge_find_metric (self, "cpu")), elapsed);
  return blocked < elapsed / 2 && work > elapsed / 20 &&
         sum_sampled_running (self->document, path->metric) < work / 2;
}

static gboolean
judge_path (SpJudge *self)
{
  const SpDocumentMetric *path = sp_judge_find_metric (self, SP_METRIC_CRITICAL_PATH);
  g_autoptr (SpParts) parts =
      path != NULL && path->has_spans ? sp_parts_new (self->document, path, NULL, NULL) : NULL;
  g_autoptr (GString) text = NULL;
  gint64 running, waiting, idle;

  if (parts == NULL || misses_the_work (self, parts))
    return FALSE;

  idle = parts->totals[SP_ACTIVITY_IDLE];
  running = parts->totals[SP_ACTIVITY_RUNNING];
  waiting = parts->totals[SP_ACTIVITY_WAITING];
  text = g_string_new (NULL);
  g_string_printf (text, "%s elapsed%s: %s running, %s waiting",
                   sp_judge_format_time (self, path->total),
                   running > path->total / 3 * 2   ? ", mostly running"
                   : waiting > path->total / 3 * 2 ? ", mostly waiting"
                   : idle > path->total / 3 * 2    ? ", mostly idle"
                                                   : "",
                   running > 0 ? sp_judge_format_time (self, running) : "no",
                   waiting > 0 ? sp_judge_format_time (self, waiting) : "no");
  if (idle > 0)
    g_string_append_printf (text, ", %s idle", sp_judge_format_time (self, idle));
  if (parts->totals[SP_ACTIVITY_UNKNOWN] > path->total / 100)
    g_string_append_printf (text, ", %s unseen",
                            sp_judge_format_time (self, parts->totals[SP_ACTIVITY_UNKNOWN]));

  sp_judge_set_headline (self, text->str);
  add_lines (self, parts, "Where the elapsed time went", "running");
  if (mostly_computes (parts) && sp_judge_find_metric (self, "cpu") != NULL)
    self->result->subject = "cpu";
  return TRUE;
}

/* A service's threads are as good as idle while they sleep, or wait for work or for each other. */
static gint64
weigh_busy (const SpDocumentMetric *wall, gsize row, gpointer document)
{
  SpWaitCause cause;

  return sp_stack_get_activity (document, wall->stacks[row], &cause) == SP_ACTIVITY_IDLE ||
                 cause == SP_WAIT_CAUSE_SLEEP || cause == SP_WAIT_CAUSE_JOIN ||
                 cause == SP_WAIT_CAUSE_CHILD || cause == SP_WAIT_CAUSE_CONDITION ||
                 cause == SP_WAIT_CAUSE_EVENTS
             ? 0
             : sp_metric_weight_at (wall, row);
}

static gboolean
judge_service (SpJudge *self)
{
  const SpDocumentMetric *wall = sp_judge_find_metric (self, "wall");
  g_autoptr (SpParts) parts =
      wall != NULL && sp_judge_find_metric (self, SP_METRIC_CRITICAL_PATH) != NULL
          ? sp_parts_new (self->document, wall, weigh_busy, self->document)
          : NULL;
  g_autofree char *text = NULL;
  gint64 running, waiting;

  /* Most threads that are shorter than a period have no sample. Only `cpu` makes up for that. */
  if (parts == NULL ||
      sum_sampled_running (self->document, wall) <
          sum_sampled_running (self->document, sp_judge_find_metric (self, "cpu")) * 2 / 3)
    return FALSE;

  running = parts->totals[SP_ACTIVITY_RUNNING];
  waiting = parts->totals[SP_ACTIVITY_WAITING];
  text = g_strdup_printf (
      "%s elapsed, with little work in the main thread. All threads: %s running, %s blocked",
      sp_judge_format_time (self, sp_judge_get_duration (self)),
      sp_judge_format_time (self, running),
      waiting > 0 ? sp_judge_format_time (self, waiting) : "none");
  sp_judge_set_headline (self, text);
  add_lines (self, parts, "Where the threads' time went", "running");
  if (mostly_computes (parts) && sp_judge_find_metric (self, "cpu") != NULL)
    self->result->subject = "cpu";
  return TRUE;
}

static void
judge_default (SpJudge *self)
{
  const SpDocumentMetric *metric = sp_document_get_metric (self->document, 0);
  g_autoptr (SpParts) parts = sp_parts_new (self->document, metric, NULL, NULL);
  gboolean is_cpu_time = g_str_equal (metric->name, "cpu") && metric->period > 0;
  gint64 duration = sp_judge_get_duration (self);
  g_autoptr (GString) text = g_string_new (sp_judge_format_amount (self, metric, metric->total));

  if (is_cpu_time)
    g_string_append (text, " of CPU time");
  else if (metric->unit != SP_UNIT_SAMPLES)
    g_string_append_printf (text, " of %s", metric->name);
  if (duration > 0)
    g_string_append_printf (text, " in %s", sp_judge_format_time (self, duration));

  sp_judge_set_headline (self, text->str);
  add_lines (self, parts, is_cpu_time ? "Where the CPU time went" : "Where the cost is",
             is_cpu_time ? "running" : "");
}

static void
add_remark (SpJudge *self)
{
  const SpLock *lock = self->locks != NULL && sp_locks_get_n_locks (self->locks) > 0
                           ? sp_locks_get_lock (self->locks, 0)
                           : NULL;
  GString *text;

  if (lock == NULL || lock->time < sp_judge_get_duration (self) / 10 ||
      g_ptr_array_find (self->named_locks, lock, NULL))
    return;

  sp_lock_describe (lock, sp_document_get_n_runs (self->document), text = g_string_new (NULL));
  self->result->remark = sp_judge_take (self, g_string_free (text, FALSE));
}

void
sp_judge_time (SpJudge *self)
{
  const char *event = sp_document_lookup_metadata (self->document, "period");
  g_autoptr (SpLocks) locks = NULL;

  if (judge_trace (self))
    return;

  /* Whoever samples another event than time asks about that event. */
  self->locks = locks = event == NULL ? sp_locks_new (self->document, NULL, NULL) : NULL;
  if (event != NULL || (!judge_path (self) && !judge_service (self)))
    judge_default (self);

  add_remark (self);
  self->locks = NULL;
}
