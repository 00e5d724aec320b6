/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <errno.h>

#include "base/sp-regular-file-private.h"
#include "document/load/sp-capture-loader-private.h"
#include "document/pages/sp-pages-private.h"
#include "formats/sp-format-private.h"
#include "formats/syscap/sp-row-writer-private.h"
#include "formats/syscap/sp-thread-writer-private.h"
#include "symbols/stored/sp-embedded-names-private.h"

/* Above every pid that Linux gives out. */
#define FIRST_SPARE_ID 10000000

/* A store with more samples than this is exported as `rows` blocks. One frame per sample would take
 * gigabytes for a long period of time.
 */
#define MAX_STORE_SAMPLES 1000000

/* A sample frame has no weight, so a row is written as many times as it weighs. Beyond this many
 * copies, `rows` blocks store the weights instead.
 */
#define MAX_REPEATED_SAMPLES 100000

static const char *const recording_keys[] = { "sampler",    "event",   "frequency", "unwind",
                                              "stack-size", "kernel",  "arch",      "target",
                                              "secrets",    "command", NULL };

typedef struct
{
  SpDocument *document;
  GPtrArray *callgraphs; /* one for each metric that is kept */
  SpCallgraph *samples;  /* the one that becomes sample frames, or NULL */
  SpCaptureWriter *writer;
  SpCodeLayout *layout;
  GCancellable *cancellable;

  /* The span that is kept, in the document's time, and what the capture's clock adds to that. */
  gint64 from;
  gint64 to;
  gint64 clock;
  gboolean whole_span;
  gboolean all_threads;
  gboolean is_compact;

  SpExportedThread *processes;
  SpExportedThread *threads;
  guint32 *leaders;
  SpIdMap pids; /* to the latest process with that pid */
  gint32 next_spare_id;
} Exporter;

static gboolean
has_filter (const SpQuery *query, SpFilterKind first, SpFilterKind last)
{
  for (guint i = 0; i < sp_query_get_n_filters (query); i++)
    if (sp_query_get_filter_kind (query, i) >= first && sp_query_get_filter_kind (query, i) <= last)
      return TRUE;

  return FALSE;
}

static gboolean
keeps_every_metric (SpDocument *document, const SpQuery *query)
{
  const char *metric = sp_query_get_metric (query);

  return metric == NULL || g_str_equal (metric, sp_document_get_metric (document, 0)->name);
}

static gboolean
selects_everything (SpDocument *document, const SpQuery *query)
{
  g_autoptr (SpQuery) plain = sp_query_new ();

  if (keeps_every_metric (document, query))
    sp_query_set_metric (plain, sp_query_get_metric (query));

  return sp_query_equal (query, plain);
}

static gboolean
has_weight (const Exporter *self, SpCostKind kind, guint32 id)
{
  for (guint i = 0; i < self->callgraphs->len; i++)
    if (sp_callgraph_lookup_cost (self->callgraphs->pdata[i], kind, id) != NULL)
      return TRUE;

  return FALSE;
}

static gint64
to_clock (const Exporter *self, gint64 time)
{
  return (guint64) self->clock + time;
}

/* Whether an event from @time to @time + @duration, of @pid or of no process, is kept. */
static gboolean
keeps (const Exporter *self, gint64 time, gint64 duration, int pid)
{
  if (!self->all_threads && pid >= 0 && sp_id_map_lookup (&self->pids, pid) == SP_ID_NONE)
    return FALSE;

  return self->whole_span || (time < self->to && (double) time + duration >= self->from);
}

