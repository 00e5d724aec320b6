/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <unistd.h>

#include "blocks/sp-metadata-ids-private.h"
#include "sources/perf/sp-perf-converter-state-private.h"
#include "sources/perf/sp-perf-descendants-private.h"

/* One thread keeps up easily with smaller batches. */
#define MIN_RECORDS_FOR_QUEUE 1024

#define FLUSH_NS (500 * 1000 * 1000)
/* The kernel lifts a throttle at the next timer tick. A longer gap means the task did not run. */
#define MAX_THROTTLE_NS (10 * 1000 * 1000)

SpPerfConverter *
sp_perf_converter_new (SpPerfEvents *events, SpRecording *recording)
{
  SpPerfConverter *self = g_new0 (SpPerfConverter, 1);

  self->events = events;
  self->recording = recording;
  self->unwinder = sp_unwinder_new (NULL, NULL);
  self->tracker = sp_recording_lock_tracker (recording);
  self->runtimes = sp_tracker_get_runtimes (self->tracker);
  sp_recording_unlock_tracker (recording);
  sp_unwinder_set_guide (self->unwinder, sp_runtime_guide_get_guide (self->runtimes));
  self->queue = sp_unwind_queue_new (self->unwinder, self->runtimes, &events->setup.sampler_layout);
  self->cpus = g_new0 (SpConverterCpu, events->n_cpus);
  self->listened = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  self->loading = g_hash_table_new (NULL, NULL);
  self->outer_tids = g_hash_table_new (NULL, NULL);
  self->waits_end = G_MAXINT64;
  self->own_pid = getpid ();
  self->flushed_at = sp_capture_current_time ();
  for (guint i = 0; i < events->n_cpus; i++)
    self->cpus[i].last_record = self->flushed_at;

  return self;
}

void
sp_perf_converter_free (SpPerfConverter *self)
{
  sp_unwind_queue_free (self->queue);
  sp_unwinder_free (self->unwinder);
  g_hash_table_unref (self->listened);
  g_hash_table_unref (self->loading);
  g_hash_table_unref (self->outer_tids);
  g_free (self->cpus);
  g_free (self);
}

void
sp_perf_converter_follow_execs (SpPerfConverter *self, SpPerfExecs *execs)
{
  self->execs = execs;
}

void
sp_perf_converter_follow_bpf (SpPerfConverter *self, SpBpfReader *bpf)
{
  self->bpf = bpf;
}

void
sp_perf_converter_follow_tracer (SpPerfConverter *self, SpPerfTracer *tracer)
{
  self->tracer = tracer;
}

/* Whether a record repeats one that another event gives. A thread has two sets of events if it
 * inherited one while we attached the other, or if it is covered by two targets. Only the first
 * event id that is seen for a thread is used. An inherited event has the id of the original.
 */
gboolean
sp_perf_converter_is_duplicate (SpPerfConverter *self, guint ring, gint32 tid, guint64 id)
{
  guint64 *ids = g_hash_table_lookup (self->listened, GINT_TO_POINTER (tid));

  if (ids == NULL)
    {
      ids = g_new0 (guint64, self->events->n_rings + self->events->n_cpus);
      g_hash_table_insert (self->listened, GINT_TO_POINTER (tid), ids);
    }

  if (ids[ring] == 0)
    ids[ring] = id;

  return ids[ring] != id;
}

static void
end_throttle (SpPerfConverter *self, SpConverterCpu *cpu, gint64 time)
{
  gint64 duration = MIN (time - cpu->throttled_at, MAX_THROTTLE_NS);

  if (cpu->throttled_at == 0)
    return;

  if (cpu->throttled.count == 0)
    cpu->throttled.from = cpu->throttled_at;
  cpu->throttled.to = cpu->throttled_at + duration;
  cpu->throttled.count += MAX (duration * self->events->setup.frequency / 1000000000, 1);
  cpu->throttled_at = 0;
}

