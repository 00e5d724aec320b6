/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <errno.h>
#include <sp-capture-writer-private.h>

#include "base/sp-capture-boxed.h"
#include "base/sp-id-map-private.h"
#include "base/sp-regular-file-private.h"
#include "blocks/sp-marks-block-private.h"
#include "sources/instrument/sp-stream-private.h"

/* What a thread of GNOME Sysprof's collector writes as it exits. */
#define FRAME_END_OF_RING 255

/* Copies a program's frames, giving their counters and jitmap tokens ids of this capture.
 *
 * Our collector makes random counter ids, which are unique across processes. GNOME Sysprof's
 * collector counts from 1 in each thread, so its ids are looked up first among this ring's
 * definitions, and then among those of the whole process. The key in the context's table is
 * pid << 32 | id, with a pid of 0 for our collector.
 */
typedef struct
{
  SpStream parent;

  gboolean foreign;
  SpIdMap counters;
  SpIdMap tokens;
  SpMarksEncoder marks; /* for a thread that makes marks faster than frames can be written */
} FrameStream;

static guint32
map_counter (FrameStream *self, const SpCaptureFrame *frame, guint32 id, gboolean defines)
{
  SpStreamContext *context = self->parent.context;
  guint64 key = (self->foreign ? (guint64) (guint32) frame->pid << 32 : 0) | id;
  guint32 mapped = self->foreign && !defines ? sp_id_map_lookup (&self->counters, id) : SP_ID_NONE;

  if (mapped != SP_ID_NONE)
    return mapped;

  /* With our collector, a counter's value may be read before its definition, if that is in another
   * thread's ring.
   */
  mapped = GPOINTER_TO_UINT (g_hash_table_lookup (context->counters, &key));
  if (self->foreign ? defines : mapped == 0)
    {
      mapped = sp_capture_writer_request_counters (sp_recording_get_writer (context->recording), 1);
      g_hash_table_insert (context->counters, g_memdup2 (&key, sizeof key),
                           GUINT_TO_POINTER (mapped));
      sp_id_map_insert (&self->counters, id, mapped);
    }

  return mapped;
}

static void
map_definitions (FrameStream *self, SpCaptureCounterDefine *define)
{
  for (guint i = 0; i < define->n_counters; i++)
    define->counters[i].id =
        map_counter (self, &define->frame,
                     self->foreign ? (guint32) define->counters[i].id : define->frame.tag, TRUE);
}

static void
map_values (FrameStream *self, SpCaptureCounterSet *set)
{
  for (guint i = 0; i < set->n_groups; i++)
    {
      SpCaptureCounterGroup kept = { 0 };
      guint n_kept = 0;

      for (guint slot = 0; slot < G_N_ELEMENTS (kept.ids); slot++)
        if (set->groups[i].ids[slot] != 0 &&
            (kept.ids[n_kept] = map_counter (self, &set->frame, set->groups[i].ids[slot], FALSE)) !=
                0)
          kept.values[n_kept++] = set->groups[i].values[slot];

      set->groups[i] = kept;
    }
}

static void
map_stack (FrameStream *self, const SpCaptureFrame *frame, guint64 *addresses, guint n_addresses)
{
  /* Translate the program's jitmap tokens. One that it never defined becomes invalid, so that it
   * cannot pick up the name of one of ours.
   */
  for (guint i = 0; i < n_addresses; i++)
    if (SP_CAPTURE_IS_JITMAP (addresses[i]))
      addresses[i] = SP_CAPTURE_JITMAP_BASE | sp_id_map_lookup (&self->tokens, addresses[i]);

  if (n_addresses > 0)
    sp_recording_name_stack (self->parent.context->recording, frame->time, frame->pid, addresses,
                             n_addresses);
}

/* @frame is valid. */
static void
copy_frame (FrameStream *self, SpCaptureFrame *frame)
{
  SpRecording *recording = self->parent.context->recording;
  SpCaptureWriter *writer = sp_recording_get_writer (recording);

  switch (frame->type)
    {
    case SP_CAPTURE_FRAME_MARK:
    case SP_CAPTURE_FRAME_LOG:
      break;

    case SP_CAPTURE_FRAME_COUNTER_DEFINE:
      map_definitions (self, (SpCaptureCounterDefine *) frame);
      break;

    case SP_CAPTURE_FRAME_COUNTER_SET:
      map_values (self, (SpCaptureCounterSet *) frame);
      break;

    case SP_CAPTURE_FRAME_SAMPLE:
      map_stack (self, frame, ((SpCaptureSample *) frame)->addresses,
                 ((SpCaptureSample *) frame)->n_addresses);
      break;

    case SP_CAPTURE_FRAME_ALLOCATION:
      map_stack (self, frame, ((SpCaptureAllocation *) frame)->addresses,
                 ((SpCaptureAllocation *) frame)->n_addresses);
      break;

    case SP_CAPTURE_FRAME_TRACE:
      map_stack (self, frame, ((SpCaptureTrace *) frame)->addresses,
                 ((SpCaptureTrace *) frame)->n_addresses);
      writer = sp_recording_get_trailer (recording);
      break;

    /* We get processes and mappings from the kernel, so the program's own frames about them are
     * dropped.
     */
    default:
      return;
    }

  frame->tag = 0;
  sp_capture_writer_add_frame (writer, frame);
}

