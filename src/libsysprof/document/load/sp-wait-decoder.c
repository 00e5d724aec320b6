/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "document/load/sp-wait-decoder-private.h"

#include "base/sp-array-private.h"
#include "base/sp-limits.h"
#include "blocks/sp-waits-block-private.h"
#include "document/load/sp-running-time-private.h"
#include "document/load/sp-stack-decoder-private.h"
#include "document/sp-document-private.h"
#include "document/sp-pauses-private.h"

/* Even when all of a thread's CPU time is sampled, the distance between its samples varies by
 * chance, because the threads on a CPU share one timer. It almost never reaches this many periods.
 */
#define MAX_SAMPLE_GAP 8

typedef struct
{
  gint64 from;
  gint64 to;
  guint32 stack; /* SP_NO_ID if the thread is running */
  gboolean continues;
} Span;

typedef struct
{
  GArray *spans;
  GArray *samples;
} Thread;

struct _SpWaitDecoder
{
  SpDocumentBuilder *builder;
  SpAddressStacks *stacks;
  GArray *threads;
  guint64 n_spans;

  gint64 period;
  gboolean kernel_is_sampled;
  guint32 off_cpu;
  guint32 wall;
};

static void
clear_thread (gpointer data)
{
  g_clear_pointer (&((Thread *) data)->spans, g_array_unref);
  g_clear_pointer (&((Thread *) data)->samples, g_array_unref);
}

SpWaitDecoder *
sp_wait_decoder_new (SpDocumentBuilder *builder, SpAddressStacks *stacks)
{
  SpWaitDecoder *self = g_new (SpWaitDecoder, 1);

  *self = (SpWaitDecoder){ builder, stacks, g_array_new (FALSE, TRUE, sizeof (Thread)) };
  g_array_set_clear_func (self->threads, clear_thread);
  return self;
}

void
sp_wait_decoder_free (SpWaitDecoder *self)
{
  g_array_unref (self->threads);
  g_free (self);
}

static void
add_span (SpWaitDecoder *self, guint32 id, Span span)
{
  Thread *thread;

  if (id >= self->threads->len)
    g_array_set_size (self->threads, id + 1);

  thread = &g_array_index (self->threads, Thread, id);
  if (thread->spans == NULL)
    *thread = (Thread){ g_array_new (FALSE, FALSE, sizeof (Span)),
                        g_array_new (FALSE, FALSE, sizeof (SpRunningSample)) };

  if (!sp_array_try_append (thread->spans, &span, sizeof span))
    sp_document_builder_fail (self->builder, G_IO_ERROR_MESSAGE_TOO_LARGE,
                              "its waits do not fit in memory");
  if (++self->n_spans > SP_MAX_ROWS)
    sp_document_builder_fail (self->builder, G_IO_ERROR_MESSAGE_TOO_LARGE,
                              "it has more than %d rows, which is the limit", SP_MAX_ROWS);
}

static void
add_unpaused (SpWaitDecoder *self, guint32 id, Span span)
{
  SpDocument *document = self->builder->document;

  if (document->pauses->len == 0)
    add_span (self, id, span);
  else
    for (gint64 from = span.from; self->builder->error == NULL &&
                                  sp_document_find_unpaused (document, from, &span.to, &span.from);
         span.to = span.from)
      add_span (self, id, span);
}

static guint32
label_stack (SpWaitDecoder *self, SpProcess *process, SpSpanKind state, gint64 time, guint32 stack)
{
  if (state == SP_SPAN_RUNNING)
    return SP_NO_ID;

  if (state != SP_SPAN_BLOCKED)
    return sp_address_stacks_add_label (self->stacks, stack,
                                        state == SP_SPAN_RUNNABLE ? SP_STACK_LABEL_RUNNABLE
                                                                  : SP_STACK_LABEL_SHORT_WAITS);

  return stack != SP_NO_ID ? stack
                           : sp_address_stacks_add_stack (self->stacks, process, time,
                                                          (guint64[]){ 0 }, 0, FALSE);
}

gboolean
sp_wait_decoder_add_block (SpWaitDecoder *self, SpProcess *process, gint64 time, SpCursor block)
{
  g_auto (SpStackDecoder) stacks = sp_stack_decoder_make (self->stacks, process);
  g_auto (SpWaitsIter) iter;

  if (self->builder->wait_facts == NULL)
    {
      self->builder->wait_facts = g_new0 (SpWaitFacts, 1);
      self->builder->wait_facts->facts = g_array_new (FALSE, FALSE, sizeof (SpWaitFact));
    }
  sp_id_map_insert (&self->builder->wait_facts->pids, sp_process_get_pid (process), 0);

  sp_waits_iter_init (&iter, time, block);
  while (self->builder->error == NULL && sp_waits_iter_next (&iter))
    {
      gint32 tid = sp_block_iter_get_tid (&iter.block, sp_process_get_pid (process));
      Span span = { iter.block.time, iter.block.time + iter.duration, SP_NO_ID,
                    (iter.kind & SP_SPAN_CONTINUES) != 0 };

      if (iter.kind & SP_SPAN_HAS_STACK)
        span.stack = sp_stack_decoder_get_id (&stacks, &iter.stack, span.from);

      span.stack =
          label_stack (self, process, iter.kind & SP_SPAN_STATE_MASK, span.from, span.stack);
      add_unpaused (self, sp_address_stacks_add_thread (self->stacks, process, tid, span.to), span);
    }

  return !sp_block_iter_failed (&iter.block);
}

