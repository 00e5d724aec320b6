/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n-lib.h>

#include "core/sp-format-private.h"
#include "timeline/sp-lane-list-private.h"

/* Further lanes are folded into a "more" lane, so that marks and counters are not pushed far down.
 */
#define FIRST_PROCESSES 6
#define FIRST_THREADS 8
#define MIN_SHARE 0.01 /* as a share of the busiest lane */
#define MAX_NAME_CHARS 80

struct _SpLaneList
{
  GArray *lanes;   /* of SpLane, each followed by those inside it */
  GArray *visible; /* indices into lanes */
};

typedef struct
{
  guint32 id;
  guint32 group;
  gint64 total;
} Entry;

static SpLane *
lane_at (SpLaneList *self, guint index)
{
  return &g_array_index (self->lanes, SpLane, index);
}

static guint
add_lane (SpLaneList *self, SpLaneType type, guint32 id, guint depth, gint64 total)
{
  SpLane lane = { type, id, total, depth };

  g_array_append_val (self->lanes, lane);

  return self->lanes->len - 1;
}

/* Makes all lanes added after the one at @index lie inside it. */
static void
enclose (SpLaneList *self, guint index, guint n_children)
{
  lane_at (self, index)->n_inside = self->lanes->len - index - 1;
  lane_at (self, index)->n_children = n_children;
}

static int
compare_entries (gconstpointer a, gconstpointer b)
{
  const Entry *left = a, *right = b;

  if (left->group != right->group)
    return left->group < right->group ? -1 : 1;
  if (left->total != right->total)
    return left->total > right->total ? -1 : 1;
  return left->id < right->id ? -1 : 1;
}

/* How many of the entries, busiest first, come before a "more" lane. */
static guint
count_first (const Entry *entries, guint n_entries, guint limit)
{
  guint count = MIN (1, n_entries);

  while (count < MIN (n_entries, limit) && entries[count].total >= entries[0].total * MIN_SHARE)
    count++;

  return count + 1 == n_entries ? n_entries : count;
}

static void
add_threads (SpLaneList *self, const Entry *threads, guint n_threads)
{
  guint n_first = count_first (threads, n_threads, FIRST_THREADS), more = 0;

  for (guint i = 0; i < n_threads; i++)
    {
      if (i == n_first)
        more = add_lane (self, SP_LANE_MORE, SP_LANE_THREAD, 1, 0);
      add_lane (self, SP_LANE_THREAD, threads[i].id, 1, threads[i].total);
    }

  if (more != 0)
    enclose (self, more, n_threads - n_first);
}

static void
add_processes (SpLaneList *self, SpDocument *document, SpLanes *lanes)
{
  g_autoptr (GArray) processes = g_array_new (FALSE, FALSE, sizeof (Entry));
  g_autoptr (GArray) threads = g_array_new (FALSE, FALSE, sizeof (Entry));
  g_autofree guint *ranks = g_new (guint, sp_document_get_n_processes (document));
  guint more = 0, end = 0, n_first;

  for (guint i = 0; i < sp_document_get_n_processes (document); i++)
    {
      Entry entry = { i, 0, sp_lanes_get_total (lanes, SP_LANE_KIND_PROCESS, i) };

      if (entry.total > 0)
        g_array_append_val (processes, entry);
    }

  g_array_sort (processes, compare_entries);
  for (guint i = 0; i < processes->len; i++)
    ranks[g_array_index (processes, Entry, i).id] = i;

  for (guint i = 0; i < sp_document_get_n_threads (document); i++)
    {
      Entry entry = { i, 0, sp_lanes_get_total (lanes, SP_LANE_KIND_THREAD, i) };

      if (entry.total == 0 || sp_document_get_thread (document, i)->whole != i)
        continue;
      entry.group = ranks[sp_document_get_thread (document, i)->process];
      g_array_append_val (threads, entry);
    }

  g_array_sort (threads, compare_entries);
  n_first =
      count_first ((const Entry *) (gpointer) processes->data, processes->len, FIRST_PROCESSES);

  if (processes->len > 1)
    add_lane (self, SP_LANE_TOTAL, 0, 0, sp_lanes_get_total (lanes, SP_LANE_KIND_ALL, 0));

  for (guint i = 0; i < processes->len; i++)
    {
      guint begin = end, process;

      if (i == n_first)
        more = add_lane (self, SP_LANE_MORE, SP_LANE_PROCESS, 0, 0);
      process = add_lane (self, SP_LANE_PROCESS, g_array_index (processes, Entry, i).id, 0,
                          g_array_index (processes, Entry, i).total);

      while (end < threads->len && g_array_index (threads, Entry, end).group == i)
        end++;
      if (end - begin < 2)
        continue;

      add_threads (self, &g_array_index (threads, Entry, begin), end - begin);
      enclose (self, process, end - begin);
      lane_at (self, process)->open =
          lane_at (self, process)->total * 2.0 >= lane_at (self, 0)->total;
    }

  if (more != 0)
    enclose (self, more, processes->len - n_first);
}

