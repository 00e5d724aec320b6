/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <errno.h>
#include <gio/gunixoutputstream.h>
#include <glib/gstdio.h>
#include <inttypes.h>

#include "commands/sp-cli-commands.h"
#include "output/sp-cli-text.h"
#include "sp-cli-files.h"

typedef struct
{
  gint64 start_time;
  GHashTable *double_counters; /* the ids of the counters whose values are doubles */
  gboolean keeps_secrets;
} Dump;

static void
print_text (const char *key, const char *value)
{
  g_autoptr (GString) text = g_string_new (NULL);

  for (; *value != 0; value++)
    {
      if (*value == '"' || *value == '\\')
        g_string_append_c (text, '\\');
      g_string_append_c (text, *value);
    }

  printf (" %s=\"", key);
  sp_cli_print (stdout, SP_CLI_STYLE_PLAIN, text->str);
  putchar ('"');
}

/* @value is the text of @frame. */
static void
print_masked (Dump *self, const char *key, const SpCaptureFrame *frame, const char *value)
{
  g_autofree char *masked = self->keeps_secrets ? NULL : sp_capture_mask_frame_text (frame);

  print_text (key, masked != NULL ? masked : value);
}

static void
print_stack (int32_t tid, const uint64_t *addresses, guint n_addresses)
{
  printf (" tid=%d stack=", tid);
  for (guint i = 0; i < n_addresses; i++)
    {
      if (i > 0)
        putchar (',');

      if (addresses[i] == SP_CAPTURE_CONTEXT_KERNEL)
        fputs ("kernel", stdout);
      else if (addresses[i] == SP_CAPTURE_CONTEXT_USER)
        fputs ("user", stdout);
      else
        printf ("0x%" PRIx64, addresses[i]);
    }
}

static void
print_sample (Dump *self, gconstpointer frame)
{
  const SpCaptureSample *sample = frame;

  print_stack (sample->tid, sample->addresses, sample->n_addresses);
}

static void
print_map (Dump *self, gconstpointer frame)
{
  const SpCaptureMap *map = frame;
  const char *build_id = sp_capture_map_get_build_id (map);

  printf (" start=0x%" PRIx64 " end=0x%" PRIx64 " offset=0x%" PRIx64 " inode=%" PRIu64, map->start,
          map->end, map->offset, map->inode);
  print_text ("path", map->path);
  if (build_id != NULL)
    printf (" build-id=%s", build_id);
}

static void
print_process (Dump *self, gconstpointer frame)
{
  print_masked (self, "command", frame, ((const SpCaptureProcess *) frame)->cmdline);
}

static void
print_fork (Dump *self, gconstpointer frame)
{
  printf (" child=%d", ((const SpCaptureFork *) frame)->child_pid);
}

static void
print_jitmap (Dump *self, gconstpointer frame)
{
  SpCaptureJitmapIter iter = { 0 };
  const char *name;
  uint64_t token;

  while ((name = sp_capture_jitmap_next (frame, &iter, &token)) != NULL)
    {
      printf (" token=0x%" PRIx64, token);
      print_text ("name", name);
    }
}

static void
print_counter_value (Dump *self, guint32 id, SpCaptureCounterValue value)
{
  if (g_hash_table_contains (self->double_counters, GUINT_TO_POINTER (id)))
    printf (" id=%u value=%.15g", id, value.as_double);
  else
    printf (" id=%u value=%" PRId64, id, value.as_int64);
}

static void
print_counter_define (Dump *self, gconstpointer frame)
{
  const SpCaptureCounterDefine *define = frame;

  for (const SpCaptureCounter *counter = define->counters;
       counter < define->counters + define->n_counters; counter++)
    {
      guint32 id = counter->id;

      if (counter->kind == SP_CAPTURE_COUNTER_DOUBLE)
        g_hash_table_add (self->double_counters, GUINT_TO_POINTER (id));
      else
        g_hash_table_remove (self->double_counters, GUINT_TO_POINTER (id));

      print_counter_value (self, id, counter->value);
      print_text ("category", counter->category);
      print_text ("name", counter->name);
      print_text ("description", counter->description);
    }
}

