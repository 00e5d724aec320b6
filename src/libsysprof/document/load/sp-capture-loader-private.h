/* SPDX-FileCopyrightText: 2026 The Sysprof SP authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "document/sp-document-load.h"
#include "tally/sp-tally-private.h"

/* Loads the uncompressed .syscap in @fd, which must allow pread(). The document keeps a duplicate
 * of @fd. Of a damaged file, the intact part is loaded. A caller that knows why the file ends
 * early, such as a decompressor, can say so in @damage (nullable). Errors do not name the file, so
 * the caller should add that.
 */
SpDocument *sp_capture_load (int fd,
                             const char *damage,
                             SpSymbolOptions *options,
                             GCancellable *cancellable,
                             SpProgressFunc progress,
                             gpointer progress_data,
                             GError **error);

/* The same for what @writer has written. A @tally (nullable) of that is used up. */
SpDocument *sp_capture_load_writer (SpCaptureWriter *writer,
                                    SpTally *tally,
                                    SpSymbolOptions *options,
                                    GCancellable *cancellable,
                                    SpProgressFunc progress,
                                    gpointer progress_data,
                                    GError **error);

/* The .syscap that @self was loaded from, or -1. The document owns it; read it with pread(). */
int sp_document_get_capture_fd (SpDocument *self);

/* Whether that file is shorter now than when its size was noted. */
void sp_document_note_capture_size (SpDocument *self);
gboolean sp_document_capture_has_shrunk (SpDocument *self);
