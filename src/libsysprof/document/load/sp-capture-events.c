/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "document/load/sp-capture-events-private.h"

#include <sp-capture-private.h>

#include "blocks/sp-metadata-ids-private.h"
#include "document/load/sp-pause-events-private.h"
#include "document/sp-document-private.h"

/* The values of a counter whose definition comes later in the file. */
typedef struct
{
  gint64 time;
  SpCaptureCounterValue value;
  guint32 id;
  gint32 pid;
} EarlyValue;

struct _SpCaptureEvents
{
  SpDocumentBuilder *builder;
  gint64 start_time;
  GArray *pauses; /* SpPauseEvent */

  /* GNOME Sysprof does not renumber the counter ids of instrumented programs, so they can collide
   * with its own ids and with each other. A value is therefore looked up by pid and id first, and
   * only then by id alone.
   */
  SpIdMap counters_by_pid;
  SpIdMap counters_by_id;
  GArray *early_values;

  GHashTable *open_files; /* path as stored → SpFileData */
  GHashTable *file_ids;   /* path → its id */

  guint n_recordings;
  guint n_endings;
  guint n_cpu_times;
  gint64 cpu_time;
  guint32 upstream_lost; /* GNOME Sysprof's counter of lost samples, or SP_ID_NONE */
  double n_upstream_lost;
  double n_logged_lost;
  gboolean has_gaps;
  guint64 n_unread;
};

static void
file_free (gpointer data)
{
  SpFileData *file = data;

  g_clear_pointer (&file->extents, g_array_unref);
  g_free (file);
}

SpCaptureEvents *
sp_capture_events_new (SpDocumentBuilder *builder, gint64 start_time)
{
  SpCaptureEvents *self = g_new0 (SpCaptureEvents, 1);

  self->builder = builder;
  self->start_time = start_time;
  self->pauses = g_array_new (FALSE, FALSE, sizeof (SpPauseEvent));
  self->early_values = g_array_new (FALSE, FALSE, sizeof (EarlyValue));
  self->open_files = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, file_free);
  self->file_ids = g_hash_table_new (NULL, NULL);
  self->upstream_lost = SP_ID_NONE;
  return self;
}

void
sp_capture_events_free (SpCaptureEvents *self)
{
  sp_id_map_clear (&self->counters_by_pid);
  sp_id_map_clear (&self->counters_by_id);
  g_array_unref (self->early_values);
  g_array_unref (self->pauses);
  g_hash_table_unref (self->open_files);
  g_hash_table_unref (self->file_ids);
  g_free (self);
}

static inline guint64
counter_key (gint32 pid, guint32 id)
{
  return (guint64) (guint32) pid << 32 | id;
}

static gboolean
is_counter (SpCaptureEvents *self, guint32 counter, const SpCaptureCounter *definition)
{
  const SpDocumentCounter *known =
      counter != SP_ID_NONE ? sp_document_get_counter (self->builder->document, counter) : NULL;

  return known != NULL && g_str_equal (known->category, definition->category) &&
         g_str_equal (known->name, definition->name) &&
         known->is_integer == (definition->kind != SP_CAPTURE_COUNTER_DOUBLE);
}

static void
define_counters (SpCaptureEvents *self, const SpCaptureCounterDefine *frame)
{
  for (guint i = 0; i < frame->n_counters; i++)
    {
      const SpCaptureCounter *definition = &frame->counters[i];
      guint64 key = counter_key (frame->frame.pid, definition->id);
      guint32 counter = sp_id_map_lookup (&self->counters_by_pid, key);

      if (is_counter (self, counter, definition))
        continue;

      counter = sp_document_builder_add_counter (self->builder, definition->category,
                                                 definition->name, definition->description,
                                                 definition->kind != SP_CAPTURE_COUNTER_DOUBLE);
      sp_id_map_insert (&self->counters_by_pid, key, counter);
      if (frame->frame.pid == -1 ||
          sp_id_map_lookup (&self->counters_by_id, definition->id) == SP_ID_NONE)
        sp_id_map_insert (&self->counters_by_id, definition->id, counter);

      if (g_str_equal (definition->category, "Sampler") &&
          g_str_equal (definition->name, "Lost Samples"))
        self->upstream_lost = counter;
    }
}

/* GNOME Sysprof tells of lost samples in a counter, in its log, or in both. @total is what one of
 * them adds up to so far.
 */
static void
note_upstream_loss (SpCaptureEvents *self, gint64 time, double total)
{
  if (self->has_gaps || total <= self->n_upstream_lost || total >= (double) G_MAXINT64)
    return;

  sp_document_builder_add_gap (self->builder, time, 0, -1,
                               (guint64) (total - self->n_upstream_lost), FALSE);
  self->n_upstream_lost = total;
}

