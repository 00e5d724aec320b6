/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "document/load/sp-capture-loader-private.h"

#include <fcntl.h>

#include "base/sp-capture-boxed.h"
#include "base/sp-limits.h"
#include "base/sp-memory-labels-private.h"
#include "base/sp-regular-file-private.h"
#include "blocks/sp-block-iter-private.h"
#include "document/load/sp-address-stacks-private.h"
#include "document/load/sp-block-list-private.h"
#include "document/load/sp-call-decoder-private.h"
#include "document/load/sp-capture-events-private.h"
#include "document/load/sp-cause-decoder-private.h"
#include "document/load/sp-heap-events-private.h"
#include "document/load/sp-mark-decoder-private.h"
#include "document/load/sp-row-decoder-private.h"
#include "document/load/sp-wait-decoder-private.h"
#include "document/sp-document-private.h"
#include "document/sp-pauses-private.h"
#include "process/sp-process-replay-private.h"

/* The decoders rely on the iterators of blocks to keep times within what a document can hold. */
G_STATIC_ASSERT (SP_BLOCK_MAX_TIME <= SP_TIME_LIMIT);

/* How many frames are read between checks for cancellation. */
#define CHECK_FRAMES 16384

/* The part of the progress bar that the first pass takes. */
#define FIRST_PASS_SHARE 0.25

/* A capture is read twice, because a mapping or a name may come after the samples that need it. */
typedef struct
{
  SpCaptureReader *reader;
  SpDocumentBuilder *builder;
  SpSymbolizer *symbolizer;
  GCancellable *cancellable;
  SpProgressFunc progress;
  gpointer progress_data;
  SpTally *tally; /* nullable */

  SpBlockList blocks[SP_N_BLOCK_KINDS];
  guint64 n_samples;
  guint64 n_stacks;     /* samples and allocation frames */
  guint64 stacks_start; /* the file offset of the first of those frames */
  gint64 end_time;
  gboolean lacks_end;

  /* For the second pass. */
  SpProcessModel *model;
  SpAddressStacks *stacks;
  guint32 metric;
} Loader;

static void
loader_clear (Loader *self)
{
  for (guint kind = 0; kind < SP_N_BLOCK_KINDS; kind++)
    sp_block_list_clear (&self->blocks[kind]);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Loader, loader_clear)

/* Samples that are added together, which is faster. The addresses are copied, because a frame is
 * valid only until the next one is read.
 */
typedef struct
{
  SpAddressStack stacks[SP_ADDRESS_STACKS_BATCH];
  guint32 threads[SP_ADDRESS_STACKS_BATCH];
  guint n_samples;
  guint64 addresses[SP_CAPTURE_MAX_FRAME_SIZE / sizeof (guint64)];
  guint n_addresses;
} Batch;

/* Returns FALSE if loading was cancelled or has failed. */
static gboolean
report_progress (Loader *self, double fraction, const char *message, GError **error)
{
  if (self->progress != NULL)
    self->progress (fraction, message, self->progress_data);

  return !g_cancellable_set_error_if_cancelled (self->cancellable, error) &&
         sp_document_builder_check (self->builder, error);
}

/* The same for a pass over the file, during which the progress goes from @from to @to. */
static gboolean
report_file_progress (Loader *self, double from, double to, GError **error)
{
  double done =
      (double) sp_capture_reader_tell (self->reader) / sp_capture_reader_get_size (self->reader);

  return report_progress (self, from + (to - from) * done, "Reading the capture", error);
}

static inline gboolean
has_stack (const SpCaptureFrame *frame)
{
  return frame->type == SP_CAPTURE_FRAME_SAMPLE || frame->type == SP_CAPTURE_FRAME_ALLOCATION;
}

