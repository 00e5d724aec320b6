/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include <errno.h>
#include <sp-capture-private.h>
#include <sys/utsname.h>

#include "base/sp-capture-boxed.h"
#include "base/sp-regular-file-private.h"
#include "base/sp-secrets.h"
#include "blocks/sp-metadata-ids-private.h"
#include "record/sp-recording-private.h"
#include "record/spawn/sp-cgroup-private.h"
#include "record/spawn/sp-process-tree-private.h"

struct _SpRecording
{
  SpCaptureWriter *writer;
  SpTargets targets;
  gint64 start_time;
  GAsyncQueue *notices;
  SpTally *tally; /* nullable */
  gboolean tally_is_claimed;

  GMutex tracker_lock;
  SpTracker *tracker;
  SpThreadReader *reader;
  gboolean finished;
  gint64 cpu_time;

  GMutex totals_lock;
  SpCaptureWriter *trailer;
  GString *totals;
  GVariant *delegated_hottest; /* NULL unless another process samples */
  GHashTable *delegated_pids;
  guint64 n_lost;
  guint32 lost_counter;
};

GArray *
sp_targets_list_processes (const SpTargets *self)
{
  GArray *pids = NULL;

  if (self->whole_system && self->cgroup == NULL)
    pids = sp_procfs_list_processes (NULL, NULL);
  if (pids == NULL)
    pids = g_array_new (FALSE, FALSE, sizeof (gint32));
  if (self->cgroup != NULL)
    sp_cgroup_list_processes (self->cgroup, pids);

  return pids;
}

static void
add_notice (const char *text, gpointer user_data)
{
  sp_recording_add_notice (user_data, "%s", text);
}

SpRecording *
sp_recording_new (SpCaptureWriter *writer, SpSymbolOptions *options)
{
  SpRecording *self = g_atomic_rc_box_new0 (SpRecording);

  self->writer = sp_capture_writer_ref (writer);
  self->start_time = sp_capture_current_time ();
  self->notices = g_async_queue_new_full (g_free);
  self->tracker = sp_tracker_new (writer, options, &self->targets, add_notice, self);
  self->reader = sp_thread_reader_new ();
  self->cpu_time = -1;
  self->totals = g_string_new (NULL);
  self->delegated_pids = g_hash_table_new (NULL, NULL);
  g_mutex_init (&self->tracker_lock);
  g_mutex_init (&self->totals_lock);

  sp_capture_writer_set_time_range (writer, self->start_time, 0);
  return self;
}

SpRecording *
sp_recording_ref (SpRecording *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear_recording (gpointer data)
{
  SpRecording *self = data;

  sp_recording_finish (self);
  g_clear_pointer (&self->tally, sp_tally_unref);
  sp_tracker_free (self->tracker);
  sp_thread_reader_unref (self->reader);
  sp_capture_writer_unref (self->writer);
  g_clear_pointer (&self->trailer, sp_capture_writer_unref);
  g_async_queue_unref (self->notices);
  g_mutex_clear (&self->tracker_lock);
  g_mutex_clear (&self->totals_lock);
  g_string_free (self->totals, TRUE);
  g_clear_pointer (&self->delegated_hottest, g_variant_unref);
  g_hash_table_unref (self->delegated_pids);
  g_free (self->targets.cgroup);
  g_free (self->targets.command);
}

void
sp_recording_unref (SpRecording *self)
{
  g_atomic_rc_box_release_full (self, clear_recording);
}

SpCaptureWriter *
sp_recording_get_writer (SpRecording *self)
{
  return self->writer;
}

SpCaptureWriter *
sp_recording_get_trailer (SpRecording *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->totals_lock);

  if (self->trailer == NULL && (self->trailer = sp_capture_writer_new (NULL)) == NULL)
    self->trailer = sp_capture_writer_ref (self->writer);

  return self->trailer;
}

SpTargets *
sp_recording_get_targets (SpRecording *self)
{
  return &self->targets;
}

gint64
sp_recording_get_start_time (SpRecording *self)
{
  return self->start_time;
}

void
sp_recording_reset_start_time (SpRecording *self)
{
  self->start_time = sp_capture_current_time ();
  sp_capture_writer_set_time_range (self->writer, self->start_time, 0);
}

void
sp_recording_keep_secrets (SpRecording *self)
{
  self->targets.keep_secrets = TRUE;
}

void
sp_recording_set_tally (SpRecording *self, SpTally *tally)
{
  self->tally = sp_tally_ref (tally);
}

SpTally *
sp_recording_claim_tally (SpRecording *self)
{
  return g_atomic_int_compare_and_exchange (&self->tally_is_claimed, FALSE, TRUE) ? self->tally
                                                                                  : NULL;
}

void
sp_recording_release_tally (SpRecording *self)
{
  g_atomic_int_set (&self->tally_is_claimed, FALSE);
}

