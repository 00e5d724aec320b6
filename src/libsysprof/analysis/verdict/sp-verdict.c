/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "analysis/verdict/sp-verdict.h"

#include "analysis/sp-selection-private.h"
#include "analysis/verdict/sp-parts-private.h"
#include "document/sp-weight-text-private.h"
#include "document/waits/sp-wait-graph-private.h"

#define MAX_LINES 5
#define MIN_SHARE 0.02
/* A wait with this share, whose end nobody is known to have caused, gets a word on the other
 * threads.
 */
#define MIN_SHARE_TO_LOOK_AROUND 0.25

struct _SpVerdict
{
  GObject parent_instance;

  GStringChunk *strings;
  const char *headline;
  const char *heading;
  const char *remark;
  const char *metric;
  const char *subject;
  GArray *lines;
};

typedef struct
{
  SpVerdict *result;
  SpDocument *document;
  SpLocks *locks;         /* nullable */
  GPtrArray *named_locks; /* those that a line names */
} Judge;

/* The rows of one part, in order of time. */
typedef struct
{
  SpDocument *document;
  const SpPart *part;
  guint32 thread;
  GArray *starts; /* gint64 */
  GArray *sums;   /* gint64: the length of the rows before each, and of all */
} Stretches;

G_DEFINE_FINAL_TYPE (SpVerdict, sp_verdict, G_TYPE_OBJECT)

static void
sp_verdict_finalize (GObject *object)
{
  g_array_unref (SP_VERDICT (object)->lines);
  g_string_chunk_free (SP_VERDICT (object)->strings);

  G_OBJECT_CLASS (sp_verdict_parent_class)->finalize (object);
}

static void
sp_verdict_class_init (SpVerdictClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = sp_verdict_finalize;
}

static void
sp_verdict_init (SpVerdict *self)
{
  self->strings = g_string_chunk_new (1024);
  self->lines = g_array_new (FALSE, FALSE, sizeof (SpVerdictLine));
}

static const char *
take (Judge *self, char *text)
{
  g_autofree char *owned = text;

  return g_string_chunk_insert (self->result->strings, owned);
}

/* All amounts are means over the runs. A sum of peaks, or of elapsed times, would mislead. */
static gint64
per_run (Judge *self, gint64 total)
{
  guint n_runs = sp_document_get_n_runs (self->document);

  return total / n_runs + (2 * (total % n_runs) >= n_runs);
}

static const char *
format_time (Judge *self, gint64 time)
{
  return take (self, sp_format_weight (SP_UNIT_NANOSECONDS, per_run (self, time)));
}

/* The length of all runs, without the time between them. */
static gint64
get_duration (Judge *self)
{
  guint n_runs = sp_document_get_n_runs (self->document);
  gint64 sum = 0;

  for (guint i = 0; i < n_runs; i++)
    sum += MIN (sp_document_get_run (self->document, i)->duration, G_MAXINT64 - sum);
  return n_runs > 1 ? sum : sp_document_get_duration (self->document);
}

static void
set_headline (Judge *self, const char *text)
{
  guint n_runs = sp_document_get_n_runs (self->document);

  self->result->headline =
      take (self, n_runs > 1 ? g_strdup_printf ("%s, as the mean of %u runs.", text, n_runs)
                             : g_strconcat (text, ".", NULL));
}

static const char *
format_amount (Judge *self, const SpDocumentMetric *metric, gint64 weight)
{
  gint64 time;

  return metric->period > 0 && !__builtin_mul_overflow (weight, metric->period, &time)
             ? format_time (self, time)
             : take (self, sp_format_weight (metric->unit, per_run (self, weight)));
}

/* NULL if it is missing or empty. */
static const SpDocumentMetric *
find_metric (Judge *self, const char *name)
{
  const SpDocumentMetric *metric = sp_document_lookup_metric (self->document, name, NULL);

  return metric != NULL && metric->total > 0 ? metric : NULL;
}

