/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "record/sp-recording-private.h"
#include "sources/waits/sp-wait-reader-private.h"

/* Follows each thread from one context switch to the next, and finds a stack for each wait. Use it
 * with the recording's tracker locked, and give it events in order of time.
 */
typedef struct _SpWaitTracker SpWaitTracker;

/* @recording and @reader must outlive it. */
SpWaitTracker *sp_wait_tracker_new (SpRecording *recording, SpWaitReader *reader);
void sp_wait_tracker_free (SpWaitTracker *self);

/* The switches of @pid are reported from @time on. Adds the threads that are not known yet. */
void sp_wait_tracker_add_process (SpWaitTracker *self, gint64 time, gint32 pid);

/* Call before each batch of events, and with the time of each event before the tracker gets it. */
void sp_wait_tracker_begin_batch (SpWaitTracker *self);
void sp_wait_tracker_advance (SpWaitTracker *self, gint64 time);
void sp_wait_tracker_end_batch (SpWaitTracker *self, gint64 time);

void sp_wait_tracker_fork (SpWaitTracker *self, gint64 time, gint32 pid, gint32 tid);
void sp_wait_tracker_exec (SpWaitTracker *self, gint64 time, gint32 pid);
void sp_wait_tracker_exit (SpWaitTracker *self, gint64 time, gint32 tid);

/* Takes ownership of @stack, with which @tid is about to be switched out. */
void
sp_wait_tracker_set_stack (SpWaitTracker *self, gint64 time, gint32 pid, gint32 tid, GBytes *stack);

/* Whether @tid is a living thread of a target. */
gboolean sp_wait_tracker_follows (SpWaitTracker *self, gint32 tid);

/* See sp_wait_writer_add_wakeup(). */
void sp_wait_tracker_add_wakeup (SpWaitTracker *self,
                                 gint64 time,
                                 gint32 pid,
                                 gint32 tid,
                                 SpFactKind kind,
                                 gint32 woken,
                                 GBytes *stack);

/* @misc is the field of that name in the PERF_RECORD_SWITCH header. */
void
sp_wait_tracker_switch (SpWaitTracker *self, gint64 time, gint32 pid, gint32 tid, guint16 misc);

/* Says that switch records may have been lost between @from and @to. That period is left out for
 * all threads.
 */
void sp_wait_tracker_lose (SpWaitTracker *self, gint64 from, gint64 to);

/* Writes what is known up to @time. If it @is_end, also the waits that have only just begun. */
void sp_wait_tracker_flush (SpWaitTracker *self, gint64 time, gboolean is_end);

/* The tracer held the thread at @time. On a busy CPU that can take milliseconds, in which the
 * thread waits for nothing but a CPU.
 */
void sp_wait_tracker_hold (SpWaitTracker *self, gint64 time, gint32 tid);