static void
write_process (Exporter *self, guint32 id)
{
  const SpDocumentProcess *process = sp_document_get_process (self->document, id);
  guint32 earlier = sp_id_map_lookup (&self->pids, process->pid);
  SpExportedThread *exported = &self->processes[id];
  const SpExportedThread *parent = NULL;

  *exported = (SpExportedThread){ id, process->pid, process->pid, to_clock (self, process->start) };

  /* Formats without pids give all their processes the same pid, so such processes get made-up ones.
   */
  if (!sp_document_has_times (self->document) ||
      (earlier != SP_ID_NONE &&
       sp_document_get_process (self->document, earlier)->end > process->start))
    {
      if (process->pid <= 0 || earlier != SP_ID_NONE)
        exported->pid = exported->tid = self->next_spare_id++;
    }

  sp_id_map_insert (&self->pids, exported->pid, id);

  if (process->parent < id && has_weight (self, SP_COST_KIND_PROCESS, process->parent))
    parent = &self->processes[process->parent];

  if (parent != NULL && parent->pid != exported->pid)
    sp_capture_writer_add_fork (self->writer, exported->start_time, -1, parent->pid, exported->pid);
  else if (process->start > 0)
    sp_capture_writer_add_metadata (self->writer, exported->start_time, -1, exported->pid,
                                    SP_EXEC_ID, process->name);

  sp_capture_writer_add_process (self->writer, exported->start_time, -1, exported->pid,
                                 process->command_line != NULL ? process->command_line
                                                               : process->name);
  sp_write_thread_name (self->writer, exported->start_time, exported, process->name);
}

static void
write_tasks (Exporter *self)
{
  for (guint32 id = 0; id < sp_document_get_n_processes (self->document); id++)
    if (has_weight (self, SP_COST_KIND_PROCESS, id))
      write_process (self, id);

  for (guint32 id = 0; id < sp_document_get_n_processes (self->document); id++)
    {
      gint64 end = sp_document_get_process (self->document, id)->end;
      gint32 pid = self->processes[id].pid;

      if (sp_id_map_lookup (&self->pids, pid) == id && end < self->to &&
          sp_document_has_times (self->document))
        sp_capture_writer_add_exit (self->writer, to_clock (self, end), -1, pid);
    }

  sp_write_threads (&(SpThreadOutput){ self->writer, self->callgraphs, self->processes, self->clock,
                                       self->next_spare_id, self->threads, self->leaders });
}

/* Returns 0, or the errno that stopped it. */
static int
write_rows (Exporter *self)
{
  SpRowOutput output = { self->writer,  self->layout, self->threads,
                         self->leaders, self->clock,  self->cancellable };
  const SpExportedThread *spare = NULL;
  int code = 0;

  for (guint32 id = 0; spare == NULL && id < sp_document_get_n_processes (self->document); id++)
    if (has_weight (self, SP_COST_KIND_PROCESS, id))
      spare = &self->processes[id];

  for (guint i = 0; code == 0 && i < self->callgraphs->len; i++)
    {
      SpCallgraph *callgraph = self->callgraphs->pdata[i];

      /* Sample frames are read as `cpu`, so the blocks that stand in for them have that name. */
      if (callgraph != self->samples || sp_callgraph_get_total (callgraph) == 0)
        code = sp_write_rows_as_blocks (&output, callgraph, NULL, spare);
      else if (self->is_compact)
        code = sp_write_rows_as_blocks (&output, callgraph, "cpu", spare);
      else
        code = sp_write_rows_as_samples (&output, callgraph);
    }

  return code;
}

static void
write_metadata (Exporter *self)
{
  const SpDocumentMetric *metric =
      self->samples != NULL ? sp_callgraph_get_metric (self->samples) : NULL;
  g_autoptr (GString) recording = g_string_new (NULL);
  gint64 time = to_clock (self, self->from);

  if (metric != NULL && metric->period > 0)
    g_string_append_printf (recording, "period-ns=%" G_GINT64_FORMAT "\n", metric->period);

  for (guint i = 0; i < sp_document_get_n_metadata (self->document); i++)
    {
      const SpDocumentMetadata *item = sp_document_get_metadata (self->document, i);
      /* When a metric other than the default is exported, the event is that metric's name. */
      gboolean other_event = g_str_equal (item->key, "event") && metric != NULL &&
                             metric != sp_document_get_metric (self->document, 0);
      g_autofree char *escaped = g_strescape (other_event ? metric->name : item->value, NULL);

      if (metric == NULL &&
          (g_str_equal (item->key, "event") || g_str_equal (item->key, "frequency")))
        continue;

      if (g_strv_contains (recording_keys, item->key))
        g_string_append_printf (recording, "%s=%s\n", item->key, escaped);
      else if (!g_str_has_prefix (item->key, "sp.") &&
               !g_strv_contains ((const char *const[]){ "period-ns", "cpu-ns", NULL }, item->key))
        sp_capture_writer_add_metadata (self->writer, time, -1, -1, item->key, item->value);
    }

  sp_capture_writer_add_metadata (self->writer, time, -1, -1, SP_RECORDING_ID, recording->str);
}

