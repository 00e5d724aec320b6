/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

#pragma once

#include "sp-capture-frames.h"

/**
 * SpCaptureReader:
 *
 * Reads the frames of a capture in file order, which is not the order of time. It takes both byte
 * orders and every writer since GNOME Sysprof 3.20, and trusts nothing in the file.
 *
 * It ignores anything that is appended to the file after the reader was made. One thread may use a
 * reader at a time; any number of readers may share a file.
 */
typedef struct SpCaptureReader SpCaptureReader;

/**
 * sp_capture_reader_new:
 * @path: (type filename): an uncompressed capture
 *
 * Returns: (transfer full) (nullable): a reader, or %NULL with errno set: EBADMSG if the file is
 *   not a capture, ENODATA if it ends inside the header, ESPIPE if it is not a regular file
 */
SP_CAPTURE_EXPORT SpCaptureReader *sp_capture_reader_new (const char *path);

/**
 * sp_capture_reader_new_from_fd:
 * @fd: a descriptor, which is duplicated. Its position is neither used nor changed
 *
 * Returns: (transfer full) (nullable): as sp_capture_reader_new()
 */
SP_CAPTURE_EXPORT SpCaptureReader *sp_capture_reader_new_from_fd (int fd);

/**
 * sp_capture_reader_ref:
 *
 * Returns: (transfer full): @self
 */
SP_CAPTURE_EXPORT SpCaptureReader *sp_capture_reader_ref (SpCaptureReader *self);

/**
 * sp_capture_reader_unref:
 *
 * Drops a reference. The last one closes the file.
 */
SP_CAPTURE_EXPORT void sp_capture_reader_unref (SpCaptureReader *self);

/**
 * sp_capture_reader_next:
 *
 * Reads a frame, to be cast according to its type. It is aligned and in this machine's byte order,
 * its counts fit its size, and all its strings are terminated, though they may not be UTF-8. Where
 * an old writer stored no thread id, the pid is given instead.
 *
 * Frames of unknown types are returned with only their header checked. Index frames are skipped.
 * So is a frame with a malformed body, which counts as damage.
 *
 * Returns: (transfer none) (nullable): the frame, valid until the next call that moves the reader,
 *   or %NULL when no whole frame is left; see sp_capture_reader_get_damage()
 */
SP_CAPTURE_EXPORT const SpCaptureFrame *sp_capture_reader_next (SpCaptureReader *self);

/**
 * sp_capture_reader_reset:
 *
 * Goes back to the first frame.
 */
SP_CAPTURE_EXPORT void sp_capture_reader_reset (SpCaptureReader *self);

/**
 * sp_capture_reader_tell:
 *
 * Returns: the offset in the file at which the next frame is looked for
 */
SP_CAPTURE_EXPORT uint64_t sp_capture_reader_tell (const SpCaptureReader *self);

/**
 * sp_capture_reader_seek:
 * @offset: what sp_capture_reader_tell() gave, on any reader of this file
 *
 * Continues at @offset.
 */
SP_CAPTURE_EXPORT void sp_capture_reader_seek (SpCaptureReader *self, uint64_t offset);

/**
 * sp_capture_reader_get_damage:
 * @offset: (out) (optional): where in the file the damage begins
 *
 * Describes the damage found so far: what ended the reading early, or else the first frame that was
 * skipped.
 *
 * Returns: (nullable): the cause, as a phrase like "the file ends inside a frame", or %NULL
 */
SP_CAPTURE_EXPORT const char *sp_capture_reader_get_damage (const SpCaptureReader *self,
                                                            uint64_t *offset);

/**
 * sp_capture_reader_get_size:
 *
 * Returns: the size of the file in bytes
 */
SP_CAPTURE_EXPORT uint64_t sp_capture_reader_get_size (const SpCaptureReader *self);

/**
 * sp_capture_reader_get_fd:
 *
 * Returns: the reader's own descriptor of the file
 */
SP_CAPTURE_EXPORT int sp_capture_reader_get_fd (const SpCaptureReader *self);

/**
 * sp_capture_reader_get_start_time:
 *
 * Returns: the start, according to the header. Frames may be earlier
 */
SP_CAPTURE_EXPORT int64_t sp_capture_reader_get_start_time (const SpCaptureReader *self);

/**
 * sp_capture_reader_get_end_time:
 *
 * Returns: the end, according to the header, or 0 if the writer stored none. Frames may be later
 */
SP_CAPTURE_EXPORT int64_t sp_capture_reader_get_end_time (const SpCaptureReader *self);

/**
 * sp_capture_reader_get_wall_clock:
 *
 * Returns: the date and time of the start, normally in ISO 8601
 */
SP_CAPTURE_EXPORT const char *sp_capture_reader_get_wall_clock (const SpCaptureReader *self);

/**
 * sp_capture_reader_is_swapped:
 *
 * Frames are converted, but embedded files such as `__symbols__` keep the byte order of the file.
 *
 * Returns: whether that order differs from this machine's
 */
SP_CAPTURE_EXPORT SpCaptureBool sp_capture_reader_is_swapped (const SpCaptureReader *self);
