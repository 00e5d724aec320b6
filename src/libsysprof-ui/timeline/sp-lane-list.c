/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "core/sp-format-private.h"
#include "timeline/sp-lane-list-private.h"

/* Further lanes are folded into a "more" lane, so that marks and counters are not pushed far down.
 */
#define FIRST_PROCESSES 6
#define FIRST_THREADS 8
#define MIN_SHARE 0.01 /* as a share of the busiest lane */

struct _SpLaneList
{
  GArray *lanes;         /* of SpLane, each followed by those inside it */
  GArray *visible;       /* indices into lanes */
  guint *lane_of_thread; /* the same, or SP_NO_LANE */
  guint8 *is_left_out;   /* by index: hidden, or not found by the search */
  gboolean is_searched;
};

typedef struct
{
  guint32 id;
  guint32 group;
  gint64 total;
  gint64 active;     /* how long it ran or waited without being idle, if that is known */
  guint n_namesakes; /* if lanes are grouped: itself and those after it, in the first of a name */
} Entry;

static SpLane *
lane_at (SpLaneList *self, guint index)
{
  return &g_array_index (self->lanes, SpLane, index);
}

static guint
add_lane (SpLaneList *self, SpLaneType type, guint32 id, guint depth)
{
  SpLane lane = { type, id, depth, SP_NO_ID, SP_NO_LANE, SP_NO_LANE };

  g_array_append_val (self->lanes, lane);

  return self->lanes->len - 1;
}

/* Makes all lanes added after the one at @index lie inside it. */
static void
enclose (SpLaneList *self, guint index, guint n_children)
{
  lane_at (self, index)->n_inside = self->lanes->len - index - 1;
  lane_at (self, index)->n_children = n_children;
  for (guint i = index + 1; i < self->lanes->len; i += 1 + lane_at (self, i)->n_inside)
    lane_at (self, i)->parent = index;
}

static int
compare_entries (gconstpointer a, gconstpointer b)
{
  const Entry *left = a, *right = b;

  if (left->group != right->group)
    return left->group < right->group ? -1 : 1;
  if (left->total != right->total)
    return left->total > right->total ? -1 : 1;
  if (left->active != right->active)
    return left->active > right->active ? -1 : 1;
  return left->id < right->id ? -1 : 1;
}

/* How many of the entries, busiest first, come before a "more" lane. Where the lanes show waits,
 * one that waits is of interest too.
 */
static guint
count_first (const Entry *entries, guint n_entries, guint limit, gboolean counts_waits)
{
  guint count = MIN (1, n_entries);

  /* Grouped lanes are few already. */
  if (n_entries > 0 && entries[0].n_namesakes > 0)
    return n_entries;

  while (count < MIN (n_entries, limit) &&
         ((entries[count].total > 0 && entries[count].total >= entries[0].total * MIN_SHARE) ||
          (counts_waits && entries[count].active >= entries[0].active * MIN_SHARE)))
    count++;

  return count + 1 == n_entries ? n_entries : count;
}

static int
compare_groups (gconstpointer a, gconstpointer b)
{
  return compare_entries (&g_array_index (*(GArray *const *) a, Entry, 0),
                          &g_array_index (*(GArray *const *) b, Entry, 0));
}

/* Puts the entries of each name next to each other, and the busiest name first. */
static void
gather_namesakes (Entry *entries, guint n_entries, SpDocument *document, SpLaneType type)
{
  g_autoptr (GHashTable) by_name = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GPtrArray) groups = g_ptr_array_new_with_free_func ((GDestroyNotify) g_array_unref);

  for (guint i = 0; i < n_entries; i++)
    {
      g_autofree char *name = sp_lane_dup_shared_name (document, type, entries[i].id);
      GArray *group = g_hash_table_lookup (by_name, name);

      if (group == NULL)
        {
          g_ptr_array_add (groups, group = g_array_new (FALSE, FALSE, sizeof (Entry)));
          g_hash_table_insert (by_name, g_steal_pointer (&name), group);
        }
      else
        g_array_index (group, Entry, 0).total += entries[i].total;

      g_array_append_val (group, entries[i]);
      g_array_index (group, Entry, 0).n_namesakes++;
    }

  g_ptr_array_sort (groups, compare_groups);
  for (guint i = 0; i < groups->len; i++)
    {
      const GArray *group = groups->pdata[i];

      memcpy (entries, group->data, group->len * sizeof *entries);
      entries += group->len;
    }
}

