/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* A renamed thread has an entry for each of its names. This file adds an entry that stands for the
 * whole thread.
 */

#include "base/sp-order-private.h"
#include "document/sp-document-private.h"

#define MAX_LISTED_NAMES 4

typedef struct
{
  guint32 process;
  int tid;
  guint32 generation;
  gint64 first_time;
  guint32 id;
} Entry;

static int
compare_owners (const Entry *a, const Entry *b)
{
  return SP_ORDER (a->process, b->process)
             ?: SP_ORDER (a->tid, b->tid) ?: SP_ORDER (a->generation, b->generation);
}

static int
compare_entries (gconstpointer data_a, gconstpointer data_b)
{
  const Entry *a = data_a, *b = data_b;

  return compare_owners (a, b) ?: SP_ORDER (a->first_time, b->first_time);
}

static SpDocumentThread *
thread_at (SpDocument *document, guint32 id)
{
  return &g_array_index (document->threads, SpDocumentThread, id);
}

static gboolean
has_renamed_threads (SpDocument *document)
{
  g_auto (SpIdMap) seen = { 0 }; /* process, tid */

  for (guint i = 0; i < document->threads->len; i++)
    {
      const SpDocumentThread *thread = thread_at (document, i);
      guint64 key = (guint64) thread->process << 32 | (guint32) thread->tid;

      if (thread->tid > 0 && sp_id_map_lookup (&seen, key) != SP_ID_NONE)
        return TRUE;
      sp_id_map_insert (&seen, key, 0);
    }

  return FALSE;
}

/* Returns the entries grouped by thread, each group in the order in which the thread had its names.
 */
static GArray *
sort_entries (SpDocument *document)
{
  GArray *entries = g_array_new (FALSE, FALSE, sizeof (Entry));

  for (guint i = 0; i < document->threads->len; i++)
    {
      const SpDocumentThread *thread = thread_at (document, i);
      Entry entry = { thread->process, thread->tid, thread->generation, G_MAXINT64, i };

      g_array_append_val (entries, entry);
    }

  for (guint i = 0; i < document->metrics->len; i++)
    {
      const SpRows *rows = &g_array_index (document->metrics, SpMetricData, i).rows;

      for (gsize row = 0; row < rows->n_rows; row++)
        {
          Entry *entry = &g_array_index (entries, Entry, rows->threads[row]);

          entry->first_time = MIN (entry->first_time, rows->times[row]);
        }
    }

  g_array_sort (entries, compare_entries);
  return entries;
}

static void
add_whole (SpDocument *document, const Entry *entries, guint n_entries)
{
  SpDocumentThread whole = *thread_at (document, entries[0].id);
  g_autoptr (GString) names = g_string_new (whole.name);

  for (guint i = 1; i < MIN (n_entries, MAX_LISTED_NAMES + 1); i++)
    g_string_append_printf (names, " → %s",
                            i < MAX_LISTED_NAMES ? thread_at (document, entries[i].id)->name : "…");

  whole.name = sp_document_copy_text (document, names->str);
  whole.whole = document->threads->len;
  whole.n_names = n_entries;
  g_array_append_val (document->threads, whole);

  for (guint i = 0; i < n_entries; i++)
    thread_at (document, entries[i].id)->whole = whole.whole;
}

void
sp_document_join_renamed_threads (SpDocument *self)
{
  g_autoptr (GArray) sorted = has_renamed_threads (self) ? sort_entries (self) : NULL;

  for (guint first = 0, end; sorted != NULL && first < sorted->len; first = end)
    {
      const Entry *entry = &g_array_index (sorted, Entry, first);

      end = first + 1;
      while (end < sorted->len && compare_owners (entry, &g_array_index (sorted, Entry, end)) == 0)
        end++;

      if (end - first > 1 && entry->tid > 0)
        add_whole (self, entry, end - first);
    }
}
