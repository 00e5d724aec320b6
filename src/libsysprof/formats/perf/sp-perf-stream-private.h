/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "formats/sp-format-private.h"
#include "perf-event/sp-perf-record-private.h"

/* The records that the perf tool adds to the kernel's. */
enum
{
  SP_PERF_RECORD_ATTR = 64,
  SP_PERF_RECORD_TRACING_DATA = 66,
  SP_PERF_RECORD_BUILD_ID = 67,
  SP_PERF_RECORD_AUXTRACE = 71,
  SP_PERF_RECORD_EVENT_UPDATE = 78,
  SP_PERF_RECORD_FEATURE = 80,
  SP_PERF_RECORD_COMPRESSED = 81,
  SP_PERF_RECORD_COMPRESSED2 = 83,
};

/* Enough of a sample to tell its event and its time. */
#define SP_PERF_SAMPLE_HEAD 64

typedef struct
{
  guint32 type;
  const guint8 *data; /* from the header on; valid until the next record is read */
  gsize size;
} SpPerfRawRecord;

/* The records of a perf.data file in file order, with `perf record -z` undone. */
typedef struct _SpPerfStream SpPerfStream;

/* In a file with stack copies, those are nearly all of the data. These modes say how much of the
 * samples may be skipped.
 */
typedef enum
{
  SP_PERF_READ_ALL,
  /* May give no more of a sample than SP_PERF_SAMPLE_HEAD bytes. */
  SP_PERF_READ_HEADS,
  /* May also skip several samples at once: it jumps a multiple of a sample's size ahead, if the
   * same sample header is found there. Other records are missed only if their sizes happen to add
   * up to the same distance, so the caller has to check afterwards.
   */
  SP_PERF_READ_SOME_HEADS,
} SpPerfReadMode;

/* Reads the bytes from @start up to @end. */
SpPerfStream *
sp_perf_stream_new (int fd, guint64 start, guint64 end, gboolean swap, SpPerfReadMode mode);
void sp_perf_stream_free (SpPerfStream *self);

/* Returns FALSE at the end, or where the data breaks. */
gboolean sp_perf_stream_next (SpPerfStream *self, SpPerfRawRecord *record);

/* The place in the file of the last record, or of the compressed one that holds it. */
guint64 sp_perf_stream_tell (const SpPerfStream *self);

/* Whether a compressed record was met. Reading cannot begin anywhere after one. */
gboolean sp_perf_stream_has_inflated (const SpPerfStream *self);

/* Why the records ended early, or NULL. */
const char *sp_perf_stream_get_damage (const SpPerfStream *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (SpPerfStream, sp_perf_stream_free)

/* pread() that returns less than @size only at the end of the file, or with errno set. */
gsize sp_perf_read_at (int fd, guint64 offset, gpointer buffer, gsize size);
