/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "blocks/sp-run-frame-private.h"

#include "blocks/sp-block-iter-private.h"
#include "blocks/sp-metadata-ids-private.h"

static const char *const endings[] = {
  [SP_RUN_ENDING_UNKNOWN] = "unknown",
  [SP_RUN_ENDING_EXIT] = "exit",
  [SP_RUN_ENDING_CUT] = "cut",
};

void
sp_run_frame_write (SpRunFrame run, SpCaptureWriter *writer)
{
  g_autofree char *value =
      g_strdup_printf ("%" G_GINT64_FORMAT " %s", run.duration, endings[run.ending]);

  sp_capture_writer_add_metadata (writer, run.start, -1, -1, SP_RUN_ID, value);
}

gboolean
sp_run_frame_parse (const SpCaptureFrame *frame, SpRunFrame *run)
{
  const SpCaptureMetadata *metadata = (const SpCaptureMetadata *) frame;
  gint64 duration;
  char *rest;

  if (frame->type != SP_CAPTURE_FRAME_METADATA || !g_str_equal (metadata->id, SP_RUN_ID))
    return FALSE;

  duration = g_ascii_strtoll (metadata->value, &rest, 10);
  *run = (SpRunFrame){ CLAMP (frame->time, -SP_BLOCK_MAX_TIME, SP_BLOCK_MAX_TIME),
                       CLAMP (duration, 0, SP_BLOCK_MAX_TIME) };
  for (guint i = 0; i < G_N_ELEMENTS (endings); i++)
    if (*rest == ' ' && g_str_equal (rest + 1, endings[i]))
      run->ending = i;

  return TRUE;
}

void
sp_run_frame_clip (SpRunFrame *run, gint64 from, gint64 to)
{
  gint64 start = MAX (run->start, CLAMP (from, -SP_BLOCK_MAX_TIME, SP_BLOCK_MAX_TIME));
  gint64 end = MAX (start, MIN (run->start + run->duration, to));

  if (end - start < run->duration)
    run->ending = SP_RUN_ENDING_CUT;
  run->start = start;
  run->duration = end - start;
}

int
sp_run_frame_compare (gconstpointer a, gconstpointer b)
{
  const SpRunFrame *left = a, *right = b;

  return (left->start > right->start) - (left->start < right->start);
}

SpRunEnding
sp_run_ending_from_target (const char *target, gboolean has_cpu_time)
{
  if (target == NULL)
    return SP_RUN_ENDING_UNKNOWN;
  if (!g_str_equal (target, "command"))
    return SP_RUN_ENDING_CUT;

  /* The CPU time is missing if the recorder was killed, or kept only the recent past. */
  return has_cpu_time ? SP_RUN_ENDING_EXIT : SP_RUN_ENDING_UNKNOWN;
}
