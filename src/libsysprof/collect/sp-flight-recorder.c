/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "collect/sp-flight-recorder.h"

#include <errno.h>
#include <sys/socket.h>

#include "base/sp-regular-file-private.h"
#include "collect/sp-recent-frames-private.h"
#include "document/sp-document-load.h"
#include "formats/sp-export.h"
#include "formats/syscap/sp-syscap-private.h"
#include "record/sp-frame-pipe-private.h"

/**
 * SpFlightRecorder:
 *
 * Keeps only the recent past of a recording, in at most 256 MiB of memory plus what the symbol
 * names take. Give its writer to a profiler, and save whenever something of interest has happened.
 */

#define SECOND G_GINT64_CONSTANT (1000000000)
/* How far in the past the end time of a save may be. */
#define SLACK_NS (5 * SECOND)

struct _SpFlightRecorder
{
  GObject parent_instance;

  gint64 duration;
  SpCaptureWriter *writer;
  int socket;
  GThread *thread;

  GMutex lock;
  GCond caught_up;
  SpRecentFrames *frames;
  guint64 n_bytes;
  gint64 start_time;
  gint64 forgot_at;
};

G_DEFINE_FINAL_TYPE (SpFlightRecorder, sp_flight_recorder, G_TYPE_OBJECT)

static void
sp_flight_recorder_finalize (GObject *object)
{
  SpFlightRecorder *self = SP_FLIGHT_RECORDER (object);

  /* Others may still hold the writer. Its writes fail from now on. */
  if (self->socket >= 0)
    shutdown (self->socket, SHUT_RDWR);

  g_clear_pointer (&self->thread, g_thread_join);
  g_clear_pointer (&self->writer, sp_capture_writer_unref);
  sp_clear_fd (&self->socket);
  sp_recent_frames_free (self->frames);
  g_mutex_clear (&self->lock);
  g_cond_clear (&self->caught_up);

  G_OBJECT_CLASS (sp_flight_recorder_parent_class)->finalize (object);
}

static void
sp_flight_recorder_class_init (SpFlightRecorderClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = sp_flight_recorder_finalize;
}

static void
sp_flight_recorder_init (SpFlightRecorder *self)
{
  self->socket = -1;
  self->frames = sp_recent_frames_new (TRUE);
  self->n_bytes = SP_CAPTURE_HEADER_SIZE;
  self->start_time = self->forgot_at = sp_capture_current_time ();
  g_mutex_init (&self->lock);
  g_cond_init (&self->caught_up);
}

static void
take_frame (SpCaptureFrame *frame, gpointer user_data)
{
  SpFlightRecorder *self = user_data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  gint64 now = sp_capture_current_time ();

  sp_recent_frames_add (self->frames, now, frame);
  self->n_bytes += frame->size;
  g_cond_broadcast (&self->caught_up);

  if (now - self->forgot_at >= SECOND)
    {
      sp_recent_frames_forget (self->frames, now, now - self->duration - SLACK_NS);
      self->forgot_at = now;
    }
}

static gpointer
reader_thread (gpointer data)
{
  SpFlightRecorder *self = data;

  sp_frame_pipe_read (self->socket, take_frame, self);
  shutdown (self->socket, SHUT_RDWR);

  g_mutex_lock (&self->lock);
  self->n_bytes = G_MAXUINT64;
  g_cond_broadcast (&self->caught_up);
  g_mutex_unlock (&self->lock);
  return NULL;
}

/**
 * sp_flight_recorder_new:
 * @seconds: how much of the past to keep
 * @error: set if descriptors or threads have run out
 *
 * Returns: (transfer full): the recorder, or %NULL
 */
SpFlightRecorder *
sp_flight_recorder_new (double seconds, GError **error)
{
  g_autoptr (SpFlightRecorder) self = NULL;
  int sockets[2];

  g_return_val_if_fail (seconds > 0 && seconds <= G_MAXINT, NULL);

  self = g_object_new (SP_TYPE_FLIGHT_RECORDER, NULL);
  self->duration = (gint64) (seconds * 1e9);
  if (socketpair (AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) == 0)
    {
      sp_autofd int theirs = sockets[1];

      self->socket = sockets[0];
      self->writer = sp_capture_writer_new_from_fd (theirs);
    }

  if (self->writer == NULL)
    sp_set_errno_error (error, errno, "cannot start the flight recorder");
  else
    self->thread = g_thread_try_new ("sp-flight", reader_thread, self, error);

  return self->thread != NULL ? g_steal_pointer (&self) : NULL;
}