static void
print_counter_set (Dump *self, gconstpointer frame)
{
  const SpCaptureCounterSet *set = frame;

  for (guint i = 0; i < set->n_groups; i++)
    for (guint slot = 0; slot < G_N_ELEMENTS (set->groups[i].ids); slot++)
      if (set->groups[i].ids[slot] != 0)
        print_counter_value (self, set->groups[i].ids[slot], set->groups[i].values[slot]);
}

static void
print_mark (Dump *self, gconstpointer frame)
{
  const SpCaptureMark *mark = frame;

  printf (" duration=%" PRId64, mark->duration);
  print_text ("group", mark->group);
  print_text ("name", mark->name);
  print_text ("message", mark->message);
}

static void
print_metadata (Dump *self, gconstpointer frame)
{
  const SpCaptureMetadata *metadata = frame;

  print_text ("id", metadata->id);
  print_masked (self, "value", frame, metadata->value);
}

static void
print_log (Dump *self, gconstpointer frame)
{
  const SpCaptureLog *log = frame;

  printf (" severity=%u", log->severity);
  print_text ("domain", log->domain);
  print_text ("message", log->message);
}

static void
print_file_chunk (Dump *self, gconstpointer frame)
{
  const SpCaptureFileChunk *chunk = frame;

  print_text ("path", chunk->path);
  printf (" size=%u last=%s", chunk->n_bytes, chunk->is_last ? "true" : "false");
}

static void
print_allocation (Dump *self, gconstpointer frame)
{
  const SpCaptureAllocation *allocation = frame;

  printf (" pointer=0x%" PRIx64 " size=%" PRId64, allocation->pointer, allocation->size);
  print_stack (allocation->tid, allocation->addresses, allocation->n_addresses);
}

static void
print_overlay (Dump *self, gconstpointer frame)
{
  const SpCaptureOverlay *overlay = frame;

  printf (" layer=%u", overlay->layer);
  print_text ("source", overlay->source);
  print_text ("destination", overlay->source + overlay->source_length + 1);
}

static void
print_trace (Dump *self, gconstpointer frame)
{
  const SpCaptureTrace *trace = frame;

  printf (" entering=%s", trace->entering ? "true" : "false");
  print_stack (trace->tid, trace->addresses, trace->n_addresses);
}

static void
print_dbus_message (Dump *self, gconstpointer frame)
{
  static const char *const buses[] = { "system", "session", "accessibility", "other" };
  const SpCaptureDBusMessage *message = frame;

  printf (" bus=%s flags=%u size=%u", buses[message->bus], (guint) message->flags,
          message->n_bytes);
}

static const struct
{
  const char *name;
  void (*print) (Dump *self, gconstpointer frame);
} types[] = {
  [SP_CAPTURE_FRAME_TIMESTAMP] = { "timestamp" },
  [SP_CAPTURE_FRAME_SAMPLE] = { "sample", print_sample },
  [SP_CAPTURE_FRAME_MAP] = { "map", print_map },
  [SP_CAPTURE_FRAME_PROCESS] = { "process", print_process },
  [SP_CAPTURE_FRAME_FORK] = { "fork", print_fork },
  [SP_CAPTURE_FRAME_EXIT] = { "exit" },
  [SP_CAPTURE_FRAME_JITMAP] = { "jitmap", print_jitmap },
  [SP_CAPTURE_FRAME_COUNTER_DEFINE] = { "counter-define", print_counter_define },
  [SP_CAPTURE_FRAME_COUNTER_SET] = { "counter-set", print_counter_set },
  [SP_CAPTURE_FRAME_MARK] = { "mark", print_mark },
  [SP_CAPTURE_FRAME_METADATA] = { "metadata", print_metadata },
  [SP_CAPTURE_FRAME_LOG] = { "log", print_log },
  [SP_CAPTURE_FRAME_FILE_CHUNK] = { "file-chunk", print_file_chunk },
  [SP_CAPTURE_FRAME_ALLOCATION] = { "allocation", print_allocation },
  [SP_CAPTURE_FRAME_OVERLAY] = { "overlay", print_overlay },
  [SP_CAPTURE_FRAME_TRACE] = { "trace", print_trace },
  [SP_CAPTURE_FRAME_DBUS_MESSAGE] = { "dbus-message", print_dbus_message },
};

