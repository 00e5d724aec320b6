/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* A file is read twice. The first pass learns about processes and mappings, and skips the samples.
 * The second can then unwind each sample as it comes, so none is ever sorted or kept.
 */

#include <fcntl.h>

#include "base/sp-limits.h"
#include "base/sp-regular-file-private.h"
#include "document/load/sp-address-stacks-private.h"
#include "formats/perf/sp-perf-chains-private.h"
#include "formats/perf/sp-perf-metrics-private.h"
#include "formats/perf/sp-perf-origin-private.h"
#include "formats/perf/sp-perf-stretches-private.h"
#include "formats/perf/sp-perf-tasks-private.h"
#include "perf-event/sp-perf-stack-private.h"

#define RECORDS_PER_CHECK 4096

/* The part of the progress bar that the first pass takes. */
#define FIRST_PASS_SHARE 0.2

/* One place is left for `[truncated]`. */
#define MAX_ADDRESSES (SP_MAX_STACK_DEPTH - 1)

/* The records of one file. `perf record --threads` writes several. */
typedef struct
{
  int fd;
  guint64 size;
  guint64 start;
  guint64 end;
  GArray *bounds; /* guint64: the start, and places where reading can begin too */
} Part;

typedef struct
{
  const SpImport *import;
  SpDocumentBuilder *builder;
  SpPerfHeader header;
  SpPerfTasks tasks;
  SpPerfChains chains;
  GArray *parts;
  const Part *part; /* the one being read */

  /* From the first pass. */
  SpPerfReadMode first_pass_mode;
  guint64 n_others; /* records that are not samples, less those that the second pass has seen */
  gboolean first_pass_missed;
  SpIdMap sampled_events;
  guint64 n_samples;
  gint64 start_time;
  gint64 end_time;

  /* For the second. */
  gboolean is_timeless;
  SpProcessModel *model;
  SpPerfOrigin origin;
  SpUnwinder *unwinder;
  SpAddressStacks *stacks;
  SpPerfMetrics *metrics;
  guint64 *addresses;
  guint64 n_malformed;
  guint64 first_malformed;
} Import;

/* @serial counts the records so far that are not samples. It stands in for the time in a file that
 * has none.
 */
typedef gboolean (*RecordFunc) (Import *self,
                                const SpPerfRawRecord *raw,
                                gint64 serial,
                                GError **error);

static void
part_clear (gpointer data)
{
  Part *part = data;

  sp_clear_fd (&part->fd);
  g_array_unref (part->bounds);
}

static void
import_clear (Import *self)
{
  g_array_unref (self->parts);
  sp_perf_origin_clear (&self->origin);
  g_clear_pointer (&self->builder, sp_document_builder_free);
  sp_perf_header_clear (&self->header);
  sp_perf_tasks_clear (&self->tasks);
  sp_perf_chains_clear (&self->chains);
  sp_id_map_clear (&self->sampled_events);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Import, import_clear)

static gboolean
has_times (const SpPerfLayout *layout)
{
  return (layout->sample_type & PERF_SAMPLE_TIME) != 0;
}

static const SpPerfLayout *
get_layout (const Import *self, guint32 event)
{
  return &sp_perf_header_get_event (&self->header, event)->layout;
}

static gboolean
scan_record (Import *self, const SpPerfRawRecord *raw, gint64 serial, GError **error)
{
  const SpPerfLayout *layout;
  SpPerfRecord record;
  guint32 event;

  self->n_others += raw->type != PERF_RECORD_SAMPLE;

  if (raw->type >= SP_PERF_FIRST_TOOL_RECORD)
    {
      sp_perf_header_add_record (&self->header, raw);
      return TRUE;
    }

  if ((event = sp_perf_header_find_event (&self->header, raw)) == SP_ID_NONE)
    return TRUE;

  layout = get_layout (self, event);

  if (raw->type != PERF_RECORD_SAMPLE)
    {
      if (!sp_perf_record_decode (&record, layout, raw->data, raw->size))
        return TRUE;

      if (record.type == SP_PERF_RECORD_CALLCHAIN_DEFERRED)
        return sp_perf_chains_add_deferred (&self->chains, layout, &record, error);

      record.time = has_times (layout) ? MAX (record.time, 0) : serial;
      return sp_perf_tasks_add (&self->tasks, &record, error);
    }

  if (sp_id_map_lookup (&self->sampled_events, event) == SP_ID_NONE)
    sp_id_map_insert (&self->sampled_events, event, 0);

  if ((record.time = sp_perf_record_peek_time (layout, raw->data, raw->size)) > 0)
    {
      self->start_time = self->start_time > 0 ? MIN (self->start_time, record.time) : record.time;
      self->end_time = MAX (self->end_time, record.time);
    }

  self->is_timeless |= !has_times (layout);

  if (++self->n_samples <= (guint64) SP_MAX_ROWS * self->sampled_events.n_items)
    return TRUE;

  g_set_error (error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE, "it has more than %d samples",
               SP_MAX_ROWS);
  return FALSE;
}