static void
add_marks (SpLaneList *self, SpDocument *document)
{
  guint n_series = sp_document_get_n_mark_series (document);

  for (guint begin = 0, end = 0; begin < n_series; begin = end)
    {
      const char *group = sp_document_get_mark_series (document, begin)->group;
      guint lane = 0;

      while (end < n_series &&
             g_str_equal (group, sp_document_get_mark_series (document, end)->group))
        end++;

      if (end - begin > 1)
        lane = add_lane (self, SP_LANE_MARK_GROUP, begin, 0, 0);
      for (guint i = begin; i < end; i++)
        add_lane (self, SP_LANE_MARK_SERIES, i, end - begin > 1, 0);
      if (end - begin > 1)
        enclose (self, lane, end - begin);
    }
}

/* Rates how well a counter would represent its whole category. */
static int
rate_counter (const SpDocumentCounter *counter)
{
  static const char *const names[] = { "Total", "Used", "Combined", "Target RSS", "Heap" };
  int rating = G_N_ELEMENTS (names);

  while (rating > 0 && !g_str_has_prefix (counter->name, names[rating - 1]))
    rating--;

  return 2 * rating + g_str_equal (counter->description, "Combined");
}

static void
add_counters (SpLaneList *self, SpDocument *document)
{
  static const char *const leading[] = { "CPU Percent", "Memory" };
  g_autoptr (GHashTable) groups = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GArray) counters = g_array_new (FALSE, FALSE, sizeof (Entry));
  guint more = 0, n_before_more = 0;

  for (guint i = 0; i < G_N_ELEMENTS (leading); i++)
    g_hash_table_insert (groups, (gpointer) leading[i], GUINT_TO_POINTER (i + 1));

  for (guint i = 0; i < sp_document_get_n_counters (document); i++)
    {
      const SpDocumentCounter *counter = sp_document_get_counter (document, i);
      Entry entry = { i, GPOINTER_TO_UINT (g_hash_table_lookup (groups, counter->category)),
                      rate_counter (counter) };

      if (entry.group == 0)
        g_hash_table_insert (groups, (gpointer) counter->category,
                             GUINT_TO_POINTER (entry.group = g_hash_table_size (groups) + 1));
      if (counter->n_values > 0)
        g_array_append_val (counters, entry);
    }

  g_array_sort (counters, compare_entries);

  for (guint begin = 0, end = 0; begin < counters->len; begin = end)
    {
      const Entry *first = &g_array_index (counters, Entry, begin);
      guint lane;

      if (more == 0 && begin > 0 && first->group > G_N_ELEMENTS (leading))
        {
          more = add_lane (self, SP_LANE_MORE, SP_LANE_COUNTER, 0, 0);
          n_before_more = begin;
        }

      lane = add_lane (self, SP_LANE_COUNTER_GROUP, first->id, 0, 0);
      for (end = begin + 1;
           end < counters->len && g_array_index (counters, Entry, end).group == first->group; end++)
        add_lane (self, SP_LANE_COUNTER, g_array_index (counters, Entry, end).id, 1, 0);
      enclose (self, lane, end - begin - 1);
    }

  if (more != 0)
    enclose (self, more, counters->len - n_before_more);
}