/* Call these before and after adding the lane of each entry. The first returns the lane's depth. */
typedef struct
{
  guint lane;
  guint n_left;
} Namesakes;

static guint
enter_namesakes (SpLaneList *self, Namesakes *namesakes, const Entry *entry, guint depth)
{
  if (entry->n_namesakes > 1)
    {
      *namesakes =
          (Namesakes){ add_lane (self, SP_LANE_NAMESAKES, entry->id, depth), entry->n_namesakes };
      lane_at (self, namesakes->lane)->n_children = entry->n_namesakes;
    }
  return depth + (namesakes->n_left > 0);
}

static void
leave_namesakes (SpLaneList *self, Namesakes *namesakes)
{
  if (namesakes->n_left > 0 && --namesakes->n_left == 0)
    enclose (self, namesakes->lane, lane_at (self, namesakes->lane)->n_children);
}

static void
give_thread (SpLaneList *self, guint index, guint32 thread)
{
  lane_at (self, index)->thread = thread;
  self->lane_of_thread[thread] = index;
}

static void
add_threads (SpLaneList *self,
             const Entry *threads,
             guint n_threads,
             guint depth,
             gboolean counts_waits)
{
  Namesakes namesakes = { 0 };
  guint n_first = count_first (threads, n_threads, FIRST_THREADS, counts_waits), more = 0;

  for (guint i = 0; i < n_threads; i++)
    {
      if (i == n_first)
        more = add_lane (self, SP_LANE_MORE, SP_LANE_THREAD, 1);
      give_thread (self,
                   add_lane (self, SP_LANE_THREAD, threads[i].id,
                             enter_namesakes (self, &namesakes, &threads[i], depth)),
                   threads[i].id);
      leave_namesakes (self, &namesakes);
    }

  if (more != 0)
    enclose (self, more, n_threads - n_first);
}

/* Adds an entry for a lane that has anything to show. */
static void
add_entry (GArray *entries, SpLanes *lanes, const SpStateIndex *states, SpLaneKind kind, guint32 id)
{
  SpStateTimes times =
      states != NULL ? sp_state_index_get_totals (states, kind, id) : (SpStateTimes){ 0 };
  const SpDocumentMetric *metric = sp_lanes_get_metric (lanes);
  gint64 life = sp_state_times_sum (&times);
  Entry entry = { id, 0, sp_lanes_get_total (lanes, kind, id),
                  life - times.of[SP_THREAD_STATE_IDLE] };

  if (entry.total == 0 && life == 0)
    return;

  /* A sliver of the critical path says less about a lane than the waits that fill it. */
  if (sp_metric_is_path (metric->name) && entry.total < metric->total * MIN_SHARE)
    entry.total = 0;
  g_array_append_val (entries, entry);
}

