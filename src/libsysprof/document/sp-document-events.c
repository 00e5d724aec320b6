/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Adds, indexes and searches the events of a document other than rows, such as marks, counters and
 * logs.
 */

#include "document/sp-document-private.h"

#include "base/sp-array-private.h"
#include <math.h>

#include "base/sp-limits.h"
#include "document/sp-pauses-private.h"

typedef struct
{
  gint64 time;
  double value;
} CounterValue;

/* Every event begins with its time. */
G_STATIC_ASSERT (G_STRUCT_OFFSET (SpDocumentMark, time) == 0);
G_STATIC_ASSERT (G_STRUCT_OFFSET (SpDocumentLog, time) == 0);
G_STATIC_ASSERT (G_STRUCT_OFFSET (SpDocumentBusMessage, time) == 0);
G_STATIC_ASSERT (G_STRUCT_OFFSET (SpDocumentGap, time) == 0);

static inline gint64 *
time_at (GArray *events, gsize i)
{
  return (gint64 *) (events->data + i * g_array_get_element_size (events));
}

static void
add_event (SpDocumentBuilder *self, GArray *events, gconstpointer event, const char *what)
{
  if (events->len == SP_MAX_ROWS)
    sp_document_builder_fail (self, G_IO_ERROR_MESSAGE_TOO_LARGE,
                              "it has more than %d %s, which is the limit", SP_MAX_ROWS, what);
  else if (!sp_array_try_append (events, event, g_array_get_element_size (events)))
    sp_document_builder_fail (self, G_IO_ERROR_MESSAGE_TOO_LARGE, "its %s do not fit in memory",
                              what);
}

void
sp_document_builder_add_gap (SpDocumentBuilder *self,
                             gint64 time,
                             gint64 duration,
                             int cpu,
                             guint64 n_samples,
                             gboolean throttled)
{
  SpQuality *quality = &self->document->quality;
  guint64 *count = throttled ? &quality->throttled : &quality->lost;
  SpDocumentGap gap = { sp_clamp_time (time), CLAMP (duration, 0, SP_TIME_LIMIT),
                        MIN (n_samples, G_MAXINT64 - *count), cpu, !!throttled };

  *count += gap.n_samples;
  add_event (self, self->document->gaps, &gap, "gaps");
}

void
sp_document_builder_add_mark (SpDocumentBuilder *self,
                              gint64 time,
                              gint64 duration,
                              int cpu,
                              int pid,
                              const char *group,
                              const char *name,
                              const char *message)
{
  SpDocument *document = self->document;
  SpSeriesData series = { 0 };
  SpDocumentMark mark = {
    .time = sp_clamp_time (time),
    .duration = CLAMP (duration, 0, SP_TIME_LIMIT - 1),
    .message = sp_document_copy_text (document, message),
    .pid = pid,
    .cpu = cpu,
  };
  guint32 group_id;
  guint32 name_id;
  guint64 key;

  series.item.group = sp_document_builder_intern (self, group != NULL ? group : "", &group_id);
  series.item.name = sp_document_builder_intern (self, name != NULL ? name : "", &name_id);
  key = (guint64) group_id << 32 | name_id;

  if (pid == -1 && mark.duration > 0 && g_str_equal (series.item.group, SP_PAUSE_GROUP) &&
      g_str_equal (series.item.name, SP_PAUSE_NAME))
    g_array_append_vals (document->pauses, &(SpPause){ mark.time, mark.time + mark.duration }, 1);

  mark.series = sp_id_map_lookup (&self->series, key);
  if (mark.series == SP_ID_NONE)
    {
      mark.series = document->series->len;
      sp_id_map_insert (&self->series, key, mark.series);
      g_array_append_val (document->series, series);
    }

  add_event (self, document->marks, &mark, "marks");
}

guint32
sp_document_builder_add_counter (SpDocumentBuilder *self,
                                 const char *category,
                                 const char *name,
                                 const char *description,
                                 gboolean is_integer)
{
  SpCounterData counter = {
    .item.category = sp_document_copy_text (self->document, category),
    .item.name = sp_document_copy_text (self->document, name),
    .item.description = sp_document_copy_text (self->document, description),
    .item.is_integer = !!is_integer,
    .unsorted = g_array_new (FALSE, FALSE, sizeof (CounterValue)),
  };

  g_array_append_val (self->document->counters, counter);
  return self->document->counters->len - 1;
}

void
sp_document_builder_add_counter_value (SpDocumentBuilder *self,
                                       guint32 counter,
                                       gint64 time,
                                       double value)
{
  SpCounterData *data = &g_array_index (self->document->counters, SpCounterData, counter);

  if (isfinite (value))
    add_event (self, data->unsorted, &(CounterValue){ sp_clamp_time (time), value },
               "values of one counter");
}

