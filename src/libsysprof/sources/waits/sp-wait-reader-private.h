/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "sources/waits/sp-observer-private.h"

/* A thread that reads the stacks of blocked threads and what they wait for, without stopping them.
 * It uses a small part of a CPU at most, so of very many waits it reads a sample. Thread-safe.
 */
typedef struct _SpWaitReader SpWaitReader;

typedef struct
{
  gint32 pid;
  gint32 tid;
  gint64 from; /* the read began at @from and ended at @to */
  gint64 to;
  SpThreadStatus thread_status;
  SpThreadCopy *copy; /* if it was blocked */

  /* Observing can take longer than the wait lasts. So each read has a second snapshot, with only
   * the following, whose @from is the @to of the first.
   */
  gboolean is_second;
  SpObservation *observation; /* if it was blocked */
  gint64 queue_time;          /* how long it had waited for CPUs by @to, or 0 if that is unknown */
} SpWaitSnapshot;

void sp_wait_snapshot_free (SpWaitSnapshot *self);

/* @has_tracer says that the threads are traced by sysprof-tracer, and @has_stacks that the kernel
 * gives the stacks of their switches.
 */
SpWaitReader *sp_wait_reader_new (SpThreadReader *reader,
                                  gsize stack_size,
                                  gboolean has_tracer,
                                  gboolean has_stacks,
                                  GError **error);
void sp_wait_reader_free (SpWaitReader *self);

SpDescriptors *sp_wait_reader_get_descriptors (SpWaitReader *self);

/* Puts a thread on the list of those to read. A wait that @is_long is read even if shorter ones
 * have been too many. */
void sp_wait_reader_want (SpWaitReader *self, gint32 pid, gint32 tid, gboolean is_long);

/* The same for a thread that was there before the recording. That happens once, and is not charged
 * to the reader's allowance: paying for many threads would leave the next seconds without stacks.
 */
void sp_wait_reader_want_newcomer (SpWaitReader *self, gint32 pid, gint32 tid);

/* Wakes the reader's thread, to read the threads that are on the list. */
void sp_wait_reader_wake (SpWaitReader *self);

/* Moves @blocked, a table of tid → pid, onto the list and wakes the thread. It does nothing while
 * another thread has the list, since that one may be waiting for a CPU for longer than a ring of
 * samples lasts. Returns for how many nanoseconds the reader has to rest first.
 */
gint64 sp_wait_reader_try_to_wake (SpWaitReader *self, GHashTable *blocked);

/* Moves the new snapshots to the end of @queue, in order of time. Any snapshot that a later call
 * gives has an end time after this call.
 */
void sp_wait_reader_take (SpWaitReader *self, GQueue *queue);
