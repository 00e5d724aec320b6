/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "analysis/waits/sp-locks.h"

#include "analysis/sp-selection-private.h"
#include "analysis/sp-site-private.h"
#include "document/waits/sp-wait-graph-private.h"

/* Each begins with the public struct that it extends. */
typedef struct
{
  SpLock item;
  GArray *parties[2]; /* SpLockParty: the waiters, and the holders */
} Lock;

struct _SpLocks
{
  GObject parent_instance;

  GStringChunk *strings;
  GArray *locks;
};

/* The time of one stack, as a waiter or as a holder of one lock. */
typedef struct
{
  guint32 lock;
  gboolean holds;
  guint32 stack;
  guint32 process;
  gint64 time;
} Cell;

typedef struct
{
  SpLocks *result;
  SpDocument *document;
  SpIdMap locks;         /* object, or else get_key_of_unknown() → lock */
  GHashTable *namesakes; /* what tells a lock in any run → the lock, from 1 */
  SpIdMap threads;       /* lock, track */
  SpIdMap n_threads;     /* lock, run → how many of its threads waited */
  SpIdMap cell_ids;      /* lock, holds, stack */
  GArray *cells;
} Builder;

G_DEFINE_FINAL_TYPE (SpLocks, sp_locks, G_TYPE_OBJECT)

static void
clear_lock (gpointer data)
{
  g_array_unref (((Lock *) data)->parties[0]);
  g_array_unref (((Lock *) data)->parties[1]);
}

static void
sp_locks_finalize (GObject *object)
{
  g_array_unref (SP_LOCKS (object)->locks);
  g_string_chunk_free (SP_LOCKS (object)->strings);

  G_OBJECT_CLASS (sp_locks_parent_class)->finalize (object);
}

static void
sp_locks_class_init (SpLocksClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = sp_locks_finalize;
}

static void
sp_locks_init (SpLocks *self)
{
  self->strings = g_string_chunk_new (1024);
  self->locks = g_array_new (FALSE, FALSE, sizeof (Lock));
  g_array_set_clear_func (self->locks, clear_lock);
}

static const char *
take_string (Builder *self, char *text)
{
  g_autofree char *owned = text;

  return g_string_chunk_insert (self->result->strings, owned);
}

/* Each run has locks of its own, at other addresses. Those of one program count as the same if they
 * have the same name, or have none and were first waited for in the same function.
 */
static guint32
join_with_other_runs (Builder *self, const SpWaitObject *item, guint32 wait, guint32 process)
{
  SpDocument *document = self->document;
  gboolean is_named = item != NULL && item->name[0] != 0;
  guint32 site = sp_stack_find_site (document, document->wait_graph->off_cpu.stacks[wait]);
  g_autofree char *key = g_strdup_printf (
      "%u\n%s\n%s",
      is_named || site == SP_NO_ID ? SP_NO_ID : sp_document_function_of (document, site),
      sp_document_get_process (document, process)->name, item != NULL ? item->name : "[unknown]");
  guint32 id = GPOINTER_TO_UINT (g_hash_table_lookup (self->namesakes, key)) - 1;

  if (id == SP_ID_NONE)
    g_hash_table_insert (self->namesakes, g_steal_pointer (&key),
                         GUINT_TO_POINTER (self->result->locks->len + 1));
  return id;
}

/* Locks that were never observed are told apart by their process and the function that waited. */
static guint64
get_key_of_unknown (Builder *self, guint32 wait, guint32 process)
{
  SpDocument *document = self->document;
  guint32 site = sp_stack_find_site (document, document->wait_graph->off_cpu.stacks[wait]);

  return (guint64) (process + 1) << 32 |
         (site != SP_NO_ID ? sp_document_function_of (document, site) : SP_NO_ID);
}

static guint32
ensure_lock (Builder *self, guint32 wait, guint32 process)
{
  const SpWaitGraph *graph = self->document->wait_graph;
  guint32 object = graph->waits[wait].object;
  const SpWaitObject *item =
      object != SP_NO_ID ? &g_array_index (graph->objects, SpWaitObject, object) : NULL;
  guint64 key = item != NULL ? object : get_key_of_unknown (self, wait, process);
  guint32 id = sp_id_map_lookup (&self->locks, key);
  Lock lock = {
    { .is_named = item != NULL && item->name[0] != 0, .process = process, .longest_wait = wait }
  };

  if (id == SP_ID_NONE && sp_document_get_n_runs (self->document) > 1 &&
      (id = join_with_other_runs (self, item, wait, process)) != SP_ID_NONE)
    sp_id_map_insert (&self->locks, key, id);
  if (id != SP_ID_NONE)
    return id;

  lock.item.name = take_string (
      self, lock.item.is_named ? g_strdup (item->name)
            : item != NULL     ? g_strdup_printf ("0x%" G_GINT64_MODIFIER "x", item->address)
                               : g_strdup ("[unknown]"));
  lock.parties[0] = g_array_new (FALSE, FALSE, sizeof (SpLockParty));
  lock.parties[1] = g_array_new (FALSE, FALSE, sizeof (SpLockParty));
  sp_id_map_insert (&self->locks, key, id = self->result->locks->len);
  g_array_append_val (self->result->locks, lock);
  return id;
}

