/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "document/quality/sp-quality-private.h"

#include <math.h>

#include "base/sp-huge-pages-private.h"
#include "base/sp-waits-private.h"

/* A finding is serious if it affects at least this share. */
#define SERIOUS_MISSING 0.01
#define SERIOUS_TRUNCATED 0.02
#define SERIOUS_UNSAMPLED 0.2
#define SERIOUS_SHORT_WAITS 0.2
#define SERIOUS_STOPS 0.2

/* Sampling misses a little of every run, and most of a very short one. */
#define MIN_UNSAMPLED_SHARE 0.05
#define MIN_UNSAMPLED_PERIODS 20
#define MIN_SHORT_WAITS_SHARE 0.02

#define MAX_STACK_SIZE 65528

typedef struct
{
  guint32 stack;
  gint64 count;
} StackCount;

static inline StackCount
count_row (const SpDocumentMetric *metric, gsize row)
{
  return (StackCount){ metric->stacks[row],
                       metric->unit == SP_UNIT_SAMPLES && metric->weights != NULL
                           ? metric->weights[row]
                           : 1 };
}

/* The StackCount behind a metric whose rows are sums, or else NULL. */
static GArray *
list_sums (const SpDocumentMetric *metric)
{
  const SpMetricData *data = (const SpMetricData *) metric;
  GArray *sums = data->pages != NULL ? g_array_new (FALSE, FALSE, sizeof (StackCount)) : NULL;

  for (guint i = 0; sums != NULL && i < data->pages->tracks->len; i++)
    {
      const SpPageTrack *track = data->pages->tracks->pdata[i];

      for (guint j = 0; j < track->sums->len; j++)
        {
          const SpPageSum *sum = sp_page_track_sum_at (track, j);

          g_array_append_vals (
              sums, &(StackCount){ sum->stack, sp_page_view_count (data->view, sum->totals) }, 1);
        }
    }

  return sums;
}

char *
sp_format_finding_share (double share)
{
  char number[G_ASCII_DTOSTR_BUF_SIZE];

  if (share > 0 && share < 0.001)
    return g_strdup ("under 0.1%");

  g_ascii_formatd (number, sizeof number, share >= 1 ? "%.0f" : "%.1f",
                   share >= 1 ? 100 : MIN (share * 100, 99.9));
  return g_strconcat (number, "%", NULL);
}

void
sp_document_add_finding (SpDocument *self, SpFinding finding, char *summary, const char *remedy)
{
  summary[0] = finding.module == SP_NO_ID ? g_ascii_toupper (summary[0]) : summary[0];
  finding.summary = sp_document_copy_text (self, summary);
  finding.remedy = sp_document_copy_text (self, remedy);
  g_array_append_val (self->findings, finding);
  g_free (summary);
}

static gboolean
recorded_with (SpDocument *self, const char *key, const char *value)
{
  return g_strcmp0 (sp_document_lookup_metadata (self, key), value) == 0;
}

static void
assess_missing (SpDocument *self,
                SpFindingKind kind,
                guint64 count,
                const char *fate,
                const char *remedy)
{
  const SpQuality *quality = &self->quality;
  g_autofree char *text = NULL;
  double share;

  if (count == 0)
    return;

  share =
      count / ((double) quality->samples - quality->stackless + quality->lost + quality->throttled);
  text = sp_format_finding_share (share);
  sp_document_add_finding (
      self, (SpFinding){ kind, SP_NO_ID, share, share >= SERIOUS_MISSING },
      g_strdup_printf ("%s of the samples (%" G_GUINT64_FORMAT ") %s.", text, count, fate), remedy);
}

static SpRemedyKind
authorize_if_unprivileged (SpDocument *self)
{
  return recorded_with (self, "kernel", "true") ? SP_REMEDY_KIND_OTHER : SP_REMEDY_KIND_AUTHORIZE;
}

