/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* The verdict on memory. Its lines are about the first of these that applies: memory that keeps
 * growing, leaks, resident memory outside the heap, churn, and the peak. The remark names the rest.
 */

#include "analysis/verdict/sp-judge-private.h"

#include "analysis/sp-own-code.h"
#include "analysis/sp-site-private.h"
#include "base/sp-memory-labels-private.h"
#include "document/heap/sp-heap-private.h"
#include "document/sp-document-private.h"
#include "document/sp-weight-text-private.h"

/* Less than this is worth only a remark, unless it is more than a thousandth of the peak. */
#define MIN_LEAK (64 * G_GINT64_CONSTANT (1024))
/* Fewer temporary blocks than this cost about a millisecond. */
#define MIN_CHURN 50000
/* With more than this at the peak, holding memory matters more than making it. */
#define MAX_PEAK_FOR_CHURN (32 << 20)

typedef struct
{
  SpJudge *judge;
  const SpDocumentMetric *allocated, *allocations, *peak, *leaked, *unreachable, *temporary,
      *resident;
  gint64 gap; /* between the resident memory and the heap */
  GString *remark;
} Memory;

typedef struct
{
  const SpPart *part;
  gint64 rate;
  gint64 lost;
} Growth;

static gint64
get_total (Memory *self, const SpDocumentMetric *metric)
{
  return metric != NULL ? sp_judge_per_run (self->judge, metric->total) : 0;
}

static const char *
format_bytes (Memory *self, gint64 bytes)
{
  return sp_judge_take (self->judge, sp_format_weight (SP_UNIT_BYTES, bytes));
}

static const char *
format_total (Memory *self, const SpDocumentMetric *metric)
{
  return metric != NULL ? sp_judge_format_amount (self->judge, metric, metric->total)
                        : format_bytes (self, 0);
}

static const char *
name_part (Memory *self, const SpPart *part)
{
  return sp_judge_take (
      self->judge, sp_frame_describe (self->judge->document, part->details[SP_DETAIL_LINE].id));
}

static void
set_headline (Memory *self)
{
  g_autoptr (GString) text = g_string_new (NULL);

  if (self->allocated == NULL)
    g_string_printf (text, "%s resident at the peak, and no allocation was seen",
                     format_total (self, self->resident));
  else
    g_string_printf (text, "%s allocated", format_total (self, self->allocated));

  if (self->allocated != NULL && self->allocations != NULL)
    g_string_append_printf (text, " in %s block%s", format_total (self, self->allocations),
                            get_total (self, self->allocations) == 1 ? "" : "s");

  if (self->allocated != NULL && self->peak != NULL)
    {
      g_string_append_printf (text, ": %s at the peak", format_total (self, self->peak));
      if (self->resident != NULL)
        g_string_append_printf (text, " (%s resident)", format_total (self, self->resident));
      g_string_append_printf (text, ", %s not freed", format_total (self, self->leaked));
    }

  if (self->leaked != NULL &&
      sp_document_lookup_metric (self->judge->document, "unreachable", NULL) != NULL)
    g_string_append_printf (text, ", %s unreachable", format_total (self, self->unreachable));

  sp_judge_set_headline (self->judge, text->str);
}

static gboolean
has_lines (Memory *self)
{
  return self->judge->result->lines->len > 0;
}

static void
add_lines (Memory *self, const SpDocumentMetric *metric, const char *heading)
{
  g_autoptr (SpParts) parts = sp_parts_new (self->judge->document, metric, NULL, NULL);

  sp_judge_set_heading (self->judge, heading, metric);
  for (guint i = 0; i < parts->parts->len; i++)
    {
      const SpPart *part = &g_array_index (parts->parts, SpPart, i);
      SpVerdictLine *line = sp_judge_add_line (self->judge, parts, part,
                                               (double) part->weight / (double) metric->total);

      if (line != NULL)
        line->text = name_part (self, part);
    }
}

