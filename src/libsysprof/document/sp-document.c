/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "document/sp-document-private.h"

#include <sys/stat.h>

#include "base/sp-regular-file-private.h"
#include "document/load/sp-capture-loader-private.h"
#include "document/sp-pauses-private.h"
#include "document/waits/sp-wait-graph-private.h"

G_DEFINE_FINAL_TYPE (SpDocument, sp_document, G_TYPE_OBJECT)

static void
clear_metric (gpointer data)
{
  sp_rows_clear (&((SpMetricData *) data)->rows);
}

static void
clear_series (gpointer data)
{
  SpSeriesData *series = data;

  g_free (series->marks);
  g_free (series->reach);
}

static void
clear_counter (gpointer data)
{
  SpCounterData *counter = data;

  g_clear_pointer (&counter->unsorted, g_array_unref);
  g_free (counter->times);
  g_free (counter->values);
  g_free (counter->tree);
}

static void
clear_file (gpointer data)
{
  g_array_unref (((SpFileData *) data)->extents);
}

static GArray *
new_table (gsize item_size, GDestroyNotify clear)
{
  GArray *table = g_array_new (FALSE, FALSE, item_size);

  g_array_set_clear_func (table, clear);
  return table;
}

static void
sp_document_finalize (GObject *object)
{
  SpDocument *self = SP_DOCUMENT (object);
  GArray *tables[] = { self->findings,  self->frames,   self->functions, self->modules,
                       self->processes, self->threads,  self->metrics,   self->marks,
                       self->series,    self->counters, self->logs,      self->bus_messages,
                       self->gaps,      self->metadata, self->files,     self->runs,
                       self->pauses };

  for (gsize i = 0; i < G_N_ELEMENTS (tables); i++)
    g_array_unref (tables[i]);

  g_clear_pointer (&self->wait_graph, sp_wait_graph_free);
  g_clear_pointer (&self->calls, sp_pages_free);
  g_clear_pointer (&self->heap, sp_heap_free);
  sp_stack_table_clear (&self->stacks);
  g_free (self->own_functions);
  g_ptr_array_unref (self->notices);
  g_clear_pointer (&self->date, g_date_time_unref);
  g_string_chunk_free (self->strings);
  sp_clear_fd (&self->capture_fd);

  G_OBJECT_CLASS (sp_document_parent_class)->finalize (object);
}

static void
sp_document_class_init (SpDocumentClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = sp_document_finalize;
}

static void
sp_document_init (SpDocument *self)
{
  self->strings = g_string_chunk_new (16384);
  self->has_times = TRUE;
  self->capture_fd = -1;
  self->idle_function = SP_NO_ID;
  self->quality.cpu_time = -1;
  self->quality.unsampled_time = -1;
  self->notices = g_ptr_array_new_null_terminated (1, NULL, TRUE);
  self->findings = new_table (sizeof (SpFinding), NULL);
  self->frames = new_table (sizeof (SpDocumentFrame), NULL);
  self->functions = new_table (sizeof (SpDocumentFunction), NULL);
  self->modules = new_table (sizeof (SpModuleData), NULL);
  self->processes = new_table (sizeof (SpDocumentProcess), NULL);
  self->threads = new_table (sizeof (SpDocumentThread), NULL);
  self->metrics = new_table (sizeof (SpMetricData), clear_metric);
  self->runs = new_table (sizeof (SpDocumentRun), NULL);
  self->pauses = new_table (sizeof (SpPause), NULL);
  self->marks = new_table (sizeof (SpDocumentMark), NULL);
  self->series = new_table (sizeof (SpSeriesData), clear_series);
  self->counters = new_table (sizeof (SpCounterData), clear_counter);
  self->logs = new_table (sizeof (SpDocumentLog), NULL);
  self->bus_messages = new_table (sizeof (SpDocumentBusMessage), NULL);
  self->gaps = new_table (sizeof (SpDocumentGap), NULL);
  self->metadata = new_table (sizeof (SpDocumentMetadata), NULL);
  self->files = new_table (sizeof (SpFileData), clear_file);
}

int
sp_document_get_capture_fd (SpDocument *self)
{
  return self->capture_fd;
}

static gint64
read_capture_size (SpDocument *self)
{
  struct stat info;

  return fstat (self->capture_fd, &info) == 0 ? info.st_size : 0;
}

void
sp_document_note_capture_size (SpDocument *self)
{
  self->capture_size = read_capture_size (self);
}

gboolean
sp_document_capture_has_shrunk (SpDocument *self)
{
  return read_capture_size (self) < self->capture_size;
}

/**
 * sp_unit_to_string:
 * @unit: a unit
 *
 * Returns: `samples`, `nanoseconds`, `bytes` or `count`
 */
const char *
sp_unit_to_string (SpUnit unit)
{
  static const char *const names[] = { "samples", "nanoseconds", "bytes", "count" };

  g_return_val_if_fail (unit < G_N_ELEMENTS (names), NULL);

  return names[unit];
}

/**
 * sp_document_get_format:
 * @self: a document
 *
 * Returns: what it was read from: `syscap`, `perf`, `pprof` or `folded`
 */
const char *
sp_document_get_format (SpDocument *self)
{
  g_return_val_if_fail (SP_IS_DOCUMENT (self), NULL);

  return self->format;
}

/**
 * sp_document_has_times:
 * @self: a document
 *
 * Returns: %FALSE for formats without times, whose rows all have time 0
 */