/* Reads all frames but those with stacks, notes where the blocks are, and returns the processes. */
static SpProcessModel *
read_first_pass (Loader *self, GError **error)
{
  g_autoptr (SpCaptureEvents) events =
      sp_capture_events_new (self->builder, sp_capture_reader_get_start_time (self->reader));
  g_autoptr (SpProcessReplay) replay = sp_process_replay_new ();
  const SpCaptureFrame *frame;

  for (gsize i = 0; (frame = sp_capture_reader_next (self->reader)) != NULL; i++)
    {
      guint64 offset = sp_capture_reader_tell (self->reader) - frame->size;

      sp_process_replay_add_frame (replay, frame);
      self->end_time = MAX (self->end_time, frame->time);

      if (!has_stack (frame))
        {
          sp_symbolizer_add_frame (self->symbolizer, frame);
          sp_capture_events_add_frame (events, frame, offset);
        }
      else if (self->n_stacks++ == 0)
        self->stacks_start = offset;

      if (frame->type == SP_CAPTURE_FRAME_FILE_CHUNK)
        {
          for (guint kind = 0; kind < SP_N_BLOCK_KINDS; kind++)
            sp_block_list_add_chunk (&self->blocks[kind], (const SpCaptureFileChunk *) frame,
                                     offset);
        }
      else if (frame->type == SP_CAPTURE_FRAME_SAMPLE && ++self->n_samples > SP_MAX_ROWS)
        sp_document_builder_fail (self->builder, G_IO_ERROR_MESSAGE_TOO_LARGE,
                                  "it has more than %d samples, which is the limit", SP_MAX_ROWS);

      if (i % CHECK_FRAMES == 0 && !report_file_progress (self, 0, FIRST_PASS_SHARE, error))
        return NULL;
    }

  sp_capture_events_finish (events,
                            MAX (self->end_time, sp_capture_reader_get_end_time (self->reader)));
  self->lacks_end = sp_capture_events_lack_end (events);
  return sp_process_replay_build (replay);
}

static void
read_header (Loader *self)
{
  g_autoptr (GTimeZone) utc = g_time_zone_new_utc ();
  g_autoptr (GDateTime) date =
      g_date_time_new_from_iso8601 (sp_capture_reader_get_wall_clock (self->reader), utc);
  gint64 start = sp_capture_reader_get_start_time (self->reader);
  gint64 end = sp_capture_reader_get_end_time (self->reader);

  if (end <= start)
    end = MAX (start, self->end_time);
  self->end_time = end;

  sp_document_builder_set_date (self->builder, date);
  sp_document_builder_set_span (self->builder, start, end);
  sp_symbolizer_set_clock (self->symbolizer,
                           date != NULL ? g_date_time_to_unix (date) * G_USEC_PER_SEC +
                                              g_date_time_get_microsecond (date)
                                        : 0,
                           sp_clamp_time (start), sp_clamp_time (end));
}

/* The time that one sample stands for. A merged capture has a period only if all its recordings
 * agree on it.
 */
static gint64
find_period (SpDocument *document)
{
  gint64 period = 0;
  int n_without = 0;

  for (guint i = 0; i < document->metadata->len; i++)
    {
      const SpDocumentMetadata *item = sp_document_get_metadata (document, i);

      if (g_str_equal (item->key, "sampler"))
        n_without += !g_str_equal (item->value, "none");
      else if (g_str_equal (item->key, "period-ns"))
        {
          gint64 value = g_ascii_strtoll (item->value, NULL, 10);

          if (period != 0 && value != period)
            return 0;

          period = value;
          n_without--;
        }
    }

  return n_without <= 0 ? period : 0;
}

static void
flush_batch (Loader *self, Batch *batch)
{
  sp_address_stacks_add_batch (self->stacks, batch->stacks, batch->n_samples);
  for (guint i = 0; i < batch->n_samples; i++)
    sp_document_builder_add_row (self->builder, self->metric, batch->stacks[i].time,
                                 batch->threads[i], batch->stacks[i].id, 1);

  batch->n_samples = 0;
  batch->n_addresses = 0;
}

static void
add_sample (Loader *self, Batch *batch, const SpCaptureSample *sample)
{
  gint64 time = sample->frame.time;
  SpProcess *process = sp_process_model_ensure (self->model, time, sample->frame.pid);
  guint64 *addresses;

  if (batch->n_samples == G_N_ELEMENTS (batch->stacks) ||
      batch->n_addresses + sample->n_addresses > G_N_ELEMENTS (batch->addresses))
    flush_batch (self, batch);

  addresses = memcpy (batch->addresses + batch->n_addresses, sample->addresses,
                      sample->n_addresses * sizeof (guint64));
  batch->n_addresses += sample->n_addresses;
  batch->threads[batch->n_samples] =
      sp_address_stacks_add_thread (self->stacks, process, sample->tid, time);
  batch->stacks[batch->n_samples++] =
      (SpAddressStack){ process, time, addresses, sample->n_addresses };
}

