/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "record/tracking/sp-tracker-private.h"

/* What to record. It does not change once the sources are prepared. */
typedef struct _SpTargets
{
  gboolean whole_system;
  /* A directory, or NULL. With @whole_system: all of the system that can be named from here. */
  char *cgroup;
  GPid spawned; /* or 0 */
  /* Unlike the rest, this is set late: when the command is reaped, before the sources are stopped.
   * It is zero until then.
   */
  SpCpuTimes spawned_cpu_time;
  double delay;
  char *command; /* that was spawned, quoted for a shell */
  gboolean keep_secrets;
} SpTargets;

/* The processes (gint32) that the system or the cgroup holds now. */
GArray *sp_targets_list_processes (const SpTargets *self);

/* What the profiler and the built-in sources share during one recording. Thread-safe. */
typedef struct _SpRecording SpRecording;

SpRecording *sp_recording_new (SpCaptureWriter *writer, SpSymbolOptions *options);
SpRecording *sp_recording_ref (SpRecording *self);
/* The last reference finishes the capture, if nobody has. */
void sp_recording_unref (SpRecording *self);

SpCaptureWriter *sp_recording_get_writer (SpRecording *self);
/* For the frames that GNOME Sysprof 3.46 stops reading at. They go to the end of the capture. */
SpCaptureWriter *sp_recording_get_trailer (SpRecording *self);
SpTargets *sp_recording_get_targets (SpRecording *self);
gint64 sp_recording_get_start_time (SpRecording *self);

/* Has the recording begin now. Call it before the sampler is prepared. */
void sp_recording_reset_start_time (SpRecording *self);

/* Has command lines stored as they are. Call it before the sources are prepared. */
void sp_recording_keep_secrets (SpRecording *self);

SpTracker *sp_recording_lock_tracker (SpRecording *self);
/* The tracker's account, under the tracker's lock. */
SpCpuAccount *sp_recording_lock_account (SpRecording *self);
void sp_recording_unlock_tracker (SpRecording *self);

/* Has the samples of @pid and its new descendants add up to their CPU time. */
void sp_recording_count_cpu_time (SpRecording *self, GPid pid);

/* See sp_tracker_name_stack(). */
void sp_recording_name_stack (SpRecording *self,
                              gint64 time,
                              gint32 pid,
                              const guint64 *addresses,
                              guint n_addresses);

/* Tells the user, in one line, how the recording falls short of what was asked for. */
void sp_recording_add_notice (SpRecording *self, const char *format, ...) G_GNUC_PRINTF (2, 3);
/* The oldest notice that was not taken yet, or NULL. */
char *sp_recording_take_notice (SpRecording *self);

/* @count samples went missing between two times. */
void sp_recording_add_lost (SpRecording *self, int cpu, gint64 from, gint64 to, guint64 count);
guint64 sp_recording_get_n_lost (SpRecording *self);

/* Writes `sp.recording.1`: the sampler's @settings, as `key=value` lines, and then the targets. */
void sp_recording_describe (SpRecording *self, const char *settings);

/* Adds `key=value` lines to `sp.totals.1`. */
void sp_recording_add_totals (SpRecording *self, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* The CPU time that the targets used while they were sampled, where it is not counted by process.
 */
void sp_recording_set_cpu_time (SpRecording *self, gint64 nanoseconds);

GVariant *sp_recording_list_hottest (SpRecording *self, guint n_functions);

/* Says that another process samples and writes the names. @hottest (nullable) is its latest list.
 */
void sp_recording_delegate (SpRecording *self, GVariant *hottest);

/* For that process's word on whether @pid runs. */
void sp_recording_set_running (SpRecording *self, gint32 pid, gboolean running);

/* The pids (gint32) that are recorded and have not exited. */
GArray *sp_recording_list_running (SpRecording *self);

/* Flushes the writer, and explains its first failure. */
gboolean sp_recording_flush (SpRecording *self, GError **error);

/* Writes the names and the totals, once all sources are done. Blocks. */
void sp_recording_finish (SpRecording *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpRecording, sp_recording_unref)