static void
add_to_cell (Builder *self, Cell cell)
{
  guint64 key = (guint64) (cell.lock << 1 | cell.holds) << 32 | cell.stack;
  guint32 id = sp_id_map_lookup (&self->cell_ids, key);

  if (id != SP_ID_NONE)
    g_array_index (self->cells, Cell, id).time += cell.time;
  else if (cell.time > 0)
    {
      sp_id_map_insert (&self->cell_ids, key, self->cells->len);
      g_array_append_val (self->cells, cell);
    }
}

static guint32
get_process (Builder *self, guint32 thread)
{
  return sp_document_get_thread (self->document, thread)->process;
}

static void
count_waiter (Builder *self, guint32 id, guint32 wait)
{
  const SpWaitGraph *graph = self->document->wait_graph;
  SpLock *lock = &g_array_index (self->result->locks, Lock, id).item;
  guint64 waiter = (guint64) id << 32 | sp_wait_graph_track_of_wait (graph, wait);
  guint64 run =
      (guint64) id << 32 | sp_document_find_run (self->document, graph->off_cpu.times[wait]);
  guint32 n_threads = sp_id_map_lookup (&self->n_threads, run);

  if (sp_id_map_lookup (&self->threads, waiter) != SP_ID_NONE)
    return;

  n_threads = n_threads == SP_ID_NONE ? 1 : n_threads + 1;
  sp_id_map_insert (&self->threads, waiter, 0);
  sp_id_map_insert (&self->n_threads, run, n_threads);
  lock->n_threads = MAX (lock->n_threads, n_threads);
}

static void
add_wait (Builder *self, SpBlamer *blamer, guint32 wait, const SpRowRange *range)
{
  const SpWaitGraph *graph = self->document->wait_graph;
  guint32 process = get_process (self, graph->off_cpu.threads[wait]);
  guint32 id = ensure_lock (self, wait, process);
  SpLock *lock = &g_array_index (self->result->locks, Lock, id).item;
  guint n_blames = sp_blamer_divide (blamer, wait);

  lock->n_waits++;
  count_waiter (self, id, wait);
  if (sp_rows_get_duration (&graph->off_cpu, wait) >
      sp_rows_get_duration (&graph->off_cpu, lock->longest_wait))
    lock->longest_wait = wait;

  for (const SpBlame *blame = blamer->blames; blame < blamer->blames + n_blames; blame++)
    {
      gint64 time =
          MAX (MIN (blame->time + blame->duration, range->to) - MAX (blame->time, range->from), 0);
      gboolean has_frames = self->document->stacks.stacks[blame->stack].caller != SP_NO_ID;
      guint32 holder =
          blame->track != SP_NO_ID && has_frames
              ? get_process (self, sp_wait_graph_track_at (graph, blame->track)->thread)
              : SP_NO_ID;

      lock->time += time;
      add_to_cell (self, (Cell){ id, FALSE, graph->off_cpu.stacks[wait], process, time });
      add_to_cell (self, (Cell){ id, TRUE, blame->stack, holder, time });
    }
}

static int
compare_cells (gconstpointer a, gconstpointer b)
{
  const Cell *first = a, *second = b;

  return (first->time < second->time) - (first->time > second->time);
}

static int
compare_parties (gconstpointer a, gconstpointer b)
{
  const SpLockParty *first = a, *second = b;

  return (first->time < second->time) - (first->time > second->time);
}

static int
compare_locks (gconstpointer a, gconstpointer b)
{
  const SpLock *first = a, *second = b;

  return (first->time < second->time) - (first->time > second->time);
}