static gboolean
has_stacks (const SpPerfEvent *event)
{
  return (event->layout.sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER)) != 0;
}

static void
unwind_sample (const Import *self,
               SpUnwinder *unwinder,
               gboolean is_complete,
               SpPerfUnwound *sample)
{
  const SpPerfEvent *event = sp_perf_header_get_event (&self->header, sample->event);

  sample->n_addresses =
      sp_perf_stack_build (unwinder, &event->layout, &sample->record, sample->process,
                           sample->addresses, MAX_ADDRESSES, &sample->truncated);

  /* If the event has no stacks at all, the profile gets one notice, and its samples are not each
   * marked as truncated.
   */
  if (!has_stacks (event))
    sample->truncated = FALSE;
  else if (!is_complete ||
           (event->exclude_user_chain && !sp_perf_layout_has_call_branches (&event->layout) &&
            !(event->layout.sample_type & PERF_SAMPLE_STACK_USER)))
    sample->truncated = TRUE;
}

static void
add_unwound (gpointer data, const SpPerfUnwound *const *samples, guint n_samples)
{
  SpAddressStack stacks[SP_ADDRESS_STACKS_BATCH];
  Import *self = data;

  for (guint i = 0; i < n_samples; i++)
    stacks[i] =
        (SpAddressStack){ samples[i]->process, samples[i]->record.time, samples[i]->addresses,
                          samples[i]->n_addresses, samples[i]->truncated };
  sp_address_stacks_add_batch (self->stacks, stacks, n_samples);

  for (guint i = 0; i < n_samples; i++)
    {
      SpPerfRecord record = samples[i]->record;
      guint32 thread =
          sp_address_stacks_add_thread (self->stacks, samples[i]->process, record.tid, record.time);

      self->first_pass_missed |=
          sp_id_map_lookup (&self->sampled_events, samples[i]->event) == SP_ID_NONE;
      if (self->is_timeless)
        record.time = 0;
      sp_perf_metrics_add_sample (self->metrics, samples[i]->event, &record, thread, stacks[i].id);
    }
}

static void
add_sample (Import *self, guint32 event, const SpPerfRecord *record)
{
  SpPerfUnwound sample = { *record, event,
                           sp_process_model_ensure (self->model, record->time, record->pid),
                           self->addresses };

  unwind_sample (self, self->unwinder,
                 sp_perf_chains_complete (&self->chains, get_layout (self, event), &sample.record),
                 &sample);

  /* The idle task, pid 0, is never named by a record. */
  if (G_UNLIKELY (record->pid == 0) && sp_process_get_name (sample.process) == NULL)
    sp_process_model_set_thread (self->model, record->time, 0, 0, "swapper");
  add_unwound (self, &(const SpPerfUnwound *){ &sample }, 1);
}

/* Takes the samples with a copied stack that need nothing but their process. */
static gboolean
unwind_ahead (gpointer data,
              SpUnwinder *unwinder,
              const SpPerfRawRecord *raw,
              SpPerfUnwound *sample)
{
  Import *self = data;
  SpPerfRecord *record = &sample->record;

  if (raw->type != PERF_RECORD_SAMPLE ||
      (sample->event = sp_perf_header_find_event (&self->header, raw)) == SP_ID_NONE ||
      !(get_layout (self, sample->event)->sample_type & PERF_SAMPLE_STACK_USER) ||
      sp_perf_layout_has_call_branches (get_layout (self, sample->event)) ||
      !sp_perf_record_decode (record, get_layout (self, sample->event), raw->data, raw->size) ||
      record->time <= 0 || record->pid == 0 || record->sample.n_counts > 1 ||
      (sample->process = sp_process_model_lookup (self->model, record->time, record->pid)) == NULL)
    return FALSE;

  unwind_sample (self, unwinder, TRUE, sample);
  return TRUE;
}

