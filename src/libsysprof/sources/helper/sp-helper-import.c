/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "sources/helper/sp-helper-import-private.h"

#include "base/sp-id-map-private.h"
#include "base/sp-regular-file-private.h"
#include "blocks/sp-metadata-ids-private.h"
#include "record/sp-frame-pipe-private.h"
#include "record/sp-timer-private.h"

struct _SpHelperImport
{
  SpRecording *recording;
  int fd;
  GSource *done;
  GThread *thread;
  SpIdMap tokens; /* the helper's jitmap token → ours, without SP_CAPTURE_JITMAP_BASE */
};

/* Returns TRUE if the frame must not be copied, because the recording writes its own version of it.
 */
static gboolean
take_metadata (SpHelperImport *self, SpCaptureMetadata *metadata)
{
  char *value = metadata->value, *end;

  if (g_str_equal (metadata->id, SP_EXEC_ID))
    sp_recording_set_running (self->recording, metadata->frame.pid, TRUE);

  if (g_str_equal (metadata->id, SP_RECORDING_ID))
    {
      /* The lines from here on describe the targets. The recording writes those itself. */
      if ((end = strstr (value, "\ntarget=")) != NULL)
        end[1] = 0;
      sp_recording_describe (self->recording, value);
    }
  else if (g_str_equal (metadata->id, SP_TOTALS_ID))
    sp_recording_add_totals (self->recording, "%s", value);
  else if (g_str_equal (metadata->id, SP_LOST_ID))
    {
      guint64 count = g_ascii_strtoull (value, &end, 10);

      sp_recording_add_lost (self->recording, metadata->frame.cpu, metadata->frame.time,
                             metadata->frame.time + g_ascii_strtoll (end, NULL, 10), count);
    }
  else
    return g_str_equal (metadata->id, SP_RUN_ID);

  return TRUE;
}

static void
take_tokens (SpHelperImport *self, const SpCaptureJitmap *jitmap)
{
  SpCaptureWriter *writer = sp_recording_get_writer (self->recording);
  SpCaptureJitmapIter iter = { 0 };
  const char *name;
  guint64 token;

  while ((name = sp_capture_jitmap_next (jitmap, &iter, &token)) != NULL)
    sp_id_map_insert (&self->tokens, token,
                      sp_capture_writer_add_jitmap (writer, name) & G_MAXINT32);
}

static void
take_frame (SpCaptureFrame *frame, gpointer user_data)
{
  SpHelperImport *self = user_data;
  SpCaptureSample *sample = (SpCaptureSample *) frame;

  switch (frame->type)
    {
    case SP_CAPTURE_FRAME_SAMPLE:
      for (guint i = 0; i < sample->n_addresses; i++)
        if (SP_CAPTURE_IS_JITMAP (sample->addresses[i]))
          sample->addresses[i] =
              SP_CAPTURE_JITMAP_BASE | sp_id_map_lookup (&self->tokens, sample->addresses[i]);
      break;
    case SP_CAPTURE_FRAME_FORK:
      sp_recording_set_running (self->recording, ((SpCaptureFork *) frame)->child_pid, TRUE);
      break;
    case SP_CAPTURE_FRAME_EXIT:
      sp_recording_set_running (self->recording, frame->pid, FALSE);
      break;
    case SP_CAPTURE_FRAME_JITMAP:
      take_tokens (self, (SpCaptureJitmap *) frame);
      return;
    case SP_CAPTURE_FRAME_METADATA:
      if (take_metadata (self, (SpCaptureMetadata *) frame))
        return;
      break;
    case SP_CAPTURE_FRAME_LOG:
      sp_recording_add_notice (self->recording, "%s", ((SpCaptureLog *) frame)->message);
      return;
    /* The helper's only counter is that of lost samples, which sp_recording_add_lost() writes for
     * us.
     */
    case SP_CAPTURE_FRAME_COUNTER_DEFINE:
    case SP_CAPTURE_FRAME_COUNTER_SET:
      return;
    default:
      break;
    }

  sp_capture_writer_add_frame (sp_recording_get_writer (self->recording), frame);
}

static gpointer
import_thread (gpointer data)
{
  SpHelperImport *self = data;

  sp_frame_pipe_read (self->fd, take_frame, self);
  sp_clear_fd (&self->fd);
  sp_wakeup_trigger (self->done);
  return NULL;
}

SpHelperImport *
sp_helper_import_new (SpRecording *recording, int fd, GSource *done)
{
  SpHelperImport *self = g_new (SpHelperImport, 1);

  *self = (SpHelperImport){ sp_recording_ref (recording), fd, done };
  self->thread = g_thread_new ("sp-helper-import", import_thread, self);
  return self;
}

void
sp_helper_import_free (SpHelperImport *self)
{
  g_thread_join (self->thread);
  sp_timer_clear (&self->done);
  sp_id_map_clear (&self->tokens);
  sp_recording_unref (self->recording);
  g_free (self);
}