static gboolean
is_paused_at (SpDocument *document, gint64 time)
{
  gint64 to = sp_clamp_time (time) + 1, start;

  return document->pauses->len > 0 && !sp_document_find_unpaused (document, to - 1, &to, &start);
}

static gboolean
read_frames (Loader *self, SpHeapEvents *heap, GError **error)
{
  g_autofree Batch *batch = g_new0 (Batch, 1);
  const SpCaptureFrame *frame;
  guint64 n_read = 0;

  if (self->n_stacks > 0)
    sp_capture_reader_seek (self->reader, self->stacks_start);

  for (gsize i = 0;
       n_read < self->n_stacks && (frame = sp_capture_reader_next (self->reader)) != NULL; i++)
    {
      n_read += has_stack (frame);

      if (frame->type == SP_CAPTURE_FRAME_SAMPLE &&
          !is_paused_at (self->builder->document, frame->time))
        add_sample (self, batch, (const SpCaptureSample *) frame);
      else if (frame->type == SP_CAPTURE_FRAME_ALLOCATION)
        sp_heap_events_add_frame (heap,
                                  sp_process_model_ensure (self->model, frame->time, frame->pid),
                                  (const SpCaptureAllocation *) frame);

      if (i % CHECK_FRAMES == 0 && !report_file_progress (self, FIRST_PASS_SHARE, 1, error))
        return FALSE;
    }

  flush_batch (self, batch);

  if (n_read < self->n_stacks)
    sp_document_builder_set_damage (
        self->builder, "The file changed while it was being read. Some samples are missing.");

  return TRUE;
}

typedef struct
{
  SpProcess *process;
  gint64 time;
  SpCursor bytes;
  const GArray *extents;
} Block;

typedef gboolean (*BlockFunc) (gpointer decoder, const Block *block);

static gboolean
decode_calls (gpointer decoder, const Block *block)
{
  return sp_call_decoder_add_block (decoder, block->process, block->time, block->bytes,
                                    block->extents);
}

static gboolean
decode_heap (gpointer decoder, const Block *block)
{
  return sp_heap_events_add_block (decoder, block->process, block->time, block->bytes,
                                   block->extents);
}

static gboolean
decode_memory (gpointer decoder, const Block *block)
{
  return sp_heap_events_add_memory_block (decoder, block->process, block->time, block->bytes);
}

static gboolean
decode_rows (gpointer decoder, const Block *block)
{
  return sp_row_decoder_add_block (decoder, block->process, block->time, block->bytes);
}

static gboolean
decode_waits (gpointer decoder, const Block *block)
{
  return sp_wait_decoder_add_block (decoder, block->process, block->time, block->bytes);
}

static gboolean
decode_causes (gpointer loader, const Block *block)
{
  Loader *self = loader;

  return sp_decode_causes (self->builder, self->stacks, block->process, block->time, block->bytes);
}

static gboolean
decode_marks (gpointer builder, const Block *block)
{
  return sp_decode_marks (builder, sp_process_get_pid (block->process), block->time, block->bytes);
}

static gboolean
read_blocks (Loader *self,
             SpBlockKind kind,
             BlockFunc decode,
             gpointer decoder,
             const char *message,
             GError **error)
{
  const SpBlockList *list = &self->blocks[kind];

  if (list->n_other_versions > 0)
    sp_document_builder_add_notice (
        self->builder, "The capture has %s blocks of a later version, which are left out.",
        list->kind->name);

  for (guint i = 0; i < list->blocks->len; i++)
    {
      const SpBlockLocation *block = &g_array_index (list->blocks, SpBlockLocation, i);
      g_autoptr (GBytes) bytes = sp_block_list_read (list, block, self->builder);
      SpProcess *process;
      SpCursor cursor;

      if (bytes == NULL)
        continue;

      process = sp_process_model_ensure (self->model, block->time, block->pid);
      cursor = sp_cursor_make (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes));
      if (!decode (decoder, &(Block){ process, block->time, cursor, block->extents }))
        sp_block_list_note_damage (list, block, self->builder);

      if (!report_progress (self, (double) i / list->blocks->len, message, error))
        return FALSE;
    }

  return TRUE;
}

static gboolean
has_blocks (Loader *self, SpBlockKind kind)
{
  return self->blocks[kind].blocks->len > 0;
}

/* A metric that is read from pages takes no other rows. The recorder's own `rows` blocks are those
 * of `resident`, and any others may add to such a metric.
 */
