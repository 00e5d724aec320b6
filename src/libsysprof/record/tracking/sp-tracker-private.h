/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <sysprof-capture.h>

#include "binary/sp-symbol-options.h"
#include "process/sp-process-private.h"
#include "process/sp-procfs-private.h"
#include "record/tracking/sp-cpu-account-private.h"

/* Follows the processes of a recording. Each event goes to the process model and to the capture
 * alike, so that the loader rebuilds what the unwinder saw. A process that it does not know is
 * read from /proc when it first turns up. Give it events in order of time, on one thread at a time.
 */
typedef struct _SpTracker SpTracker;

struct _SpTargets;

/* @targets must outlive it. Unless they say to keep secrets, command lines and names are masked. */
SpTracker *sp_tracker_new (SpCaptureWriter *writer,
                           SpSymbolOptions *options,
                           const struct _SpTargets *targets);
void sp_tracker_free (SpTracker *self);

SpCpuAccount *sp_tracker_get_account (SpTracker *self);

/* Reads @pid from /proc, unless it is known, and dates the result @time. Returns the time before
 * which events about it are ignored.
 */
gint64 sp_tracker_scan (SpTracker *self, gint64 time, gint32 pid);

/* @pid is our own child, which is of no interest until it execs the command of the targets. */
void sp_tracker_await_exec (SpTracker *self, gint32 pid);

/* Events are missing from now until @until, so every process has to be read again. */
void sp_tracker_invalidate (SpTracker *self, gint64 until);

/* A new thread, or a new process if @pid is not @parent_pid. */
void sp_tracker_fork (SpTracker *self,
                      gint64 time,
                      gint32 parent_pid,
                      gint32 parent_tid,
                      gint32 pid,
                      gint32 tid);

/* The arguments are those of the spawned command, or else are read from /proc. */
void sp_tracker_exec (SpTracker *self, gint64 time, gint32 pid, const char *name);

/* The same for a caller that has read the @size bytes of @arguments, each ending in a NUL. */
void sp_tracker_exec_with_arguments (SpTracker *self,
                                     gint64 time,
                                     gint32 pid,
                                     const char *name,
                                     const char *arguments,
                                     gsize size);

void sp_tracker_rename (SpTracker *self, gint64 time, gint32 pid, gint32 tid, const char *name);
void sp_tracker_end_thread (SpTracker *self, gint64 time, gint32 pid, gint32 tid);

/* All threads of @pid have ended. */
void sp_tracker_exit (SpTracker *self, gint64 time, gint32 pid);

/* An executable mapping. @build_id is NULL if the kernel did not give one. */
void sp_tracker_map (SpTracker *self,
                     gint64 time,
                     gint32 pid,
                     const SpProcMap *map,
                     const char *build_id);

/* The process to unwind a sample in. NULL if its mappings at @time are not known; then @lost says
 * whether the sample was wanted.
 */
SpProcess *sp_tracker_begin_sample (SpTracker *self, gint64 time, gint32 pid, gboolean *lost);

/* @addresses has room for one more entry, which marks the stack if it is @truncated. */
void sp_tracker_add_sample (SpTracker *self,
                            SpProcess *process,
                            gint64 time,
                            int cpu,
                            gint32 tid,
                            guint64 *addresses,
                            guint n_addresses,
                            gboolean truncated);

/* For time in the kernel of which only the user stack is known. That begins at @addresses[1]. The
 * first entry is made the frame `[kernel]`, and there is room for one more at the end as above.
 */
void sp_tracker_add_kernel_sample (SpTracker *self,
                                   SpProcess *process,
                                   gint64 time,
                                   gint32 tid,
                                   guint64 *addresses,
                                   guint n_addresses,
                                   gboolean truncated);

/* Has the names of a stack stored that another source wrote. It may be ahead of the events. */
void sp_tracker_name_stack (SpTracker *self,
                            gint64 time,
                            gint32 pid,
                            const guint64 *addresses,
                            guint n_addresses);

/* Nullable. */
const char *sp_tracker_get_thread_name (SpTracker *self, gint64 time, gint32 pid, gint32 tid);

/* The pids (gint32) that have not exited. */
GArray *sp_tracker_list_running (SpTracker *self);

/* Starts naming what is new, and forgets what ended well before @time. */
void sp_tracker_flush (SpTracker *self, gint64 time);

/* Writes the remaining names. */
void sp_tracker_finish (SpTracker *self);

/* See sp_name_recorder_list_hottest(). Any thread may call it. */
GVariant *sp_tracker_list_hottest (SpTracker *self, guint n_functions);
