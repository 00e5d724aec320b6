/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <errno.h>
#include <stdlib.h>

#include "base/sp-limits.h"
#include "base/sp-regular-file-private.h"
#include "blocks/sp-block-copy-private.h"
#include "blocks/sp-block-iter-private.h"
#include "formats/sp-format-private.h"
#include "formats/sp-import.h"
#include "formats/syscap/sp-capture-copy-private.h"
#include "process/sp-capture-secrets-private.h"
#include "symbols/sp-stack-iter-private.h"
#include "symbols/stored/sp-embedded-names-private.h"

/* Added to a pid or tid that another capture of a merge already uses. It is above every pid of
 * Linux, and as a round number it leaves the old id readable in the last digits.
 */
#define ID_STEP 10000000

#define MAX_ADDRESSES (SP_CAPTURE_MAX_FRAME_SIZE / sizeof (guint64))
G_STATIC_ASSERT (SP_BLOCK_MAX_ADDRESSES <= MAX_ADDRESSES);

#define FRAMES_PER_CHECK 16384

void
sp_capture_copy_free (SpCaptureCopy *self)
{
  g_clear_pointer (&self->symbolizer, sp_symbolizer_free);
  g_clear_pointer (&self->model, sp_process_model_free);
  g_clear_pointer (&self->replay, sp_process_replay_free);
  g_clear_pointer (&self->reader, sp_capture_reader_unref);
  sp_id_map_clear (&self->counters);
  sp_id_map_clear (&self->ids);
  g_clear_pointer (&self->runs, g_array_unref);
  g_free (self->name);
  g_free (self->damage);
  g_free (self->recording);
  g_free (self->totals);
  g_free (self);
}

typedef void (*FrameFunc) (SpCaptureCopy *self, const SpCaptureFrame *frame, gpointer data);

/* Stops early if the writer has failed. That error is reported when the capture is finished. */
static gboolean
foreach_frame (SpCaptureCopy *self,
               const SpCopyContext *context,
               const char *verb,
               FrameFunc func,
               gpointer data,
               GError **error)
{
  g_autofree char *message = g_strdup_printf ("%s %s", verb, self->name);
  const SpCaptureFrame *frame;

  sp_capture_reader_reset (self->reader);
  for (guint i = 0; (frame = sp_capture_reader_next (self->reader)) != NULL; i++)
    {
      if (i % FRAMES_PER_CHECK == 0)
        {
          if (g_cancellable_set_error_if_cancelled (context->cancellable, error))
            return FALSE;
          if (self->writer != NULL && sp_capture_writer_get_error (self->writer) != 0)
            break;
          if (context->progress != NULL)
            context->progress ((double) sp_capture_reader_tell (self->reader) /
                                   sp_capture_reader_get_size (self->reader),
                               message, context->progress_data);
        }

      func (self, frame, data);
    }

  return TRUE;
}

static gboolean
is_metadata (const SpCaptureFrame *frame, const char *id)
{
  return frame->type == SP_CAPTURE_FRAME_METADATA &&
         g_str_equal (((const SpCaptureMetadata *) frame)->id, id);
}

/* GNOME Sysprof 3.46 stops reading at a frame that it does not know, so those are written last. */
static gboolean
is_late (const SpCaptureFrame *frame)
{
  return frame->type < SP_CAPTURE_FRAME_TIMESTAMP || frame->type > SP_CAPTURE_FRAME_OVERLAY;
}

static void
scan_frame (SpCaptureCopy *self, const SpCaptureFrame *frame, gpointer data)
{
  const SpCaptureCounterDefine *define = (const SpCaptureCounterDefine *) frame;
  SpRunFrame run;

  sp_process_replay_add_frame (self->replay, frame);
  sp_symbolizer_add_frame (self->symbolizer, frame);
  self->has_late_frames |= is_late (frame);

  if (frame->type == SP_CAPTURE_FRAME_SAMPLE)
    {
      self->first_sample_time = MIN (self->first_sample_time, frame->time);
      self->end_time = MAX (self->end_time, frame->time);
    }
  else if (sp_run_frame_parse (frame, &run))
    {
      g_array_append_val (self->runs, run);
    }
  else if (is_metadata (frame, SP_RECORDING_ID) && self->recording == NULL)
    {
      self->recording = g_strdup (((const SpCaptureMetadata *) frame)->value);
    }
  else if (is_metadata (frame, SP_TOTALS_ID) && self->totals == NULL)
    {
      self->totals = g_strdup (((const SpCaptureMetadata *) frame)->value);
    }

  for (guint i = 0; frame->type == SP_CAPTURE_FRAME_COUNTER_DEFINE && i < define->n_counters; i++)
    sp_id_map_insert (&self->counters, define->counters[i].id, 0);
}

