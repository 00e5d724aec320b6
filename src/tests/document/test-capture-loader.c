/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <fcntl.h>
#include <sysprof.h>

#include "base/sp-gunzip-private.h"
#include "base/sp-regular-file-private.h"
#include "document/load/sp-capture-loader-private.h"
#include "support/sp-test-document.h"
#include "support/sp-test.h"

#define START 1000000

static SpCaptureWriter *
new_writer (void)
{
  SpCaptureWriter *writer = sp_capture_writer_new ("capture");

  sp_capture_writer_set_time_range (writer, START, START + 1000);
  sp_capture_writer_set_wall_clock (writer, "2020-01-31T09:30:00Z");
  return writer;
}

/* @stack is names with `;` between them, the outermost first. */
static void
add_sample (SpCaptureWriter *writer, gint64 time, int pid, int tid, const char *stack)
{
  g_auto (GStrv) names = g_strsplit (stack, ";", 0);
  guint n_names = g_strv_length (names);
  g_autofree guint64 *addresses = g_new (guint64, n_names);

  for (guint i = 0; i < n_names; i++)
    addresses[n_names - 1 - i] = sp_capture_writer_add_jitmap (writer, names[i]);

  g_assert_true (
      sp_capture_writer_add_sample (writer, START + time, 0, pid, tid, addresses, n_names));
}

static void
add_metadata (SpCaptureWriter *writer, gint64 time, int pid, const char *id, const char *value)
{
  g_assert_true (sp_capture_writer_add_metadata (writer, START + time, 1, pid, id, value));
}

static SpDocument *
load (SpCaptureWriter *writer)
{
  g_autoptr (GError) error = NULL;
  SpDocument *document = sp_document_new_from_writer (writer, NULL, NULL, NULL, NULL, &error);

  g_assert_no_error (error);
  return document;
}

static void
test_empty (void)
{
  g_autoptr (SpCaptureWriter) writer = new_writer ();
  g_autoptr (SpDocument) document = load (writer);

  g_assert_cmpstr (sp_document_get_metric (document, 0)->name, ==, "cpu");
  g_assert_cmpint (sp_document_get_clock_start (document), ==, START);
  g_assert_cmpint (sp_document_get_duration (document), ==, 1000);
  g_assert_cmpint (g_date_time_get_year (sp_document_get_date (document)), ==, 2020);
  g_assert_null (sp_document_get_damage (document));
  g_assert_null (sp_document_get_notices (document)[0]);
  sp_assert_folded (document, NULL, "");
}

static void
test_processes_and_threads (void)
{
  g_autoptr (SpCaptureWriter) writer = new_writer ();
  g_autoptr (GString) text = g_string_new (NULL);
  g_autoptr (SpDocument) document = NULL;

  /* The samples come before the frames that explain them. */
  add_sample (writer, 450, 11, 11, "second");
  add_sample (writer, 250, 11, 12, "[truncated];work");
  add_sample (writer, 50, 10, 10, "main");
  add_sample (writer, 60, 99, 99, "");

  add_metadata (writer, 0, -1, "sp.recording.1", "sampler=perf\n");
  sp_capture_writer_add_process (writer, START, -1, 10, "/usr/bin/make -j2");
  sp_capture_writer_add_fork (writer, START + 100, -1, 10, 11);
  add_metadata (writer, 200, 11, "sp.exec.1", "gcc");
  add_metadata (writer, 210, 11, "sp.thread.1", "12 worker");
  sp_capture_writer_add_exit (writer, START + 300, -1, 11);
  sp_capture_writer_add_fork (writer, START + 400, -1, 10, 11);
  add_metadata (writer, 410, 11, "sp.exec.1", "ld");

  document = load (writer);
  sp_assert_folded (document, NULL,
                    "[pid 99];[no stack] 1\ngcc;[truncated];work 1\nld;second 1\nmake;main 1\n");
  g_assert_cmpuint (sp_document_get_quality (document)->truncated, ==, 1);
  g_assert_cmpstr (
      sp_document_get_thread (document, sp_document_get_metric (document, 0)->threads[2])->name, ==,
      "worker");

  for (guint i = 0; i < sp_document_get_n_processes (document); i++)
    {
      const SpDocumentProcess *process = sp_document_get_process (document, i);

      g_string_append_printf (text, "%d %s %d..%d from %d\n", process->pid, process->name,
                              (int) process->start, (int) process->end, (int) process->parent);
    }

  g_assert_cmpstr (text->str, ==,
                   "10 make 0..1000 from -1\n11 gcc 200..300 from 0\n11 ld 410..1000 from 0\n99 "
                   "[pid 99] 0..1000 from -1\n");
}

