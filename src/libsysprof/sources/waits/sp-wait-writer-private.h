/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "blocks/sp-causes-block-private.h"
#include "blocks/sp-waits-block-private.h"
#include "record/tracking/sp-tracker-private.h"

/* A long-lasting state is written in pieces of this length, so that a capture which is cut short
 * still has most of it.
 */
#define SP_WAIT_PIECE_NS G_GINT64_CONSTANT (2000000000)

/* Writes what threads did over time as `waits` blocks, and why as `causes` blocks. Use it with the
 * tracker locked.
 */
typedef struct _SpWaitWriter SpWaitWriter;

/* Both must outlive it. */
SpWaitWriter *sp_wait_writer_new (SpCaptureWriter *writer, SpTracker *tracker);
void sp_wait_writer_free (SpWaitWriter *self);

/* Packs a stack for sp_wait_writer_add(). @addresses are in the form that a sample of @process at
 * @time would have.
 */
GBytes *sp_wait_stack_new (const SpProcess *process,
                           gint64 time,
                           const guint64 *addresses,
                           guint n_addresses,
                           gboolean truncated);

/* @kind is a state, perhaps with SP_SPAN_CONTINUES. @stack is nullable. */
void sp_wait_writer_add (SpWaitWriter *self,
                         gint32 pid,
                         gint32 tid,
                         SpSpanKind kind,
                         gint64 from,
                         gint64 to,
                         GBytes *stack);

/* @tid was in a wait at @time. A futex gets the name of its variable here. */
void sp_wait_writer_add_observation (SpWaitWriter *self,
                                     const SpProcess *process,
                                     gint32 tid,
                                     gint64 time,
                                     const SpObservation *observation);

/* @tid, with @stack, woke the thread @woken. */
void sp_wait_writer_add_wakeup (SpWaitWriter *self,
                                gint32 pid,
                                gint32 tid,
                                gint64 time,
                                SpFactKind kind,
                                gint32 woken,
                                GBytes *stack);

/* By @time, @tid had waited for CPUs for @queue_time. */
void sp_wait_writer_add_queue_time (SpWaitWriter *self,
                                    gint32 pid,
                                    gint32 tid,
                                    gint64 time,
                                    gint64 queue_time);

/* Call when @pid execs or exits, since a block belongs to one program. */
void sp_wait_writer_end_process (SpWaitWriter *self, gint32 pid);

void sp_wait_writer_flush (SpWaitWriter *self);