static void
write_runs (Exporter *self)
{
  for (guint i = 0; i < sp_document_get_n_runs (self->document); i++)
    {
      const SpDocumentRun *run = sp_document_get_run (self->document, i);
      SpRunFrame frame = { run->start, run->duration, run->ending };

      if (!self->whole_span)
        sp_run_frame_clip (&frame, self->from, self->to);
      frame.start = to_clock (self, frame.start);
      if (self->whole_span || frame.duration > 0)
        sp_run_frame_write (frame, self->writer);
    }
}

static void
write_totals (Exporter *self)
{
  const SpQuality *quality = sp_document_get_quality (self->document);
  g_autofree char *totals = NULL;

  if (quality->cpu_time >= 0 && self->samples != NULL &&
      (guint64) sp_callgraph_get_total (self->samples) == quality->samples)
    totals = g_strdup_printf ("cpu-ns=%" G_GINT64_FORMAT "\n", quality->cpu_time);

  sp_capture_writer_add_metadata (self->writer, to_clock (self, self->to), -1, -1, SP_TOTALS_ID,
                                  totals);
}

static void
write_notice (Exporter *self, const char *notice)
{
  sp_capture_writer_add_log (self->writer, to_clock (self, self->from), -1, -1, G_LOG_LEVEL_WARNING,
                             SP_NOTICE_DOMAIN, notice);
}

static void
write_events (Exporter *self)
{
  SpDocument *document = self->document;
  const char *const *notices = sp_document_get_notices (document);

  for (guint i = 0; i < sp_document_get_n_marks (document); i++)
    {
      const SpDocumentMark *mark = sp_document_get_mark (document, i);
      const SpDocumentMarkSeries *series = sp_document_get_mark_series (document, mark->series);

      if (keeps (self, mark->time, mark->duration, mark->pid))
        sp_capture_writer_add_mark (self->writer, to_clock (self, mark->time), mark->cpu, mark->pid,
                                    mark->duration, series->group, series->name, mark->message);
    }

  for (guint i = 0; i < sp_document_get_n_logs (document); i++)
    {
      const SpDocumentLog *log = sp_document_get_log (document, i);

      if (keeps (self, log->time, 0, log->pid) && !g_strv_contains (notices, log->message))
        sp_capture_writer_add_log (self->writer, to_clock (self, log->time), -1, log->pid,
                                   log->severity, log->domain, log->message);
    }

  for (guint i = 0; notices[i] != NULL; i++)
    write_notice (self, notices[i]);

  if (sp_document_get_n_metrics (document) > self->callgraphs->len)
    {
      g_autofree char *notice =
          g_strdup_printf ("This holds only the metric “%s” of the profile that it was made from.",
                           sp_callgraph_get_metric (self->callgraphs->pdata[0])->name);

      write_notice (self, notice);
    }

  if (sp_document_get_damage (document) != NULL)
    {
      g_autofree char *notice = g_strdup_printf ("This was made from a damaged file: %s",
                                                 sp_document_get_damage (document));

      write_notice (self, notice);
    }

  for (guint i = 0; i < sp_document_get_n_gaps (document); i++)
    {
      const SpDocumentGap *gap = sp_document_get_gap (document, i);
      g_autofree char *value = g_strdup_printf ("%" G_GUINT64_FORMAT " %" G_GINT64_FORMAT,
                                                gap->n_samples, gap->duration);

      if (keeps (self, gap->time, gap->duration, -1))
        sp_capture_writer_add_metadata (self->writer, to_clock (self, gap->time), gap->cpu, -1,
                                        gap->throttled ? SP_THROTTLED_ID : SP_LOST_ID, value);
    }
}

