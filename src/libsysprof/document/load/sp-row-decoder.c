/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "document/load/sp-row-decoder-private.h"

#include "blocks/sp-rows-block-private.h"
#include "document/load/sp-stack-decoder-private.h"
#include "document/sp-document-private.h"

/* A block's unit is used as the document's, here and where blocks are written. */
G_STATIC_ASSERT ((int) SP_ROWS_UNIT_SAMPLES == SP_UNIT_SAMPLES);
G_STATIC_ASSERT ((int) SP_ROWS_UNIT_NANOSECONDS == SP_UNIT_NANOSECONDS);
G_STATIC_ASSERT ((int) SP_ROWS_UNIT_BYTES == SP_UNIT_BYTES);
G_STATIC_ASSERT ((int) SP_ROWS_UNIT_COUNT == SP_UNIT_COUNT);

/* The metric of the document that a block's rows are added to. */
typedef struct
{
  guint32 metric;
  GArray *ends; /* gint64 by thread: where its last span ends. NULL for a metric without spans */
} Target;

struct _SpRowDecoder
{
  SpDocumentBuilder *builder;
  SpAddressStacks *stacks;
  GHashTable *targets; /* by unit, spans and name */
};

static void
target_free (gpointer data)
{
  Target *target = data;

  g_clear_pointer (&target->ends, g_array_unref);
  g_free (target);
}

SpRowDecoder *
sp_row_decoder_new (SpDocumentBuilder *builder, SpAddressStacks *stacks)
{
  SpRowDecoder *self = g_new (SpRowDecoder, 1);

  *self = (SpRowDecoder){ builder, stacks,
                          g_hash_table_new_full (g_str_hash, g_str_equal, g_free, target_free) };
  return self;
}

void
sp_row_decoder_free (SpRowDecoder *self)
{
  g_hash_table_unref (self->targets);
  g_free (self);
}

static gint64 *
get_end (Target *target, guint32 thread)
{
  while (target->ends->len <= thread)
    g_array_append_vals (target->ends, &(gint64){ G_MININT64 }, 1);

  return &g_array_index (target->ends, gint64, thread);
}

/* Looks for a metric that the document already has with this name and unit. A merged capture can
 * have the same metric both in `rows` blocks and in blocks of another kind.
 */
static gboolean
find_existing_metric (SpRowDecoder *self, Target *target, const char *name, SpUnit unit)
{
  GArray *metrics = self->builder->document->metrics;

  for (guint i = 0; i < metrics->len; i++)
    {
      const SpMetricData *metric = &g_array_index (metrics, SpMetricData, i);
      const SpRows *rows = &metric->rows;

      if (!g_str_equal (metric->item.name, name) || metric->item.unit != unit ||
          !metric->item.has_spans != (target->ends == NULL))
        continue;

      for (gsize row = 0; target->ends != NULL && row < rows->n_rows; row++)
        {
          gint64 *end = get_end (target, rows->threads[row]);

          *end = MAX (*end, rows->times[row] + (rows->weights != NULL ? rows->weights[row] : 1));
        }

      target->metric = i;
      return TRUE;
    }

  return FALSE;
}

static Target *
get_target (SpRowDecoder *self, const SpRowsMetric *metric)
{
  SpUnit unit = (SpUnit) metric->unit;
  g_autofree char *key = g_strdup_printf ("%d %d %s", unit, metric->has_spans, metric->name);
  Target *target;

  if ((target = g_hash_table_lookup (self->targets, key)) != NULL)
    return target;

  target = g_new0 (Target, 1);
  target->ends = metric->has_spans ? g_array_new (FALSE, FALSE, sizeof (gint64)) : NULL;
  if (!find_existing_metric (self, target, metric->name, unit))
    target->metric =
        sp_document_builder_add_metric (self->builder, metric->name, unit, metric->period);

  g_hash_table_insert (self->targets, g_steal_pointer (&key), target);
  return target;
}

/* A merged metric has a period only if all of its parts agree on it. */
static void
check_period (SpRowDecoder *self, const Target *target, const SpRowsMetric *metric)
{
  SpDocumentMetric *item =
      &g_array_index (self->builder->document->metrics, SpMetricData, target->metric).item;

  if (item->unit != SP_UNIT_NANOSECONDS && item->period != metric->period)
    item->period = 0;
}

gboolean
sp_rows_block_is_of (SpCursor block, const char *metric)
{
  g_auto (SpRowsIter) iter;

  sp_rows_iter_init (&iter, 0, block);
  return !sp_block_iter_failed (&iter.block) && g_str_equal (iter.metric.name, metric);
}

gboolean
sp_row_decoder_add_block (SpRowDecoder *self, SpProcess *process, gint64 time, SpCursor block)
{
  g_auto (SpStackDecoder) stacks = sp_stack_decoder_make (self->stacks, process);
  g_auto (SpRowsIter) iter;
  Target *target;
  gint32 tid;

  sp_rows_iter_init (&iter, time, block);
  if (sp_block_iter_failed (&iter.block))
    return FALSE;

  target = get_target (self, &iter.metric);
  check_period (self, target, &iter.metric);
  tid = sp_block_iter_get_tid (&iter.block, sp_process_get_pid (process));

  while (self->builder->error == NULL && sp_rows_iter_next (&iter))
    {
      gint64 start = iter.block.time;
      guint32 stack = sp_stack_decoder_get_id (&stacks, &iter.stack, start);
      guint32 thread = sp_address_stacks_add_thread (self->stacks, process, tid, start);
      gint64 *end;

      if (target->ends == NULL)
        {
          sp_document_builder_add_row (self->builder, target->metric, start, thread, stack,
                                       iter.weight);
          continue;
        }

      /* The spans of a thread must not overlap, even if they are in different blocks. */
      end = get_end (target, thread);
      if (start < *end)
        return FALSE;

      *end = start + iter.weight;
      sp_document_builder_add_span (self->builder, target->metric, start, iter.weight, thread,
                                    stack, iter.begins_call);
    }

  return !sp_block_iter_failed (&iter.block);
}