static const char *
choose_truncation_remedy (SpDocument *self, SpRemedyKind *kind)
{
  const char *size = sp_document_lookup_metadata (self, "stack-size");

  *kind = SP_REMEDY_KIND_UNWIND;
  if (recorded_with (self, "unwind", "fp"))
    return g_str_equal (self->format, "perf")
               ? "Record with --call-graph dwarf, or build everything with -fno-omit-frame-pointer."
               : "Record without --unwind fp, or build everything with -fno-omit-frame-pointer.";

  *kind = SP_REMEDY_KIND_OTHER;
  if (size != NULL && g_ascii_strtoull (size, NULL, 10) >= MAX_STACK_SIZE)
    return "Build with -fno-omit-frame-pointer, so that deep stacks can be followed further.";

  *kind = SP_REMEDY_KIND_STACK_SIZE;
  if (g_str_equal (self->format, "perf"))
    return "Record with --call-graph dwarf," G_STRINGIFY (
        MAX_STACK_SIZE) ", or build with -fno-omit-frame-pointer.";

  return "Record with --stack-size " G_STRINGIFY (
      MAX_STACK_SIZE) ", or build with -fno-omit-frame-pointer.";
}

static void
assess_truncated (SpDocument *self, guint64 n_cut_at_jit)
{
  SpFinding finding = { SP_FINDING_KIND_TRUNCATED, SP_NO_ID };
  gboolean is_jit = n_cut_at_jit > self->quality.truncated / 2;
  g_autofree char *text = NULL, *remedy = NULL;

  if (self->quality.truncated == 0)
    return;

  finding.share = (double) self->quality.truncated / self->quality.samples;
  finding.serious = finding.share >= SERIOUS_TRUNCATED;
  text = sp_format_finding_share (finding.share);

  remedy = is_jit ? sp_document_suggest_perf_map (self, &finding)
                  : g_strdup (choose_truncation_remedy (self, &finding.remedy_kind));
  sp_document_add_finding (
      self, finding,
      g_strdup_printf ("%s of the stacks (%" G_GUINT64_FORMAT
                       ") do not reach their root, and are shown under [truncated].%s",
                       text, self->quality.truncated,
                       is_jit ? " Most stop at generated code." : ""),
      remedy);
}

/* The samples that the recorder wrote for CPU time of which it had no stack. */
static guint64
count_stackless (SpDocument *self, const SpDocumentMetric *metric)
{
  g_autofree gboolean *is_label = g_new (gboolean, self->frames->len);
  gboolean has_any = FALSE;
  guint64 count = 0;

  for (guint i = 0; i < self->frames->len; i++)
    {
      const char *name = sp_document_function_at (self, sp_document_function_of (self, i))->name;

      is_label[i] = g_str_equal (name, SP_LABEL_NOT_SAMPLED) || g_str_equal (name, SP_LABEL_KERNEL);
      has_any |= is_label[i];
    }

  for (gsize row = 0; has_any && metric->unit == SP_UNIT_SAMPLES && row < metric->n_rows; row++)
    {
      const SpStack *stack = &self->stacks.stacks[metric->stacks[row]];

      if (stack->caller == SP_ID_NONE && is_label[stack->item])
        count += metric->weights != NULL ? metric->weights[row] : 1;
    }

  return count;
}