static void
add_processes (SpLaneList *self,
               SpDocument *document,
               SpLanes *lanes,
               const SpStateIndex *states,
               gboolean groups_by_name)
{
  g_autoptr (GArray) processes = g_array_new (FALSE, FALSE, sizeof (Entry));
  g_autoptr (GArray) threads = g_array_new (FALSE, FALSE, sizeof (Entry));
  g_autofree guint *ranks = g_new0 (guint, sp_document_get_n_processes (document));
  gboolean counts_waits =
      states != NULL && sp_metric_is_of_waits (sp_lanes_get_metric (lanes)->name);
  gint64 whole = sp_lanes_get_total (lanes, SP_LANE_KIND_ALL, 0);
  guint more = 0, end = 0, n_first;
  Namesakes namesakes = { 0 };

  for (guint i = 0; i < sp_document_get_n_processes (document); i++)
    add_entry (processes, lanes, states, SP_LANE_KIND_PROCESS, i);

  g_array_sort (processes, compare_entries);
  if (groups_by_name)
    gather_namesakes ((Entry *) (gpointer) processes->data, processes->len, document,
                      SP_LANE_PROCESS);
  for (guint i = 0; i < processes->len; i++)
    ranks[g_array_index (processes, Entry, i).id] = i;

  for (guint i = 0; i < sp_document_get_n_threads (document); i++)
    if (sp_document_get_thread (document, i)->whole == i)
      add_entry (threads, lanes, states, SP_LANE_KIND_THREAD, i);
  for (guint i = 0; i < threads->len; i++)
    g_array_index (threads, Entry, i).group =
        ranks[sp_document_get_thread (document, g_array_index (threads, Entry, i).id)->process];

  g_array_sort (threads, compare_entries);
  n_first = count_first ((const Entry *) (gpointer) processes->data, processes->len,
                         FIRST_PROCESSES, counts_waits);

  if (processes->len > 1)
    add_lane (self, SP_LANE_TOTAL, 0, 0);

  for (guint i = 0; i < processes->len; i++)
    {
      const Entry *entry = &g_array_index (processes, Entry, i);
      guint begin = end, process, depth;

      if (i == n_first)
        more = add_lane (self, SP_LANE_MORE, SP_LANE_PROCESS, 0);
      depth = enter_namesakes (self, &namesakes, entry, 0);
      process = add_lane (self, SP_LANE_PROCESS, entry->id, depth);

      while (end < threads->len && g_array_index (threads, Entry, end).group == i)
        end++;
      if (end - begin == 1)
        give_thread (self, process, g_array_index (threads, Entry, begin).id);
      if (end - begin > 1)
        {
          if (groups_by_name)
            gather_namesakes (&g_array_index (threads, Entry, begin), end - begin, document,
                              SP_LANE_THREAD);
          add_threads (self, &g_array_index (threads, Entry, begin), end - begin, depth + 1,
                       counts_waits);
          enclose (self, process, end - begin);
          lane_at (self, process)->open =
              processes->len == 1 || (whole > 0 && entry->total * 2.0 >= whole);
        }
      leave_namesakes (self, &namesakes);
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
        lane = add_lane (self, SP_LANE_MARK_GROUP, begin, 0);
      for (guint i = begin; i < end; i++)
        add_lane (self, SP_LANE_MARK_SERIES, i, end - begin > 1);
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
          more = add_lane (self, SP_LANE_MORE, SP_LANE_COUNTER, 0);
          n_before_more = begin;
        }

      lane = add_lane (self, SP_LANE_COUNTER_GROUP, first->id, 0);
      for (end = begin + 1;
           end < counters->len && g_array_index (counters, Entry, end).group == first->group; end++)
        add_lane (self, SP_LANE_COUNTER, g_array_index (counters, Entry, end).id, 1);
      enclose (self, lane, end - begin - 1);
    }

  if (more != 0)
    enclose (self, more, counters->len - n_before_more);
}

static void
show_lane (SpLaneList *self, guint index)
{
  lane_at (self, index)->position = self->visible->len;
  g_array_append_val (self->visible, index);
}

static void
list_lanes (SpLaneList *self, guint begin, guint end, gboolean only_revealed)
{
  for (guint i = begin; i < end; i += 1 + lane_at (self, i)->n_inside)
    {
      SpLane *lane = lane_at (self, i);
      gboolean is_more = lane->type == SP_LANE_MORE;

      if ((only_revealed && !lane->is_revealed) || self->is_left_out[i] ||
          lane->position != SP_NO_LANE)
        continue;

      if (is_more)
        list_lanes (self, i + 1, i + 1 + lane->n_inside, !lane->open);
      if (!is_more || !lane->open)
        show_lane (self, i);
      if (!is_more && lane->open)
        list_lanes (self, i + 1, i + 1 + lane->n_inside, FALSE);
    }
}