static gsize
encode_marks (FrameStream *self, const guint8 *data, gsize size)
{
  const SpCaptureMark *mark;
  gsize offset = 0;

  for (; (mark = sp_capture_peek_mark (data + offset, size - offset)) != NULL;
       offset += mark->frame.size)
    {
      if (G_UNLIKELY (!sp_block_encoder_is_open (&self->marks.block)))
        sp_marks_encoder_begin (&self->marks, mark->frame.time);

      sp_marks_encoder_put (&self->marks, mark);
    }

  if (sp_block_encoder_is_full (&self->marks.block))
    sp_stream_write_block (&self->parent, &self->marks.block);
  return offset;
}

/* Takes the whole, valid marks at the start of @data, and returns their size. */
static gsize
take_marks (FrameStream *self, const guint8 *data, gsize size)
{
  SpStream *stream = &self->parent;

  if (stream->is_behind)
    return encode_marks (self, data, size);

  return sp_capture_writer_add_marks (sp_recording_get_writer (stream->context->recording), data,
                                      size, self->foreign ? 0 : stream->pid);
}

static gssize
frame_stream_consume (SpStream *stream, guint8 *data, gsize size)
{
  FrameStream *self = (FrameStream *) stream;
  gsize offset = 0;

  while (size - offset >= sizeof (SpCaptureFrame))
    {
      SpCaptureFrame *frame = (SpCaptureFrame *) (data + offset);
      gsize n_mark_bytes = frame->type != SP_CAPTURE_FRAME_MARK
                               ? 0
                               : take_marks (self, data + offset, size - offset);

      offset += n_mark_bytes;
      if (n_mark_bytes > 0)
        continue;

      stream->ended = self->foreign && frame->type == FRAME_END_OF_RING;
      if (frame->size < sizeof *frame || frame->size % 8 != 0 || stream->ended)
        return -1;
      if (frame->size > size - offset)
        break;
      if (!sp_capture_frame_is_valid (frame))
        return -1;

      /* A process in a container knows only its pid in that namespace, and not the one we see. */
      if (!self->foreign)
        frame->pid = stream->pid;

      copy_frame (self, frame);
      offset += frame->size;
    }

  return offset;
}

static void
frame_stream_flush (SpStream *stream)
{
  FrameStream *self = (FrameStream *) stream;

  sp_stream_write_block (stream, &self->marks.block);
  sp_block_encoder_clear (&self->marks.block);
  stream->is_behind = FALSE;
}

static void
frame_stream_free (SpStream *stream)
{
  FrameStream *self = (FrameStream *) stream;

  frame_stream_flush (stream);
  sp_id_map_clear (&self->counters);
  sp_id_map_clear (&self->tokens);
  g_free (self);
}

SpStream *
sp_frame_stream_new (SpStreamContext *context, gint32 pid, gboolean foreign)
{
  FrameStream *self = g_new0 (FrameStream, 1);

  self->parent =
      (SpStream){ frame_stream_consume, frame_stream_flush, frame_stream_free, context, pid };
  self->foreign = foreign;
  return &self->parent;
}

static void
add_tokens (FrameStream *self, const SpCaptureJitmap *jitmap)
{
  SpCaptureWriter *writer = sp_recording_get_writer (self->parent.context->recording);
  SpCaptureJitmapIter iter = { 0 };
  const char *name;
  guint64 token;

  while ((name = sp_capture_jitmap_next (jitmap, &iter, &token)) != NULL)
    sp_id_map_insert (&self->tokens, token, (guint32) sp_capture_writer_add_jitmap (writer, name));
}

gboolean
sp_frame_stream_import_file (SpRecording *recording, int fd, GError **error)
{
  g_autoptr (SpCaptureReader) reader = NULL;
  g_autofree SpCaptureFrame *copy = NULL;
  const SpCaptureFrame *frame;
  SpStreamContext context;
  const char *damage;
  struct stat info;
  SpStream *stream;
  guint64 offset;

  if (fstat (fd, &info) == 0 && info.st_size == 0)
    return TRUE;

  reader = sp_capture_reader_new_from_fd (fd);
  if (reader == NULL && (errno == EBADMSG || errno == ENODATA))
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, "it is not a capture");
  else if (reader == NULL)
    sp_set_errno_error (error, errno, "it cannot be read");
  if (reader == NULL)
    return FALSE;

  sp_stream_context_init (&context, recording);
  stream = sp_frame_stream_new (&context, -1, TRUE);
  copy = g_malloc (SP_CAPTURE_MAX_FRAME_SIZE);

  /* A name may come after the stacks that use it. */
  while ((frame = sp_capture_reader_next (reader)) != NULL)
    if (frame->type == SP_CAPTURE_FRAME_JITMAP)
      add_tokens ((FrameStream *) stream, (const SpCaptureJitmap *) frame);

  sp_capture_reader_reset (reader);
  while ((frame = sp_capture_reader_next (reader)) != NULL)
    copy_frame ((FrameStream *) stream, memcpy (copy, frame, frame->size));

  stream->free (stream);
  sp_stream_context_clear (&context);

  damage = sp_capture_reader_get_damage (reader, &offset);
  if (damage != NULL)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_PARTIAL_INPUT,
                 "it is damaged at byte %" G_GUINT64_FORMAT ": %s", offset, damage);
  return damage == NULL;
}
