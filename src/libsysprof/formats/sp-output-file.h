/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gio/gio.h>
#include <sysprof-capture.h>

#include "base/sp-macros.h"

G_BEGIN_DECLS

/**
 * SpOutputFlags:
 * @SP_OUTPUT_FLAGS_NONE: fail with %G_IO_ERROR_EXISTS if the file exists
 * @SP_OUTPUT_FLAGS_OVERWRITE: replace the file if it exists
 * @SP_OUTPUT_FLAGS_BLOCK_DEVICE: write over a block device. Without this flag one is refused with
 *   %G_IO_ERROR_NOT_REGULAR_FILE
 */
typedef enum
{
  SP_OUTPUT_FLAGS_NONE = 0,
  SP_OUTPUT_FLAGS_OVERWRITE = 1 << 0,
  SP_OUTPUT_FLAGS_BLOCK_DEVICE = 1 << 1,
} SpOutputFlags;

#define SP_TYPE_OUTPUT_FILE (sp_output_file_get_type ())

/**
 * SpOutputFile:
 *
 * A stream to a file that appears whole or not at all. The file is readable by its owner only.
 * It is compressed with zstd if its name ends in `.zst`.
 *
 * Nothing is visible under the name until sp_output_file_commit() succeeds. Closing or dropping
 * the stream without that discards what was written, and leaves an existing file as it was.
 *
 * A device, a pipe, `/dev/stdout` and `/dev/fd/N` are written to directly, and a descriptor is
 * written from its current position. A symbolic link is followed, and stays a link.
 *
 * A recording must outlast a recorder that is killed, so it gets its name early: see
 * sp_output_file_begin_capture().
 */
SP_EXPORT
G_DECLARE_FINAL_TYPE (SpOutputFile, sp_output_file, SP, OUTPUT_FILE, GOutputStream)

/**
 * sp_output_file_new:
 * @path: (type filename): where the file will appear
 * @flags: whether it may replace another
 * @error: why @path cannot be written, which is known before any work is done
 *
 * Returns: (transfer full): the stream, or %NULL
 */
SP_EXPORT SpOutputFile *sp_output_file_new (const char *path, SpOutputFlags flags, GError **error);

/**
 * sp_output_file_copy_fd:
 * @self: the stream
 * @fd: a file that can be read at any offset, such as that of a flushed #SpCaptureWriter
 * @cancellable: (nullable): a #GCancellable
 * @error: why the copy failed
 *
 * Appends the whole of @fd, without moving its position.
 *
 * Returns: whether all of it was written
 */
SP_EXPORT gboolean sp_output_file_copy_fd (SpOutputFile *self,
                                           int fd,
                                           GCancellable *cancellable,
                                           GError **error);

/**
 * sp_output_file_get_direct_fd:
 * @self: a stream that is open
 *
 * Returns: the descriptor of the device, pipe or open file that is written to directly, or -1 if
 *   @self makes a file of its own
 */
SP_EXPORT int sp_output_file_get_direct_fd (SpOutputFile *self);

/**
 * sp_output_file_begin_capture:
 * @self: a stream to which nothing was written
 * @error: why the capture's header cannot be written
 *
 * Makes @self the destination of a recording. From now on only the returned writer may write to it.
 * Call sp_output_file_publish() once the recording runs, and sp_output_file_commit() when it is
 * over. A file whose name ends in `.zst` is compressed only then, and direct output never is.
 *
 * Returns: (transfer none): the writer, or %NULL
 */
SP_EXPORT SpCaptureWriter *sp_output_file_begin_capture (SpOutputFile *self, GError **error);

/**
 * sp_output_file_publish:
 * @self: a stream that holds a recording
 * @error: why the file could not be given its name
 *
 * Gives the file its name while it is still being written. It then stays, whatever follows.
 *
 * Returns: whether the file is in place
 */
SP_EXPORT gboolean sp_output_file_publish (SpOutputFile *self, GError **error);

/**
 * sp_output_file_commit:
 * @self: the stream
 * @cancellable: (nullable): a #GCancellable
 * @error: why the file could not be completed
 *
 * Closes the stream and gives the file its name. This fails if any write did.
 *
 * Returns: whether the file is in place
 */
SP_EXPORT gboolean sp_output_file_commit (SpOutputFile *self,
                                          GCancellable *cancellable,
                                          GError **error);

G_END_DECLS