static void
list_visible (SpLaneList *self)
{
  g_array_set_size (self->visible, 0);

  for (guint i = 0; i < self->lanes->len; i++)
    {
      const SpLane *lane = lane_at (self, i);

      if (lane->type != SP_LANE_MORE || !lane->open)
        g_array_append_val (self->visible, i);
      if (!lane->open)
        i += lane->n_inside;
    }
}

SpLaneList *
sp_lane_list_new (SpDocument *document, SpLanes *lanes)
{
  SpLaneList *self = g_new (SpLaneList, 1);

  self->lanes = g_array_new (FALSE, FALSE, sizeof (SpLane));
  self->visible = g_array_new (FALSE, FALSE, sizeof (guint));
  add_processes (self, document, lanes);
  add_marks (self, document);
  add_counters (self, document);
  list_visible (self);

  return self;
}

void
sp_lane_list_free (SpLaneList *self)
{
  g_array_unref (self->lanes);
  g_array_unref (self->visible);
  g_free (self);
}

guint
sp_lane_list_get_length (SpLaneList *self)
{
  return self->visible->len;
}

const SpLane *
sp_lane_list_get (SpLaneList *self, guint position)
{
  return lane_at (self, g_array_index (self->visible, guint, position));
}

void
sp_lane_list_toggle (SpLaneList *self, guint position)
{
  SpLane *lane = lane_at (self, g_array_index (self->visible, guint, position));

  lane->open = !lane->open;
  list_visible (self);
}

gboolean
sp_lane_has_rows (const SpLane *lane, SpLaneKind *kind)
{
  *kind = lane->type == SP_LANE_THREAD    ? SP_LANE_KIND_THREAD
          : lane->type == SP_LANE_PROCESS ? SP_LANE_KIND_PROCESS
                                          : SP_LANE_KIND_ALL;

  return lane->type <= SP_LANE_THREAD;
}

gboolean
sp_lane_has_marks (const SpLane *lane)
{
  return lane->type == SP_LANE_MARK_GROUP || lane->type == SP_LANE_MARK_SERIES;
}

gboolean
sp_lane_has_values (const SpLane *lane)
{
  return lane->type == SP_LANE_COUNTER_GROUP || lane->type == SP_LANE_COUNTER;
}

static char *
format_more (const SpLane *lane)
{
  g_autofree char *count = sp_ui_format_count (lane->n_children);

  if (lane->id == SP_LANE_COUNTER)
    return g_strdup_printf (
        g_dngettext (GETTEXT_PACKAGE, "%s more counter", "%s more counters", lane->n_children),
        count);
  if (lane->id == SP_LANE_THREAD)
    return g_strdup_printf (
        g_dngettext (GETTEXT_PACKAGE, "%s more thread", "%s more threads", lane->n_children),
        count);

  return g_strdup_printf (
      g_dngettext (GETTEXT_PACKAGE, "%s more process", "%s more processes", lane->n_children),
      count);
}

