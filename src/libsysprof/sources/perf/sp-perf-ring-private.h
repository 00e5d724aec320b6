/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>
#include <linux/perf_event.h>

/* A buffer that the kernel writes the records of one CPU's events to. */
typedef struct
{
  int fd; /* A disabled dummy event that owns the ring, so that the ring outlives any target. */
  int cpu;
  struct perf_event_mmap_page *page;
  const guint8 *data;
  gsize size;
  guint64 head;
  guint64 tail;
} SpPerfRing;

/* perf_event_open(), close-on-exec. */
int sp_perf_event_open (const struct perf_event_attr *attr, int pid, int cpu, gulong flags);

/* @size is a power of two of at least a page. @fd polls as readable when the ring is a quarter
 * full. Returns FALSE with errno set.
 */
gboolean sp_perf_ring_open (SpPerfRing *self, int cpu, gsize size);
void sp_perf_ring_close (SpPerfRing *self);

static inline gboolean
sp_perf_ring_is_open (const SpPerfRing *self)
{
  return self->page != NULL;
}

/* Opens an event on the ring's CPU and directs its output to the ring. If @target is a task, its
 * children inherit the event. Returns the descriptor, or -1 with errno set.
 */
int sp_perf_ring_add_event (const SpPerfRing *self,
                            const struct perf_event_attr *attr,
                            int target,
                            gulong flags);

/* Reads the kernel's write position. sp_perf_ring_peek() returns the records up to there. */
void sp_perf_ring_begin (SpPerfRing *self);

/* The next record, or NULL. One that wraps around is joined in @scratch, which holds 64 KiB. */
const struct perf_event_header *sp_perf_ring_peek (SpPerfRing *self, guint64 *scratch);

/* Gives the room of the record that was peeked at back to the kernel. */
void sp_perf_ring_consume (SpPerfRing *self, gsize size);
