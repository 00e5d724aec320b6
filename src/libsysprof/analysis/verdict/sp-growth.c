/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Tells memory that keeps growing from memory that is filled once, or filled and emptied again. */

#include "analysis/verdict/sp-parts-private.h"

#include "analysis/sp-heap-history.h"
#include "document/sp-document-private.h"

#define N_TIMES 256
#define N_WINDOWS 8
/* A program fills its tables and caches while it starts. */
#define N_WARM_UP_WINDOWS 2
/* A growing part has more than a few large blocks' worth of steps. */
#define MIN_RISES 4
/* Parts beyond these hold too little to matter. */
#define MAX_PARTS 1024

/* How many of the times count. A program may free everything when it is asked to end. */
static guint
count_times (SpHeapHistory *history)
{
  const gint64 *totals = sp_heap_history_get_totals (history, NULL);
  guint n_times = N_TIMES;
  gint64 highest = 0;

  for (guint i = 0; i < N_TIMES; i++)
    highest = MAX (highest, totals[i]);
  while (n_times > N_TIMES * 3 / 4 && totals[n_times - 1] < highest / 4)
    n_times--;
  return n_times;
}

/* The least that is held in each window must rise, so batches that come and go do not count. */
static gint64
measure_rate (const gint64 *bytes, const gint64 *times, guint n_times)
{
  guint width = n_times / N_WINDOWS, start = n_times % N_WINDOWS, n_rises = 0;
  guint n_steps = N_WINDOWS - 1 - N_WARM_UP_WINDOWS;
  gint64 floors[N_WINDOWS], growth, late_growth, span;

  for (guint window = N_WARM_UP_WINDOWS; window < N_WINDOWS; window++)
    {
      floors[window] = G_MAXINT64;
      for (guint i = 0; i < width; i++)
        floors[window] = MIN (floors[window], bytes[start + window * width + i]);
      n_rises += window > N_WARM_UP_WINDOWS && floors[window] > floors[window - 1];
    }

  growth = floors[N_WINDOWS - 1] - floors[N_WARM_UP_WINDOWS];
  late_growth = floors[N_WINDOWS - 1] - floors[N_WINDOWS - 3];
  span = times[(gsize) n_steps * width] - times[0];

  /* At a steady rate, two fifths of the growth are late. A cache that fills up falls short. */
  if (n_rises < MIN_RISES || growth <= 0 || late_growth < growth / 4 || span <= 0)
    return 0;
  return (gint64) MIN ((double) growth * 1e9 / (double) span, 1e18);
}

gint64 *
sp_parts_measure_growth (const SpParts *parts, SpDocument *document)
{
  g_autoptr (SpHeapHistory) history = sp_heap_history_new (document, NULL, N_TIMES, NULL, NULL);
  gsize n_parts = MIN (parts->parts->len, MAX_PARTS);
  g_autofree gint64 *bytes = g_new0 (gint64, n_parts * N_TIMES);
  g_auto (SpIdMap) part_ids = { 0 };
  gint64 *rates;
  guint n_times;

  if (history == NULL)
    return NULL;

  for (gsize row = 0; row < parts->metric->n_rows; row++)
    if (parts->part_ids[row] < n_parts &&
        sp_id_map_lookup (&part_ids, parts->metric->stacks[row]) == SP_ID_NONE)
      sp_id_map_insert (&part_ids, parts->metric->stacks[row], parts->part_ids[row]);

  for (guint i = 0; i < sp_heap_history_get_n_stacks (history); i++)
    {
      guint32 part = sp_id_map_lookup (&part_ids, sp_heap_history_get_stack (history, i)->stack);

      if (part != SP_ID_NONE)
        sp_heap_history_add_bytes (history, i, bytes + (gsize) part * N_TIMES, N_TIMES);
    }

  n_times = count_times (history);
  rates = g_new0 (gint64, parts->parts->len);
  for (gsize i = 0; i < n_parts; i++)
    rates[i] =
        measure_rate (bytes + i * N_TIMES, sp_heap_history_get_times (history, NULL), n_times);
  return rates;
}