static void
assess_unsampled (SpDocument *self, const SpDocumentMetric *metric)
{
  SpQuality *quality = &self->quality;
  double sampled = ((double) metric->total - quality->stackless) * metric->period;
  g_autofree char *text = NULL;
  double unexplained;
  double share;

  if (quality->cpu_time <= 0 || metric->period == 0)
    return;

  quality->unsampled_time =
      sampled < (double) quality->cpu_time ? quality->cpu_time - (gint64) sampled : 0;

  /* Lost and throttled samples have findings of their own. */
  unexplained =
      quality->unsampled_time - ((double) quality->lost + quality->throttled) * metric->period;
  share = unexplained / quality->cpu_time;
  if (share < MIN_UNSAMPLED_SHARE || unexplained < (double) metric->period * MIN_UNSAMPLED_PERIODS)
    return;

  text = sp_format_finding_share (share);
  sp_document_add_finding (
      self,
      (SpFinding){ SP_FINDING_KIND_UNSAMPLED, SP_NO_ID, share, share >= SERIOUS_UNSAMPLED,
                   .remedy_kind = authorize_if_unprivileged (self) },
      g_strdup_printf ("%s of the CPU time (%.0f of %.0f ms) has no stack%s.", text,
                       unexplained / 1e6, quality->cpu_time / 1e6,
                       quality->stackless > 0
                           ? ", and is shown under its process as [not sampled] or [kernel]"
                           : ""),
      recorded_with (self, "kernel", "true")
          ? "Record at a higher rate with -F, to catch short-lived threads and processes."
          : "Record with --authorize, to sample short-lived threads and processes, and the "
            "kernel.");
}

static void
assess_short_waits (SpDocument *self)
{
  const SpDocumentMetric *metric = sp_document_lookup_metric (self, "off-cpu", NULL);
  g_autofree char *text = NULL;
  const SpDocumentMetric *wall = sp_document_lookup_metric (self, "wall", NULL);
  gboolean is_serious;
  guint32 label = 0;
  double share = 0;

  while (metric != NULL && label < self->functions->len &&
         !g_str_equal (sp_document_function_at (self, label)->name, SP_LABEL_SHORT_WAITS))
    label++;

  for (gsize row = 0; metric != NULL && metric->weights != NULL && row < metric->n_rows; row++)
    if (sp_document_function_of (self, self->stacks.stacks[metric->stacks[row]].item) == label)
      share += (double) metric->weights[row] / metric->total;

  /* Say nothing if short waits are a small part of the waits, or of the wall time: they cannot then
   * mislead.
   */
  if (metric == NULL || share < MIN_SHORT_WAITS_SHARE ||
      (wall != NULL &&
       share * (double) metric->total < MIN_SHORT_WAITS_SHARE * (double) wall->total))
    return;

  text = sp_format_finding_share (share);
  is_serious = share >= SERIOUS_SHORT_WAITS &&
               share * (double) metric->total >= SERIOUS_SHORT_WAITS / 2 * (double) self->duration;
  sp_document_add_finding (
      self,
      (SpFinding){ SP_FINDING_KIND_SHORT_WAITS, SP_NO_ID, share, is_serious,
                   .remedy_kind = authorize_if_unprivileged (self) },
      g_strdup_printf ("%s of the waiting time has no stack, and is shown under [short waits].",
                       text),
      recorded_with (self, "kernel", "true")
          ? "Record with a smaller --stack-size or a larger --ring-size."
          : "Record with --authorize, which takes stacks as waits begin.");
}

static gint64
get_number (SpDocument *self, const char *key)
{
  const char *text = sp_document_lookup_metadata (self, key);

  return text != NULL ? MAX (g_ascii_strtoll (text, NULL, 10), 0) : 0;
}

static void
assess_stops (SpDocument *self)
{
  SpQuality *quality = &self->quality;
  double share;

  quality->stop_median = get_number (self, "stop-median-ns");
  quality->stop_max = get_number (self, "stop-max-ns");
  if (quality->stop_max == 0)
    return;

  share = MIN ((double) quality->stop_median / MAX (get_number (self, "period-ns"), 1), 1);
  sp_document_add_finding (
      self, (SpFinding){ SP_FINDING_KIND_STOPS, SP_NO_ID, share, share >= SERIOUS_STOPS },
      g_strdup_printf ("A sample stopped its thread for a median of %.0f µs, and for %.0f "
                       "µs at most.",
                       quality->stop_median / 1e3, quality->stop_max / 1e3),
      "To disturb it less, record at a lower rate with -F, or without --sampler suspend.");
}

/* The metrics that come with waits count only if there was more waiting than anything else, and the
 * samples are of time.
 */
