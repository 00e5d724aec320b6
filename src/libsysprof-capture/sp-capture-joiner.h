/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: BSD-2-Clause */

#pragma once

#include "sp-capture-frames.h"

/**
 * SpCaptureJoiner:
 *
 * Joins file chunks into the embedded files that they hold. Chunks of different paths may
 * alternate. A path that is stored twice gives two files, and compressed files are not
 * decompressed.
 */
typedef struct SpCaptureJoiner SpCaptureJoiner;

/**
 * sp_capture_joiner_new: (skip)
 * @max_size: the size in bytes beyond which a file is dropped
 *
 * Returns: (transfer full) (nullable): a joiner, or %NULL if there is no memory
 */
SP_CAPTURE_EXPORT SpCaptureJoiner *sp_capture_joiner_new (size_t max_size);

/**
 * sp_capture_joiner_free:
 *
 * Frees @self, with the files whose last chunk never came.
 */
SP_CAPTURE_EXPORT void sp_capture_joiner_free (SpCaptureJoiner *self);

/**
 * sp_capture_joiner_add:
 * @chunk: the next chunk, from a reader. Leave out the paths that are of no interest
 * @size: (out): the size of the file
 *
 * Returns: (transfer full) (nullable): the file that @chunk completes, followed by a NUL that
 *   @size does not count; release it with free(). Otherwise %NULL with errno set: EAGAIN if more
 *   chunks are to come; EFBIG or ENOMEM, at its last chunk, for a file that was dropped
 */
SP_CAPTURE_EXPORT void *
sp_capture_joiner_add (SpCaptureJoiner *self, const SpCaptureFileChunk *chunk, size_t *size);