/**
 * sp_flight_recorder_get_writer:
 * @self: a flight recorder
 *
 * Returns: (transfer none): the writer for [method@Profiler.set_writer]. It cannot be read back
 */
SpCaptureWriter *
sp_flight_recorder_get_writer (SpFlightRecorder *self)
{
  g_return_val_if_fail (SP_IS_FLIGHT_RECORDER (self), NULL);

  return self->writer;
}

/* Returns the time from which @copy has no frames missing. */
static gint64
copy_frames (SpFlightRecorder *self, SpCaptureWriter *copy)
{
  guint64 size = sp_capture_writer_get_size (self->writer);
  gboolean is_sent = sp_capture_writer_flush (self->writer);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  while (is_sent && self->n_bytes < size)
    g_cond_wait (&self->caught_up, &self->lock);

  sp_recent_frames_write (self->frames, copy);
  return sp_recent_frames_forget (self->frames, sp_capture_current_time (), self->start_time);
}

/**
 * sp_flight_recorder_save:
 * @self: a flight recorder
 * @end_time: where the capture is to end, by sp_capture_current_time(); up to five seconds ago.
 *   Samples take a fraction of a second to get here
 * @stream: receives an ordinary capture, and is left open
 * @cancellable: (nullable): a cancellable
 * @error: why it is not all written
 *
 * Writes out the recent past. The recording goes on meanwhile. Any thread may call this.
 *
 * Returns: whether it was written
 */
gboolean
sp_flight_recorder_save (SpFlightRecorder *self,
                         gint64 end_time,
                         GOutputStream *stream,
                         GCancellable *cancellable,
                         GError **error)
{
  g_autoptr (SpSymbolOptions) options = sp_symbol_options_new ();
  g_autoptr (SpQuery) query = sp_query_new ();
  g_autoptr (SpCaptureWriter) copy = NULL;
  g_autoptr (SpDocument) document = NULL;
  g_autoptr (GDateTime) now = g_date_time_new_now_utc ();
  g_autoptr (GDateTime) start = NULL;
  g_autofree char *date = NULL;
  gint64 from, wanted, clock;

  g_return_val_if_fail (SP_IS_FLIGHT_RECORDER (self), FALSE);
  g_return_val_if_fail (G_IS_OUTPUT_STREAM (stream), FALSE);

  if ((copy = sp_scratch_capture_new (error)) == NULL)
    return FALSE;

  start = g_date_time_add (now, (self->start_time - sp_capture_current_time ()) / 1000);
  date = g_date_time_format_iso8601 (start);
  wanted = MAX (end_time - self->duration, self->start_time);
  from = MAX (copy_frames (self, copy), wanted);
  if (from > wanted)
    sp_capture_writer_add_log (
        copy, from, -1, -1, G_LOG_LEVEL_MESSAGE, SP_NOTICE_DOMAIN,
        "The flight recorder's memory held less than the time that was asked for");

  sp_capture_writer_add_metadata (copy, end_time, -1, -1, SP_TOTALS_ID, "");
  sp_capture_writer_set_time_range (copy, self->start_time, end_time);
  sp_capture_writer_set_wall_clock (copy, date);

  /* Go through a document: loading resolves the names that have not been written yet, and the
   * export cuts to the exact time range.
   */
  sp_symbol_options_set_debuginfod (options, FALSE);
  if ((document = sp_document_new_from_writer (copy, options, cancellable, NULL, NULL, error)) ==
      NULL)
    return FALSE;

  clock = sp_document_get_clock_start (document);
  sp_query_set_time_range (query, from - clock, MAX (end_time, from) - clock);
  return sp_document_export (document, query, SP_EXPORT_FORMAT_SYSCAP, stream, cancellable, error);
}