/* The first member of both Span and SpRunningSample is a time, so this sorts either. */
static int
compare_times (gconstpointer a, gconstpointer b)
{
  return (*(const gint64 *) a > *(const gint64 *) b) - (*(const gint64 *) a < *(const gint64 *) b);
}

/* Joins the pieces of a long span, and leaves no two overlapping. */
static void
merge_spans (GArray *array)
{
  Span *spans = (Span *) array->data;
  guint n = 1;

  g_array_sort (array, compare_times);
  for (guint i = 1; i < array->len; i++)
    {
      Span *last = &spans[n - 1];

      spans[i].from = MAX (spans[i].from, last->to);
      if (spans[i].to <= spans[i].from)
        continue;

      if (spans[i].continues && spans[i].from == last->to && spans[i].stack == last->stack)
        last->to = spans[i].to;
      else
        spans[n++] = spans[i];
    }

  g_array_set_size (array, n);
}

/* Moves the times of the samples to a clock that advances only while their thread runs. */
static void
move_to_running_clock (const Thread *thread)
{
  const Span *span = (const Span *) thread->spans->data, *end = span + thread->spans->len;
  gint64 running_time = 0;

  g_array_sort (thread->samples, compare_times);
  for (guint i = 0; i < thread->samples->len; i++)
    {
      SpRunningSample *sample = &g_array_index (thread->samples, SpRunningSample, i);
      gint64 time = sample->time;

      for (; span < end && span->to <= time; span++)
        running_time += span->stack == SP_NO_ID ? span->to - span->from : 0;

      sample->time = running_time;
      if (span < end && span->stack == SP_NO_ID && span->from < time)
        sample->time += time - span->from;
    }
}

static void
add_rows (SpWaitDecoder *self, guint32 id, const Thread *thread)
{
  /* If the kernel was not sampled, a long gap is time in there, and not chance. */
  g_autoptr (GArray) array = sp_running_time_divide (
      thread->samples, self->kernel_is_sampled ? MAX_SAMPLE_GAP * self->period : 0);
  const SpRunningPiece *pieces = (const SpRunningPiece *) array->data;
  guint next = 0;
  gint64 running_time = 0;

  for (guint i = 0; i < thread->spans->len; i++)
    {
      Span span = g_array_index (thread->spans, Span, i);

      if (span.stack != SP_NO_ID)
        {
          sp_document_builder_add_span (self->builder, self->off_cpu, span.from,
                                        span.to - span.from, id, span.stack, FALSE);
          sp_document_builder_add_span (self->builder, self->wall, span.from, span.to - span.from,
                                        id, span.stack, FALSE);
          continue;
        }

      while (span.from < span.to)
        {
          gint64 length = span.to - span.from;
          gboolean is_sampled;

          while (next < array->len && pieces[next].to <= running_time)
            next++;

          is_sampled = next < array->len && pieces[next].from <= running_time;
          if (next < array->len)
            length =
                MIN (length, (is_sampled ? pieces[next].to : pieces[next].from) - running_time);

          sp_document_builder_add_span (
              self->builder, self->wall, span.from, length, id,
              is_sampled ? pieces[next].stack
                         : sp_address_stacks_add_label (self->stacks, SP_NO_ID,
                                                        SP_STACK_LABEL_NOT_SAMPLED),
              FALSE);
          span.from += length;
          running_time += length;
        }
    }
}

/* A sample of several periods is stored as copies with one time. */
static void
add_sample (SpWaitDecoder *self, GArray *samples, gint64 time, guint32 stack)
{
  SpRunningSample *last =
      samples->len > 0 ? &g_array_index (samples, SpRunningSample, samples->len - 1) : NULL;
  SpRunningSample sample = { time, self->period, stack };

  if (last != NULL && last->time == time && last->stack == stack)
    {
      last->weight = sp_clamp_time (last->weight + self->period);
      return;
    }

  sample.fills_gaps = sp_address_stacks_ends_in_label (self->stacks, stack);
  g_array_append_val (samples, sample);
}

static void
add_samples_to_threads (SpWaitDecoder *self, const SpMetricData *metric)
{
  SpDocument *document = self->builder->document;

  self->period = MIN (metric->item.period, SP_TIME_LIMIT / MAX_SAMPLE_GAP);
  self->kernel_is_sampled =
      g_strcmp0 (sp_document_lookup_metadata (document, "kernel"), "false") != 0;

  for (gsize row = 0; self->period > 0 && row < metric->rows.n_rows; row++)
    {
      guint32 id = metric->rows.threads[row];
      GArray *samples =
          id < self->threads->len ? g_array_index (self->threads, Thread, id).samples : NULL;

      if (samples != NULL)
        add_sample (self, samples, metric->rows.times[row], metric->rows.stacks[row]);
    }
}

void
sp_wait_decoder_finish (SpWaitDecoder *self, guint32 cpu_metric)
{
  if (cpu_metric != SP_NO_ID)
    add_samples_to_threads (
        self, &g_array_index (self->builder->document->metrics, SpMetricData, cpu_metric));

  self->off_cpu = sp_document_builder_add_metric (self->builder, "off-cpu", SP_UNIT_NANOSECONDS, 1);
  self->wall = sp_document_builder_add_metric (self->builder, "wall", SP_UNIT_NANOSECONDS, 1);

  for (guint id = 0; id < self->threads->len; id++)
    {
      Thread *thread = &g_array_index (self->threads, Thread, id);

      if (thread->spans == NULL)
        continue;

      merge_spans (thread->spans);
      move_to_running_clock (thread);
      add_rows (self, id, thread);
      clear_thread (thread);
    }
}
