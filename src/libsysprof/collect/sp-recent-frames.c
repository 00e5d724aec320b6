/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "collect/sp-recent-frames-private.h"

#include <sp-capture-private.h>
#include <unistd.h>

#include "blocks/sp-metadata-ids-private.h"
#include "blocks/sp-names-framing-private.h"
#include "symbols/stored/sp-symbols-bundle-private.h"

#define SEGMENT_NS (100 * 1000 * 1000)
#define SEGMENT_SIZE (1024 * 1024)
#define MAX_EVENT_BYTES (256 * 1024 * 1024)

/* Event frames that arrived close together, and are dropped together. None of them has a time after
 * @last_arrival.
 */
typedef struct
{
  gint64 first_arrival;
  gint64 last_arrival;
  GByteArray *frames;
} Segment;

/* A frame that describes a process: a fork, exec, exit, command line, mapping or thread name. */
typedef struct
{
  gint32 pid;
  gint64 gone_at; /* when the thread that it names was seen to have ended, or 0 */
  SpCaptureFrame frame;
} ProcessRecord;

struct _SpRecentFrames
{
  GByteArray
      *permanent;     /* names, tokens and the like, which grow only with the code that has run */
  GPtrArray *records; /* in order of arrival */
  GQueue segments;
  gsize event_bytes;
  gboolean is_inside_file;
  gboolean is_local;
  gint64 complete_from;
};

static void
segment_free (gpointer data)
{
  g_byte_array_unref (((Segment *) data)->frames);
  g_free (data);
}

SpRecentFrames *
sp_recent_frames_new (gboolean is_local)
{
  SpRecentFrames *self = g_new0 (SpRecentFrames, 1);

  self->is_local = is_local;
  self->permanent = g_byte_array_new ();
  self->records = g_ptr_array_new_with_free_func (g_free);
  return self;
}

void
sp_recent_frames_free (SpRecentFrames *self)
{
  g_byte_array_unref (self->permanent);
  g_ptr_array_unref (self->records);
  g_queue_clear_full (&self->segments, segment_free);
  g_free (self);
}

static gboolean
is_metadata (const SpCaptureFrame *frame, const char *id)
{
  return frame->type == SP_CAPTURE_FRAME_METADATA &&
         g_str_equal (((const SpCaptureMetadata *) frame)->id, id);
}

static gboolean
describes_process (const SpCaptureFrame *frame)
{
  return (frame->type >= SP_CAPTURE_FRAME_MAP && frame->type <= SP_CAPTURE_FRAME_EXIT) ||
         is_metadata (frame, SP_EXEC_ID) || is_metadata (frame, SP_THREAD_ID);
}

static gboolean
is_permanent (const SpCaptureFrame *frame)
{
  return frame->type == SP_CAPTURE_FRAME_JITMAP || frame->type == SP_CAPTURE_FRAME_COUNTER_DEFINE ||
         is_metadata (frame, SP_RECORDING_ID) ||
         (frame->type == SP_CAPTURE_FRAME_LOG &&
          g_strv_contains ((const char *[]){ SP_NOTICE_DOMAIN, SP_PAUSE_DOMAIN, NULL },
                           ((const SpCaptureLog *) frame)->domain)) ||
         (frame->type == SP_CAPTURE_FRAME_FILE_CHUNK &&
          sp_capture_parse_block_path (((const SpCaptureFileChunk *) frame)->path,
                                       SP_NAMES_BLOCK_KIND) != 0);
}

static void
add_event (SpRecentFrames *self, gint64 now, const SpCaptureFrame *frame)
{
  Segment *segment = g_queue_peek_tail (&self->segments);

  if (segment == NULL || (!self->is_inside_file && (now - segment->first_arrival > SEGMENT_NS ||
                                                    segment->frames->len > SEGMENT_SIZE)))
    {
      segment = g_new (Segment, 1);
      *segment = (Segment){ now, now, g_byte_array_new () };
      g_queue_push_tail (&self->segments, segment);
    }

  g_byte_array_append (segment->frames, (const guint8 *) frame, frame->size);
  segment->last_arrival = now;
  self->event_bytes += frame->size;
  self->is_inside_file =
      frame->type == SP_CAPTURE_FRAME_FILE_CHUNK && !((const SpCaptureFileChunk *) frame)->is_last;

  while (self->event_bytes > MAX_EVENT_BYTES && self->segments.length > 1)
    {
      segment = g_queue_pop_head (&self->segments);
      self->complete_from = segment->last_arrival;
      self->event_bytes -= segment->frames->len;
      segment_free (segment);
    }
}