static guint64
find_symbol (const char *binary, const char *name)
{
  g_autofree char *line = sp_test_output ("nm %s | grep ' %s$'", binary, name);

  return g_ascii_strtoull (line, NULL, 16);
}

static void
test_names_from_disk (void)
{
  g_autoptr (SpCaptureWriter) writer = NULL;
  g_autoptr (SpDocument) document = NULL;
  g_autofree char *directory = g_get_current_dir ();
  g_autofree char *path = g_build_filename (directory, "libx.so", NULL);
  gint64 now;
  const SpDocumentFrame *frame;
  guint64 offset;
  guint32 stack;

  sp_test_sh ("printf 'static inline __attribute__((always_inline)) void inner (void)\\n{ __asm__ "
              "volatile (\"spot: nop\"); }\\nvoid outer (void) { inner (); }\\n' > x.c && gcc -O2 "
              "-g -shared -o libx.so x.c");
  offset = find_symbol ("libx.so", "spot");

  writer = sp_capture_writer_new (NULL);
  now = sp_capture_current_time ();
  sp_capture_writer_add_process (writer, now, -1, 10, "p");
  sp_capture_writer_add_map (writer, now, -1, 10, 0x100000, 0x200000, 0, 0, path, NULL);
  sp_capture_writer_add_map (writer, now, -1, 10, 0x300000, 0x400000, 0, 0, "/gone/tool (deleted)",
                             NULL);
  sp_capture_writer_add_sample (
      writer, now + 1, 0, 10, 10,
      (guint64[]){ SP_CAPTURE_CONTEXT_USER, 0x100000 + offset, 0x300011, 0x999999 }, 4);

  document = load (writer);
  sp_assert_folded (document, NULL, "p;[unknown];tool+0x10;outer;inner 1\n");

  stack = sp_document_get_metric (document, 0)->stacks[0];
  frame = sp_document_get_frame (document, sp_document_get_stack_frame (document, stack));
  g_assert_true (frame->inlined && g_str_has_suffix (frame->file, "x.c"));
  g_assert_cmpuint (frame->line, ==, 2);
  g_assert_cmpuint (frame->offset, ==, offset);
  g_assert_cmpint (sp_document_get_function (document, frame->function)->kind, ==,
                   SP_CODE_KIND_LIBRARY);

  stack = sp_document_get_stack_caller (document, stack);
  frame = sp_document_get_frame (document, sp_document_get_stack_frame (document, stack));
  g_assert_false (frame->inlined);
  g_assert_cmpuint (frame->line, ==, 3);

  frame = sp_document_get_frame (
      document,
      sp_document_get_stack_frame (document, sp_document_get_stack_caller (document, stack)));
  g_assert_cmpstr (sp_document_get_module (
                       document, sp_document_get_function (document, frame->function)->module)
                       ->problem,
                   ==, "its file was not found");
}