/* @input is NULL if @path is a directory. */
static gboolean
convert (SpCaptureCopy *self,
         SpInput *input,
         const char *path,
         const SpCopyContext *context,
         GPtrArray *notices,
         GError **error)
{
  g_autoptr (SpDocument) document =
      input != NULL ? sp_import_input (input, path, context->options, context->progress,
                                       context->progress_data, context->cancellable, error)
                    : sp_document_new_from_file (path, context->options, context->cancellable,
                                                 context->progress, context->progress_data, error);
  g_autoptr (SpQuery) query = sp_query_new ();

  if (document == NULL)
    return FALSE;

  self->reader = sp_capture_from_document (document, query, context->cancellable, error);
  if (self->reader == NULL)
    {
      g_prefix_error (error, "cannot convert %s: ", self->name);
      return FALSE;
    }

  if (sp_document_get_damage (document) != NULL)
    g_ptr_array_add (notices, g_strdup_printf ("%s is damaged: %s", self->name,
                                               sp_document_get_damage (document)));

  return TRUE;
}

static gboolean
open_reader (SpCaptureCopy *self,
             const char *path,
             const SpCopyContext *context,
             GPtrArray *notices,
             GError **error)
{
  g_autoptr (SpInput) input = NULL;
  sp_autofd int fd = -1;
  const guint8 *head;
  guint64 file_size;
  gsize size;

  if (g_file_test (path, G_FILE_TEST_IS_DIR))
    {
      self->name = g_filename_display_name (path);
      return convert (self, NULL, path, context, notices, error);
    }

  input =
      sp_input_open (path, context->progress, context->progress_data, context->cancellable, error);
  if (input == NULL || (head = sp_input_peek (input, &size, error)) == NULL)
    return FALSE;

  self->name = g_strdup (sp_input_get_name (input));
  if (size < SP_CAPTURE_HEADER_SIZE ||
      memcmp (head, SP_CAPTURE_MAGIC, strlen (SP_CAPTURE_MAGIC)) != 0)
    return convert (self, input, path, context, notices, error);

  if ((fd = sp_input_open_seekable (input, &file_size, error)) < 0)
    return FALSE;

  self->damage = g_strdup (sp_input_get_damage (input));
  self->reader = sp_capture_reader_new_from_fd (fd);
  return self->reader != NULL || sp_set_errno_error (error, errno, "cannot read %s", self->name);
}

SpCaptureCopy *
sp_capture_copy_new (const char *path,
                     const SpCopyContext *context,
                     GPtrArray *notices,
                     GError **error)
{
  g_autoptr (SpCaptureCopy) self = g_new0 (SpCaptureCopy, 1);
  g_autoptr (GTimeZone) utc = g_time_zone_new_utc ();
  g_autoptr (GDateTime) date = NULL;
  const char *damage;
  guint64 offset;

  if (!open_reader (self, path, context, notices, error))
    return NULL;

  self->runs = g_array_new (FALSE, FALSE, sizeof (SpRunFrame));
  self->replay = sp_process_replay_new ();
  self->symbolizer = sp_symbolizer_new (context->options, NULL);
  self->start_time = self->first_sample_time = sp_capture_reader_get_start_time (self->reader);
  self->end_time = MAX (self->start_time, sp_capture_reader_get_end_time (self->reader));
  if (!foreach_frame (self, context, "Reading", scan_frame, NULL, error))
    return NULL;

  damage = sp_capture_reader_get_damage (self->reader, &offset);
  if (self->damage == NULL && damage != NULL)
    self->damage = g_strdup_printf ("at byte %" G_GUINT64_FORMAT ", %s", offset, damage);

  date = g_date_time_new_from_iso8601 (sp_capture_reader_get_wall_clock (self->reader), utc);
  if (date != NULL)
    self->wall_usec =
        g_date_time_to_unix (date) * G_USEC_PER_SEC + g_date_time_get_microsecond (date);

  self->model = sp_process_replay_build (self->replay);
  sp_symbolizer_set_clock (self->symbolizer, self->wall_usec, self->start_time, self->end_time);
  sp_symbolizer_start (self->symbolizer, self->model);
  return g_steal_pointer (&self);
}

static gint32
map_id (gint32 id, gpointer data)
{
  SpCaptureCopy *self = data;
  guint32 mapped;

  if (self->used_ids == NULL || id < 0)
    return id;

  mapped = sp_id_map_lookup (&self->ids, id);
  if (mapped == SP_ID_NONE)
    {
      for (mapped = id; sp_id_map_lookup (self->used_ids, mapped) != SP_ID_NONE;)
        mapped = mapped <= G_MAXINT32 - ID_STEP ? mapped + ID_STEP : mapped % ID_STEP + 1;

      self->replaced_ids |= mapped != (guint32) id;
      sp_id_map_insert (self->used_ids, mapped, TRUE);
      sp_id_map_insert (&self->ids, id, mapped);
    }

  return mapped;
}

