/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* Gives the converter records that a kernel cannot be made to write on request. */

#include <sysprof.h>

#include "sources/perf/sp-perf-converter-private.h"
#include "support/sp-test.h"

#define MS G_GINT64_CONSTANT (1000000)

/* Above the kernel's highest pid. */
#define ABSENT_PID (1 << 23)

enum
{
  SAMPLE_RING,
  SIDE_BAND_RING,
};

typedef struct
{
  SpCaptureWriter *writer;
  SpRecording *recording;
  SpPerfRing rings[2];
  SpPerfEvents events;
  SpPerfConverter *converter;
  SpPerfBatch batch;
  gint64 start;
  SpDocument *document;
} Fixture;

static void
set_up (Fixture *self, gconstpointer unused)
{
  const SpSamplerConfig config = { "cpu-clock:u", 1000, MS, .frame_pointers = TRUE };

  self->writer = sp_capture_writer_new (NULL);
  self->recording = sp_recording_new (self->writer, NULL);
  self->events = (SpPerfEvents){ .n_cpus = 1, .rings = self->rings, .n_rings = 2 };
  g_assert_true (sp_perf_setup_init (&self->events.setup, &config, self->recording, NULL));
  sp_perf_setup_describe (&self->events.setup, &config, self->recording);

  self->converter = sp_perf_converter_new (&self->events, self->recording);
  self->start = sp_capture_current_time ();
  self->batch = (SpPerfBatch){ g_array_new (FALSE, FALSE, sizeof (SpPerfEntry)),
                               .drained_at = self->start, .is_last = TRUE };
}

static void
tear_down (Fixture *self, gconstpointer unused)
{
  g_object_unref (self->document);
  for (guint i = 0; i < self->batch.entries->len; i++)
    g_free ((gpointer) g_array_index (self->batch.entries, SpPerfEntry, i).record);
  g_array_unref (self->batch.entries);
  sp_perf_converter_free (self->converter);
  sp_recording_unref (self->recording);
  sp_capture_writer_unref (self->writer);
}

static void
add_record (Fixture *self, gint64 ms, guint32 type, const guint64 *words, gsize size)
{
  struct perf_event_header *record = g_malloc (sizeof *record + size);
  const SpPerfEntry entry = { self->start + ms * MS, record, SAMPLE_RING };

  *record = (struct perf_event_header){ type, PERF_RECORD_MISC_USER, sizeof *record + size };
  memcpy (record + 1, words, size);
  g_array_append_val (self->batch.entries, entry);
}

static void
add_throttle (Fixture *self, gint64 ms, guint32 type)
{
  const guint64 words[6] = { 0 };

  add_record (self, ms, type, words, sizeof words);
}

static void
add_sample (Fixture *self, gint64 ms, guint64 pid, guint64 event_id)
{
  const guint64 words[] = { pid << 32 | pid, 0, event_id, 2, PERF_CONTEXT_USER, 0x1000 };

  add_record (self, ms, PERF_RECORD_SAMPLE, words, sizeof words);
}

static const SpQuality *
finish (Fixture *self, gint64 ms, gint64 cpu_time)
{
  self->batch.time = self->start + ms * MS;
  sp_perf_converter_add_batch (self->converter, &self->batch);
  sp_perf_converter_finish (self->converter, &(guint64){ 0 }, cpu_time, self->batch.time);
  sp_recording_finish (self->recording);

  self->document = sp_document_new_from_writer (self->writer, NULL, NULL, NULL, NULL, NULL);
  g_assert_nonnull (self->document);
  return sp_document_get_quality (self->document);
}

static void
test_throttled_samples_are_counted (Fixture *self, gconstpointer unused)
{
  const SpQuality *quality;

  add_throttle (self, 1, PERF_RECORD_UNTHROTTLE);
  add_throttle (self, 10, PERF_RECORD_THROTTLE);
  add_throttle (self, 13, PERF_RECORD_UNTHROTTLE);

  /* The task slept for most of this. */
  add_throttle (self, 20, PERF_RECORD_THROTTLE);
  add_throttle (self, 120, PERF_RECORD_UNTHROTTLE);

  /* Two tasks in turn, and the recording ends meanwhile. */
  add_throttle (self, 200, PERF_RECORD_THROTTLE);
  add_throttle (self, 202, PERF_RECORD_THROTTLE);
  quality = finish (self, 206, -1);

  g_assert_cmpuint (quality->throttled, ==, 3 + 10 + 2 + 4);
  g_assert_cmpuint (quality->lost, ==, 0);
  g_assert_cmpuint (sp_document_get_n_gaps (self->document), ==, 1);
  g_assert_true (sp_document_get_gap (self->document, 0)->throttled);
  g_assert_cmpint (sp_document_get_gap (self->document, 0)->duration, ==, 196 * MS);
}

static void
test_two_events_count_once (Fixture *self, gconstpointer unused)
{
  const SpQuality *quality;

  for (guint i = 0; i < 200; i++)
    add_sample (self, i / 2, ABSENT_PID, 1 + i % 2);
  quality = finish (self, 100, 200 * MS);

  g_assert_cmpuint (quality->samples, ==, 100);
  g_assert_cmpint (quality->cpu_time, ==, 100 * MS);
}

static void
test_first_exec_is_lost (Fixture *self, gconstpointer unused)
{
  const SpPerfEntry overflow = { self->start, NULL, SIDE_BAND_RING };

  sp_tracker_await_exec (sp_recording_lock_tracker (self->recording), ABSENT_PID);
  sp_recording_unlock_tracker (self->recording);

  add_sample (self, 0, ABSENT_PID, 1);
  g_array_append_val (self->batch.entries, overflow);
  add_sample (self, 1, ABSENT_PID, 1);

  g_assert_cmpuint (finish (self, 2, -1)->samples, ==, 1);
}

int
main (int argc, char **argv)
{
  sp_test_init (&argc, &argv);

  g_test_add ("/converter/throttled-samples-are-counted", Fixture, NULL, set_up,
              test_throttled_samples_are_counted, tear_down);
  g_test_add ("/converter/two-events-count-once", Fixture, NULL, set_up, test_two_events_count_once,
              tear_down);
  g_test_add ("/converter/first-exec-is-lost", Fixture, NULL, set_up, test_first_exec_is_lost,
              tear_down);
  return g_test_run ();
}