/* How much of the stretches lies before @time. */
static gint64
measure_until (const Stretches *self, gint64 time)
{
  const gint64 *starts = (const gint64 *) self->starts->data;
  const gint64 *sums = (const gint64 *) self->sums->data;
  gsize n = sp_times_count_before (starts, self->starts->len, time);

  return n > 0 ? MIN (sums[n - 1] + time - starts[n - 1], sums[n]) : 0;
}

/* What the other threads of the process did during the stretches. A thread that sleeps beside one
 * that waits for a time or for events is of no interest.
 */
static gint64
weigh_meanwhile (const SpDocumentMetric *wall, gsize row, gpointer data)
{
  const Stretches *self = data;
  const SpDocumentThread *own = sp_document_get_thread (self->document, self->thread);
  const SpDocumentThread *other = sp_document_get_thread (self->document, wall->threads[row]);
  SpWaitCause cause;

  if (other->process != own->process || other->whole == own->whole ||
      sp_stack_get_activity (self->document, wall->stacks[row], &cause) == SP_ACTIVITY_IDLE ||
      cause == SP_WAIT_CAUSE_JOIN || cause == SP_WAIT_CAUSE_CPU ||
      (cause == SP_WAIT_CAUSE_SLEEP && self->part->cause != SP_WAIT_CAUSE_CONDITION &&
       self->part->cause != SP_WAIT_CAUSE_LOCK) ||
      (cause == SP_WAIT_CAUSE_LOCK && self->part->cause == SP_WAIT_CAUSE_LOCK))
    return 0;

  return measure_until (self, wall->times[row] + sp_metric_weight_at (wall, row)) -
         measure_until (self, wall->times[row]);
}

/* Returns whether the text tells of the holder of a lock. */
static gboolean
describe (Judge *self, const SpPart *part, const char *verb, GString *text)
{
  const SpLock *lock = sp_part_describe (part, self->document, verb, self->locks, text);

  g_ptr_array_add (self->named_locks, (gpointer) lock);
  return lock != NULL && (part->cause != SP_WAIT_CAUSE_LOCK || sp_lock_find_holder (lock) != NULL);
}

static void
append_meanwhile (Judge *self, const SpParts *path, guint position, GString *text)
{
  const SpPart *part = &g_array_index (path->parts, SpPart, position);
  const SpDocumentMetric *wall = find_metric (self, "wall");
  g_autoptr (GArray) starts = g_array_new (FALSE, FALSE, sizeof (gint64));
  g_autoptr (GArray) sums = g_array_new (FALSE, FALSE, sizeof (gint64));
  Stretches stretches = { self->document, part, path->metric->threads[part->heaviest_row], starts,
                          sums };
  g_autoptr (SpParts) others = NULL;
  gint64 sum = 0;

  if (wall == NULL || !wall->has_spans ||
      (part->cause != SP_WAIT_CAUSE_CONDITION && part->cause != SP_WAIT_CAUSE_EVENTS &&
       part->cause != SP_WAIT_CAUSE_SLEEP && part->cause != SP_WAIT_CAUSE_JOIN &&
       part->cause != SP_WAIT_CAUSE_LOCK))
    return;

  g_array_append_val (sums, sum);
  for (gsize row = 0; row < path->metric->n_rows; row++)
    if (path->part_ids[row] == position)
      {
        sum += sp_metric_weight_at (path->metric, row);
        g_array_append_vals (starts, &path->metric->times[row], 1);
        g_array_append_val (sums, sum);
      }

  others = sp_parts_new (self->document, wall, weigh_meanwhile, &stretches);
  if (others->parts->len == 0 || g_array_index (others->parts, SpPart, 0).weight < sum / 4)
    return;

  g_string_append (text, ", while other threads were ");
  describe (self, &g_array_index (others->parts, SpPart, 0), "running", text);
}