/* Returns 0, which is an empty slot, for an id that was never defined. */
static guint32
map_counter (SpCaptureCopy *self, guint32 id)
{
  guint32 mapped = sp_id_map_lookup (&self->counters, id);

  if (mapped == 0)
    sp_id_map_insert (&self->counters, id,
                      mapped = sp_capture_writer_request_counters (self->writer, 1));

  return mapped != SP_ID_NONE ? mapped : 0;
}

static void
map_counters (SpCaptureCopy *self, SpCaptureFrame *frame)
{
  SpCaptureCounterDefine *define = (SpCaptureCounterDefine *) frame;
  SpCaptureCounterSet *set = (SpCaptureCounterSet *) frame;

  for (guint i = 0; frame->type == SP_CAPTURE_FRAME_COUNTER_DEFINE && i < define->n_counters; i++)
    define->counters[i].id = map_counter (self, define->counters[i].id);

  for (guint i = 0; frame->type == SP_CAPTURE_FRAME_COUNTER_SET && i < set->n_groups; i++)
    for (guint j = 0; j < G_N_ELEMENTS (set->groups[i].ids); j++)
      if (set->groups[i].ids[j] != 0)
        set->groups[i].ids[j] = map_counter (self, set->groups[i].ids[j]);
}

typedef struct
{
  gboolean late;
  SpCaptureJoiner *joiner;
  guint32 locations[MAX_ADDRESSES];
  guint64 frame[MAX_ADDRESSES];
} Pass;

/* @frame still has the input's pid and time. */
static void
map_stack (SpCaptureCopy *self,
           Pass *pass,
           const SpCaptureFrame *frame,
           gint32 *tid,
           guint64 *addresses,
           guint n_addresses)
{
  SpProcess *process = sp_process_model_ensure (self->model, frame->time, frame->pid);
  SpStackIter iter = sp_stack_iter_make (addresses, n_addresses);
  gint32 pid = map_id (frame->pid, self);

  *tid = map_id (*tid, self);
  sp_symbolizer_locate (self->symbolizer, process, frame->time, addresses, n_addresses,
                        pass->locations, NULL);

  for (guint i = 0; sp_stack_iter_next (&iter); i++)
    {
      const SpLocation *location =
          sp_symbolizer_get_location (self->symbolizer, pass->locations[i]);
      guint64 *address = addresses + (iter.at - 1 - addresses);

      if (location->kind == SP_LOCATION_TOKEN || location->kind == SP_LOCATION_TRUNCATED)
        {
          if (self->used_ids != NULL && pass->late == is_late (frame))
            *address = sp_capture_writer_add_jitmap (self->writer, location->frames[0].function);
        }
      else if (SP_CAPTURE_IS_JITMAP (*address))
        {
          /* This token has no name. In a merge it could pick up a name from another capture. */
          *address = SP_CAPTURE_JITMAP_BASE;
        }
      else if (!pass->late)
        {
          sp_bundle_writer_add (self->bundle, pid, *address,
                                self->first_location + pass->locations[i]);
        }
    }
}

typedef struct
{
  SpCaptureCopy *copy;
  Pass *pass;
  SpProcess *process;
} BlockCopy;

static void
locate_block_stack (gint64 time, const guint64 *addresses, guint n_addresses, gpointer data)
{
  BlockCopy *block = data;

  sp_symbolizer_locate (block->copy->symbolizer, block->process, time, addresses, n_addresses,
                        block->pass->locations, NULL);
}

static gint32
map_block_tid (gint32 tid, gpointer data)
{
  return map_id (tid, ((BlockCopy *) data)->copy);
}

/* Copies a block to @out with its new thread ids, and tells the symbolizer of its addresses. */
static void
copy_block (SpCaptureCopy *self,
            Pass *pass,
            const SpCaptureFrame *header,
            SpBlockKind kind,
            SpCursor bytes,
            SpBlockBuffer *out)
{
  static const SpBlockCopyFuncs funcs = { locate_block_stack, map_block_tid };
  BlockCopy block = { self, pass,
                      sp_process_model_ensure (self->model, header->time, header->pid) };

  sp_block_copy (kind, header->time, bytes, &funcs, &block, out);
}

