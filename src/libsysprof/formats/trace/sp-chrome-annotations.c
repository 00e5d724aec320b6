/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "formats/trace/sp-chrome-private.h"
#include "formats/trace/sp-notes-private.h"

typedef struct
{
  const SpChromeTrace *trace;
  gint64 from;
  gint64 to;
  guint n_spans;
} Writer;

/* Spans are asynchronous events, since they may overlap each other and the slices. */
static void
write_note (const SpNote *note, gpointer user_data)
{
  Writer *self = user_data;
  const char *start = ",\n{\"ph\":{j},\"cat\":{j},\"name\":{j},\"pid\":{i},\"tid\":{i},\"ts\":{t},";
  SpPrinter *out = self->trace->out;
  gint64 time = note->time, duration = note->duration;
  gint64 end = time > G_MAXINT64 - duration ? G_MAXINT64 : time + duration;
  const char *name = sp_chrome_get_event_name (note->name);
  int pid = MAX (note->pid, 0);

  /* Perfetto drops what comes before time 0. */
  if (end < 0)
    return;

  sp_print (out, start, duration > 0 ? "b" : "i", note->category, name, pid, pid, MAX (time, 0));

  if (duration > 0)
    {
      sp_print (out, "\"id\":{u},\"args\":{\"detail\":{j}}}", ++self->n_spans, note->detail);
      sp_print (out, start, "e", note->category, name, pid, pid, end);
      sp_print (out, "\"id\":{u},\"args\":{}}", self->n_spans);
    }
  else
    sp_print (out, "\"s\":\"p\",\"args\":{\"detail\":{j}}}", note->detail);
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

void
sp_chrome_trace_write_annotations (const SpChromeTrace *self)
{
  Writer writer = { self };

  sp_query_get_time_range (sp_callgraph_get_query (self->callgraph), &writer.from, &writer.to);
  sp_foreach_note (self->callgraph, self->tracks, write_note, &writer);
  write_counters (&writer);
}