static gboolean
import_record (Import *self, const SpPerfRawRecord *raw, gint64 serial, GError **error)
{
  SpPerfRecord record;
  guint32 event;

  self->n_others -= raw->type != PERF_RECORD_SAMPLE;

  if (raw->type >= SP_PERF_FIRST_TOOL_RECORD)
    return TRUE;

  event = sp_perf_header_find_event (&self->header, raw);
  if (event == SP_ID_NONE ||
      !sp_perf_record_decode (&record, get_layout (self, event), raw->data, raw->size) ||
      record.time < 0)
    {
      self->n_malformed++;
    }
  else if (record.type == PERF_RECORD_SAMPLE)
    {
      if (!has_times (get_layout (self, event)))
        record.time = serial;
      add_sample (self, event, &record);
    }
  else
    {
      sp_perf_metrics_add_gap (self->metrics, event, &record);
    }

  return TRUE;
}

static void
report_progress (const Import *self, guint64 position, gboolean is_first_pass)
{
  double done = ((double) (self->part - (Part *) self->parts->data) +
                 (double) position / MAX (self->part->size, 1)) /
                self->parts->len;

  if (self->import->progress != NULL)
    self->import->progress (
        is_first_pass ? done * FIRST_PASS_SHARE : FIRST_PASS_SHARE + done * (1 - FIRST_PASS_SHARE),
        is_first_pass ? "Reading processes" : "Unwinding stacks", self->import->progress_data);
}

static void
note_damage (Import *self, const SpPerfStream *stream)
{
  const SpPerfHeader *header = &self->header;
  const char *cause = sp_perf_stream_get_damage (stream);

  if (header->is_unfinished)
    cause = "perf was stopped before it could finish the file";
  else if (cause == NULL && header->data_end > self->import->size)
    cause = "the records after it are missing";
  else if (cause == NULL && header->lacks_features)
    cause = "the build IDs and event names after it are missing";

  if (cause != NULL)
    sp_document_builder_set_damage (self->builder,
                                    "The file is damaged at byte %" G_GUINT64_FORMAT
                                    " of %" G_GUINT64_FORMAT ": %s. What is whole is shown.",
                                    sp_perf_stream_tell (stream), self->part->size, cause);
  else if (self->n_malformed > 0)
    sp_document_builder_set_damage (
        self->builder,
        "The file has malformed records, the first at byte %" G_GUINT64_FORMAT
        " and %" G_GUINT64_FORMAT " in all. The others are shown.",
        self->first_malformed, self->n_malformed);
}

static void
add_declined (gpointer data, const SpPerfRawRecord *raw, guint64 position)
{
  Import *self = data;

  if (self->n_malformed == 0)
    self->first_malformed = position;
  import_record (self, raw, 0, NULL);
}

static gboolean
check_stretches (gpointer data, guint64 position)
{
  Import *self = data;

  report_progress (self, position, FALSE);
  return !g_cancellable_is_cancelled (self->import->cancellable) &&
         sp_document_builder_check (self->builder, NULL);
}

/* Reads as much of the second pass as can be done in parallel, and returns where the rest begins.
 */
static guint64
read_stretches (Import *self)
{
  if (self->is_timeless || self->chains.deferred->len > 0)
    return self->part->start;

  return sp_perf_stretches_read (&(SpPerfStretches){
      self->part->fd, self->header.swap, self->part->bounds, sp_perf_origin_open_binary,
      &self->origin, unwind_ahead, add_unwound, add_declined, check_stretches, self });
}

/* Only copied stacks make samples larger than their heads, and only those are worth the threads. */
static void
note_bound (Import *self, const SpPerfStream *stream, const SpPerfRawRecord *raw)
{
  GArray *bounds = self->part->bounds;
  guint64 position = sp_perf_stream_tell (stream);

  if (raw->type == PERF_RECORD_SAMPLE && raw->size == SP_PERF_SAMPLE_HEAD &&
      !sp_perf_stream_has_inflated (stream) &&
      position >= g_array_index (bounds, guint64, bounds->len - 1) + SP_PERF_STRETCH_SIZE)
    g_array_append_val (bounds, position);
}

