/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "base/sp-id-map-private.h"
#include "formats/trace/sp-tracks-private.h"

#define FIRST_MADE_UP_ID 10000001

/* A track lists every name that its pid had. This caps the list for a pid that is reused thousands
 * of times.
 */
#define MAX_NAME_LENGTH 200

typedef struct
{
  SpTracks *result;
  SpDocument *document;
  GCancellable *cancellable;
  SpTrack **by_thread;
  SpIdMap by_ids;
} Sorter;

static void
add_name (GString *names, const char *name)
{
  g_auto (GStrv) known = g_strsplit (names->str, " → ", -1);

  if (names->len == 0)
    g_string_append (names, name);
  else if (!g_strv_contains ((const char *const *) known, name) &&
           !g_str_has_suffix (names->str, "…"))
    g_string_append_printf (names, " → %s", names->len < MAX_NAME_LENGTH ? name : "…");
}

static SpTrack *
find_track (Sorter *self, guint32 thread_id)
{
  const SpDocumentThread *thread = sp_document_get_thread (self->document, thread_id);
  const SpDocumentProcess *process = sp_document_get_process (self->document, thread->process);
  int pid = process->pid > 0 ? process->pid : (int) (FIRST_MADE_UP_ID + thread->process);
  gboolean has_ids = thread->tid > 0 && thread->generation == 0;
  int tid = has_ids ? thread->tid : (int) (FIRST_MADE_UP_ID + thread->whole);
  guint64 key = (guint64) pid << 32 | tid;
  GString *process_name = g_hash_table_lookup (self->result->process_names, GINT_TO_POINTER (pid));
  SpTrack *track;

  if (process_name == NULL)
    g_hash_table_insert (self->result->process_names, GINT_TO_POINTER (pid),
                         process_name = g_string_new (NULL));

  if (sp_id_map_lookup (&self->by_ids, key) == SP_ID_NONE)
    {
      track = g_new (SpTrack, 1);
      *track = (SpTrack){
        .pid = pid,
        .tid = tid,
        .has_ids = has_ids,
        .process_name = process_name,
        .thread_name = g_string_new (NULL),
        .rows = g_array_new (FALSE, FALSE, sizeof (SpWeightedStack)),
      };
      sp_id_map_insert (&self->by_ids, key, self->result->tracks->len);
      g_ptr_array_add (self->result->tracks, track);
    }

  track = g_ptr_array_index (self->result->tracks, sp_id_map_lookup (&self->by_ids, key));
  add_name (process_name, process->title);
  add_name (track->thread_name, thread->name == process->name ? process->title : thread->name);
  return track;
}

static gboolean
add_row (const SpWeightedStack *row, gpointer user_data)
{
  Sorter *self = user_data;
  SpTrack **track = &self->by_thread[row->thread];

  if (*track == NULL)
    *track = find_track (self, row->thread);

  (*track)->weight += row->weight;
  g_array_append_vals ((*track)->rows, row, 1);
  return !g_cancellable_is_cancelled (self->cancellable);
}

static int
compare_weights (gconstpointer a, gconstpointer b)
{
  const SpTrack *left = *(SpTrack *const *) a;
  const SpTrack *right = *(SpTrack *const *) b;

  return (left->weight < right->weight) - (left->weight > right->weight);
}

static void
string_free (gpointer string)
{
  g_string_free (string, TRUE);
}

static void
track_free (gpointer data)
{
  SpTrack *track = data;

  string_free (track->thread_name);
  g_array_unref (track->rows);
  g_free (track);
}

/* Whether rows stand for stretches of time. perf's other events, such as cycles, do, because they
 * are sampled. Allocations do not.
 */
static gboolean
is_timeline (SpCallgraph *callgraph)
{
  SpDocument *document = sp_callgraph_get_document (callgraph);
  SpUnit unit = sp_callgraph_get_metric (callgraph)->unit;

  return sp_document_has_times (document) &&
         (unit == SP_UNIT_SAMPLES || unit == SP_UNIT_NANOSECONDS ||
          g_str_equal (sp_document_get_format (document), "perf"));
}

SpTracks *
sp_tracks_new (SpCallgraph *callgraph, GCancellable *cancellable)
{
  SpDocument *document = sp_callgraph_get_document (callgraph);
  g_autofree SpTrack **by_thread = g_new0 (SpTrack *, sp_document_get_n_threads (document));
  SpTracks *self = g_new (SpTracks, 1);
  Sorter sorter = { self, document, cancellable, by_thread };

  self->tracks = g_ptr_array_new_with_free_func (track_free);
  self->process_names = g_hash_table_new_full (NULL, NULL, NULL, string_free);

  self->is_timeline = is_timeline (callgraph);

  sp_callgraph_foreach_stack (callgraph, self->is_timeline ? SP_GROUPING_ROW : SP_GROUPING_THREAD,
                              add_row, &sorter);
  sp_id_map_clear (&sorter.by_ids);
  g_ptr_array_sort (self->tracks, compare_weights);
  return self;
}

void
sp_tracks_free (SpTracks *self)
{
  g_ptr_array_unref (self->tracks);
  g_hash_table_unref (self->process_names);
  g_free (self);
}