/* The heaviest stack of a function comes first, and so gives the party its line. */
static void
make_parties (Builder *self)
{
  SpDocument *document = self->document;
  g_auto (SpIdMap) positions = { 0 }; /* lock, holds, function */

  g_array_sort (self->cells, compare_cells);
  for (guint i = 0; i < self->cells->len; i++)
    {
      const Cell *cell = &g_array_index (self->cells, Cell, i);
      GArray *parties = g_array_index (self->result->locks, Lock, cell->lock).parties[cell->holds];
      guint32 frame = sp_stack_find_site (document, cell->stack), position;
      SpLockParty party = { .stack = cell->stack };
      guint64 key;

      if (frame == SP_NO_ID)
        frame = sp_stack_find_program_frame (document, cell->stack);
      party.function = frame != SP_NO_ID ? sp_document_function_of (document, frame) : SP_NO_ID;

      key = (guint64) (cell->lock << 1 | cell->holds) << 32 |
            (party.function - (frame == SP_NO_ID && cell->process == SP_NO_ID));
      if ((position = sp_id_map_lookup (&positions, key)) == SP_ID_NONE)
        {
          party.name = take_string (
              self, frame != SP_NO_ID
                        ? sp_frame_describe (document, frame)
                        : g_strdup (cell->process != SP_NO_ID
                                        ? sp_document_get_process (document, cell->process)->name
                                        : "[unknown]"));
          sp_id_map_insert (&positions, key, position = parties->len);
          g_array_append_val (parties, party);
        }

      g_array_index (parties, SpLockParty, position).time += cell->time;
    }
}

static void
publish (SpLocks *self)
{
  g_array_sort (self->locks, compare_locks);
  while (self->locks->len > 0 &&
         g_array_index (self->locks, Lock, self->locks->len - 1).item.time == 0)
    g_array_set_size (self->locks, self->locks->len - 1);

  for (guint i = 0; i < self->locks->len; i++)
    {
      Lock *lock = &g_array_index (self->locks, Lock, i);

      g_array_sort (lock->parties[0], compare_parties);
      g_array_sort (lock->parties[1], compare_parties);
      lock->item.n_waiters = lock->parties[0]->len;
      lock->item.waiters = (const SpLockParty *) lock->parties[0]->data;
      lock->item.n_holders = lock->parties[1]->len;
      lock->item.holders = (const SpLockParty *) lock->parties[1]->data;
    }
}

/**
 * sp_locks_new:
 * @document: a document
 * @query: (nullable): its filters choose among the waits, and its metric is ignored
 * @error: set if @document does not say why threads waited
 *
 * Adds up the waits for each lock. It takes time in proportion to the waits.
 *
 * Returns: (transfer full): the locks, or %NULL
 */
SpLocks *
sp_locks_new (SpDocument *document, const SpQuery *query, GError **error)
{
  g_autoptr (SpQuery) waits = sp_query_copy (query);
  g_autoptr (GArray) cells = g_array_new (FALSE, FALSE, sizeof (Cell));
  g_auto (SpSelection) selection = { 0 };
  g_autoptr (SpBlamer) blamer = NULL;
  g_autoptr (GHashTable) namesakes = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  Builder self = { .document = document, .namesakes = namesakes, .cells = cells };

  g_return_val_if_fail (SP_IS_DOCUMENT (document), NULL);

  if (document->wait_graph == NULL)
    {
      g_set_error_literal (
          error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
          "the profile does not say what its threads waited for. A recording does, "
          "unless it is made with --no-waits");
      return NULL;
    }

  sp_query_set_metric (waits, "off-cpu");
  if (!sp_selection_init (&selection, document, waits, NULL, error))
    return NULL;

  self.result = g_object_new (SP_TYPE_LOCKS, NULL);
  blamer = sp_blamer_new (document->wait_graph);
  for (guint i = 0; i < selection.ranges->len; i++)
    {
      SpRowRange range = sp_selection_range_at (&selection, i);

      for (gsize row = range.start; row < MIN (range.end, sp_document_get_n_waits (document));
           row++)
        if (document->wait_graph->waits[row].cause == SP_WAIT_CAUSE_LOCK &&
            sp_selection_passes (&selection, row))
          add_wait (&self, blamer, row, &range);
    }

  make_parties (&self);
  publish (self.result);
  sp_id_map_clear (&self.locks);
  sp_id_map_clear (&self.threads);
  sp_id_map_clear (&self.n_threads);
  sp_id_map_clear (&self.cell_ids);
  return self.result;
}

/**
 * sp_locks_get_n_locks:
 * @self: the locks
 *
 * Returns: how many there are
 */
guint
sp_locks_get_n_locks (SpLocks *self)
{
  g_return_val_if_fail (SP_IS_LOCKS (self), 0);

  return self->locks->len;
}

/**
 * sp_locks_get_lock:
 * @self: the locks
 * @position: 0 for the one that was waited for longest
 *
 * Returns: (transfer none): a lock
 */
const SpLock *
sp_locks_get_lock (SpLocks *self, guint position)
{
  g_return_val_if_fail (position < sp_locks_get_n_locks (self), NULL);

  return &g_array_index (self->locks, Lock, position).item;
}
