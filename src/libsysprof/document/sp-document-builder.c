/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "document/sp-document-private.h"

#include "base/sp-limits.h"
#include "document/sp-pauses-private.h"
#include "document/waits/sp-wait-graph-private.h"

#define MAX_NOTICES 200

SpDocumentBuilder *
sp_document_builder_new (const char *format)
{
  static const char *const special[] = {
    [SP_FRAME_TRUNCATED] = "[truncated]",
    [SP_FRAME_NO_STACK] = "[no stack]",
    [SP_FRAME_HIDDEN] = "[hidden]",
    [SP_FRAME_OTHER_CODE] = "[other code]",
  };
  SpDocumentBuilder *self = g_new0 (SpDocumentBuilder, 1);

  self->document = g_object_new (SP_TYPE_DOCUMENT, NULL);
  self->names = g_hash_table_new (g_str_hash, g_str_equal);
  self->notices = g_hash_table_new (g_str_hash, g_str_equal);
  self->runs = g_array_new (FALSE, FALSE, sizeof (SpRunFrame));
  self->document->format = sp_document_builder_intern (self, format, NULL);

  sp_document_builder_add_module (self, "", NULL, SP_CODE_KIND_OTHER);
  for (gsize i = 0; i < G_N_ELEMENTS (special); i++)
    {
      guint32 function = sp_document_builder_add_function (self, SP_MODULE_NONE, special[i], NULL);

      sp_document_builder_add_frame (self, function, NULL, 0, 0, FALSE);
    }

  return self;
}

void
sp_document_builder_free (SpDocumentBuilder *self)
{
  g_clear_object (&self->document);
  g_clear_error (&self->error);
  g_clear_pointer (&self->wait_facts, sp_wait_facts_free);
  g_hash_table_unref (self->names);
  g_hash_table_unref (self->notices);
  g_array_unref (self->runs);
  sp_id_map_clear (&self->modules);
  sp_id_map_clear (&self->functions);
  sp_id_map_clear (&self->namesakes);
  sp_id_map_clear (&self->frames);
  sp_id_map_clear (&self->series);
  g_free (self);
}

void
sp_document_builder_fail (SpDocumentBuilder *self, GIOErrorEnum code, const char *format, ...)
{
  va_list args;

  if (self->error != NULL)
    return;

  va_start (args, format);
  self->error = g_error_new_valist (G_IO_ERROR, code, format, args);
  va_end (args);
}

gboolean
sp_document_builder_check (SpDocumentBuilder *self, GError **error)
{
  if (self->document->stacks.overflowed)
    sp_document_builder_fail (self, G_IO_ERROR_MESSAGE_TOO_LARGE,
                              "its stacks do not fit in memory");
  sp_document_builder_require_room (self);

  if (self->error != NULL)
    g_propagate_error (error, g_error_copy (self->error));

  return self->error == NULL && sp_document_check_pages (self->document, error);
}

const char *
sp_document_copy_text (SpDocument *self, const char *text)
{
  g_autofree char *valid = NULL;

  if (text == NULL || *text == '\0')
    return "";

  if (g_utf8_validate (text, -1, NULL))
    return g_string_chunk_insert (self->strings, text);

  valid = g_utf8_make_valid (text, -1);
  return g_string_chunk_insert (self->strings, valid);
}

const char *
sp_document_builder_intern (SpDocumentBuilder *self, const char *name, guint32 *id)
{
  g_autofree char *valid = NULL;
  gpointer copy = NULL;
  gpointer value = NULL;

  if (name != NULL && !g_hash_table_lookup_extended (self->names, name, &copy, &value))
    {
      if (strlen (name) > SP_MAX_NAME_LENGTH)
        {
          sp_document_builder_fail (self, G_IO_ERROR_MESSAGE_TOO_LARGE,
                                    "it has a name of %zu bytes, and the limit is %d",
                                    strlen (name), SP_MAX_NAME_LENGTH);
          name = "?";
        }

      valid = g_utf8_make_valid (name, -1);
      if (!g_hash_table_lookup_extended (self->names, valid, &copy, &value))
        {
          copy = g_string_chunk_insert (self->document->strings, valid);
          value = GUINT_TO_POINTER (g_hash_table_size (self->names) + 1);
          g_hash_table_insert (self->names, copy, value);
        }
    }

  if (id != NULL)
    *id = GPOINTER_TO_UINT (value);

  return copy;
}

