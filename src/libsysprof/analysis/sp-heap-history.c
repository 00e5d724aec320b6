/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "analysis/sp-heap-history.h"

#include "analysis/sp-edges-private.h"
#include "analysis/sp-selection-private.h"
#include "base/sp-job-private.h"
#include "document/heap/sp-heap-player-private.h"

#define N_SIZE_CLASSES 64

/* What a stack held from one of the times on. Only changes are kept. */
typedef struct
{
  gint64 bytes;
  guint32 time;
  guint32 earlier; /* the same stack's step before, or SP_NO_ID */
} Step;

typedef struct
{
  SpHeapStack item;
  guint32 last_step;
} Series;

struct _SpHeapHistory
{
  GObject parent_instance;

  SpDocument *document;
  SpQuery *query;
  guint n_times;
  gint64 *times;
  gint64 *totals;
  GArray *series;
  GArray *steps;
  SpHeapSizes sizes[N_SIZE_CLASSES];
  guint n_classes;
};

G_DEFINE_FINAL_TYPE (SpHeapHistory, sp_heap_history, G_TYPE_OBJECT)

typedef struct
{
  gint64 bytes;
  guint32 series; /* counting from 1, or 0 if it has none yet */
  gboolean has_changed;
} StackState;

typedef struct
{
  SpHeapHistory *history;
  const SpSelection *selection;
  StackState *stacks;
  GArray *changed; /* the stacks, since the last of the times */
  gint64 total;
} Counter;

static void
sp_heap_history_finalize (GObject *object)
{
  SpHeapHistory *self = SP_HEAP_HISTORY (object);

  g_free (self->times);
  g_free (self->totals);
  g_array_unref (self->series);
  g_array_unref (self->steps);
  sp_query_free (self->query);
  g_clear_object (&self->document);

  G_OBJECT_CLASS (sp_heap_history_parent_class)->finalize (object);
}

static void
sp_heap_history_class_init (SpHeapHistoryClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = sp_heap_history_finalize;
}

static void
sp_heap_history_init (SpHeapHistory *self)
{
  self->series = g_array_new (FALSE, FALSE, sizeof (Series));
  self->steps = g_array_new (FALSE, FALSE, sizeof (Step));
}

/* Returns FALSE if the block does not pass the query. */
static inline gboolean
count_change (Counter *self, guint32 thread, guint32 stack, gint64 bytes)
{
  StackState *state = &self->stacks[stack];

  if ((self->selection->threads != NULL && !self->selection->threads[thread]) ||
      (self->selection->stacks != NULL && !self->selection->stacks[stack]))
    return FALSE;

  if (!state->has_changed)
    g_array_append_val (self->changed, stack);
  state->has_changed = TRUE;
  state->bytes += bytes;
  self->total += bytes;
  return TRUE;
}

static void
on_release (gpointer counter, const SpHeapBlock *block, SpHeapFate fate)
{
  count_change (counter, block->thread, block->stack, -block->size);
}

static inline void
count_size (SpHeapHistory *self, gint64 size)
{
  guint class = size > 1 ? g_bit_storage (size - 1) : 0;

  self->sizes[class].count++;
  self->sizes[class].bytes += size;
  self->n_classes = MAX (self->n_classes, class + 1);
}

static void
add_step (SpHeapHistory *self, guint32 stack, StackState *state, guint time)
{
  Series *series;

  if (state->series == 0 && state->bytes == 0)
    return;

  if (state->series == 0)
    state->series = g_array_append_vals (self->series, &(Series){ { stack }, SP_NO_ID }, 1)->len;

  series = &g_array_index (self->series, Series, state->series - 1);
  if (state->bytes == series->item.last)
    return;

  g_array_append_vals (self->steps, &(Step){ state->bytes, time, series->last_step }, 1);
  series->last_step = self->steps->len - 1;
  series->item.last = state->bytes;
  series->item.highest = MAX (series->item.highest, state->bytes);
}

static void
take_reading (Counter *self, guint time)
{
  for (guint i = 0; i < self->changed->len; i++)
    {
      guint32 stack = g_array_index (self->changed, guint32, i);

      self->stacks[stack].has_changed = FALSE;
      add_step (self->history, stack, &self->stacks[stack], time);
    }

  g_array_set_size (self->changed, 0);
  self->history->totals[time] = self->total;
}

static void
count_blocks (Counter *self, const GArray *blocks)
{
  for (guint i = 0; i < blocks->len; i++)
    {
      const SpHeapBlock *block = &g_array_index (blocks, SpHeapBlock, i);

      count_change (self, block->thread, block->stack, block->size);
    }
}

