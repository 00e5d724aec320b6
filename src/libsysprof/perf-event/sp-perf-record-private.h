/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>
#include <linux/perf_event.h>

#include "unwind/sp-readings-private.h"

/* Types from here on are written by the perf tool, not by the kernel. */
#define SP_PERF_FIRST_TOOL_RECORD 64

/* Since Linux 6.19, the user's part of a chain may come later, in a record of this type. The
 * sample's own chain then ends in this marker and a cookie.
 */
#define SP_PERF_RECORD_CALLCHAIN_DEFERRED 22
#define SP_PERF_CONTEXT_USER_DEFERRED ((guint64) -640)

/* The addresses that it came from and went to, and flags. */
#define SP_PERF_BRANCH_SIZE 24

/* What decides the layout of an event's records. */
typedef struct
{
  guint64 sample_type;
  guint64 read_format;
  guint64 branch_sample_type;
  guint64 register_mask;
  gboolean sample_id_all;
  gboolean swap;   /* the records are in the other byte order */
  guint16 machine; /* see sp_machine_get_host() */
} SpPerfLayout;

/* For records in host byte order. */
void sp_perf_layout_init (SpPerfLayout *self, const struct perf_event_attr *attr, guint16 machine);

/* Arrays are left as they are in the record: maybe unaligned, and in its byte order. */
typedef struct
{
  guint64 ip;
  guint64 address;      /* of the data, as for a page fault */
  guint64 period;       /* 0 if absent */
  const guint8 *counts; /* PERF_SAMPLE_READ: see sp_perf_sample_get_count() */
  guint32 n_counts;
  const guint8 *chain; /* 64-bit addresses and markers */
  guint32 n_chain;
  guint64 cookie; /* of a deferred chain, for which only this and @chain are set */
  const guint8 *branches;
  guint32 n_branches;
  const guint8 *raw; /* the fields of a tracepoint */
  guint32 raw_size;
  guint32 register_abi;    /* PERF_SAMPLE_REGS_ABI_NONE if there are no user registers */
  const guint8 *registers; /* 64 bits for each bit of the layout's mask */
  const guint8 *stack;     /* NULL if no copy was asked for, or the task has no user part */
  guint32 stack_size;      /* the bytes that the kernel could copy */
  guint64 cgroup;      /* Its id. 0 if absent, or if other fields lie between it and the stack. */
  SpReadings readings; /* no record has any, but the recorder may add them */
} SpPerfSample;

/* One record from a perf_event ring or a perf.data file. Pointers lead into the record. */
typedef struct
{
  guint32 type; /* PERF_RECORD_*; PERF_RECORD_MMAP2 is given as PERF_RECORD_MMAP */
  guint16 misc;

  /* The task that the record is about; for a fork, the new task. -1 if absent. */
  gint32 pid;
  gint32 tid;
  gint32 cpu;
  gint64 time; /* 0 if absent */
  guint64 id;  /* of the event; 0 if absent */

  union
  {
    SpPerfSample sample;

    struct
    {
      guint64 start;
      guint64 end;
      guint64 offset;
      guint64 inode;     /* 0 if the kernel gave a build ID instead */
      char build_id[41]; /* hex, or "" */
      gboolean executable;
      const char *path;
    } mmap;

    struct
    {
      const char *name;
      gboolean exec;
    } comm;

    /* PERF_RECORD_FORK and PERF_RECORD_EXIT. A fork with parent_pid == pid made a thread. */
    struct
    {
      gint32 parent_pid;
      gint32 parent_tid;
    } task;

    /* PERF_RECORD_LOST and PERF_RECORD_LOST_SAMPLES. */
    struct
    {
      guint64 count;
    } lost;

    /* PERF_RECORD_READ for an event that is not in a group: its final count for a thread that has
     * ended.
     */
    struct
    {
      guint64 count;
    } read;

    /* PERF_RECORD_THROTTLE and PERF_RECORD_UNTHROTTLE. The stream tells inherited events apart. */
    struct
    {
      guint64 stream_id;
    } throttle;
  };
} SpPerfRecord;

/* Decodes the record that starts, with its header, at @data, of which @size bytes may be read. For
 * a type not listed above, only the common fields are set. Returns FALSE if it is malformed.
 */
gboolean sp_perf_record_decode (SpPerfRecord *self,
                                const SpPerfLayout *layout,
                                gconstpointer data,
                                gsize size);

/* Only the time of a record, for sorting; 0 if it has none. It reads no more than the first 40
 * bytes of a sample.
 */
gint64 sp_perf_record_peek_time (const SpPerfLayout *layout, gconstpointer data, gsize size);

/* Only the id of a record's event, to choose among the layouts of one file; 0 if it has none. */
guint64 sp_perf_record_peek_id (const SpPerfLayout *layout, gconstpointer data, gsize size);

/* The running total of the group's event number @index, and that event's @id (0 if absent). */
guint64 sp_perf_sample_get_count (const SpPerfSample *self,
                                  const SpPerfLayout *layout,
                                  guint index,
                                  guint64 *id);

/* Writes at most 20 of @bytes as hex. */
void sp_perf_format_build_id (char text[41], const guint8 *bytes, gsize size);