/* FALSE if the counter is not defined. */
static gboolean
add_counter_value (SpCaptureEvents *self, const EarlyValue *item)
{
  guint32 counter = sp_id_map_lookup (&self->counters_by_pid, counter_key (item->pid, item->id));
  double value;

  if (counter == SP_ID_NONE &&
      (counter = sp_id_map_lookup (&self->counters_by_id, item->id)) == SP_ID_NONE)
    return FALSE;

  value = g_array_index (self->builder->document->counters, SpCounterData, counter).item.is_integer
              ? (double) item->value.as_int64
              : item->value.as_double;
  sp_document_builder_add_counter_value (self->builder, counter, item->time, value);

  if (counter == self->upstream_lost)
    note_upstream_loss (self, item->time, value);
  return TRUE;
}

static void
set_counters (SpCaptureEvents *self, const SpCaptureCounterSet *frame)
{
  for (guint i = 0; i < frame->n_groups; i++)
    for (gsize slot = 0; slot < G_N_ELEMENTS (frame->groups[i].ids); slot++)
      {
        EarlyValue item = { frame->frame.time, frame->groups[i].values[slot],
                            frame->groups[i].ids[slot], frame->frame.pid };

        if (item.id != 0 && !add_counter_value (self, &item) && item.id < 1 << 24)
          g_array_append_val (self->early_values, item);
      }
}

static void
add_file (SpCaptureEvents *self, const char *stored_path, SpFileData *file)
{
  GArray *files = self->builder->document->files;
  g_autofree char *path = g_strdup (stored_path);
  gpointer id;

  file->item.compressed = g_str_has_suffix (path, ".gz");
  if (file->item.compressed)
    path[strlen (path) - 3] = '\0';
  file->item.path = sp_document_builder_intern (self->builder, path, NULL);

  /* If a file is embedded twice, the first copy is used, except that a plain copy wins over a
   * compressed one.
   */
  if (!g_hash_table_lookup_extended (self->file_ids, file->item.path, NULL, &id))
    {
      g_hash_table_insert (self->file_ids, (gpointer) file->item.path,
                           GUINT_TO_POINTER (files->len));
      g_array_append_vals (files, file, 1);
      file->extents = NULL;
    }
  else if (!file->item.compressed &&
           g_array_index (files, SpFileData, GPOINTER_TO_UINT (id)).item.compressed)
    {
      SpFileData *known = &g_array_index (files, SpFileData, GPOINTER_TO_UINT (id));

      g_array_unref (known->extents);
      *known = *file;
      file->extents = NULL;
    }
}

static void
add_chunk (SpCaptureEvents *self, const SpCaptureFileChunk *chunk, guint64 offset)
{
  SpExtent extent = { offset + G_STRUCT_OFFSET (SpCaptureFileChunk, data), chunk->n_bytes };
  SpFileData *file;

  if (g_str_has_prefix (chunk->path, SP_CAPTURE_BLOCK_PREFIX))
    return;

  if (!(file = g_hash_table_lookup (self->open_files, chunk->path)))
    {
      file = g_new0 (SpFileData, 1);
      file->extents = g_array_new (FALSE, FALSE, sizeof (SpExtent));
      g_hash_table_insert (self->open_files, g_strdup (chunk->path), file);
    }

  g_array_append_val (file->extents, extent);
  file->item.size += extent.size;

  if (chunk->is_last)
    {
      add_file (self, chunk->path, file);
      g_hash_table_remove (self->open_files, chunk->path);
    }
}

/* Adds `key=value` lines as metadata. */
static void
add_settings (SpCaptureEvents *self, const char *text)
{
  g_auto (GStrv) lines = g_strsplit (text, "\n", 0);

  for (char **line = lines; *line != NULL; line++)
    {
      char *equals = strchr (*line, '=');
      g_autofree char *value = NULL;
      gsize n_backslashes = 0;

      if (equals == NULL)
        continue;

      /* Drop an unpaired backslash at the end, about which g_strcompress() would warn. */
      for (const char *at = strchr (equals, '\0') - 1; *at == '\\'; at--)
        n_backslashes++;
      equals[strlen (equals) - n_backslashes % 2] = '\0';

      *equals = '\0';
      value = g_strcompress (equals + 1);
      sp_document_builder_add_metadata (self->builder, *line, value);

      if (g_str_equal (*line, "cpu-ns"))
        {
          gint64 cpu_time = g_ascii_strtoll (value, NULL, 10);

          self->cpu_time = sp_clamp_time (self->cpu_time + CLAMP (cpu_time, 0, SP_TIME_LIMIT));
          self->n_cpu_times++;
        }
    }
}

static void
add_gap (SpCaptureEvents *self, const SpCaptureMetadata *frame, gboolean throttled)
{
  char *rest;
  gint64 count = g_ascii_strtoll (frame->value, &rest, 10);
  gint64 duration = g_ascii_strtoll (rest, NULL, 10);

  self->has_gaps |= !throttled;
  if (count > 0)
    sp_document_builder_add_gap (self->builder, frame->frame.time, duration, frame->frame.cpu,
                                 count, throttled);
}

