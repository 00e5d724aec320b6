/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "document/waits/sp-wait-graph-private.h"

static guint32
add_track (SpWaitGraph *self, const SpDocumentThread *thread, const SpDocumentProcess *process)
{
  SpTrack track = {
    .born = G_MAXINT64,
    .ended = G_MININT64,
    .family = self->family_of[thread->process],
    .namesake = sp_id_map_lookup (&self->tids, thread->tid),
    .is_main = thread->tid == process->pid,
  };

  sp_id_map_insert (&self->tids, thread->tid, self->tracks->len);
  g_array_append_val (self->tracks, track);
  return self->tracks->len - 1;
}

static void
group_threads (SpWaitGraph *self, const SpWaitFacts *facts)
{
  SpDocument *document = self->document;
  g_auto (SpIdMap) owners = { 0 };

  for (guint i = 0; i < document->processes->len; i++)
    {
      const SpDocumentProcess *process = sp_document_get_process (document, i);

      self->family_of[i] =
          process->parent != SP_NO_ID &&
                  sp_document_get_process (document, process->parent)->pid == process->pid
              ? self->family_of[process->parent]
              : i;
    }

  for (guint i = 0; i < document->threads->len; i++)
    {
      const SpDocumentThread *thread = sp_document_get_thread (document, i);
      const SpDocumentProcess *process = sp_document_get_process (document, thread->process);
      guint64 key = thread->tid == process->pid
                        ? (guint64) 1 << 32 | self->family_of[thread->process]
                        : thread->whole;
      SpTrack *track;

      self->track_of[i] = SP_NO_ID;
      if (thread->tid <= 0 || sp_id_map_lookup (&facts->pids, process->pid) == SP_ID_NONE)
        continue;

      if ((self->track_of[i] = sp_id_map_lookup (&owners, key)) == SP_ID_NONE)
        sp_id_map_insert (&owners, key, self->track_of[i] = add_track (self, thread, process));

      track = sp_wait_graph_track_at (self, self->track_of[i]);
      if (thread->n_names == 1)
        track->thread = i;
    }
}

/* A main thread lives as long as its process. Of the others, only their rows are known. */
static void
set_lives (SpWaitGraph *self)
{
  SpDocument *document = self->document;
  g_autofree gint64 *ends = g_new0 (gint64, document->processes->len);

  for (guint i = 0; i < document->processes->len; i++)
    ends[self->family_of[i]] =
        MAX (ends[self->family_of[i]], sp_document_get_process (document, i)->end);

  for (guint i = 0; i < self->tracks->len; i++)
    {
      SpTrack *track = sp_wait_graph_track_at (self, i);

      if (track->is_main)
        {
          track->born = sp_document_get_process (document, track->family)->start;
          track->ended = ends[track->family];
        }

      if (track->n_steps > 0)
        {
          guint32 last = track->steps[track->n_steps - 1].row;

          track->born = MIN (track->born, self->wall.times[track->steps[0].row]);
          track->ended = MAX (track->ended, sp_rows_get_end (&self->wall, last));
          track->thread = self->wall.threads[last];
        }
      else if (!track->is_main)
        track->born = track->ended = 0;
    }
}

gboolean
sp_wait_graph_make_tracks (SpWaitGraph *self, const SpWaitFacts *facts)
{
  g_autofree guint32 *cursors = NULL;
  SpStep *steps;

  self->track_of = g_new (guint32, self->document->threads->len);
  self->family_of = g_new (guint32, self->document->processes->len);
  group_threads (self, facts);

  if ((self->steps = steps = g_try_new (SpStep, self->wall.n_rows + 1)) == NULL)
    return FALSE;

  cursors = g_new0 (guint32, self->tracks->len + 1);
  for (gsize row = 0; row < self->wall.n_rows; row++)
    if (self->track_of[self->wall.threads[row]] != SP_NO_ID)
      cursors[self->track_of[self->wall.threads[row]]]++;

  for (guint i = 0; i < self->tracks->len; i++)
    {
      sp_wait_graph_track_at (self, i)->steps = steps;
      steps += cursors[i];
      cursors[i] = 0;
    }

  for (gsize row = 0; row < self->wall.n_rows; row++)
    if (self->track_of[self->wall.threads[row]] != SP_NO_ID)
      {
        SpTrack *track = sp_wait_graph_track_at (self, self->track_of[self->wall.threads[row]]);

        track->steps[track->n_steps++] = (SpStep){ row, SP_NO_ID };
      }

  /* Each wait is also a row of `wall`, with the same thread and time. */
  for (gsize wait = 0; wait < self->off_cpu.n_rows; wait++)
    {
      guint32 track = sp_wait_graph_track_of_wait (self, wait);
      SpStep *step =
          track != SP_NO_ID
              ? (SpStep *) sp_wait_graph_get_step (self, track, self->off_cpu.times[wait], cursors)
              : NULL;

      if (step != NULL && self->wall.times[step->row] == self->off_cpu.times[wait] &&
          sp_rows_get_end (&self->wall, step->row) == sp_rows_get_end (&self->off_cpu, wait))
        step->wait = wait;
    }

  set_lives (self);
  return TRUE;
}

guint32
sp_wait_graph_find_track (const SpWaitGraph *self, gint32 tid, gint64 time)
{
  /* An id comes again only after all the others, so a longer chain is a made-up capture. */
  const guint max_namesakes = 256;
  guint32 best = SP_NO_ID, id = sp_id_map_lookup (&self->tids, tid);
  gint64 best_distance = G_MAXINT64;

  for (guint n = 0; id != SP_NO_ID && n < max_namesakes; n++)
    {
      const SpTrack *track = sp_wait_graph_track_at (self, id);
      gint64 distance = MAX (track->born - time, time - track->ended);

      if (distance < best_distance)
        {
          best = id;
          best_distance = distance;
        }
      id = track->namesake;
    }

  return best;
}

const SpStep *
sp_wait_graph_find_step (const SpWaitGraph *self, guint32 track, gint64 time, guint32 *hints)
{
  const SpStep *steps = sp_wait_graph_track_at (self, track)->steps;
  const gint64 *times = self->wall.times;
  gsize n_steps = sp_wait_graph_track_at (self, track)->n_steps;
  gsize low = hints != NULL ? hints[track] : 0, high = low;

  /* The number of the steps that have begun lies between @low and @high. */
  for (gsize stride = 1; low > 0 && times[steps[low - 1].row] > time; stride *= 2)
    {
      high = low - 1;
      low -= MIN (stride, low);
    }
  for (gsize stride = 1; high < n_steps && times[steps[high].row] <= time; stride *= 2)
    {
      low = high + 1;
      high = MIN (high + stride, n_steps);
    }

  while (low < high)
    {
      gsize middle = low + (high - low) / 2;

      if (times[steps[middle].row] <= time)
        low = middle + 1;
      else
        high = middle;
    }

  if (hints != NULL)
    hints[track] = low;
  return low > 0 ? &steps[low - 1] : NULL;
}

const SpStep *
sp_wait_graph_get_step (const SpWaitGraph *self, guint32 track, gint64 time, guint32 *hints)
{
  const SpStep *step = sp_wait_graph_find_step (self, track, time, hints);

  return step != NULL && sp_rows_get_end (&self->wall, step->row) > time ? step : NULL;
}
