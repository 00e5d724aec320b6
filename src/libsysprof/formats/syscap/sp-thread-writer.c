/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "formats/syscap/sp-thread-writer-private.h"

#include "analysis/sp-callgraph.h"
#include "base/sp-id-map-private.h"

/* A row of a thread that shares its ids with another, because of a new name or a reused id. */
typedef struct
{
  gint64 time;
  guint32 thread;
} SharedRow;

typedef struct
{
  SpThreadOutput *output;
  SpDocument *document;
  guint8 *is_shared; /* by leader */
  GArray *shared_rows;
} Layout;

void
sp_write_thread_name (SpCaptureWriter *writer,
                      gint64 time,
                      const SpExportedThread *thread,
                      const char *name)
{
  g_autofree char *value = g_strdup_printf ("%d %s", thread->tid, name);

  sp_capture_writer_add_metadata (writer, time, -1, thread->pid, SP_THREAD_ID, value);
}

static gboolean
has_rows (const SpThreadOutput *self, guint32 thread)
{
  for (guint i = 0; i < self->callgraphs->len; i++)
    if (sp_callgraph_lookup_cost (self->callgraphs->pdata[i], SP_COST_KIND_THREAD, thread) != NULL)
      return TRUE;

  return FALSE;
}

static void
choose_ids (Layout *self)
{
  SpThreadOutput *output = self->output;
  g_auto (SpIdMap) leaders = { 0 }; /* process, tid */

  for (guint32 id = 0; id < sp_document_get_n_threads (self->document); id++)
    {
      const SpDocumentThread *thread = sp_document_get_thread (self->document, id);
      SpExportedThread *exported = &output->threads[id];
      guint64 key;

      output->leaders[id] = id;
      if (!has_rows (output, id))
        continue;

      *exported = output->processes[thread->process];
      if (thread->tid != sp_document_get_process (self->document, thread->process)->pid)
        exported->tid =
            thread->tid > 0 && thread->tid != exported->pid ? thread->tid : output->next_spare_id++;

      key = (guint64) thread->process << 32 | (guint32) exported->tid;
      if (sp_id_map_lookup (&leaders, key) == SP_ID_NONE)
        sp_id_map_insert (&leaders, key, id);
      else
        self->is_shared[output->leaders[id] = sp_id_map_lookup (&leaders, key)] = TRUE;
    }
}

static gboolean
add_shared_row (const SpWeightedStack *row, gpointer data)
{
  Layout *self = data;

  if (self->is_shared[self->output->leaders[row->thread]])
    g_array_append_vals (self->shared_rows, &(SharedRow){ row->time, row->thread }, 1);
  return TRUE;
}

static int
compare_shared_rows (gconstpointer data_a, gconstpointer data_b)
{
  const SharedRow *a = data_a, *b = data_b;

  return a->time != b->time ? (a->time > b->time) - (a->time < b->time)
                            : (a->thread > b->thread) - (a->thread < b->thread);
}

/* A tid has one name at a time. If threads that share a tid have rows at the same time, as in a
 * profile without times, all but the first get a spare tid. The leader has the lowest number and
 * sorts first, so it keeps its own.
 */
static void
separate_simultaneous (Layout *self)
{
  SpThreadOutput *output = self->output;
  g_autofree const SharedRow **last =
      g_new0 (const SharedRow *, sp_document_get_n_threads (self->document));

  for (guint i = 0; i < self->shared_rows->len; i++)
    {
      const SharedRow *row = &g_array_index (self->shared_rows, SharedRow, i);
      const SharedRow **before = &last[output->leaders[row->thread]];

      if (*before == NULL || (*before)->time < row->time || (*before)->thread == row->thread)
        *before = row;
      else
        {
          output->threads[row->thread].tid = output->next_spare_id++;
          output->leaders[row->thread] = row->thread;
        }
    }
}

static void
write_first_name (Layout *self, guint32 id)
{
  const SpDocumentThread *thread = sp_document_get_thread (self->document, id);
  const SpExportedThread *exported = &self->output->threads[id];

  if (exported->tid != exported->pid ||
      !g_str_equal (thread->name, sp_document_get_process (self->document, thread->process)->name))
    sp_write_thread_name (self->output->writer, exported->start_time, exported, thread->name);
}

static void
write_changes (Layout *self)
{
  SpThreadOutput *output = self->output;
  g_autofree const SpDocumentThread **current =
      g_new0 (const SpDocumentThread *, sp_document_get_n_threads (self->document));

  for (guint i = 0; i < self->shared_rows->len; i++)
    {
      const SharedRow *row = &g_array_index (self->shared_rows, SharedRow, i);
      const SpDocumentThread *thread = sp_document_get_thread (self->document, row->thread);
      const SpDocumentThread *before = current[output->leaders[row->thread]];
      const SpExportedThread *exported = &output->threads[row->thread];
      gint64 time = (guint64) output->clock + row->time;

      current[output->leaders[row->thread]] = thread;
      if (before != NULL && before->generation != thread->generation)
        {
          g_autofree char *tid = g_strdup_printf ("%d", exported->tid);

          sp_capture_writer_add_metadata (output->writer, time, -1, exported->pid,
                                          SP_THREAD_EXIT_ID, tid);
        }

      if (before == NULL)
        write_first_name (self, row->thread);
      else if (before != thread)
        sp_write_thread_name (output->writer, time, exported, thread->name);
    }
}

void
sp_write_threads (SpThreadOutput *self)
{
  SpDocument *document = sp_callgraph_get_document (self->callgraphs->pdata[0]);
  guint n_threads = sp_document_get_n_threads (document);
  g_autofree guint8 *is_shared = g_new0 (guint8, n_threads + 1);
  g_autoptr (GArray) shared_rows = g_array_new (FALSE, FALSE, sizeof (SharedRow));
  Layout layout = { self, document, is_shared, shared_rows };

  choose_ids (&layout);
  for (guint32 id = 0; id < n_threads; id++)
    if (!is_shared[self->leaders[id]] && has_rows (self, id))
      write_first_name (&layout, id);

  if (memchr (is_shared, TRUE, n_threads) == NULL)
    return;

  for (guint i = 0; i < self->callgraphs->len; i++)
    sp_callgraph_foreach_stack (self->callgraphs->pdata[i], SP_GROUPING_ROW, add_shared_row,
                                &layout);

  g_array_sort (shared_rows, compare_shared_rows);
  separate_simultaneous (&layout);
  write_changes (&layout);
}