void
sp_document_builder_add_log (SpDocumentBuilder *self,
                             gint64 time,
                             int pid,
                             GLogLevelFlags severity,
                             const char *domain,
                             const char *message)
{
  SpDocumentLog log = {
    .time = sp_clamp_time (time),
    .domain = sp_document_builder_intern (self, domain != NULL ? domain : "", NULL),
    .message = sp_document_copy_text (self->document, message),
    .severity = severity,
    .pid = pid,
  };

  add_event (self, self->document->logs, &log, "log messages");
}

void
sp_document_builder_add_bus_message (SpDocumentBuilder *self,
                                     gint64 time,
                                     const char *bus,
                                     const guint8 *data,
                                     gsize size)
{
  SpDocumentBusMessage message = {
    .time = sp_clamp_time (time),
    .bus = sp_document_builder_intern (self, bus, NULL),
    .size = size,
    .data = (guint8 *) g_string_chunk_insert_len (self->document->strings,
                                                  size > 0 ? (const char *) data : "", size),
  };

  add_event (self, self->document->bus_messages, &message, "D-Bus messages");
}

static void
cover (GArray *events, gint64 *start, gint64 *end)
{
  for (guint i = 0; i < events->len; i++)
    {
      *start = MIN (*start, *time_at (events, i));
      *end = MAX (*end, *time_at (events, i) + 1);
    }
}

void
sp_document_cover_events (SpDocument *self, gint64 *start, gint64 *end)
{
  cover (self->marks, start, end);
  cover (self->logs, start, end);
  cover (self->bus_messages, start, end);

  for (guint i = 0; i < self->counters->len; i++)
    cover (g_array_index (self->counters, SpCounterData, i).unsorted, start, end);

  for (guint i = 0; i < self->marks->len; i++)
    {
      const SpDocumentMark *mark = &g_array_index (self->marks, SpDocumentMark, i);

      *end = MAX (*end, sp_clamp_time (mark->time + mark->duration));
    }
}

static int
compare_times (gconstpointer a, gconstpointer b)
{
  gint64 first = *(const gint64 *) a;
  gint64 second = *(const gint64 *) b;

  return (first > second) - (first < second);
}

static void
rebase_and_sort (GArray *events, gint64 clock_start)
{
  gboolean sorted = TRUE;

  for (guint i = 0; i < events->len; i++)
    {
      *time_at (events, i) -= clock_start;
      sorted &= i == 0 || *time_at (events, i - 1) <= *time_at (events, i);
    }

  if (!sorted)
    g_array_sort (events, compare_times);
}

static int
compare_series (gconstpointer a, gconstpointer b)
{
  const SpDocumentMarkSeries *first = a;
  const SpDocumentMarkSeries *second = b;
  int order = strcmp (first->group, second->group);

  return order != 0 ? order : strcmp (first->name, second->name);
}

static void
sort_series (SpDocument *self)
{
  g_autofree guint32 *new_ids = g_new (guint32, self->series->len);

  /* Store each series' old id in n_marks, so that it is still known after the sort. */
  for (guint i = 0; i < self->series->len; i++)
    g_array_index (self->series, SpSeriesData, i).item.n_marks = i;

  g_array_sort (self->series, compare_series);

  for (guint i = 0; i < self->series->len; i++)
    {
      SpSeriesData *series = &g_array_index (self->series, SpSeriesData, i);

      new_ids[series->item.n_marks] = i;
      series->item.n_marks = 0;
    }

  for (guint i = 0; i < self->marks->len; i++)
    {
      SpDocumentMark *mark = &g_array_index (self->marks, SpDocumentMark, i);

      mark->series = new_ids[mark->series];
      g_array_index (self->series, SpSeriesData, mark->series).item.n_marks++;
    }
}

static void
index_marks (SpDocument *self)
{
  g_autofree guint *filled = g_new0 (guint, self->series->len);

  sort_series (self);

  for (guint i = 0; i < self->series->len; i++)
    {
      SpSeriesData *series = &g_array_index (self->series, SpSeriesData, i);

      series->item.marks = series->marks = g_new (guint32, series->item.n_marks);
      series->reach = g_new (gint64, series->item.n_marks);
    }

  for (guint i = 0; i < self->marks->len; i++)
    {
      const SpDocumentMark *mark = &g_array_index (self->marks, SpDocumentMark, i);
      SpSeriesData *series = &g_array_index (self->series, SpSeriesData, mark->series);
      guint at = filled[mark->series]++;

      series->marks[at] = i;
      series->reach[at] =
          MAX (mark->time + mark->duration, at > 0 ? series->reach[at - 1] : G_MININT64);
    }
}

static inline void
widen (SpExtremes *self, SpExtremes other)
{
  self->minimum = MIN (self->minimum, other.minimum);
  self->maximum = MAX (self->maximum, other.maximum);
}

static SpExtremes
scan_values (const double *values, gsize start, gsize end)
{
  SpExtremes extremes = { INFINITY, -INFINITY };

  for (gsize i = start; i < end; i++)
    widen (&extremes, (SpExtremes){ values[i], values[i] });

  return extremes;
}

