/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* The rows and stacks behind a callgraph. */

#include "analysis/sp-callgraph-private.h"

#include "analysis/paged/sp-paged-rows-private.h"

static guint32 *
group_by_process (SpCallgraph *self, gboolean by_title)
{
  SpDocument *document = self->document;
  guint32 *groups = g_new (guint32, document->threads->len);
  g_auto (SpIdMap) firsts = { 0 };

  for (guint i = 0; i < document->threads->len; i++)
    {
      guint32 process = sp_document_get_thread (document, i)->process;
      const SpDocumentProcess *item = sp_document_get_process (document, process);
      /* Names are interned, so the pointer identifies the name. */
      guint64 name = GPOINTER_TO_SIZE (by_title ? item->title : item->name);

      if (sp_id_map_lookup (&firsts, name) == SP_ID_NONE)
        sp_id_map_insert (&firsts, name, process);
      groups[i] = sp_id_map_lookup (&firsts, name);
    }

  return groups;
}

guint32 *
sp_callgraph_group_by_process_name (SpCallgraph *self)
{
  return group_by_process (self, FALSE);
}

static inline SpWeightedStack
read_row (SpCallgraph *self, const SpRowRange *range, gsize row)
{
  const SpDocumentMetric *metric = self->selection.metric;

  return (SpWeightedStack){
    .time = MAX (metric->times[row], range->from),
    .weight = sp_row_range_weigh (range, metric, row),
    .thread = metric->threads[row],
    .stack = metric->stacks[row],
    .calls = sp_callgraph_is_call (self, range, row),
  };
}

typedef struct
{
  const guint32 *thread_groups;
  const guint32 *stack_keys;
  GArray *items;
  SpIdMap positions;
} Summer;

static inline void
add_to_sum (Summer *self, SpWeightedStack item)
{
  guint64 group = self->thread_groups != NULL ? self->thread_groups[item.thread] : 0;
  guint32 position;

  item.stack = self->stack_keys != NULL ? self->stack_keys[item.stack] : item.stack;
  if ((position = sp_id_map_lookup (&self->positions, group << 32 | item.stack)) != SP_ID_NONE)
    {
      g_array_index (self->items, SpWeightedStack, position).weight += item.weight;
      g_array_index (self->items, SpWeightedStack, position).calls += item.calls;
    }
  else
    {
      sp_id_map_insert (&self->positions, group << 32 | item.stack, self->items->len);
      g_array_append_vals (self->items, &item, 1);
    }
}

GArray *
sp_callgraph_sum_rows (SpCallgraph *self,
                       const guint32 *thread_groups,
                       const guint32 *stack_keys,
                       GCancellable *cancellable)
{
  const SpSelection *selection = &self->selection;
  Summer summer = { thread_groups, stack_keys,
                    g_array_new (FALSE, FALSE, sizeof (SpWeightedStack)) };

  if (self->page_sums != NULL)
    for (guint i = 0; i < self->page_sums->len; i++)
      add_to_sum (&summer, g_array_index (self->page_sums, SpWeightedStack, i));
  else
    for (guint i = 0; i < selection->ranges->len && !g_cancellable_is_cancelled (cancellable); i++)
      {
        SpRowRange range = sp_selection_range_at (selection, i);

        for (gsize row = range.start; row < range.end; row++)
          if (sp_selection_passes (selection, row))
            add_to_sum (&summer, read_row (self, &range, row));
      }

  sp_id_map_clear (&summer.positions);
  return summer.items;
}

typedef struct
{
  SpCallgraph *callgraph;
  SpWeightedStackFunc func;
  gpointer user_data;
} Relay;

static gboolean
relay_page_row (const SpWeightedStack *row, gpointer data)
{
  const Relay *self = data;
  SpWeightedStack item = *row;

  item.calls = item.calls > 0 && sp_callgraph_counts_calls (self->callgraph, item.stack);
  return self->func (&item, self->user_data);
}

static gboolean
foreach_row (SpCallgraph *self, SpWeightedStackFunc func, gpointer user_data)
{
  const SpSelection *selection = &self->selection;

  if (selection->pages != NULL)
    return sp_selection_foreach_page_row (selection, relay_page_row,
                                          &(Relay){ self, func, user_data }) &&
           sp_document_check_pages (self->document, NULL);

  for (guint i = 0; i < selection->ranges->len; i++)
    {
      SpRowRange range = sp_selection_range_at (selection, i);

      for (gsize row = range.start; row < range.end; row++)
        {
          SpWeightedStack item = read_row (self, &range, row);

          if (sp_selection_passes (selection, row) && !func (&item, user_data))
            return FALSE;
        }
    }

  return TRUE;
}

/**
 * sp_callgraph_foreach_stack:
 * @self: a callgraph
 * @grouping: which rows to add up
 * @func: (scope call): called for each sum, in order of their first rows
 * @user_data: for @func
 *
 * Goes through the rows that passed. Stacks are told apart by their recorded frames, so two of them
 * may show the same functions.
 *
 * Returns: %FALSE if @func stopped it, or if the rows were to be read from the capture's file and
 *   that has changed
 */
gboolean
sp_callgraph_foreach_stack (SpCallgraph *self,
                            SpGrouping grouping,
                            SpWeightedStackFunc func,
                            gpointer user_data)
{
  g_autofree guint32 *groups = NULL;
  g_autoptr (GArray) items = NULL;

  g_return_val_if_fail (SP_IS_CALLGRAPH (self), FALSE);
  g_return_val_if_fail (func != NULL, FALSE);

  if (grouping == SP_GROUPING_ROW)
    return foreach_row (self, func, user_data);

  if (grouping == SP_GROUPING_PROCESS_NAME || grouping == SP_GROUPING_PROCESS_TITLE)
    groups = group_by_process (self, grouping == SP_GROUPING_PROCESS_TITLE);
  else if (grouping == SP_GROUPING_THREAD)
    {
      groups = g_new (guint32, self->document->threads->len);
      for (guint i = 0; i < self->document->threads->len; i++)
        groups[i] = i;
    }

  items = sp_callgraph_sum_rows (self, groups, NULL, NULL);
  for (guint i = 0; i < items->len; i++)
    if (!func (&g_array_index (items, SpWeightedStack, i), user_data))
      return FALSE;

  return TRUE;
}

/**
 * sp_callgraph_read_stack:
 * @self: a callgraph
 * @stack: from an #SpWeightedStack
 * @frames: (element-type guint32): replaced by the result
 *
 * Gives the frames of a stack that remain after the query is applied, the outermost first. There is
 * at least one.
 */
void
sp_callgraph_read_stack (SpCallgraph *self, guint32 stack, GArray *frames)
{
  g_return_if_fail (SP_IS_CALLGRAPH (self));
  g_return_if_fail (stack < self->document->stacks.n_stacks);
  g_return_if_fail (g_array_get_element_size (frames) == sizeof (guint32));

  sp_paths_read_frames (self->paths, self->document, stack, frames);
}