static gboolean
read_part (Import *self, RecordFunc func, GError **error)
{
  gboolean is_first_pass = func == scan_record;
  g_autoptr (SpPerfStream) stream = sp_perf_stream_new (
      self->part->fd, is_first_pass ? self->part->start : read_stretches (self), self->part->end,
      self->header.swap, is_first_pass ? self->first_pass_mode : SP_PERF_READ_ALL);
  SpPerfRawRecord raw;
  gint64 serial = 0;

  for (guint64 i = 0; sp_perf_stream_next (stream, &raw); i++)
    {
      serial += raw.type != PERF_RECORD_SAMPLE;

      if (i % RECORDS_PER_CHECK == 0)
        {
          report_progress (self, sp_perf_stream_tell (stream), is_first_pass);
          if (g_cancellable_set_error_if_cancelled (self->import->cancellable, error) ||
              !sp_document_builder_check (self->builder, error))
            return FALSE;
        }

      if (self->n_malformed == 0)
        self->first_malformed = sp_perf_stream_tell (stream);
      if (is_first_pass)
        note_bound (self, stream, &raw);
      if (!func (self, &raw, serial, error))
        return FALSE;
    }

  if (!is_first_pass)
    note_damage (self, stream);
  return TRUE;
}

static gboolean
read_records (Import *self, RecordFunc func, GError **error)
{
  for (guint i = 0; i < self->parts->len; i++)
    {
      self->part = &g_array_index (self->parts, Part, i);
      if (!read_part (self, func, error))
        return FALSE;
    }

  return TRUE;
}

static void
add_part (Import *self, int fd, guint64 size, guint64 start, guint64 end)
{
  Part part = { fd, size, start, MIN (end, size), g_array_new (FALSE, FALSE, sizeof (guint64)) };

  g_array_append_val (part.bounds, start);
  g_array_append_val (self->parts, part);
}

/* The file `data` of a directory has the header, and `data.0` and so on have only records. */
static gboolean
open_parts (Import *self, GError **error)
{
  const SpImport *import = self->import;

  add_part (self, fcntl (import->fd, F_DUPFD_CLOEXEC, 3), import->size, self->header.data_start,
            self->header.data_end);
  for (guint i = 0; self->header.is_directory && import->path != NULL; i++)
    {
      g_autofree char *path = g_strdup_printf ("%s.%u", import->path, i);
      struct stat info;
      int fd;

      if (!g_file_test (path, G_FILE_TEST_EXISTS))
        break;
      if ((fd = sp_regular_file_open (AT_FDCWD, path, &info, error)) < 0)
        return FALSE;
      add_part (self, fd, info.st_size, 0, info.st_size);
    }

  return TRUE;
}

static void
add_text (Import *self, const char *key, const char *value)
{
  if (value != NULL)
    sp_document_builder_add_metadata (self->builder, key, value);
}

static void
add_number (Import *self, const char *key, guint64 value)
{
  g_autofree char *text = g_strdup_printf ("%" G_GUINT64_FORMAT, value);

  add_text (self, key, value != 0 ? text : NULL);
}

static void
describe_event (Import *self, const SpPerfEvent *event)
{
  gboolean has_copies = (event->layout.sample_type & PERF_SAMPLE_STACK_USER) != 0;

  add_text (self, "event", event->name);
  add_number (self, "frequency", event->frequency);
  add_text (self, "unwind", has_copies ? "auto" : has_stacks (event) ? "fp" : NULL);
  add_number (self, "stack-size", has_copies ? event->stack_size : 0);
  add_text (self, "kernel", event->exclude_kernel ? "false" : "true");

  if (!has_stacks (event))
    sp_document_builder_add_notice (self->builder,
                                    "The samples have no stacks, so callers are not known. Record "
                                    "with `perf record --call-graph dwarf` to get them.");
  else if (has_copies && sp_machine_get_register_mask (event->layout.machine) == 0)
    sp_document_builder_add_notice (self->builder,
                                    "Copies of stacks can be unwound only for x86-64 and aarch64. "
                                    "Record with `perf record -g` to use frame pointers.");
}