void
sp_document_builder_set_span (SpDocumentBuilder *self, gint64 start, gint64 end)
{
  self->has_span = TRUE;
  self->start = sp_clamp_time (start);
  self->end = MAX (self->start, sp_clamp_time (end));
}

void
sp_document_builder_set_timeless (SpDocumentBuilder *self, gint64 duration)
{
  self->document->has_times = FALSE;
  sp_document_builder_set_span (self, 0, duration);
}

void
sp_document_builder_set_date (SpDocumentBuilder *self, GDateTime *date)
{
  g_clear_pointer (&self->document->date, g_date_time_unref);
  self->document->date = date != NULL ? g_date_time_ref (date) : NULL;
}

void
sp_document_builder_set_cpu_time (SpDocumentBuilder *self, gint64 cpu_time)
{
  self->document->quality.cpu_time = MAX (cpu_time, -1);
}

void
sp_document_builder_set_damage (SpDocumentBuilder *self, const char *format, ...)
{
  g_autofree char *text = NULL;
  va_list args;

  if (self->document->damage != NULL)
    return;

  va_start (args, format);
  text = g_strdup_vprintf (format, args);
  va_end (args);

  self->document->damage = sp_document_copy_text (self->document, text);
}

void
sp_document_builder_add_notice (SpDocumentBuilder *self, const char *format, ...)
{
  GPtrArray *notices = self->document->notices;
  g_autofree char *text = NULL;
  g_autofree char *valid = NULL;
  va_list args;

  va_start (args, format);
  text = g_strdup_vprintf (format, args);
  va_end (args);

  valid = g_utf8_make_valid (text, -1);
  if (notices->len > MAX_NOTICES || g_hash_table_contains (self->notices, valid))
    return;

  g_ptr_array_add (
      notices,
      g_string_chunk_insert (self->document->strings,
                             notices->len < MAX_NOTICES ? valid : "Further notices are left out."));
  g_hash_table_add (self->notices, notices->pdata[notices->len - 1]);
}

void
sp_document_builder_add_metadata (SpDocumentBuilder *self, const char *key, const char *value)
{
  SpDocumentMetadata item = {
    .key = sp_document_copy_text (self->document, key),
    .value = sp_document_copy_text (self->document, value),
  };

  g_array_append_val (self->document->metadata, item);
}

guint32
sp_document_builder_add_process (SpDocumentBuilder *self,
                                 int pid,
                                 const char *name,
                                 const char *command_line,
                                 guint32 parent,
                                 gint64 start,
                                 gint64 end)
{
  GArray *processes = self->document->processes;
  g_autofree char *fallback = NULL;
  SpDocumentProcess process = {
    .command_line =
        command_line != NULL ? sp_document_copy_text (self->document, command_line) : NULL,
    .start = sp_clamp_time (start),
    .end = sp_clamp_time (end),
    .pid = pid,
    .parent = parent,
  };

  if (name == NULL || *name == '\0')
    fallback = pid > 0 ? g_strdup_printf ("[pid %d]", pid) : g_strdup ("[unknown]");

  process.name = sp_document_builder_intern (self, fallback != NULL ? fallback : name, NULL);
  g_array_append_val (processes, process);
  return processes->len - 1;
}

guint32
sp_document_builder_add_thread (SpDocumentBuilder *self, guint32 process, int tid, const char *name)
{
  return sp_document_builder_add_reused_thread (self, process, tid, 0, name);
}

guint32
sp_document_builder_add_reused_thread (SpDocumentBuilder *self,
                                       guint32 process,
                                       int tid,
                                       guint32 generation,
                                       const char *name)
{
  GArray *threads = self->document->threads;
  SpDocumentThread thread = {
    .tid = tid, .process = process, .generation = generation, .whole = threads->len, .n_names = 1
  };

  if (name != NULL && *name != '\0')
    thread.name = sp_document_builder_intern (self, name, NULL);
  else
    thread.name = sp_document_get_process (self->document, process)->name;

  g_array_append_val (threads, thread);
  return threads->len - 1;
}