static gboolean
has_other_rows (SpDocument *self)
{
  static const char *const derived[] = { "wall", "blocking", "critical-path", NULL };
  gint64 least_waiting =
      sp_document_lookup_metadata (self, "period") == NULL ? self->duration / 2 : G_MAXINT64;

  for (guint i = 1; i < self->metrics->len; i++)
    {
      const SpDocumentMetric *metric = sp_document_get_metric (self, i);

      if (metric->unit != SP_UNIT_SAMPLES && !g_strv_contains (derived, metric->name) &&
          metric->total > (g_str_equal (metric->name, "off-cpu") ? least_waiting : 0))
        return TRUE;
    }

  return FALSE;
}

static void
assess_few_samples (SpDocument *self, const SpDocumentMetric *metric)
{
  gint64 samples = metric->total;

  /* Without times, weights may have been scaled, and say nothing of the samples behind them. */
  if (metric->unit != SP_UNIT_SAMPLES || !self->has_times || samples >= SP_FEW_SAMPLES)
    return;

  /* Few samples do not matter if the profile has other data, such as traced calls. */
  if (has_other_rows (self))
    return;

  /* The widest 95% interval of a share is 0.98 / sqrt (n) either way. */
  sp_document_add_finding (
      self, (SpFinding){ SP_FINDING_KIND_FEW_SAMPLES, SP_NO_ID, 1, TRUE },
      samples == 0
          ? g_strdup ("There are no samples.")
          : g_strdup_printf ("With only %u sample%s, a share can be off by %.0f points.",
                             (guint) samples, samples == 1 ? "" : "s", 98 / sqrt (samples)),
      sp_document_lookup_metadata (self, "period") != NULL
          ? "Record more work, or with a shorter --period. With 1, every event is sampled."
          : "Record more work, or at a higher rate with -F.");
}

static gboolean
set_contains (const SpStackTable *sets, guint32 set, guint32 item)
{
  while (set < sets->n_stacks && sets->stacks[set].item != item)
    set = sets->stacks[set].caller;

  return set != SP_ID_NONE;
}

/* Counts the truncated and the unnamed samples, and the latter per module too. Returns how many of
 * the truncated ones are cut at unnamed generated code.
 *
 * Only two things about a stack matter here: the set of modules that have unnamed code in it, and
 * whether it is truncated. There are few such sets, so they are interned, and samples are summed
 * per set.
 */
static guint64
count_flaws (SpDocument *self, const SpDocumentMetric *metric, SpUnnamedCode *modules)
{
  const guint32 truncated = self->modules->len, cut_at_jit = truncated + 1;
  guint64 n_cut_at_jit = 0;
  const SpStack *stacks = self->stacks.stacks;
  g_autofree guint32 *frame_flaws = g_new (guint32, self->frames->len);
  g_autofree guint32 *stack_sets = NULL;
  g_autofree gint64 *set_samples = NULL;
  g_auto (SpStackTable) sets = { 0 };
  g_autoptr (GArray) sums = NULL;

  for (guint i = 0; i < self->frames->len; i++)
    {
      const SpDocumentFunction *function =
          sp_document_function_at (self, sp_document_function_of (self, i));

      frame_flaws[i] = i == SP_FRAME_TRUNCATED ? truncated
                       : function->unnamed     ? function->module
                                               : SP_ID_NONE;
    }

  stack_sets = sp_new_huge (guint32, self->stacks.n_stacks);
  for (guint32 i = 0; i < self->stacks.n_stacks; i++)
    {
      guint32 set = stacks[i].caller != SP_ID_NONE ? stack_sets[stacks[i].caller] : SP_ID_NONE;
      guint32 flaw = frame_flaws[stacks[i].item];

      if (flaw < truncated && set != SP_ID_NONE &&
          stacks[stacks[i].caller].item == SP_FRAME_TRUNCATED &&
          sp_document_get_module (self, flaw)->kind == SP_CODE_KIND_JIT)
        set = sp_stack_table_push (&sets, set, cut_at_jit);

      stack_sets[i] = flaw == SP_ID_NONE || set_contains (&sets, set, flaw)
                          ? set
                          : sp_stack_table_push (&sets, set, flaw);
    }

  if (sets.n_stacks == 0)
    return 0;

  set_samples = g_new0 (gint64, sets.n_stacks);
  sums = list_sums (metric);
  for (gsize i = 0; i < (sums != NULL ? sums->len : metric->n_rows); i++)
    {
      StackCount item = sums != NULL ? g_array_index (sums, StackCount, i) : count_row (metric, i);
      guint32 set = stack_sets[item.stack];
      gint64 samples = item.count;
      guint32 flaw;

      if (set == SP_ID_NONE)
        continue;

      set_samples[set] += samples;

      flaw = frame_flaws[stacks[item.stack].item];
      if (flaw < truncated)
        {
          modules[flaw].self += samples;
          self->quality.unnamed += samples;
        }
    }

  for (guint32 set = sets.n_stacks; set-- > 0;)
    {
      if (sets.stacks[set].item == truncated)
        self->quality.truncated += set_samples[set];
      else if (sets.stacks[set].item == cut_at_jit)
        n_cut_at_jit += set_samples[set];
      else
        modules[sets.stacks[set].item].total += set_samples[set];

      if (sets.stacks[set].caller != SP_ID_NONE)
        set_samples[sets.stacks[set].caller] += set_samples[set];
    }

  return n_cut_at_jit;
}

