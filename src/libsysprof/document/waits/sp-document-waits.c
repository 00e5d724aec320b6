/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "document/waits/sp-wait-graph-private.h"

/**
 * sp_document_get_n_waits:
 * @self: a document
 *
 * The waits are the rows of the metric `off-cpu`, and have their numbers.
 *
 * Returns: their number, or 0 if the capture does not say why threads waited
 */
gsize
sp_document_get_n_waits (SpDocument *self)
{
  g_return_val_if_fail (SP_IS_DOCUMENT (self), 0);

  return self->wait_graph != NULL ? self->wait_graph->off_cpu.n_rows : 0;
}

/**
 * sp_document_read_wait:
 * @self: a document
 * @id: the number of a wait
 * @wait: (out caller-allocates): set to what is known of it
 */
void
sp_document_read_wait (SpDocument *self, gsize id, SpWait *wait)
{
  const SpWaitGraph *graph;
  const SpWaitData *data;
  const SpStep *step;
  const SpTrack *waker;
  SpAwaited awaited;

  g_return_if_fail (id < sp_document_get_n_waits (self));
  g_return_if_fail (wait != NULL);

  graph = self->wait_graph;
  data = &graph->waits[id];
  *wait = (SpWait){
    .time = graph->off_cpu.times[id],
    .duration = sp_rows_get_duration (&graph->off_cpu, id),
    .woken_at = sp_rows_get_end (&graph->off_cpu, id) - data->latency,
    .object = data->object != SP_NO_ID
                  ? g_array_index (graph->objects, SpWaitObject, data->object).name
                  : "",
    .cause = data->cause,
    .thread = graph->off_cpu.threads[id],
    .stack = graph->off_cpu.stacks[id],
    .waker = SP_NO_ID,
    .waker_stack = data->waker_stack,
    .has_exact_waker = data->waker_stack != SP_NO_ID,
    .is_idle = data->is_idle,
  };

  awaited = wait->has_exact_waker
                ? (SpAwaited){ data->waker, .seen_at = wait->woken_at - 1 }
                : sp_wait_graph_find_awaited (graph, id, wait->woken_at - 1, NULL);
  if (awaited.track == SP_NO_ID)
    return;

  waker = sp_wait_graph_track_at (graph, awaited.track);
  wait->woken_at = CLAMP (waker->ended, wait->time, wait->woken_at);
  step = sp_wait_graph_find_step (graph, awaited.track, awaited.seen_at, NULL);
  wait->waker = step != NULL ? graph->wall.threads[step->row] : waker->thread;
  if (step != NULL && !sp_wait_graph_has_waker_stack (graph, data))
    wait->waker_stack = graph->wall.stacks[step->row];
}

/**
 * sp_document_find_wait:
 * @self: a document
 * @thread: a thread
 * @time: a time
 *
 * Returns: the number of the wait that @thread was in at @time, or -1
 */
gssize
sp_document_find_wait (SpDocument *self, guint32 thread, gint64 time)
{
  const SpWaitGraph *graph;
  const SpStep *step;

  g_return_val_if_fail (SP_IS_DOCUMENT (self), -1);
  g_return_val_if_fail (thread < self->threads->len, -1);

  if ((graph = self->wait_graph) == NULL || graph->track_of[thread] == SP_NO_ID)
    return -1;

  step = sp_wait_graph_get_step (graph, graph->track_of[thread], time, NULL);
  return step != NULL && step->wait != SP_NO_ID ? (gssize) step->wait : -1;
}

/**
 * sp_document_get_function_cause:
 * @self: a document
 * @function: a function
 * @cause: (out): set to the cause that it stands for
 *
 * Returns: whether @function is the frame of a cause, such as `[lock cache_mutex]`
 */
gboolean
sp_document_get_function_cause (SpDocument *self, guint32 function, SpWaitCause *cause)
{
  g_return_val_if_fail (SP_IS_DOCUMENT (self), FALSE);
  g_return_val_if_fail (function < self->functions->len, FALSE);
  g_return_val_if_fail (cause != NULL, FALSE);

  return sp_wait_label_parse (sp_document_function_at (self, function)->name, cause, NULL);
}

/**
 * sp_document_get_idle_function:
 * @self: a document
 *
 * Returns: the function `[idle]`, which ends the stack of each idle wait, or %SP_NO_ID
 */
guint32
sp_document_get_idle_function (SpDocument *self)
{
  g_return_val_if_fail (SP_IS_DOCUMENT (self), SP_NO_ID);

  return self->idle_function;
}