static void
test_recording_metadata (void)
{
  g_autoptr (SpCaptureWriter) writer = new_writer ();
  g_autoptr (SpDocument) running = NULL;
  g_autoptr (SpDocument) ended = NULL;
  g_autoptr (SpDocument) merged = NULL;

  add_metadata (writer, 0, -1, "sp.recording.1",
                "sampler=perf\nperiod-ns=1000\ncommand=echo 'a\\nb'\nnonsense\ncut=x\\");
  add_metadata (writer, 0, -1, "hostname", "box");
  add_metadata (writer, 500, -1, "sp.lost.1", "7 100");
  add_metadata (writer, 200, -1, "sp.throttled.1", "3 50");
  add_metadata (writer, 200, -1, "sp.lost.1", "-3 x");
  sp_capture_writer_add_log (writer, START, -1, -1, G_LOG_LEVEL_MESSAGE, "Sampler",
                             "Rings are small.");
  add_sample (writer, 1, 10, 10, "main");
  running = load (writer);

  g_assert_cmpstr (sp_document_lookup_metadata (running, "command"), ==, "echo 'a\nb'");
  g_assert_cmpstr (sp_document_lookup_metadata (running, "cut"), ==, "x");
  g_assert_cmpstr (sp_document_lookup_metadata (running, "hostname"), ==, "box");
  g_assert_cmpint (sp_document_get_metric (running, 0)->period, ==, 1000);
  g_assert_cmpuint (sp_document_get_quality (running)->lost, ==, 7);
  g_assert_cmpuint (sp_document_get_quality (running)->throttled, ==, 3);
  g_assert_cmpuint (sp_document_get_n_gaps (running), ==, 2);
  g_assert_cmpint (sp_document_get_gap (running, 1)->time, ==, 500);
  g_assert_cmpint (sp_document_get_gap (running, 1)->duration, ==, 100);
  g_assert_cmpstr (sp_document_get_notices (running)[0], ==, "Rings are small.");
  sp_assert_contains (sp_document_get_notices (running)[1], "cut short");

  add_metadata (writer, 900, -1, "sp.totals.1", "cpu-ns=50000\n");
  ended = load (writer);
  g_assert_null (sp_document_get_notices (ended)[1]);
  g_assert_cmpint (sp_document_get_quality (ended)->unsampled_time, ==, 49000);

  add_metadata (writer, 0, -1, "sp.recording.1", "sampler=perf\nperiod-ns=2000\n");
  merged = load (writer);
  g_assert_cmpint (sp_document_get_metric (merged, 0)->period, ==, 0);
  g_assert_cmpint (sp_document_get_quality (merged)->cpu_time, ==, -1);
}

static void
define_counter (SpCaptureWriter *writer,
                int pid,
                guint32 id,
                const char *category,
                const char *name,
                SpCaptureCounterKind kind)
{
  SpCaptureCounter counter = { .id = id, .kind = kind };

  g_strlcpy (counter.category, category, sizeof counter.category);
  g_strlcpy (counter.name, name, sizeof counter.name);
  g_assert_true (sp_capture_writer_add_counters (writer, START, -1, pid, &counter, 1));
}

static void
set_counter (SpCaptureWriter *writer, gint64 time, int pid, guint32 id, SpCaptureCounterValue value)
{
  g_assert_true (
      sp_capture_writer_add_counter_values (writer, START + time, -1, pid, &id, &value, 1));
}

static void
test_colliding_counters (void)
{
  g_autoptr (SpCaptureWriter) writer = new_writer ();
  g_autoptr (SpDocument) document = NULL;
  const SpDocumentCounter *counter;

  set_counter (writer, 30, -1, 1, (SpCaptureCounterValue){ .as_double = 12.5 });
  define_counter (writer, 10, 1, "gtk", "frames", SP_CAPTURE_COUNTER_INT64);
  define_counter (writer, -1, 1, "CPU Percent", "Combined", SP_CAPTURE_COUNTER_DOUBLE);
  define_counter (writer, -1, 2, "Sampler", "Lost Samples", SP_CAPTURE_COUNTER_INT64);
  set_counter (writer, 10, 10, 1, (SpCaptureCounterValue){ .as_int64 = 60 });
  set_counter (writer, 20, -1, 1, (SpCaptureCounterValue){ .as_double = 50 });
  set_counter (writer, 20, -1, 77, (SpCaptureCounterValue){ .as_int64 = 1 });
  set_counter (writer, 40, -1, 2, (SpCaptureCounterValue){ .as_int64 = 5 });
  set_counter (writer, 50, -1, 2, (SpCaptureCounterValue){ .as_int64 = 8 });
  document = load (writer);

  g_assert_cmpuint (sp_document_get_n_counters (document), ==, 3);
  counter = sp_document_get_counter (document, 0);
  g_assert_true (counter->is_integer && counter->n_values == 1 && counter->values[0] == 60);
  counter = sp_document_get_counter (document, 1);
  g_assert_cmpmem (counter->times, counter->n_values * 8, ((gint64[]){ 20, 30 }), 16);
  g_assert_true (counter->minimum == 12.5 && counter->maximum == 50);
  g_assert_cmpuint (sp_document_get_quality (document)->lost, ==, 8);
}