static gboolean
has_exported_rows (Loader *self)
{
  const SpBlockList *list = &self->blocks[SP_BLOCK_ROWS];
  gboolean is_found = FALSE;

  for (guint i = 0; i < list->blocks->len && !is_found; i++)
    {
      g_autoptr (GBytes) bytes = sp_block_list_read (
          list, &g_array_index (list->blocks, SpBlockLocation, i), self->builder);

      is_found =
          bytes != NULL && !sp_rows_block_is_of (sp_cursor_make (g_bytes_get_data (bytes, NULL),
                                                                 g_bytes_get_size (bytes)),
                                                 SP_METRIC_RESIDENT);
    }

  return is_found;
}

/* Whether the tally was made of just the blocks that the capture has. */
static gboolean
has_tally_of (Loader *self, SpBlockKind kind)
{
  return self->tally != NULL && has_blocks (self, kind) &&
         self->tally->n_blocks[kind] == self->blocks[kind].blocks->len;
}

static gboolean
read_calls (Loader *self, SpCallDecoder *calls, GError **error)
{
  gboolean takes_sums = has_tally_of (self, SP_BLOCK_CALLS);

  for (guint i = 0; takes_sums && i < self->tally->calls->len; i++)
    takes_sums = !((SpCallTally *) self->tally->calls->pdata[i])->has_failed;
  for (guint i = 0; takes_sums && i < self->tally->calls->len; i++)
    sp_call_decoder_add_tally (calls, self->model, self->tally->calls->pdata[i]);

  return takes_sums ||
         read_blocks (self, SP_BLOCK_CALLS, decode_calls, calls, "Reading calls", error);
}

static gboolean
read_allocations (Loader *self, SpHeapEvents *heap, GError **error)
{
  if (has_tally_of (self, SP_BLOCK_HEAP) && heap->heap->pages->resident->len == 0 &&
      sp_heap_tally_agrees (self->tally->heap, self->model))
    heap->tally = self->tally->heap;
  else if (self->tally != NULL && has_blocks (self, SP_BLOCK_HEAP))
    g_debug ("The recorder's sums do not fit the capture, so its allocations are read");

  return (heap->tally != NULL ||
          read_blocks (self, SP_BLOCK_HEAP, decode_heap, heap, "Reading allocations", error)) &&
         read_blocks (self, SP_BLOCK_MEMORY, decode_memory, heap, "Reading allocations", error);
}

/* The second pass, which reads the samples, the allocations and the blocks. */
static gboolean
read_second_pass (Loader *self, GError **error)
{
  g_autoptr (SpCallDecoder) calls = NULL;
  g_autoptr (SpRowDecoder) rows = sp_row_decoder_new (self->builder, self->stacks);
  g_autoptr (SpWaitDecoder) waits = sp_wait_decoder_new (self->builder, self->stacks);
  g_auto (SpHeapEvents) heap = { 0 };
  gboolean holds_rows = has_exported_rows (self);

  if (holds_rows)
    self->tally = NULL;

  sp_heap_events_init (&heap, self->builder, self->stacks);
  if (has_blocks (self, SP_BLOCK_CALLS))
    calls = sp_call_decoder_new (self->builder, self->stacks);

  if (!read_frames (self, &heap, error) ||
      !read_blocks (self, SP_BLOCK_MARKS, decode_marks, self->builder, "Reading marks", error))
    return FALSE;

  sp_document_builder_settle_pauses (self->builder);
  if (!read_blocks (self, SP_BLOCK_WAITS, decode_waits, waits, "Reading waits", error) ||
      !read_blocks (self, SP_BLOCK_CAUSES, decode_causes, self, "Reading waits", error) ||
      !read_calls (self, calls, error) || !read_allocations (self, &heap, error))
    return FALSE;

  if (has_blocks (self, SP_BLOCK_WAITS))
    sp_wait_decoder_finish (waits, self->metric);
  if (calls != NULL)
    sp_call_decoder_finish (calls, self->end_time, holds_rows);

  return sp_heap_events_replay (&heap, self->model, holds_rows, self->cancellable, error) &&
         read_blocks (self, SP_BLOCK_ROWS, decode_rows, rows, "Reading the capture", error);
}

