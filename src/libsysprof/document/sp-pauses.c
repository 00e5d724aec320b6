/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "document/sp-pauses-private.h"

#include "document/sp-document-private.h"

static int
compare_starts (gconstpointer a, gconstpointer b)
{
  const SpPause *left = a, *right = b;

  return (left->from > right->from) - (left->from < right->from);
}

void
sp_document_builder_settle_pauses (SpDocumentBuilder *self)
{
  GArray *array = self->document->pauses;
  SpPause *pauses = (SpPause *) array->data;
  guint n = 0;

  g_array_sort (array, compare_starts);
  for (guint i = 0; i < array->len; i++)
    if (n > 0 && pauses[i].from <= pauses[n - 1].to)
      pauses[n - 1].to = MAX (pauses[n - 1].to, pauses[i].to);
    else
      pauses[n++] = pauses[i];
  g_array_set_size (array, n);

  /* The recorder's total includes the pauses, so the samples cannot be checked against it. */
  if (n > 0)
    sp_document_builder_set_cpu_time (self, -1);
}

gboolean
sp_document_find_unpaused (SpDocument *self, gint64 from, gint64 *to, gint64 *start)
{
  const SpPause *pauses = (const SpPause *) self->pauses->data;
  guint n_before = 0;

  for (guint high = self->pauses->len; n_before < high;)
    {
      guint middle = n_before + (high - n_before) / 2;

      if (pauses[middle].from < *to)
        n_before = middle + 1;
      else
        high = middle;
    }

  if (n_before > 0 && pauses[n_before - 1].to >= *to)
    *to = pauses[--n_before].from;
  *start = n_before > 0 ? MAX (from, pauses[n_before - 1].to) : from;
  return *start < *to;
}

gint64
sp_document_measure_pauses (SpDocument *self, gint64 from, gint64 to)
{
  gint64 paused = MAX (to - from, 0);

  if (self->pauses->len == 0)
    return 0;

  from += self->clock_start;
  for (gint64 end = to + self->clock_start, start;
       sp_document_find_unpaused (self, from, &end, &start); end = start)
    paused -= end - start;
  return paused;
}
