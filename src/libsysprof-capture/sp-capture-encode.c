/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

/* Encodes the frames that depend on no other frame, and copies ready-made frames of any type. */

#include <errno.h>

#include "sp-capture-encode-private.h"

/* Appends a frame whose fixed part is followed by @text. */
static void *
append_with_text (SpCaptureWriter *self,
                  SpCaptureFrameType type,
                  int64_t time,
                  int cpu,
                  int32_t pid,
                  const char *text,
                  size_t max_size)
{
  size_t fixed = sp_capture_frame_fixed_size (type);
  size_t length = fit_text (text, max_size - fixed - 1);
  char *frame = sp_capture_writer_append (self, type, fixed + length + 1, time, cpu, pid);

  if (frame != NULL)
    copy_text (frame + fixed, text, length);
  return frame;
}

/* Appends a frame whose fixed part is followed by @addresses. */
static void *
append_with_stack (SpCaptureWriter *self,
                   SpCaptureFrameType type,
                   int64_t time,
                   int cpu,
                   int32_t pid,
                   const uint64_t *addresses,
                   size_t n_addresses)
{
  size_t fixed = sp_capture_frame_fixed_size (type);
  size_t size = smaller (n_addresses, SP_CAPTURE_MAX_FRAME_SIZE) * sizeof *addresses;
  char *frame = sp_capture_writer_append (self, type, fixed + size, time, cpu, pid);

  if (frame != NULL)
    copy_bytes (frame + fixed, addresses, size);
  return frame;
}

static void
extend_over_mark (SpCaptureWriter *self, const SpCaptureMark *mark)
{
  int64_t end;

  if (!__builtin_add_overflow (mark->frame.time, mark->duration, &end))
    sp_capture_writer_extend (self, end);
}

static bool
append_copy (SpCaptureWriter *self, const SpCaptureFrame *frame)
{
  const SpCaptureFileChunk *chunk = (const SpCaptureFileChunk *) frame;
  SpCaptureFrame *copy;

  if (frame->type == SP_CAPTURE_FRAME_FILE_CHUNK)
    return sp_capture_writer_append_chunk (self, frame->time, frame->cpu, frame->pid, chunk->path,
                                           chunk->is_last, chunk->data, chunk->n_bytes);

  copy = sp_capture_writer_append (self, frame->type, frame->size, frame->time, frame->cpu,
                                   frame->pid);
  if (copy == NULL)
    return false;

  memcpy (copy, frame, frame->size);
  sp_capture_writer_reserve_ids (self, copy);
  if (copy->type == SP_CAPTURE_FRAME_MARK)
    extend_over_mark (self, (const SpCaptureMark *) copy);

  /* Other writers leave stale bytes after the text, on which GNOME Sysprof 3.46 can crash. */
  if (sp_capture_frame_ends_in_text (copy->type))
    ((char *) copy)[copy->size - 1] = 0;
  return true;
}

SpCaptureBool
sp_capture_writer_add_frame (SpCaptureWriter *self, const SpCaptureFrame *frame)
{
  if (frame->size % 8 != 0 || !sp_capture_frame_is_valid (frame))
    {
      errno = EINVAL;
      return false;
    }

  sp_capture_writer_lock (self);
  return sp_capture_writer_unlock (self, append_copy (self, frame));
}

SpCaptureBool
sp_capture_writer_add_timestamp (SpCaptureWriter *self, int64_t time, int cpu, int32_t pid)
{
  sp_capture_writer_lock (self);
  return sp_capture_writer_unlock (self, APPEND (TIMESTAMP, sizeof (SpCaptureFrame)) != NULL);
}

SpCaptureBool
sp_capture_writer_add_sample (SpCaptureWriter *self,
                              int64_t time,
                              int cpu,
                              int32_t pid,
                              int32_t tid,
                              const uint64_t *addresses,
                              size_t n_addresses)
{
  SpCaptureSample *sample;

  sp_capture_writer_lock (self);
  sample =
      append_with_stack (self, SP_CAPTURE_FRAME_SAMPLE, time, cpu, pid, addresses, n_addresses);
  if (sample != NULL)
    {
      sample->n_addresses = n_addresses;
      sample->tid = tid;
    }
  return sp_capture_writer_unlock (self, sample != NULL);
}