static void
add_lines (Judge *self, const SpParts *parts, const char *heading, const char *verb)
{
  const SpDocumentMetric *metric = parts->metric;
  gint64 total = 0;

  for (guint i = 0; i < G_N_ELEMENTS (parts->totals); i++)
    total += parts->totals[i];

  self->result->heading = heading;
  self->result->metric = self->result->subject = take (self, g_strdup (metric->name));

  for (guint i = 0; i < parts->parts->len && self->result->lines->len < MAX_LINES; i++)
    {
      const SpPart *part = &g_array_index (parts->parts, SpPart, i);
      g_autoptr (GString) text = g_string_new (NULL);
      SpVerdictLine line = {
        .amount = format_amount (self, metric, part->weight),
        .share = (double) part->weight / (double) total,
        .function = part->function,
        .frame = part->function != SP_NO_ID ? part->details[SP_DETAIL_LINE].id : SP_NO_ID,
        .stack = part->details[SP_DETAIL_STACK].id,
        .thread = metric->threads[part->heaviest_row],
        .time = metric->times[part->heaviest_row],
        .duration = metric->has_spans ? sp_metric_weight_at (metric, part->heaviest_row) : 0,
      };

      /* A flat profile still gets its first few. */
      if (line.share < MIN_SHARE && (i >= 3 || line.share < MIN_SHARE / 4) && i > 0)
        continue;

      if (!describe (self, part, verb, text) && line.share >= MIN_SHARE_TO_LOOK_AROUND &&
          g_str_equal (metric->name, SP_METRIC_CRITICAL_PATH))
        append_meanwhile (self, parts, i, text);

      line.text = take (self, g_string_free (g_steal_pointer (&text), FALSE));
      g_array_append_val (self->result->lines, line);
    }
}