gboolean
sp_document_has_times (SpDocument *self)
{
  g_return_val_if_fail (SP_IS_DOCUMENT (self), FALSE);

  return self->has_times;
}

/**
 * sp_document_get_duration:
 * @self: a document
 *
 * Returns: in nanoseconds. With times, every row has 0 <= time < duration
 */
gint64
sp_document_get_duration (SpDocument *self)
{
  g_return_val_if_fail (SP_IS_DOCUMENT (self), 0);

  return self->duration;
}

/**
 * sp_document_get_clock_start:
 * @self: a document
 *
 * Returns: what the recording's clock read at time 0
 */
gint64
sp_document_get_clock_start (SpDocument *self)
{
  g_return_val_if_fail (SP_IS_DOCUMENT (self), 0);

  return self->clock_start;
}

/**
 * sp_document_get_date:
 * @self: a document
 *
 * Returns: (transfer none) (nullable): when the recording began
 */
GDateTime *
sp_document_get_date (SpDocument *self)
{
  g_return_val_if_fail (SP_IS_DOCUMENT (self), NULL);

  return self->date;
}

/**
 * sp_document_get_damage:
 * @self: a document
 *
 * Returns: (nullable): where and why the file broke, or %NULL if it is whole
 */
const char *
sp_document_get_damage (SpDocument *self)
{
  g_return_val_if_fail (SP_IS_DOCUMENT (self), NULL);

  return self->damage;
}

/**
 * sp_document_get_notices:
 * @self: a document
 *
 * Returns: (transfer none): the messages of the recorder and the loader, apart from that about
 *   damage
 */
const char *const *
sp_document_get_notices (SpDocument *self)
{
  g_return_val_if_fail (SP_IS_DOCUMENT (self), NULL);

  return (const char *const *) self->notices->pdata;
}

/**
 * sp_document_get_quality:
 * @self: a document
 *
 * Returns: (transfer none): the counts of the quality report
 */
const SpQuality *
sp_document_get_quality (SpDocument *self)
{
  g_return_val_if_fail (SP_IS_DOCUMENT (self), NULL);

  return &self->quality;
}

/**
 * sp_document_get_n_stacks:
 * @self: a document
 *
 * Returns: the number of stacks, which includes the callers of each
 */
guint
sp_document_get_n_stacks (SpDocument *self)
{
  g_return_val_if_fail (SP_IS_DOCUMENT (self), 0);

  return self->stacks.n_stacks;
}

/**
 * sp_document_get_stack_frame:
 * @self: a document
 * @stack: a stack
 *
 * Returns: its innermost frame
 */
guint32
sp_document_get_stack_frame (SpDocument *self, guint32 stack)
{
  g_return_val_if_fail (SP_IS_DOCUMENT (self), SP_NO_ID);
  g_return_val_if_fail (stack < self->stacks.n_stacks, SP_NO_ID);

  return self->stacks.stacks[stack].item;
}

/**
 * sp_document_get_stack_caller:
 * @self: a document
 * @stack: a stack
 *
 * Returns: the stack without its innermost frame, which has a lower id, or %SP_NO_ID
 */
guint32
sp_document_get_stack_caller (SpDocument *self, guint32 stack)
{
  g_return_val_if_fail (SP_IS_DOCUMENT (self), SP_NO_ID);
  g_return_val_if_fail (stack < self->stacks.n_stacks, SP_NO_ID);

  return self->stacks.stacks[stack].caller;
}

/**
 * sp_document_lookup_metric:
 * @self: a document
 * @name: (nullable): the name of a metric, or %NULL for the default
 * @error: on failure, lists the metrics that there are
 *
 * Returns: (transfer none): the metric, or %NULL
 */
const SpDocumentMetric *
sp_document_lookup_metric (SpDocument *self, const char *name, GError **error)
{
  g_autoptr (GString) names = NULL;

  g_return_val_if_fail (SP_IS_DOCUMENT (self), NULL);

  names = g_string_new (NULL);
  for (guint i = 0; i < self->metrics->len; i++)
    {
      const SpDocumentMetric *metric = sp_document_get_metric (self, i);

      if (name == NULL || g_str_equal (metric->name, name))
        return metric;

      g_string_append_printf (names, "%s%s", i > 0 ? ", " : "", metric->name);
    }

  g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
               "the profile has no metric \"%s\". It has: %s", name, names->str);
  return NULL;
}

/**
 * sp_document_lookup_metadata:
 * @self: a document
 * @key: a key
 *
 * Returns: (nullable): the first value of @key
 */
const char *
sp_document_lookup_metadata (SpDocument *self, const char *key)
{
  g_return_val_if_fail (SP_IS_DOCUMENT (self), NULL);
  g_return_val_if_fail (key != NULL, NULL);

  for (guint i = 0; i < self->metadata->len; i++)
    if (g_str_equal (sp_document_get_metadata (self, i)->key, key))
      return sp_document_get_metadata (self, i)->value;

  return NULL;
}

const char *
sp_document_get_counted_event (SpDocument *self, const SpDocumentMetric *metric, gint64 *period)
{
  const char *event = sp_document_lookup_metadata (self, "event");
  gint64 value = g_ascii_strtoll (sp_document_lookup_metadata (self, "period") ?: "", NULL, 10);

  if (event == NULL || *event == 0 || value <= 0 || metric->total > G_MAXINT64 / value ||
      metric->unit != SP_UNIT_SAMPLES || !g_str_equal (metric->name, "cpu"))
    return NULL;

  *period = value;
  return event;
}