SpCaptureBool
sp_capture_writer_add_map (SpCaptureWriter *self,
                           int64_t time,
                           int cpu,
                           int32_t pid,
                           uint64_t start,
                           uint64_t end,
                           uint64_t offset,
                           uint64_t inode,
                           const char *path,
                           const char *build_id)
{
  size_t path_length = fit_text (path, SP_CAPTURE_MAX_FRAME_SIZE);
  size_t id_length = fit_text (build_id, SP_CAPTURE_MAX_FRAME_SIZE);
  SpCaptureMap *map;

  sp_capture_writer_lock (self);
  map = APPEND (MAP, sizeof *map + path_length + 1 + (id_length > 0 ? 1 + id_length + 1 : 0));
  if (map != NULL)
    {
      char *after_path = copy_text (map->path, path, path_length);

      map->start = start;
      map->end = end;
      map->offset = offset;
      map->inode = inode;
      if (id_length > 0)
        {
          *after_path = '@';
          copy_text (after_path + 1, build_id, id_length);
        }
    }
  return sp_capture_writer_unlock (self, map != NULL);
}

SpCaptureBool
sp_capture_writer_add_process (SpCaptureWriter *self,
                               int64_t time,
                               int cpu,
                               int32_t pid,
                               const char *cmdline)
{
  const SpCaptureProcess *process;

  sp_capture_writer_lock (self);
  process = append_with_text (self, SP_CAPTURE_FRAME_PROCESS, time, cpu, pid, cmdline,
                              PORTABLE_FRAME_SIZE);
  return sp_capture_writer_unlock (self, process != NULL);
}

SpCaptureBool
sp_capture_writer_add_fork (SpCaptureWriter *self,
                            int64_t time,
                            int cpu,
                            int32_t pid,
                            int32_t child_pid)
{
  SpCaptureFork *frame;

  sp_capture_writer_lock (self);
  frame = APPEND (FORK, sizeof *frame);
  if (frame != NULL)
    frame->child_pid = child_pid;
  return sp_capture_writer_unlock (self, frame != NULL);
}

SpCaptureBool
sp_capture_writer_add_exit (SpCaptureWriter *self, int64_t time, int cpu, int32_t pid)
{
  sp_capture_writer_lock (self);
  return sp_capture_writer_unlock (self, APPEND (EXIT, sizeof (SpCaptureFrame)) != NULL);
}

SpCaptureBool
sp_capture_writer_add_mark (SpCaptureWriter *self,
                            int64_t time,
                            int cpu,
                            int32_t pid,
                            int64_t duration,
                            const char *group,
                            const char *name,
                            const char *message)
{
  SpCaptureMark *mark;

  sp_capture_writer_lock (self);
  mark =
      append_with_text (self, SP_CAPTURE_FRAME_MARK, time, cpu, pid, message, PORTABLE_FRAME_SIZE);
  if (mark != NULL)
    {
      mark->duration = duration;
      SET_TEXT (mark->group, group);
      SET_TEXT (mark->name, name);
      extend_over_mark (self, mark);
    }
  return sp_capture_writer_unlock (self, mark != NULL);
}

SpCaptureBool
sp_capture_writer_add_metadata (SpCaptureWriter *self,
                                int64_t time,
                                int cpu,
                                int32_t pid,
                                const char *id,
                                const char *value)
{
  SpCaptureMetadata *metadata;

  sp_capture_writer_lock (self);
  metadata = append_with_text (self, SP_CAPTURE_FRAME_METADATA, time, cpu, pid, value,
                               SP_CAPTURE_MAX_FRAME_SIZE);
  if (metadata != NULL)
    SET_TEXT (metadata->id, id);
  return sp_capture_writer_unlock (self, metadata != NULL);
}

