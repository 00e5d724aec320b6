/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "formats/trace/sp-chrome-private.h"

typedef struct
{
  const SpChromeTrace *trace;
  gint64 from;
  gint64 to;
  gboolean picks_processes;
  guint n_spans;
} Writer;

static gboolean
is_selected (const Writer *self, gint64 time, gint64 duration, int pid)
{
  if (time >= self->to || (time < self->from && (guint64) self->from - time >= (guint64) duration))
    return FALSE;

  return !self->picks_processes || pid <= 0 ||
         g_hash_table_contains (self->trace->tracks->process_names, GINT_TO_POINTER (pid));
}

/* Spans are asynchronous events, since they may overlap each other and the slices. */
static void
write_event (Writer *self,
             gint64 time,
             gint64 duration,
             int pid,
             const char *category,
             const char *name,
             const char *detail)
{
  const char *start = ",\n{\"ph\":{j},\"cat\":{j},\"name\":{j},\"pid\":{i},\"tid\":{i},\"ts\":{t},";
  SpPrinter *out = self->trace->out;
  gint64 end = time > G_MAXINT64 - duration ? G_MAXINT64 : time + duration;

  /* Perfetto drops what comes before time 0. */
  if (end < 0 || !is_selected (self, time, duration, pid))
    return;

  pid = MAX (pid, 0);
  name = sp_chrome_get_event_name (name);
  sp_print (out, start, duration > 0 ? "b" : "i", category, name, pid, pid, MAX (time, 0));

  if (duration > 0)
    {
      sp_print (out, "\"id\":{u},\"args\":{\"detail\":{j}}}", ++self->n_spans, detail);
      sp_print (out, start, "e", category, name, pid, pid, end);
      sp_print (out, "\"id\":{u},\"args\":{}}", self->n_spans);
    }
  else
    sp_print (out, "\"s\":\"p\",\"args\":{\"detail\":{j}}}", detail);
}

static void
write_counter (const Writer *self, const SpDocumentCounter *counter, const char *name)
{
  for (gsize i = 0; i < counter->n_values && counter->times[i] < self->to; i++)
    {
      gint64 from = MAX (self->from, 0);

      /* Skip values that were replaced before the range begins, but keep the one that still applies
       * at its start.
       */
      if (i + 1 < counter->n_values && counter->times[i + 1] <= from)
        continue;

      sp_print (
          self->trace->out,
          ",\n{\"ph\":\"C\",\"name\":{j},\"pid\":0,\"tid\":0,\"ts\":{t},\"args\":{\"value\":{g}}}",
          name, MAX (counter->times[i], from), counter->values[i]);
    }
}

static void
write_counters (const Writer *self)
{
  g_autoptr (GHashTable) uses = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (guint i = 0; i < sp_document_get_n_counters (self->trace->document); i++)
    {
      const SpDocumentCounter *counter = sp_document_get_counter (self->trace->document, i);
      char *name = g_strdup_printf ("%s: %s", counter->category, counter->name);
      guint use = GPOINTER_TO_UINT (g_hash_table_lookup (uses, name)) + 1;
      g_autofree char *unique = g_strdup_printf ("%s (%u)", name, use);

      /* Viewers identify a counter by its name alone, so repeated names are made unique. */
      write_counter (self, counter, use > 1 ? unique : name);
      g_hash_table_replace (uses, name, GUINT_TO_POINTER (use));
    }
}

static gboolean
picks_processes (const SpQuery *query)
{
  for (guint i = 0; i < sp_query_get_n_filters (query); i++)
    {
      SpFilterKind kind = sp_query_get_filter_kind (query, i);

      if (kind == SP_FILTER_KIND_PID || kind == SP_FILTER_KIND_TID ||
          kind == SP_FILTER_KIND_PROCESS || kind == SP_FILTER_KIND_THREAD ||
          kind == SP_FILTER_KIND_THREAD_NAME)
        return TRUE;
    }

  return FALSE;
}

void
sp_chrome_trace_write_annotations (const SpChromeTrace *self)
{
  const SpQuery *query = sp_callgraph_get_query (self->callgraph);
  Writer writer = { self, .picks_processes = picks_processes (query) };

  sp_query_get_time_range (query, &writer.from, &writer.to);

  for (guint i = 0; i < sp_document_get_n_marks (self->document); i++)
    {
      const SpDocumentMark *mark = sp_document_get_mark (self->document, i);
      const SpDocumentMarkSeries *series =
          sp_document_get_mark_series (self->document, mark->series);

      write_event (&writer, mark->time, mark->duration, mark->pid, series->group, series->name,
                   mark->message);
    }

  for (guint i = 0; i < sp_document_get_n_logs (self->document); i++)
    {
      const SpDocumentLog *log = sp_document_get_log (self->document, i);

      write_event (&writer, log->time, 0, log->pid, "log",
                   log->domain[0] != '\0' ? log->domain : "Log", log->message);
    }

  for (guint i = 0; i < sp_document_get_n_gaps (self->document); i++)
    {
      const SpDocumentGap *gap = sp_document_get_gap (self->document, i);
      g_autofree char *detail = g_strdup_printf ("%" G_GUINT64_FORMAT " samples", gap->n_samples);

      write_event (&writer, gap->time, MAX (gap->duration, 0), 0, "quality",
                   gap->throttled ? "Samples throttled" : "Samples lost", detail);
    }

  write_counters (&writer);
}