static void
print_frame (Dump *self, const SpCaptureFrame *frame)
{
  gboolean is_known = frame->type < G_N_ELEMENTS (types) && types[frame->type].name != NULL;
  gboolean is_early = frame->time < self->start_time;
  guint64 distance = is_early ? (guint64) self->start_time - (guint64) frame->time
                              : (guint64) frame->time - (guint64) self->start_time;

  printf ("%s%" PRIu64 ".%09" PRIu64 " %s cpu=%d pid=%d", is_early ? "-" : "",
          distance / 1000000000, distance % 1000000000,
          is_known ? types[frame->type].name : "unknown", frame->cpu, frame->pid);
  if (!is_known)
    printf (" type=%u size=%u", frame->type, frame->size);
  else if (types[frame->type].print != NULL)
    types[frame->type].print (self, frame);
  putchar ('\n');
}

static void
print_capture (SpCaptureReader *reader)
{
  g_autoptr (GHashTable) double_counters = g_hash_table_new (NULL, NULL);
  Dump dump = { sp_capture_reader_get_start_time (reader), double_counters,
                sp_capture_keeps_secrets (reader) };
  gboolean little_endian =
      (G_BYTE_ORDER == G_LITTLE_ENDIAN) != sp_capture_reader_is_swapped (reader);
  const SpCaptureFrame *frame;

  printf ("# capture start=%" PRId64 " end=%" PRId64 " byte-order=%s", dump.start_time,
          sp_capture_reader_get_end_time (reader), little_endian ? "little" : "big");
  print_text ("date", sp_capture_reader_get_wall_clock (reader));
  putchar ('\n');

  while ((frame = sp_capture_reader_next (reader)) != NULL && !ferror (stdout))
    print_frame (&dump, frame);
}

/* Loads input that is compressed, piped or in another format, and converts it to a plain capture.
 */
static SpCaptureReader *
convert_to_capture (SpCliOptions *options, const char *operand)
{
  g_autoptr (SpDocument) document = sp_cli_load_quietly (options, operand);
  g_autoptr (GOutputStream) stream = NULL;
  g_autoptr (GError) error = NULL;
  g_autofree char *path = NULL;
  SpCaptureReader *reader;
  int fd;

  if (document == NULL)
    return NULL;

  if (!g_str_equal (sp_document_get_format (document), "syscap"))
    sp_cli_notice ("%s is a %s profile; these are its frames as a capture", operand,
                   sp_document_get_format (document));

  fd = g_file_open_tmp ("sysprof-XXXXXX", &path, &error);
  if (fd >= 0)
    {
      g_unlink (path);
      stream = g_unix_output_stream_new (fd, TRUE);
    }

  if (fd < 0 || !sp_document_export (document, NULL, SP_EXPORT_FORMAT_SYSCAP, stream, NULL, &error))
    {
      sp_cli_fail (error);
      return NULL;
    }

  reader = sp_capture_reader_new_from_fd (fd);
  if (reader == NULL)
    sp_cli_notice ("cannot read %s as a capture: %s", operand, g_strerror (errno));
  return reader;
}

int
sp_cli_dump (int argc, char **argv)
{
  g_autoptr (SpCliOptions) options = sp_cli_options_new (
      "dump", "FILE",
      "Lists the frames of a capture in file order, one on each line: the seconds since\n"
      "the start, the type, and the fields.",
      NULL);
  g_autoptr (SpCaptureReader) reader = NULL;
  const char *operand, *damage;
  gboolean is_plain;
  uint64_t offset;

  if (!sp_cli_options_parse (options, argc, argv, 1, 1))
    return options->status;

  /* A plain capture is read directly, so that `dump` works on files that the document loader
   * rejects.
   */
  operand = options->operands[0];
  if (g_file_test (sp_cli_input_path (operand), G_FILE_TEST_IS_REGULAR))
    reader = sp_capture_reader_new (sp_cli_input_path (operand));

  is_plain = reader != NULL;
  if (!is_plain && (reader = convert_to_capture (options, operand)) == NULL)
    return SP_CLI_EXIT_ERROR;

  print_capture (reader);

  damage = sp_capture_reader_get_damage (reader, &offset);
  if (damage != NULL && is_plain)
    sp_cli_notice ("%s is damaged at byte %" PRIu64 ": %s", operand, offset, damage);
  return SP_CLI_EXIT_OK;
}