static void
describe_recording (Import *self, const SpPerfOrigin *origin)
{
  const SpPerfHeader *header = &self->header;
  const SpPerfEvent *event = sp_perf_metrics_get_main_event (self->metrics);
  g_autoptr (GDateTime) date =
      origin->is_date_certain ? g_date_time_new_from_unix_utc (origin->start_usec / G_USEC_PER_SEC)
                              : NULL;

  add_text (self, "sampler", "perf");
  if (event != NULL)
    describe_event (self, event);

  add_text (self, "arch", header->architecture);
  add_text (self, "command", header->command);
  add_text (self, "hostname", header->host_name);
  add_text (self, "uname.release", header->kernel_release);
  add_text (self, "cpu", header->cpu);
  add_text (self, "perf.version", header->version);

  if (date != NULL)
    sp_document_builder_set_date (self->builder, date);
  if (self->is_timeless)
    sp_document_builder_set_timeless (self->builder, 0);
}

static gboolean
import_samples (Import *self, GError **error)
{
  const SpImport *import = self->import;
  g_autoptr (SpProcessModel) model = sp_perf_tasks_build_model (&self->tasks, &self->header);
  g_autoptr (SpPerfMetrics) metrics =
      sp_perf_metrics_new (self->builder, &self->header, &self->sampled_events);
  SpPerfOrigin *origin = &self->origin;
  g_autoptr (SpUnwinder) unwinder = sp_unwinder_new (sp_perf_origin_open_binary, origin);
  g_autoptr (SpSymbolizer) symbolizer = NULL;
  g_autoptr (SpAddressStacks) stacks = NULL;
  g_autofree guint64 *addresses = g_new (guint64, MAX_ADDRESSES);

  sp_perf_header_settle_machine (&self->header);
  sp_perf_origin_init (origin, import, &self->header, self->start_time, self->end_time);

  symbolizer = sp_symbolizer_new (import->options, origin->store);
  sp_symbolizer_set_clock (symbolizer, origin->start_usec, self->start_time, self->end_time);
  sp_symbolizer_set_kernel (symbolizer, self->tasks.kernel_build_id, self->tasks.kernel_symbol,
                            self->tasks.kernel_address);
  sp_symbolizer_start (symbolizer, model);
  stacks = sp_address_stacks_new (self->builder, symbolizer, model);

  self->model = model;
  self->metrics = metrics;
  self->unwinder = unwinder;
  self->stacks = stacks;
  self->addresses = addresses;
  describe_recording (self, origin);

  if (!read_records (self, import_record, error))
    return FALSE;

  self->first_pass_missed = (self->first_pass_missed || self->n_others != 0) &&
                            self->first_pass_mode == SP_PERF_READ_SOME_HEADS;
  return !self->first_pass_missed &&
         sp_address_stacks_finish (stacks, import->cancellable, import->progress,
                                   import->progress_data, error);
}

/* Returns NULL with no error if the first pass, in @first_pass_mode, jumped over records that are
 * not samples. The caller then tries again without jumping.
 */
static SpDocument *
import_file (const SpImport *import, SpPerfReadMode first_pass_mode, GError **error)
{
  g_auto (Import) self = { .import = import,
                           .first_pass_mode = first_pass_mode,
                           .builder = sp_document_builder_new ("perf"),
                           .parts = g_array_new (FALSE, FALSE, sizeof (Part)) };

  g_array_set_clear_func (self.parts, part_clear);
  sp_perf_tasks_init (&self.tasks);
  sp_perf_chains_init (&self.chains);
  if (import->damage != NULL)
    sp_document_builder_set_damage (self.builder, "%s", import->damage);

  if (!sp_perf_header_read (&self.header, import, error) || !open_parts (&self, error) ||
      !read_records (&self, scan_record, error))
    return NULL;

  if (self.header.is_directory && self.parts->len == 1 && self.n_samples == 0)
    {
      g_set_error_literal (
          error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
          "it is one part of a directory from `perf record --threads`. Open that directory");
      return NULL;
    }

  if (self.header.events->len == 0)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                           "its perf.data ends before the list of its events");
      return NULL;
    }

  return import_samples (&self, error)
             ? sp_document_builder_finish (self.builder, import->cancellable, error)
             : NULL;
}

SpDocument *
sp_import_perf_data (const SpImport *import, GError **error)
{
  g_autoptr (GError) cause = NULL;
  SpDocument *document = import_file (import, SP_PERF_READ_SOME_HEADS, &cause);

  if (document == NULL && cause == NULL)
    document = import_file (import, SP_PERF_READ_HEADS, &cause);
  if (document == NULL)
    g_propagate_prefixed_error (error, g_steal_pointer (&cause), "cannot read %s: ", import->name);

  return document;
}