static void
note_damage (Loader *self)
{
  guint64 offset;
  const char *cause = sp_capture_reader_get_damage (self->reader, &offset);

  if (cause != NULL)
    sp_document_builder_set_damage (self->builder,
                                    "The capture is damaged at byte %" G_GUINT64_FORMAT
                                    " of %" G_GUINT64_FORMAT ": %s. What is whole is shown.",
                                    offset, sp_capture_reader_get_size (self->reader), cause);
  else if (self->lacks_end)
    sp_document_builder_add_notice (
        self->builder,
        "The recording did not end in order: it was cut short, or is still running.");
}

static SpDocument *
load_reader (SpCaptureReader *reader,
             const char *damage,
             SpTally *tally,
             SpSymbolOptions *options,
             GCancellable *cancellable,
             SpProgressFunc progress,
             gpointer progress_data,
             GError **error)
{
  g_autoptr (SpDocumentBuilder) builder = sp_document_builder_new ("syscap");
  g_autoptr (SpProcessModel) model = NULL;
  g_autoptr (SpSymbolizer) symbolizer = sp_symbolizer_new (options, NULL);
  g_autoptr (SpAddressStacks) stacks = NULL;
  g_auto (Loader) self = {
    .reader = reader,
    .builder = builder,
    .symbolizer = symbolizer,
    .cancellable = cancellable,
    .progress = progress,
    .progress_data = progress_data,
    .tally = tally,
    .end_time = G_MININT64,
    .metric = SP_NO_ID,
  };

  if ((builder->document->capture_fd =
           fcntl (sp_capture_reader_get_fd (reader), F_DUPFD_CLOEXEC, 3)) < 0)
    {
      sp_set_errno_error (error, errno, "cannot keep the capture open");
      return NULL;
    }

  sp_document_note_capture_size (builder->document);
  if (damage != NULL)
    sp_document_builder_set_damage (builder, "%s", damage);

  for (guint kind = 0; kind < SP_N_BLOCK_KINDS; kind++)
    sp_block_list_init (&self.blocks[kind], kind);

  if (!(self.model = model = read_first_pass (&self, error)))
    return NULL;

  note_damage (&self);
  read_header (&self);
  if (self.n_samples > 0 || !has_blocks (&self, SP_BLOCK_ROWS) || has_blocks (&self, SP_BLOCK_HEAP))
    self.metric = sp_document_builder_add_metric (builder, "cpu", SP_UNIT_SAMPLES,
                                                  find_period (builder->document));
  sp_symbolizer_start (symbolizer, model);
  self.stacks = stacks = sp_address_stacks_new (builder, symbolizer, model);

  if (!read_second_pass (&self, error) ||
      !sp_address_stacks_finish (stacks, cancellable, progress, progress_data, error))
    return NULL;

  return sp_document_builder_finish (builder, cancellable, error);
}

SpDocument *
sp_capture_load (int fd,
                 const char *damage,
                 SpSymbolOptions *options,
                 GCancellable *cancellable,
                 SpProgressFunc progress,
                 gpointer progress_data,
                 GError **error)
{
  g_autoptr (SpCaptureReader) reader = sp_capture_reader_new_from_fd (fd);

  if (reader == NULL)
    {
      if (errno == EBADMSG)
        g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, "it is not a capture");
      else if (errno == ENODATA)
        g_set_error (error, G_IO_ERROR, G_IO_ERROR_PARTIAL_INPUT,
                     "the capture ends inside its header, so it holds no data");
      else
        sp_set_errno_error (error, errno, "cannot read the capture");

      return NULL;
    }

  return load_reader (reader, damage, NULL, options, cancellable, progress, progress_data, error);
}

SpDocument *
sp_capture_load_writer (SpCaptureWriter *writer,
                        SpTally *tally,
                        SpSymbolOptions *options,
                        GCancellable *cancellable,
                        SpProgressFunc progress,
                        gpointer progress_data,
                        GError **error)
{
  g_autoptr (SpCaptureReader) reader = NULL;
  g_autofree char *damage = NULL;

  if (!(reader = sp_capture_writer_create_reader (writer)))
    {
      sp_set_errno_error (error, errno, "cannot read the capture back");
      return NULL;
    }

  if (sp_capture_writer_get_error (writer) != 0)
    damage = g_strdup_printf ("The capture ends early, because writing it failed: %s.",
                              g_strerror (sp_capture_writer_get_error (writer)));

  return load_reader (reader, damage, damage == NULL ? tally : NULL, options, cancellable, progress,
                      progress_data, error);
}