static void
write_counter (Exporter *self, const SpDocumentCounter *counter)
{
  SpCaptureCounter definition = { .kind = counter->is_integer ? SP_CAPTURE_COUNTER_INT64
                                                              : SP_CAPTURE_COUNTER_DOUBLE };
  guint32 id = sp_capture_writer_request_counters (self->writer, 1);

  definition.id = id;
  g_strlcpy (definition.category, counter->category, sizeof definition.category);
  g_strlcpy (definition.name, counter->name, sizeof definition.name);
  g_strlcpy (definition.description, counter->description, sizeof definition.description);
  sp_capture_writer_add_counters (self->writer, to_clock (self, self->from), -1, -1, &definition,
                                  1);

  for (gsize i = 0; i < counter->n_values; i++)
    {
      gint64 time = counter->times[i];
      SpCaptureCounterValue value = { .as_double = counter->values[i] };

      /* Move the last value from before the range to the start of the range, where it still
       * applies.
       */
      if (!self->whole_span && time < self->from &&
          (i + 1 == counter->n_values || counter->times[i + 1] > self->from))
        time = self->from;

      if (counter->is_integer)
        value.as_int64 = counter->values[i] < 0x1p63 ? (gint64) counter->values[i] : G_MAXINT64;

      if (keeps (self, time, 0, -1))
        sp_capture_writer_add_counter_values (self->writer, to_clock (self, time), -1, -1, &id,
                                              &value, 1);
    }
}

static void
write_files (Exporter *self)
{
  for (guint i = 0; i < sp_document_get_n_files (self->document); i++)
    {
      const char *path = sp_document_get_file (self->document, i)->path;
      gint32 pid = sp_embedded_path_get_pid (path, NULL);
      g_autoptr (GBytes) bytes = NULL;

      if (sp_embedded_names_is_replaced (path) ||
          g_str_has_prefix (path, SP_CAPTURE_BLOCK_PREFIX) ||
          g_str_equal (path, "/proc/kallsyms") || !keeps (self, self->from, 0, pid))
        continue;

      if ((bytes = sp_document_read_file (self->document, i, NULL)) != NULL)
        sp_capture_writer_add_file (self->writer, to_clock (self, self->from), -1, pid, path,
                                    g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes));
    }
}

/* D-Bus messages are written last, since GNOME Sysprof 3.46 stops reading at the first one. */
static void
write_bus_messages (Exporter *self)
{
  static const char *const buses[] = { "system", "session", "accessibility" };

  for (guint i = 0; self->all_threads && i < sp_document_get_n_bus_messages (self->document); i++)
    {
      const SpDocumentBusMessage *message = sp_document_get_bus_message (self->document, i);
      SpCaptureBus bus = 0;

      while (bus < G_N_ELEMENTS (buses) && !g_str_equal (buses[bus], message->bus))
        bus++;

      if (keeps (self, message->time, 0, -1))
        sp_capture_writer_add_dbus_message (self->writer, to_clock (self, message->time), -1, -1,
                                            bus, message->data, message->size);
    }
}

static void
write_header (Exporter *self, const SpQuery *query)
{
  GDateTime *date = sp_document_get_date (self->document);
  gint64 duration = sp_document_get_duration (self->document);
  g_autoptr (GDateTime) start = NULL;
  g_autofree char *text = NULL;

  self->clock = sp_document_get_clock_start (self->document);
  self->whole_span = !sp_query_get_time_range (query, &self->from, &self->to);
  self->from = self->whole_span ? 0 : CLAMP (self->from, 0, duration);
  self->to = self->whole_span ? duration : CLAMP (self->to, self->from, duration);
  sp_capture_writer_set_time_range (self->writer, to_clock (self, self->from),
                                    to_clock (self, self->to));

  if (date != NULL && (start = g_date_time_add (date, self->from / 1000)) != NULL)
    text = g_date_time_format_iso8601 (start);
  sp_capture_writer_set_wall_clock (self->writer, text != NULL ? text : "");
}

/* Chooses the one metric to write as sample frames, which every reader of captures understands.
 * That is `cpu`, or else the first metric in samples.
 */
static SpCallgraph *
choose_samples (GPtrArray *callgraphs)
{
  SpCallgraph *samples = NULL;

  for (guint i = 0; i < callgraphs->len; i++)
    {
      const SpDocumentMetric *metric = sp_callgraph_get_metric (callgraphs->pdata[i]);

      if (metric->unit == SP_UNIT_SAMPLES && (samples == NULL || g_str_equal (metric->name, "cpu")))
        samples = callgraphs->pdata[i];
    }

  return samples;
}

static gboolean
needs_weights (SpCallgraph *samples)
{
  gint64 total = sp_callgraph_get_total (samples);

  if (g_str_equal (sp_document_get_format (sp_callgraph_get_document (samples)), "store"))
    return total > MAX_STORE_SAMPLES;
  return total - (gint64) sp_callgraph_get_n_rows (samples) > MAX_REPEATED_SAMPLES;
}