/* The rows must already be sorted. */
static void
settle_span (SpDocumentBuilder *self)
{
  SpDocument *document = self->document;
  gint64 start = G_MAXINT64;
  gint64 end = G_MININT64;

  for (guint i = 0; i < document->metrics->len && document->has_times; i++)
    {
      const SpMetricData *metric = &g_array_index (document->metrics, SpMetricData, i);
      const SpRows *rows = &metric->rows;

      if (rows->n_rows > 0)
        {
          start = MIN (start, rows->times[0]);
          end = MAX (end, metric->item.has_spans ? metric->spans_end
                                                 : rows->times[rows->n_rows - 1] + 1);
        }

      if (metric->pages != NULL)
        {
          start = MIN (start, metric->pages->start);
          end = MAX (end, metric->pages->end);
        }
    }

  if (start > end)
    sp_document_cover_events (document, &start, &end);

  /* Ignore a declared span that does not overlap the data at all: it was taken from another clock.
   */
  if (self->has_span && (start > end || (self->start <= end && self->end >= start)))
    {
      start = MIN (start, self->start);
      end = MAX (end, self->end);
    }

  if (start <= end)
    {
      document->clock_start = start;
      document->duration = end - start;
    }
}

void
sp_document_builder_set_exact (SpDocumentBuilder *self, guint32 metric)
{
  g_array_index (self->document->metrics, SpMetricData, metric).item.is_exact = TRUE;
}

static void
mark_heap_metrics_exact (SpDocumentBuilder *self)
{
  for (guint i = 0; i < self->document->metrics->len; i++)
    if (sp_metric_is_of_heap (sp_document_get_metric (self->document, i)))
      sp_document_builder_set_exact (self, i);
}

void
sp_metric_data_publish (SpMetricData *metric, gint64 clock_start)
{
  SpRows *rows = &metric->rows;

  for (gsize i = 0; i < rows->n_rows; i++)
    rows->times[i] -= clock_start;

  metric->item.is_summed = metric->pages != NULL;
  if (!metric->item.is_summed)
    {
      metric->item.n_events = rows->n_rows;
      for (gsize i = 0; rows->calls != NULL && i < rows->n_rows; i++)
        metric->item.n_calls += rows->calls[i];
    }

  metric->item.n_rows = rows->n_rows;
  metric->item.times = rows->times;
  metric->item.threads = rows->threads;
  metric->item.stacks = rows->stacks;
  metric->item.weights = rows->weights;
  metric->item.calls = rows->calls;
}

static void
note_inlining (SpDocument *document)
{
  for (guint i = 0; i < document->frames->len; i++)
    {
      const SpDocumentFrame *frame = sp_document_get_frame (document, i);
      SpDocumentFunction *function =
          (SpDocumentFunction *) sp_document_get_function (document, frame->function);

      *(frame->inlined ? &function->inlined : &function->called) = TRUE;
    }
}

SpDocument *
sp_document_builder_finish (SpDocumentBuilder *self, GCancellable *cancellable, GError **error)
{
  SpDocument *document = self->document;

  if (!sp_document_builder_check (self, error))
    return NULL;

  if (document->metrics->len == 0)
    sp_document_builder_add_metric (self, "cpu", SP_UNIT_SAMPLES, 0);

  if (g_str_equal (document->format, "syscap") || g_str_equal (document->format, "store"))
    mark_heap_metrics_exact (self);

  sp_stack_table_seal (&document->stacks);
  sp_id_map_clear (&self->frames);

  for (guint i = 0; i < document->metrics->len; i++)
    sp_rows_sort (&g_array_index (document->metrics, SpMetricData, i).rows, cancellable);

  if (g_cancellable_set_error_if_cancelled (cancellable, error))
    return NULL;

  sp_document_builder_mask_secrets (self);
  sp_document_builder_title_processes (self);
  sp_document_join_renamed_threads (document);
  settle_span (self);
  sp_document_builder_settle_runs (self);
  sp_document_builder_settle_pauses (self);
  note_inlining (document);

  for (guint i = 0; i < document->metrics->len; i++)
    sp_metric_data_publish (&g_array_index (document->metrics, SpMetricData, i),
                            document->clock_start);
  if (document->calls != NULL)
    sp_pages_shift (document->calls, document->clock_start);
  if (document->heap != NULL)
    sp_heap_shift (document->heap, document->clock_start);

  for (guint i = 0; i < document->processes->len; i++)
    {
      SpDocumentProcess *process = &g_array_index (document->processes, SpDocumentProcess, i);

      process->start = CLAMP (process->start - document->clock_start, 0, document->duration);
      process->end =
          CLAMP (process->end - document->clock_start, process->start, document->duration);
    }

  if (self->wait_facts != NULL)
    sp_document_builder_explain_waits (self);
  if (!sp_document_builder_check (self, error))
    return NULL;

  sp_document_index_events (document);
  sp_document_assess_quality (document);

  return g_steal_pointer (&self->document);
}