/* Such as `12 MiB are unreachable, 90% from parse (json.c:12).` */
static void
add_remark (Memory *self, const SpDocumentMetric *metric, const char *what)
{
  g_autoptr (SpParts) parts = sp_parts_new (self->judge->document, metric, NULL, NULL);
  const SpPart *part = &g_array_index (parts->parts, SpPart, 0);

  if (parts->parts->len > 0)
    g_string_append_printf (self->remark, "%s%s %s, %.0f%% from %s.",
                            self->remark->len > 0 ? " " : "", format_total (self, metric), what,
                            100.0 * (double) part->weight / (double) metric->total,
                            name_part (self, part));
}

static gint64
find_weight (const SpParts *parts, guint32 function)
{
  for (guint i = 0; parts != NULL && i < parts->parts->len; i++)
    if (g_array_index (parts->parts, SpPart, i).function == function)
      return g_array_index (parts->parts, SpPart, i).weight;

  return 0;
}

static guint64
count_blocks (const SpParts *parts, guint position)
{
  guint64 n_blocks = 0;

  for (gsize row = 0; row < parts->metric->n_rows; row++)
    n_blocks += parts->part_ids[row] == position;
  return n_blocks;
}

static int
compare_growth (gconstpointer data_a, gconstpointer data_b)
{
  const Growth *a = data_a, *b = data_b;

  return (a->rate < b->rate) - (a->rate > b->rate);
}

/* In a process that was attached to, a full cache seems to grow too: its new entries are seen, and
 * the size of those that they replace is not. So blocks that are still in use count as growth only
 * if they far outnumber the older blocks that were freed.
 */
static GArray *
list_growth (Memory *self, const SpParts *parts)
{
  SpDocument *document = self->judge->document;
  g_autofree gint64 *rates = sp_parts_measure_growth (parts, document);
  g_autoptr (SpParts) lost =
      self->unreachable != NULL ? sp_parts_new (document, self->unreachable, NULL, NULL) : NULL;
  GArray *list = g_array_new (FALSE, FALSE, sizeof (Growth));

  for (guint i = 0; rates != NULL && i < parts->parts->len; i++)
    {
      Growth growth = { &g_array_index (parts->parts, SpPart, i), rates[i] };

      if (growth.rate == 0)
        continue;

      growth.lost = find_weight (lost, growth.part->function);
      if (growth.lost > growth.part->weight / 2 ||
          count_blocks (parts, i) / 2 > document->heap->n_older_frees)
        g_array_append_val (list, growth);
    }

  g_array_sort (list, compare_growth);
  return list;
}

static const char *
describe_growth (Memory *self, const Growth *growth)
{
  const SpHeap *heap = self->judge->document->heap;
  gboolean was_searched =
      sp_document_lookup_metric (self->judge->document, "unreachable", NULL) != NULL &&
      heap->unsearched.n_processes == 0 && heap->missed.n_processes == 0;

  return sp_judge_take (self->judge,
                        g_strdup_printf ("%s: %s by the end%s", name_part (self, growth->part),
                                         format_bytes (self, growth->part->weight),
                                         growth->lost > growth->part->weight / 2 ? ", unreachable"
                                         : growth->lost > 0 ? ", some of it unreachable"
                                         : was_searched     ? ", still reachable"
                                                            : ""));
}

/* A command that ran to its end is no service, and what it builds up is simply its peak. Returns
 * the unreachable bytes that the lines tell of.
 */
static gint64
judge_growth (Memory *self)
{
  SpDocument *document = self->judge->document;
  const SpDocumentMetric *metric =
      get_total (self, self->leaked) >= get_total (self, self->peak) / 4 ? self->leaked
                                                                         : self->peak;
  g_autoptr (SpParts) parts = NULL;
  g_autoptr (GArray) list = NULL;
  double total = 0;
  gint64 lost = 0;

  if (metric == NULL || document->heap == NULL || document->heap->missed.n_processes > 0 ||
      sp_document_get_n_runs (document) != 1 ||
      sp_document_get_run (document, 0)->ending == SP_RUN_ENDING_EXIT)
    return 0;

  list = list_growth (self, parts = sp_parts_new (document, metric, NULL, NULL));
  for (guint i = 0; i < list->len; i++)
    total += (double) g_array_index (list, Growth, i).rate;

  for (guint i = 0; i < list->len; i++)
    {
      const Growth *growth = &g_array_index (list, Growth, i);
      SpVerdictLine *line =
          sp_judge_add_line (self->judge, parts, growth->part, (double) growth->rate / total);

      if (line == NULL)
        break;

      sp_judge_set_heading (self->judge, "Whose memory keeps growing", metric);
      line->amount =
          sp_judge_take (self->judge, g_strconcat (format_bytes (self, growth->rate), "/s", NULL));
      line->text = describe_growth (self, growth);
      lost += growth->lost;
    }

  if (list->len > 0 &&
      g_array_index (list, Growth, 0).lost > g_array_index (list, Growth, 0).part->weight / 2)
    self->judge->result->subject = "unreachable";

  return lost;
}