void
sp_recent_frames_add (SpRecentFrames *self, gint64 now, const SpCaptureFrame *frame)
{
  /* The totals and GNOME Sysprof's symbols describe the whole recording, not its recent part. */
  if (is_metadata (frame, SP_TOTALS_ID) ||
      (frame->type == SP_CAPTURE_FRAME_FILE_CHUNK &&
       g_str_has_prefix (((const SpCaptureFileChunk *) frame)->path, SP_SYMBOLS_BUNDLE_PATH)))
    return;

  if (is_permanent (frame))
    g_byte_array_append (self->permanent, (const guint8 *) frame, frame->size);
  else if (!describes_process (frame))
    add_event (self, now, frame);
  else
    {
      ProcessRecord *record = g_malloc0 (G_STRUCT_OFFSET (ProcessRecord, frame) + frame->size);

      record->pid = frame->type == SP_CAPTURE_FRAME_FORK
                        ? ((const SpCaptureFork *) frame)->child_pid
                        : frame->pid;
      memcpy ((guint8 *) record + G_STRUCT_OFFSET (ProcessRecord, frame), frame, frame->size);
      g_ptr_array_add (self->records, record);
    }
}

/* Whether a @record from before @horizon still describes its process at @horizon. Records are
 * visited newest first. @replaced holds the processes, mappings and thread names that newer records
 * have replaced, and this adds what @record replaces.
 */
static gboolean
is_still_current (ProcessRecord *record, GHashTable *replaced, gint64 now, gint64 horizon)
{
  const SpCaptureFrame *frame = &record->frame;
  const SpCaptureMap *map = (const SpCaptureMap *) frame;
  char key[64];

  g_snprintf (key, sizeof key, "%d", record->pid);
  if (g_hash_table_contains (replaced, key))
    return FALSE;

  /* Records of the pid from before a fork, exec or exit are obsolete. A child does not need its
   * parent's records, because once sampled it has its mappings under its own pid.
   */
  if (frame->type == SP_CAPTURE_FRAME_EXIT || frame->type == SP_CAPTURE_FRAME_FORK ||
      is_metadata (frame, SP_EXEC_ID))
    return g_hash_table_add (replaced, g_strdup (key)) && frame->type != SP_CAPTURE_FRAME_EXIT;

  if (frame->type == SP_CAPTURE_FRAME_PROCESS)
    return TRUE;

  if (frame->type == SP_CAPTURE_FRAME_MAP)
    g_snprintf (key, sizeof key, "%d %" G_GINT64_MODIFIER "x %" G_GINT64_MODIFIER "x", record->pid,
                map->start, map->end);
  else
    {
      /* Ask /proc whether the named thread has ended. @now is 0 if it is not this machine's. */
      g_snprintf (key, sizeof key, "/proc/%d/task/%d", record->pid,
                  (int) g_ascii_strtoll (((const SpCaptureMetadata *) frame)->value, NULL, 10));
      if (now != 0 && record->gone_at == 0 && access (key, F_OK) != 0)
        record->gone_at = now;
    }

  return g_hash_table_add (replaced, g_strdup (key)) &&
         (record->gone_at == 0 || record->gone_at >= horizon);
}

gint64
sp_recent_frames_forget (SpRecentFrames *self, gint64 now, gint64 horizon)
{
  g_autoptr (GHashTable) replaced = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  guint n_kept = 0;
  Segment *segment;

  while (self->segments.length > 1 &&
         (segment = g_queue_peek_head (&self->segments))->last_arrival < horizon)
    {
      self->event_bytes -= segment->frames->len;
      segment_free (g_queue_pop_head (&self->segments));
    }

  for (guint i = self->records->len; i-- > 0;)
    if (((ProcessRecord *) self->records->pdata[i])->frame.time < horizon &&
        !is_still_current (self->records->pdata[i], replaced, self->is_local ? now : 0, horizon))
      g_clear_pointer (&self->records->pdata[i], g_free);

  for (guint i = 0; i < self->records->len; i++)
    if (self->records->pdata[i] != NULL)
      {
        gpointer record = g_steal_pointer (&self->records->pdata[i]);

        self->records->pdata[n_kept++] = record;
      }
  g_ptr_array_set_size (self->records, (int) n_kept);

  return self->complete_from = MAX (self->complete_from, horizon);
}

static void
write_frames (const GByteArray *frames, SpCaptureWriter *writer)
{
  for (guint at = 0; at < frames->len; at += ((const SpCaptureFrame *) (frames->data + at))->size)
    sp_capture_writer_add_frame (writer, (const SpCaptureFrame *) (frames->data + at));
}

void
sp_recent_frames_write (SpRecentFrames *self, SpCaptureWriter *writer)
{
  write_frames (self->permanent, writer);
  for (guint i = 0; i < self->records->len; i++)
    sp_capture_writer_add_frame (writer, &((ProcessRecord *) self->records->pdata[i])->frame);
  for (GList *link = self->segments.head; link != NULL; link = link->next)
    write_frames (((Segment *) link->data)->frames, writer);
}
