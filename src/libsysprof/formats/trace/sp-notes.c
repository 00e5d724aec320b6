/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "formats/trace/sp-notes-private.h"

typedef struct
{
  const SpTracks *tracks;
  SpNoteFunc func;
  gpointer user_data;
  gboolean picks_processes;
  gint64 from;
  gint64 to;
} Lister;

static gboolean
is_selected (const Lister *self, gint64 time, gint64 duration, int pid)
{
  if (time >= self->to || (time < self->from && (guint64) self->from - time >= (guint64) duration))
    return FALSE;

  return !self->picks_processes || pid <= 0 ||
         g_hash_table_contains (self->tracks->process_names, GINT_TO_POINTER (pid));
}

static void
add_note (const Lister *self, SpNote note)
{
  if (is_selected (self, note.time, note.duration, note.pid))
    self->func (&note, self->user_data);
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
sp_foreach_note (SpCallgraph *callgraph,
                 const SpTracks *tracks,
                 SpNoteFunc func,
                 gpointer user_data)
{
  SpDocument *document = sp_callgraph_get_document (callgraph);
  const SpQuery *query = sp_callgraph_get_query (callgraph);
  Lister lister = { tracks, func, user_data, picks_processes (query) };

  sp_query_get_time_range (query, &lister.from, &lister.to);

  for (guint i = 0; i < sp_document_get_n_marks (document); i++)
    {
      const SpDocumentMark *mark = sp_document_get_mark (document, i);
      const SpDocumentMarkSeries *series = sp_document_get_mark_series (document, mark->series);

      add_note (&lister, (SpNote){ mark->time, mark->duration, mark->pid, series->group,
                                   series->name, mark->message });
    }

  for (guint i = 0; i < sp_document_get_n_logs (document); i++)
    {
      const SpDocumentLog *log = sp_document_get_log (document, i);

      add_note (&lister, (SpNote){ log->time, 0, log->pid, "log",
                                   log->domain[0] != '\0' ? log->domain : "Log", log->message });
    }

  for (guint i = 0; i < sp_document_get_n_gaps (document); i++)
    {
      const SpDocumentGap *gap = sp_document_get_gap (document, i);
      g_autofree char *detail = g_strdup_printf ("%" G_GUINT64_FORMAT " samples", gap->n_samples);

      add_note (&lister, (SpNote){ gap->time, MAX (gap->duration, 0), 0, "quality",
                                   gap->throttled ? "Samples throttled" : "Samples lost", detail });
    }
}
