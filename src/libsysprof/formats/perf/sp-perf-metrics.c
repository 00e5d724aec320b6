/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "formats/perf/sp-perf-metrics-private.h"

#define NSEC_PER_SEC 1000000000

/* On PERF_RECORD_LOST_SAMPLES: a filter dropped them on purpose. */
#define MISC_LOST_BY_FILTER (1 << 15)

typedef struct
{
  guint32 samples; /* the metric that counts its samples, or SP_ID_NONE */
  guint32 counts;  /* the metric that sums what it counted, or SP_ID_NONE */
} Metrics;

/* A 64-bit value for each 64-bit key. */
typedef struct
{
  SpIdMap indices;
  GArray *values;
} ValueMap;

struct _SpPerfMetrics
{
  SpDocumentBuilder *builder;
  const SpPerfHeader *header;
  const SpPerfEvent *main_event;
  Metrics *metrics;

  ValueMap totals;          /* id → the count at its last sample */
  ValueMap throttle_starts; /* stream → time, or 0 */
  ValueMap last_times;      /* CPU → the time of its last sample */
  gint64 last_time;
  guint64 n_unclaimed; /* reported as lost, and not yet matched to perf's final totals */
};

static guint64 *
value_map_get (ValueMap *map, guint64 key)
{
  guint32 index = sp_id_map_lookup (&map->indices, key);

  if (index == SP_ID_NONE)
    {
      if (map->values == NULL)
        map->values = g_array_new (FALSE, TRUE, sizeof (guint64));

      sp_id_map_insert (&map->indices, key, index = map->values->len);
      g_array_set_size (map->values, index + 1);
    }

  return &g_array_index (map->values, guint64, index);
}

static void
value_map_clear (ValueMap *map)
{
  sp_id_map_clear (&map->indices);
  g_clear_pointer (&map->values, g_array_unref);
}

static gboolean
is_clock (const SpPerfEvent *event)
{
  return event->type == PERF_TYPE_SOFTWARE &&
         (event->config == PERF_COUNT_SW_CPU_CLOCK || event->config == PERF_COUNT_SW_TASK_CLOCK);
}

/* On a machine with two kinds of core, the upper 32 bits of the config select the kind, so they are
 * ignored.
 */
static gboolean
is_cycles (const SpPerfEvent *event)
{
  return event->type == PERF_TYPE_HARDWARE && (guint32) event->config == PERF_COUNT_HW_CPU_CYCLES;
}

/* The time between samples, or 0. */
static gint64
get_interval (const SpPerfEvent *event)
{
  if (event->frequency > 0)
    return NSEC_PER_SEC / event->frequency;

  return is_clock (event) ? MIN (event->period, G_MAXINT32) : 0;
}

static guint32
add_count_metric (SpPerfMetrics *self, const SpPerfEvent *event)
{
  g_autofree char *name = NULL;

  if (event->name != NULL && event->name[0] != '\0')
    name = g_strdup (event->name);
  else
    name = g_strdup_printf ("event-%u-%" G_GUINT64_FORMAT, event->type, event->config);

  return sp_document_builder_add_metric (self->builder, name,
                                         is_clock (event) ? SP_UNIT_NANOSECONDS : SP_UNIT_COUNT,
                                         is_clock (event));
}

static gboolean
was_sampled (const SpIdMap *sampled, guint32 index)
{
  return sp_id_map_lookup (sampled, index) != SP_ID_NONE;
}

/* `cpu` counts the samples of the first event that measures CPU time. */
static void
add_cpu_metric (SpPerfMetrics *self, const SpIdMap *sampled)
{
  guint32 metric = SP_ID_NONE;

  for (guint32 i = 0; i < self->header->events->len; i++)
    {
      const SpPerfEvent *event = sp_perf_header_get_event (self->header, i);
      const SpPerfEvent *first = self->main_event;

      if (!was_sampled (sampled, i))
        continue;

      if (first == NULL && (is_clock (event) || is_cycles (event)))
        {
          self->main_event = event;
          metric = sp_document_builder_add_metric (self->builder, "cpu", SP_UNIT_SAMPLES,
                                                   is_clock (event) ? get_interval (event) : 0);
          self->metrics[i].samples = metric;
        }
      else if (first != NULL && is_cycles (first) && is_cycles (event) &&
               event->config != first->config)
        {
          self->metrics[i].samples = metric;
        }
    }
}

SpPerfMetrics *
sp_perf_metrics_new (SpDocumentBuilder *builder, const SpPerfHeader *header, const SpIdMap *sampled)
{
  SpPerfMetrics *self = g_new0 (SpPerfMetrics, 1);
  guint n_events = header->events->len;

  self->builder = builder;
  self->header = header;
  self->metrics = g_new (Metrics, n_events);

  for (guint32 i = 0; i < n_events; i++)
    self->metrics[i] = (Metrics){ SP_ID_NONE, SP_ID_NONE };

  add_cpu_metric (self, sampled);

  /* All samples of a clock event have the same weight. For other events the kernel adjusts the
   * period to keep up a frequency, so each sample is weighted by its period, as perf itself does.
   */
  for (guint32 i = 0; i < n_events; i++)
    {
      const SpPerfEvent *event = sp_perf_header_get_event (header, i);

      if (!was_sampled (sampled, i) || (self->metrics[i].samples != SP_ID_NONE && is_clock (event)))
        continue;

      self->metrics[i].counts = add_count_metric (self, event);
      if (self->main_event == NULL)
        self->main_event = event;
    }

  return self;
}

