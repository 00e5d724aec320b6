/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Divides a document into runs. */

#include "document/sp-document-private.h"

void
sp_document_builder_add_run (SpDocumentBuilder *self, SpRunFrame run)
{
  g_array_append_val (self->runs, run);
}

static const SpDocumentProcess *
process_at (const GArray *processes, guint index)
{
  return &g_array_index (processes, SpDocumentProcess, index);
}

/* Other profilers do not say what they recorded. It was a whole command if a process began during
 * the recording, and none outlived it.
 */
static gboolean
saw_whole_command (SpDocument *document)
{
  gboolean saw_start = FALSE;

  for (guint i = 0; i < document->processes->len; i++)
    {
      if (process_at (document->processes, i)->end == SP_TIME_LIMIT)
        return FALSE;
      saw_start |= process_at (document->processes, i)->start > -SP_TIME_LIMIT;
    }

  return saw_start;
}

static SpRunEnding
infer_ending (SpDocument *document)
{
  const char *target = sp_document_lookup_metadata (document, "target");

  if (g_str_equal (document->format, "store"))
    return SP_RUN_ENDING_CUT;
  if (target == NULL && document->has_times && saw_whole_command (document))
    return SP_RUN_ENDING_EXIT;
  return sp_run_ending_from_target (target, document->quality.cpu_time >= 0);
}

static int
compare_starts (gconstpointer a, gconstpointer b)
{
  const SpDocumentProcess *left = a, *right = b;

  return (left->start > right->start) - (left->start < right->start);
}

/* A merge of commands may lack the frames of its runs. A run then begins wherever a process starts
 * after all earlier ones have ended, which never happens within one command.
 */
static void
split_between_commands (SpDocumentBuilder *self)
{
  g_autoptr (GArray) processes = g_array_copy (self->document->processes);
  SpRunFrame *last = &g_array_index (self->runs, SpRunFrame, 0);
  gint64 end = last->start + last->duration, busy_until = 0;

  g_array_sort (processes, compare_starts);
  for (guint i = 0; i < processes->len; i++)
    {
      const SpDocumentProcess *process = process_at (processes, i);

      if (i > 0 && process->parent == SP_NO_ID && process->start > MAX (busy_until, last->start) &&
          process->start < end)
        {
          last->duration = MAX (busy_until - last->start, 0);
          sp_document_builder_add_run (
              self, (SpRunFrame){ process->start, end - process->start, SP_RUN_ENDING_EXIT });
          last = &g_array_index (self->runs, SpRunFrame, self->runs->len - 1);
        }

      busy_until = i > 0 ? MAX (busy_until, process->end) : process->end;
    }
}

static void
infer_runs (SpDocumentBuilder *self)
{
  SpDocument *document = self->document;
  SpRunFrame whole = { document->clock_start, document->duration, infer_ending (document) };

  sp_document_builder_add_run (self, whole);

  /* The heap's peak was already found, and for the whole document. */
  if (whole.ending == SP_RUN_ENDING_EXIT &&
      sp_document_lookup_metadata (document, "target") != NULL &&
      sp_document_lookup_metric (document, "peak", NULL) == NULL)
    split_between_commands (self);
}

void
sp_document_builder_settle_runs (SpDocumentBuilder *self)
{
  SpDocument *document = self->document;

  if (self->runs->len == 0)
    infer_runs (self);

  g_array_sort (self->runs, sp_run_frame_compare);
  for (guint i = 0; i < self->runs->len; i++)
    {
      SpRunFrame frame = g_array_index (self->runs, SpRunFrame, i);
      SpDocumentRun run;

      sp_run_frame_clip (&frame, document->clock_start, G_MAXINT64);
      run = (SpDocumentRun){ MIN (frame.start - document->clock_start, document->duration),
                             frame.duration, frame.ending };
      g_array_append_val (document->runs, run);
    }
}

/**
 * sp_document_get_n_runs:
 * @self: a document
 *
 * Returns: how many runs it holds, which is at least 1
 */
guint
sp_document_get_n_runs (SpDocument *self)
{
  g_return_val_if_fail (SP_IS_DOCUMENT (self), 0);

  return self->runs->len;
}

/**
 * sp_document_get_run:
 * @self: a document
 * @id: below sp_document_get_n_runs(). Runs are in order of time
 *
 * Returns: (transfer none): the run
 */
const SpDocumentRun *
sp_document_get_run (SpDocument *self, guint id)
{
  g_return_val_if_fail (SP_IS_DOCUMENT (self), NULL);
  g_return_val_if_fail (id < self->runs->len, NULL);

  return &g_array_index (self->runs, SpDocumentRun, id);
}

/**
 * sp_document_find_run:
 * @self: a document
 * @time: a time in it
 *
 * Returns: the id of the run that a row with @time belongs to
 */
guint
sp_document_find_run (SpDocument *self, gint64 time)
{
  guint low = 0, high;

  g_return_val_if_fail (SP_IS_DOCUMENT (self), 0);

  for (high = self->runs->len; high - low > 1;)
    {
      guint middle = low + (high - low) / 2;

      *(g_array_index (self->runs, SpDocumentRun, middle).start <= time ? &low : &high) = middle;
    }

  return low;
}