static gint64
find_end (gint32 pid, gint64 time, gpointer user_data)
{
  SpRecording *self = user_data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->tracker_lock);
  const SpProcess *process = sp_tracker_lookup (self->tracker, MAX (time, self->start_time), pid);

  return process != NULL ? sp_process_get_end_time (process) : SP_TIME_LATEST;
}

void
sp_recording_advance_tally (SpRecording *self, gint64 time)
{
  sp_heap_lanes_advance (self->tally->lanes, time, find_end, self);
}

SpTracker *
sp_recording_lock_tracker (SpRecording *self)
{
  g_mutex_lock (&self->tracker_lock);
  return self->tracker;
}

void
sp_recording_unlock_tracker (SpRecording *self)
{
  g_mutex_unlock (&self->tracker_lock);
}

SpThreadReader *
sp_recording_get_thread_reader (SpRecording *self)
{
  return self->reader;
}

SpCpuAccount *
sp_recording_lock_account (SpRecording *self)
{
  return sp_tracker_get_account (sp_recording_lock_tracker (self));
}

static gboolean
is_childless (GPid pid)
{
  SpProcessTree *tree = sp_process_tree_new (pid);
  g_autoptr (GArray) members = g_array_new (FALSE, FALSE, sizeof (GPid));

  sp_process_tree_list (tree, members);
  sp_process_tree_free (tree);
  return members->len == 1;
}

void
sp_recording_count_cpu_time (SpRecording *self, GPid pid)
{
  /* is_childless() reads every process in /proc. That is too slow to repeat for each member of a
   * cgroup or of the whole system.
   */
  gboolean is_member = self->targets.whole_system || self->targets.cgroup != NULL;
  gboolean has_no_children = pid == self->targets.spawned || (!is_member && is_childless (pid));

  sp_cpu_account_add_target (sp_recording_lock_account (self), pid, has_no_children);
  sp_recording_unlock_tracker (self);
}

void
sp_recording_name_stack (SpRecording *self,
                         gint64 time,
                         gint32 pid,
                         const guint64 *addresses,
                         guint n_addresses)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->tracker_lock);

  sp_tracker_name_stack (self->tracker, time, pid, addresses, n_addresses);
}

void
sp_recording_add_notice (SpRecording *self, const char *format, ...)
{
  va_list args;
  char *text;

  va_start (args, format);
  text = g_strdup_vprintf (format, args);
  va_end (args);

  sp_capture_writer_add_log (self->writer, sp_capture_current_time (), -1, -1, G_LOG_LEVEL_MESSAGE,
                             "Sampler", text);
  g_async_queue_push (self->notices, text);
}

char *
sp_recording_take_notice (SpRecording *self)
{
  return g_async_queue_try_pop (self->notices);
}

void
sp_recording_add_lost (SpRecording *self, int cpu, gint64 from, gint64 to, guint64 count)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->totals_lock);
  g_autofree char *value =
      g_strdup_printf ("%" G_GUINT64_FORMAT " %" G_GINT64_FORMAT, count, MAX (to - from, 0));

  self->n_lost += count;
  sp_capture_writer_add_metadata (self->writer, from, cpu, -1, SP_LOST_ID, value);

  /* This counter is how GNOME Sysprof shows a loss. */
  if (self->lost_counter == 0)
    {
      SpCaptureCounter counter = { "Sampler", "Lost Samples", "Samples lost so far" };

      counter.id = self->lost_counter = sp_capture_writer_request_counters (self->writer, 1);
      sp_capture_writer_add_counters (self->writer, self->start_time, -1, -1, &counter, 1);
    }
  sp_capture_writer_add_counter_values (self->writer, to, -1, -1, &self->lost_counter,
                                        &(SpCaptureCounterValue){ .as_int64 = self->n_lost }, 1);
}

guint64
sp_recording_get_n_lost (SpRecording *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->totals_lock);

  return self->n_lost;
}

static const char *
describe_targets (const SpTargets *targets)
{
  if (targets->whole_system)
    return "system";
  if (targets->cgroup != NULL)
    return "cgroup";
  return targets->spawned != 0 ? "command" : "pids";
}

void
sp_recording_describe (SpRecording *self, const char *settings)
{
  g_autoptr (GString) text = g_string_new (settings);
  struct utsname system;

  g_string_append_printf (text, "target=%s\n", describe_targets (&self->targets));
  if (uname (&system) == 0)
    g_string_append_printf (text, "arch=%s\n", system.machine);
  if (self->targets.keep_secrets)
    g_string_append (text, "secrets=kept\n");

  /* The command comes last, because a very long value is truncated at its end. */
  if (self->targets.command != NULL)
    {
      g_autofree char *command = self->targets.keep_secrets
                                     ? g_strdup (self->targets.command)
                                     : sp_mask_secrets (self->targets.command);
      g_autofree char *escaped = g_strescape (command, "\"");

      g_string_append_printf (text, "command=%s\n", escaped);
    }

  sp_capture_writer_add_metadata (self->writer, self->start_time, -1, -1, SP_RECORDING_ID,
                                  text->str);
}

