/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "process/sp-process-replay-private.h"

#include <string.h>

#include "base/sp-secrets.h"
#include "blocks/sp-metadata-ids-private.h"
#include "process/sp-process-event-private.h"

#define RECORDING_ID SP_RECORDING_ID
#define EXEC_ID SP_EXEC_ID
#define THREAD_ID SP_THREAD_ID
#define THREAD_EXIT_ID SP_THREAD_EXIT_ID

struct _SpProcessReplay
{
  GArray *events;
  GStringChunk *strings;
  SpForeignHints hints;
  gboolean is_ours;
  gboolean is_settled;
};

SpProcessReplay *
sp_process_replay_new (void)
{
  SpProcessReplay *self = g_new0 (SpProcessReplay, 1);

  self->events = g_array_new (FALSE, FALSE, sizeof (SpProcessEvent));
  self->strings = g_string_chunk_new (4096);
  self->hints.first_time = SP_TIME_LATEST;

  return self;
}

void
sp_process_replay_free (SpProcessReplay *self)
{
  g_array_unref (self->events);
  g_string_chunk_free (self->strings);
  sp_id_map_clear (&self->hints.processes);
  sp_id_map_clear (&self->hints.thread_owners);
  g_free (self);
}

static gboolean
has_id (const SpCaptureFrame *frame, const char *id)
{
  const SpCaptureMetadata *metadata = (const SpCaptureMetadata *) frame;

  return frame->type == SP_CAPTURE_FRAME_METADATA &&
         strncmp (metadata->id, id, sizeof metadata->id) == 0;
}

gboolean
sp_process_replay_covers_frame (const SpCaptureFrame *frame)
{
  return frame->type == SP_CAPTURE_FRAME_MAP || frame->type == SP_CAPTURE_FRAME_PROCESS ||
         frame->type == SP_CAPTURE_FRAME_FORK || frame->type == SP_CAPTURE_FRAME_EXIT ||
         has_id (frame, EXEC_ID) || has_id (frame, THREAD_ID) || has_id (frame, THREAD_EXIT_ID);
}

static void
note_task (SpProcessReplay *self, const SpCaptureFrame *frame, gint32 tid)
{
  SpForeignHints *hints = &self->hints;

  if (self->is_ours)
    return;

  hints->first_time = MIN (hints->first_time, frame->time);

  if (sp_id_map_lookup (&hints->processes, frame->pid) == SP_ID_NONE)
    sp_id_map_insert (&hints->processes, frame->pid, 0);

  if (tid != frame->pid && tid > 0 && frame->pid >= 0 &&
      sp_id_map_lookup (&hints->thread_owners, tid) == SP_ID_NONE)
    sp_id_map_insert (&hints->thread_owners, tid, frame->pid);
}

static SpProcessEvent *
add_event (SpProcessReplay *self,
           const SpCaptureFrame *frame,
           SpProcessEventKind kind,
           const char *text)
{
  SpProcessEvent event = { .time = frame->time, .kind = kind, .pid = frame->pid };

  event.text = g_string_chunk_insert_const (self->strings, text);
  g_array_append_val (self->events, event);

  if (kind == SP_PROCESS_EVENT_FORK)
    self->hints.first_time = MIN (self->hints.first_time, frame->time);
  else
    note_task (self, frame, frame->pid);

  return &g_array_index (self->events, SpProcessEvent, self->events->len - 1);
}

static void
add_map (SpProcessReplay *self, const SpCaptureMap *map)
{
  SpProcessEvent *event = add_event (self, &map->frame, SP_PROCESS_EVENT_MAP, map->path);
  const char *build_id = sp_capture_map_get_build_id (map);

  event->build_id = build_id != NULL ? g_string_chunk_insert_const (self->strings, build_id) : NULL;
  event->start = map->start;
  event->end = map->end;
  event->offset = map->offset;
  event->inode = map->inode;
}

static void
add_metadata (SpProcessReplay *self, const SpCaptureMetadata *metadata)
{
  const SpCaptureFrame *frame = &metadata->frame;

  if (has_id (frame, THREAD_ID) || has_id (frame, THREAD_EXIT_ID))
    {
      SpProcessEventKind kind =
          has_id (frame, THREAD_ID) ? SP_PROCESS_EVENT_THREAD : SP_PROCESS_EVENT_THREAD_EXIT;
      char *end;
      gint64 tid = g_ascii_strtoll (metadata->value, &end, 10);

      self->is_ours = TRUE;
      if (end != metadata->value && tid == (gint32) tid && (*end == ' ' || *end == '\0'))
        add_event (self, frame, kind, end + (*end == ' '))->other = tid;
    }
  else if (has_id (frame, EXEC_ID))
    {
      self->is_ours = TRUE;
      add_event (self, frame, SP_PROCESS_EVENT_EXEC, metadata->value);
    }
  else if (has_id (frame, RECORDING_ID))
    {
      self->is_ours = TRUE;
    }
  else if (has_id (frame, "org.gnome.sysprof.version"))
    {
      self->hints.renames_are_main_thread = TRUE;
    }
}