static void
list_visible (SpLaneList *self)
{
  for (guint i = 0; i < self->visible->len; i++)
    lane_at (self, g_array_index (self->visible, guint, i))->position = SP_NO_LANE;

  g_array_set_size (self->visible, 0);

  for (guint i = 0; i < self->lanes->len; i++)
    if (lane_at (self, i)->is_pinned)
      list_lanes (self, i, i + 1, FALSE);

  if (!self->is_searched)
    list_lanes (self, 0, self->lanes->len, FALSE);
  for (guint i = 0; self->is_searched && i < self->lanes->len; i++)
    if (!self->is_left_out[i] && lane_at (self, i)->position == SP_NO_LANE)
      show_lane (self, i);

  if (self->visible->len == 0 && self->lanes->len > 0)
    show_lane (self, 0);
}

static gboolean
is_found (const SpLane *lane, SpDocument *document, const char *search)
{
  g_autofree char *detail = NULL;
  g_autofree char *name = sp_lane_format (lane, document, &detail);
  g_autofree char *both = g_strjoin (" ", name, detail, NULL);
  g_autofree char *folded = g_utf8_casefold (both, -1);

  return lane->type != SP_LANE_MORE && strstr (folded, search) != NULL;
}

void
sp_lane_list_arrange (SpLaneList *self, SpDocument *document, const SpLaneArrangement *arrangement)
{
  self->is_searched = arrangement->search != NULL;
  for (guint i = 0; i < self->lanes->len; i++)
    {
      SpLane *lane = lane_at (self, i);

      lane->is_pinned = g_hash_table_contains (arrangement->pinned, sp_lane_get_key (lane));
      self->is_left_out[i] =
          !lane->is_pinned &&
          (self->is_searched ? !is_found (lane, document, arrangement->search)
                             : g_hash_table_contains (arrangement->hidden, sp_lane_get_key (lane)));
    }

  list_visible (self);
}

SpLaneList *
sp_lane_list_new (SpDocument *document,
                  SpLanes *lanes,
                  const SpStateIndex *states,
                  gboolean groups_by_name)
{
  guint n_threads = sp_document_get_n_threads (document);
  SpLaneList *self = g_new (SpLaneList, 1);

  self->lanes = g_array_new (FALSE, FALSE, sizeof (SpLane));
  self->visible = g_array_new (FALSE, FALSE, sizeof (guint));
  self->lane_of_thread = g_new (guint, n_threads);
  for (guint i = 0; i < n_threads; i++)
    self->lane_of_thread[i] = SP_NO_LANE;

  add_processes (self, document, lanes, states, groups_by_name);
  for (guint i = 0; i < n_threads; i++)
    self->lane_of_thread[i] = self->lane_of_thread[sp_document_get_thread (document, i)->whole];
  add_marks (self, document);
  add_counters (self, document);
  self->is_left_out = g_malloc0 (self->lanes->len);
  self->is_searched = FALSE;
  list_visible (self);

  return self;
}

void
sp_lane_list_free (SpLaneList *self)
{
  g_array_unref (self->lanes);
  g_array_unref (self->visible);
  g_free (self->lane_of_thread);
  g_free (self->is_left_out);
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

guint
sp_lane_list_find_thread (SpLaneList *self, guint32 thread)
{
  guint index = self->lane_of_thread[thread];

  while (index != SP_NO_LANE && lane_at (self, index)->position == SP_NO_LANE)
    index = lane_at (self, index)->parent;

  return index != SP_NO_LANE ? lane_at (self, index)->position : SP_NO_LANE;
}

void
sp_lane_list_reveal_thread (SpLaneList *self, guint32 thread)
{
  for (guint index = self->lane_of_thread[thread];
       index != SP_NO_LANE && lane_at (self, index)->parent != SP_NO_LANE;
       index = lane_at (self, index)->parent)
    {
      SpLane *lane = lane_at (self, index), *parent = lane_at (self, lane->parent);

      if (parent->type != SP_LANE_MORE)
        parent->open = TRUE;
      else if (!lane->is_revealed)
        parent->open |= --parent->n_children == 0;
      lane->is_revealed = TRUE;
    }

  list_visible (self);
}
