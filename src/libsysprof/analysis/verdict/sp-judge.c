/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "analysis/verdict/sp-judge-private.h"

#include "document/sp-document-private.h"
#include "document/sp-pauses-private.h"
#include "document/sp-weight-text-private.h"

#define MAX_LINES 5
#define MIN_SHARE 0.02

const char *
sp_judge_take (SpJudge *self, char *text)
{
  g_autofree char *owned = text;

  return g_string_chunk_insert (self->result->strings, owned);
}

/* A collector's windows are parts of one long run, and are told as their sum. */
static guint
count_repeats (SpJudge *self)
{
  return sp_document_lookup_metadata (self->document, SP_KEY_WINDOWS) != NULL
             ? 1
             : sp_document_get_n_runs (self->document);
}

gint64
sp_judge_per_run (SpJudge *self, gint64 total)
{
  guint n_runs = count_repeats (self);

  return total / n_runs + (2 * (total % n_runs) >= n_runs);
}

const char *
sp_judge_format_time (SpJudge *self, gint64 time)
{
  return sp_judge_take (self,
                        sp_format_weight (SP_UNIT_NANOSECONDS, sp_judge_per_run (self, time)));
}

static gint64
measure_pauses (SpJudge *self)
{
  return sp_document_measure_pauses (self->document, 0, sp_document_get_duration (self->document));
}

gint64
sp_judge_get_duration (SpJudge *self)
{
  guint n_runs = sp_document_get_n_runs (self->document);
  gint64 sum = 0;

  for (guint i = 0; i < n_runs; i++)
    sum += MIN (sp_document_get_run (self->document, i)->duration, G_MAXINT64 - sum);
  return MAX (
      (n_runs > 1 ? sum : sp_document_get_duration (self->document)) - measure_pauses (self), 0);
}

void
sp_judge_set_headline (SpJudge *self, const char *text)
{
  guint n_runs = count_repeats (self);
  gint64 paused = measure_pauses (self);
  GString *headline = g_string_new (text);

  if (n_runs > 1)
    g_string_append_printf (headline, ", as the mean of %u runs", n_runs);
  if (paused > 0)
    g_string_append_printf (headline, ". Recording was paused for another %s",
                            sp_judge_format_time (self, paused));
  g_string_append_c (headline, '.');
  self->result->headline = sp_judge_take (self, g_string_free (headline, FALSE));
}

const char *
sp_judge_format_amount (SpJudge *self, const SpDocumentMetric *metric, gint64 weight)
{
  gint64 time;

  return metric->period > 0 && !__builtin_mul_overflow (weight, metric->period, &time)
             ? sp_judge_format_time (self, time)
             : sp_judge_take (self,
                              sp_format_weight (metric->unit, sp_judge_per_run (self, weight)));
}

const SpDocumentMetric *
sp_judge_find_metric (SpJudge *self, const char *name)
{
  const SpDocumentMetric *metric = sp_document_lookup_metric (self->document, name, NULL);

  return metric != NULL && metric->total > 0 ? metric : NULL;
}

void
sp_judge_set_heading (SpJudge *self, const char *heading, const SpDocumentMetric *metric)
{
  self->result->heading = heading;
  self->result->metric = self->result->subject = sp_judge_take (self, g_strdup (metric->name));
}

SpVerdictLine *
sp_judge_add_line (SpJudge *self, const SpParts *parts, const SpPart *part, double share)
{
  const SpDocumentMetric *metric = parts->metric;
  GArray *lines = self->result->lines;
  SpVerdictLine line = {
    .share = share,
    .function = part->function,
    .frame = part->function != SP_NO_ID ? part->details[SP_DETAIL_LINE].id : SP_NO_ID,
    .stack = part->details[SP_DETAIL_STACK].id,
    .thread = metric->threads[part->heaviest_row],
    .time = metric->times[part->heaviest_row],
    .duration = metric->has_spans ? sp_metric_weight_at (metric, part->heaviest_row) : 0,
  };

  /* A flat profile still gets its first few. */
  if (lines->len == MAX_LINES ||
      (lines->len > 0 && share < (lines->len < 3 ? MIN_SHARE / 4 : MIN_SHARE)))
    return NULL;

  line.amount = sp_judge_format_amount (self, metric, part->weight);
  g_array_append_val (lines, line);
  return &g_array_index (lines, SpVerdictLine, lines->len - 1);
}
