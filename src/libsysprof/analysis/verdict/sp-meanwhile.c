/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* What others did during a wait whose waker is not known. */

#include "analysis/verdict/sp-parts-private.h"

#include "analysis/sp-selection-private.h"
#include "analysis/sp-site-private.h"
#include "document/waits/sp-wait-graph-private.h"

/* The rows of one part, in order of time. */
typedef struct
{
  SpDocument *document;
  const SpPart *part;
  guint32 thread;
  GArray *starts;              /* gint64 */
  GArray *sums;                /* gint64: the length of the rows before each, and of all */
  const guint8 *is_descendant; /* by process */
} Stretches;

/* How much of the stretches lies before @time. */
static gint64
measure_until (const Stretches *self, gint64 time)
{
  const gint64 *starts = (const gint64 *) self->starts->data;
  const gint64 *sums = (const gint64 *) self->sums->data;
  gsize n = sp_times_count_before (starts, self->starts->len, time);

  return n > 0 ? MIN (sums[n - 1] + time - starts[n - 1], sums[n]) : 0;
}

/* Whether another thread's wait may explain the part's. A thread that sleeps beside one that waits
 * for a time or for events does not. Nor do a runtime's own threads, which poll or wait for work.
 */
static gboolean
may_explain (const Stretches *self, guint32 stack, SpWaitCause cause)
{
  SpWaitCause own = self->part->cause;

  if (cause == SP_WAIT_CAUSE_SLEEP && own != SP_WAIT_CAUSE_CONDITION && own != SP_WAIT_CAUSE_LOCK)
    return FALSE;
  if (cause == SP_WAIT_CAUSE_SLEEP || cause == SP_WAIT_CAUSE_CONDITION ||
      cause == SP_WAIT_CAUSE_UNKNOWN)
    return sp_stack_find_site (self->document, stack) != SP_NO_ID;

  return cause != SP_WAIT_CAUSE_JOIN && cause != SP_WAIT_CAUSE_CPU &&
         !(cause == SP_WAIT_CAUSE_LOCK && own == SP_WAIT_CAUSE_LOCK);
}

/* A byte for each process, which is set for the descendants of @ancestor. Parents come first. */
static guint8 *
mark_descendants (SpDocument *document, guint32 ancestor)
{
  guint8 *marks = g_malloc0 (sp_document_get_n_processes (document));

  for (guint32 i = ancestor + 1; i < sp_document_get_n_processes (document); i++)
    {
      guint32 parent = sp_document_get_process (document, i)->parent;

      marks[i] = parent == ancestor || (parent < i && marks[parent]);
    }

  return marks;
}

/* What the other threads of the process did during the stretches, and what its descendants ran. */
static gint64
weigh_meanwhile (const SpDocumentMetric *wall, gsize row, gpointer data)
{
  const Stretches *self = data;
  const SpDocumentThread *own = sp_document_get_thread (self->document, self->thread);
  const SpDocumentThread *other = sp_document_get_thread (self->document, wall->threads[row]);
  SpActivity activity;
  SpWaitCause cause;

  if (other->whole == own->whole ||
      (other->process != own->process && !self->is_descendant[other->process]))
    return 0;

  activity = sp_stack_get_activity (self->document, wall->stacks[row], &cause);
  if (activity != SP_ACTIVITY_RUNNING &&
      (other->process != own->process || activity == SP_ACTIVITY_IDLE ||
       !may_explain (self, wall->stacks[row], cause)))
    return 0;

  return measure_until (self, wall->times[row] + sp_metric_weight_at (wall, row)) -
         measure_until (self, wall->times[row]);
}

SpParts *
sp_parts_new_meanwhile (const SpParts *path,
                        guint position,
                        SpDocument *document,
                        const SpDocumentMetric *wall,
                        gboolean *is_of_children)
{
  const SpPart *part = &g_array_index (path->parts, SpPart, position), *first;
  g_autoptr (GArray) starts = g_array_new (FALSE, FALSE, sizeof (gint64));
  g_autoptr (GArray) sums = g_array_new (FALSE, FALSE, sizeof (gint64));
  Stretches stretches = { document, part, path->metric->threads[part->heaviest_row], starts, sums };
  guint32 process = sp_document_get_thread (document, stretches.thread)->process;
  g_autofree guint8 *is_descendant = NULL;
  g_autoptr (SpParts) others = NULL;
  gint64 sum = 0;

  if (wall == NULL || !wall->has_spans ||
      (part->cause != SP_WAIT_CAUSE_CONDITION && part->cause != SP_WAIT_CAUSE_EVENTS &&
       part->cause != SP_WAIT_CAUSE_SLEEP && part->cause != SP_WAIT_CAUSE_JOIN &&
       part->cause != SP_WAIT_CAUSE_LOCK))
    return NULL;

  g_array_append_val (sums, sum);
  for (gsize row = 0; row < path->metric->n_rows; row++)
    if (path->part_ids[row] == position)
      {
        sum += sp_metric_weight_at (path->metric, row);
        g_array_append_vals (starts, &path->metric->times[row], 1);
        g_array_append_val (sums, sum);
      }

  stretches.is_descendant = is_descendant = mark_descendants (document, process);
  others = sp_parts_new (document, wall, weigh_meanwhile, &stretches);
  first = (const SpPart *) others->parts->data;
  if (others->parts->len == 0 || first->weight < sum / 4)
    return NULL;

  *is_of_children = first->details[SP_DETAIL_PROCESS].id != process;
  return g_steal_pointer (&others);
}
