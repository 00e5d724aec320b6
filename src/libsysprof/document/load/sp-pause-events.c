/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "document/load/sp-pause-events-private.h"

#include "document/sp-document-private.h"
#include "document/sp-pauses-private.h"

static int
compare_times (gconstpointer a, gconstpointer b)
{
  const SpPauseEvent *left = a, *right = b;

  return (left->time > right->time) - (left->time < right->time);
}

void
sp_pause_events_replay (GArray *events, gint64 end_time, SpDocumentBuilder *builder)
{
  SpPauseEvent last = { G_MAXINT64, SP_PAUSER_USER | SP_PAUSER_PROGRAM };
  gint64 since = 0;
  guint pausers = 0;

  g_array_append_val (events, last);
  g_array_sort (events, compare_times);

  for (guint i = 0; i < events->len; i++)
    {
      const SpPauseEvent *event = &g_array_index (events, SpPauseEvent, i);
      gint64 time = sp_clamp_time (event->time < G_MAXINT64 ? event->time : end_time);
      gboolean was_paused = pausers != 0;

      pausers = event->pauses ? pausers | event->pausers : pausers & ~event->pausers;
      if (!was_paused)
        since = time;
      else if (pausers == 0 && time > since)
        sp_document_builder_add_mark (builder, since, time - since, -1, -1, SP_PAUSE_GROUP,
                                      SP_PAUSE_NAME, "");
    }

  sp_document_builder_settle_pauses (builder);
}