static void
test_losses_in_the_log (void)
{
  for (guint has_counter = 0; has_counter <= 1; has_counter++)
    {
      g_autoptr (SpCaptureWriter) writer = new_writer ();
      g_autoptr (SpDocument) document = NULL;

      define_counter (writer, -1, 2, "Sampler", "Lost Samples", SP_CAPTURE_COUNTER_INT64);
      for (gint64 i = 1; i <= 3; i++)
        {
          sp_capture_writer_add_log (writer, 10 * i, -1, -1, G_LOG_LEVEL_CRITICAL, "Sampler",
                                     "Lost 40 samples");
          if (has_counter)
            set_counter (writer, 10 * i, -1, 2, (SpCaptureCounterValue){ .as_int64 = 40 * i });
        }

      document = load (writer);
      g_assert_cmpuint (sp_document_get_quality (document)->lost, ==, 120);
    }
}

static void
test_marks_logs_and_messages (void)
{
  g_autoptr (SpCaptureWriter) writer = new_writer ();
  g_autoptr (SpDocument) document = NULL;
  const SpDocumentBusMessage *message;

  add_sample (writer, 1, 10, 10, "main");
  sp_capture_writer_add_mark (writer, START - 5, 1, 10, 20, "gtk", "frame", "bad \xff");
  sp_capture_writer_add_mark (writer, 0, 1, 10, START + 7, "gtk", "mapped window", NULL);
  sp_capture_writer_add_log (writer, START + 9, -1, 10, G_LOG_LEVEL_WARNING, "App", "second");
  sp_capture_writer_add_log (writer, START + 8, -1, 10, G_LOG_LEVEL_INFO, "App", "first");
  sp_capture_writer_add_dbus_message (writer, START + 3, -1, -1, SP_CAPTURE_BUS_SESSION, "l\0\1",
                                      3);
  document = load (writer);

  g_assert_cmpint (sp_document_get_mark (document, 0)->time, ==, -5);
  g_assert_cmpstr (sp_document_get_mark (document, 0)->message, ==, "bad \uFFFD");
  g_assert_cmpint (sp_document_get_mark (document, 1)->time, ==, 7);
  g_assert_cmpint (sp_document_get_mark (document, 1)->duration, ==, 0);
  g_assert_cmpstr (sp_document_get_log (document, 1)->message, ==, "second");
  g_assert_cmpint (sp_document_get_log (document, 1)->severity, ==, G_LOG_LEVEL_WARNING);
  message = sp_document_get_bus_message (document, 0);
  g_assert_cmpstr (message->bus, ==, "session");
  g_assert_cmpmem (message->data, message->size, "l\0\1", 3);
}

static void
embed (SpCaptureWriter *writer, const char *path, const char *command)
{
  g_autofree char *data = NULL;
  gsize size;

  sp_test_sh ("%s > embedded", command);
  g_assert_true (g_file_get_contents ("embedded", &data, &size, NULL));
  g_assert_true (sp_capture_writer_add_file (writer, START, -1, -1, path, data, size));
}

/* The content, or the error. */
static void
assert_file (SpDocument *document, guint id, const char *path, const char *ending)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GBytes) bytes = sp_document_read_file (document, id, &error);
  g_autofree char *text = bytes != NULL
                              ? g_strndup (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes))
                              : g_strdup (error->message);

  g_assert_cmpstr (sp_document_get_file (document, id)->path, ==, path);
  g_assert_cmpstr (text + MAX ((gssize) (strlen (text) - strlen (ending)), 0), ==, ending);
}

