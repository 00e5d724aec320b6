/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "record/tracking/sp-tracker-private.h"
#include "runtimes/sp-thread-reader-private.h"
#include "tally/sp-tally-private.h"

/* What to record. It does not change once the sources are prepared. */
typedef struct _SpTargets
{
  gboolean whole_system;
  /* A cgroup directory, or NULL. If @whole_system is set too, we are in a pid namespace, and this
   * cgroup stands for the part of the system whose processes we can see.
   */
  char *cgroup;
  GPid spawned; /* or 0 */
  /* Unlike the rest, this is set late: when the command is reaped, before the sources are stopped.
   * It is zero until then.
   */
  SpCpuTimes spawned_cpu_time;
  double delay;
  char *command; /* the spawned command, shell-quoted */
  gboolean keep_secrets;
  gboolean is_instrumented; /* the command reports stacks of its own, however briefly it runs */

  /* The user's latest pause. These change at any time, under the tracker's lock. */
  gint64 paused_at;
  gint64 resumed_at;
} SpTargets;

/* Readers leave out all samples of a pause. Those of the user's need not even be written. */
static inline gboolean
sp_targets_are_paused (const SpTargets *self, gint64 time)
{
  return time >= self->paused_at && time < self->resumed_at;
}

/* The pids (gint32) that are in the system or the cgroup now. */
GArray *sp_targets_list_processes (const SpTargets *self);

/* What the profiler and the built-in sources share during one recording. Thread-safe. */
typedef struct _SpRecording SpRecording;

SpRecording *sp_recording_new (SpCaptureWriter *writer, SpSymbolOptions *options);
SpRecording *sp_recording_ref (SpRecording *self);
/* Dropping the last reference calls sp_recording_finish(), unless that was done already. */
void sp_recording_unref (SpRecording *self);

SpCaptureWriter *sp_recording_get_writer (SpRecording *self);
/* A second writer, whose frames are appended at the end of the capture. It is for frame types that
 * make GNOME Sysprof 3.46 stop reading, so that they hide nothing else from it.
 */
SpCaptureWriter *sp_recording_get_trailer (SpRecording *self);
SpTargets *sp_recording_get_targets (SpRecording *self);
gint64 sp_recording_get_start_time (SpRecording *self);

/* Sets the start time of the recording to now. Call it before the sampler is prepared. */
void sp_recording_reset_start_time (SpRecording *self);

/* Stores command lines without masking credentials. Call it before the sources are prepared. */
void sp_recording_keep_secrets (SpRecording *self);

/* Has the calls and allocations added up in @tally. Call it before the sources are prepared. */
void sp_recording_set_tally (SpRecording *self, SpTally *tally);
/* For use on one thread. Returns NULL if there is none, or until its user has released it. */
SpTally *sp_recording_claim_tally (SpRecording *self);
void sp_recording_release_tally (SpRecording *self);
/* On that thread: says that the tally has been given all events from before @time. */
void sp_recording_advance_tally (SpRecording *self, gint64 time);

SpTracker *sp_recording_lock_tracker (SpRecording *self);
/* Locks the tracker and returns its CPU account. Unlock with sp_recording_unlock_tracker(). */
SpCpuAccount *sp_recording_lock_account (SpRecording *self);
void sp_recording_unlock_tracker (SpRecording *self);

/* For all that reads stopped or blocked threads in this process. */
SpThreadReader *sp_recording_get_thread_reader (SpRecording *self);

/* Adds @pid and its future descendants to the CPU account, which makes their samples add up to the
 * CPU time that they used.
 */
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

/* Records that @count samples were lost between the times @from and @to. */
void sp_recording_add_lost (SpRecording *self, int cpu, gint64 from, gint64 to, guint64 count);
guint64 sp_recording_get_n_lost (SpRecording *self);

/* Writes `sp.recording.1`: the sampler's @settings, as `key=value` lines, and then the targets. */
void sp_recording_describe (SpRecording *self, const char *settings);

/* Adds `key=value` lines to `sp.totals.1`. */
void sp_recording_add_totals (SpRecording *self, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* Sets the total CPU time that the targets used while they were sampled. It is for samplers that
 * know only the total, and not the time of each process.
 */
void sp_recording_set_cpu_time (SpRecording *self, gint64 nanoseconds);

/* The first @n_functions of such a list from another process. @hottest may be NULL. */
GVariant *sp_hottest_list_cut (GVariant *hottest, guint n_functions);

GVariant *sp_recording_list_hottest (SpRecording *self, guint n_functions);

/* Says that another process, the privileged helper, takes the samples and writes the names.
 * @hottest (nullable) is its latest list of the hottest functions.
 */
void sp_recording_delegate (SpRecording *self, GVariant *hottest);

/* Records whether @pid is running, as reported by the helper. */
void sp_recording_set_running (SpRecording *self, gint32 pid, gboolean running);

/* The pids (gint32) that are recorded and have not exited. */
GArray *sp_recording_list_running (SpRecording *self);

/* Begins or ends a pause of the user's. */
void sp_recording_set_paused (SpRecording *self, gboolean paused);

/* Flushes the writer. If any write has failed, @error describes the first failure. */
gboolean sp_recording_flush (SpRecording *self, GError **error);

/* Writes the names and the totals, once all sources are done. Blocks. */
void sp_recording_finish (SpRecording *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpRecording, sp_recording_unref)
