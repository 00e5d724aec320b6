/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gio/gio.h>
#include <linux/perf_event.h>

typedef struct
{
  gint64 time;
  /* NULL marks the point at which a side-band ring was full. Forks, exits and mappings may be
   * missing from there on.
   */
  const struct perf_event_header *record;
  guint32 ring; /* index into SpPerfEvents.rings */
} SpPerfEntry;

/* The records of all rings up to @time. No record here depends on one in a later batch: for
 * example, a sample never comes before the mapping that it falls in.
 */
typedef struct
{
  GArray *entries; /* SpPerfEntry, in order of time */
  gint64 time;
  gint64 drained_at; /* when the rings had room again */
  gboolean is_last;
} SpPerfBatch;

/* A queue of records from one writing thread to one reading thread.
 *
 * The writer never allocates or takes a lock. On a busy machine the holder of a lock, even of the
 * kernel's lock on our address space, can be preempted for longer than a ring takes to fill.
 */
typedef struct _SpPerfBacklog SpPerfBacklog;

/* @ring_bytes is the size of all rings together. */
SpPerfBacklog *sp_perf_backlog_new (gsize ring_bytes, GError **error);
void sp_perf_backlog_free (SpPerfBacklog *self);

/* For the writer. */

/* Whether there is room for the full contents of all rings. */
gboolean sp_perf_backlog_has_room (SpPerfBacklog *self);

/* Adds an entry to the open batch. Returns where to copy its record, or NULL if there is no room.
 * @size is a multiple of 8 below 64 KiB, or 0 for an entry without a record.
 */
gpointer sp_perf_backlog_add (SpPerfBacklog *self, gint64 time, guint ring, gsize size);

/* Hands the open batch to the reader, with the times in @batch, and returns TRUE. A small batch
 * stays open instead if it is not @due or the reader is behind, unless it is the last one.
 */
gboolean sp_perf_backlog_offer (SpPerfBacklog *self, const SpPerfBatch *batch, gboolean due);

/* For the reader: waits for the next batch, which is valid until the next call. */
const SpPerfBatch *sp_perf_backlog_take (SpPerfBacklog *self);
