/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "collect/sp-capture-follower.h"

#include <errno.h>

#include "base/sp-capture-boxed.h"
#include "base/sp-regular-file-private.h"
#include "blocks/sp-metadata-ids-private.h"
#include "collect/sp-recent-frames-private.h"
#include "document/sp-document-load.h"
#include "document/sp-document-private.h"
#include "formats/syscap/sp-syscap-private.h"

/**
 * SpCaptureFollower:
 *
 * Shows the last seconds of a capture that is still being written. It reads each frame once, so a
 * look costs the same however long the recording has run.
 */

/* How many frames are read between looks at what can be dropped. */
#define BATCH_SIZE 100000

struct _SpCaptureFollower
{
  GObject parent_instance;

  SpCaptureWriter *writer;
  gint64 duration;

  GMutex lock;
  SpRecentFrames *frames;
  guint64 offset; /* 0 before the first look */
  gint64 latest;  /* of all frames; the capture's clock may be another machine's */
};

G_DEFINE_FINAL_TYPE (SpCaptureFollower, sp_capture_follower, G_TYPE_OBJECT)

static void
sp_capture_follower_finalize (GObject *object)
{
  SpCaptureFollower *self = SP_CAPTURE_FOLLOWER (object);

  sp_capture_writer_unref (self->writer);
  sp_recent_frames_free (self->frames);
  g_mutex_clear (&self->lock);

  G_OBJECT_CLASS (sp_capture_follower_parent_class)->finalize (object);
}

static void
sp_capture_follower_class_init (SpCaptureFollowerClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = sp_capture_follower_finalize;
}

static void
sp_capture_follower_init (SpCaptureFollower *self)
{
  self->frames = sp_recent_frames_new (FALSE);
  g_mutex_init (&self->lock);
}

/**
 * sp_capture_follower_new:
 * @writer: that of a recording, to a file or to memory
 * @seconds: how much of the past to show
 *
 * Returns: (transfer full): the follower
 */
SpCaptureFollower *
sp_capture_follower_new (SpCaptureWriter *writer, double seconds)
{
  SpCaptureFollower *self;

  g_return_val_if_fail (writer != NULL, NULL);
  g_return_val_if_fail (seconds > 0 && seconds <= G_MAXINT, NULL);

  self = g_object_new (SP_TYPE_CAPTURE_FOLLOWER, NULL);
  self->writer = sp_capture_writer_ref (writer);
  self->duration = (gint64) (seconds * 1e9);
  return self;
}

/* Returns the time from which no frame is missing. */
static gint64
catch_up (SpCaptureFollower *self, SpCaptureReader *reader)
{
  const SpCaptureFrame *frame;

  if (self->offset != 0)
    sp_capture_reader_seek (reader, self->offset);

  for (gsize i = 1; (frame = sp_capture_reader_next (reader)) != NULL; i++)
    {
      self->latest = MAX (self->latest, sp_clamp_time (frame->time));
      self->offset = sp_capture_reader_tell (reader);
      sp_recent_frames_add (self->frames, self->latest, frame);
      if (i % BATCH_SIZE == 0)
        sp_recent_frames_forget (self->frames, self->latest, self->latest - self->duration);
    }

  return sp_recent_frames_forget (self->frames, self->latest, self->latest - self->duration);
}

/**
 * sp_capture_follower_load:
 * @self: a follower
 * @options: (nullable): where to look for names
 * @cancellable: (nullable): a cancellable
 * @error: why there is no document
 *
 * Loads the last seconds of what has been written. It blocks, and any thread may call it.
 *
 * Returns: (transfer full) (nullable): the document
 */
SpDocument *
sp_capture_follower_load (SpCaptureFollower *self,
                          SpSymbolOptions *options,
                          GCancellable *cancellable,
                          GError **error)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  g_autoptr (SpCaptureReader) reader = sp_capture_writer_create_reader (self->writer);
  g_autoptr (SpCaptureWriter) copy = NULL;
  gint64 from;

  if (reader == NULL)
    {
      sp_set_errno_error (error, errno, "cannot read the capture back");
      return NULL;
    }

  if ((copy = sp_scratch_capture_new (error)) == NULL)
    return NULL;

  from = catch_up (self, reader);
  from = MAX (from, sp_capture_reader_get_start_time (reader));
  sp_recent_frames_write (self->frames, copy);
  sp_capture_writer_add_metadata (copy, self->latest, -1, -1, SP_TOTALS_ID, "");
  sp_capture_writer_set_time_range (copy, from, MAX (self->latest, from));
  return sp_document_new_from_writer (copy, options, cancellable, NULL, NULL, error);
}
