/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "sp-capture-private.h"
#include "sp-capture-writer.h"

#define SP_CAPTURE_WRITER_BUFFER_SIZE (256 * 1024)

struct SpCaptureWriter
{
  atomic_uint ref_count;
  int fd;
  bool is_stream; /* the file can only be appended to */

  pthread_mutex_t lock; /* guards everything below */
  int error;
  SpCaptureHeader header;
  bool header_changed;
  bool has_fixed_end;
  int64_t latest_time;
  int64_t next_flush;
  uint64_t counts[SP_CAPTURE_FRAME_DBUS_MESSAGE + 1];

  uint32_t last_token;
  void *tokens; /* a tsearch() tree of the names that have a jitmap token */
  uint32_t last_counter_id;
  uint64_t n_blocks;

  /* Whether the last frame was a file chunk. If so, whether more chunks of that file are to come,
   * and the file's path.
   */
  bool after_chunk;
  bool inside_file;
  char chunk_path[256];

  uint64_t written;
  size_t buffered;
  _Alignas(8) uint8_t buffer[SP_CAPTURE_WRITER_BUFFER_SIZE];
};

/* To add frames, take the lock, append any number of them, and call sp_capture_writer_unlock(). */
void sp_capture_writer_lock (SpCaptureWriter *self);

/* Returns the buffer's next @size bytes, rounded up, with the frame header set and the rest of the
 * type's fixed part and the padding zeroed. Returns NULL with errno set if it cannot.
 */
void *sp_capture_writer_append (SpCaptureWriter *self,
                                uint8_t type,
                                size_t size,
                                int64_t time,
                                int cpu,
                                int32_t pid);

/* Moves the capture's end time to @time, if that is later. */
void sp_capture_writer_extend (SpCaptureWriter *self, int64_t time);

/* Releases the lock, after flushing if a flush is due. Returns @added, or false if the flush fails.
 * The errno of the failure is preserved.
 */
bool sp_capture_writer_unlock (SpCaptureWriter *self, bool added);

/* Copies the complete, valid mark frames at the start of @data, taking the lock only once, and
 * returns their size in bytes. Their pid is set to @pid, unless that is 0. This is several times as
 * fast as adding them one by one.
 */
size_t
sp_capture_writer_add_marks (SpCaptureWriter *self, const void *data, size_t size, int32_t pid);
