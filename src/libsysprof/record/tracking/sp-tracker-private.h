/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <sysprof-capture.h>

#include "binary/sp-symbol-options.h"
#include "process/sp-process-private.h"
#include "process/sp-procfs-private.h"
#include "record/tracking/sp-cpu-account-private.h"
#include "record/tracking/sp-touch-private.h"
#include "runtimes/sp-runtime-guide-private.h"

/* Follows the processes of a recording. Each event is applied to the process model and also written
 * to the capture, so that the loader can rebuild the state that the unwinder saw. An unknown
 * process is read from /proc when it first turns up.
 *
 * Give it events in order of time, on one thread at a time.
 */
typedef struct _SpTracker SpTracker;

struct _SpTargets;

/* Is told of new processes, of their programs and of their touches, and when all of those up to a
 * time are in.
 */
typedef struct _SpTrackerListener SpTrackerListener;

struct _SpTrackerListener
{
  void (*fork) (SpTrackerListener *self, gint64 time, gint32 parent_pid, gint32 pid);
  void (*exec) (SpTrackerListener *self, gint64 time, gint32 pid);
  void (*touch) (SpTrackerListener *self, gint32 pid, SpTouch *touch);
  void (*flush) (SpTrackerListener *self, gint64 time);
};

/* @targets must outlive it. Unless they say to keep secrets, command lines and names are masked. */
SpTracker *sp_tracker_new (SpCaptureWriter *writer,
                           SpSymbolOptions *options,
                           const struct _SpTargets *targets,
                           SpNoticeFunc notice_func,
                           gpointer notice_data);
void sp_tracker_free (SpTracker *self);

/* @listener is nullable. */
void sp_tracker_set_listener (SpTracker *self, SpTrackerListener *listener);

SpCpuAccount *sp_tracker_get_account (SpTracker *self);

/* Use it only where the tracker may be used. */
SpRuntimeGuide *sp_tracker_get_runtimes (SpTracker *self);

/* The module of an executable mapping that @pid has now. This records nothing. */
SpModule *sp_tracker_open_module (SpTracker *self, gint32 pid, const SpProcMap *map);

/* Reads @pid from /proc unless it is known already, and records the result as of @time. Returns the
 * time before which events about the process are ignored.
 */
gint64 sp_tracker_scan (SpTracker *self, gint64 time, gint32 pid);

/* Says that @pid is our own forked child. Its events are ignored until it execs the command. */
void sp_tracker_await_exec (SpTracker *self, gint32 pid);

/* Says that events were lost up to the time @until, so every process has to be read from /proc
 * again.
 */
void sp_tracker_invalidate (SpTracker *self, gint64 until);

/* A new thread, or a new process if @pid is not @parent_pid. */
void sp_tracker_fork (SpTracker *self,
                      gint64 time,
                      gint32 parent_pid,
                      gint32 parent_tid,
                      gint32 pid,
                      gint32 tid);

/* @pid has run a new program. Its arguments are taken from the spawned command if it is that, and
 * else from /proc.
 */
void sp_tracker_exec (SpTracker *self, gint64 time, gint32 pid, const char *name);

/* The same, for a caller that has the arguments: @size bytes at @arguments, with a NUL after each.
 */
void sp_tracker_exec_with_arguments (SpTracker *self,
                                     gint64 time,
                                     gint32 pid,
                                     const char *name,
                                     const char *arguments,
                                     gsize size);

void sp_tracker_rename (SpTracker *self, gint64 time, gint32 pid, gint32 tid, const char *name);

/* Returns whether the process has ended. */
gboolean sp_tracker_end_thread (SpTracker *self, gint64 time, gint32 pid, gint32 tid);

/* Renames @tid if @readings have its name in its language. */
void sp_tracker_take_thread_name (SpTracker *self,
                                  const SpProcess *process,
                                  gint64 time,
                                  gint32 tid,
                                  const SpReadings *readings);

/* NULL if it is not known. */
const SpProcess *sp_tracker_lookup (SpTracker *self, gint64 time, gint32 pid);

/* All threads of @pid have ended. */
void sp_tracker_exit (SpTracker *self, gint64 time, gint32 pid);

/* An executable mapping. @build_id is NULL if the kernel did not give one. */
void sp_tracker_map (SpTracker *self,
                     gint64 time,
                     gint32 pid,
                     const SpProcMap *map,
                     const char *build_id);

/* Returns the process in which to unwind a sample, or NULL if its mappings at @time are not known.
 * In that case @lost says whether the sample counts as lost. One that was taken before the
 * command's exec does not.
 */
SpProcess *sp_tracker_begin_sample (SpTracker *self, gint64 time, gint32 pid, gboolean *lost);

/* Writes a sample. @addresses must have room for one more entry, because `[truncated]` is appended
 * if @truncated is set.
 */
void sp_tracker_add_sample (SpTracker *self,
                            SpProcess *process,
                            gint64 time,
                            int cpu,
                            gint32 tid,
                            guint64 *addresses,
                            guint n_addresses,
                            gboolean truncated);

/* Writes a sample of time in the kernel for which only the user stack is known. The caller puts
 * that stack at @addresses[1], and this sets @addresses[0] to the frame `[kernel]`. There must be
 * room for one more entry at the end, as above.
 */
void sp_tracker_add_kernel_sample (SpTracker *self,
                                   SpProcess *process,
                                   gint64 time,
                                   gint32 tid,
                                   guint64 *addresses,
                                   guint n_addresses,
                                   gboolean truncated);

/* Passes @touch on to the listener, if there is one. @addresses are those of a sample, and the
 * kernel's part of them is left out.
 */
void sp_tracker_add_touch (SpTracker *self,
                           SpProcess *process,
                           const SpTouch *touch,
                           const guint64 *addresses,
                           guint n_addresses);

/* Stores the names for a stack that another source has written to the capture. @time may be later
 * than the events so far; the stack then waits for them.
 */
void sp_tracker_name_stack (SpTracker *self,
                            gint64 time,
                            gint32 pid,
                            const guint64 *addresses,
                            guint n_addresses);

/* NULL if the name is not known. */
const char *sp_tracker_get_thread_name (SpTracker *self, gint64 time, gint32 pid, gint32 tid);

/* The pids (gint32) that have not exited. */
GArray *sp_tracker_list_running (SpTracker *self);

/* Starts to look up the names of new addresses, and forgets processes that ended well before @time.
 */
void sp_tracker_flush (SpTracker *self, gint64 time);

/* Writes the remaining names. */
void sp_tracker_finish (SpTracker *self);

/* See sp_name_recorder_list_hottest(). Any thread may call it. */
GVariant *sp_tracker_list_hottest (SpTracker *self, guint n_functions);