static int
compare_findings (gconstpointer a, gconstpointer b)
{
  const SpFinding *first = a;
  const SpFinding *second = b;

  if (first->serious != second->serious)
    return second->serious - first->serious;

  return (first->share < second->share) - (first->share > second->share);
}

/* Returns the default metric, or if that has no rows, the first one that has. */
static const SpDocumentMetric *
choose_metric (SpDocument *self)
{
  for (guint i = 0; i < self->metrics->len; i++)
    if (sp_document_get_metric (self, i)->n_rows > 0)
      return sp_document_get_metric (self, i);

  return sp_document_get_metric (self, 0);
}

void
sp_document_assess_quality (SpDocument *self)
{
  const SpDocumentMetric *metric = choose_metric (self);
  g_autofree SpUnnamedCode *modules = g_new0 (SpUnnamedCode, self->modules->len);
  gboolean is_perf = g_str_equal (self->format, "perf");
  guint64 n_cut_at_jit;

  for (guint i = 0; i < self->modules->len; i++)
    modules[i].module = i;

  self->quality.samples =
      metric->unit == SP_UNIT_SAMPLES ? (guint64) metric->total : metric->n_events;
  self->quality.stackless = count_stackless (self, sp_document_get_metric (self, 0));
  n_cut_at_jit = count_flaws (self, metric, modules);

  assess_missing (self, SP_FINDING_KIND_LOST, self->quality.lost,
                  "were lost, because the recorder fell behind",
                  is_perf ? "Record at a lower rate with -F, or with larger buffers with -m."
                          : "Record at a lower rate with -F, with a smaller --stack-size, or with "
                            "a higher ulimit -l.");
  assess_missing (
      self, SP_FINDING_KIND_THROTTLED, self->quality.throttled,
      "were not taken, because the kernel limited the rate",
      "Record at a lower rate with -F, or raise the sysctl kernel.perf_event_max_sample_rate.");
  assess_truncated (self, n_cut_at_jit);
  assess_unsampled (self, sp_document_get_metric (self, 0));
  assess_few_samples (self, sp_document_get_metric (self, 0));
  assess_short_waits (self);
  assess_stops (self);
  sp_document_assess_heap (self);

  sp_document_assess_names (self, modules);

  g_array_sort (self->findings, compare_findings);

  /* The counts are always those of the default metric. */
  if (metric != sp_document_get_metric (self, 0))
    self->quality.samples = self->quality.truncated = self->quality.unnamed = 0;
}