static SpExtremes
find_extremes (const SpCounterData *counter, gsize start, gsize end)
{
  gsize left = (start + SP_COUNTER_BLOCK - 1) / SP_COUNTER_BLOCK;
  gsize right = end / SP_COUNTER_BLOCK;
  SpExtremes extremes;

  if (left >= right)
    return scan_values (counter->values, start, end);

  extremes = scan_values (counter->values, start, left * SP_COUNTER_BLOCK);
  widen (&extremes, scan_values (counter->values, right * SP_COUNTER_BLOCK, end));

  for (left += counter->n_blocks, right += counter->n_blocks; left < right; left /= 2, right /= 2)
    {
      if (left % 2 == 1)
        widen (&extremes, counter->tree[left++]);
      if (right % 2 == 1)
        widen (&extremes, counter->tree[--right]);
    }

  return extremes;
}

static void
index_counter (SpCounterData *counter, gint64 clock_start)
{
  g_autoptr (GArray) values = g_steal_pointer (&counter->unsorted);
  gsize n_blocks = values->len / SP_COUNTER_BLOCK;
  SpExtremes all;

  if (values->len == 0)
    return;

  rebase_and_sort (values, clock_start);
  counter->item.n_values = values->len;
  counter->item.times = counter->times = g_new (gint64, values->len);
  counter->item.values = counter->values = g_new (double, values->len);

  for (guint i = 0; i < values->len; i++)
    {
      counter->times[i] = g_array_index (values, CounterValue, i).time;
      counter->values[i] = g_array_index (values, CounterValue, i).value;
    }

  counter->n_blocks = n_blocks;
  counter->tree = g_new (SpExtremes, 2 * n_blocks);
  for (gsize i = 0; i < n_blocks; i++)
    counter->tree[n_blocks + i] =
        scan_values (counter->values, i * SP_COUNTER_BLOCK, (i + 1) * SP_COUNTER_BLOCK);

  for (gsize i = n_blocks; i-- > 1;)
    {
      counter->tree[i] = counter->tree[2 * i];
      widen (&counter->tree[i], counter->tree[2 * i + 1]);
    }

  all = find_extremes (counter, 0, values->len);
  counter->item.minimum = all.minimum;
  counter->item.maximum = all.maximum;
}

void
sp_document_index_events (SpDocument *self)
{
  rebase_and_sort (self->marks, self->clock_start);
  rebase_and_sort (self->logs, self->clock_start);
  rebase_and_sort (self->bus_messages, self->clock_start);
  rebase_and_sort (self->gaps, self->clock_start);
  index_marks (self);

  for (guint i = 0; i < self->counters->len; i++)
    index_counter (&g_array_index (self->counters, SpCounterData, i), self->clock_start);
}

/**
 * sp_document_find_mark:
 * @self: a document
 * @series: a series of marks
 * @time: a time
 *
 * To draw a series at a cost that depends on pixels, ask with the time of the next free pixel.
 *
 * Returns: the position in the series of the first mark that ends at @time or later, or its length
 */
guint
sp_document_find_mark (SpDocument *self, guint series, gint64 time)
{
  const SpSeriesData *data;

  g_return_val_if_fail (SP_IS_DOCUMENT (self), 0);
  g_return_val_if_fail (series < self->series->len, 0);

  data = &g_array_index (self->series, SpSeriesData, series);
  return sp_times_count_before (data->reach, data->item.n_marks, time);
}

/**
 * sp_document_get_counter_range:
 * @self: a document
 * @counter: a counter
 * @from: the start of a span
 * @to: its end, which is not part of it
 * @minimum: (out): the lowest value
 * @maximum: (out): the highest value
 *
 * Finds the extremes that a counter held in a span, the value in force at @from included. Takes
 * logarithmic time.
 *
 * Returns: %FALSE if the counter had no value yet
 */
gboolean
sp_document_get_counter_range (SpDocument *self,
                               guint counter,
                               gint64 from,
                               gint64 to,
                               double *minimum,
                               double *maximum)
{
  const SpCounterData *data;
  SpExtremes extremes;
  gsize start;
  gsize end;

  g_return_val_if_fail (SP_IS_DOCUMENT (self), FALSE);
  g_return_val_if_fail (counter < self->counters->len, FALSE);
  g_return_val_if_fail (minimum != NULL && maximum != NULL, FALSE);

  data = &g_array_index (self->counters, SpCounterData, counter);
  start = sp_times_count_before (data->times, data->item.n_values, MIN (from, G_MAXINT64 - 1) + 1);
  end = MAX (start, sp_times_count_before (data->times, data->item.n_values, to));
  if (end == 0)
    return FALSE;

  extremes = find_extremes (data, start > 0 ? start - 1 : 0, end);
  *minimum = extremes.minimum;
  *maximum = extremes.maximum;
  return TRUE;
}
