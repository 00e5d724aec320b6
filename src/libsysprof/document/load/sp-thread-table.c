/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "document/load/sp-thread-table-private.h"

#include "base/sp-waits-private.h"
#include "document/sp-document-private.h"

/* The document's thread to which the rows of one tid belong during a range of time. */
typedef struct
{
  gint64 from;
  gint64 until;
  guint32 thread;
  gboolean is_used;
} Stretch;

typedef struct
{
  SpThreadFinder finder;
  SpThreadTable *table;
  SpDocumentBuilder *builder;
  Stretch *stretches; /* the latest of each tid */
  SpIdMap owners;     /* tid's id, generation → a number for the pair */
  guint32 n_owners;
  SpIdMap threads; /* that number, name → the document's thread */
} RowAssigner;

void
sp_thread_table_init (SpThreadTable *self)
{
  *self = (SpThreadTable){ g_array_new (FALSE, FALSE, sizeof (SpThreadTableTid)) };
}

void
sp_thread_table_clear (SpThreadTable *self)
{
  g_array_unref (self->tids);
  sp_id_map_clear (&self->ids);
}

guint32
sp_thread_table_add (SpThreadTable *self, SpProcess *process, gint32 tid, gint64 time)
{
  guint64 key = (guint64) sp_process_get_id (process) << 32 | (guint32) tid;
  guint32 id = sp_id_map_lookup (&self->ids, key);
  SpThreadTableTid *item;

  if (id == SP_ID_NONE)
    {
      sp_id_map_insert (&self->ids, key, id = self->tids->len);
      g_array_append_vals (self->tids, &(SpThreadTableTid){ process, time, tid }, 1);
    }

  item = &g_array_index (self->tids, SpThreadTableTid, id);
  item->last_time = MAX (item->last_time, time);
  return id;
}

static guint64
make_key (RowAssigner *self, guint32 id, const SpDocumentThread *thread)
{
  guint64 key = (guint64) id << 32 | thread->generation;
  guint32 owner = sp_id_map_lookup (&self->owners, key), name;

  if (owner == SP_ID_NONE)
    sp_id_map_insert (&self->owners, key, owner = self->n_owners++);

  sp_document_builder_intern (self->builder, thread->name, &name);
  return (guint64) owner << 32 | name;
}

/* Finds the document's thread for the tid @id at @time, and adds one if needed. The first name that
 * the tid is found under reuses the thread whose id is @id.
 */
static void
find_stretch (RowAssigner *self, guint32 id, gint64 time)
{
  const SpThreadTableTid *item = &g_array_index (self->table->tids, SpThreadTableTid, id);
  SpThreadIdentity identity = sp_process_identify_thread (item->process, item->tid, time);
  SpDocument *document = self->builder->document;
  SpDocumentThread thread = *sp_document_get_thread (document, id);
  guint32 found = id;
  guint64 key;

  thread.generation = identity.generation;
  thread.name = identity.name != NULL
                    ? sp_document_builder_intern (self->builder, identity.name, NULL)
                    : sp_document_get_process (document, thread.process)->name;
  key = make_key (self, id, &thread);

  if (!self->stretches[id].is_used)
    g_array_index (document->threads, SpDocumentThread, id) = thread;
  else if ((found = sp_id_map_lookup (&self->threads, key)) == SP_ID_NONE)
    found = sp_document_builder_add_reused_thread (self->builder, thread.process, thread.tid,
                                                   thread.generation, thread.name);

  sp_id_map_insert (&self->threads, key, found);
  self->stretches[id] = (Stretch){ time, identity.until, found, TRUE };
}

static guint32
find_thread (SpThreadFinder *finder, guint32 id, gint64 time, gint64 *until)
{
  RowAssigner *self = (RowAssigner *) finder;

  if (time < self->stretches[id].from || time >= self->stretches[id].until)
    find_stretch (self, id, time);
  *until = self->stretches[id].until;
  return self->stretches[id].thread;
}

/* Gives each row of @metric its final thread id. When a span is cut, its remainder is appended to
 * the metric, and the loop reaches it later.
 */
static void
assign_rows (RowAssigner *self, guint32 metric)
{
  SpMetricData *data = &g_array_index (self->builder->document->metrics, SpMetricData, metric);
  SpRows *rows = &data->rows;

  for (gsize row = 0; row < rows->n_rows && self->builder->error == NULL; row++)
    {
      guint32 id = rows->threads[row];
      const Stretch *stretch = &self->stretches[id];
      gint64 time = rows->times[row];

      if (G_UNLIKELY (time < stretch->from || time >= stretch->until))
        find_stretch (self, id, time);
      rows->threads[row] = stretch->thread;

      if (data->item.has_spans && rows->weights != NULL &&
          time + rows->weights[row] > stretch->until)
        {
          gint64 rest = time + rows->weights[row] - stretch->until;

          rows->weights[row] -= rest;
          data->item.total -= rest;
          sp_document_builder_add_span (self->builder, metric, stretch->until, rest, id,
                                        rows->stacks[row], FALSE);
        }
    }
}

void
sp_thread_table_finish (SpThreadTable *self, SpDocumentBuilder *builder, const guint32 *processes)
{
  g_autofree Stretch *stretches = g_new0 (Stretch, self->tids->len);
  RowAssigner assigner = { { find_thread }, self, builder, stretches };

  for (guint i = 0; i < self->tids->len; i++)
    {
      const SpThreadTableTid *item = &g_array_index (self->tids, SpThreadTableTid, i);

      sp_document_builder_add_thread (
          builder, processes[sp_process_get_id (item->process)],
          item->tid != SP_UNKNOWN_TID ? item->tid : 0,
          sp_process_get_thread_name (item->process, item->tid, item->last_time));
    }

  for (guint i = 0; i < builder->document->metrics->len; i++)
    assign_rows (&assigner, i);
  if (builder->document->calls != NULL)
    sp_pages_assign_threads (builder->document->calls, &assigner.finder);
  if (builder->document->heap != NULL)
    sp_heap_assign_threads (builder->document->heap, &assigner.finder);

  sp_id_map_clear (&assigner.owners);
  sp_id_map_clear (&assigner.threads);
}