static void
copy_file (SpCaptureCopy *self, Pass *pass, const SpCaptureFileChunk *chunk)
{
  SpBlockKind kind;
  gboolean is_known_block = sp_block_kind_from_path (chunk->path, &kind);
  g_auto (SpBlockBuffer) block = { 0 };
  g_autofree char *path = NULL;
  const char *rest;
  gint32 pid = sp_embedded_path_get_pid (chunk->path, &rest);
  size_t size;
  void *data;

  if (sp_embedded_names_is_replaced (chunk->path))
    return;

  /* A merge leaves out kernel symbol tables, since one would be applied to every capture. */
  if (self->used_ids != NULL && g_str_has_prefix (chunk->path, "/proc/kallsyms"))
    return;

  /* A block of an unknown kind may hold pids and times, which a merge could not rewrite. */
  if (self->used_ids != NULL && !is_known_block &&
      g_str_has_prefix (chunk->path, SP_CAPTURE_BLOCK_PREFIX))
    {
      self->has_other_blocks = TRUE;
      return;
    }

  data = sp_capture_joiner_add (pass->joiner, chunk, &size);
  if (data == NULL)
    return;

  if (is_known_block)
    copy_block (self, pass, &chunk->frame, kind, sp_cursor_make (data, size), &block);

  path =
      pid >= 0 ? g_strdup_printf ("/proc/%d%s", map_id (pid, self), rest) : g_strdup (chunk->path);
  sp_capture_writer_add_file (self->writer, (guint64) chunk->frame.time + self->time_shift,
                              chunk->frame.cpu, map_id (chunk->frame.pid, self), path,
                              is_known_block ? block.data : data,
                              is_known_block ? block.size : size);
  free (data);
}

/* Whether a merge writes this frame's information anew, instead of copying the frame. */
static gboolean
is_rewritten (const SpCaptureFrame *frame)
{
  return frame->type == SP_CAPTURE_FRAME_JITMAP || sp_process_replay_covers_frame (frame) ||
         is_metadata (frame, SP_RECORDING_ID) || is_metadata (frame, SP_TOTALS_ID) ||
         is_metadata (frame, SP_RUN_ID);
}

static void
copy_frame (SpCaptureCopy *self, const SpCaptureFrame *original, gpointer data)
{
  Pass *pass = data;
  SpCaptureFrame *frame = (SpCaptureFrame *) pass->frame;
  SpCaptureSample *sample = (SpCaptureSample *) frame;
  SpCaptureAllocation *allocation = (SpCaptureAllocation *) frame;
  SpCaptureTrace *trace = (SpCaptureTrace *) frame;

  if ((pass->late && !is_late (original)) || (self->used_ids != NULL && is_rewritten (original)))
    return;

  if (original->type == SP_CAPTURE_FRAME_FILE_CHUNK)
    {
      copy_file (self, pass, (const SpCaptureFileChunk *) original);
      return;
    }

  memcpy (frame, original, original->size);
  if (frame->type == SP_CAPTURE_FRAME_SAMPLE)
    map_stack (self, pass, frame, &sample->tid, sample->addresses, sample->n_addresses);
  else if (frame->type == SP_CAPTURE_FRAME_ALLOCATION)
    map_stack (self, pass, frame, &allocation->tid, allocation->addresses, allocation->n_addresses);
  else if (frame->type == SP_CAPTURE_FRAME_TRACE)
    map_stack (self, pass, frame, &trace->tid, trace->addresses, trace->n_addresses);
  else if (self->used_ids != NULL)
    map_counters (self, frame);

  frame->pid = map_id (frame->pid, self);
  frame->time = (guint64) frame->time + self->time_shift;
  if (pass->late != is_late (frame))
    return;

  if (self->keeps_secrets)
    sp_capture_writer_add_frame (self->writer, frame);
  else
    sp_capture_writer_add_masked_frame (self->writer, frame);
}

static gboolean
run_pass (SpCaptureCopy *self, const SpCopyContext *context, gboolean late, GError **error)
{
  g_autoptr (SpCaptureJoiner) joiner = sp_capture_joiner_new (SP_MAX_EMBEDDED_FILE_SIZE);
  g_autofree Pass *pass = g_new (Pass, 1);

  if (joiner == NULL)
    return sp_set_errno_error (error, ENOMEM, "cannot copy %s", self->name);

  pass->late = late;
  pass->joiner = joiner;
  return foreach_frame (self, context, "Copying", copy_frame, pass, error);
}

gboolean
sp_capture_copy_write (SpCaptureCopy *self, const SpCopyContext *context, GError **error)
{
  gboolean merging = self->used_ids != NULL;

  if (merging && !self->keeps_secrets)
    sp_process_replay_mask_secrets (self->replay);
  if (merging)
    sp_process_replay_write (self->replay, self->writer, self->time_shift, map_id, self);

  if (!run_pass (self, context, FALSE, error) ||
      !sp_symbolizer_resolve (self->symbolizer, context->progress, context->progress_data,
                              context->cancellable, error))
    return FALSE;

  sp_symbolizer_write (self->symbolizer, self->writer, self->time_shift, map_id, self, merging);
  return TRUE;
}

gboolean
sp_capture_copy_write_late (SpCaptureCopy *self, const SpCopyContext *context, GError **error)
{
  return !self->has_late_frames || run_pass (self, context, TRUE, error);
}
