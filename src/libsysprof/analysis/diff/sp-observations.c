/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "analysis/diff/sp-observations-private.h"

/* Whole weights that add up to no more than this are believed to be samples. As microseconds they
 * would be a tenth of a second.
 */
#define MAX_BELIEVED_SAMPLES 100000

/* With fewer stacks, the weights say nothing about their grain. */
#define MIN_STACKS 8
#define ASSUMED_OBSERVATIONS 1000

gboolean
sp_metric_hides_observations (SpDocument *document, const SpDocumentMetric *metric)
{
  if (metric->is_exact)
    return FALSE;
  if (metric->unit != SP_UNIT_SAMPLES)
    return !sp_document_has_times (document);
  return metric->period == 0 && sp_document_lookup_metadata (document, "event") == NULL;
}

static int
compare_weights (gconstpointer a, gconstpointer b)
{
  gint64 left = *(const gint64 *) a, right = *(const gint64 *) b;

  return (left > right) - (left < right);
}

static GArray *
list_stack_weights (SpDocument *document, const SpDocumentMetric *metric)
{
  g_autofree gint64 *sums = g_new0 (gint64, sp_document_get_n_stacks (document));
  GArray *weights = g_array_new (FALSE, FALSE, sizeof (gint64));

  for (gsize row = 0; row < metric->n_rows; row++)
    sums[metric->stacks[row]] += metric->weights != NULL ? metric->weights[row] : 1;
  for (guint stack = 0; stack < sp_document_get_n_stacks (document); stack++)
    if (sums[stack] > 0)
      g_array_append_val (weights, sums[stack]);

  g_array_sort (weights, compare_weights);
  return weights;
}

static gint64
find_common_divisor (const GArray *weights)
{
  gint64 divisor = 0;

  for (guint i = 0; i < weights->len && divisor != 1; i++)
    for (gint64 other = g_array_index (weights, gint64, i); other != 0;)
      {
        gint64 rest = divisor % other;

        divisor = other;
        other = rest;
      }

  return divisor;
}

double
sp_estimate_observation (SpDocument *document, const SpDocumentMetric *metric, gboolean has_repeats)
{
  g_autoptr (GArray) weights = list_stack_weights (document, metric);
  guint quartile = weights->len / 4;
  double divisor, light;

  if (weights->len == 0)
    return 1;

  divisor = weights->len >= MIN_STACKS ? (double) find_common_divisor (weights) : 1;
  if (metric->unit == SP_UNIT_SAMPLES && metric->total <= MAX_BELIEVED_SAMPLES)
    return divisor;

  /* Every stack was seen at least once, and in most profiles the light ones were seen just once.
   * The very lightest are no guide, because perf begins with a period of one event.
   */
  light = (double) g_array_index (weights, gint64, quartile);
  if (has_repeats || weights->len < MIN_STACKS)
    light = MIN (light, (double) metric->total / ASSUMED_OBSERVATIONS);
  return MAX (light, divisor);
}