static void
judge_leaks (Memory *self, gint64 already_named)
{
  gint64 lost = get_total (self, self->unreachable);

  if (!has_lines (self) && lost > MIN (MIN_LEAK, (get_total (self, self->peak) + self->gap) / 1000))
    add_lines (self, self->unreachable, "Where the unreachable memory was allocated");
  else if (lost > 2 * already_named)
    add_remark (self, self->unreachable, "are unreachable");
}

static void
judge_churn (Memory *self)
{
  gint64 count = get_total (self, self->temporary);

  if (count < MIN_CHURN || count < get_total (self, self->allocations) / 4)
    return;

  if (!has_lines (self) && get_total (self, self->peak) < MAX_PEAK_FOR_CHURN)
    add_lines (self, self->temporary, "Where blocks were allocated and freed again at once");
  else
    add_remark (self, self->temporary, "blocks were freed again at once");
}

static gboolean
is_mostly_own (Memory *self, const SpDocumentMetric *metric)
{
  g_autoptr (SpParts) parts = sp_parts_new (self->judge->document, metric, NULL, NULL);
  gint64 own = 0;

  for (guint i = 0; i < parts->parts->len; i++)
    if (sp_document_is_own_function (self->judge->document,
                                     g_array_index (parts->parts, SpPart, i).function))
      own += g_array_index (parts->parts, SpPart, i).weight;

  return own > metric->total / 2;
}

/* A runtime takes memory in large pieces, so the code that asks for one says little. The code that
 * then fills it is the user's.
 */
static gboolean
resident_tells_more (Memory *self)
{
  return self->resident != NULL && self->peak != NULL && !is_mostly_own (self, self->peak) &&
         is_mostly_own (self, self->resident);
}

gboolean
sp_judge_memory (SpJudge *judge)
{
  g_autoptr (GString) remark = g_string_new (NULL);
  Memory self = {
    judge,
    sp_judge_find_metric (judge, "allocated"),
    sp_judge_find_metric (judge, "allocations"),
    sp_judge_find_metric (judge, "peak"),
    sp_judge_find_metric (judge, "leaked"),
    sp_judge_find_metric (judge, "unreachable"),
    sp_judge_find_metric (judge, "temporary"),
    sp_judge_find_metric (judge, SP_METRIC_RESIDENT),
    sp_judge_per_run (judge, sp_document_measure_resident_gap (judge->document)),
    remark,
  };
  gboolean prefers_resident;

  if (self.allocated == NULL && self.resident == NULL)
    return FALSE;

  prefers_resident = self.allocated == NULL || self.gap > 0 || resident_tells_more (&self);
  set_headline (&self);
  judge_leaks (&self, judge_growth (&self));
  if (prefers_resident && has_lines (&self))
    add_remark (&self, self.resident, "were resident");
  else if (prefers_resident)
    add_lines (&self, self.resident, "What first touched the resident memory");
  judge_churn (&self);

  if (!has_lines (&self) && self.peak != NULL)
    add_lines (&self, self.peak, "What held the memory at its peak");
  else if (!has_lines (&self) && self.allocated != NULL)
    add_lines (&self, self.allocated, "Where the memory was allocated");
  else if (get_total (&self, self.peak) >= MAX_PEAK_FOR_CHURN &&
           get_total (&self, self.peak) > 4 * get_total (&self, self.unreachable) &&
           g_str_equal (judge->result->metric, "unreachable"))
    add_remark (&self, self.peak, "were held at the peak");

  if (remark->len > 0)
    judge->result->remark = sp_judge_take (judge, g_strdup (remark->str));
  return TRUE;
}