void
sp_recording_add_totals (SpRecording *self, const char *format, ...)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->totals_lock);
  va_list args;

  va_start (args, format);
  g_string_append_vprintf (self->totals, format, args);
  va_end (args);
}

void
sp_recording_set_cpu_time (SpRecording *self, gint64 nanoseconds)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->tracker_lock);

  self->cpu_time = nanoseconds;
}

GVariant *
sp_hottest_list_cut (GVariant *hottest, guint n_functions)
{
  GVariantBuilder builder;

  g_variant_builder_init (&builder, G_VARIANT_TYPE ("a(sst)"));
  for (gsize i = 0; hottest != NULL && i < MIN (n_functions, g_variant_n_children (hottest)); i++)
    {
      g_autoptr (GVariant) item = g_variant_get_child_value (hottest, i);

      g_variant_builder_add_value (&builder, item);
    }

  return g_variant_builder_end (&builder);
}

GVariant *
sp_recording_list_hottest (SpRecording *self, guint n_functions)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->totals_lock);

  return self->delegated_hottest != NULL
             ? sp_hottest_list_cut (self->delegated_hottest, n_functions)
             : sp_tracker_list_hottest (self->tracker, n_functions);
}

void
sp_recording_delegate (SpRecording *self, GVariant *hottest)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->totals_lock);

  g_clear_pointer (&self->delegated_hottest, g_variant_unref);
  self->delegated_hottest =
      g_variant_ref_sink (hottest != NULL ? hottest : g_variant_new ("a(sst)", NULL));
}

void
sp_recording_set_running (SpRecording *self, gint32 pid, gboolean running)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->tracker_lock);

  if (running)
    g_hash_table_add (self->delegated_pids, GINT_TO_POINTER (pid));
  else
    g_hash_table_remove (self->delegated_pids, GINT_TO_POINTER (pid));
}

GArray *
sp_recording_list_running (SpRecording *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->tracker_lock);
  GArray *pids = sp_tracker_list_running (self->tracker);
  GHashTableIter iter;
  gpointer pid;

  g_hash_table_iter_init (&iter, self->delegated_pids);
  while (g_hash_table_iter_next (&iter, &pid, NULL))
    g_array_append_vals (pids, &(gint32){ GPOINTER_TO_INT (pid) }, 1);

  return pids;
}

void
sp_recording_set_paused (SpRecording *self, gboolean paused)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->tracker_lock);
  gint64 now = sp_capture_current_time ();

  self->targets.paused_at = paused ? now : self->targets.paused_at;
  self->targets.resumed_at = paused ? G_MAXINT64 : now;
  sp_capture_writer_add_log (self->writer, now, -1, -1, SP_PAUSE_SEVERITY, SP_PAUSE_DOMAIN,
                             paused ? SP_PAUSE_BEGINS : SP_PAUSE_ENDS);
}

gboolean
sp_recording_flush (SpRecording *self, GError **error)
{
  return sp_capture_writer_flush (self->writer) ||
         sp_set_errno_error (error, errno, "cannot write the capture");
}

static void
append_trailer (SpRecording *self)
{
  g_autoptr (SpCaptureReader) reader = NULL;
  const SpCaptureFrame *frame;

  if (self->trailer != NULL && self->trailer != self->writer)
    reader = sp_capture_writer_create_reader (self->trailer);

  while (reader != NULL && (frame = sp_capture_reader_next (reader)) != NULL)
    sp_capture_writer_add_frame (self->writer, frame);
}

static void
write_ending (SpRecording *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->tracker_lock);
  gint64 end_time = sp_capture_current_time (), counted;

  if (self->finished)
    return;

  self->finished = TRUE;
  if (self->delegated_hottest == NULL)
    sp_tracker_finish (self->tracker);

  counted = sp_cpu_account_finish (sp_tracker_get_account (self->tracker), self->targets.spawned,
                                   self->targets.spawned_cpu_time, self->cpu_time);
  if (counted >= 0)
    self->cpu_time = counted;
  if (self->cpu_time >= 0)
    sp_recording_add_totals (self, "cpu-ns=%" G_GINT64_FORMAT "\n", self->cpu_time);
  sp_capture_writer_add_metadata (self->writer, end_time, -1, -1, SP_TOTALS_ID, self->totals->str);
  append_trailer (self);
  sp_capture_writer_set_time_range (self->writer, self->start_time, end_time);
  sp_capture_writer_flush (self->writer);
}

void
sp_recording_finish (SpRecording *self)
{
  write_ending (self);

  /* After a failure to begin, a source may still be at work. */
  if (sp_recording_claim_tally (self) != NULL)
    sp_tally_finish (self->tally, find_end, self);
}