/* How many of the @n_records that a ring dropped were samples, and not context switches. */
static guint64
count_lost_samples (SpPerfConverter *self, guint ring, guint64 n_records)
{
  const SpPerfSetup *setup = &self->events->setup;
  guint64 counted = self->cpus[ring].lost;

  if (!setup->switches.context_switch || !(setup->sampler.read_format & PERF_FORMAT_LOST))
    return n_records;

  if (self->lost_totals == NULL)
    {
      self->lost_totals = g_new0 (guint64, self->events->n_cpus);
      sp_perf_events_read_totals (self->events, self->lost_totals);
    }

  return MIN (n_records, MAX (self->lost_totals[ring], counted) - counted);
}

static void
add_sampler_record (SpPerfConverter *self,
                    SpTracker *tracker,
                    guint ring,
                    const SpPerfRecord *record)
{
  SpConverterCpu *cpu = &self->cpus[ring];

  if (record->type == PERF_RECORD_SAMPLE)
    sp_perf_converter_add_sample (self, tracker, ring, record);
  else if (record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE)
    sp_perf_converter_add_switch (self, tracker, ring, record);
  else if (record->type == PERF_RECORD_THROTTLE)
    {
      /* The event of a task that has left the CPU may still be throttled. */
      end_throttle (self, cpu, record->time);
      cpu->throttled_at = record->time;
    }
  else if (record->type == PERF_RECORD_UNTHROTTLE)
    end_throttle (self, cpu, record->time);
  else if (record->type == PERF_RECORD_LOST)
    {
      guint64 n_samples = count_lost_samples (self, ring, record->lost.count);

      sp_perf_converter_end_slice (self, tracker, ring, cpu->last_record);
      if (self->waits != NULL)
        sp_wait_tracker_lose (self->waits, cpu->last_record, record->time);
      cpu->lost += n_samples;
      if (n_samples > 0)
        sp_recording_add_lost (self->recording, self->events->rings[ring].cpu, cpu->last_record,
                               record->time, n_samples);
    }

  cpu->last_record = record->time;
}

static void
add_thread_time (SpPerfConverter *self, SpTracker *tracker, guint ring, const SpPerfRecord *record)
{
  SpConverterCpu *cpu = &self->cpus[ring % self->events->n_cpus];

  /* A thread with two sets of events reports twice in a row. */
  if (record->tid != cpu->last_counted_tid)
    sp_cpu_account_note_thread (sp_tracker_get_account (tracker), record->pid,
                                (gint64) record->read.count);
  cpu->last_counted_tid = record->tid;
}

static void
write_gaps (SpPerfConverter *self)
{
  for (guint i = 0; i < self->events->n_cpus; i++)
    {
      int number = self->events->rings[i].cpu;
      SpConverterCpu *cpu = &self->cpus[i];

      if (cpu->dropped.count > 0)
        sp_recording_add_lost (self->recording, number, cpu->dropped.from, cpu->dropped.to,
                               cpu->dropped.count);

      if (cpu->throttled.count > 0)
        {
          g_autofree char *value =
              g_strdup_printf ("%" G_GUINT64_FORMAT " %" G_GINT64_FORMAT, cpu->throttled.count,
                               cpu->throttled.to - cpu->throttled.from);

          sp_capture_writer_add_metadata (sp_recording_get_writer (self->recording),
                                          cpu->throttled.from, number, -1, SP_THROTTLED_ID, value);
        }

      cpu->dropped.count = cpu->throttled.count = 0;
    }
}