void
sp_perf_metrics_free (SpPerfMetrics *self)
{
  value_map_clear (&self->totals);
  value_map_clear (&self->throttle_starts);
  value_map_clear (&self->last_times);
  g_free (self->metrics);
  g_free (self);
}

const SpPerfEvent *
sp_perf_metrics_get_main_event (const SpPerfMetrics *self)
{
  return self->main_event;
}

/* With `-e '{leader,other}:S'`, only the leader is sampled, and each sample carries the running
 * totals of the other events.
 */
static void
add_group_counts (SpPerfMetrics *self,
                  guint32 leader,
                  const SpPerfRecord *record,
                  guint32 thread,
                  guint32 stack)
{
  const SpPerfEvent *event = sp_perf_header_get_event (self->header, leader);

  for (guint i = 0; i < record->sample.n_counts; i++)
    {
      guint64 id;
      guint64 total = sp_perf_sample_get_count (&record->sample, &event->layout, i, &id);
      guint32 member = sp_id_map_lookup (&self->header->event_ids, id);
      guint64 *last;

      if (member == SP_ID_NONE || member == leader)
        continue;

      if (self->metrics[member].counts == SP_ID_NONE)
        self->metrics[member].counts =
            add_count_metric (self, sp_perf_header_get_event (self->header, member));

      /* Inherited events share one id, but have a separate total in each thread. */
      last = value_map_get (&self->totals, event->inherit ? id ^ (guint64) record->tid << 40 : id);
      if (total > *last)
        sp_document_builder_add_row (self->builder, self->metrics[member].counts, record->time,
                                     thread, stack, MIN (total - *last, G_MAXINT64));
      *last = total;
    }
}

void
sp_perf_metrics_add_sample (SpPerfMetrics *self,
                            guint32 event,
                            const SpPerfRecord *record,
                            guint32 thread,
                            guint32 stack)
{
  const Metrics *metrics = &self->metrics[event];

  if (metrics->samples != SP_ID_NONE)
    sp_document_builder_add_row (self->builder, metrics->samples, record->time, thread, stack, 1);

  if (metrics->counts != SP_ID_NONE)
    {
      guint64 period = record->sample.period != 0
                           ? record->sample.period
                           : sp_perf_header_get_event (self->header, event)->period;

      sp_document_builder_add_row (self->builder, metrics->counts, record->time, thread, stack,
                                   CLAMP (period, 1, G_MAXINT64));
    }

  if (record->sample.n_counts > 1)
    add_group_counts (self, event, record, thread, stack);

  self->last_time = record->time;
  if (record->cpu >= 0)
    *value_map_get (&self->last_times, (guint16) record->cpu) = record->time;
}

/* The kernel reports lost samples once its ring buffer has room again. The loss began after the
 * previous sample of that ring. Without CPU numbers, the previous sample in the file is used, which
 * is the same one unless perf switched to another ring in between.
 */
static void
add_loss (SpPerfMetrics *self, const SpPerfRecord *record, guint64 count)
{
  gint64 start = record->cpu >= 0
                     ? (gint64) *value_map_get (&self->last_times, (guint16) record->cpu)
                     : self->last_time;
  gint64 end = record->time != 0 ? record->time : self->last_time;

  if (start <= 0 || start > end)
    start = end;

  sp_document_builder_add_gap (self->builder, start, end - start, record->cpu, count, FALSE);
}

static void
add_throttling (SpPerfMetrics *self, const SpPerfEvent *event, const SpPerfRecord *record)
{
  guint64 *start = value_map_get (&self->throttle_starts, record->throttle.stream_id);
  gint64 interval = get_interval (event);

  if (record->type == PERF_RECORD_UNTHROTTLE && *start != 0 && record->time > (gint64) *start)
    {
      /* Throttling ends at the next tick, but the record of that may come only when the task next
       * runs. So cap the gap at 10 ms.
       */
      gint64 duration = MIN (record->time - (gint64) *start, NSEC_PER_SEC / 100);

      sp_document_builder_add_gap (self->builder, *start, duration, record->cpu,
                                   interval > 0 ? MAX (1, duration / interval) : 1, TRUE);
    }

  *start = record->type == PERF_RECORD_THROTTLE ? record->time : 0;
}

void
sp_perf_metrics_add_gap (SpPerfMetrics *self, guint32 event, const SpPerfRecord *record)
{
  if (record->type == PERF_RECORD_LOST)
    {
      add_loss (self, record, record->lost.count);
      self->n_unclaimed += record->lost.count;
    }
  else if (record->type == PERF_RECORD_LOST_SAMPLES && !(record->misc & MISC_LOST_BY_FILTER))
    {
      /* At the end perf adds totals of lost samples, with no time. They include the losses that the
       * kernel has already reported, which must not count twice.
       */
      guint64 repeated = record->time == 0 ? MIN (record->lost.count, self->n_unclaimed) : 0;

      self->n_unclaimed -= repeated;
      if (record->lost.count > repeated)
        add_loss (self, record, record->lost.count - repeated);
    }
  /* Gaps are set against the samples of the default metric, so other events must not add to them.
   */
  else if ((record->type == PERF_RECORD_THROTTLE || record->type == PERF_RECORD_UNTHROTTLE) &&
           (self->metrics[event].samples != SP_ID_NONE ||
            sp_perf_header_get_event (self->header, event) == self->main_event))
    add_throttling (self, sp_perf_header_get_event (self->header, event), record);
}