static SpCaptureReader *
write_capture (SpDocument *document,
               const SpQuery *query,
               gboolean is_compact,
               GCancellable *cancellable,
               GError **error)
{
  g_autoptr (GPtrArray) callgraphs = sp_export_run_queries (
      document, query, keeps_every_metric (document, query), cancellable, error);
  g_autofree SpExportedThread *processes =
      g_new0 (SpExportedThread, sp_document_get_n_processes (document));
  g_autofree SpExportedThread *threads =
      g_new0 (SpExportedThread, sp_document_get_n_threads (document));
  g_autofree guint32 *leaders = g_new (guint32, sp_document_get_n_threads (document));
  g_autoptr (SpCaptureWriter) writer = NULL;
  g_autoptr (SpCodeLayout) layout = NULL;
  SpCallgraph *samples;
  Exporter self;
  int code;

  if (callgraphs == NULL || (writer = sp_scratch_capture_new (error)) == NULL)
    return NULL;

  samples = choose_samples (callgraphs);

  /* If the query takes out frames, make the names final, or a reader would restore those frames
   * from the binaries.
   */
  layout =
      sp_code_layout_new (document, writer,
                          !sp_query_get_inlines (query) || sp_query_get_own_code_only (query) ||
                              sp_query_get_collapse_recursion (query) ||
                              has_filter (query, SP_FILTER_KIND_HIDE, SP_FILTER_KIND_HIDE));
  self = (Exporter){
    .document = document,
    .callgraphs = callgraphs,
    .samples = samples,
    .writer = writer,
    .layout = layout,
    .cancellable = cancellable,
    .all_threads = !has_filter (query, SP_FILTER_KIND_PID, SP_FILTER_KIND_THREAD_NAME),
    .is_compact = is_compact || (samples != NULL && needs_weights (samples)),
    .processes = processes,
    .threads = threads,
    .leaders = leaders,
    .next_spare_id = FIRST_SPARE_ID,
  };

  write_header (&self, query);
  write_metadata (&self);
  write_runs (&self);
  write_tasks (&self);
  if ((code = write_rows (&self)) == 0)
    {
      write_events (&self);
      for (guint i = 0; i < sp_document_get_n_counters (document); i++)
        write_counter (&self, sp_document_get_counter (document, i));
      sp_code_layout_write_names (layout, to_clock (&self, self.from), !self.is_compact);
      write_files (&self);
      write_totals (&self);
      write_bus_messages (&self);
    }
  sp_id_map_clear (&self.pids);

  if (g_cancellable_set_error_if_cancelled (cancellable, error) ||
      !sp_document_check_pages (document, error))
    return NULL;

  if (code == EMSGSIZE)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE,
                   "a stack is too deep for a capture");
      return NULL;
    }

  return sp_scratch_capture_finish (writer, error);
}

SpCaptureReader *
sp_capture_from_document (SpDocument *document,
                          const SpQuery *query,
                          GCancellable *cancellable,
                          GError **error)
{
  return write_capture (document, query, FALSE, cancellable, error);
}

SpCaptureReader *
sp_compact_capture_from_document (SpDocument *document, GCancellable *cancellable, GError **error)
{
  g_autoptr (SpQuery) query = sp_query_new ();

  return write_capture (document, query, TRUE, cancellable, error);
}

gboolean
sp_export_syscap (const SpExport *export, GError **error)
{
  int fd = sp_document_get_capture_fd (export->document);
  g_autoptr (SpCaptureReader) reader = NULL;

  if (fd >= 0 && selects_everything (export->document, export->query))
    {
      if (!sp_document_capture_has_shrunk (export->document))
        return sp_copy_capture_masked (fd, export->sources, export->stream, export->cancellable,
                                       error);

      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_PARTIAL_INPUT,
                           "the capture's file has changed since it was opened, so a copy would "
                           "lack data. Export it in another format");
      return FALSE;
    }

  reader = sp_capture_from_document (export->document, export->query, export->cancellable, error);
  return reader != NULL &&
         sp_copy_capture_masked (sp_capture_reader_get_fd (reader), export->sources, export->stream,
                                 export->cancellable, error);
}
