/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Adds metrics and their rows to a document. */

#include "document/sp-document-private.h"

#include "base/sp-limits.h"

#define MAX_METRICS 256

guint32
sp_document_builder_add_metric (SpDocumentBuilder *self,
                                const char *name,
                                SpUnit unit,
                                gint64 period)
{
  GArray *metrics = self->document->metrics;
  SpMetricData metric = { .item = { .unit = unit, .period = MAX (period, 0) } };

  if (metrics->len == MAX_METRICS)
    {
      sp_document_builder_fail (self, G_IO_ERROR_MESSAGE_TOO_LARGE,
                                "it has more than %d metrics, which is the limit", MAX_METRICS);
      return 0;
    }

  metric.item.name = sp_document_builder_intern (self, name, NULL);
  for (guint n = 2; sp_document_lookup_metric (self->document, metric.item.name, NULL) != NULL &&
                    self->error == NULL;
       n++)
    {
      g_autofree char *numbered = g_strdup_printf ("%s-%u", name, n);

      metric.item.name = sp_document_builder_intern (self, numbered, NULL);
    }

  if (unit == SP_UNIT_NANOSECONDS)
    metric.item.period = 1;

  g_array_append_val (metrics, metric);
  return metrics->len - 1;
}

void
sp_document_builder_fail_weights (SpDocumentBuilder *self)
{
  sp_document_builder_fail (self, G_IO_ERROR_MESSAGE_TOO_LARGE,
                            "its weights add up to more than %" G_GINT64_FORMAT, G_MAXINT64);
}

static gboolean
make_room (SpDocumentBuilder *self, SpMetricData *metric, gint64 weight, gboolean begins_call)
{
  SpRows *rows = &metric->rows;

  if (weight < 0)
    sp_document_builder_fail (self, G_IO_ERROR_INVALID_DATA, "it has a negative weight");
  else if (weight > G_MAXINT64 - metric->item.total)
    sp_document_builder_fail_weights (self);
  else if (rows->n_rows == SP_MAX_ROWS)
    sp_document_builder_fail (self, G_IO_ERROR_MESSAGE_TOO_LARGE,
                              "it has more than %d rows, which is the limit", SP_MAX_ROWS);
  else if ((rows->n_rows == rows->capacity && !sp_rows_grow (rows)) ||
           (weight != 1 && rows->weights == NULL && !sp_rows_add_weights (rows)) ||
           (begins_call && rows->calls == NULL && !sp_rows_add_calls (rows)))
    sp_document_builder_fail (self, G_IO_ERROR_MESSAGE_TOO_LARGE, "its rows do not fit in memory");

  return self->error == NULL;
}

static inline void
append_row (SpDocumentBuilder *self,
            SpMetricData *metric,
            gint64 time,
            guint32 thread,
            guint32 stack,
            gint64 weight,
            gboolean begins_call)
{
  SpRows *rows = &metric->rows;
  gsize row = rows->n_rows;

  if (weight == 0 || self->error != NULL || !make_room (self, metric, weight, begins_call))
    return;

  rows->n_rows++;
  metric->item.total += weight;

  rows->times[row] = time;
  rows->threads[row] = thread;
  rows->stacks[row] = stack;
  if (rows->weights != NULL)
    rows->weights[row] = weight;
  if (rows->calls != NULL)
    rows->calls[row] = !!begins_call;
}

void
sp_document_builder_add_row (SpDocumentBuilder *self,
                             guint32 metric,
                             gint64 time,
                             guint32 thread,
                             guint32 stack,
                             gint64 weight)
{
  append_row (self, &g_array_index (self->document->metrics, SpMetricData, metric),
              sp_clamp_time (time), thread, stack, weight, FALSE);
}

void
sp_document_builder_add_span (SpDocumentBuilder *self,
                              guint32 metric,
                              gint64 time,
                              gint64 duration,
                              guint32 thread,
                              guint32 stack,
                              gboolean begins_call)
{
  SpMetricData *data = &g_array_index (self->document->metrics, SpMetricData, metric);

  time = sp_clamp_time (time);
  duration = CLAMP (duration, 0, SP_TIME_LIMIT - time);

  data->spans_end = data->item.has_spans ? MAX (data->spans_end, time + duration) : time + duration;
  data->item.has_spans = TRUE;
  append_row (self, data, time, thread, stack, duration, begins_call);
}