void
sp_process_replay_add_frame (SpProcessReplay *self, const SpCaptureFrame *frame)
{
  switch (frame->type)
    {
    case SP_CAPTURE_FRAME_SAMPLE:
      note_task (self, frame, ((const SpCaptureSample *) frame)->tid);
      break;
    case SP_CAPTURE_FRAME_TRACE:
      note_task (self, frame, ((const SpCaptureTrace *) frame)->tid);
      break;
    case SP_CAPTURE_FRAME_ALLOCATION:
      note_task (self, frame, ((const SpCaptureAllocation *) frame)->tid);
      break;
    case SP_CAPTURE_FRAME_MAP:
      add_map (self, (const SpCaptureMap *) frame);
      break;
    case SP_CAPTURE_FRAME_PROCESS:
      add_event (self, frame, SP_PROCESS_EVENT_COMMAND_LINE,
                 ((const SpCaptureProcess *) frame)->cmdline);
      break;
    case SP_CAPTURE_FRAME_FORK:
      add_event (self, frame, SP_PROCESS_EVENT_FORK, "")->other =
          ((const SpCaptureFork *) frame)->child_pid;
      break;
    case SP_CAPTURE_FRAME_EXIT:
      add_event (self, frame, SP_PROCESS_EVENT_EXIT, "");
      break;
    case SP_CAPTURE_FRAME_METADATA:
      add_metadata (self, (const SpCaptureMetadata *) frame);
      break;
    default:
      break;
    }
}

static void
settle (SpProcessReplay *self)
{
  if (self->is_settled)
    return;

  sp_process_events_sort (self->events);
  if (!self->is_ours)
    sp_process_events_convert_foreign (self->events, &self->hints);
  self->is_settled = TRUE;
}

SpProcessModel *
sp_process_replay_build (SpProcessReplay *self)
{
  SpProcessModel *model = sp_process_model_new ();

  settle (self);
  for (guint i = 0; i < self->events->len; i++)
    sp_process_event_apply (&g_array_index (self->events, SpProcessEvent, i), model);

  return model;
}

void
sp_process_replay_mask_secrets (SpProcessReplay *self)
{
  settle (self);
  for (guint i = 0; i < self->events->len; i++)
    {
      SpProcessEvent *event = &g_array_index (self->events, SpProcessEvent, i);

      if (event->kind != SP_PROCESS_EVENT_MAP)
        {
          g_autofree char *masked = sp_mask_secrets (event->text);

          event->text = g_string_chunk_insert_const (self->strings, masked);
        }
    }
}

static gboolean
write_event (const SpProcessEvent *event, SpCaptureWriter *writer)
{
  g_autofree char *thread = NULL;

  switch (event->kind)
    {
    case SP_PROCESS_EVENT_FORK:
      return sp_capture_writer_add_fork (writer, event->time, -1, event->pid, event->other);
    case SP_PROCESS_EVENT_EXEC:
      return sp_capture_writer_add_metadata (writer, event->time, -1, event->pid, EXEC_ID,
                                             event->text);
    case SP_PROCESS_EVENT_COMMAND_LINE:
      return sp_capture_writer_add_process (writer, event->time, -1, event->pid, event->text);
    case SP_PROCESS_EVENT_THREAD:
      thread = g_strdup_printf ("%d %s", event->other, event->text);
      return sp_capture_writer_add_metadata (writer, event->time, -1, event->pid, THREAD_ID,
                                             thread);
    case SP_PROCESS_EVENT_THREAD_EXIT:
      thread = g_strdup_printf ("%d", event->other);
      return sp_capture_writer_add_metadata (writer, event->time, -1, event->pid, THREAD_EXIT_ID,
                                             thread);
    case SP_PROCESS_EVENT_MAP:
      return sp_capture_writer_add_map (writer, event->time, -1, event->pid, event->start,
                                        event->end, event->offset, event->inode, event->text,
                                        event->build_id);
    case SP_PROCESS_EVENT_EXIT:
      return sp_capture_writer_add_exit (writer, event->time, -1, event->pid);
    case SP_PROCESS_EVENT_NONE:
      break;
    }

  return TRUE;
}

gboolean
sp_process_replay_write (SpProcessReplay *self,
                         SpCaptureWriter *writer,
                         gint64 time_shift,
                         SpPidMapFunc map_pid,
                         gpointer user_data)
{
  settle (self);

  for (guint i = 0; i < self->events->len; i++)
    {
      SpProcessEvent event = g_array_index (self->events, SpProcessEvent, i);
      gboolean has_other = event.kind == SP_PROCESS_EVENT_FORK ||
                           event.kind == SP_PROCESS_EVENT_THREAD ||
                           event.kind == SP_PROCESS_EVENT_THREAD_EXIT;

      if (event.kind == SP_PROCESS_EVENT_NONE)
        continue;

      if (map_pid != NULL &&
          ((event.pid = map_pid (event.pid, user_data)) == -1 ||
           (has_other && (event.other = map_pid (event.other, user_data)) == -1)))
        continue;

      event.time = (guint64) event.time + (guint64) time_shift;
      if (!write_event (&event, writer))
        return FALSE;
    }

  return TRUE;
}