/* For a heap that has only the recorder's sums. */
static gboolean
follow_changes (Counter *self)
{
  const SpHeap *heap = self->history->document->heap;

  for (guint i = 0, next = 0; i < self->history->n_times; i++)
    {
      while (next < heap->checkpoints->len &&
             sp_heap_checkpoint_at (heap, next)->time <= self->history->times[i])
        count_blocks (self, sp_heap_checkpoint_at (heap, next++)->blocks);
      take_reading (self, i);
    }

  return TRUE;
}

static gboolean
play (Counter *self, GCancellable *cancellable, GError **error)
{
  SpHeapHistory *history = self->history;
  const SpHeap *heap = history->document->heap;
  guint checkpoint = sp_heap_find_checkpoint (heap, history->times[0]);
  g_auto (SpHeapPlayer) player = { 0 };
  const SpHeapEvent *event;

  if (heap->pages->has_only_sums)
    return follow_changes (self);

  sp_heap_player_init (&player, heap, checkpoint, on_release, self, cancellable);
  count_blocks (self, sp_heap_checkpoint_at (heap, checkpoint)->blocks);

  for (guint i = 0; i < history->n_times; i++)
    {
      while ((event = sp_heap_player_peek (&player)) != NULL && event->time <= history->times[i])
        {
          if (sp_heap_event_allocates (event) &&
              count_change (self, event->thread, event->stack.id, event->size) &&
              event->time >= history->times[0])
            count_size (history, event->size);
          sp_heap_player_play (&player);
        }

      take_reading (self, i);
    }

  return sp_heap_player_check (&player, error);
}

static void
choose_times (SpHeapHistory *self)
{
  gint64 last = MAX (self->document->duration - 1, 0);
  gint64 from = CLAMP (self->query->from, 0, last);
  gint64 to = CLAMP (self->query->to, from + 1, last + 1);
  SpEdges edges = sp_edges_make (from, to - 1, self->n_times - 1);

  self->times[0] = from;
  for (guint i = 1; i < self->n_times; i++)
    self->times[i] = sp_edges_next (&edges);
}

static int
compare_series (gconstpointer data_a, gconstpointer data_b)
{
  const SpHeapStack *a = data_a, *b = data_b;

  return (a->highest < b->highest) - (a->highest > b->highest);
}

static gpointer
compute (gpointer data,
         GCancellable *cancellable,
         SpProgressFunc progress,
         gpointer progress_data,
         GError **error)
{
  SpHeapHistory *self = data;
  g_autofree StackState *stacks = g_new0 (StackState, self->document->stacks.n_stacks);
  g_autoptr (GArray) changed = g_array_new (FALSE, FALSE, sizeof (guint32));
  g_auto (SpSelection) selection = { 0 };

  if (!sp_document_has_heap_history (self->document))
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                           "the profile does not say when memory was allocated and freed. A "
                           "recording with --memprof does");
      return NULL;
    }

  choose_times (self);
  sp_query_set_metric (self->query, "allocations");
  if (!sp_selection_init (&selection, self->document, self->query, cancellable, error) ||
      !play (&(Counter){ self, &selection, stacks, changed }, cancellable, error))
    return NULL;

  g_array_sort (self->series, compare_series);
  return g_object_ref (self);
}

static SpHeapHistory *
create (SpDocument *document, const SpQuery *query, guint n_times)
{
  SpHeapHistory *self = g_object_new (SP_TYPE_HEAP_HISTORY, NULL);

  self->document = g_object_ref (document);
  self->query = sp_query_copy (query);
  self->n_times = n_times;
  self->times = g_new (gint64, n_times);
  self->totals = g_new (gint64, n_times);
  return self;
}

/**
 * sp_document_has_heap_history:
 * @document: a document
 *
 * Returns: whether it has the allocations and frees that sp_heap_history_new() needs
 */
gboolean
sp_document_has_heap_history (SpDocument *document)
{
  g_return_val_if_fail (SP_IS_DOCUMENT (document), FALSE);

  return document->heap != NULL;
}

/**
 * sp_heap_history_new:
 * @document: a document
 * @query: (nullable): the range of time, and the processes, threads and stacks whose blocks count
 * @n_times: at how many times to look, at least 2
 * @cancellable: (nullable): a cancellable
 * @error: set if @document has no allocations
 *
 * Plays the allocations and frees of the range again, so it takes longer the more there are.
 *
 * Returns: (transfer full): the history, or %NULL
 */