char *
sp_lane_format (const SpLane *lane, SpDocument *document, char **detail)
{
  const char *name = _("All processes"), *other = NULL;
  int number = 0;

  *detail = NULL;

  switch (lane->type)
    {
    case SP_LANE_PROCESS:
      name = sp_document_get_process (document, lane->id)->title;
      number = sp_document_get_process (document, lane->id)->pid;
      break;
    case SP_LANE_THREAD:
      name = sp_document_get_thread (document, lane->id)->name;
      number = sp_document_get_thread (document, lane->id)->tid;
      break;
    case SP_LANE_MARK_GROUP:
      name = sp_document_get_mark_series (document, lane->id)->group;
      other = _("marks");
      break;
    case SP_LANE_MARK_SERIES:
      name = sp_document_get_mark_series (document, lane->id)->name;
      other = lane->depth == 0 ? sp_document_get_mark_series (document, lane->id)->group : NULL;
      break;
    case SP_LANE_COUNTER_GROUP:
      name = sp_document_get_counter (document, lane->id)->category;
      other = sp_document_get_counter (document, lane->id)->name;
      break;
    case SP_LANE_COUNTER:
      name = sp_document_get_counter (document, lane->id)->name;
      break;
    case SP_LANE_MORE:
      return format_more (lane);
    default:
      break;
    }

  if (number > 0)
    *detail = g_strdup_printf ("%d", number);
  else if (other != NULL)
    *detail = sp_ui_format_line (other, MAX_NAME_CHARS);

  return sp_ui_format_line (name, MAX_NAME_CHARS);
}

static char *
get_mark_pattern (const SpLane *lane, SpDocument *document)
{
  const SpDocumentMarkSeries *series = sp_document_get_mark_series (document, lane->id);
  g_autofree char *name = g_strconcat (
      series->group, "/", lane->type == SP_LANE_MARK_SERIES ? series->name : NULL, NULL);
  g_autofree char *escaped = g_regex_escape_string (name, -1);

  return g_strconcat ("^", escaped, lane->type == SP_LANE_MARK_SERIES ? "$" : NULL, NULL);
}

static SpFilterKind
get_filter_kind (const SpLane *lane)
{
  return sp_lane_has_marks (lane)       ? SP_FILTER_KIND_MARK
         : lane->type == SP_LANE_THREAD ? SP_FILTER_KIND_THREAD
                                        : SP_FILTER_KIND_PROCESS;
}

static int
find_filter (const SpLane *lane, SpDocument *document, const SpQuery *query)
{
  g_autofree char *pattern = sp_lane_has_marks (lane) ? get_mark_pattern (lane, document) : NULL;

  if (pattern == NULL && lane->type != SP_LANE_PROCESS && lane->type != SP_LANE_THREAD)
    return -1;

  for (guint i = 0; i < sp_query_get_n_filters (query); i++)
    if (sp_query_get_filter_kind (query, i) == get_filter_kind (lane) &&
        (pattern != NULL ? g_str_equal (pattern, sp_query_get_filter_text (query, i))
                         : sp_query_get_filter_number (query, i) == lane->id))
      return i;

  return -1;
}

gboolean
sp_lane_is_chosen (const SpLane *lane, SpDocument *document, const SpQuery *query)
{
  return find_filter (lane, document, query) >= 0;
}

void
sp_lane_toggle_filter (const SpLane *lane, SpDocument *document, SpQuery *query, gboolean extend)
{
  SpFilterKind kind = get_filter_kind (lane);
  int position = find_filter (lane, document, query);
  g_autofree char *pattern = NULL;

  if (sp_lane_has_values (lane) || lane->type == SP_LANE_MORE)
    return;

  if (position >= 0)
    {
      sp_query_remove_filter (query, position);
      return;
    }

  if (!extend)
    sp_query_remove_filters (query, kind);

  if (kind == SP_FILTER_KIND_MARK)
    {
      pattern = get_mark_pattern (lane, document);
      sp_query_add_pattern (query, kind, pattern, NULL);
      return;
    }

  /* A row must pass both the process and the thread filters. Remove those of the other kind, since
   * a process together with a thread of another process would match nothing.
   */
  sp_query_remove_filters (query, kind == SP_FILTER_KIND_THREAD ? SP_FILTER_KIND_PROCESS
                                                                : SP_FILTER_KIND_THREAD);
  if (lane->type != SP_LANE_TOTAL)
    sp_query_add_number (query, kind, lane->id);
}