SpCaptureBool
sp_capture_writer_add_log (SpCaptureWriter *self,
                           int64_t time,
                           int cpu,
                           int32_t pid,
                           int severity,
                           const char *domain,
                           const char *message)
{
  SpCaptureLog *log;

  sp_capture_writer_lock (self);
  log = append_with_text (self, SP_CAPTURE_FRAME_LOG, time, cpu, pid, message, PORTABLE_FRAME_SIZE);
  if (log != NULL)
    {
      log->severity = severity;
      SET_TEXT (log->domain, domain);
    }
  return sp_capture_writer_unlock (self, log != NULL);
}

SpCaptureBool
sp_capture_writer_add_allocation (SpCaptureWriter *self,
                                  int64_t time,
                                  int cpu,
                                  int32_t pid,
                                  int32_t tid,
                                  uint64_t pointer,
                                  int64_t size,
                                  const uint64_t *addresses,
                                  size_t n_addresses)
{
  SpCaptureAllocation *allocation;

  sp_capture_writer_lock (self);
  allocation =
      append_with_stack (self, SP_CAPTURE_FRAME_ALLOCATION, time, cpu, pid, addresses, n_addresses);
  if (allocation != NULL)
    {
      allocation->pointer = pointer;
      allocation->size = size;
      allocation->tid = tid;
      allocation->n_addresses = n_addresses;
    }
  return sp_capture_writer_unlock (self, allocation != NULL);
}

SpCaptureBool
sp_capture_writer_add_overlay (SpCaptureWriter *self,
                               int64_t time,
                               int cpu,
                               int32_t pid,
                               unsigned layer,
                               const char *source,
                               const char *destination)
{
  size_t source_length = fit_text (source, SP_CAPTURE_MAX_FRAME_SIZE);
  size_t destination_length = fit_text (destination, SP_CAPTURE_MAX_FRAME_SIZE);
  SpCaptureOverlay *overlay;

  if (layer > UINT8_MAX)
    {
      errno = EINVAL;
      return false;
    }

  sp_capture_writer_lock (self);
  overlay = APPEND (OVERLAY, sizeof *overlay + source_length + 1 + destination_length + 1);
  if (overlay != NULL)
    {
      overlay->layer = layer;
      overlay->source_length = source_length;
      overlay->destination_length = destination_length;
      copy_text (copy_text (overlay->source, source, source_length), destination,
                 destination_length);
    }
  return sp_capture_writer_unlock (self, overlay != NULL);
}

SpCaptureBool
sp_capture_writer_add_trace (SpCaptureWriter *self,
                             int64_t time,
                             int cpu,
                             int32_t pid,
                             int32_t tid,
                             bool entering,
                             const uint64_t *addresses,
                             size_t n_addresses)
{
  SpCaptureTrace *trace;

  sp_capture_writer_lock (self);
  trace = append_with_stack (self, SP_CAPTURE_FRAME_TRACE, time, cpu, pid, addresses, n_addresses);
  if (trace != NULL)
    {
      trace->n_addresses = n_addresses;
      trace->entering = entering;
      trace->tid = tid;
    }
  return sp_capture_writer_unlock (self, trace != NULL);
}

SpCaptureBool
sp_capture_writer_add_dbus_message (SpCaptureWriter *self,
                                    int64_t time,
                                    int cpu,
                                    int32_t pid,
                                    SpCaptureBus bus,
                                    const void *data,
                                    size_t size)
{
  const size_t fixed = offsetof (SpCaptureDBusMessage, data);
  bool fits = size <= SP_CAPTURE_MAX_FRAME_SIZE - fixed;
  size_t kept = fits ? size : 0;
  SpCaptureDBusMessage *message;

  sp_capture_writer_lock (self);
  message = APPEND (DBUS_MESSAGE, fixed + kept);
  if (message != NULL)
    {
      message->bus = bus;
      message->flags = fits ? 0 : SP_CAPTURE_DBUS_TOO_LARGE;
      message->n_bytes = kept;
      copy_bytes (message->data, data, kept);
    }
  return sp_capture_writer_unlock (self, message != NULL);
}