SpHeapHistory *
sp_heap_history_new (SpDocument *document,
                     const SpQuery *query,
                     guint n_times,
                     GCancellable *cancellable,
                     GError **error)
{
  g_autoptr (SpHeapHistory) self = NULL;

  g_return_val_if_fail (SP_IS_DOCUMENT (document), NULL);
  g_return_val_if_fail (n_times >= 2, NULL);

  self = create (document, query, n_times);
  return compute (self, cancellable, NULL, NULL, error);
}

/**
 * sp_heap_history_new_async:
 * @document: a document
 * @query: (nullable): as for sp_heap_history_new()
 * @n_times: at how many times to look, at least 2
 * @cancellable: (nullable): a cancellable
 * @callback: calls sp_heap_history_new_finish()
 * @user_data: for @callback
 *
 * Runs sp_heap_history_new() on another thread.
 */
void
sp_heap_history_new_async (SpDocument *document,
                           const SpQuery *query,
                           guint n_times,
                           GCancellable *cancellable,
                           GAsyncReadyCallback callback,
                           gpointer user_data)
{
  g_return_if_fail (SP_IS_DOCUMENT (document));
  g_return_if_fail (n_times >= 2);

  sp_job_start (compute, create (document, query, n_times), g_object_unref, cancellable, NULL, NULL,
                NULL, callback, user_data);
}

/**
 * sp_heap_history_new_finish:
 * @result: what the callback was given
 * @error: set on failure
 *
 * Returns: (transfer full): the history, or %NULL
 */
SpHeapHistory *
sp_heap_history_new_finish (GAsyncResult *result, GError **error)
{
  return sp_job_finish (result, error);
}

/**
 * sp_heap_history_get_times:
 * @self: a history
 * @n_times: (out) (optional): the length of the result
 *
 * Returns: (array length=n_times) (transfer none): the times, in ascending order
 */
const gint64 *
sp_heap_history_get_times (SpHeapHistory *self, guint *n_times)
{
  g_return_val_if_fail (SP_IS_HEAP_HISTORY (self), NULL);

  if (n_times != NULL)
    *n_times = self->n_times;
  return self->times;
}

/**
 * sp_heap_history_get_totals:
 * @self: a history
 * @n_times: (out) (optional): the length of the result
 *
 * Returns: (array length=n_times) (transfer none): the bytes that were live at each time
 */
const gint64 *
sp_heap_history_get_totals (SpHeapHistory *self, guint *n_times)
{
  return sp_heap_history_get_times (self, n_times) != NULL ? self->totals : NULL;
}

/**
 * sp_heap_history_get_n_stacks:
 * @self: a history
 *
 * Returns: how many stacks held memory at one of the times
 */
guint
sp_heap_history_get_n_stacks (SpHeapHistory *self)
{
  g_return_val_if_fail (SP_IS_HEAP_HISTORY (self), 0);

  return self->series->len;
}

/**
 * sp_heap_history_get_stack:
 * @self: a history
 * @position: below sp_heap_history_get_n_stacks(). The stack that held the most is first
 *
 * Returns: (transfer none): the stack
 */
const SpHeapStack *
sp_heap_history_get_stack (SpHeapHistory *self, guint position)
{
  g_return_val_if_fail (position < sp_heap_history_get_n_stacks (self), NULL);

  return &g_array_index (self->series, Series, position).item;
}

/**
 * sp_heap_history_add_bytes:
 * @self: a history
 * @position: of a stack
 * @bytes: (inout) (array length=n_times): a sum for each time
 * @n_times: as many as the history has
 *
 * Adds what the stack held at each time to @bytes.
 */
void
sp_heap_history_add_bytes (SpHeapHistory *self, guint position, gint64 *bytes, guint n_times)
{
  g_return_if_fail (position < sp_heap_history_get_n_stacks (self));
  g_return_if_fail (n_times == self->n_times);

  for (guint32 id = g_array_index (self->series, Series, position).last_step; id != SP_NO_ID;)
    {
      const Step *step = &g_array_index (self->steps, Step, id);

      while (n_times > step->time)
        bytes[--n_times] += step->bytes;
      id = step->earlier;
    }
}

/**
 * sp_heap_history_get_sizes:
 * @self: a history
 * @n_classes: (out): the length of the result
 *
 * Returns: (array length=n_classes) (transfer none): the blocks that were allocated in the range,
 * by class of size
 */
const SpHeapSizes *
sp_heap_history_get_sizes (SpHeapHistory *self, guint *n_classes)
{
  g_return_val_if_fail (SP_IS_HEAP_HISTORY (self), NULL);
  g_return_val_if_fail (n_classes != NULL, NULL);

  *n_classes = self->n_classes;
  return self->sizes;
}