static void
test_embedded_files (void)
{
  g_autoptr (SpCaptureWriter) writer = new_writer ();
  g_autoptr (SpDocument) document = NULL;

  embed (writer, "/long", "seq 50000");
  embed (writer, "/long", "echo second copy");
  embed (writer, "/packed.gz", "seq 50000 | gzip");
  embed (writer, "/both.gz", "echo packed | gzip");
  embed (writer, "/both", "echo plain");
  embed (writer, "/cut.gz", "seq 50000 | gzip | head -c 999");
  embed (writer, "/empty.gz", "true");
  sp_capture_writer_add_block (writer, START, "future", 9, "x", 1);
  document = load (writer);

  g_assert_cmpuint (sp_document_get_n_files (document), ==, 5);
  assert_file (document, 0, "/long", "49999\n50000\n");
  assert_file (document, 1, "/packed", "49999\n50000\n");
  assert_file (document, 2, "/both", "plain\n");
  assert_file (document, 3, "/cut", "/cut: its gzip stream is damaged");
  assert_file (document, 4, "/empty", "its gzip stream is damaged");

  g_assert_no_errno (truncate ("capture", 1000));
  assert_file (document, 0, "/long", "cut short after it was opened");
}

static void
test_written_by_gnome_sysprof (void)
{
  g_autoptr (SpDocument) document = NULL;

  sp_test_sh ("\"$BUILD_ROOT/src/tests/capture/peer-sysprof\" write theirs");
  document = sp_document_new_from_file ("theirs", NULL, NULL, NULL, NULL, NULL);

  g_assert_null (sp_document_get_damage (document));
  g_assert_cmpint (sp_document_get_metric (document, 0)->total, ==, 1);
  g_assert_cmpint (sp_document_lookup_metric (document, "leaked", NULL)->total, ==, 64);
  g_assert_cmpstr (sp_document_get_process (document, 0)->command_line, ==, "app --flag");
  g_assert_cmpfloat (sp_document_get_counter (document, 1)->maximum, ==, 0.25);
  g_assert_cmpint (sp_document_get_mark (document, 0)->duration, ==, 500);
  g_assert_cmpstr (sp_document_lookup_metadata (document, "key"), ==, "value");
  assert_file (document, 0, "/etc/motd", "hello");
}

static void
test_inflating_is_limited (void)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GBytes) packed = NULL;
  g_autoptr (GBytes) whole = NULL;
  char *data;
  gsize size;

  sp_test_sh ("head -c 1000000 /dev/zero | gzip > zeroes");
  g_assert_true (g_file_get_contents ("zeroes", &data, &size, NULL));
  packed = g_bytes_new_take (data, size);

  whole = sp_gunzip (packed, 1000000, NULL);
  g_assert_cmpuint (g_bytes_get_size (whole), ==, 1000000);
  g_assert_null (sp_gunzip (packed, 999999, &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE);
}

static void
test_cut_at_every_byte (void)
{
  g_autoptr (SpCaptureWriter) writer = new_writer ();
  sp_autofd int fd = open ("capture", O_RDWR | O_CLOEXEC);
  guint64 sample_ends[4];
  guint64 n_whole = G_N_ELEMENTS (sample_ends);

  sp_capture_writer_add_process (writer, START, -1, 10, "p");
  for (guint i = 0; i < n_whole; i++)
    {
      add_sample (writer, i, 10, 10, "main;work");
      sample_ends[i] = sp_capture_writer_get_size (writer);
    }
  g_clear_pointer (&writer, sp_capture_writer_unref);

  for (guint64 size = sample_ends[n_whole - 1]; size > 0; size--)
    {
      g_autoptr (SpDocument) document = NULL;
      g_autoptr (GError) error = NULL;

      g_assert_no_errno (ftruncate (fd, size));
      document = sp_capture_load (fd, NULL, NULL, NULL, NULL, NULL, &error);
      g_assert_cmpint (document != NULL, ==, size >= SP_CAPTURE_HEADER_SIZE);
      g_assert_cmpint (error != NULL, ==, document == NULL);
      if (document == NULL)
        continue;

      n_whole -= n_whole > 0 && size < sample_ends[n_whole - 1];
      g_assert_cmpuint (sp_document_get_quality (document)->samples, ==, n_whole);
      if (n_whole > 0 && size == sample_ends[n_whole - 1])
        g_assert_null (sp_document_get_damage (document));
      else if (n_whole > 0)
        {
          g_autofree char *place =
              g_strdup_printf ("at byte %u ", (guint) sample_ends[n_whole - 1]);

          sp_assert_contains (sp_document_get_damage (document), place);
        }
    }
}