/* The stacks of a heap end in the allocator, and those of a trace in the function itself. */
static gboolean
judge_instruments (Judge *self)
{
  const SpDocumentMetric *allocated = find_metric (self, "allocated");
  const SpDocumentMetric *metric = allocated ?: find_metric (self, "trace");
  g_autoptr (SpParts) parts =
      metric != NULL ? sp_parts_new (self->document, metric, NULL, NULL) : NULL;
  const SpDocumentMetric *count = find_metric (self, "allocations");
  const SpDocumentMetric *peak = find_metric (self, "peak"), *leaked = find_metric (self, "leaked");
  g_autoptr (GString) text = NULL;
  gint64 n_calls;

  if (metric == NULL)
    return FALSE;

  for (guint i = 0; i < parts->parts->len; i++)
    g_array_index (parts->parts, SpPart, i).details[SP_DETAIL_CALLEE].weight = 0;
  n_calls = (gint64) metric->n_calls;

  text = g_string_new (format_amount (self, metric, metric->total));
  if (allocated == NULL)
    g_string_append_printf (text, " in %s traced call%s",
                            take (self, sp_format_weight (SP_UNIT_COUNT, per_run (self, n_calls))),
                            per_run (self, n_calls) == 1 ? "" : "s");
  else
    g_string_append (text, " allocated");

  if (allocated != NULL && count != NULL)
    g_string_append_printf (text, " in %s block%s", format_amount (self, count, count->total),
                            per_run (self, count->total) == 1 ? "" : "s");
  if (allocated != NULL && peak != NULL)
    g_string_append_printf (text, ": %s at the peak, %s not freed",
                            format_amount (self, peak, peak->total),
                            format_amount (self, peak, leaked != NULL ? leaked->total : 0));

  set_headline (self, text->str);
  add_lines (self, parts,
             allocated != NULL ? "Where the memory was allocated" : "Where the traced time went",
             "");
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

static gboolean
judge_path (Judge *self)
{
  const SpDocumentMetric *path = find_metric (self, SP_METRIC_CRITICAL_PATH);
  g_autoptr (SpParts) parts =
      path != NULL && path->has_spans ? sp_parts_new (self->document, path, NULL, NULL) : NULL;
  g_autoptr (GString) text = NULL;
  gint64 running, waiting, idle;

  /* The main thread of a service may have nothing to do with its work. */
  if (parts == NULL || (idle = parts->totals[SP_ACTIVITY_IDLE]) > path->total / 10 * 9)
    return FALSE;

  running = parts->totals[SP_ACTIVITY_RUNNING];
  waiting = parts->totals[SP_ACTIVITY_WAITING];
  text = g_string_new (NULL);
  g_string_printf (text, "%s elapsed%s: %s running, %s waiting", format_time (self, path->total),
                   running > path->total / 3 * 2   ? ", mostly running"
                   : waiting > path->total / 3 * 2 ? ", mostly waiting"
                   : idle > path->total / 3 * 2    ? ", mostly idle"
                                                   : "",
                   running > 0 ? format_time (self, running) : "no",
                   waiting > 0 ? format_time (self, waiting) : "no");
  if (idle > 0)
    g_string_append_printf (text, ", %s idle", format_time (self, idle));
  if (parts->totals[SP_ACTIVITY_UNKNOWN] > path->total / 100)
    g_string_append_printf (text, ", %s unseen",
                            format_time (self, parts->totals[SP_ACTIVITY_UNKNOWN]));

  set_headline (self, text->str);
  add_lines (self, parts, "Where the elapsed time went", "running");
  if (mostly_computes (parts) && find_metric (self, "cpu") != NULL)
    self->result->subject = "cpu";
  return TRUE;
}

/* Of a service's threads, those that sleep or wait for others to end are as good as idle. */
static gint64
weigh_busy (const SpDocumentMetric *wall, gsize row, gpointer document)
{
  SpWaitCause cause;

  return sp_stack_get_activity (document, wall->stacks[row], &cause) == SP_ACTIVITY_IDLE ||
                 cause == SP_WAIT_CAUSE_SLEEP || cause == SP_WAIT_CAUSE_JOIN ||
                 cause == SP_WAIT_CAUSE_CHILD || cause == SP_WAIT_CAUSE_CONDITION
             ? 0
             : sp_metric_weight_at (wall, row);
}

static gboolean
judge_service (Judge *self)
{
  const SpDocumentMetric *wall = find_metric (self, "wall");
  g_autoptr (SpParts) parts = wall != NULL && find_metric (self, SP_METRIC_CRITICAL_PATH) != NULL
                                  ? sp_parts_new (self->document, wall, weigh_busy, self->document)
                                  : NULL;
  g_autofree char *text = NULL;
  gint64 running, waiting;

  if (parts == NULL)
    return FALSE;

  running = parts->totals[SP_ACTIVITY_RUNNING];
  waiting = parts->totals[SP_ACTIVITY_WAITING];
  text =
      g_strdup_printf ("%s elapsed, with the main thread idle. All threads: %s running, %s blocked",
                       format_time (self, get_duration (self)), format_time (self, running),
                       format_time (self, waiting));
  set_headline (self, text);
  add_lines (self, parts, "Where the threads' time went", "running");
  if (mostly_computes (parts) && find_metric (self, "cpu") != NULL)
    self->result->subject = "cpu";
  return TRUE;
}

static void
judge_default (Judge *self)
{
  const SpDocumentMetric *metric = sp_document_get_metric (self->document, 0);
  g_autoptr (SpParts) parts = sp_parts_new (self->document, metric, NULL, NULL);
  gboolean is_cpu_time = g_str_equal (metric->name, "cpu") && metric->period > 0;
  gint64 duration = get_duration (self);
  g_autoptr (GString) text = g_string_new (format_amount (self, metric, metric->total));

  if (is_cpu_time)
    g_string_append (text, " of CPU time");
  else if (metric->unit != SP_UNIT_SAMPLES)
    g_string_append_printf (text, " of %s", metric->name);
  if (duration > 0)
    g_string_append_printf (text, " in %s", format_time (self, duration));

  set_headline (self, text->str);
  add_lines (self, parts, is_cpu_time ? "Where the CPU time went" : "Where the cost is",
             is_cpu_time ? "running" : "");
}

static void
add_remark (Judge *self)
{
  const SpLock *lock = self->locks != NULL && sp_locks_get_n_locks (self->locks) > 0
                           ? sp_locks_get_lock (self->locks, 0)
                           : NULL;
  GString *text;

  if (lock == NULL || lock->time < get_duration (self) / 10 ||
      g_ptr_array_find (self->named_locks, lock, NULL))
    return;

  sp_lock_describe (lock, sp_document_get_n_runs (self->document), text = g_string_new (NULL));
  self->result->remark = take (self, g_string_free (text, FALSE));
}

/**
 * sp_verdict_new:
 * @document: a document
 *
 * Finds out what the whole document says. That is about allocations or traced calls if it has
 * those, and else about the critical path, and else about its default metric. It takes time in
 * proportion to the rows. If the document has several runs, all amounts are their means.
 *
 * Returns: (transfer full): the verdict
 */
SpVerdict *
sp_verdict_new (SpDocument *document)
{
  g_autoptr (GPtrArray) named_locks = g_ptr_array_new ();
  g_autoptr (SpLocks) locks = NULL;
  const char *event;
  Judge self;

  g_return_val_if_fail (SP_IS_DOCUMENT (document), NULL);

  self = (Judge){ g_object_new (SP_TYPE_VERDICT, NULL), document, NULL, named_locks };
  if (judge_instruments (&self))
    return self.result;

  /* Whoever samples another event than time asks about that event. */
  event = sp_document_lookup_metadata (document, "period");
  self.locks = locks = event == NULL ? sp_locks_new (document, NULL, NULL) : NULL;
  if (event != NULL || (!judge_path (&self) && !judge_service (&self)))
    judge_default (&self);

  add_remark (&self);
  return self.result;
}

/**
 * sp_verdict_get_headline:
 * @self: a verdict
 *
 * Returns: a sentence such as `3.90 s elapsed, mostly waiting: 200 ms running, 3.70 s waiting.`
 */
const char *
sp_verdict_get_headline (SpVerdict *self)
{
  g_return_val_if_fail (SP_IS_VERDICT (self), NULL);

  return self->headline;
}

/**
 * sp_verdict_get_heading:
 * @self: a verdict
 *
 * Returns: what the lines are parts of, such as `Where the elapsed time went`
 */
const char *
sp_verdict_get_heading (SpVerdict *self)
{
  g_return_val_if_fail (SP_IS_VERDICT (self), NULL);

  return self->heading;
}

/**
 * sp_verdict_get_n_lines:
 * @self: a verdict
 *
 * Returns: the number of its lines, which is 0 for an empty document
 */
guint
sp_verdict_get_n_lines (SpVerdict *self)
{
  g_return_val_if_fail (SP_IS_VERDICT (self), 0);

  return self->lines->len;
}

/**
 * sp_verdict_get_line:
 * @self: a verdict
 * @position: 0 for the largest part. Idle time comes last, however large it is
 *
 * Returns: (transfer none): a line
 */
const SpVerdictLine *
sp_verdict_get_line (SpVerdict *self, guint position)
{
  g_return_val_if_fail (position < sp_verdict_get_n_lines (self), NULL);

  return &g_array_index (self->lines, SpVerdictLine, position);
}

/**
 * sp_verdict_get_remark:
 * @self: a verdict
 *
 * Returns: (nullable): a sentence on a much contended lock that the lines do not name
 */
const char *
sp_verdict_get_remark (SpVerdict *self)
{
  g_return_val_if_fail (SP_IS_VERDICT (self), NULL);

  return self->remark;
}

/**
 * sp_verdict_get_metric:
 * @self: a verdict
 *
 * Returns: the name of the metric that the lines are from
 */
const char *
sp_verdict_get_metric (SpVerdict *self)
{
  g_return_val_if_fail (SP_IS_VERDICT (self), NULL);

  return self->metric;
}

/**
 * sp_verdict_get_subject:
 * @self: a verdict
 *
 * Returns: the name of the metric to look at next, which is `cpu` for a program that mostly
 * computes
 */
const char *
sp_verdict_get_subject (SpVerdict *self)
{
  g_return_val_if_fail (SP_IS_VERDICT (self), NULL);

  return self->subject;
}