static void
add_metadata (SpCaptureEvents *self, const SpCaptureMetadata *frame)
{
  SpRunFrame run;

  if (sp_run_frame_parse (&frame->frame, &run))
    {
      SpPauseEvent ending = { sp_clamp_time (run.start) + sp_clamp_time (run.duration),
                              SP_PAUSER_USER | SP_PAUSER_PROGRAM };

      sp_document_builder_add_run (self->builder, run);
      g_array_append_val (self->pauses, ending);
    }
  else if (g_str_equal (frame->id, SP_RECORDING_ID))
    {
      self->n_recordings++;
      add_settings (self, frame->value);
    }
  else if (g_str_equal (frame->id, SP_TOTALS_ID))
    {
      self->n_endings++;
      add_settings (self, frame->value);
    }
  else if (g_str_equal (frame->id, SP_LOST_ID))
    add_gap (self, frame, FALSE);
  else if (g_str_equal (frame->id, SP_THROTTLED_ID))
    add_gap (self, frame, TRUE);
  else if (!g_str_has_prefix (frame->id, "sp."))
    sp_document_builder_add_metadata (self->builder, frame->id, frame->value);
}

static void
add_log (SpCaptureEvents *self, const SpCaptureLog *log)
{
  if (g_str_equal (log->domain, SP_PAUSE_DOMAIN))
    {
      SpPauseEvent event = { log->frame.time,
                             log->frame.pid < 0 ? SP_PAUSER_USER : SP_PAUSER_PROGRAM,
                             g_str_equal (log->message, SP_PAUSE_BEGINS) };

      g_array_append_val (self->pauses, event);
      return;
    }

  sp_document_builder_add_log (self->builder, log->frame.time, log->frame.pid, log->severity,
                               log->domain, log->message);

  if (!g_str_equal (log->domain, "Sampler"))
    return;

  if (g_str_has_prefix (log->message, "Lost ") && g_str_has_suffix (log->message, " samples"))
    note_upstream_loss (self, log->frame.time,
                        self->n_logged_lost +=
                        (double) g_ascii_strtoull (log->message + strlen ("Lost "), NULL, 10));
  else if (self->upstream_lost == SP_ID_NONE)
    sp_document_builder_add_notice (self->builder, "%s", log->message);
}

static void
add_mark (SpCaptureEvents *self, const SpCaptureMark *mark)
{
  /* GTK records some instants as spans that start at time 0, when the machine booted. Their end is
   * the real time of the event.
   */
  gboolean since_boot =
      mark->frame.time == 0 && self->start_time > 0 && mark->duration >= self->start_time;

  sp_document_builder_add_mark (self->builder, since_boot ? mark->duration : mark->frame.time,
                                since_boot ? 0 : mark->duration, mark->frame.cpu, mark->frame.pid,
                                mark->group, mark->name, mark->message);
}

void
sp_capture_events_add_frame (SpCaptureEvents *self, const SpCaptureFrame *frame, guint64 offset)
{
  static const char *const buses[] = { "system", "session", "accessibility", "other" };
  const SpCaptureDBusMessage *message = (const SpCaptureDBusMessage *) frame;

  switch (frame->type)
    {
    case SP_CAPTURE_FRAME_MARK:
      add_mark (self, (const SpCaptureMark *) frame);
      break;
    case SP_CAPTURE_FRAME_COUNTER_DEFINE:
      define_counters (self, (const SpCaptureCounterDefine *) frame);
      break;
    case SP_CAPTURE_FRAME_COUNTER_SET:
      set_counters (self, (const SpCaptureCounterSet *) frame);
      break;
    case SP_CAPTURE_FRAME_METADATA:
      add_metadata (self, (const SpCaptureMetadata *) frame);
      break;
    case SP_CAPTURE_FRAME_LOG:
      add_log (self, (const SpCaptureLog *) frame);
      break;
    case SP_CAPTURE_FRAME_FILE_CHUNK:
      add_chunk (self, (const SpCaptureFileChunk *) frame, offset);
      break;
    case SP_CAPTURE_FRAME_DBUS_MESSAGE:
      sp_document_builder_add_bus_message (self->builder, frame->time, buses[message->bus],
                                           message->data, message->n_bytes);
      break;
    case SP_CAPTURE_FRAME_TRACE:
      self->n_unread++;
      break;
    default:
      break;
    }
}

void
sp_capture_events_finish (SpCaptureEvents *self, gint64 end_time)
{
  sp_pause_events_replay (self->pauses, end_time, self->builder);

  for (guint i = 0; i < self->early_values->len; i++)
    add_counter_value (self, &g_array_index (self->early_values, EarlyValue, i));

  /* In a merged capture, a sum that covers only some recordings would mean nothing. */
  if (self->n_cpu_times > 0 && self->n_cpu_times >= self->n_recordings)
    sp_document_builder_set_cpu_time (self->builder, self->cpu_time);

  if (self->n_unread > 0)
    sp_document_builder_add_notice (self->builder,
                                    "The capture has %" G_GUINT64_FORMAT
                                    " trace frames, which this version does not show.",
                                    self->n_unread);
}

gboolean
sp_capture_events_lack_end (SpCaptureEvents *self)
{
  return self->n_endings < self->n_recordings;
}