void
sp_perf_converter_add_batch (SpPerfConverter *self, const SpPerfBatch *batch)
{
  SpPerfDescendants *descendants = self->events->descendants;
  SpTracker *tracker = sp_recording_lock_tracker (self->recording);

  self->is_in_a_hurry = FALSE;
  self->uses_queue = batch->entries->len >= MIN_RECORDS_FOR_QUEUE;
  if (self->waits != NULL)
    sp_wait_tracker_begin_batch (self->waits);
  if (self->tracer != NULL)
    sp_perf_tracer_begin_batch (self->tracer);

  for (guint i = 0; i < batch->entries->len; i++)
    {
      const SpPerfEntry *entry = &g_array_index (batch->entries, SpPerfEntry, i);
      SpPerfRingKind kind = entry->ring / self->events->n_cpus;
      gboolean side_band = kind == SP_PERF_RING_SIDE_BAND;
      SpPerfRecord record;

      /* A process's samples are counted before its exit is. */
      if (side_band)
        sp_perf_converter_write_queued (self);

      if (entry->record == NULL)
        {
          /* Side-band records were lost. If one was a fork, a tid may now belong to a new thread
           * with other event ids.
           */
          g_hash_table_remove_all (self->listened);
          g_hash_table_remove_all (self->loading);
          sp_tracker_invalidate (tracker, batch->drained_at);
          if (descendants != NULL)
            sp_perf_descendants_accept_all (descendants);
          continue;
        }

      if (!sp_perf_record_decode (&record, sp_perf_events_get_layout (self->events, entry->ring),
                                  entry->record, entry->record->size))
        continue;

      self->kernel_time = record.time;
      record.time = entry->time;
      if (descendants != NULL && !sp_perf_descendants_filter (descendants, entry->ring, &record))
        continue;

      if (self->tracer != NULL)
        sp_perf_tracer_advance (self->tracer, tracker, self->waits, record.time);
      sp_perf_converter_advance_waits (self, tracker, record.time);
      if (side_band)
        sp_perf_converter_add_side_band_record (self, tracker, entry->ring, &record);
      else if (kind == SP_PERF_RING_SAMPLES)
        add_sampler_record (self, tracker, entry->ring, &record);
      else if (record.type == PERF_RECORD_READ)
        add_thread_time (self, tracker, entry->ring, &record);
      else if (record.type == PERF_RECORD_SAMPLE && kind == SP_PERF_RING_WAKEUPS)
        sp_perf_converter_add_wakeup (self, tracker, &record);
      else if (record.type == PERF_RECORD_SAMPLE && kind == SP_PERF_RING_FAULTS)
        sp_perf_converter_add_fault (self, tracker, entry->ring, &record);
      else if (record.type == PERF_RECORD_SAMPLE)
        sp_perf_converter_add_switch_stack (self, tracker, entry->ring, &record);
    }

  g_clear_pointer (&self->lost_totals, g_free);
  sp_perf_converter_write_queued (self);
  if (self->tracer != NULL)
    sp_perf_tracer_advance (self->tracer, tracker, self->waits,
                            batch->is_last ? G_MAXINT64 : batch->time);
  sp_perf_converter_advance_waits (self, tracker, batch->time);
  if (self->waits != NULL)
    sp_wait_tracker_end_batch (self->waits, batch->time);

  if (self->execs != NULL)
    sp_perf_execs_forget (self->execs, batch->time);

  for (guint i = 0; batch->is_last && i < self->events->n_cpus; i++)
    {
      sp_perf_converter_end_slice (self, tracker, i, batch->time);
      end_throttle (self, &self->cpus[i], batch->time);
    }

  if (batch->time - self->flushed_at >= FLUSH_NS)
    {
      self->flushed_at = batch->time;
      write_gaps (self);
      if (self->waits != NULL)
        sp_wait_tracker_flush (self->waits, batch->time, FALSE);
      sp_tracker_flush (tracker, batch->time);
      sp_recording_flush (self->recording, NULL);
    }

  sp_recording_unlock_tracker (self->recording);
}

gboolean
sp_perf_converter_is_in_a_hurry (SpPerfConverter *self)
{
  return self->is_in_a_hurry;
}

void
sp_perf_converter_finish (SpPerfConverter *self, const guint64 *lost, gint64 cpu_time, gint64 time)
{
  const SpPerfSetup *setup = &self->events->setup;

  /* The CPU time of a thread with two sets of events was counted twice as well. */
  if (cpu_time > 0 && setup->is_clock)
    cpu_time -= MIN (self->n_duplicates * setup->sampler.sample_period, (guint64) cpu_time);
  sp_recording_set_cpu_time (self->recording, cpu_time);

  write_gaps (self);

  for (guint i = 0; i < self->events->n_cpus; i++)
    if (lost[i] > self->cpus[i].lost)
      sp_recording_add_lost (self->recording, self->events->rings[i].cpu, self->cpus[i].last_record,
                             time, lost[i] - self->cpus[i].lost);
}