static void
test_stack_beyond_the_limit (void)
{
  g_autoptr (SpCaptureWriter) writer = new_writer ();
  g_autofree guint64 *addresses = g_new (guint64, SP_MAX_STACK_DEPTH + 1);
  g_autoptr (GError) error = NULL;

  for (guint i = 0; i <= SP_MAX_STACK_DEPTH; i++)
    addresses[i] = 0x1000;

  sp_capture_writer_add_sample (writer, START, 0, 1, 1, addresses, SP_MAX_STACK_DEPTH);
  g_object_unref (load (writer));

  sp_capture_writer_add_sample (writer, START, 0, 1, 1, addresses, SP_MAX_STACK_DEPTH + 1);
  g_assert_null (sp_document_new_from_writer (writer, NULL, NULL, NULL, NULL, &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE);
}

typedef struct
{
  GThread *thread;
  guint n_reports;
  gboolean destroyed;
  SpDocument *document;
} Watcher;

static void
on_progress (double fraction, const char *message, gpointer user_data)
{
  Watcher *watcher = user_data;

  g_assert_true (watcher->thread == g_thread_self () && !watcher->destroyed);
  watcher->n_reports++;
}

static void
on_destroy (gpointer user_data)
{
  ((Watcher *) user_data)->destroyed = TRUE;
}

static void
on_loaded (GObject *source, GAsyncResult *result, gpointer user_data)
{
  Watcher *watcher = user_data;

  g_assert_true (watcher->destroyed);
  watcher->document = sp_document_new_from_writer_finish (result, NULL);
  g_assert_nonnull (watcher->document);
}

static void
test_async (void)
{
  g_autoptr (SpCaptureWriter) writer = new_writer ();
  g_autoptr (GMainContext) context = g_main_context_new ();
  Watcher watcher = { g_thread_self () };

  add_sample (writer, 1, 10, 10, "main");

  g_main_context_push_thread_default (context);
  sp_document_new_from_writer_async (writer, NULL, NULL, on_progress, &watcher, on_destroy,
                                     on_loaded, &watcher);
  g_clear_pointer (&writer, sp_capture_writer_unref);
  while (watcher.document == NULL)
    g_main_context_iteration (context, TRUE);
  g_main_context_pop_thread_default (context);

  g_assert_cmpuint (watcher.n_reports, >, 0);
  sp_assert_folded (watcher.document, NULL, "[pid 10];main 1\n");
  g_assert_finalize_object (watcher.document);
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);

  g_test_add_func ("/capture-loader/empty", test_empty);
  g_test_add_func ("/capture-loader/processes-and-threads", test_processes_and_threads);
  g_test_add_func ("/capture-loader/names-from-disk", test_names_from_disk);
  g_test_add_func ("/capture-loader/recording-metadata", test_recording_metadata);
  g_test_add_func ("/capture-loader/colliding-counters", test_colliding_counters);
  g_test_add_func ("/capture-loader/marks-logs-and-messages", test_marks_logs_and_messages);
  g_test_add_func ("/capture-loader/embedded-files", test_embedded_files);
  g_test_add_func ("/capture-loader/cut-at-every-byte", test_cut_at_every_byte);
  g_test_add_func ("/capture-loader/stack-beyond-the-limit", test_stack_beyond_the_limit);
  g_test_add_func ("/capture-loader/written-by-gnome-sysprof", test_written_by_gnome_sysprof);
  g_test_add_func ("/capture-loader/inflating-is-limited", test_inflating_is_limited);
  g_test_add_func ("/capture-loader/async", test_async);

  g_test_add_func ("/capture-loader/losses-in-the-log", test_losses_in_the_log);
  return g_test_run ();
}
